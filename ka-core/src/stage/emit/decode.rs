//! Builds values from their device layout. Decoding is total: any bytes give a valid value.

use super::emitter::Emitter;
use super::limbs;
use super::origins::MAX_REGISTER_ARRAY_BYTES;
use crate::ir::{Address, BinaryOp, Builder, Id, Space, Ty, UnaryOp};
use crate::primitive::Prim;
use crate::stage::value::{Head, Place, Value};
use crate::types::{Field, Kind, Type};

/// Where encoded bytes come from.
#[derive(Clone, Copy)]
enum Bytes<'a> {
    Memory(&'a Address),
    /// Gives each 32-bit word by its index.
    Words(&'a dyn Fn(&mut Builder, u32) -> Id),
}

impl Bytes<'_> {
    /// The unsigned integer of this many bytes at this offset.
    fn fetch(self, builder: &mut Builder, offset: u32, bytes: u32) -> Id {
        match self {
            Self::Memory(address) => {
                let ty = if bytes == 8 { Ty::I64 } else { Ty::I32 };
                builder.load(ty, Address { offset: address.offset + offset, ..address.clone() }, bytes)
            }
            Self::Words(word) => {
                let low = word(builder, offset / 4);
                if bytes == 8 {
                    let high = word(builder, offset / 4 + 1);
                    return builder.join_words(Ty::I64, &[low, high]);
                }
                let shifted = builder.shift(BinaryOp::UShr, low, offset % 4 * 8);
                builder.binary_with(BinaryOp::And, shifted, u64::MAX >> (64 - 8 * bytes))
            }
        }
    }
}

impl Emitter {
    pub fn load(&mut self, address: &Address, ty: Type) -> Value {
        // Sizes that this kernel stored are known to fit its `usize`.
        let foreign = matches!(self.builder.module.space(address.memory), Space::Buffer(_) | Space::Constant(_));
        let trusted = self.builder.boolean(!foreign);
        self.decode(Bytes::Memory(address), ty, 0, trusted)
    }

    /// Builds a value from its words. Any `usize` in them must fit the kernel's.
    pub fn decode_words(&mut self, ty: Type, word: &dyn Fn(&mut Builder, u32) -> Id) -> Value {
        let trusted = self.builder.boolean(true);
        self.decode(Bytes::Words(word), ty, 0, trusted)
    }

    /// The same for words that may be anything.
    pub fn decode_foreign_words(&mut self, ty: Type, words: &[Id]) -> Value {
        let trusted = self.builder.boolean(false);
        self.decode(Bytes::Words(&|_, index| words[index as usize]), ty, 0, trusted)
    }

    /// Where `trusted` holds, a `usize` is known to fit or is never used.
    fn decode(&mut self, bytes: Bytes<'_>, ty: Type, offset: u32, trusted: Id) -> Value {
        match &ty.kind {
            Kind::Scalar(prim) if self.limb_count(*prim) > 1 => {
                let size = self.limb_prim().bytes();
                let limb = |start| bytes.fetch(&mut self.builder, offset + start, size);
                let limbs = (0..ty.size).step_by(size as usize).map(limb).collect();
                self.wide(*prim, limbs)
            }
            Kind::Scalar(prim) => Value::Scalar(*prim, self.decode_scalar(bytes, *prim, offset, trusted)),
            Kind::Array(element, len) => {
                let item = |index| self.decode(bytes, element, offset + index * element.size, trusted);
                let array = Value::array((0..*len as u32).map(item));
                if let Bytes::Memory(whole) = bytes
                    && ty.size > MAX_REGISTER_ARRAY_BYTES
                {
                    let address = Address { offset: whole.offset + offset, ..whole.clone() };
                    self.origins.note(&self.builder, &array, Place::Memory(address, ty));
                }
                array
            }
            Kind::Record(nominal, fields) => {
                let mut parts = self.decode_fields(bytes, fields, offset, trusted);
                if nominal.is_some_and(|nominal| nominal.adt.impls.is_non_zero) {
                    parts[0] = self.made_non_zero(&parts[0]);
                }
                Value::Aggregate(nominal.map_or(Head::Tuple, Head::Struct), parts.into())
            }
            Kind::Enum { nominal, tag, variants } => {
                let raw = bytes.fetch(&mut self.builder, offset, *tag);
                let tag = self.builder.binary_with(BinaryOp::UMin, raw, variants.len().saturating_sub(1) as u64);
                let mut parts = vec![Value::Scalar(Prim::U32, tag)];
                for (variant, fields) in (0..).zip(variants) {
                    let this = self.builder.binary_with(BinaryOp::Eq, tag, variant);
                    let other = self.builder.not(this);
                    let trusted = self.builder.or(trusted, other);
                    parts.push(match self.builder.known(this) {
                        Some(0) => Value::Unset,
                        _ => Value::tuple(self.decode_fields(bytes, fields, offset, trusted)),
                    });
                }
                Value::Aggregate(Head::Enum(*nominal, Some(ty)), parts.into())
            }
        }
    }

    /// An integer, or 1 in place of 0.
    fn made_non_zero(&mut self, number: &Value) -> Value {
        let mut parts = if let Value::Scalar(..) = number { vec![number.clone()] } else { number.parts().to_vec() };
        let id = |part: &Value| if let Value::Scalar(_, id) = part { Some(*id) } else { None };
        let ids: Vec<Id> = parts.iter().filter_map(id).collect();
        let is_non_zero = limbs::is_non_zero(&mut self.builder, &ids);
        let one = self.builder.constant(self.builder.ty(ids[0]), 1);
        if let Value::Scalar(_, low) = &mut parts[0] {
            *low = self.builder.select(is_non_zero, *low, one);
        }
        if let Value::Aggregate(head, _) = number {
            Value::Aggregate(head.clone(), parts.into())
        } else {
            parts.remove(0)
        }
    }

    fn decode_fields(&mut self, bytes: Bytes<'_>, fields: &[Field], offset: u32, trusted: Id) -> Vec<Value> {
        fields.iter().map(|field| self.decode(bytes, field.ty, offset + field.offset, trusted)).collect()
    }

    fn decode_scalar(&mut self, bytes: Bytes<'_>, prim: Prim, offset: u32, trusted: Id) -> Id {
        if self.is_narrow(prim) {
            let low = bytes.fetch(&mut self.builder, offset, 4);
            let high = bytes.fetch(&mut self.builder, offset + 4, 4);
            let expected = self.high_word(prim, low);
            let fits = self.builder.binary(BinaryOp::Eq, high, expected);
            let fine = self.builder.or(trusted, fits);
            self.needs_width_unless(fine);
            return low;
        }
        let bits = bytes.fetch(&mut self.builder, offset, prim.bytes());
        match prim {
            Prim::Bool => self.builder.non_zero(bits),
            Prim::Char => {
                // This moves the surrogates past the end, so that one comparison finds all invalid values.
                let folded = self.builder.binary_with(BinaryOp::Xor, bits, 0xd800);
                let shifted = self.builder.binary_with(BinaryOp::Sub, folded, 0x800);
                let valid = self.builder.binary_with(BinaryOp::ULt, shifted, 0x11_0000 - 0x800);
                let zero = self.builder.word(0);
                self.builder.select(valid, bits, zero)
            }
            Prim::F32 | Prim::F64 => self.builder.unary(UnaryOp::Bitcast, bits, self.ty(prim)),
            _ => self.normalize(prim, bits),
        }
    }
}
