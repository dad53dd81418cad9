//! Statements, and the constructs that hold them.

use ka_core::ir::BinaryOp::{Add, SLt, ULt, URem};
use ka_core::ir::{Block, Id, Join, Jump, Ty};

use super::state::{Frame, Generator};

const MAX_DEPTH: usize = 4;

impl Generator {
    /// The whole kernel. One whose invocations work alone has a range, which may end inside a workgroup.
    pub fn kernel(&mut self) {
        let is_uniform = self.style.barriers || self.style.subgroups;
        let all = self.launch.groups * self.sketch.module.group_size;
        let len = if is_uniform { all } else { all - self.rng.u32(..4) };
        let len = self.sketch.param(self.launch.add_param(len), i32::MAX as u32);
        let in_range = self.sketch.binary(ULt, self.global, len);
        let exit = self.sketch.join(&[]);
        let body = self.block(Frame { exit: exit.clone(), head: None, is_uniform }, |generator| {
            if generator.style.local_arrays {
                generator.new_local_array();
            }
            while generator.fuel > 0 {
                generator.statement();
            }
            generator.load_own();
            generator.access_run(true);
            Jump::to(exit.label)
        });
        if is_uniform {
            self.sketch.module.cooperative = true;
            self.sketch.module.grouped = true;
            self.sketch.push_scope(body, exit);
        } else {
            self.sketch.push_if(in_range, [body, Block::empty(Jump::to(exit.label))], exit);
        }
    }

    /// A block inside a construct. What it declares ends with it.
    fn block(&mut self, frame: Frame, contents: impl FnOnce(&mut Self) -> Jump) -> Block {
        let variables = self.variables.len();
        let local_arrays = self.local_arrays.len();
        self.frames.push(frame);
        self.sketch.begin();
        let jump = contents(self);
        self.frames.pop();
        self.variables.truncate(variables);
        self.local_arrays.truncate(local_arrays);
        self.sketch.end(jump)
    }

    fn statements(&mut self) {
        for _ in 0..self.rng.u32(..5).min(self.fuel) {
            self.statement();
        }
    }

    fn statement(&mut self) {
        self.fuel = self.fuel.saturating_sub(1);
        let may_nest = self.frames.len() < MAX_DEPTH;
        match self.rng.u32(..27) {
            0 | 1 => self.load_input(),
            2 => self.load_guarded(),
            3 => self.load_neighbours(),
            4 => self.load_own(),
            5 | 6 => self.store_own(),
            7 => self.access_run(true),
            8 => self.access_run(false),
            9 if self.chance(40) => self.copy_run(),
            9 => self.count(),
            10 => self.assertion(),
            11 if self.style.local_arrays => self.new_local_array(),
            12 | 13 if self.style.barriers && self.is_converged() => self.exchange(),
            14 if self.style.subgroups && self.is_converged() => self.subgroup_operation(),
            15 if may_nest && self.chance(4) => self.chain(40),
            15..=17 if may_nest => self.branch(),
            18 if may_nest && self.style.early_exits => self.scope(),
            19 | 20 if may_nest && self.style.loops => self.repeat(),
            22.. => self.index_arithmetic(),
            _ => {
                let uniform = self.chance(30);
                let value = self.word(2, uniform);
                self.declare(value, uniform);
            }
        }
    }

    fn new_exit(&mut self) -> Join {
        let types = vec![Ty::I32; self.rng.usize(..3)];
        self.sketch.join(&types)
    }

    fn arguments(&mut self, count: usize) -> Vec<Id> {
        (0..count).map(|_| self.shallow_word(2, false)).collect()
    }

    /// A jump to the exit of the frame at `depth`, or with `again` to its head if it has one.
    fn jump_to(&mut self, depth: usize, again: bool) -> Jump {
        let frame = &self.frames[depth];
        if let Some((head, counter)) = frame.head.clone().filter(|_| again) {
            return Jump { label: head.label, args: [vec![counter], self.steps(&head.params[1..])].concat() };
        }
        let exit = frame.exit.clone();
        Jump { label: exit.label, args: self.arguments(exit.params.len()) }
    }

    /// The jump that ends an arm. Only a whole workgroup may leave a uniform construct early.
    fn arm_end(&mut self) -> Jump {
        let innermost = self.frames.len() - 1;
        if !self.style.early_exits || self.chance(70) {
            return self.jump_to(innermost, false);
        }
        let outermost = self.frames.iter().position(|frame| !frame.is_uniform).unwrap_or(0);
        let depth = self.rng.usize(outermost..=innermost);
        let again = self.rng.bool();
        self.jump_to(depth, again)
    }

    /// Decides whether a new construct is uniform.
    fn stays_converged(&mut self) -> bool {
        self.is_converged() && self.rng.bool()
    }

    fn declare_results(&mut self, exit: &Join) {
        exit.params.iter().for_each(|&id| self.declare(id, false));
    }

    fn branch(&mut self) {
        let is_uniform = self.stays_converged();
        let uniform_condition = is_uniform || self.chance(20);
        let is_of_indices = !uniform_condition && self.rng.bool();
        let condition = if is_of_indices { self.index_condition() } else { self.condition(1, uniform_condition) };
        let exit = self.new_exit();
        let arms = [(); 2].map(|()| {
            self.block(Frame { exit: exit.clone(), head: None, is_uniform }, |generator| {
                generator.statements();
                generator.arm_end()
            })
        });
        self.declare_results(&exit);
        self.sketch.push_if(condition, arms, exit);
    }

    /// A chain of `else if`, as a large `match` gives.
    fn chain(&mut self, length: u32) {
        let condition = self.condition(0, false);
        let exit = self.new_exit();
        let goes_on = self.rng.usize(..2);
        let arms = [0, 1].map(|arm| {
            self.block(Frame { exit: exit.clone(), head: None, is_uniform: false }, |generator| {
                if arm != goes_on || length == 0 {
                    return generator.arm_end();
                }
                generator.chain(length - 1);
                let args = exit.params.iter().map(|_| generator.leaf(false)).collect();
                Jump { label: exit.label, args }
            })
        });
        self.declare_results(&exit);
        self.sketch.push_if(condition, arms, exit);
    }

    fn scope(&mut self) {
        let is_uniform = self.stays_converged();
        let exit = self.new_exit();
        let body = self.block(Frame { exit: exit.clone(), head: None, is_uniform }, |generator| {
            generator.statements();
            generator.arm_end()
        });
        self.declare_results(&exit);
        self.sketch.push_scope(body, exit);
    }

    /// What a search does with a hit: it loads, stores and leaves the loop at `depth`.
    fn leave_with_a_load(&mut self, depth: usize) {
        let condition = self.condition(1, false);
        let exit = self.sketch.join(&[]);
        let arm = self.block(Frame { exit: exit.clone(), head: None, is_uniform: false }, |generator| {
            generator.load_input();
            generator.store_own();
            generator.jump_to(depth, false)
        });
        self.sketch.push_if(condition, [arm, Block::empty(Jump::to(exit.label))], exit);
    }

    /// A counted loop. Where the program takes a risk, only a failing check ends it.
    fn repeat(&mut self) {
        let is_uniform = self.stays_converged();
        let uniform_count = is_uniform || self.chance(30);
        let is_fixed = self.chance(20);
        let is_long = self.chance(30);
        let [start, end] = [3, if is_long { 19 } else { 7 }].map(|limit| {
            let any = if is_fixed { self.sketch.word(self.rng.u32(..)) } else { self.leaf(uniform_count) };
            self.sketch.binary_with(URem, any, limit)
        });
        let step = self.rng.choice([1, 1, 1, 2, 3]).unwrap();
        let compare = self.rng.choice([ULt, ULt, SLt]).unwrap();
        let carried = self.rng.usize(..3);
        let initial = [vec![start], self.arguments(carried)].concat();
        let head = self.sketch.join(&vec![Ty::I32; initial.len()]);
        let exit = self.new_exit();
        let body = self.block(Frame { exit: exit.clone(), head: None, is_uniform }, |generator| {
            let depth = generator.frames.len() - 1;
            let counter = head.params[0];
            head.params[1..].iter().for_each(|&id| generator.declare(id, false));
            generator.declare(counter, is_uniform);
            let goes_on = generator.sketch.binary(compare, counter, end);
            if generator.chance(generator.style.risk / 4) {
                generator.sketch.check(goes_on, vec![counter]);
            } else {
                let Jump { label, args } = generator.jump_to(depth, false);
                generator.sketch.leave_unless(goes_on, label, args);
            }
            let next = generator.sketch.binary_with(Add, counter, step);
            generator.frames[depth].head = Some((head.clone(), next));
            generator.statements();
            if !is_uniform && generator.chance(25) {
                generator.leave_with_a_load(depth);
            }
            generator.jump_to(depth, true)
        });
        self.declare_results(&exit);
        self.sketch.push_loop(head, initial, body, exit);
    }
}
