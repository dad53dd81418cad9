//! Writes the values of a filter, once it is known where each chunk's go.

use super::chunks::chunk_of;
use crate::algorithms::operand::{reading, writing};
use crate::lang::*;
use crate::storage::Input;
use crate::{Result, kernel};

/// A larger value costs more to write in vain than a mispredicted branch does.
const MAX_SPECULATED_BYTES: u32 = 16;

/// With `speculates`, it writes something for every element, and moves on only after a value. That takes no branch.
///
/// # Safety
/// There must be an invocation and an end for each chunk.
#[kernel(unchecked)]
unsafe fn compact_chunks(
    #[constant] options: &[Option<()>],
    #[constant] ends: &[usize],
    chunk: usize,
    out: &mut [()],
    #[specialize] speculates: bool,
) {
    let own = global_index();
    let mut indices = chunk_of(own, chunk, options.len());
    let mut rank = if own > 0 { ends[own - 1] } else { 0 };
    let end = ends[own].min(out.len());
    while rank < end
        && let Some(mut value) = indices.find_map(|index| options[index])
    {
        out[rank] = value;
        rank += 1;
        while speculates && rank < end && indices.start < indices.end {
            let option = options[indices.start];
            value = option.unwrap_or(value);
            out[rank] = value;
            rank += usize::from(option.is_some());
            indices.start += 1;
        }
    }
}

/// `ends` has how many values there are up to the end of each chunk of this size.
pub fn compact(options: &Input, ends: &Input, chunk: usize, out: &Input) -> Result<()> {
    let speculates = out.region().ty.size <= MAX_SPECULATED_BYTES;
    // SAFETY: the range is the ends, and the caller has one for each chunk.
    unsafe { compact_chunks(&reading(options), &reading(ends), chunk, &mut writing(out), speculates) }
        .launch(ends.len())
}
