//! A struct with operators for several types of operand.

use std::ops::{Add, AddAssign, Mul, Neg};

use ka::device;

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point {
    pub x: u32,
    pub y: i32,
}

#[device]
#[allow(non_snake_case, reason = "these look like constructors, and are not")]
impl Point {
    pub fn Diagonal(value: u32) -> Self {
        Self { x: value ^ 5, y: value as i32 }
    }

    pub fn X(x: u32) -> Self {
        Self { x, y: -7 }
    }

    pub fn larger(&self) -> &u32 {
        if self.y > 0 { &self.x } else { &9 }
    }

    pub fn larger_mut(&mut self) -> &mut u32 {
        self.y ^= 1;
        &mut self.x
    }

    pub fn shift(&mut self, amount: u32) {
        self.x = self.x.wrapping_mul(3) ^ amount;
    }

    /// Mixes in another point, and a mark of the `impl` that asked.
    fn mixed(self, other: Point, mark: i32) -> Self {
        Self { x: self.x.wrapping_mul(2).wrapping_add(other.x), y: self.y.wrapping_sub(other.y) ^ mark }
    }
}

#[device]
impl Add for Point {
    type Output = Point;

    fn add(self, other: Point) -> Point {
        self.mixed(other, 1)
    }
}

#[device]
impl Add<&Point> for Point {
    type Output = Point;

    fn add(self, other: &Point) -> Point {
        self.mixed(*other, 2)
    }
}

#[device]
impl Add<&Point> for &Point {
    type Output = Point;

    fn add(self, other: &Point) -> Point {
        self.mixed(*other, 3)
    }
}

#[device]
impl Add<u32> for Point {
    type Output = Point;

    fn add(self, x: u32) -> Point {
        self.mixed(Point { x, y: 0 }, 4)
    }
}

#[device]
impl Mul<Point> for u32 {
    type Output = Point;

    fn mul(self, point: Point) -> Point {
        Point { x: self, y: 0 }.mixed(point, 5)
    }
}

#[device]
impl AddAssign for Point {
    fn add_assign(&mut self, other: Point) {
        *self = self.mixed(other, 6);
    }
}

#[device]
impl AddAssign<u32> for Point {
    fn add_assign(&mut self, x: u32) {
        *self = self.mixed(Point { x, y: 0 }, 7);
    }
}

#[device]
impl Neg for Point {
    type Output = Point;

    fn neg(self) -> Point {
        self.mixed(self, 8)
    }
}

#[device]
impl Neg for &Point {
    type Output = Point;

    fn neg(self) -> Point {
        self.mixed(*self, 9)
    }
}

#[device]
impl From<u32> for Point {
    fn from(x: u32) -> Self {
        Self { x, y: 10 }
    }
}

#[device]
impl From<(u32, i32)> for Point {
    fn from((x, y): (u32, i32)) -> Self {
        Self { x, y: y ^ 11 }
    }
}

#[device]
impl From<[u32; 2]> for Point {
    fn from([x, y]: [u32; 2]) -> Self {
        Self { x, y: y as i32 ^ 12 }
    }
}
