//! `Default::default`, for a type that generic code knows only by its identity.

use super::caller::Caller;
use super::overloads::{Operand, has_drop};
use super::slices::read;
use crate::message::Text;
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Place, Value};
use crate::syntax::{Literal, Operator};
use crate::types::{Callee, Constant, Kind, Nominal, OPTION, Site, Type, TypeSite, registered};

/// The default of a type. `on_host` gives the host's, or the text of its panic.
/// `sample` is some value of the type, if one is at hand.
pub(super) fn default(cx: &mut impl Caller, ty: TypeSite, on_host: Callee, sample: Option<&Value>) -> Flow {
    let layout = registered(ty.id).map(|known| known.ty);
    match (layout, sample) {
        // Of the references, only those to strings and slices have a default.
        _ if ty.name == "&str" => Ok(Value::text("")),
        _ if ty.name.starts_with("&[") || ty.name.starts_with("&mut [") => Ok(Place::Temp(Value::array(Vec::new())).borrow()),
        (Some(layout), _) => Defaults { on_host, whole: None, path: Vec::new() }.of(cx, layout),
        (None, Some(sample)) if sample.nominal().is_some_and(|nominal| nominal.is(&OPTION)) => Ok(cx.emitter().option(None)),
        (None, Some(sample)) if let Some(layout) = sample.layout() => {
            Defaults { on_host, whole: None, path: Vec::new() }.of(cx, layout)
        }
        _ => cx.emitter().refuse(format!(
            "`{}` is not known to be a device type here; put `#[device]` on it, or bound the type parameter by `DeviceType`",
            ty.name
        )),
    }
}

/// Makes the parts of one default value, in the order in which Rust does.
struct Defaults {
    on_host: Callee,
    /// What the host gave, once a part with no device code has needed it.
    whole: Option<Value>,
    /// The way from the whole to the part that is being made.
    path: Vec<usize>,
}

impl Defaults {
    fn of(&mut self, cx: &mut impl Caller, ty: Type) -> Flow {
        let fields = ty.fields(0).iter().map(|field| field.ty);
        match ty.kind {
            // The literal is the bits of a float too.
            Kind::Scalar(prim) => Ok(cx.emitter().literal(Literal::Int(0), prim)),
            Kind::Array(element, len) => self.parts(cx, std::iter::repeat_n(element, len)).map(Value::array),
            Kind::Record(None, _) => self.parts(cx, fields).map(Value::tuple),
            Kind::Enum { nominal, .. } if nominal.is(&OPTION) => Ok(cx.emitter().adt(nominal, Some(ty), 0, Vec::new())),
            Kind::Record(Some(nominal), _) | Kind::Enum { nominal, .. } if nominal.adt.impls.has_drop => {
                has_drop(cx.emitter(), nominal)
            }
            Kind::Record(Some(nominal), _) | Kind::Enum { nominal, .. } if let Some(callee) = own(cx, nominal) => {
                cx.call(callee, Vec::new())
            }
            Kind::Record(Some(nominal), _) if nominal.adt.derived.contains(&Operator::Default) => {
                Ok(Value::Aggregate(Head::Struct(nominal), self.parts(cx, fields)?.into()))
            }
            Kind::Enum { nominal, .. } if let Some(variant) = nominal.adt.impls.default_variant => {
                Ok(cx.emitter().adt(nominal, Some(ty), variant, Vec::new()))
            }
            Kind::Record(Some(nominal), _) | Kind::Enum { nominal, .. } => self.of_host(cx, nominal),
        }
    }

    fn parts(&mut self, cx: &mut impl Caller, types: impl Iterator<Item = Type>) -> Flow<Vec<Value>> {
        let mut parts = Vec::new();
        for (index, ty) in types.enumerate() {
            self.path.push(index);
            parts.push(self.of(cx, ty)?);
            self.path.pop();
        }
        Ok(parts)
    }

    /// A default that is not device code is taken for a constant. Two calls on the host must agree on it.
    fn of_host(&mut self, cx: &mut impl Caller, nominal: Nominal) -> Flow {
        let whole = match self.whole.take() {
            Some(whole) => whole,
            None => self.ask_host(cx, nominal.adt.name)?,
        };
        let part = self.path.iter().fold(whole.clone(), |value, &index| value.part(index));
        self.whole = Some(whole);
        Ok(part)
    }

    fn ask_host(&self, cx: &mut impl Caller, name: &str) -> Flow {
        let Callee::Intrinsic(_, evaluate) = self.on_host else { return cx.emitter().bug("the host's default") };
        match (evaluate().pop(), evaluate().pop()) {
            (Some(Site::Constant(Constant::Data(ty, bytes, _))), Some(Site::Constant(Constant::Data(_, again, _))))
                if bytes == again =>
            {
                if let Some(nominal) = ty.find_drop(&bytes) {
                    return has_drop(cx.emitter(), nominal);
                }
                let machine = cx.machine();
                let place = machine.memories.constant(&mut machine.emitter.builder, ty, &bytes);
                read(cx, &place)
            }
            (Some(Site::Constant(Constant::Text(message))), Some(Site::Constant(Constant::Text(_)))) => {
                Err(cx.emitter().panic(Text::Builtin("{}"), &[Value::text(&message)]))
            }
            _ => cx.emitter().refuse(format!(
                "no device code is known for `Default` of `{name}`, and the host gives no constant for it; make it a constant, or give that `impl` `#[device]` and a body without calls"
            )),
        }
    }
}

/// The `#[device] impl Default` of a type.
fn own(cx: &impl Caller, nominal: Nominal) -> Option<Callee> {
    cx.overloads().find(Operator::Default, [Operand { nominal: Some(nominal), id: nominal.id }; 2])
}
