//! Merges the accesses of 8 or 16 bits that fill a word. Those words can then be merged further, and a store to shared
//! memory needs no atomics.

use super::neighbours::{Neighbours, merge_all};
use crate::ir::{BinaryOp, Bounds, Def, Id, Kind, Load, Module, Store, Ty, Value};

/// Returns whether anything was merged.
pub fn run(module: &mut Module) -> bool {
    let mut has_merged = false;
    // Loads go first, so that a store can tell that its parts are those of one word.
    for is_store in [false, true] {
        merge_all(module, |module, block, position| {
            let Some(found) = Neighbours::find(module, block, position, 4, |first| first.is_store == is_store) else {
                return false;
            };
            let mut code = Code { module, kinds: Vec::new() };
            if is_store {
                code.store(&found)
            } else {
                code.load(&found)
            }
            found.replace(block, code.kinds);
            has_merged = true;
            true
        });
    }
    has_merged
}

/// The statements that take the place of the accesses.
struct Code<'a> {
    module: &'a mut Module,
    kinds: Vec<Kind>,
}

impl Code<'_> {
    fn load(&mut self, parts: &Neighbours) {
        let bits = 8 * parts.bytes;
        let word = self.module.values.push(Value::result(Ty::I32));
        self.kinds.push(Kind::Load(Load { results: vec![word], address: parts.address.clone(), bytes: 4 }));
        for (index, &part) in (0..).zip(&parts.values) {
            let left = self.with_constant(BinaryOp::UShr, word, index * bits);
            let right = self.constant((1 << bits) - 1);
            self.module.values[part].def = Def::Binary { op: BinaryOp::And, left, right };
            self.kinds.push(Kind::Let(part));
        }
    }

    fn store(&mut self, parts: &Neighbours) {
        let bits = 8 * parts.bytes;
        let (source, _) = origin(self.module, parts.values[0], bits);
        let is_whole =
            (0..).zip(&parts.values).all(|(index, &part)| origin(self.module, part, bits) == (source, index * bits));
        let word = if is_whole { source } else { self.join(&parts.values, bits) };
        self.kinds.push(Kind::Store(Store { values: vec![word], address: parts.address.clone(), bytes: 4 }));
    }

    fn join(&mut self, parts: &[Id], bits: u32) -> Id {
        let mut word = self.with_constant(BinaryOp::And, parts[0], (1 << bits) - 1);
        for (index, &part) in (1..).zip(&parts[1..]) {
            let low = self.with_constant(BinaryOp::And, part, (1 << bits) - 1);
            let moved = self.with_constant(BinaryOp::Shl, low, index * bits);
            word = self.binary(BinaryOp::Or, word, moved);
        }
        word
    }

    fn constant(&mut self, bits: u32) -> Id {
        let bounds = Bounds { min: bits.into(), max: bits.into(), zeros: bits.trailing_zeros() };
        self.module.values.push(Value { ty: Ty::I32, def: Def::Const(bits.into()), bounds })
    }

    fn with_constant(&mut self, op: BinaryOp, left: Id, bits: u32) -> Id {
        if op.shifts() && bits == 0 {
            return left;
        }
        let right = self.constant(bits);
        self.binary(op, left, right)
    }

    fn binary(&mut self, op: BinaryOp, left: Id, right: Id) -> Id {
        let id = self.module.values.push(Value { def: Def::Binary { op, left, right }, ..Value::result(Ty::I32) });
        self.kinds.push(Kind::Let(id));
        id
    }
}

/// The word that the low `bits` of a value are taken from, and their position in it.
fn origin(module: &Module, id: Id, bits: u32) -> (Id, u32) {
    let with_constant = |id| match module.def(id) {
        Def::Binary { op, left, right } if let Def::Const(constant) = module.def(right) => {
            Some((op, left, constant as u32))
        }
        _ => None,
    };
    match with_constant(id) {
        Some((BinaryOp::And, whole, mask)) if mask.trailing_ones() >= bits => origin(module, whole, bits),
        Some((BinaryOp::UShr, whole, amount)) => (whole, amount),
        // This extends a sign.
        Some((BinaryOp::SShr, raised, amount))
            if let Some((BinaryOp::Shl, whole, raised_by)) = with_constant(raised)
                && raised_by == amount
                && amount + bits <= 32 =>
        {
            origin(module, whole, bits)
        }
        _ => (id, 0),
    }
}
