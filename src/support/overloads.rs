//! Asks rustc which `impl` an operator uses.
//!
//! Each use of an operator is a probe on [`Operands`] with three levels. Method lookup takes the first that holds:
//!
//! 1. The inherent method, where the types have a mirror. It gives that device code.
//! 2. That of `Probes`, where they meet the operator's [`Question`]. It gives the types.
//! 3. That of [`Indirect`], which gives the types too.

use std::any::type_name;
use std::ops::{Deref, Index};

use ka_core::tree::{Callee, Operator, Site};
use ka_core::types::{self, OperandType, Overload};

use super::sites::Probes;
use super::{Stub, Tag, Twin, conjure, tag};

/// The mirror of an operator's trait. `OP` is an [`Operator`].
#[diagnostic::on_unimplemented(
    message = "the type of this operand is inferred only later, and device code needs it here",
    label = "it turns out to be `{Self}`",
    note = "write the type where the value is made, as in `Array::<{Self}>::zeros(..)` or `let x: {Self}`"
)]
pub trait Overloaded<const OP: u8, Right: ?Sized> {
    /// One that only lists others has no code.
    fn callee() -> Callee {
        Stub::<()>::callee()
    }

    /// What there is to register.
    fn all() -> Overloads {
        vec![overload::<OP, Self, Right>()]
    }

    fn site() -> Site {
        Site::Overload(overload::<OP, Self, Right>())
    }
}

pub type Overloads = Vec<Overload>;

/// A probe takes the inherent method for types that are not known yet. So that must hold for numbers too.
#[diagnostic::do_not_recommend]
impl<const OP: u8, A: Primitive, B: Primitive> Overloaded<OP, B> for A {
    fn all() -> Overloads {
        Vec::new()
    }

    fn site() -> Site {
        let is_comparison = OP == Operator::Eq as u8 || OP == Operator::PartialCmp as u8;
        let is_assigning = (Operator::AddAssign as u8..=Operator::ShrAssign as u8).contains(&OP);
        operands_site::<A, B>(if is_comparison {
            A::DEPTH == B::DEPTH
        } else {
            !is_assigning || A::DEPTH + B::DEPTH == 0
        })
    }
}

/// A type that has no mirrors, behind this many references.
pub trait Primitive {
    const DEPTH: usize = 0;
}

/// The operators that hold for a type, from a closure that lists them.
pub fn overloads_site<G: Fn() -> Overloads + Copy>(_: Tag<G>) -> Site {
    Site::Overloads(conjure::<G>()())
}

/// Holds only for a pair of one function and itself. It proves that a mirror stands for the trait of `core`.
#[diagnostic::on_unimplemented(
    message = "this is neither a `#[device]` trait nor the trait of `core` that has this method",
    label = "a device cannot use this trait",
    note = "put `#[device]` on the trait's definition"
)]
pub trait SameFunction {}

#[diagnostic::do_not_recommend]
impl<F> SameFunction for (F, F) {}

pub fn same_function(_: impl SameFunction) {}

pub(crate) fn operand_type<T: ?Sized>() -> OperandType {
    OperandType { id: typeid::of::<T>(), name: type_name::<T>() }
}

pub fn overload<const OP: u8, A: Overloaded<OP, B> + ?Sized, B: ?Sized>() -> Overload {
    Overload { operator: OP, operands: [operand_type::<A>(), operand_type::<B>()], callee: A::callee() }
}

/// The mirrors of one `impl`. Each registers itself, so generic code finds it whatever its types.
pub struct Mirror(pub fn() -> Overloads);

inventory::collect!(Mirror);

pub(crate) fn registered_mirrors() -> impl Iterator<Item = Overload> {
    inventory::iter::<Mirror>.into_iter().flat_map(|mirror| mirror.0())
}

pub(crate) fn operands_site<A: ?Sized, B: ?Sized>(is_direct: bool) -> Site {
    Site::Operands(types::Operands { types: [operand_type::<A>(), operand_type::<B>()], is_direct })
}

pub struct Operands<const OP: u8, A: ?Sized, B: ?Sized>(Tag<A>, Tag<B>);

impl<const OP: u8, A: ?Sized, B: ?Sized> Clone for Operands<OP, A, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<const OP: u8, A: ?Sized, B: ?Sized> Copy for Operands<OP, A, B> {}

pub fn operands<const OP: u8, A: ?Sized, B: ?Sized>(left: Tag<A>, right: Tag<B>) -> Operands<OP, A, B> {
    Operands(left, right)
}

impl<const OP: u8, A: Overloaded<OP, B> + ?Sized, B: ?Sized> Operands<OP, A, B> {
    pub fn __ka_overload(self) -> Site {
        A::site()
    }
}

/// An [`Operator`] as a type.
pub struct Op<const OP: u8>;

/// What staging needs to know of an operator's types, beyond what they are.
pub trait Question<A: ?Sized, B: ?Sized> {
    const IS_DIRECT: bool = true;
}

impl<const OP: u8, A: ?Sized, B: ?Sized> Probes for Operands<OP, A, B>
where
    Op<OP>: Question<A, B>,
{
    fn __ka_overload(self) -> Site {
        operands_site::<A, B>(<Op<OP>>::IS_DIRECT)
    }
}

/// The operators whose [`Question`] can fail for the types that the shadow has seen.
pub trait MayBeIndirect {}

pub trait Indirect {
    fn __ka_overload(&self) -> Site;
}

impl<const OP: u8, A: ?Sized, B: ?Sized> Indirect for Operands<OP, A, B>
where
    Op<OP>: MayBeIndirect,
{
    fn __ka_overload(&self) -> Site {
        operands_site::<A, B>(false)
    }
}

/// A type parameter never has this trait, whatever it stands for. References have it so that a type
/// which rustc infers late may still turn out to be one.
pub trait BuiltIn {
    const IS_PRIMITIVE: bool = true;
}

impl<T: ?Sized> BuiltIn for &T {
    const IS_PRIMITIVE: bool = false;
}

macro_rules! primitives {
    ($($ty:ty)*) => {$(
        impl BuiltIn for $ty {}
        impl Primitive for $ty {}
        impl Primitive for &$ty {
            const DEPTH: usize = 1;
        }
    )*};
}

primitives!(() bool char f32 f64 u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

macro_rules! questions {
    (plain: $($operator:ident)*) => {$(
        impl<A: ?Sized, B: ?Sized> Question<A, B> for Op<{ Operator::$operator as u8 }> {}
    )*};
    (assigning: $($operator:ident)*) => {$(
        impl<A: BuiltIn, B: BuiltIn> Question<A, B> for Op<{ Operator::$operator as u8 }> {
            const IS_DIRECT: bool = A::IS_PRIMITIVE && B::IS_PRIMITIVE;
        }

        impl MayBeIndirect for Op<{ Operator::$operator as u8 }> {}
    )*};
    (comparing: $($operator:ident $trait:ident)*) => {$(
        impl<A: $trait<B> + ?Sized, B: ?Sized> Question<A, B> for Op<{ Operator::$operator as u8 }> {}

        impl MayBeIndirect for Op<{ Operator::$operator as u8 }> {}
    )*};
    (indexing: $($operator:ident)*) => {$(
        impl<A: Index<B> + ?Sized, B> Question<A, B> for Op<{ Operator::$operator as u8 }> {}

        /// Where a type has no `Index`, lookup goes on as rustc's does for the indexing itself.
        impl<A: Deref + ?Sized, B: ?Sized> Deref for Operands<{ Operator::$operator as u8 }, A, B> {
            type Target = Operands<{ Operator::$operator as u8 }, A::Target, B>;

            fn deref(&self) -> &Self::Target {
                // It has no size, so nothing is allocated.
                Box::leak(Box::new(Operands(tag(), tag())))
            }
        }

        /// A second `impl` stops that lookup at a type that an error has left unknown, where it would never end.
        impl<B: ?Sized> Deref for Operands<{ Operator::$operator as u8 }, Mirror, B> {
            type Target = ();

            fn deref(&self) -> &() {
                &()
            }
        }

        /// `core` indexes an array as its slice.
        impl<T, I, const N: usize> Overloaded<{ Operator::$operator as u8 }, I> for [T; N]
        where
            [T]: Overloaded<{ Operator::$operator as u8 }, I>,
        {
            fn callee() -> Callee {
                <[T]>::callee()
            }
        }
    )*};
}

questions!(plain: Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not From);
questions!(assigning: AddAssign SubAssign MulAssign DivAssign RemAssign);
questions!(assigning: BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign);
questions!(comparing: Eq PartialEq PartialCmp PartialOrd);
questions!(indexing: Index IndexMut);
