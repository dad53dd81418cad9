//! `TRYBUILD=overwrite` updates the expected errors.

mod edition_2021;

use ka::prelude::*;
use ui_tests::{first_over, AtomicMass, Reading, Sensor};

#[test]
fn mistakes_are_reported_on_the_users_tokens() {
    trybuild::TestCases::new().compile_fail("cases/*.rs");
}

#[device]
#[derive(Clone, Copy)]
struct Gauge(u32);

#[device]
impl Sensor for Gauge {
    fn limit(&self) -> u32 {
        self.0
    }
}

#[test]
fn items_of_another_crate_run_on_a_device() -> ka::Result<()> {
    let device = Device::select("cpu")?;
    let from = Array::from_slice(&device, &[1, 2, 9])?;
    let mut to = Array::zeros(&device, 3)?;
    let gauge = Gauge(6);
    ui_tests::double(&from, &mut to).launch(3)?;
    assert_eq!(ui_tests::raise(&mut to, 1)?, 27);
    let readings = from.map(op!(|x| gauge.read(*first_over(to, 2 * x).unwrap())));
    assert_eq!(readings.to_vec()?, [Reading::Valid(3), Reading::Valid(5), Reading::Clipped]);
    assert_eq!((&gauge as &dyn Sensor).read(7), Reading::Clipped);
    Ok(())
}

#[test]
fn an_element_is_atomic_by_its_type_and_not_by_its_name() -> ka::Result<()> {
    let device = Device::select("cpu")?;
    let masses = Array::from_slice(&device, &[1, 12, 14, 35].map(AtomicMass))?;
    let mut totals = Array::zeros(&device, 2)?;
    // The first call must reborrow this, and not move it.
    let lent = &mut totals;
    ui_tests::weigh(&masses, lent).launch(4)?;
    ui_tests::weigh(&masses, lent).launch(2)?;
    assert_eq!(totals.to_vec()?, [38, 37]);
    Ok(())
}

#[device]
trait Rival {
    fn pow(self, exponent: u32) -> u32;
    fn triple(self) -> u32;
}

#[device]
impl Rival for u32 {
    fn pow(self, exponent: u32) -> u32 {
        self + exponent
    }

    fn triple(self) -> u32 {
        Self::wrapping_mul(self, 3)
    }
}

#[device]
fn by_path(x: u32) -> [u32; 5] {
    [u32::pow(x, 2), <u32 as Rival>::pow(x, 2), u32::triple(x), u32::max(x, 4), Some(x).map_or(0, u32::isqrt)]
}

#[test]
fn a_numbers_path_prefers_its_inherent_function_to_a_traits() -> ka::Result<()> {
    let inputs = [0, 3, 17];
    let found = Array::from_slice(&Device::select("cpu")?, &inputs)?.map(op!(|x| by_path(x))).to_vec()?;
    assert_eq!(found, inputs.map(by_path));
    Ok(())
}

#[test]
fn a_macros_parameter_does_not_hide_the_callers_variable() -> ka::Result<()> {
    macro_rules! minus {
        ($amount:expr) => {
            op!(|x| x - $amount)
        };
    }
    let x = 2;
    let values = Array::from_slice(&Device::select("cpu")?, &[5, 9])?;
    assert_eq!(values.map(minus!(x)).to_vec()?, [3, 7]);
    Ok(())
}
