//! What an `op!` captures, and the types that its body sees those as.
#![allow(missing_docs, clippy::new_without_default, reason = "macro support")]

use std::marker::PhantomData;

use ka_core::tree::Instance;

use super::bound::{Bindable, Bound, Written};
use crate::array::{Rank, Reads, Writes};
use crate::lang::AtomicNumber;
use crate::storage::{Argument, Input, Operation, Role};
use crate::support::{Tag, conjure, tag};
use crate::{Array, DeviceType, Lazy, NdSlice, Op, View, ViewMut};

/// `Kind` keeps the implementations apart. An array is borrowed for `'a`, and a value is copied.
#[diagnostic::on_unimplemented(
    message = "device code cannot capture a `{Self}`",
    label = "not a device type or an array",
    note = "capture numbers, `#[device]` types that are `Copy`, or an `Array`, view or `Lazy`; upload a `Vec` with `Array::from_slice`"
)]
pub trait Capture<'a, 'b, Kind> {
    type Device;
    fn capture(&'b self) -> Argument;
}

pub struct ByValue;
pub struct ByReference;
pub struct AsArray<T, const N: usize>(PhantomData<T>);
pub struct AsStruct;

#[diagnostic::do_not_recommend]
impl<T: DeviceType> Capture<'_, '_, ByValue> for T {
    type Device = T;

    fn capture(&self) -> Argument {
        Argument::value(self, false)
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeviceType> Capture<'_, '_, ByReference> for &T {
    type Device = &'static T;

    fn capture(&self) -> Argument {
        Argument::value(*self, true)
    }
}

pub struct AsFunction;

macro_rules! operators {
    ($(($($param:ident)*))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, 'o: 'a, $($param,)* R> Capture<'a, '_, AsFunction> for Op<'o, ($($param,)*), R> {
            type Device = fn($($param),*) -> R;

            fn capture(&self) -> Argument {
                Argument::Op(self.operation.clone())
            }
        }
    )*};
}

operators!(() (A) (A B) (A B C) (A B C D));

/// Gives each rank the type that its arrays have in device code.
pub trait Seen {
    type As<T: 'static>: ?Sized + 'static;
}

impl Seen for Rank<1> {
    type As<T: 'static> = [T];
}

macro_rules! ranks {
    ($($rank:literal)*) => {$(impl Seen for Rank<$rank> { type As<T: 'static> = NdSlice<T, $rank>; })*};
}

ranks!(2 3 4 5 6 7 8);

macro_rules! arrays {
    ($($(<$array:ident: $bound:ident>)? for $ty:ty, borrowed for $borrow:lifetime, |$this:ident| $input:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, 'b, 'r, $($array: $bound<T, N>,)? T: DeviceType, const N: usize> Capture<'a, 'b, AsArray<T, N>> for $ty
        where
            Rank<N>: Seen,
            $borrow: 'a,
        {
            type Device = &'static <Rank<N> as Seen>::As<T>;

            fn capture(&'b self) -> Argument {
                let $this = self;
                Argument::array("a captured array", $input, N != 1, Role::Constant)
            }
        }
    )*};
}

arrays! {
    for Array<T, N>, borrowed for 'b, |array| array.input.clone();
    for View<'r, T, N>, borrowed for 'r, |array| array.input.clone();
    for ViewMut<'r, T, N>, borrowed for 'b, |array| array.input.clone();
    for Written<'r, T, N>, borrowed for 'b, |array| array.input.clone();
    for Lazy<'r, T, N>, borrowed for 'r, |array| array.input.clone();
    <R: Reads> for &'r R, borrowed for 'r, |array| R::input(array);
    <W: Writes> for &'r mut W, borrowed for 'b, |array| W::output(array);
}

macro_rules! structs {
    ($($ty:ty, borrowed for $borrow:lifetime;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, 'b, 'r, S: Bindable + 'a> Capture<'a, 'b, AsStruct> for $ty
        where
            $borrow: 'a,
        {
            type Device = S::Captured<'a>;

            fn capture(&'b self) -> Argument {
                Bound::<S>::argument(self, Role::Constant, S::IS_CAPTURED_BY_REFERENCE)
            }
        }
    )*};
}

structs! {
    Bound<S>, borrowed for 'b;
    &'r Bound<S>, borrowed for 'r;
    &'r mut Bound<S>, borrowed for 'b;
}

/// The borrow of an array that is written.
pub trait Lent<'a, T, const N: usize> {
    fn into_input(self) -> Input;
}

impl<'a, W: Writes<T, N>, T, const N: usize> Lent<'a, T, N> for &'a mut W {
    fn into_input(self) -> Input {
        W::output(self)
    }
}

impl<'a, T, const N: usize> Lent<'a, T, N> for &'a Written<'_, T, N> {
    fn into_input(self) -> Input {
        self.input.clone()
    }
}

/// `List` is the device types so far, as pairs nested to the left.
pub struct Captures<'a, List>(Vec<Argument>, PhantomData<&'a ()>, Tag<List>);

impl Captures<'_, ()> {
    pub fn new() -> Self {
        Self(Vec::new(), PhantomData, tag())
    }
}

impl<'a, List> Captures<'a, List> {
    fn with<Next>(mut self, argument: Argument) -> Captures<'a, (List, Next)> {
        self.0.push(argument);
        Captures(self.0, PhantomData, tag())
    }

    pub fn read<'b, Kind, C: Capture<'a, 'b, Kind>>(self, value: &'b C) -> Captures<'a, (List, C::Device)> {
        self.with(value.capture())
    }

    pub fn write<T: DeviceType, const N: usize>(
        self,
        array: impl Lent<'a, T, N>,
    ) -> Captures<'a, (List, &'static mut <Rank<N> as Seen>::As<T>)>
    where
        Rank<N>: Seen,
    {
        self.with(Argument::array("a captured array", array.into_input(), N != 1, Role::Written))
    }

    pub fn atomic<T: AtomicNumber, const N: usize>(
        self,
        array: impl Lent<'a, T, N>,
    ) -> Captures<'a, (List, &'static <Rank<N> as Seen>::As<T::Atomic>)>
    where
        Rank<N>: Seen,
    {
        self.with(Argument::array("a captured array", array.into_input(), N != 1, Role::Written))
    }
}

/// The `PhantomData` comes first so that the caller's parameter types reach the closure's body.
pub fn op<A, R, List, F>(_: PhantomData<A>, captures: Captures<'_, List>, _: F) -> Op<'_, A, R>
where
    F: Fn(Tag<List>, Tag<A>) -> (Tag<R>, Instance) + Copy,
{
    Op::new(Operation::new(|| conjure::<F>()(tag(), tag()).1, captures.0))
}
