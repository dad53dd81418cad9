//! Pointers into each kind of memory.
//!
//! Device memory is reached by computing a full address for each access, since the offsets of an
//! access chain may be only 32 bits wide. All other memory is an array of words.

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, MemoryAccess, MemoryModel, Op, StorageClass, Word};

use super::emitter::{Array, Emitter};
use super::writer::{HALVES, Shape};
use crate::ir::{Address, BufferAccess, BufferSpace, MemoryId, Space, Term, Ty};
use crate::types::read_bits;

pub fn aligned(bytes: u32) -> [Operand; 2] {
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
    pub(super) fn device_pointer(&mut self, access: BufferAccess, address: Word, to: Shape) -> Word {
        let decorations: &[Decoration] = match access {
            BufferAccess::Constant => &[Decoration::NonWritable, Decoration::Restrict],
            BufferAccess::Coherent if self.model == MemoryModel::GLSL450 => &[Decoration::Coherent],
            BufferAccess::Coherent | BufferAccess::Plain => &[],
        };
        let block = Shape::Block { member: self.out.ty(to), count: 1, decorations };
        let [block, member] = [block, to].map(|shape| self.out.pointer(StorageClass::PhysicalStorageBuffer, shape));
        let pointer = self.out.op(
            if self.target.capabilities.int64 { Op::ConvertUToPtr } else { Op::Bitcast },
            block,
            &[address],
        );
        let pointer = self.aliased(pointer, block);
        let first = self.out.word(0);
        self.out.op(Op::AccessChain, member, &[pointer, first])
    }

    pub(super) fn load_word_at(&mut self, base: Word, offset: u32) -> Word {
        let address = self.advance_by(base, offset);
        let pointer = self.device_pointer(BufferAccess::Plain, address, Ty::I32.into());
        self.out.instruction(Op::Load, Ty::I32, [&[Operand::IdRef(pointer)][..], &aligned(4)].concat())
    }

    fn array(&mut self, memory: MemoryId) -> Array {
        if let Some(&array) = self.memories.arrays.get(&memory) {
            return array;
        }
        let words = self.module.memories[memory].bytes.div_ceil(4).max(1);
        let array = match self.module.space(memory) {
            Space::Constant(data) => {
                let mut table: Vec<u32> = data.chunks(4).map(|word| read_bits(word) as u32).collect();
                table.resize(words as usize, 0);
                let initial = self.out.table(&table);
                self.own_array(StorageClass::Private, Ty::I32, words, Some(initial))
            }
            Space::Shared { .. } if self.has_wide_atomics(memory) => {
                self.own_array(StorageClass::Workgroup, Ty::I64, words / 2, None)
            }
            Space::Shared { .. } => {
                let start = self.kernel.shared.offsets[memory].unwrap_or(0);
                Array { variable: self.arena(), class: StorageClass::Workgroup, unit: Ty::I32, start }
            }
            _ => self.own_array(StorageClass::Function, Ty::I32, words, None),
        };
        self.memories.arrays.insert(memory, array);
        array
    }

    fn own_array(&mut self, class: StorageClass, unit: Ty, len: u32, initial: Option<Word>) -> Array {
        Array { variable: self.out.variable(class, Shape::Array(unit, len), initial), class, unit, start: 0 }
    }

    fn has_wide_atomics(&self, memory: MemoryId) -> bool {
        self.memories.spans.memories[memory].is_some_and(|span| span.atomic64)
    }

    fn arena(&mut self) -> Word {
        if let Some(arena) = self.memories.arena {
            return arena;
        }
        let end = |(memory, offset): (MemoryId, &Option<u32>)| {
            offset.filter(|_| !self.has_wide_atomics(memory)).map(|at| at + self.module.memories[memory].bytes.max(4))
        };
        let bytes = self.kernel.shared.offsets.iter_enumerated().filter_map(end).max().unwrap_or(4);
        let arena = self.out.variable(StorageClass::Workgroup, Shape::Array(Ty::I32, bytes.div_ceil(4)), None);
        *self.memories.arena.insert(arena)
    }

    /// The position of `address + extra` in its array, in units of `unit` bytes.
    fn position(&mut self, address: &Address, extra: u32, unit: u32) -> Word {
        let offset = self.array(address.memory).start + address.offset + extra;
        let (whole, partial): (Vec<&Term>, Vec<&Term>) =
            address.terms.iter().partition(|term| term.stride.is_multiple_of(unit));
        let mut position = self.out.word(offset / unit);
        // Where narrow elements are accessed as a word, only the sum of their terms is a multiple of it.
        if !partial.is_empty() {
            let rest = self.out.word(offset % unit);
            let bytes = self.add_terms(rest, &partial, 1);
            let units = self.out.with_word(Op::ShiftRightLogical, bytes, unit.ilog2());
            position = self.out.op(Op::IAdd, Ty::I32, &[units, position]);
        }
        self.add_terms(position, &whole, unit)
    }

    fn add_terms(&mut self, first: Word, terms: &[&Term], unit: u32) -> Word {
        terms.iter().fold(first, |sum, term| {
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

    /// A pointer to the word at an aligned address, as an element of an array.
    pub(super) fn word_in_array(&mut self, address: &Address) -> Word {
        let Space::Buffer(buffer) = self.module.space(address.memory) else { return self.elements(address, 4).0[0] };
        let at = self.device_address(buffer, address);
        let words = self.device_pointer(self.kernel.access[address.memory], at, Shape::Words);
        let word = self.out.pointer(StorageClass::PhysicalStorageBuffer, Ty::I32);
        let first = self.out.word(0);
        self.out.op(Op::AccessChain, word, &[words, first])
    }

    /// A pointer to the word around a byte, and the position of that byte in bits.
    pub(super) fn containing_word(&mut self, address: &Address) -> (Word, Word) {
        let (pointer, low) = if let Space::Buffer(buffer) = self.module.space(address.memory) {
            let exact = self.device_address(buffer, address);
            let [low, high] = if self.target.capabilities.int64 {
                self.split_halves(exact)
            } else {
                [0, 1].map(|half| self.out.extract(Ty::I32, exact, half))
            };
            let rounded = self.out.with_word(Op::BitwiseAnd, low, !3);
            let rounded = self.join_address(rounded, high);
            (self.device_pointer(self.kernel.access[address.memory], rounded, Ty::I32.into()), low)
        } else {
            let byte = self.position(address, 0, 1);
            let word = self.out.with_word(Op::ShiftRightLogical, byte, 2);
            (self.element(address.memory, word), byte)
        };
        let byte = self.out.with_word(Op::BitwiseAnd, low, 3);
        (pointer, self.out.with_word(Op::ShiftLeftLogical, byte, 3))
    }
}
