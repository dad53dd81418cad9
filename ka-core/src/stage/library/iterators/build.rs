//! Makes iterators and adapters.

use super::kinds::{adapter, has_trusted_len, is_pure, is_random_access, is_seekable};
use super::{pull, seek};
use crate::intrinsic::Adapter;
use crate::ir::Id;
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

/// An iterator as `core`'s `fold` runs it: each `zip` that the fold is handed down to counts its items first, if it can.
pub fn for_folding(machine: &mut Machine, iterator: &Value) -> Value {
    use Adapter::*;
    let Some((adapter, fields)) = adapter(iterator) else { return iterator.clone() };
    let mut fields = fields.to_vec();
    let sources = match adapter {
        Project | Map | Inspect | FilterMap | Enumerate | Skip | Fuse | Peekable | Flatten => 1,
        Chain => 2,
        _ => 0,
    };
    for source in &mut fields[..sources] {
        *source = for_folding(machine, source);
    }
    if adapter == Zip && fields[..2].iter().all(|side| has_trusted_len(machine.builder(), side)) {
        fields[2] = machine.emitter.bool(true);
    }
    Value::Aggregate(Head::Iterator(adapter), fields.into())
}
