//! Iterates over ranges of integers, and builds counted loops from them.

use super::control::Control;
use super::destinations::DestinationId;
use super::loops::repeat;
use super::state::Machine;
use crate::ir::{BinaryOp, Id};
use crate::primitive::Prim;
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Place, Value};
use crate::syntax::{Comparison, Literal, Operator};
use crate::types::{RANGE, RANGE_FROM, RANGE_INCLUSIVE};

/// The end of an iterator that items are taken from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Front,
    Back,
}

impl End {
    pub fn opposite(self) -> Self {
        if self == Self::Front { Self::Back } else { Self::Front }
    }
}

/// An iterator of any kind, behind any references.
pub struct Unpacked {
    pub place: Place,
    pub value: Value,
    /// The places of its first fields. Those that it lacks are unset.
    pub fields: [Place; 3],
}

/// The body of a counted loop. It receives the index and the destination of `break`.
type Counted<'a, C> = dyn FnMut(&mut C, Id, DestinationId) -> Flow<()> + 'a;

/// Runs `body` for each index below `count`.
pub fn count_up<C: Control>(cx: &mut C, count: Id, body: &mut Counted<'_, C>) -> Flow<()> {
    cx.scoped(|cx| {
        let indices = cx.machine().indices_below(count);
        let indices = cx.machine().cells.push(indices, None);
        let done = repeat(cx, &mut |cx, exits| {
            let machine = cx.machine();
            let range = machine.unpack(&indices)?;
            let index = machine.advance_range(&range, End::Front, exits.on_break)?;
            let index = machine.id(&index)?;
            body(cx, index, exits.on_break).map(|()| Value::unit())
        });
        done.map(drop)
    })
}

impl Machine {
    /// `0..count`
    pub fn indices_below(&mut self, count: Id) -> Value {
        let zero = self.emitter.size(0);
        self.emitter.adt(RANGE.nominal(), None, 0, vec![Value::size(zero), Value::size(count)])
    }

    pub fn unpack(&mut self, iterator: &Place) -> Flow<Unpacked> {
        let place = self.peel(iterator.clone())?;
        let value = self.read_direct(&place)?;
        let count = if matches!(value, Value::Aggregate(Head::Enum(..), _)) { 0 } else { value.parts().len() };
        let mut field =
            |index| if index < count { self.field(&place, None, index) } else { Ok(Place::Temp(Value::Unset)) };
        let fields = [field(0)?, field(1)?, field(2)?];
        Ok(Unpacked { place, value, fields })
    }

    /// Adds or subtracts one at a place, with no check, and returns the new value.
    pub fn step(&mut self, place: &Place, op: BinaryOp) -> Flow {
        let (prim, old) = self.read_direct(place).and_then(|old| self.scalar(&old))?;
        let new = Value::Scalar(prim, self.builder().binary_with(op, old, 1));
        self.write_direct(place, new.clone())?;
        Ok(new)
    }

    /// The next item of `a..b`, `a..=b` or `a..`. Jumps to `done` if there is none.
    pub fn advance_range(&mut self, range: &Unpacked, from: End, done: DestinationId) -> Flow {
        let Unpacked { value, fields: [start, end, exhausted], .. } = range;
        let is = |adt| value.nominal().is_some_and(|nominal| nominal.is(adt));
        let (prim, low) = self.scalar(&value.part(0))?;
        if prim == Prim::Char {
            return self.emitter.refuse("a range of `char` cannot be iterated on a device; use a range of `u32`");
        }
        if is(&RANGE_FROM) {
            let one = self.emitter.literal(Literal::Int(1), prim);
            let one = self.id(&one)?;
            let next = self.emitter.arithmetic(Operator::Add, prim, low, one)?;
            self.write_direct(start, next)?;
            return Ok(value.part(0));
        }
        let any = self.range_has_items(value)?;
        let high = self.id(&value.part(1))?;
        self.jump_unless(any, done)?;
        let shrink = |machine: &mut Self| match from {
            End::Front => machine.step(start, BinaryOp::Add),
            End::Back => machine.step(end, BinaryOp::Sub),
        };
        if is(&RANGE) {
            let moved = shrink(self)?;
            return Ok(if from == End::Back { moved } else { value.part(0) });
        }
        let last = self.builder().binary(BinaryOp::Eq, low, high);
        self.write_direct(exhausted, Value::bool(last))?;
        self.branch(last, |_| Ok(Value::unit()), |machine| shrink(machine).map(|_| Value::unit()))?;
        Ok(value.part(if from == End::Back { 1 } else { 0 }))
    }

    /// Whether `a..b` or `a..=b` has an item.
    pub fn range_has_items(&mut self, range: &Value) -> Flow<Id> {
        let (prim, low) = self.scalar(&range.part(0))?;
        let high = self.id(&range.part(1))?;
        let Value::Scalar(_, exhausted) = range.part(2) else {
            return Ok(self.emitter.compare(Comparison::Lt, prim, low, high));
        };
        let ordered = self.emitter.compare(Comparison::Le, prim, low, high);
        let fresh = self.builder().not(exhausted);
        Ok(self.builder().and(ordered, fresh))
    }

    /// Drops up to `count` items of `a..b` or `a..=b`.
    pub fn discard_from_range(&mut self, range: &Unpacked, count: Id, from: End) -> Flow<()> {
        let Unpacked { value, fields: [start, end, exhausted], .. } = range;
        let (prim, low) = self.scalar(&value.part(0))?;
        let high = self.id(&value.part(1))?;
        let any = self.range_has_items(value)?;
        let builder = self.builder();
        let ty = builder.ty(low);
        let common = if ty.bits() > builder.ty(count).bits() { ty } else { builder.ty(count) };
        let span = builder.binary(BinaryOp::Sub, high, low);
        let span = builder.resize(span, common);
        let count = builder.resize(count, common);
        let zero = builder.constant(common, 0);
        let passes_end = builder.binary(BinaryOp::ULt, span, count);
        let span = builder.select(any, span, zero);
        let amount = builder.binary(BinaryOp::UMin, span, count);
        let amount = builder.resize(amount, ty);
        let (place, moved) = match from {
            End::Front => (start, builder.binary(BinaryOp::Add, low, amount)),
            End::Back => (end, builder.binary(BinaryOp::Sub, high, amount)),
        };
        self.write_direct(place, Value::Scalar(prim, moved))?;
        if let Value::Scalar(_, was) = value.part(2) {
            let now = self.builder().or(was, passes_end);
            self.write_direct(exhausted, Value::bool(now))?;
        }
        Ok(())
    }

    /// Adds to the start of an `a..b` of `usize` that has just given an item, if that cannot overflow.
    pub fn overshoot_range(&mut self, range: &Unpacked, count: Id) -> Flow<bool> {
        let (prim, low) = self.scalar(&range.value.part(0))?;
        let high = self.id(&range.value.part(1))?;
        let is_half_open = range.value.nominal().is_some_and(|nominal| nominal.is(&RANGE));
        let fits = is_half_open && prim == Prim::Usize && self.builder().sum_fits(high, count);
        if fits {
            let moved = self.builder().binary(BinaryOp::Add, low, count);
            self.write_direct(&range.fields[0], Value::Scalar(prim, moved))?;
        }
        Ok(fits)
    }

    /// A fresh `a..=b` as `a..b + 1`, which is the simpler loop, if that cannot overflow. Anything else stays.
    pub fn half_open(&mut self, iterator: Value) -> Value {
        let is_inclusive = iterator.nominal().is_some_and(|nominal| nominal.is(&RANGE_INCLUSIVE));
        if is_inclusive
            && let [Value::Scalar(prim, _), Value::Scalar(_, high), Value::Scalar(_, exhausted)] = *iterator.parts()
            && self.builder().known(exhausted) == Some(0)
            && prim != Prim::Char
        {
            let builder = self.builder();
            let bits = builder.ty(high).bits().min(8 * prim.bytes()) - u32::from(prim.is_signed());
            if builder.bounds(high).max < u64::MAX >> (64 - bits) {
                let end = Value::Scalar(prim, builder.binary_with(BinaryOp::Add, high, 1));
                return self.emitter.adt(RANGE.nominal(), None, 0, vec![iterator.part(0), end]);
            }
        }
        iterator
    }

    /// How many items `a..b` or `a..=b` has, or the largest `usize` if it has more.
    pub fn range_len(&mut self, range: &Value) -> Flow<Id> {
        let low = self.id(&range.part(0))?;
        let high = self.id(&range.part(1))?;
        let any = self.range_has_items(range)?;
        let builder = self.builder();
        let span = builder.binary(BinaryOp::Sub, high, low);
        let zero = builder.constant(builder.ty(span), 0);
        let span = builder.select(any, span, zero);
        let unsigned = if builder.ty(span).bits() == 64 { Prim::U64 } else { Prim::U32 };
        let len = self.emitter.cast(unsigned, span, Prim::Usize);
        if range.nominal().is_some_and(|nominal| nominal.is(&RANGE)) {
            return Ok(len);
        }
        let one = self.emitter.resize_to_size(any);
        let builder = self.builder();
        let below_max = (u64::MAX >> (64 - builder.ty(len).bits())) - 1;
        let len = builder.binary_with(BinaryOp::UMin, len, below_max);
        Ok(builder.binary(BinaryOp::Add, len, one))
    }
}
