//! Statements and blocks.

use crate::references::Temporaries::Statement;
use crate::scope::Mark;
use crate::state::Generator;
use crate::types::Access::{Mutable, Shared};
use crate::types::Ty::{self, *};
use crate::types::keep;

impl Generator {
    /// The variables that it declares stay in scope, with their loans.
    pub fn statement(&mut self) -> String {
        if self.is_spent() {
            return self.assignment_or_observation();
        }
        self.deeper(|this| {
            this.choose(&[
                (5, &|this| Some(this.declaration())),
                (9, &|this| Some(this.scoped(Self::action))),
                (if this.scope.has_captures() { 4 } else { 1 }, &|this| this.reassign_reference()),
            ])
        })
    }

    pub fn declaration(&mut self) -> String {
        self.choose(&[
            (3, &|this| this.let_value()),
            (5, &|this| this.let_reference()),
            (1, &|this| this.let_references()),
            (1, &|this| this.let_late()),
            (3, &|this| this.let_closure()),
            (3, &|this| this.let_iterator()),
            (2, &|this| this.let_pattern()),
        ])
    }

    fn let_value(&mut self) -> Option<String> {
        let ty = self.plain_type();
        let value = self.value(ty);
        let name = self.name();
        self.scope.declare(name, ty, true);
        Some(match self.rng.u32(..6) {
            0 => format!("let mut {name}: {ty} = {value};"),
            _ => format!("let mut {name} = {value};"),
        })
    }

    /// Declares a variable whose value or type only a later statement gives.
    fn let_late(&mut self) -> Option<String> {
        let ty = self.plain_type();
        let condition = self.value(Bool);
        let first = self.value(ty);
        let second = self.value(ty);
        // The values must not name the new variable, so it shadows nothing.
        let name = self.name_unused_since(0)?;
        self.scope.declare(name, ty, true);
        Some(match ty.is_integer() && self.one_in(2) {
            true => format!("let mut {name} = 5;\nif {condition} {{ {name} = {first}; }}"),
            false => format!("let mut {name};\nif {condition} {{ {name} = {first}; }} else {{ {name} = {second}; }}"),
        })
    }

    /// A statement that declares nothing.
    fn action(&mut self) -> String {
        self.choose(&[
            (8, &|this| this.assignment()),
            (1, &|this| this.destructuring_assignment()),
            (3, &|this| {
                let form = this.effect_form();
                Some(format!("{};", this.fill(&form)))
            }),
            (4, &|this| {
                let ty = if this.one_in(3) { Bool } else { this.plain_type() };
                Some(format!("t.pass({});", this.value(ty)))
            }),
            (2, &|this| {
                let chain = this.chain(Statement);
                Some(format!("t.see(&{});", this.select_item(&chain)))
            }),
            (1, &|this| {
                let chain = this.chain(Statement);
                let mark = this.scope.mark();
                let body = this.closure_with(&[chain.stream.item], false, |this| this.block(mark));
                Some(format!("{}.for_each({body});", chain.text))
            }),
            (6, &|this| this.advance()),
            (2, &|this| Some(this.if_else(None))),
            (3, &|this| Some(this.match_on(None))),
            (4, &|this| Some(this.repeat())),
            (if self.exits.labels.is_empty() { 1 } else { 6 }, &|this| {
                Some(format!("if {} {{ {}; }}", this.value(Bool), this.exit()?))
            }),
        ])
    }

    /// The simplest statement that has an effect.
    pub fn assignment_or_observation(&mut self) -> String {
        self.scoped(Self::assignment).unwrap_or("t.tick();".into())
    }

    fn assignment(&mut self) -> Option<String> {
        let ty = self.type_in_scope(Mutable);
        let (operator, operand) = match ty {
            _ if self.one_in(3) => ("=", ty),
            _ if ty.is_integer() => (self.pick(&["^=", "^=", "^=", "+=", "+=", "|="]), ty),
            F32 => (self.pick(&["+=", "-=", "*="]), ty),
            Point => ("+=", self.pick(&[Point, U32])),
            _ => ("=", ty),
        };
        if operator == "=" || ty.is_primitive() {
            // The right side runs first, so it may use the place.
            let value = self.value(operand);
            Some(format!("{} {operator} {value};", self.target(ty)?))
        } else {
            Some(format!("{} {operator} {};", self.target(ty)?, self.value(operand)))
        }
    }

    /// The left side of an assignment. It stays borrowed.
    fn target(&mut self, ty: Ty) -> Option<String> {
        if !self.is_spent() && self.one_in(5) {
            return Some(format!("*{}", self.reference(Mutable, ty, Statement)?));
        }
        let place = self.place(Mutable, |other| other == ty)?;
        self.scope.borrow(place.used);
        Some(place.text)
    }

    fn destructuring_assignment(&mut self) -> Option<String> {
        let first = self.type_in_scope(Mutable);
        let second = self.type_in_scope(Shared);
        let value = self.value(Pair(keep(first), keep(second)));
        let first = self.scoped(|this| this.target(first))?;
        let second = self.target(second).unwrap_or("_".into());
        Some(format!("({first}, {second}) = {value};"))
    }

    /// The inside of a block that has one statement and then a value.
    pub fn statement_then(&mut self, tail: impl FnOnce(&mut Self) -> String) -> String {
        self.scoped(|this| format!("{} {}", this.statement(), tail(this)))
    }

    pub fn block(&mut self, mark: Mark) -> String {
        format!("{{\n{}}}", self.statements(mark))
    }

    /// The inside of a block. It ends by showing the variables since the mark, which include a pattern's.
    pub fn statements(&mut self, mark: Mark) -> String {
        self.scoped(|this| {
            let count = if this.is_spent() { 1 } else { this.rng.u32(1..3) };
            let lines: String = (0..count).map(|_| this.statement() + "\n").collect();
            lines + &this.observations(mark)
        })
    }

    /// Sends the variables since the mark to the trace. The newest go first, since they may borrow the older.
    pub fn observations(&mut self, mark: Mark) -> String {
        let observed = self.scope.visible().into_iter().filter(|&index| index >= mark.variables).rev();
        observed
            .map(|index| {
                let name = self.scope.variables[index].name;
                match self.scope.variables[index].ty {
                    Closure(_) => format!("t.pass({name}(1));\n"),
                    Iter(_) => format!("t.drain(&mut {name});\n"),
                    _ => format!("t.see(&{name});\n"),
                }
            })
            .collect()
    }
}
