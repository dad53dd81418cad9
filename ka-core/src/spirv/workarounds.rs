//! Code that keeps a driver's optimiser from a pattern that it gets wrong.

use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Capability, Decoration, GroupOperation, LoopControl, Op, Scope, StorageClass, Word};

use super::emitter::Emitter;
use super::writer::Shape;
use crate::ir::{BinaryOp, Block, Def, Id, Join, Kind, Memory, Space, Ty};
use crate::passes::analysis::uniformity::Level;

impl Emitter<'_> {
    /// A 0 that the driver cannot fold: every dispatch is one-dimensional.
    pub(super) fn opaque_zero(&mut self) -> Word {
        self.opaque_zeros()[0]
    }

    /// Keeps a loop over a large local array rolled, on a driver that would otherwise be slow to compile it.
    pub(super) fn loop_control(&self, body: &Block) -> LoopControl {
        let is_large = |memory: &Memory| memory.space == Space::Private && memory.bytes > 256;
        let uses_large = |kind: &Kind| kind.address().is_some_and(|at| is_large(&self.module.memories[at.memory]));
        if self.target.bugs.unrolls_slowly && body.any(&uses_large) {
            LoopControl::DONT_UNROLL
        } else {
            LoopControl::NONE
        }
    }

    /// Whether the driver could overwrite the results of the loop with this exit.
    pub(super) fn endangers_results(&self, exit: &Join) -> bool {
        let level = self.uniformity.as_ref().and_then(|uniformity| uniformity.exits.get(&exit.label));
        self.target.bugs.overwrites_loop_results && level == Some(&Level::Lane)
    }

    /// A way out of a loop that is never taken. The driver must then choose between two values for each result, so it keeps
    /// them in variables, which it only writes for the lanes that leave.
    pub(super) fn idle_exit(&mut self, exit: &Join) {
        let always = self.opaque_true();
        let [leave, stay] = [(); 2].map(|()| self.out.id());
        self.out.choose(always, stay, leave, stay);
        self.out.start_block(leave);
        for (index, &param) in exit.params.iter().enumerate() {
            let zero = self.out.constant(self.module.ty(param), 0);
            self.out.effect(Op::Store, &[self.flow.variables[&exit.label][index], zero], &[]);
        }
        self.go_to(exit.label);
        self.out.start_block(stay);
    }

    /// A sum over the active lanes, as the last one's result of a scan.
    pub(super) fn sum_by_scan(&mut self, value: Word) -> Word {
        use Capability::{GroupNonUniform, GroupNonUniformArithmetic, GroupNonUniformBallot, GroupNonUniformShuffle};
        for capability in [GroupNonUniform, GroupNonUniformArithmetic, GroupNonUniformBallot, GroupNonUniformShuffle] {
            self.out.require(capability);
        }
        let scope = self.out.word(Scope::Subgroup as u32);
        let operands = vec![
            Operand::IdScope(scope),
            Operand::GroupOperation(GroupOperation::InclusiveScan),
            Operand::IdRef(value),
        ];
        let scanned = self.out.instruction(Op::GroupNonUniformIAdd, Ty::I32, operands);
        let yes = self.out.constant(Ty::Bool, 1);
        let active = self.out.op(Op::GroupNonUniformBallot, Shape::Vector(Ty::I32, 4), &[scope, yes]);
        let last = self.out.op(Op::GroupNonUniformBallotFindMSB, Ty::I32, &[scope, active]);
        self.out.op(Op::GroupNonUniformShuffle, Ty::I32, &[scope, scanned, last])
    }

    /// A condition that holds, though the driver cannot tell.
    pub(super) fn opaque_true(&mut self) -> Word {
        let operands = [self.opaque_zero(), self.out.word(0)];
        self.out.op(Op::IEqual, Ty::Bool, &operands)
    }

    /// Two zeros, which it does not know to be equal.
    fn opaque_zeros(&mut self) -> [Word; 2] {
        let group = self.out.input(BuiltIn::WorkgroupId, Shape::Vector(Ty::I32, 3));
        [1, 2].map(|axis| self.out.extract(Ty::I32, group, axis))
    }

    /// Hides a value's width from a driver that must not see it, by a shift of 0 that it cannot fold.
    pub(super) fn keep_wide(&mut self, value: Word) -> Word {
        if !self.target.bugs.narrows_wrongly {
            return value;
        }
        let zero = self.opaque_zero();
        self.out.op(Op::ShiftRightLogical, Ty::I32, &[value, zero])
    }

    /// Passes an integer through an operation that the driver cannot fold, if it must see that it is one.
    pub(super) fn atomic_operand(&mut self, id: Id) -> Word {
        let ty = self.module.ty(id);
        if !self.target.bugs.mistypes_atomics || ty.is_float() {
            return self.value(id);
        }
        let operands = [self.value(id), self.opaque_zero()];
        self.out.op(Op::ShiftRightLogical, ty, &operands)
    }

    /// Passes a pointer through a variable that may alias any other, if loads through it could otherwise be delayed.
    pub(super) fn aliased(&mut self, pointer: Word, shape: Shape) -> Word {
        if !self.target.bugs.delays_loads {
            return pointer;
        }
        let variable = self.out.variable(StorageClass::Function, shape, None);
        self.out.decorate(variable, Decoration::AliasedPointer);
        self.out.effect(Op::Store, &[variable, pointer], &[]);
        self.out.op(Op::Load, shape, &[variable])
    }

    /// A float that the driver cannot take for a constant zero, if it would then fold what uses it.
    pub(super) fn hidden_zero(&mut self, id: Id) -> Word {
        let ty = self.module.ty(id);
        let value = self.value(id);
        let may_be_known_zero = match self.module.def(id) {
            Def::Const(bits) => bits & (ty.mask() >> 1) == 0,
            // The driver finds constants of its own, as when it unrolls a loop. A sum or a product is none,
            // since its operands are hidden.
            Def::Binary { op, .. } => !op.takes_floats(),
            _ => true,
        };
        if !self.target.bugs.folds_zeros || !may_be_known_zero {
            return value;
        }
        let zero = self.opaque_zero();
        self.change_sign(ty, value, Op::BitwiseXor, zero)
    }

    /// Logic on conditions that a subgroup shares, as integer operations that the driver cannot turn
    /// back into logic. `None` where that is not needed.
    pub(super) fn hidden_logic(&mut self, id: Id, operands: &[Word]) -> Option<Word> {
        let def = self.module.def(id);
        let levels = &self.uniformity.as_ref().filter(|_| self.target.bugs.loses_uniform_logic)?.values;
        let is_shared = |id: Id| self.module.ty(id) == Ty::Bool && levels[id] < Level::Lane;
        if !def.operands().all(is_shared) {
            return None;
        }
        Some(match (def, operands) {
            (Def::Binary { op: BinaryOp::And, .. }, &[a, b]) => self.join_bits(Op::BitwiseOr, [a, b], Op::IEqual),
            (Def::Binary { op: BinaryOp::Or, .. }, &[a, b]) => self.join_bits(Op::BitwiseAnd, [a, b], Op::IEqual),
            (Def::Binary { op: BinaryOp::Eq, .. }, &[a, b]) => self.join_bits(Op::BitwiseXor, [a, b], Op::IEqual),
            (Def::Binary { op: BinaryOp::Xor, .. }, &[a, b]) => self.join_bits(Op::BitwiseXor, [a, b], Op::INotEqual),
            (Def::Select { .. }, &[condition, a, b]) => {
                let opposite = self.out.op(Op::LogicalNot, Ty::Bool, &[condition]);
                let arms = [[condition, a], [opposite, b]].map(|arm| self.join_bits(Op::BitwiseOr, arm, Op::IEqual));
                self.join_bits(Op::BitwiseAnd, arms, Op::IEqual)
            }
            _ => return None,
        })
    }

    /// Makes each condition 0 if it holds and else 1, joins those, and compares the result with 0.
    fn join_bits(&mut self, join: Op, conditions: [Word; 2], compare: Op) -> Word {
        let zeros = self.opaque_zeros();
        let one = self.out.word(1);
        let bits = [0, 1].map(|side| self.out.op(Op::Select, Ty::I32, &[conditions[side], zeros[side], one]));
        let joined = self.out.op(join, Ty::I32, &bits);
        let zero = self.out.word(0);
        self.out.op(compare, Ty::Bool, &[joined, zero])
    }
}
