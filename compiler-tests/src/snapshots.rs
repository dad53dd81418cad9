//! A small module before and after each pass. `UPDATE_EXPECT=1` rewrites the files in `snapshots`.

use expect_test::expect_file;
use ka_core::driver::Driver;
use ka_core::ir::BinaryOp::{Add, And, Mul, Or, UDiv, ULt};
use ka_core::ir::{
    Address, AtomicOp, BarrierScope, Block, BufferSpace, Builtin, Def, Id, Jump, Lowered, MemoryId, MemoryOrder,
    Module, Space, Ty, validate,
};
use ka_core::passes::{self, Pass};
use ka_core::spirv;
use ka_core::target::{Engine, Target};

use crate::sketch::{Sketch, element};

/// A kernel of the form `fn(input: &[u32], output: &mut [u32])`.
struct Kernel {
    sketch: Sketch,
    input: MemoryId,
    output: MemoryId,
    len: Id,
    local: Id,
}

impl Kernel {
    fn new() -> Self {
        let mut sketch = Sketch::new(64);
        Self {
            input: sketch.buffer(3),
            output: sketch.buffer(4),
            len: sketch.param(2, i32::MAX as u32),
            local: sketch.local_index(),
            sketch,
        }
    }

    fn read(&mut self, index: Id) -> Id {
        self.sketch.load(element(self.input, index, 4, self.len), 4)
    }

    fn write(&mut self, index: Id, value: Id) {
        self.sketch.store(value, element(self.output, index, 4, self.len), 4);
    }

    /// Passes `value` to the group's first invocation through a new shared array.
    fn share(&mut self, value: Id, zeroed: bool) -> Id {
        let array = self.sketch.memory(Space::Shared { zeroed }, 256);
        let len = self.sketch.word(64);
        self.sketch.store(value, element(array, self.local, 4, len), 4);
        self.sketch.barrier(BarrierScope::Workgroup);
        self.sketch.load(Address::fixed(array, 0), 4)
    }

    /// Runs every pass. Also returns the module before and after the first run of each.
    fn compile(self, target: &Target) -> (Lowered, Vec<(Pass, String)>) {
        let module = self.sketch.finish();
        let mut before = module.to_string();
        let mut steps = Vec::new();
        let mut observe = |pass, after: &Module| {
            let before = std::mem::replace(&mut before, after.to_string());
            steps.push((pass, format!("== before\n{before}\n== after {pass:?}\n{after}")));
            validate(after)
        };
        let optimized = passes::optimize(module, &mut observe).unwrap();
        let checked = passes::check(optimized, &target.capabilities).unwrap();
        (passes::lower(checked, 5, target, &mut observe).unwrap(), steps)
    }

    fn expect_pass(self, pass: Pass, name: &str) {
        self.expect_pass_for(Driver::Amd.target(), pass, name);
    }

    fn expect_pass_for(self, target: Target, pass: Pass, name: &str) {
        let (_, steps) = self.compile(&target);
        let (_, text) = steps.into_iter().find(|(step, _)| *step == pass).expect("the pass runs");
        expect_file![format!("../snapshots/{name}.txt")].assert_eq(&text);
    }
}

#[test]
fn dead_code_goes_with_the_stores_and_branches_that_only_feed_it() {
    let mut kernel = Kernel::new();
    let value = kernel.read(kernel.local);
    let unread = kernel.sketch.memory(Space::Private, 4);
    let is_small = kernel.sketch.binary_with(ULt, value, 9);
    kernel.sketch.when(is_small, |sketch| sketch.store(value, Address::fixed(unread, 0), 4));
    kernel.write(kernel.local, kernel.local);
    kernel.expect_pass(Pass::DeadCode, "dead_code");
}

#[test]
fn a_long_chain_of_branches_becomes_a_sequence() {
    fn chain(kernel: &mut Kernel, arm: u32) -> Id {
        let own = kernel.sketch.word(arm);
        if arm == 34 {
            return own;
        }
        let is_it = kernel.sketch.binary(ka_core::ir::BinaryOp::Eq, kernel.local, own);
        let exit = kernel.sketch.join(&[Ty::I32]);
        let result = exit.params[0];
        kernel.sketch.begin();
        let rest = chain(kernel, arm + 1);
        let otherwise = kernel.sketch.end(Jump { label: exit.label, args: vec![rest] });
        kernel.sketch.push_if(is_it, [Block::empty(Jump { label: exit.label, args: vec![own] }), otherwise], exit);
        result
    }
    let mut kernel = Kernel::new();
    let value = chain(&mut kernel, 0);
    kernel.write(kernel.local, value);
    kernel.expect_pass(Pass::Flatten, "flatten");
}

#[test]
fn an_early_exit_becomes_an_else() {
    let mut kernel = Kernel::new();
    let inside = kernel.sketch.binary(ULt, kernel.local, kernel.len);
    let exit = kernel.sketch.join(&[]);
    kernel.sketch.begin();
    kernel.sketch.leave_unless(inside, exit.label, Vec::new());
    kernel.write(kernel.local, kernel.local);
    let body = kernel.sketch.end(Jump::to(exit.label));
    kernel.sketch.push_scope(body, exit);
    kernel.expect_pass(Pass::Structure, "structure");
}

#[test]
fn simplifying_folds_drops_proven_checks_and_makes_selects() {
    let mut kernel = Kernel::new();
    let eighth = kernel.sketch.binary_with(UDiv, kernel.local, 8);
    let eight = kernel.sketch.word(8);
    kernel.sketch.check_index(eighth, eight);
    let is_first = kernel.sketch.binary_with(ULt, eighth, 1);
    let exit = kernel.sketch.join(&[Ty::I32]);
    let arms = [kernel.len, eighth].map(|value| Block::empty(Jump { label: exit.label, args: vec![value] }));
    let chosen = exit.params[0];
    kernel.sketch.push_if(is_first, arms, exit);
    kernel.write(kernel.local, chosen);
    kernel.expect_pass(Pass::Simplify, "simplify");
}

#[test]
fn checks_share_one_test() {
    let mut kernel = Kernel::new();
    kernel.sketch.check_index(kernel.local, kernel.len);
    let value = kernel.read(kernel.local);
    kernel.write(kernel.local, value);
    kernel.expect_pass(Pass::Faults, "faults");
}

#[test]
fn a_run_of_checks_is_tested_once_before_it_starts() {
    let mut kernel = Kernel::new();
    kernel.sketch.barrier(BarrierScope::Workgroup);
    for step in 1..=4 {
        let index = kernel.sketch.binary_with(Add, kernel.local, 64 * step);
        kernel.sketch.check_index(index, kernel.len);
        let value = kernel.read(index);
        kernel.write(index, value);
    }
    kernel.expect_pass(Pass::Pretest, "pretest");
}

#[test]
fn a_fault_ends_a_loop() {
    let mut kernel = Kernel::new();
    let head = kernel.sketch.join(&[Ty::I32]);
    let exit = kernel.sketch.join(&[]);
    let node = head.params[0];
    kernel.sketch.begin();
    kernel.sketch.check_index(node, kernel.len);
    let parent = kernel.read(node);
    let goes_on = kernel.sketch.binary(ULt, parent, node);
    kernel.sketch.leave_unless(goes_on, exit.label, Vec::new());
    let body = kernel.sketch.end(Jump { label: head.label, args: vec![parent] });
    kernel.sketch.push_loop(head, vec![kernel.local], body, exit);
    kernel.expect_pass(Pass::Faults, "faults_in_a_loop");
}

/// Sums the input up to `end`.
fn sum_to(end: impl FnOnce(&mut Kernel) -> Id) -> Kernel {
    let mut kernel = Kernel::new();
    let end = end(&mut kernel);
    let head = kernel.sketch.join(&[Ty::I32; 2]);
    let exit = kernel.sketch.join(&[Ty::I32]);
    let [index, sum, total] = [head.params[0], head.params[1], exit.params[0]];
    let zero = kernel.sketch.word(0);
    kernel.sketch.begin();
    let goes_on = kernel.sketch.binary(ULt, index, end);
    kernel.sketch.leave_unless(goes_on, exit.label, vec![sum]);
    kernel.sketch.check_index(index, kernel.len);
    let value = kernel.read(index);
    let args = vec![kernel.sketch.binary_with(Add, index, 1), kernel.sketch.binary(Add, sum, value)];
    let body = kernel.sketch.end(Jump { label: head.label, args });
    kernel.sketch.push_loop(head, vec![zero; 2], body, exit);
    kernel.write(kernel.local, total);
    kernel
}

#[test]
fn a_short_loop_is_written_out() {
    sum_to(|kernel| kernel.sketch.word(2)).expect_pass(Pass::UnrollFully, "unroll_fully");
}

#[test]
fn one_guard_admits_four_passes_with_their_checks() {
    sum_to(|kernel| kernel.read(kernel.local)).expect_pass(Pass::UnrollPartly, "unroll_partly");
}

#[test]
fn a_load_on_the_way_out_of_a_loop_comes_after_it() {
    let mut kernel = Kernel::new();
    let [head, exit] = [(); 2].map(|()| kernel.sketch.join(&[Ty::I32]));
    let [node, found] = [head.params[0], exit.params[0]];
    kernel.sketch.begin();
    let parent = kernel.read(node);
    let is_root = kernel.sketch.binary(ULt, node, parent);
    kernel.sketch.begin();
    let args = vec![kernel.read(parent)];
    let leaving = kernel.sketch.end(Jump { label: exit.label, args });
    let staying = kernel.sketch.join(&[]);
    kernel.sketch.push_if(is_root, [leaving, Block::empty(Jump::to(staying.label))], staying);
    let body = kernel.sketch.end(Jump { label: head.label, args: vec![parent] });
    kernel.sketch.push_loop(head, vec![kernel.local], body, exit);
    kernel.write(kernel.local, found);
    kernel.expect_pass(Pass::SinkExits, "sink_exits");
}

#[test]
fn a_ghost_reaches_the_barrier_and_then_ends() {
    let mut kernel = Kernel::new();
    kernel.sketch.check_index(kernel.local, kernel.len);
    let value = kernel.read(kernel.local);
    let value = kernel.share(value, false);
    kernel.write(kernel.local, value);
    kernel.expect_pass(Pass::Faults, "faults_before_a_barrier");
}

#[test]
fn a_racing_load_that_steers_a_barrier_gets_barriers_around_it() {
    let mut kernel = Kernel::new();
    let count = Address::fixed(kernel.sketch.memory(Space::Shared { zeroed: true }, 4), 0);
    let one = kernel.sketch.word(1);
    kernel.sketch.atomic(AtomicOp::Add, vec![one], count.clone(), MemoryOrder::default());
    let seen = kernel.sketch.atomic(AtomicOp::Load, Vec::new(), count, MemoryOrder::default());
    let is_short = kernel.sketch.binary_with(ULt, seen, 64);
    kernel.sketch.when(is_short, |sketch| sketch.barrier(BarrierScope::Workgroup));
    kernel.expect_pass(Pass::UniformLoads, "uniform_loads");
}

#[test]
fn a_driver_that_limits_loops_is_probed_at_the_end() {
    let mut kernel = Kernel::new();
    let [head, exit] = [(); 2].map(|()| kernel.sketch.join(&[]));
    kernel.sketch.push_loop(head, Vec::new(), Block::empty(Jump::to(exit.label)), exit);
    kernel.expect_pass_for(Driver::Lavapipe22.target(), Pass::LoopLimit, "loop_limit");
}

#[test]
fn the_interpreter_runs_a_waiting_arm_last() {
    let mut kernel = Kernel::new();
    let flag = Address::fixed(kernel.output, 0);
    let is_first = kernel.sketch.binary_with(ULt, kernel.local, 1);
    kernel.sketch.when(is_first, |sketch| {
        let [head, exit] = [(); 2].map(|()| sketch.join(&[]));
        sketch.begin();
        let seen = sketch.atomic(AtomicOp::Load, Vec::new(), flag, MemoryOrder::default());
        let is_clear = sketch.binary_with(ULt, seen, 1);
        sketch.leave_unless(is_clear, exit.label, Vec::new());
        let body = sketch.end(Jump::to(head.label));
        sketch.push_loop(head, Vec::new(), body, exit);
    });
    kernel.expect_pass_for(Target { engine: Engine::Interpreter, ..Driver::Amd.target() }, Pass::Waits, "waits");
}

/// Each invocation copies four neighbouring elements, one after another.
fn copy_of_four() -> Kernel {
    let mut kernel = Kernel::new();
    let first = kernel.sketch.binary_with(Mul, kernel.local, 4);
    for step in 0..4 {
        let index = kernel.sketch.binary_with(Add, first, step);
        let value = kernel.read(index);
        kernel.write(index, value);
    }
    kernel
}

#[test]
fn loads_go_before_stores() {
    copy_of_four().expect_pass(Pass::Schedule, "schedule");
}

#[test]
fn halves_merge_into_words() {
    let mut kernel = Kernel::new();
    kernel.sketch.module.memories[kernel.input].space =
        Space::Buffer(BufferSpace { index: 3, aligned: true, ..BufferSpace::default() });
    let array = kernel.sketch.memory(Space::Shared { zeroed: false }, 512);
    let len = kernel.sketch.word(256);
    let pair = kernel.sketch.binary_with(Mul, kernel.local, 2);
    let indices = [0, 1].map(|step| kernel.sketch.binary_with(Add, pair, step));
    let halves = indices.map(|index| kernel.sketch.load(element(kernel.input, index, 2, kernel.len), 2));
    // The first word is the one that was loaded, and the second has its halves swapped.
    for (start, values) in [(0, halves), (128, [halves[1], halves[0]])] {
        for (index, value) in indices.into_iter().zip(values) {
            let index = kernel.sketch.binary_with(Add, index, start);
            kernel.sketch.store(value, element(array, index, 2, len), 2);
        }
    }
    kernel.expect_pass(Pass::Pack, "pack");
}

#[test]
fn neighbouring_accesses_merge() {
    copy_of_four().expect_pass(Pass::Vectorize, "vectorize");
}

#[test]
fn invocations_interleave() {
    let mut kernel = Kernel::new();
    let group = kernel.sketch.value(Ty::I32, Def::Builtin { builtin: Builtin::Group, max: 1023 });
    let value = kernel.read(group);
    kernel.write(group, value);
    kernel.expect_pass(Pass::Coarsen, "coarsen");
}

#[test]
fn only_a_barrier_between_uses_of_a_written_buffer_orders_device_memory() {
    let mut kernel = Kernel::new();
    let value = kernel.share(kernel.local, false);
    kernel.write(kernel.local, value);
    kernel.sketch.barrier(BarrierScope::Workgroup);
    let first = kernel.sketch.load(Address::fixed(kernel.output, 0), 4);
    kernel.write(kernel.local, first);
    kernel.expect_pass(Pass::Coherence, "coherence");
}

#[test]
fn shared_memory_is_zeroed_first() {
    let mut kernel = Kernel::new();
    let value = kernel.share(kernel.local, true);
    kernel.write(kernel.local, value);
    kernel.expect_pass(Pass::ZeroShared, "zero_shared");
}

#[test]
fn a_large_constant_moves_to_a_buffer() {
    let mut kernel = Kernel::new();
    let table = kernel.sketch.memory(Space::Constant(vec![7; 260]), 260);
    let len = kernel.sketch.word(65);
    let value = kernel.sketch.load(element(table, kernel.local, 4, len), 4);
    kernel.write(kernel.local, value);
    kernel.expect_pass(Pass::Tables, "tables");
}

#[test]
fn shared_arrays_overlap_and_only_dense_plain_constants_are_marked() {
    let mut kernel = Kernel::new();
    for (wrapped, tagged) in [(false, false), (true, false), (false, true)] {
        let buffer = BufferSpace { index: 3, aligned: true, constant: true, wrapped, tagged };
        kernel.sketch.memory(Space::Buffer(buffer), 0);
    }
    let value = (0..3).fold(kernel.local, |value, _| kernel.share(value, false));
    kernel.write(kernel.local, value);
    let (lowered, _) = kernel.compile(&Driver::Amd.target());
    expect_file!["../snapshots/lowered.txt"].assert_eq(&lowered.to_string());
}

#[test]
fn nvidia_gets_uniform_logic_and_narrow_values_hidden() {
    let mut kernel = Kernel::new();
    kernel.sketch.barrier(BarrierScope::Workgroup);
    let byte = kernel.sketch.load(Address::fixed(kernel.input, 0), 1);
    let [a, b] = [byte, kernel.len].map(|value| kernel.sketch.binary_with(ULt, value, 9));
    for op in [And, Or] {
        let holds = kernel.sketch.binary(op, a, b);
        kernel.sketch.when(holds, |sketch| sketch.store(byte, Address::fixed(kernel.output, 0), 1));
    }
    let target = Driver::Nvidia.target();
    let binary = spirv::emit(&kernel.compile(&target).0, &target);
    spirv::validate("test", &binary.words).unwrap();
    let assembly = binary.assembly();
    assert!(!assembly.contains("OpLogical"), "{assembly}");
    expect_file!["../snapshots/nvidia.spvasm"].assert_eq(&assembly);
}
