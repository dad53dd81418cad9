//! Downloads and waits that do not block.

use ka::prelude::*;
use ka::{ErrorKind, Result};

use crate::common::{assert_error, assert_same, devices};

#[test]
fn a_download_has_the_elements_of_its_moment() -> Result<()> {
    for device in devices() {
        for len in [0, 1, 1023, 70_001] {
            let host: Vec<(u8, u32)> =
                (0..len).map(|index: u32| (index as u8, index.wrapping_mul(0x9e37_79b1))).collect();
            let mut array = Array::from_slice(&device, &host)?;
            let dense = array.to_vec_async()?;
            let lazy = array.reversed().map(op!(|(_, word)| word)).to_vec_async()?;
            drop(array.to_vec_async()?);
            array.fill((0, 0))?;
            drop(array);
            assert_same(&pollster::block_on(dense)?, &host, &device);
            assert_same(&lazy.wait()?, &host.iter().rev().map(|pair| pair.1).collect::<Vec<_>>(), &device);
        }
    }
    Ok(())
}

#[test]
fn a_fault_follows_the_future_to_another_thread() -> Result<()> {
    for device in devices() {
        let mut array = Array::from_slice(&device, &[1u32, 0])?;
        let other = Array::from_slice(&device, &[5u32])?;
        array.map_in_place(op!(|x| 6 / x))?;
        let download = other.to_vec_async()?;
        let outcome = std::thread::scope(|scope| scope.spawn(|| pollster::block_on(download)).join().unwrap());
        assert_error(outcome, ErrorKind::Fault, &["divide by zero"]);
        let mut finished = device.synchronize_async();
        pollster::block_on(&mut finished)?;
        assert_error(finished.wait(), ErrorKind::InvalidArgument, &["already"]);
    }
    Ok(())
}
