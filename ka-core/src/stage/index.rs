//! Indexing, and its bounds.

use super::value::{Head, Place, Value};
use super::{Flow, Stager};
use crate::ir::{BinaryOp, Id};
use crate::types::{self, Nominal};

impl Stager<'_> {
    /// Checked indexing of an array, a slice or an `NdSlice`.
    pub(super) fn index(&mut self, base: &Place, index: &Value) -> Flow<Place> {
        let range = match index {
            Value::Aggregate(Head::Array, _) => return self.nd_element(base, index, true),
            Value::Aggregate(Head::Struct(range), _) => *range,
            _ => {
                let (index, len) = (self.id(index)?, self.len(base)?);
                let inside = self.builder.binary(BinaryOp::ULt, index, len);
                self.implicit_check(
                    inside,
                    "index out of bounds: the len is {} but the index is {}",
                    &[Value::size(len), Value::size(index)],
                );
                return self.element(base, index);
            }
        };
        let len = self.len(base)?;
        let (start, end) = self.range_ends(range, index, len)?;
        let valid = self.in_bounds(base, index)?;
        self.implicit_check(
            valid,
            "range {}..{} out of bounds for a slice of length {}",
            &[start, end, len].map(Value::size),
        );
        let count = self.builder.binary(BinaryOp::Sub, end, start);
        self.subslice(base, start, count)
    }

    /// Any range of `usize` as a half-open one. An end that would overflow stays out of bounds.
    pub(super) fn range_ends(&mut self, range: Nominal, value: &Value, len: Id) -> Flow<(Id, Id)> {
        let fields = range.adt.variants[0].fields;
        let zero = self.size(0);
        let mut part = |name, default| {
            fields.iter().position(|field| *field == name).map_or(Ok(default), |index| self.id(&value.part(index)))
        };
        let (start, mut end) = (part("start", zero)?, part("end", len)?);
        if range.is(&types::RANGE_INCLUSIVE) || range.is(&types::RANGE_TO_INCLUSIVE) {
            end = self.builder.binary_with(BinaryOp::UMin, end, u64::MAX - 1);
            end = self.builder.binary_with(BinaryOp::Add, end, 1);
        }
        Ok((start, end))
    }

    /// Whether an index, a position or a range is inside.
    pub(super) fn in_bounds(&mut self, place: &Place, index: &Value) -> Flow<Id> {
        let (indices, lens) = match index {
            Value::Aggregate(Head::Array, position) => (position.to_vec(), self.nd_shape(place)?.parts().to_vec()),
            Value::Aggregate(Head::Struct(range), _) => {
                let len = self.len(place)?;
                let (start, end) = self.range_ends(*range, index, len)?;
                let (ordered, inside) = (self.builder.at_most(start, end), self.builder.at_most(end, len));
                return Ok(self.builder.and(ordered, inside));
            }
            _ => (vec![index.clone()], vec![Value::size(self.len(place)?)]),
        };
        indices.iter().zip(&lens).try_fold(self.builder.boolean(true), |all, (index, len)| {
            let (index, len) = (self.id(index)?, self.id(len)?);
            let inside = self.builder.binary(BinaryOp::ULt, index, len);
            Ok(self.builder.and(all, inside))
        })
    }
}
