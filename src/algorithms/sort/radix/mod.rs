//! The radix sort. Each pass orders the keys by one digit, from the lowest.
//!
//! The two forms differ in how a tile learns where its keys go: from counts that earlier launches
//! made, or by looking back at the tiles before it (Adinets and Merrill's Onesweep).

mod count;
mod key;
mod rank;
mod scatter;
mod variant;

pub use key::KeyFormat;
use key::Unit;
pub use scatter::COUNT_BITS;
use variant::RadixVariant;

use crate::algorithms::arithmetic::add;
use crate::algorithms::copy::copy_untiled;
use crate::algorithms::elementwise::zeros;
use crate::algorithms::index::{IndexType, to_index, to_usize};
use crate::algorithms::operand::{mapped, reading, scratch, writing};
use crate::algorithms::scan::{ScanAlgorithm, ScanOptions, scan};
use crate::parts::Tiling;
use crate::storage::{Input, Region};
use crate::{Result, op};

/// Sorts each row of the keys, and of any values of 4 or 8 bytes with them.
pub fn sort(keys: &Input, values: Option<&Input>, row: usize, format: KeyFormat, single_pass: bool) -> Result<()> {
    let tuning = keys.device().tuning();
    let value_words = values.map_or(0, |values| values.region().ty.size as usize / 4);
    let (group, items) = match value_words {
        0 => (tuning.sort_group, tuning.sort_items),
        _ => (tuning.sort_pair_group, (2 * tuning.sort_pair_items).div_ceil(format.words() + value_words)),
    };
    let variant = RadixVariant {
        format,
        bits: tuning.sort_bits as u32,
        group,
        items,
        value_words,
        single_pass,
        look_back: tuning.sort_look_back,
        speculative: tuning.sort_by_atomics > 0 && values.is_none(),
        crowded: tuning.sort_crowded as u32,
        wide: u32::try_from(row).is_err(),
    };
    let sort_row = match format.bits {
        8 => sort_row::<u8>,
        16 => sort_row::<u16>,
        _ => sort_row::<u32>,
    };
    let units =
        |array: &Input, start: usize| array.part(start..start + row).map(|own| Input::from(own.region().units()));
    (0..keys.len()).step_by(row).try_for_each(|start| {
        let values = values.map_or_else(|| scratch::<u32>(keys.device(), &[0]), |values| units(values, start))?;
        keys.device().together(|| sort_row([units(keys, start)?, values], row, variant))
    })
}

/// The keys and the values, as units.
fn sort_row<U: Unit>(own: [Input; 2], len: usize, variant: RadixVariant) -> Result<()> {
    let device = own[0].device();
    let tuning = own[0].device().tuning();
    let group = variant.group;
    let digits = variant.digits();
    let tiles = len.div_ceil(group * variant.items);
    let like = |units: &Input| Region::allocate(device, units.region().ty, units.shape()).map(Input::from);
    let other = [like(&own[0])?, like(&own[1])?];

    let counters = if variant.single_pass { (variant.passes() as usize + tiles) * digits } else { 0 };
    let mut counts = writing(&zeros::<u32>(device, &[counters])?);
    if variant.single_pass {
        let tiling = Tiling::for_words(tuning.histogram_items.div_ceil(4), 4, variant.format.words());
        let group = tuning.histogram_group;
        let copies = tuning.histogram_copies.div_ceil(variant.format.words());
        // SAFETY: the counts start with the totals.
        unsafe { count::histogram::<U>(&reading(&own[0]), &mut counts, variant, tiling, copies) }
            .workgroup(group)
            .launch_groups(len.div_ceil(group * tiling.items()).min(tuning.histogram_groups))?;
    }
    let batch_bits = (tiles / tuning.sort_batches).clamp(1, tuning.sort_batch).ilog2();
    let mut from = &own;
    let mut to = &other;
    for pass in 0..variant.passes() {
        let step = (pass, batch_bits);
        let [starts, earlier] = match variant {
            RadixVariant { single_pass: true, .. } => [Input::indices(device, &[0]), scratch::<u32>(device, &[0])?],
            RadixVariant { wide: true, .. } => starts::<U, u64>(&from[0], step, tiles, variant)?,
            _ => starts::<U, u32>(&from[0], step, tiles, variant)?,
        };
        let [keys, values] = from;
        let [sorted_keys, sorted_values] = to;
        let keys = &reading::<U>(keys);
        let sorted_keys = &mut writing(sorted_keys);
        let values = &reading(values);
        let sorted_values = &mut writing(sorted_values);
        // SAFETY: all arrays have `len` elements in `tiles` tiles, and the counts were made from these keys.
        unsafe {
            scatter::scatter(
                keys,
                sorted_keys,
                values,
                sorted_values,
                step,
                &mut counts,
                &reading(&starts),
                &reading(&earlier),
                variant,
            )
        }
        .workgroup(group)
        .launch_groups(tiles)?;
        (from, to) = (to, from);
    }
    if variant.passes() % 2 == 1 {
        other.iter().zip(&own).try_for_each(|(from, to)| copy_untiled(from, to))
    } else {
        Ok(())
    }
}

/// Where each digit of each batch of tiles goes, as `usize`, and the counts of the earlier tiles in each batch.
fn starts<U: Unit, I: IndexType>(
    keys: &Input,
    step @ (_, batch_bits): (u32, u32),
    tiles: usize,
    variant: RadixVariant,
) -> Result<[Input; 2]> {
    let device = keys.device();
    let tuning = device.tuning();
    let digits = variant.digits();
    let batches = tiles.div_ceil(1 << batch_bits);
    let shape = [digits, batches];
    let counts = scratch::<u32>(device, &shape)?;
    let earlier = scratch::<u32>(device, &[tiles, digits])?;
    let starts = if variant.wide { scratch::<I>(device, &shape)? } else { counts.clone() };
    // SAFETY: there is a workgroup for each batch, and the tuning gives it an invocation for each digit.
    unsafe {
        count::count_tiles::<U>(
            &reading(keys),
            step,
            &mut writing(&counts),
            &mut writing(&earlier),
            (variant, tuning.sort_batch),
        )
    }
    .workgroup(variant.group)
    .launch_groups(batches)?;
    let options = ScanOptions::new().exclusive(I::ZERO).algorithm(ScanAlgorithm::MultiPass);
    let counts = mapped(&counts, op!(|count: u32| to_index::<I>(count as usize)));
    scan(&counts, &add(), options, &starts)?;
    Ok([mapped(&starts, op!(|start: I| to_usize(start))), earlier])
}
