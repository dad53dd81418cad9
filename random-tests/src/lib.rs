//! Runs the programs that `generator` writes, on the host and on each device.
#![cfg(test)]

mod compare;
mod inputs;
mod items;
mod run;
mod worker;

#[allow(warnings, arithmetic_overflow, unconditional_panic, clippy::all, reason = "generated")]
mod programs {
    use crate::run::Subject;

    include!(concat!(env!("OUT_DIR"), "/programs.rs"));
}

use worker::Verdict;

#[test]
fn random_programs_agree_with_the_host() -> Result<(), Box<dyn std::error::Error>> {
    let names = std::env::var("KA_TEST_DEVICES").unwrap_or("cpu cpu:interpreter sanitize vulkan".into());
    assert!(!names.trim().is_empty(), "KA_TEST_DEVICES names no device");
    assert!(!programs::ALL.is_empty(), "there is no program to run");
    if let Some(first) = worker::assignment() {
        return Ok(worker::work(&programs::ALL[first..], &names)?);
    }
    let verdicts = worker::supervise(programs::ALL)?;
    let seeds = |wanted| -> Vec<_> {
        let judged = programs::ALL.iter().zip(&verdicts);
        judged.filter(|(_, verdict)| **verdict == wanted).map(|(subject, _)| subject.seed).collect()
    };
    let agreed = seeds(Verdict::Agreed).len();
    println!(
        "{agreed} of {} programs agreed on {names}. Wrong answers: {:?}. Refusals: {:?}. Crashes and hangs: {:?}.",
        verdicts.len(),
        seeds(Verdict::WrongAnswer),
        seeds(Verdict::Refusal),
        seeds(Verdict::Crash),
    );
    assert!(agreed == verdicts.len(), "some programs failed; `KA_SEED=n KA_PROGRAMS=1` runs one again");
    Ok(())
}
