//! The ranks, and the ways to cut an input among them. Every rank makes the whole input from one seed.

use std::fmt::Debug;
use std::ops::Range;

use ka::Result;
use ka::prelude::*;
use ka_mpi::Distributed;
use ka_mpi::mpi::topology::SimpleCommunicator;
use ka_mpi::mpi::traits::Communicator;

pub type Test = (&'static str, fn(&World) -> Result<()>);

pub struct World {
    pub communicator: SimpleCommunicator,
    pub device: Device,
    pub rank: usize,
    pub size: usize,
}

impl World {
    pub fn new(communicator: SimpleCommunicator, device: Device) -> Self {
        Self { rank: communicator.rank() as usize, size: communicator.size() as usize, communicator, device }
    }

    /// This rank's part of `len` rows: even; uneven with every other rank empty; all on the last; and one row for most.
    pub fn cuts(&self, len: usize) -> [Range<usize>; 4] {
        let size = self.size;
        let own = |start: &dyn Fn(usize) -> usize| {
            let start = |rank| if rank == size { len } else { start(rank).min(len) };
            start(self.rank)..start(self.rank + 1)
        };
        [
            own(&|rank| len * rank / size),
            own(&|rank| len * (rank & !1).pow(2) / size.pow(2)),
            own(&|_| 0),
            own(&|rank| rank),
        ]
    }

    pub fn share<T: DeviceType>(&self, whole: &[T], own: Range<usize>) -> Result<Distributed<T>> {
        Distributed::new(&self.communicator, Array::from_slice(&self.device, &whole[own])?)
    }

    pub fn evenly<T: DeviceType>(&self, whole: &[T]) -> Result<Distributed<T>> {
        self.share(whole, self.cuts(whole.len())[0].clone())
    }
}

pub fn random(len: usize, seed: u64) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| rng.u32(..) >> rng.u32(..28)).collect()
}

/// Uneven, equal, in long runs, rising and falling; then very short ones.
pub fn inputs() -> Vec<Vec<u32>> {
    let runs = (0..3001).map(|index| index / 700).collect();
    vec![random(5003, 1), vec![7; 1001], runs, (0..999).collect(), (0..999).rev().collect(), vec![5, 2, 5], Vec::new()]
}

/// Checks the length of the whole, and this rank's piece.
#[track_caller]
pub fn assert_holds<T: DeviceType + PartialEq + Debug, const N: usize>(array: &Distributed<T, N>, whole: &[T]) {
    let piece = array.local().to_vec().unwrap();
    let start = array.offset() * array.shape()[1..].iter().product::<usize>();
    assert_eq!(array.len(), whole.len());
    let wrong = piece.iter().zip(&whole[start..start + piece.len()]).enumerate().find(|(_, (a, b))| a != b);
    assert!(wrong.is_none(), "{array:?}: (index, (ours, the host's)) is {wrong:?}");
}
