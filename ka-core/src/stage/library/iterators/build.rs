//! Makes iterators and adapters.

use super::kinds::{adapter, has_own_fold, has_trusted_len, is_pure, is_random_access, is_seekable, may_resume};
use super::{length, pull, seek};
use crate::intrinsic::Adapter;
use crate::ir::{BinaryOp, Id};
use crate::stage::library::caller::Caller;
use crate::stage::machine::{Control, End, Machine, count_up};
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Value};

/// An adapter with these fields.
pub fn adapt(cx: &mut impl Caller, adapter: Adapter, fields: &[Value]) -> Flow {
    let mut fields = fields.to_vec();
    match (adapter, &fields[..]) {
        (Adapter::Skip, [source, count]) if is_pure(source) => {
            let count = cx.machine().id(count)?;
            return skipped(cx, source.clone(), count);
        }
        (Adapter::Zip, sides) => {
            let counted = sides.iter().all(|side| is_random_access(cx.builder(), side));
            fields.push(cx.emitter().bool(counted));
        }
        (Adapter::StepBy, [source, ..]) if may_resume(cx.machine(), source) => fields.push(cx.emitter().bool(false)),
        _ => {}
    }
    Ok(Value::Aggregate(Head::Iterator(adapter), fields.into()))
}

/// A pure iterator without its first items. Dropping them at once keeps that work out of the loop.
fn skipped(cx: &mut impl Caller, source: Value, count: Id) -> Flow {
    cx.scoped(|cx| {
        let seeks = is_seekable(&source);
        let source = cx.machine().cells.push(source, None);
        if seeks {
            seek::discard(cx.machine(), &source, count, End::Front)?;
        } else {
            count_up(cx, count, &mut |cx, _, done| pull::advance(cx, &source, End::Front, done).map(drop))?;
        }
        cx.machine().read_direct(&source)
    })
}

/// An iterator as `core`'s `fold` runs it, or a borrowed one as its `try_fold` does.
pub fn for_folding(machine: &mut Machine, iterator: &Value) -> Flow {
    let always = machine.builder().boolean(true);
    let counted = counted(machine, iterator, always)?;
    if !has_own_fold(machine, &counted) {
        return Ok(counted);
    }
    Ok(Value::Aggregate(Head::Iterator(Adapter::Folded), [counted].into()))
}

/// Each `zip` and `take` that a fold is handed down to counts its items first, if it can.
/// `is_untouched` says that no `skip` on the way asks for an item before that.
fn counted(machine: &mut Machine, iterator: &Value, mut is_untouched: Id) -> Flow {
    use Adapter::*;
    let Some((adapter, fields)) = adapter(iterator) else { return Ok(iterator.clone()) };
    let mut fields = fields.to_vec();
    let sources = match adapter {
        Project | Map | Inspect | FilterMap | Enumerate | Skip | Fuse | Peekable | Flatten => 1,
        Chain => 2,
        _ => 0,
    };
    if adapter == Skip {
        let owed = machine.id(&fields[1])?;
        let owes_nothing = machine.builder().binary_with(BinaryOp::Eq, owed, 0);
        is_untouched = machine.builder().and(is_untouched, owes_nothing);
    }
    for source in &mut fields[..sources] {
        *source = counted(machine, source, is_untouched)?;
    }
    if adapter == Zip && fields[..2].iter().all(|side| has_trusted_len(machine, side)) {
        fields[2] = machine.emitter.bool(true);
    }
    if adapter == Take && has_skip(&fields[0]) && is_random_access(machine.builder(), &fields[0]) {
        let left = machine.id(&fields[1])?;
        let any = length::has_items(machine, &fields[0])?;
        let zero = machine.emitter.size(0);
        let bounded = machine.builder().select(any, left, zero);
        fields[1] = Value::size(machine.builder().select(is_untouched, bounded, left));
    }
    Ok(Value::Aggregate(Head::Iterator(adapter), fields.into()))
}

/// Whether a chain has a `skip`, which can run the user's code and still give no item.
fn has_skip(iterator: &Value) -> bool {
    adapter(iterator).is_some_and(|(adapter, fields)| adapter == Adapter::Skip || has_skip(&fields[0]))
}
