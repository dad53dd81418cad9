//! Runs itself under `mpirun` with several numbers of ranks, on this machine alone. Every rank runs every test.
//!
//! `KA_TEST_RANKS` and `KA_TEST_DEVICES` name others. The ranks take those devices in turn, so they need not be alike.

mod common;
mod failures;
mod results;

use std::process::{Command, ExitCode};

use common::World;
use ka::prelude::*;
use ka_mpi::mpi;
use ka_mpi::mpi::traits::Communicator;

fn main() -> ka::Result<ExitCode> {
    if std::env::var_os("OMPI_COMM_WORLD_RANK").is_none() {
        let counts = std::env::var("KA_TEST_RANKS").unwrap_or("1 2 3 5 8".into());
        return Ok(if counts.split_whitespace().all(start) { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }
    let universe = mpi::initialize().expect("MPI starts");
    // A rank that unwinds would wait for the others in `MPI_Finalize`.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        std::process::exit(1)
    }));
    let communicator = universe.world();
    let names = std::env::var("KA_TEST_DEVICES").unwrap_or("cpu vulkan cpu".into());
    let name = names.split_whitespace().cycle().nth(communicator.rank() as usize).expect("a device is named");
    let world = World::new(communicator, Device::select(name).expect("the device opens"));
    for (name, test) in [results::TESTS, failures::TESTS].concat() {
        test(&world).unwrap_or_else(|error| panic!("`{name}` failed on rank {}: {error}", world.rank));
        if world.rank == 0 {
            println!("{} ranks: {name} ... ok", world.size);
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// The ranks talk through shared memory, and to `mpirun` over loopback. Its time limit turns a hang into a failure.
fn start(ranks: &str) -> bool {
    let options = "--allow-run-as-root --oversubscribe --bind-to none --timeout 600 --mca pml ob1 --mca btl self,vader \
                   --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1 --mca btl_vader_single_copy_mechanism none";
    let program = std::env::current_exe().expect("the test has a path");
    let status = Command::new("mpirun").args(options.split_whitespace()).args(["-n", ranks]).arg(program).status();
    status.expect("the tests need Open MPI; scripts/test-mpi installs it").success()
}
