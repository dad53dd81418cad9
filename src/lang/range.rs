//! The methods of ranges and of their bounds.

use std::ops::{Bound, Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};

use ka_macros::library;

use super::intrinsics::pretend;

#[library(RangeTwins)]
impl<T: PartialOrd> Range<T> {
    fn contains(&self, item: &T) -> bool {
        self.start <= *item && *item < self.end
    }
    fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }
}

/// The fields that `RangeInclusive` keeps private.
struct Inclusive<T> {
    start: T,
    end: T,
    exhausted: bool,
}

#[library(RangeInclusiveTwins)]
impl<T: PartialOrd> RangeInclusive<T> {
    fn new(start: T, end: T) -> RangeInclusive<T> {
        start..=end
    }
    fn into_inner(self) -> (T, T) {
        (*self.start(), *self.end())
    }
    fn start(&self) -> &T {
        &pretend::<_, &Inclusive<T>>(self).start
    }
    fn end(&self) -> &T {
        &pretend::<_, &Inclusive<T>>(self).end
    }
    fn is_empty(&self) -> bool {
        pretend::<_, &Inclusive<T>>(self).exhausted || !(self.start() <= self.end())
    }
    fn contains(&self, item: &T) -> bool {
        let exhausted = pretend::<_, &Inclusive<T>>(self).exhausted;
        self.start() <= item && if exhausted { item < self.end() } else { item <= self.end() }
    }
}

#[library(RangeFromTwins)]
impl<T: PartialOrd> RangeFrom<T> {
    fn contains(&self, item: &T) -> bool {
        self.start <= *item
    }
}

#[library(RangeToTwins)]
impl<T: PartialOrd> RangeTo<T> {
    fn contains(&self, item: &T) -> bool {
        *item < self.end
    }
}

#[library(RangeToInclusiveTwins)]
impl<T: PartialOrd> RangeToInclusive<T> {
    fn contains(&self, item: &T) -> bool {
        *item <= self.end
    }
}

#[library(BoundTwins)]
impl<T> Bound<T> {
    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Bound<U> {
        match self {
            Bound::Included(value) => Bound::Included(f(value)),
            Bound::Excluded(value) => Bound::Excluded(f(value)),
            Bound::Unbounded => Bound::Unbounded,
        }
    }
    fn as_ref(&self) -> Bound<&T> {
        match self {
            Bound::Included(value) => Bound::Included(value),
            Bound::Excluded(value) => Bound::Excluded(value),
            Bound::Unbounded => Bound::Unbounded,
        }
    }
}

#[library(BoundRefTwins)]
impl<'a, T: Clone + 'a> Bound<&'a T> {
    fn cloned(self) -> Bound<T> {
        self.map(|value| T::clone(value))
    }
}
