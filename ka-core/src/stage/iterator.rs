//! Iterators. Asking one for an item either gives it or jumps away, so a chain of adapters becomes
//! one plain loop with no `Option` in it.

use super::value::{Head, Place, Value};
use super::{Flow, Stager};
use crate::ir::{BinaryOp, Id};
use crate::tree::{Comparison, Literal, Operator};
use crate::types::{OPTION, Prim, RANGE, RANGE_FROM, RANGE_INCLUSIVE};

/// A built-in iterator, and the fields that it is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adapter {
    /// A range of indices, a slice, and whether it yields values instead of references.
    Elements,
    /// An iterator and a closure.
    Map,
    /// Two iterators.
    Zip,
    /// An iterator.
    Rev,
    /// An iterator and the next index.
    Enumerate,
    /// An iterator and how many items are left.
    Take,
    /// An iterator, the step, and whether items are still to be skipped before the next.
    StepBy,
    /// A closure from "is this `next_back`" to an `Option`.
    Generator,
}

/// The body of a counted loop: it receives the index and the destination of `break`.
type Counted<'a, S> = dyn FnMut(&mut S, Id, usize) -> Flow<()> + 'a;

impl Stager<'_> {
    /// `into_iter`
    pub(super) fn make_iterator(&mut self, iterable: Value) -> Flow {
        let place = self.peel(Place::Temp(iterable.clone()))?;
        let by_value = !matches!(iterable, Value::Ref(_));
        let (slice, len) = match self.nominal_at(&place) {
            Some(nominal) if nominal.is(&OPTION) => {
                let (some, item) = (self.is_variant(&place, 1)?, self.field(&place, Some(1), 0)?);
                let item = if by_value { self.read(&item)? } else { item.borrow() };
                (Place::Temp(Value::array([item])), self.builder.resize(some, self.ty(Prim::Usize)))
            }
            None if !matches!(self.peek(&place), Some(Value::Aggregate(Head::Iterator(_), _))) => {
                (place.clone(), self.len(&place)?)
            }
            _ => return Ok(iterable),
        };
        let zero = self.size(0);
        let indices = self.make(RANGE.nominal(), None, 0, vec![Value::size(zero), Value::size(len)]);
        let by_value = Value::bool(self.builder.boolean(by_value || self.nominal_at(&place).is_some()));
        Ok(Value::Aggregate(Head::Iterator(Adapter::Elements), [indices, slice.borrow(), by_value].into()))
    }

    /// Runs `body` for each index below `count`.
    pub(super) fn count_up(&mut self, count: Id, body: &mut Counted<'_, Self>) -> Flow<()> {
        self.scoped(|stager| {
            let zero = stager.size(0);
            let indices = stager.make(RANGE.nominal(), None, 0, vec![Value::size(zero), Value::size(count)]);
            let indices = stager.new_cell(indices, None);
            let done = stager.repeat(&mut |stager, exit, _| {
                let index = stager.advance(&indices, false, exit).and_then(|index| stager.id(&index))?;
                body(stager, index, exit).map(|()| Value::unit())
            });
            done.map(drop)
        })
    }

    /// The iterator behind any references, its value, and the places of its first three fields.
    fn unpack(&mut self, place: &Place) -> Flow<(Place, Value, [Place; 3])> {
        let place = self.peel(place.clone())?;
        let value = self.read(&place)?;
        let count = value.parts().len();
        let mut field = |index| {
            if index < count && !matches!(value, Value::Aggregate(Head::Enum(..), _)) {
                self.field(&place, None, index)
            } else {
                Ok(Place::Temp(Value::Unset))
            }
        };
        let fields = [field(0)?, field(1)?, field(2)?];
        Ok((place, value, fields))
    }

    fn add(&mut self, place: &Place, amount: i64) -> Flow<Value> {
        let (prim, old) = self.read(place).and_then(|old| self.scalar(&old))?;
        let new = self.builder.binary_with(
            if amount < 0 { BinaryOp::Sub } else { BinaryOp::Add },
            old,
            amount.unsigned_abs(),
        );
        self.write(place, Value::Scalar(prim, new))?;
        Ok(Value::Scalar(prim, new))
    }

    /// The next item from the front or the back. Jumps to `done` if there is none.
    pub(super) fn advance(&mut self, place: &Place, back: bool, done: usize) -> Flow {
        let (place, value, [first, second, third]) = self.unpack(place)?;
        let Value::Aggregate(Head::Iterator(adapter), _) = value else {
            return self.advance_struct(place, &value, [first, second, third], back, done);
        };
        match adapter {
            Adapter::Elements => {
                let index = self.advance(&first, back, done).and_then(|index| self.id(&index))?;
                let element = self.deref(&second).and_then(|slice| self.element(&slice, index))?;
                let by_value = self.id(&value.part(2))?;
                if self.builder.known(by_value) == Some(1) { self.read(&element) } else { Ok(element.borrow()) }
            }
            Adapter::Map => self.advance(&first, back, done).and_then(|item| self.invoke(second, vec![item])),
            Adapter::Rev => self.advance(&first, !back, done),
            Adapter::Zip => {
                if back {
                    let (a, b) = (self.exact_len(&first)?, self.exact_len(&second)?);
                    self.trim(&first, b)?;
                    self.trim(&second, a)?;
                }
                Ok(Value::tuple([self.advance(&first, back, done)?, self.advance(&second, back, done)?]))
            }
            Adapter::Enumerate => {
                let (item, mut index) = (self.advance(&first, back, done)?, self.id(&value.part(1))?);
                if back {
                    let before = self.exact_len(&first)?;
                    index = self.builder.binary(BinaryOp::Add, index, before);
                } else {
                    self.add(&second, 1)?;
                }
                Ok(Value::tuple([Value::size(index), item]))
            }
            Adapter::Take => {
                let left = self.id(&value.part(1))?;
                let any = self.builder.non_zero(left);
                self.jump_unless(any, done)?;
                if back {
                    self.trim(&first, left)?;
                }
                self.add(&second, -1)?;
                self.advance(&first, back, done)
            }
            Adapter::StepBy => self.step_by(&value, &first, &third, back, done),
            Adapter::Generator => {
                let back = Value::bool(self.builder.boolean(back));
                self.invoke(first, vec![back]).and_then(|next| self.unwrap_or_jump(next, done))
            }
        }
    }

    fn unwrap_or_jump(&mut self, next: Value, done: usize) -> Flow {
        let some = self.is_variant(&Place::Temp(next.clone()), 1)?;
        self.jump_unless(some, done)?;
        Ok(next.part(2).part(0))
    }

    /// Ranges, and the user's own iterators.
    fn advance_struct(
        &mut self,
        place: Place,
        value: &Value,
        [start, end, exhausted]: [Place; 3],
        back: bool,
        done: usize,
    ) -> Flow {
        let Some(nominal) = value.nominal() else { return self.bug("an iterator") };
        if ![&RANGE, &RANGE_INCLUSIVE, &RANGE_FROM].into_iter().any(|range| nominal.is(range)) {
            let Some(callee) = self.overload_for(Operator::Next, value, value).filter(|_| !back) else {
                return self.missing_overload(Operator::Next, Some(nominal));
            };
            return self.call(callee, vec![place.borrow()]).and_then(|next| self.unwrap_or_jump(next, done));
        }
        let (prim, low) = self.scalar(&value.part(0))?;
        if prim == Prim::Char {
            return self.refuse("a range of `char` cannot be iterated on a device; use a range of `u32`");
        }
        if nominal.is(&RANGE_FROM) {
            let one = self.literal(Literal::Int(1), prim);
            self.apply(Operator::Add, value.part(0), one).and_then(|next| self.write(&start, next))?;
            return Ok(value.part(0));
        }
        let (any, high) = (self.range_has_items(value)?, self.id(&value.part(1))?);
        self.jump_unless(any, done)?;
        if nominal.is(&RANGE) {
            return if back { self.add(&end, -1) } else { self.add(&start, 1).map(|_| value.part(0)) };
        }
        let last = self.builder.binary(BinaryOp::Eq, low, high);
        self.write(&exhausted, Value::bool(last))?;
        self.branch(
            last,
            |_| Ok(Value::unit()),
            |stager| if back { stager.add(&end, -1) } else { stager.add(&start, 1) }.map(|_| Value::unit()),
        )?;
        Ok(value.part(back.into()))
    }

    fn range_has_items(&mut self, range: &Value) -> Flow<Id> {
        let ((prim, low), high) = (self.scalar(&range.part(0))?, self.id(&range.part(1))?);
        let Value::Scalar(_, exhausted) = range.part(2) else { return Ok(self.less(prim, low, high)) };
        let (ordered, fresh) = (self.compare_scalars(Comparison::Le, prim, low, high), self.builder.not(exhausted));
        Ok(self.builder.and(ordered, fresh))
    }

    fn step_by(&mut self, value: &Value, inner: &Place, owes: &Place, back: bool, done: usize) -> Flow {
        let (step, owing) = (self.id(&value.part(1))?, self.id(&value.part(2))?);
        let gap = self.builder.binary_with(BinaryOp::Sub, step, 1);
        self.branch(owing, |stager| stager.discard(inner, gap, false).map(|()| Value::unit()), |_| Ok(Value::unit()))?;
        if back {
            let len = self.exact_len(inner)?;
            let (last, step) =
                (self.builder.binary_with(BinaryOp::Sub, len, 1), self.builder.binary_with(BinaryOp::UMax, step, 1));
            let excess = self.builder.binary(BinaryOp::URem, last, step);
            self.discard(inner, excess, true)?;
        }
        // Skipping early is only invisible where it runs none of the user's code.
        let eager = self.is_pure(&value.part(0));
        let owing = Value::bool(self.builder.boolean(!back && !eager));
        self.write(owes, owing)?;
        let item = self.advance(inner, back, done)?;
        if eager && !back {
            self.discard(inner, gap, false)?;
        }
        Ok(item)
    }

    fn is_pure(&self, iterator: &Value) -> bool {
        match iterator {
            Value::Aggregate(Head::Iterator(Adapter::Elements | Adapter::Rev), parts) => self.is_pure(&parts[0]),
            other => other.nominal().is_some_and(|nominal| nominal.is(&RANGE) || nominal.is(&RANGE_INCLUSIVE)),
        }
    }

    /// Drops items from the back until at most `len` are left.
    fn trim(&mut self, iterator: &Place, len: Id) -> Flow<()> {
        let now = self.exact_len(iterator)?;
        let kept = self.builder.binary(BinaryOp::UMin, now, len);
        let excess = self.builder.binary(BinaryOp::Sub, now, kept);
        self.discard(iterator, excess, true)
    }

    /// Drops up to `count` items.
    pub(super) fn discard(&mut self, place: &Place, count: Id, back: bool) -> Flow<()> {
        let (place, value, [start, end, exhausted]) = self.unpack(place)?;
        if !self.is_pure(&value) {
            return self.count_up(count, &mut |stager, _, exit| stager.advance(&place, back, exit).map(drop));
        }
        if let Value::Aggregate(Head::Iterator(adapter), _) = value {
            return self.discard(&start, count, back != (adapter == Adapter::Rev));
        }
        let ((prim, low), high, any) =
            (self.scalar(&value.part(0))?, self.id(&value.part(1))?, self.range_has_items(&value)?);
        let builder = &mut self.builder;
        let (ty, span) = (builder.ty(low), builder.binary(BinaryOp::Sub, high, low));
        let common = if ty.bits() > builder.ty(count).bits() { ty } else { builder.ty(count) };
        let (span, count, zero) =
            (builder.resize(span, common), builder.resize(count, common), builder.constant(common, 0));
        let (passes_end, span) = (builder.binary(BinaryOp::ULt, span, count), builder.select(any, span, zero));
        let amount = builder.binary(BinaryOp::UMin, span, count);
        let amount = builder.resize(amount, ty);
        let moved =
            if back { builder.binary(BinaryOp::Sub, high, amount) } else { builder.binary(BinaryOp::Add, low, amount) };
        self.write(if back { &end } else { &start }, Value::Scalar(prim, moved))?;
        if let Value::Scalar(_, was) = value.part(2) {
            let now = self.builder.or(was, passes_end);
            self.write(&exhausted, Value::bool(now))?;
        }
        Ok(())
    }

    pub(super) fn exact_len(&mut self, iterator: &Place) -> Flow<Id> {
        self.remaining(iterator)?
            .map_or_else(|| self.refuse("the length of this iterator is not known on a device"), Ok)
    }

    /// How many items are left, if that can be told without running the iterator.
    pub(super) fn remaining(&mut self, place: &Place) -> Flow<Option<Id>> {
        let (_, value, [first, second, _]) = self.unpack(place)?;
        let Value::Aggregate(Head::Iterator(adapter), _) = value else {
            return if self.is_pure(&value) { self.range_len(&value).map(Some) } else { Ok(None) };
        };
        let Some(inner) = (if adapter == Adapter::Generator { None } else { self.remaining(&first)? }) else {
            return Ok(None);
        };
        Ok(match adapter {
            Adapter::Zip => self.remaining(&second)?.map(|other| self.builder.binary(BinaryOp::UMin, inner, other)),
            Adapter::Take => {
                Some(self.id(&value.part(1)).map(|left| self.builder.binary(BinaryOp::UMin, inner, left))?)
            }
            Adapter::StepBy => {
                let (step, owing) = (self.id(&value.part(1))?, self.id(&value.part(2))?);
                let builder = &mut self.builder;
                let step = builder.binary_with(BinaryOp::UMax, step, 1);
                let (whole, rest) =
                    (builder.binary(BinaryOp::UDiv, inner, step), builder.binary(BinaryOp::URem, inner, step));
                let (partial, fresh) = (builder.non_zero(rest), builder.not(owing));
                let extra = builder.and(partial, fresh);
                let extra = builder.resize(extra, builder.ty(whole));
                Some(builder.binary(BinaryOp::Add, whole, extra))
            }
            _ => Some(inner),
        })
    }

    fn range_len(&mut self, range: &Value) -> Flow<Id> {
        let (low, high, any) = (self.id(&range.part(0))?, self.id(&range.part(1))?, self.range_has_items(range)?);
        let span = self.builder.binary(BinaryOp::Sub, high, low);
        let zero = self.builder.constant(self.builder.ty(span), 0);
        let span = self.builder.select(any, span, zero);
        let mut len =
            self.cast((if self.builder.ty(span).bits() == 64 { Prim::U64 } else { Prim::U32 }, span), Prim::Usize);
        if range.parts().len() == 3 {
            let one = self.builder.resize(any, self.ty(Prim::Usize));
            len = self.builder.binary(BinaryOp::Add, len, one);
        }
        Ok(len)
    }
}
