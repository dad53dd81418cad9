//! Calls. Every one is inlined.

use std::rc::Rc;

use super::value::{Head, Place, Value};
use super::{Flow, Frame, Stager};
use crate::tree::{At, Callee, Checks, Code, Expr, Instance, Pattern, Site, SiteIndex, TypeSite};
use crate::types::Prim;

/// Deeper calls can only be recursion through closures.
const MAX_CALL_DEPTH: usize = 256;

impl TypeSite {
    /// How many references the type starts with, and whether the first is `&mut`.
    pub(super) fn references(&self) -> (usize, bool) {
        let mut rest = self.name;
        let mut depth = 0;
        while let Some(inner) = rest.strip_prefix('&') {
            rest = inner.strip_prefix("mut ").unwrap_or(inner);
            depth += 1;
        }
        (depth, self.name.starts_with("&mut "))
    }
}

impl Stager<'_> {
    pub(super) fn instance(&mut self, function: fn() -> Instance) -> Rc<Instance> {
        let instance = self.instances.entry(function as usize).or_insert_with(|| {
            let instance = function();
            self.overloads.extend(
                instance
                    .sites
                    .iter()
                    .filter_map(|site| if let Site::Overload(overload) = site { Some(overload) } else { None }),
            );
            Rc::new(instance)
        });
        instance.clone()
    }

    pub(super) fn site(&mut self, index: SiteIndex) -> Site {
        self.frame().instance.sites[usize::from(index)].clone()
    }

    pub(super) fn type_site(&mut self, index: SiteIndex) -> Flow<TypeSite> {
        if let Site::Type(ty) = self.site(index) { Ok(ty) } else { self.bug("a type") }
    }

    pub(super) fn primitive(&self, ty: TypeSite) -> Flow<Prim> {
        Prim::of(ty.id).map_or_else(|| self.refuse(format!("`{}` does not exist on a device", ty.name)), Ok)
    }

    /// The function that rustc chose at a site, if it did.
    pub(super) fn callee(&mut self, index: SiteIndex) -> Option<Callee> {
        match self.site(index) {
            Site::Callee(callee) => Some(callee),
            Site::Overload(overload) => Some(overload.callee),
            _ => None,
        }
    }

    /// Follows the references that Rust's deref coercion to the site's type would.
    pub(super) fn coerce(&mut self, place: Place, site: SiteIndex) -> Flow<Place> {
        let (depth, _) = self.type_site(site)?.references();
        self.peel_to(place, depth)
    }

    pub(super) fn call(&mut self, callee: Callee, args: Vec<Value>) -> Flow {
        match callee {
            Callee::Function(function) => self.call_function(function, args),
            Callee::Intrinsic(intrinsic, sites) => self.intrinsic(intrinsic, &sites(), args),
        }
    }

    pub(super) fn call_function(&mut self, function: fn() -> Instance, args: Vec<Value>) -> Flow {
        let (instance, identity) = (self.instance(function), function as usize);
        let source = instance.function;
        if source.checks.is_some() && self.frames.iter().any(|frame| frame.identity == identity && !frame.is_closure) {
            return self.refuse(format!(
                "`{}` is recursive, and a device has no call stack; use a loop, with a local array as the stack",
                source.name
            ));
        }
        let checks = source.checks.or(self.frames.last().map(|caller| caller.checks)).unwrap_or(Checks::Release);
        let checks = if self.target.sanitizes() { checks.max(Checks::Release) } else { checks };
        let locals = vec![None; source.locals.into()];
        self.enter(
            Frame {
                instance,
                identity,
                is_closure: false,
                locals,
                checks,
                exit: None,
                labels: Vec::new(),
                at: source.at,
            },
            &source.code,
            args,
        )
    }

    fn enter(&mut self, frame: Frame, code: &'static Code, args: Vec<Value>) -> Flow {
        if self.frames.len() == MAX_CALL_DEPTH {
            return self.refuse("calls nest too deeply here, and a device cannot run recursion; use a loop");
        }
        let location = self.builder.location;
        self.frames.push(frame);
        let run = |stager: &mut Self, exit: Option<usize>| {
            stager.frame().exit = exit;
            code.params.iter().zip(args).try_for_each(|(param, arg)| stager.bind(param, Place::Temp(arg), false))?;
            stager.value(code.body)
        };
        let value = if code.returns {
            self.scope(|stager, exit| run(stager, Some(exit)))
        } else {
            self.scoped(|stager| run(stager, None))
        };
        self.frames.pop();
        self.builder.location = location;
        value
    }

    /// Calls the closure or function at a place, which a closure may change.
    pub(super) fn invoke(&mut self, place: Place, args: Vec<Value>) -> Flow {
        let place = self.peel(place)?;
        match self.peek(&place) {
            Some(Value::Aggregate(Head::Closure(closure), _)) => self.scoped(|stager| {
                let place = match place {
                    Place::Temp(value) if closure.by_move => stager.new_cell(value, None),
                    other => other,
                };
                let mut locals = vec![None; closure.instance.function.locals.into()];
                for (index, &local) in closure.captures.iter().enumerate() {
                    let capture = stager.field(&place, None, index)?;
                    locals[usize::from(local)] =
                        Some(if closure.by_move { capture } else { stager.deref(&capture)? });
                }
                let (instance, identity, checks) = (closure.instance.clone(), closure.identity, closure.checks);
                let frame = Frame {
                    instance,
                    identity,
                    is_closure: true,
                    locals,
                    checks,
                    exit: None,
                    labels: Vec::new(),
                    at: (0, 0),
                };
                stager.enter(frame, closure.code, args)
            }),
            Some(Value::Aggregate(Head::Function(callee), _)) => {
                let leading = self.read(&place)?;
                self.call(callee, leading.parts().iter().cloned().chain(args).collect())
            }
            Some(Value::Aggregate(Head::Constructor(ty, variant), _)) => self.construct(ty, variant, args),
            _ => self.bug("a closure"),
        }
    }

    /// Borrows or dereferences the receiver as the method's first parameter asks.
    pub(super) fn method(&mut self, site: SiteIndex, receiver: &'static Expr, args: &'static [Expr], at: At) -> Flow {
        let Some(Callee::Function(function)) = self.callee(site) else { return self.bug("a method") };
        let instance = self.instance(function);
        let Some(Pattern::Typed(_, ty)) = instance.function.code.params.first() else { return self.bug("a receiver") };
        let Site::Type(ty) = instance.sites[usize::from(*ty)] else { return self.bug("a type") };
        let (depth, mutable) = ty.references();
        let place = self.place(receiver, mutable)?;
        let place = self.peel_to(place, depth)?;
        let missing = depth - self.depth(&place);
        let place = (0..missing).fold(place, |place, _| Place::Temp(self.borrow(place, mutable)));
        let mut values = vec![self.read(&place)?];
        values.extend(self.values(args)?);
        self.at(at);
        self.call_function(function, values)
    }

    pub(super) fn borrow(&mut self, place: Place, mutable: bool) -> Value {
        match place {
            Place::Temp(value) if mutable && !matches!(value, Value::Text(_)) => self.new_cell(value, None).borrow(),
            other => other.borrow(),
        }
    }
}
