//! The expressions that name places: variables, constants, fields, elements and dereferences.

use super::evaluator::Evaluator;
use crate::ir::Id;
use crate::primitive::Prim;
use crate::stage::library::slices::{element, read};
use crate::stage::machine::Control;
use crate::stage::stop::{Flow, Stop};
use crate::stage::value::{Place, Value};
use crate::syntax::{At, Expr, Pattern, SiteIndex};
use crate::types::{Callee, Form, Nominal, Site, TypeSite};

/// The way to a place, from the first reference on it that could be reassigned.
///
/// Rust follows the references in `r[i]` only once it has `i`, so `r[{ r = other; 0 }]` is in `other`.
type Trail = Vec<Hop>;

enum Hop {
    /// With the place of the reference, and what the cells around that place held.
    Deref(Place, Vec<Value>),
    Field(usize),
    Element(Id),
}

impl Evaluator {
    /// The place that an expression names. Any other expression is a temporary. A place that is
    /// to be `mutable` uses `IndexMut`, and a temporary in it gets a cell.
    pub(super) fn place(&mut self, expr: &'static Expr, mutable: bool) -> Flow<Place> {
        self.locate(expr, mutable, &mut Trail::new())
    }

    fn locate(&mut self, expr: &'static Expr, mutable: bool, trail: &mut Trail) -> Flow<Place> {
        match *expr {
            Expr::Local(local) => {
                self.stack.top().local(local).map_or_else(|| self.emitter().bug("a declared variable"), Ok)
            }
            // `&mut CONSTANT` borrows a fresh copy.
            Expr::Constant(site, name, at) if !mutable => {
                self.at(at);
                self.constant(site, Some(name))
            }
            Expr::Field(base, name, site) => self.field(base, name, site, mutable, trail),
            Expr::Index(base, index, site, at) => self.index(base, index, site, at, mutable, trail),
            Expr::Deref(inner, site) => self.deref(inner, site, mutable, trail),
            _ if mutable => self.temporary(expr),
            _ => self.value(expr).map(Place::Temp),
        }
    }

    /// `&inner` or `&mut inner`
    pub(super) fn borrow(&mut self, inner: &'static Expr, mutable: bool) -> Flow {
        let place = self.place(inner, mutable)?;
        if mutable { Ok(self.machine.cells.borrow(place, true)) } else { self.machine.share(place) }
    }

    /// Follows the references that Rust's deref coercion to the site's type would.
    pub(super) fn coerce(&mut self, place: Place, site: SiteIndex) -> Flow<Place> {
        self.coerce_to(place, self.type_site(site)?)
    }

    pub(super) fn coerce_to(&mut self, place: Place, ty: TypeSite) -> Flow<Place> {
        let place = self.deref_to(&place, ty)?.map_or(place, |target| Place::Temp(target.borrow()));
        self.machine.peel_to(place, ty.form().depth())
    }

    /// The same for a value that is bound with the site's type, which may make a `&mut` shared.
    pub(super) fn coerce_binding(&mut self, place: Place, site: SiteIndex) -> Flow<Place> {
        let is_shared = matches!(self.type_site(site)?.form(), Form::Reference { mutable: false, .. });
        match self.coerce(place, site)? {
            Place::Temp(reference @ Value::Ref(_)) if is_shared => {
                self.machine.share(reference.into_target()).map(Place::Temp)
            }
            other => Ok(other),
        }
    }

    /// The values of a call's arguments.
    pub(super) fn arguments(&mut self, callee: Callee, args: &'static [Expr]) -> Flow<Vec<Value>> {
        let forms = self.parameter_forms(Some(callee), args.len());
        args.iter().zip(forms).map(|(arg, form)| self.expected(arg, form)).collect()
    }

    /// The forms of the last `count` parameters of a callee.
    pub(super) fn parameter_forms(&mut self, callee: Option<Callee>, count: usize) -> Vec<Form> {
        let Some(Callee::Function(function)) = callee else { return vec![Form::Other; count] };
        let instance = self.instances.get(function);
        let params = instance.function.code.params;
        let form = |index: usize| match params.get(index) {
            Some(&Pattern::Typed(_, site)) if let Site::Type(ty) = instance.sites[usize::from(site)] => ty.form(),
            _ => Form::Other,
        };
        (params.len().saturating_sub(count)..).take(count).map(form).collect()
    }

    /// Follows one reference.
    fn follow(&mut self, place: Place, trail: &mut Trail) -> Flow<Place> {
        let target = read(self, &place)?.into_target();
        let contents = self.machine.cells.contents(&place);
        if !contents.is_empty() || !trail.is_empty() {
            trail.push(Hop::Deref(place, contents));
        }
        Ok(target)
    }

    /// Follows references until at most `depth` remain.
    fn follow_to(&mut self, place: Place, depth: usize, trail: &mut Trail) -> Flow<Place> {
        (depth..self.machine.cells.depth(&place)).try_fold(place, |place, _| self.follow(place, trail))
    }

    /// Finds a place again, if a reference on the way to it may have changed.
    fn retrace(&mut self, place: Place, trail: &mut Trail) -> Flow<Place> {
        let changed = trail.iter().enumerate().find_map(|(position, hop)| {
            let Hop::Deref(holder, before) = hop else { return None };
            let same = self.machine.cells.contents(holder).iter().zip(before).all(|(now, old)| now.is_identical(old));
            (!same).then(|| (position, holder.clone()))
        });
        let Some((position, start)) = changed else { return Ok(place) };
        trail.split_off(position).into_iter().try_fold(start, |place, hop| {
            let next = match hop {
                Hop::Deref(..) => return self.follow(place, trail),
                Hop::Field(index) => self.machine.field(&place, None, index),
                Hop::Element(index) => element(self, &place, index),
            };
            trail.push(hop);
            next
        })
    }

    /// The place that an expression names, behind all its references.
    fn autoderef(&mut self, expr: &'static Expr, mutable: bool, trail: &mut Trail) -> Flow<Place> {
        self.locate(expr, mutable, trail).and_then(|place| self.follow_to(place, 0, trail))
    }

    fn field(
        &mut self,
        base: &'static Expr,
        name: &str,
        site: Option<SiteIndex>,
        mutable: bool,
        trail: &mut Trail,
    ) -> Flow<Place> {
        let mut base = self.autoderef(base, mutable, trail)?;
        if let Some(owner) = self.deref_to_field(&base, name, site, mutable)? {
            trail.clear();
            base = owner;
        }
        if self.machine.cells.is_unset(&base) {
            return Err(Stop::Abort);
        }
        let index = self.field_index(self.machine.cells.nominal(&base), 0, name)?;
        extend(trail, Hop::Field(index));
        self.machine.field(&base, None, index)
    }

    fn index(
        &mut self,
        base: &'static Expr,
        index: &'static Expr,
        site: SiteIndex,
        at: At,
        mutable: bool,
        trail: &mut Trail,
    ) -> Flow<Place> {
        let mutable = mutable || self.stack.top().reborrowed.contains(&site);
        let mut base = self.autoderef(base, mutable, trail)?;
        let indexed = self.indexed_type(site, mutable)?;
        let is_passed = |found: Nominal| indexed.form().depth() == 0 && found.id.is_some_and(|id| id != indexed.id);
        if self.machine.cells.nominal(&base).is_some_and(is_passed) {
            trail.clear();
            base = self.deref_while(base, mutable, is_passed).and_then(|target| self.machine.peel(target))?;
        }
        let index = self.value(index)?;
        self.at(at);
        let nominal = self.machine.cells.nominal(&base);
        // Any other index is a call, whose receiver is borrowed first.
        if let (None, &Value::Scalar(Prim::Usize, position)) = (nominal, &index) {
            base = self.retrace(base, trail)?;
            extend(trail, Hop::Element(position));
        } else {
            trail.clear();
        }
        self.indexed(base, index, site, mutable)
    }

    fn deref(&mut self, inner: &'static Expr, site: SiteIndex, mutable: bool, trail: &mut Trail) -> Flow<Place> {
        let place = self.locate(inner, mutable, trail)?;
        if let Some(nominal) = self.machine.cells.nominal(&place) {
            trail.clear();
            return self.overloaded_deref(place, nominal, mutable);
        }
        let target = self.follow(place, trail)?;
        let depth = self.type_site(site)?.form().depth();
        self.follow_to(target, depth, trail)
    }
}

/// Adds to a trail that has started.
fn extend(trail: &mut Trail, hop: Hop) {
    if !trail.is_empty() {
        trail.push(hop);
    }
}
