//! Matte and mirrored spheres under a sky, with several random paths for each pixel.

use std::ops::{Add, Mul, Sub};

use ka::Result;
use ka::prelude::*;

use crate::bench::{Bench, Measurement};
use crate::maths::Rng;

#[device]
#[derive(Clone, Copy)]
struct Vector {
    x: f32,
    y: f32,
    z: f32,
}

#[device]
impl Vector {
    fn new(x: f32, y: f32, z: f32) -> Self {
        Self { x, y, z }
    }

    fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    fn normalized(self) -> Self {
        self * (1.0 / self.dot(self).sqrt())
    }

    fn tinted(self, other: Self) -> Self {
        Self::new(self.x * other.x, self.y * other.y, self.z * other.z)
    }
}

#[device]
impl Add for Vector {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

#[device]
impl Sub for Vector {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

#[device]
impl Mul<f32> for Vector {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self::new(self.x * factor, self.y * factor, self.z * factor)
    }
}

#[device]
#[derive(Clone, Copy)]
enum Material {
    Matte,
    Mirror,
}

#[device]
#[derive(Clone, Copy)]
pub struct Sphere {
    centre: Vector,
    radius: f32,
    colour: Vector,
    material: Material,
}

#[device]
impl Sphere {
    /// How far along a ray it is hit.
    fn hit(&self, origin: Vector, direction: Vector) -> Option<f32> {
        let to_centre = self.centre - origin;
        let along = to_centre.dot(direction);
        let discriminant = along * along - to_centre.dot(to_centre) + self.radius * self.radius;
        if discriminant < 0.0 {
            return None;
        }
        let distance = along - discriminant.sqrt();
        (distance > 1e-3).then_some(distance)
    }
}

#[device]
fn random_direction(rng: &mut Rng) -> Vector {
    let z = 2.0 * rng.uniform() - 1.0;
    let angle = std::f32::consts::TAU * rng.uniform();
    let radius = (1.0 - z * z).sqrt();
    Vector::new(radius * angle.cos(), radius * angle.sin(), z)
}

variants! {
    #[kernel]
    fn trace(samples: u32, bounces: u32, spheres: &[Sphere], image: &mut NdSlice<[f32; 3], 2>) {
        let [row, column] = global_position();
        let [height, width] = image.shape();
        let mut sum = Vector::new(0.0, 0.0, 0.0);
        for sample in 0..samples {
            let mut rng = Rng::new((row * width + column) as u32 * samples + sample);
            let u = (column as f32 + rng.uniform()) / width as f32 - 0.5;
            let v = 0.3 - (row as f32 + rng.uniform()) / height as f32;
            let mut origin = Vector::new(0.0, 2.0, -6.0);
            let mut direction = Vector::new(u, v, 1.0).normalized();
            let mut tint = Vector::new(1.0, 1.0, 1.0);
            for _ in 0..bounces {
                let mut closest: Option<(usize, f32)> = None;
                for (index, sphere) in spheres.iter().enumerate() {
                    if let Some(distance) = sphere.hit(origin, direction)
                        && closest.is_none_or(|(_, least)| distance < least)
                    {
                        closest = Some((index, distance));
                    }
                }
                let Some((index, distance)) = closest else {
                    sum = sum + tint.tinted(Vector::new(0.7, 0.8, 1.0)) * (0.6 + 0.4 * direction.y);
                    break;
                };
                let sphere = spheres[index];
                origin = origin + direction * distance;
                let normal = (origin - sphere.centre).normalized();
                direction = match sphere.material {
                    Material::Matte => (normal + random_direction(&mut rng) * 0.999).normalized(),
                    Material::Mirror => direction - normal * (2.0 * direction.dot(normal)),
                };
                tint = tint.tinted(sphere.colour);
            }
        }
        let mean = sum * (1.0 / samples as f32);
        image[[row, column]] = [mean.x, mean.y, mean.z];
    }
}

/// The ground, and four rows of four spheres on it.
fn scene() -> Vec<Sphere> {
    let grey = Vector::new(0.5, 0.5, 0.5);
    let ground = Sphere { centre: Vector::new(0.0, -32.0, 0.0), radius: 32.0, colour: grey, material: Material::Matte };
    let sphere = |index: u32| {
        let (across, back) = ((index % 4) as f32, (index / 4) as f32);
        Sphere {
            centre: Vector::new(1.5 * across - 2.25, 0.5, 1.5 * back - 1.0),
            radius: 0.625,
            colour: Vector::new(0.25 + 0.125 * across, 0.75, 0.25 + 0.125 * back),
            material: if index.is_multiple_of(3) { Material::Mirror } else { Material::Matte },
        }
    };
    std::iter::once(ground).chain((0..16).map(sphere)).collect()
}

pub fn run(bench: &Bench) -> Result<Measurement> {
    let shape = bench.size([1024; 2], [64; 2], [30, 45]);
    let spheres = Array::from_slice(&bench.device, &scene())?;
    let mut image = bench.zeros(shape)?;
    measure!(bench, trace(32, 6; spheres; image), shape)
}
