//! Loads and stores.
//!
//! Device memory is reached by computing a full address for each access, since the offsets of an
//! access chain may be only 32 bits wide. All other memory is an array of words.

use super::instruction::Operand;
use rustc_hash::FxHashMap;
use spirv::{Decoration, MemoryAccess, Op, StorageClass, Word};

use super::Emitter;
use super::arithmetic::HALVES;
use super::writer::Shape;
use crate::ir::{Address, BufferSpace, Id, Kind, MemoryId, Space, Ty};
use crate::types::read_bits;

#[derive(Default)]
pub(super) struct Memories {
    /// The address of each of the launch's buffers.
    pub buffers: FxHashMap<u32, Word>,
    arrays: FxHashMap<MemoryId, Array>,
    /// The one variable that holds all shared memory but 64-bit atomics.
    arena: Option<Word>,
    /// The variables that hold prefetched words.
    prefetched: Vec<Word>,
}

#[derive(Clone, Copy)]
struct Array {
    variable: Word,
    class: StorageClass,
    unit: Ty,
    /// Where the memory starts in the variable, in bytes.
    start: u32,
}

fn aligned(bytes: u32) -> [Operand; 2] {
    [Operand::MemoryAccess(MemoryAccess::ALIGNED), bytes.into()]
}

impl Emitter<'_> {
    /// An address is a `u64`, or two words where the device has no such type.
    pub(super) fn join_address(&mut self, low: Word, high: Word) -> Word {
        if self.target.capabilities.int64 {
            self.join_halves(low, high)
        } else {
            self.out.op(Op::CompositeConstruct, HALVES, &[low, high])
        }
    }

    /// `address + index * stride`
    fn advance(&mut self, address: Word, index: Word, index_ty: Ty, stride: u32) -> Word {
        if self.target.capabilities.int64 {
            let index = if index_ty == Ty::I64 { index } else { self.out.op(Op::UConvert, Ty::I64, &[index]) };
            let stride = self.out.constant(Ty::I64, stride.into());
            let bytes = self.out.op(Op::IMul, Ty::I64, &[index, stride]);
            return self.out.op(Op::IAdd, Ty::I64, &[address, bytes]);
        }
        let stride = self.out.word(stride);
        let [add_low, add_high] = self.pair(Op::UMulExtended, index, stride);
        let [low, high] = [0, 1].map(|half| self.out.extract(Ty::I32, address, half));
        let [low, carry] = self.pair(Op::IAddCarry, low, add_low);
        let high = [add_high, carry].into_iter().fold(high, |sum, part| self.out.op(Op::IAdd, Ty::I32, &[sum, part]));
        self.join_address(low, high)
    }

    fn advance_by(&mut self, address: Word, bytes: u32) -> Word {
        let one = self.out.word(1);
        if bytes == 0 { address } else { self.advance(address, one, Ty::I32, bytes) }
    }

    pub(super) fn device_address(&mut self, buffer: &BufferSpace, address: &Address) -> Word {
        let base = self.memories.buffers[&buffer.index];
        let sum = address
            .terms
            .iter()
            .fold(base, |sum, term| self.advance(sum, self.value(term.index), self.module.ty(term.index), term.stride));
        self.advance_by(sum, address.offset)
    }

    /// Decorations are only allowed on members, so each pointer goes through a block of one.
    pub(super) fn device_pointer(&mut self, buffer: &BufferSpace, address: Word, to: Shape) -> Word {
        let decorations: &[Decoration] = match (buffer.restrict, buffer.coherent) {
            (true, _) => &[Decoration::NonWritable, Decoration::Restrict],
            (_, true) => &[Decoration::Coherent],
            _ => &[],
        };
        let block = Shape::Block(self.out.ty(to), 1, decorations);
        let [block, member] = [block, to].map(|shape| self.out.pointer(StorageClass::PhysicalStorageBuffer, shape));
        let pointer = self.out.op(
            if self.target.capabilities.int64 { Op::ConvertUToPtr } else { Op::Bitcast },
            block,
            &[address],
        );
        let first = self.out.word(0);
        self.out.op(Op::AccessChain, member, &[pointer, first])
    }

    fn load_device(&mut self, buffer: &BufferSpace, address: Word, shape: Shape, bytes: u32) -> Word {
        let pointer = self.device_pointer(buffer, address, shape);
        self.out.instruction(Op::Load, shape, [&[Operand::Id(pointer)][..], &aligned(bytes)].concat())
    }

    pub(super) fn load_word_at(&mut self, base: Word, offset: u32) -> Word {
        let address = self.advance_by(base, offset);
        self.load_device(&BufferSpace::default(), address, Ty::I32.into(), 4)
    }

    fn array(&mut self, memory: MemoryId) -> Array {
        if let Some(&array) = self.memories.arrays.get(&memory) {
            return array;
        }
        let module = self.module;
        let is_wide = |memory: MemoryId| {
            module.body.any(&|kind| matches!(kind, Kind::Atomic(result, .., address, _) if address.memory == memory && module.ty(*result) == Ty::I64))
        };
        let words = module.memories[memory.0 as usize].bytes.div_ceil(4).max(1);
        let mut own = |class, unit: Ty, initial: Option<&[u32]>| {
            let initial = initial.map(|words| self.out.table(words));
            Array {
                variable: self.out.variable(class, Shape::Array(unit, words * 32 / unit.bits()), initial),
                class,
                unit,
                start: 0,
            }
        };
        let array = match module.space(memory) {
            Space::Constant(data) => {
                let mut table: Vec<u32> = data.chunks(4).map(|word| read_bits(word) as u32).collect();
                table.resize(words as usize, 0);
                own(StorageClass::Private, Ty::I32, Some(&table))
            }
            Space::Shared { .. } if is_wide(memory) => own(StorageClass::Workgroup, Ty::I64, None),
            &Space::Shared { offset, .. } => {
                let variable = *self.memories.arena.get_or_insert_with(|| {
                    let end = |(index, memory): (u32, &crate::ir::Memory)| match memory.space {
                        Space::Shared { offset, .. } if !is_wide(MemoryId(index)) => offset + memory.bytes,
                        _ => 0,
                    };
                    let bytes = (0..).zip(&module.memories).map(end).max().unwrap_or(4);
                    self.out.variable(StorageClass::Workgroup, Shape::Array(Ty::I32, bytes.div_ceil(4)), None)
                });
                Array { variable, class: StorageClass::Workgroup, unit: Ty::I32, start: offset }
            }
            _ => own(StorageClass::Function, Ty::I32, None),
        };
        self.memories.arrays.insert(memory, array);
        array
    }

    /// The position of `address + extra` in its array, in units of `unit` bytes.
    fn position(&mut self, address: &Address, extra: u32, unit: u32) -> Word {
        let start = self.array(address.memory).start;
        let constant = self.out.word((start + address.offset + extra) / unit);
        address.terms.iter().fold(constant, |sum, term| {
            let index = self.value(term.index);
            let index = if self.module.ty(term.index) == Ty::I64 {
                self.out.op(Op::UConvert, Ty::I32, &[index])
            } else {
                index
            };
            let scaled = self.out.with_word(Op::IMul, index, term.stride / unit);
            self.out.op(Op::IAdd, Ty::I32, &[scaled, sum])
        })
    }

    fn element(&mut self, memory: MemoryId, position: Word) -> Word {
        let array = self.array(memory);
        let pointer = self.out.pointer(array.class, array.unit);
        self.out.op(Op::AccessChain, pointer, &[array.variable, position])
    }

    /// Pointers to the array elements that hold `bytes` bytes, and their type.
    pub(super) fn elements(&mut self, address: &Address, bytes: u32) -> (Vec<Word>, Ty) {
        let unit = self.array(address.memory).unit;
        let size = unit.bits() / 8;
        let pointer = |index: u32| {
            let position = self.position(address, index * size, size);
            self.element(address.memory, position)
        };
        ((0..bytes / size).map(pointer).collect(), unit)
    }

    /// A pointer to the word around a byte, and the position of that byte in bits.
    fn containing_word(&mut self, address: &Address) -> (Word, Word) {
        let (pointer, low) = if let Space::Buffer(buffer) = self.module.space(address.memory) {
            let exact = self.device_address(buffer, address);
            let [low, high] = if self.target.capabilities.int64 {
                self.split_halves(exact)
            } else {
                [0, 1].map(|half| self.out.extract(Ty::I32, exact, half))
            };
            let rounded = self.out.with_word(Op::BitwiseAnd, low, !3);
            let rounded = self.join_address(rounded, high);
            (self.device_pointer(buffer, rounded, Ty::I32.into()), low)
        } else {
            let byte = self.position(address, 0, 1);
            let word = self.out.with_word(Op::ShiftRightLogical, byte, 2);
            (self.element(address.memory, word), byte)
        };
        let byte = self.out.with_word(Op::BitwiseAnd, low, 3);
        (pointer, self.out.with_word(Op::ShiftLeftLogical, byte, 3))
    }

    /// The type of a direct access to a buffer, unless the device cannot make it.
    fn direct(&self, ids: &[Id], bytes: u32) -> Option<Shape> {
        match (bytes, ids.len() as u32) {
            (1, _) => self.target.capabilities.storage8.then_some(Shape::Narrow(8)),
            (2, _) => self.target.capabilities.storage16.then_some(Shape::Narrow(16)),
            (_, 1) => Some(self.module.ty(ids[0]).into()),
            (_, count) => Some(Shape::Vector(self.module.ty(ids[0]), count)),
        }
    }

    pub(super) fn load(&mut self, results: &[Id], address: &Address, bytes: u32) {
        let space = self.module.space(address.memory);
        if let (Space::Buffer(_), []) = (space, results) {
            self.prefetch(address);
        } else if let (Space::Buffer(buffer), Some(shape)) = (space, self.direct(results, bytes)) {
            let at = self.device_address(buffer, address);
            let loaded = self.load_device(buffer, at, shape, bytes * results.len() as u32);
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
            let word = self.out.instruction(Op::Load, Ty::I32, [&[Operand::Id(pointer)][..], &aligned(4)].concat());
            let shifted = self.out.op(Op::ShiftRightLogical, Ty::I32, &[word, shift]);
            self.define(results[0], |emitter| emitter.out.with_word(Op::BitwiseAnd, shifted, (1 << (8 * bytes)) - 1));
        } else {
            let (pointers, unit) = self.elements(address, bytes);
            let parts: Vec<Word> =
                pointers.into_iter().map(|pointer| self.out.op(Op::Load, unit, &[pointer])).collect();
            self.define(results[0], |emitter| {
                if let [low, high] = parts[..] { emitter.join_halves(low, high) } else { parts[0] }
            });
        }
    }

    /// Vulkan has no prefetch, so this is a load whose word waits for [`Self::use_prefetched`].
    fn prefetch(&mut self, address: &Address) {
        let ((pointer, _), zero) = (self.containing_word(address), self.out.word(0));
        let word = self.out.instruction(Op::Load, Ty::I32, [&[Operand::Id(pointer)][..], &aligned(4)].concat());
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
        let (then, merge) = (self.out.id(), self.out.id());
        self.select(never, then, merge, merge);
        self.out.start_block(then);
        let nowhere = self.join_address(all, zero);
        let pointer = self.device_pointer(&BufferSpace::default(), nowhere, Ty::I32.into());
        self.out.effect(Op::Store, &[pointer, all], &aligned(4));
        self.out.effect(Op::Branch, &[merge], &[]);
        self.out.start_block(merge);
    }

    pub(super) fn store(&mut self, values: &[Id], address: &Address, bytes: u32) {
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
            let pointer = self.device_pointer(buffer, at, shape);
            self.out.effect(Op::Store, &[pointer, value], &aligned(bytes * values.len() as u32));
        } else if bytes < 4 {
            self.store_in_word(words[0], address, (1 << (8 * bytes)) - 1);
        } else {
            let (pointers, _) = self.elements(address, bytes);
            let parts = if pointers.len() == 2 { self.split_halves(words[0]).to_vec() } else { words };
            pointers
                .into_iter()
                .zip(parts)
                .for_each(|(pointer, part)| self.out.effect(Op::Store, &[pointer, part], &[]));
        }
    }

    /// Other invocations may own the neighbouring bytes, so the word changes by atomics.
    fn store_in_word(&mut self, value: Word, address: &Address, mask: u32) {
        let (pointer, shift) = self.containing_word(address);
        let (value, mask) = (self.out.with_word(Op::BitwiseAnd, value, mask), self.out.word(mask));
        let [value, mask] = [value, mask].map(|bits| self.out.op(Op::ShiftLeftLogical, Ty::I32, &[bits, shift]));
        let keep = self.out.op(Op::Not, Ty::I32, &[mask]);
        if *self.module.space(address.memory) == Space::Private {
            let old = self.out.op(Op::Load, Ty::I32, &[pointer]);
            let cleared = self.out.op(Op::BitwiseAnd, Ty::I32, &[old, keep]);
            let new = self.out.op(Op::BitwiseOr, Ty::I32, &[cleared, value]);
            self.out.effect(Op::Store, &[pointer, new], &[]);
        } else {
            let (scope, relaxed) = (self.scope_of(address), self.out.word(0));
            self.out.op(Op::AtomicAnd, Ty::I32, &[pointer, scope, relaxed, keep]);
            self.out.op(Op::AtomicOr, Ty::I32, &[pointer, scope, relaxed, value]);
        }
    }
}
