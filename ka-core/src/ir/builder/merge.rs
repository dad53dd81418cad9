//! Makes the parameters of a construct's exit.

use rustc_hash::FxHashMap;

use super::state::Builder;
use crate::ir::handles::{Id, Label};
use crate::ir::statement::{Block, Join};
use crate::ir::value::{Def, Value};

/// The parameters of a construct's exit, made as the values of its incoming jumps are compared.
pub struct Merge {
    label: Label,
    /// Values from this one on are defined inside the construct.
    first_inner: Id,
    params: Vec<Id>,
    /// For each parameter, its argument in each jump.
    columns: Vec<Vec<Id>>,
    /// The parameter of each column.
    known: FxHashMap<Vec<Id>, Id>,
}

impl Merge {
    /// Call this before building the construct.
    pub fn new(builder: &mut Builder) -> Self {
        Self {
            label: builder.label(),
            first_inner: builder.module.values.next_idx(),
            params: Vec::new(),
            columns: Vec::new(),
            known: FxHashMap::default(),
        }
    }

    /// The label of the exit.
    pub fn label(&self) -> Label {
        self.label
    }

    /// The value after the construct, given one for each jump. `None` means that any will do.
    pub fn value(&mut self, builder: &mut Builder, incoming: &[Option<Id>]) -> Id {
        let first = incoming.iter().flatten().next().copied().expect("some jump supplies the value");
        let visible = first < self.first_inner || builder.def(first).is_global();
        if visible && incoming.iter().flatten().all(|&id| id == first) {
            return first;
        }
        let ty = builder.ty(first);
        let column: Vec<Id> = incoming.iter().map(|id| id.unwrap_or_else(|| builder.constant(ty, 0))).collect();
        if let Some(&same) = self.known.get(&column) {
            return same;
        }
        let bounds = column.iter().fold(builder.bounds(first), |bounds, &id| bounds.union(builder.bounds(id)));
        let param = builder.module.values.push(Value { ty, def: Def::Result, bounds });
        self.params.push(param);
        self.known.insert(column.clone(), param);
        self.columns.push(column);
        param
    }

    /// Gives the jumps in `blocks` their arguments, in program order.
    pub fn finish(self, blocks: &mut [Block]) -> Join {
        let mut row = 0;
        for block in blocks {
            block.visit_mut(&mut |block| {
                if block.jump.label == self.label {
                    block.jump.args = self.columns.iter().map(|column| column[row]).collect();
                    row += 1;
                }
            });
        }
        Join { label: self.label, params: self.params }
    }
}
