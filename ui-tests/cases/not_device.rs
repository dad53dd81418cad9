use ka::prelude::*;

fn helper(x: f32) -> f32 {
    x
}

#[device]
#[derive(Clone, Copy)]
struct Point(f32);

impl Point {
    fn length(self) -> f32 {
        self.0
    }
}

#[kernel]
fn function(x: &mut [f32]) {
    x[0] = helper(x[0]) + 1.0;
}

#[kernel]
fn method(points: &[Point], x: &mut [f32]) {
    x[0] = points[0].length();
}

fn main() {}
