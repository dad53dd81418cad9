//! The radix sort. Each pass orders the keys by one digit, from the lowest.
//!
//! The two forms differ in how a tile learns where its keys go: from counts that earlier launches
//! made, or by looking back at the tiles before it (Adinets and Merrill's Onesweep).

mod count;
mod key;
mod rank;
mod scatter;

use std::ops::Bound::{Excluded, Included};

use key::Key;
pub use key::KeyFormat;

use crate::algorithms::copy::copy_untiled;
use crate::algorithms::reduce::add;
use crate::algorithms::tile::Tiling;
use crate::algorithms::{IndexType, ScanAlgorithm, ScanOptions, reading, scan, scratch, writing};
use crate::array::{Input, Region};
use crate::lang::intrinsics::cast;
use crate::lang::number::Unsigned;
use crate::{Array, Readable, Result, device, op};

/// A tile's status for a digit has a count in the low bits, and a state above them.
pub const COUNT_BITS: u32 = 30;

/// The shape of a pass.
#[device]
#[derive(Clone, Copy)]
struct Plan {
    format: KeyFormat,
    /// The bits of a digit.
    bits: u32,
    /// The invocations of a workgroup.
    group: usize,
    /// The keys of an invocation.
    items: usize,
    /// 0 without values.
    value_words: usize,
    single_pass: bool,
    /// How many earlier tiles one step of the look-back reads at once.
    look_back: usize,
    /// See [`rank::rank_tile`].
    speculative: bool,
    /// Whether a place in the output can need over 32 bits.
    wide: bool,
}

#[device]
impl Plan {
    fn digits(self) -> usize {
        1 << self.bits
    }

    fn passes(self) -> u32 {
        self.format.bits / self.bits
    }

    /// The bits of one of a key's words that the passes up to this one have looked at.
    fn known_bits(self, pass: u32, word: u32) -> u32 {
        let known = pass.wrapping_add(1).wrapping_mul(self.bits).saturating_sub(32 * word);
        !u32::MAX.checked_shl(known).unwrap_or(0)
    }

    fn digit(self, key: Key, pass: u32) -> usize {
        let shift = pass.wrapping_mul(self.bits);
        let word = if self.format.bits > 32 && shift >= 32 { key[1] } else { key[0] };
        (word >> (shift % 32) & ((1 << self.bits) - 1)) as usize
    }
}

/// Sorts each row of the keys, and of any values of 4 or 8 bytes with them.
pub fn sort(keys: &Input, values: Option<&Input>, row: usize, format: KeyFormat, single_pass: bool) -> Result<()> {
    let tuning = keys.device().tuning();
    let value_words = values.map_or(0, |values| values.region().ty.size as usize / 4);
    let (group, items) = match value_words {
        0 => (tuning.sort_group, tuning.sort_items),
        _ => (tuning.sort_pair_group, (2 * tuning.sort_pair_items).div_ceil(format.words() + value_words)),
    };
    let plan = Plan {
        format,
        bits: tuning.sort_bits as u32,
        group,
        items,
        value_words,
        single_pass,
        look_back: tuning.sort_look_back,
        speculative: tuning.sort_by_atomics > 0 && values.is_none(),
        wide: u32::try_from(row).is_err(),
    };
    let sort_row = match format.bits {
        8 => sort_row::<u8>,
        16 => sort_row::<u16>,
        _ => sort_row::<u32>,
    };
    let units = |array: &Input, start: usize| {
        let own = array
            .reshaped(&[array.len()])?
            .rearranged(&|layout| layout.slice(&[(Included(start), Excluded(start + row))]))?;
        Ok(Input::from(own.region().units()))
    };
    (0..keys.len()).step_by(row).try_for_each(|start| {
        let values = values.map_or_else(|| scratch::<u32>(keys.device(), &[0]), |values| units(values, start))?;
        keys.device().together(|| sort_row([units(keys, start)?, values], row, plan))
    })
}

/// The keys and the values, as units.
fn sort_row<U: Unsigned>(own: [Input; 2], len: usize, plan: Plan) -> Result<()> {
    let (device, tuning) = (own[0].device(), own[0].device().tuning());
    let (group, digits) = (plan.group, plan.digits());
    let tiles = len.div_ceil(group * plan.items);
    let like = |units: &Input| Region::allocate(device, units.region().ty, units.shape()).map(Input::from);
    let other = [like(&own[0])?, like(&own[1])?];

    let mut counts =
        Array::<u32>::zeros(device, if plan.single_pass { (plan.passes() as usize + tiles) * digits } else { 0 })?;
    if plan.single_pass {
        let tiling = Tiling::for_words(tuning.histogram_items.div_ceil(4), 4, plan.format.words());
        let (group, copies) = (tuning.histogram_group, tuning.histogram_copies.div_ceil(plan.format.words()));
        // SAFETY: the counts start with the totals.
        unsafe { count::histogram::<U>(&reading(&own[0]), &mut counts, plan, tiling, copies) }
            .workgroup(group)
            .launch_groups(len.div_ceil(group * tiling.items()).min(tuning.histogram_groups))?;
    }
    let (mut from, mut to) = (&own, &other);
    for pass in 0..plan.passes() {
        let starts = match plan {
            Plan { single_pass: true, .. } => Input::indices(device, &[0]),
            Plan { wide: true, .. } => starts::<U, u64>(&from[0], pass, tiles, plan)?,
            _ => starts::<U, u32>(&from[0], pass, tiles, plan)?,
        };
        let ([keys, values], [sorted_keys, sorted_values]) = (from, to);
        let (keys, sorted_keys) = (&reading::<U>(keys), &mut writing(sorted_keys));
        let (values, sorted_values) = (&reading(values), &mut writing(sorted_values));
        // SAFETY: all arrays have `len` elements in `tiles` tiles, and the counts were made from these keys.
        unsafe {
            scatter::scatter(keys, sorted_keys, values, sorted_values, pass, &mut counts, &reading(&starts), plan)
        }
        .workgroup(group)
        .launch_groups(tiles)?;
        (from, to) = (to, from);
    }
    if plan.passes() % 2 == 1 {
        other.iter().zip(&own).try_for_each(|(from, to)| copy_untiled(from, to))
    } else {
        Ok(())
    }
}

/// Where each digit of each tile goes, as `usize`.
fn starts<U: Unsigned, I: IndexType>(keys: &Input, pass: u32, tiles: usize, plan: Plan) -> Result<Input> {
    let (device, shape) = (keys.device(), [plan.digits(), tiles]);
    let counts = scratch::<u32>(device, &shape)?;
    let starts = if plan.wide { scratch::<I>(device, &shape)? } else { counts.clone() };
    // SAFETY: there is a workgroup for each tile, and the tuning gives it an invocation for each digit.
    unsafe { count::count_tiles::<U>(&reading(keys), pass, &mut writing(&counts), plan) }
        .workgroup(plan.group)
        .launch_groups(tiles)?;
    let options = ScanOptions::new().exclusive(I::ZERO).algorithm(ScanAlgorithm::MultiPass);
    let counts = reading::<u32>(&counts).map(op!(|count| cast::<u32, I>(count)));
    scan::scan(&counts.__input(), &add(), options, &starts)?;
    Ok(reading::<I>(&starts).map(op!(|start| cast::<I, usize>(start))).__input())
}
