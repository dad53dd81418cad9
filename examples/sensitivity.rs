//! Differentiates a simulation with dual numbers. One generic function gives the result or also its derivative.

use std::ops::{Add, Mul, Sub};

use ka::prelude::*;

#[device]
trait Real: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    fn constant(value: f32) -> Self;
    fn sine(self) -> Self;
    fn cosine(self) -> Self;
}

#[device]
impl Real for f32 {
    fn constant(value: f32) -> f32 {
        value
    }

    fn sine(self) -> f32 {
        self.sin()
    }

    fn cosine(self) -> f32 {
        self.cos()
    }
}

/// A value, and its derivative by one input.
#[device]
#[derive(Clone, Copy, Debug)]
struct Dual<T> {
    value: T,
    slope: T,
}

#[device]
impl<T: Real> Add for Dual<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Dual { value: self.value + other.value, slope: self.slope + other.slope }
    }
}

#[device]
impl<T: Real> Sub for Dual<T> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Dual { value: self.value - other.value, slope: self.slope - other.slope }
    }
}

#[device]
impl<T: Real> Mul for Dual<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Dual { value: self.value * other.value, slope: self.slope * other.value + self.value * other.slope }
    }
}

#[device]
impl<T: Real> Real for Dual<T> {
    fn constant(value: f32) -> Self {
        Dual { value: T::constant(value), slope: T::constant(0.0) }
    }

    fn sine(self) -> Self {
        Dual { value: self.value.sine(), slope: self.slope * self.value.cosine() }
    }

    fn cosine(self) -> Self {
        Dual { value: self.value.cosine(), slope: T::constant(0.0) - self.slope * self.value.sine() }
    }
}

/// The angle of a damped pendulum, two seconds after it is let go.
#[device]
fn swing<T: Real>(mut angle: T, damping: T) -> T {
    let step = T::constant(0.01);
    let mut speed = T::constant(0.0);
    for _ in 0..200 {
        speed = speed - step * (T::constant(9.81) * angle.sine() + damping * speed);
        angle = angle + step * speed;
    }
    angle
}

#[kernel]
fn simulate<T: Real + DeviceType>(starts: &[f32], damping: T, ends: &mut [T]) {
    ends[global_index()] = swing(T::constant(starts[global_index()]), damping);
}

fn ends<T: Real + DeviceType>(starts: &Array<f32>, damping: T) -> ka::Result<Array<T>> {
    let mut ends = Array::zeros(starts.device(), starts.len())?;
    simulate(starts, damping, &mut ends).launch(starts.len())?;
    Ok(ends)
}

pub(crate) fn run(device: &Device, len: usize) -> ka::Result<()> {
    let starts = ka::Lazy::range(device, 1..=len)?.map(op!(|i: usize| 2.0 * i as f32 / len as f32)).collect()?;
    let slopes = ends(&starts, Dual { value: 0.3, slope: 1.0 })?.map(op!(|end| end.slope)).collect()?;
    let differences = ((&ends(&starts, 0.31)? - &ends(&starts, 0.29)?) / 0.02).collect()?;
    let error = (&slopes - &differences).map(op!(|error| error.abs())).max()?.unwrap_or(0.0);
    assert!(error < 1e-3, "the derivatives are {error} from the finite differences");
    let steepest = slopes.map(op!(|slope| slope.abs())).max()?.unwrap_or(0.0);
    println!("d(angle)/d(damping) reaches {steepest:.3}, and is within {error:.1e} of finite differences on {device}");
    Ok(())
}

fn main() -> ka::Result<()> {
    run(&Device::new()?, 10_000)
}
