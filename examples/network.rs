//! Trains a network of two layers to tell three spirals apart, and plots its loss.
//!
//! The products take `f16` and sum in `f32`, so they run on a GPU's matrix units. The first layer is a kernel of matrix
//! tiles with its activation fused in, and the rest is `matmul` of views and lazy expressions.

use std::error::Error;
use std::f32::consts::TAU;
use std::path::Path;

use ka::lang::{LeftMatrix, MatrixShape, RightMatrix, SumMatrix};
use ka::prelude::*;
use ka::{Lazy, f16};
use plotters::prelude::*;

/// Two coordinates, and a constant 1 whose weights are the biases.
const INPUTS: usize = 3;
const HIDDEN: usize = 64;
const CLASSES: usize = 3;
const RATE: f32 = 0.2;
const MOMENTUM: f32 = 0.95;
const TILE: MatrixShape = MatrixShape::new(16, 16, 16);

/// `max(inputs * weights, 0)`, a tile for each subgroup.
#[kernel]
fn dense_relu(inputs: &NdSlice<f16, 2>, weights: &NdSlice<f16, 2>, outputs: &mut NdSlice<f16, 2>) {
    let [down, across] = group_position();
    let [row, column] = [down * TILE.rows, across * TILE.columns];
    let mut sums = SumMatrix::filled(TILE, 0.0);
    for step in (0..inputs.shape()[1]).step_by(TILE.depth) {
        let left = LeftMatrix::load_block(TILE, inputs, [row, step]);
        sums.add_product(&left, &RightMatrix::load_block(TILE, weights, [step, column]));
    }
    sums.map(|sum| sum.max(0.0)).store_block(outputs, [row, column]);
}

/// The weights stay in `f32`, since a step can be too small to change an `f16`.
struct Layer {
    weights: Array<f32, 2>,
    gradient: Array<f32, 2>,
    velocity: Array<f32, 2>,
}

fn halved(values: &Array<f32, 2>) -> Lazy<'_, f16, 2> {
    values.map(op!(|value| f16::from_f32(value)))
}

impl Layer {
    fn new(device: &Device, shape: [usize; 2], deviation: f32, seed: u64) -> ka::Result<Self> {
        let weights = (Lazy::<f32, 2>::normal(device, shape, seed)? * deviation).collect()?;
        Ok(Self { weights, gradient: Array::zeros(device, shape)?, velocity: Array::zeros(device, shape)? })
    }

    fn descend(&mut self, rate: f32) -> ka::Result<()> {
        self.velocity.zip_map_in_place(&self.gradient, op!(|velocity, gradient| MOMENTUM * velocity + gradient))?;
        self.weights.zip_map_in_place(&self.velocity, op!(|weight, velocity| weight - rate * velocity))
    }
}

/// Noisy points on the spirals. Each belongs to the spiral of its index modulo `CLASSES`.
fn spirals(samples: usize) -> Vec<f16> {
    let mut rng = fastrand::Rng::with_seed(7);
    let point = |index: usize| {
        let radius = 0.1 + 0.9 * rng.f32();
        let angle = TAU * (index % CLASSES) as f32 / CLASSES as f32 + 4.0 * radius + 0.8 * rng.f32();
        [2.0 * radius * angle.cos(), 2.0 * radius * angle.sin(), 1.0].map(f16::from_f32)
    };
    (0..samples).flat_map(point).collect()
}

/// Turns each sample's scores into the gradient of its cross-entropy, and notes that loss.
#[kernel]
fn cross_entropy(scores: &NdSlice<f32, 2>, errors: &mut NdSlice<f16, 2>, losses: &mut [f32]) {
    let sample = global_index();
    let own: [f32; CLASSES] = core::array::from_fn(|class| scores[[sample, class]]);
    let largest = own.into_iter().fold(f32::MIN, f32::max);
    let log_total = largest + own.iter().map(|score| (score - largest).exp()).sum::<f32>().ln();
    for (class, score) in own.into_iter().enumerate() {
        errors[[sample, class]] = f16::from_f32((score - log_total).exp() - f32::from(class == sample % CLASSES));
    }
    losses[sample] = log_total - own[sample % CLASSES];
}

/// Gives the mean loss before each step. Nothing waits for the device until the end.
fn train(device: &Device, samples: usize, steps: usize) -> ka::Result<Vec<f32>> {
    let inputs = Array::from_slice(device, &spirals(samples))?.into_shape([samples, INPUTS])?;
    let mut first = Layer::new(device, [INPUTS, HIDDEN], 1.0, 1)?;
    let mut second = Layer::new(device, [HIDDEN, CLASSES], 0.02, 2)?;
    let mut hidden = Array::zeros(device, [samples, HIDDEN])?;
    let mut scores = Array::zeros(device, [samples, CLASSES])?;
    let mut errors = Array::zeros(device, [samples, CLASSES])?;
    let mut losses = Array::zeros(device, [steps, samples])?;
    for step in 0..steps {
        dense_relu(&inputs, &halved(&first.weights), &mut hidden)
            .workgroup([1, device.info().subgroup_size()])
            .launch_groups([samples.div_ceil(TILE.rows), HIDDEN.div_ceil(TILE.columns)])?;
        hidden.matmul_into(&halved(&second.weights), &mut scores)?;
        cross_entropy(&scores, &mut errors, &mut losses.row_mut(step)?).launch(samples)?;

        hidden.transpose().matmul_into(&errors, &mut second.gradient)?;
        let behind = errors.matmul(&halved(&second.weights).transpose())?;
        let passed = behind.zip(&hidden).map(op!(|(error, output)| if output > f16::ZERO { error } else { f16::ZERO }));
        inputs.transpose().matmul_into(&passed, &mut first.gradient)?;
        first.descend(RATE / samples as f32)?;
        second.descend(RATE / samples as f32)?;
    }
    (&losses.sum_axis(1)? / samples as f32).to_vec()
}

fn plot(losses: &[f32], path: &Path) -> Result<(), Box<dyn Error>> {
    let least = losses.iter().copied().fold(f32::MAX, f32::min);
    let most = losses.iter().copied().fold(0.0, f32::max);
    let page = SVGBackend::new(path, (640, 400)).into_drawing_area();
    page.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&page)
        .margin(20)
        .x_label_area_size(40)
        .y_label_area_size(60)
        .build_cartesian_2d(0..losses.len(), (least / 2.0..most * 2.0).log_scale())?;
    chart.configure_mesh().x_desc("step").y_desc("cross-entropy").draw()?;
    chart.draw_series(LineSeries::new(losses.iter().copied().enumerate(), BLUE.stroke_width(2)))?;
    page.present().map_err(|cause| format!("cannot write {}: {cause}", path.display()))?;
    Ok(())
}

/// Gives the first and the last loss.
pub(crate) fn run(device: &Device, samples: usize, steps: usize, path: &Path) -> Result<[f32; 2], Box<dyn Error>> {
    let losses = train(device, samples, steps)?;
    plot(&losses, path)?;
    let [first, last] = [losses[0], losses[steps - 1]];
    assert!(last < first, "the loss went from {first} to {last}");
    println!("in {steps} steps on {device}, the loss fell from {first:.3} to {last:.3}; wrote {}", path.display());
    Ok([first, last])
}

fn main() -> Result<(), Box<dyn Error>> {
    run(&Device::new()?, 3072, 500, std::env::args_os().nth(1).unwrap_or("loss.svg".into()).as_ref()).map(drop)
}
