//! Finds the accesses that can be merged into one.

use crate::ir::{Address, Block, Id, Kind, Load, Module, Space, Statement, Store, Term};

/// How far ahead an access looks for its neighbours, in statements.
const WINDOW: usize = 256;

/// A load or store of one scalar.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub value: Id,
    pub address: &'a Address,
    pub bytes: u32,
    pub is_store: bool,
}

impl<'a> Access<'a> {
    pub fn of(kind: &'a Kind) -> Option<Self> {
        match kind {
            Kind::Load(Load { results: ids, address, bytes }) | Kind::Store(Store { values: ids, address, bytes })
                if ids.len() == 1 =>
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
        let starts_aligned = match module.space(self.address.memory) {
            Space::Buffer(buffer) => buffer.aligned,
            _ => width == 4,
        };
        starts_aligned && self.address.terms.iter().all(|term| zeros(term) >= width.ilog2())
    }

    /// Whether this and a statement must keep their order.
    fn conflicts_with(&self, kind: &Kind) -> bool {
        let same_memory = kind.address().is_some_and(|other| other.memory == self.address.memory);
        (same_memory && (self.is_store || kind.writes()))
            || matches!(kind, Kind::Barrier(_) | Kind::Atomic(_))
            || kind.exit().is_some()
    }
}

/// Accesses that together fill some aligned bytes.
pub struct Neighbours {
    /// Of the first byte.
    pub address: Address,
    /// The size of each.
    pub bytes: u32,
    pub is_store: bool,
    /// In the order of their addresses.
    pub values: Vec<Id>,
    /// Where they are in their block, rising.
    positions: Vec<usize>,
}

impl Neighbours {
    /// The access at `position` and the later ones that fill its `width` bytes, if there are such and it `suits`.
    pub fn find(
        module: &Module,
        block: &Block,
        position: usize,
        width: u32,
        suits: impl Fn(&Access<'_>) -> bool,
    ) -> Option<Self> {
        let first = Access::of(&block.statements[position].kind)
            .filter(|first| suits(first) && first.bytes < width && first.is_aligned(module, width))?;
        let start = first.address.offset / width * width;
        let mut found = vec![None; (width / first.bytes) as usize];
        for (position, statement) in block.statements.iter().enumerate().skip(position).take(WINDOW) {
            if let Some(other) = Access::of(&statement.kind).filter(|other| other.is_like(&first)) {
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
        let (mut positions, values): (Vec<usize>, Vec<Id>) = found.into_iter().collect::<Option<_>>()?;
        positions.sort_unstable();
        let address = Address { offset: start, ..first.address.clone() };
        Some(Self { address, bytes: first.bytes, is_store: first.is_store, values, positions })
    }

    /// Puts other statements in their place. Loads move up to the first of them, and stores down to the last.
    pub fn replace(&self, block: &mut Block, kinds: Vec<Kind>) {
        let kept = if self.is_store { self.positions[self.positions.len() - 1] } else { self.positions[0] };
        let location = block.statements[kept].location;
        let mut new = kinds.into_iter().map(|kind| Statement { kind, location });
        for &position in self.positions.iter().rev() {
            let count = if position == kept { usize::MAX } else { 0 };
            block.statements.splice(position..=position, new.by_ref().take(count));
        }
    }
}

/// Calls `merge` at each position of each block, again for as long as it says that it has merged something.
pub fn merge_all(module: &mut Module, mut merge: impl FnMut(&mut Module, &mut Block, usize) -> bool) {
    let mut body = std::mem::take(&mut module.body);
    body.visit_mut(&mut |block| {
        let mut position = 0;
        while position < block.statements.len() {
            position += usize::from(!merge(module, block, position));
        }
    });
    module.body = body;
}
