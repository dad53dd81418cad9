//! The heat equation on a plate whose rows are shared among the ranks. Each step exchanges one row with each neighbour.
//!
//! `mpirun -n 4 target/release/examples/distributed_heat`

use std::error::Error;

use ka::prelude::*;
use ka_mpi::mpi::traits::Communicator;
use ka_mpi::{Distributed, agree, mpi};

const HEIGHT: usize = 250;
const WIDTH: usize = 200;
const STEPS: usize = 100;

/// A hot square on a cold plate.
#[device]
fn initial(row: usize, column: usize) -> f32 {
    f32::from((100..150).contains(&row) && (75..125).contains(&column))
}

/// The plate's edges let no heat out, so a cell stands in for a neighbour that it lacks.
#[device]
fn diffused(centre: f32, neighbours: [Option<f32>; 4]) -> f32 {
    centre + 0.2 * neighbours.into_iter().map(|neighbour| neighbour.unwrap_or(centre) - centre).sum::<f32>()
}

/// A halo has one row, or none at the edge of the plate.
#[kernel]
fn step(above: &[f32], from: &NdSlice<f32, 2>, below: &[f32], to: &mut NdSlice<f32, 2>) {
    let [row, column] = global_position();
    let up = if row > 0 { Some(from[[row - 1, column]]) } else { above.get(column).copied() };
    let down = if row + 1 < from.shape()[0] { Some(from[[row + 1, column]]) } else { below.get(column).copied() };
    let left = column.checked_sub(1).map(|left| from[[row, left]]);
    let right = from.row(row).get(column + 1).copied();
    to[[row, column]] = diffused(from[[row, column]], [up, down, left, right]);
}

fn on_host() -> Vec<f32> {
    let mut plate: Vec<f32> = (0..HEIGHT * WIDTH).map(|cell| initial(cell / WIDTH, cell % WIDTH)).collect();
    for _ in 0..STEPS {
        let at = |row: usize, column: usize| (row < HEIGHT && column < WIDTH).then(|| plate[row * WIDTH + column]);
        let next = |cell: usize| {
            let (row, column) = (cell / WIDTH, cell % WIDTH);
            diffused(
                plate[cell],
                [
                    at(row.wrapping_sub(1), column),
                    at(row + 1, column),
                    at(row, column.wrapping_sub(1)),
                    at(row, column + 1),
                ],
            )
        };
        plate = (0..plate.len()).map(next).collect();
    }
    plate
}

fn main() -> Result<(), Box<dyn Error>> {
    let universe = mpi::initialize().ok_or("MPI has been started already")?;
    let world = universe.world();
    let device = ka_mpi::device(&world)?;
    let (rank, ranks) = (world.rank() as usize, world.size() as usize);
    let shape = [HEIGHT * (rank + 1) / ranks - HEIGHT * rank / ranks, WIDTH];
    let mut plate = Distributed::new(&world, agree(&world, Array::zeros(&device, shape))?)?;
    let offset = plate.offset();
    let mut own = plate.local_mut();
    agree(&world, foreachindex!(shape, |[row, column]| own[[row, column]] = initial(offset + row, column)))?;
    let mut next = plate.collect()?;

    for _ in 0..STEPS {
        let [above, below] = plate.halos(1)?;
        let [above, below] = [above.reshape(above.len())?, below.reshape(below.len())?];
        agree(&world, step(&above, plate.local(), &below, &mut next.local_mut()).launch(shape))?;
        std::mem::swap(&mut plate, &mut next);
    }

    let (heat, hottest) = (plate.sum()?, plate.max()?.unwrap_or(0.0));
    if let Some(cells) = plate.gather(0)? {
        assert!(
            cells.iter().zip(on_host()).all(|(ours, host)| (ours - host).abs() < 1e-30),
            "the host's plate differs"
        );
        println!("after {STEPS} steps on {ranks} ranks, the heat is {heat:.1} and the hottest cell has {hottest:.4}");
    }
    Ok(())
}
