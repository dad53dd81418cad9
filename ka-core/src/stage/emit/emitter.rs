//! The emitter's state, its errors, and the values that need no arithmetic.

use std::fmt::Display;

use super::origins::Origins;
use crate::ir::{Builder, Id, Module, Ty};
use crate::primitive::Prim;
use crate::signature::Range;
use crate::stage::needs::Needs;
use crate::stage::stop::{Flow, Stop};
use crate::stage::value::{Head, Value};
use crate::syntax::{At, Checks, Function};
use crate::target::Target;
use crate::types::{Nominal, OPTION, Type};
use crate::{Location, error};

/// The IR's builder, with all that decides which code an operation of Rust becomes.
pub struct Emitter {
    pub builder: Builder,
    pub target: Target,
    /// The checks of the function that is being staged.
    pub checks: Checks,
    /// Whether `fast_math` reaches the code that is being staged.
    pub fast_math: bool,
    /// What the code is written for. It is fixed for one attempt at a kernel.
    assumed: Needs,
    /// What has been assumed or has proved necessary. The code is right only if that is no more than `assumed`.
    pub found: Needs,
    /// The work done so far, in earlier attempts too.
    pub steps: u64,
    pub origins: Origins,
}

impl Emitter {
    pub fn new(kernel: &Function, range: &Range, target: &Target, needs: Needs) -> Self {
        let requested = range.axes.iter().map(|&(_, _, group_size)| group_size).product();
        let group_size = target.tuning.hidden_group_size.filter(|_| !needs.grouped).unwrap_or(requested);
        let builder = Builder::new(Module { name: kernel.name, group_size, ..Module::default() });
        let mut emitter = Self {
            builder,
            target: *target,
            checks: Checks::Release,
            fast_math: false,
            assumed: needs.clone(),
            found: needs,
            steps: 0,
            origins: Origins::default(),
        };
        emitter.move_to(kernel, kernel.at);
        emitter
    }

    pub fn finish(self) -> Module {
        Module { cooperative: self.assumed.cooperative, grouped: self.assumed.grouped, ..self.builder.finish() }
    }

    pub fn assumed(&self) -> &Needs {
        &self.assumed
    }

    /// Attributes the code and the errors that follow to a position in a function.
    pub fn move_to(&mut self, function: &Function, (line, column, _): At) {
        self.builder.location = Location { file: function.file, line, column };
    }

    /// Refuses the kernel at the current position.
    pub fn refuse<T>(&self, why: impl Display) -> Flow<T> {
        let name = self.builder.module.name;
        let at = self.builder.location;
        Err(Stop::Error(error!(InvalidKernel, "kernel `{name}` at {at}: {why}")))
    }

    /// Reports what a program that rustc accepted cannot do.
    pub fn bug<T>(&self, expected: &str) -> Flow<T> {
        let name = self.builder.module.name;
        let at = self.builder.location;
        Err(Stop::Error(error!(Internal, "compiler bug in kernel `{name}` at {at}: expected {expected}")))
    }

    /// The type that holds a primitive in a register.
    pub fn ty(&self, prim: Prim) -> Ty {
        match prim {
            Prim::Bool => Ty::Bool,
            Prim::F32 => Ty::F32,
            Prim::F64 => Ty::F64,
            _ if self.bits(prim) == 64 => Ty::I64,
            _ => Ty::I32,
        }
    }

    /// The width of a primitive in this kernel.
    pub(super) fn bits(&self, prim: Prim) -> u32 {
        if self.is_narrow(prim) { 32 } else { prim.bytes() * 8 }
    }

    /// Whether this is a `usize` or `isize` that has 32 bits in this kernel.
    pub fn is_narrow(&self, prim: Prim) -> bool {
        prim.is_size() && !self.assumed.wide
    }

    /// The widest integer that the device has.
    pub(super) fn limb_prim(&self) -> Prim {
        if self.target.capabilities.int64 { Prim::U64 } else { Prim::U32 }
    }

    pub(super) fn limb_ty(&self) -> Ty {
        self.ty(self.limb_prim())
    }

    /// How many registers hold a primitive.
    pub fn limb_count(&self, prim: Prim) -> usize {
        if prim.is_size() || prim.is_float() { 1 } else { prim.bytes().div_ceil(self.limb_prim().bytes()) as usize }
    }

    /// An integer with several limbs.
    pub fn wide(&self, prim: Prim, limbs: Vec<Id>) -> Value {
        Value::Aggregate(Head::Wide(prim), limbs.into_iter().map(|id| Value::Scalar(self.limb_prim(), id)).collect())
    }

    /// The scalar that a value is.
    pub fn scalar(&self, value: &Value) -> Flow<(Prim, Id)> {
        match value {
            Value::Scalar(prim, id) => Ok((*prim, *id)),
            // Only code that never runs reads a payload that no path has written.
            Value::Unset => Err(Stop::Abort),
            _ => self.bug("a number"),
        }
    }

    /// A known `bool`.
    pub fn bool(&mut self, holds: bool) -> Value {
        Value::bool(self.builder.boolean(holds))
    }

    /// A struct, or one variant of an enum.
    pub fn adt(&mut self, nominal: Nominal, layout: Option<Type>, variant: usize, fields: Vec<Value>) -> Value {
        if !nominal.adt.is_enum {
            return Value::Aggregate(Head::Struct(nominal), fields.into());
        }
        let mut parts = vec![Value::Unset; nominal.adt.variants.len() + 1];
        parts[0] = Value::Scalar(Prim::U32, self.builder.word(variant as u32));
        parts[variant + 1] = Value::tuple(fields);
        Value::Aggregate(Head::Enum(nominal, layout), parts.into())
    }

    /// What a [`Value::Text`] holds.
    pub fn text<'t>(&self, text: Option<&'t str>) -> Flow<&'t str> {
        let why = "a device cannot read a string that depends on a run-time condition; branch where it is used instead";
        text.map_or_else(|| self.refuse(why), Ok)
    }

    pub fn option(&mut self, value: Option<Value>) -> Value {
        self.adt(OPTION.nominal(), None, value.is_some().into(), value.into_iter().collect())
    }
}
