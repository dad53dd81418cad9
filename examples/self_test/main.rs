//! Checks a GPU against the host, and prints a report to paste into a bug report.
//!
//! `cargo run --release --example self_test` tests the device that `Device::new()` opens. Arguments choose the checks
//! whose names contain one of them.

mod algorithms;
mod check;
mod integers;
mod language;
mod maths;

use std::io::Write;
use std::process::ExitCode;
use std::time::Instant;

use check::Verdict;
use ka::{Device, DeviceInfo, DeviceKind};

fn main() -> ka::Result<ExitCode> {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    let all = [language::CHECKS, integers::CHECKS, maths::CHECKS, algorithms::CHECKS].concat();
    let is_wanted = |name: &str| wanted.is_empty() || wanted.iter().any(|part| name.contains(part));
    let checks: Vec<_> = all.into_iter().filter(|(name, _)| is_wanted(name)).collect();
    if checks.is_empty() {
        eprintln!("no check's name contains any of {wanted:?}");
        return Ok(ExitCode::FAILURE);
    }

    let mut device = Device::new()?;
    println!("```text");
    println!(
        "kernel-abstractions {} on {} {}",
        env!("CARGO_PKG_VERSION"),
        std::env::consts::OS,
        std::env::consts::ARCH
    );
    println!("{}", device.info());
    if device.info().kind() == DeviceKind::Cpu {
        println!("This is not a GPU. The devices are:");
        DeviceInfo::all().iter().for_each(|info| println!("{info}"));
    }
    println!();
    let start = Instant::now();
    let mut failed = 0;
    let mut skipped = 0;
    for (name, check) in &checks {
        // If the driver crashes, the last line names the check.
        print!("{name:<28}");
        let _ = std::io::stdout().flush();
        match check(&device) {
            Ok(Verdict::Passed(note)) => println!("{}", format!("ok       {note}").trim_end()),
            Ok(Verdict::Skipped(why)) => {
                println!("skipped  {why}");
                skipped += 1;
            }
            Err(error) => {
                println!("FAILED   {error}");
                failed += 1;
                device = Device::new()?;
            }
        }
    }
    let passed = checks.len() - failed - skipped;
    println!(
        "\n{passed} passed, {failed} failed and {skipped} skipped, in {:.0} s\n```",
        start.elapsed().as_secs_f32()
    );
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
