//! Reductions of columns, and of flags. One of a row needs no form of its own.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::chunks::{Combine, chunk_of};
use crate::algorithms::operand::{reading, writing};
use crate::algorithms::tile::Extents;
use crate::algorithms::transfer::to_vec;
use crate::lang::*;
use crate::storage::Input;
use crate::{Op, Result, kernel};

/// With fewer columns, going down each in turn stays in the cache.
pub const LEAST_COLUMNS: usize = 16;
/// The columns of an invocation, whose totals stay in the cache.
const COLUMNS: usize = 1024;
/// The chunks of one launch of a search. Each looks at the flag, even after the answer is known.
const CHUNKS_IN_PART: usize = 1 << 14;

/// # Safety
/// The range must be `[outer, chunks, blocks of columns]`, with no empty chunk, and `out` must have a row for each chunk.
#[kernel(unchecked)]
unsafe fn fold_rows(
    #[constant] elements: &[()],
    Extents { len, inner, .. }: Extents,
    chunk: usize,
    combine: impl Fn((), ()),
    start: impl Fn(()),
    out: &mut [()],
) {
    let [outer, index, block] = global_position();
    let [_, chunks, _] = global_shape();
    let rows = chunk_of(index, chunk, len);
    let columns = chunk_of(block, COLUMNS, inner);
    let totals = &mut out[(outer * chunks + index) * inner..][columns.clone()];
    let row = |row: usize| &elements[(outer * len + row) * inner + columns.start..];
    for column in 0..totals.len() {
        totals[column] = start(row(rows.start)[column]);
    }
    let mut next = rows.start + 1;
    while rows.end - next >= 4 {
        let (a, b, c, d) = (row(next), row(next + 1), row(next + 2), row(next + 3));
        for column in 0..totals.len() {
            totals[column] =
                combine(totals[column], combine(combine(a[column], b[column]), combine(c[column], d[column])));
        }
        next += 4;
    }
    for rest in next..rows.end {
        for column in 0..totals.len() {
            totals[column] = combine(totals[column], row(rest)[column]);
        }
    }
}

/// Reduces the first `chunks` chunks of the middle axis, a row at a time. `start` changes the first element of each.
pub fn reduce_columns(
    input: &Input,
    extents: Extents,
    [chunk, chunks]: [usize; 2],
    (combine, start): (Combine, Op<'_, ((),), ()>),
    out: &Input,
) -> Result<()> {
    // SAFETY: the caller's output has a row for each chunk, none of which is empty.
    unsafe { fold_rows(&reading(input), extents, chunk, combine, start, &mut writing(out)) }.launch([
        extents.outer,
        chunks,
        extents.inner.div_ceil(COLUMNS),
    ])
}

/// # Safety
/// There must be an invocation for each chunk, and `found` must have an element.
#[kernel(unchecked)]
unsafe fn find_in_chunks(#[constant] flags: &[bool], wanted: bool, chunk: usize, found: &[AtomicU32]) {
    if found[0].load(Relaxed) == 0 && chunk_of(global_index(), chunk, flags.len()).any(|index| flags[index] == wanted) {
        found[0].store(1, Relaxed);
    }
}

/// Sets the first element of `found` if any flag is `wanted`. It waits after each part, and stops if that had one.
pub fn find_any(flags: &Input, wanted: bool, found: &Input) -> Result<()> {
    let chunk = flags.device().tuning().chunk_len;
    let part = chunk * CHUNKS_IN_PART;
    for start in (0..flags.len()).step_by(part) {
        let own = if flags.len() <= part { flags.clone() } else { flags.part(start..flags.len().min(start + part))? };
        // SAFETY: the range is the chunks, and the caller's array has an element.
        unsafe { find_in_chunks(&reading(&own), wanted, chunk, &mut writing(found)) }
            .launch(own.len().div_ceil(chunk))?;
        if to_vec::<u32>(found)? != [0] {
            break;
        }
    }
    Ok(())
}
