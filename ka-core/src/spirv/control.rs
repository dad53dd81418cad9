//! Statements and control flow.
//!
//! SPIR-V can only leave the innermost loop. A construct that is left early becomes a loop that
//! runs once, and a jump across several loops names its target in a variable on the way.

use super::instruction::Operand;
use rustc_hash::FxHashMap;
use spirv::{LoopControl, Op, SelectionControl, StorageClass, Word};

use super::Emitter;
use crate::ir::{Block, Id, Join, Jump, Kind, Label, Ty};

#[derive(Default)]
pub(super) struct Flow {
    loops: Vec<Loop>,
    /// The variables that carry the arguments of jumps to each label.
    variables: FxHashMap<Label, Vec<Word>>,
    /// Holds the label that a jump across loops is heading for, else 0.
    escape: Option<Word>,
}

struct Loop {
    head: Option<Label>,
    exit: Label,
    next: Word,
    merge: Word,
    /// The labels further out that jumps inside are heading for.
    crossed: Vec<Label>,
}

impl Emitter<'_> {
    pub(super) fn statements(&mut self, block: &Block) {
        for statement in &block.statements {
            match &statement.kind {
                Kind::Let(id) => self.define(*id, |emitter| emitter.compute(*id)),
                Kind::Load(results, address, bytes) => self.load(results, address, *bytes),
                Kind::Store(values, address, bytes) => self.store(values, address, *bytes),
                Kind::Atomic(result, op, args, address, order) => {
                    self.define(*result, |emitter| emitter.atomic(*result, *op, args, address, *order))
                }
                Kind::Subgroup(results, op, args) => self.subgroup(results, *op, args),
                Kind::Barrier(scope, device) => self.barrier(*scope, *device),
                Kind::Check(..) => unreachable!("lowering removes checks"),
                Kind::If(condition, arms, exit) => {
                    self.declare(exit);
                    let ends_arm = |arm: &Block| arm.jumps_to(exit.label) == usize::from(arm.jump.label == exit.label);
                    if arms.iter().all(ends_arm) {
                        self.branch(*condition, arms, exit.label);
                    } else {
                        self.repeat(None, exit.label, |emitter| {
                            emitter.branch(*condition, arms, exit.label);
                            emitter.go_to(exit.label);
                        });
                    }
                    self.arrive(exit);
                }
                Kind::Scope(body, exit) => {
                    self.declare(exit);
                    self.repeat(None, exit.label, |emitter| emitter.block(body, None));
                    self.arrive(exit);
                }
                Kind::Loop(head, first, body, exit) => {
                    self.declare(head);
                    self.declare(exit);
                    self.pass(head.label, first);
                    self.repeat(Some(head.label), exit.label, |emitter| {
                        emitter.arrive(head);
                        emitter.block(body, None);
                    });
                    self.arrive(exit);
                }
            }
        }
    }

    /// `falls` is a label that the block reaches by branching to the given merge block.
    fn block(&mut self, block: &Block, falls: Option<(Label, Word)>) {
        self.statements(block);
        let Jump { label, args } = &block.jump;
        self.pass(*label, args);
        match falls {
            Some((own, merge)) if own == *label => self.out.effect(Op::Branch, &[merge], &[]),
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
            self.out.effect(Op::Store, &[self.flow.variables[&label][index], self.value(arg)], &[]);
        }
    }

    fn arrive(&mut self, join: &Join) {
        for (index, &param) in join.params.iter().enumerate() {
            let variable = self.flow.variables[&join.label][index];
            self.define(param, |emitter| emitter.out.op(Op::Load, emitter.module.ty(param), &[variable]));
        }
    }

    pub(super) fn select(&mut self, condition: Word, then: Word, otherwise: Word, merge: Word) {
        self.out.effect(Op::SelectionMerge, &[merge], &[Operand::SelectionControl(SelectionControl::NONE)]);
        self.out.effect(Op::BranchConditional, &[condition, then, otherwise], &[]);
    }

    fn branch(&mut self, condition: Id, arms: &[Block; 2], exit: Label) {
        let (starts, merge) = ([self.out.id(), self.out.id()], self.out.id());
        self.select(self.value(condition), starts[0], starts[1], merge);
        for (arm, start) in arms.iter().zip(starts) {
            self.out.start_block(start);
            self.block(arm, Some((exit, merge)));
        }
        self.out.start_block(merge);
    }

    fn repeat(&mut self, head: Option<Label>, exit: Label, body: impl FnOnce(&mut Self)) {
        let [header, start, next, merge] = [(); 4].map(|()| self.out.id());
        self.out.effect(Op::Branch, &[header], &[]);
        self.out.start_block(header);
        self.out.effect(Op::LoopMerge, &[merge, next], &[Operand::LoopControl(LoopControl::NONE)]);
        self.out.effect(Op::Branch, &[start], &[]);
        self.out.start_block(start);
        self.flow.loops.push(Loop { head, exit, next, merge, crossed: Vec::new() });
        body(self);
        let crossed = self.flow.loops.pop().map_or(Vec::new(), |done| done.crossed);
        self.out.start_block(next);
        self.out.effect(Op::Branch, &[header], &[]);
        self.out.start_block(merge);
        for label in crossed {
            let (variable, wanted) = (self.escape(), self.out.word(label.0));
            let heading = self.out.op(Op::Load, Ty::I32, &[variable]);
            let matches = self.out.op(Op::IEqual, Ty::Bool, &[heading, wanted]);
            let (onward, rest) = (self.out.id(), self.out.id());
            self.select(matches, onward, rest, rest);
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

    fn go_to(&mut self, label: Label) {
        let innermost = self.flow.loops.last_mut().expect("a construct that is left early is a loop");
        let continues = innermost.head == Some(label);
        let target = if continues { innermost.next } else { innermost.merge };
        if !continues && innermost.exit != label {
            if !innermost.crossed.contains(&label) {
                innermost.crossed.push(label);
            }
            self.set_escape(label.0);
        }
        self.out.effect(Op::Branch, &[target], &[]);
    }
}
