//! Accesses to each kind of memory, and the ways in which invocations work together.

use ka_core::ir::BinaryOp::{Add, And, Mul, Offset, Sub, ULt};
use ka_core::ir::{Address, AtomicOp, BarrierScope, Id, Kind, MemoryOrder, Space, Subgroup, SubgroupOp, Ty};

use super::state::{Array, Generator, OWN_WORDS};
use crate::sketch::element;

impl Generator {
    /// A checked element of an array.
    fn element(&mut self, array: Array, uniform: bool) -> Address {
        let index = self.checked_index(array.len, uniform);
        element(array.memory, index, 4, array.len)
    }

    /// An element of the invocation's own part of the output, as a subslice would give it.
    fn own_word(&mut self, position: Id) -> Address {
        let start = self.sketch.binary_with(Mul, self.global, OWN_WORDS.into());
        let index = self.sketch.binary(Offset, start, position);
        element(self.output.memory, index, 4, self.output.len)
    }

    /// A word that only this invocation uses.
    fn own_element(&mut self) -> Address {
        if let Some(array) = self.rng.choice(self.local_arrays.clone()).filter(|_| self.rng.bool()) {
            return self.element(array, false);
        }
        let len = self.sketch.word(OWN_WORDS);
        let position = self.checked_index(len, false);
        self.own_word(position)
    }

    /// The whole of a word, or an aligned part of it, with its size.
    fn part(&mut self, word: Address) -> (Address, u32) {
        let bytes = self.rng.choice([1, 2, 4, 4, 4, 4, 4, 4]).unwrap();
        (Address { offset: word.offset + self.rng.u32(..4 / bytes) * bytes, ..word }, bytes)
    }

    pub fn load_input(&mut self) {
        let array = self.rng.choice(self.inputs.clone()).unwrap();
        let uniform = self.chance(30);
        let word = self.element(array, uniform);
        let (address, bytes) = self.part(word);
        let value = self.sketch.load(address, bytes);
        self.declare(value, uniform);
    }

    /// `if index < len { input[index] } else { other }`, with the check that the branch makes needless.
    pub fn load_guarded(&mut self) {
        let array = self.rng.choice(self.inputs.clone()).unwrap();
        let index = self.shallow_word(2, false);
        let other = self.leaf(false);
        let inside = self.sketch.binary(ULt, index, array.len);
        let exit = self.sketch.join(&[Ty::I32]);
        self.sketch.begin();
        self.sketch.leave_unless(inside, exit.label, vec![other]);
        self.sketch.check_index(index, array.len);
        let value = self.sketch.load(element(array.memory, index, 4, array.len), 4);
        let body = self.sketch.end(ka_core::ir::Jump { label: exit.label, args: vec![value] });
        self.declare(exit.params[0], false);
        self.sketch.push_scope(body, exit);
    }

    /// A few elements around one, as a stencil reads them.
    pub fn load_neighbours(&mut self) {
        let array = self.rng.choice(self.inputs.clone()).unwrap();
        let centre = self.checked_index(array.len, false);
        for op in [Add, Sub] {
            let mut index = self.sketch.binary_with(op, centre, 1);
            if !self.chance(self.style.risk) {
                let inside = self.sketch.binary(ULt, index, array.len);
                index = self.sketch.select(inside, index, centre);
            }
            self.sketch.check_index(index, array.len);
            let value = self.sketch.load(element(array.memory, index, 4, array.len), 4);
            self.declare(value, false);
        }
    }

    pub fn load_own(&mut self) {
        let word = self.own_element();
        let (address, bytes) = self.part(word);
        let value = self.sketch.load(address, bytes);
        self.declare(value, false);
    }

    pub fn store_own(&mut self) {
        let value = self.shallow_word(3, false);
        let word = self.own_element();
        let (address, bytes) = self.part(word);
        self.sketch.store(value, address, bytes);
    }

    /// Loads or stores neighbouring words in some order, which could be one wider access.
    pub fn access_run(&mut self, stores: bool) {
        let first = self.rng.choice([0, 1, 2, 4, 4]).unwrap();
        let mut positions: Vec<u32> = (first..first + self.rng.u32(2..=4)).collect();
        self.rng.shuffle(&mut positions);
        for position in positions {
            let position = self.sketch.word(position);
            let address = self.own_word(position);
            if stores != self.chance(10) {
                let value = self.shallow_word(2, false);
                self.sketch.store(value, address, 4);
            } else {
                let value = self.sketch.load(address, 4);
                self.declare(value, false);
            }
        }
    }

    /// Copies several checked elements to the output, as an unrolled loop does.
    pub fn copy_run(&mut self) {
        let array = self.rng.choice(self.inputs.clone()).unwrap();
        for position in 0..self.rng.u32(4..=OWN_WORDS) {
            let from = self.element(array, false);
            let value = self.sketch.load(from, 4);
            let position = self.sketch.word(position);
            let to = self.own_word(position);
            self.sketch.store(value, to, 4);
        }
    }

    pub fn count(&mut self) {
        let amount = self.leaf(false);
        let address = self.element(self.counters, false);
        self.sketch.atomic(AtomicOp::Add, vec![amount], address, MemoryOrder::default());
    }

    pub fn new_local_array(&mut self) {
        let len = self.rng.u32(1..7);
        let memory = self.sketch.memory(Space::Private, 4 * len);
        for index in 0..len {
            let value = self.leaf(false);
            self.sketch.store(value, Address::fixed(memory, 4 * index), 4);
        }
        self.local_arrays.push(Array { memory, len: self.sketch.word(len) });
    }

    /// Each invocation writes to a new shared array, and after a barrier reads what another wrote.
    pub fn exchange(&mut self) {
        let group_size = self.sketch.module.group_size;
        let zeroed = self.rng.bool();
        let memory = self.sketch.memory(Space::Shared { zeroed }, 4 * group_size);
        let array = Array { memory, len: self.sketch.word(group_size) };
        let value = self.shallow_word(2, false);
        if zeroed {
            let address = self.element(array, false);
            self.sketch.atomic(AtomicOp::Add, vec![value], address, MemoryOrder::default());
        } else {
            self.sketch.store(value, element(memory, self.local, 4, array.len), 4);
        }
        self.sketch.barrier(BarrierScope::Workgroup);
        let uniform = self.rng.bool();
        let address = self.element(array, uniform);
        let value = self.sketch.load(address, 4);
        self.declare(value, uniform);
        // The next pass of a loop would write while slower invocations still read.
        if self.frames.iter().any(|frame| frame.head.is_some()) || self.rng.bool() {
            self.sketch.barrier(BarrierScope::Workgroup);
        }
    }

    pub fn subgroup_operation(&mut self) {
        let size = self.sketch.module.subgroup_size.unwrap();
        let ops = [SubgroupOp::Ballot, SubgroupOp::Shuffle, SubgroupOp::Sum, SubgroupOp::InclusiveSum];
        let op = self.rng.choice(ops).unwrap();
        let mut operands = vec![if op == SubgroupOp::Ballot { self.condition(1, false) } else { self.leaf(false) }];
        if op == SubgroupOp::Shuffle {
            let lane = self.leaf(false);
            operands.push(self.sketch.binary_with(And, lane, (size - 1).into()));
        }
        let count = if op == SubgroupOp::Ballot { size.div_ceil(32) } else { 1 };
        let results: Vec<Id> = (0..count).map(|_| self.sketch.result(Ty::I32)).collect();
        self.declare(results[0], false);
        self.sketch.barrier(BarrierScope::Converged);
        self.sketch.push(Kind::Subgroup(Subgroup { results, op, operands }));
    }
}
