//! The types of `core` that wrap one value: `Reverse`, `Wrapping`, `Saturating`, `NonZero` and `MaybeUninit`.

use std::any::TypeId;
use std::cmp::Reverse;
use std::mem::MaybeUninit;
use std::num::{NonZero, Saturating, Wrapping};

use ka_core::tree::Operator::{Clone, Cmp, Default, Eq, Hash, PartialCmp};
use ka_core::types::{self, Adt, Impls, Layout, Type, Variant};
use ka_macros::library;

use super::intrinsics::{self as op, cast, pretend};
use super::number::{Int, Signed};
use crate::support::{Data, Described, impls, nominal, record, type_of};

/// The declaration of a wrapper that prints and compares as its number does.
macro_rules! transparent {
    ($name:literal, $impls:expr) => {
        &Adt {
            name: $name,
            is_enum: false,
            variants: &[Variant { name: $name, fields: &["0"], discriminant: 0 }],
            derived: &[Eq, PartialCmp, Cmp, Clone, Default, Hash],
            impls: Impls { is_transparent: true, ..$impls },
        }
    };
}

macro_rules! wrappers {
    ($($name:ident<T $(: $bound:ident)?> = $adt:expr;)*) => {$(
        impl<T $(: $bound)?> Described for $name<T> {
            const ADT: &'static Adt = $adt;

            fn variant(&self) -> usize {
                0
            }

            fn constructors() -> Vec<(TypeId, usize)> {
                vec![(type_of(Self), 0)]
            }
        }

        // SAFETY: the wrapper is transparent.
        unsafe impl<T: Data $(+ $bound)?> Data for $name<T> {
            fn __layout() -> Layout {
                record::<Self>(Some(nominal::<Self>()), &[T::__ty()], &[0])
            }

            fn __encode(&self, ty: Type, bytes: &mut [u8]) {
                self.0.__encode_field(ty.fields(0)[0], bytes);
            }

            fn __decode(ty: Type, bytes: &[u8]) -> Self {
                Self(T::__decode_field(ty.fields(0)[0], bytes))
            }
        }
    )*};
}

wrappers! {
    Reverse<T> = &types::REVERSE;
    Wrapping<T: Int> = transparent!("Wrapping", impls!(Wrapping<T>));
    Saturating<T: Int> = transparent!("Saturating", impls!(Saturating<T>));
}

macro_rules! operators {
    ($name:ident: $($trait:ident $method:ident $assign_trait:ident $assign:ident |$a:ident, $b:ident| $value:expr;)*) => {$(
        #[library(twins)]
        impl<T: Int> $trait for $name<T> {
            fn $method(self, other: $name<T>) -> $name<T> {
                let ($a, $b) = (self.0, other.0);
                $name($value)
            }
        }

        #[library(twins)]
        impl<T: Int> $assign_trait for $name<T> {
            fn $assign(&mut self, other: $name<T>) {
                let ($a, $b) = (self.0, other.0);
                self.0 = $value;
            }
        }

        #[library(twins)]
        impl<T: Int> $assign_trait<T> for $name<T> {
            fn $assign(&mut self, $b: T) {
                let $a = self.0;
                self.0 = $value;
            }
        }
    )*};
}

macro_rules! arithmetic {
    ($($name:ident $twins:ident $add:ident $sub:ident $mul:ident $div:ident |$a:ident, $b:ident| $remainder:expr;)*) => {$(
        operators! { $name:
            Add add AddAssign add_assign |a, b| a.$add(b);
            Sub sub SubAssign sub_assign |a, b| a.$sub(b);
            Mul mul MulAssign mul_assign |a, b| a.$mul(b);
            Div div DivAssign div_assign |a, b| a.$div(b);
            Rem rem RemAssign rem_assign |$a, $b| $remainder;
            BitAnd bitand BitAndAssign bitand_assign |a, b| a & b;
            BitOr bitor BitOrAssign bitor_assign |a, b| a | b;
            BitXor bitxor BitXorAssign bitxor_assign |a, b| a ^ b;
        }

        #[library(twins)]
        impl<T: Int> Not for $name<T> {
            fn not(self) -> $name<T> { $name(!self.0) }
        }

        #[library(twins)]
        impl<T: Int> Neg for $name<T> {
            fn neg(self) -> $name<T> { $name(T::ZERO.$sub(self.0)) }
        }

        #[library($twins)]
        impl<T: Int> $name<T> {
            fn reverse_bits(self) -> $name<T> { $name(self.0.reverse_bits()) }
        }

        arithmetic!(@fold $name Sum sum ZERO $add);
        arithmetic!(@fold $name Product product ONE $mul);
    )*};
    (@fold $name:ident $trait:ident $method:ident $start:ident $step:ident) => {
        #[library(twins)]
        impl<T: Int> $trait for $name<T> {
            fn $method<I: Iterator<Item = $name<T>>>(items: I) -> $name<T> {
                $name(items.fold(T::$start, |total, item| total.$step(item.0)))
            }
        }

        #[library(twins)]
        impl<'a, T: Int> $trait<&'a $name<T>> for $name<T> {
            fn $method<I: Iterator<Item = &'a $name<T>>>(items: I) -> $name<T> {
                $name(items.fold(T::$start, |total, item| total.$step(item.0)))
            }
        }
    };
}

arithmetic! {
    Wrapping WrappingTwins wrapping_add wrapping_sub wrapping_mul wrapping_div |a, b| a.wrapping_rem(b);
    Saturating SaturatingTwins saturating_add saturating_sub saturating_mul saturating_div |a, b| a % b;
}

macro_rules! shifts {
    ($($trait:ident $method:ident $assign_trait:ident $assign:ident $shift:ident)*) => {$(
        #[library(twins)]
        impl<T: Int> $trait<usize> for Wrapping<T> {
            fn $method(self, amount: usize) -> Wrapping<T> { Wrapping(self.0.$shift(amount as u32)) }
        }

        #[library(twins)]
        impl<T: Int> $assign_trait<usize> for Wrapping<T> {
            fn $assign(&mut self, amount: usize) { self.0 = self.0.$shift(amount as u32); }
        }
    )*};
}

shifts!(Shl shl ShlAssign shl_assign wrapping_shl Shr shr ShrAssign shr_assign wrapping_shr);

/// A `NonZero` of the integer `T`. The bound that `core` gives it is not stable.
pub trait NonZeroOf<T>: Described + Copy {
    /// What `unsigned_abs` gives.
    type Unsigned: Described;
}

macro_rules! non_zero {
    ($($int:ident $unsigned:ident,)*) => {$(
        impl NonZeroOf<$int> for NonZero<$int> {
            type Unsigned = NonZero<$unsigned>;
        }

        impl Described for NonZero<$int> {
            const ADT: &'static Adt = transparent!("NonZero", Impls { is_non_zero: true, ..Impls::NONE });

            fn variant(&self) -> usize {
                0
            }
        }

        // SAFETY: the layout is not `pod`, so each value is decoded.
        unsafe impl Data for NonZero<$int> {
            fn __layout() -> Layout {
                Layout::record(Some(nominal::<Self>()), &[$int::__ty()], None)
            }

            fn __encode(&self, ty: Type, bytes: &mut [u8]) {
                self.get().__encode(ty, bytes);
            }

            fn __decode(ty: Type, bytes: &[u8]) -> Self {
                Self::new($int::__decode(ty, bytes)).unwrap_or(const { Self::new(1).unwrap() })
            }
        }
    )*};
}

non_zero!(u8 u8, u16 u16, u32 u32, u64 u64, u128 u128, usize usize, i8 u8, i16 u16, i32 u32, i64 u64, i128 u128, isize usize,);

#[library(NonZeroTwins)]
impl<Z: NonZeroOf<T>, T: Int> Z {
    fn new(value: T) -> Option<Z> {
        (value != T::ZERO).then(|| op::wrap(value))
    }
    fn new_unchecked(value: T) -> Z {
        op::wrap(if value == T::ZERO { T::ONE } else { value })
    }
    fn get(self) -> T {
        pretend::<_, (T,)>(self).0
    }
    fn leading_zeros(self) -> u32 {
        self.get().leading_zeros()
    }
    fn trailing_zeros(self) -> u32 {
        self.get().trailing_zeros()
    }
    fn count_ones(self) -> NonZero<u32> {
        op::wrap(self.get().count_ones())
    }
    fn is_power_of_two(self) -> bool {
        self.get().count_ones() == 1
    }
    fn ilog2(self) -> u32 {
        self.get().ilog2()
    }
    fn ilog10(self) -> u32 {
        self.get().ilog10()
    }
    fn isqrt(self) -> Z {
        op::wrap(self.get().isqrt())
    }
    fn checked_add(self, other: T) -> Option<Z> {
        Some(op::wrap(self.get().checked_add(other)?))
    }
    fn saturating_add(self, other: T) -> Z {
        op::wrap(self.get().saturating_add(other))
    }
    fn checked_mul(self, other: Z) -> Option<Z> {
        Some(op::wrap(self.get().checked_mul(other.get())?))
    }
    fn saturating_mul(self, other: Z) -> Z {
        op::wrap(self.get().saturating_mul(other.get()))
    }
    fn checked_pow(self, exponent: u32) -> Option<Z> {
        Some(op::wrap(self.get().checked_pow(exponent)?))
    }
    fn saturating_pow(self, exponent: u32) -> Z {
        op::wrap(self.get().saturating_pow(exponent))
    }
    fn is_positive(self) -> bool {
        self.get() > T::ZERO
    }
    fn is_negative(self) -> bool {
        self.get() < T::ZERO
    }
    fn abs(self) -> Z
    where
        T: Signed,
    {
        op::wrap(self.get().abs())
    }
    fn unsigned_abs(self) -> Z::Unsigned {
        op::wrap(cast::<_, T::Unsigned>(self.get().abs_diff(T::ZERO)))
    }
}

macro_rules! non_zero_operators {
    ($($int:ident)*; $($unsigned:ident)*) => {
        $(#[library(twins)]
        impl From<NonZero<$int>> for $int {
            fn from(value: NonZero<$int>) -> $int { value.get() }
        })*

        $(non_zero_operators!(@divide $unsigned Div div / Rem rem %);)*
    };
    (@divide $int:ident $($trait:ident $method:ident $op:tt)*) => {$(
        #[library(twins)]
        impl $trait<NonZero<$int>> for $int {
            fn $method(self, divisor: NonZero<$int>) -> $int { self $op divisor.get() }
        }
    )*};
}

non_zero_operators!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize; u8 u16 u32 u64 u128 usize);

// A device holds a `MaybeUninit` as the value itself.
#[library(MaybeUninitTwins)]
impl<T> MaybeUninit<T> {
    fn new(value: T) -> MaybeUninit<T> {
        pretend(value)
    }
    fn uninit() -> MaybeUninit<T> {
        op::zeroed::<_, false>()
    }
    fn zeroed() -> MaybeUninit<T> {
        op::zeroed::<_, true>()
    }
    fn write(&mut self, value: T) -> &mut T {
        *self = pretend(value);
        pretend(self)
    }
    fn assume_init(self) -> T {
        pretend(self)
    }
    fn assume_init_read(&self) -> T {
        pretend(*self)
    }
    fn assume_init_ref(&self) -> &T {
        pretend(self)
    }
    fn assume_init_mut(&mut self) -> &mut T {
        pretend(self)
    }
}

#[library(MaybeUninitSliceTwins)]
impl<T> [MaybeUninit<T>] {
    fn assume_init_ref(&self) -> &[T] {
        pretend(self)
    }
    fn assume_init_mut(&mut self) -> &mut [T] {
        pretend(self)
    }
    fn write_copy_of_slice(&mut self, source: &[T]) -> &mut [T]
    where
        T: Copy,
    {
        self.assume_init_mut().copy_from_slice(source);
        self.assume_init_mut()
    }
    fn write_clone_of_slice(&mut self, source: &[T]) -> &mut [T]
    where
        T: std::clone::Clone,
    {
        self.assume_init_mut().clone_from_slice(source);
        self.assume_init_mut()
    }
}

/// A wrapper that is imported under a lower-case name is called as a function is, whose twin is named `twin`.
macro_rules! constructors {
    ($($twins:ident $name:ident)*) => {$(
        #[library($twins)]
        impl<T: Int> $name<T> {
            #[twin_of($name::<T>)]
            fn twin(value: T) -> $name<T> {
                $name(value)
            }
        }
    )*};
}

constructors!(WrappingConstructor Wrapping SaturatingConstructor Saturating);
