//! Branches, loops and early exits.

use crate::patterns::Mode;
use crate::references::Temporaries::{Statement, TooShort};
use crate::scope::{Mark, Use};
use crate::state::{Generator, Label};
use crate::types::Access::Shared;
use crate::types::Ty::{self, *};

/// What a pattern is matched against. If it is borrowed, it stays so.
struct Scrutinee {
    text: String,
    ty: Ty,
    mode: Mode,
    /// What it uses, which a guard must not change.
    uses: Vec<Use>,
}

impl Generator {
    fn scrutinee(&mut self) -> Scrutinee {
        let mark = self.scope.mark();
        let (text, ty, mode) = self.choose(&[
            (3, &|this| {
                let ty = if this.one_in(2) { this.plain_type() } else { this.type_in_scope(Shared) };
                Some((this.value(ty), ty, Mode::Value))
            }),
            (2, &|this| {
                let access = this.access();
                let place = this.place(access, |ty| ty.is_plain() || matches!(ty, Slice(_)))?;
                this.scope.borrow(place.used);
                Some((place.text, place.ty, Mode::Keyword(access)))
            }),
            (2, &|this| {
                let access = this.access();
                let ty = this.pick(&[Shape, Maybe(&U32), Slice(&U32), Point, Array(&U32, 2), Array(&U32, 4)]);
                Some((this.reference(access, ty, TooShort)?, ty.borrowed(access), Mode::Value))
            }),
        ]);
        Scrutinee { text, ty, mode, uses: self.scope.uses_since(mark) }
    }

    /// The body of a branch: a value of this type, or else statements that also show the variables since the mark.
    fn branch(&mut self, result: Option<Ty>, mark: Mark) -> String {
        match result {
            Some(ty) => format!("{{ {} }}", self.value(ty)),
            None => self.block(mark),
        }
    }

    fn guard(&mut self, scrutinee: &Scrutinee, bindings: Mark) -> String {
        self.scoped(|this| {
            this.scope.freeze(&scrutinee.uses);
            for binding in bindings.variables..this.scope.variables.len() {
                this.scope.lock(Use::whole(binding, Shared));
            }
            let condition = this.value(Bool);
            if this.one_in(2) { format!(" if t.pass({condition})") } else { format!(" if {condition}") }
        })
    }

    pub fn match_on(&mut self, result: Option<Ty>) -> String {
        self.scoped(|this| {
            let scrutinee = this.scrutinee();
            let mut arms = String::new();
            for _ in 0..this.rng.u32(1..3) {
                let mark = this.scope.mark();
                let pattern = this.pattern(scrutinee.ty, scrutinee.mode, true);
                let guard = if this.one_in(2) { this.guard(&scrutinee, mark) } else { String::new() };
                arms += &format!("{pattern}{guard} => {},\n", this.branch(result, mark));
                this.scope.leave(mark);
            }
            let otherwise = result.map_or("{}".into(), |ty| this.value(ty));
            format!("match {} {{\n{arms}_ => {otherwise},\n}}", scrutinee.text)
        })
    }

    pub fn matches(&mut self) -> String {
        let scrutinee = self.scrutinee();
        let mark = self.scope.mark();
        let pattern = self.pattern(scrutinee.ty, scrutinee.mode, true);
        let guard = if self.one_in(2) { self.guard(&scrutinee, mark) } else { String::new() };
        format!("matches!({}, {pattern}{guard})", scrutinee.text)
    }

    pub fn if_else(&mut self, result: Option<Ty>) -> String {
        let mark = self.scope.mark();
        let condition = if self.one_in(2) {
            self.value(Bool)
        } else {
            let scrutinee = self.scrutinee();
            let pattern = self.pattern(scrutinee.ty, scrutinee.mode, true);
            let chained = if self.one_in(3) { format!(" && {}", self.value(Bool)) } else { String::new() };
            format!("let {pattern} = {}{chained}", scrutinee.text)
        };
        let then = self.branch(result, mark);
        self.scope.leave(mark);
        if result.is_none() && self.one_in(2) {
            return format!("if {condition} {then}");
        }
        format!("if {condition} {then} else {}", self.branch(result, mark))
    }

    /// A `let` with a pattern, which has an `else` if the pattern can fail.
    pub fn let_pattern(&mut self) -> Option<String> {
        let scrutinee = self.scrutinee();
        let otherwise = if self.one_in(3) { format!(" else {{ {} }}", self.exit()?) } else { String::new() };
        let pattern = self.pattern(scrutinee.ty, scrutinee.mode, !otherwise.is_empty());
        Some(format!("let {pattern} = {}{otherwise};", scrutinee.text))
    }

    /// A loop of a few passes.
    pub fn repeat(&mut self) -> String {
        let label = format!("'l{}", self.exits.labels.len());
        let mark = self.scope.mark();
        let head = match self.rng.u32(..7) {
            0 => format!("let mut left = {} % 4;\n{label}: while left > 0 {{ left -= 1;", self.value(U32)),
            1 => format!(
                "let mut left = {} % 4;\n{label}: loop {{ if left == 0 {{ break; }} left -= 1;",
                self.value(U32)
            ),
            2 => {
                let chain = self.chain(TooShort);
                let method = if chain.stream.is_double_ended && self.one_in(2) { "next_back" } else { "next" };
                let pattern = self.pattern(chain.stream.item, Mode::Value, false);
                format!("let mut items = {};\n{label}: while let Some({pattern}) = items.{method}() {{", chain.text)
            }
            3 => {
                let access = self.access();
                let ty = self.pick(&[Slice(&U32), Array(&U32, 4), Maybe(&U32)]);
                let items = self.reference(access, ty, Statement).expect("a temporary will do");
                format!("{label}: for {} in {items} {{", self.pattern(U32.borrowed(access), Mode::Value, false))
            }
            _ => {
                let chain = self.chain(Statement);
                format!("{label}: for {} in {} {{", self.pattern(chain.stream.item, Mode::Value, false), chain.text)
            }
        };
        self.exits.labels.push(Label::Loop);
        let body = self.statements(mark);
        self.exits.labels.pop();
        self.scope.leave(mark);
        format!("{head}\n{body}}}")
    }

    pub fn labelled_block(&mut self, ty: Ty) -> String {
        let label = self.exits.labels.len();
        self.exits.labels.push(Label::Block(ty));
        let condition = self.value(Bool);
        let early = self.value(ty);
        let late = self.value(ty);
        self.exits.labels.pop();
        format!("('l{label}: {{ if {condition} {{ break 'l{label} {early}; }} {late} }})")
    }

    /// A `break`, `continue` or `return`, if there is anything to leave.
    pub fn exit(&mut self) -> Option<String> {
        let count = self.exits.labels.len();
        if count == 0 || self.one_in(6) {
            let result = self.exits.result?;
            return Some(format!("return {}", self.value(result)));
        }
        let index = self.rng.usize(..count);
        Some(match self.exits.labels[index] {
            Label::Block(ty) => format!("break 'l{index} ({})", self.value(ty)),
            Label::Loop if index + 1 == count => self.pick(&["break", "continue"]).into(),
            Label::Loop => format!("{} 'l{index}", self.pick(&["break", "continue"])),
        })
    }

    pub fn question_mark(&mut self, ty: Ty) -> Option<String> {
        let Some(Maybe(_)) = self.exits.result else { return None };
        Some(format!("{}?", self.value(ty.maybe())))
    }
}
