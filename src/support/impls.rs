//! Asks rustc, where a type is declared, about the `impl`s that generic code may reach.
//!
//! Each question is an inherent constant with a bound, which hides a trait's constant where that holds.

use super::Tag;
use super::overloads::{Overloaded, Overloads};

/// Names a generic type with another argument for each parameter, if its bounds allow that.
pub trait Family<Argument> {
    type Member: ?Sized;
}

/// Lets a [`Family`] give one argument to several parameters.
pub trait Itself {
    type Type;
}

impl<T> Itself for T {
    type Type = T;
}

/// A family of one.
pub struct Only<T: ?Sized>(Tag<T>);

impl<T: ?Sized, Argument> Family<Argument> for Only<T> {
    type Member = T;
}

/// The references to a family's members.
pub struct Borrowed<'a, F>(Tag<(&'a (), F)>);

impl<'a, F: Family<Argument, Member: 'a>, Argument> Family<Argument> for Borrowed<'a, F> {
    type Member = &'a F::Member;
}

/// The mutable references likewise.
pub struct BorrowedMut<'a, F>(Tag<(&'a (), F)>);

impl<'a, F: Family<Argument, Member: 'a>, Argument> Family<Argument> for BorrowedMut<'a, F> {
    type Member = &'a mut F::Member;
}

/// A family's members for those of another as their argument.
pub struct Nested<Outer, Inner>(Tag<(Outer, Inner)>);

impl<Outer: Family<Inner::Member>, Inner: Family<Argument, Member: Sized>, Argument> Family<Argument>
    for Nested<Outer, Inner>
{
    type Member = Outer::Member;
}

/// Looks for an operator between two families' members.
pub struct Lookup<const OP: u8, Left, Right, Argument>(Tag<(Left, Right, Argument)>);

/// Asks about the traits that a family's member has on the host.
pub struct OnHost<F, Argument>(Tag<(F, Argument)>);

pub trait NotFound {
    const FOUND: Found = None;
    const HAS_ORD: bool = false;
    const HAS_CLONE: bool = false;
    const HAS_DROP: bool = false;
    const ITERATES: bool = false;
}

impl<const OP: u8, L, R, A> NotFound for Lookup<OP, L, R, A> {}

impl<F, A> NotFound for OnHost<F, A> {}

impl<const OP: u8, L: Family<A, Member: Overloaded<OP, R::Member>>, R: Family<A>, A> Lookup<OP, L, R, A> {
    pub const FOUND: Found = Some(L::Member::all);
}

impl<F: Family<A, Member: Ord>, A> OnHost<F, A> {
    pub const HAS_ORD: bool = true;
}

impl<F: Family<A, Member: Clone>, A> OnHost<F, A> {
    pub const HAS_CLONE: bool = true;
}

#[expect(drop_bounds, reason = "the question is whether this very type has the `impl`")]
impl<F: Family<A, Member: Drop>, A> OnHost<F, A> {
    pub const HAS_DROP: bool = true;
}

impl<F: Family<A, Member: IntoIterator>, A> OnHost<F, A> {
    pub const ITERATES: bool = true;
}

type Found = Option<fn() -> Overloads>;

pub fn found(lookups: &[&[&[Found]]]) -> Overloads {
    lookups.iter().copied().flatten().copied().flatten().flatten().flat_map(|found| found()).collect()
}

/// The `Impls` of a type, given its [`Family`] if it has type parameters, or itself again after `;` if it
/// is generic and has no family. The operators are those with itself and with the common numbers, which a
/// generic `impl` cannot register.
#[doc(hidden)]
#[macro_export]
macro_rules! __impls {
    (@own $family:ty, $argument:ty) => {
        &[$crate::__impls!(@each $family, $family, $argument,
            Add Sub Mul Div Rem BitAnd BitOr BitXor AddAssign SubAssign MulAssign DivAssign Neg Not
            Eq PartialCmp Cmp Clone Default Next)]
    };
    // These are for the type as it is, since an `impl` with a bound on a parameter registers itself for each number.
    (@whole $ty:ty) => {
        &[
            $crate::__impls!(@each Only<$ty>, Only<$ty>, (), NextBack Len IntoIter Deref DerefMut Hash Sum Product),
            $crate::__impls!(@each Only<$ty>, Borrowed<'_, Only<$ty>>, (), Sum Product),
            $crate::__impls!(@each Only<$ty>, Only<[u8]>, (), AsRef AsMut),
            $crate::__impls!(@each Borrowed<'_, Only<$ty>>, Borrowed<'_, Only<$ty>>, (), IntoIter),
            $crate::__impls!(@each BorrowedMut<'_, Only<$ty>>, BorrowedMut<'_, Only<$ty>>, (), IntoIter),
            $crate::__impls!(@traits $ty, Hasher),
        ]
    };
    (@traits $ty:ty, $($name:ident)*) => {
        &[$(<$crate::__private::Lookup<
            { $crate::__private::tree::Operator::Method as u8 },
            Only<$ty>,
            Only<$crate::__private::Named<{ $crate::__private::key(stringify!($name)) }>>,
            (),
        >>::FOUND),*]
    };
    // What holds for a type that device code writes out.
    (@overloads $ty:ty) => {{
        use $crate::__private::{Borrowed, BorrowedMut, NotFound as _, Only};
        $crate::__private::found(const { &[
            $crate::__impls!(@own Only<$ty>, ()),
            $crate::__impls!(@whole $ty),
            $crate::__impls!(@borrowed Only<$ty>, ()),
            &[
                $crate::__impls!(@each Only<$ty>, Only<$ty>, (), RemAssign BitAndAssign BitOrAssign BitXorAssign),
                $crate::__impls!(@traits $ty, Zero One Bounded Signed Float FloatConst ToPrimitive FromPrimitive NumCast),
            ],
        ] })
    }};
    // The mirrors of one generic `impl`. A number that carries derivatives is often its own argument.
    (@numbers $operator:tt, $left:ty, $right:ty) => {{
        use $crate::__private::{Nested, NotFound as _};
        $crate::__private::found(const { &[&[
            $crate::__impls!(@arguments $operator, $left, $right, f32 f64 u8 u16 u32 u64 usize i8 i16 i32 i64 isize),
            $crate::__impls!(@arguments $operator, Nested<$left, $left>, Nested<$right, $left>, f32 f64),
        ]] })
    }};
    (@arguments $operator:tt, $left:ty, $right:ty, $($argument:ident)*) => {
        &[$(<$crate::__private::Lookup<$operator, $left, $right, ::core::primitive::$argument>>::FOUND),*]
    };
    (@borrowed $family:ty, $argument:ty) => {
        &[
            $crate::__impls!(@each Borrowed<'_, $family>, Borrowed<'_, $family>, $argument,
                Add Sub Mul Div Rem BitAnd BitOr BitXor Neg Not),
            $crate::__impls!(@each Borrowed<'_, $family>, $family, $argument, Add Sub Mul Div Rem BitAnd BitOr BitXor),
            $crate::__impls!(@each $family, Borrowed<'_, $family>, $argument,
                Add Sub Mul Div Rem BitAnd BitOr BitXor AddAssign SubAssign MulAssign DivAssign),
        ]
    };
    (@borrowed_with $family:ty, $number:ty) => {
        &[
            $crate::__impls!(@each Borrowed<'_, $family>, Only<$number>, $number, Add Sub Mul Div),
            $crate::__impls!(@each $family, Borrowed<'_, Only<$number>>, $number, Add Sub Mul Div MulAssign DivAssign),
            $crate::__impls!(@each Only<$number>, Borrowed<'_, $family>, $number, Mul),
        ]
    };
    (@with $family:ty, $number:ty) => {
        &[
            $crate::__impls!(@each $family, Only<$number>, $number, Add Sub Mul Div MulAssign DivAssign From),
            $crate::__impls!(@each Only<$number>, $family, $number, Mul From),
        ]
    };
    (@each $left:ty, $right:ty, $argument:ty, $($operator:ident)*) => {
        &[$(<$crate::__private::Lookup<{ $crate::__private::tree::Operator::$operator as u8 }, $left, $right, $argument>>::FOUND),*]
    };
    ($ty:ty $(, $family:ty)? $(; $generic:ty)?) => {{
        use $crate::__private::{Borrowed, BorrowedMut, NotFound as _, OnHost, Only};
        $crate::__private::types::Impls {
            overloads: || $crate::__private::found(const { &[
                $crate::__impls!(@own Only<$ty>, ()),
                $crate::__impls!(@whole $ty),
                $($crate::__impls!(@own $family, f32), $crate::__impls!(@own $family, f64),
                  $crate::__impls!(@own $family, i32), $crate::__impls!(@own $family, u32),
                  $crate::__impls!(@borrowed $family, f32), $crate::__impls!(@borrowed $family, f64),
                  $crate::__impls!(@borrowed $family, i32), $crate::__impls!(@borrowed $family, u32),
                  $crate::__impls!(@with $family, f32), $crate::__impls!(@with $family, f64),
                  $crate::__impls!(@borrowed_with $family, f32), $crate::__impls!(@borrowed_with $family, f64),)?
                $($crate::__impls!(@borrowed Only<$generic>, ()),
                  $crate::__impls!(@borrowed_with Only<$generic>, f32),
                  $crate::__impls!(@borrowed_with Only<$generic>, f64),)?
                $crate::__impls!(@with Only<$ty>, f32),
                $crate::__impls!(@with Only<$ty>, f64),
                $crate::__impls!(@with Only<$ty>, i32),
                $crate::__impls!(@with Only<$ty>, u32),
                &[$crate::__impls!(@each Only<$ty>, Only<usize>, (), Index IndexMut)],
            ] }),
            type_name: ::core::any::type_name::<$ty>,
            has_clone: <OnHost<Only<$ty>, ()>>::HAS_CLONE $(|| <OnHost<$family, u32>>::HAS_CLONE)?,
            has_drop: <OnHost<Only<$ty>, ()>>::HAS_DROP,
            iterates_by_reference: <OnHost<Borrowed<'_, Only<$ty>>, ()>>::ITERATES
                $(|| <OnHost<Borrowed<'_, $family>, u32>>::ITERATES)?,
            has_ord: <OnHost<Only<$ty>, ()>>::HAS_ORD $(|| <OnHost<$family, f32>>::HAS_ORD)?,
            has_ord_for_integers: false $(|| <OnHost<$family, u32>>::HAS_ORD || <OnHost<$family, i32>>::HAS_ORD)?,
            ..$crate::__private::types::Impls::NONE
        }
    }};
}

/// The standard derives, without the traits of their names. An import beside a glob of this module
/// compiles only if the user's name means the same derive.
#[allow(hidden_glob_reexports, dead_code, reason = "the private types hide the traits")]
pub mod standard_derives {
    pub use std::prelude::v1::*;

    enum Clone {}
    enum Copy {}
    enum Default {}
    enum Hash {}
    enum Ord {}
    enum PartialEq {}
    enum PartialOrd {}
}
