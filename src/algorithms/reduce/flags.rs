//! Counts and searches flags.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::Reduction;
use crate::algorithms::elementwise::zeros;
use crate::algorithms::operand::{mapped, reading, writing};
use crate::algorithms::tile::{Tiling, for_each_strided};
use crate::algorithms::transfer::to_vec;
use crate::storage::Input;
use crate::{Result, kernel, op};

/// Waits for how many flags are set.
pub fn count(flags: &Input) -> Result<usize> {
    let count = if u32::try_from(flags.len()).is_ok() {
        Reduction::<u32>::sum().whole(&mapped(flags, op!(|flag: bool| u32::from(flag))))?.map(u64::from)
    } else {
        Reduction::<u64>::sum().whole(&mapped(flags, op!(|flag: bool| u64::from(flag))))?
    };
    Ok(count.unwrap_or(0) as usize)
}

/// Sets `found` if any flag is `wanted`. Every invocation stops within a tile of that.
///
/// # Safety
/// `found` must have an element.
#[kernel(unchecked)]
unsafe fn find_any(#[constant] flags: &[bool], wanted: bool, found: &[AtomicU32], #[specialize] tiling: Tiling) {
    let note = |flag: bool| {
        if flag == wanted {
            found[0].store(1, Relaxed);
        }
    };
    for_each_strided(flags.len(), tiling, || found[0].load(Relaxed) == 0, |index| flags[index], note);
}

/// Waits for whether any flag is `wanted`.
pub fn contains(flags: &Input, wanted: bool) -> Result<bool> {
    let device = flags.device();
    let tuning = flags.device().tuning();
    let tiling = Tiling::for_words(tuning.reduce_items / tuning.reduce_run, tuning.reduce_run, 1);
    let tiles = flags.len().div_ceil(tuning.reduce_group * tiling.items());
    let found = zeros::<u32>(device, &[1])?;
    flags.check()?;
    // SAFETY: `found` has an element.
    unsafe { find_any(&reading(&flags.permuted(&flags.memory_order())?), wanted, &mut writing(&found), tiling) }
        .workgroup(tuning.reduce_group)
        .launch_groups(tiles.min(tuning.reduce_groups))?;
    Ok(to_vec::<u32>(&found)? != [0])
}
