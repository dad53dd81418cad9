//! `+ - * /` and negation, which make lazy expressions.

use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::algorithms::mapped;
use crate::array::{Broadcasts, Rank};
use crate::storage::Input;
use crate::{Array, DeviceType, Lazy, View, ViewMut, bf16, f16, op};

/// The right operand of an operator, which lasts for `'a`.
#[diagnostic::on_unimplemented(
    message = "an array cannot be combined with a `{Self}`",
    note = "use a reference to an array, a view, a lazy expression or a device type"
)]
pub trait Term<'a> {
    type Element: DeviceType;
    type Rank;

    /// A scalar takes the device and the shape of the other operand.
    fn beside(self, other: &Input) -> Input;
}

#[diagnostic::do_not_recommend]
impl<T: DeviceType> Term<'_> for T {
    type Element = T;
    type Rank = ();

    fn beside(self, other: &Input) -> Input {
        let scalar = self;
        mapped(&Input::indices(other.device(), other.shape()), op!(|_: usize| scalar))
    }
}

macro_rules! operations {
    ($($trait:ident $name:ident $symbol:tt)*) => {$(
        fn $name<T: DeviceType + $trait<U, Output: DeviceType>, U: DeviceType>(left: &Input, right: &Input) -> Input {
            let pairs = left.broadcast_beside(right, concat!("`", stringify!($symbol), "`"));
            mapped(&pairs, op!(|(left, right): (T, U)| left $symbol right))
        }
    )*};
}

operations!(Add add + Sub sub - Mul mul * Div div /);

fn negate<T: DeviceType + Neg<Output: DeviceType>>(input: &Input) -> Input {
    mapped(input, op!(|element: T| -element))
}

/// `$array` is a type that borrows its elements for `'a`.
macro_rules! operators {
    ($element:ident, $($array:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, $element: DeviceType, const N: usize> Term<'a> for $array {
            type Element = $element;
            type Rank = Rank<N>;

            fn beside(self, _: &Input) -> Input {
                self.input.clone()
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a, $element: DeviceType + Neg<Output: DeviceType>, const N: usize> Neg for $array {
            type Output = Lazy<'a, $element::Output, N>;

            fn neg(self) -> Self::Output {
                Lazy::new(negate::<$element>(&self.input))
            }
        }

        operators!(@binary $element, $array, Add add Sub sub Mul mul Div div);
    )*};
    (@binary $element:ident, $array:ty, $($trait:ident $name:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, $element, R: Term<'a>, const N: usize> $trait<R> for $array
        where
            $element: DeviceType + $trait<R::Element, Output: DeviceType>,
            Rank<N>: Broadcasts<R::Rank>,
        {
            type Output = <Rank<N> as Broadcasts<R::Rank>>::Lazy<'a, $element::Output>;

            fn $name(self, right: R) -> Self::Output {
                Rank::<N>::__lazy($name::<$element, R::Element>(&self.input, &right.beside(&self.input)))
            }
        }
    )*};
}

operators!(T, &'a Array<T, N>, View<'a, T, N>, &View<'a, T, N>, &'a ViewMut<'_, T, N>, Lazy<'a, T, N>, &Lazy<'a, T, N>);

/// Rust's rules on `impl`s allow a scalar on the left only for types that are named.
macro_rules! scalars_on_the_left {
    ($($scalar:ident)*) => {$(
        scalars_on_the_left!(@each $scalar, &'a Array<$scalar, N>, View<'a, $scalar, N>, &View<'a, $scalar, N>);
        scalars_on_the_left!(@each $scalar, &'a ViewMut<'_, $scalar, N>, Lazy<'a, $scalar, N>, &Lazy<'a, $scalar, N>);
    )*};
    (@each $scalar:ident, $($array:ty),*) => {$(
        scalars_on_the_left!(@binary $scalar, $array, Add add Sub sub Mul mul Div div);
    )*};
    (@binary $scalar:ident, $array:ty, $($trait:ident $name:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, const N: usize> $trait<$array> for $scalar {
            type Output = Lazy<'a, $scalar, N>;

            fn $name(self, right: $array) -> Self::Output {
                Lazy::new($name::<$scalar, $scalar>(&self.beside(&right.input), &right.input))
            }
        }
    )*};
}

scalars_on_the_left!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize bf16 f16 f32 f64);
