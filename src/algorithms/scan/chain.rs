//! How a tile learns the total of the tiles before it in its row: from an earlier launch, or by
//! Merrill and Garland's decoupled look-back.

use std::any::TypeId;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use ka_core::ensure;
use ka_core::types::Prim;

use super::ScanAlgorithm;
use crate::algorithms::elementwise::zeros;
use crate::algorithms::tile::{MAX_SHARED_ELEMENT, after, is_large, load, words};
use crate::element::Data;
use crate::lang::*;
use crate::storage::{Input, Region};
use crate::{Device, DeviceType, Result, device};

const MAX_WORDS: usize = MAX_SHARED_ELEMENT / 4;
/// How many values a step of a fold from left to right fetches at once.
const FOLD_STEP: usize = 8;

// A status is 0, then has the tile's own total, and then that of the row up to its end.
const AGGREGATE: u32 = 1;
const PREFIX: u32 = 2;

#[device]
#[derive(Clone, Copy)]
pub struct Chain {
    pub single_pass: bool,
    /// The words of a value. Each has a state beside it in one atomic, so no fence is needed.
    words: usize,
    /// How many subgroups' worth of earlier tiles the look-back watches.
    windows: usize,
    /// Whether any grouping of the operands gives the same bits.
    exact: bool,
}

impl Chain {
    pub fn new<T: DeviceType>(device: &Device, forced: Option<ScanAlgorithm>) -> Result<Self> {
        let can_wait = device.description().forward_progress && device.description().target.capabilities.atomic64;
        let single_pass = forced.map_or(can_wait && !is_large::<T>(), |forced| forced == ScanAlgorithm::SinglePass);
        ensure!(
            !single_pass || can_wait,
            Unsupported,
            "a single pass needs forward progress between workgroups and 64-bit atomics, which {device} does not promise"
        );
        ensure!(
            !single_pass || !is_large::<T>(),
            Unsupported,
            "a single pass takes elements of up to {MAX_SHARED_ELEMENT} bytes, and these have {}",
            T::__ty().size
        );
        let exact = Prim::of(TypeId::of::<T>()).is_some_and(|prim| !prim.is_float());
        let windows = device.tuning().look_back_windows.div_ceil(words::<T>());
        Ok(Self { single_pass, words: words::<T>(), windows, exact })
    }

    /// The empty statuses of so many tiles, as `u64`. The caller must queue their one launch in the same turn.
    pub fn statuses(self, device: &Device, tiles: usize) -> Result<Input> {
        let len = if self.single_pass { tiles * self.words } else { 0 };
        match device.take_zeroed(len as u64 * 8)? {
            Some(place) => Ok(Region::borrowed(device, place, u64::__ty(), len).into()),
            None => zeros::<u64>(device, &[len]),
        }
    }
}

/// # Safety
/// The statuses must have this tile's.
#[device(unchecked)]
unsafe fn publish<T: DeviceType>(chain: Chain, statuses: &[AtomicU64], tile: usize, state: u32, value: T) {
    let words: [u32; MAX_WORDS] = to_words(value);
    #[unroll]
    for word in 0..chain.words {
        statuses[tile * chain.words + word].store(u64::from(state) << 32 | u64::from(words[word]), Relaxed);
    }
}

/// A status counts as empty while its words disagree.
///
/// # Safety
/// The statuses must have this tile's.
#[device(unchecked)]
unsafe fn peek<T: DeviceType>(chain: Chain, statuses: &[AtomicU64], tile: usize) -> (u32, T) {
    let mut state = AGGREGATE | PREFIX;
    let mut words = [0; MAX_WORDS];
    #[unroll]
    for (word, bits) in words[..chain.words].iter_mut().enumerate() {
        let status = statuses[tile * chain.words + word].load(Relaxed);
        state &= (status >> 32) as u32;
        *bits = status as u32;
    }
    (state, from_words(words))
}

/// The total of the `earlier` tiles before this one. A whole subgroup calls it, and waits until it
/// sees a prefix with only aggregates after it.
///
/// # Safety
/// The statuses must have those tiles', and there must be at least one.
#[device(unchecked)]
unsafe fn look_back<T: DeviceType>(
    chain: Chain,
    statuses: &[AtomicU64],
    [tile, earlier]: [usize; 2],
    combine: &impl Fn(T, T) -> T,
) -> T {
    let size = subgroup_size();
    let lane = lane_index();
    // The oldest tile comes first. Lanes that reach past the row's first see that again.
    let read = |window: usize| peek::<T>(chain, statuses, tile - earlier.min((chain.windows - window) * size - lane));
    let none = chain.windows * size;
    let (seen, start) = loop {
        let seen = load(chain.windows, read);
        let mut start = none;
        #[unroll]
        for (window, &(state, _)) in seen[..chain.windows].iter().enumerate() {
            let stops = subgroup_ballot(state != AGGREGATE);
            let prefixes = subgroup_ballot(state == PREFIX);
            if let Some(lane) = stops.last() {
                start = if prefixes.contains(lane) { window * size + lane } else { none };
            }
        }
        if start < none {
            break (seen, start);
        }
    };
    let mut total = seen[0].1;
    #[unroll]
    for (window, &(_, value)) in seen[..chain.windows].iter().enumerate() {
        let first = start.saturating_sub(window * size);
        // The total starts at the prefix.
        let join = |total, value, lane| if window * size + lane > start { combine(total, value) } else { value };
        if first < size && chain.exact {
            // Each lane combines the values from its own on, so the first's has no earlier one.
            let mut rest = value;
            #[unroll]
            for step in 0..size.ilog2() {
                let later = subgroup_shuffle(rest, lane + (1 << step));
                if lane >= first && lane + (1 << step) < size {
                    rest = combine(rest, later);
                }
            }
            total = join(total, subgroup_shuffle(rest, first), first);
        }
        // From left to right, the result is the same whichever prefix was found.
        let mut next = first;
        while next < size && !chain.exact {
            #[unroll]
            for step in 0..FOLD_STEP {
                let value = subgroup_shuffle(value, next + step);
                if next + step < size {
                    total = join(total, value, next + step);
                }
            }
            next += FOLD_STEP;
        }
    }
    total
}

/// What comes before this workgroup's tile, `init` included. `total` is the tile's own, which the
/// last of a row need not have.
///
/// # Safety
/// The launch must have a workgroup for each row and tile. A single pass needs their empty statuses;
/// otherwise `carries` must have the result for each tile but a row's first.
#[device(unchecked)]
pub unsafe fn before_tile<T: DeviceType>(
    chain: Chain,
    statuses: &[AtomicU64],
    carries: &[T],
    init: Option<T>,
    total: Option<T>,
    combine: &impl Fn(T, T) -> T,
) -> Option<T> {
    let tile = group_index();
    let [row, earlier] = group_position();
    let [_, tiles] = grid_shape();
    if !chain.single_pass {
        return if earlier > 0 { Some(carries[tile - row - 1]) } else { init };
    }
    let own = total.filter(|_| local_index() == 0 && earlier + 1 < tiles);
    if earlier == 0 {
        if let Some(own) = own {
            publish(chain, statuses, tile, PREFIX, after(init, own, combine));
        }
        return init;
    }
    let found = shared_uninit::<T, 1>();
    if subgroup_index() == 0 {
        if let Some(own) = own {
            publish(chain, statuses, tile, AGGREGATE, own);
        }
        let before = look_back(chain, statuses, [tile, earlier], combine);
        if let Some(own) = own {
            publish(chain, statuses, tile, PREFIX, combine(before, own));
        }
        if local_index() == 0 {
            found[0] = before;
        }
    }
    barrier();
    Some(found[0])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Array, kernel};

    #[kernel]
    fn probe(statuses: &[AtomicU64], tile: usize, out: &mut [(u32, u32)], #[specialize] chain: Chain) {
        let compose = |a: (u32, u32), b: (u32, u32)| (a.0.wrapping_mul(b.0), a.1.wrapping_mul(b.0).wrapping_add(b.1));
        // SAFETY: the test passes the statuses of `tile` tiles.
        out[local_index()] = unsafe { look_back(chain, statuses, [tile, tile], &compose) };
    }

    /// Without a GPU, workgroups run in turn, and each would find a prefix right before it.
    #[test]
    fn a_look_back_folds_the_aggregates_after_the_last_prefix() -> Result<()> {
        let compose = |a: (u32, u32), b: (u32, u32)| (a.0.wrapping_mul(b.0), a.1.wrapping_mul(b.0).wrapping_add(b.1));
        let mut rng = fastrand::Rng::with_seed(5);
        for (size, exact) in [(4, true), (4, false), (32, true), (32, false), (128, true)] {
            let device = Device::select(&format!("sanitize:subgroup={size}"))?;
            let chain = Chain { single_pass: true, words: 2, windows: 3, exact };
            for aggregates in (0..3 * size).step_by(size / 4) {
                let values: Vec<(u32, u32)> = (0..aggregates + 4).map(|_| (rng.u32(..) | 1, rng.u32(..))).collect();
                // Before the last prefix, there are a prefix, an empty status and a half-written one.
                let states = [[PREFIX; 2], [0; 2], [PREFIX, AGGREGATE], [PREFIX; 2]];
                let states = states.into_iter().chain(std::iter::repeat([AGGREGATE; 2])).flatten();
                let words = values.iter().flat_map(|&value| <[u32; 2]>::from(value));
                let statuses: Vec<u64> =
                    states.zip(words).map(|(state, word)| u64::from(state) << 32 | u64::from(word)).collect();
                let mut statuses = Array::from_slice(&device, &statuses)?;
                let mut out = Array::zeros(&device, size)?;
                probe(&mut statuses, values.len(), &mut out, chain).workgroup(size).launch_groups(1)?;
                assert_eq!(out.to_vec()?, vec![values[3..].iter().copied().reduce(compose).unwrap(); size]);
            }
        }
        Ok(())
    }
}
