//! Keeps the accesses that follow a failed check inside their memories, and skips its writes.

use super::loops::subgroup_is_ok;
use super::state::{Faults, OK};
use crate::ir::{Address, Atomic, AtomicOp, BinaryOp, Builder, Id, Kind, Matrix, MatrixOp, Space, Store, Term};
use crate::passes::rebuild::Rebuilder;

impl Faults<'_> {
    /// Clamps each index that a fault could have spoilt, and moves constants into the offset.
    pub(super) fn address(&self, copy: &mut Rebuilder<'_>, old: &Address, is_guarded: bool) -> Address {
        let Address { memory, terms, mut offset } = copy.address(old);
        let builder = &mut copy.builder;
        let is_speculated = self.target.bugs.speculates_loads && !is_guarded;
        let is_trusted = builder.known(copy.state[OK]) == Some(1) && !self.is_spoilt && !is_speculated;
        let mut kept = Vec::new();
        for Term { mut index, stride, len } in terms {
            let has_no_limit = builder.known(len) == Some(builder.ty(len).mask());
            let is_proven = has_no_limit || (!is_speculated && builder.less(index, len) == Some(true));
            if !(is_trusted || is_proven || (is_guarded && builder.checked_less(index, len))) {
                let at_least_one = builder.binary_with(BinaryOp::UMax, len, 1);
                let last = builder.binary_with(BinaryOp::Sub, at_least_one, 1);
                index = builder.binary(BinaryOp::UMin, index, last);
            }
            let (rest, constant) = builder.split_constant(index, is_trusted);
            let total = constant.checked_mul(stride.into()).and_then(|bytes| bytes.checked_add(offset.into()));
            if let Some(total) = total.filter(|&total| total <= i32::MAX as u64) {
                index = rest;
                offset = total as u32;
            }
            if builder.known(index) != Some(0) {
                kept.push(Term { index, stride, len });
            }
        }
        Address { memory, terms: kept, offset }
    }

    pub(super) fn store(&self, copy: &mut Rebuilder<'_>, store: &Store) {
        // Private values may steer a barrier, so they stay the same in a ghost.
        let is_guarded = *copy.old.space(store.address.memory) != Space::Private;
        let values = copy.all(&store.values);
        let address = self.address(copy, &store.address, is_guarded);
        let runs = if is_guarded { copy.state[OK] } else { copy.builder.boolean(true) };
        copy.builder.when(runs, |builder| {
            builder.push(Kind::Store(Store { values, address, ..*store }));
            Vec::new()
        });
    }

    pub(super) fn atomic(&self, copy: &mut Rebuilder<'_>, atomic: &Atomic) {
        let is_guarded = atomic.op != AtomicOp::Load;
        let ty = copy.old.ty(atomic.result);
        let operands = copy.all(&atomic.operands);
        let address = self.address(copy, &atomic.address, is_guarded);
        let runs = if is_guarded { copy.state[OK] } else { copy.builder.boolean(true) };
        let new =
            copy.builder.when(runs, |builder| vec![builder.atomic(ty, atomic.op, operands, address, atomic.order)]);
        copy.define(&[atomic.result], &new);
    }

    /// A clamp keeps only the start of a matrix inside, and it needs every lane. So all skip it if any
    /// is a ghost, or would leave the memory.
    pub(super) fn matrix(&self, copy: &mut Rebuilder<'_>, matrix: &Matrix, old: &Address) {
        let operands = copy.all(&matrix.operands);
        let unclamped = copy.address(old);
        let address = self.address(copy, old, true);
        let mut runs = copy.state[OK];
        let builder = &mut copy.builder;
        if let (MatrixOp::Load(lines) | MatrixOp::Store(lines), Some(ty)) = (matrix.op, copy.old.matrix_ty(matrix))
            && self.is_spoilt
        {
            let inside = is_inside(builder, &unclamped, ty.lines(lines), operands[0]);
            runs = builder.and(runs, inside);
        }
        if builder.known(runs).is_none() {
            runs = subgroup_is_ok(builder, runs);
        }
        let new = builder.when(runs, |builder| {
            let result = matrix.result.map(|id| builder.result(copy.old.ty(id)));
            builder.push(Kind::Matrix(Matrix { result, operands, address: Some(address), ..*matrix }));
            Vec::from_iter(result)
        });
        copy.define(matrix.result.as_slice(), &new);
    }
}

/// Whether so many lines of so many elements, from this address on, are inside its memory.
fn is_inside(builder: &mut Builder, address: &Address, [lines, len]: [u32; 2], stride: Id) -> Id {
    let mut inside = builder.boolean(true);
    for term in &address.terms {
        let starts_inside = builder.binary(BinaryOp::ULt, term.index, term.len);
        inside = builder.and(inside, starts_inside);
    }
    let Some(last) = address.terms.last() else { return inside };
    let before_last_line = builder.binary_with(BinaryOp::Mul, stride, (lines - 1).into());
    let span = builder.binary_with(BinaryOp::Add, before_last_line, len.into());
    let span = builder.resize(span, builder.ty(last.index));
    let room = builder.binary(BinaryOp::Sub, last.len, last.index);
    let ends_inside = builder.at_most(span, room);
    builder.and(inside, ends_inside)
}
