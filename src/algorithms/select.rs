//! Stream compaction: keeps the values of a sequence of `Option`s, in order.

use std::sync::atomic::AtomicU64;

use ka_core::ErrorKind;

use super::arithmetic::add;
use super::index::{IndexType, to_index, to_usize};
use super::operand::{answer, mapped, reading, scratch, writing};
use super::prefetch::{Prefetch, prefetch_ahead};
use super::reduce::{Pass, Reduction};
use super::scan::chain::{Chain, before_tile};
use super::scan::{ScanAlgorithm, ScanOptions, scan};
use super::tile::{Extents, words};
use super::transfer::to_vec;
use super::{chunked, copy};
use crate::lang::*;
use crate::parts::{Tile, Tiling};
use crate::storage::Input;
use crate::{DeviceType, Op, Result, kernel, op};

/// One workgroup for each tile. The last writes how many values there are.
///
/// # Safety
/// As for [`before_tile`], with one row, and `count` must have an element.
#[kernel(unchecked)]
unsafe fn compact<T: DeviceType, I: IndexType>(
    #[constant] options: &[Option<T>],
    statuses: &[AtomicU64],
    #[constant] carries: &[I],
    out: &mut [T],
    count: &mut [I],
    #[specialize] tiling: Tiling,
    #[specialize] chain: Chain,
    #[specialize] prefetch: Prefetch,
) {
    let size = group_size() * tiling.items();
    let start = group_index() * size;
    let tile = Tile::new(start..options.len(), tiling);
    let own = tile.load(|index| options[index]);
    prefetch_ahead(options, start, size, prefetch);
    let ranks = tile.rank(own.map(|option| option.is_some()));
    let total = to_index::<I>(ranks.total());
    let earlier = before_tile(chain, statuses, carries, None, Some(total), &|a: I, b: I| a + b).unwrap_or(I::ZERO);
    if local_index() == 0 && options.len() - start <= size {
        count[0] = earlier + total;
    }
    ranks.for_each(to_usize(earlier), |item, rank| {
        // After a fault, the counts mean nothing.
        if let (Some(value), Some(slot)) = (own[item], out.get_mut(rank)) {
            *slot = value;
        }
    });
}

/// The first elements of a new array that had room for more. Few move to a smaller block, if there is memory for it.
pub fn first_of<T: DeviceType>(room: &Input, len: usize) -> Input {
    let first = room.region().reinterpret(T::__ty(), len).into();
    let is_wasteful = len < room.len() / room.device().tuning().filter_waste;
    if is_wasteful { copy::collect::<T>(&first).unwrap_or(first) } else { first }
}

/// How a filter runs.
#[derive(Clone, Copy, Default)]
pub struct Filter {
    pub forced: Option<ScanAlgorithm>,
    /// Whether few elements should pass, so that wide loads matter more than coalesced stores.
    pub is_sparse: bool,
}

impl Filter {
    pub const SPARSE: Self = Self { forced: None, is_sparse: true };
}

pub fn passing<T: DeviceType>(input: &Input, test: Op<'_, (T,), bool>, forced: Option<ScanAlgorithm>) -> Result<Input> {
    values::<T>(
        &mapped(input, op!(|element: T| (test)(element).then_some(element))),
        Filter { forced, is_sparse: false },
    )
}

/// The indices of the flags that are set.
pub fn indices<I: IndexType>(flags: &Input, filter: Filter) -> Result<Input> {
    let options = mapped(&flags.enumerated(), op!(|(index, flag): (usize, bool)| flag.then_some(to_index::<I>(index))));
    values::<I>(&options, filter)
}

/// Waits for the number of values.
pub fn values<T: DeviceType>(options: &Input, filter: Filter) -> Result<Input> {
    options.check()?;
    if u32::try_from(options.len()).is_ok() {
        counted::<T, u32>(options, filter)
    } else {
        counted::<T, u64>(options, filter)
    }
}

fn counted<T: DeviceType, I: IndexType>(
    options: &Input,
    filter @ Filter { forced, is_sparse }: Filter,
) -> Result<Input> {
    let device = options.device();
    let len = options.len();
    let tuning = options.device().tuning();
    let chain = Chain::new::<I>(device, forced)?;
    let items = (tuning.filter_items / words::<T>()).max(1);
    let is_small = len < tuning.filter_tiles * tuning.filter_group * items;
    let items = if is_small { (tuning.filter_small_items / words::<T>()).max(1) } else { items };
    let run = if is_sparse { tuning.reduce_run.min(1 << items.trailing_zeros()) } else { 1 };
    let tiles = len.div_ceil(tuning.filter_group * items);
    if len == 0 {
        return scratch::<T>(device, &[0]);
    }
    let last = |counts: &Input| Ok(to_vec::<I>(counts)?.pop().map_or(0, to_usize));
    let count = answer::<I>(device)?;
    let prefetch = Prefetch::new(device, chain.is_single_pass(), tuning.filter_group * items, words::<T>());
    let launch = |carries: &Input, out: &Input| {
        let statuses = &mut writing(&chain.statuses(device, tiles)?);
        // SAFETY: there is a workgroup for each tile, with new statuses or else with its carry.
        unsafe {
            compact::<T, I>(
                &reading(options),
                statuses,
                &reading(carries),
                &mut writing(out),
                &mut writing(&count),
                Tiling::new(items / run, run),
                chain,
                prefetch,
            )
        }
        .workgroup(tuning.filter_group)
        .launch_groups([1, tiles])
    };

    if chain.is_single_pass() {
        // The number is known only afterwards, so this needs room for all.
        let room = match scratch::<T>(device, &[len]) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory && forced.is_none() => {
                return counted::<T, I>(options, Filter { forced: Some(ScanAlgorithm::MultiPass), ..filter });
            }
            room => room?,
        };
        device.together(|| launch(&scratch::<I>(device, &[0])?, &room))?;
        return Ok(first_of::<T>(&room, last(&count)?));
    }
    let add = add::<I>();
    let ones = mapped(options, op!(|option: Option<T>| to_index::<I>(usize::from(option.is_some()))));
    let is_chunked = chunked::is_chunked(device);
    let pass = match is_chunked {
        true => Pass::of_a_chunk(device, tuning.filter_small_items, len),
        false => Pass { tiling: Tiling { rows: items, run: 1 }, group: Some([1, tuning.filter_group, 1]), passes: 1 },
    };
    let parts = len.div_ceil(pass.chunk());
    let sums =
        Reduction::built_in(add.clone(), None).partials(&ones, Extents { outer: 1, len, inner: 1 }, pass, parts)?;
    scan(&sums, &add, ScanOptions::new().algorithm(ScanAlgorithm::MultiPass), &sums)?;
    let total = sums.part(parts - 1..parts)?;
    let out = scratch::<T>(device, &[last(&total)?])?;
    if is_chunked {
        chunked::compact(options, &mapped(&sums, op!(|end: I| to_usize(end))), pass.chunk(), &out)?;
    } else {
        launch(&sums, &out)?;
    }
    Ok(out)
}
