//! Expressions and statements, in Rust's order of evaluation.

use std::rc::Rc;

use super::value::{Closure, Head, Place, Value};
use super::{Flow, Stager, Stop};
use crate::ir::BinaryOp;
use crate::tree::{At, Constant, Expr, Operator, Site, SiteIndex, Statement, TypeSite, VariantName};
use crate::types::{self, Nominal, Prim, Type};

/// A longer local array would not fit an invocation's memory on any GPU.
const MAX_LOCAL_ARRAY: usize = 1 << 16;

fn has_let(condition: &Expr) -> bool {
    matches!(condition, Expr::Let(..)) || matches!(condition, Expr::And(a, b) if has_let(a) || has_let(b))
}

impl Stager<'_> {
    pub(super) fn values(&mut self, exprs: &'static [Expr]) -> Flow<Vec<Value>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    fn optional(&mut self, expr: Option<&'static Expr>) -> Flow {
        expr.map_or_else(|| Ok(Value::unit()), |expr| self.value(expr))
    }

    fn condition(&mut self, expr: &'static Expr) -> Flow<crate::ir::Id> {
        self.value(expr).and_then(|value| self.id(&value))
    }

    /// The place that an expression names. `mutable` picks between `Index` and `IndexMut`.
    pub(super) fn place(&mut self, expr: &'static Expr, mutable: bool) -> Flow<Place> {
        match *expr {
            Expr::Local(local) => {
                self.frame().locals[usize::from(local)].clone().map_or_else(|| self.bug("a declared variable"), Ok)
            }
            Expr::Constant(site, name, at) => {
                self.at(at);
                let place = self.constant(site, name)?;
                // `&mut CONSTANT` borrows a fresh copy.
                if mutable { self.read(&place).map(Place::Temp) } else { Ok(place) }
            }
            Expr::Field(base, name) => {
                let base = self.place(base, mutable).and_then(|base| self.peel(base))?;
                if matches!(self.peek(&base), Some(Value::Unset)) {
                    return Err(Stop::Abort);
                }
                let index = self.field_index(self.nominal_at(&base), 0, name)?;
                self.field(&base, None, index)
            }
            Expr::Index(base, index, site, at) => {
                let base = self.place(base, mutable).and_then(|base| self.peel(base))?;
                let index = self.value(index)?;
                self.at(at);
                let Some(nominal) = self.nominal_at(&base) else { return self.index(&base, &index) };
                let operator = if mutable { Operator::IndexMut } else { Operator::Index };
                let found = self
                    .callee(site + u16::from(mutable))
                    .or_else(|| self.find_overload(operator, [Some(nominal), None], [nominal.id, index.type_id()]));
                let Some(callee) = found else { return self.missing_overload(operator, Some(nominal)) };
                let reference = self.call(callee, vec![base.borrow(), index])?;
                self.deref(&Place::Temp(reference))
            }
            Expr::Deref(inner, site) => {
                let place = self.place(inner, false)?;
                if let Some(nominal) = self.nominal_at(&place) {
                    return self.refuse(format!(
                        "`Deref` of `{}` is not followed on a device; name its field",
                        nominal.adt.name
                    ));
                }
                self.deref(&place).and_then(|place| self.coerce(place, site))
            }
            _ => self.value(expr).map(Place::Temp),
        }
    }

    pub(super) fn constant(&mut self, site: SiteIndex, name: &'static str) -> Flow<Place> {
        let Site::Constant(constant) = self.site(site) else { return self.bug("a constant") };
        self.constant_place(constant, name)
    }

    pub(super) fn constant_place(&mut self, constant: Constant, name: &'static str) -> Flow<Place> {
        Ok(Place::Temp(match constant {
            Constant::Data(ty, bytes, references) => {
                return Ok((0..references).fold(self.materialize(ty, &bytes), |place, _| Place::Temp(place.borrow())));
            }
            Constant::Text(text) => Value::Text(text.into()),
            Constant::Variant(nominal, index) if nominal.adt.variants[index].fields.is_empty() => {
                self.make(nominal, None, index, Vec::new())
            }
            Constant::Constructor(ty) => {
                let Some(nominal) = ty.nominal else { return self.not_a_device_type(ty.name) };
                let index = self.variant(nominal, VariantName { name, site: None })?;
                Value::Aggregate(Head::Constructor(ty, index), [].into())
            }
            Constant::Variant(Nominal { adt: types::Adt { name, .. }, .. }, _) => return self.not_a_device_type(name),
            Constant::Opaque(name) => return self.not_a_device_type(name),
        }))
    }

    pub(super) fn not_a_device_type<T>(&self, name: &str) -> Flow<T> {
        self.refuse(format!("`{name}` is not known to be a device type here; put `#[device]` on it, or bound the type parameter by `DeviceType`"))
    }

    pub(super) fn construct(&mut self, ty: TypeSite, variant: usize, fields: Vec<Value>) -> Flow {
        let Some(nominal) = ty.nominal else { return self.not_a_device_type(ty.name) };
        if ty.needs_drop {
            return self.refuse(format!("`{}` runs code when it is dropped, and a device does not", ty.name));
        }
        Ok(self.make(nominal, ty.layout, variant, fields))
    }

    pub(super) fn make(&mut self, nominal: Nominal, layout: Option<Type>, variant: usize, fields: Vec<Value>) -> Value {
        if !nominal.adt.is_enum {
            return Value::Aggregate(Head::Struct(nominal), fields.into());
        }
        let mut parts = vec![Value::Unset; nominal.adt.variants.len() + 1];
        parts[0] = Value::Scalar(Prim::U32, self.builder.word(variant as u32));
        parts[variant + 1] = Value::tuple(fields);
        Value::Aggregate(Head::Enum(nominal, layout), parts.into())
    }

    pub(super) fn option(&mut self, value: Option<Value>) -> Value {
        self.make(types::OPTION.nominal(), None, value.is_some().into(), value.into_iter().collect())
    }

    fn struct_literal(
        &mut self,
        site: SiteIndex,
        name: VariantName,
        given: &'static [(&str, Expr)],
        base: Option<&'static Expr>,
        at: At,
    ) -> Flow {
        let ty = self.type_site(site)?;
        self.at(at);
        let Some(nominal) = ty.nominal else { return self.not_a_device_type(ty.name) };
        let variant = self.variant(nominal, name)?;
        let mut fields = vec![None; nominal.adt.variants[variant].fields.len()];
        for (name, expr) in given {
            fields[self.field_index(Some(nominal), variant, name)?] = Some(self.value(expr)?);
        }
        let base = self.optional(base)?;
        self.construct(
            ty,
            variant,
            fields.into_iter().enumerate().map(|(index, field)| field.unwrap_or_else(|| base.part(index))).collect(),
        )
    }

    pub(super) fn value(&mut self, expr: &'static Expr) -> Flow {
        match *expr {
            Expr::Local(_) | Expr::Constant(..) | Expr::Field(..) | Expr::Index(..) | Expr::Deref(..) => {
                self.place(expr, false).and_then(|place| self.read(&place))
            }
            Expr::Literal(literal, site) => {
                let prim = self.type_site(site).and_then(|ty| self.primitive(ty))?;
                Ok(self.literal(literal, prim))
            }
            Expr::Bool(holds) => Ok(Value::bool(self.builder.boolean(holds))),
            Expr::Text(text) => Ok(Value::Text(text.into())),
            Expr::Function(site, at) => {
                self.at(at);
                let Some(callee) = self.callee(site) else {
                    return self.refuse("this function cannot run on a device; put `#[device]` on it");
                };
                Ok(Value::Aggregate(Head::Function(callee), [].into()))
            }
            Expr::Tuple(items) => self.values(items).map(Value::tuple),
            Expr::Array(items) => self.values(items).map(Value::array),
            Expr::Repeat(item, site, at) => {
                let (item, Site::Number(len)) = (self.value(item)?, self.site(site)) else {
                    return self.bug("a length");
                };
                self.at(at);
                if len > MAX_LOCAL_ARRAY {
                    return self.refuse(format!("a local array of {len} elements is too long (at most {MAX_LOCAL_ARRAY}); pass an `Array` for scratch space"));
                }
                Ok(Value::array(vec![item; len]))
            }
            Expr::Construct(site, name, fields, base, at) => self.struct_literal(site, name, fields, base, at),
            Expr::Range(start, end, inclusive) => {
                let mut parts = start.into_iter().chain(end).map(|end| self.value(end)).collect::<Flow<Vec<_>>>()?;
                let adt = match (start.is_some(), end.is_some(), inclusive) {
                    (true, true, false) => &types::RANGE,
                    (true, true, true) => &types::RANGE_INCLUSIVE,
                    (true, false, _) => &types::RANGE_FROM,
                    (false, true, false) => &types::RANGE_TO,
                    (false, true, true) => &types::RANGE_TO_INCLUSIVE,
                    (false, false, _) => &types::RANGE_FULL,
                };
                parts.resize(adt.variants[0].fields.len(), Value::bool(self.builder.boolean(false)));
                Ok(self.make(adt.nominal(), None, 0, parts))
            }
            Expr::Borrow(inner, mutable) => self.place(inner, mutable).map(|place| self.borrow(place, mutable)),
            Expr::Coerce(inner, site) => {
                let value = self.value(inner)?;
                self.coerce(Place::Temp(value), site).and_then(|place| self.read(&place))
            }
            Expr::Unary(..)
            | Expr::Binary(..)
            | Expr::Compare(..)
            | Expr::Cast(..)
            | Expr::Assign(..)
            | Expr::Update(..) => self.operator(expr),
            Expr::And(a, b) => {
                let a = self.condition(a)?;
                self.and_then(a, |stager| stager.condition(b)).map(Value::bool)
            }
            Expr::Or(a, b) => {
                let (a, yes) = (self.condition(a)?, self.builder.boolean(true));
                self.branch(a, |_| Ok(Value::bool(yes)), |stager| stager.value(b))
            }
            Expr::Call(site, args, at) => {
                let (args, Some(callee)) = (self.values(args)?, self.callee(site)) else {
                    return self.bug("a function");
                };
                self.at(at);
                self.call(callee, args)
            }
            Expr::Method(site, receiver, args, at) => self.method(site, receiver, args, at),
            Expr::Invoke(function, args, at) => {
                let (function, args) = (self.place(function, false)?, self.values(args)?);
                self.at(at);
                self.invoke(function, args)
            }
            Expr::Closure(code, captures, by_move) => {
                let mut parts = Vec::new();
                for &local in captures {
                    let place = self.frame().locals[usize::from(local)].clone().unwrap_or(Place::Temp(Value::Unset));
                    parts.push(if by_move { self.read(&place)? } else { place.borrow() });
                }
                let frame = self.frame();
                let closure = Closure {
                    code,
                    captures,
                    by_move,
                    instance: frame.instance.clone(),
                    identity: frame.identity,
                    checks: frame.checks,
                };
                Ok(Value::Aggregate(Head::Closure(Rc::new(closure)), parts.into()))
            }
            Expr::Panic(ref format, at) => Err(self.panic(format, at)),
            Expr::Print(ref format, stderr, at) => self.print(format, stderr, at),
            _ => self.control_flow(expr),
        }
    }

    fn control_flow(&mut self, expr: &'static Expr) -> Flow {
        match *expr {
            Expr::Block(statements, tail) => self.scoped(|stager| {
                statements.iter().try_for_each(|statement| stager.statement(statement))?;
                stager.optional(tail)
            }),
            Expr::If(condition, then, otherwise, at) => self.if_else(condition, then, otherwise, at),
            Expr::Match(scrutinee, arms, at) => {
                self.place(scrutinee, false).and_then(|place| self.match_arms(&place, arms, at))
            }
            Expr::Labelled(label, body) => self.scope(|stager, exit| stager.labelled(label, exit, exit, body)),
            Expr::Loop(label, body, at) => {
                self.at(at);
                self.repeat(&mut |stager, exit, head| stager.labelled(label, exit, head, body))
            }
            Expr::For(label, pattern, iterable, body, unroll, at) => self.scoped(|stager| {
                let iterable = stager.value(iterable)?;
                stager.at(at);
                stager.for_loop(label, pattern, iterable, body, unroll)
            }),
            Expr::Break(label, _) | Expr::Continue(label) => {
                let value = self.optional(if let Expr::Break(_, value) = *expr { value } else { None })?;
                let Some(&(_, exit, next)) = self.frame().labels.iter().rfind(|open| open.0 == label) else {
                    return self.bug("a label");
                };
                Err(self.jump(if matches!(expr, Expr::Break(..)) { exit } else { next }, value))
            }
            Expr::Return(value) => self.optional(value).and_then(|value| self.leave(value)),
            Expr::Try(inner, at) => {
                let value = self.value(inner)?;
                self.at(at);
                let Some(nominal) = value.nominal() else { return Err(Stop::Abort) };
                let success = usize::from(nominal.is(&types::OPTION));
                let succeeded = self.is_variant(&Place::Temp(value.clone()), success)?;
                let failure = self.make(nominal, None, 1 - success, value.part(2 - success).parts().to_vec());
                self.branch(succeeded, |_| Ok(Value::unit()), |stager| stager.leave(failure))?;
                Ok(value.part(success + 1).part(0))
            }
            _ => self.bug("an expression"),
        }
    }

    fn leave(&mut self, value: Value) -> Flow {
        let Some(exit) = self.frame().exit else { return self.bug("a function that returns") };
        Err(self.jump(exit, value))
    }

    fn if_else(
        &mut self,
        condition: &'static Expr,
        then: &'static Expr,
        otherwise: Option<&'static Expr>,
        at: At,
    ) -> Flow {
        let otherwise = |stager: &mut Self| stager.optional(otherwise);
        if let Expr::Let(pattern, scrutinee, _) = *condition {
            let place = self.place(scrutinee, false)?;
            self.at(at);
            let matches = self.test(pattern, place.clone())?;
            return self.branch(
                matches,
                |stager| stager.bind(pattern, place, false).and_then(|()| stager.value(then)),
                otherwise,
            );
        }
        if !has_let(condition) {
            let holds = self.condition(condition)?;
            self.at(at);
            return self.branch(holds, |stager| stager.value(then), otherwise);
        }
        self.scope(|stager, end| {
            stager.scope(|stager, failed| {
                stager.require(condition, failed, at)?;
                let value = stager.value(then)?;
                Err(stager.jump(end, value))
            })?;
            otherwise(stager)
        })
    }

    /// Goes on, with its bindings, only where a chain of conditions holds.
    fn require(&mut self, condition: &'static Expr, failed: usize, at: At) -> Flow<()> {
        match *condition {
            Expr::And(a, b) => self.require(a, failed, at).and_then(|()| self.require(b, failed, at)),
            Expr::Let(pattern, scrutinee, at) => {
                let place = self.place(scrutinee, false)?;
                self.at(at);
                self.test(pattern, place.clone()).and_then(|matches| self.jump_unless(matches, failed))?;
                self.bind(pattern, place, false)
            }
            _ => {
                let holds = self.condition(condition)?;
                self.at(at);
                self.jump_unless(holds, failed)
            }
        }
    }

    fn statement(&mut self, statement: &'static Statement) -> Flow<()> {
        let (pattern, value, otherwise, at) = match statement {
            Statement::Expr(expr) => return self.value(expr).map(drop),
            Statement::Let(pattern, value, otherwise, at) => (pattern, value, otherwise, *at),
        };
        self.at(at);
        let place = value.as_ref().map_or(Ok(Place::Temp(Value::Unset)), |value| self.place(value, false))?;
        self.at(at);
        if let Some(otherwise) = otherwise {
            let matches = self.test(pattern, place.clone())?;
            self.branch(matches, |_| Ok(Value::unit()), |stager| stager.value(otherwise))?;
        }
        self.bind(pattern, place, false)
    }

    /// A binary operator on any operands.
    pub(super) fn apply(&mut self, operator: Operator, a: Value, b: Value) -> Flow {
        match (self.plain(a)?, self.plain(b)?) {
            (Value::Scalar(left, a), Value::Scalar(right, b)) => self.arithmetic(operator, (left, a), (right, b)),
            (Value::Unset, _) | (_, Value::Unset) => Err(Stop::Abort),
            (a, b) => self.overloaded(operator, a, Some(b)),
        }
    }

    fn operator(&mut self, expr: &'static Expr) -> Flow {
        match *expr {
            Expr::Unary(operator, operand, site, at) => {
                let operand = self.value(operand)?;
                self.at(at);
                match (self.callee(site), self.plain(operand.clone())?) {
                    (Some(callee), _) => self.call(callee, vec![operand]),
                    (None, Value::Scalar(prim, id)) => Ok(self.negate(operator, prim, id)),
                    (None, other) => self.overloaded(operator, other, None),
                }
            }
            Expr::Binary(operator, a, b, site, at) => {
                let a = self.value(a)?;
                // `size & !mask` never needs the high bits that `!mask` alone would.
                if let (Operator::BitAnd, Value::Scalar(Prim::Usize, a), Expr::Unary(Operator::Not, mask, ..)) =
                    (operator, &a, b)
                {
                    let mask = self.condition(mask)?;
                    let kept = self.builder.not(mask);
                    return Ok(Value::size(self.builder.binary(BinaryOp::And, *a, kept)));
                }
                let b = self.value(b)?;
                self.at(at);
                match self.callee(site) {
                    Some(callee) => self.call(callee, vec![a, b]),
                    None => self.apply(operator, a, b),
                }
            }
            Expr::Compare(comparison, a, b, site, at) => {
                // The left side is read first, unless it is a slice, which the right cannot change.
                let a = self.place(a, false)?;
                let a = if matches!(a, Place::Cell(..) | Place::Memory(..)) { Place::Temp(self.read(&a)?) } else { a };
                let (b, chosen) = (self.place(b, false)?, self.callee(site));
                self.at(at);
                self.comparison(comparison, a, b, chosen).map(Value::bool)
            }
            Expr::Cast(operand, site, at) => {
                let (operand, ty) = (self.value(operand)?, self.type_site(site)?);
                self.at(at);
                match operand {
                    Value::Scalar(from, id) => {
                        self.primitive(ty).map(|to| Value::Scalar(to, self.cast((from, id), to)))
                    }
                    Value::Aggregate(Head::Enum(..), _) if let Some(to) = Prim::of(ty.id) => {
                        self.by_variant(&operand, to, |discriminant| discriminant)
                    }
                    other => Ok(other),
                }
            }
            Expr::Assign(target, value, at) => {
                let (value, place) = (self.value(value)?, self.place(target, true)?);
                self.at(at);
                let depth =
                    if matches!(self.peek(&place), Some(Value::Unset)) { usize::MAX } else { self.depth(&place) };
                let value = self.peel_to(Place::Temp(value), depth).and_then(|value| self.read(&value))?;
                self.write(&place, value).map(|()| Value::unit())
            }
            Expr::Update(assigning, plain, target, value, site, at) => {
                // Rust evaluates the right side first only where both sides are primitives.
                if let Some(callee) = self.callee(site) {
                    let args = vec![self.place(target, true)?.borrow(), self.value(value)?];
                    self.at(at);
                    return self.call(callee, args);
                }
                let (value, place) = (self.value(value)?, self.place(target, true)?);
                self.at(at);
                let (old, value) = (self.read(&place)?, self.plain(value)?);
                if old.nominal().or(value.nominal()).is_some() {
                    let Some(callee) = self.overload_for(assigning, &old, &value) else {
                        return self.missing_overload(assigning, old.nominal());
                    };
                    return self.call(callee, vec![place.borrow(), value]);
                }
                let new = self.apply(plain, old, value)?;
                self.write(&place, new).map(|()| Value::unit())
            }
            _ => self.bug("an operator"),
        }
    }

    /// Checked indexing of an array, a slice or an `NdSlice`.
    pub(super) fn index(&mut self, base: &Place, index: &Value) -> Flow<Place> {
        let range = match index {
            Value::Aggregate(Head::Array, _) => return self.grid_element(base, index, true),
            Value::Aggregate(Head::Struct(range), _) => *range,
            _ => {
                let (index, len) = (self.id(index)?, self.len(base)?);
                let inside = self.builder.binary(BinaryOp::ULt, index, len);
                self.implicit_check(
                    inside,
                    "index out of bounds: the len is {} but the index is {}",
                    &[Value::size(len), Value::size(index)],
                );
                return self.element(base, index);
            }
        };
        let len = self.len(base)?;
        let (start, end) = self.range_ends(range, index, len)?;
        let (ordered, inside) = (self.builder.at_most(start, end), self.builder.at_most(end, len));
        let valid = self.builder.and(ordered, inside);
        self.implicit_check(
            valid,
            "range {}..{} out of bounds for a slice of length {}",
            &[start, end, len].map(Value::size),
        );
        let count = self.builder.binary(BinaryOp::Sub, end, start);
        self.subslice(base, start, count)
    }

    /// Any range of `usize` as a half-open one. An end that would overflow stays out of bounds.
    pub(super) fn range_ends(
        &mut self,
        range: Nominal,
        value: &Value,
        len: crate::ir::Id,
    ) -> Flow<(crate::ir::Id, crate::ir::Id)> {
        let fields = range.adt.variants[0].fields;
        let zero = self.size(0);
        let mut part = |name, default| {
            fields.iter().position(|field| *field == name).map_or(Ok(default), |index| self.id(&value.part(index)))
        };
        let (start, mut end) = (part("start", zero)?, part("end", len)?);
        if range.is(&types::RANGE_INCLUSIVE) || range.is(&types::RANGE_TO_INCLUSIVE) {
            end = self.builder.binary_with(BinaryOp::UMin, end, u64::MAX - 1);
            end = self.builder.binary_with(BinaryOp::Add, end, 1);
        }
        Ok((start, end))
    }
}
