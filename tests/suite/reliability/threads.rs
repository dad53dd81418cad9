//! Work in flight, threads that share a device, and races.

use ka::prelude::*;
use ka::{ErrorKind, Result};

use super::{abort_if_it_hangs, increment, uneven};
use crate::common::{assert_error, assert_same, devices, devices_with, in_child, is_sanitizer};

#[test]
fn everything_can_be_dropped_in_any_order_with_work_in_flight() -> Result<()> {
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        for device in devices() {
            let mut array = Array::zeros(&device, 50_000)?;
            let mut kept = Array::zeros(&device, 50_000)?;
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
fn a_software_driver_on_one_thread_finishes_a_scan_and_a_sort() -> Result<()> {
    if in_child(&[("LP_NUM_THREADS", "1")]).is_none() {
        abort_if_it_hangs();
        let mut values = uneven(100_000);
        let mut array = Array::from_slice(&Device::select("vulkan")?, &values)?;
        assert_eq!(array.cumsum()?.to_vec()?.pop(), values.iter().copied().reduce(u32::wrapping_add));
        array.sort()?;
        values.sort();
        assert_same(&array.to_vec()?, &values, ());
    }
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
    for device in devices_with("a device that lets a race happen", |device| !is_sanitizer(device)) {
        let mut values = Array::zeros(&device, 61)?;
        scramble(&mut values, &Array::from_slice(&device, &choices)?).launch(50_000)?;
        let found = values.to_vec()?;
        assert_same(&Array::from_slice(&device, &found)?.to_vec()?, &found, &device);
    }
    Ok(())
}
