//! The methods that search, sort and select in a slice.

use std::cmp::Ordering;

use ka_macros::library;

use crate::lang::intrinsics::{self as op, exact_add, pretend};

/// The sort for the short arrays that one invocation holds. Up to 20 elements, `core` makes the same comparisons.
#[library(twins)]
fn insertion_sort<T>(slice: &mut [T], mut is_less: impl FnMut(&T, &T) -> bool) {
    if size_of::<T>() == 0 {
        return;
    }
    for end in 1..slice.len() {
        for index in (0..end).rev() {
            if !is_less(&slice[index + 1], &slice[index]) {
                break;
            }
            slice.swap(index, index + 1);
        }
    }
}

/// `core` sorts by `<`. A type whose device code has only `Ord` must give the same order by that.
#[library(twins)]
fn is_less<T>(a: &T, b: &T) -> bool {
    matches!(op::natural_cmp(a, b), Some(Ordering::Less))
}

/// Up to 16 elements, `core` leaves the others in the same order.
#[library(twins)]
fn select<T>(slice: &mut [T], index: usize, mut is_less: impl FnMut(&T, &T) -> bool) -> (&mut [T], &mut T, &mut [T]) {
    let len = slice.len();
    assert!(index < len, "partition_at_index index {index} greater than length of slice {len}");
    if index == len - 1 {
        slice.swap((1..len).fold(0, |most, next| if is_less(&slice[most], &slice[next]) { next } else { most }), index);
    } else if index == 0 {
        slice.swap((1..len).fold(0, |least, next| if is_less(&slice[next], &slice[least]) { next } else { least }), 0);
    } else {
        insertion_sort(slice, is_less);
    }
    pretend((&slice[..index], &slice[index], &slice[index + 1..]))
}

#[library(SliceOrderTwins)]
impl<T> [T] {
    fn is_sorted_by<F: FnMut(&T, &T) -> bool>(&self, mut is_ordered: F) -> bool {
        self.windows(2).all(|pair| is_ordered(&pair[0], &pair[1]))
    }
    fn is_sorted_by_key<F: FnMut(&T) -> K, K: PartialOrd>(&self, key: F) -> bool {
        self.iter().is_sorted_by_key(key)
    }
    fn is_sorted(&self) -> bool
    where
        T: PartialOrd,
    {
        self.windows(2).all(|pair| pair[0] <= pair[1])
    }

    fn partition_point<P: FnMut(&T) -> bool>(&self, mut test: P) -> usize {
        self.binary_search_by(|item| if test(item) { Ordering::Less } else { Ordering::Greater })
            .unwrap_or_else(|index| index)
    }
    /// It looks at the elements that `core` looks at, so among equal ones it finds the last.
    fn binary_search_by<F: FnMut(&T) -> Ordering>(&self, mut order: F) -> Result<usize, usize> {
        if self.is_empty() {
            return Err(0);
        }
        let mut start = 0;
        let mut len = self.len();
        while len > 1 {
            let middle = exact_add(start, len / 2);
            if order(self.get_unchecked(middle)).is_le() {
                start = middle;
            }
            len = op::exact_sub(len, len / 2);
        }
        match order(self.get_unchecked(start)) {
            Ordering::Less => Err(exact_add(start, 1)),
            Ordering::Equal => Ok(start),
            Ordering::Greater => Err(start),
        }
    }
    fn binary_search(&self, wanted: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        self.binary_search_by(|item| item.cmp(wanted))
    }
    fn binary_search_by_key<K: Ord, F: FnMut(&T) -> K>(&self, wanted: &K, mut key: F) -> Result<usize, usize> {
        self.binary_search_by(|item| op::cmp(&key(item), wanted))
    }

    fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut order: F) {
        insertion_sort(self, |a, b| order(a, b).is_lt());
    }
    fn sort(&mut self)
    where
        T: Ord,
    {
        insertion_sort(self, |a, b| is_less(a, b));
    }
    fn sort_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        insertion_sort(self, |a, b| is_less(&key(a), &key(b)));
    }
    fn sort_unstable(&mut self)
    where
        T: Ord,
    {
        self.sort();
    }
    fn sort_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, order: F) {
        self.sort_by(order);
    }
    fn sort_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, key: F) {
        self.sort_by_key(key);
    }
    fn select_nth_unstable(&mut self, index: usize) -> (&mut [T], &mut T, &mut [T])
    where
        T: Ord,
    {
        select(self, index, |a, b| is_less(a, b))
    }
    fn select_nth_unstable_by<F: FnMut(&T, &T) -> Ordering>(
        &mut self,
        index: usize,
        mut order: F,
    ) -> (&mut [T], &mut T, &mut [T]) {
        select(self, index, |a, b| order(a, b).is_lt())
    }
    fn select_nth_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(
        &mut self,
        index: usize,
        mut key: F,
    ) -> (&mut [T], &mut T, &mut [T]) {
        select(self, index, |a, b| is_less(&key(a), &key(b)))
    }
}
