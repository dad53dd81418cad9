//! Removes what no effect depends on.

use rustc_hash::FxHashMap;

use crate::ir::{Block, Id, Kind, Label, Module, Space};

pub fn remove(module: &mut Module) {
    // Dropping a branch frees its condition, which can empty the branch around it.
    while sweep(module) {}
}

/// Returns whether a branch was dropped.
fn sweep(module: &mut Module) -> bool {
    let mut read = vec![false; module.memories.len()];
    let mut params: FxHashMap<Label, Vec<Id>> = FxHashMap::default();
    module.body.visit(&mut |statement| match &statement.kind {
        Kind::Load(_, address, _) => read[address.memory.0 as usize] = true,
        Kind::Loop(head, _, _, exit) => params.extend([head, exit].map(|join| (join.label, join.params.clone()))),
        other => params.extend(other.exit().map(|exit| (exit.label, exit.params.clone()))),
    });
    let unread: Vec<bool> =
        module.memories.iter().zip(read).map(|(memory, read)| memory.space == Space::Private && !read).collect();
    let has_effect = |kind: &Kind| match kind {
        Kind::Load(results, ..) => results.is_empty(),
        Kind::Let(_) | Kind::Subgroup(..) => false,
        Kind::Store(_, address, _) => !unread[address.memory.0 as usize],
        _ => true,
    };
    let live = live_values(module, &params, &has_effect);

    let is_live = |id: &Id| live[id.0 as usize];
    let keep_live = |label: Label, args: &mut Vec<Id>| {
        let mut params = params.get(&label).into_iter().flatten();
        args.retain(|_| params.next().is_some_and(is_live));
    };
    let mut dropped = false;
    module.body.visit_mut(&mut |block: &mut Block| {
        keep_live(block.jump.label, &mut block.jump.args);
        block.statements.retain_mut(|statement| match &mut statement.kind {
            Kind::Loop(head, first, _, exit) => {
                keep_live(head.label, first);
                head.params.retain(is_live);
                exit.params.retain(is_live);
                true
            }
            Kind::If(_, arms, exit) => {
                exit.params.retain(is_live);
                let empty = exit.params.is_empty()
                    && arms.iter().all(|arm| arm.statements.is_empty() && arm.jump.label == exit.label);
                dropped |= empty;
                !empty
            }
            Kind::Scope(_, exit) => {
                exit.params.retain(is_live);
                true
            }
            other => has_effect(other) || other.results().iter().any(is_live),
        });
    });
    dropped
}

fn live_values(module: &Module, params: &FxHashMap<Label, Vec<Id>>, has_effect: &impl Fn(&Kind) -> bool) -> Vec<bool> {
    let mut needs: Vec<Vec<Id>> = vec![Vec::new(); module.values.len()];
    let mut work = Vec::new();
    let mut depend =
        |results: &[Id], operands: &[Id]| results.iter().for_each(|id| needs[id.0 as usize].extend(operands));
    module.body.visit(&mut |statement| match &statement.kind {
        Kind::Loop(head, first, ..) => {
            head.params.iter().zip(first).for_each(|(&param, &arg)| depend(&[param], &[arg]))
        }
        kind if has_effect(kind) => work.extend(kind.operands(module)),
        kind => depend(kind.results(), &kind.operands(module)),
    });
    module.body.visit_jumps(&mut |jump| {
        params
            .get(&jump.label)
            .into_iter()
            .flatten()
            .zip(&jump.args)
            .for_each(|(&param, &arg)| depend(&[param], &[arg]));
    });
    let mut live = vec![false; needs.len()];
    while let Some(id) = work.pop() {
        live[id.0 as usize] = true;
        work.append(&mut needs[id.0 as usize]);
    }
    live
}
