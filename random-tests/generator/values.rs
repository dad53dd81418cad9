//! Expressions of plain types. Each can be an operand or a receiver as it is, and leaves nothing borrowed.

use crate::forms::{Form, Hole};
use crate::references::Temporaries::Statement;
use crate::state::Generator;
use crate::types::Access::{self, Shared};
use crate::types::Ty::{self, *};
use crate::types::substitute;

impl Generator {
    pub fn value(&mut self, ty: Ty) -> String {
        self.scoped(|this| {
            if this.is_spent() || this.one_in(4) { this.leaf(ty) } else { this.deeper(|this| this.compound(ty)) }
        })
    }

    /// An expression that expands no further rules, and mostly depends on a variable.
    fn leaf(&mut self, ty: Ty) -> String {
        if self.one_in(6) {
            return self.literal(ty);
        }
        if !self.one_in(4)
            && let Some(place) = self.place(Shared, |other| other == ty)
        {
            return place.text;
        }
        match ty {
            Bool => format!("({} % {} > 0)", self.leaf(U32), self.rng.u32(2..5)),
            Maybe(inner) => format!("{}.then_some({})", self.leaf(Bool), self.leaf(*inner)),
            Order => format!("{}.cmp(&3)", self.leaf(U32)),
            Usize => format!("({} as usize)", self.leaf(U8)),
            _ if ty.is_primitive() => match self.place(Shared, |other| other.is_integer() || other == Usize) {
                Some(place) if place.ty == ty => place.text,
                Some(place) => format!("({} as {ty})", place.text),
                None => self.literal(ty),
            },
            _ => self.construct(ty, Self::leaf),
        }
    }

    fn compound(&mut self, ty: Ty) -> String {
        self.choose(&[
            (22, &|this| {
                let form = this.form_of(ty);
                Some(this.fill(&form))
            }),
            (4, &|this| (!ty.is_primitive()).then(|| this.construct(ty, Self::value))),
            (2, &|this| Some(format!("({})", this.if_else(Some(ty))))),
            (2, &|this| Some(format!("({})", this.match_on(Some(ty))))),
            (2, &|this| (ty == Bool).then(|| this.matches())),
            (3, &|this| Some(format!("({{ {} }})", this.statement_then(|this| this.value(ty))))),
            (1, &|this| Some(this.labelled_block(ty))),
            (1, &|this| (ty != Order).then(|| this.question_mark(ty))?),
            (3, &|this| (ty != Order).then(|| this.consumer(ty))),
            (9, &|this| this.closure_call(ty)),
            (2, &|this| (ty == U32).then(|| this.scale_call())?),
        ])
    }

    /// Writes the operands of a form. What they borrow stays borrowed.
    pub fn fill(&mut self, form: &Form) -> String {
        let operands: Vec<_> = form.holes.iter().map(|hole| self.operand(hole)).collect();
        substitute(&form.template, &operands)
    }

    fn operand(&mut self, hole: &Hole) -> String {
        match *hole {
            Hole::Value(ty) => self.value(ty),
            Hole::Held(ty) => {
                let mark = self.scope.mark();
                let value = self.value(ty);
                self.scope.freeze(&self.scope.uses_since(mark));
                value
            }
            Hole::Borrow(access, ty) => self.reference(access, ty, Statement).expect("a temporary will do"),
            Hole::Receiver(access, ty) => self.receiver(access, ty),
            Hole::Size(bound) => self.size_below(bound),
            Hole::Function(ref parameters, result) => self.closure(parameters, result),
        }
    }

    fn receiver(&mut self, access: Access, ty: Ty) -> String {
        let place = match ty {
            Slice(element) => self.sequence(access, |other| other == *element),
            _ => self.place(access, |other| other == ty).inspect(|place| self.scope.borrow(place.used.clone())),
        };
        place.map_or_else(|| self.temporary(ty), |place| place.text)
    }
}
