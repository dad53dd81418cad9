//! Counts bins, in a row of counters for each chunk.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::chunks::chunk_of;
use crate::algorithms::elementwise::zeros;
use crate::algorithms::operand::{reading, writing};
use crate::lang::*;
use crate::storage::Input;
use crate::{Result, kernel};

/// # Safety
/// There must be an invocation and a row of `len` counters for each chunk.
#[kernel(unchecked)]
unsafe fn count_in_chunks(#[constant] bins: &[u32], chunk: usize, len: usize, rows: &mut [u32]) {
    let counts = &mut rows[global_index() * len..][..len];
    for index in chunk_of(global_index(), chunk, bins.len()) {
        if let Some(count) = counts.get_mut(bins[index] as usize) {
            *count += 1;
        }
    }
}

/// # Safety
/// The range must be the elements.
#[kernel(unchecked)]
unsafe fn count_together(#[constant] bins: &[u32], counts: &[AtomicU32]) {
    if let Some(count) = counts.get(bins[global_index()] as usize) {
        count.fetch_add(1, Relaxed);
    }
}

/// Rows of counters for the first `len` bins, whose sum is the count.
pub fn count(bins: &Input, len: usize) -> Result<Input> {
    let device = bins.device();
    let tuning = device.tuning();
    let chunk = bins.len().div_ceil(tuning.chunks).max(tuning.chunk_len);
    let chunks = bins.len().div_ceil(chunk);
    // Clearing and summing the rows would take longer than atomics do.
    let shares_a_row = chunks * len > 2 * bins.len() || chunks == 0;
    let rows = zeros::<u32>(device, &[if shares_a_row { 1 } else { chunks }, len])?;
    if shares_a_row {
        // SAFETY: the range is the elements.
        unsafe { count_together(&reading(bins), &mut writing(&rows)) }.launch(bins.len())?;
    } else {
        // SAFETY: the range is the chunks, which the rows were made for.
        unsafe { count_in_chunks(&reading(bins), chunk, len, &mut writing(&rows)) }.launch(chunks)?;
    }
    Ok(rows)
}
