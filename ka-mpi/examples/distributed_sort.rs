//! Sorts random keys across all ranks, and checks the result without bringing it to one.
//!
//! `mpirun -n 4 target/release/examples/distributed_sort [keys for each rank]`

use std::error::Error;
use std::time::Instant;

use ka::Lazy;
use ka::prelude::*;
use ka_mpi::mpi::traits::Communicator;
use ka_mpi::{Distributed, agree, mpi};

fn main() -> Result<(), Box<dyn Error>> {
    let len: usize = std::env::args().nth(1).map_or(Ok(1 << 22), |word| word.parse())?;
    let universe = mpi::initialize().ok_or("MPI has been started already")?;
    let world = universe.world();
    let device = ka_mpi::device(&world)?;
    let piece = Lazy::<u32>::uniform(&device, len, world.rank() as u64).and_then(|keys| keys.collect());
    let mut keys = Distributed::new(&world, agree(&world, piece)?)?;
    let checksum = keys.map(op!(|key| u64::from(key).pow(2))).sum()?;

    let start = Instant::now();
    keys.sort()?;
    let elapsed = start.elapsed();

    // Each stretch has its first key, its last, and whether it rises.
    let stretches = keys.map(op!(|key| (key, key, true)));
    let whole = stretches.reduce(op!(|a, b| (a.0, b.1, a.2 && b.2 && a.1 <= b.0)))?;
    assert!(whole.is_none_or(|(.., rises)| rises) && keys.local().len() == len);
    assert_eq!(keys.map(op!(|key| u64::from(key).pow(2))).sum()?, checksum);
    if world.rank() == 0 {
        println!("sorted {} keys on {} ranks in {elapsed:.2?}; rank 0 has {device}", keys.len(), world.size());
    }
    Ok(())
}
