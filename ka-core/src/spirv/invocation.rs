//! An invocation's place among the others, and the operations of its subgroup.

use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Capability, GroupOperation, Op, Scope, Word};

use super::emitter::Emitter;
use super::writer::Shape;
use crate::ir::{Builtin, Subgroup, SubgroupOp, Ty};

impl Emitter<'_> {
    pub(super) fn builtin(&mut self, builtin: Builtin) -> Word {
        match (builtin, self.module.subgroup_size) {
            (Builtin::Group, _) => {
                let ids = self.out.input(BuiltIn::WorkgroupId, Shape::Vector(Ty::I32, 3));
                self.out.extract(Ty::I32, ids, 0)
            }
            // Vulkan does not say which invocations form a subgroup, so number them by subgroup.
            (Builtin::Local, Some(size)) if self.module.group_size.is_multiple_of(size) => {
                let subgroup = self.builtin(Builtin::Subgroup);
                let lane = self.builtin(Builtin::Lane);
                let size = self.out.word(size);
                let first = self.out.op(Op::IMul, Ty::I32, &[subgroup, size]);
                self.out.op(Op::IAdd, Ty::I32, &[first, lane])
            }
            (Builtin::Local, _) => self.out.input(BuiltIn::LocalInvocationIndex, Ty::I32.into()),
            (Builtin::Subgroup | Builtin::Lane, _) => {
                self.out.require(Capability::GroupNonUniform);
                let which =
                    if builtin == Builtin::Lane { BuiltIn::SubgroupLocalInvocationId } else { BuiltIn::SubgroupId };
                self.out.input(which, Ty::I32.into())
            }
        }
    }

    pub(super) fn subgroup(&mut self, &Subgroup { ref results, op, operands: ref args }: &Subgroup) {
        if op == SubgroupOp::Sum && self.target.bugs.drops_lanes_from_sums {
            let value = self.value(args[0]);
            let sum = self.sum_by_scan(value);
            return results.iter().for_each(|&id| self.define(id, |_| sum));
        }
        let (capability, opcode, operation) = match op {
            SubgroupOp::Ballot => (Capability::GroupNonUniformBallot, Op::GroupNonUniformBallot, None),
            SubgroupOp::Shuffle => (Capability::GroupNonUniformShuffle, Op::GroupNonUniformShuffle, None),
            SubgroupOp::Sum => {
                (Capability::GroupNonUniformArithmetic, Op::GroupNonUniformIAdd, Some(GroupOperation::Reduce))
            }
            SubgroupOp::InclusiveSum => {
                (Capability::GroupNonUniformArithmetic, Op::GroupNonUniformIAdd, Some(GroupOperation::InclusiveScan))
            }
        };
        self.out.require(Capability::GroupNonUniform);
        self.out.require(capability);
        let mut operands = vec![Operand::IdScope(self.out.word(Scope::Subgroup as u32))];
        operands.extend(operation.map(Operand::GroupOperation));
        operands.extend(args.iter().map(|&id| Operand::IdRef(self.value(id))));
        let shape = if op == SubgroupOp::Ballot { Shape::Vector(Ty::I32, 4) } else { Ty::I32.into() };
        let result: Word = self.out.instruction(opcode, shape, operands);
        for (index, &id) in (0..).zip(results) {
            self.define(id, |emitter| {
                if op == SubgroupOp::Ballot { emitter.out.extract(Ty::I32, result, index) } else { result }
            });
        }
    }
}
