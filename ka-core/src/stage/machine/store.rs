//! Stores whole values in memory. Unlike a load, that may take a branch or a loop.

use super::control::Control;
use super::ranges::count_up;
use super::state::Machine;
use crate::ir::{Address, BinaryOp};
use crate::stage::stop::Flow;
use crate::stage::value::{Place, Value};
use crate::types::{Field, Kind, Type};

/// A longer array of equal elements is filled by a loop.
const MAX_UNROLLED_FILL: usize = 64;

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
            Kind::Scalar(prim) => {
                let id = self.id(value)?;
                self.emitter.store_scalar(address, *prim, id);
                Ok(())
            }
            Kind::Array(_, len)
                if *len > MAX_UNROLLED_FILL && parts.iter().all(|item| item.is_identical(&parts[0])) =>
            {
                let array = Place::Memory(address.clone(), ty);
                let len = self.emitter.size(*len as u64);
                count_up(self, len, &mut |machine, index, _| {
                    let element = machine.array_element(&array, index)?;
                    machine.write_direct(&element, value.part(0))
                })
            }
            Kind::Array(..) => parts
                .iter()
                .enumerate()
                .try_for_each(|(index, item)| self.store_field(address, ty.element(index), item)),
            Kind::Record(_, fields) => self.store_fields(address, fields, value),
            Kind::Enum { tag, variants, .. } => self.store_enum(address, *tag, variants, value),
        }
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
            // A lone payload overlaps nothing, so storing it always does no harm.
            let chosen = match payloads.len() {
                1 => self.builder().boolean(true),
                _ => self.builder().binary_with(BinaryOp::Eq, tag, variant as u64),
            };
            self.when(chosen, |machine| machine.store_fields(address, &variants[variant], payload))?;
        }
        Ok(())
    }
}
