//! The IR as text.

use std::fmt::{self, Display, Formatter};

use super::{Address, Block, Def, Id, Join, Kind, Module, Space, Ty};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "kernel {}, {} invocations a group, coarsened by {}", self.name, self.group_size, self.coarsening)?;
        for (index, memory) in self.memories.iter().enumerate() {
            match &memory.space {
                Space::Buffer(buffer) => {
                    writeln!(f, "m{index}: buffer {}{}", buffer.index, if buffer.restrict { ", constant" } else { "" })?
                }
                Space::Shared { offset, .. } => writeln!(f, "m{index}: {} shared bytes at {offset}", memory.bytes)?,
                Space::Private => writeln!(f, "m{index}: {} private bytes", memory.bytes)?,
                Space::Constant(_) => writeln!(f, "m{index}: {} constant bytes", memory.bytes)?,
            }
        }
        self.write_block(f, &self.body, 0)
    }
}

impl Module {
    fn show(&self, id: Id) -> String {
        match (self.ty(id), self.def(id)) {
            (Ty::Bool, Def::Const(bits)) => (bits != 0).to_string(),
            (Ty::F32, Def::Const(bits)) => format!("{:?}", f32::from_bits(bits as u32)),
            (Ty::F64, Def::Const(bits)) => format!("{:?}", f64::from_bits(bits)),
            (_, Def::Const(bits)) => bits.to_string(),
            (_, Def::Param(index, _)) => format!("param{index}"),
            (_, Def::Builtin(builtin, _)) => format!("{builtin:?}"),
            _ => format!("v{}", id.0),
        }
    }

    fn show_all(&self, ids: &[Id]) -> String {
        ids.iter().map(|&id| self.show(id)).collect::<Vec<_>>().join(", ")
    }

    fn show_address(&self, address: &Address) -> String {
        let terms: String =
            address.terms.iter().map(|term| format!("{} * {} + ", self.show(term.index), term.stride)).collect();
        format!("m{}[{terms}{}]", address.memory.0, address.offset)
    }

    fn show_statement(&self, kind: &Kind) -> String {
        let join = |join: &Join| format!("L{}", join.label.0);
        match kind {
            Kind::Let(id) => {
                let name = match self.def(*id) {
                    Def::Unary(op, _) => format!("{op:?}"),
                    Def::Binary(op, ..) => format!("{op:?}"),
                    Def::Select(..) => "Select".into(),
                    _ => "Fma".into(),
                };
                format!("{name}.{:?} {}", self.ty(*id), self.show_all(&kind.operands(self)))
            }
            Kind::Load(_, address, bytes) => format!("load.{bytes} {}", self.show_address(address)),
            Kind::Store(ids, address, bytes) => {
                format!("store.{bytes} {} <- {}", self.show_address(address), self.show_all(ids))
            }
            Kind::Atomic(_, op, args, address, _) => {
                format!("atomic {op:?} {} {}", self.show_address(address), self.show_all(args))
            }
            Kind::Subgroup(_, op, args) => format!("subgroup {op:?} {}", self.show_all(args)),
            Kind::Barrier(scope, _) => format!("barrier {scope:?}"),
            Kind::Check(condition, message, _) => format!("check {} else message {message}", self.show(*condition)),
            Kind::If(condition, _, exit) => format!("{}: if {}", join(exit), self.show(*condition)),
            Kind::Scope(_, exit) => format!("{}: block", join(exit)),
            Kind::Loop(head, first, _, exit) => format!(
                "{}: loop {}({} = {})",
                join(exit),
                join(head),
                self.show_all(&head.params),
                self.show_all(first)
            ),
        }
    }

    fn write_block(&self, f: &mut Formatter<'_>, block: &Block, depth: usize) -> fmt::Result {
        let indent = "  ".repeat(depth);
        for statement in &block.statements {
            let results = self.show_all(statement.kind.results());
            let equals = if results.is_empty() { "" } else { " = " };
            let text = format!("{indent}{results}{equals}{}", self.show_statement(&statement.kind));
            writeln!(f, "{text:<64} ; {}", statement.location)?;
            for (index, inner) in statement.kind.blocks().iter().enumerate() {
                if index > 0 {
                    writeln!(f, "{indent}else")?;
                }
                self.write_block(f, inner, depth + 1)?;
            }
        }
        writeln!(f, "{indent}jump L{}({})", block.jump.label.0, self.show_all(&block.jump.args))
    }
}
