//! The methods of the operators' traits, and of the others of `core` that only a path names.

use std::iter;
use std::ops::{self, Bound};

use ka_macros::library;

use crate::lang::intrinsics::{self as op, pretend};
use crate::support::{Any, Named, key};

macro_rules! operators {
    ($($trait:ident $method:ident $op:tt $assign_trait:ident $assign:ident $assign_op:tt;)*) => {$(
        #[library($trait, late)]
        impl<T: ops::$trait<R>, R> T {
            fn $method(this: T, other: R) -> T::Output { this $op other }
        }

        #[library($assign_trait, late)]
        impl<T: ops::$assign_trait<R>, R> T {
            fn $assign(this: &mut T, other: R) { *this $assign_op other; }
        }
    )*};
}

operators! {
    Add add + AddAssign add_assign +=;
    Sub sub - SubAssign sub_assign -=;
    Mul mul * MulAssign mul_assign *=;
    Div div / DivAssign div_assign /=;
    Rem rem % RemAssign rem_assign %=;
    BitAnd bitand & BitAndAssign bitand_assign &=;
    BitOr bitor | BitOrAssign bitor_assign |=;
    BitXor bitxor ^ BitXorAssign bitxor_assign ^=;
    Shl shl << ShlAssign shl_assign <<=;
    Shr shr >> ShrAssign shr_assign >>=;
}

#[library(Neg, late)]
impl<T: ops::Neg> T {
    fn neg(this: T) -> T::Output {
        -this
    }
}

#[library(Not, late)]
impl<T: ops::Not> T {
    fn not(this: T) -> T::Output {
        !this
    }
}

#[library(Index, late)]
impl<T: ops::Index<I> + ?Sized, I> T {
    fn index(this: &T, index: I) -> &'s T::Output {
        &(*this)[index]
    }
}

#[library(IndexMut, late)]
impl<T: ops::IndexMut<I> + ?Sized, I> T {
    fn index_mut(this: &mut T, index: I) -> &'s mut T::Output {
        &mut (*this)[index]
    }
}

#[library(Deref, late)]
impl<T: ops::Deref + ?Sized> T {
    fn deref(this: &T) -> &'s T::Target {
        &**this
    }
}

#[library(DerefMut, late)]
impl<T: ops::DerefMut + ?Sized> T {
    fn deref_mut(this: &mut T) -> &'s mut T::Target {
        &mut **this
    }
}

#[library(Into, late)]
impl<T: std::convert::Into<U>, U> T {
    fn into(value: T) -> U {
        op::convert(value)
    }
}

#[library(AsRef, late)]
impl<T: std::convert::AsRef<U> + ?Sized, U: ?Sized> T {
    fn as_ref<'a>(value: &'a T) -> &'a U
    where
        U: 'a,
    {
        op::as_ref(value)
    }
}

#[library(Sum, late)]
impl<T: iter::Sum<A>, A> T {
    fn sum<I: Iterator<Item = A>>(items: I) -> T {
        items.sum()
    }
}

#[library(Product, late)]
impl<T: iter::Product<A>, A> T {
    fn product<I: Iterator<Item = A>>(items: I) -> T {
        items.product()
    }
}

/// The fields that the ranges have between them.
struct Ends<T> {
    start: T,
    end: T,
    exhausted: bool,
}

#[library(RangeBounds, late)]
impl<R: ops::RangeBounds<T> + ?Sized, T> R {
    fn start_bound(this: &R) -> Bound<&'s T> {
        if op::has_start(this) {
            Bound::Included(&pretend::<_, &Ends<T>>(this).start)
        } else if op::is_tuple(this) {
            pretend::<_, &(Bound<T>,)>(this).0.as_ref()
        } else if op::has_excluded_end(this) || op::has_included_end(this) || op::is_full_range(this) {
            Bound::Unbounded
        } else {
            op::method::<Any, Named<{ key("RangeBounds::start_bound") }>, _, _>((this,))
        }
    }
    fn end_bound(this: &R) -> Bound<&'s T> {
        let ends: &Ends<T> = pretend(this);
        if op::has_excluded_end(this) || (op::has_included_end(this) && op::has_start(this) && ends.exhausted) {
            Bound::Excluded(&ends.end)
        } else if op::has_included_end(this) {
            Bound::Included(&ends.end)
        } else if op::is_tuple(this) {
            pretend::<_, &((), Bound<T>)>(this).1.as_ref()
        } else if op::has_start(this) || op::is_full_range(this) {
            Bound::Unbounded
        } else {
            op::method::<Any, Named<{ key("RangeBounds::end_bound") }>, _, _>((this,))
        }
    }
    fn contains<U: PartialOrd<T> + ?Sized>(this: &R, item: &U) -> bool
    where
        T: PartialOrd<U>,
    {
        let has_begun = match R::start_bound(this) {
            Bound::Included(start) => start <= item,
            Bound::Excluded(start) => start < item,
            Bound::Unbounded => true,
        };
        has_begun
            && match R::end_bound(this) {
                Bound::Included(end) => item <= end,
                Bound::Excluded(end) => item < end,
                Bound::Unbounded => true,
            }
    }
}
