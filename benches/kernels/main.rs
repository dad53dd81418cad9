//! Times kernels that are written as a user would first write them. Each has a twin in the `.cuh` file beside it.
//!
//! `cargo bench --bench kernels -- [kernel...] [variant...]` prints a line for each kernel and variant: the median wall
//! time of a launch and a wait in milliseconds, a checksum of the output, and how far the twin's may differ.
//! `--quick` takes fewer runs, and only the variant `checked` unless others are named. `--small` times the small
//! inputs, which a software driver always does. The CPU device has sizes of its own, and each line ends with the ratio to
//! rayon's time for the same code.
//!
//! Every kernel first runs on a small input, and its whole output is compared with that of the same code on the host.

#[macro_use]
mod variants;

mod bench;
mod grids;
mod host;
mod inputs;
mod integers;
#[path = "../common/keys.rs"]
mod keys;
mod lookups;
mod maths;
mod matrices;
mod output;
mod path_tracer;
mod points;

use std::error::Error;
use std::time::Duration;

use bench::{Bench, Measurement, Size, Timing};
use ka::DeviceKind;
use ka::prelude::*;
use output::Agreement::{self, Arithmetic, Functions, Integers};
use variants::Variant;

struct Row(&'static str, fn(&Bench) -> ka::Result<Measurement>, Agreement);

const ROWS: &[Row] = &[
    Row("stencil", grids::run_stencil, Arithmetic(1e-6)),
    Row("blur", grids::run_blur, Arithmetic(1e-6)),
    Row("lattice-boltzmann", grids::run_lattice_boltzmann, Functions(1e-6)),
    Row("nearest", points::run_nearest, Arithmetic(1e-4)),
    Row("gravity", points::run_gravity, Functions(1e-5)),
    Row("k-means", points::run_k_means, Arithmetic(1e-4)),
    Row("exp-sin-ln", maths::run_exp_sin_ln, Functions(1e-5)),
    Row("exp-sin-ln-f64", maths::run_exp_sin_ln_f64, Functions(1e-11)),
    Row("pow-tanh-atan2", maths::run_pow_tanh_atan2, Functions(1e-4)),
    Row("mandelbrot", maths::run_mandelbrot, Functions(1e-2)),
    Row("monte-carlo", maths::run_monte_carlo, Functions(1e-4)),
    Row("path-tracer", path_tracer::run, Functions(3e-3)),
    Row("matmul", matrices::run_matmul, Arithmetic(1e-6)),
    Row("matmul-tiled", matrices::run_matmul_tiled, Arithmetic(1e-6)),
    Row("sparse-product", matrices::run_sparse_product, Arithmetic(1e-6)),
    Row("softmax", matrices::run_softmax, Functions(1e-5)),
    Row("softmax-groups", matrices::run_softmax_groups, Functions(1e-5)),
    Row("hash-rounds", integers::run_hash_rounds, Integers),
    Row("sha-256", integers::run_sha_256, Integers),
    Row("edit-distance", integers::run_edit_distance, Integers),
    Row("histogram", lookups::run_histogram, Integers),
    Row("hash-probe", lookups::run_hash_probe, Integers),
    Row("binary-search", lookups::run_binary_search, Integers),
];

/// `twins.cu` has the same values.
const FULL: Timing = Timing { warm_up: Duration::from_millis(100), runs: 9 };
const QUICK: Timing = Timing { warm_up: Duration::from_millis(20), runs: 5 };
/// The first row's further warm-up, which raises an idle GPU's clock.
const WAKING: Duration = Duration::from_millis(500);

impl Row {
    /// Without a timing, it compares the output with the host's.
    fn run(
        &self,
        device: &Device,
        variant: Variant,
        size: Size,
        timing: Option<Timing>,
    ) -> Result<Measurement, String> {
        let agreement = if variant == Variant::FastMath { self.2.approximate() } else { self.2 };
        let bench = Bench { device: device.clone(), variant, agreement, size, timing };
        self.1(&bench).map_err(|error| format!("{} {}: {error}", self.0, variant.name()))
    }
}

/// Checks all at once, so that the kernels are also compiled in parallel.
fn check(device: &Device, cases: &[(&Row, Variant)]) -> Vec<Result<(), String>> {
    let check_one = |&(row, variant): &(&Row, Variant)| match row.run(device, variant, Size::Small, None)? {
        Measurement { mismatch: Some(mismatch), .. } => Err(format!("{} {}: {mismatch}", row.0, variant.name())),
        _ => Ok(()),
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = cases.iter().map(|case| scope.spawn(move || check_one(case))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap_or(Err("a check panicked".into()))).collect()
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let has = |name: &str| words.iter().any(|word| word == name);
    let mut known = vec!["--bench", "--quick", "--small"];
    known.extend(ROWS.iter().map(|row| row.0).chain(Variant::ALL.map(Variant::name)));
    if let Some(word) = words.iter().find(|word| !known.contains(&word.as_str())) {
        return Err(format!("`{word}` is not one of: {}", known[1..].join(" ")).into());
    }
    let mut rows: Vec<_> = ROWS.iter().filter(|row| has(row.0)).collect();
    if rows.is_empty() {
        rows.extend(ROWS);
    }
    let mut variants: Vec<_> = Variant::ALL.into_iter().filter(|variant| has(variant.name())).collect();
    if variants.is_empty() {
        variants = if has("--quick") { vec![Variant::Checked] } else { Variant::ALL.into() };
    }
    let cases: Vec<_> = rows.iter().flat_map(|&row| variants.iter().map(move |&variant| (row, variant))).collect();

    let device = Device::new()?;
    let is_gpu = matches!(device.info().kind(), DeviceKind::DiscreteGpu | DeviceKind::IntegratedGpu);
    println!("# {device} ({})", device.info().driver());
    let timing = if has("--quick") { QUICK } else { FULL };
    let mut waking = if is_gpu { WAKING } else { Duration::ZERO };
    let size = match device.info().kind() {
        _ if has("--small") => Size::Small,
        DeviceKind::Cpu => Size::Cpu,
        _ if is_gpu => Size::Gpu,
        _ => Size::Small,
    };
    let mut failures = 0;
    let mut ratios = Vec::new();
    for (&(row, variant), checked) in cases.iter().zip(check(&device, &cases)) {
        let timing = Timing { warm_up: timing.warm_up + std::mem::take(&mut waking), ..timing };
        match checked.and_then(|()| row.run(&device, variant, size, Some(timing))) {
            Ok(Measurement { time, rayon, checksum, .. }) => {
                let tolerance = row.2.tolerance();
                let peer = rayon.map(|rayon| format!(" rayon {rayon:>8.3} {:>6.2}", time / rayon)).unwrap_or_default();
                println!("{:<18} {:<10} {time:>9.4} {checksum:>24.16e} {tolerance:e}{peer}", row.0, variant.name());
                ratios.extend(rayon.map(|rayon| time / rayon));
            }
            Err(error) => {
                eprintln!("{error}");
                failures += 1;
            }
        }
    }
    if let Some(worst) = ratios.iter().copied().reduce(f64::max) {
        let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
        println!("# over rayon: the geometric mean is {mean:.2}, and the worst {worst:.2}");
    }
    if failures > 0 { Err(format!("{failures} rows failed").into()) } else { Ok(()) }
}
