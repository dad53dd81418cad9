//! Sorting: chooses the algorithm, and launches its passes.

mod key;
mod radix;

use ka_core::backend::DeviceKind;
use ka_core::ensure;
pub use key::SortKey;
pub use radix::MAX_ITEMS;
use radix::Plan;
use rayon::slice::ParallelSliceMut;

use super::elementwise;
use super::tile::Tiling;
use crate::array::{Input, download, upload};
use crate::lang::number::Int;
use crate::{Array, Readable, Result, ViewMut};

/// A way to sort, for [`sort_with`](crate::Array::sort_with).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SortAlgorithm {
    /// A radix sort that reads the keys once for each digit. Its workgroups wait for each other, so
    /// it needs [forward progress](crate::DeviceInfo::has_forward_progress). Under 2³⁰ keys.
    RadixSinglePass,
    /// A radix sort that reads the keys twice for each digit, and runs on any device.
    RadixMultiPass,
}

pub fn sort<K: SortKey>(keys: &Input, forced: Option<SortAlgorithm>) -> Result<()> {
    let (device, len) = (keys.device(), keys.len());
    let (has_progress, counts_fit) = (device.description().forward_progress, len < 1 << radix::COUNT_BITS);
    let single_pass =
        forced.map_or(has_progress && counts_fit, |algorithm| algorithm == SortAlgorithm::RadixSinglePass);
    ensure!(
        !single_pass || has_progress,
        Unsupported,
        "the single-pass sort needs forward progress between workgroups, which {device} does not promise"
    );
    ensure!(!single_pass || counts_fit, Unsupported, "the single-pass sort takes under 2^30 keys, and there are {len}");
    if len < 2 {
        return Ok(());
    }
    if forced.is_none() && device.description().kind == DeviceKind::Cpu {
        // Keys that tie have the same bits, so stability cannot show.
        let mut values = download::<K>(keys)?;
        ka_cpu::in_pool(|| values.par_sort_unstable_by_key(|key| key.__ordered()));
        return upload(keys, &values);
    }
    ensure!(u32::try_from(len).is_ok(), Unsupported, "the radix sort takes under 2^32 keys, and there are {len}");
    radix_sort::<K>(keys, single_pass)
}

fn radix_sort<K: SortKey>(keys: &Input, single_pass: bool) -> Result<()> {
    let (device, len) = (keys.device(), keys.len());
    let tuning = device.tuning();
    let plan =
        Plan { bits: tuning.sort_bits as u32, items: tuning.sort_items * 4 / size_of::<K>().max(4), single_pass };
    let (group, digits, passes) = (tuning.sort_group, plan.digits(), K::Bits::BITS / plan.bits);
    let tiles = len.div_ceil(group * plan.items);

    // Everything is allocated before the keys change, so running out of memory loses nothing.
    let scratch = Array::<K>::uninit(device, [len])?;
    let mut totals = Array::<u32>::zeros(device, passes as usize * digits)?;
    let mut statuses = if single_pass {
        Array::zeros(device, (tiles + 1) * digits)?
    } else {
        Array::uninit(device, [tiles * digits])?
    };
    let (mut from, mut to) = (ViewMut::<K>::new(keys.clone()), ViewMut::<K>::new(scratch.__input()));
    if single_pass {
        let tiling = Tiling::for_size(tuning.reduce_rows, tuning.reduce_run, size_of::<K>());
        let groups = len.div_ceil(group * tiling.rows * tiling.run).min(tuning.histogram_groups);
        radix::histogram(&from, &mut totals, plan, tiling).workgroup(group).launch_groups(groups)?;
    }
    for pass in 0..passes {
        if !single_pass {
            radix::count_tiles(&from, pass, &mut statuses, plan).workgroup(group).launch_groups(tiles)?;
            radix::scan_tiles(&mut statuses, tiles, pass, &mut totals).workgroup(group).launch_groups(digits)?;
        }
        // SAFETY: both arrays have `len` keys in `tiles` tiles, and the counts were just made from them.
        unsafe { radix::scatter(&from, &mut to, pass, &totals, &mut statuses, plan) }
            .workgroup(group)
            .launch_groups(tiles)?;
        std::mem::swap(&mut from, &mut to);
    }
    if passes % 2 == 1 { elementwise::copy(&scratch.__input(), keys) } else { Ok(()) }
}
