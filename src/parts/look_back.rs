//! Merrill and Garland's decoupled look-back.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use ka_core::ensure;
use ka_macros::library;

use super::items::Items;
use super::optional::after;
use crate::element::{has_floats, word_count};
use crate::lang::intrinsics as op;
use crate::lang::*;
use crate::{Device, DeviceType, Result};

const MAX_WORDS: usize = 16;
/// How many values a step of a fold from left to right fetches at once.
const FOLD_STEP: usize = 8;

// A status is 0, then has the tile's own total, and then that of the row up to its end.
const AGGREGATE: u32 = 1;
const PREFIX: u32 = 2;

/// Passes totals from workgroup to workgroup within one launch, so that a scan reads its elements only once.
///
/// Make it on the host, and pass it as a `#[specialize]` parameter. Workgroups wait for earlier ones, which only
/// [some devices](crate::DeviceInfo::has_forward_progress) allow. On the others, compute the tiles' totals in a launch of
/// their own, and scan those. Floats give the same bits on each run.
///
/// ```
/// use ka::parts::{LookBack, Tile, Tiling};
/// use ka::prelude::*;
///
/// #[kernel(workgroup = 128)]
/// fn running_max(x: &mut [u32], statuses: &[AtomicU64], #[specialize] look_back: LookBack) {
///     let tile = Tile::new(group_index() * 1024..x.len(), Tiling::new(2, 4));
///     let carry = |total| look_back.before(statuses, 0..group_count(), None, total, u32::max);
///     let scanned = tile.scan(tile.load(|index| x[index]), u32::max, carry);
///     tile.store(scanned.inclusive(), |index, value| x[index] = value);
/// }
///
/// let device = Device::select("sanitize:nvidia")?;
/// let mut x = ka::Lazy::range(&device, 0..3000)?.map(op!(|i: u32| i % 1500)).collect()?;
/// let look_back = LookBack::new::<u32>(&device)?;
/// running_max(&mut x, &mut Array::zeros(&device, look_back.statuses(3))?, look_back).launch_groups(3)?;
/// assert_eq!(x.get(2500)?, 1499);
/// # Ok::<(), ka::Error>(())
/// ```
#[library]
#[derive(Clone, Copy, Debug)]
#[doc(alias("DecoupledLookback", "TilePrefixCallbackOp"))]
pub struct LookBack {
    /// The words of a value. Each has a state beside it in one atomic, so no fence is needed.
    words: usize,
    /// How many subgroups' worth of earlier tiles it watches.
    windows: usize,
    /// Whether any grouping of the operands gives the same bits.
    exact: bool,
}

impl LookBack {
    /// For totals of type `T`.
    ///
    /// # Errors
    /// If the device lacks forward progress or 64-bit atomics, or a `T` has over 64 bytes.
    pub fn new<T: DeviceType>(device: &Device) -> Result<Self> {
        let words = word_count::<T>().max(1);
        ensure!(
            device.description().forward_progress && device.description().target.capabilities.atomic64,
            Unsupported,
            "a single pass needs forward progress between workgroups and 64-bit atomics, which {device} does not promise"
        );
        ensure!(
            words <= MAX_WORDS,
            Unsupported,
            "a single pass takes elements of up to {} bytes, and these have {}",
            4 * MAX_WORDS,
            T::__ty().size
        );
        Ok(Self { words, windows: device.tuning().look_back_windows.div_ceil(words), exact: !has_floats(T::__ty()) })
    }

    /// How many statuses a launch of so many workgroups needs. They must be zero before each launch.
    pub fn statuses(self, groups: usize) -> usize {
        groups.saturating_mul(self.words)
    }
}

#[library]
impl LookBack {
    /// Publishes this workgroup's total, and returns `init` combined with those of the earlier workgroups in its sequence.
    /// `groups` has the [`group_index`] of each in that sequence, and a launch can have several. The whole workgroup must
    /// call it, once. Only the last of a sequence may have no total.
    pub fn before<T: DeviceType>(
        self,
        statuses: &[AtomicU64],
        groups: Range<usize>,
        init: Option<T>,
        total: Option<T>,
        combine: impl Fn(T, T) -> T,
    ) -> Option<T> {
        assert!(self.words >= op::word_count::<T>(), "this `LookBack` was made for a smaller type");
        let tile = group_index();
        let earlier = tile - groups.start;
        let has_followers = tile + 1 < groups.end;
        let own = total.filter(|_| local_index() == 0 && has_followers);
        // Without its total, later workgroups would wait for ever.
        assert!(!op::is_checked() || total.is_some() || !has_followers, "only the last workgroup may have no total");
        if earlier == 0 {
            if let Some(own) = own {
                self.publish(statuses, tile, PREFIX, after(init, own, &combine));
            }
            return init;
        }
        // SAFETY: the first invocation writes it before the barrier.
        let found = unsafe { shared_uninit::<T, 1>() };
        if subgroup_index() == 0 {
            if let Some(own) = own {
                self.publish(statuses, tile, AGGREGATE, own);
            }
            let before = self.wait(statuses, [tile, earlier], &combine);
            if let Some(own) = own {
                self.publish(statuses, tile, PREFIX, combine(before, own));
            }
            if local_index() == 0 {
                found[0] = before;
            }
        }
        barrier();
        Some(found[0])
    }

    fn publish<T: DeviceType>(self, statuses: &[AtomicU64], tile: usize, state: u32, value: T) {
        let words: [u32; MAX_WORDS] = to_words(value);
        #[unroll]
        for word in 0..self.words {
            statuses[tile * self.words + word].store(u64::from(state) << 32 | u64::from(words[word]), Relaxed);
        }
    }

    /// A status counts as empty while its words disagree.
    fn peek<T: DeviceType>(self, statuses: &[AtomicU64], tile: usize) -> (u32, T) {
        let mut state = AGGREGATE | PREFIX;
        let mut words = [0; MAX_WORDS];
        #[unroll]
        for (word, bits) in words[..self.words].iter_mut().enumerate() {
            let status = statuses[tile * self.words + word].load(Relaxed);
            state &= (status >> 32) as u32;
            *bits = status as u32;
        }
        (state, from_words(words))
    }

    /// The total of the `earlier` tiles before this one, of which there must be some. A whole subgroup calls it, and
    /// waits until it sees a prefix with only aggregates after it.
    fn wait<T: DeviceType>(
        self,
        statuses: &[AtomicU64],
        [tile, earlier]: [usize; 2],
        combine: &impl Fn(T, T) -> T,
    ) -> T {
        let size = subgroup_size();
        let lane = lane_index();
        // The oldest tile comes first. Lanes that reach past the row's first see that again.
        let read = |window: usize| self.peek::<T>(statuses, tile - earlier.min((self.windows - window) * size - lane));
        let none = self.windows * size;
        let (seen, start) = loop {
            let seen = Items::from_fn(self.windows, read);
            let mut start = none;
            #[unroll]
            for (window, &(state, _)) in seen.iter().enumerate() {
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
        for (window, &(_, value)) in seen.iter().enumerate() {
            let first = start.saturating_sub(window * size);
            // The total starts at the prefix.
            let join = |total, value, lane| if window * size + lane > start { combine(total, value) } else { value };
            if first < size && self.exact {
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
            while next < size && !self.exact {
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
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Array, kernel};

    #[kernel]
    fn probe(statuses: &[AtomicU64], tile: usize, out: &mut [(u32, u32)], #[specialize] look_back: LookBack) {
        let compose = |a: (u32, u32), b: (u32, u32)| (a.0.wrapping_mul(b.0), a.1.wrapping_mul(b.0).wrapping_add(b.1));
        out[local_index()] = look_back.wait(statuses, [tile, tile], &compose);
    }

    /// Without a GPU, workgroups run in turn, and each would find a prefix right before it.
    #[test]
    fn a_look_back_folds_the_aggregates_after_the_last_prefix() -> Result<()> {
        let compose = |a: (u32, u32), b: (u32, u32)| (a.0.wrapping_mul(b.0), a.1.wrapping_mul(b.0).wrapping_add(b.1));
        let mut rng = fastrand::Rng::with_seed(5);
        for (size, exact) in [(4, true), (4, false), (32, true), (32, false), (128, true)] {
            let device = Device::select(&format!("sanitize:subgroup={size}"))?;
            let look_back = LookBack { words: 2, windows: 3, exact };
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
                probe(&mut statuses, values.len(), &mut out, look_back).workgroup(size).launch_groups(1)?;
                assert_eq!(out.to_vec()?, vec![values[3..].iter().copied().reduce(compose).unwrap(); size]);
            }
        }
        Ok(())
    }
}
