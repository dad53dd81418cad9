//! What is particular to the CPU device's engines: machine code takes invocations one by one, and the interpreter packs lanes.

use ka::Result;
use ka::prelude::*;

use crate::common::{assert_same, devices, devices_with};

/// Lanes leave by three ways at very different times, with a local array and values of both widths.
#[device]
fn straggle(seed: u32) -> (u64, f32, u8) {
    let mut counts = [0u8; 5];
    let mut wide = u64::from(seed) << 30;
    let mut float = seed as f32;
    'outer: for round in 0..3 {
        for step in 0..900 / (seed % 900 + 1) + round {
            counts[((seed + step) % 5) as usize] ^= step as u8;
            wide = wide.rotate_left(3) ^ u64::from(step);
            float *= 0.99;
            match (seed + step) % 1021 {
                0 => return (wide, float, counts[0]),
                510 => break 'outer,
                _ => {}
            }
        }
    }
    (wide, float, counts[(seed % 5) as usize])
}

#[test]
fn a_few_slow_invocations_give_what_they_give_alone() -> Result<()> {
    for device in devices() {
        for len in [1, 2, 63, 2049, 9001] {
            let actual = ka::Lazy::range(&device, 0..len)?.map(op!(|seed| straggle(seed * 7))).to_vec()?;
            assert_same(&actual, &(0..len).map(|seed| straggle(seed * 7)).collect::<Vec<_>>(), &device);
        }
    }
    Ok(())
}

/// The first invocation waits for an earlier statement of the last.
#[kernel(workgroup = 64)]
fn wait_for_the_last(flags: &[AtomicU32], out: &mut [u32]) {
    if local_index() == 63 {
        flags[group_index()].store(group_index() as u32 + 1, Relaxed);
    }
    while flags[group_index()].load(Relaxed) == 0 {}
    out[global_index()] = flags[group_index()].load(Relaxed);
}

#[test]
fn a_wait_for_a_later_invocation_ends_on_the_cpu() -> Result<()> {
    for device in devices_with("the CPU", |device| device.info().kind() == ka::DeviceKind::Cpu) {
        let mut out = Array::zeros(&device, 192)?;
        wait_for_the_last(&mut Array::zeros(&device, 3)?, &mut out).launch(192)?;
        assert_same(&out.to_vec()?, &(0..192).map(|index| index / 64 + 1).collect::<Vec<_>>(), &device);
    }
    Ok(())
}

/// Subgroups go round a loop different numbers of times between two barriers, and keep an array across both.
#[kernel(workgroup = 128)]
#[allow(clippy::needless_range_loop, reason = "the array must be indexed by the counter")]
fn uneven_subgroups(out: &mut [u32]) {
    let index = subgroup_index() * subgroup_size() + lane_index();
    let tile = shared::<u32, 128>();
    let mut own = [index as u32; 3];
    barrier();
    for round in 0..subgroup_index() % 4 {
        own[round] = subgroup_shuffle(own[round] + 1, lane_index() ^ 1) + subgroup_sum(1u32);
    }
    tile[index] = own[index % 3];
    barrier();
    out[group_index() * 128 + index] = tile[127 - index] * 1000 + own[(index + 1) % 3];
}

#[test]
fn subgroups_meet_apart_between_barriers() -> Result<()> {
    for device in devices_with("subgroups", |device| device.info().subgroup_size() > 1) {
        let size = device.info().subgroup_size();
        let own =
            |index: usize, round: usize| if round < index / size % 4 { (index ^ 1) + 1 + size } else { index } as u32;
        let expected: Vec<_> =
            (0..256).map(|i| i % 128).map(|i| own(127 - i, (127 - i) % 3) * 1000 + own(i, (i + 1) % 3)).collect();
        let mut out = Array::zeros(&device, 256)?;
        uneven_subgroups(&mut out).launch(256)?;
        assert_same(&out.to_vec()?, &expected, &device);
    }
    Ok(())
}
