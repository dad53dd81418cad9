//! Expressions that give a reference. The loans that they take stay until the caller ends them.

use crate::scope::{Spare, Use};
use crate::state::Generator;
use crate::types::Access::{self, Mutable, Shared};
use crate::types::Ty::{self, *};
use crate::types::keep;

/// How long a temporary would live at some point of an expression.
#[derive(Clone, Copy, PartialEq)]
pub enum Temporaries {
    /// To the end of the statement, which is long enough.
    Statement,
    /// A `let` extends it to the end of the block, also from within a branch.
    Extended,
    /// Not long enough, so only places may be borrowed.
    TooShort,
}

use Temporaries::{Extended, Statement, TooShort};

impl Generator {
    /// A reference to a plain type or a slice. There always is one unless temporaries are too short.
    pub fn reference(&mut self, access: Access, ty: Ty, temporaries: Temporaries) -> Option<String> {
        let mark = self.scope.mark();
        if !self.is_spent() && self.one_in(3) {
            if let Some(reference) = self.deeper(|this| this.computed_reference(access, ty, temporaries)) {
                return Some(reference);
            }
            self.scope.leave(mark);
        }
        let may_be_temporary = temporaries != TooShort;
        let place = if may_be_temporary && self.one_in(4) { None } else { self.borrow_place(access, ty) };
        place.or_else(|| may_be_temporary.then(|| format!("{}{}", access.operator(), self.temporary(ty))))
    }

    fn borrow_place(&mut self, access: Access, ty: Ty) -> Option<String> {
        let text = if let Slice(element) = ty {
            let place = self.sequence(access, |other| other == *element)?;
            if place.ty == ty { place.text } else { format!("{}[..]", place.text) }
        } else {
            let place = self.place(access, |other| other == ty)?;
            self.scope.borrow(place.used);
            place.text
        };
        Some(format!("{}{text}", access.operator()))
    }

    /// An expression that is no place, so that borrowing it makes a temporary.
    pub fn temporary(&mut self, ty: Ty) -> String {
        match ty {
            // The compiler treats long arrays differently from short ones.
            Slice(element) if self.one_in(6) => format!("[{}; 24][..]", self.value(*element)),
            Slice(element) => {
                let array = Array(element, self.rng.usize(2..4));
                format!("{}[..]", self.temporary(array))
            }
            _ if self.one_in(2) => self.literal(ty),
            _ => format!("({{ {} }})", self.deeper(|this| this.value(ty))),
        }
    }

    fn computed_reference(&mut self, access: Access, ty: Ty, temporaries: Temporaries) -> Option<String> {
        let in_branch = if temporaries == Extended { Extended } else { TooShort };
        let in_call = if temporaries == Statement { Statement } else { TooShort };
        let suffix = if access == Mutable { "_mut" } else { "" };
        Some(match self.rng.u32(..7) {
            0 | 1 => {
                let condition = self.value(Bool);
                let first = self.reference(access, ty, in_branch)?;
                let second = self.reference(access, ty, in_branch)?;
                format!("(if {condition} {{ {first} }} else {{ {second} }})")
            }
            2 | 3 => {
                let scrutinee = self.value(U32);
                let first = self.reference(access, ty, in_branch)?;
                let second = self.reference(access, ty, in_branch)?;
                format!("(match {scrutinee} % 4 {{ 0 | 1 => {first}, _ => {second} }})")
            }
            4 => {
                let condition = self.value(Bool);
                let first = self.reference(access, ty, in_call)?;
                let second = self.reference(access, ty, in_call)?;
                format!("either({condition}, {first}, {second})")
            }
            5 if ty == U32 => format!("({}).larger{suffix}()", self.reference(access, Point, in_call)?),
            _ if ty.is_plain() => {
                let slice = self.reference(access, Slice(keep(ty)), in_call)?;
                let method = self.pick(&["first", "last", "get"]);
                let index = if method == "get" { self.size_below(4) } else { String::new() };
                format!("({slice}).{method}{suffix}({index}).unwrap_or({})", self.reference(access, ty, in_call)?)
            }
            _ => format!("({}).split_at{suffix}(1).{}", self.reference(access, ty, in_call)?, self.rng.u32(..2)),
        })
    }

    /// A type to borrow, most often one that some place has.
    pub fn referent_type(&mut self, access: Access) -> Ty {
        match self.rng.u32(..6) {
            0 => Slice(&U32),
            1 | 2 => U32,
            _ => self.type_in_scope(access),
        }
    }

    pub fn access(&mut self) -> Access {
        self.pick(&[Shared, Mutable])
    }

    pub fn let_reference(&mut self) -> Option<String> {
        let access = self.access();
        let ty = self.referent_type(access);
        let reference = self.reference(access, ty, Extended)?;
        let spare = if self.one_in(3) { None } else { self.spare(access, ty) };
        let name = self.name();
        let is_mutable = spare.is_some();
        self.scope.declare(name, ty.borrowed(access), is_mutable);
        self.scope.variables.last_mut()?.spare = spare;
        Some(format!("let {}{name} = {reference};", if is_mutable { "mut " } else { "" }))
    }

    /// Declares a tuple or an array that holds references.
    pub fn let_references(&mut self) -> Option<String> {
        let access = self.access();
        let ty = self.referent_type(access);
        let first = self.reference(access, ty, Extended)?;
        let second = self.reference(access, ty, Extended)?;
        let part = keep(ty.borrowed(access));
        let name = self.name();
        let (ty, value) = match self.one_in(2) {
            true => (Pair(part, part), format!("({first}, {second})")),
            false => (Array(part, 2), format!("[{first}, {second}]")),
        };
        // Nothing assigns its parts, but a closure that writes through an element borrows the whole array.
        self.scope.declare(name, ty, false);
        Some(format!("let mut {name} = {value};"))
    }

    /// Borrows a place in advance. Its text names one variable only, so that it stays valid while that is visible.
    fn spare(&mut self, access: Access, ty: Ty) -> Option<Spare> {
        let mark = self.scope.mark();
        let borrow = self.borrow_place(access, ty)?;
        // The variable of a shared reference is not borrowed by this, but must not change before the spare is used.
        let [used] = &self.scope.uses_since(mark)[..] else { return None };
        self.scope.lock(used.clone());
        Some(Spare { borrow, variable: used.variable })
    }

    /// Points a reference at its spare place.
    pub fn reassign_reference(&mut self) -> Option<String> {
        let scope = &self.scope;
        // A closure cannot store a borrow of what it captures in a variable outside it.
        let is_usable = |variable| variable >= scope.closure_start && scope.is_visible(variable);
        let candidates: Vec<_> = (0..scope.variables.len())
            .filter(|&index| is_usable(index) && scope.allows(&Use::whole(index, Mutable)))
            .filter_map(|index| Some((index, scope.variables[index].spare.clone()?)))
            .filter(|(_, spare)| is_usable(spare.variable))
            .collect();
        let (index, spare) = self.pick_recent(&candidates)?;
        self.scope.record(Use::whole(index, Mutable));
        Some(format!("{} = {};", self.scope.variables[index].name, spare.borrow))
    }
}
