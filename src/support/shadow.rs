//! The vocabulary of shadows. A shadow never runs, so these functions are only their types.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use ka_core::stage::Intrinsic;
use ka_core::tree::{Callee, Instance};

use super::Described;

/// Stands for a type that rustc infers.
pub struct Tag<T: ?Sized>(PhantomData<fn() -> *const T>);

impl<T: ?Sized> Clone for Tag<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Tag<T> {}

pub const fn tag<T: ?Sized>() -> Tag<T> {
    Tag(PhantomData)
}

pub fn tag_of<T>(_: T) -> Tag<T> {
    tag()
}

pub fn diverge() -> ! {
    panic!("this function only works in a kernel, and it was called on the host")
}

pub fn get<T>(_: Tag<T>) -> T {
    diverge()
}

pub fn place<'a, T: ?Sized>(_: Tag<T>) -> &'a T {
    diverge()
}

pub fn see<T>(_: Tag<T>, value: T) -> T {
    value
}

pub fn see_ref<T: ?Sized>(_: Tag<T>, value: &T) -> &T {
    value
}

pub fn construct<T: Described>(value: T, _: Tag<T>) -> T {
    value
}

pub fn repeat<T, const N: usize>(_: Tag<[(); N]>, _: T, _: [(); N]) -> [T; N] {
    diverge()
}

pub fn constant<T, G: Fn(&mut dyn FnMut(&T)) + Copy>(_: Tag<T>, _: Tag<G>, _: G) -> T {
    diverge()
}

pub fn variant<T, G: Fn(&T) -> bool + Copy>(ty: Tag<T>, _: Tag<G>, _: G) -> Tag<T> {
    ty
}

pub fn result_of<R>(_: impl FnOnce() -> R) -> Tag<R> {
    tag()
}

/// Makes an `op!` as it was written and its shadow agree on their result.
pub fn agree<R>(_: impl FnOnce() -> R, twin: (Tag<R>, Instance)) -> (Tag<R>, Instance) {
    twin
}

/// Makes a closure that captures nothing from its type alone.
pub(super) fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "device code cannot use a variable of the host here; give it a lower-case name") };
    // SAFETY: the macros only pass the types of closures that they wrote. One of size 0 has no
    // state, and being `Copy` it guards nothing by being unique.
    unsafe { std::mem::zeroed() }
}

/// What a twin returns: the function's result type, and a way to its code.
pub trait Twin {
    type Output;
    fn callee() -> Callee;
}

pub struct Staged<P, R, F>(Tag<(P, R, F)>);

pub fn twin<P, R, F: Fn(Tag<P>) -> (Tag<R>, Instance) + Copy>(_: Tag<P>, _: F) -> Staged<P, R, F> {
    Staged(tag())
}

impl<P, R, F: Fn(Tag<P>) -> (Tag<R>, Instance) + Copy> Twin for Staged<P, R, F> {
    type Output = R;

    fn callee() -> Callee {
        Callee::Function(|| conjure::<F>()(tag()).1)
    }
}

pub struct Builtin<R, F>(Tag<(R, F)>);

pub fn builtin<R, F: Fn() -> Callee + Copy>(_: F) -> Builtin<R, F> {
    Builtin(tag())
}

impl<R, F: Fn() -> Callee + Copy> Twin for Builtin<R, F> {
    type Output = R;

    fn callee() -> Callee {
        conjure::<F>()()
    }
}

/// The twin of a function that has no body, or one that did not compile.
pub struct Stub<R>(Tag<R>);

pub fn stub<R>() -> Stub<R> {
    Stub(tag())
}

impl<R> Twin for Stub<R> {
    type Output = R;

    fn callee() -> Callee {
        Callee::Intrinsic(Intrinsic::Identity, Vec::new)
    }
}

pub fn callee_of<M: Twin>(_: M) -> Callee {
    M::callee()
}

pub fn call<M: Twin>(_: Tag<M>, _: M) -> M::Output {
    diverge()
}

/// Ties the generic arguments of a function to those of its twin `G`, which returns `M`.
#[diagnostic::on_unimplemented(
    message = "this function cannot run on a device",
    label = "not a `#[device]` function",
    note = "put `#[device]` on it"
)]
pub trait HasTwin<G, M, Args> {}

macro_rules! arities {
    ($($($arg:ident)*;)*) => {$(
        impl<F: Fn($($arg),*) -> R, G: Fn($($arg),*) -> M, M: Twin<Output = R>, R, $($arg),*> HasTwin<G, M, (R, $($arg,)*)> for F {}
    )*};
}

arities!(; A; A B; A B C; A B C D; A B C D E; A B C D E H;);

pub fn function<F: HasTwin<G, M, Args>, G, M, Args>(_: Tag<F>, _: Tag<M>, function: F, _: G) -> F {
    function
}

/// Where the lookup of a method's twin starts. Twins on this come before those on `T`.
pub struct Receiver<T: ?Sized>(Tag<T>);

pub fn receiver<T: ?Sized>(_: &T) -> Receiver<T> {
    Receiver(tag())
}

impl<T: ?Sized> Deref for Receiver<T> {
    type Target = T;

    fn deref(&self) -> &T {
        diverge()
    }
}

impl<T: ?Sized> DerefMut for Receiver<T> {
    fn deref_mut(&mut self) -> &mut T {
        diverge()
    }
}

/// `?` without a conversion of the error, which a device would not make.
pub trait Attempt {
    type Value;
    type Failure;
}

impl<T> Attempt for Option<T> {
    type Value = T;
    type Failure = Option<()>;
}

impl<T, E> Attempt for Result<T, E> {
    type Value = T;
    type Failure = Result<(), E>;
}

pub enum Branch<V, F> {
    Value(V),
    Return(F),
}

pub fn branch<T: Attempt>(_: T) -> Branch<T::Value, T::Failure> {
    diverge()
}

pub fn leave<R: Attempt>(_: R::Failure) -> R {
    diverge()
}

pub trait Returns {
    type Output;
}

impl<R> Returns for fn() -> R {
    type Output = R;
}

/// `!`, which stable Rust only allows as a return type.
pub type Never = <fn() -> ! as Returns>::Output;
