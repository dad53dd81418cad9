use ka::prelude::*;

#[device]
trait Area {
    fn area(&self) -> f32 {
        0.0
    }
}

#[device]
#[derive(Clone, Copy)]
struct Square(f32);

impl Area for Square {
    fn area(&self) -> f32 {
        self.0 * self.0
    }
}

#[device]
#[derive(Clone, Copy)]
struct Circle(f32);

#[device]
impl Area for Circle {}

impl Circle {
    fn area(&self) -> f32 {
        3.0 * self.0 * self.0
    }
}

#[device]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Pair<T>(T, T);

impl<T: Ord> Pair<T> {
    fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0), self.1.max(other.1))
    }
}

fn main() {}
