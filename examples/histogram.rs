//! Counts bytes: each workgroup in shared memory first, then once into the result.

use ka::prelude::*;

#[kernel(workgroup = 256)]
fn histogram(#[constant] bytes: &[u8], counts: &[AtomicU32]) {
    let local = shared::<AtomicU32, 256>();
    let lane = local_index();
    if let Some(&byte) = bytes.get(global_index()) {
        local[byte as usize].fetch_add(1, Relaxed);
    }
    barrier();
    counts[lane].fetch_add(local[lane].load(Relaxed), Relaxed);
}

pub(crate) fn run(device: &Device, len: usize) -> ka::Result<()> {
    let mut rng = fastrand::Rng::with_seed(4);
    let values: Vec<u8> = (0..len).map(|_| rng.u8(..).min(rng.u8(..))).collect();
    let mut expected = [0; 256];
    values.iter().for_each(|&byte| expected[usize::from(byte)] += 1);

    let bytes = Array::from_slice(device, &values)?;
    let mut counts = Array::<u32>::zeros(device, 256)?;
    histogram(&bytes, &mut counts).launch_groups(bytes.len().div_ceil(256))?;
    assert_eq!(counts.to_vec()?, expected);
    println!("the first counts of {len} bytes on {device}: {:?}", &expected[..8]);
    Ok(())
}

fn main() -> ka::Result<()> {
    run(&Device::new()?, 10_000_000)
}
