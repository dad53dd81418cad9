//! Loads, stores and prefetches.

use rspirv::dr::Operand;
use rspirv::spirv::{Op, StorageClass, Word};

use super::addresses::aligned;
use super::emitter::Emitter;
use super::model::Direction;
use super::writer::Shape;
use crate::ir::{Address, BufferAccess, Id, Load, MemoryId, Space, Store, Ty};

impl Emitter<'_> {
    /// The type of a direct access to a buffer, unless the device cannot make it.
    fn direct(&self, ids: &[Id], bytes: u32) -> Option<Shape> {
        match (bytes, ids.len() as u32) {
            (1, _) => self.target.capabilities.storage8.then_some(Shape::Narrow(8)),
            (2, _) => self.target.capabilities.storage16.then_some(Shape::Narrow(16)),
            (_, 1) => Some(self.module.ty(ids[0]).into()),
            (_, count) => Some(Shape::Vector(self.module.ty(ids[0]), count)),
        }
    }

    fn load_through(&mut self, pointer: Word, memory: MemoryId, shape: impl Into<Shape>, align: u32) -> Word {
        let operands = [vec![Operand::IdRef(pointer)], self.access_operands(memory, Direction::Load, align)];
        self.out.instruction(Op::Load, shape, operands.concat())
    }

    fn store_through(&mut self, pointer: Word, memory: MemoryId, value: Word, align: u32) {
        let operands = self.access_operands(memory, Direction::Store, align);
        self.out.effect(Op::Store, &[pointer, value], &operands);
    }

    pub(super) fn load(&mut self, &Load { ref results, ref address, bytes }: &Load) {
        let space = self.module.space(address.memory);
        if let (Space::Buffer(buffer), Some(shape)) = (space, self.direct(results, bytes)) {
            let at = self.device_address(buffer, address);
            let pointer = self.device_pointer(self.kernel.access[address.memory], at, shape);
            let loaded = self.load_through(pointer, address.memory, shape, bytes * results.len() as u32);
            for (index, &id) in (0..).zip(results) {
                self.define(id, |emitter| match shape {
                    Shape::Vector(ty, _) => emitter.out.extract(ty, loaded, index),
                    Shape::Narrow(_) => {
                        let wide = emitter.out.op(Op::UConvert, Ty::I32, &[loaded]);
                        emitter.keep_wide(wide)
                    }
                    _ => loaded,
                });
            }
        } else if bytes < 4 {
            let (pointer, shift) = self.containing_word(address);
            let word = self.load_through(pointer, address.memory, Ty::I32, 4);
            let shifted = self.out.op(Op::ShiftRightLogical, Ty::I32, &[word, shift]);
            self.define(results[0], |emitter| emitter.out.with_word(Op::BitwiseAnd, shifted, (1 << (8 * bytes)) - 1));
        } else {
            let (pointers, unit) = self.elements(address, bytes);
            let parts: Vec<Word> =
                pointers.into_iter().map(|pointer| self.load_through(pointer, address.memory, unit, bytes)).collect();
            self.define(results[0], |emitter| {
                if let [low, high] = parts[..] { emitter.join_halves(low, high) } else { parts[0] }
            });
        }
    }

    /// Vulkan has no prefetch, so this is a load whose word waits for [`Self::use_prefetched`].
    pub(super) fn prefetch(&mut self, address: &Address) {
        let (pointer, _) = self.containing_word(address);
        let zero = self.out.word(0);
        let word = self.load_through(pointer, address.memory, Ty::I32, 4);
        let variable = self.out.variable(StorageClass::Function, Ty::I32, Some(zero));
        self.out.effect(Op::Store, &[variable, word], &[]);
        self.memories.prefetched.push(variable);
    }

    /// At the kernel's end, makes a store that never runs depend on those words, or the driver would drop them.
    pub(super) fn use_prefetched(&mut self) {
        let variables = std::mem::take(&mut self.memories.prefetched);
        let words: Vec<Word> = variables.iter().map(|&variable| self.out.op(Op::Load, Ty::I32, &[variable])).collect();
        let Some(all) = words.into_iter().reduce(|a, b| self.out.op(Op::BitwiseOr, Ty::I32, &[a, b])) else { return };
        let zero = self.opaque_zero();
        let never = self.out.op(Op::ULessThan, Ty::Bool, &[all, zero]);
        let then = self.out.id();
        let merge = self.out.id();
        self.out.choose(never, then, merge, merge);
        self.out.start_block(then);
        let nowhere = self.join_address(all, zero);
        let pointer = self.device_pointer(BufferAccess::Plain, nowhere, Ty::I32.into());
        self.out.effect(Op::Store, &[pointer, all], &aligned(4));
        self.out.branch(merge);
        self.out.start_block(merge);
    }

    pub(super) fn store(&mut self, &Store { ref values, ref address, bytes }: &Store) {
        let space = self.module.space(address.memory);
        let words: Vec<Word> = values.iter().map(|&id| self.value(id)).collect();
        if let (Space::Buffer(buffer), Some(shape)) = (space, self.direct(values, bytes)) {
            let value = match shape {
                Shape::Vector(..) => self.out.op(Op::CompositeConstruct, shape, &words),
                Shape::Narrow(_) => {
                    let wide = self.keep_wide(words[0]);
                    self.out.op(Op::UConvert, shape, &[wide])
                }
                _ => words[0],
            };
            let at = self.device_address(buffer, address);
            let pointer = self.device_pointer(self.kernel.access[address.memory], at, shape);
            self.store_through(pointer, address.memory, value, bytes * values.len() as u32);
        } else if bytes < 4 {
            self.store_in_word(words[0], address, (1 << (8 * bytes)) - 1);
        } else {
            let (pointers, _) = self.elements(address, bytes);
            let parts = if pointers.len() == 2 { self.split_halves(words[0]).to_vec() } else { words };
            pointers
                .into_iter()
                .zip(parts)
                .for_each(|(pointer, part)| self.store_through(pointer, address.memory, part, bytes));
        }
    }

    /// Other invocations may own the neighbouring bytes, so the word changes by atomics.
    fn store_in_word(&mut self, value: Word, address: &Address, mask: u32) {
        let (pointer, shift) = self.containing_word(address);
        let value = self.out.with_word(Op::BitwiseAnd, value, mask);
        let mask = self.out.word(mask);
        let [value, mask] = [value, mask].map(|bits| self.out.op(Op::ShiftLeftLogical, Ty::I32, &[bits, shift]));
        let keep = self.out.op(Op::Not, Ty::I32, &[mask]);
        if *self.module.space(address.memory) == Space::Private {
            let old = self.out.op(Op::Load, Ty::I32, &[pointer]);
            let cleared = self.out.op(Op::BitwiseAnd, Ty::I32, &[old, keep]);
            let new = self.out.op(Op::BitwiseOr, Ty::I32, &[cleared, value]);
            self.out.effect(Op::Store, &[pointer, new], &[]);
        } else {
            let scope = self.scope_of(address);
            let relaxed = self.out.word(0);
            self.out.op(Op::AtomicAnd, Ty::I32, &[pointer, scope, relaxed, keep]);
            self.out.op(Op::AtomicOr, Ty::I32, &[pointer, scope, relaxed, value]);
        }
    }
}
