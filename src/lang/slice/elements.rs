//! The methods of slices and arrays that reach or change their elements.

use std::ops::{Bound, Range, RangeBounds};
use std::slice::{GetDisjointMutError, Iter, IterMut, SliceIndex};

use ka_macros::library;

use crate::lang::intrinsics::{self as op, exact_add, pretend};

/// The indices that one index, or a range with two ends, stands for.
#[library(twins)]
fn span<I>(index: &I) -> Range<usize> {
    if op::is_primitive(index) {
        let only = *pretend::<_, &usize>(index);
        return only..exact_add(only, 1);
    }
    let range: &Range<usize> = pretend(index);
    range.start..range.end.saturating_add(op::has_included_end(index) as usize)
}

#[library(twins)]
fn resolved(range: &impl RangeBounds<usize>, len: usize) -> Range<usize> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.strict_add(1),
        Bound::Unbounded => 0,
    };
    match range.end_bound() {
        Bound::Included(&last) => start..last.strict_add(1),
        Bound::Excluded(&end) => start..end,
        Bound::Unbounded => start..len,
    }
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
    fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        pretend(self.split_first())
    }
    fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        pretend(self.split_last())
    }
    fn split_at_unchecked(&self, middle: usize) -> (&[T], &[T]) {
        (self.get_unchecked(..middle), self.get_unchecked(middle..))
    }
    fn split_at_mut_unchecked(&mut self, middle: usize) -> (&mut [T], &mut [T]) {
        pretend(self.split_at_unchecked(middle))
    }
    fn split_at_checked(&self, middle: usize) -> Option<(&[T], &[T])> {
        (middle <= self.len()).then(|| self.split_at_unchecked(middle))
    }
    fn split_at_mut_checked(&mut self, middle: usize) -> Option<(&mut [T], &mut [T])> {
        pretend(self.split_at_checked(middle))
    }
    fn split_first_chunk<const N: usize>(&self) -> Option<(&[T; N], &[T])> {
        pretend(self.split_at_checked(N))
    }
    fn split_last_chunk<const N: usize>(&self) -> Option<(&[T], &[T; N])> {
        let (rest, last) = self.split_at_unchecked(self.len().checked_sub(N)?);
        Some((rest, pretend(last.get_unchecked(..N))))
    }
    fn first_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        Some(self.split_first_chunk()?.0)
    }
    fn last_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        Some(self.split_last_chunk()?.1)
    }
    fn as_array<const N: usize>(&self) -> Option<&[T; N]> {
        self.first_chunk().filter(|_| self.len() == N)
    }
    fn split_first_chunk_mut<const N: usize>(&mut self) -> Option<(&mut [T; N], &mut [T])> {
        pretend(self.split_first_chunk::<N>())
    }
    fn split_last_chunk_mut<const N: usize>(&mut self) -> Option<(&mut [T], &mut [T; N])> {
        pretend(self.split_last_chunk::<N>())
    }
    fn first_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        pretend(self.first_chunk::<N>())
    }
    fn last_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        pretend(self.last_chunk::<N>())
    }
    fn as_mut_array<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        pretend(self.as_array::<N>())
    }
    fn get_disjoint_unchecked_mut<I: SliceIndex<[T], Output: 's>, const N: usize>(
        &mut self,
        indices: [I; N],
    ) -> [&mut I::Output; N] {
        indices.map(|index| self.get_unchecked_mut(index))
    }
    fn get_disjoint_mut<I: SliceIndex<[T], Output: 's>, const N: usize>(
        &mut self,
        indices: [I; N],
    ) -> Result<[&mut I::Output; N], GetDisjointMutError> {
        for (position, index) in indices.iter().enumerate() {
            let is_backwards = op::has_included_end(index) && span(index).is_empty();
            if is_backwards || !op::in_bounds(self, *index) {
                return Err(GetDisjointMutError::IndexOutOfBounds);
            }
            let own = span(index);
            if indices[..position]
                .iter()
                .map(|other| span(other))
                .any(|other| own.start < other.end && other.start < own.end)
            {
                return Err(GetDisjointMutError::OverlappingIndices);
            }
        }
        Ok(self.get_disjoint_unchecked_mut(indices))
    }

    fn iter(&self) -> Iter<'_, T> {
        op::into_iter(self)
    }
    fn iter_mut(&mut self) -> IterMut<'_, T> {
        op::into_iter(self)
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
    fn clone_from_slice(&mut self, source: &[T])
    where
        T: Clone,
    {
        assert!(self.len() == source.len(), "destination and source slices have different lengths");
        self.iter_mut().zip(source).for_each(|(to, from)| *to = op::clone(from));
    }
    fn swap_with_slice(&mut self, other: &mut [T]) {
        assert!(self.len() == other.len(), "destination and source slices have different lengths");
        self.iter_mut().zip(other).for_each(|(a, b)| core::mem::swap(a, b));
    }
    fn fill_with<F: FnMut() -> T>(&mut self, mut value: F) {
        self.iter_mut().for_each(|item| *item = value());
    }
    fn copy_within<R: RangeBounds<usize>>(&mut self, source: R, to: usize)
    where
        T: Copy,
    {
        let Range { start, end } = resolved(&source, self.len());
        let count = self[start..end].len();
        assert!(to <= self.len() - count, "dest is out of bounds");
        for step in 0..count {
            let offset = if to > start { count - 1 - step } else { step };
            self[to + offset] = self[start + offset];
        }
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
    fn ends_with(&self, end: &[T]) -> bool
    where
        T: PartialEq,
    {
        self.len().checked_sub(end.len()).is_some_and(|start| end == &self[start..])
    }
    fn strip_prefix(&self, prefix: &[T]) -> Option<&[T]>
    where
        T: PartialEq,
    {
        self.split_at_checked(prefix.len()).filter(|parts| parts.0 == prefix).map(|parts| parts.1)
    }
    fn strip_suffix(&self, suffix: &[T]) -> Option<&[T]>
    where
        T: PartialEq,
    {
        let (rest, end) = self.split_at(self.len().checked_sub(suffix.len())?);
        (end == suffix).then_some(rest)
    }
}

#[library(ArrayTwins)]
impl<T, const N: usize> [T; N] {
    fn map<F: FnMut(T) -> U, U>(self, mut f: F) -> [U; N] {
        op::array_from_fn(|index| f(self[index]))
    }
    fn each_ref(&self) -> [&T; N] {
        op::array_from_fn(|index| &self[index])
    }
    fn each_mut(&mut self) -> [&mut T; N] {
        op::array_from_fn(|index| &mut self[index])
    }
    fn as_slice(&self) -> &[T] {
        self
    }
    fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }
}

#[library(NestedSliceTwins)]
impl<T, const N: usize> [[T; N]] {
    fn as_flattened(&self) -> &[T] {
        op::computed(self.len() * N, move |index: usize| self.get_unchecked(index / N).get_unchecked(index % N))
    }
    fn as_flattened_mut(&mut self) -> &mut [T] {
        pretend(self.as_flattened())
    }
}

/// The methods that shorten the slice which a variable refers to.
macro_rules! splitting_off {
    ($($twins:ident [$($mutability:ident)?] $range:ident $first:ident $last:ident;)*) => {$(
        #[library($twins)]
        impl<'a, T: 'a> &'a $($mutability)? [T] {
            fn $range<R: RangeBounds<usize>>(&mut self, range: R) -> Option<&'a $($mutability)? [T]> {
                let Range { start, end } = resolved(&range, 0);
                let is_back = op::has_start(&range);
                let (front, back) = (**self).split_at_checked(if is_back { start } else { end })?;
                *self = pretend(if is_back { front } else { back });
                Some(pretend(if is_back { back } else { front }))
            }
            fn $first(&mut self) -> Option<&'a $($mutability)? T> {
                let (first, rest) = (**self).split_first()?;
                *self = pretend(rest);
                Some(pretend(first))
            }
            fn $last(&mut self) -> Option<&'a $($mutability)? T> {
                let (last, rest) = (**self).split_last()?;
                *self = pretend(rest);
                Some(pretend(last))
            }
        }
    )*};
}

splitting_off! {
    SliceRefTwins [] split_off split_off_first split_off_last;
    SliceMutTwins [mut] split_off_mut split_off_first_mut split_off_last_mut;
}

#[library(IterTwins)]
impl<'a, T: 'a> Iter<'a, T> {
    fn as_slice(&self) -> &'a [T] {
        let (indices, whole) = pretend::<_, &(Range<usize>, &'a [T])>(self);
        whole.get_unchecked(indices.start..indices.end)
    }
}
