//! Structs of arrays, as `bind!` makes them.
#![allow(missing_docs, reason = "all but `Bound` is macro support")]

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use super::launcher::Launcher;
use crate::array::{Reads, Writes};
use crate::element::{Data, Described, encode, nominal};
use crate::storage::{Argument, Input, Role};
use crate::support::{Tag, tag};
use crate::{Lazy, View, ViewMut};

/// A struct `S` whose slices are arrays on a device, made by [`bind!`](crate::bind). It borrows them as `S` would.
///
/// A kernel takes it, or a reference to it, for an `S`. In [`op!`](crate::op) and [`foreachindex!`](crate::foreachindex)
/// it has the fields and the methods of `S`.
pub struct Bound<S: Bindable>(Box<S::Fields>);

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a struct of arrays",
    note = "`bind!` takes a `#[device]` struct with a lifetime, whose fields are slices, `NdSlice`s, device types or other such structs"
)]
pub trait Bindable: Described + Sized {
    /// A struct with the host's form of each field.
    type Fields;
    /// What an `op!` sees: the struct, or a `&mut` to it.
    type Captured<'a>
    where
        Self: 'a;
    const IS_CAPTURED_BY_REFERENCE: bool;
    /// Whether it has a `&mut` at any depth.
    const IS_MUTABLE: bool;

    /// `role` is that of the arrays that are only read.
    fn arguments(fields: &Self::Fields, role: Role) -> Vec<Argument>;
    /// The reverse.
    fn fields(arguments: &mut dyn Iterator<Item = Argument>) -> Self::Fields;
}

impl<S: Bindable> Bound<S> {
    pub(super) fn argument(&self, role: Role, by_ref: bool) -> Argument {
        Argument::Struct { nominal: nominal::<S>(), fields: S::arguments(&self.0, role), by_ref }
    }

    fn new(arguments: Vec<Argument>) -> Self {
        Self(Box::new(S::fields(&mut arguments.into_iter())))
    }
}

impl<S: Bindable> Deref for Bound<S> {
    type Target = S::Fields;

    fn deref(&self) -> &S::Fields {
        &self.0
    }
}

impl<S: Bindable + Copy> Clone for Bound<S> {
    fn clone(&self) -> Self {
        Self::new(S::arguments(&self.0, Role::Read))
    }
}

impl<S: Bindable> fmt::Debug for Bound<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(S::ADT.name).finish_non_exhaustive()
    }
}

/// How a field's type was written.
#[derive(Clone, Copy)]
pub struct FieldForm {
    pub name: &'static str,
    pub is_nd: bool,
    pub by_ref: bool,
}

/// A field that is written. The fields are reached through `Deref`, so a `&mut` to one would exclude all the others.
pub struct Written<'a, T, const N: usize> {
    pub(super) input: Input,
    borrow: PhantomData<ViewMut<'a, T, N>>,
}

impl<T, const N: usize> Written<'_, T, N> {
    fn new(input: Input) -> Self {
        Self { input, borrow: PhantomData }
    }

    pub fn __ka_writable(&self) -> &Self {
        self
    }
}

/// The host's form of a field.
#[diagnostic::on_unimplemented(message = "`bind!` cannot fill a field of type `{Self}`")]
pub trait Part: Sized {
    fn to_argument(&self, form: FieldForm, role: Role) -> Argument;
    fn from_argument(argument: Argument) -> Option<Self>;

    fn take(arguments: &mut dyn Iterator<Item = Argument>) -> Self {
        arguments.next().and_then(Self::from_argument).expect("rustc has checked the fields of a `bind!`")
    }
}

impl<T: Data> Part for T {
    fn to_argument(&self, form: FieldForm, _: Role) -> Argument {
        Argument::Value { ty: T::__ty(), bytes: encode(self), by_ref: form.by_ref }
    }

    fn from_argument(argument: Argument) -> Option<T> {
        if let Argument::Value { ty, bytes, .. } = argument { Some(T::__decode(ty, &bytes)) } else { None }
    }
}

macro_rules! arrays {
    ($($name:ident, |$role:pat_param| $own:expr;)*) => {$(
        impl<T, const N: usize> Part for $name<'_, T, N> {
            fn to_argument(&self, form: FieldForm, $role: Role) -> Argument {
                Argument::array(form.name, self.input.clone(), form.is_nd, $own)
            }

            fn from_argument(argument: Argument) -> Option<Self> {
                if let Argument::Array { input, .. } = argument { Some(Self::new(input)) } else { None }
            }
        }
    )*};
}

arrays! {
    Lazy, |role| role;
    Written, |_| Role::Written;
}

impl<S: Bindable> Part for Bound<S> {
    fn to_argument(&self, form: FieldForm, role: Role) -> Argument {
        self.argument(role, form.by_ref)
    }

    fn from_argument(argument: Argument) -> Option<Self> {
        if let Argument::Struct { fields, .. } = argument { Some(Self::new(fields)) } else { None }
    }
}

/// What `bind!` takes for a field with this form. `Kind` keeps the implementations apart.
#[diagnostic::on_unimplemented(
    message = "this field cannot be bound to a `{Source}`",
    label = "wrong element type or rank, or not an array on a device",
    note = "pass `&` an array, view or `Lazy` for a slice, `&mut` an array or mutable view for a `&mut` slice or for atomics, and a `bind!` for a struct of arrays"
)]
pub trait Accepts<Source, Kind>: Sized {
    fn accept(source: Source) -> Self;
}

pub struct Owned;
pub struct Borrowed;

macro_rules! accepts {
    ($([$($params:tt)*] $source:ty => $part:ty, $kind:ident, |$value:ident| $accepted:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($params)*> Accepts<$source, $kind> for $part {
            fn accept($value: $source) -> Self {
                $accepted
            }
        }
    )*};
}

accepts! {
    [P: Part] P => P, Owned, |part| part;
    ['r, T: Data + Copy] &'r T => T, Borrowed, |value| *value;
    ['a, R: Reads<T, N>, T, const N: usize] &'a R => Lazy<'a, T, N>, Borrowed, |array| Lazy::new(R::input(array));
    ['a, T, const N: usize] View<'a, T, N> => Lazy<'a, T, N>, Borrowed, |view| Lazy::new(view.input);
    ['a, W: Writes<T, N>, T, const N: usize] &'a mut W => Written<'a, T, N>, Borrowed, |array| Written::new(W::output(array));
    ['a, T, const N: usize] ViewMut<'a, T, N> => Written<'a, T, N>, Borrowed, |view| Written::new(view.input);
}

/// A struct that may be written must stay in one place.
#[diagnostic::do_not_recommend]
impl<S: Bindable + Copy> Accepts<&Bound<S>, Borrowed> for Bound<S> {
    fn accept(source: &Self) -> Self {
        source.clone()
    }
}

/// The fields of a `bind!` so far.
pub struct Binding<S>(Vec<(&'static str, Argument)>, Tag<S>);

// The bounds are on the functions, since rustc then reports them in their own words.
impl<S> Binding<S> {
    /// The closure, which never runs, builds the struct.
    pub fn of(_: impl FnOnce() -> S) -> Self {
        Self(Vec::new(), tag())
    }

    /// The closure picks the field, and so says what its type is.
    pub fn field<P: Part + Accepts<Source, Kind>, Source, Kind>(
        mut self,
        name: &'static str,
        _: fn(&S::Fields) -> &P,
        source: Source,
    ) -> Self
    where
        S: Bindable,
    {
        self.0.push((name, P::accept(source).to_argument(FieldForm { name, is_nd: false, by_ref: false }, Role::Read)));
        self
    }

    pub fn finish(mut self) -> Bound<S>
    where
        S: Bindable,
    {
        self.0.sort_by_key(|(name, _)| S::ADT.variants[0].fields.iter().position(|field| field == name));
        Bound::new(self.0.into_iter().map(|(_, argument)| argument).collect())
    }
}

/// What a kernel takes for a struct of arrays: what [`bind!`](crate::bind) gives, or a reference to that.
#[diagnostic::on_unimplemented(
    message = "expected a `{S}` from `bind!`, found `{Self}`",
    label = "not bound to arrays on a device",
    note = "write `ka::bind!(Name {{ field: &array, .. }})`"
)]
pub trait BoundTo<S: Bindable> {
    const IS_SHARED: bool = false;

    fn bound(&self) -> &Bound<S>;
}

macro_rules! bound_to {
    ($($ty:ty, $is_shared:literal;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<S: Bindable> BoundTo<S> for $ty {
            const IS_SHARED: bool = $is_shared;

            fn bound(&self) -> &Bound<S> {
                self
            }
        }
    )*};
}

bound_to! {
    Bound<S>, false;
    &mut Bound<S>, false;
    &Bound<S>, true;
}

impl Launcher {
    /// `can_write` says that the kernel takes the struct by value or by `&mut`.
    pub fn bound<S: Bindable, B: BoundTo<S>>(
        self,
        value: B,
        form: FieldForm,
        can_write: bool,
        is_constant: bool,
    ) -> Self {
        if B::IS_SHARED && S::IS_MUTABLE && can_write {
            return self.with(Argument::Refused(format!(
                "`{}` has `&mut` fields, so pass it by value or by `&mut`",
                form.name
            )));
        }
        self.with(value.bound().argument(if is_constant { Role::Constant } else { Role::Read }, form.by_ref))
    }
}
