//! What an `op!` captures, and the types that its body sees those as.
#![allow(missing_docs, clippy::new_without_default, reason = "macro support")]

use std::marker::PhantomData;

use ka_core::tree::Instance;

use crate::array::Readable;
use crate::lang::atomic::HasAtomic;
use crate::storage::{Argument, Operation, Role};
use crate::support::{Tag, conjure, tag};
use crate::{Array, DeviceType, Lazy, NdSlice, Op, View, ViewMut, Writable};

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
pub struct AsArray;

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
pub struct Rank<const N: usize>;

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
    ($($ty:ty, borrowed for $borrow:lifetime;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, 'b, 'r, T: DeviceType, const N: usize> Capture<'a, 'b, AsArray> for $ty
        where
            Rank<N>: Seen,
            $borrow: 'a,
        {
            type Device = &'static <Rank<N> as Seen>::As<T>;

            fn capture(&'b self) -> Argument {
                Argument::array("a captured array", Readable::<T, N>::__input(self), N != 1, Role::Constant)
            }
        }
    )*};
}

arrays! {
    Array<T, N>, borrowed for 'b;
    View<'r, T, N>, borrowed for 'r;
    ViewMut<'r, T, N>, borrowed for 'b;
    Lazy<'r, T, N>, borrowed for 'r;
    &'r Array<T, N>, borrowed for 'r;
    &'r View<'_, T, N>, borrowed for 'r;
    &'r ViewMut<'_, T, N>, borrowed for 'r;
    &'r Lazy<'_, T, N>, borrowed for 'r;
    &'r mut Array<T, N>, borrowed for 'b;
    &'r mut ViewMut<'_, T, N>, borrowed for 'b;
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
        array: &'a mut impl Writable<T, N>,
    ) -> Captures<'a, (List, &'static mut <Rank<N> as Seen>::As<T>)>
    where
        Rank<N>: Seen,
    {
        self.with(Argument::array("a captured array", array.__output(), N != 1, Role::Written))
    }

    pub fn atomic<T: HasAtomic, const N: usize>(
        self,
        array: &'a mut impl Writable<T, N>,
    ) -> Captures<'a, (List, &'static <Rank<N> as Seen>::As<T::Atomic>)>
    where
        Rank<N>: Seen,
    {
        self.with(Argument::array("a captured array", array.__output(), N != 1, Role::Written))
    }
}

/// The `PhantomData` comes first so that the caller's parameter types reach the closure's body.
pub fn op<A, R, List, F>(_: PhantomData<A>, captures: Captures<'_, List>, _: F) -> Op<'_, A, R>
where
    F: Fn(Tag<List>, Tag<A>) -> (Tag<R>, Instance) + Copy,
{
    Op::new(Operation::new(|| conjure::<F>()(tag(), tag()).1, captures.0))
}
