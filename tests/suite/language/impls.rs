//! A device uses the `impl` that rustc chooses, or refuses.
#![allow(
    clippy::suspicious_arithmetic_impl,
    clippy::suspicious_op_assign_impl,
    reason = "each `impl` must show which it is"
)]

use std::cmp::{Ordering, Reverse};
use std::ops::{Add, AddAssign, Index, IndexMut, Neg, Not, Sub as Minus};

use ka::prelude::*;

#[device]
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
struct Id(u8);

#[device]
impl PartialEq<u8> for Id {
    fn eq(&self, other: &u8) -> bool {
        self.0 == other / 2
    }
}

#[device]
impl PartialEq<Id> for u8 {
    fn eq(&self, other: &Id) -> bool {
        *self > other.0
    }
}

#[device]
impl PartialEq<&Id> for Id {
    fn eq(&self, other: &&Id) -> bool {
        self.0 < other.0
    }
}

#[device]
impl PartialOrd<u8> for Id {
    fn partial_cmp(&self, other: &u8) -> Option<Ordering> {
        other.partial_cmp(&self.0)
    }
}

#[device]
impl Add for Id {
    type Output = u8;

    fn add(self, other: Self) -> u8 {
        self.0 ^ other.0
    }
}

#[device]
impl<'a> Add<&'a Self> for Id {
    type Output = u8;

    fn add(self, other: &'a Self) -> u8 {
        self.0 & other.0
    }
}

#[device]
impl Add<Id> for &Id {
    type Output = u8;

    #[cfg(any())]
    fn add(self, _: Id) -> u8 {
        0
    }

    #[cfg(not(any()))]
    fn add(self, other: Id) -> u8 {
        self.0 | other.0
    }
}

#[device]
impl Minus<(u8, u8)> for Id {
    type Output = u8;

    fn sub(self, (a, b): (u8, u8)) -> u8 {
        self.0.wrapping_sub(a) ^ b
    }
}

#[device]
impl AddAssign<&Id> for u8 {
    fn add_assign(&mut self, id: &Id) {
        *self ^= id.0;
    }
}

#[device]
impl Not for Id {
    type Output = usize;

    fn not(self) -> usize {
        usize::from(self.0) + 5
    }
}

#[device]
impl Neg for Id {
    type Output = u8;

    fn neg(self) -> u8 {
        1
    }
}

#[device]
impl Neg for &Id {
    type Output = u8;

    fn neg(self) -> u8 {
        self.0
    }
}

#[device]
impl Index<Id> for [u32] {
    type Output = u32;

    fn index(&self, id: Id) -> &u32 {
        &self[usize::from(id.0) % self.len()]
    }
}

#[device]
impl IndexMut<Id> for [u32] {
    fn index_mut(&mut self, id: Id) -> &mut u32 {
        &mut self[usize::from(id.0 % 2)]
    }
}

#[device]
impl Index<&Id> for [u32] {
    type Output = u32;

    fn index(&self, _: &Id) -> &u32 {
        &self[0]
    }
}

#[device]
#[derive(Clone, Copy, Debug)]
struct Two(u8, u8);

#[device]
impl Index<bool> for Two {
    type Output = u8;

    fn index(&self, _: bool) -> &u8 {
        &self.0
    }
}

#[device]
impl Index<bool> for &Two {
    type Output = u8;

    fn index(&self, _: bool) -> &u8 {
        &self.1
    }
}

#[device]
impl From<(u8, u8)> for Two {
    fn from((a, b): (u8, u8)) -> Self {
        Self(b, a)
    }
}

#[device]
impl From<[u8; 3]> for Two {
    fn from(parts: [u8; 3]) -> Self {
        Self(parts[2], parts[0])
    }
}

#[device]
impl From<Id> for Two {
    fn from(id: Id) -> Self {
        Self(id.0, 1)
    }
}

#[device]
impl From<&Id> for Two {
    fn from(id: &Id) -> Self {
        Self(id.0, 2)
    }
}

#[device]
impl From<&mut Id> for Two {
    fn from(id: &mut Id) -> Self {
        id.0 /= 2;
        Self(id.0, 3)
    }
}

#[device]
impl From<Two> for (u8, u8) {
    fn from(two: Two) -> Self {
        (two.1, two.0)
    }
}

/// Counts its clones, and cannot be compared at 7.
#[device]
#[derive(Copy, Debug)]
struct Generation(u8);

#[device]
#[expect(clippy::non_canonical_clone_impl, reason = "the test needs to see each clone")]
impl Clone for Generation {
    fn clone(&self) -> Self {
        assert!(self.0 != 7);
        Self(self.0.wrapping_add(1))
    }
}

#[device]
impl PartialEq for Generation {
    fn eq(&self, other: &Self) -> bool {
        assert!(self.0 != 7);
        self.0 == other.0
    }
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Copied(Generation, u8);

#[device]
#[derive(Clone, Debug)]
#[cfg_attr(not(any()), derive(Copy))]
struct Cloned(Generation);

#[device]
#[derive(Clone, Copy, Debug)]
enum Either<A, B> {
    Left(A),
    Right(B),
}

#[device]
#[derive(Clone, Copy, Debug)]
struct Wrapper<T>(T);

#[device]
impl<T: Copy + Add<Output = T>> Add for &Wrapper<T> {
    type Output = T;

    fn add(self, other: Self) -> T {
        self.0 + other.0
    }
}

mod own {
    #[ka::device]
    pub trait Add {
        fn add(self, other: u8) -> u8;
    }

    #[ka::device]
    impl Add for super::Two {
        fn add(self, other: u8) -> u8 {
            self.0 ^ other
        }
    }

    #[ka::device]
    pub trait Clone {
        fn clone(self) -> u8;
    }

    #[ka::device]
    impl self::Clone for super::Empty {
        fn clone(self) -> u8 {
            4
        }
    }

    #[ka::device]
    pub fn both(two: super::Two, unit: impl Clone) -> u8 {
        two.add(unit.clone())
    }
}

#[device]
fn equal<A: PartialEq<B>, B>(a: A, b: B) -> bool {
    a == b
}

#[device]
fn less<A: PartialOrd<B>, B>(a: A, b: B) -> bool {
    a < b
}

#[device]
fn add<A: Add<B>, B>(a: A, b: B) -> A::Output {
    a + b
}

#[device]
fn subtract<A: Minus<B>, B>(a: A, b: B) -> A::Output {
    a - b
}

#[device]
fn negate<A: Neg>(a: A) -> A::Output {
    -a
}

#[device]
fn convert<A: Into<B>, B>(a: A) -> B {
    a.into()
}

#[device]
fn pick<C: Index<I, Output = T> + ?Sized, I, T: Copy>(items: &C, index: I) -> T {
    items[index]
}

#[device]
fn tick(clock: &mut usize) -> usize {
    *clock += 1;
    *clock
}

#[device]
fn update<T: AddAssign + Copy>(mut items: [T; 3]) -> [T; 3] {
    let old = items;
    let mut clock = 0;
    items[tick(&mut clock)] += old[tick(&mut clock)];
    items
}

differential! {
    comparisons(a: u8, b: u8) {
        other_type -> [bool; 4] = [Id(a) == b, &Id(a) == &b, &a == &Id(b), &&Id(a) != &&b];
        reference_operand -> [bool; 3] = [Id(a) == &Id(b), &Id(a) == &Id(b), &mut Id(a) == &Id(b)];
        generic_equality -> [bool; 4] = [equal(Id(a), b), equal(&Id(a), &b), equal(Id(a), &Id(b)), equal(a, Id(b))];
        generic_order -> [bool; 3] = [less(Id(a), b), less(&Id(a), &b), less(Id(a), Id(b))];
        coerced_operand -> bool = &Partly(a) < &&Partly(b);
        elements -> [bool; 3] = [[Id(a), Id(1)] == [b, 2], [Id(a)][..] == [b], [&Id(a)] == [&b]];
        by_method -> (bool, bool, bool, Option<Ordering>) =
            (Id(a).eq(&b), Id(a).ne(&&Id(b)), Id(a).ge(&b), Id(a).partial_cmp(&b));
        strings -> [bool; 5] = ["a" < "b", "b" <= "a", "ab" > "a", ("x", a) < ("x", b), Reverse("é") < Reverse("z")];
        slices -> (bool, Option<Ordering>) = {
            let left = &[1, a, 3][..usize::from(a % 4)];
            let right = &[1, b, 2][..usize::from(b % 4)];
            (left <= right, (left, 1).partial_cmp(&(right, 0)))
        };
        primitive_fields_first -> bool = Copied(Generation(a), a) == Copied(Generation(b), b);
    }
    operators(a: u8, b: u8) {
        references -> [u8; 3] = [Id(a) + Id(b), Id(a) + &Id(b), &Id(a) + Id(b)];
        generic_references -> [u8; 5] =
            [add(Id(a), Id(b)), add(Id(a), &Id(b)), add(&Id(a), Id(b)), negate(Id(a)), negate(&Id(a))];
        generic_type -> u32 = add(&Wrapper(u32::from(a)), &Wrapper(u32::from(b)));
        renamed_trait -> (u8, u8) = (Id(a) - (b, 1), subtract(Id(a), (2, b)));
        own_traits -> u8 = own::both(Two(a, b), Empty);
        own_mask -> (usize, usize) = (usize::from(a) & !Id(b), usize::from(a) & !&usize::from(b) & 255);
        assign_reference -> u8 = {
            let mut x = a;
            x += &Id(b);
            x
        };
        generic_update -> [u32; 3] = update([1, u32::from(a), u32::from(b)]);
        concrete_update -> [u32; 5] = {
            let old = [1, 20, 300, u32::from(a), u32::from(b)];
            let mut items = old;
            let mut clock = 0;
            items[tick(&mut clock)] += old[tick(&mut clock)];
            items[tick(&mut clock)] += &old[tick(&mut clock)];
            items
        };
        indexed_slice -> ([u32; 3], u32, u32, u32) = {
            let mut items = [5, u32::from(a), 7];
            items[Id(b)] += 1;
            let slice = &mut items[..];
            slice[Id(a)] = 9;
            (items, (&items[1..])[Id(b)], items[&Id(b)], pick(&items[..], Id(a)))
        };
        indexed_reference -> [u8; 5] = {
            let mut two = Two(a, b);
            [two[true], (&two)[true], (&&two)[true], (&mut two)[true], pick(&&two, true)]
        };
        conversions -> [Two; 5] =
            [(a, b).into(), Two::from([a, 1, b]), convert((a, b)), convert([a, b, 2]), [(a, b)].map(Two::from)[0]];
        core_conversions -> (Option<Id>, [u8; 2], Id) = (Id(a).into(), (a, b).into(), convert(Id(b)));
        converted_references -> ([Two; 4], Id, (u8, u8)) = {
            let mut id = Id(a);
            ([id.into(), (&id).into(), (&mut id).into(), convert(&id)], id, Two(a, b).into())
        };
    }
    clones(a: u8, b: u8) {
        payload -> Option<Generation> = (a < b).then_some(Generation(a)).clone();
        own_enum -> Either<Generation, (Generation, u8)> =
            if a < b { Either::Left(Generation(a)) } else { Either::Right((Generation(b), a)) }.clone();
        nested -> [Result<[Generation; 1], u8>; 2] = [Ok([Generation(a)]), Err(b)].clone();
        derived -> (Copied, Cloned) = (Copied(Generation(a), b).clone(), Cloned(Generation(b)).clone());
        closure -> Generation = {
            let held = Generation(a);
            let get = move || held;
            get.clone()()
        };
        captured_field -> u8 = {
            let held = Generation(a);
            let get = move || held.0;
            get.clone()()
        };
        iterator -> Option<Generation> = {
            let mut items = [Generation(a), Generation(b)].into_iter();
            items.next();
            items.map(|item| item).clone().next()
        };
    }
}

/// Its `impl`s for references, and its `Ord`, have no device code.
#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
struct Partly(u8);

#[device]
impl Add for Partly {
    type Output = u8;

    fn add(self, _: Self) -> u8 {
        1
    }
}

impl Add<&Partly> for Partly {
    type Output = u8;

    fn add(self, _: &Self) -> u8 {
        2
    }
}

impl PartialEq<u8> for Partly {
    fn eq(&self, _: &u8) -> bool {
        true
    }
}

impl PartialEq<Partly> for &Partly {
    fn eq(&self, _: &Partly) -> bool {
        true
    }
}

#[device]
impl Index<u8> for Partly {
    type Output = u8;

    fn index(&self, _: u8) -> &u8 {
        &self.0
    }
}

impl Index<u8> for &Partly {
    type Output = u8;

    fn index(&self, _: u8) -> &u8 {
        &0
    }
}

#[device]
impl From<Partly> for u8 {
    fn from(_: Partly) -> u8 {
        1
    }
}

impl From<&Partly> for u8 {
    fn from(_: &Partly) -> u8 {
        2
    }
}

#[expect(clippy::derive_ord_xor_partial_ord, reason = "the test needs to tell the two apart")]
impl Ord for Partly {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.cmp(&self.0)
    }

    fn max(self, _: Self) -> Self {
        self
    }
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
struct Ranked<A, B>(A, B);

#[expect(clippy::derive_ord_xor_partial_ord, reason = "the test needs to tell the two apart")]
impl<A: Ord, B: Ord> Ord for Ranked<A, B> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.1.cmp(&other.1)
    }
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
struct Backwards(u8);

#[device]
#[expect(clippy::derive_ord_xor_partial_ord, reason = "the test needs to tell the two apart")]
impl Ord for Backwards {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.cmp(&self.0)
    }
}

#[device]
#[derive(Default)]
struct Guard(u8);

impl Drop for Guard {
    fn drop(&mut self) {
        panic!("dropped");
    }
}

const GUARDED: (u8, Option<Guard>) = (1, Some(Guard(2)));
const UNGUARDED: (u8, Option<Guard>) = (1, None);

#[device]
fn guarded() -> u8 {
    GUARDED.0
}

#[device]
fn unguarded() -> u8 {
    UNGUARDED.0
}

/// Yields nothing, unless it is borrowed.
#[device]
struct Empty;

#[device]
impl Iterator for Empty {
    type Item = u8;

    fn next(&mut self) -> Option<u8> {
        None
    }
}

impl IntoIterator for &Empty {
    type Item = u8;
    type IntoIter = std::ops::Range<u8>;

    fn into_iter(self) -> Self::IntoIter {
        0..3
    }
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: ka::Result<T>, words: &str) {
    let message = result.expect_err(words).to_string();
    assert!(message.contains(words), "`{message}` does not say `{words}`");
}

#[test]
#[expect(clippy::op_ref, reason = "the references choose the `impl`")]
fn an_impl_without_device_code_is_refused_by_name() {
    for device in crate::common::devices() {
        let input = Array::from_slice(&device, &[1u8, 2]).unwrap();
        let run = |op: ka::Op<'_, (u8,), u8>| input.map(op).to_vec();
        assert_refused(run(op!(|x| Partly(x) + &Partly(x))), "Partly> for");
        assert_refused(run(op!(|x| add(Partly(x), &Partly(x)))), "impl Add<&");
        assert_refused(run(op!(|x| u8::from(&Partly(x) == &3))), "`PartialEq` of `Partly`");
        assert_refused(run(op!(|x| u8::from([Partly(x)] == [3]))), "`PartialEq` of `Partly`");
        assert_refused(run(op!(|x| u8::from(&Partly(x) == Partly(3)))), "Partly> for &");
        assert_refused(run(op!(|x| u8::from([&Partly(x)] == [Partly(3)]))), "comparing `[&");
        assert_refused(run(op!(|x| (&Partly(x))[0])), "impl Index<u8> for &");
        assert_refused(run(op!(|x| convert::<_, u8>(&Partly(x)))), "impl From<&");
        assert_refused(run(op!(|x| Partly(x).max(Partly(9)).0)), "`Ord` of `Partly`");
        assert_refused(run(op!(|x| std::cmp::max(Partly(x), Partly(9)).0)), "`Ord` of `Partly`");
        assert_refused(run(op!(|x| (&Empty).into_iter().fold(x, |_, item| item))), "`IntoIterator`");
    }
}

#[test]
fn no_value_with_drop_is_made() {
    for device in crate::common::devices() {
        let input = Array::from_slice(&device, &[1u8, 2]).unwrap();
        let run = |op: ka::Op<'_, (u8,), u8>| input.map(op).to_vec();
        assert_refused(run(op!(|x| Guard(x).0)), "dropped");
        assert_refused(run(op!(|x| x + guarded())), "dropped");
        assert_refused(run(op!(|x| x + Guard::default().0)), "dropped");
        assert_eq!(run(op!(|x| x + unguarded())).unwrap(), [2, 3]);
    }
}

#[test]
fn extrema_use_ord_where_the_host_has_it() {
    for device in crate::common::devices() {
        let values = [3, 9, 1, 4].map(|value| (Backwards(value), 0u8));
        let array = Array::from_slice(&device, &values).unwrap();
        assert_eq!(array.max().unwrap(), values.into_iter().max());
        assert_eq!(array.min().unwrap(), values.into_iter().min());

        assert_refused(Array::from_slice(&device, &[Partly(1), Partly(2)]).unwrap().max(), "`Ord` of `Partly`");
        assert_refused(Array::from_slice(&device, &[Ranked(1u8, 2u16); 2]).unwrap().min(), "`Ord` of `Ranked`");
        // With a float inside, neither type has `Ord`.
        let floats = Array::from_slice(&device, &[Ranked(2.0f32, 1u8), Ranked(1.0, 2)]).unwrap();
        assert_eq!(floats.max().unwrap(), Some(Ranked(2.0, 1)));
    }
}

#[test]
fn an_impl_in_a_function_serves_the_algorithms() {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Product(u32);

    #[device]
    impl Default for Product {
        fn default() -> Self {
            Self(1)
        }
    }

    #[device]
    impl Add for Product {
        type Output = Self;

        #[expect(clippy::suspicious_arithmetic_impl, reason = "the test needs to tell it from the fields' sum")]
        fn add(self, other: Self) -> Self {
            Self(self.0 * other.0)
        }
    }

    for device in crate::common::devices() {
        let array = Array::from_slice(&device, &[2, 3, 7].map(Product)).unwrap();
        assert_eq!(array.sum().unwrap(), Product(42));
    }
}
