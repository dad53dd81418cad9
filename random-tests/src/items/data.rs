//! Structs and enums, with the traits of `core` derived or written by hand.

use std::cmp::Ordering;
use std::ops::{Index, IndexMut, Not};

use ka::device;

use super::point::Point;

/// What a program is given to change.
#[device]
#[derive(Clone, Copy, Debug)]
pub struct State {
    pub count: u32,
    pub byte: u8,
    pub wide: u64,
    pub real: f32,
    pub point: Point,
    pub shape: Shape,
    pub id: Id,
    pub grid: Grid,
    pub maybe: Option<u32>,
    pub bins: [u32; 4],
    pub odds: [Odd; 2],
    pub rows: [[u32; 2]; 2],
}

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    Dot(u32),
    #[default]
    Empty,
    Line(u32, u32),
    Square {
        corner: Point,
        side: u8,
    },
}

#[device]
impl Shape {
    pub const UNIT: Shape = Shape::Line(0, 1);

    #[allow(non_snake_case, reason = "it looks like a variant, and is not")]
    pub fn Circle(radius: u32) -> Self {
        Self::Line(radius, radius / 2)
    }
}

/// It compares with its own type by the derived `impl`s, and with `u32` by others.
#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id(pub u32);

#[device]
impl PartialEq<u32> for Id {
    fn eq(&self, other: &u32) -> bool {
        self.0 % 2 != *other % 2
    }
}

#[device]
impl PartialOrd<u32> for Id {
    fn partial_cmp(&self, other: &u32) -> Option<Ordering> {
        (*other != 1).then(|| other.cmp(&self.0))
    }
}

#[device]
impl Not for Id {
    type Output = usize;

    fn not(self) -> usize {
        self.0 as usize % 16
    }
}

#[device]
impl Index<Id> for [u32] {
    type Output = u32;

    fn index(&self, id: Id) -> &u32 {
        &self[id.0 as usize % self.len()]
    }
}

#[device]
impl IndexMut<Id> for [u32] {
    fn index_mut(&mut self, id: Id) -> &mut u32 {
        &mut self[(id.0 as usize + 1) % self.len()]
    }
}

/// Its clones count up, and it is ordered backwards by its last two bits.
#[device]
#[derive(Copy, Debug)]
pub struct Odd(pub u32);

#[device]
#[allow(clippy::non_canonical_clone_impl, reason = "a clone must differ from a copy to be seen")]
impl Clone for Odd {
    fn clone(&self) -> Self {
        Self(self.0.wrapping_add(1))
    }
}

#[device]
impl Default for Odd {
    fn default() -> Self {
        Self(7)
    }
}

#[device]
impl PartialEq for Odd {
    fn eq(&self, other: &Self) -> bool {
        self.0 % 4 == other.0 % 4
    }
}

impl Eq for Odd {}

#[device]
impl PartialOrd for Odd {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[device]
impl Ord for Odd {
    fn cmp(&self, other: &Self) -> Ordering {
        (other.0 % 4).cmp(&(self.0 % 4))
    }
}

/// Two cells, and a count of the calls of `index_mut`.
#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Grid(pub [u32; 2], pub u8);

#[device]
impl Index<usize> for Grid {
    type Output = u32;

    fn index(&self, index: usize) -> &u32 {
        &self.0[index]
    }
}

#[device]
impl IndexMut<usize> for Grid {
    fn index_mut(&mut self, index: usize) -> &mut u32 {
        self.1 = self.1.wrapping_add(1);
        &mut self.0[index]
    }
}

/// An iterator that goes on after `None`, which it gives at every fourth call.
#[device]
pub struct Stutter {
    calls: u32,
}

#[device]
impl Stutter {
    pub fn new(start: u32) -> Self {
        Self { calls: start % 4 }
    }
}

#[device]
impl Iterator for Stutter {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.calls += 1;
        (!self.calls.is_multiple_of(4)).then_some(self.calls)
    }
}
