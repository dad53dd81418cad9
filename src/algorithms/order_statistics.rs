//! Finds the elements of some ranks without sorting them all, as Floyd and Rivest do. A sorted sample gives two pivots that
//! almost surely enclose those ranks, and only the elements between them are sorted. If they miss, all are.
//!
//! Equal elements are ordered by their indices, so the result is that of a stable sort, and duplicates cost nothing.

use std::ops::Range;

use ka_core::ensure;

use super::copy::collect;
use super::index::{IndexType, narrowed, to_index, to_usize};
use super::operand::{lookup, mapped, scratch, tabulated};
use super::reduce::queue_count;
use super::select::{self, Filter};
use super::sort::{SortOptions, argsort, sort, sort_pairs};
use super::transfer::element;
use crate::storage::Input;
use crate::{DeviceType, Op, Result, SortKey, op};

/// An element with its index.
type Indexed<T> = (usize, T);

/// Tests whether an element comes before a pivot.
type Precedes<T> = Op<'static, (Indexed<T>,), bool>;

/// Tests against a pivot below the ranks and one above them. There are none if a sort of all elements would be as fast.
fn pivots<T: SortKey>(keys: &Input, ranks: Range<usize>, descending: bool) -> Result<Option<[Precedes<T>; 2]>> {
    let device = keys.device();
    let samples = device.tuning().select_samples;
    let stride = keys.len() / samples;
    if stride < device.tuning().select_stride {
        return Ok(None);
    }
    // One from each stretch, at a scrambled place so that no period of the data shows.
    let jitter = stride.min(u32::MAX as usize) as u32;
    let sampled =
        op!(|sample: usize| sample * stride + (((sample as u32).wrapping_mul(0x9e37_79b1) >> 7) % jitter) as usize);
    let key = lookup::<T>(keys);
    let order = scratch::<u32>(device, &[samples])?;
    let sample = tabulated(device, samples, op!(|sample: usize| (key)((sampled)(sample))));
    argsort::<T, u32>(&sample, &options(descending), &order)?;

    // A rank's place in the sample is binomial. These margins fail about once in 100,000 calls.
    let place = |rank: usize, side: f64| {
        let share = rank as f64 / keys.len() as f64;
        let mean = share * samples as f64;
        let place = mean + side * (4.0 * (mean * (1.0 - share)).sqrt() + 6.0);
        (0.0..samples as f64).contains(&place).then_some(place as usize)
    };
    let places = [place(ranks.start, -1.0), place(ranks.end, 1.0)];
    let sorted = lookup::<u32>(&order);
    let index = op!(|side: usize| (sampled)(((sorted)(places[side].unwrap_or(0)) as usize).min(samples - 1)));
    let indices = narrowed(&collect::<usize>(&tabulated(device, 2, index))?, keys.len());
    let pivots = indices.zipped(collect::<T>(&mapped(&indices, key))?);
    let compare = Op::<(T, T), _>::total_order();
    let precedes = |side: usize| {
        let pivot = lookup::<Indexed<T>>(&pivots);
        // A pivot that is missing lies before or after everything.
        let always = places[side].is_none().then_some(side == 1);
        op!(|(index, key): Indexed<T>| {
            let (pivot_index, pivot) = (pivot)(side);
            let order = (compare)(key, pivot);
            always.unwrap_or(if order.is_eq() { index < pivot_index } else { order.is_gt() == descending })
        })
    };
    Ok(Some([precedes(0), precedes(1)]))
}

fn options<T: SortKey>(descending: bool) -> SortOptions<'static, T> {
    if descending { SortOptions::new().descending() } else { SortOptions::new() }
}

/// The `k` greatest elements and their indices. It waits for the number of candidates.
pub fn top_k<T: SortKey, I: IndexType>(keys: &Input, k: usize) -> Result<[Input; 2]> {
    keys.check()?;
    ensure!(k <= keys.len(), InvalidArgument, "`top_k` cannot take {k} of {} elements", keys.len());
    let candidates = match pivots::<T>(keys, 0..k, true)? {
        Some([_, precedes]) => Some(select::indices::<I>(&mapped(&keys.enumerated(), precedes), Filter::SPARSE)?),
        None => None,
    };
    let indices = match candidates.filter(|candidates| candidates.len() >= k) {
        Some(candidates) => candidates,
        None => collect::<I>(&tabulated(keys.device(), keys.len(), op!(|index: usize| to_index::<I>(index))))?,
    };
    let key = lookup::<T>(keys);
    let values = collect::<T>(&mapped(&indices, op!(|index: I| (key)(to_usize(index)))))?;
    sort_pairs::<T, I>(&values, &indices, &options(true))?;
    Ok([select::first_of::<T>(&values, k), select::first_of::<I>(&indices, k)])
}

/// Waits for the element that a sort would put at an index.
pub fn nth_smallest<T: SortKey>(keys: &Input, n: usize) -> Result<T> {
    keys.check()?;
    ensure!(
        n < keys.len(),
        InvalidArgument,
        "`nth_smallest` counts from 0, so {n} is too large for {} elements",
        keys.len()
    );
    let enclosed = pivots::<T>(keys, n..n + 1, false)?.map(|pivots| between(keys, pivots)).transpose()?;
    let (below, candidates) = match enclosed {
        Some((below, candidates)) if (below..below + candidates.len()).contains(&n) => (below, candidates),
        _ => (0, collect::<T>(keys)?.reshaped(&[keys.len()])?),
    };
    sort::<T>(&candidates, &options(false))?;
    element(&candidates, &[n - below])
}

/// How many elements come before the first pivot, and those from there up to the second.
fn between<T: DeviceType>(keys: &Input, [precedes_low, precedes_high]: [Precedes<T>; 2]) -> Result<(usize, Input)> {
    let below = queue_count(&mapped(&keys.enumerated(), precedes_low.clone()))?;
    let inside = op!(|key: Indexed<T>| (!(precedes_low)(key) & (precedes_high)(key)).then_some(key.1));
    let candidates = select::values::<T>(&mapped(&keys.enumerated(), inside), Filter::SPARSE)?;
    Ok((below()?, candidates))
}
