//! Statements and control flow.
//!
//! SPIR-V can only leave the innermost loop. A construct that is left early becomes a loop that
//! runs once, and a jump across several loops names its target in a variable on the way.

use rspirv::spirv::{LoopControl, Op, StorageClass, Word};

use super::emitter::{Emitter, OpenLoop};
use crate::ir::{Block, Id, If, Join, Jump, Kind, Label, Loop, Scope, Ty};

/// A scope with more exits is kept flat on a driver that limits nesting.
const MAX_NESTED_EXITS: usize = 8;

impl Emitter<'_> {
    pub(super) fn body(&mut self) {
        let body = &self.module.body;
        // Mesa nests all that follows a return in a branch, so where nesting is short, ending early is a break.
        if self.target.bugs.max_nesting.is_some() && body.leaves_early(Label::END) {
            self.scope(body, Label::END);
        } else {
            self.statements(body);
        }
    }

    fn statements(&mut self, block: &Block) {
        for statement in &block.statements {
            statement.kind.joins().for_each(|join| self.declare(join));
            match &statement.kind {
                Kind::Let(id) => self.define(*id, |emitter| emitter.compute(*id)),
                Kind::Load(load) => self.load(load),
                Kind::Store(store) => self.store(store),
                Kind::Prefetch(address) => self.prefetch(address),
                Kind::Atomic(atomic) => self.define(atomic.result, |emitter| emitter.atomic(atomic)),
                Kind::Subgroup(subgroup) => self.subgroup(subgroup),
                Kind::Matrix(matrix) => self.matrix(matrix),
                Kind::Barrier(barrier) => self.barrier(*barrier),
                Kind::Check(_) => unreachable!("a lowered module has no checks"),
                Kind::If(branch @ If { arms, exit, .. }) if arms.iter().any(|arm| arm.leaves_early(exit.label)) => {
                    self.repeat(None, exit.label, |emitter| {
                        emitter.branch(branch);
                        emitter.go_to(exit.label);
                    });
                }
                Kind::If(branch) => self.branch(branch),
                Kind::Scope(Scope { body, exit }) => self.scope(body, exit.label),
                Kind::Loop(Loop { head, initial, body, exit }) => {
                    self.pass(head.label, initial);
                    self.repeat(Some((head.label, self.loop_control(body))), exit.label, |emitter| {
                        emitter.arrive(head);
                        if emitter.endangers_results(exit) {
                            emitter.idle_exit(exit);
                        }
                        emitter.block(body, None);
                    });
                }
            }
            statement.kind.exit().into_iter().for_each(|exit| self.arrive(exit));
        }
    }

    fn scope(&mut self, body: &Block, exit: Label) {
        if self.target.bugs.max_nesting.is_none() || body.jumps_to(exit) <= MAX_NESTED_EXITS {
            return self.repeat(None, exit, |emitter| emitter.block(body, None));
        }
        // Mesa turns a loop that ends in a break into branches, nested once for each exit. So the
        // last break gets a condition that the driver cannot tell is always true.
        self.repeat(None, exit, |emitter| {
            emitter.statements(body);
            emitter.pass(body.jump.label, &body.jump.args);
            let always = emitter.opaque_true();
            let [leave, stay] = [(); 2].map(|()| emitter.out.id());
            emitter.out.choose(always, leave, stay, stay);
            emitter.out.start_block(leave);
            emitter.go_to(body.jump.label);
            emitter.out.start_block(stay);
            emitter.out.branch(emitter.flow.loops.last().expect("the loop is open").next);
        });
    }

    /// `falls` is a label that the block reaches by branching to the given merge block.
    fn block(&mut self, block: &Block, falls: Option<(Label, Word)>) {
        self.statements(block);
        let Jump { label, args } = &block.jump;
        self.pass(*label, args);
        match falls {
            Some((own, merge)) if own == *label => self.out.branch(merge),
            _ if *label == Label::END && self.target.bugs.max_nesting.is_none() => self.out.end_invocation(),
            _ => self.go_to(*label),
        }
    }

    fn declare(&mut self, join: &Join) {
        let variables =
            join.params.iter().map(|&id| self.out.variable(StorageClass::Function, self.module.ty(id), None));
        self.flow.variables.insert(join.label, variables.collect());
    }

    fn pass(&mut self, label: Label, args: &[Id]) {
        for (index, &arg) in args.iter().enumerate() {
            let value = self.hidden_limit(arg);
            self.out.effect(Op::Store, &[self.flow.variables[&label][index], value], &[]);
        }
    }

    fn arrive(&mut self, join: &Join) {
        for (index, &param) in join.params.iter().enumerate() {
            let variable = self.flow.variables[&join.label][index];
            self.define(param, |emitter| emitter.out.op(Op::Load, emitter.module.ty(param), &[variable]));
        }
    }

    fn branch(&mut self, If { condition, arms, exit }: &If) {
        let starts = [self.out.id(), self.out.id()];
        let merge = self.out.id();
        self.out.choose(self.value(*condition), starts[0], starts[1], merge);
        for (arm, start) in arms.iter().zip(starts) {
            self.out.start_block(start);
            self.block(arm, Some((exit.label, merge)));
        }
        self.out.start_block(merge);
    }

    /// A loop with this head and hint, or without them one that runs once.
    fn repeat(&mut self, again: Option<(Label, LoopControl)>, exit: Label, body: impl FnOnce(&mut Self)) {
        let (head, control) = again.unzip();
        let [header, start, next, merge] = [(); 4].map(|()| self.out.id());
        self.out.branch(header);
        self.out.start_block(header);
        self.out.effect(Op::LoopMerge, &[merge, next], &[control.unwrap_or(LoopControl::NONE).into()]);
        self.out.branch(start);
        self.out.start_block(start);
        self.flow.loops.push(OpenLoop { head, exit, next, merge, crossed: Vec::new() });
        body(self);
        let crossed = self.flow.loops.pop().map_or(Vec::new(), |done| done.crossed);
        self.out.start_block(next);
        self.out.branch(header);
        self.out.start_block(merge);
        for label in crossed {
            let variable = self.escape();
            let wanted = self.out.word(label.raw() + 1);
            let heading = self.out.op(Op::Load, Ty::I32, &[variable]);
            let matches = self.out.op(Op::IEqual, Ty::Bool, &[heading, wanted]);
            let onward = self.out.id();
            let rest = self.out.id();
            self.out.choose(matches, onward, rest, rest);
            self.out.start_block(onward);
            self.set_escape(0);
            self.go_to(label);
            self.out.start_block(rest);
        }
    }

    fn escape(&mut self) -> Word {
        *self.flow.escape.get_or_insert_with(|| {
            let zero = self.out.word(0);
            self.out.variable(StorageClass::Function, Ty::I32, Some(zero))
        })
    }

    fn set_escape(&mut self, label: u32) {
        let operands = [self.escape(), self.out.word(label)];
        self.out.effect(Op::Store, &operands, &[]);
    }

    pub(super) fn go_to(&mut self, label: Label) {
        let innermost = self.flow.loops.last_mut().expect("a construct that is left early is a loop");
        let continues = innermost.head == Some(label);
        let target = if continues { innermost.next } else { innermost.merge };
        if !continues && innermost.exit != label {
            if !innermost.crossed.contains(&label) {
                innermost.crossed.push(label);
            }
            self.set_escape(label.raw() + 1);
        }
        self.out.branch(target);
    }
}
