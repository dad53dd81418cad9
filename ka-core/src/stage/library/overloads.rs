//! Finds the user's implementation of an operator from the types of the operands, where generic
//! code leaves rustc nothing to name.

use std::any::TypeId;

use crate::stage::emit::Emitter;
use crate::stage::stop::Flow;
use crate::stage::value::Value;
use crate::syntax::Operator;
use crate::types::{Callee, Nominal, Overload};

/// What is known of the type of an operand.
#[derive(Clone, Copy)]
pub struct Operand {
    /// The declaration, whose own operators are searched too.
    pub nominal: Option<Nominal>,
    pub id: Option<TypeId>,
}

impl Operand {
    pub fn of(value: &Value) -> Self {
        Self { nominal: value.nominal(), id: value.type_id() }
    }
}

/// The implementations that the library supplies, and those that the functions staged so far have named.
#[derive(Default)]
pub struct Overloads(Vec<Overload>);

impl Overloads {
    pub fn extend(&mut self, overloads: impl IntoIterator<Item = Overload>) {
        self.0.extend(overloads);
    }

    pub fn find(&self, operator: Operator, operands: [Operand; 2]) -> Option<Callee> {
        let ids = operands.map(|operand| operand.id);
        let nominals = operands.into_iter().filter_map(|operand| operand.nominal);
        let mut all = self.0.iter().copied().chain(nominals.flat_map(|nominal| (nominal.adt.overloads)()));
        let found = all.find(|overload| overload.operator == operator as u8 && overload.operands.map(Some) == ids);
        found.map(|overload| overload.callee)
    }

    pub fn for_values(&self, operator: Operator, a: &Value, b: &Value) -> Option<Callee> {
        self.find(operator, [a, b].map(Operand::of))
    }
}

/// Refuses an operator for which no implementation was found.
pub fn missing_overload<T>(emitter: &Emitter, operator: Operator, nominal: Option<Nominal>) -> Flow<T> {
    let name = nominal.map_or("this type", |nominal| nominal.adt.name);
    let derivable = matches!(operator, Operator::Eq | Operator::PartialCmp | Operator::Cmp | Operator::Clone);
    let or_derive = if derivable { ", or derive it below the type's `#[device]`" } else { "" };
    let trait_name = match operator {
        Operator::Eq => "PartialEq".into(),
        Operator::PartialCmp => "PartialOrd".into(),
        Operator::Cmp => "Ord".into(),
        Operator::Next => "Iterator".into(),
        other => format!("{other:?}"),
    };
    emitter.refuse(format!(
        "no device code is known for `{trait_name}` of `{name}`; put `#[device]` on that `impl`{or_derive}"
    ))
}
