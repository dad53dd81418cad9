//! Running out of memory, losing the device, threads, and long runs. Vulkan's failures are injected.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ka::prelude::*;
use ka::{DeviceKind, ErrorKind, Lazy, Result, SortAlgorithm, SortOptions};
use ka_vulkan::{Failure, Injector};

use crate::common::{assert_error, assert_same, devices, in_child, scratch_folder};

#[kernel]
fn increment(values: &mut [u32]) {
    values[global_index()] += 1;
}

fn injected() -> Result<(Device, Arc<Injector>)> {
    let injector = Injector::for_next_device();
    Ok((Device::select("vulkan")?, injector))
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

#[test]
fn any_call_to_the_driver_can_run_out_of_memory() -> Result<()> {
    let (values, mut lost) = (uneven(3000), 0);
    for calls in 0.. {
        let (device, injector) = injected()?;
        let kept = Array::from_slice(&device, &values)?;
        injector.fail_after(calls, [Failure::OutOfDeviceMemory, Failure::OutOfHostMemory][calls as usize % 2]);
        let outcome = workload(&device, &values);
        if injector.disarm() {
            // Every call has had its turn. Only a failure to end a batch loses work.
            assert!(calls > 20 && lost < calls / 4, "{lost} of {calls}");
            return outcome;
        }
        match outcome.and_then(|()| device.synchronize()) {
            Err(error) if error.kind() == ErrorKind::DeviceLost => {
                assert_error(kept.to_vec(), ErrorKind::DeviceLost, &["work undone", "out of memory"]);
                lost += 1;
                continue;
            }
            Err(error) => assert!(error.kind() == ErrorKind::OutOfMemory, "{error:?}"),
            Ok(()) => {}
        }
        assert_same(&kept.to_vec()?, &values, calls);
        workload(&device, &values)?;
    }
    Ok(())
}

#[test]
fn a_lost_device_fails_every_later_call() -> Result<()> {
    let values = uneven(3000);
    for calls in (0..).step_by(3) {
        let (device, injector) = injected()?;
        let mut kept = Array::from_slice(&device, &values)?;
        injector.fail_after(calls, Failure::DeviceLost);
        let outcome = workload(&device, &values);
        if injector.disarm() {
            return outcome;
        }
        let later = [
            outcome.and_then(|()| device.synchronize()),
            kept.to_vec().map(drop),
            kept.slice(..0)?.sum().map(drop),
            kept.slice_mut(..0)?.copy_from_slice(&[]),
            kept.slice_mut(..1)?.sort(),
            kept.sort(),
            increment(&mut kept).launch(0),
            increment(&mut kept).launch(1),
            Array::<u8>::zeros(&device, 0).map(drop),
            device.time(|| Ok(())).map(drop),
        ];
        later.into_iter().for_each(|outcome| assert_error(outcome, ErrorKind::DeviceLost, &["lost"]));
    }
    Ok(())
}

#[test]
fn an_algorithm_without_memory_leaves_its_input() -> Result<()> {
    type Call = fn(&mut Array<u32>, &mut Array<[u16; 3]>) -> Result<()>;
    let calls: [Call; 6] = [
        |keys, _| keys.sort(),
        |keys, _| keys.sort_with(SortOptions::new().algorithm(SortAlgorithm::Merge)),
        |keys, values| keys.sort_pairs(values),
        |keys, values| keys.sort_pairs_with(values, SortOptions::by(op!(|a, b| b.cmp(&a)))),
        |keys, _| keys.scan_in_place(op!(|a, b| a ^ b), ka::ScanOptions::new()),
        |keys, _| keys.filter(op!(|key| key % 2 == 0)).map(drop),
    ];
    let ((device, injector), original) = (injected()?, uneven(20_000));
    let others: Vec<[u16; 3]> = original.iter().map(|&key| [key as u16; 3]).collect();
    for (index, call) in calls.into_iter().enumerate() {
        let (mut keys, mut values) = (Array::from_slice(&device, &original)?, Array::from_slice(&device, &others)?);
        assert!(keys.to_vec()? == original && keys.slice(..1)?.sum()? == original[0]);
        let mut room = 0;
        loop {
            device.trim_memory()?;
            injector.limit_memory(Some(room));
            let outcome = call(&mut keys, &mut values);
            injector.limit_memory(None);
            if outcome.is_ok() {
                break;
            }
            assert_error(outcome, ErrorKind::OutOfMemory, &["cannot allocate", "bytes"]);
            assert!(keys.to_vec()? == original && values.to_vec()? == others, "call {index} with {room} bytes");
            room += room / 8 + 256;
        }
        assert!(room > 0, "call {index} needs no memory");
    }
    Ok(())
}

#[test]
fn the_pool_gives_memory_back_before_it_reports_none() -> Result<()> {
    let (device, injector) = injected()?;
    injector.limit_memory(Some(40 << 20));
    for mebibytes in [30, 25, 35, 20, 39] {
        Array::<u8>::zeros(&device, mebibytes << 20)?;
    }
    let kept = Array::<u8>::zeros(&device, 30 << 20)?;
    assert_error(Array::<u8>::zeros(&device, 11 << 20), ErrorKind::OutOfMemory, &["11534336 bytes"]);
    assert_eq!((device.memory_usage().pooled, kept.len()), (0, 30 << 20));
    Ok(())
}

#[test]
fn impossible_sizes_fail_at_once_and_harm_nothing() -> Result<()> {
    for device in devices() {
        let (kept, start) = (Array::from_slice(&device, &[1u32, 2, 3])?, Instant::now());
        assert_error(Array::<u32>::zeros(&device, 1 << 48), ErrorKind::OutOfMemory, &["1125899906842624 bytes"]);
        assert_error(Array::<u8, 3>::zeros(&device, [1 << 30; 3]), ErrorKind::InvalidArgument, &["overflows"]);
        assert_error(Array::<[u64; 64]>::zeros(&device, 1 << 58), ErrorKind::InvalidArgument, &["overflows"]);
        assert_error(kept.broadcast([1 << 48, 3])?.to_vec(), ErrorKind::OutOfMemory, &["the host has no room"]);
        assert!(start.elapsed() < Duration::from_secs(5));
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
fn the_validation_layer_would_find_a_missing_barrier() -> Result<()> {
    if std::env::var_os("KA_VALIDATE").is_none() {
        eprintln!("skipped: it needs KA_VALIDATE=1");
    } else if in_child(&[]).is_none() {
        let (device, injector) = injected()?;
        let mut array = Array::from_slice(&device, &[1u32; 8])?;
        injector.skip_barriers();
        let twice = device.time(|| array.copy_from_slice(&[2; 8]).and_then(|()| array.copy_from_slice(&[3; 8])));
        assert_error(twice, ErrorKind::Internal, &["HAZARD"]);
    }
    Ok(())
}

#[test]
fn everything_can_be_dropped_in_any_order_with_work_in_flight() -> Result<()> {
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        for device in devices() {
            let (mut array, mut kept) = (Array::zeros(&device, 50_000)?, Array::zeros(&device, 50_000)?);
            let launch = increment(&mut array);
            (0..5).try_for_each(|_| launch.clone().launch(50_000))?;
            kept.copy_from(&array)?;
            let mut things: [Option<Box<dyn Send>>; 3] =
                [Some(Box::new(device)), Some(Box::new(array)), Some(Box::new(launch))];
            for index in order {
                things[index] = None;
                Array::full(kept.device(), 50_000, 77u32)?;
            }
            assert_same(&kept.to_vec()?, &[5; 50_000], order);
            increment(&mut kept).launch(50_000)?;
        }
    }
    Ok(())
}

#[test]
fn eight_threads_share_a_device_and_each_gets_its_own_faults() -> Result<()> {
    let work = |device: &Device, thread: u32| {
        for round in 0..6 {
            let mut values = uneven(5000 + 100 * thread + round);
            let mut array = Array::from_slice(device, &values)?;
            array.sort()?;
            values.sort();
            assert_same(&array.to_vec()?, &values, thread);
            array.map_in_place(op!(|x| if x == 0 { panic!("thread {thread}") } else { x }))?;
            assert_error(array.to_vec(), ErrorKind::Fault, &[&format!("thread {thread}")]);
        }
        Ok(())
    };
    devices().iter().try_for_each(|device| {
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..8).map(|thread| scope.spawn(move || work(device, thread))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })
    })
}

#[test]
fn a_new_array_never_shows_an_earlier_ones_data() -> Result<()> {
    const SECRET: u32 = 0xdead_beef;
    for device in devices() {
        let (small, divide) = (Lazy::range(&device, 0..20_000u32)?, op!(|x: u32| 9 / (x % 100)));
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

#[test]
fn launches_run_without_a_later_call() -> Result<()> {
    let device = Device::select("vulkan")?;
    let mut array = Array::zeros(&device, 1 << 20)?;
    let mut run = |pause| -> Result<Duration> {
        (0..100).try_for_each(|_| increment(&mut array).launch(1 << 20))?;
        std::thread::sleep(pause);
        let start = Instant::now();
        device.synchronize().map(|()| start.elapsed())
    };
    let busy = run(Duration::ZERO)?;
    let rest = run(5 * busy + Duration::from_millis(100))?;
    assert!(rest < busy / 3 + Duration::from_millis(1), "{rest:?} of {busy:?}");
    Ok(())
}

/// In MiB.
fn resident() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    status.split("VmRSS:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<u64>().unwrap() >> 10
}

/// Runs `step` in a process of its own, where after a fifth of the steps the memory must stay flat.
fn stays_flat(
    steps: usize,
    left_out: &[DeviceKind],
    mut step: impl FnMut(&Device, &mut Array<u32>) -> Result<()>,
) -> Result<()> {
    if !cfg!(target_os = "linux") {
        eprintln!("skipped: only Linux says how much memory the process has");
    } else if in_child(&[("KA_VALIDATE", "0")]).is_none() {
        for device in devices().iter().filter(|device| !left_out.contains(&device.info().kind())) {
            let mut counts = Array::zeros(device, 1)?;
            (0..steps / 5).try_for_each(|_| step(device, &mut counts))?;
            let before = resident();
            (steps / 5..steps).try_for_each(|_| step(device, &mut counts))?;
            let (after, usage) = (resident(), device.memory_usage());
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
        (values[0], counts[0]) = (1, counts[0] + 1 + values[0]);
    }
    let mut rng = fastrand::Rng::with_seed(90);
    stays_flat(100_000, &[DeviceKind::Sanitizer], |device, counts| {
        let most = 1 << if rng.u8(..) == 0 { 18 } else { 11 };
        touch(&mut Array::zeros(device, rng.usize(1..most))?, counts).launch(1)
    })
}

#[test]
fn a_million_launches_without_a_wait_use_bounded_memory() -> Result<()> {
    // The CPU devices queue nothing.
    stays_flat(1_000_000, &[DeviceKind::Cpu, DeviceKind::Sanitizer], |_, counts| {
        increment(counts).workgroup(1).launch(1)
    })
}

#[test]
fn a_software_driver_on_one_thread_finishes_a_scan_and_a_sort() -> Result<()> {
    if in_child(&[("LP_NUM_THREADS", "1")]).is_none() {
        std::thread::spawn(|| {
            std::thread::sleep(Duration::from_secs(120));
            eprintln!("it hangs");
            std::process::abort()
        });
        let mut values = uneven(100_000);
        let mut array = Array::from_slice(&Device::select("vulkan")?, &values)?;
        assert_eq!(array.cumsum()?.to_vec()?.pop(), values.iter().copied().reduce(u32::wrapping_add));
        array.sort()?;
        values.sort();
        assert_same(&array.to_vec()?, &values, ());
    }
    Ok(())
}

#[test]
fn the_pipeline_cache_serves_a_second_process_and_survives_damage() -> Result<()> {
    struct Printer;
    impl log::Log for Printer {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }
        fn log(&self, record: &log::Record<'_>) {
            println!("{}", record.args());
        }
        fn flush(&self) {}
    }
    if std::env::var_os("KA_TEST_CHILD").is_some() {
        log::set_logger(&Printer).unwrap();
        log::set_max_level(log::LevelFilter::Debug);
        return workload(&Device::select("vulkan")?, &uneven(100));
    }
    let folder = scratch_folder("pipelines");
    let compiles = |cache: &std::path::Path| {
        let output = in_child(&[("KA_CACHE", cache.to_str().unwrap())]).unwrap();
        String::from_utf8_lossy(&output.stdout).contains("is compiled")
    };
    let files = || std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    assert!(compiles("off".as_ref()) && compiles("off".as_ref()) && !std::path::Path::new("off").exists());
    assert!(compiles(&folder) && !compiles(&folder));
    files().iter().for_each(|file| std::fs::write(file, "damaged").unwrap());
    assert!(compiles(&folder) && !compiles(&folder));
    // A file cannot have a folder in it.
    assert!(compiles(&files()[0].join("unwritable")));
    std::fs::remove_dir_all(folder).unwrap();
    Ok(())
}

#[test]
fn an_environment_variable_profiles_each_kernel() -> Result<()> {
    let Some(output) = in_child(&[("KA_PROFILE", "1")]) else {
        return devices().iter().try_for_each(|device| (0..3).try_for_each(|_| workload(device, &uneven(100))));
    };
    let errors = String::from_utf8_lossy(&output.stderr);
    let rows: Vec<Vec<&str>> = errors
        .lines()
        .filter(|line| line.starts_with("increment"))
        .map(|line| line.split_whitespace().collect())
        .collect();
    assert!(
        rows.len() == devices().len()
            && rows.iter().all(|row| row[1] == "3" && row[2].parse::<f64>().is_ok_and(|ms| ms > 0.0)),
        "{errors}"
    );
    Ok(())
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Mixed {
    Flag(bool),
    Letter(char, std::cmp::Ordering),
    Nested(Option<Result<u16, bool>>),
    Far,
}

#[kernel]
fn scramble(values: &mut [Mixed], #[constant] choices: &[Mixed]) {
    for (step, &choice) in choices.iter().enumerate() {
        let len = values.len();
        values[(global_index() + step) % len] =
            if global_index().is_multiple_of(3) { values[step % len] } else { choice };
    }
}

#[test]
fn a_race_gives_only_valid_values() -> Result<()> {
    let choices = [
        Mixed::Flag(true),
        Mixed::Letter('\u{10ffff}', std::cmp::Ordering::Less),
        Mixed::Nested(Some(Ok(0xd8ff))),
        Mixed::Far,
    ];
    for device in devices().into_iter().filter(|device| device.info().kind() != DeviceKind::Sanitizer) {
        let mut values = Array::zeros(&device, 61)?;
        scramble(&mut values, &Array::from_slice(&device, &choices)?).launch(50_000)?;
        let found = values.to_vec()?;
        assert_same(&Array::from_slice(&device, &found)?.to_vec()?, &found, &device);
    }
    Ok(())
}
