//! Times the library on any device, and checks its results against the host.
//!
//! `cargo bench --bench speed -- [row[/case][@log2 of the length]...]` prints a line for each row: its name,
//! the median time in milliseconds, and the peer's time where that is ours or the host's. `--no-verify` leaves
//! out the checks, and `--quick` most of the warm-up. `sweep [row [KA_TUNING...]]` times other tuning values.

mod algorithms;
mod axes;
mod bench;
mod clock;
mod jobs;
mod kernels;
#[path = "../common/keys.rs"]
mod keys;
mod latency;
mod matmul;
mod runs;
mod segments;
mod solver;
mod statistics;
mod sweep;

use bench::{Bench, Times, WARM_UP};
use ka::prelude::*;
use ka::{DeviceKind, Result, ScanAlgorithm, SortAlgorithm, SortOptions};
use solver::Scalars;

type Row = (&'static str, fn(&Bench) -> Times);

const ROWS: &[Row] = &[
    ("copy", kernels::copy),
    ("saxpy", kernels::saxpy_kernel),
    ("saxpy-map", kernels::saxpy_map),
    ("copy-view", kernels::copy_view),
    ("transpose-kernel", kernels::transpose_kernel),
    ("ray-tracer", kernels::ray_tracer),
    ("sum", algorithms::sum),
    ("dot", algorithms::dot),
    ("reduce", algorithms::reduce),
    ("cumsum", |bench| algorithms::cumsum(bench, None)),
    ("cumsum-f32", algorithms::cumsum_floats),
    ("cumsum-multi-pass", |bench| algorithms::cumsum(bench, Some(ScanAlgorithm::MultiPass))),
    ("filter", |bench| algorithms::filter(bench, None)),
    ("filter-multi-pass", |bench| algorithms::filter(bench, Some(ScanAlgorithm::MultiPass))),
    ("sort", |bench| algorithms::sort(bench, bench.keys()?, SortOptions::new())),
    ("sort-multi-pass", |bench| {
        algorithms::sort(bench, bench.keys()?, SortOptions::new().algorithm(SortAlgorithm::RadixMultiPass))
    }),
    ("sort-pairs", algorithms::sort_pairs),
    ("sort-u64", algorithms::sort_wide),
    ("sort-low-entropy", algorithms::sort_low_entropy),
    ("sort-sorted", algorithms::sort_sorted),
    ("sort-by", |bench| algorithms::sort(bench, bench.keys()?, by_comparator())),
    ("dedup/4", runs::dedup),
    ("reduce-by-key/4", runs::reduce_by_key),
    ("scan-by-key/4", runs::scan_by_key),
    ("merge", runs::merge),
    ("sum-segments/power", segments::sum),
    ("sort-segments/power", segments::sort),
    ("histogram/256", |bench| statistics::histogram(bench, false)),
    ("histogram-crowded/256", |bench| statistics::histogram(bench, true)),
    ("histogram-f32/256", statistics::histogram_floats),
    ("top-k", statistics::top_k),
    ("median", statistics::median),
    ("uniform", statistics::uniform),
    ("normal", statistics::normal),
    ("matmul/f16-nn-1024x1024x1024", matmul::product),
    ("softmax", jobs::softmax),
    ("page-rank", jobs::page_rank),
    ("sum-square-0", |bench| axes::sum(bench, axes::square(bench), &[0])),
    ("sum-square-2", |bench| axes::sum(bench, axes::square(bench), &[2])),
    ("sum-tall-0", |bench| axes::sum(bench, [bench.len / 4, 1, 4], &[0])),
    ("sum-tall-2", |bench| axes::sum(bench, [bench.len / 4, 1, 4], &[2])),
    ("sum-wide-0", |bench| axes::sum(bench, [4, 1, bench.len / 4], &[0])),
    ("sum-wide-2", |bench| axes::sum(bench, [4, 1, bench.len / 4], &[2])),
    ("sum-cube-1", |bench| axes::sum(bench, axes::cube(bench), &[1])),
    ("sum-cube-02", |bench| axes::sum(bench, axes::cube(bench), &[0, 2])),
    ("scan-square-0", |bench| axes::scan(bench, 0)),
    ("scan-square-2", |bench| axes::scan(bench, 2)),
    ("transpose", axes::transpose),
    ("launches", |bench| latency::launches(bench, 1000)),
    ("launch-and-wait", |bench| latency::launches(bench, 1)),
    ("sum-wall", latency::sum_wall),
    ("cumsum-wall", latency::cumsum_wall),
    ("filter-wall", latency::filter_wall),
    ("sort-wall", |bench| latency::sort_wall(bench, SortOptions::new())),
    ("sort-by-wall", |bench| latency::sort_wall(bench, by_comparator())),
    ("solver", |bench| solver::conjugate_gradients(bench, Scalars::Captured)),
    ("solver-broadcast", |bench| solver::conjugate_gradients(bench, Scalars::Broadcast)),
    ("solver-host", |bench| solver::conjugate_gradients(bench, Scalars::OnHost)),
    ("upload", latency::upload),
    ("download", latency::download),
    ("to-vec", latency::to_vec),
    ("first-sort", latency::first_sort),
];

fn by_comparator() -> SortOptions<'static, u32> {
    SortOptions::by(op!(|a, b| a.cmp(&b)))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (flags, mut wanted): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|word| word.starts_with('-'));
    if wanted.first().is_some_and(|word| word == "sweep") {
        return sweep::run(&wanted[1..]);
    }
    if wanted.is_empty() {
        wanted = ROWS.iter().map(|row| row.0.into()).collect();
    }
    let device = Device::new()?;
    let is_gpu = matches!(device.info().kind(), DeviceKind::DiscreteGpu | DeviceKind::IntegratedGpu);
    println!("# {device} ({})", device.info().driver());
    // One row starts at the full clock, and `first-sort` must be the first to compile.
    let clock = (is_gpu && wanted.len() > 1).then(|| clock::FullClock::measure(&device)).transpose()?;
    let checks = !flags.iter().any(|flag| flag == "--no-verify");
    let warm_up = if flags.iter().any(|flag| flag == "--quick") { WARM_UP / 20 } else { WARM_UP };
    for word in wanted {
        let (name, log) = word.split_once('@').unwrap_or((&word, if is_gpu { "28" } else { "24" }));
        let (name, case) = name.split_once('/').unwrap_or((name, ""));
        let is_named = |row: &&Row| row.0.split('/').next() == Some(name) && row.0.contains('/') != case.is_empty();
        let row = ROWS.iter().find(is_named).ok_or(format!("there is no row like `{word}`"))?;
        let log = log.parse::<u32>().ok().filter(|log| (16..32).contains(log));
        let len = 1usize << log.ok_or(format!("`{word}` needs a log2 from 16 to 31"))?;
        match row.1(&Bench { device: device.clone(), len, case, checks, warm_up, clock })? {
            (ours, Some(host)) => println!("{word:<28} {ours:>9.4} {host:>9.4}"),
            (ours, None) => println!("{word:<28} {ours:>9.4}"),
        }
    }
    Ok(())
}
