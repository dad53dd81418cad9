//! Finds the implementation of an operator that Rust uses, where generic code leaves rustc nothing to name.
//!
//! Two rules of Rust make the answer certain. No two `impl`s overlap, so one that is found for the
//! exact types is the one. And a user can write one only where an operand is the user's own type,
//! behind any references, so all other operands have the meaning that `core` or this library gives them.

use std::any::TypeId;

use crate::stage::emit::Emitter;
use crate::stage::stop::Flow;
use crate::stage::value::Value;
use crate::syntax::Operator;
use crate::types::{Callee, Constant, Kind, Nominal, OperandType, Overload, Whole, registered};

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

    /// Where no value is at hand.
    pub fn of_type(ty: OperandType) -> Self {
        let nominal = registered(ty.id).and_then(|known| match known.ty.kind {
            Kind::Record(nominal, _) => nominal,
            Kind::Enum { nominal, .. } => Some(nominal),
            Kind::Scalar(_) | Kind::Array(..) => None,
        });
        Self { nominal, id: Some(ty.id) }
    }
}

/// The implementations that the program has registered, and those that the functions staged so far have named.
#[derive(Default)]
pub struct Overloads(Vec<Overload>);

impl Overloads {
    pub fn extend(&mut self, overloads: impl IntoIterator<Item = Overload>) {
        self.0.extend(overloads);
    }

    pub fn find(&self, operator: Operator, operands: [Operand; 2]) -> Option<Callee> {
        let ids = operands.map(|operand| operand.id);
        let nominals = operands.into_iter().filter_map(|operand| operand.nominal);
        let mut all = self.0.iter().copied().chain(nominals.flat_map(|nominal| (nominal.adt.impls.overloads)()));
        let found =
            all.find(|overload| overload.operator == operator as u8 && overload.operands.map(|ty| Some(ty.id)) == ids);
        found.map(|overload| overload.callee)
    }

    /// The implementation for a reference to a type, if `&` and `&mut` do not both have one.
    pub fn only_for_a_reference(&self, operator: Operator, nominal: Nominal) -> Option<Callee> {
        let name = (nominal.adt.impls.type_name)();
        let is_for_it = |overload: &Overload| {
            let [ty, _] = overload.operands;
            overload.operator == operator as u8 && ty.form().depth() == 1 && ty.referent() == name
        };
        let mut found = self.0.iter().copied().chain((nominal.adt.impls.overloads)()).filter(is_for_it);
        let first = found.next()?;
        found.all(|other| other.operands[0].id == first.operands[0].id).then_some(first.callee)
    }

    /// For operands that are no references.
    pub fn for_values(&self, operator: Operator, a: &Value, b: &Value) -> Option<Callee> {
        self.find(operator, [a, b].map(Operand::of))
    }
}

fn trait_name(operator: Operator) -> String {
    match operator {
        Operator::Eq => "PartialEq".into(),
        Operator::PartialCmp => "PartialOrd".into(),
        Operator::Cmp => "Ord".into(),
        Operator::Next => "Iterator".into(),
        Operator::NextBack => "DoubleEndedIterator".into(),
        Operator::Len => "ExactSizeIterator".into(),
        other => format!("{other:?}"),
    }
}

/// Refuses an operator for which no implementation was found.
pub fn missing_overload<T>(emitter: &Emitter, operator: Operator, nominal: Option<Nominal>) -> Flow<T> {
    let name = nominal.map_or("this type", |nominal| nominal.adt.name);
    let derivable =
        matches!(operator, Operator::Eq | Operator::PartialCmp | Operator::Cmp | Operator::Clone | Operator::Hash);
    let or_derive = if derivable { ", or derive it below the type's `#[device]`" } else { "" };
    let trait_name = trait_name(operator);
    emitter.refuse(format!(
        "no device code is known for `{trait_name}` of `{name}`; put `#[device]` on that `impl`{or_derive}"
    ))
}

/// The same where the types are known, so that the message can name the `impl`.
pub fn missing_impl<T>(emitter: &Emitter, operator: Operator, nominal: Nominal, types: [OperandType; 2]) -> Flow<T> {
    let [left, right] = types.map(|ty| ty.name);
    let name = nominal.adt.name;
    let trait_name = trait_name(operator);
    let argument = if left == right { String::new() } else { format!("<{right}>") };
    emitter.refuse(format!(
        "no device code is known for `{trait_name}` of `{name}`: Rust uses `impl {trait_name}{argument} for {left}` \
         here; put `#[device]` on that `impl`{}",
        advice_for(left)
    ))
}

/// The same for a method of another crate's trait.
pub(super) fn missing_method<T>(emitter: &Emitter, name: &str) -> Flow<T> {
    emitter.refuse(format!(
        "no device code is known for the method that this calls on `{name}`; put `#[device]` on the `impl` of its trait{}",
        advice_for(name)
    ))
}

fn advice_for(name: &str) -> &'static str {
    if name.contains('<') {
        ", and if that is generic, write this type out in a `let` or a parameter of the kernel"
    } else {
        ""
    }
}

/// Refuses a constant that holds a value with `Drop`. Each use of it would drop a copy.
pub fn refuse_drop(emitter: &Emitter, constant: &Constant) -> Flow<()> {
    let dropped = match constant {
        Constant::Data(ty, bytes, 0) => ty.find_drop(bytes),
        Constant::Variant(nominal, _) | Constant::Parts(Whole::Variant(nominal, _), _) => {
            Some(*nominal).filter(|nominal| nominal.adt.impls.has_drop)
        }
        _ => None,
    };
    dropped.map_or(Ok(()), |nominal| has_drop(emitter, nominal))
}

pub(super) fn has_drop<T>(emitter: &Emitter, nominal: Nominal) -> Flow<T> {
    emitter.refuse(format!("`{}` runs code when it is dropped, and a device does not", nominal.adt.name))
}
