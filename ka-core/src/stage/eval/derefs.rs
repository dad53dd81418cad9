//! Calls the `Deref` and `DerefMut` of the user's types, wherever rustc does so without a `*`.

use super::evaluator::Evaluator;
use crate::stage::library::{Caller, Operand, missing_overload};
use crate::stage::machine::Control;
use crate::stage::stop::Flow;
use crate::stage::value::Place;
use crate::syntax::Operator;
use crate::types::{Form, Nominal, TypeSite};

impl Evaluator {
    /// The target of the struct or enum at a place.
    pub(super) fn overloaded_deref(&mut self, place: Place, nominal: Nominal, mutable: bool) -> Flow<Place> {
        let operator = if mutable { Operator::DerefMut } else { Operator::Deref };
        let Some(callee) = self.overloads().find(operator, [Operand { nominal: Some(nominal), id: nominal.id }; 2])
        else {
            return missing_overload(self.emitter(), operator, Some(nominal));
        };
        let receiver = self.machine.cells.borrow(place, mutable);
        Ok(self.call(callee, vec![receiver])?.into_target())
    }

    /// Follows `Deref`, and the references after it, for as long as it finds one of the user's types that `passes`.
    pub(super) fn deref_while(
        &mut self,
        mut place: Place,
        mutable: bool,
        passes: impl Fn(Nominal) -> bool,
    ) -> Flow<Place> {
        while let Some(nominal) =
            self.machine.cells.nominal_behind(&place).filter(|&found| found.is_users() && passes(found))
        {
            let wrapper = self.machine.peel(place)?;
            place = self.overloaded_deref(wrapper, nominal, mutable)?;
        }
        Ok(place)
    }

    /// The place of a value that Rust takes to the expected type by `Deref`, if it does.
    pub(super) fn deref_to(&mut self, place: &Place, expected: TypeSite) -> Flow<Option<Place>> {
        // The library passes values of its own types off as others, and none of those has `Deref`.
        let differs = |found: Nominal| found.id.is_some() && !expected.refers_to((found.adt.impls.type_name)());
        if !self.machine.cells.nominal_behind(place).is_some_and(|found| found.is_users() && differs(found)) {
            return Ok(None);
        }
        let mutable = matches!(expected.form(), Form::Reference { mutable: true, .. });
        self.deref_while(place.clone(), mutable, differs).map(Some)
    }
}
