//! Calls functions, methods and closures. Every call is inlined.

use super::evaluator::Evaluator;
use super::reborrows::returned_indices;
use super::stack::Frame;
use crate::intrinsic::Intrinsic;
use crate::stage::library::slices::read;
use crate::stage::library::{Caller, Overloads, intrinsics};
use crate::stage::machine::{CallSite, Control, DestinationId};
use crate::stage::stop::Flow;
use crate::stage::value::{Head, InstanceId, Place, Value};
use crate::syntax::{At, Checks, Code, Expr, Math, Pattern, SiteIndex};
use crate::types::{Callee, Form, Instance, Site, TypeSite};

/// Deeper calls are recursion through closures, or a long chain of operators that capture each other.
const MAX_CALL_DEPTH: usize = 256;

impl Caller for Evaluator {
    fn call(&mut self, callee: Callee, args: Vec<Value>) -> Flow {
        match callee {
            Callee::Function(function) => self.call_function(function, args),
            Callee::Intrinsic(intrinsic, sites) => match (intrinsic, &sites()[..]) {
                (Intrinsic::Constant, [Site::Constant(constant)]) => {
                    let place = self.constant_place(constant, None)?;
                    read(self, &place)
                }
                (_, sites) => intrinsics::run(self, intrinsic, sites, &args),
            },
        }
    }

    fn invoke(&mut self, function: Place, args: Vec<Value>) -> Flow {
        let place = self.machine.peel(function)?;
        match self.machine.cells.peek(&place) {
            Some(Value::Aggregate(Head::Closure(closure), _)) => {
                self.scoped(|cx| cx.call_closure(&closure, place, args))
            }
            Some(Value::Aggregate(Head::Function(callee), _)) => {
                let leading = read(self, &place)?;
                self.call(callee, leading.parts().iter().cloned().chain(args).collect())
            }
            Some(Value::Aggregate(Head::Constructor { ty, variant }, _)) => self.construct(ty, variant, args),
            _ if self.machine.cells.nominal(&place).is_some() => {
                self.emitter().refuse("a device cannot call a value through `Deref`; write the `*` out")
            }
            _ => self.emitter().bug("a closure"),
        }
    }

    fn overloads(&self) -> &Overloads {
        self.instances.overloads()
    }

    fn call_chain(&self) -> Vec<CallSite> {
        self.stack.chain()
    }
}

impl Evaluator {
    pub(super) fn call_function(&mut self, function: fn() -> Instance, args: Vec<Value>) -> Flow {
        let id = InstanceId::of(function);
        let instance = self.instances.get(function);
        let source = instance.function;
        let emitter = &self.machine.emitter;
        if source.checks.is_some() && self.stack.is_active(id) {
            return emitter.refuse(format!(
                "`{}` is recursive, and a device has no call stack; use a loop, with a local array as the stack",
                source.name
            ));
        }
        let checks = source.checks.unwrap_or(emitter.checks);
        let checks = if emitter.target.sanitizes() { checks.max(Checks::Release) } else { checks };
        let result = instance.sites.iter().find_map(|site| if let Site::Result(ty) = site { Some(*ty) } else { None });
        let mut frame = Frame::of_function(id, instance);
        frame.is_operator = source.is_operator;
        if let Some(Form::Reference { mutable: true, .. }) = result.map(|ty| ty.form()) {
            frame.reborrowed = returned_indices(source.code.body);
        }
        let value = self.enter(frame, checks, &source.code, args)?;
        let Some(ty) = result else { return Ok(value) };
        let place = self.coerce_to(Place::Temp(value), ty)?;
        read(self, &place)
    }

    /// Stages a body in a new frame. The caller's checks, float mode and location come back afterwards.
    pub(super) fn enter(&mut self, frame: Frame, checks: Checks, code: &'static Code, args: Vec<Value>) -> Flow {
        if self.stack.depth() == MAX_CALL_DEPTH {
            return self.emitter().refuse(format!(
                "calls and operators nest over {MAX_CALL_DEPTH} deep here; use a loop in place of recursion, or `collect` a lazy expression"
            ));
        }
        let outer_location = self.builder().location;
        let outer_checks = std::mem::replace(&mut self.emitter().checks, checks);
        let outer_fast_math = self.emitter().fast_math;
        self.emitter().fast_math = match frame.instance.function.math {
            Math::Inherited => outer_fast_math,
            Math::Fast => true,
            Math::Exact => false,
        };
        self.stack.push(frame);
        let run = |cx: &mut Self, on_return: Option<DestinationId>| {
            cx.stack.top_mut().on_return = on_return;
            cx.watch_assignments(code);
            for (param, arg) in code.params.iter().zip(args) {
                cx.bind(param, Place::Temp(arg))?;
            }
            cx.value(code.body)
        };
        let value =
            if code.returns { self.block(|cx, exit| run(cx, Some(exit))) } else { self.scoped(|cx| run(cx, None)) };
        self.stack.pop();
        self.emitter().checks = outer_checks;
        self.emitter().fast_math = outer_fast_math;
        self.builder().location = outer_location;
        value
    }

    /// Borrows or dereferences the receiver as the method's first parameter asks.
    pub(super) fn method(&mut self, site: SiteIndex, receiver: &'static Expr, args: &'static [Expr], at: At) -> Flow {
        let function = match self.stack.top().callee(site) {
            Some(Callee::Function(function)) => function,
            Some(refusal @ Callee::Intrinsic(Intrinsic::Constant, _)) => {
                self.at(at);
                return self.call(refusal, Vec::new());
            }
            _ => return self.emitter().bug("a method"),
        };
        self.refuse_hidden(site, at)?;
        let ty = self.receiver_type(function)?;
        let form = ty.form();
        let mutable = matches!(form, Form::Reference { mutable: true, .. });
        let place = self.place(receiver, mutable)?;
        let place = self.deref_to(&place, ty)?.unwrap_or(place);
        let mut place = self.machine.peel_to(place, form.depth())?;
        for _ in self.machine.cells.depth(&place)..form.depth() {
            place = Place::Temp(if mutable {
                self.machine.cells.borrow(place, true)
            } else {
                self.machine.share(place)?
            });
        }
        let mut values = vec![read(self, &place)?];
        values.extend(self.arguments(Callee::Function(function), args)?);
        self.at(at);
        self.call_function(function, values)
    }

    pub(super) fn receiver_form(&mut self, method: fn() -> Instance) -> Flow<Form> {
        self.receiver_type(method).map(|ty| ty.form())
    }

    pub(super) fn receiver_type(&mut self, method: fn() -> Instance) -> Flow<TypeSite> {
        let instance = self.instances.get(method);
        match instance.function.code.params.first() {
            Some(&Pattern::Typed(_, site)) if let Site::Type(ty) = instance.sites[usize::from(site)] => Ok(ty),
            _ => self.emitter().bug("a receiver"),
        }
    }
}
