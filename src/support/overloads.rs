//! Finds the user's implementations of operators.

use ka_core::tree::{Callee, Operator, Site};
use ka_core::types::Overload;

use super::Tag;
use super::sites::Probes;

/// The mirror of an operator's trait. `OP` is an [`Operator`].
#[diagnostic::on_unimplemented(
    message = "the type of this operand is inferred only later, and device code needs it here",
    label = "it turns out to be `{Self}`",
    note = "write the type where the value is made, as in `Array::<{Self}>::zeros(..)` or `let x: {Self}`"
)]
pub trait Overloaded<const OP: u8, Right: ?Sized> {
    fn callee() -> Callee;
}

/// Indexing follows references.
macro_rules! through_references {
    ($($operator:ident for $ty:ty),*) => {$(
        impl<T: Overloaded<{ Operator::$operator as u8 }, I>, I> Overloaded<{ Operator::$operator as u8 }, I> for $ty {
            fn callee() -> Callee {
                T::callee()
            }
        }
    )*};
}

through_references!(Index for &T, Index for &mut T, IndexMut for &mut T);

pub(crate) fn overload<const OP: u8, A: Overloaded<OP, B> + ?Sized, B: ?Sized>() -> Overload {
    Overload { operator: OP, operands: [typeid::of::<A>(), typeid::of::<B>()], callee: A::callee() }
}

pub struct Operands<const OP: u8, A: ?Sized, B: ?Sized>(Tag<A>, Tag<B>);

pub fn operands<const OP: u8, A: ?Sized, B: ?Sized>(left: Tag<A>, right: Tag<B>) -> Operands<OP, A, B> {
    Operands(left, right)
}

impl<const OP: u8, A: ?Sized, B: ?Sized> Probes for Operands<OP, A, B> {}

impl<const OP: u8, A: Overloaded<OP, B> + ?Sized, B: ?Sized> Operands<OP, A, B> {
    pub fn __ka_overload(self) -> Site {
        Site::Overload(overload::<OP, A, B>())
    }
}

/// Names a generic type with another argument, if its bounds allow that.
pub trait Family<Argument> {
    type Member;
}

/// A family of one.
pub struct Only<T>(Tag<T>);

impl<T, Argument> Family<Argument> for Only<T> {
    type Member = T;
}

/// Looks for an operator between two families' members: `FOUND` is inherent if there is one.
pub struct Lookup<const OP: u8, Left, Right, Argument>(Tag<(Left, Right, Argument)>);

pub trait NotFound {
    const FOUND: Found = None;
}

impl<const OP: u8, L, R, A> NotFound for Lookup<OP, L, R, A> {}

impl<const OP: u8, L: Family<A, Member: Overloaded<OP, R::Member>>, R: Family<A>, A> Lookup<OP, L, R, A> {
    pub const FOUND: Found = Some(overload::<OP, L::Member, R::Member>);
}

type Found = Option<fn() -> Overload>;

pub fn found(lookups: &[&[&[Found]]]) -> Vec<Overload> {
    lookups.iter().copied().flatten().copied().flatten().flatten().map(|found| found()).collect()
}

/// The operators of a type with itself and with the common numbers.
#[doc(hidden)]
#[macro_export]
macro_rules! __overloads {
    (@own $family:ty, $argument:ty) => {
        &[$crate::__overloads!(@each $family, $family, $argument,
            Add Sub Mul Div Rem BitAnd BitOr BitXor AddAssign SubAssign MulAssign DivAssign Neg Not Eq PartialCmp Cmp Clone Next)]
    };
    (@with $family:ty, $number:ty) => {
        &[
            $crate::__overloads!(@each $family, Only<$number>, $number, Add Sub Mul Div MulAssign DivAssign From),
            $crate::__overloads!(@each Only<$number>, $family, $number, Mul From),
        ]
    };
    (@each $left:ty, $right:ty, $argument:ty, $($operator:ident)*) => {
        &[$(<$crate::__private::Lookup<{ $crate::__private::tree::Operator::$operator as u8 }, $left, $right, $argument>>::FOUND),*]
    };
    ($ty:ty $(, $family:ty)?) => {{
        use $crate::__private::{NotFound as _, Only};
        $crate::__private::found(const { &[
            $crate::__overloads!(@own Only<$ty>, ()),
            $($crate::__overloads!(@own $family, f32), $crate::__overloads!(@own $family, f64),
              $crate::__overloads!(@own $family, i32), $crate::__overloads!(@own $family, u32),
              $crate::__overloads!(@with $family, f32), $crate::__overloads!(@with $family, f64),)?
            $crate::__overloads!(@with Only<$ty>, f32),
            $crate::__overloads!(@with Only<$ty>, f64),
            $crate::__overloads!(@with Only<$ty>, i32),
            $crate::__overloads!(@with Only<$ty>, u32),
            &[$crate::__overloads!(@each Only<$ty>, Only<usize>, (), Index IndexMut)],
        ] })
    }};
}
