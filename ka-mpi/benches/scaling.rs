//! Run it under `mpirun`. It prints what a sort sends, and its time. With one rank it compares each call with `Array`'s.
//!
//! An argument gives the logarithm of each piece's length.

use std::error::Error;
use std::time::Instant;

use ka::prelude::*;
use ka::{Lazy, Result};
use ka_mpi::mpi::traits::Communicator;
use ka_mpi::{Distributed, mpi, traffic};

/// The median milliseconds of some runs, after one that compiles. `run` gets what `prepare` made.
fn time<S>(
    runs: usize,
    mut prepare: impl FnMut() -> Result<S>,
    mut run: impl FnMut(&mut S) -> Result<()>,
) -> Result<f64> {
    let mut once = |_| {
        let mut state = prepare()?;
        let start = Instant::now();
        run(&mut state).map(|()| start.elapsed().as_secs_f64() * 1e3)
    };
    let mut times = (0..=runs).map(&mut once).collect::<Result<Vec<_>>>()?.split_off(1);
    times.sort_by(f64::total_cmp);
    Ok(times[runs / 2])
}

/// Times a call on a new copy of each type, and prints their ratio.
macro_rules! compare {
    ($keys:ident, $name:literal, |$x:ident| $call:expr) => {{
        let device = $keys.device();
        let copy = || $keys.local().collect().and_then(|copy| device.synchronize().map(|()| copy));
        let plain = time(15, copy, |$x| $call.and_then(|_| device.synchronize()))?;
        let ours = time(15, || $keys.collect(), |$x| $call.map(drop))?;
        println!("{:<10} {ours:>9.4} ms, and {plain:>9.4} for an `Array`: {:.2}", $name, ours / plain);
    }};
}

fn main() -> std::result::Result<(), Box<dyn Error>> {
    let bits: u32 = std::env::args().skip(1).find(|word| !word.starts_with('-')).map_or(Ok(22), |word| word.parse())?;
    let universe = mpi::initialize().ok_or("MPI has been started already")?;
    let world = universe.world();
    let device = ka_mpi::device(&world)?;
    let len = 1usize << bits;
    let keys = Distributed::new(&world, Lazy::<u32>::uniform(&device, len, world.rank() as u64)?.collect()?)?;
    if world.size() == 1 {
        println!("# {device}, one rank, 2^{bits} keys");
        compare!(keys, "sum", |x| x.sum());
        compare!(keys, "cumsum", |x| x.cumsum());
        compare!(keys, "filter", |x| x.filter(op!(|key| key % 2 == 0)));
        compare!(keys, "histogram", |x| x.histogram(0..=u32::MAX, 256));
        compare!(keys, "top_k", |x| x.top_k(100));
        compare!(keys, "sort", |x| x.sort());
        return Ok(());
    }
    let milliseconds = time(3, || keys.collect(), |copy| copy.sort())?;
    let mut keys = keys;
    let before = traffic(&world);
    keys.sort()?;
    let after = traffic(&world);
    let sent = (after.bytes - before.bytes) as f64 / (4 * len) as f64;
    let most = Distributed::new(&world, Array::from_slice(&device, &[sent as f32])?)?.max()?.unwrap_or(0.0);
    if world.rank() == 0 {
        let collectives = after.collectives - before.collectives;
        println!(
            "{} ranks of 2^{bits} keys: {milliseconds:.1} ms, {collectives} collectives, and at most {most:.3} pieces sent",
            world.size()
        );
    }
    Ok(())
}
