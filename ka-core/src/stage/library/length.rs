//! Tells how many items an iterator has left, without running it.

use std::ops::RangeInclusive;

use crate::intrinsic::Adapter;
use crate::ir::{BinaryOp, Id};
use crate::stage::machine::{Control, Machine, Unpacked};
use crate::stage::stop::{Flow, Stop};
use crate::stage::value::{Head, Place, Value};
use crate::types::{RANGE, RANGE_INCLUSIVE};

/// Whether items can be skipped by arithmetic alone, since taking them runs none of the user's code.
pub(super) fn is_pure(iterator: &Value) -> bool {
    match iterator {
        Value::Aggregate(Head::Iterator(Adapter::Elements | Adapter::Rev), parts) => is_pure(&parts[0]),
        other => other.nominal().is_some_and(|nominal| nominal.is(&RANGE) || nominal.is(&RANGE_INCLUSIVE)),
    }
}

/// `ExactSizeIterator::len`
pub(super) fn exact(machine: &mut Machine, iterator: &Place) -> Flow<Id> {
    let count = remaining(machine, iterator)?;
    count.map_or_else(|| machine.emitter.refuse("the length of this iterator is not known on a device"), Ok)
}

/// What is known of the length while compiling. Finding out leaves no trace.
pub fn bounds(machine: &mut Machine, iterator: &Place) -> Flow<RangeInclusive<u64>> {
    let wide = machine.emitter.found.wide;
    let trial = machine.begin_trial();
    let bounds = match remaining(machine, iterator) {
        Ok(Some(count)) if machine.emitter.found.wide == wide => {
            let bounds = machine.builder().bounds(count);
            bounds.min..=bounds.max
        }
        Err(error @ Stop::Error(_)) => return Err(error),
        _ => 0..=u64::MAX,
    };
    machine.discard_trial(&trial);
    machine.emitter.found.wide = wide;
    Ok(bounds)
}

fn remaining(machine: &mut Machine, iterator: &Place) -> Flow<Option<Id>> {
    let Unpacked { value, fields: [inner, second, _], .. } = machine.unpack(iterator)?;
    let adapter = match value {
        Value::Aggregate(Head::Iterator(Adapter::Generator), _) => return Ok(None),
        Value::Aggregate(Head::Iterator(adapter), _) => adapter,
        _ if is_pure(&value) => return machine.range_len(&value).map(Some),
        _ => return Ok(None),
    };
    let Some(inner) = remaining(machine, &inner)? else { return Ok(None) };
    Ok(match adapter {
        Adapter::Zip => {
            remaining(machine, &second)?.map(|other| machine.builder().binary(BinaryOp::UMin, inner, other))
        }
        Adapter::Take => {
            let left = machine.id(&value.part(1))?;
            Some(machine.builder().binary(BinaryOp::UMin, inner, left))
        }
        Adapter::StepBy => {
            let step = machine.id(&value.part(1))?;
            let owing = machine.id(&value.part(2))?;
            let builder = machine.builder();
            let step = builder.binary_with(BinaryOp::UMax, step, 1);
            let whole = builder.binary(BinaryOp::UDiv, inner, step);
            let rest = builder.binary(BinaryOp::URem, inner, step);
            let partial = builder.non_zero(rest);
            let fresh = builder.not(owing);
            let extra = builder.and(partial, fresh);
            let extra = builder.resize(extra, builder.ty(whole));
            Some(builder.binary(BinaryOp::Add, whole, extra))
        }
        _ => Some(inner),
    })
}
