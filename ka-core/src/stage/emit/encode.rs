//! Turns values into their device layout: as stores, as words in registers, or as known bytes.

use super::emitter::Emitter;
use super::limbs;
use crate::ir::{Address, BinaryOp, Id, Ty, UnaryOp};
use crate::primitive::Prim;
use crate::stage::stop::Flow;
use crate::stage::value::Value;
use crate::types::{Field, Kind, Type};

impl Emitter {
    pub fn store_scalar(&mut self, address: &Address, prim: Prim, id: Id) {
        let held = self.builder.ty(id);
        let bits = if held.is_float() {
            self.builder.unary(UnaryOp::Bitcast, id, held.as_int())
        } else {
            self.builder.resize(id, held.as_int())
        };
        self.builder.store(bits, address.clone(), prim.bytes().min(held.as_int().bits() / 8));
        if self.is_narrow(prim) {
            let high = self.high_word(prim, bits);
            self.builder.store(high, Address { offset: address.offset + 4, ..address.clone() }, 4);
        }
    }

    /// Stores zeros over a whole value, with its padding and its unused payloads.
    pub fn clear(&mut self, address: &Address, ty: Type) {
        let zero = self.builder.word(0);
        let unit = ty.align.min(4);
        for offset in (0..ty.size).step_by(unit as usize) {
            self.builder.store(zero, Address { offset: address.offset + offset, ..address.clone() }, unit);
        }
    }

    /// The 32-bit words of a value. Padding is zero.
    pub fn encode_words(&mut self, ty: Type, value: &Value) -> Flow<Vec<Id>> {
        let mut words = vec![self.builder.word(0); ty.size.div_ceil(4) as usize];
        self.encode(ty, 0, value, &mut words)?;
        Ok(words)
    }

    /// Sets the value's bits in words where they are zero.
    fn encode(&mut self, ty: Type, offset: u32, value: &Value, words: &mut [Id]) -> Flow<()> {
        let first = offset as usize / 4;
        match &ty.kind {
            // What has never been written stays zero.
            _ if matches!(value, Value::Unset) => {}
            Kind::Scalar(prim) => {
                let (_, ids) = self.limbs(value)?;
                let mut parts = limbs::words(&mut self.builder, &ids);
                parts.extend(self.is_narrow(*prim).then(|| self.high_word(*prim, ids[0])));
                for (word, part) in words[first..].iter_mut().zip(parts) {
                    let part = self.builder.binary_with(BinaryOp::And, part, u64::MAX >> (64 - 8 * ty.size.min(8)));
                    let part = self.builder.shift(BinaryOp::Shl, part, offset % 4 * 8);
                    *word = self.builder.or(*word, part);
                }
            }
            Kind::Array(element, _) => {
                for (index, item) in (0..).zip(value.parts()) {
                    self.encode(element, offset + index * element.size, item, words)?;
                }
            }
            Kind::Record(_, fields) => self.encode_fields(fields, offset, value, words)?,
            Kind::Enum { variants, .. } => {
                let (_, tag) = self.scalar(&value.tag())?;
                let bits = self.builder.shift(BinaryOp::Shl, tag, offset % 4 * 8);
                words[first] = self.builder.or(words[first], bits);
                for ((variant, fields), payload) in (0..).zip(variants).zip(value.payloads()) {
                    let chosen = self.builder.binary_with(BinaryOp::Eq, tag, variant);
                    let mut with_payload = words.to_vec();
                    self.encode_fields(fields, offset, payload, &mut with_payload)?;
                    for (word, with_payload) in words.iter_mut().zip(with_payload) {
                        *word = self.builder.select(chosen, with_payload, *word);
                    }
                }
            }
        }
        Ok(())
    }

    fn encode_fields(&mut self, fields: &[Field], offset: u32, value: &Value, words: &mut [Id]) -> Flow<()> {
        let mut parts = fields.iter().zip(value.parts());
        parts.try_for_each(|(field, part)| self.encode(field.ty, offset + field.offset, part, words))
    }

    /// The bytes of a value, if all of it is known.
    pub fn known_bytes(&self, ty: Type, value: &Value) -> Option<Vec<u8>> {
        let mut bytes = vec![0; ty.size as usize];
        self.encode_known(ty, value, &mut bytes)?;
        Some(bytes)
    }

    fn encode_known(&self, ty: Type, value: &Value, bytes: &mut [u8]) -> Option<()> {
        let (variant, fields) = match ty.kind {
            Kind::Scalar(prim) if self.limb_count(prim) > 1 => {
                let bits = limbs::known(&self.builder, &self.limbs(value).ok()?.1)?;
                bytes[..ty.size as usize].copy_from_slice(&bits.to_le_bytes()[..ty.size as usize]);
                return Some(());
            }
            Kind::Scalar(prim) => {
                let &Value::Scalar(_, id) = value else { return None };
                let bits = self.builder.known(id)?;
                let bits = if prim.is_signed() && self.builder.ty(id) == Ty::I32 { bits as i32 as u64 } else { bits };
                bytes[..ty.size as usize].copy_from_slice(&bits.to_le_bytes()[..ty.size as usize]);
                return Some(());
            }
            Kind::Array(element, _) => {
                for (index, item) in value.parts().iter().enumerate() {
                    self.encode_known(element, item, &mut bytes[index * element.size as usize..])?;
                }
                return Some(());
            }
            Kind::Record(..) => (0, value.clone()),
            Kind::Enum { .. } => {
                let Value::Scalar(_, tag) = value.tag() else { return None };
                let variant = self.builder.known(tag)? as usize;
                ty.write_tag(variant, bytes);
                (variant, value.payload(variant))
            }
        };
        for (field, part) in ty.fields(variant).iter().zip(fields.parts()) {
            self.encode_known(field.ty, part, &mut bytes[field.offset as usize..])?;
        }
        Some(())
    }
}
