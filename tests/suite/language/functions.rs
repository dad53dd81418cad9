//! The user's own types, traits, operators, references and closures.

use std::cmp::Ordering;
use std::ops::{Add, AddAssign, Index, IndexMut, Mul, Neg};

use ka::prelude::*;

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pair<T> {
    pub first: T,
    pub second: T,
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Token {
    End,
    Number(u8),
    Span { from: u8, to: u8 },
}

#[device]
pub fn token(a: u8, b: u8) -> Token {
    match a % 3 {
        0 => Token::End,
        1 => Token::Number(b),
        _ => Token::Span { from: a, to: b },
    }
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Level {
    High = 40,
    Low = -3,
    Next,
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Choice<T, const N: usize> {
    A,
    B([T; N]),
}

#[device]
impl<T: Add<Output = T>> Add for Pair<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Self { first: self.first + other.first, second: self.second + other.second }
    }
}

#[device]
impl AddAssign<i32> for Pair<i32> {
    fn add_assign(&mut self, amount: i32) {
        self.first += amount;
    }
}

#[device]
impl Mul<Pair<i32>> for i32 {
    type Output = Pair<i32>;

    fn mul(self, pair: Pair<i32>) -> Pair<i32> {
        Pair { first: self * pair.first, ..pair }
    }
}

#[device]
impl<T> Neg for &Pair<T>
where
    T: Copy,
{
    type Output = Pair<T>;

    fn neg(self) -> Pair<T> {
        Pair { first: self.second, second: self.first }
    }
}

#[device]
impl<T> Index<bool> for Pair<T> {
    type Output = T;

    fn index(&self, second: bool) -> &T {
        if second { &self.second } else { &self.first }
    }
}

#[device]
impl<T> IndexMut<bool> for Pair<T> {
    fn index_mut(&mut self, second: bool) -> &mut Self::Output {
        if second { &mut self.second } else { &mut self.first }
    }
}

#[device]
impl From<u8> for Pair<i32> {
    fn from(value: u8) -> Self {
        Self::of(value.into(), Self::STEP)
    }
}

#[device]
impl Pair<i32> {
    const STEP: i32 = 3;

    fn of(first: i32, second: i32) -> Self {
        Self { first, second }
    }

    fn larger(&mut self) -> &mut i32 {
        if self.first > self.second { &mut self.first } else { &mut self.second }
    }
}

/// Ordered by its last digit.
#[device]
#[derive(Clone, Copy, Debug)]
struct Digit(u8);

#[device]
impl PartialEq for Digit {
    fn eq(&self, other: &Self) -> bool {
        self.0 % 10 == other.0 % 10
    }
}

#[device]
impl PartialOrd for Digit {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (self.0 != 0).then(|| (self.0 % 10).cmp(&(other.0 % 10)))
    }
}

#[device]
pub trait Measure {
    const UNIT: i32;

    fn size(&self) -> i32;

    fn twice(&self) -> i32 {
        2 * self.size() + Self::UNIT
    }
}

#[device]
impl Measure for Token {
    const UNIT: i32 = 1;

    fn size(&self) -> i32 {
        if let Self::Number(n) = self { (*n).into() } else { -1 }
    }
}

#[device]
impl<T: Measure> Measure for Pair<T> {
    const UNIT: i32 = T::UNIT + 1;

    fn size(&self) -> i32 {
        self.first.size() + self.second.twice()
    }

    fn twice(&self) -> i32 {
        -self.size()
    }
}

/// Has the names of `core`'s methods, and a constant with no bound that says what it is.
#[device]
trait Real: Copy + Mul<Output = Self> {
    const HALF: Self;

    fn sqrt(self) -> Self;
}

#[device]
impl Real for f32 {
    const HALF: Self = 0.5;

    fn sqrt(self) -> Self {
        f32::sqrt(self) + 1.0
    }
}

#[device]
fn half_root<T: Real>(x: T) -> T {
    x.sqrt() * T::HALF
}

#[device]
fn total<T: Add<Output = T> + Copy, const N: usize>(items: [T; N]) -> T {
    items[1..].iter().fold(items[0], |sum, &item| sum + item)
}

#[device]
fn apply_twice(mut f: impl FnMut(u8) -> u8, x: u8) -> u8 {
    let y = f(x);
    f(y)
}

#[device]
fn adder(amount: u8) -> impl Fn(u8) -> u8 {
    move |x| x.wrapping_add(amount)
}

#[device]
fn increment_all(values: &mut [u8]) {
    values.iter_mut().for_each(|value| *value = value.wrapping_add(1));
}

/// Neither `Copy` nor storable.
#[device]
struct Cursor<'a> {
    rest: &'a [u8],
}

#[device]
impl Iterator for Cursor<'_> {
    type Item = u8;

    fn next(&mut self) -> Option<u8> {
        let (first, rest) = self.rest.split_first()?;
        self.rest = rest;
        Some(*first)
    }
}

mod elsewhere {
    #[ka::device]
    pub fn max(a: u8, b: u8) -> u8 {
        if a < 5 {
            return 0;
        }
        a / 2 + b / 2
    }
}

macro_rules! with_own_local {
    ($name:ident, $x:ident, $body:expr) => {
        #[device]
        fn $name($x: u8) -> u8 {
            let x = 1;
            $body ^ x
        }
    };
}

with_own_local!(hygienic, x, x / 2);

differential! {
    types(a: u8, b: u8) {
        enum_element -> Token = token(a, b);
        derived_equality -> (bool, bool) = (token(a, b) == token(b, a), [token(a, 1), Token::End] != [token(b, 1); 2]);
        derived_order -> (Ordering, Token, bool) =
            (token(a, b).cmp(&token(b, a)), token(a, b).max(token(b, a)), (a, token(a, b)) <= (b, Token::Number(3)));
        discriminants -> (i8, bool, i32) = {
            let level = [Level::High, Level::Low, Level::Next][usize::from(a % 3)];
            (level as i8, level < Level::Next, a.cmp(&b) as i32)
        };
        generic_enum -> (Choice<u8, 2>, u8) = {
            let c = if a > b { Choice::B([a, b]) } else { Choice::A };
            (
                c,
                match c {
                    Choice::A => 0,
                    Choice::B([x, _]) => x,
                },
            )
        };
        nested_layout -> (u8, Option<(u64, Pair<u16>)>, [bool; 3]) =
            (a, (a > 2).then(|| (u64::from(a) << 40, Pair { first: b.into(), second: 7 })), [a > b; 3]);
        own_comparison -> (bool, bool, Option<Ordering>) =
            (Digit(a) == Digit(b), Some(Digit(a)) >= Some(Digit(b)), Digit(a).partial_cmp(&Digit(b)));
        defaults -> (Pair<i32>, u8) = {
            let mut x = a;
            (Pair { first: core::mem::take(&mut x).into(), ..Default::default() }, x)
        };
        orderings -> Ordering = a.cmp(&b).reverse().then_with(|| b.cmp(&3));
    }
    calls(a: u8, b: u8) {
        operators -> Pair<i32> = {
            let mut p = Pair::from(a) + 2 * Pair::of(b.into(), 1);
            p += 5;
            -&p
        };
        generic_operator -> (Pair<i32>, u32) = (total([a.into(), b.into(), Pair::of(1, 2)]), total([u32::from(a), 4]));
        indexing -> Pair<u8> = {
            let mut p = Pair { first: a, second: b };
            p[a > b] /= 2;
            p[false] = p[b > 9];
            p
        };
        returned_reference -> Pair<i32> = {
            let mut p = Pair::of(a.into(), b.into());
            *p.larger() += 1000;
            p
        };
        traits -> (i32, i32, i32) = (
            token(a, b).twice(),
            Pair { first: token(a, b), second: token(b, a) }.twice(),
            <Pair<Token> as Measure>::UNIT + Measure::size(&Token::End),
        );
        trait_or_inherent -> (f32, f32) = (f32::from(a).sqrt(), half_root(f32::from(a)));
        closures -> (u8, u32) = {
            let mut calls = 0;
            let y = apply_twice(
                |x| {
                    calls += 1;
                    x ^ b
                },
                a,
            );
            (y, calls)
        };
        returned_closure -> u8 = apply_twice(adder(b), a);
        moved_state -> (u8, u8) = {
            let mut n = a / 2;
            let mut next = move || {
                n += 1;
                n
            };
            next();
            (next(), n)
        };
        function_values -> (u8, u8) = (apply_twice(hygienic, a), [a, b].into_iter().fold(3, u8::max));
        other_module -> u8 = {
            use elsewhere::max as mean;
            mean(a, b) ^ elsewhere::max(b, a) ^ std::cmp::max(a, b)
        };
        sub_slices -> [u8; 4] = {
            let mut v = [a, b, 0, 9];
            let (low, high) = v.split_at_mut(usize::from(a % 6));
            increment_all(if b > 5 { low } else { high });
            v
        };
        either_variable -> (u8, u8) = {
            let mut x = 1;
            let mut y = 2;
            let mut p = &mut x;
            let mut q = &mut y;
            for _ in 0..a % 5 {
                *p += 3;
                core::mem::swap(&mut p, &mut q);
            }
            (x, y)
        };
        best_reference -> u8 = {
            let v = [a, 40, b];
            let mut best = &v[0];
            for x in &v[..usize::from(a % 4)] {
                if x > best {
                    best = x;
                }
            }
            *best
        };
        coercions -> u8 = {
            let r = &&a;
            let s: &u8 = r;
            let v: &[u8] = if a > b { &[1, 2] } else { &[3] };
            *s ^ v.len() as u8 ^ v[0]
        };
        own_iterator -> u32 = {
            let v = [a, b, 3];
            let mut n = 0;
            for x in (Cursor { rest: &v[usize::from(a % 2)..] }) {
                n = n * 7 + u32::from(x);
            }
            n
        };
        slice_equality -> bool = [a, b, 1][..usize::from(a % 3)] == [1, 1, 2][..usize::from(b % 3)];
        from_fn -> [usize; 3] = core::array::from_fn(|i| i * usize::from(a) + size_of::<u16>());
    }
}
