//! Moves values between registers and their device layout. Decoding is total: any bytes give a
//! valid value.

use super::value::{Head, Place, Value};
use super::{Flow, Stager};
use crate::ir::{Address, BinaryOp, Builder, Id, MemoryId, Space, Ty, UnaryOp};
use crate::tree::At;
use crate::types::{Field, Kind, Layout, Prim, Type, intern};

/// A longer array is filled by a loop.
const MAX_UNROLLED_FILL: usize = 64;

/// What identifies a memory that is made only once.
#[derive(PartialEq, Eq, Hash)]
pub enum Name {
    Constant(Vec<u8>),
    /// The chain of calls that declares a shared array, and its size.
    Shared(Vec<(usize, At)>, u32),
    Buffer(u32),
}

/// Gives the unsigned integer of this many bytes at this offset.
type Fetch<'a> = dyn FnMut(&mut Builder, u32, u32) -> Id + 'a;

impl Stager<'_> {
    pub(super) fn named_memory(&mut self, name: Name, space: impl FnOnce() -> Space, bytes: u32) -> Address {
        let memory: MemoryId = *self.named_memories.entry(name).or_insert_with(|| self.builder.memory(space(), bytes));
        Address { memory, terms: Vec::new(), offset: 0 }
    }

    /// A constant of the module, made once for each value.
    pub(super) fn materialize(&mut self, ty: Type, bytes: &[u8]) -> Place {
        Place::Memory(
            self.named_memory(Name::Constant(bytes.to_vec()), || Space::Constant(bytes.to_vec()), ty.size),
            ty,
        )
    }

    /// A value as a constant of the module, if all of it is known.
    pub(super) fn as_table(&mut self, value: &Value) -> Option<Place> {
        let ty = value.layout()?;
        let mut bytes = vec![0; ty.size as usize];
        self.encode_known(ty, value, &mut bytes)?;
        Some(self.materialize(ty, &bytes))
    }

    fn encode_known(&self, ty: Type, value: &Value, bytes: &mut [u8]) -> Option<()> {
        let known = |value: &Value| {
            if let Value::Scalar(_, id) = value {
                self.builder.known(*id).map(|bits| (bits, self.builder.ty(*id)))
            } else {
                None
            }
        };
        let (variant, parts) = match ty.kind {
            Kind::Scalar(prim) => {
                let (bits, held) = known(value)?;
                let bits = if prim.is_signed() && held == Ty::I32 { bits as i32 as u64 } else { bits };
                bytes[..ty.size as usize].copy_from_slice(&bits.to_le_bytes()[..ty.size as usize]);
                return Some(());
            }
            Kind::Array(element, _) => {
                let mut items = value.parts().iter().enumerate();
                return items.try_for_each(|(index, item)| {
                    self.encode_known(element, item, &mut bytes[index * element.size as usize..])
                });
            }
            Kind::Record(..) => (0, value.clone()),
            Kind::Enum { .. } => {
                let variant = known(&value.part(0))?.0 as usize;
                ty.write_tag(variant, bytes);
                (variant, value.part(variant + 1))
            }
        };
        ty.fields(variant)
            .iter()
            .zip(parts.parts())
            .try_for_each(|(field, part)| self.encode_known(field.ty, part, &mut bytes[field.offset as usize..]))
    }

    /// Declares a shared array.
    pub(super) fn shared(&mut self, element: Type, len: usize, zeroed: bool) -> Place {
        let ty = intern(Layout::array(element, len));
        let calls = self.frames.iter().map(|frame| (frame.identity, frame.at)).collect();
        self.cooperate();
        Place::Memory(self.named_memory(Name::Shared(calls, ty.size), || Space::Shared { zeroed }, ty.size), ty)
    }

    pub(super) fn load(&mut self, address: &Address, ty: Type) -> Flow {
        // Sizes that this kernel stored are known to fit its `usize`.
        let foreign = matches!(self.builder.module.space(address.memory), Space::Buffer(_) | Space::Constant(_));
        let mut fetch = |builder: &mut Builder, offset: u32, bytes: u32| {
            builder.load(
                if bytes == 8 { Ty::I64 } else { Ty::I32 },
                Address { offset: address.offset + offset, ..address.clone() },
                bytes,
            )
        };
        let unused = self.builder.boolean(!foreign);
        self.decode(ty, 0, unused, &mut fetch)
    }

    /// Builds a value from its bytes. Where `unused` holds, a `usize` need not fit.
    pub(super) fn decode(&mut self, ty: Type, offset: u32, unused: Id, fetch: &mut Fetch<'_>) -> Flow {
        Ok(match &ty.kind {
            Kind::Scalar(prim) => Value::Scalar(*prim, self.decode_scalar(*prim, offset, unused, fetch)),
            Kind::Array(element, len) => {
                let items =
                    (0..*len as u32).map(|index| self.decode(element, offset + index * element.size, unused, fetch));
                Value::array(items.collect::<Flow<Vec<_>>>()?)
            }
            Kind::Record(nominal, fields) => Value::Aggregate(
                nominal.map_or(Head::Tuple, Head::Struct),
                self.decode_fields(fields, offset, unused, fetch)?.into(),
            ),
            Kind::Enum { nominal, tag, variants } => {
                let raw = fetch(&mut self.builder, offset, *tag);
                let tag = self.builder.binary_with(BinaryOp::UMin, raw, variants.len().saturating_sub(1) as u64);
                let mut parts = vec![Value::Scalar(Prim::U32, tag)];
                for (variant, fields) in (0..).zip(variants) {
                    let this = self.builder.binary_with(BinaryOp::Eq, tag, variant);
                    let other = self.builder.not(this);
                    let unused = self.builder.or(unused, other);
                    let possible = self.builder.known(this) != Some(0);
                    parts.push(if possible {
                        Value::tuple(self.decode_fields(fields, offset, unused, fetch)?)
                    } else {
                        Value::Unset
                    });
                }
                Value::Aggregate(Head::Enum(*nominal, Some(ty)), parts.into())
            }
        })
    }

    fn decode_fields(&mut self, fields: &[Field], offset: u32, unused: Id, fetch: &mut Fetch<'_>) -> Flow<Vec<Value>> {
        fields.iter().map(|field| self.decode(field.ty, offset + field.offset, unused, fetch)).collect()
    }

    fn decode_scalar(&mut self, prim: Prim, offset: u32, unused: Id, fetch: &mut Fetch<'_>) -> Id {
        if prim.is_size() && !self.needs.wide {
            let [low, high] = [0, 4].map(|half| fetch(&mut self.builder, offset + half, 4));
            let expected = self.high_word(prim, low);
            let fits = self.builder.binary(BinaryOp::Eq, high, expected);
            let fine = self.builder.or(unused, fits);
            self.needs_width_unless(fine);
            return low;
        }
        let bits = fetch(&mut self.builder, offset, prim.bytes());
        let builder = &mut self.builder;
        match prim {
            Prim::Bool => builder.non_zero(bits),
            Prim::Char => {
                let folded = builder.binary_with(BinaryOp::Xor, bits, 0xd800);
                let shifted = builder.binary_with(BinaryOp::Sub, folded, 0x800);
                let (valid, zero) = (builder.binary_with(BinaryOp::ULt, shifted, 0x11_0000 - 0x800), builder.word(0));
                builder.select(valid, bits, zero)
            }
            Prim::F32 | Prim::F64 => {
                let ty = self.ty(prim);
                self.builder.unary(UnaryOp::Bitcast, bits, ty)
            }
            _ => self.normalize(prim, bits),
        }
    }

    /// The upper half of a narrow `usize` or `isize`.
    pub(super) fn high_word(&mut self, prim: Prim, low: Id) -> Id {
        if prim.is_signed() { self.builder.shift(BinaryOp::SShr, low, 31) } else { self.builder.word(0) }
    }

    /// Writes padding and unused payloads too. Loads read them, and a sanitizer would object.
    pub(super) fn clear(&mut self, address: &Address, ty: Type) {
        let (zero, unit) = (self.builder.word(0), ty.align.min(4));
        for offset in (0..ty.size).step_by(unit as usize) {
            self.builder.store(zero, Address { offset: address.offset + offset, ..address.clone() }, unit);
        }
    }

    pub(super) fn store(&mut self, address: &Address, ty: Type, value: &Value) -> Flow<()> {
        let at = |offset: u32| Address { offset: address.offset + offset, ..address.clone() };
        match &ty.kind {
            Kind::Scalar(prim) => {
                let id = self.id(value)?;
                let held = self.builder.ty(id);
                let bits = if held.is_float() {
                    self.builder.unary(UnaryOp::Bitcast, id, held.as_int())
                } else {
                    self.builder.resize(id, held.as_int())
                };
                self.builder.store(bits, at(0), prim.bytes().min(held.as_int().bits() / 8));
                if prim.is_size() && !self.needs.wide {
                    let high = self.high_word(*prim, bits);
                    self.builder.store(high, at(4), 4);
                }
            }
            Kind::Array(_, len)
                if *len > MAX_UNROLLED_FILL
                    && value.parts().iter().all(|item| item.is_identical(&value.parts()[0])) =>
            {
                let (array, len) = (Place::Memory(address.clone(), ty), self.size(*len as u64));
                self.count_up(len, &mut |stager, index, _| {
                    stager.element(&array, index).and_then(|item| stager.write(&item, value.part(0)))
                })?;
            }
            Kind::Array(element, _) => (0..)
                .zip(value.parts())
                .try_for_each(|(index, item)| self.store(&at(index * element.size), element, item))?,
            Kind::Record(_, fields) => fields
                .iter()
                .zip(value.parts())
                .try_for_each(|(field, part)| self.store(&at(field.offset), field.ty, part))?,
            Kind::Enum { tag: tag_bytes, variants, .. } => {
                let tag = self.id(&value.part(0))?;
                self.builder.store(tag, at(0), *tag_bytes);
                let payloads: Vec<_> = (0..)
                    .zip(variants)
                    .zip(&value.parts()[1..])
                    .filter(|(_, payload)| !payload.parts().is_empty())
                    .collect();
                for &((variant, fields), payload) in &payloads {
                    // A lone payload overlaps nothing, so storing it always does no harm.
                    let chosen = if payloads.len() == 1 {
                        self.builder.boolean(true)
                    } else {
                        self.builder.binary_with(BinaryOp::Eq, tag, variant)
                    };
                    let store = |stager: &mut Self| {
                        fields
                            .iter()
                            .zip(payload.parts())
                            .try_for_each(|(field, part)| stager.store(&at(field.offset), field.ty, part))?;
                        Ok(Value::unit())
                    };
                    self.branch(chosen, store, |_| Ok(Value::unit()))?;
                }
            }
        }
        Ok(())
    }
}
