//! Sorting: chooses the algorithm, and what it moves.
//!
//! Small keys and values move in every pass. For larger ones the indices are sorted, and the
//! elements move once at the end. The arrays change only when nothing can fail any more, or else in
//! steps that each leave them a permutation of what they were.

mod host;
mod merge;
mod options;
mod radix;
mod segments;

use ka_core::backend::DeviceKind;
use ka_core::ensure;
use merge::Rows;
pub use options::{SortAlgorithm, SortOptions};
use radix::KeyFormat;
use segments::rows_by_class;

use super::copy::{collect, copy, copy_untiled};
use super::elementwise;
use super::gather::gather;
use super::index::{IndexType, index_fits, to_index, to_usize};
use super::operand::{lookup, mapped, reading, scratch, writing};
use super::segments::Offsets;
use super::tile::words;
use crate::lang::global_index;
use crate::storage::{Input, Operation};
use crate::{DeviceType, Result, kernel, op};

#[derive(Clone, Copy)]
enum Method {
    Merge,
    Radix {
        format: KeyFormat,
        single_pass: bool,
    },
    /// The CPU device's threads sort these faster with rayon than with a kernel.
    Host(KeyFormat),
}

/// A sort of consecutive rows.
struct Sort<'a, 'o, K> {
    options: &'a SortOptions<'o, K>,
    /// The axes, with the one to sort along last.
    axes: Vec<usize>,
    row: usize,
    method: Method,
}

impl<'a, 'o, K: DeviceType> Sort<'a, 'o, K> {
    fn new(keys: &Input, options: &'a SortOptions<'o, K>) -> Result<Self> {
        keys.device().backend().ensure_alive()?;
        let device = keys.device();
        let row = options.axis.map_or(Ok(keys.len()), |axis| keys.extent(axis))?;
        let axes = (0..keys.shape().len()).filter(|&axis| Some(axis) != options.axis).chain(options.axis).collect();
        let format = KeyFormat::of::<K>(options.descending).filter(|_| options.natural);
        let can_wait = device.description().forward_progress;
        let counts_fit = row < 1 << radix::COUNT_BITS;
        let is_long = row >= if row == keys.len() { device.tuning().radix_len } else { device.tuning().radix_row };
        // Only a merge holds an `f64` as what it is.
        let can_merge = |format: KeyFormat| format.bits < 64 || !format.is_float || device.info().has_float64();
        let method = match (options.algorithm, format) {
            (None, Some(format)) if device.description().kind == DeviceKind::Cpu => Method::Host(format),
            (None, Some(format)) if is_long || !can_merge(format) => {
                Method::Radix { format, single_pass: can_wait && counts_fit }
            }
            (None | Some(SortAlgorithm::Merge), _) => Method::Merge,
            (Some(algorithm), Some(format)) => {
                let single_pass = algorithm == SortAlgorithm::RadixSinglePass;
                ensure!(
                    !single_pass || can_wait,
                    Unsupported,
                    "the single-pass sort needs forward progress between workgroups, which {device} does not promise"
                );
                ensure!(
                    !single_pass || counts_fit,
                    Unsupported,
                    "the single-pass sort takes under 2^30 keys, and there are {row}"
                );
                Method::Radix { format, single_pass }
            }
            (Some(_), None) => {
                return Err(ka_core::error!(
                    Unsupported,
                    "a radix sort takes integers, floats, `bool` and `char` in their own order, and this is {} `{}`",
                    if options.natural { "the order of" } else { "a comparator on" },
                    std::any::type_name::<K>()
                ));
            }
        };
        Ok(Self { options, axes, row, method })
    }

    fn has_work(&self, keys: &Input) -> bool {
        self.row > 1 && keys.len() > 0
    }

    fn rows(&self, keys: &Input) -> [Rows; 1] {
        [Rows::equal(keys, self.row)]
    }

    /// Merge-sorts pairs by their keys, into new memory.
    fn merge_pairs<V: DeviceType>(&self, keys: &Input, values: &Input) -> Result<Input> {
        let compare = self.options.compare.clone();
        let pairs = scratch::<(K, V)>(keys.device(), keys.shape())?;
        let by_key = op!(|a: (K, V), b: (K, V)| (compare)(a.0, b.0));
        merge::sort(&keys.zipped(values.clone()), &pairs, &self.rows(keys), &by_key, self.options.descending)
            .map(|()| pairs)
    }

    /// Writes where each sorted key comes from, as an index into all rows.
    fn order<I: IndexType>(&self, keys: &Input, out: &Input) -> Result<()> {
        if !(self.has_work(keys) && matches!(self.method, Method::Merge) && merge::takes::<(K, I)>()) {
            return self.order_without_pairs::<I>(keys, out);
        }
        let pairs = self.merge_pairs::<I>(keys, &indices::<I>(keys))?;
        copy::<I>(&mapped(&pairs, op!(|pair: (K, I)| pair.1)), out)
    }

    /// The same, with a merge that looks each key up. That one is compiled once for all keys.
    fn order_without_pairs<I: IndexType>(&self, keys: &Input, out: &Input) -> Result<()> {
        let indices = indices::<I>(keys);
        match self.method {
            _ if !self.has_work(keys) => copy::<I>(&indices, out),
            Method::Host(format) => host::order::<I>(&collect::<K>(keys)?, self.row, format, out),
            Method::Radix { format, single_pass } => {
                copy::<I>(&indices, out)?;
                radix::sort(&collect::<K>(keys)?, Some(out), self.row, format, single_pass)
            }
            Method::Merge => {
                let by_key = by_key::<K, I>(keys, self.options);
                merge::sort_indices(&indices, out, &self.rows(keys), by_key, self.options.descending)
            }
        }
    }

    /// Sorts the indices, and then moves the keys and the values. `narrow` makes an order of `u32`.
    fn indirectly(&self, keys: &Input, values: Option<&Input>, narrow: Order<Self>) -> Result<()> {
        if u32::try_from(keys.len()).is_ok() {
            through::<u32>(keys, values, &|out| narrow(self, keys, out))
        } else {
            through::<u64>(keys, values, &|out| self.order_without_pairs::<u64>(keys, out))
        }
    }
}

/// A method of a sort that writes the order of some keys.
type Order<S> = fn(&S, &Input, &Input) -> Result<()>;

/// The row-major index of each key.
fn indices<I: IndexType>(keys: &Input) -> Input {
    mapped(&Input::indices(keys.device(), keys.shape()), op!(|index: usize| to_index::<I>(index)))
}

/// Compares indices by their keys.
fn by_key<K: DeviceType, I: IndexType>(keys: &Input, options: &SortOptions<'_, K>) -> Operation {
    let compare = options.compare.clone();
    let key = lookup::<K>(keys);
    op!(|a: I, b: I| (compare)((key)(to_usize(a)), (key)(to_usize(b)))).operation
}

/// Moves the keys and the values by the order that `write_order` gives.
fn through<I: IndexType>(
    keys: &Input,
    values: Option<&Input>,
    write_order: &dyn Fn(&Input) -> Result<()>,
) -> Result<()> {
    let order = scratch::<I>(keys.device(), keys.shape())?;
    if keys.device().unless_faulted(|| write_order(&order))?.is_none() {
        return Ok(());
    }
    let order = mapped(&order, op!(|index: I| to_usize(index)));
    // No array changes until all have been gathered.
    let arrays = [keys].into_iter().chain(values).flat_map(Input::columns);
    // SAFETY: the order is a permutation of the elements.
    let sorted = arrays.clone().map(|array| unsafe { gather(array, &order) }).collect::<Result<Vec<_>>>()?;
    sorted.iter().zip(arrays).try_for_each(|(sorted, array)| copy_untiled(sorted, array))
}

pub fn sort<K: DeviceType>(keys: &Input, options: &SortOptions<'_, K>) -> Result<()> {
    keys.check()?;
    let sort = Sort::new(keys, options)?;
    let keys = &keys.permuted(&sort.axes)?;
    match sort.method {
        _ if !sort.has_work(keys) => Ok(()),
        Method::Host(format) => host::sort(keys, sort.row, format),
        Method::Radix { format, single_pass } => radix::sort(keys, None, sort.row, format, single_pass),
        Method::Merge if merge::takes::<K>() => {
            merge::sort_in_place(keys, &sort.rows(keys), &options.compare, options.descending)
        }
        // Pairs of such keys and their indices are larger still.
        Method::Merge => sort.indirectly(keys, None, Sort::order_without_pairs::<u32>),
    }
}

/// The same for keys that may be lost after a fault, which saves a copy of them.
pub fn sort_disposable<K: DeviceType>(keys: &Input, options: &SortOptions<'_, K>) -> Result<()> {
    match Sort::new(keys, options)? {
        own @ Sort { method: Method::Merge, .. } if own.has_work(keys) && merge::takes::<K>() => {
            merge::sort(keys, keys, &own.rows(keys), &options.compare, options.descending)
        }
        _ => sort(keys, options),
    }
}

/// Sorts each segment by merging. It waits for the check of the offsets.
pub fn sort_segments<K: DeviceType>(keys: &Input, offsets: &Offsets, options: &SortOptions<'_, K>) -> Result<()> {
    ensure!(
        options.axis.is_none(),
        InvalidArgument,
        "segments are of the elements in row-major order, and have no axis"
    );
    let merges = options.algorithm.is_none_or(|algorithm| algorithm == SortAlgorithm::Merge);
    ensure!(merges, Unsupported, "segments are sorted only by `SortAlgorithm::Merge`");
    keys.check()?;
    if merge::takes::<K>() {
        let classes = rows_by_class(offsets, keys.len(), words::<K>())?;
        merge::sort_in_place(keys, &classes, &options.compare, options.descending)
    } else if u32::try_from(keys.len()).is_ok() {
        sort_segments_indirectly::<K, u32>(keys, offsets, options)
    } else {
        sort_segments_indirectly::<K, u64>(keys, offsets, options)
    }
}

fn sort_segments_indirectly<K: DeviceType, I: IndexType>(
    keys: &Input,
    offsets: &Offsets,
    options: &SortOptions<'_, K>,
) -> Result<()> {
    let classes = rows_by_class(offsets, keys.len(), words::<I>())?;
    through::<I>(keys, None, &|order| {
        copy::<I>(&indices::<I>(keys), order)?;
        merge::sort_indices(order, order, &classes, by_key::<K, I>(keys, options), options.descending)
    })
}

pub fn sort_pairs<K: DeviceType, V: DeviceType>(
    keys: &Input,
    values: &Input,
    options: &SortOptions<'_, K>,
) -> Result<()> {
    keys.check_beside(values, "a sort of pairs")?;
    let sort = Sort::new(keys, options)?;
    let keys = &keys.permuted(&sort.axes)?;
    let values = &values.permuted(&sort.axes)?;
    match sort.method {
        _ if !sort.has_work(keys) => Ok(()),
        Method::Radix { format, single_pass } if matches!(V::__ty().size, 4 | 8) && values.columns().len() == 1 => {
            radix::sort(keys, Some(values), sort.row, format, single_pass)
        }
        // Values that only move must not need a feature of the device.
        Method::Merge if merge::takes::<(K, V)>() && V::__ty().align <= 4 => {
            if let Some(pairs) = keys.device().unless_faulted(|| sort.merge_pairs::<V>(keys, values))? {
                // SAFETY: the shapes are equal.
                unsafe { unzip::<K, V>(&reading(&pairs), &mut writing(keys), &mut writing(values)) }
                    .launch(keys.len())?;
            }
            Ok(())
        }
        _ => sort.indirectly(keys, Some(values), Sort::order::<u32>),
    }
}

/// # Safety
/// The range must be the length of all three.
#[kernel(unchecked)]
unsafe fn unzip<K: DeviceType, V: DeviceType>(#[constant] pairs: &[(K, V)], keys: &mut [K], values: &mut [V]) {
    (keys[global_index()], values[global_index()]) = pairs[global_index()];
}

pub fn argsort<K: DeviceType, I: IndexType>(keys: &Input, options: &SortOptions<'_, K>, out: &Input) -> Result<()> {
    keys.check_beside(out, "the output of an argsort")?;
    let sort = Sort::new(keys, options)?;
    index_fits::<I>(keys.len(), ARGSORT_WIDE)?;
    let keys = &keys.permuted(&sort.axes)?;
    let out = &out.permuted(&sort.axes)?;
    let row = sort.row;
    sort.order::<I>(keys, out)?;
    if row == keys.len() {
        return Ok(());
    }
    let within_row = op!(|index: I, place: usize| index - to_index::<I>(place - place % row.max(1)));
    elementwise::update(out, &Input::indices(keys.device(), keys.shape()), within_row)
}

pub const ARGSORT_WIDE: &str = "`argsort_into` with an array of `u64`";
