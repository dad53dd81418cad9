//! Blocks, branches and loops.

use cranelift_codegen::ir::{self, BlockArg, InstBuilder};
use cranelift_frontend::FunctionBuilder;
use ka_core::ir::{BarrierScope, Block, Id, If, Join, Kind, Label, Loop, Scope, Space};
use ka_core::signature::FAULT_CLAIM;

use super::translator::{Translator, is_meeting, type_of};

impl<'a> Translator<'a> {
    pub fn translate(mut self) -> FunctionBuilder<'a> {
        let turns = self.start_turns();
        let end = Join::at(Label::END);
        self.declare(&end);
        self.block(&self.module.body);
        self.enter(&end);
        self.finish_turns(&turns);
        self.out.seal_all_blocks();
        self.out
    }

    fn declare(&mut self, join: &Join) {
        let block = self.new_block();
        for &param in &join.params {
            self.out.append_block_param(block, type_of(self.module.ty(param)));
        }
        self.labels[join.label] = Some(block);
    }

    fn target(&self, label: Label) -> ir::Block {
        self.labels[label].expect("a jump goes to an enclosing construct")
    }

    fn enter(&mut self, join: &Join) {
        let block = self.target(join.label);
        self.out.switch_to_block(block);
        for (index, &param) in join.params.iter().enumerate() {
            self.define(param, self.out.block_params(block)[index]);
        }
    }

    fn arguments(&mut self, args: &[Id]) -> Vec<BlockArg> {
        args.iter().map(|&id| self.value(id).into()).collect()
    }

    fn jump(&mut self, label: Label, args: &[Id]) {
        let args = self.arguments(args);
        let target = self.target(label);
        self.out.ins().jump(target, &args);
    }

    fn block(&mut self, block: &Block) {
        block.statements.iter().for_each(|statement| self.statement(&statement.kind));
        self.jump(block.jump.label, &block.jump.args);
    }

    fn statement(&mut self, kind: &Kind) {
        kind.joins().for_each(|join| self.declare(join));
        match kind {
            Kind::Let(id) => {
                let value = self.compute(*id);
                self.define(*id, value);
            }
            Kind::Load(load) => self.load(load),
            Kind::Store(store) => self.store(store),
            Kind::Atomic(atomic) => self.atomic(atomic),
            Kind::Subgroup(subgroup) => self.subgroup(subgroup),
            Kind::Barrier(barrier) if is_meeting(kind) => self.meet(barrier.scope == BarrierScope::Subgroup),
            Kind::Barrier(barrier) if barrier.scope == BarrierScope::Fence => drop(self.out.ins().fence()),
            Kind::Barrier(_) | Kind::Prefetch(_) => {}
            Kind::Check(_) | Kind::Matrix(_) => unreachable!("lowering for the CPU leaves no checks or matrices"),
            Kind::If(branch) => self.branch(branch),
            Kind::Scope(Scope { body, .. }) => self.block(body),
            Kind::Loop(Loop { head, initial, body, .. }) => {
                self.jump(head.label, initial);
                // A later pass comes after the body's meetings.
                self.stretch += u32::from(self.frame.is_per_lane && body.any(&is_meeting));
                self.enter(head);
                self.block(body);
            }
        }
        kind.exit().into_iter().for_each(|exit| self.enter(exit));
    }

    fn branch(&mut self, If { condition, arms, .. }: &If) {
        let condition = self.value(*condition);
        // An empty arm needs no block of its own.
        let [(then, then_args), (otherwise, other_args)] = arms.each_ref().map(|arm| match arm.statements.is_empty() {
            true => (self.target(arm.jump.label), self.arguments(&arm.jump.args)),
            false => (self.new_block(), Vec::new()),
        });
        self.out.ins().brif(condition, then, &then_args, otherwise, &other_args);
        let was_cold = self.is_cold;
        for (arm, block) in arms.iter().zip([then, otherwise]).filter(|(arm, _)| !arm.statements.is_empty()) {
            if self.reports_a_fault(arm) {
                self.out.set_cold_block(block);
                self.is_cold = true;
            }
            self.out.switch_to_block(block);
            self.block(arm);
            self.is_cold = was_cold;
        }
    }

    fn reports_a_fault(&self, arm: &Block) -> bool {
        let is_claim =
            |memory| matches!(self.module.space(memory), Space::Buffer(buffer) if buffer.index == FAULT_CLAIM);
        arm.statements
            .iter()
            .any(|statement| matches!(&statement.kind, Kind::Atomic(atomic) if is_claim(atomic.address.memory)))
    }
}
