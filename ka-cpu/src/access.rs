//! Loads, stores and atomics.

use std::mem::take;

use ka_core::ir::{Address, AtomicOp, BinaryOp, Id, Kind, Statement, Ty, evaluate_binary};

use crate::machine::Machine;
use crate::register::{Lane, Line, Mask, by_width};

/// What an atomic operation stores, if anything.
fn updated(op: AtomicOp, ty: Ty, old: u64, [value, expected]: [u64; 2]) -> Option<u64> {
    let with = |op| evaluate_binary(op, ty, old, value);
    Some(match op {
        AtomicOp::Load => return None,
        AtomicOp::CompareExchange => (old == expected).then_some(value)?,
        AtomicOp::Store | AtomicOp::Swap => value,
        AtomicOp::Add => with(BinaryOp::Add),
        AtomicOp::FAdd => with(BinaryOp::FAdd),
        AtomicOp::And => with(BinaryOp::And),
        AtomicOp::Or => with(BinaryOp::Or),
        AtomicOp::Xor => with(BinaryOp::Xor),
        AtomicOp::UMin => with(BinaryOp::UMin),
        AtomicOp::UMax => with(BinaryOp::UMax),
        AtomicOp::SMin => (with(BinaryOp::SLt) == 0).then_some(value)?,
        AtomicOp::SMax => (with(BinaryOp::SLt) != 0).then_some(value)?,
    })
}

impl Machine<'_> {
    /// The lanes' byte offsets, if they are a line.
    fn offset_line(&self, address: &Address) -> Option<Line> {
        let start = Line { base: address.offset.into(), step: self.regions[address.memory.0 as usize].1 };
        address.terms.iter().try_fold(start, |sum, term| {
            let index = self
                .register(term.index)
                .line
                .filter(|line| line.last(self.program.module.ty(term.index), self.lanes).is_some())?;
            let scaled = |sum: u64, part: u64| sum.wrapping_add(part.wrapping_mul(term.stride.into()));
            Some(Line { base: scaled(sum.base, index.base), step: scaled(sum.step, index.step) })
        })
    }

    fn find_offsets(&mut self, address: &Address) {
        let stride = self.regions[address.memory.0 as usize].1;
        (0u64..)
            .zip(&mut self.offsets)
            .for_each(|(lane, offset)| *offset = u64::from(address.offset).wrapping_add(lane.wrapping_mul(stride)));
        for term in &address.terms {
            self.fill(term.index);
            by_width!(self.program.module.ty(term.index), L => {
                let indices = self.registers[self.program.slot(term.index)].lanes::<L>(self.lanes);
                self.offsets.iter_mut().zip(indices).for_each(|(offset, &index)| *offset = offset.wrapping_add(Into::<u64>::into(index).wrapping_mul(term.stride.into())));
            });
        }
    }

    /// One load for all lanes, or one copy for consecutive ones. Returns whether that was enough.
    fn access_line(&mut self, ids: &[Id], address: &Address, bytes: u32, store: bool, mask: &Mask) -> bool {
        let (Some(line), memory, lanes) =
            (self.offset_line(address), self.regions[address.memory.0 as usize].0, self.lanes)
        else {
            return false;
        };
        match ids {
            _ if line.step == 0 && !store => {
                for (index, &id) in (0..).zip(ids) {
                    self.registers[self.program.slot(id)]
                        .redefine(Line::uniform(memory.load(line.base.wrapping_add(index * u64::from(bytes)), bytes)));
                }
                true
            }
            &[id] if line.step == bytes.into() && bytes >= 4 && (!store || mask.count == lanes) => {
                if store {
                    self.fill(id);
                }
                let register = &mut self.registers[self.program.slot(id)];
                by_width!(self.program.module.ty(id), L => {
                    let data = if store { register.storage::<L>(lanes) } else { register.overwrite::<L>(lanes) };
                    memory.copy(line.base, bytemuck::cast_slice_mut(data), store)
                })
            }
            _ => false,
        }
    }

    /// Runs a load, a store or an atomic operation.
    pub fn access(&mut self, statement: &Statement, mask: &Mask) {
        let (program, lanes, store) = (self.program, self.lanes, statement.kind.writes());
        let (ids, address, bytes) = match &statement.kind {
            Kind::Load(ids, address, bytes) | Kind::Store(ids, address, bytes) => (&ids[..], address, *bytes),
            Kind::Atomic(result, .., address, _) => {
                (std::slice::from_ref(result), address, program.module.ty(*result).bits() / 8)
            }
            _ => return,
        };
        if self.sanitizer.is_none()
            && !matches!(statement.kind, Kind::Atomic(..))
            && self.access_line(ids, address, bytes, store, mask)
        {
            return;
        }
        self.find_offsets(address);
        let memory = self.regions[address.memory.0 as usize].0;
        if let Some(sanitizer) = &mut self.sanitizer {
            mask.for_each(lanes, |lane| sanitizer.access(statement, lane, memory, self.offsets[lane], bytes));
        }
        for (index, &id) in (0..).zip(ids) {
            let (ty, mut register) = (program.module.ty(id), take(&mut self.registers[program.slot(id)]));
            let at = |lane: usize| self.offsets[lane].wrapping_add(index * u64::from(bytes));
            by_width!(ty, L => match &statement.kind {
                Kind::Atomic(_, op, args, ..) => {
                    let (out, mut changed) = (register.overwrite::<L>(lanes), false);
                    let mut apply = |lane: usize| {
                        let operands = [0, 1].map(|index| args.get(index).map_or(0, |&arg| self.register(arg).get(ty, lane)));
                        let old = memory.update(at(lane), bytes, |old| updated(*op, ty, old, operands));
                        changed |= updated(*op, ty, old, operands).is_some_and(|new| new != old);
                        out[lane] = L::from_bits(old);
                    };
                    if self.sanitizer.as_ref().is_some_and(|sanitizer| sanitizer.reverses_atomics()) {
                        (0..lanes).rev().filter(|&lane| mask.count == lanes || mask.bits[lane] != 0).for_each(apply);
                    } else {
                        mask.for_each(lanes, &mut apply);
                    }
                    self.sanitizer.iter_mut().for_each(|sanitizer| sanitizer.note_change(changed));
                }
                Kind::Store(..) => mask.for_each(lanes, |lane| memory.store(at(lane), bytes, register.get(ty, lane))),
                _ => {
                    let out = register.overwrite::<L>(lanes);
                    mask.for_each(lanes, |lane| out[lane] = L::from_bits(memory.load(at(lane), bytes)));
                }
            });
            self.registers[program.slot(id)] = register;
        }
    }
}
