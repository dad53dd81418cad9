//! What the structure of an iterator says of its behaviour. Nothing here emits code.

use crate::intrinsic::Adapter;
use crate::ir::Builder;
use crate::primitive::Prim;
use crate::stage::machine::{End, Machine};
use crate::stage::value::{Head, Value};
use crate::types::{Adt, RANGE, RANGE_FROM, RANGE_INCLUSIVE};

/// The adapter that a value is, and its fields.
pub fn adapter(iterator: &Value) -> Option<(Adapter, &[Value])> {
    if let Value::Aggregate(Head::Iterator(adapter), fields) = iterator { Some((*adapter, fields)) } else { None }
}

pub fn is(value: &Value, adt: &'static Adt) -> bool {
    value.nominal().is_some_and(|nominal| nominal.is(adt))
}

pub fn is_bounded_range(iterator: &Value) -> bool {
    is(iterator, &RANGE) || is(iterator, &RANGE_INCLUSIVE)
}

/// The iterator behind any references. One in memory is unset, and so has none of the properties here.
fn lent(machine: &Machine, iterator: &Value) -> Value {
    match iterator {
        Value::Ref(place) => lent(machine, &machine.cells.peek(place).unwrap_or(Value::Unset)),
        other => other.clone(),
    }
}

/// Whether nobody can tell when items are taken: that runs none of the user's code, cannot fault,
/// and changes nothing that is borrowed.
pub fn is_pure(iterator: &Value) -> bool {
    use Adapter::*;
    match adapter(iterator) {
        Some((Elements | Project | Rev | Enumerate | Take | StepBy | Fuse, fields)) => is_pure(&fields[0]),
        Some((Zip | Chain, fields)) => fields[..2].iter().all(is_pure),
        Some(_) => false,
        None => is_bounded_range(iterator),
    }
}

/// Whether an iterator is pure, and arithmetic alone can drop its items.
pub fn is_seekable(iterator: &Value) -> bool {
    use Adapter::*;
    match adapter(iterator) {
        Some((Elements | Project | Rev | Enumerate | Take, fields)) => is_seekable(&fields[0]),
        Some((Zip, fields)) => fields[..2].iter().all(is_seekable),
        Some(_) => false,
        None => is_bounded_range(iterator),
    }
}

/// The same for an iterator that may be borrowed or may overflow, whose items must then be dropped no sooner than `core`
/// drops them.
pub fn can_seek(machine: &Machine, iterator: &Value) -> bool {
    let iterator = lent(machine, iterator);
    match adapter(&iterator) {
        Some((Adapter::Rev, fields)) => can_seek(machine, &fields[0]),
        None if is(&iterator, &RANGE_FROM) => iterator.part(0).prim().is_some_and(|prim| prim != Prim::Char),
        _ => is_seekable(&iterator),
    }
}

/// Whether a step from this end can pass without giving an item or ending.
pub fn may_stall(machine: &Machine, iterator: &Value, from: End) -> bool {
    let iterator = lent(machine, iterator);
    let Some((adapter, fields)) = adapter(&iterator) else { return false };
    let stalls = |field: usize| may_stall(machine, &fields[field], from);
    let seeks = |field: usize| can_seek(machine, &fields[field]);
    match (adapter, from) {
        (Adapter::FilterMap | Adapter::Flatten, _) => true,
        (Adapter::Rev, _) => may_stall(machine, &fields[0], from.opposite()),
        (Adapter::Chain, _) => stalls(0) || stalls(1),
        (Adapter::Skip | Adapter::StepBy, End::Front) if has_own_nth(machine, &fields[0]) => false,
        (Adapter::StepBy, _) | (Adapter::Take, End::Back) => !seeks(0),
        (Adapter::Zip, End::Back) => !seeks(0) || !seeks(1),
        (Adapter::Skip, End::Front) if !is_zero(&machine.emitter.builder, &fields[1]) => !seeks(0),
        _ => stalls(0),
    }
}

/// Whether `core` hands a call of `nth` from this end to the source.
pub fn forwards_nth(adapter: Adapter, from: End) -> bool {
    use Adapter::*;
    matches!((adapter, from), (Rev | Enumerate | Take | Skip | StepBy | Fuse, _) | (Project | Peekable, End::Front))
}

/// Whether an item can follow a `None`.
pub fn may_resume(machine: &Machine, iterator: &Value) -> bool {
    use Adapter::*;
    let iterator = lent(machine, iterator);
    match adapter(&iterator) {
        Some((MapWhile, _)) => true,
        Some((Fuse | Flatten, _)) => false,
        Some((Zip | Chain, fields)) => fields[..2].iter().any(|side| may_resume(machine, side)),
        Some((_, fields)) => may_resume(machine, &fields[0]),
        None => !is_bounded_range(&iterator) && !is(&iterator, &RANGE_FROM),
    }
}

/// Whether `core` marks an iterator as a `FusedIterator`, which its `fuse` then asks again after a `None`.
pub fn is_marked_fused(machine: &Machine, iterator: &Value) -> bool {
    let iterator = lent(machine, iterator);
    match adapter(&iterator) {
        Some((Adapter::MapWhile | Adapter::StepBy, _)) => false,
        Some((Adapter::Fuse, _)) => true,
        Some(_) => sources(&iterator).iter().all(|source| is_marked_fused(machine, source)),
        None => is_bounded_range(&iterator) || is(&iterator, &RANGE_FROM),
    }
}

/// Whether `nth` differs from repeated calls of `next`, as it can once the source has resumed.
pub fn has_own_nth(machine: &Machine, iterator: &Value) -> bool {
    use Adapter::*;
    let iterator = lent(machine, iterator);
    match adapter(&iterator) {
        Some((Take | Enumerate | StepBy, fields)) => may_resume(machine, &fields[0]),
        Some((Skip | Project | Fuse | Peekable, fields)) => has_own_nth(machine, &fields[0]),
        _ => false,
    }
}

/// Whether a fold can differ from repeated calls of `next`, because the two ask a source in different ways.
pub fn has_own_fold(machine: &Machine, iterator: &Value) -> bool {
    let iterator = lent(machine, iterator);
    match adapter(&iterator) {
        Some((Adapter::StepBy, fields)) => !is_pure(&fields[0]),
        _ => sources(&iterator).iter().any(|source| has_own_fold(machine, source)),
    }
}

/// Whether there can be more items than a `usize` counts.
pub fn may_be_long(iterator: &Value) -> bool {
    match adapter(iterator) {
        Some((Adapter::Chain | Adapter::Flatten, _)) => true,
        Some((Adapter::Take, _)) => false,
        Some(_) => sources(iterator).iter().all(may_be_long),
        None => {
            !is_bounded_range(iterator)
                || iterator.part(0).prim().is_some_and(|prim| prim.bytes() >= 8 && !prim.is_size())
        }
    }
}

/// The iterators that an adapter was made from.
fn sources(iterator: &Value) -> &[Value] {
    match adapter(iterator) {
        Some((Adapter::Zip | Adapter::Chain, fields)) => &fields[..2],
        Some((_, fields)) => &fields[..1],
        None => &[],
    }
}

/// Whether `core` reaches the items by index. Its `zip` of two such iterators stops without asking either for an item.
pub fn is_random_access(builder: &Builder, iterator: &Value) -> bool {
    use Adapter::*;
    match adapter(iterator) {
        Some((Elements, [_, _, by_value])) => is_zero(builder, by_value),
        Some((Project | Map | Enumerate | Skip | Fuse, fields)) => is_random_access(builder, &fields[0]),
        Some((Zip, fields)) => fields[..2].iter().all(|side| is_random_access(builder, side)),
        Some(_) => false,
        None => is(iterator, &RANGE),
    }
}

/// Whether `core` relies on the length. Its `fold` over a `zip` of two such iterators stops likewise.
pub fn has_trusted_len(machine: &Machine, iterator: &Value) -> bool {
    use Adapter::*;
    let iterator = lent(machine, iterator);
    match adapter(&iterator) {
        Some((Elements | Project | Map | Rev | Enumerate | Take | Fuse | Peekable, fields)) => {
            has_trusted_len(machine, &fields[0])
        }
        Some((Skip | StepBy, fields)) => is_random_access(&machine.emitter.builder, &fields[0]),
        Some((Zip | Chain, fields)) => fields[..2].iter().all(|side| has_trusted_len(machine, side)),
        Some(_) => false,
        None => is_bounded_range(&iterator) || is(&iterator, &RANGE_FROM),
    }
}

/// Whether a field is known to be zero or false.
pub fn is_zero(builder: &Builder, field: &Value) -> bool {
    matches!(field, Value::Scalar(_, id) if builder.known(*id) == Some(0))
}
