//! Each report of the sanitizer: a planted fault, and its corrected twin.

use ka::prelude::*;
use ka::{ErrorKind, Launch, Result};

use crate::common::{assert_error, marked};

/// `launch` gets whether to plant the fault. Each mark stands for a line that the report must name.
fn check(
    pose: &str,
    kind: ErrorKind,
    words: &[&str],
    marks: &[&str],
    launch: impl Fn(bool, &mut Array<u32>) -> Launch,
) -> Result<()> {
    let device = Device::select(pose)?;
    let run = |planted| {
        launch(planted, &mut Array::zeros(&device, 128)?).workgroup(64).launch(128).and_then(|()| device.synchronize())
    };
    let lines: Vec<String> = marks.iter().map(|mark| marked(file!(), include_str!("sanitizer.rs"), mark)).collect();
    assert_error(run(true), kind, &words.iter().copied().chain(lines.iter().map(String::as_str)).collect::<Vec<_>>());
    run(false)
}

#[kernel]
fn exchange(planted: bool, values: &mut [u32]) {
    let tile = shared::<u32, 64>();
    tile[local_index()] = 1; // shared write
    if planted {
        subgroup_barrier()
    } else {
        barrier()
    }
    values[global_index()] = tile[local_index() ^ 32]; // shared read
}

#[test]
fn finds_a_race_in_shared_memory() -> Result<()> {
    check(
        "sanitize",
        ErrorKind::Sanitizer,
        &["race in shared", "local index 32", "local index 0"],
        &["shared write", "shared read"],
        exchange,
    )
}

#[kernel]
fn shift(planted: bool, values: &mut [u32]) {
    let other = values[global_index() ^ if planted { 64 } else { 1 }]; // device read
    barrier();
    values[global_index()] = other; // device write
}

#[test]
fn finds_a_race_between_workgroups() -> Result<()> {
    check(
        "sanitize",
        ErrorKind::Sanitizer,
        &["race in device", "workgroup 0", "workgroup 1"],
        &["device read", "device write"],
        shift,
    )
}

#[kernel]
fn half_filled(planted: bool, values: &mut [u32]) {
    // SAFETY: it holds only where the fault is not planted.
    let tile = unsafe { ka::lang::shared_uninit::<u32, 64>() };
    if local_index() < 32 || !planted {
        tile[local_index()] = 1;
    }
    barrier();
    values[global_index()] = tile[63 - local_index()]; // unwritten
}

#[test]
fn finds_a_read_of_memory_that_nothing_wrote() -> Result<()> {
    check("sanitize", ErrorKind::Sanitizer, &["nothing has written"], &["unwritten"], |planted, values| {
        half_filled(planted, values)
    })
}

#[kernel]
fn unchecked(planted: bool, values: &mut [u32]) {
    // SAFETY: it holds only where the fault is not planted.
    unsafe { *values.get_unchecked_mut(global_index() + usize::from(planted)) = 1 }; // unchecked
}

#[test]
fn finds_an_unchecked_index_out_of_range() -> Result<()> {
    check("sanitize", ErrorKind::Fault, &["unchecked index 128"], &["unchecked"], |planted, values| {
        unchecked(planted, values)
    })
}

/// Each group waits for the one before it: by index, or in the order that they started.
#[kernel]
fn relay(planted: bool, flags: &[AtomicU32]) {
    if local_index() == 0 {
        let turn = if planted { group_index() as u32 } else { flags[1].fetch_add(1, Relaxed) };
        while flags[0].load(Acquire) < turn {} // wait
        flags[0].store(turn + 1, Release);
    }
}

#[test]
fn finds_an_endless_wait() -> Result<()> {
    check("sanitize:amd", ErrorKind::Sanitizer, &["waits for ever"], &["wait"], |planted, values| {
        relay(planted, values)
    })
}
