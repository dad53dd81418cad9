//! How a launch's numbers and addresses reach the kernel: in push constants, and past their
//! guaranteed size in a buffer whose address takes the last two words.

use std::collections::{BTreeMap, BTreeSet};

use rspirv::spirv::{Op, StorageClass, Word};

use super::emitter::Emitter;
use super::writer::Shape;
use crate::ir::{Def, Id, Module, Space, Ty};

/// The push constants that every Vulkan device has.
pub const PUSH_WORDS: usize = 32;

/// One word that a kernel receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    /// The low or, if true, the high half of a parameter.
    Param(u32, bool),
    /// The low or, if true, the high half of a buffer's address.
    Address(u32, bool),
}

/// The words that a kernel receives. The reserved parameters are always among the pushed ones.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// In push constants.
    pub pushed: Vec<Input>,
    /// In the spill buffer.
    pub spilled: Vec<Input>,
}

/// The constants, parameters and built-ins that the code uses.
fn used_globals(module: &Module) -> BTreeSet<Id> {
    let mut used = BTreeSet::new();
    module.body.visit(&mut |statement| used.extend(module.inputs(&statement.kind)));
    module.body.visit_jumps(&mut |jump| used.extend(&jump.args));
    used.retain(|&id| module.def(id).is_global());
    used
}

impl Emitter<'_> {
    /// Starts the function with the values that no statement defines, and the addresses of the buffers.
    pub(super) fn define_globals(&mut self) -> Inputs {
        let module = self.module;
        let used = used_globals(module);
        let inputs = self.load_inputs(&used);
        for id in used {
            match module.def(id) {
                Def::Const(bits) => self.define(id, |emitter| emitter.out.constant(module.ty(id), bits)),
                Def::Builtin { builtin, .. } => self.define(id, |emitter| emitter.builtin(builtin)),
                _ => {}
            }
        }
        inputs
    }

    fn load_inputs(&mut self, used: &BTreeSet<Id>) -> Inputs {
        let module = self.module;
        let params: Vec<(Id, u32)> = used
            .iter()
            .filter_map(|&id| if let Def::Param { index, .. } = module.def(id) { Some((id, index)) } else { None })
            .collect();
        let mut buffers = BTreeSet::new();
        module.body.visit(&mut |statement| {
            if let Some(Space::Buffer(buffer)) = statement.kind.address().map(|address| module.space(address.memory)) {
                buffers.insert(buffer.index);
            }
        });
        let mut all: BTreeSet<Input> =
            buffers.iter().flat_map(|&index| [false, true].map(|high| Input::Address(index, high))).collect();
        all.extend(
            params
                .iter()
                .flat_map(|&(id, index)| [false, module.ty(id) == Ty::I64].map(|high| Input::Param(index, high))),
        );
        let mut pushed: Vec<Input> = all.into_iter().collect();
        let spilled = if pushed.len() > PUSH_WORDS { pushed.split_off(PUSH_WORDS - 2) } else { Vec::new() };

        let mut words = self.load_push_constants(if spilled.is_empty() { pushed.len() } else { PUSH_WORDS });
        if !spilled.is_empty() {
            let halves = words.split_off(pushed.len());
            let base = self.join_address(halves[0], halves[1]);
            words.extend((0..spilled.len() as u32).map(|index| self.load_word_at(base, 4 * index)));
        }
        let word: BTreeMap<Input, Word> = pushed.iter().chain(&spilled).copied().zip(words).collect();
        for (id, index) in params {
            let low = word[&Input::Param(index, false)];
            self.define(id, |emitter| {
                if module.ty(id) == Ty::I64 { emitter.join_halves(low, word[&Input::Param(index, true)]) } else { low }
            });
        }
        for index in buffers {
            let address = self.join_address(word[&Input::Address(index, false)], word[&Input::Address(index, true)]);
            self.memories.buffers.insert(index, address);
        }
        Inputs { pushed, spilled }
    }

    fn load_push_constants(&mut self, count: usize) -> Vec<Word> {
        if count == 0 {
            return Vec::new();
        }
        let block = Shape::Block { member: self.out.ty(Ty::I32), count: count as u32, decorations: &[] };
        let variable = self.out.variable(StorageClass::PushConstant, block, None);
        let pointer = self.out.pointer(StorageClass::PushConstant, Ty::I32);
        let load = |index| {
            let index = self.out.word(index);
            let member = self.out.op(Op::AccessChain, pointer, &[variable, index]);
            self.out.op(Op::Load, Ty::I32, &[member])
        };
        (0..count as u32).map(load).collect()
    }
}
