//! One step of an n-body simulation, with a vector type that the host and the device share.

use std::ops::{Add, AddAssign, Mul, Sub};

use ka::prelude::*;

#[device]
#[derive(Clone, Copy, Debug, Default)]
struct Vec3 {
    x: f32,
    y: f32,
    z: f32,
}

#[device]
impl Add for Vec3 {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

#[device]
impl AddAssign for Vec3 {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[device]
impl Mul<f32> for Vec3 {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}

#[device]
impl Sub for Vec3 {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

#[device]
impl Vec3 {
    fn square(self) -> f32 {
        self.x * self.x + self.y * self.y + self.z * self.z
    }
}

#[device]
#[derive(Clone, Copy, Debug)]
struct Body {
    position: Vec3,
    velocity: Vec3,
    mass: f32,
}

#[device]
fn advance(mut body: Body, all: &[Body], dt: f32) -> Body {
    let mut acceleration = Vec3::default();
    for other in all {
        let offset = other.position - body.position;
        let distance = (offset.square() + 0.01).sqrt();
        acceleration += offset * (other.mass / distance.powi(3));
    }
    body.velocity += acceleration * dt;
    Body { position: body.position + body.velocity * dt, ..body }
}

#[kernel]
fn step(#[constant] before: &[Body], after: &mut [Body], dt: f32) {
    let i = global_index();
    after[i] = advance(before[i], before, dt);
}

pub(crate) fn run(device: &Device, count: usize) -> ka::Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut vector = || Vec3 { x: rng.f32(), y: rng.f32(), z: rng.f32() };
    let bodies: Vec<Body> =
        (0..count).map(|_| Body { position: vector(), velocity: vector(), mass: vector().x }).collect();

    let mut after = Array::zeros(device, count)?;
    step(&Array::from_slice(device, &bodies)?, &mut after, 1e-3).launch(count)?;

    for (moved, &body) in after.to_vec()?.iter().zip(&bodies) {
        let expected = advance(body, &bodies, 1e-3);
        assert!((moved.position - expected.position).square() + (moved.velocity - expected.velocity).square() < 1e-10);
    }
    println!("momentum of {count} bodies on {device}: {:?}", after.map(op!(|body| body.velocity * body.mass)).sum()?);
    Ok(())
}

fn main() -> ka::Result<()> {
    run(&Device::new()?, 4096)
}
