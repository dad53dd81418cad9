//! The vocabulary of shadows.
//!
//! A macro sees the syntax of a function but none of its types. So beside each device function it
//! writes a *twin*, and in the twin a *shadow*: a copy of the body that exists only for rustc to
//! type. The copy passes its parts through the functions of this module, each time with a [`Tag`].
//! For `x + 1`, it has roughly this:
//!
//! ```text
//! let left = tag();
//! let right = tag();
//! let _ = || { diverge(); see(left, x) + see(right, 1) };
//! ```
//!
//! A tag holds no value, but rustc must infer its type, and here that is the type of an operand.
//! The tags are declared outside the closure, so the twin can hand them to the functions of
//! `sites.rs`, which do run. Those turn types into the facts that the compiler reads at the first
//! launch. (The macros declare them in bundles, which rustc types faster: see their `tags.rs`.)
//!
//! # The rules
//!
//! 1. **A shadow never runs.** It is the body of a closure that nothing calls. So the functions here
//!    matter only for their signatures, and many have [`diverge`] as their body.
//! 2. **A shadow types as its original does.** It keeps the order and the nesting of the body, so
//!    that inference, coercions and binding modes come out the same. A wrapper gives back the type
//!    that it was given: [`see`] wraps a value, and `*see_ref(tag, &place)` wraps a place and leaves
//!    it a place.
//! 3. **A shadow is not borrow-checked.** It starts with a call of [`diverge`], and rustc types
//!    unreachable code but checks no moves or borrows in it. So it may write through a `&`, or use a
//!    value twice. The original stays in the output, and rustc checks that one in full.
//! 4. **A call in a shadow names the callee's twin.** The twin has the parameters of its original
//!    and is found by the same lookup. It returns a [`Twin`], whose type leads to the callee's code,
//!    and [`call`] gives the shadow the original's result type back. A function that has no twin
//!    resolves to a stand-in, which fails to compile with a message in plain words.
//! 5. **Code leaves a shadow only as a type.** Where the host must compute something, such as the
//!    value of a constant, the shadow holds a closure that captures nothing. A tag carries the
//!    closure's type out, and `conjure` makes the closure again from that type.
//! 6. **Every tag is used in the shadow.** Otherwise rustc could not infer its type, and would ask
//!    the user to annotate a variable that they never wrote.

use std::marker::PhantomData;
use std::ops::{ControlFlow, Deref, DerefMut};

use ka_core::stage::Intrinsic;
use ka_core::tree::{Callee, Constant, Instance, Site};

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

/// A value of the tag's type.
pub fn get<T>(_: Tag<T>) -> T {
    diverge()
}

/// A place of the tag's type, for a pattern to be matched against.
pub fn place<'a, T: ?Sized>(_: Tag<T>) -> &'a T {
    diverge()
}

/// Gives the tag the type of a value.
pub fn see<T>(_: Tag<T>, value: T) -> T {
    value
}

/// Gives the tag the type of a place, which need not be `Sized`.
pub fn see_ref<T: ?Sized>(_: Tag<T>, value: &T) -> &T {
    value
}

/// A reference to a place that may be unaligned.
pub fn refer<'a, T: ?Sized>(_: *const T) -> &'a T {
    diverge()
}

/// Gives the tag the type of a struct or variant that is built, which must have `#[device]`.
pub fn construct<T: Described>(value: T, _: Tag<T>) -> T {
    value
}

/// `[value; N]`. The tag gets the length.
pub fn repeat<T, const N: usize>(_: Tag<[(); N]>, _: T, _: [(); N]) -> [T; N] {
    diverge()
}

/// A constant. The tags get its type, and that of a closure that lends its value.
pub fn constant<T, G: Fn(&mut dyn FnMut(&T)) + Copy>(_: Tag<T>, _: Tag<G>, _: G) -> T {
    diverge()
}

/// The second tag gets the type of a closure that tests for one variant of `T`.
pub fn variant<T, G: Fn(&T) -> bool + Copy>(ty: Tag<T>, _: Tag<G>, _: G) -> Tag<T> {
    ty
}

/// Takes the closure that holds a shadow, and does not call it.
pub fn result_of<R>(_: impl FnOnce() -> R) -> Tag<R> {
    tag()
}

/// Makes an `op!` as it was written and its shadow agree on their result.
pub fn agree<R>(_: impl FnOnce() -> R, twin: (Tag<R>, Instance)) -> (Tag<R>, Instance) {
    twin
}

/// Makes a closure that captures nothing from its type alone.
pub(crate) fn conjure<F: Copy>() -> F {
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

/// The twin of a function with the parameters `P` and the result `R`. `F` makes its `Instance`.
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

/// The twin of an intrinsic.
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

/// The twin of a function that the first launch refuses, for the reason that the closure gives.
pub fn refusal<R, F: Fn() -> &'static str + Copy>(_: F) -> impl Twin<Output = R> + use<R, F> {
    builtin(|| Callee::Intrinsic(Intrinsic::Constant, || vec![Site::Constant(Constant::Refused(conjure::<F>()()))]))
}

pub fn callee_of<M: Twin>(_: M) -> Callee {
    M::callee()
}

/// Gives the tag the type that a twin returns, and the shadow the result of the original.
pub fn call<M: Twin>(_: Tag<M>, _: M) -> M::Output {
    diverge()
}

/// Where the lookup of a method's twin starts. Twins on this come before those on `T`.
///
/// It is invariant, or rustc would not report a missing twin in our words for a type that has a lifetime.
pub struct Receiver<T: ?Sized>(PhantomData<*mut T>);

pub fn receiver<T: ?Sized>(_: &T) -> Receiver<T> {
    Receiver(PhantomData)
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

/// A type that `?` takes. A device tells its variants by their positions.
pub trait Attempt: Described {
    type Value;
    /// What the other variant holds.
    type Failure;
    const SUCCESS: usize = 0;
}

impl<T> Attempt for Option<T> {
    type Value = T;
    type Failure = ();
    const SUCCESS: usize = 1;
}

impl<T, E> Attempt for Result<T, E> {
    type Value = T;
    type Failure = E;
}

impl<B, C> Attempt for ControlFlow<B, C> {
    type Value = C;
    type Failure = B;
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

/// The same where `From` may convert the error. The tags get its types after and before.
pub fn leave_converted<R: Attempt<Failure: From<E>>, E>(_: Tag<R::Failure>, _: Tag<E>, _: E) -> R {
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
