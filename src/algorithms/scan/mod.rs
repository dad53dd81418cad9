//! Scans: chooses the algorithm, and launches its passes.

pub(super) mod chain;
mod kernels;
mod options;

use chain::Chain;
use ka_core::ensure;
use kernels::{BATCHES_IN_GROUP, ITEMS_IN_RUN, ScanVariant};
pub use options::{ScanAlgorithm, ScanOptions};

use super::chunked::is_chunked;
use super::operand::{Combine, reading, scratch, writing};
use super::prefetch::Prefetch;
use super::reduce::{Pass, Reduction};
use super::tile::{Extents, is_large, words};
use crate::element::has_floats;
use crate::parts::Tiling;
use crate::storage::Input;
use crate::{DeviceType, Result};

/// An invocation scans at most this many batches, which bounds its loop.
const MAX_PASSES: usize = 256;

/// `out` may be `input`.
pub fn scan<T: DeviceType>(
    input: &Input,
    combine: &Combine<'_, T>,
    options: ScanOptions<T>,
    out: &Input,
) -> Result<()> {
    input.check_beside(out, "a scan")?;
    input.device().together(|| arranged(input, combine, options, out))
}

/// Puts the axes in the order of memory.
fn arranged<T: DeviceType>(
    input: &Input,
    combine: &Combine<'_, T>,
    options: ScanOptions<T>,
    out: &Input,
) -> Result<()> {
    let Some(axis) = options.axis else {
        return along(input, Extents { outer: 1, len: input.len(), inner: 1 }, combine, options, out);
    };
    input.extent(axis)?;
    // A forced single pass goes along the last axis as it is given.
    let order = if options.algorithm.is_none() { input.memory_order() } else { (0..input.shape().len()).collect() };
    let input = input.permuted(&order)?;
    let axis = order.iter().take_while(|&&other| other != axis).count();
    along(&input, Extents::around(input.shape(), axis..axis + 1), combine, options, &out.permuted(&order)?)
}

fn along<T: DeviceType>(
    input: &Input,
    extents @ Extents { outer, len, inner }: Extents,
    combine: &Combine<'_, T>,
    options @ ScanOptions { init, exclusive, algorithm, .. }: ScanOptions<T>,
    out: &Input,
) -> Result<()> {
    let device = input.device();
    let forces_one = algorithm == Some(ScanAlgorithm::SinglePass);
    let chain = Chain::new::<T>(device, algorithm)?;
    ensure!(!forces_one || inner <= 1, Unsupported, "a single pass scans only flat or along the last axis");
    if input.len() == 0 {
        return device.backend().ensure_alive();
    }
    let suits_groups = inner == 1 && !is_large::<T>() && (outer == 1 || len >= device.tuning().scan_group_row);
    let by_group = forces_one || (suits_groups && !is_chunked(device));
    let pass = if by_group { group_pass::<T>(input, extents) } else { thread_pass::<T>(input, extents) };
    let chunks = len.div_ceil(pass.chunk());
    let chain = if by_group && chunks > 1 { chain } else { Chain::MultiPass };

    let carries = if chunks > 1 && !chain.is_single_pass() {
        let totals = Reduction::ordered(combine.clone(), None).partials(input, extents, pass, chunks - 1)?;
        let inclusive = ScanOptions { exclusive: false, ..options };
        along(&totals, Extents { len: chunks - 1, ..extents }, combine, inclusive, &totals).map(|()| totals)?
    } else {
        scratch::<T>(device, &[0])?
    };
    let prefetch = Prefetch::new(device, chain.is_single_pass(), pass.chunk(), words::<T>());
    let aligned = extents.is_aligned(pass.tiling);
    let variant = ScanVariant { tiling: pass.tiling, exclusive, aligned, rounds: rounds::<T>(), chain, prefetch };
    let input = &reading(input);
    let carries = &reading(&carries);
    let out = &mut writing(out);
    let combine = combine.clone();
    let Some([_, group, _]) = pass.group else {
        // SAFETY: the extents are those of both arrays, and the carries were just made.
        return unsafe { kernels::scan_by_thread(input, extents, pass.chunk(), init, combine, carries, out, variant) }
            .launch([outer, chunks, inner]);
    };
    let statuses = &mut writing(&chain.statuses(device, outer * chunks)?);
    // SAFETY: likewise, and the statuses are new.
    unsafe { kernels::scan_by_group(input, len, init, combine, statuses, carries, out, variant) }
        .workgroup(group)
        .launch_groups([outer, chunks])
}

/// Whether to group operands for accuracy. That takes several copies of the operator, too many for a large element.
fn rounds<T: DeviceType>() -> bool {
    !is_large::<T>() && has_floats(T::__ty())
}

fn group_pass<T: DeviceType>(input: &Input, Extents { outer, len, .. }: Extents) -> Pass {
    let tuning = input.device().tuning();
    let target = &input.device().description().target;
    let Tiling { rows, run } = Tiling::for_words(tuning.scan_rows, tuning.scan_run, words::<T>());
    // Each subgroup needs shared memory for an `Option` of an element.
    let room = target.capabilities.max_shared_bytes as usize / 2 / (4 * words::<T>() + 8)
        * target.capabilities.subgroup_size as usize;
    let most = tuning.scan_group.min(1 << room.ilog2());
    let least = tuning.scan_least_group;
    // Many rows get tiles of their own size. One row gets smaller ones only to keep the device busy.
    let wanted = if outer > 1 || len >= tuning.scan_tiles * most * rows * run { len } else { least * rows * run };
    let group = wanted.div_ceil(rows * run).next_power_of_two().clamp(least.min(most), most);
    let rows = wanted.div_ceil(group * run).next_power_of_two().min(rows);
    Pass { tiling: Tiling { rows, run }, group: Some([1, group, 1]), passes: 1 }
}

fn thread_pass<T: DeviceType>(input: &Input, Extents { outer, len, inner }: Extents) -> Pass {
    let tuning = input.device().tuning();
    let tiling = Tiling::for_words(tuning.reduce_items.min(16), 1, words::<T>());
    // One invocation reads the same elements in either tiling, but a chunk's total then adds its floats in runs too.
    let run = if rounds::<T>() && tiling.items().is_multiple_of(ITEMS_IN_RUN) { ITEMS_IN_RUN } else { 1 };
    let tiling = Tiling { rows: tiling.items() / run, run };
    // Cutting the axis costs a second read, so it is done only to get enough invocations.
    let chunks = (tuning.scan_threads / (outer * inner)).max(1);
    let passes = len.div_ceil(chunks * tiling.items()).clamp(tuning.scan_least_passes, MAX_PASSES);
    // The total of a chunk adds its batches one by one, so a long chunk of floats would drift.
    let is_cut = passes * tiling.items() < len;
    let passes = if is_cut && rounds::<T>() { passes.min(BATCHES_IN_GROUP) } else { passes };
    Pass { tiling, group: None, passes }
}
