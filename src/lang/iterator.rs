//! The methods of iterators.

use std::cmp::Ordering;
use std::iter::{self, Product, Sum};

use ka_macros::library;

use super::intrinsics::{self as op, next, pretend};
use crate::support::{Any, Attempt};

/// The first thing that `f` gives, going from the back.
#[library(twins)]
fn last_some<I: Iterator, B>(items: &mut I, f: impl FnMut(I::Item) -> Option<B>) -> Option<B> {
    next(&mut items.filter_map(f), true)
}

/// The iterator whose items a closure gives, as any type. The closure learns whether the back was asked.
#[library(twins)]
pub(super) fn generated<T, R>(item: impl FnMut(bool) -> Option<T>) -> R {
    op::mapped_while(().., item)
}

/// Compares two iterators item by item, until `decide` gives an answer or one of them ends.
#[library(twins)]
fn compare<A: Iterator, B: Iterator, R>(
    mut a: A,
    mut b: B,
    mut decide: impl FnMut(A::Item, B::Item) -> Option<R>,
) -> Result<R, Ordering> {
    let decided = a.find_map(|x| match b.next() {
        Some(y) => decide(x, y).map(|answer| Ok(answer)),
        None => Some(Err(Ordering::Greater)),
    });
    decided.unwrap_or_else(|| Err(if b.next().is_some() { Ordering::Less } else { Ordering::Equal }))
}

#[library(IntoIteratorTwins)]
impl<I: IntoIterator> I {
    fn into_iter(self) -> I::IntoIter {
        op::into_iter(self)
    }
}

#[library(IteratorTwins)]
impl<I: Iterator> I {
    fn next(&mut self) -> Option<I::Item> {
        next(self, false)
    }
    fn next_back(&mut self) -> Option<I::Item> {
        next(self, true)
    }
    fn len(&self) -> usize {
        if op::has_own_len::<Any, _>((self,)) { op::own_len::<Any, _>((self,)) } else { op::remaining(self) }
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = op::remaining(self);
        assert!(len + 1 > len, "this iterator may have more items than a device counts");
        (len, Some(len))
    }
    fn by_ref(&mut self) -> &mut I {
        self
    }
    fn nth(&mut self, index: usize) -> Option<I::Item> {
        op::nth(&mut op::skipped::<_, I>(self, index))
    }
    fn nth_back(&mut self, index: usize) -> Option<I::Item> {
        op::nth(&mut op::skipped::<_, I>(op::reversed::<_, I>(self), index))
    }

    fn rev(self) -> iter::Rev<I> {
        op::reversed(self)
    }
    fn enumerate(self) -> iter::Enumerate<I> {
        op::enumerated(self, 0)
    }
    fn zip<U: IntoIterator>(self, other: U) -> iter::Zip<I, U::IntoIter> {
        op::zipped(self, op::into_iter(other))
    }
    fn map<B, F: FnMut(I::Item) -> B>(self, f: F) -> iter::Map<I, F> {
        op::mapped(self, f)
    }
    fn take(self, count: usize) -> iter::Take<I> {
        op::taken(self, count)
    }
    fn skip(self, count: usize) -> iter::Skip<I> {
        op::skipped(self, count)
    }
    fn step_by(self, step: usize) -> iter::StepBy<I> {
        assert!(step != 0);
        op::stepped(self, 0, step)
    }
    fn copied<'a, T: Copy + 'a>(self) -> iter::Copied<I>
    where
        I: Iterator<Item = &'a T>,
    {
        op::projected(self, |item: &T| *item)
    }
    fn cloned<'a, T: Clone + 'a>(self) -> iter::Cloned<I>
    where
        I: Iterator<Item = &'a T>,
    {
        op::mapped(self, |item: &T| op::clone(item))
    }
    fn inspect<F: FnMut(&I::Item)>(self, mut f: F) -> iter::Inspect<I, F> {
        op::inspected(self, move |item: I::Item| {
            f(&item);
            item
        })
    }
    fn filter_map<B, F: FnMut(I::Item) -> Option<B>>(self, f: F) -> iter::FilterMap<I, F> {
        op::filter_mapped(self, f)
    }
    fn filter<P: FnMut(&I::Item) -> bool>(self, mut test: P) -> iter::Filter<I, P> {
        pretend(self.filter_map(move |item| test(&item).then_some(item)))
    }
    fn map_while<B, P: FnMut(I::Item) -> Option<B>>(self, f: P) -> iter::MapWhile<I, P> {
        op::mapped_while(self, f)
    }
    fn take_while<P: FnMut(&I::Item) -> bool>(self, test: P) -> iter::TakeWhile<I, P> {
        op::taken_while(self, test, false)
    }
    fn skip_while<P: FnMut(&I::Item) -> bool>(self, mut test: P) -> iter::SkipWhile<I, P> {
        let mut skipping = true;
        pretend(self.filter(move |item| {
            skipping = skipping && test(item);
            !skipping
        }))
    }
    fn scan<S, B, F: FnMut(&mut S, I::Item) -> Option<B>>(self, mut state: S, mut f: F) -> iter::Scan<I, S, F> {
        pretend(self.map_while(move |item| f(&mut state, item)))
    }
    fn chain<U: IntoIterator<Item = I::Item>>(self, other: U) -> iter::Chain<I, U::IntoIter> {
        op::chained(self, op::into_iter(other), (false, false))
    }
    fn fuse(self) -> iter::Fuse<I> {
        op::fused(self, false)
    }
    fn peekable(self) -> iter::Peekable<I> {
        op::peeking(self, None)
    }
    fn flatten(self) -> iter::Flatten<I>
    where
        I::Item: IntoIterator,
    {
        op::flattened(self.fuse(), None, None)
    }
    fn flat_map<U: IntoIterator, F: FnMut(I::Item) -> U>(self, f: F) -> iter::FlatMap<I, U, F> {
        op::flattened(self.map(f).fuse(), None, None)
    }
    fn cycle(self) -> iter::Cycle<I>
    where
        I: Clone,
    {
        let start = self.clone();
        let mut current = self;
        generated(move |_| {
            current.next().or_else(|| {
                current = start.clone();
                current.next()
            })
        })
    }

    fn try_fold<B, F: FnMut(B, I::Item) -> R, R: Attempt<Value = B>>(&mut self, mut folded: B, mut f: F) -> R {
        for item in op::for_folding(self) {
            folded = f(folded, item)?;
        }
        op::succeed(folded)
    }
    fn try_for_each<F: FnMut(I::Item) -> R, R: Attempt<Value = ()>>(&mut self, mut f: F) -> R {
        self.try_fold((), |(), item| f(item))
    }
    fn try_rfold<B, F: FnMut(B, I::Item) -> R, R: Attempt<Value = B>>(&mut self, folded: B, f: F) -> R {
        op::reversed::<_, I>(self).try_fold(folded, f)
    }
    fn rfold<B, F: FnMut(B, I::Item) -> B>(self, folded: B, f: F) -> B {
        op::reversed::<_, I>(self).fold(folded, f)
    }
    fn fold<B, F: FnMut(B, I::Item) -> B>(self, mut folded: B, mut f: F) -> B {
        for item in op::for_folding(self) {
            folded = f(folded, item);
        }
        folded
    }
    fn for_each<F: FnMut(I::Item)>(self, mut f: F) {
        self.fold((), |(), item| f(item));
    }
    fn reduce<F: FnMut(I::Item, I::Item) -> I::Item>(mut self, f: F) -> Option<I::Item> {
        self.next().map(|first| self.fold(first, f))
    }
    // Staging goes by the values, so `f32` stands for any number.
    fn sum<S: Sum<I::Item>>(self) -> S {
        if op::has_own_sum::<S, I::Item>(()) {
            return op::own_sum::<S, I::Item, _>((self,));
        }
        self.fold(op::empty_sum::<S, I::Item>(), |sum, item| pretend(pretend::<_, f32>(sum) + pretend::<_, f32>(item)))
    }
    fn product<P: Product<I::Item>>(self) -> P {
        if op::has_own_product::<P, I::Item>(()) {
            return op::own_product::<P, I::Item, _>((self,));
        }
        let one = op::empty_product::<P, I::Item>();
        self.fold(one, |product, item| pretend(pretend::<_, f32>(product) * pretend::<_, f32>(item)))
    }
    fn count(mut self) -> usize {
        if op::is_range(&self) {
            // One is counted apart, so that a count past the largest `usize` overflows.
            return next(&mut self, true).map_or(0, |_| op::remaining(&self) + 1);
        }
        self.fold(0, |count, _| count + 1)
    }
    fn last(mut self) -> Option<I::Item> {
        if op::is_range(&self) { next(&mut self, true) } else { self.fold(None, |_, item| Some(item)) }
    }
    fn find_map<B, F: FnMut(I::Item) -> Option<B>>(&mut self, mut f: F) -> Option<B> {
        for item in op::for_folding(self) {
            if let Some(found) = f(item) {
                return Some(found);
            }
        }
        None
    }
    fn find<P: FnMut(&I::Item) -> bool>(&mut self, mut test: P) -> Option<I::Item> {
        self.find_map(|item| test(&item).then_some(item))
    }
    fn rfind<P: FnMut(&I::Item) -> bool>(&mut self, mut test: P) -> Option<I::Item> {
        last_some(self, |item| test(&item).then_some(item))
    }
    fn any<F: FnMut(I::Item) -> bool>(&mut self, mut test: F) -> bool {
        self.find_map(|item| test(item).then_some(())).is_some()
    }
    fn all<F: FnMut(I::Item) -> bool>(&mut self, mut test: F) -> bool {
        !self.any(|item| !test(item))
    }
    fn position<P: FnMut(I::Item) -> bool>(&mut self, mut test: P) -> Option<usize> {
        self.enumerate().find_map(|(index, item)| test(item).then_some(index))
    }
    fn rposition<P: FnMut(I::Item) -> bool>(&mut self, mut test: P) -> Option<usize> {
        last_some(&mut self.enumerate(), |(index, item)| test(item).then_some(index))
    }
    fn min_by<F: FnMut(&I::Item, &I::Item) -> Ordering>(self, mut order: F) -> Option<I::Item> {
        self.reduce(|a, b| if order(&a, &b).is_gt() { b } else { a })
    }
    fn max_by<F: FnMut(&I::Item, &I::Item) -> Ordering>(self, mut order: F) -> Option<I::Item> {
        self.reduce(|a, b| if order(&a, &b).is_gt() { a } else { b })
    }
    fn min(mut self) -> Option<I::Item>
    where
        I::Item: Ord,
    {
        if op::is_range(&self) { next(&mut self, false) } else { self.min_by(|a, b| op::cmp(a, b)) }
    }
    fn max(mut self) -> Option<I::Item>
    where
        I::Item: Ord,
    {
        if op::is_range(&self) { next(&mut self, true) } else { self.max_by(|a, b| op::cmp(a, b)) }
    }
    fn min_by_key<K: Ord, F: FnMut(&I::Item) -> K>(self, mut key: F) -> Option<I::Item> {
        Some(self.map(|item| (key(&item), item)).min_by(|a, b| op::cmp(&a.0, &b.0))?.1)
    }
    fn max_by_key<K: Ord, F: FnMut(&I::Item) -> K>(self, mut key: F) -> Option<I::Item> {
        Some(self.map(|item| (key(&item), item)).max_by(|a, b| op::cmp(&a.0, &b.0))?.1)
    }

    fn cmp<U: IntoIterator<Item = I::Item>>(self, other: U) -> Ordering
    where
        I::Item: Ord,
    {
        compare(self, other.into_iter(), |a, b| Some(op::cmp(&a, &b)).filter(|order| order.is_ne()))
            .unwrap_or_else(|order| order)
    }
    fn partial_cmp<U: IntoIterator>(self, other: U) -> Option<Ordering>
    where
        I::Item: PartialOrd<U::Item>,
    {
        let decide = |a, b| Some(op::partial_cmp(&a, &b)).filter(|order| !matches!(order, Some(Ordering::Equal)));
        compare(self, other.into_iter(), decide).unwrap_or_else(|order| Some(order))
    }
    fn eq<U: IntoIterator>(self, other: U) -> bool
    where
        I::Item: PartialEq<U::Item>,
    {
        let other = other.into_iter();
        // `core` takes no item if it knows that the lengths differ.
        if let ((true, own_len), (true, other_len)) = (op::trusted_len(&self), op::trusted_len(&other))
            && own_len != other_len
        {
            return false;
        }
        matches!(compare(self, other, |a, b| (!(a == b)).then_some(())), Err(Ordering::Equal))
    }
    fn ne<U: IntoIterator>(self, other: U) -> bool
    where
        I::Item: PartialEq<U::Item>,
    {
        !self.eq(other)
    }
    fn lt<U: IntoIterator>(self, other: U) -> bool
    where
        I::Item: PartialOrd<U::Item>,
    {
        self.partial_cmp(other).is_some_and(|order| order.is_lt())
    }
    fn le<U: IntoIterator>(self, other: U) -> bool
    where
        I::Item: PartialOrd<U::Item>,
    {
        self.partial_cmp(other).is_some_and(|order| order.is_le())
    }
    fn gt<U: IntoIterator>(self, other: U) -> bool
    where
        I::Item: PartialOrd<U::Item>,
    {
        self.partial_cmp(other).is_some_and(|order| order.is_gt())
    }
    fn ge<U: IntoIterator>(self, other: U) -> bool
    where
        I::Item: PartialOrd<U::Item>,
    {
        self.partial_cmp(other).is_some_and(|order| order.is_ge())
    }
    fn is_sorted_by<F: FnMut(&I::Item, &I::Item) -> bool>(mut self, mut is_ordered: F) -> bool {
        let Some(mut last) = self.next() else { return true };
        self.all(|item| is_ordered(&core::mem::replace(&mut last, item), &item))
    }
    fn is_sorted(self) -> bool
    where
        I::Item: PartialOrd,
    {
        self.is_sorted_by(|a, b| a <= b)
    }
    fn is_sorted_by_key<F: FnMut(I::Item) -> K, K: PartialOrd>(self, key: F) -> bool {
        self.map(key).is_sorted()
    }
}

/// The fields of a `Peekable`.
type Peeking<I> = (I, Option<Option<<I as Iterator>::Item>>);

#[library(PeekableTwins)]
impl<I: Iterator> iter::Peekable<I> {
    fn peek_mut(&mut self) -> Option<&mut I::Item> {
        let (source, peeked) = pretend::<_, &mut Peeking<I>>(self);
        if peeked.is_none() {
            *peeked = Some(source.next());
        }
        peeked.as_mut()?.as_mut()
    }
    fn peek(&mut self) -> Option<&I::Item> {
        pretend(self.peek_mut())
    }
    fn next_if_eq<T: ?Sized>(&mut self, expected: &T) -> Option<I::Item>
    where
        I::Item: PartialEq<T>,
    {
        self.next_if(|item| *item == *expected)
    }
    fn next_if(&mut self, test: impl FnOnce(&I::Item) -> bool) -> Option<I::Item> {
        let item = self.next();
        if item.as_ref().is_some_and(test) {
            return item;
        }
        pretend::<_, &mut Peeking<I>>(self).1 = Some(item);
        None
    }
}
