//! Code that is bounded by the traits of num-traits.

use ka::prelude::*;
use num_traits::{
    AsPrimitive, Bounded, Float, FloatConst, FromPrimitive, NumCast, One, PrimInt, Signed, ToPrimitive, Zero,
};

#[device]
fn smooth<T: Float + FloatConst>(a: T, b: T) -> [T; 5] {
    let nine = T::from(9).unwrap();
    [
        a.max(b).floor() * nine.sqrt(),
        a.mul_add(T::PI(), T::one()),
        T::epsilon().copysign(b.min(nine)),
        T::neg_infinity(),
        a.fract().abs(),
    ]
}

#[device]
fn signs<T: Float + Signed>(a: T, b: &T) -> (T, T, bool) {
    (a.abs(), Signed::abs(b), b.is_nan() || b.is_negative())
}

#[device]
fn bits<T: PrimInt>(a: T, b: T) -> ([T; 5], u32, Option<T>) {
    (
        [a.rotate_left(3), a.unsigned_shr(2), a.signed_shr(2), a.saturating_add(b), T::max_value() - T::one()],
        (a ^ b).leading_zeros(),
        a.checked_mul(&b),
    )
}

#[device]
fn converted<T: FromPrimitive + NumCast, U: ToPrimitive + AsPrimitive<u8>>(x: U) -> (Option<T>, Option<T>, u8) {
    (T::from(x), x.to_i32().and_then(T::from_i32), x.as_())
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Twice<T>(T, T);

#[device]
impl<T: Zero> std::ops::Add for Twice<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Twice(self.0 + other.0, self.1 + other.1)
    }
}

#[device]
impl<T: Zero> Zero for Twice<T> {
    fn zero() -> Self {
        Twice(Zero::zero(), T::zero())
    }

    fn is_zero(&self) -> bool {
        self.0.is_zero() && self.1.is_zero()
    }
}

#[device]
fn total<T: Zero + Copy>(items: &[T]) -> (T, bool) {
    let total = items.iter().fold(T::zero(), |sum, &item| sum + item);
    (total, total.is_zero())
}

differential! {
    float_bounds_hold_for_primitives(a: f32, b: f32) {
        functions -> [f32; 5] = smooth(a, b).map(|x| x + 0.0);
        both_bounds -> (f32, f32, bool) = signs(a, &b);
        narrowed -> (Option<i8>, Option<i8>, u8) = converted(a);
        users_type -> (Twice<f32>, bool) = total(&[Twice(a, b), Twice(-a, 0.0)]);
        on_primitives -> [f32; 3] = [f32::zero() + f32::one(), <f32 as Bounded>::max_value(), f32::from_u32(a as u32).unwrap()];
        behind_a_reference -> f32 = {
            let x = &mut { a };
            x.abs().max(1.0) + x.signum()
        };
    }

    integer_bounds_hold_for_primitives(a: i16, b: u32) {
        signed -> ([i16; 5], u32, Option<i16>) = bits(a, b as i16);
        unsigned -> ([u32; 5], u32, Option<u32>) = bits(a as u32, b);
        narrowed -> (Option<u16>, Option<u16>, u8) = converted(a);
        widened -> (Option<f32>, Option<f32>, u8) = converted(b);
    }
}

mod own_trait {
    /// It has the name and the function of num-traits' own.
    #[ka::device]
    trait Zero {
        fn zero() -> Self;
    }

    #[ka::device]
    impl Zero for u32 {
        fn zero() -> u32 {
            7
        }
    }

    differential! {
        a_users_zero_is_not_that_of_num_traits(a: u32, b: bool) {
            own -> u32 = a ^ u32::zero();
        }
    }
}
