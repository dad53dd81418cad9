//! The methods of the prelude's traits, and of `bool`, `char`, `Ordering` and ranges.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::ops::{Range, RangeInclusive};

use ka_macros::library;

use super::intrinsics::{self as op, cast, pretend};
use super::number::Int;
use crate::support::{Receiver, Twin, get, tag};

#[library(CloneTwins)]
impl<T: Clone> T {
    #[twin_of(Clone::clone)]
    fn clone(&self) -> T {
        op::clone(self)
    }
}

#[library(DefaultTwins)]
impl<T: Default> T {
    #[twin_of(Default::default)]
    fn default() -> T {
        op::default()
    }
}

#[library(PartialEqTwins)]
impl<T: PartialEq> T {
    #[twin_of(PartialEq::eq)]
    fn eq<U: ?Sized>(&self, other: &U) -> bool
    where
        T: PartialEq<U>,
    {
        *self == *other
    }
    #[twin_of(PartialEq::ne)]
    fn ne<U: ?Sized>(&self, other: &U) -> bool
    where
        T: PartialEq<U>,
    {
        *self != *other
    }
}

#[library(PartialOrdTwins)]
impl<T: PartialOrd> T {
    #[twin_of(PartialOrd::partial_cmp)]
    fn partial_cmp<U: ?Sized>(&self, other: &U) -> Option<Ordering>
    where
        T: PartialOrd<U>,
    {
        op::partial_cmp(self, other)
    }
    #[twin_of(PartialOrd::lt)]
    fn lt<U: ?Sized>(&self, other: &U) -> bool
    where
        T: PartialOrd<U>,
    {
        *self < *other
    }
    #[twin_of(PartialOrd::le)]
    fn le<U: ?Sized>(&self, other: &U) -> bool
    where
        T: PartialOrd<U>,
    {
        *self <= *other
    }
    #[twin_of(PartialOrd::gt)]
    fn gt<U: ?Sized>(&self, other: &U) -> bool
    where
        T: PartialOrd<U>,
    {
        *self > *other
    }
    #[twin_of(PartialOrd::ge)]
    fn ge<U: ?Sized>(&self, other: &U) -> bool
    where
        T: PartialOrd<U>,
    {
        *self >= *other
    }
}

#[library(OrdTwins)]
impl<T: Ord> T {
    #[twin_of(Ord::cmp)]
    fn cmp(&self, other: &T) -> Ordering {
        op::cmp(self, other)
    }
    #[twin_of(Ord::min)]
    fn min(self, other: T) -> T {
        op::has_device_ord(&self);
        if other < self { other } else { self }
    }
    #[twin_of(Ord::max)]
    fn max(self, other: T) -> T {
        op::has_device_ord(&self);
        if other < self { self } else { other }
    }
    #[twin_of(Ord::clamp)]
    fn clamp(self, min: T, max: T) -> T {
        op::has_device_ord(&self);
        assert!(min <= max, "min > max. min = {min:?}, max = {max:?}");
        if self < min {
            min
        } else if self > max {
            max
        } else {
            self
        }
    }
}

#[library(FromTwins)]
impl<T> T {
    #[twin_of(From::from)]
    fn from<U>(value: U) -> T
    where
        T: From<U>,
    {
        op::convert(value)
    }
}

/// A value of an error type that device code can pass on and drop, but not look into.
#[library(twins)]
fn narrow<T: Int, U: Int, E>(value: T) -> Result<U, E> {
    let narrowed: U = cast(value);
    let same = cast::<U, T>(narrowed) == value && (narrowed < U::ZERO) == (value < T::ZERO);
    if same { Ok(narrowed) } else { Err(pretend(())) }
}

#[library(TryFromTwins)]
impl<T: Int> T {
    #[twin_of(TryFrom::try_from)]
    fn try_from<U: Int>(value: U) -> Result<T, T::Error>
    where
        T: TryFrom<U>,
    {
        narrow(value)
    }
}

#[library(ConversionTwins)]
impl<T> T {
    fn converted<U>(self) -> U {
        op::convert(self)
    }
}

/// `into` applies to every type, so it would also apply to the receiver's wrapper. It hands on to a twin
/// whose receiver has the value's own type, so that a reference stays one.
pub trait IntoTwins<T> {
    #[doc(hidden)]
    fn __ka_into<U>(self) -> impl Twin<Output = U>
    where
        T: Into<U>;
}

impl<T> IntoTwins<T> for Receiver<T> {
    fn __ka_into<U>(self) -> impl Twin<Output = U>
    where
        T: Into<U>,
    {
        <T as ConversionTwins<T>>::__ka_converted(get(tag()))
    }
}

#[library(TryIntoTwins)]
impl<T> Receiver<T> {
    fn try_into<U: Int>(self) -> Result<U, T::Error>
    where
        T: Int + TryInto<U>,
    {
        narrow::<T, _, _>(pretend(self))
    }
}

/// For `Default::default()` and `From::from(x)`. rustc picks no `impl` for a type that it has yet
/// to infer, but it does for a wrapper of one.
#[library(InferredTwins)]
impl<T> Receiver<T> {
    #[twin_of(Default::default)]
    fn default() -> T
    where
        T: Default,
    {
        op::default()
    }
    #[twin_of(From::from)]
    fn from<U>(value: U) -> T
    where
        T: From<U>,
    {
        op::convert(value)
    }
}

#[library(BoolTwins)]
impl bool {
    fn then<T>(self, value: impl FnOnce() -> T) -> Option<T> {
        if self { Some(value()) } else { None }
    }
    fn then_some<T>(self, value: T) -> Option<T> {
        if self { Some(value) } else { None }
    }
}

#[library(OrderingTwins)]
impl Ordering {
    fn is_eq(self) -> bool {
        self == Equal
    }
    fn is_ne(self) -> bool {
        self != Equal
    }
    fn is_lt(self) -> bool {
        self == Less
    }
    fn is_le(self) -> bool {
        self != Greater
    }
    fn is_gt(self) -> bool {
        self == Greater
    }
    fn is_ge(self) -> bool {
        self != Less
    }
    fn reverse(self) -> Ordering {
        if self == Less {
            Greater
        } else if self == Greater {
            Less
        } else {
            Equal
        }
    }
    fn then(self, other: Ordering) -> Ordering {
        if self == Equal { other } else { self }
    }
    fn then_with(self, other: impl FnOnce() -> Ordering) -> Ordering {
        if self == Equal { other() } else { self }
    }
}

/// `u8` and `char`.
pub trait Ascii: crate::DeviceType {}

impl Ascii for u8 {}
impl Ascii for char {}

#[library(AsciiTwins)]
impl<T: Ascii> T {
    fn is_ascii(&self) -> bool {
        cast::<T, u32>(*self) < 128
    }
    fn is_ascii_digit(&self) -> bool {
        matches!(cast(*self), 0x30..=0x39u32)
    }
    fn is_ascii_uppercase(&self) -> bool {
        matches!(cast(*self), 0x41..=0x5au32)
    }
    fn is_ascii_lowercase(&self) -> bool {
        matches!(cast(*self), 0x61..=0x7au32)
    }
    fn is_ascii_hexdigit(&self) -> bool {
        matches!(cast(*self), 0x30..=0x39u32 | 0x41..=0x46 | 0x61..=0x66)
    }
    fn is_ascii_whitespace(&self) -> bool {
        matches!(cast(*self), 9u32 | 10 | 12 | 13 | 32)
    }
    fn is_ascii_graphic(&self) -> bool {
        matches!(cast(*self), 0x21..=0x7eu32)
    }
    fn is_ascii_alphabetic(&self) -> bool {
        self.is_ascii_uppercase() || self.is_ascii_lowercase()
    }
    fn is_ascii_alphanumeric(&self) -> bool {
        self.is_ascii_alphabetic() || self.is_ascii_digit()
    }
    fn is_ascii_punctuation(&self) -> bool {
        self.is_ascii_graphic() && !self.is_ascii_alphanumeric()
    }
    fn to_ascii_uppercase(&self) -> T {
        if self.is_ascii_lowercase() { cast(cast::<T, u32>(*self) ^ 32) } else { *self }
    }
    fn to_ascii_lowercase(&self) -> T {
        if self.is_ascii_uppercase() { cast(cast::<T, u32>(*self) ^ 32) } else { *self }
    }
}

#[library(CharTwins)]
impl char {
    fn from_u32(code: u32) -> Option<char> {
        matches!(code, ..0xd800 | 0xe000..0x11_0000).then_some(cast(code))
    }
    fn from_digit(digit: u32, radix: u32) -> Option<char> {
        assert!(radix <= 36, "from_digit: radix is too high (maximum 36)");
        (digit < radix).then(|| cast(digit + if digit < 10 { 0x30 } else { 0x57 }))
    }
    fn to_digit(self, radix: u32) -> Option<u32> {
        assert!(matches!(radix, 2..=36), "to_digit: invalid radix -- radix must be in the range 2 to 36 inclusive");
        let digit = if self.is_ascii_digit() {
            self as u32 - 0x30
        } else if self.is_ascii_alphabetic() {
            (self as u32 | 32) - 0x57
        } else {
            radix
        };
        (digit < radix).then_some(digit)
    }
    fn is_digit(self, radix: u32) -> bool {
        self.to_digit(radix).is_some()
    }
    fn len_utf8(self) -> usize {
        1 + [0x80, 0x800, 0x1_0000].into_iter().filter(|&first| self as u32 >= first).count()
    }
}

#[library(RangeTwins)]
impl<T: PartialOrd> Range<T> {
    fn contains(&self, item: &T) -> bool {
        self.start <= *item && *item < self.end
    }
    fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }
}

/// The fields that `RangeInclusive` keeps private.
struct Inclusive<T> {
    start: T,
    end: T,
    exhausted: bool,
}

#[library(RangeInclusiveTwins)]
impl<T: PartialOrd> RangeInclusive<T> {
    fn start(&self) -> &T {
        &pretend::<_, &Inclusive<T>>(self).start
    }
    fn end(&self) -> &T {
        &pretend::<_, &Inclusive<T>>(self).end
    }
    fn is_empty(&self) -> bool {
        pretend::<_, &Inclusive<T>>(self).exhausted || !(self.start() <= self.end())
    }
    fn contains(&self, item: &T) -> bool {
        let exhausted = pretend::<_, &Inclusive<T>>(self).exhausted;
        self.start() <= item && if exhausted { item < self.end() } else { item <= self.end() }
    }
}
