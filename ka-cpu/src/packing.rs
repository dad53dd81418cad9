//! Lets the lanes that are still in a loop go on as a smaller machine, so that those which have left cost nothing.

use std::mem::{replace, take};

use ka_core::ir::{IndexVec, Label, Loop};

use crate::loops::Surroundings;
use crate::machine::Machine;
use crate::register::{Mask, Register};

/// Packing takes about as long as a pass, so it waits until the idle lanes have wasted this many.
const WASTED_PASSES: usize = 2;

/// The state of the larger machine.
pub struct Packing<'a> {
    /// Which of its lanes go on.
    active: Vec<u32>,
    exits: &'a [Label],
    lanes: usize,
    registers: Vec<Register>,
    arrived: IndexVec<Label, Mask>,
    origins: Vec<u32>,
}

impl<'a> Machine<'a> {
    /// At the head of a loop, keeps only the lanes that have come there, if that pays. `idle` sums the others over the passes.
    pub fn pack(&mut self, repeat: &Loop, idle: usize) -> Option<Packing<'a>> {
        let program = self.program;
        let head = repeat.head.label;
        let count = self.arrived[head].count;
        let pays = (1..=self.lanes / 2).contains(&count) && idle >= WASTED_PASSES * self.lanes;
        if !pays || self.sanitizer.is_some() {
            return None;
        }
        let around = program.surroundings[head].get_or_init(|| Surroundings::new(&program.module, repeat));
        if around.is_cooperative {
            return None;
        }
        let mut active = Vec::with_capacity(count);
        let mask = take(&mut self.arrived[head]);
        mask.for_each(self.lanes, |lane| active.push(lane as u32));
        self.recycle(mask);

        let mut registers = self.spare_registers.pop().unwrap_or_default();
        registers.resize_with(program.registers, Register::default);
        let inputs = around.inputs.iter().map(|&id| (program.slot(id), program.module.ty(id)));
        let carried = program.incoming[head].iter().zip(&program.types[head]).map(|(&slot, &ty)| (slot as usize, ty));
        for (slot, ty) in inputs.chain(carried) {
            registers[slot].gather(&self.registers[slot], ty, &active);
        }
        let origins = active.iter().map(|&lane| self.origins.get(lane as usize).copied().unwrap_or(lane)).collect();
        let packing = Packing {
            active,
            exits: &around.exits,
            lanes: replace(&mut self.lanes, count),
            registers: replace(&mut self.registers, registers),
            arrived: replace(&mut self.arrived, (0..program.module.labels).map(|_| Mask::default()).collect()),
            origins: replace(&mut self.origins, origins),
        };
        self.arrived[head] = self.mask(count);
        Some(packing)
    }

    /// Returns to the larger machine, with each lane at the label that it left the loop for.
    pub fn unpack(&mut self, Packing { active, exits, lanes, registers, arrived, origins }: Packing<'a>) {
        let program = self.program;
        let packed = replace(&mut self.registers, registers);
        let mut left = replace(&mut self.arrived, arrived);
        self.lanes = lanes;
        self.origins = origins;
        for &label in exits {
            let new = take(&mut left[label]);
            if new.count == 0 {
                continue;
            }
            let mut mask = take(&mut self.arrived[label]);
            if mask.count == 0 {
                mask.bits.clear();
                mask.bits.resize(lanes, 0);
            }
            new.for_each(active.len(), |lane| mask.bits[active[lane] as usize] = 1);
            for (&slot, &ty) in program.incoming[label].iter().zip(&program.types[label]) {
                self.registers[slot as usize].scatter(&packed[slot as usize], ty, lanes, &new, &active);
            }
            mask.count += new.count;
            self.arrived[label] = mask;
            self.recycle(new);
        }
        self.spare_registers.push(packed);
    }
}
