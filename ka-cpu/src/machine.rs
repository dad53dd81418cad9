//! Runs a workgroup. Where lanes take different branches, each branch runs with a mask.

use std::mem::take;

use ka_core::backend::Dispatch;
use ka_core::ir::{
    Block, Builtin, Def, Id, If, IndexVec, Kind, Label, Loop, Memory, MemoryId, Scope, Space, Statement, Subgroup,
    SubgroupOp, Ty,
};
use ka_core::signature::FIRST_GROUP;
use ka_core::target::Capabilities;

use crate::memory::{Bytes, Span};
use crate::program::Program;
use crate::register::{Line, Mask, Register, by_width};
use crate::sanitizer::{Sanitizer, Watch};

/// The bytes of a memory.
pub struct Region<'a> {
    pub span: Span<'a>,
    /// How far apart the lanes' own copies are; 0 if they share one.
    pub stride: u64,
}

/// One thread's state for a launch.
pub struct Machine<'a> {
    pub program: &'a Program,
    pub lanes: usize,
    pub registers: Vec<Register>,
    pub regions: IndexVec<MemoryId, Region<'a>>,
    /// The byte offset of each lane in the current access.
    pub offsets: Vec<u64>,
    pub sanitizer: Option<Sanitizer<'a>>,
    /// The device whose worst floats it gives, if not the host's.
    pub worst_floats: Option<&'a Capabilities>,
    /// The lanes that have jumped to each label.
    pub arrived: IndexVec<Label, Mask>,
    /// While lanes are packed, which of the machine's first lanes each one is. Otherwise it is empty.
    pub origins: Vec<u32>,
    /// Registers that packed lanes have used.
    pub spare_registers: Vec<Vec<Register>>,
    spare: Vec<Vec<u32>>,
}

/// Where each memory starts in a machine's own bytes, and the size of those.
pub fn local_layout(program: &Program) -> (Vec<u64>, u64) {
    let module = &program.module;
    let mut end = u64::from(program.shared.bytes);
    let mut place = |(id, memory): (MemoryId, &Memory)| {
        let copies = match memory.space {
            Space::Shared { .. } => return program.shared.offsets[id].unwrap_or(0).into(),
            Space::Buffer(_) => 0,
            Space::Constant(_) => 1,
            Space::Private => u64::from(module.group_size),
        };
        let start = end.next_multiple_of(8);
        end = start + copies * u64::from(memory.bytes).next_multiple_of(8);
        start
    };
    (module.memories.iter_enumerated().map(&mut place).collect(), end)
}

impl<'a> Machine<'a> {
    /// `local` must have the size that [`local_layout`] gives. There can be fewer `lanes` than a workgroup has if the kernel
    /// cannot tell.
    pub fn new(
        program: &'a Program,
        dispatch: &Dispatch<'_>,
        buffers: &[Span<'a>],
        local: &'a Bytes,
        starts: &[u64],
        lanes: usize,
    ) -> Self {
        let module = &program.module;
        let region = |(memory, &start): (&Memory, &u64)| {
            let own = local.span().skip(start);
            match &memory.space {
                Space::Buffer(buffer) => return Region { span: buffers[buffer.index as usize], stride: 0 },
                Space::Private => return Region { span: own, stride: u64::from(memory.bytes).next_multiple_of(8) },
                Space::Constant(data) => (0..).zip(data).for_each(|(offset, &byte)| own.store(offset, 1, byte.into())),
                Space::Shared { .. } => {}
            }
            Region { span: own, stride: 0 }
        };
        let mut registers: Vec<Register> = (0..program.registers).map(|_| Register::default()).collect();
        let size = module.subgroup_size.unwrap_or(1);
        for &id in &program.globals {
            let register = &mut registers[program.slot(id)];
            match module.def(id) {
                Def::Const(bits) => register.set_line(Line::uniform(bits)),
                Def::Param { index, .. } => {
                    register.set_line(Line::uniform(dispatch.params[index as usize] & module.ty(id).mask()))
                }
                Def::Builtin { builtin: Builtin::Subgroup, .. } => {
                    (0..).zip(register.overwrite::<u32>(lanes)).for_each(|(lane, index)| *index = lane / size)
                }
                Def::Builtin { builtin: Builtin::Lane, .. } => {
                    (0..).zip(register.overwrite::<u32>(lanes)).for_each(|(lane, index)| *index = lane % size)
                }
                _ => register.set_line(Line::uniform(0)),
            }
        }
        let regions = module.memories.iter().zip(starts).map(region).collect();
        let arrived = (0..module.labels).map(|_| Mask::default()).collect();
        Self {
            program,
            lanes,
            registers,
            regions,
            offsets: vec![0; lanes],
            sanitizer: None,
            worst_floats: None,
            arrived,
            origins: Vec::new(),
            spare_registers: Vec::new(),
            spare: Vec::new(),
        }
    }

    /// Each group is a dispatch of its own, so the index in a dispatch stays 0.
    pub fn run(&mut self, group: u64, first_lane: u32) {
        let program = self.program;
        for &id in &program.globals {
            let line = match program.module.def(id) {
                Def::Param { index: FIRST_GROUP, .. } => Line::uniform(group),
                Def::Builtin { builtin: Builtin::Local, .. } => Line { base: first_lane.into(), step: 1 },
                _ => continue,
            };
            self.registers[program.slot(id)].set_line(line);
        }
        self.sanitizer.iter_mut().for_each(|sanitizer| sanitizer.start_group(group));
        let all = self.mask(self.lanes);
        self.block(&program.module.body, all);
        let ended = take(&mut self.arrived[Label::END]);
        self.recycle(ended);
    }

    #[inline(always)]
    pub fn register(&self, id: Id) -> &Register {
        &self.registers[self.program.slot(id)]
    }

    #[inline(always)]
    pub fn fill(&mut self, id: Id) {
        self.registers[self.program.slot(id)].fill(self.program.module.ty(id), self.lanes);
    }

    pub fn mask(&mut self, count: usize) -> Mask {
        let mut bits = self.spare.pop().unwrap_or_default();
        bits.resize(self.lanes, 0);
        Mask { count, bits }
    }

    pub fn recycle(&mut self, mask: Mask) {
        self.spare.extend((!mask.bits.is_empty()).then_some(mask.bits));
    }

    fn block(&mut self, block: &'a Block, mut mask: Mask) {
        for statement in &block.statements {
            if mask.count == 0 {
                return self.recycle(mask);
            }
            mask = self.statement(statement, mask);
        }
        self.jump(block.jump.label, &block.jump.args, mask);
    }

    fn jump(&mut self, label: Label, args: &[Id], mask: Mask) {
        if mask.count == 0 {
            return self.recycle(mask);
        }
        let program = self.program;
        let lanes = self.lanes;
        let mut arrived = take(&mut self.arrived[label]);
        for (&slot, &arg) in program.incoming[label].iter().zip(args) {
            let ty = program.module.ty(arg);
            let mut param = take(&mut self.registers[slot as usize]);
            // The first to arrive may write every lane, which keeps a line a line.
            if arrived.count == 0 {
                param.copy_from(self.register(arg), ty, lanes);
            } else if param.line.is_none() || param.line != self.register(arg).line {
                param.fill(ty, lanes);
                self.fill(arg);
                by_width!(ty, L => {
                    let new = self.register(arg).lanes::<L>(lanes).iter().zip(&mask.bits);
                    param.overwrite::<L>(lanes).iter_mut().zip(new).for_each(|(old, (&new, &active))| *old = if active != 0 { new } else { *old });
                });
            }
            self.registers[slot as usize] = param;
        }
        if arrived.count == 0 {
            self.arrived[label] = mask;
            return self.recycle(arrived);
        }
        arrived.count += mask.count;
        arrived.bits.iter_mut().zip(&mask.bits).for_each(|(bit, other)| *bit |= other);
        self.arrived[label] = arrived;
        self.recycle(mask);
    }

    fn statement(&mut self, statement: &'a Statement, mask: Mask) -> Mask {
        match &statement.kind {
            Kind::Let(id) => self.compute(*id),
            Kind::Load(_) | Kind::Store(_) | Kind::Atomic(_) => self.access(statement, &mask),
            Kind::Prefetch(_) => {}
            Kind::Subgroup(Subgroup { results, op, operands: args }) => self.subgroup(results, *op, args, &mask),
            Kind::Barrier(barrier) => {
                self.sanitizer.iter_mut().for_each(|sanitizer| sanitizer.barrier(barrier.scope, &mask))
            }
            Kind::Check(_) | Kind::Matrix(_) => unreachable!("lowering for the CPU leaves no checks or matrices"),
            Kind::If(If { condition, arms, exit }) => {
                for (arm, mask) in arms.iter().zip(self.split(*condition, mask)) {
                    self.block(arm, mask);
                }
                return take(&mut self.arrived[exit.label]);
            }
            Kind::Scope(Scope { body, exit }) => {
                self.block(body, mask);
                return take(&mut self.arrived[exit.label]);
            }
            Kind::Loop(repeat) => {
                self.jump(repeat.head.label, &repeat.initial, mask);
                self.repeat(repeat);
                return take(&mut self.arrived[repeat.exit.label]);
            }
        }
        mask
    }

    fn repeat(&mut self, repeat @ Loop { head, body, .. }: &'a Loop) {
        let mut watch = Watch::default();
        let mut idle = 0;
        loop {
            idle += self.lanes - self.arrived[head.label].count;
            if let Some(packing) = self.pack(repeat, idle) {
                self.repeat(repeat);
                return self.unpack(packing);
            }
            let mask = take(&mut self.arrived[head.label]);
            if mask.count == 0 || self.sanitizer.as_mut().is_some_and(|sanitizer| sanitizer.should_stop(&mut watch)) {
                return self.recycle(mask);
            }
            for (&slot, &param) in self.program.incoming[head.label].iter().zip(&head.params) {
                self.registers.swap(slot as usize, self.program.slot(param));
            }
            self.block(body, mask);
        }
    }

    /// The lanes for which a condition holds, and the others.
    fn split(&mut self, condition: Id, mut mask: Mask) -> [Mask; 2] {
        if let Some(holds) = self.register(condition).uniform() {
            return if holds != 0 { [mask, Mask::default()] } else { [Mask::default(), mask] };
        }
        if mask.count == self.lanes {
            mask.bits.fill(1);
        }
        let mut taken = self.mask(0);
        let mut count = 0;
        for ((rest, taken), &holds) in
            mask.bits.iter_mut().zip(&mut taken.bits).zip(self.register(condition).lanes::<u32>(self.lanes))
        {
            *taken = *rest & holds;
            *rest ^= *taken;
            count = u32::wrapping_add(count, *taken);
        }
        taken.count = count as usize;
        mask.count -= taken.count;
        [taken, mask]
    }

    fn subgroup(&mut self, results: &[Id], op: SubgroupOp, args: &[Id], mask: &Mask) {
        let lanes = self.lanes;
        let size = self.program.module.subgroup_size.unwrap_or(1) as usize;
        args.iter().for_each(|&arg| self.fill(arg));
        for (word, &result) in results.iter().enumerate() {
            let mut out = take(&mut self.registers[self.program.slot(result)]);
            let values = self.register(args[0]).lanes::<u32>(lanes);
            let active = |lane: usize| if mask.count == lanes || mask.bits[lane] != 0 { values[lane] } else { 0 };
            for (first, out) in (0..).step_by(size).zip(out.overwrite::<u32>(lanes).chunks_mut(size)) {
                match op {
                    SubgroupOp::Ballot => out.fill(
                        (32 * word..size.min(32 * word + 32))
                            .fold(0, |bits, lane| bits | active(first + lane) << (lane % 32)),
                    ),
                    SubgroupOp::Sum => out.fill((first..first + size).map(active).fold(0, u32::wrapping_add)),
                    SubgroupOp::InclusiveSum => {
                        let mut sum = 0;
                        (first..).zip(out).for_each(|(lane, out)| {
                            sum = active(lane).wrapping_add(sum);
                            *out = sum;
                        });
                    }
                    SubgroupOp::Shuffle => (first..).zip(out).for_each(|(lane, out)| {
                        *out = values[first + (self.register(args[1]).get(Ty::I32, lane) as usize & (size - 1))]
                    }),
                }
            }
            self.registers[self.program.slot(result)] = out;
        }
    }
}
