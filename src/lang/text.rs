//! The methods of `char`, of ASCII bytes and of constant strings.

use std::iter::Copied;
use std::slice::Iter;

use ka_macros::library;

use super::intrinsics::{self as op, cast, class};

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
    fn is_ascii_control(&self) -> bool {
        matches!(cast(*self), 0..0x20u32 | 0x7f)
    }
    fn eq_ignore_ascii_case(&self, other: &T) -> bool {
        cast::<T, u32>(self.to_ascii_lowercase()) == cast::<T, u32>(other.to_ascii_lowercase())
    }
    fn make_ascii_uppercase(&mut self) {
        *self = self.to_ascii_uppercase();
    }
    fn make_ascii_lowercase(&mut self) {
        *self = self.to_ascii_lowercase();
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

/// Whether a character is in the class that starts and ends at these in turn.
#[library(twins)]
fn is_in(edges: &[char], character: char) -> bool {
    edges.partition_point(|&edge| edge <= character) % 2 == 1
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
    fn from_u32_unchecked(code: u32) -> char {
        char::from_u32(code).unwrap_or('\0')
    }
    fn is_alphabetic(self) -> bool {
        is_in(op::class_table::<{ class::ALPHABETIC }>(), self)
    }
    fn is_lowercase(self) -> bool {
        is_in(op::class_table::<{ class::LOWERCASE }>(), self)
    }
    fn is_uppercase(self) -> bool {
        is_in(op::class_table::<{ class::UPPERCASE }>(), self)
    }
    fn is_numeric(self) -> bool {
        is_in(op::class_table::<{ class::NUMERIC }>(), self)
    }
    fn is_whitespace(self) -> bool {
        is_in(op::class_table::<{ class::WHITESPACE }>(), self)
    }
    fn is_alphanumeric(self) -> bool {
        self.is_alphabetic() || self.is_numeric()
    }
    fn is_control(self) -> bool {
        matches!(self as u32, 0..0x20 | 0x7f..0xa0)
    }
    fn len_utf16(self) -> usize {
        if self as u32 > 0xffff { 2 } else { 1 }
    }
    fn encode_utf16(self, units: &mut [u16]) -> &mut [u16] {
        let units = &mut units[..self.len_utf16()];
        let offset = (self as u32).wrapping_sub(0x1_0000);
        match units {
            [high, low] => (*high, *low) = (0xd800 | (offset >> 10) as u16, 0xdc00 | offset as u16 & 0x3ff),
            _ => units[0] = self as u16,
        }
        units
    }
    fn len_utf8(self) -> usize {
        1 + [0x80, 0x800, 0x1_0000].into_iter().filter(|&first| self as u32 >= first).count()
    }
}

#[library(AsciiSliceTwins)]
impl [u8] {
    fn is_ascii(&self) -> bool {
        self.iter().all(|byte| byte.is_ascii())
    }
    fn eq_ignore_ascii_case(&self, other: &[u8]) -> bool {
        self.len() == other.len() && self.iter().zip(other).all(|(a, b)| a.eq_ignore_ascii_case(b))
    }
    fn make_ascii_uppercase(&mut self) {
        self.iter_mut().for_each(|byte| byte.make_ascii_uppercase());
    }
    fn make_ascii_lowercase(&mut self) {
        self.iter_mut().for_each(|byte| byte.make_ascii_lowercase());
    }
    fn trim_ascii_start(&self) -> &[u8] {
        &self[self.iter().take_while(|byte| byte.is_ascii_whitespace()).count()..]
    }
    fn trim_ascii_end(&self) -> &[u8] {
        &self[..self.iter().rposition(|byte| !byte.is_ascii_whitespace()).map_or(0, |last| last + 1)]
    }
    fn trim_ascii(&self) -> &[u8] {
        self.trim_ascii_start().trim_ascii_end()
    }
}

#[library(TextTwins)]
impl str {
    fn as_bytes(&self) -> &[u8] {
        op::text_bytes(self)
    }
    fn bytes(&self) -> Copied<Iter<'_, u8>> {
        self.as_bytes().iter().copied()
    }
    fn len(&self) -> usize {
        self.as_bytes().len()
    }
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
