//! Counts and searches flags.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::Reduction;
use crate::algorithms::chunked;
use crate::algorithms::elementwise::zeros;
use crate::algorithms::index::{IndexType, to_index, to_usize};
use crate::algorithms::operand::{answer, mapped, reading, writing};
use crate::algorithms::transfer::to_vec;
use crate::lang::*;
use crate::parts::{Tile, Tiling};
use crate::storage::Input;
use crate::{Result, kernel, op};

/// Waits for how many flags are set.
pub fn count(flags: &Input) -> Result<usize> {
    queue_count(flags)?()
}

/// Queues that count, and returns what waits for it.
pub fn queue_count(flags: &Input) -> Result<Box<dyn FnOnce() -> Result<usize>>> {
    fn queue<I: IndexType + Default>(flags: &Input) -> Result<Box<dyn FnOnce() -> Result<usize>>> {
        let count = answer::<I>(flags.device())?;
        Reduction::<I>::sum().whole_into(&mapped(flags, op!(|flag: bool| to_index::<I>(flag.into()))), &count)?;
        Ok(Box::new(move || Ok(to_usize(to_vec::<I>(&count)?[0]))))
    }
    if u32::try_from(flags.len()).is_ok() { queue::<u32>(flags) } else { queue::<u64>(flags) }
}

/// Sets `found` if any flag is `wanted`. Every invocation stops within a tile of that.
///
/// # Safety
/// `found` must have an element.
#[kernel(unchecked)]
unsafe fn find_any(#[constant] flags: &[bool], wanted: bool, found: &[AtomicU32], #[specialize] tiling: Tiling) {
    let size = group_size() * tiling.items();
    let mut index = group_index();
    while index < flags.len().div_ceil(size) && found[0].load(Relaxed) == 0 {
        let tile = Tile::striped(index * size..flags.len(), tiling);
        let mut is_found = false;
        tile.store(tile.load(|index| flags[index]), |_, flag| is_found |= flag == wanted);
        if is_found {
            found[0].store(1, Relaxed);
        }
        index += group_count();
    }
}

/// Waits for whether any flag is `wanted`.
pub fn contains(flags: &Input, wanted: bool) -> Result<bool> {
    let device = flags.device();
    let tuning = flags.device().tuning();
    let tiling = Tiling::for_words(tuning.find_items / tuning.reduce_run, tuning.reduce_run, 1);
    let tiles = flags.len().div_ceil(tuning.reduce_group * tiling.items());
    let found = zeros::<u32>(device, &[1])?;
    flags.check()?;
    let flags = &flags.permuted(&flags.memory_order())?;
    if chunked::is_chunked(device) {
        chunked::find_any(flags, wanted, &found)?;
    } else {
        // SAFETY: `found` has an element.
        unsafe { find_any(&reading(flags), wanted, &mut writing(&found), tiling) }
            .workgroup(tuning.reduce_group)
            .launch_groups(tiles.min(tuning.reduce_groups))?;
    }
    Ok(to_vec::<u32>(&found)? != [0])
}
