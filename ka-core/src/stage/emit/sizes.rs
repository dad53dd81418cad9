//! Computes with `usize`, which has 32 bits unless the kernel needs more, and turns positions into indices.

use super::emitter::Emitter;
use crate::ir::{BinaryOp, Id};
use crate::primitive::Prim;
use crate::signature::{Extent, MAX_SIZE, Param, Strides};

const NO_WIDE_FORM: &str =
    "a `usize` or `isize` needs more than 32 bits, and this device lacks 64-bit integers (shaderInt64)";

/// A wide size is below this, which leaves room to prove that sums of sizes fit.
const WIDE_LIMIT: u64 = 2 * MAX_SIZE;

impl Emitter {
    /// A `usize` constant that is known to fit.
    pub fn size(&mut self, value: u64) -> Id {
        self.builder.constant(self.ty(Prim::Usize), value)
    }

    /// An unsigned integer or a boolean that is known to fit, as a `usize`.
    pub fn resize_to_size(&mut self, id: Id) -> Id {
        self.builder.resize(id, self.ty(Prim::Usize))
    }

    /// No length or extent of the launch is larger.
    pub fn size_limit(&self) -> u64 {
        if self.assumed().wide { WIDE_LIMIT } else { self.target.capabilities.narrow_limit() }
    }

    /// A length or an extent of the launch.
    pub fn size_param(&mut self, param: Param) -> Id {
        self.builder.param(self.ty(Prim::Usize), param, self.size_limit())
    }

    /// Where the narrow `usize` may give another answer than the host's, asks for the wide one.
    pub fn needs_width_unless(&mut self, same: Id) {
        if self.builder.known(same) == Some(1) {
            return;
        }
        if self.target.capabilities.int64 { self.found.wide = true } else { self.check(same, NO_WIDE_FORM, &[]) }
    }

    /// Asks for the wide `usize`, if this primitive is a narrow one.
    pub fn needs_full_width(&mut self, prim: Prim) {
        if self.is_narrow(prim) {
            let never = self.builder.boolean(false);
            self.needs_width_unless(never);
        }
    }

    /// The upper half of a narrow `usize` or `isize`.
    pub(super) fn high_word(&mut self, prim: Prim, low: Id) -> Id {
        if prim.is_signed() { self.builder.shift(BinaryOp::SShr, low, 31) } else { self.builder.word(0) }
    }

    /// Splits a row-major index along extents. The first coordinate takes whatever is left.
    pub fn split_index(&mut self, mut index: Id, extents: &[Extent]) -> Vec<Id> {
        let mut position = vec![index; extents.len()];
        for (axis, &extent) in extents.iter().enumerate().skip(1).rev() {
            let divisor = self.size_param(extent);
            if !self.builder.module.extents.contains(&extent) {
                self.builder.module.extents.push(extent);
            }
            position[axis] = self.builder.binary(BinaryOp::URem, index, divisor);
            index = self.builder.binary(BinaryOp::UDiv, index, divisor);
        }
        if let Some(first) = position.first_mut() {
            *first = index;
        }
        position
    }

    /// The row-major index of a position.
    pub fn flatten(&mut self, position: &[Id], shape: &[Id]) -> Id {
        let mut index = self.size(0);
        for (&coordinate, &extent) in position.iter().zip(shape) {
            let scaled = self.builder.binary(BinaryOp::Mul, index, extent);
            index = self.builder.binary(BinaryOp::Offset, scaled, coordinate);
        }
        index
    }

    /// The index of a position, unless the strides are dense. Negative strides work because the arithmetic wraps.
    pub fn apply_strides(&mut self, position: &[Id], strides: &Strides) -> Option<Id> {
        let Strides::Strided(offset, strides) = strides else { return None };
        let ty = self.ty(Prim::Usize);
        let mut index = self.size_param(*offset);
        for (&coordinate, stride) in position.iter().zip(strides) {
            let stride = match *stride {
                Some(param) => self.builder.param(ty, param, u64::MAX),
                None => self.size(1),
            };
            let step = self.builder.binary(BinaryOp::Mul, coordinate, stride);
            index = self.builder.binary(BinaryOp::Add, index, step);
        }
        Some(index)
    }

    /// Where an element of a view is in what the view looks at.
    pub fn index_through_view(&mut self, index: Id, extents: &[Extent], strides: &Strides) -> Id {
        let position = self.split_index(index, extents);
        self.apply_strides(&position, strides).unwrap_or(index)
    }
}
