//! The meaning of the IR, as plainly as it can be written: one invocation at a time, each until it
//! has to wait for others. Whatever a GPU leaves undefined is an error here.

use std::collections::BTreeSet;

use ka_core::ir::{
    Address, BarrierScope, BinaryOp, Block, Builtin, Def, Id, IndexVec, Kind, Lowered, MemoryId, Module, Space,
    SubgroupOp, evaluate_atomic, evaluate_binary, evaluate_fma, evaluate_unary,
};
use ka_core::types::read_bits;

use crate::launch::{Fault, Launch, Outcome};

/// An invocation that takes more steps has hung.
const MAX_STEPS: usize = 200_000;
/// What memory holds before it is written.
const GARBAGE: u8 = 0xa5;

type Result<T = ()> = std::result::Result<T, String>;

/// Runs a module whose shared memories are apart, and are zeroed for it where they ask for that.
pub fn run(module: &Module, launch: &Launch, coarsening: u32) -> Result<Outcome> {
    let mut shared = Vec::new();
    let mut offsets = module.per_memory(None);
    for (id, memory) in module.memories.iter_enumerated() {
        if let Space::Shared { zeroed } = memory.space {
            offsets[id] = Some(shared.len() as u32);
            shared.resize(shared.len() + memory.bytes as usize, if zeroed { 0 } else { GARBAGE });
        }
    }
    Machine { module, launch, buffers: launch.buffers.clone(), shared, offsets, faults: BTreeSet::new() }
        .run(coarsening)
}

/// Runs a module as a back end would.
pub fn run_lowered(kernel: &Lowered, launch: &Launch) -> Result<Outcome> {
    let machine = Machine {
        module: &kernel.module,
        launch,
        buffers: [&launch.buffers[..], &kernel.tables].concat(),
        shared: vec![GARBAGE; kernel.shared.bytes as usize],
        offsets: kernel.shared.offsets.clone(),
        faults: BTreeSet::new(),
    };
    machine.run(kernel.coarsening)
}

struct Machine<'a> {
    module: &'a Module,
    launch: &'a Launch,
    buffers: Vec<Vec<u8>>,
    shared: Vec<u8>,
    offsets: IndexVec<MemoryId, Option<u32>>,
    faults: BTreeSet<Fault>,
}

struct Invocation<'a> {
    values: IndexVec<Id, u64>,
    /// Its private memories, and the constants.
    own: IndexVec<MemoryId, Vec<u8>>,
    stack: Vec<Frame<'a>>,
    state: State<'a>,
    steps: usize,
}

struct Frame<'a> {
    /// `None` for the module's body.
    construct: Option<&'a Kind>,
    block: &'a Block,
    next: usize,
}

#[derive(Clone, Copy)]
enum State<'a> {
    Running,
    /// At this barrier or subgroup operation.
    Waiting(&'a Kind),
    Ended,
    Faulted,
}

impl<'a> Machine<'a> {
    fn run(mut self, coarsening: u32) -> Result<Outcome> {
        let fresh = self.shared.clone();
        for group in 0..self.launch.groups.div_ceil(coarsening) {
            self.shared.clone_from(&fresh);
            self.group(group)?;
        }
        let mut outcome = self.launch.outcome(self.module, self.buffers);
        outcome.faults.append(&mut self.faults);
        Ok(outcome)
    }

    fn start(&self, group: u32, local: u32) -> Invocation<'a> {
        let module = self.module;
        let size = module.subgroup_size.unwrap_or(1);
        let values = module.values.iter().map(|value| match value.def {
            Def::Const(bits) => bits,
            Def::Param { index, .. } => self.launch.params[index as usize],
            Def::Builtin { builtin: Builtin::Group, .. } => group.into(),
            Def::Builtin { builtin: Builtin::Local, .. } => local.into(),
            Def::Builtin { builtin: Builtin::Subgroup, .. } => (local / size).into(),
            Def::Builtin { builtin: Builtin::Lane, .. } => (local % size).into(),
            _ => 0,
        });
        let own = module.memories.iter().map(|memory| match &memory.space {
            Space::Private => vec![GARBAGE; memory.bytes as usize],
            Space::Constant(data) => data.clone(),
            _ => Vec::new(),
        });
        let stack = vec![Frame { construct: None, block: &module.body, next: 0 }];
        Invocation { values: values.collect(), own: own.collect(), stack, state: State::Running, steps: 0 }
    }

    fn group(&mut self, group: u32) -> Result {
        let mut invocations: Vec<_> = (0..self.module.group_size).map(|local| self.start(group, local)).collect();
        loop {
            for invocation in &mut invocations {
                while matches!(invocation.state, State::Running) {
                    self.step(invocation)?;
                }
            }
            // On the host, a panic would end the threads that wait for its own.
            let is_over = invocations.iter().any(|invocation| matches!(invocation.state, State::Faulted))
                || invocations.iter().all(|invocation| matches!(invocation.state, State::Ended));
            if is_over {
                return Ok(());
            }
            let mut has_moved = false;
            for subgroup in invocations.chunks_mut(self.module.subgroup_size.unwrap_or(1) as usize) {
                if let Some(kind) = meeting_point(subgroup).filter(|kind| !kind.is_workgroup_barrier()) {
                    release(subgroup, kind);
                    has_moved = true;
                }
            }
            if !has_moved {
                let barrier = meeting_point(&invocations).ok_or("only some invocations reach a barrier")?;
                release(&mut invocations, barrier);
            }
        }
    }

    fn step(&mut self, invocation: &mut Invocation<'a>) -> Result {
        invocation.steps += 1;
        if invocation.steps > MAX_STEPS {
            return Err("an invocation does not end".into());
        }
        let frame = invocation.stack.last_mut().unwrap();
        let Some(statement) = frame.block.statements.get(frame.next) else {
            invocation.jump();
            return Ok(());
        };
        frame.next += 1;
        self.execute(invocation, &statement.kind)
    }

    fn execute(&mut self, invocation: &mut Invocation<'a>, kind: &'a Kind) -> Result {
        match kind {
            Kind::Let(id) => invocation.values[*id] = self.compute(&invocation.values, *id)?,
            Kind::Load(load) => {
                let size = load.bytes as usize;
                let bytes = self.bytes(invocation, &load.address, size * load.results.len())?.to_vec();
                load.results
                    .iter()
                    .zip(bytes.chunks(size))
                    .for_each(|(&id, bits)| invocation.values[id] = read_bits(bits));
            }
            Kind::Store(store) => {
                let scalar = |&id: &Id| invocation.values[id].to_le_bytes().into_iter().take(store.bytes as usize);
                let new: Vec<u8> = store.values.iter().flat_map(scalar).collect();
                self.bytes(invocation, &store.address, new.len())?.copy_from_slice(&new);
            }
            Kind::Prefetch(address) => _ = self.bytes(invocation, address, 1)?,
            Kind::Matrix(_) => unreachable!("no program here has matrices"),
            Kind::Atomic(atomic) => {
                let ty = self.module.ty(atomic.result);
                let operands = [0, 1].map(|index| atomic.operands.get(index).map_or(0, |&id| invocation.values[id]));
                let bytes = self.bytes(invocation, &atomic.address, ty.bits() as usize / 8)?;
                let old = read_bits(bytes);
                let new = evaluate_atomic(atomic.op, ty, old, operands).unwrap_or(old);
                bytes.copy_from_slice(&new.to_le_bytes()[..bytes.len()]);
                invocation.values[atomic.result] = old;
            }
            Kind::Barrier(barrier) if barrier.scope == BarrierScope::Fence => {}
            Kind::Barrier(_) | Kind::Subgroup(_) => invocation.state = State::Waiting(kind),
            Kind::Check(check) if invocation.values[check.condition] == 0 => {
                let words = check.words.iter().map(|&id| invocation.values[id] as u32).collect();
                self.faults.insert(Fault { message: check.message, words });
                invocation.state = State::Faulted;
            }
            Kind::Check(_) => {}
            Kind::If(branch) => {
                invocation.enter(kind, &branch.arms[usize::from(invocation.values[branch.condition] == 0)])
            }
            Kind::Scope(scope) => invocation.enter(kind, &scope.body),
            Kind::Loop(repeat) => {
                invocation.pass(&repeat.head.params, &repeat.initial);
                invocation.enter(kind, &repeat.body);
            }
        }
        Ok(())
    }

    fn compute(&self, values: &IndexVec<Id, u64>, id: Id) -> Result<u64> {
        let ty = |id| self.module.ty(id);
        Ok(match self.module.def(id) {
            Def::Binary { op: BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem, right, .. } if values[right] == 0 => {
                return Err(format!("{id} divides by zero"));
            }
            Def::Unary { op, operand } => evaluate_unary(op, ty(operand), ty(id), values[operand]),
            Def::Binary { op, left, right } => evaluate_binary(op, ty(left), values[left], values[right]),
            Def::Select { condition, then, otherwise } => values[if values[condition] != 0 { then } else { otherwise }],
            Def::Fma { left, right, addend } => evaluate_fma(ty(id), values[left], values[right], values[addend]),
            other => return Err(format!("{id} is computed as {other:?}")),
        })
    }

    /// The bytes of an access, which must be aligned and inside its memory.
    fn bytes<'b>(
        &'b mut self,
        invocation: &'b mut Invocation<'a>,
        address: &Address,
        len: usize,
    ) -> Result<&'b mut [u8]> {
        let terms = address.terms.iter().map(|term| invocation.values[term.index] as usize * term.stride as usize);
        let start = address.offset as usize + terms.sum::<usize>();
        let memory = &self.module.memories[address.memory];
        let all = match &memory.space {
            Space::Buffer(buffer) => &mut self.buffers[buffer.index as usize][..],
            Space::Shared { .. } => {
                &mut self.shared[self.offsets[address.memory].unwrap() as usize..][..memory.bytes as usize]
            }
            Space::Private | Space::Constant(_) => &mut invocation.own[address.memory][..],
        };
        let bytes = all.get_mut(start..start + len).filter(|_| start.is_multiple_of(len));
        bytes.ok_or_else(|| format!("{len} bytes at {start} are misaligned or outside {}", address.memory))
    }
}

impl<'a> Invocation<'a> {
    fn enter(&mut self, construct: &'a Kind, block: &'a Block) {
        self.stack.push(Frame { construct: Some(construct), block, next: 0 });
    }

    fn pass(&mut self, params: &[Id], args: &[Id]) {
        let args: Vec<u64> = args.iter().map(|&id| self.values[id]).collect();
        params.iter().zip(args).for_each(|(&id, bits)| self.values[id] = bits);
    }

    /// Takes the jump that ends the innermost block.
    fn jump(&mut self) {
        let jump = &self.stack.last().unwrap().block.jump;
        while let Some(Frame { construct: Some(construct), block, .. }) = self.stack.pop() {
            if let Some(join) = construct.joins().find(|join| join.label == jump.label) {
                self.pass(&join.params, &jump.args);
                if matches!(construct, Kind::Loop(repeat) if repeat.head.label == jump.label) {
                    self.enter(construct, block);
                }
                return;
            }
        }
        self.state = State::Ended;
    }
}

/// The statement at which all these invocations wait, if there is one.
fn meeting_point<'a>(invocations: &[Invocation<'a>]) -> Option<&'a Kind> {
    let State::Waiting(first) = invocations[0].state else { return None };
    let is_there =
        |invocation: &Invocation<'_>| matches!(invocation.state, State::Waiting(kind) if std::ptr::eq(kind, first));
    invocations.iter().all(is_there).then_some(first)
}

/// Lets invocations that have met go on, with the results of their operation.
fn release(invocations: &mut [Invocation<'_>], kind: &Kind) {
    invocations.iter_mut().for_each(|invocation| invocation.state = State::Running);
    let Kind::Subgroup(operation) = kind else { return };
    let inputs: Vec<u32> =
        invocations.iter().map(|invocation| invocation.values[operation.operands[0]] as u32).collect();
    let sum = |inputs: &[u32]| inputs.iter().copied().fold(0, u32::wrapping_add);
    for (lane, invocation) in invocations.iter_mut().enumerate() {
        for (word, &result) in operation.results.iter().enumerate() {
            invocation.values[result] = u64::from(match operation.op {
                SubgroupOp::Ballot => inputs.iter().skip(32 * word).take(32).rev().fold(0, |bits, bit| bits << 1 | bit),
                SubgroupOp::Shuffle => inputs[invocation.values[operation.operands[1]] as usize],
                SubgroupOp::Sum => sum(&inputs),
                SubgroupOp::InclusiveSum => sum(&inputs[..=lane]),
            });
        }
    }
}
