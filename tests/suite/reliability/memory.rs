//! Impossible sizes, reused memory and leaks.

use ka::prelude::*;
use ka::{DeviceKind, ErrorKind, Lazy, Result};

use super::increment;
use crate::common::{assert_error, devices, devices_with, fast_devices, in_child};

#[test]
fn impossible_sizes_fail_at_once_and_harm_nothing() -> Result<()> {
    for device in devices() {
        let kept = Array::from_slice(&device, &[1u32, 2, 3])?;
        let before = (device.memory_usage(), device.compiled_kernels());
        assert_error(Array::<u32>::zeros(&device, 1 << 48), ErrorKind::OutOfMemory, &["1125899906842624 bytes"]);
        assert_error(Array::<u8, 3>::zeros(&device, [1 << 30; 3]), ErrorKind::InvalidArgument, &["overflows"]);
        assert_error(Array::<[u64; 64]>::zeros(&device, 1 << 58), ErrorKind::InvalidArgument, &["overflows"]);
        assert_error(kept.broadcast([1 << 48, 3])?.to_vec(), ErrorKind::OutOfMemory, &["the host has no room"]);
        // Nothing was allocated or compiled, so none of that work was begun.
        assert_eq!((device.memory_usage(), device.compiled_kernels()), before, "{device}");
        assert_eq!(kept.sum()?, 6);
    }
    Ok(())
}

#[test]
fn a_device_without_64_bit_integers_refuses_only_what_needs_them() -> Result<()> {
    let device = Device::select("sanitize:only-32-bit")?;
    assert_error(Array::full(&device, 1, 3_000_000_000isize), ErrorKind::Unsupported, &["64-bit integers"]);
    assert_eq!(Array::full(&device, 1, -2_000_000_000isize)?.to_vec()?, [-2_000_000_000]);
    // Padded to whole workgroups, this range would have 2^32 invocations.
    #[kernel]
    fn idle() {}
    idle().on(&device).workgroup([1, 1024]).launch([1 << 22, 1])
}

#[test]
fn a_new_array_never_shows_an_earlier_ones_data() -> Result<()> {
    const SECRET: u32 = 0xdead_beef;
    for device in devices() {
        let small = Lazy::range(&device, 0..20_000u32)?;
        let divide = op!(|x: u32| 9 / (x % 100));
        let makers: [&dyn Fn() -> Result<Array<u32>>; 5] = [
            &|| Array::zeros(&device, 20_000),
            &|| small.map(divide.clone()).collect(),
            &|| small.map(divide.clone()).scan(op!(|a, b| a | b)),
            &|| small.argsort_by(op!(|a, b| (9 / (a % 100)).cmp(&b))),
            &|| small.lower_bound(&small.map(divide.clone())),
        ];
        for (index, make) in makers.into_iter().enumerate() {
            drop((0..4).map(|_| Array::full(&device, 20_000, SECRET)).collect::<Result<Vec<_>>>()?);
            let array = make()?;
            assert_eq!(device.synchronize().is_err(), index > 0);
            assert!(array.to_vec()?.iter().all(|&x| x < 20_000), "{device} {index}");
        }
    }
    Ok(())
}

/// In MiB.
fn resident() -> usize {
    memory_stats::memory_stats().expect("the system reports a process's memory").physical_mem >> 20
}

/// Runs `step` in a process of its own, where after a fifth of the steps the memory must stay flat.
fn stays_flat(
    steps: usize,
    devices: &[Device],
    mut step: impl FnMut(&Device, &mut Array<u32>) -> Result<()>,
) -> Result<()> {
    if in_child(&[("KA_VALIDATE", "0")]).is_none() {
        for device in devices {
            let mut counts = Array::zeros(device, 1)?;
            (0..steps / 5).try_for_each(|_| step(device, &mut counts))?;
            let before = resident();
            (steps / 5..steps).try_for_each(|_| step(device, &mut counts))?;
            let after = resident();
            let usage = device.memory_usage();
            assert!(
                after <= before + 16 && usage.used <= 1024 && usage.pooled <= 65 << 20,
                "{device}: {before} to {after} MiB, {usage:?}"
            );
            assert_eq!(counts.to_vec()?, [steps as u32]);
        }
    }
    Ok(())
}

#[test]
fn rounds_of_changing_sizes_keep_memory_flat() -> Result<()> {
    #[kernel]
    fn touch(values: &mut [u32], counts: &mut [u32]) {
        counts[0] += 1 + values[0];
        values[0] = 1;
    }
    let mut rng = fastrand::Rng::with_seed(90);
    stays_flat(100_000, &fast_devices(), |device, counts| {
        let most = 1 << if rng.u8(..) == 0 { 18 } else { 11 };
        touch(&mut Array::zeros(device, rng.usize(1..most))?, counts).launch(1)
    })
}

#[test]
fn a_million_launches_without_a_wait_use_bounded_memory() -> Result<()> {
    let queues = |device: &Device| !matches!(device.info().kind(), DeviceKind::Cpu | DeviceKind::Sanitizer);
    stays_flat(1_000_000, &devices_with("a device that queues its work", queues), |_, counts| {
        increment(counts).workgroup(1).launch(1)
    })
}
