//! Merges neighbouring accesses to device memory into aligned ones of 8 or 16 bytes.

use crate::ir::{Address, Block, Id, Kind, Load, Module, Space, Statement, Store, Term};

/// How far ahead an access looks for its neighbours, in statements.
const WINDOW: usize = 256;

pub fn run(module: &mut Module) {
    let mut body = std::mem::take(&mut module.body);
    body.visit_mut(&mut |block| {
        let mut position = 0;
        while position < block.statements.len() {
            if ![16, 8].into_iter().any(|width| merge(module, block, position, width)) {
                position += 1;
            }
        }
    });
    module.body = body;
}

/// A load or store of one scalar of at least a word.
#[derive(Clone, Copy)]
struct Access<'a> {
    value: Id,
    address: &'a Address,
    bytes: u32,
    is_store: bool,
}

impl<'a> Access<'a> {
    fn of(kind: &'a Kind) -> Option<Self> {
        match kind {
            Kind::Load(Load { results: ids, address, bytes }) | Kind::Store(Store { values: ids, address, bytes })
                if ids.len() == 1 && *bytes >= 4 =>
            {
                Some(Self { value: ids[0], address, bytes: *bytes, is_store: kind.writes() })
            }
            _ => None,
        }
    }

    /// Whether the two differ only in their values and offsets.
    fn is_like(&self, other: &Self) -> bool {
        self.address.memory == other.address.memory
            && self.address.terms == other.address.terms
            && self.bytes == other.bytes
            && self.is_store == other.is_store
    }

    /// Whether the address, without its offset, is a multiple of `width`.
    fn is_aligned(&self, module: &Module, width: u32) -> bool {
        let zeros = |term: &Term| module.values[term.index].bounds.zeros + term.stride.trailing_zeros();
        matches!(module.space(self.address.memory), Space::Buffer(buffer) if buffer.aligned)
            && self.address.terms.iter().all(|term| zeros(term) >= width.ilog2())
    }

    /// Whether this and a statement must keep their order.
    fn conflicts_with(&self, kind: &Kind) -> bool {
        let same_memory = kind.address().is_some_and(|other| other.memory == self.address.memory);
        (same_memory && (self.is_store || kind.writes()))
            || matches!(kind, Kind::Barrier(_) | Kind::Atomic(_))
            || kind.exit().is_some()
    }
}

/// The position and value of an access for each scalar in the `width` bytes around the first statement's.
fn neighbours(first: &Access<'_>, statements: &[Statement], width: u32) -> Option<Vec<(usize, Id)>> {
    let start = first.address.offset / width * width;
    let mut found = vec![None; (width / first.bytes) as usize];
    for (position, statement) in statements.iter().enumerate().take(WINDOW) {
        if let Some(other) = Access::of(&statement.kind).filter(|other| other.is_like(first)) {
            let slot =
                other.address.offset.checked_sub(start).and_then(|at| found.get_mut((at / first.bytes) as usize));
            match slot {
                Some(slot @ None) => *slot = Some((position, other.value)),
                Some(_) if first.is_store => break,
                _ => {}
            }
        } else if first.conflicts_with(&statement.kind) {
            break;
        }
    }
    found.into_iter().collect()
}

/// Merges the access at `position` with the later ones that fill its `width` bytes, if there are such.
fn merge(module: &Module, block: &mut Block, position: usize, width: u32) -> bool {
    let statements = &block.statements[position..];
    let first = Access::of(&statements[0].kind).filter(|first| first.bytes < width && first.is_aligned(module, width));
    let Some(first) = first else { return false };
    let Some(found) = neighbours(&first, statements, width) else { return false };
    let (mut distances, ids): (Vec<usize>, Vec<Id>) = found.into_iter().unzip();
    let address = Address { offset: first.address.offset / width * width, ..first.address.clone() };
    distances.sort_unstable();
    // Loads move up to the first of them, and stores down to the last.
    let kept = distances.remove(if first.is_store { ids.len() - 1 } else { 0 });
    block.statements[position + kept].kind = if first.is_store {
        Kind::Store(Store { values: ids, address, bytes: first.bytes })
    } else {
        Kind::Load(Load { results: ids, address, bytes: first.bytes })
    };
    for distance in distances.into_iter().rev() {
        block.statements.remove(position + distance);
    }
    true
}
