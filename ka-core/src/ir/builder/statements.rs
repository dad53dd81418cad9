//! Makes statements.

use super::state::{Builder, Learnt};
use crate::ir::handles::{Id, Label, MessageId};
use crate::ir::matrix::{Matrix, MatrixOp};
use crate::ir::memory::{Address, Space};
use crate::ir::op::{AtomicOp, BarrierScope, BinaryOp, MemoryOrder, SubgroupOp, Ty};
use crate::ir::statement::{Atomic, Barrier, Block, Check, If, Join, Jump, Kind, Load, Statement, Store, Subgroup};
use crate::ir::value::{Bounds, Def, Value};
use crate::types::read_bits;

/// The most statements that are run unconditionally to save a branch.
const SPECULATION_LIMIT: usize = 12;

impl Builder {
    /// Loads one scalar of `bytes` bytes. A known place in a constant needs no load.
    pub fn load(&mut self, ty: Ty, address: Address, bytes: u32) -> Id {
        if let Some(bits) = self.constant_at(&address, bytes) {
            return self.constant(ty, bits);
        }
        let bounds = Bounds::up_to(u64::MAX >> (64 - 8 * bytes));
        let result = self.module.values.push(Value { ty, def: Def::Result, bounds });
        self.push(Kind::Load(Load { results: vec![result], address, bytes }));
        result
    }

    fn constant_at(&self, address: &Address, bytes: u32) -> Option<u64> {
        let Space::Constant(data) = self.module.space(address.memory) else { return None };
        let start = address.terms.iter().try_fold(u64::from(address.offset), |sum, term| {
            sum.checked_add(self.known(term.index)?.checked_mul(term.stride.into())?)
        })?;
        data.get(start as usize..)?.get(..bytes as usize).map(read_bits)
    }

    /// Stores one scalar of `bytes` bytes.
    pub fn store(&mut self, value: Id, address: Address, bytes: u32) {
        self.push(Kind::Store(Store { values: vec![value], address, bytes }));
    }

    /// An atomic operation on a `ty`. It gives the old value.
    pub fn atomic(&mut self, ty: Ty, op: AtomicOp, operands: Vec<Id>, address: Address, order: MemoryOrder) -> Id {
        let result = self.result(ty);
        self.push(Kind::Atomic(Atomic { result, op, operands, address, order }));
        result
    }

    /// A subgroup operation. The module must have a subgroup size.
    pub fn subgroup(&mut self, op: SubgroupOp, operands: Vec<Id>) -> Vec<Id> {
        let count = if op == SubgroupOp::Ballot { self.module.subgroup_size.unwrap_or(1).div_ceil(32) } else { 1 };
        let results: Vec<Id> = (0..count).map(|_| self.result(Ty::I32)).collect();
        self.push(Kind::Subgroup(Subgroup { results: results.clone(), op, operands }));
        results
    }

    /// An operation on matrices that gives a `ty`. The module must have a subgroup size.
    pub fn matrix(&mut self, ty: Ty, op: MatrixOp, operands: Vec<Id>, address: Option<Address>) -> Id {
        let result = self.result(ty);
        self.push(Kind::Matrix(Matrix { result: Some(result), op, operands, address }));
        result
    }

    /// A barrier that orders all memory.
    pub fn barrier(&mut self, scope: BarrierScope) {
        self.push(Kind::Barrier(Barrier { scope, device_memory: true }));
    }

    /// Whether the open blocks have checked that `left < right`.
    pub fn checked_less(&self, left: Id, right: Id) -> bool {
        let less = self.available.get(&(Ty::Bool, Def::Binary { op: BinaryOp::ULt, left, right }));
        less.is_some_and(|condition| self.checked.contains(condition))
    }

    /// Notes that a condition has been checked, without adding a statement.
    pub fn note_check(&mut self, condition: Id) {
        if self.checked.insert(condition) {
            self.forget_at_end(Learnt::Checked(condition));
        }
    }

    /// Whether a check of this condition could be the first to fail.
    pub fn needs_check(&self, condition: Id) -> bool {
        self.known(condition) != Some(1) && !self.checked.contains(&condition)
    }

    /// Adds a check, if it is needed.
    pub fn check(&mut self, condition: Id, message: MessageId, words: Vec<Id>) {
        if self.needs_check(condition) {
            self.note_check(condition);
            self.push(Kind::Check(Check { condition, message, words }));
        }
    }

    /// Adds an `if`. Where one arm never gets to its end, what follows knows the condition.
    pub fn push_if(&mut self, condition: Id, arms: [Block; 2], exit: Join) {
        let [then_stays, otherwise_stays] = arms.each_ref().map(|arm| arm.jumps_to(exit.label) > 0);
        self.push(Kind::If(If { condition, arms: Box::new(arms), exit }));
        if then_stays != otherwise_stays {
            self.assume(condition, then_stays);
        }
    }

    /// Runs `body` where `condition` holds. Its results are zero elsewhere.
    pub fn when(&mut self, condition: Id, body: impl FnOnce(&mut Self) -> Vec<Id>) -> Vec<Id> {
        if self.known(condition) == Some(1) {
            return body(self);
        }
        let label = self.label();
        self.begin();
        let args = body(self);
        let types: Vec<Ty> = args.iter().map(|&id| self.ty(id)).collect();
        let zeros = types.iter().map(|&ty| self.constant(ty, 0)).collect();
        if self.known(condition) == Some(0) {
            self.end(Jump::default());
            return zeros;
        }
        let params: Vec<Id> = types.iter().map(|&ty| self.result(ty)).collect();
        let arms = [self.end(Jump { label, args }), Block::empty(Jump { label, args: zeros })];
        self.push_if(condition, arms, Join { label, params: params.clone() });
        params
    }

    /// Whether both arms of an `if` that ends at `label` are cheap and harmless to run always.
    pub fn can_speculate(&self, arms: &[Block; 2], label: Label) -> bool {
        let is_harmless = |statement: &Statement| match statement.kind {
            Kind::Let(id) => {
                !matches!(self.def(id), Def::Binary { op: BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem, .. })
            }
            Kind::Check(_) => true,
            _ => false,
        };
        arms[0].statements.len() + arms[1].statements.len() <= SPECULATION_LIMIT
            && arms.iter().all(|arm| arm.jump.label == label && arm.statements.iter().all(is_harmless))
    }

    /// Runs both arms, with each check limited to the invocations that would have reached it.
    pub fn speculate(&mut self, condition: Id, arms: [Block; 2]) {
        let skipped = [self.not(condition), condition];
        for (arm, skipped) in arms.into_iter().zip(skipped) {
            for mut statement in arm.statements {
                if let Kind::Check(check) = &mut statement.kind {
                    // This is not folded, because bounds that were derived inside the arm do not hold out here.
                    let def = Def::Binary { op: BinaryOp::Or, left: skipped, right: check.condition };
                    check.condition = self.module.values.push(Value { ty: Ty::Bool, def, bounds: Bounds::up_to(1) });
                    self.push(Kind::Let(check.condition));
                }
                self.splice([statement]);
            }
        }
    }
}
