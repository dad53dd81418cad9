//! The sanitizer finds a missing barrier. Any program can use it, with `KA_DEVICE=sanitize`.

use ka::prelude::*;

#[kernel(workgroup = 64)]
pub(crate) fn reverse(values: &mut [u32], #[specialize] with_barrier: bool) {
    let tile = shared::<u32, 64>();
    tile[local_index()] = values[global_index()];
    if with_barrier {
        barrier();
    }
    values[global_index()] = tile[63 - local_index()];
}

pub(crate) fn main() -> ka::Result<()> {
    let device = Device::select("sanitize")?;
    let numbers: Vec<u32> = (0..64).collect();

    let mut values = Array::from_slice(&device, &numbers)?;
    reverse(&mut values, false).launch(64)?;
    let report = device.synchronize().expect_err("the sanitizer finds the race");
    println!("without the barrier: {report}");
    assert_eq!(report.kind(), ka::ErrorKind::Sanitizer);

    values.copy_from_slice(&numbers)?;
    reverse(&mut values, true).launch(64)?;
    assert!(values.to_vec()?.iter().eq(numbers.iter().rev()));
    println!("with it: no report");
    Ok(())
}
