//! Values as the 32-bit words of their device layout, held in registers.

use super::value::Value;
use super::{Flow, Stager};
use crate::ir::{BinaryOp, Builder, Id, Ty};
use crate::types::{Field, Kind, Prim, Type};

impl Stager<'_> {
    /// Builds a value from its words. Any `usize` in them must fit the kernel's.
    pub(super) fn decode_words(&mut self, ty: Type, word: &dyn Fn(&mut Builder, u32) -> Id) -> Flow {
        let mut fetch = |builder: &mut Builder, offset: u32, bytes: u32| {
            let low = word(builder, offset / 4);
            if bytes == 8 {
                let high = word(builder, offset / 4 + 1);
                return builder.join_words(Ty::I64, &[low, high]);
            }
            let shifted = builder.shift(BinaryOp::UShr, low, offset % 4 * 8);
            builder.binary_with(BinaryOp::And, shifted, u64::MAX >> (64 - 8 * bytes))
        };
        let fits = self.builder.boolean(true);
        self.decode(ty, 0, fits, &mut fetch)
    }

    pub(super) fn value_of_words(&mut self, ty: Type, words: &Value) -> Flow {
        let words = words.parts().iter().map(|word| self.id(word)).collect::<Flow<Vec<_>>>()?;
        if 4 * words.len() < ty.size as usize {
            return self.bug("enough words");
        }
        self.decode_words(ty, &|_, index| words[index as usize])
    }

    pub(super) fn word_of(&mut self, ty: Type, value: &Value, index: &Value) -> Flow {
        let (index, zero) = (self.id(index)?, self.builder.word(0));
        let Some(index) = self.builder.known(index) else { return self.bug("a known index") };
        let mut words = vec![zero; ty.size.div_ceil(4) as usize];
        self.encode(ty, 0, value, &mut words)?;
        Ok(Value::Scalar(Prim::U32, words.get(index as usize).copied().unwrap_or(zero)))
    }

    /// Sets the value's bits in words where they are zero.
    fn encode(&mut self, ty: Type, offset: u32, value: &Value, words: &mut [Id]) -> Flow<()> {
        match &ty.kind {
            Kind::Scalar(prim) => {
                let id = self.id(value)?;
                let mut parts = self.builder.to_words(id);
                parts.extend(self.is_narrow(*prim).then(|| self.high_word(*prim, id)));
                for (word, part) in words[offset as usize / 4..].iter_mut().zip(parts) {
                    let part = self.builder.binary_with(BinaryOp::And, part, u64::MAX >> (64 - 8 * ty.size));
                    let part = self.builder.shift(BinaryOp::Shl, part, offset % 4 * 8);
                    *word = self.builder.or(*word, part);
                }
                Ok(())
            }
            Kind::Array(element, _) => (0..)
                .zip(value.parts())
                .try_for_each(|(index, item)| self.encode(element, offset + index * element.size, item, words)),
            Kind::Record(_, fields) => self.encode_fields(fields, offset, value, words),
            Kind::Enum { variants, .. } => {
                let tag = self.id(&value.part(0))?;
                let (word, bits) = (offset as usize / 4, self.builder.shift(BinaryOp::Shl, tag, offset % 4 * 8));
                words[word] = self.builder.or(words[word], bits);
                for ((variant, fields), payload) in (0..).zip(variants).zip(&value.parts()[1..]) {
                    let (mut with, chosen) = (words.to_vec(), self.builder.binary_with(BinaryOp::Eq, tag, variant));
                    self.encode_fields(fields, offset, payload, &mut with)?;
                    words
                        .iter_mut()
                        .zip(with)
                        .for_each(|(word, with)| *word = self.builder.select(chosen, with, *word));
                }
                Ok(())
            }
        }
    }

    fn encode_fields(&mut self, fields: &[Field], offset: u32, value: &Value, words: &mut [Id]) -> Flow<()> {
        let mut parts = fields.iter().zip(value.parts());
        parts.try_for_each(|(field, part)| self.encode(field.ty, offset + field.offset, part, words))
    }
}
