//! The expressions that name places: variables, constants, fields, elements and dereferences.

use super::evaluator::Evaluator;
use crate::stage::library::slices::read;
use crate::stage::library::{Caller, Operand, index, missing_overload};
use crate::stage::machine::Control;
use crate::stage::stop::{Flow, Stop};
use crate::stage::value::Place;
use crate::syntax::{At, Expr, Operator, SiteIndex};

impl Evaluator {
    /// The place that an expression names. Any other expression is a temporary. `mutable` picks
    /// between `Index` and `IndexMut`.
    pub(super) fn place(&mut self, expr: &'static Expr, mutable: bool) -> Flow<Place> {
        match *expr {
            Expr::Local(local) => {
                self.stack.top().local(local).map_or_else(|| self.emitter().bug("a declared variable"), Ok)
            }
            Expr::Constant(site, name, at) => {
                self.at(at);
                let place = self.constant(site, Some(name))?;
                // `&mut CONSTANT` borrows a fresh copy.
                if mutable { read(self, &place).map(Place::Temp) } else { Ok(place) }
            }
            Expr::Field(base, name) => self.field(base, name, mutable),
            Expr::Index(base, index, site, at) => self.index(base, index, site, at, mutable),
            Expr::Deref(inner, site) => self.deref(inner, site),
            _ => self.value(expr).map(Place::Temp),
        }
    }

    /// Follows the references that Rust's deref coercion to the site's type would.
    pub(super) fn coerce(&mut self, place: Place, site: SiteIndex) -> Flow<Place> {
        let depth = self.type_site(site)?.form().depth();
        self.machine.peel_to(place, depth)
    }

    /// The place that an expression names, behind all its references.
    fn autoderef(&mut self, expr: &'static Expr, mutable: bool) -> Flow<Place> {
        self.place(expr, mutable).and_then(|place| self.machine.peel(place))
    }

    fn field(&mut self, base: &'static Expr, name: &str, mutable: bool) -> Flow<Place> {
        let base = self.autoderef(base, mutable)?;
        if self.machine.cells.is_unset(&base) {
            return Err(Stop::Abort);
        }
        let index = self.field_index(self.machine.cells.nominal(&base), 0, name)?;
        self.machine.field(&base, None, index)
    }

    fn index(
        &mut self,
        base: &'static Expr,
        index: &'static Expr,
        site: SiteIndex,
        at: At,
        mutable: bool,
    ) -> Flow<Place> {
        let base = self.autoderef(base, mutable)?;
        let index = self.value(index)?;
        self.at(at);
        let nominal = self.machine.cells.nominal(&base);
        if nominal.is_none() && index.nominal().is_none_or(|index| index.is_range()) {
            return index::checked(self, &base, &index);
        }
        let operator = if mutable { Operator::IndexMut } else { Operator::Index };
        let operands =
            [Operand { nominal, id: nominal.and_then(|base| base.id) }, Operand { nominal: None, id: index.type_id() }];
        let chosen = self.stack.top().callee(site + u16::from(mutable));
        let Some(callee) = chosen.or_else(|| self.overloads().find(operator, operands)) else {
            return missing_overload(self.emitter(), operator, nominal);
        };
        Ok(self.call(callee, vec![base.borrow(), index])?.into_target())
    }

    fn deref(&mut self, inner: &'static Expr, site: SiteIndex) -> Flow<Place> {
        let place = self.place(inner, false)?;
        if let Some(nominal) = self.machine.cells.nominal(&place) {
            let name = nominal.adt.name;
            return self.emitter().refuse(format!("`Deref` of `{name}` is not followed on a device; name its field"));
        }
        let target = read(self, &place)?.into_target();
        self.coerce(target, site)
    }
}
