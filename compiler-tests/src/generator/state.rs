//! What the generator knows at the current point of a program.

use fastrand::Rng;
use ka_core::ir::{BinaryOp, Builtin, Def, Id, Join, MemoryId, Space, Ty};
use ka_core::signature::FIRST_GROUP;
use ka_core::target::Capabilities;

use crate::launch::Launch;
use crate::sketch::Sketch;

/// The words of the output that belong to each invocation.
pub const OWN_WORDS: u32 = 8;

/// What one program may contain. Programs differ in this, so that small and simple ones occur too.
pub struct Style {
    pub loops: bool,
    pub early_exits: bool,
    pub local_arrays: bool,
    pub barriers: bool,
    pub subgroups: bool,
    pub wide: bool,
    /// The chance that a check may fail, in percent.
    pub risk: u32,
}

/// Words in a memory.
#[derive(Clone, Copy)]
pub struct Array {
    pub memory: MemoryId,
    pub len: Id,
}

/// A value that is in scope.
#[derive(Clone, Copy)]
pub struct Variable {
    pub id: Id,
    /// Whether the whole workgroup agrees on it.
    pub is_uniform: bool,
}

/// An enclosing construct.
pub struct Frame {
    pub exit: Join,
    /// For a loop: its head, and the counter that the next pass gets.
    pub head: Option<(Join, Id)>,
    /// Whether the whole workgroup is inside it together, from its start to its end.
    pub is_uniform: bool,
}

pub struct Generator {
    pub rng: Rng,
    pub sketch: Sketch,
    pub launch: Launch,
    pub style: Style,
    /// How many more statements to make.
    pub fuel: u32,
    pub variables: Vec<Variable>,
    pub frames: Vec<Frame>,
    pub local: Id,
    pub global: Id,
    /// They are never written.
    pub inputs: Vec<Array>,
    /// They are fully written before they are read.
    pub local_arrays: Vec<Array>,
    pub output: Array,
    /// They only take atomic additions.
    pub counters: Array,
}

fn buffer(rng: &mut Rng, sketch: &mut Sketch, launch: &mut Launch, len: u32) -> Array {
    let words: Vec<u32> = (0..len).map(|_| rng.u32(..) >> rng.choice([0, 16, 27, 29]).unwrap()).collect();
    let index = launch.add_buffer(bytemuck::cast_slice(&words).to_vec());
    Array { memory: sketch.buffer(index), len: sketch.param(launch.add_param(len), i32::MAX as u32) }
}

impl Generator {
    pub fn new(seed: u64, offered: &Capabilities) -> Self {
        let mut rng = Rng::with_seed(seed);
        let style = Style {
            loops: rng.u32(..4) > 0,
            early_exits: rng.u32(..3) > 0,
            local_arrays: rng.bool(),
            barriers: rng.u32(..3) == 0,
            subgroups: offered.subgroup_size > 1 && rng.u32(..5) == 0,
            wide: offered.int64 && rng.bool(),
            risk: rng.choice([0, 0, 5, 25]).unwrap(),
        };
        let group_size = 2 * offered.subgroup_size.max(4);
        let mut sketch = Sketch::new(group_size);
        sketch.module.subgroup_size = style.subgroups.then_some(offered.subgroup_size);
        let mut launch = Launch::new(rng.u32(1..=5));

        let first = sketch.param(FIRST_GROUP, 1 << 16);
        let group = sketch.value(Ty::I32, Def::Builtin { builtin: Builtin::Group, max: 1 << 16 });
        let group = sketch.binary(BinaryOp::Add, first, group);
        let start = sketch.binary_with(BinaryOp::Mul, group, group_size.into());
        let local = sketch.local_index();
        let global = sketch.binary(BinaryOp::Add, start, local);

        let may_be_empty = style.risk > 0 && rng.u32(..8) == 0;
        let lens = [rng.u32(1..40), if may_be_empty { 0 } else { rng.u32(1..100) }];
        let mut inputs = lens.map(|len| buffer(&mut rng, &mut sketch, &mut launch, len)).to_vec();
        // One of these tables stays in the module, and the other moves to a buffer.
        for len in [5, 70] {
            let data = (0..4 * len).map(|_| rng.u8(..)).collect();
            inputs.push(Array { memory: sketch.memory(Space::Constant(data), 4 * len), len: sketch.word(len) });
        }
        let output_len = launch.groups * group_size * OWN_WORDS;
        let output = buffer(&mut rng, &mut sketch, &mut launch, output_len);
        let counters = buffer(&mut rng, &mut sketch, &mut launch, 6);

        let small = sketch.param(launch.add_param(rng.u32(..=9)), 9);
        let any = sketch.param(launch.add_param(rng.u32(..)), u32::MAX);
        let uniform = [group, small, any].map(|id| Variable { id, is_uniform: true });
        let varying = [local, global].map(|id| Variable { id, is_uniform: false });
        Self {
            fuel: rng.choice([4, 12, 40]).unwrap(),
            rng,
            sketch,
            launch,
            style,
            variables: [&uniform[..], &varying].concat(),
            frames: Vec::new(),
            local,
            global,
            inputs,
            local_arrays: Vec::new(),
            output,
            counters,
        }
    }

    /// Whether the whole workgroup gets here together.
    pub fn is_converged(&self) -> bool {
        self.frames.iter().all(|frame| frame.is_uniform)
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    pub fn declare(&mut self, id: Id, is_uniform: bool) {
        self.variables.push(Variable { id, is_uniform });
    }
}
