//! A name means on a device what rustc takes it to mean, or the kernel is refused.
#![allow(
    nonstandard_style,
    unused_imports,
    unused_labels,
    unused_braces,
    clippy::all,
    reason = "the names are odd on purpose"
)]

use std::ops::Deref;

use ka::prelude::*;

use crate::common::devices;

/// Checks that the first launch of each `op!` is refused, at this file and in these words.
macro_rules! refused {
    ($($op:expr => $words:literal;)*) => {
        for device in devices() {
            let input = Array::from_slice(&device, &[1u32, 2, 3]).unwrap();
            $(
                let message = input.map($op).to_vec().expect_err(stringify!($op)).to_string();
                assert!(message.contains($words) && message.contains("names.rs"), "{}: {message}", stringify!($op));
            )*
        }
    };
}

#[device]
#[derive(Clone, Copy, Debug, Default)]
struct Rad(u32);

#[device]
impl Rad {
    fn Deg(x: u32) -> Self {
        Self(x.wrapping_mul(10))
    }

    fn Count(x: u32, y: u32) -> u32 {
        x ^ y
    }
}

impl Rad {
    fn Turns(x: u32) -> Self {
        Self(x * 360)
    }

    fn default() -> Self {
        Self(7)
    }

    fn from(x: u32) -> Self {
        Self(x + 7)
    }
}

#[device]
impl From<u32> for Rad {
    fn from(x: u32) -> Self {
        Self(x)
    }
}

#[device]
#[derive(Clone, Copy, Debug)]
enum Side<T> {
    Left(T),
    Right(T),
}

#[device]
impl<T> Side<T> {
    fn Flipped(value: T) -> Self {
        Self::Right(value)
    }
}

#[device]
fn twice(x: u32) -> u32 {
    x.wrapping_mul(2)
}

#[device]
fn adder<T: Into<u32> + Copy + 'static>(amount: T) -> impl Fn(u32) -> u32 {
    move |x| x.wrapping_add(amount.into())
}

#[device]
fn apply<const N: usize>(f: impl Fn(u32) -> u32, x: u32) -> [u32; N] {
    [f(x); N]
}

#[device]
trait Measure {
    fn unit() -> u32 {
        1
    }

    fn measure(&self) -> u32;
}

#[device]
impl<T: Copy + Default> Measure for T {
    fn measure(&self) -> u32 {
        T::unit()
    }
}

impl Rad {
    fn unit() -> u32 {
        9
    }
}

type Borrowed<'a> = &'a u32;

#[device]
fn through_alias(x: Borrowed<'_>) -> Option<u32> {
    Some(x).copied()
}

#[device]
fn shorten<'a>(x: &&'a u32) -> &'a u32 {
    x
}

macro_rules! with_own_closure {
    ($name:ident, $x:ident, $body:expr) => {
        #[device]
        fn $name($x: u32) -> u32 {
            let twice = |value: u32| value ^ 100;
            twice($body)
        }
    };
}

with_own_closure!(beside_a_closure, x, twice(x));

macro_rules! with_own_label {
    ($name:ident, $count:ident, $label:tt, $jump:expr) => {
        #[device]
        fn $name(x: u32) -> u32 {
            let mut $count = x % 7;
            $label: for _ in 0..3 {
                'outer: for _ in 0..3 {
                    $count += 1;
                    if $count % 2 == 0 {
                        $jump;
                    }
                    if $count % 5 == 0 {
                        break 'outer;
                    }
                }
                $count += 100;
            }
            $count
        }
    };
}

with_own_label!(beside_a_label, count, 'outer, break 'outer);

#[device]
#[derive(Clone, Copy)]
struct Partial {
    #[cfg(any())]
    gone: u32,
    #[cfg(test)]
    kept: u32,
    #[cfg(not(test))]
    other: u32,
}

#[device]
fn second(#[cfg(not(test))] first: u32, #[cfg(test)] x: u32) -> u32 {
    x
}

differential! {
    capitals_do_not_make_constructors(a: u32, b: u32) {
        function -> Rad = Rad::Deg(a);
        other_result -> u32 = Rad::Count(a, b);
        generic -> [Side<u32>; 3] = [Side::Left(a), Side::Flipped(b), <Side<u32>>::Right(a)];
        with_arguments -> Option<u32> = Option::Some::<u32>(a);
        renamed_value -> Option<Side<u32>> = { use Side::{Left as Right, Right as Left}; Some(a).map(Left) };
        values -> Option<Result<Rad, u8>> = Some(a).map(Rad).map(Ok);
    }

    paths_find_their_own_twins(a: u32, b: u32) {
        opaque -> u32 = adder(3u8)(a);
        inferred -> [u32; 2] = apply(twice, a);
        by_trait -> [u32; 3] = [Ord::max(a, b), Measure::measure(&a), <Rad as Measure>::unit()];
        by_result -> [Rad; 3] = [Default::default(), <Rad as Default>::default(), From::from(a)];
        closure_of_macro -> u32 = beside_a_closure(a);
        label_of_macro -> u32 = beside_a_label(a);
        untyped_index -> [i32; 2] = { let v = [a as i32 / 2, -3]; std::array::from_fn(|k| v[k].abs()) };
        own_min -> u32 = { #[device] fn min(a: u32, b: u32) -> u32 { a ^ b } min(a, b) };
        panic_of_core -> u32 = { use core::panic; if a == 3 { panic!("three") } a };
    }

    references_are_coerced_by_type(a: u32, b: u32) {
        parameter -> Option<u32> = through_alias(&&&a);
        local -> bool = { let r: Borrowed<'_> = &&a; [r].contains(&&b) };
        result -> Option<u32> = Some(shorten(&&a)).copied();
    }

    conditions_are_rustcs(a: u32, b: u32) {
        element -> u32 = [#[cfg(any())] a, b][0];
        in_tuple -> u32 = (#[cfg(not(test))] a, #[cfg(test)] b, 0).0;
        argument -> u32 = second(#[cfg(not(test))] a, b).max(#[cfg(false)] b, 5);
        field -> u32 = { let Partial { #[cfg(any())] gone, kept } = Partial { #[cfg(any())] kept: a, kept: b }; kept };
        parameter_of_closure -> u32 = (|#[cfg(not(test))] x: u32, y: u32| y)(a);
        statement -> u32 = { let x = a; #[cfg(not(test))] let x = b; #[cfg(test)] { x } #[cfg(not(test))] { 0 } };
        arm -> u32 = match a { #[cfg(not(test))] 1 => 5, #[cfg(all(test, true))] 2 => 6, _ => b };
        indirect -> u32 = [#[cfg_attr(test, cfg(any()))] a, #[cfg_attr(not(test), cfg(any()))] b, 0][0];
        in_macro -> bool = matches!([#[cfg(not(test))] a, b][0], 1 | 2);
    }

    a_cast_types_the_literal_that_ends_a_block(a: u32, b: u32) {
        after_statement -> u64 = { let mut n = a; ({ n ^= 1; 0xFFFF_FFFF } as u64) ^ n as u64 };
        inverted -> u64 = !{ let _ = a; 0 } as u64 >> 1;
        nested -> u64 = ({ let _ = a; { let _ = b; !(0x8000_0000) } }) as u64;
        labelled -> u64 = ('value: { if a > b { break 'value 0xFFFF_FFFE; } 1 }) as u64;
        to_float -> f32 = ({ let _ = a; 3 }) as f32 + { let _ = a; 1.00000005960464478 } as f32;
        to_char -> u32 = ({ let _ = a; 200 }) as char as u32;
        of_const -> u64 = (const { 0xFFFF_FFFF }) as u64;
    }
}

#[test]
fn a_condition_in_an_operator_is_rustcs() -> ka::Result<()> {
    let (kept, dropped) = (10u32, 20u32);
    for device in devices() {
        let input = Array::from_slice(&device, &[1u32, 2])?;
        assert_eq!(
            input
                .map(op!(|x| x + [
                    #[cfg(not(test))]
                    dropped,
                    kept
                ][0]))
                .to_vec()?,
            [11, 12]
        );
    }
    assert_ne!(kept, dropped);
    Ok(())
}

mod library {
    #[ka::device]
    pub fn scale(x: u32) -> u32 {
        2 * x
    }

    #[ka::device]
    pub fn same<T>(x: T) -> T {
        x
    }
}

use library::*;

fn scale(x: u32) -> u32 {
    100 * x
}

fn same<T: Default>(_: T) -> T {
    T::default()
}

fn max(a: u32, _: u32) -> u32 {
    a
}

fn local_index() -> usize {
    5
}

#[test]
fn a_plain_function_does_not_get_the_twin_of_the_one_that_it_hides() {
    refused! {
        op!(|x| scale(x)) => "::scale`";
        op!(|x| Some(x).map(self::scale)) => "::scale`";
        op!(|x| same(x)) => "::same<u32>`";
        op!(|x| max(x, 2)) => "::max`";
        op!(|_| local_index()) => "::local_index`";
        op!(|_| Rad::default()) => "Rad::default`";
        op!(|x| Rad::from(x)) => "Rad::from`";
        op!(|_| Rad::unit()) => "Rad::unit`";
        op!(|x| Rad::Turns(x)) => "Rad::Turns`";
        op!(|x| Some(x).map(Rad::Deg)) => "`Deg` is no constructor";
    }
}

#[device]
#[derive(Clone, Copy)]
struct Wrapper<T>(T);

impl<T: Copy> Deref for Wrapper<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

#[device]
fn degrees(angle: &Rad) -> u32 {
    angle.0
}

#[device]
fn unwrapped(wrapper: &Wrapper<(u32,)>) -> &(u32,) {
    wrapper
}

#[test]
fn deref_is_refused_wherever_rust_would_call_it() {
    refused! {
        op!(|_| Wrapper(None::<u32>).is_some()) => "`Deref` of `Wrapper`";
        op!(|x| (&Wrapper(Some(x))).unwrap_or(0)) => "`Deref` of `Wrapper`";
        op!(|x| Wrapper(x).pow(2)) => "`Deref` of `Wrapper`";
        op!(|x| Wrapper([x; 3]).len()) => "`Deref` of `Wrapper`";
        op!(|x| { let w = Wrapper(Rad(x)); degrees(&w) }) => "`Deref` of `Wrapper`";
        op!(|x| { let w = Wrapper(Rad(x)); let angle: &Rad = &w; angle.0 }) => "`Deref` of `Wrapper`";
        op!(|x| unwrapped(&Wrapper((x,))).0) => "`Deref` of `Wrapper`";
        op!(|x| (&Wrapper((x,)) as &(u32,)).0) => "`Deref` of `Wrapper`";
        op!(|x| { let w = Wrapper((x,)); let r = &w; let f = || -> &(u32,) { r }; f().0 }) => "`Deref` of `Wrapper`";
        op!(|x| { let w = Wrapper(Rad(x)); let some: Option<&Rad> = Some(&w); some.unwrap().0 }) => "`Deref` of `Wrapper`";
        op!(|x| { let w = &Wrapper(Rad(x)); let pair: (&Rad, u8) = (w, 1); pair.0.0 }) => "`Deref` of `Wrapper`";
        op!(|x| { let w = &Wrapper(Rad(x)); let r: &Rad; r = w; r.0 }) => "`Deref` of `Wrapper`";
        op!(|x| { let w = Wrapper(Rad(x)); None::<&Rad>.unwrap_or(&w).0 }) => "`Deref` of `Wrapper`";
        op!(|x| { let w = Wrapper(Wrapper(x)); let inner: &Wrapper<u32> = &w; inner.0 }) => "`Deref` of `Wrapper`";
        op!(|x| { let w = Wrapper(Rad(x)); let r = if x > 1 { &Rad(0) } else { &w }; r.0 }) => "`Deref` from or to `Rad`";
        op!(|x| { let w = Wrapper(Rad(x)); [&Rad(0), &w][1].0 }) => "`Deref` from or to `Rad`";
    }
}

macro_rules! sum_of_arrays {
    ($name:ident: $($array:ident = $value:literal),*) => {
        #[kernel(workgroup = 1)]
        fn $name(out: &mut [[u32; 2]]) {
            let make = || shared::<u32, 4>();
            let mut sums = [0; 2];
            $(let $array = (shared::<u32, 4>(), make());)*
            $($array.0[0] = $value; $array.1[0] = 2 * $value;)*
            $(sums[0] += $array.0[0]; sums[1] += $array.1[0];)*
            out[0] = sums;
        }
    };
}

sum_of_arrays!(two_arrays: first = 1, second = 20);

#[test]
fn each_call_that_a_macro_writes_has_its_own_shared_memory() -> ka::Result<()> {
    for device in devices() {
        let mut out = Array::zeros(&device, 1)?;
        two_arrays(&mut out).launch(1)?;
        assert_eq!(out.to_vec()?, [[21, 42]]);
    }
    Ok(())
}

/// `Option` has an inherent `as_pin_ref`, which a device lacks.
#[device]
trait Rival: Sized {
    fn halved(self) -> u32;

    fn as_pin_ref(&self) -> u32 {
        3
    }
}

#[device]
impl Rival for u32 {
    fn halved(self) -> u32 {
        self / 2
    }
}

#[device]
impl<T> Rival for Option<T> {
    fn halved(self) -> u32 {
        1
    }
}

#[device]
trait Letters {
    fn escape_debug(self) -> bool;
}

#[device]
impl Letters for char {
    fn escape_debug(self) -> bool {
        false
    }
}

#[device]
fn through_bound(x: impl Letters) -> bool {
    x.escape_debug()
}

differential! {
    a_hidden_method_is_reached_through_its_trait(a: u32, b: u32) {
        by_bound -> bool = through_bound(a as u8 as char);
        by_path -> bool = Letters::escape_debug(a as u8 as char);
        not_hidden -> u32 = a.as_pin_ref() + Some(b).halved();
    }
}

#[test]
fn a_traits_method_does_not_stand_in_for_an_inherent_one() {
    refused! {
        op!(|x| { let _ = (x as u8 as char).escape_debug(); x }) => "inherent method `escape_debug`";
        op!(|x| { let _ = (&&(x as u8 as char)).escape_debug(); x }) => "inherent method `escape_debug`";
        op!(|x| { let _ = char::escape_debug(x as u8 as char); x }) => "escape_debug`, which cannot run";
        op!(|x| { let _ = Some(x).as_pin_ref(); x }) => "inherent method `as_pin_ref`";
    }
}
