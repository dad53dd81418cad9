//! Generic functions, a trait with a default method, and functions that share a name.

use std::ops::{Add, AddAssign};

use ka::device;

use super::data::Shape;
use super::point::Point;
use super::trace::Trace;

#[device]
pub fn scale(value: u32) -> u32 {
    value.wrapping_mul(2)
}

pub mod tens {
    #[ka::device]
    pub fn scale(value: u32) -> u32 {
        value.wrapping_mul(10)
    }
}

#[device]
pub fn either<T>(is_first: bool, first: T, second: T) -> T {
    if is_first { first } else { second }
}

#[device]
pub fn larger<T: Ord>(first: T, second: T) -> T {
    if first >= second { first } else { second }
}

/// Calls the function twice, so that one with state shows it.
#[device]
pub fn apply<T>(mut function: impl FnMut(u32) -> T, value: u32) -> T {
    function(1);
    function(value)
}

#[device]
pub fn total<T: Add<Output = T> + Copy>(items: [T; 2]) -> T {
    items[0] + items[1]
}

/// In generic code the index is evaluated before the operand, even where `T` is a number.
#[device]
pub fn add_at<T: AddAssign + Copy>(t: Trace<'_>, items: &mut [T], amount: T) {
    items[t.tick() as usize % 2] += {
        t.see(&77u32);
        amount
    };
}

#[device]
pub trait Measure {
    const PADDING: u32;

    fn size(&self) -> u32;

    fn padded(&self) -> u32 {
        self.size() ^ Self::PADDING
    }
}

#[device]
impl Measure for Point {
    const PADDING: u32 = 16;

    fn size(&self) -> u32 {
        self.x ^ self.y.unsigned_abs()
    }
}

#[device]
impl Measure for Shape {
    const PADDING: u32 = 32;

    fn size(&self) -> u32 {
        match self {
            Self::Empty => 0,
            Self::Dot(size) | Self::Line(_, size) => *size,
            Self::Square { corner, .. } => corner.padded(),
        }
    }
}

#[device]
impl<T: Measure> Measure for Option<T> {
    const PADDING: u32 = T::PADDING + 1;

    fn size(&self) -> u32 {
        self.as_ref().map_or(Self::PADDING, T::padded)
    }

    fn padded(&self) -> u32 {
        !self.size()
    }
}
