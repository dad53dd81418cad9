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

fn main() {}
