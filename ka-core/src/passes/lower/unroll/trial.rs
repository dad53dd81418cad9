//! Runs a loop on its constants alone, to find whether it must end and how much code its passes leave.

use rustc_hash::FxHashMap;

use crate::ir::{BinaryOp, Block, Def, Id, Join, Kind, Label, Loop, Space, Ty, evaluate_binary, evaluate_unary};
use crate::passes::rebuild::Rebuilder;

/// A loop with more passes stays one.
const MAX_PASSES: usize = 128;
/// The most statements that a trial follows, folded or not.
const MAX_STEPS: usize = 20_000;

/// The bits of each argument of a jump, where they are known.
type Arguments = Vec<Option<u64>>;

/// What unrolling a loop would give.
pub struct Forecast {
    /// The last of them always leaves.
    pub passes: usize,
    /// The statements that would not fold.
    pub size: usize,
    /// Whether an index into a local array or a table would become a constant, which can free it of memory.
    pub fixes_indices: bool,
}

struct Trial<'a, 'b> {
    copy: &'a Rebuilder<'b>,
    /// The values that the loop defines.
    inner: FxHashMap<Id, Option<u64>>,
    /// What all the jumps to a label agree on.
    arriving: FxHashMap<Label, Arguments>,
    steps: usize,
    size: usize,
    fixes_indices: bool,
}

/// `None` unless the loop, and each loop inside it, is sure to end soon. `copy` must have reached the loop.
pub fn forecast(copy: &Rebuilder<'_>, repeat: &Loop) -> Option<Forecast> {
    let mut trial = Trial {
        copy,
        inner: FxHashMap::default(),
        arriving: FxHashMap::default(),
        steps: 0,
        size: 0,
        fixes_indices: false,
    };
    let passes = trial.repeat(repeat)?;
    Some(Forecast { passes, size: trial.size, fixes_indices: trial.fixes_indices })
}

impl Trial<'_, '_> {
    fn known(&self, id: Id) -> Option<u64> {
        match (self.copy.old.def(id), self.inner.get(&id)) {
            (Def::Const(bits), _) => Some(bits),
            (_, Some(&bits)) => bits,
            _ => self.copy.builder.known(self.copy.values[id]?),
        }
    }

    fn all(&self, ids: &[Id]) -> Arguments {
        ids.iter().map(|&id| self.known(id)).collect()
    }

    /// Gives a join's parameters their values, and returns whether any jump goes there.
    fn arrive(&mut self, join: &Join) -> bool {
        let Some(arguments) = self.arriving.remove(&join.label) else { return false };
        self.inner.extend(join.params.iter().copied().zip(arguments));
        true
    }

    fn repeat(&mut self, repeat: &Loop) -> Option<usize> {
        let mut arguments = self.all(&repeat.initial);
        for passes in 1..=MAX_PASSES {
            self.inner.extend(repeat.head.params.iter().copied().zip(arguments.iter().copied()));
            self.block(&repeat.body)?;
            let Some(next) = self.arriving.remove(&repeat.head.label) else { return Some(passes) };
            if next == arguments {
                break;
            }
            arguments = next;
        }
        None
    }

    fn block(&mut self, block: &Block) -> Option<()> {
        for statement in &block.statements {
            self.statement(&statement.kind)?;
            if statement.kind.exit().is_some_and(|exit| !self.arrive(exit)) {
                return Some(());
            }
        }
        let mut arguments = self.all(&block.jump.args);
        if let Some(earlier) = self.arriving.get(&block.jump.label) {
            arguments.iter_mut().zip(earlier).for_each(|(bits, earlier)| *bits = bits.filter(|_| bits == earlier));
        }
        self.arriving.insert(block.jump.label, arguments);
        Some(())
    }

    fn statement(&mut self, kind: &Kind) -> Option<()> {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return None;
        }
        match kind {
            Kind::Let(id) => {
                let bits = self.evaluate(*id);
                let is_chosen = |condition| self.known(condition).is_some();
                let is_free = matches!(self.copy.old.def(*id), Def::Select { condition, .. } if is_chosen(condition));
                self.size += usize::from(bits.is_none() && !is_free);
                self.inner.insert(*id, bits);
            }
            Kind::If(branch) if let Some(holds) = self.known(branch.condition) => {
                self.block(&branch.arms[usize::from(holds == 0)])?;
            }
            Kind::Check(check) if self.known(check.condition) == Some(1) => {}
            Kind::Loop(inner) => _ = self.repeat(inner)?,
            _ => {
                self.size += 1;
                self.fixes_indices |= self.has_fixed_index(kind);
                self.inner.extend(kind.results().iter().map(|&id| (id, None)));
                kind.blocks().iter().try_for_each(|inner| self.block(inner))?;
            }
        }
        Some(())
    }

    fn has_fixed_index(&self, kind: &Kind) -> bool {
        kind.address().is_some_and(|address| {
            matches!(self.copy.old.space(address.memory), Space::Private | Space::Constant(_))
                && !address.terms.is_empty()
                && address.terms.iter().all(|term| self.known(term.index).is_some())
        })
    }

    /// Floats stay unknown, since a device may flush or estimate them.
    fn evaluate(&self, id: Id) -> Option<u64> {
        let module = self.copy.old;
        let ty = module.ty(id);
        let def = module.def(id);
        if def.operands().chain([id]).any(|id| module.ty(id).is_float()) {
            return None;
        }
        match def {
            Def::Unary { op, operand } => Some(evaluate_unary(op, module.ty(operand), ty, self.known(operand)?)),
            Def::Binary { op, left, right } => match (op, self.known(left), self.known(right)) {
                (_, Some(a), Some(b)) => Some(evaluate_binary(op, module.ty(left), a, b)),
                (BinaryOp::And, a, b) => a.or(b).filter(|&bits| bits == 0),
                (BinaryOp::Or, a, b) => a.or(b).filter(|&bits| ty == Ty::Bool && bits == 1),
                _ => None,
            },
            Def::Select { condition, then, otherwise } => {
                self.known(if self.known(condition)? == 1 { then } else { otherwise })
            }
            _ => None,
        }
    }
}
