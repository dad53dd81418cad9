//! A Vulkan driver that fails or stalls, by way of the injector.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use ka::prelude::*;
use ka::{ErrorKind, Result, SortAlgorithm, SortOptions};
use ka_vulkan::{Failure, Injector};

use super::{abort_if_it_hangs, increment, uneven, workload};
use crate::common::{assert_error, assert_same, in_child};

fn injected() -> Result<(Device, Arc<Injector>)> {
    let injector = Injector::for_next_device();
    Ok((Device::select("vulkan")?, injector))
}

#[test]
fn any_call_to_the_driver_can_run_out_of_memory() -> Result<()> {
    let values = uneven(3000);
    let mut lost = 0;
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
    let (device, injector) = injected()?;
    let original = uneven(20_000);
    let others: Vec<[u16; 3]> = original.iter().map(|&key| [key as u16; 3]).collect();
    for (index, call) in calls.into_iter().enumerate() {
        let mut keys = Array::from_slice(&device, &original)?;
        let mut values = Array::from_slice(&device, &others)?;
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
#[ignore = "needs the Vulkan validation layer; scripts/test runs it"]
fn the_validation_layer_would_find_a_missing_barrier() -> Result<()> {
    if in_child(&[("KA_VALIDATE", "1")]).is_none() {
        let (device, injector) = injected()?;
        let mut array = Array::from_slice(&device, &[1u32; 8])?;
        injector.skip_barriers();
        let twice = device.time(|| array.copy_from_slice(&[2; 8]).and_then(|()| array.copy_from_slice(&[3; 8])));
        assert_error(twice, ErrorKind::Internal, &["HAZARD"]);
    }
    Ok(())
}

#[test]
fn launches_run_without_a_later_call() -> Result<()> {
    if in_child(&[("KA_PROFILE", "0")]).is_some() {
        return Ok(());
    }
    abort_if_it_hangs();
    let (device, injector) = injected()?;
    let mut array = Array::zeros(&device, 100)?;
    increment(&mut array).launch(100)?;
    device.synchronize()?;
    let before = injector.submissions();
    let while_busy = injector.stall_during(|| -> Result<u64> {
        (0..10).try_for_each(|_| increment(&mut array).launch(100))?;
        Ok(injector.submissions() - before)
    })?;
    // Two launches go out at once, and the other eight wait in a batch for the device to have room.
    assert_eq!(while_busy, 2);
    while injector.submissions() - before < 3 {
        std::thread::sleep(Duration::from_millis(1));
    }
    assert_same(&array.to_vec()?, &[11; 100], ());
    Ok(())
}

#[kernel]
fn spin(values: &mut [u32], rounds: u32) {
    for _ in 0..rounds {
        values[global_index()] = values[global_index()].wrapping_mul(3) + 1;
    }
}

/// A driver times each submission, and such a kernel could take any time.
#[test]
fn few_launches_with_a_loop_share_a_submission() -> Result<()> {
    if in_child(&[("KA_PROFILE", "0")]).is_some() {
        return Ok(());
    }
    abort_if_it_hangs();
    let (device, injector) = injected()?;
    let mut array = Array::zeros(&device, 100)?;
    spin(&mut array, 0).launch(100)?;
    device.synchronize()?;
    let before = injector.submissions();
    let while_busy = injector.stall_during(|| -> Result<u64> {
        (0..2 + 10 * 16).try_for_each(|_| spin(&mut array, 0).launch(100))?;
        Ok(injector.submissions() - before)
    })?;
    assert_eq!(while_busy, 2 + 10);
    device.synchronize()
}

struct Wakes(Sender<()>);

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        self.0.send(()).unwrap();
    }
}

#[test]
fn a_download_from_a_busy_device_does_not_block_and_wakes_its_task() -> Result<()> {
    if in_child(&[("KA_PROFILE", "0")]).is_some() {
        return Ok(());
    }
    abort_if_it_hangs();
    let values = uneven(30_000);
    for is_lost in [false, true] {
        let (device, injector) = injected()?;
        let array = Array::from_slice(&device, &values)?;
        device.synchronize()?;
        let (sender, woken) = channel();
        let waker = Waker::from(Arc::new(Wakes(sender)));
        let mut context = Context::from_waker(&waker);
        let mut download = injector.stall_during(|| {
            drop(array.to_vec_async()?);
            let mut download = array.to_vec_async()?;
            assert!(!download.is_ready() && Pin::new(&mut download).poll(&mut context).is_pending());
            assert!(woken.try_recv().is_err());
            is_lost.then(|| injector.fail_after(0, Failure::DeviceLost));
            Result::Ok(download)
        })?;
        woken.recv().unwrap();
        let Poll::Ready(outcome) = Pin::new(&mut download).poll(&mut context) else { panic!("it was woken too early") };
        match is_lost {
            true => assert_error(outcome, ErrorKind::DeviceLost, &["lost"]),
            false => assert_same(&outcome?, &values, ()),
        }
    }
    Ok(())
}
