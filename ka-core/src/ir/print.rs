//! The IR as text.
//!
//! The text loses nothing. Each type is taken apart without `..`, so a new field does not compile
//! until it is printed. Constants stand where they are used, and unused values are left out.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use super::handles::Id;
use super::lowered::{BufferAccess, Lowered, SharedLayout};
use super::matrix::Matrix;
use super::memory::{Address, BufferSpace, Memory, Space, Term};
use super::module::Module;
use super::op::{MemoryOrder, Ty};
use super::statement::{
    Atomic, Barrier, Block, Check, If, Join, Jump, Kind, Load, Loop, Scope, Statement, Store, Subgroup,
};
use super::value::{Bounds, Def, Value};
use crate::Location;

impl Display for Lowered {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { module, coarsening, tables, shared: SharedLayout { offsets, bytes }, access } = self;
        writeln!(f, "lowered: coarsened by {coarsening}, {bytes} shared bytes")?;
        for (memory, offset) in offsets.iter_enumerated() {
            offset.iter().try_for_each(|offset| writeln!(f, "{memory} starts at byte {offset}"))?;
        }
        for (memory, access) in access.iter_enumerated().filter(|(_, access)| **access != BufferAccess::Plain) {
            writeln!(f, "{memory} is {access:?}")?;
        }
        for (index, table) in tables.iter().enumerate() {
            writeln!(f, "table {index}: {}", hexadecimal(table))?;
        }
        module.fmt(f)
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self {
            name,
            values: _,
            memories,
            messages,
            extents,
            body,
            labels: _,
            group_size,
            subgroup_size,
            cooperative,
            grouped,
        } = self;
        let subgroups = subgroup_size.map_or(String::new(), |size| format!(", subgroups of {size}"));
        let flags = flags([(*cooperative, "cooperative"), (*grouped, "grouped")]);
        writeln!(f, "kernel {name}, workgroups of {group_size}{subgroups}{flags}")?;
        if !extents.is_empty() {
            writeln!(f, "the parameters {extents:?} are extents")?;
        }
        for (id, Memory { space, bytes, location }) in memories.iter_enumerated() {
            line(f, &format!("{id}: {}", describe(space, *bytes)), *location)?;
        }
        for (id, message) in messages.iter_enumerated() {
            let stream = if message.stderr { ", to stderr" } else { "" };
            // The host formats the words, so the text is shown for words of zero.
            line(f, &format!("{id}: {:?}, {} words{stream}", message.render(&[]), message.words), message.location)?;
        }
        let printer = Printer(self);
        for id in printer.named_globals() {
            writeln!(f, "{} = {}", printer.declare(&[id]), printer.definition(id))?;
        }
        printer.block(f, body, 0)
    }
}

/// A line, with its source in a comment.
fn line(f: &mut Formatter<'_>, text: &str, location: Location) -> fmt::Result {
    if location == Location::default() { writeln!(f, "{text}") } else { writeln!(f, "{text:<64} ; {location}") }
}

/// The names of the flags that are set, each after a comma.
fn flags<const N: usize>(flags: [(bool, &str); N]) -> String {
    flags.iter().filter(|(is_set, _)| *is_set).map(|(_, name)| format!(", {name}")).collect()
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn describe(space: &Space, bytes: u32) -> String {
    match *space {
        Space::Buffer(BufferSpace { index, aligned, constant, wrapped, tagged }) => {
            let flags = flags([(aligned, "aligned"), (constant, "constant"), (wrapped, "wrapped"), (tagged, "tagged")]);
            format!("buffer {index}{flags}")
        }
        Space::Shared { zeroed } => format!("{bytes} shared bytes{}", flags([(zeroed, "zeroed")])),
        Space::Private => format!("{bytes} private bytes"),
        Space::Constant(ref data) => format!("{bytes} constant bytes {}", hexadecimal(data)),
    }
}

fn constant(ty: Ty, bits: u64) -> String {
    let single = f32::from_bits(bits as u32);
    let double = f64::from_bits(bits);
    match ty {
        Ty::Bool => (bits != 0).to_string(),
        Ty::I32 | Ty::Matrix(_) => bits.to_string(),
        Ty::I64 => format!("{bits}i64"),
        Ty::F32 if single.is_nan() => format!("NaN({bits:#x})f32"),
        Ty::F32 => format!("{single:?}f32"),
        Ty::F64 if double.is_nan() => format!("NaN({bits:#x})f64"),
        Ty::F64 => format!("{double:?}f64"),
    }
}

struct Printer<'a>(&'a Module);

impl Printer<'_> {
    /// The parameters and built-ins that the code uses.
    fn named_globals(&self) -> BTreeSet<Id> {
        let module = self.0;
        let mut used = BTreeSet::new();
        module.body.visit(&mut |statement| used.extend(module.operands(&statement.kind)));
        module.body.visit_jumps(&mut |jump| used.extend(&jump.args));
        used.retain(|&id| matches!(module.def(id), Def::Param { .. } | Def::Builtin { .. }));
        used
    }

    fn name(&self, id: Id) -> String {
        if let Def::Const(bits) = self.0.def(id) { constant(self.0.ty(id), bits) } else { id.to_string() }
    }

    fn names(&self, ids: &[Id]) -> String {
        ids.iter().map(|&id| self.name(id)).collect::<Vec<_>>().join(", ")
    }

    /// Values with their types, and with what their bounds add to those.
    fn declare(&self, ids: &[Id]) -> String {
        let declare = |&id: &Id| {
            let Value { ty, def: _, bounds: Bounds { min, max, zeros } } = self.0.values[id];
            let range = if min > 0 || max < ty.mask() { format!(" in {min}..={max}") } else { String::new() };
            let step = if zeros > 0 { format!(" by 2^{zeros}") } else { String::new() };
            format!("{id}: {ty:?}{range}{step}")
        };
        ids.iter().map(declare).collect::<Vec<_>>().join(", ")
    }

    fn definition(&self, id: Id) -> String {
        match self.0.def(id) {
            Def::Param { index, max: _ } => format!("param {index}"),
            Def::Builtin { builtin, max: _ } => format!("builtin {builtin:?}"),
            Def::Unary { op, operand } => format!("{op:?} {}", self.name(operand)),
            Def::Binary { op, left, right } => format!("{op:?} {}", self.names(&[left, right])),
            Def::Select { condition, then, otherwise } => {
                format!("Select {}", self.names(&[condition, then, otherwise]))
            }
            Def::Fma { left, right, addend } => format!("Fma {}", self.names(&[left, right, addend])),
            Def::Const(_) | Def::Result => self.name(id),
        }
    }

    fn address(&self, Address { memory, terms, offset }: &Address) -> String {
        let term = |&Term { index, stride, len }| format!("({} < {}) * {stride} + ", self.name(index), self.name(len));
        format!("{memory}[{}{offset}]", terms.iter().map(term).collect::<String>())
    }

    /// All of a statement but its results and its blocks.
    fn heading(&self, kind: &Kind) -> String {
        match kind {
            Kind::Let(id) => self.definition(*id),
            Kind::Load(Load { results: _, address, bytes }) => format!("load.{bytes} {}", self.address(address)),
            Kind::Store(Store { values, address, bytes }) => {
                format!("store.{bytes} {} <- {}", self.address(address), self.names(values))
            }
            Kind::Prefetch(address) => format!("prefetch {}", self.address(address)),
            Kind::Atomic(Atomic { result: _, op, operands, address, order: MemoryOrder { acquire, release } }) => {
                let order = flags([(*acquire, "acquire"), (*release, "release")]);
                format!("atomic {op:?}({}) {}{order}", self.names(operands), self.address(address))
            }
            Kind::Subgroup(Subgroup { results: _, op, operands }) => {
                format!("subgroup {op:?}({})", self.names(operands))
            }
            Kind::Matrix(Matrix { result: _, op, operands, address }) => {
                let address = address.as_ref().map_or(String::new(), |address| format!(" {}", self.address(address)));
                format!("matrix {op:?}({}){address}", self.names(operands))
            }
            Kind::Barrier(Barrier { scope, device_memory }) => {
                format!("barrier {scope:?}{}", flags([(*device_memory, "device memory")]))
            }
            Kind::Check(Check { condition, message, words }) => {
                format!("check {} else {message}({})", self.name(*condition), self.names(words))
            }
            Kind::If(If { condition, arms: _, exit }) => format!("{}: if {}", exit.label, self.name(*condition)),
            Kind::Scope(Scope { body: _, exit }) => format!("{}: scope", exit.label),
            Kind::Loop(Loop { head: Join { label, params }, initial, body: _, exit }) => {
                format!("{}: loop {label}({}) from ({})", exit.label, self.declare(params), self.names(initial))
            }
        }
    }

    fn block(&self, f: &mut Formatter<'_>, block: &Block, depth: usize) -> fmt::Result {
        let Block { statements, jump: Jump { label, args } } = block;
        let indent = "  ".repeat(depth);
        for Statement { kind, location } in statements {
            let results = self.declare(kind.results());
            let equals = if results.is_empty() { "" } else { " = " };
            line(f, &format!("{indent}{results}{equals}{}", self.heading(kind)), *location)?;
            for (index, inner) in kind.blocks().iter().enumerate() {
                if index > 0 {
                    writeln!(f, "{indent}else")?;
                }
                self.block(f, inner, depth + 1)?;
            }
        }
        writeln!(f, "{indent}jump {label}({})", self.names(args))
    }
}
