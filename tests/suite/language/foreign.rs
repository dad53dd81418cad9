//! What other people's crates use: wide integers, wrappers, and the traits of `core` and of other crates.
#![allow(nonstandard_style, unnecessary_transmutes, clippy::all, reason = "the point is to write each construct out")]

use std::hash::{Hash, Hasher};
use std::iter::{Product, Sum};
use std::marker::PhantomData;
use std::mem::{MaybeUninit, transmute};
use std::num::{NonZero, Saturating, Wrapping};
use std::ops::{Add, Deref, DerefMut, Mul, Neg};

use ka::prelude::*;

#[device]
fn wide(a: u64, b: i64) -> (u128, i128) {
    (u128::from(a) << (b & 63) ^ b as u128 >> 70, i128::from(b) << (a % 65) ^ i128::from(a as u32))
}

differential! {
    wide_integers_compute_as_on_the_host(a: u64, b: i64) {
        product -> (u64, u64, i128) = {
            let product = a as u128 * (b as u64) as u128;
            (product as u64, (product >> 64) as u64, i128::from(b) * i128::from(a as i64))
        };
        checked -> (Option<u128>, Option<i128>, Option<i128>, (u128, bool), i128) = {
            let (x, y) = wide(a, b);
            (x.checked_add(y as u128), y.checked_sub(x as i128), y.checked_mul(b.into()), x.overflowing_mul(x), y.saturating_add(y))
        };
        divided -> (u128, i128, i128) = {
            let (x, y) = wide(a, b);
            (x / u128::from(a), y % (x as i128 >> 9), y.div_euclid(b.into()))
        };
        bits -> ([u32; 3], [u128; 3], std::cmp::Ordering, bool) = {
            let (x, y) = wide(a, b);
            ([x.count_ones(), x.leading_zeros(), y.trailing_zeros()], [x.rotate_left(b as u32), x.swap_bytes(), (y >> (a % 128)) as u128], y.cmp(&(x as i128)), matches!(y, -5..=99))
        };
        converted -> (f32, f32, i128, Option<u32>, i8) = {
            let (x, y) = wide(a, b);
            (x as f32, y as f32, (b as f32 * 1e20) as i128, u32::try_from(y).ok(), y as i8)
        };
    }

    wrappers_compute_as_on_the_host(a: u32, b: i16) {
        wrapping -> (u32, i16) = {
            let mut x = Wrapping(a) * Wrapping(0x9e37_79b9) + Wrapping(b as u32);
            x ^= x >> 45;
            x -= 7;
            (x.0, (Saturating(b) * Saturating(300) - Saturating(a as i16)).0)
        };
        non_zero -> (Option<u32>, u32) = (NonZero::new(a).map(|a| a.get() + a.trailing_zeros() / 32), 1000 / NonZero::new(b as u32).unwrap());
        uninitialized -> [u32; 2] = {
            let mut slots = [MaybeUninit::<u32>::uninit(); 2];
            slots[0].write(a);
            slots[1..].write_copy_of_slice(&[b as u32]);
            slots[..1].write_clone_of_slice(&[!a]);
            // SAFETY: both have been written.
            unsafe { [slots[0].assume_init(), slots[1].assume_init()] }
        };
        // SAFETY: any bits are valid for these types.
        transmuted -> ([u8; 4], u32) = unsafe { (transmute::<u32, [u8; 4]>(a), transmute::<[i16; 2], u32>([b, 3])) };
        marked -> u32 = Length::<&u8>::new(a).value ^ size_of::<Length<u64>>() as u32;
        characters -> u32 = ('a'..=(b'a' + a as u8 % 20) as char).rev().fold(0, |sum, c| sum * 2 + c as u32);
    }
}

#[device]
struct Length<Unit> {
    value: u32,
    unit: PhantomData<Unit>,
}

#[device]
impl<Unit> Length<Unit> {
    fn new(value: u32) -> Self {
        Self { value, unit: PhantomData }
    }
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
struct Pair<T>([T; 2]);

#[device]
impl<T> Deref for Pair<T> {
    type Target = [T; 2];

    fn deref(&self) -> &[T; 2] {
        &self.0
    }
}

#[device]
impl<T> DerefMut for Pair<T> {
    fn deref_mut(&mut self) -> &mut [T; 2] {
        &mut self.0
    }
}

#[device]
impl<T> IntoIterator for Pair<T> {
    type Item = T;
    type IntoIter = std::iter::Rev<std::array::IntoIter<T, 2>>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter().rev()
    }
}

#[device]
impl<T: Copy + Add<Output = T>> Add for Pair<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Pair([self[0].add(other[0]), Add::add(self[1], other[1])])
    }
}

#[device]
impl Sum for Pair<u16> {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        items.fold(Pair([0, 1]), Add::add)
    }
}

#[device]
impl Product<u8> for Pair<u16> {
    fn product<I: Iterator<Item = u8>>(items: I) -> Self {
        items.fold(Pair([1, 0]), |pair, item| Pair([pair[0].wrapping_mul(item.into()), pair[1] + 1]))
    }
}

#[device]
impl Into<u32> for Pair<u16> {
    fn into(self) -> u32 {
        u32::from(self[0]) << 16 | u32::from(self[1])
    }
}

#[device]
impl AsRef<[u16]> for Pair<u16> {
    fn as_ref(&self) -> &[u16] {
        &self.0[1..]
    }
}

#[device]
#[derive(Debug)]
struct TooLarge {
    #[expect(dead_code, reason = "a device can only pass it on")]
    part: &'static str,
    by: u16,
}

#[device]
#[derive(Debug)]
enum Failure {
    Range(TooLarge),
    Odd,
}

#[device]
impl From<TooLarge> for Failure {
    fn from(error: TooLarge) -> Self {
        Failure::Range(error)
    }
}

#[device]
impl TryFrom<Pair<u16>> for Pair<u8> {
    type Error = TooLarge;

    fn try_from(pair: Pair<u16>) -> Result<Self, TooLarge> {
        let narrow = |part, x: u16| u8::try_from(x).map_err(|_| TooLarge { part, by: x - 255 });
        Ok(Pair([narrow("first", pair[0])?, narrow("second", pair[1])?]))
    }
}

#[device]
fn even(pair: Pair<u16>) -> Result<u8, Failure> {
    let pair: Pair<u8> = pair.try_into()?;
    if pair[0] % 2 == 0 { Ok(pair[1]) } else { Err(Failure::Odd) }
}

#[device]
struct Fnv(u32);

#[device]
impl Hasher for Fnv {
    fn finish(&self) -> u64 {
        self.0.into()
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.0 = (self.0 ^ u32::from(byte)).wrapping_mul(16_777_619));
        self.0 ^= 1;
    }
}

#[device]
fn hashed<T: Hash + ?Sized>(value: &T) -> u32 {
    let mut hasher = Fnv(2_166_136_261);
    value.hash(&mut hasher);
    hasher.write_u16(7);
    hasher.finish() as u32
}

/// Stands for a trait of another crate.
trait Source {
    fn draw(&mut self) -> u16;
}

#[device]
impl Source for Fnv {
    fn draw(&mut self) -> u16 {
        self.write(b"x");
        (self.0 >> 8) as u16
    }
}

#[device]
trait Measured {
    fn measure(&self) -> usize;
}

#[device]
impl<T> Measured for [T] {
    fn measure(&self) -> usize {
        self.len() * 3
    }
}

#[device]
fn twice<T: Copy + Add<Output = T>>(x: T) -> T {
    x + x
}

#[device]
fn u32(x: u16) -> u32 {
    u32::from(x) + 1
}

#[device]
fn Gamma(x: u16) -> u16 {
    fn halved(x: u16) -> u16 {
        x / 2
    }
    fn quarter(x: u16) -> u16 {
        halved(halved(x))
    }
    const fn on_the_host() -> u16 {
        std::ptr::null::<u8>().is_null() as u16
    }
    quarter(x) + const { on_the_host() }
}

const STEPS: &[(u16, &[u8], &str)] = &[(2, &[1], "low"), (40, &[2, 3, 5], "middle"), (u16::MAX, &[], "high")];
const NAMES: [Option<&str>; 2] = [None, Some("one")];

differential! {
    traits_of_core_run_for_users_types(a: u16, b: u16) {
        dereferenced -> (Pair<u16>, usize) = {
            let mut pair = Pair([a, b]);
            pair.swap(0, usize::from(a % 2));
            pair[1] /= 2;
            (pair, pair.len())
        };
        iterated -> u32 = {
            let mut digits = 0;
            for part in Pair([a, b]) {
                digits = digits * 3 + u32::from(part);
            }
            digits
        };
        folded -> [Pair<u16>; 2] = [[a, b].map(|x| Pair([x / 2, x % 9])).into_iter().sum(), [a as u8, b as u8].into_iter().product()];
        converted -> (u32, u16) = (Pair([a, b]).into(), AsRef::<[u16]>::as_ref(&Pair([a, b]))[0]);
        attempted -> Result<u8, u16> = even(Pair([a, b])).map_err(|failure| if let Failure::Range(TooLarge { by, .. }) = failure { by } else { 0 });
        hashes -> [u32; 4] = [hashed(&Pair([a, b])), hashed(&(a, Some(b as u8), a < b)), hashed(&[a, b][..usize::from(a % 3)]), hashed("text")];
        empty_hash -> u32 = hashed(&[a, b][2..]);
        of_another_crate -> (u16, u16) = {
            let mut source = Fnv(a.into());
            (source.draw(), source.draw())
        };
        by_its_types_path -> u16 = Fnv::draw(&mut Fnv(b.into()));
        without_a_size -> usize = [a, b, a][usize::from(b % 3)..].measure();
        through_a_bound -> Pair<u16> = twice(Pair([a / 2, b]));
        by_name -> (u16, i32) = ([a % 99, b % 99].into_iter().fold(1, Mul::mul), i32::from(a).neg());
        any_name -> (u32, u16) = (u32(a), Gamma(b));
        tables -> (u32, bool) = {
            let &(_, factors, _) = STEPS.iter().find(|step| a <= step.0).unwrap();
            (factors.iter().map(|&factor| u32::from(b) * u32::from(factor)).sum(), NAMES[usize::from(b % 2)].is_some() && STEPS[1].2.len() == 6)
        };
        named_in_a_loop -> u16 = {
            let mut outcome: Result<u16, &str> = Err("none");
            for step in 0..a % 5 {
                outcome = if step == b { Ok(step) } else if step > b { Err("past") } else { outcome };
            }
            outcome.unwrap_or(99)
        };
    }
}

#[test]
fn a_string_that_depends_on_a_condition_cannot_be_read() {
    let after_a_loop = op!(|x: u32| {
        let mut name = "one";
        let mut count = 0;
        for _ in 0..x {
            count += name.len() as u32;
            name = "three";
        }
        count
    });
    let reads = [
        op!(|x| if x > 1 { "a" } else { "bc" }.len() as u32),
        op!(|x| u32::from(["a", "b"][x as usize % 2] == "a")),
        op!(|x| u32::from(matches!(if x > 1 { "a" } else { "b" }, "a"))),
        after_a_loop,
    ];
    for device in crate::common::devices() {
        let input = Array::from_slice(&device, &[1u32, 2, 3]).unwrap();
        for read in &reads {
            let message = input.map(read.clone()).to_vec().unwrap_err().to_string();
            assert!(message.contains("run-time condition") && message.contains("foreign.rs"), "{message}");
        }
    }
}

#[device]
#[derive(Clone, Copy)]
struct Scaled<T>(T);

#[device]
impl<T: Add<Output = T>> Add for Scaled<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Scaled(self.0 + other.0)
    }
}

differential! {
    a_generic_operator_can_hold_its_own_kind(a: f32, b: i64) {
        nested -> f32 = twice(Scaled(Scaled(a))).0.0;
        negative_patterns -> (bool, bool) = (matches!(b, -7 | -2..=1), matches!(b as i8, -128..=-2));
    }
}

#[device]
#[derive(Clone, Copy)]
struct u16x2(u16, u16);

mod by_width {
    pub mod u16 {
        #[ka::device]
        pub fn inverted(x: u16) -> u16 {
            !x
        }
    }
}

use std::num::Wrapping as w;

differential! {
    names_need_not_follow_the_conventions(a: u16, b: u16) {
        lower_case_struct -> (u16, u16) = {
            let u16x2(first, second) = u16x2(b, a);
            (first, second)
        };
        lower_case_import -> u16 = (w(a) * w(b)).0;
        module_named_as_a_number -> u16 = by_width::u16::inverted(a);
    }
}

#[test]
fn an_operands_type_can_be_inferred_late() -> ka::Result<()> {
    for device in crate::common::devices() {
        let x = Array::from_slice(&device, &[1.5f32, 2.0])?;
        let mut y = Array::zeros(&device, 2)?;
        foreachindex!(2, |i| y[i] += x[i])?;
        let y: Array<f32> = y;
        assert_eq!(y.to_vec()?, [1.5, 2.0]);
    }
    Ok(())
}
