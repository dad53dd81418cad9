//! What a loop needs from the code around it.

use ka_core::ir::{Id, Kind, Label, Loop, Module};
use rustc_hash::FxHashSet;

pub struct Surroundings {
    /// The values that it reads and does not define.
    pub inputs: Vec<Id>,
    /// The labels that it leaves for, its own exit among them.
    pub exits: Vec<Label>,
    /// Whether its lanes exchange values or wait for each other.
    pub is_cooperative: bool,
}

/// The values that a loop defines, in any pass.
pub fn definitions(repeat: &Loop) -> FxHashSet<Id> {
    let mut defined: FxHashSet<Id> = repeat.head.params.iter().copied().collect();
    repeat.body.visit(&mut |statement| {
        defined.extend(statement.kind.results());
        defined.extend(statement.kind.joins().flat_map(|join| &join.params));
    });
    defined
}

impl Surroundings {
    pub fn new(module: &Module, repeat: &Loop) -> Self {
        let mut read: FxHashSet<Id> = repeat.body.jump.args.iter().copied().collect();
        let mut targets = FxHashSet::from_iter([repeat.body.jump.label, repeat.exit.label]);
        let mut own_labels = FxHashSet::from_iter([repeat.head.label]);
        let mut is_cooperative = false;
        repeat.body.visit(&mut |statement| {
            let kind = &statement.kind;
            read.extend(module.inputs(kind));
            own_labels.extend(kind.joins().map(|join| join.label));
            for block in kind.blocks() {
                read.extend(&block.jump.args);
                targets.insert(block.jump.label);
            }
            is_cooperative |= matches!(kind, Kind::Barrier(_) | Kind::Subgroup(_));
        });
        Self {
            inputs: read.difference(&definitions(repeat)).copied().collect(),
            exits: targets.difference(&own_labels).copied().collect(),
            is_cooperative,
        }
    }
}
