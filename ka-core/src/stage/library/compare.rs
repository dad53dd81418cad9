//! The comparison operators, and equality for values of any type.

use super::caller::Caller;
use super::operators::{comparison_impl, unless_derived};
use super::order::{Relation, common_payloads, is_slice, ordered_value, relation};
use super::slices::{element, read};
use crate::intrinsic::Order;
use crate::ir::{BinaryOp, Id};
use crate::stage::machine::count_up;
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Place, Value};
use crate::syntax::{Comparison, Operator};
use crate::types::{Nominal, Site};

/// A comparison operator, with what rustc knows of this use of it.
pub fn compare(cx: &mut impl Caller, comparison: Comparison, a: Place, b: Place, site: &Site) -> Flow<Id> {
    let is_equality = matches!(comparison, Comparison::Eq | Comparison::Ne);
    let operator = if is_equality { Operator::Eq } else { Operator::PartialCmp };
    let chosen = match site {
        Site::Overload(overload) => Some(overload.callee),
        Site::Operands(operands) => comparison_impl(cx, operator, *operands, [&a, &b])?,
        _ => return cx.emitter().bug("the types of a comparison"),
    };
    let answer = chosen.map(|callee| cx.call(callee, vec![a.clone().borrow(), b.clone().borrow()])).transpose()?;
    if is_equality {
        let equal = match answer {
            Some(answer) => cx.machine().id(&answer)?,
            None => equal(cx, a, b)?,
        };
        return Ok(if comparison == Comparison::Ne { cx.builder().not(equal) } else { equal });
    }
    let relation = match answer {
        Some(answer) => Relation::from_ordering(cx.machine(), &answer)?,
        None => {
            let a = ordered_value(cx, &a.borrow())?;
            let b = ordered_value(cx, &b.borrow())?;
            if a.prim().and(b.prim()).is_some() {
                return cx.emitter().compare_numbers(comparison, &a, &b);
            }
            relation(cx, Order::PartialOrd, &a, &b)?
        }
    };
    let strict = if matches!(comparison, Comparison::Lt | Comparison::Le) { relation.less } else { relation.greater };
    let or_equal = matches!(comparison, Comparison::Le | Comparison::Ge);
    Ok(if or_equal { cx.builder().or(strict, relation.equal) } else { strict })
}

fn equal(cx: &mut impl Caller, a: Place, b: Place) -> Flow<Id> {
    let a = cx.machine().peel(a)?;
    let b = cx.machine().peel(b)?;
    if is_slice(&a) || is_slice(&b) {
        return equal_slices(cx, &a, &b);
    }
    let a = read(cx, &a)?;
    let b = read(cx, &b)?;
    if let Some(answer) = unless_derived(cx, Operator::Eq, &[&a, &b])? {
        return cx.machine().id(&answer);
    }
    match (&a, &b) {
        _ if a.prim().and(b.prim()).is_some() => cx.emitter().compare_numbers(Comparison::Eq, &a, &b),
        (Value::Text(a), Value::Text(b)) => {
            let same = cx.emitter().text(a.as_deref())? == cx.emitter().text(b.as_deref())?;
            Ok(cx.builder().boolean(same))
        }
        (Value::Aggregate(Head::Enum(..), _), Value::Aggregate(..)) => equal_enums(cx, &a, &b),
        _ => equal_fields(cx, &a, &b, a.nominal()),
    }
}

/// The derive compares the fields of primitive types first, which shows if another's `eq` panics.
fn equal_fields(cx: &mut impl Caller, a: &Value, b: &Value, owner: Option<Nominal>) -> Flow<Id> {
    let mut pairs: Vec<(&Value, &Value)> = a.parts().iter().zip(b.parts()).collect();
    if owner.is_some_and(Nominal::is_users) {
        pairs.sort_by_key(|(field, _)| field.prim().is_none());
    }
    let mut all = cx.builder().boolean(true);
    for (x, y) in pairs {
        all = cx.and_then(all, |cx| equal(cx, Place::Temp(x.clone()), Place::Temp(y.clone())))?;
    }
    Ok(all)
}

fn equal_enums(cx: &mut impl Caller, a: &Value, b: &Value) -> Flow<Id> {
    let tag = cx.machine().id(&a.tag())?;
    let other_tag = cx.machine().id(&b.tag())?;
    let mut so_far = cx.builder().binary(BinaryOp::Eq, tag, other_tag);
    for (variant, x, y) in common_payloads(a, b) {
        let this = cx.builder().binary_with(BinaryOp::Eq, tag, variant);
        let both = cx.builder().and(this, so_far);
        let answer =
            cx.branch(both, |cx| equal_fields(cx, x, y, a.nominal()).map(Value::bool), |_| Ok(Value::bool(so_far)))?;
        so_far = cx.machine().id(&answer)?;
    }
    Ok(so_far)
}

fn equal_slices(cx: &mut impl Caller, a: &Place, b: &Place) -> Flow<Id> {
    let len = cx.machine().len(a)?;
    let other_len = cx.machine().len(b)?;
    let same_len = cx.builder().binary(BinaryOp::Eq, len, other_len);
    cx.and_then(same_len, |cx| {
        let answer = cx.machine().cells.push(Value::bool(same_len), None);
        count_up(cx, len, &mut |cx, index, exit| {
            let x = element(cx, a, index)?;
            let y = element(cx, b, index)?;
            let same = equal(cx, x, y)?;
            cx.machine().write_direct(&answer, Value::bool(same))?;
            cx.jump_unless(same, exit)
        })?;
        cx.machine().id(&answer.borrow())
    })
}
