//! Calls the `Deref` and `DerefMut` of the user's types, wherever rustc does so without a `*`.

use std::any::TypeId;

use super::evaluator::Evaluator;
use crate::stage::library::{Caller, Operand, missing_overload};
use crate::stage::machine::Control;
use crate::stage::stop::Flow;
use crate::stage::value::Place;
use crate::syntax::{Operator, SiteIndex};
use crate::types::{Form, Nominal, Operands, Site, TypeSite, field_position};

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

    /// The place that has a field, if that is not `base`. The site says whether rustc knows the type of `base`.
    pub(super) fn deref_to_field(
        &mut self,
        base: &Place,
        name: &str,
        site: Option<SiteIndex>,
        mutable: bool,
    ) -> Flow<Option<Place>> {
        let Some(first) = self.machine.cells.nominal(base).filter(|found| found.is_users()) else { return Ok(None) };
        let lacks_field =
            |found: Nominal| found.adt.is_enum || field_position(found.adt.variants.first(), name).is_none();
        let instance = self.stack.top().instance.clone();
        let site = site.map(|site| &instance.sites[usize::from(site)]);
        // The probe looks through two references.
        let is_bounded = matches!(site, Some(Site::Type(ty)) if ty.form().depth() <= 2);
        // A type that is only known by its bounds shows no field.
        let passes_first = is_bounded || lacks_field(first);
        let mut owner = base.clone();
        if passes_first {
            owner = self.overloaded_deref(owner, first, mutable)?;
            owner = self.deref_while(owner, mutable, lacks_field).and_then(|target| self.machine.peel(target))?;
        }
        let is_unsure = matches!(site, Some(Site::Type(_))) || (passes_first && matches!(site, Some(Site::Number(_))));
        if let Some(last) = self.machine.cells.nominal(&owner).filter(|_| is_unsure)
            && self.overloads().find(Operator::Deref, [Operand { nominal: Some(last), id: last.id }; 2]).is_some()
        {
            let why = format!(
                "a device cannot tell whether `{name}` is that of `{}` or of its `Deref` target; write the `*` out",
                last.adt.name
            );
            return self.emitter().refuse(why);
        }
        Ok(passes_first.then_some(owner))
    }

    /// Refuses a comparison whose right side Rust may coerce by `Deref`, since no probe shows to which type.
    pub(super) fn refuse_deref_of_operand(&mut self, operands: Operands, place: &Place) -> Flow<()> {
        let [left, right] = operands.types;
        let is_coerced = !operands.is_direct && left.form().depth() > 0 && left.referent() != right.referent();
        let Some(found) = self.machine.cells.nominal_behind(place).filter(|found| is_coerced && found.is_users())
        else {
            return Ok(());
        };
        let deref = self.overloads().find(Operator::Deref, [Operand { nominal: Some(found), id: found.id }; 2]);
        if deref.is_none() && left.form() != right.form() {
            return Ok(());
        }
        let name = found.adt.name;
        self.emitter()
            .refuse(format!("a device cannot follow the `Deref` of `{name}` in a comparison; write the `*` out"))
    }

    /// The place of a value that Rust takes to the expected type by `Deref`, if it does.
    pub(super) fn deref_to(&mut self, place: &Place, expected: TypeSite) -> Flow<Option<Place>> {
        // The library passes values of its own types off as others, and none of those has `Deref`.
        let differs = |found: Nominal| found.id.is_some() && !expected.refers_to((found.adt.impls.type_name)());
        // In the algorithms' kernels `()` stands for any element. Rust coerces nothing to it.
        let is_erased = expected.id == TypeId::of::<()>();
        if is_erased
            || !self.machine.cells.nominal_behind(place).is_some_and(|found| found.is_users() && differs(found))
        {
            return Ok(None);
        }
        let mutable = matches!(expected.form(), Form::Reference { mutable: true, .. });
        self.deref_while(place.clone(), mutable, differs).map(Some)
    }
}
