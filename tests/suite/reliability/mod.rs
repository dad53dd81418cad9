//! Running out of memory, losing the device, threads and long runs. This file has what the tests share.

mod driver;
mod environment;
mod memory;
mod threads;

use std::time::Duration;

use ka::Result;
use ka::prelude::*;

#[kernel]
fn increment(values: &mut [u32]) {
    values[global_index()] += 1;
}

fn uneven(len: u32) -> Vec<u32> {
    (0..len).map(|index| index.wrapping_mul(0x9e37_79b1) >> 12).collect()
}

/// Uploads, compiles, launches, times and downloads, and checks what comes back.
fn workload(device: &Device, values: &[u32]) -> Result<()> {
    let mut array = Array::from_slice(device, values)?;
    device.time(|| increment(&mut array).launch(values.len()))?;
    let found = array.to_vec()?;
    assert!(found.iter().zip(values).all(|(found, value)| *found == value + 1));
    drop(array);
    device.trim_memory()
}

/// Turns a hang into a failure. Call it only in a child process, since it ends the whole process.
fn abort_if_it_hangs() {
    std::thread::spawn(|| {
        std::thread::sleep(Duration::from_secs(120));
        eprintln!("it hangs");
        std::process::abort()
    });
}
