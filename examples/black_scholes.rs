//! Prices European options in `f64`, for which Vulkan itself has no `exp` or `ln`.

use std::f64::consts::TAU;

use ka::prelude::*;

#[device]
#[derive(Clone, Copy)]
enum Side {
    Call,
    Put,
}

#[device]
#[derive(Clone, Copy)]
struct Contract {
    side: Side,
    spot: f64,
    strike: f64,
    years: f64,
}

/// The normal distribution function, by its power series.
#[device]
fn normal(x: f64) -> f64 {
    let x = x.clamp(-8.0, 8.0);
    let mut sum = x;
    let mut term = x;
    let mut odd = 1.0;
    while term.abs() > 1e-17 * sum.abs() {
        odd += 2.0;
        term *= x * x / odd;
        sum += term;
    }
    0.5 + sum * (-0.5 * x * x).exp() / TAU.sqrt()
}

#[device]
fn price(Contract { side, spot, strike, years }: Contract, rate: f64, volatility: f64) -> f64 {
    let spread = volatility * years.sqrt();
    let d = ((spot / strike).ln() + rate * years) / spread + spread / 2.0;
    let discounted = strike * (-rate * years).exp();
    match side {
        Side::Call => spot * normal(d) - discounted * normal(d - spread),
        Side::Put => discounted * normal(spread - d) - spot * normal(-d),
    }
}

pub(crate) fn run(device: &Device, count: usize) -> ka::Result<()> {
    let mut rng = fastrand::Rng::with_seed(2);
    let contract = |_| Contract {
        side: if rng.bool() { Side::Call } else { Side::Put },
        spot: 50.0 + 100.0 * rng.f64(),
        strike: 100.0,
        years: 0.1 + 2.0 * rng.f64(),
    };
    let contracts: Vec<Contract> = (0..count).map(contract).collect();
    let rate = 0.03;
    let volatility = 0.25;

    let prices =
        Array::from_slice(device, &contracts)?.map(op!(|contract| price(contract, rate, volatility))).collect()?;

    let errors = prices
        .to_vec()?
        .into_iter()
        .zip(contracts)
        .map(|(ours, contract)| (ours - price(contract, rate, volatility)).abs());
    let worst = errors.max_by(f64::total_cmp).unwrap_or(0.0);
    println!("{count} options on {device} are worth {:.2}; the host differs by at most {worst:e}", prices.sum()?);
    assert!(worst < 1e-11);
    Ok(())
}

fn main() -> ka::Result<()> {
    run(&Device::new()?, 1_000_000)
}
