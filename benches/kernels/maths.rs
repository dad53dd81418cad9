//! Kernels that spend their time on floats, and hardly touch memory.

use std::f32::consts::TAU;

use ka::Result;
use ka::prelude::*;

use crate::bench::{Bench, Measurement};

variants! {
    #[kernel]
    fn exp_sin_ln(steps: u32, starts: &[f32], sums: &mut [f32]) {
        let mut x = starts[global_index()];
        let mut sum = 0.0;
        for _ in 0..steps {
            sum += (-x).exp() * (3.0 * x).sin() + (1.0 + x).ln();
            x += 0.05;
        }
        sums[global_index()] = sum;
    }
}

pub fn run_exp_sin_ln(bench: &Bench) -> Result<Measurement> {
    let len = bench.size(1 << 24, 1 << 15, 1001);
    let starts = bench.random::<f32, 1>(1, [len])?;
    let mut sums = bench.zeros([len])?;
    measure!(bench, exp_sin_ln(64; starts; sums), [len])
}

variants! {
    #[kernel]
    fn exp_sin_ln_f64(steps: u32, starts: &[f64], sums: &mut [f64]) {
        let mut x = starts[global_index()];
        let mut sum = 0.0;
        for _ in 0..steps {
            sum += (-x).exp() * (3.0 * x).sin() + (1.0 + x).ln();
            x += 0.05;
        }
        sums[global_index()] = sum;
    }
}

pub fn run_exp_sin_ln_f64(bench: &Bench) -> Result<Measurement> {
    let len = bench.size(1 << 23, 1 << 15, 1001);
    let starts = bench.random::<f64, 1>(1, [len])?;
    let mut sums = bench.zeros([len])?;
    measure!(bench, exp_sin_ln_f64(64; starts; sums), [len])
}

variants! {
    #[kernel]
    fn pow_tanh_atan2(steps: u32, exponent: f32, #[constant] starts: &[f32], sums: &mut [f32]) {
        let start = starts[global_index()];
        sums[global_index()] = (1..=steps)
            .map(|step| {
                let x = start + 0.03 * step as f32;
                x.powf(exponent) + (x - 1.0).tanh() + x.atan2(1.5 - x)
            })
            .sum();
    }
}

pub fn run_pow_tanh_atan2(bench: &Bench) -> Result<Measurement> {
    let len = bench.size(1 << 23, 1 << 15, 1001);
    let starts = bench.random::<f32, 1>(1, [len])?;
    let mut sums = bench.zeros([len])?;
    measure!(bench, pow_tanh_atan2(64, 1.7; starts; sums), [len])
}

variants! {
    #[kernel]
    fn mandelbrot(limit: u32, counts: &mut NdSlice<u32, 2>) {
        let [row, column] = global_position();
        let [height, width] = counts.shape();
        let cx = 3.0 * column as f32 / width as f32 - 2.0;
        let cy = 3.0 * row as f32 / height as f32 - 1.5;
        let (mut x, mut y) = (0.0f32, 0.0f32);
        let mut count = 0;
        while count < limit && x * x + y * y <= 4.0 {
            (x, y) = (x * x - y * y + cx, 2.0 * x * y + cy);
            count += 1;
        }
        counts[[row, column]] = count;
    }
}

pub fn run_mandelbrot(bench: &Bench) -> Result<Measurement> {
    let shape = bench.size([8192; 2], [600; 2], [150, 201]);
    let mut counts = bench.zeros(shape)?;
    measure!(bench, mandelbrot(512; ; counts), shape)
}

/// A permuted congruential generator with 32 bits of state.
#[device]
pub struct Rng {
    state: u32,
}

#[device]
impl Rng {
    pub fn new(seed: u32) -> Self {
        Self { state: seed.wrapping_mul(0x9e37_79b1) }
    }

    /// Above 0, and at most 1.
    pub fn uniform(&mut self) -> f32 {
        self.state = self.state.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
        let word = ((self.state >> ((self.state >> 28) + 4)) ^ self.state).wrapping_mul(277_803_737);
        ((((word >> 22) ^ word) >> 8) + 1) as f32 / 16_777_216.0
    }

    fn normal(&mut self) -> f32 {
        let radius = (-2.0 * self.uniform().ln()).sqrt();
        radius * (TAU * self.uniform()).cos()
    }
}

#[device]
#[derive(Clone, Copy)]
pub struct Market {
    spot: f32,
    strike: f32,
    rate: f32,
    volatility: f32,
}

// The payoff of an Asian call option over a year, along one random path.
variants! {
    #[kernel]
    fn monte_carlo(market: Market, steps: u32, payoffs: &mut [f32]) {
        let mut rng = Rng::new(global_index() as u32);
        let dt = 1.0 / steps as f32;
        let drift = (market.rate - 0.5 * market.volatility * market.volatility) * dt;
        let mut price = market.spot;
        let mut total = 0.0;
        for _ in 0..steps {
            price *= (drift + market.volatility * dt.sqrt() * rng.normal()).exp();
            total += price;
        }
        payoffs[global_index()] = (total / steps as f32 - market.strike).max(0.0) * (-market.rate).exp();
    }
}

pub fn run_monte_carlo(bench: &Bench) -> Result<Measurement> {
    let len = bench.size(1 << 23, 1 << 15, 1001);
    let market = Market { spot: 100.0, strike: 90.0, rate: 0.05, volatility: 0.3 };
    let mut payoffs = bench.zeros([len])?;
    measure!(bench, monte_carlo(market, 64; ; payoffs), [len])
}
