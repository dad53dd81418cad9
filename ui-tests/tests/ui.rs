//! `TRYBUILD=overwrite` updates the expected errors.

use ka::prelude::*;
use ui_tests::{first_over, Reading, Sensor};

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
    let (from, mut to, gauge) = (Array::from_slice(&device, &[1, 2, 9])?, Array::zeros(&device, 3)?, Gauge(6));
    ui_tests::double(&from, &mut to).launch(3)?;
    assert_eq!(ui_tests::raise(&mut to, 1)?, 27);
    let readings = from.map(op!(|x| gauge.read(*first_over(to, 2 * x).unwrap())));
    assert_eq!(readings.to_vec()?, [Reading::Valid(3), Reading::Valid(5), Reading::Clipped]);
    assert_eq!((&gauge as &dyn Sensor).read(7), Reading::Clipped);
    Ok(())
}
