//! Times the CPU device beside rayon, which runs the same Rust on as many threads. Every result is compared.
//!
//! `cargo bench --features jit --bench cpu -- [row...] [--len=N]` prints our milliseconds, rayon's and their ratio. Each is the
//! median of runs that alternate. `KA_DEVICE=cpu:interpreter` times that engine.

mod algorithms;
mod bench;
mod kernels;
#[path = "../common/keys.rs"]
mod keys;

use std::error::Error;

use bench::Bench;
use ka::prelude::*;

fn main() -> Result<(), Box<dyn Error>> {
    let (flags, wanted): (Vec<String>, Vec<String>) = std::env::args().skip(1).partition(|word| word.starts_with('-'));
    let len = flags.iter().find_map(|flag| flag.strip_prefix("--len=")).map_or(Ok(1 << 24), str::parse)?;
    let rows = [algorithms::ROWS, kernels::ROWS].concat();
    if let Some(word) = wanted.iter().find(|word| rows.iter().all(|(name, _)| name != word)) {
        return Err(format!("there is no row `{word}`").into());
    }
    let device = Device::select(&std::env::var("KA_DEVICE").unwrap_or("cpu".into()))?;
    println!("# {device} ({}), {} threads, {len} elements", device.info().driver(), rayon::current_num_threads());
    let bench = Bench { device, len };
    for (name, row) in rows.into_iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name))
    {
        let [ours, rayon] = row(&bench)?;
        println!("{name:<18} {ours:>10.4} {rayon:>10.4} {:>7.2}", ours / rayon);
    }
    Ok(())
}
