//! Loads, stores and atomics.

use std::mem::take;

use ka_core::ir::{Address, Atomic, Id, Kind, Load, Statement, Store, evaluate_atomic};

use crate::machine::Machine;
use crate::register::{Lane, Line, Mask, by_width};

impl Machine<'_> {
    /// The lanes' byte offsets, if they are a line.
    fn offset_line(&self, address: &Address) -> Option<Line> {
        let start = Line { base: address.offset.into(), step: self.regions[address.memory].stride };
        if start.step != 0 && !self.origins.is_empty() {
            return None;
        }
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
        let stride = self.regions[address.memory].stride;
        let start = |lane: u32| u64::from(address.offset) + u64::from(lane) * stride;
        let offsets = self.offsets[..self.lanes].iter_mut();
        if self.origins.is_empty() {
            offsets.zip(0..).for_each(|(offset, lane)| *offset = start(lane));
        } else {
            offsets.zip(&self.origins).for_each(|(offset, &lane)| *offset = start(lane));
        }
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
        let (Some(line), memory, lanes) = (self.offset_line(address), self.regions[address.memory].span, self.lanes)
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
        let program = self.program;
        let lanes = self.lanes;
        let store = statement.kind.writes();
        let (ids, address, bytes) = match &statement.kind {
            Kind::Load(Load { results: ids, address, bytes }) | Kind::Store(Store { values: ids, address, bytes }) => {
                (&ids[..], address, *bytes)
            }
            Kind::Atomic(Atomic { result, address, .. }) => {
                (std::slice::from_ref(result), address, program.module.ty(*result).bits() / 8)
            }
            _ => return,
        };
        if self.sanitizer.is_none()
            && !matches!(statement.kind, Kind::Atomic(_))
            && self.access_line(ids, address, bytes, store, mask)
        {
            return;
        }
        self.find_offsets(address);
        let memory = self.regions[address.memory].span;
        if let Some(sanitizer) = &mut self.sanitizer {
            mask.for_each(lanes, |lane| sanitizer.access(statement, lane, memory, self.offsets[lane], bytes));
        }
        for (index, &id) in (0..).zip(ids) {
            let ty = program.module.ty(id);
            let mut register = take(&mut self.registers[program.slot(id)]);
            let at = |lane: usize| self.offsets[lane].wrapping_add(index * u64::from(bytes));
            by_width!(ty, L => match &statement.kind {
                            Kind::Atomic(Atomic { op, operands: args, .. }) => {
                                let out = register.overwrite::<L>(lanes);
            let mut changed = false;
                                let mut apply = |lane: usize| {
                                    let operands = [0, 1].map(|index| args.get(index).map_or(0, |&arg| self.register(arg).get(ty, lane)));
                                    let old = memory.update(at(lane), bytes, |old| evaluate_atomic(*op, ty, old, operands));
                                    changed |= evaluate_atomic(*op, ty, old, operands).is_some_and(|new| new != old);
                                    out[lane] = L::from_bits(old);
                                };
                                if self.sanitizer.as_ref().is_some_and(|sanitizer| sanitizer.reverses_atomics()) {
                                    (0..lanes).rev().filter(|&lane| mask.count == lanes || mask.bits[lane] != 0).for_each(apply);
                                } else {
                                    mask.for_each(lanes, &mut apply);
                                }
                                self.sanitizer.iter_mut().for_each(|sanitizer| sanitizer.note_change(changed));
                            }
                            Kind::Store(_) => mask.for_each(lanes, |lane| memory.store(at(lane), bytes, register.get(ty, lane))),
                            _ => {
                                let out = register.overwrite::<L>(lanes);
                                mask.for_each(lanes, |lane| out[lane] = L::from_bits(memory.load(at(lane), bytes)));
                            }
                        });
            self.registers[program.slot(id)] = register;
        }
    }
}
