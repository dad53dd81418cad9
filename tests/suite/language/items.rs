//! The less common kinds of item, and items in a block, which hide the variables around it.
#![allow(nonstandard_style, unused_variables, reason = "the items have the names of variables")]

use std::ops::{Mul, Not, Rem, Shl};

use ka::prelude::*;

use crate::common::devices;

mod mixing {
    #[ka::device]
    pub fn mix(x: u32) -> u32 {
        x ^ 0x55
    }
}

use mixing::*;

#[device]
fn hides_its_parameter(step: u32) -> u32 {
    const step: u32 = 5;
    step
}

#[device]
extern "C" fn with_c_abi(x: u32, y: &u32) -> u32 {
    x ^ *y
}

macro_rules! many_arguments {
    ($($name:ident)*) => {
        #[device]
        #[allow(clippy::too_many_arguments)]
        fn many<T: Into<u32>>(first: T, $($name: u32),*) -> u32 {
            first.into() $(^ $name)*
        }

        #[device]
        fn call_many(x: u32) -> u32 {
            let mut next = x;
            $(next = next.wrapping_mul(3); let $name = next;)*
            many(7u8, $($name),*)
        }
    };
}

many_arguments!(a b c d e f g h i j k l m n o p q r s t u v w y z aa ab ac ad ae af ag ah ai aj);

#[device]
#[derive(Clone)]
struct Table([u32; 3]);

impl Drop for Table {
    fn drop(&mut self) {}
}

static TABLE: Table = Table([4, 5, 6]);

#[device]
#[derive(Clone, Copy, Debug, Default)]
enum Mode {
    Fast(u32),
    #[default]
    Idle,
}

#[device]
#[derive(Clone, Copy)]
struct Lanes<const N: usize>([u32; N]);

#[device]
impl<const N: usize> Not for &Lanes<N> {
    type Output = u32;

    fn not(self) -> u32 {
        !self.0[N - 1]
    }
}

#[device]
#[derive(Clone, Copy)]
struct Scaled<T>(T);

#[device]
impl<T: Copy + Rem<Output = T>> Rem for &Scaled<T> {
    type Output = T;

    fn rem(self, other: Self) -> T {
        self.0 % other.0
    }
}

#[device]
impl<T: Copy + Mul<Output = T>> Mul<T> for &Scaled<T> {
    type Output = T;

    fn mul(self, factor: T) -> T {
        self.0 * factor
    }
}

#[device]
#[allow(clippy::suspicious_arithmetic_impl)]
impl Shl<u8> for Scaled<u32> {
    type Output = u32;

    fn shl(self, amount: u8) -> u32 {
        self.0 ^ u32::from(amount)
    }
}

#[device]
fn inverse<T: Not>(x: T) -> T::Output {
    !x
}

#[device]
fn remainder<T: Rem>(x: T, y: T) -> T::Output {
    x % y
}

#[device]
fn product<T: Mul<U>, U>(x: T, y: U) -> T::Output {
    x * y
}

macro_rules! many_shifts {
    ($($amount:literal)*) => {
        #[device]
        fn many_shifts(mut x: u32) -> u32 {
            $(x ^= x >> $amount; x ^= &x << $amount;)*
            x >>= 1;
            (Scaled(x) << 200) ^ (1 << 31)
        }
    };
}

many_shifts!(1 2 3 4 5 6 7 8 9 10 11 12 13 14);

/// Has the names of two inherent methods of the numbers.
#[device]
trait Rival: Sized {
    fn count_ones(&self) -> u32 {
        100
    }

    fn leading_zeros(self) -> u32 {
        200
    }
}

#[device]
impl Rival for u32 {}

differential! {
    an_item_hides_a_variable(a: u32, b: u32) {
        function -> [u32; 3] = {
            let f = |x: u32| x / 2;
            let inner = { let early = Some(a).map_or(0, f); #[device] fn f(x: u32) -> u32 { x / 3 } early ^ f(b) };
            [inner, f(a), { #[device] fn f() {} let f = |x: u32| x / 5; f(a) }]
        };
        constant -> [u32; 3] = [{ const a: u32 = 7; a }, { static b: u32 = 8; b }, hides_its_parameter(a)];
        unit_struct -> usize = { #[device] #[derive(Clone, Copy)] struct a; [a].len() };
        import -> [u32; 3] = {
            let f = |x: u32| x / 2;
            let max = |x: u32, _: u32| x;
            [{ use mixing::mix as f; f(a) }, { use std::cmp::max; max(a, b) }, f(max(a, b))]
        };
        module -> [u32; 2] = { let array = [a, b]; { use std::array; array::from_fn(|k| array[1 - k]) } };
        glob -> u32 = { use Mode::*; if let Fast(x) = Fast(a) { x ^ b } else { 0 } };
        over_a_glob -> u32 = { #[device] fn mix(x: u32) -> u32 { x / 7 } mix(a) ^ self::mix(b) };
    }

    uncommon_items(a: u32, b: u32) {
        c_abi -> u32 = with_c_abi(a, &b);
        arguments -> u32 = call_many(a);
        static_with_drop -> u32 = TABLE.0[a as usize % 3];
        default_in_tuple -> (Mode, u32) = { let mut pair = (Mode::Fast(a), b); std::mem::take(&mut pair); pair };
        generic_references -> (u32, u32, f32) =
            (inverse(&Lanes([a, b])), remainder(&Scaled(a), &Scaled(b)), product(&Scaled(a as f32), 0.5));
        shifts -> u32 = many_shifts(a);
        exhausted_range -> (usize, Option<usize>) = {
            let items = [1u32, 2, 3, 4];
            let mut range = (a % 3) as usize..=(b % 5) as usize;
            range.nth(1);
            (items.get(range.clone()).map_or(9, |part| part.len()), Some(items[range].len()))
        };
    }

    a_traits_method_on_a_reference_to_a_number(a: u32, b: u32) {
        by_reference -> [u32; 4] = { let mut c = a; [a.count_ones(), (&a).count_ones(), (&&a).count_ones(), (&mut c).count_ones()] };
        by_value -> [u32; 3] = [a.leading_zeros(), (&a).leading_zeros(), (&&a).leading_zeros()];
    }
}

#[test]
fn an_item_in_an_operator_hides_the_hosts_variable() -> ka::Result<()> {
    let step = 100u32;
    for device in devices() {
        let input = Array::from_slice(&device, &[1u32, 2])?;
        let add = op!(|x: u32| x + step + {
            const step: u32 = 5;
            step
        });
        assert_eq!(input.map(add).to_vec()?, [106, 107]);
        let cloned = input.map(op!(|x| x + TABLE.clone().0[0])).to_vec();
        assert!(cloned.is_err_and(|error| error.to_string().contains("dropped")));
    }
    Ok(())
}
