//! The scene and its tracer: ordinary Rust, which runs unchanged on the host and on a device.

use std::ops::{Add, Mul, Sub};

use ka::prelude::*;

const BOUNCES: u32 = 4;
const LIGHT: Vec3 = Vec3(-0.48, 0.8, -0.36);

#[device]
#[derive(Clone, Copy)]
pub struct Vec3(f32, f32, f32);

macro_rules! componentwise {
    ($($trait:ident $method:ident $op:tt)*) => {$(
        #[device]
        impl $trait for Vec3 {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(self.0 $op other.0, self.1 $op other.1, self.2 $op other.2)
            }
        }
    )*};
}

componentwise!(Add add + Sub sub -);

#[device]
impl Mul<f32> for Vec3 {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self(self.0 * factor, self.1 * factor, self.2 * factor)
    }
}

#[device]
impl Vec3 {
    fn dot(self, other: Self) -> f32 {
        self.0 * other.0 + self.1 * other.1 + self.2 * other.2
    }

    fn unit(self) -> Self {
        self * self.dot(self).sqrt().recip()
    }
}

#[device]
#[derive(Clone, Copy)]
enum Shape {
    Sphere { centre: Vec3, radius: f32 },
    Floor(f32),
}

#[device]
#[derive(Clone, Copy)]
pub struct Body {
    shape: Shape,
    colour: Vec3,
    /// How much light it mirrors, if any.
    mirror: Option<f32>,
}

#[device]
impl Shape {
    fn distance(&self, origin: Vec3, direction: Vec3) -> Option<f32> {
        let distance = match *self {
            Shape::Floor(height) => (height - origin.1) / direction.1,
            Shape::Sphere { centre, radius } => {
                let offset = centre - origin;
                let along = offset.dot(direction);
                let inside = radius * radius - offset.dot(offset) + along * along;
                along - (inside > 0.0).then(|| inside.sqrt())?
            }
        };
        (1e-3..100.0).contains(&distance).then_some(distance)
    }

    fn normal(&self, point: Vec3) -> Vec3 {
        if let Shape::Sphere { centre, .. } = *self { (point - centre).unit() } else { Vec3(0.0, 1.0, 0.0) }
    }
}

#[device]
fn nearest(bodies: &[Body], origin: Vec3, direction: Vec3) -> Option<(f32, &Body)> {
    bodies
        .iter()
        .filter_map(|body| Some((body.shape.distance(origin, direction)?, body)))
        .min_by(|a, b| a.0.total_cmp(&b.0))
}

#[device]
pub fn pixel(bodies: &[Body], [row, column]: [usize; 2], [height, width]: [usize; 2]) -> [u8; 3] {
    let scale = 1.0 / height as f32;
    let mut direction = Vec3((column as f32 - width as f32 / 2.0) * scale, 0.35 - row as f32 * scale, 1.0).unit();
    let mut origin = Vec3(0.0, 0.6, -1.0);
    let mut colour = Vec3(0.0, 0.0, 0.0);
    let mut weight = 1.0;
    for _ in 0..BOUNCES {
        let Some((distance, body)) = nearest(bodies, origin, direction) else {
            colour = colour + Vec3(0.6, 0.75, 1.0) * (weight * (0.9 - direction.1 * 0.6));
            break;
        };
        origin = origin + direction * distance;
        let normal = body.shape.normal(origin);
        let lit = if nearest(bodies, origin, LIGHT).is_some() { 0.0 } else { normal.dot(LIGHT).max(0.0) };
        colour = colour + body.colour * (weight * (1.0 - body.mirror.unwrap_or(0.0)) * (0.15 + 0.85 * lit));
        let Some(mirror) = body.mirror else { break };
        (direction, weight) = (direction - normal * (2.0 * direction.dot(normal)), weight * mirror);
    }
    [colour.0, colour.1, colour.2].map(|channel| (channel.sqrt() * 255.0) as u8)
}

#[kernel]
pub fn render(#[constant] bodies: &[Body], image: &mut NdSlice<[u8; 3], 2>) {
    let position = global_position();
    image[position] = pixel(bodies, position, image.shape());
}

pub fn bodies() -> Vec<Body> {
    let sphere = |i: u8| Body {
        shape: Shape::Sphere {
            centre: Vec3(f32::from(i) * 0.9 - 2.7, -0.5, 4.0 + f32::from(i % 3) * 0.9),
            radius: 0.5,
        },
        colour: Vec3(f32::from(i % 2) * 0.8, f32::from(i % 3) * 0.3, 0.9 - f32::from(i) * 0.14),
        mirror: i.is_multiple_of(3).then_some(0.7),
    };
    (0..7)
        .map(sphere)
        .chain([Body { shape: Shape::Floor(-1.0), colour: Vec3(0.7, 0.7, 0.6), mirror: Some(0.2) }])
        .collect()
}

/// A GPU may round a division the other way, which can move a rare pixel across an edge.
pub fn agree(a: &[[u8; 3]], b: &[[u8; 3]]) -> bool {
    a.len() == b.len() && a.iter().zip(b).filter(|(a, b)| a != b).count() <= a.len() / 10_000
}
