//! Kernels whose addresses depend on their data.

use ka::Result;
use ka::prelude::*;

use crate::bench::{Bench, Measurement};
use crate::inputs::{rising, word};

variants! {
    #[kernel]
    fn histogram(keys: &[u32], counts: &[AtomicU32]) {
        let bin = keys[global_index()] as usize % counts.len();
        counts[bin].fetch_add(1, Relaxed);
    }
}

pub fn run_histogram(bench: &Bench) -> Result<Measurement> {
    let len = bench.size(1 << 27, 1 << 21, 100_001);
    let keys = bench.random::<u32, 1>(1, [len])?;
    bench.measure(
        &mut bench.zeros::<u32, 1>([1 << 16])?,
        |counts| variant!(bench, histogram(&keys, counts)).launch(len),
        |host| {
            let keys = keys.to_vec()?;
            let atomics: Vec<_> = host.output.iter().copied().map(AtomicU32::new).collect();
            host.run([len], |_| histogram::host::invoke(&keys, &atomics))?;
            host.output.iter_mut().zip(atomics).for_each(|(count, atomic)| *count = atomic.into_inner());
            Ok(())
        },
    )
}

/// The key of a free slot.
const EMPTY: u32 = 0;

#[device]
fn home(key: u32) -> usize {
    (key.wrapping_mul(0x9e37_79b1) >> 7) as usize
}

// The table's length is a power of two, and it probes linearly.
variants! {
    #[kernel]
    fn hash_probe(keys: &[u32], values: &[u32], queries: &[u32], answers: &mut [u32]) {
        let query = queries[global_index()];
        let mask = keys.len() - 1;
        let mut slot = home(query) & mask;
        let found = loop {
            match keys[slot] {
                EMPTY => break None,
                key if key == query => break Some(values[slot]),
                _ => slot = (slot + 1) & mask,
            }
        };
        answers[global_index()] = found.unwrap_or(u32::MAX);
    }
}

#[kernel]
fn insert(keys: &[AtomicU32], values: &mut [u32]) {
    let key = word(1, global_index()) | 1;
    let mut slot = home(key) % keys.len();
    while matches!(keys[slot].compare_exchange(EMPTY, key, Relaxed, Relaxed), Err(other) if other != key) {
        slot = (slot + 1) % keys.len();
    }
    values[slot] = key / 3;
}

/// The table is half full, and half of the queries are in it.
pub fn run_hash_probe(bench: &Bench) -> Result<Measurement> {
    let [slots, len] = bench.size([1 << 22, 1 << 26], [1 << 22, 1 << 21], [1 << 10, 5001]);
    let mut keys = bench.zeros::<u32, 1>([slots])?;
    let mut values = bench.zeros::<u32, 1>([slots])?;
    insert(&mut keys, &mut values).launch(slots / 2)?;
    let mut queries = bench.zeros::<u32, 1>([len])?;
    foreachindex!(len, |i| queries[i] = word(1, word(2, i) as usize % slots) | 1)?;
    let mut answers = bench.zeros([len])?;
    measure!(bench, hash_probe(; keys, values, queries; answers), [len])
}

variants! {
    #[kernel]
    fn binary_search(#[constant] sorted: &[u32], #[constant] queries: &[u32], places: &mut [u32]) {
        let query = queries[global_index()];
        let mut low = 0;
        let mut high = sorted.len();
        while low < high {
            let middle = (low + high) / 2;
            if sorted[middle] < query {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        places[global_index()] = low as u32;
    }
}

pub fn run_binary_search(bench: &Bench) -> Result<Measurement> {
    let [count, len] = bench.size([1 << 20, 1 << 25], [1 << 20, 1 << 19], [1000, 5001]);
    let step = u32::MAX / count as u32;
    let sorted = rising(&bench.device, count, step, step)?;
    let queries = bench.random::<u32, 1>(1, [len])?;
    let mut places = bench.zeros([len])?;
    measure!(bench, binary_search(; sorted, queries; places), [len])
}
