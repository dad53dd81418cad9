//! Stores whole values in memory. Unlike a load, that may take a branch or a loop.

use super::control::Control;
use super::ranges::count_up;
use super::state::Machine;
use crate::ir::{Address, BinaryOp, Id, Space};
use crate::stage::emit::{MAX_REGISTER_ARRAY_BYTES, any_memory};
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Place, Value};
use crate::types::{Field, Kind, Type};

/// A larger array is copied by a loop even between buffers, where wide accesses are otherwise faster.
const MAX_UNROLLED_COPY_BYTES: u32 = 1024;
/// What one pass of such a loop moves, with all its loads first.
const BYTES_PER_PASS: u32 = 32;

impl Machine {
    pub(super) fn store(&mut self, address: &Address, ty: Type, value: &Value) -> Flow<()> {
        // Loads read padding and unused payloads too, and a sanitizer would object if those were never written.
        let may_have_gaps = ty.tagged || (!ty.pod && matches!(ty.kind, Kind::Record(..)));
        if self.emitter.target.sanitizes() && may_have_gaps {
            self.emitter.clear(address, ty);
        }
        self.store_parts(address, ty, value)
    }

    fn store_parts(&mut self, address: &Address, ty: Type, value: &Value) -> Flow<()> {
        let parts = value.parts();
        match &ty.kind {
            // A `MaybeUninit` may have nothing to store.
            _ if matches!(value, Value::Unset) => Ok(()),
            Kind::Scalar(prim) if self.emitter.limb_count(*prim) > 1 => {
                for (offset, limb) in (address.offset..).step_by(ty.size as usize / parts.len().max(1)).zip(parts) {
                    let (prim, id) = self.scalar(limb)?;
                    self.emitter.store_scalar(&Address { offset, ..address.clone() }, prim, id);
                }
                Ok(())
            }
            Kind::Scalar(prim) => {
                let id = self.id(value)?;
                self.emitter.store_scalar(address, *prim, id);
                Ok(())
            }
            Kind::Array(_, len) if let Some(source) = self.copy_source(address, ty, value) => {
                self.store_each(address, ty, *len, &|machine, index| machine.item_of(&source, index))
            }
            Kind::Array(_, len @ 2..)
                if ty.size > MAX_REGISTER_ARRAY_BYTES && parts.iter().all(|item| item.is_identical(&parts[0])) =>
            {
                self.store_each(address, ty, *len, &|_, _| Ok(value.part(0)))
            }
            Kind::Array(..) => parts
                .iter()
                .enumerate()
                .try_for_each(|(index, item)| self.store_field(address, ty.element(index), item)),
            Kind::Record(_, fields) => self.store_fields(address, fields, value),
            Kind::Enum { tag, variants, .. } => self.store_enum(address, *tag, variants, value),
        }
    }

    /// The array in memory that a value equals, if a loop should copy it from there.
    fn copy_source(&self, to: &Address, ty: Type, array: &Value) -> Option<Place> {
        let from = self.emitter.origins.find(&self.emitter.builder, array)?;
        let is_private = self.is_private(from) || *self.emitter.builder.module.space(to.memory) == Space::Private;
        (is_private || ty.size > MAX_UNROLLED_COPY_BYTES).then(|| from.clone())
    }

    fn is_private(&self, place: &Place) -> bool {
        any_memory(place, &|memory| *self.emitter.builder.module.space(memory) == Space::Private)
    }

    fn item_of(&mut self, array: &Place, index: Id) -> Flow {
        if let Place::Either(choices) = array {
            return self.either(choices, &|machine, array| machine.item_of(array, index));
        }
        self.array_element(array, index).and_then(|item| self.read_direct(&item))
    }

    /// Stores the elements of an array by a loop.
    fn store_each(
        &mut self,
        address: &Address,
        ty: Type,
        len: usize,
        item: &dyn Fn(&mut Self, Id) -> Flow,
    ) -> Flow<()> {
        let array = Place::Memory(address.clone(), ty);
        let batch = (BYTES_PER_PASS as usize * len / ty.size as usize).max(1);
        let store = |machine: &mut Self, first: Id, count: usize| {
            let indices: Vec<Id> =
                (0..count as u64).map(|step| machine.builder().binary_with(BinaryOp::Offset, first, step)).collect();
            let items = indices.iter().map(|&index| item(machine, index)).collect::<Flow<Vec<_>>>()?;
            indices.into_iter().zip(items).try_for_each(|(index, item)| {
                let element = machine.array_element(&array, index)?;
                machine.write_direct(&element, item)
            })
        };
        let passes = self.emitter.size((len / batch) as u64);
        count_up(self, passes, &mut |machine, pass, _| {
            let first = machine.builder().binary_with(BinaryOp::Mul, pass, batch as u64);
            store(machine, first, batch)
        })?;
        let rest = self.emitter.size((len / batch * batch) as u64);
        store(self, rest, len % batch)
    }

    /// Whether a value has a large array that is in private memory.
    pub(super) fn has_private_array(&self, value: &Value) -> bool {
        self.has_origin(value, 1, &|from| self.is_private(from))
    }

    /// Whether a value has a large array that is still in a place which passes `test`. It looks at the first `limit` items
    /// of other arrays.
    fn has_origin(&self, value: &Value, limit: usize, test: &impl Fn(&Place) -> bool) -> bool {
        let parts = match (self.emitter.origins.find(&self.emitter.builder, value), value) {
            (Some(from), _) => return test(from),
            (None, Value::Aggregate(Head::Array, items)) => &items[..items.len().min(limit)],
            _ => value.parts(),
        };
        parts.iter().any(|part| self.has_origin(part, limit, test))
    }

    fn store_field(&mut self, whole: &Address, field: Field, value: &Value) -> Flow<()> {
        self.store_parts(&Address { offset: whole.offset + field.offset, ..whole.clone() }, field.ty, value)
    }

    fn store_fields(&mut self, whole: &Address, fields: &[Field], value: &Value) -> Flow<()> {
        fields.iter().zip(value.parts()).try_for_each(|(field, part)| self.store_field(whole, *field, part))
    }

    fn store_enum(&mut self, address: &Address, tag_bytes: u32, variants: &[Vec<Field>], value: &Value) -> Flow<()> {
        let tag = self.id(&value.tag())?;
        self.builder().store(tag, address.clone(), tag_bytes);
        let payloads = value.payloads().iter().enumerate();
        let payloads: Vec<_> = payloads.filter(|(_, payload)| !payload.parts().is_empty()).collect();
        for &(variant, payload) in &payloads {
            // A lone payload overlaps nothing, so it needs no test. But its origin only exists if the variant does.
            let chosen = match payloads.len() {
                1 if !self.has_origin(payload, usize::MAX, &|_| true) => self.builder().boolean(true),
                _ => self.builder().binary_with(BinaryOp::Eq, tag, variant as u64),
            };
            self.when(chosen, |machine| machine.store_fields(address, &variants[variant], payload))?;
        }
        Ok(())
    }
}
