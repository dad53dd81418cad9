//! Gives each kind of expression its value, or hands it to the file that does.

use super::evaluator::Evaluator;
use crate::ir::Id;
use crate::message::Text;
use crate::stage::emit::Stream;
use crate::stage::library::Caller;
use crate::stage::library::operators::primitive;
use crate::stage::library::slices::read;
use crate::stage::library::snapshot::snapshot;
use crate::stage::machine::Control;
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Place, Value};
use crate::syntax::{At, Expr, Format, Literal, SiteIndex};

impl Evaluator {
    // This is on the host's stack once for each level of nesting, so its arms keep few locals.
    pub(super) fn value(&mut self, expr: &'static Expr) -> Flow {
        self.machine.emitter.spend(1)?;
        match *expr {
            Expr::Local(_) | Expr::Constant(..) | Expr::Field(..) | Expr::Index(..) | Expr::Deref(..) => {
                self.place(expr, false).and_then(|place| read(self, &place))
            }
            Expr::Borrow(inner, mutable) => self.borrow(inner, mutable),
            Expr::Coerce(inner, site) => self.coerced(inner, site),

            Expr::Literal(literal, site) => self.literal(literal, site),
            Expr::Bool(holds) => Ok(self.emitter().bool(holds)),
            Expr::Text(text) => Ok(Value::text(text)),
            Expr::Tuple(items) => self.values(items).map(Value::tuple),
            Expr::Array(items) => self.array(items),
            Expr::Repeat(item, site, at) => self.repeated(item, site, at),
            Expr::Construct(site, name, fields, base, at) => self.struct_literal(site, name, fields, base, at),
            Expr::Range(start, end, inclusive) => self.range(start, end, inclusive),

            Expr::Unary(operator, operand, site, at) => self.unary(operator, operand, site, at),
            Expr::Binary(operator, a, b, site, at) => self.binary(operator, a, b, site, at),
            Expr::Compare(comparison, a, b, site, at) => self.compare(comparison, a, b, site, at),
            Expr::And(a, b) => self.and(a, b),
            Expr::Or(a, b) => self.or(a, b),
            Expr::Cast(operand, site, at) => self.cast(operand, site, at),
            Expr::Assign(target, value, at) => self.assign(target, value, at),
            Expr::Update(assigning, plain, target, value, site, at) => {
                self.update(assigning, plain, target, value, site, at)
            }

            Expr::Function(site, at) => self.function_value(site, at),
            Expr::Closure(code, captures, by_move) => self.closure(code, captures, by_move),
            Expr::Call(site, args, at) => self.call_path(site, args, at),
            Expr::Method(site, receiver, args, at) => self.method(site, receiver, args, at),
            Expr::Invoke(function, args, at) => self.call_value(function, args, at),

            Expr::Block(statements, tail) => self.statements(statements, tail),
            Expr::If(condition, then, otherwise, at) => self.if_else(condition, then, otherwise, at),
            Expr::Let(..) => self.emitter().bug("an expression"),
            Expr::Match(scrutinee, arms, at) => self.match_arms(scrutinee, arms, at),
            Expr::Return(value) => self.optional(value).and_then(|value| self.leave(value)),
            Expr::Try(inner, site, at) => self.question_mark(inner, site, at),

            Expr::Labelled(label, body) => self.extending(expr, |cx| cx.labelled_block(label, body)),
            Expr::Loop(label, body, at) => self.endless_loop(label, body, at),
            Expr::For(label, pattern, iterable, body, unroll, at) => {
                self.for_loop(label, pattern, iterable, body, unroll, at)
            }
            Expr::Break(label, value) => self.break_to(label, value),
            Expr::Continue(label) => self.continue_to(label),

            Expr::Panic(ref format, at) => self.panic(format, at),
            Expr::Print(ref format, stderr, at) => {
                self.print(format, if stderr { Stream::Stderr } else { Stream::Stdout }, at)
            }
        }
    }

    pub(super) fn values(&mut self, exprs: &'static [Expr]) -> Flow<Vec<Value>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    /// An expression that is left out is `()`.
    pub(super) fn optional(&mut self, expr: Option<&'static Expr>) -> Flow {
        expr.map_or_else(|| Ok(Value::unit()), |expr| self.value(expr))
    }

    /// The value of an expression of a primitive type.
    pub(super) fn scalar(&mut self, expr: &'static Expr) -> Flow<Id> {
        self.value(expr).and_then(|value| self.machine.id(&value))
    }

    fn literal(&mut self, literal: Literal, site: SiteIndex) -> Flow {
        let prim = primitive(&self.machine, self.type_site(site)?)?;
        Ok(self.emitter().literal(literal, prim))
    }

    fn coerced(&mut self, inner: &'static Expr, site: SiteIndex) -> Flow {
        let value = self.expected(inner, self.type_site(site)?.form())?;
        let Value::Ref(_) = value else { return Ok(value) };
        let place = self.coerce_binding(Place::Temp(value), site)?;
        read(self, &place)
    }

    fn function_value(&mut self, site: SiteIndex, at: At) -> Flow {
        self.at(at);
        Ok(Value::Aggregate(Head::Function(self.named_function(site)?), [].into()))
    }

    fn call_path(&mut self, site: SiteIndex, args: &'static [Expr], at: At) -> Flow {
        self.at(at);
        let callee = self.named_function(site)?;
        let args = self.arguments(callee, args)?;
        self.at(at);
        self.call(callee, args)
    }

    fn call_value(&mut self, function: &'static Expr, args: &'static [Expr], at: At) -> Flow {
        let function = self.called_place(function)?;
        let args = self.values(args)?;
        self.at(at);
        self.invoke(function, args)
    }

    fn panic(&mut self, format: &'static Format, at: At) -> Flow {
        let args = self.format_args(format, at)?;
        Err(self.emitter().panic(Text::Format(format.render), &args))
    }

    fn print(&mut self, format: &'static Format, stream: Stream, at: At) -> Flow {
        let args = self.format_args(format, at)?;
        let log = self.machine.memories.print_log(&mut self.machine.emitter.builder);
        if args.iter().any(Value::holds_unknown_text) {
            self.emitter().text(None)?;
        }
        self.emitter().print(&log, stream, Text::Format(format.render), &args);
        Ok(Value::unit())
    }

    fn format_args(&mut self, format: &'static Format, at: At) -> Flow<Vec<Value>> {
        let places = format.args.iter().map(|arg| self.place(arg, false)).collect::<Flow<Vec<_>>>()?;
        self.at(at);
        places.into_iter().map(|place| snapshot(self, place)).collect()
    }
}
