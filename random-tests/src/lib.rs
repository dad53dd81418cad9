//! Runs the programs that `build.rs` writes, on the host and on each device.
#![cfg(test)]

#[allow(unused, clippy::all, reason = "generated")]
mod programs {
    use ka::prelude::*;

    type Outcome = Option<([i32; 3], [i32; 3], [i32; 11], Option<i32>)>;
    type Program = (fn(i32, i32) -> Outcome, ka::Op<'static, ((i32, i32),), Outcome>);

    include!(concat!(env!("OUT_DIR"), "/programs.rs"));
}

#[test]
fn random_programs_agree_with_the_host() -> ka::Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut number = || rng.i32(..) >> rng.u32(..32);
    let inputs: Vec<_> =
        (0..300).map(|_| (number(), number())).chain([(0, 0), (i32::MIN, -1), (i32::MAX, i32::MAX)]).collect();
    for name in std::env::var("KA_TEST_DEVICES").unwrap_or("cpu vulkan".into()).split_whitespace() {
        let on_device = ka::Array::from_slice(&ka::Device::select(name)?, &inputs)?;
        for (index, (on_host, op)) in programs::all().into_iter().enumerate() {
            for (&(x, y), actual) in inputs.iter().zip(on_device.map(op).to_vec()?) {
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
