//! Makes constants, structs, variants, arrays and ranges, and finds variants and fields by name.

use super::evaluator::Evaluator;
use crate::stage::library::{Caller, refuse_drop};
use crate::stage::machine::Control;
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Place, Value};
use crate::syntax::{At, Expr, SiteIndex, VariantName};
use crate::types::{self, Constant, Form, Nominal, Site, TypeSite, Whole, field_position};

impl Evaluator {
    /// The value of a path. Its last segment is for messages.
    pub(super) fn constant(&mut self, site: SiteIndex, name: Option<&'static str>) -> Flow<Place> {
        let instance = self.stack.top().instance.clone();
        let Site::Constant(constant) = &instance.sites[usize::from(site)] else {
            return self.emitter().bug("a constant");
        };
        self.constant_place(constant, name)
    }

    pub(super) fn constant_place(&mut self, constant: &Constant, name: Option<&'static str>) -> Flow<Place> {
        refuse_drop(&self.machine.emitter, constant)?;
        Ok(Place::Temp(match *constant {
            Constant::Data(ty, ref bytes, references) => {
                let data = self.machine.memories.constant(&mut self.machine.emitter.builder, ty, bytes);
                return Ok((0..references).fold(data, |place, _| Place::Temp(place.borrow())));
            }
            Constant::Static(ty, ref bytes) => {
                return Ok(self.machine.memories.constant(&mut self.machine.emitter.builder, ty, bytes));
            }
            Constant::Text(ref text) => Value::text(text),
            Constant::Parts(whole, ref parts) => {
                let mut values = Vec::new();
                for part in parts {
                    let place = self.constant_place(part, name)?;
                    values.push(self.machine.read_direct(&place)?);
                }
                match whole {
                    Whole::Tuple => Value::tuple(values),
                    Whole::Array => Value::array(values),
                    Whole::Variant(nominal, index) => self.emitter().adt(nominal, None, index, values),
                }
            }
            Constant::Reference(ref target) => self.constant_place(target, name)?.borrow(),
            Constant::Variant(nominal, index) if nominal.adt.variants[index].fields.is_empty() => {
                self.emitter().adt(nominal, None, index, Vec::new())
            }
            Constant::Constructor(ty, Some(variant)) => Value::Aggregate(Head::Constructor { ty, variant }, [].into()),
            Constant::Constructor(_, None) => {
                let name = name.unwrap_or_default();
                return self.emitter().refuse(format!(
                    "`{name}` is no constructor, so a device cannot take it as a value; call it in a closure"
                ));
            }
            Constant::Variant(nominal, _) => {
                return self.emitter().refuse(format!(
                    "this constant `{}` holds a reference, or a value that is not known to be a device type here; build it in device code, or bound the type parameter by `DeviceType`",
                    nominal.adt.name
                ));
            }
            Constant::Opaque(name) => return self.not_a_device_type(name),
            Constant::Refused(why) => return self.emitter().refuse(why),
        }))
    }

    fn not_a_device_type<T>(&self, name: &str) -> Flow<T> {
        self.machine.emitter.refuse(format!("`{name}` is not known to be a device type here; put `#[device]` on it, or bound the type parameter by `DeviceType`"))
    }

    fn nominal(&self, ty: TypeSite) -> Flow<Nominal> {
        ty.nominal.map_or_else(|| self.not_a_device_type(ty.name), Ok)
    }

    /// The index of the variant that a path names. A struct has only variant 0.
    pub(super) fn variant(&self, nominal: Nominal, name: VariantName) -> Flow<usize> {
        match name.site.map(|site| self.stack.top().site(site)) {
            _ if !nominal.adt.is_enum => Ok(0),
            Some(Site::Number(index)) => Ok(*index),
            _ if let Some(index) = nominal.adt.variant_named(name.name) => Ok(index),
            _ => self.machine.emitter.refuse(format!(
                "cannot tell which variant of `{0}` this is; write it as `{0}::Variant`",
                nominal.adt.name
            )),
        }
    }

    /// The position of a field in a variant, or without a declaration in a tuple.
    pub(super) fn field_index(&self, nominal: Option<Nominal>, variant: usize, name: &str) -> Flow<usize> {
        match field_position(nominal.map(|nominal| &nominal.adt.variants[variant]), name) {
            Some(index) => Ok(index),
            None => self.machine.emitter.refuse(format!(
                "`{name}` is not a field of a `#[device]` type; put `#[device]` on the type that has it"
            )),
        }
    }

    /// A struct or variant, from its fields in the order of declaration.
    pub(super) fn construct(&mut self, ty: TypeSite, variant: usize, fields: Vec<Value>) -> Flow {
        let nominal = self.nominal(ty)?;
        if ty.needs_drop {
            return self.emitter().refuse(format!("`{}` runs code when it is dropped, and a device does not", ty.name));
        }
        Ok(self.emitter().adt(nominal, ty.layout, variant, fields))
    }

    /// `Name { field: value, ..base }`
    pub(super) fn struct_literal(
        &mut self,
        site: SiteIndex,
        name: VariantName,
        given: &'static [(&str, Expr)],
        base: Option<&'static Expr>,
        at: At,
    ) -> Flow {
        // `Type::Name(..)` looks like a variant, but rustc may have found a function.
        if let Some(function) = name.site.filter(|&site| matches!(self.stack.top().site(site), Site::Item(_))) {
            let args = given.iter().map(|(_, arg)| self.value(arg)).collect::<Flow<_>>()?;
            self.at(at);
            let callee = self.named_function(function)?;
            return self.call(callee, args);
        }
        let ty = self.type_site(site)?;
        self.at(at);
        let nominal = self.nominal(ty)?;
        let variant = self.variant(nominal, name)?;
        let mut fields = vec![None; nominal.adt.variants[variant].fields.len()];
        for (name, expr) in given {
            let value = self.value(expr)?;
            fields[self.field_index(Some(nominal), variant, name)?] = Some(value);
        }
        // Only the fields that are missing are read from the base.
        let base = base.map_or(Ok(Place::Temp(Value::Unset)), |base| self.place(base, false))?;
        let complete = |(index, field): (usize, Option<Value>)| match field {
            Some(value) => Ok(value),
            None => self.machine.field(&base, None, index).and_then(|field| self.machine.read_direct(&field)),
        };
        let fields = fields.into_iter().enumerate().map(complete).collect::<Flow<_>>()?;
        self.construct(ty, variant, fields)
    }

    /// `[a, b, c]`. Rust coerces the items to one type, which has the fewest references of any.
    pub(super) fn array(&mut self, items: &'static [Expr]) -> Flow {
        let form = match items.first() {
            Some(&Expr::Coerce(_, site)) => self.type_site(site)?.form(),
            _ => Form::Other,
        };
        let values = items.iter().map(|item| self.expected(item, form)).collect::<Flow<Vec<_>>>()?;
        if !matches!(values.first(), Some(Value::Ref(_))) {
            return Ok(Value::array(values));
        }
        let places = Vec::from_iter(values.into_iter().map(Place::Temp));
        self.machine.cells.refuse_mixed_referents(&self.machine.emitter, places.iter())?;
        let depth = places.iter().filter_map(|place| self.machine.cells.known_depth(place)).min().unwrap_or(usize::MAX);
        let coerce = |place| self.machine.peel_to(place, depth).and_then(|place| self.machine.read_direct(&place));
        places.into_iter().map(coerce).collect::<Flow<Vec<_>>>().map(Value::array)
    }

    /// `[item; N]`
    pub(super) fn repeated(&mut self, item: &'static Expr, site: SiteIndex, at: At) -> Flow {
        let item = self.value(item)?;
        let &Site::Number(len) = self.stack.top().site(site) else { return self.emitter().bug("a length") };
        self.at(at);
        self.emitter().repeat(item, len)
    }

    pub(super) fn range(&mut self, start: Option<&'static Expr>, end: Option<&'static Expr>, inclusive: bool) -> Flow {
        let mut fields = start.into_iter().chain(end).map(|end| self.value(end)).collect::<Flow<Vec<_>>>()?;
        let adt = match (start.is_some(), end.is_some(), inclusive) {
            (true, true, false) => &types::RANGE,
            (true, true, true) => &types::RANGE_INCLUSIVE,
            (true, false, _) => &types::RANGE_FROM,
            (false, true, false) => &types::RANGE_TO,
            (false, true, true) => &types::RANGE_TO_INCLUSIVE,
            (false, false, _) => &types::RANGE_FULL,
        };
        // Only `a..=b` has a further field, which says that it is not exhausted.
        fields.resize(adt.variants[0].fields.len(), self.emitter().bool(false));
        Ok(self.emitter().adt(adt.nominal(), None, 0, fields))
    }
}
