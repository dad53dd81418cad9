//! The methods of slices and arrays.

use std::cmp::Ordering;
use std::slice::{Chunks, ChunksExact, ChunksExactMut, ChunksMut, Iter, IterMut, SliceIndex, Windows};

use ka_macros::library;

use super::intrinsics::{self as op, exact_add, exact_mul, pretend};

/// `count` parts of up to `size` elements that start `step` apart, as any iterator type.
#[library(twins)]
fn parts<T, R>(slice: &[T], count: usize, step: usize, size: usize, whole: bool) -> R {
    op::projected(0..count, move |index: usize| {
        let start = exact_mul(index, step);
        let len = if whole { size } else { size.min(op::exact_sub(slice.len(), start)) };
        slice.get_unchecked(start..exact_add(start, len))
    })
}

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

#[library(SliceTwins)]
impl<T> [T] {
    fn len(&self) -> usize {
        op::len(self)
    }
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
    fn get_unchecked<I: SliceIndex<[T], Output: 's>>(&self, index: I) -> &I::Output {
        op::index_unchecked(self, index)
    }
    fn get_unchecked_mut<I: SliceIndex<[T], Output: 's>>(&mut self, index: I) -> &mut I::Output {
        op::index_unchecked(self, index)
    }
    fn get<I: SliceIndex<[T], Output: 's>>(&self, index: I) -> Option<&I::Output> {
        if op::in_bounds(self, index) { Some(self.get_unchecked(index)) } else { None }
    }
    fn get_mut<I: SliceIndex<[T], Output: 's>>(&mut self, index: I) -> Option<&mut I::Output> {
        pretend(self.get(index))
    }
    fn first(&self) -> Option<&T> {
        self.get(0)
    }
    fn first_mut(&mut self) -> Option<&mut T> {
        self.get_mut(0)
    }
    fn last(&self) -> Option<&T> {
        self.iter().next_back()
    }
    fn last_mut(&mut self) -> Option<&mut T> {
        pretend(self.last())
    }
    fn split_at(&self, middle: usize) -> (&[T], &[T]) {
        (&self[..middle], &self[middle..])
    }
    fn split_at_mut(&mut self, middle: usize) -> (&mut [T], &mut [T]) {
        pretend(self.split_at(middle))
    }
    fn split_first(&self) -> Option<(&T, &[T])> {
        if let [first, rest @ ..] = self { Some((first, rest)) } else { None }
    }
    fn split_last(&self) -> Option<(&T, &[T])> {
        if let [rest @ .., last] = self { Some((last, rest)) } else { None }
    }

    fn iter(&self) -> Iter<'_, T> {
        op::into_iter(self)
    }
    fn iter_mut(&mut self) -> IterMut<'_, T> {
        op::into_iter(self)
    }
    fn chunks(&self, size: usize) -> Chunks<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        parts(self, self.len().div_ceil(size), size, size, false)
    }
    fn chunks_exact(&self, size: usize) -> ChunksExact<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        parts(self, self.len() / size, size, size, true)
    }
    fn chunks_mut(&mut self, size: usize) -> ChunksMut<'_, T> {
        pretend(self.chunks(size))
    }
    fn chunks_exact_mut(&mut self, size: usize) -> ChunksExactMut<'_, T> {
        pretend(self.chunks_exact(size))
    }
    fn windows(&self, size: usize) -> Windows<'_, T> {
        assert!(size != 0, "window size must be non-zero");
        parts(self, self.len().saturating_sub(size - 1), 1, size, true)
    }

    fn swap(&mut self, a: usize, b: usize) {
        let first = self[a];
        self[a] = self[b];
        self[b] = first;
    }
    /// As in `core`, the last element gets the value itself.
    fn fill(&mut self, value: T)
    where
        T: Clone,
    {
        for (index, item) in self.iter_mut().enumerate() {
            *item = if exact_add(index, 1) < self.len() { value.clone() } else { value };
        }
    }
    fn reverse(&mut self) {
        (0..self.len() / 2).for_each(|index| self.swap(index, self.len() - 1 - index));
    }
    fn rotate_left(&mut self, middle: usize) {
        self[..middle].reverse();
        self[middle..].reverse();
        self.reverse();
    }
    fn rotate_right(&mut self, count: usize) {
        self.rotate_left(self[count..].len());
    }
    fn copy_from_slice(&mut self, source: &[T])
    where
        T: Copy,
    {
        assert!(
            self.len() == source.len(),
            "copy_from_slice: source slice length ({}) does not match destination slice length ({})",
            source.len(),
            self.len()
        );
        self.iter_mut().zip(source).for_each(|(to, from)| *to = *from);
    }
    fn contains(&self, wanted: &T) -> bool
    where
        T: PartialEq,
    {
        self.iter().any(|item| item == wanted)
    }
    fn starts_with(&self, start: &[T]) -> bool
    where
        T: PartialEq,
    {
        self.get(..start.len()).is_some_and(|own| start == own)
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
}

#[library(ArrayTwins)]
impl<T, const N: usize> [T; N] {
    fn map<F: FnMut(T) -> U, U>(self, mut f: F) -> [U; N] {
        op::array_from_fn(|index| f(self[index]))
    }
    fn as_slice(&self) -> &[T] {
        self
    }
    fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }
}
