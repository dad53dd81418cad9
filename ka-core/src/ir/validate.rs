//! Checks a module's invariants, so that a compiler bug is an error and never reaches a driver.

use index_vec::IndexVec;

use super::handles::{Id, Label};
use super::lowered::Lowered;
use super::matrix::{Matrix, MatrixOp, Role};
use super::memory::{Address, Space};
use super::module::Module;
use super::op::{AtomicOp, SubgroupOp, Ty, UnaryOp};
use super::statement::{Atomic, Block, Check, Join, Jump, Kind, Load, Store, Subgroup};
use super::value::Def;
use crate::{Error, Result, error};

/// The invariant that a module breaks.
type Verdict = Result<(), String>;

fn require(holds: bool, broken: &str) -> Verdict {
    if holds { Ok(()) } else { Err(broken.into()) }
}

fn bug(module: &Module, broken: &str) -> Error {
    error!(Internal, "compiler bug in kernel `{}`: {broken}", module.name)
}

/// Checks the invariants that are written at the IR's types.
pub fn validate(module: &Module) -> Result<()> {
    let initial = |is_global| if is_global { Visibility::Visible } else { Visibility::Undefined };
    let mut validator = Validator {
        module,
        values: module.values.iter().map(|value| initial(value.def.is_global())).collect(),
        declared: module.per_label(false),
        open: module.per_label(None),
    };
    validator.body().map_err(|broken| bug(module, &broken))
}

/// Checks those, and the ones that lowering adds.
pub fn validate_lowered(kernel: &Lowered) -> Result<()> {
    let module = &kernel.module;
    validate(module)?;
    let is_unplaced = |address: &Address| {
        let end = kernel.shared.offsets[address.memory].map(|offset| offset + module.memories[address.memory].bytes);
        matches!(module.space(address.memory), Space::Shared { .. }) && end.is_none_or(|end| end > kernel.shared.bytes)
    };
    require(!module.body.any(&|kind| matches!(kind, Kind::Check(_))), "a check is left after lowering")
        .and_then(|()| {
            let placed = !module.body.any(&|kind| kind.address().is_some_and(is_unplaced));
            require(placed, "a shared memory lies outside the workgroup's bytes")
        })
        .map_err(|broken| bug(module, &broken))
}

#[derive(Clone, Copy, PartialEq)]
enum Visibility {
    Undefined,
    Visible,
    /// The block that defined it has ended.
    Expired,
}

struct Validator<'a> {
    module: &'a Module,
    values: IndexVec<Id, Visibility>,
    declared: IndexVec<Label, bool>,
    /// The joins of the enclosing constructs.
    open: IndexVec<Label, Option<&'a Join>>,
}

impl<'a> Validator<'a> {
    fn body(&mut self) -> Verdict {
        let body = &self.module.body;
        self.statements(body)?;
        require(body.jump.label == Label::END && body.jump.args.is_empty(), "the body does not end the invocation")
    }

    fn block(&mut self, block: &'a Block) -> Verdict {
        self.statements(block)?;
        self.jump(&block.jump)?;
        block.statements.iter().for_each(|statement| self.expire(statement.kind.results()));
        Ok(())
    }

    fn statements(&mut self, block: &'a Block) -> Verdict {
        for statement in &block.statements {
            let kind = &statement.kind;
            self.heading(kind).map_err(|broken| format!("{broken} at {}", statement.location))?;
            self.construct(kind)?;
            self.define(kind.results())?;
        }
        Ok(())
    }

    fn construct(&mut self, kind: &'a Kind) -> Verdict {
        for join in kind.joins() {
            let is_new = join.label != Label::END && self.declared.get(join.label) == Some(&false);
            require(is_new, "a label is unknown, or is declared twice")?;
            self.declared[join.label] = true;
            self.open[join.label] = Some(join);
        }
        let carried = if let Kind::Loop(repeat) = kind { &repeat.head.params[..] } else { &[] };
        self.define(carried)?;
        kind.blocks().iter().try_for_each(|inner| self.block(inner))?;
        self.expire(carried);
        kind.joins().for_each(|join| self.open[join.label] = None);
        Ok(())
    }

    fn jump(&self, jump: &Jump) -> Verdict {
        if jump.label == Label::END && jump.args.is_empty() {
            return Ok(());
        }
        let join = self.open.get(jump.label).copied().flatten().ok_or("a jump has no enclosing target")?;
        let fits = self.all_visible(&jump.args) && self.same_types(&jump.args, &join.params);
        require(fits, "a jump's arguments do not fit its target")
    }

    fn define(&mut self, ids: &[Id]) -> Verdict {
        for &id in ids {
            require(self.values[id] == Visibility::Undefined, "a value is defined twice")?;
            self.values[id] = Visibility::Visible;
        }
        Ok(())
    }

    fn expire(&mut self, ids: &[Id]) {
        ids.iter().for_each(|&id| self.values[id] = Visibility::Expired);
    }

    fn all_visible(&self, ids: &[Id]) -> bool {
        ids.iter().all(|&id| self.values.get(id) == Some(&Visibility::Visible))
    }

    fn same_types(&self, a: &[Id], b: &[Id]) -> bool {
        a.iter().map(|&id| self.module.ty(id)).eq(b.iter().map(|&id| self.module.ty(id)))
    }

    fn all_of_type(&self, ids: &[Id], ty: Ty) -> bool {
        ids.iter().all(|&id| self.module.ty(id) == ty)
    }

    /// Checks all of a statement but its blocks.
    fn heading(&self, kind: &Kind) -> Verdict {
        let mut defined = kind.results().iter().chain(kind.joins().flat_map(|join| &join.params));
        let is_let = matches!(kind, Kind::Let(_));
        let fits = |&id: &Id| self.module.values.get(id).is_some_and(|value| is_let != (value.def == Def::Result));
        require(defined.all(fits), "a result is unknown, or has another definition")?;
        require(self.all_visible(&self.module.operands(kind)), "a value is out of scope")?;
        kind.address().map_or(Ok(()), |address| self.access(kind, address))?;
        require(self.is_well_typed(kind), "types disagree")
    }

    fn access(&self, kind: &Kind, address: &Address) -> Verdict {
        let memory = self.module.memories.get(address.memory).ok_or("a memory is unknown")?;
        let is_single = match kind {
            Kind::Load(Load { results: ids, .. }) | Kind::Store(Store { values: ids, .. }) => ids.len() == 1,
            _ => false,
        };
        let allowed = match memory.space {
            Space::Buffer(_) => true,
            Space::Shared { .. } => is_single || matches!(kind, Kind::Atomic(_) | Kind::Matrix(_)),
            Space::Private => is_single,
            Space::Constant(_) => (is_single || matches!(kind, Kind::Matrix(_))) && !kind.writes(),
        };
        require(allowed, "a memory does not allow this access")?;
        let ty = |id| self.module.ty(id);
        let integers = address.terms.iter().all(|term| matches!(ty(term.index), Ty::I32 | Ty::I64));
        require(integers && address.terms.iter().all(|term| ty(term.index) == ty(term.len)), "types disagree")
    }

    fn is_well_typed(&self, kind: &Kind) -> bool {
        let ty = |id| self.module.ty(id);
        match kind {
            Kind::Let(id) => self.is_well_defined(ty(*id), self.module.def(*id)),
            Kind::Load(Load { results: ids, bytes, .. }) | Kind::Store(Store { values: ids, bytes, .. }) => {
                ids.first().is_some_and(|&first| match bytes {
                    1 | 2 => ids.len() == 1 && ty(first) == Ty::I32,
                    _ => ty(first).bits() == 8 * bytes && self.all_of_type(ids, ty(first)),
                })
            }
            Kind::Atomic(Atomic { result, op, operands, .. }) => {
                let count = match op {
                    AtomicOp::Load => 0,
                    AtomicOp::CompareExchange => 2,
                    _ => 1,
                };
                operands.len() == count && self.all_of_type(operands, ty(*result))
            }
            Kind::Subgroup(Subgroup { results, op, operands }) => {
                let expected: &[Ty] = match op {
                    SubgroupOp::Ballot => &[Ty::Bool],
                    SubgroupOp::Shuffle => &[Ty::I32; 2],
                    SubgroupOp::Sum | SubgroupOp::InclusiveSum => &[Ty::I32],
                };
                self.module.subgroup_size.is_some()
                    && self.all_of_type(results, Ty::I32)
                    && operands.iter().map(|&id| ty(id)).eq(expected.iter().copied())
            }
            Kind::Matrix(matrix) => self.module.subgroup_size.is_some() && self.fits_operation(matrix),
            Kind::Check(Check { condition, message, words }) => {
                ty(*condition) == Ty::Bool
                    && self.module.messages.get(*message).is_some_and(|message| message.words == words.len())
                    && self.all_of_type(words, Ty::I32)
            }
            Kind::If(branch) => ty(branch.condition) == Ty::Bool,
            Kind::Loop(repeat) => self.same_types(&repeat.initial, &repeat.head.params),
            Kind::Prefetch(_) | Kind::Barrier(_) | Kind::Scope(_) => true,
        }
    }

    fn fits_operation(&self, Matrix { result, op, operands, address }: &Matrix) -> bool {
        use Ty::{I32, Matrix as M};
        let operands: Vec<Ty> = operands.iter().map(|&id| self.module.ty(id)).collect();
        let types_fit = match (op, &operands[..], result.map(|id| self.module.ty(id))) {
            (MatrixOp::Agree, _, Some(I32))
            | (MatrixOp::Fill | MatrixOp::Load(_), [I32], Some(M(_)))
            | (MatrixOp::Store(_), [I32, M(_)], None)
            | (MatrixOp::Len(_), [], Some(I32))
            | (MatrixOp::Get, [M(_), I32], Some(I32)) => true,
            (MatrixOp::Set, &[M(old), I32, I32], Some(M(new))) => old == new,
            (MatrixOp::MulAdd, &[M(left), M(right), M(sums)], Some(M(new))) => {
                [left.role, right.role, sums.role] == [Role::Left, Role::Right, Role::Sums]
                    && left.shape[1] == right.shape[0]
                    && sums.shape == [left.shape[0], right.shape[1]]
                    && sums == new
            }
            _ => false,
        };
        types_fit && address.is_some() == matches!(op, MatrixOp::Load(_) | MatrixOp::Store(_))
    }

    fn is_well_defined(&self, result: Ty, def: Def) -> bool {
        let ty = |id| self.module.ty(id);
        match def {
            Def::Unary { op, operand } => converts(op, ty(operand), result),
            Def::Binary { op, left, right } => {
                ty(right) == if op.shifts() { Ty::I32 } else { ty(left) }
                    && result == if op.compares() { Ty::Bool } else { ty(left) }
                    && op.takes_floats() == ty(left).is_float()
            }
            Def::Select { condition, then, otherwise } => {
                ty(condition) == Ty::Bool && self.all_of_type(&[then, otherwise], result)
            }
            Def::Fma { left, right, addend } => result.is_float() && self.all_of_type(&[left, right, addend], result),
            Def::Const(_) | Def::Param { .. } | Def::Builtin { .. } | Def::Result => false,
        }
    }
}

/// Whether `op` takes a `from` to a `to`.
fn converts(op: UnaryOp, from: Ty, to: Ty) -> bool {
    use UnaryOp::*;
    match op {
        Not => from == to && !to.is_float(),
        CountOnes | LeadingZeros | ReverseBits => from == Ty::I32 && to == Ty::I32,
        Negate | Abs | Floor | Sqrt => from == to && to.is_float(),
        Estimate(_) => from == Ty::F32 && to == Ty::F32,
        Bitcast => from.bits() == to.bits(),
        Resize | SignExtend | UnsignedToFloat | SignedToFloat | FloatToUnsigned | FloatToSigned | FloatToFloat => {
            from != Ty::Bool
                && from.is_float() == matches!(op, FloatToUnsigned | FloatToSigned | FloatToFloat)
                && to.is_float() == matches!(op, UnsignedToFloat | SignedToFloat | FloatToFloat)
        }
    }
}
