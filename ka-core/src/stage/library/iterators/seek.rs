//! Drops the items of a seekable iterator by arithmetic.

use super::kinds::{adapter, is_bounded_range};
use super::length::{self, saturating_sub};
use crate::intrinsic::Adapter;
use crate::ir::{BinaryOp, Id};
use crate::stage::machine::{Control, End, Machine};
use crate::stage::stop::Flow;
use crate::stage::value::{Place, Value};

/// Drops up to `count` items.
pub fn discard(machine: &mut Machine, iterator: &Place, count: Id, from: End) -> Flow<()> {
    if machine.builder().known(count) == Some(0) {
        return Ok(());
    }
    let iterator = machine.unpack(iterator)?;
    let Some((adapter, fields)) = adapter(&iterator.value) else {
        if is_bounded_range(&iterator.value) {
            return machine.discard_from_range(&iterator, count, from);
        }
        return machine.discard_from_open_range(&iterator, count);
    };
    let [inner, second, _] = &iterator.fields;
    match (adapter, from) {
        (Adapter::Rev, _) => discard(machine, inner, count, from.opposite()),
        (Adapter::Enumerate, End::Front) => {
            // The length asks for the wide `usize` if the source may have more items than a narrow one counts.
            let len = length::exact(machine, inner)?;
            let passed = machine.builder().binary(BinaryOp::UMin, len, count);
            let index = machine.id(&fields[1])?;
            let index = machine.builder().binary(BinaryOp::Add, index, passed);
            machine.write_direct(second, Value::size(index))?;
            discard(machine, inner, count, from)
        }
        (Adapter::Take, End::Front) => {
            let left = machine.id(&fields[1])?;
            let count = machine.builder().binary(BinaryOp::UMin, left, count);
            let left = machine.builder().binary(BinaryOp::Sub, left, count);
            machine.write_direct(second, Value::size(left))?;
            discard(machine, inner, count, from)
        }
        (Adapter::Zip, End::Front) => {
            [inner, second].into_iter().try_for_each(|side| discard(machine, side, count, from))
        }
        (Adapter::Take | Adapter::Zip, End::Back) => {
            let len = length::exact(machine, &iterator.place)?;
            let kept = saturating_sub(machine.builder(), len, count);
            if adapter == Adapter::Zip {
                trim(machine, second, kept)?;
            }
            trim(machine, inner, kept)
        }
        _ => discard(machine, inner, count, from),
    }
}

/// Drops the gap after an item, from an iterator that nobody else can see. A range may then start past its end.
pub fn stride(machine: &mut Machine, iterator: &Place, gap: Id) -> Flow<()> {
    let unpacked = machine.unpack(iterator)?;
    match adapter(&unpacked.value) {
        Some((Adapter::Elements | Adapter::Project, _)) => stride(machine, &unpacked.fields[0], gap),
        None if machine.overshoot_range(&unpacked, gap)? => Ok(()),
        _ => discard(machine, iterator, gap, End::Front),
    }
}

/// Drops items from the back until at most `len` are left.
pub fn trim(machine: &mut Machine, iterator: &Place, len: Id) -> Flow<()> {
    let now = length::exact(machine, iterator)?;
    let excess = saturating_sub(machine.builder(), now, len);
    discard(machine, iterator, excess, End::Back)
}
