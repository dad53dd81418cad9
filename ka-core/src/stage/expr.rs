//! Expressions, in Rust's order of evaluation.

use std::rc::Rc;

use super::value::{Closure, Head, Place, Value};
use super::{Flow, Stager, Stop};
use crate::tree::{At, Constant, Expr, Operator, Site, SiteIndex, TypeSite, VariantName};
use crate::types::{self, Nominal, Prim, Type};

/// A longer local array would not fit an invocation's memory on any GPU.
const MAX_LOCAL_ARRAY: usize = 1 << 16;

impl Stager<'_> {
    pub(super) fn values(&mut self, exprs: &'static [Expr]) -> Flow<Vec<Value>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    pub(super) fn optional(&mut self, expr: Option<&'static Expr>) -> Flow {
        expr.map_or_else(|| Ok(Value::unit()), |expr| self.value(expr))
    }

    pub(super) fn condition(&mut self, expr: &'static Expr) -> Flow<crate::ir::Id> {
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
            Constant::Refused(why) => return self.refuse(why),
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
}
