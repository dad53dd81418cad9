//! Iterates over ranges of integers, and builds counted loops from them.

use super::control::Control;
use super::destinations::DestinationId;
use super::loops::repeat;
use super::state::Machine;
use crate::ir::{BinaryOp, Id};
use crate::primitive::Prim;
use crate::stage::emit::limbs::{self, Limbs};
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
        let old = self.read_direct(place).and_then(|old| self.number(&old))?;
        let (prim, limbs) = self.ordinal(&old)?;
        let ty = self.builder().ty(limbs[0]);
        let one = limbs::constant(self.builder(), ty, limbs.len(), 1);
        let new = self.moved(prim, op, &limbs, &one);
        self.write_direct(place, new.clone())?;
        Ok(new)
    }

    /// A value's position among those of its type. Only a `char` has a gap, at the surrogates.
    fn ordinal(&mut self, value: &Value) -> Flow<(Prim, Limbs)> {
        let (prim, limbs) = self.emitter.limbs(value)?;
        Ok((prim, if prim == Prim::Char { vec![self.across_surrogates(BinaryOp::Sub, limbs[0])] } else { limbs }))
    }

    fn across_surrogates(&mut self, op: BinaryOp, id: Id) -> Id {
        let is_below = self.builder().binary_with(BinaryOp::ULt, id, 0xd800);
        let across = self.builder().binary_with(op, id, 0x800);
        self.builder().select(is_below, id, across)
    }

    /// The value at a distance from an ordinal.
    fn moved(&mut self, prim: Prim, op: BinaryOp, ordinal: &[Id], distance: &[Id]) -> Value {
        match self.combined(op, ordinal, distance)[..] {
            [id] if prim == Prim::Char => Value::Scalar(prim, self.across_surrogates(BinaryOp::Add, id)),
            [id] => Value::Scalar(prim, id),
            ref limbs => self.emitter.wide(prim, limbs.into()),
        }
    }

    fn combined(&mut self, op: BinaryOp, a: &[Id], b: &[Id]) -> Limbs {
        if let ([a], [b]) = (a, b) {
            vec![self.builder().binary(op, *a, *b)]
        } else {
            limbs::add(self.builder(), op, a, b).0
        }
    }

    /// The next item of `a..b`, `a..=b` or `a..`. Jumps to `done` if there is none.
    pub fn advance_range(&mut self, range: &Unpacked, from: End, done: DestinationId) -> Flow {
        let Unpacked { value, fields: [start, end, exhausted], .. } = range;
        let is = |adt| value.nominal().is_some_and(|nominal| nominal.is(adt));
        let low = value.part(0);
        if is(&RANGE_FROM) {
            match low.prim() {
                // The library builds its endless iterators on `()..`, whose items say which end was asked.
                None => return Ok(self.emitter.bool(from == End::Back)),
                Some(Prim::Char) => {
                    let id = self.id(&low)?;
                    let has_next = self.builder().binary_with(BinaryOp::ULt, id, char::MAX.into());
                    self.emitter.check(has_next, "overflow in `Step::forward`", &[]);
                    self.step(start, BinaryOp::Add)?;
                }
                Some(prim) => {
                    let one = self.emitter.literal(Literal::Int(1), prim);
                    let next = self.emitter.operate(Operator::Add, &low, &one)?;
                    self.write_direct(start, next)?;
                }
            }
            return Ok(low);
        }
        let any = self.range_has_items(value)?;
        self.jump_unless(any, done)?;
        let shrink = |machine: &mut Self| match from {
            End::Front => machine.step(start, BinaryOp::Add),
            End::Back => machine.step(end, BinaryOp::Sub),
        };
        if is(&RANGE) {
            let moved = shrink(self)?;
            return Ok(if from == End::Back { moved } else { low });
        }
        let last = self.emitter.compare_numbers(Comparison::Eq, &low, &value.part(1))?;
        self.write_direct(exhausted, Value::bool(last))?;
        self.branch(last, |_| Ok(Value::unit()), |machine| shrink(machine).map(|_| Value::unit()))?;
        Ok(value.part(if from == End::Back { 1 } else { 0 }))
    }

    /// Whether `a..b` or `a..=b` has an item.
    pub fn range_has_items(&mut self, range: &Value) -> Flow<Id> {
        let Value::Scalar(_, exhausted) = range.part(2) else {
            return self.emitter.compare_numbers(Comparison::Lt, &range.part(0), &range.part(1));
        };
        let ordered = self.emitter.compare_numbers(Comparison::Le, &range.part(0), &range.part(1))?;
        let fresh = self.builder().not(exhausted);
        Ok(self.builder().and(ordered, fresh))
    }

    /// Drops up to `count` items of `a..b` or `a..=b`.
    pub fn discard_from_range(&mut self, range: &Unpacked, count: Id, from: End) -> Flow<()> {
        let Unpacked { value, fields: [start, end, exhausted], .. } = range;
        let (prim, low) = self.ordinal(&value.part(0))?;
        let (_, high) = self.ordinal(&value.part(1))?;
        let any = self.range_has_items(value)?;
        let span = self.combined(BinaryOp::Sub, &high, &low);
        let builder = self.builder();
        let ty = builder.ty(low[0]);
        let common = if ty.bits() > builder.ty(count).bits() { ty } else { builder.ty(count) };
        let mut near = builder.resize(span[0], common);
        if span.len() > 1 {
            // No count reaches this far.
            let is_far = limbs::is_non_zero(builder, &span[1..]);
            let far = builder.constant(common, u64::MAX);
            near = builder.select(is_far, far, near);
        }
        let count = builder.resize(count, common);
        let zero = builder.constant(common, 0);
        let passes_end = builder.binary(BinaryOp::ULt, near, count);
        let near = builder.select(any, near, zero);
        let amount = builder.binary(BinaryOp::UMin, near, count);
        let mut amount = vec![builder.resize(amount, ty)];
        amount.resize(low.len(), zero);
        let (place, moved) = match from {
            End::Front => (start, self.moved(prim, BinaryOp::Add, &low, &amount)),
            End::Back => (end, self.moved(prim, BinaryOp::Sub, &high, &amount)),
        };
        self.write_direct(place, moved)?;
        if let Value::Scalar(_, was) = value.part(2) {
            let now = self.builder().or(was, passes_end);
            self.write_direct(exhausted, Value::bool(now))?;
        }
        Ok(())
    }

    /// Drops `count` items of an `a..` of integers. It overflows as that many steps would.
    pub fn discard_from_open_range(&mut self, range: &Unpacked, count: Id) -> Flow<()> {
        let low = range.value.part(0);
        let (prim, _) = self.emitter.limbs(&low)?;
        let distance = self.emitter.cast_number(&Value::size(count), prim)?;
        if prim.is_size() {
            let moved = self.emitter.operate(Operator::Add, &low, &distance)?;
            return self.write_direct(&range.fields[0], moved);
        }
        let (moved, _) = self.emitter.overflowing(Operator::Add, &low, &distance)?;
        let mut fits = self.emitter.compare_numbers(Comparison::Ge, &moved, &low)?;
        let builder = self.builder();
        if 8 * prim.bytes() < builder.ty(count).bits() {
            let is_under_a_lap = builder.binary_with(BinaryOp::ULt, count, 1 << (8 * prim.bytes()));
            fits = builder.and(fits, is_under_a_lap);
        }
        self.emitter.check_overflow(Operator::Add, prim, fits);
        self.write_direct(&range.fields[0], moved)
    }

    /// Adds to the start of an `a..b` of `usize` that has just given an item, if that cannot overflow.
    pub fn overshoot_range(&mut self, range: &Unpacked, count: Id) -> Flow<bool> {
        let [Value::Scalar(prim, low), Value::Scalar(_, high), ..] = *range.value.parts() else { return Ok(false) };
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
        let (prim, low) = self.ordinal(&range.part(0))?;
        let (_, high) = self.ordinal(&range.part(1))?;
        let any = self.range_has_items(range)?;
        let span = self.combined(BinaryOp::Sub, &high, &low);
        let builder = self.builder();
        let ty = builder.ty(span[0]);
        let zeros = limbs::constant(builder, ty, span.len(), 0);
        let mut span = limbs::select(builder, any, &span, &zeros);
        if prim.bytes() == 16 {
            let high = span.split_off(span.len() / 2);
            let is_far = limbs::is_non_zero(builder, &high);
            let far = limbs::constant(builder, ty, span.len(), u128::MAX);
            span = limbs::select(builder, is_far, &far, &span);
        }
        let span = match span[..] {
            [id] => Value::Scalar(if ty.bits() == 64 { Prim::U64 } else { Prim::U32 }, id),
            _ => self.emitter.wide(Prim::U64, span),
        };
        let len = self.emitter.cast_number(&span, Prim::Usize)?;
        let len = self.id(&len)?;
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
