//! A kernel's panics reach the host with their line and values, and do no other harm.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use ka::ErrorKind::{Fault, InvalidKernel};
use ka::Result;
use ka::prelude::*;

use crate::common::{assert_error, devices, in_child, marked};

fn line(mark: &str) -> String {
    marked(file!(), include_str!("faults.rs"), mark)
}

#[kernel]
fn write_ones(values: &mut [u32]) {
    values[global_index()] = 1; // unguarded
}

#[test]
fn a_bad_index_is_reported_and_writes_nothing() -> Result<()> {
    for device in devices() {
        let mut values = Array::full(&device, 12, 7)?;
        write_ones(&mut values.slice_mut(1..4)?).launch(10)?;
        assert_error(device.synchronize(), Fault, &["write_ones", &line("unguarded"), "the len is 3 but the index is"]);
        assert_eq!(values.to_vec()?, [7, 1, 1, 1, 7, 7, 7, 7, 7, 7, 7, 7]);
        write_ones(&mut values.slice_mut(5..5)?).launch(1)?;
        assert_error(values.to_vec(), Fault, &["the len is 0 but the index is 0"]);
        device.synchronize()?;
    }
    Ok(())
}

#[kernel]
fn gather(ends: &[u32], places: &[u32], table: &[u32], sums: &mut [u32]) {
    for entry in 0..ends[0] as usize {
        let place = places[entry]; // entry
        sums[entry + 1] = sums[entry] + table[place as usize]; // gather
    }
}

/// A GPU runs several passes of this loop as one.
#[test]
fn a_loop_stops_in_the_pass_that_faults() -> Result<()> {
    let table = [3, 50, 700];
    for device in devices() {
        for bad in 0..=11 {
            let places: Vec<u32> =
                (0..13).map(|entry| if entry == bad { 1 << 30 } else { entry * entry % 3 }).collect();
            let mut expected = vec![0; 14];
            (0..bad as usize).for_each(|entry| expected[entry + 1] = expected[entry] + table[places[entry] as usize]);
            let [ends, places, table] = [&[13], &places[..], &table].map(|values| Array::from_slice(&device, values));
            let mut sums = Array::zeros(&device, 14)?;
            gather(&ends?, &places?.slice(..11)?, &table?, &mut sums).launch(1)?;
            let (mark, index) =
                if bad < 11 { ("gather", "the index is 1073741824") } else { ("entry", "the index is 11") };
            assert_error(device.synchronize(), Fault, &[&line(mark), index]);
            assert_eq!(sums.to_vec()?, expected);
        }
    }
    Ok(())
}

#[kernel]
#[rustfmt::skip]
fn fail(how: u32, values: &mut [i32]) {
    let x = values[0];
    match how {
        0 => panic!("bad {x} and {:?} {:>5.1}", Some((x, true)), x as f32), // panic
        1 => assert_eq!(x, 4, "no luck"),
        2 => values[1] = 1 / (x - 3), // divide
        3 => values[1] = x.checked_div(x - 3).unwrap(), // unwrap
        4 => values[1] = values[2..x as usize + 6][0],
        _ => unreachable!(),
    }
    values[0] = 99;
}

#[test]
fn panics_carry_their_message() -> Result<()> {
    let expected = [
        ["bad 3 and Some((3, true))   3.0", &line("panic")],
        ["failed: no luck", "left: 3\n right: 4"],
        ["divide by zero", &line("divide")],
        ["on a `None` value", &line("unwrap")],
        ["range 2..9", "length 2"],
        ["unreachable code", "kernel `fail`"],
    ];
    for device in devices() {
        let mut values = Array::from_slice(&device, &[3, 0])?;
        for (how, parts) in (0..).zip(&expected) {
            fail(how, &mut values).launch(1)?;
            fail(5, &mut values).launch(1)?;
            assert_error(values.to_vec(), Fault, parts);
            assert_eq!(values.to_vec()?, [3, 0]);
        }
    }
    Ok(())
}

#[test]
fn a_narrow_usize_faults_rather_than_wraps() -> Result<()> {
    for device in devices() {
        let squares =
            Array::from_slice(&device, &[70_000u32])?.map(op!(|x| (x as usize * x as usize / 8) as u32)).to_vec();
        assert_error(squares, Fault, &["32 bits", "u64"]);
    }
    Ok(())
}

/// The loop would never end without the write of the invocation that faults.
#[kernel(workgroup = 64)]
fn count_down(steps: &[u32], out: &mut [u32]) {
    let left = shared::<u32, 1>();
    if local_index() == 0 {
        left[0] = 6;
    }
    barrier();
    while left[0] > 0 {
        barrier();
        if local_index() == 9 {
            left[0] -= steps[group_index()]; // one lane
        }
        barrier();
    }
    out[global_index()] = 1;
}

#[kernel]
fn creep(#[constant] steps: &[u32], out: &mut [u32]) {
    let mut position = 0;
    while position < 100 {
        position += steps[global_index() + 1];
    }
    out[0] = position;
}

#[test]
fn a_fault_skips_no_barrier_and_ends_every_loop() -> Result<()> {
    for device in devices() {
        let mut out = Array::zeros(&device, 128)?;
        count_down(&Array::full(&device, 1, 2)?, &mut out).launch(128)?;
        assert_error(device.synchronize(), Fault, &[&line("one lane")]);
        assert_eq!(out.slice(..64)?.to_vec()?, [1; 64]);
        creep(&Array::zeros(&device, 1)?, &mut out).launch(1)?;
        assert_error(device.synchronize(), Fault, &["index out of bounds"]);
    }
    Ok(())
}

/// Only the bad index ends this loop, which the whole workgroup runs in step.
#[kernel(workgroup = 64)]
fn search_in_step(values: &[u32], out: &mut [u32]) {
    let mut position = local_index();
    loop {
        out[global_index()] = values[position]; // runs off
        barrier();
        position += 1;
    }
}

/// The invocation that should raise the flag faults first.
#[kernel]
fn wait_for_flag(flag: &[AtomicU32], values: &[u32], waiter: usize) {
    if global_index() == 0 {
        flag[0].store(values[7], Relaxed); // never raised
    }
    while global_index() == waiter && flag[0].load(Relaxed) == 0 {}
}

#[kernel]
fn wait_in_first_arm(flag: &[AtomicU32], values: &[u32]) {
    if global_index() == 1 {
        while flag[0].load(Relaxed) == 0 {}
    } else {
        flag[0].store(values[7], Relaxed); // second arm
    }
}

#[test]
fn the_cpu_device_runs_the_arm_that_another_waits_for() -> Result<()> {
    let device = Device::select("cpu")?;
    let ones = Array::full(&device, 8, 1)?;
    wait_in_first_arm(&mut Array::zeros(&device, 1)?, &ones.slice(..3)?).launch(2)?;
    assert_error(device.synchronize(), Fault, &[&line("second arm")]);
    let mut flag = Array::zeros(&device, 1)?;
    wait_in_first_arm(&mut flag, &ones).launch(2)?;
    assert_eq!(flag.to_vec()?, [1]);
    Ok(())
}

/// The first invocation indexes with what the last has failed to write.
#[kernel(workgroup = 64)]
fn pass_on(values: &[u32], out: &mut [u32]) {
    let slots = shared::<u32, 64>();
    slots[local_index()] = values[local_index()]; // the cause
    barrier();
    out[slots[63 - local_index()] as usize - 1] = 1;
}

#[test]
fn a_fault_ends_those_who_wait_for_it_and_is_reported_before_its_consequences() -> Result<()> {
    for device in devices() {
        let ones = Array::full(&device, 63, 1)?;
        let mut out = Array::zeros(&device, 64)?;
        search_in_step(&ones, &mut out).launch(64)?;
        assert_error(device.synchronize(), Fault, &[&line("runs off")]);
        for waiter in [1, 40] {
            wait_for_flag(&mut Array::zeros(&device, 1)?, &ones.slice(..3)?, waiter).launch(64)?;
            assert_error(device.synchronize(), Fault, &[&line("never raised")]);
        }
        pass_on(&ones, &mut out).launch(64)?;
        assert_error(device.synchronize(), Fault, &[&line("the cause")]);
    }
    Ok(())
}

#[kernel(workgroup = 64)]
fn racing_barrier(passed: &mut [u32]) {
    let count = shared::<AtomicU32, 1>();
    count[0].fetch_add(1, Relaxed);
    if count[0].load(Relaxed) == 64 {
        barrier();
        passed[global_index()] = 1;
    }
}

#[test]
fn a_barrier_behind_a_racing_load_is_passed_by_all_or_none() -> Result<()> {
    for device in devices() {
        let mut passed = Array::zeros(&device, 64 * 50)?;
        racing_barrier(&mut passed).launch(64 * 50)?;
        assert_eq!(passed.to_vec()?, [1; 64 * 50], "{device}");
    }
    Ok(())
}

#[device]
fn scramble(seed: u32, rounds: u32) -> u32 {
    let mut state = seed;
    for round in 0..rounds {
        state = state.wrapping_mul(31).rotate_left(5) ^ round;
    }
    state
}

#[test]
fn a_long_loop_gives_the_hosts_answer_or_a_fault() -> Result<()> {
    for device in devices() {
        for rounds in [60_000, 65_534, 65_535, 65_536, 70_000, 140_000] {
            let result = Array::from_slice(&device, &[1, 2, 3])?.map(op!(|seed| scramble(seed, rounds))).to_vec();
            if result.is_err() && device.info().kind() == ka::DeviceKind::SoftwareVulkan && rounds > 60_000 {
                assert_error(result, Fault, &["ended a loop early", "faults.rs"]);
            } else {
                assert_eq!(result?, [1, 2, 3].map(|seed| scramble(seed, rounds)), "{device}, {rounds} rounds");
            }
        }
    }
    Ok(())
}

#[kernel]
fn add_up(values: &[u32], sums: &mut [u32]) {
    sums[global_index()] = values.iter().fold(0u32, |sum, &value| sum.wrapping_add(value));
}

/// The check for a cut loop depends on a launch's serial number.
#[test]
fn a_cut_loop_is_noticed_in_each_launch() -> Result<()> {
    for device in devices() {
        let values = Array::full(&device, 70_000, 1)?;
        let mut sums = Array::zeros(&device, 1)?;
        for _ in 0..4 {
            match add_up(&values, &mut sums).launch(1).and_then(|()| sums.get(0)) {
                Ok(sum) => assert_eq!(sum, 70_000, "{device}"),
                error => assert_error(error, Fault, &["ended a loop early"]),
            }
        }
    }
    Ok(())
}

#[test]
fn a_fault_reaches_its_own_thread_whoever_waits_first() -> Result<()> {
    for device in devices() {
        let mut faulty = Array::zeros(&device, 1)?;
        let fine = Array::full(&device, 1, 5)?;
        write_ones(&mut faulty).launch(2)?;
        std::thread::scope(|scope| {
            scope.spawn(|| {
                assert_eq!(fine.to_vec(), Ok(vec![5]));
                assert_error(device.synchronize(), Fault, &["write_ones"]);
            });
        });
        assert_error(fine.to_vec(), Fault, &["write_ones"]);
        device.synchronize()?;
    }
    Ok(())
}

#[device]
fn is_even(n: u32) -> bool {
    n == 0 || is_odd(n - 1)
}

#[device]
fn is_odd(n: u32) -> bool {
    n != 0 && is_even(n - 1) // recursion
}

#[test]
fn recursion_is_refused_with_its_line() -> Result<()> {
    assert_error(
        Array::zeros(&devices()[0], 1)?.map(op!(|n| is_even(n))).to_vec(),
        InvalidKernel,
        &["`is_even` is recursive", &line("recursion")],
    );
    Ok(())
}

#[kernel]
fn chatter(#[constant] values: &[Option<f32>]) {
    let i = global_index();
    println!("value {i:03} is {:.2?}", values[i % 2]);
    if i == 1 {
        dbg!(i + 41);
        println!("half {0} {0:?} {0:e}", ka::f16::from_f32(i as f32 * 20.0));
        println!("brain {}", ka::bf16::from_f32(i as f32 * 3e20));
    }
}

#[test]
fn kernels_print_and_say_when_that_was_cut() -> Result<()> {
    let Some(child) = in_child(&[]) else {
        for device in devices() {
            let values = Array::from_slice(&device, &[Some(1.5), None])?;
            chatter(&values).launch(2)?;
            chatter(&values).launch(100_000)?;
        }
        return Ok(());
    };
    let out = String::from_utf8_lossy(&child.stdout);
    let err = String::from_utf8_lossy(&child.stderr);
    assert!(
        out.contains("value 000 is Some(1.50)\n") && out.contains("value 001 is None\n") && err.contains("i + 41 = 42"),
        "{err}"
    );
    assert!(out.contains(&format!("half {0} {0:?} {0:e}\n", ka::f16::from_f32(20.0))));
    assert!(out.contains(&format!("brain {}\n", ka::bf16::from_f32(3e20))));
    assert_eq!(err.matches("was cut").count(), devices().len());
    Ok(())
}

#[test]
fn an_ordering_that_the_host_refuses_is_a_fault() -> Result<()> {
    for device in devices() {
        let mut counts = Array::<u32>::zeros(&device, 1)?;
        let stored = foreachindex!(1, |i| counts[i].store(1, [Acquire, Relaxed][i]));
        assert_error(stored.and_then(|()| device.synchronize()), Fault, &["store", "Acquire"]);
        let loaded = foreachindex!(1, |i| counts[i].store(counts[i].load([Release, Relaxed][i]), Relaxed));
        assert_error(loaded.and_then(|()| device.synchronize()), Fault, &["load", "Release"]);
    }
    Ok(())
}

#[test]
fn ranges_print_as_on_the_host() -> Result<()> {
    for device in devices() {
        let failed =
            Array::full(&device, 1, 3u32)?.map(op!(|x| assert!(x == 0, "{:?} {:?} {:?}", 1..x, x..=9, ..x))).to_vec();
        assert_error(failed, Fault, &["1..3 3..=9 ..3"]);
    }
    Ok(())
}
