//! What the function that `#[kernel]` writes builds its [`Launch`] with.
#![allow(missing_docs, reason = "macro support")]

use ka_core::tree::Instance;

use crate::array::{Reads, Writes};
use crate::element::encode;
use crate::storage::{Argument, Role};
use crate::{DeviceType, Launch, Op, Shape};

pub struct Launcher(Launch);

impl Launcher {
    pub fn new(kernel: fn() -> Instance) -> Self {
        Self(Launch { kernel, arguments: Vec::new(), fixed_group: None, group: None, device: None })
    }

    pub fn workgroup<const N: usize>(self, shape: impl Shape<N>) -> Self {
        Self(Launch { fixed_group: Some(shape.__extents().into()), ..self.0 })
    }

    pub(super) fn with(mut self, argument: Argument) -> Self {
        self.0.arguments.push(argument);
        self
    }

    pub fn value<T: DeviceType>(self, value: &T, by_ref: bool) -> Self {
        self.with(Argument::value(value, by_ref))
    }

    pub fn specialized<T: DeviceType>(self, value: &T) -> Self {
        self.with(Argument::Specialized { ty: T::__ty(), bytes: encode(value) })
    }

    pub fn read<T: DeviceType, const N: usize>(
        self,
        name: &'static str,
        array: &impl Reads<T, N>,
        is_nd: bool,
        constant: bool,
    ) -> Self {
        self.with(Argument::array(name, array.input(), is_nd, if constant { Role::Constant } else { Role::Read }))
    }

    pub fn write<T: DeviceType, const N: usize>(
        self,
        name: &'static str,
        array: &mut impl Writes<T, N>,
        is_nd: bool,
    ) -> Self {
        self.with(Argument::array(name, (*array).output(), is_nd, Role::Written))
    }

    pub fn op<Args, R>(self, op: Op<'_, Args, R>) -> Self {
        self.with(Argument::Op(op.operation))
    }

    pub fn finish(self) -> Launch {
        self.0
    }
}
