//! Operations of a subgroup: the invocations that the hardware runs in step (a warp or wave).

use std::ops::Add;

use ka_macros::library;

use super::intrinsics as op;
use crate::DeviceType;

/// How many invocations a subgroup has: a power of two up to 128, and a constant.
///
/// It is 1 on a device without subgroup operations, and in a workgroup whose size is not a multiple
/// of the hardware's. Code that works at any size therefore runs everywhere.
#[doc(alias = "warpSize")]
#[library]
pub fn subgroup_size() -> usize {
    op::subgroup_size()
}

/// The subgroup's index in its workgroup: `local_index() / subgroup_size()`.
#[library]
pub fn subgroup_index() -> usize {
    op::subgroup_index()
}

/// The invocation's index in its subgroup: `local_index() % subgroup_size()`.
#[library]
pub fn lane_index() -> usize {
    op::lane_index()
}

/// [`barrier`](super::barrier) for the invocations of one subgroup.
#[doc(alias = "__syncwarp")]
#[library]
pub fn subgroup_barrier() {
    op::subgroup_barrier();
}

/// A set of lanes, from [`subgroup_ballot`].
#[library]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ballot([u32; 4]);

#[library]
impl Ballot {
    /// The set with these [`words`](Self::words).
    pub fn from_words(words: [u32; 4]) -> Self {
        Self(words)
    }

    /// One bit for each lane, from the lowest bit of the first word.
    pub fn words(self) -> [u32; 4] {
        self.0
    }

    /// Whether a lane is in the set.
    pub fn contains(self, lane: usize) -> bool {
        (0..4).fold(0, |found, word| if lane / 32 == word { self.0[word] } else { found }) >> (lane % 32) & 1 == 1
    }

    /// How many lanes are in the set.
    pub fn count(self) -> usize {
        self.count_below(128)
    }

    /// How many lanes of the set come before this one.
    pub fn count_below(self, lane: usize) -> usize {
        let below = |word: usize| {
            if lane / 32 == word {
                !(u32::MAX << (lane % 32))
            } else if lane / 32 > word {
                u32::MAX
            } else {
                0
            }
        };
        (0..4).map(|word| (self.0[word] & below(word)).count_ones()).sum::<u32>() as usize
    }

    /// The lowest lane of the set.
    pub fn first(self) -> Option<usize> {
        (0..4).rev().fold(None, |later, word| {
            if self.0[word] == 0 { later } else { Some(32 * word + self.0[word].trailing_zeros() as usize) }
        })
    }

    /// The highest lane of the set.
    pub fn last(self) -> Option<usize> {
        (0..4).fold(None, |earlier, word| {
            if self.0[word] == 0 { earlier } else { Some(32 * word + (self.0[word].leading_zeros() ^ 31) as usize) }
        })
    }
}

/// The lanes for which `vote` is true, among those that are running this call together.
#[doc(alias = "__ballot_sync")]
#[library]
pub fn subgroup_ballot(vote: bool) -> Ballot {
    Ballot(op::ballot(vote))
}

/// Whether `vote` is true for any of the lanes that are running this call together.
#[library]
pub fn subgroup_any(vote: bool) -> bool {
    op::ballot(vote).into_iter().fold(0, |all, word| all | word) != 0
}

/// Whether `vote` is true for all of the lanes that are running this call together.
#[library]
pub fn subgroup_all(vote: bool) -> bool {
    !subgroup_any(!vote)
}

/// The `value` of another lane, modulo the subgroup's size. The whole subgroup must call it.
#[doc(alias("__shfl_sync", "subgroup_broadcast"))]
#[library]
pub fn subgroup_shuffle<T: DeviceType>(value: T, lane: usize) -> T {
    op::converged();
    op::shuffle(value, lane)
}

/// Combines the values of the lanes up to this one, in order. The `active` lanes must come first,
/// and be at most `count`. The operator sees no other's value.
#[library]
pub(crate) fn scan_lanes<T: DeviceType>(mut value: T, count: usize, active: bool, combine: &impl Fn(T, T) -> T) -> T {
    let lane = lane_index();
    let size = subgroup_size();
    #[unroll]
    for step in 0..count.next_power_of_two().ilog2() {
        let earlier = subgroup_shuffle(value, lane + size - (1 << step));
        if lane >= 1 << step && active {
            value = combine(earlier, value);
        }
    }
    value
}

/// Combines the values of the lanes up to and including this one, in order. The operator need only
/// be associative. The whole subgroup must call it.
#[library]
pub fn subgroup_scan<T: DeviceType>(value: T, combine: impl Fn(T, T) -> T) -> T {
    scan_lanes(value, subgroup_size(), true, &combine)
}

/// Combines the values of all lanes, in order, and gives each the result. The operator need only be
/// associative. The whole subgroup must call it.
#[library]
pub fn subgroup_reduce<T: DeviceType>(value: T, combine: impl Fn(T, T) -> T) -> T {
    subgroup_reduce_lanes(value, subgroup_size(), 1, combine)
}

/// [`subgroup_reduce`] within each set of `count` lanes that are `stride` apart. Both are constant powers of two, and
/// their product is at most the subgroup's size.
#[library]
pub fn subgroup_reduce_lanes<T: DeviceType>(
    mut value: T,
    count: usize,
    stride: usize,
    combine: impl Fn(T, T) -> T,
) -> T {
    let lane = lane_index();
    #[unroll]
    for step in stride.ilog2()..(stride * count).ilog2() {
        let other = subgroup_shuffle(value, lane ^ 1 << step);
        let (left, right) = if lane >> step & 1 == 0 { (value, other) } else { (other, value) };
        value = combine(left, right);
    }
    value
}

/// The sum over the subgroup. Integers wrap.
///
/// For `u32` and `i32` it is the driver's own operation, and covers the lanes that are running
/// this call together. For other types, the whole subgroup must call it.
#[library]
pub fn subgroup_sum<T: DeviceType + Add<Output = T>>(value: T) -> T {
    if op::is_word::<T>() { op::subgroup_sum(value) } else { subgroup_reduce(value, |a, b| op::wrapping_sum(a, b)) }
}

/// [`subgroup_sum`] over this lane and the lower ones.
#[library]
pub fn subgroup_cumsum<T: DeviceType + Add<Output = T>>(value: T) -> T {
    if op::is_word::<T>() {
        op::subgroup_inclusive_sum(value)
    } else {
        subgroup_scan(value, |a, b| op::wrapping_sum(a, b))
    }
}
