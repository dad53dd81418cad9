//! Compares a device's outcomes with the host's.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ka::Device;

use crate::inputs::Input;
use crate::run::{Launched, Outcome, Spread, Subject};

/// A fault may stop the other invocations, so each input that panics needs a launch of its own.
const PANICS_CHECKED: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Agreed,
    WrongAnswer,
    /// The launch gave an error that is no fault, or the library panicked.
    Refusal,
    /// The process ended, or hung.
    Crash,
}

impl Verdict {
    pub const ALL: [Self; 4] = [Self::Agreed, Self::WrongAnswer, Self::Refusal, Self::Crash];
}

pub struct Failure {
    pub verdict: Verdict,
    pub detail: String,
}

/// An input, and what the host makes of it.
pub type Case = (Input, Outcome);

/// The first way in which the device differs from the host.
pub fn compare(subject: &Subject, device: &Device, cases: &[Case]) -> Result<(), Failure> {
    let (panicking, returning): (Vec<_>, Vec<_>) = cases.iter().partition(|(_, outcome)| outcome.has_panicked());
    // Each spread compiles the kernel again, so only some programs get both.
    let spreads = [Spread::PerInvocation, Spread::PerWorkgroup];
    for &spread in &spreads[..if subject.seed.is_multiple_of(4) { 2 } else { 1 }] {
        compare_launch(subject, device, &returning, spread)?;
    }
    panicking.chunks(1).take(PANICS_CHECKED).try_for_each(|case| compare_launch(subject, device, case, spreads[0]))
}

fn compare_launch(subject: &Subject, device: &Device, cases: &[&Case], spread: Spread) -> Result<(), Failure> {
    let inputs: Vec<_> = cases.iter().map(|(input, _)| *input).collect();
    let refusal = |detail| Failure { verdict: Verdict::Refusal, detail };
    let Launched { outcomes, fault } = catch_unwind(AssertUnwindSafe(|| subject.on_device(device, &inputs, spread)))
        .map_err(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            refusal(format!("the library panicked: {}", text.unwrap_or("with no message")))
        })?
        .map_err(|error| refusal(format!("{error:?}")))?;
    let wrong = |detail| Err(Failure { verdict: Verdict::WrongAnswer, detail });
    match (fault, cases.iter().find(|(_, outcome)| outcome.has_panicked())) {
        (Some(fault), None) => return wrong(format!("the host does not panic, but: {fault}")),
        (None, Some((input, _))) => return wrong(format!("no fault, but the host panics on {input:?}")),
        _ => {}
    }
    for (index, actual) in outcomes {
        let (input, expected) = cases[index];
        let mut parts = expected.parts().into_iter().zip(actual.parts());
        if let Some(((name, host), (_, device))) = parts.find(|(host, device)| host != device) {
            let panic = if expected.has_panicked() { " before the panic" } else { "" };
            return wrong(format!("{name}{panic}, {spread:?}\n  host:   {host}\n  device: {device}\n  {input:?}"));
        }
    }
    Ok(())
}
