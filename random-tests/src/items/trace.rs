//! A record of what a program did, and in which order.

use std::cmp::Ordering;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use ka::device;

use super::data::{Grid, Id, Odd, Shape};
use super::point::Point;

/// The number of events, and then their values. It is atomic so that any number of closures can hold it at once.
#[device]
#[derive(Clone, Copy)]
pub struct Trace<'a> {
    pub cells: &'a [AtomicU32],
}

/// Events past this many are added to the earlier ones.
const EVENTS: u32 = 16;

impl Trace<'_> {
    pub const CELLS: usize = 1 + EVENTS as usize;
}

#[device]
impl Trace<'_> {
    /// Counts an event, and gives the number of those before it.
    pub fn tick(self) -> u32 {
        self.cells[0].fetch_add(1, Relaxed)
    }

    pub fn see<T: Digest>(self, value: &T) {
        let event = self.tick();
        self.cells[1 + (event % EVENTS) as usize].fetch_add(value.digest().rotate_left(event / EVENTS), Relaxed);
    }

    pub fn pass<T: Digest>(self, value: T) -> T {
        self.see(&value);
        value
    }

    /// Records the next few results of an iterator, also those after a `None`.
    pub fn drain<T: Digest>(self, items: &mut impl Iterator<Item = T>) {
        for _ in 0..4 {
            self.see(&items.next());
        }
    }
}

/// Reduces a value to a word. A small number stays as it is, so that a trace can be read.
#[device]
pub trait Digest {
    fn digest(&self) -> u32;
}

#[device]
fn mix(first: u32, second: u32) -> u32 {
    first.wrapping_mul(101).wrapping_add(second)
}

macro_rules! digests {
    ($([$($generics:tt)*] $ty:ty => |$value:pat_param| $digest:expr;)*) => {$(
        #[device]
        impl<$($generics)*> Digest for $ty {
            fn digest(&self) -> u32 {
                let $value = self;
                $digest
            }
        }
    )*};
}

digests! {
    [] u8 => |value| *value as u32;
    [] i8 => |value| *value as u32;
    [] u16 => |value| *value as u32;
    [] u32 => |value| *value;
    [] i32 => |value| *value as u32;
    [] u64 => |value| mix((*value >> 32) as u32, *value as u32);
    [] i64 => |value| (*value as u64).digest();
    [] usize => |value| *value as u32;
    [] bool => |value| *value as u32;
    [] Ordering => |value| *value as u32;
    // Rust leaves a NaN's bits open, as it does the sign of the least of two zeros, and a GPU may flush subnormals.
    [] f32 => |value| if value.is_nan() { 1 } else if value.abs() < f32::MIN_POSITIVE { 0 } else { value.to_bits() };
    [] Point => |point| mix(point.x, point.y as u32);
    [] Id => |id| id.0;
    [] Odd => |odd| odd.0;
    [] Grid => |grid| mix(grid.0.digest(), grid.1 as u32);
    [] Shape => |shape| match *shape {
        Shape::Empty => 0,
        Shape::Dot(size) => mix(size, 1),
        Shape::Line(from, to) => mix(mix(from, to), 2),
        Shape::Square { corner, side } => mix(mix(corner.digest(), side as u32), 3),
    };
    [T: Digest] Option<T> => |maybe| if let Some(value) = maybe { mix(1, T::digest(value)) } else { 0 };
    [A: Digest, B: Digest] (A, B) => |(first, second)| mix(A::digest(first), B::digest(second));
    [T: Digest, const N: usize] [T; N] => |items| digest_all(items);
    [T: Digest] &T => |value| T::digest(*value);
    [T: Digest] &mut T => |value| T::digest(&**value);
    [T: Digest] &[T] => |items| digest_all(items);
    [T: Digest] &mut [T] => |items| digest_all(items);
}

#[device]
fn digest_all<T: Digest>(items: &[T]) -> u32 {
    let mut digest = items.len() as u32;
    for item in items {
        digest = mix(digest, T::digest(item));
    }
    digest
}
