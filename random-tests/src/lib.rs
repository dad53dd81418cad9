//! Runs the programs that `build.rs` writes, on the host and on each device.
#![cfg(test)]

#[allow(unused, clippy::all, reason = "generated")]
mod programs {
    use ka::prelude::*;

    type Outcome = Option<([i32; 3], [i32; 3], [i32; 11], Option<i32>)>;
    type Program = (fn(i32, i32) -> Outcome, ka::Op<'static, ((i32, i32),), Outcome>);

    include!(concat!(env!("OUT_DIR"), "/programs.rs"));
}

const SHARED_INPUTS: usize = 40;

#[test]
fn random_programs_agree_with_the_host() -> ka::Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut number = || rng.i32(..) >> rng.u32(..32);
    let inputs: Vec<_> =
        (0..300).map(|_| (number(), number())).chain([(0, 0), (i32::MIN, -1), (i32::MAX, i32::MAX)]).collect();
    let names = std::env::var("KA_TEST_DEVICES").unwrap_or("cpu vulkan".into());
    assert!(!names.trim().is_empty(), "KA_TEST_DEVICES names no device");
    for name in names.split_whitespace() {
        let on_device = ka::Array::from_slice(&ka::Device::select(name)?, &inputs)?;
        for (index, (on_host, op)) in programs::all().into_iter().enumerate() {
            // A GPU has other instructions for values that are the same in all invocations.
            let mut results = on_device.map(op.clone()).to_vec()?;
            let mut shared = ka::Array::zeros(on_device.device(), [SHARED_INPUTS, 2])?;
            for (row, &input) in inputs[..SHARED_INPUTS].iter().enumerate() {
                let outcomes = ka::Lazy::range(on_device.device(), 0..2)?.map(ka::op!(|_| (op)(input)));
                outcomes.collect_into(&mut shared.slice_mut((row..row + 1, ..))?.reshape(2)?)?;
            }
            results.extend(shared.slice((.., 1..))?.to_vec()?);
            for (&(x, y), actual) in inputs.iter().cycle().zip(results) {
                assert_eq!(
                    actual,
                    on_host(x, y),
                    "program{index}({x}, {y}) on {name}, in {}/programs.rs",
                    env!("OUT_DIR")
                );
            }
        }
    }
    Ok(())
}
