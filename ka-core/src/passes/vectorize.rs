//! Merges neighbouring accesses to device memory into aligned ones of 8 or 16 bytes.

use crate::ir::{Address, Block, Id, Kind, Module, Space};

/// How far ahead an access looks for its neighbours, in statements.
const WINDOW: usize = 256;

pub fn run(module: &mut Module) {
    let mut body = std::mem::take(&mut module.body);
    body.visit_mut(&mut |block| {
        let mut position = 0;
        while position < block.statements.len() {
            if ![16, 8].into_iter().any(|bytes| merge(module, block, position, bytes)) {
                position += 1;
            }
        }
    });
    module.body = body;
}

/// A single scalar access of at least a word: its value, address and size.
fn scalar(kind: &Kind) -> Option<(Id, &Address, u32)> {
    match kind {
        Kind::Load(ids, address, bytes) | Kind::Store(ids, address, bytes) if ids.len() == 1 && *bytes >= 4 => {
            Some((ids[0], address, *bytes))
        }
        _ => None,
    }
}

/// Merges the access at `position` with the later ones that fill its window of `width` bytes.
fn merge(module: &Module, block: &mut Block, position: usize, width: u32) -> bool {
    let first = &block.statements[position].kind;
    let Some((_, address, bytes)) = scalar(first) else { return false };
    let aligned = matches!(module.space(address.memory), Space::Buffer(buffer) if buffer.aligned)
        && address
            .terms
            .iter()
            .all(|term| module.bounds[term.index.0 as usize].zeros + term.stride.trailing_zeros() >= width.ilog2());
    if !aligned || bytes == width {
        return false;
    }
    let (start, stores) = (address.offset / width * width, first.writes());
    let mut found: Vec<Option<(usize, Id)>> = vec![None; (width / bytes) as usize];
    for (index, statement) in block.statements.iter().enumerate().skip(position).take(WINDOW) {
        match scalar(&statement.kind) {
            Some((id, other, size))
                if (other.memory, &other.terms, size, statement.kind.writes())
                    == (address.memory, &address.terms, bytes, stores) =>
            {
                let slot = other.offset.checked_sub(start).and_then(|offset| found.get_mut((offset / bytes) as usize));
                match slot {
                    Some(slot @ None) => *slot = Some((index, id)),
                    Some(_) if stores => break,
                    _ => {}
                }
            }
            // Distinct memories never overlap where one is written: the borrow checker sees to it.
            _ if statement.kind.address().is_some_and(|other| other.memory == address.memory)
                && (stores || statement.kind.writes()) =>
            {
                break;
            }
            _ if matches!(statement.kind, Kind::Barrier(..) | Kind::Atomic(..)) || statement.kind.exit().is_some() => {
                break;
            }
            _ => {}
        }
    }
    let Some(found) = found.into_iter().collect::<Option<Vec<_>>>() else { return false };
    let (mut positions, ids): (Vec<usize>, Vec<Id>) = found.into_iter().unzip();
    let address = Address { offset: start, ..address.clone() };
    positions.sort_unstable();
    // Loads move up to the first of them, and stores down to the last.
    let (kept, merged) = if stores {
        (positions.remove(ids.len() - 1), Kind::Store(ids, address, bytes))
    } else {
        (positions.remove(0), Kind::Load(ids, address, bytes))
    };
    block.statements[kept].kind = merged;
    for index in positions.into_iter().rev() {
        block.statements.remove(index);
    }
    true
}
