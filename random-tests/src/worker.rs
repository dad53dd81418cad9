//! Runs programs in a child process, so that one which crashes or hangs does not hide the others.

use std::io::{self, BufRead, BufReader};
use std::process::{self, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, panic, thread};

use ka::Device;

pub use crate::compare::Verdict;
use crate::compare::compare;
use crate::inputs::inputs;
use crate::run::Subject;

/// It tells a child the index of its first program.
const FIRST_PROGRAM: &str = "KA_RANDOM_TESTS_FIRST";
/// A child prints this once it has opened the devices.
const READY: &str = "ready";
/// A program takes a fraction of a second. One that takes this long is taken to hang.
const PATIENCE: Duration = Duration::from_secs(120);

/// In a child, the index of the first program to run.
pub fn assignment() -> Option<usize> {
    env::var(FIRST_PROGRAM).ok()?.parse().ok()
}

/// Runs the calling test in children until each program has a verdict, and passes their reports on.
pub fn supervise(subjects: &[Subject]) -> io::Result<Vec<Verdict>> {
    let mut verdicts = Vec::new();
    while verdicts.len() < subjects.len() {
        let mut child = Command::new(env::current_exe()?)
            .args(["--exact", thread::current().name().expect("the harness names a test's thread"), "--nocapture"])
            .env(FIRST_PROGRAM, verdicts.len().to_string())
            .stdout(Stdio::piped())
            .spawn()?;
        let lines = BufReader::new(child.stdout.take().expect("it is piped")).lines().map_while(Result::ok);
        let mut lines = lines.skip_while(|line| line != READY);
        if lines.next().is_none() {
            return Err(io::Error::other(format!("no program could be run ({})", child.wait()?)));
        }
        while verdicts.len() < subjects.len()
            && let Some(line) = lines.next()
        {
            match Verdict::ALL.into_iter().find(|verdict| format!("{verdict:?}") == line) {
                Some(verdict) => verdicts.push(verdict),
                None => println!("{line}"),
            }
        }
        lines.for_each(drop);
        let status = child.wait()?;
        match subjects.get(verdicts.len()) {
            Some(subject) => {
                println!("Crash: seed {}\n{}The process ended with {status}\n", subject.seed, subject.source);
                verdicts.push(Verdict::Crash);
            }
            None if !status.success() => return Err(io::Error::other(format!("closing the devices gave {status}"))),
            None => {}
        }
    }
    Ok(verdicts)
}

/// Prints a report for each program that fails, and a line with the verdict for each program.
pub fn work(subjects: &[Subject], device_names: &str) -> ka::Result<()> {
    let devices: Vec<_> = device_names.split_whitespace().map(Device::select).collect::<ka::Result<_>>()?;
    let inputs = inputs();
    let progress = start_watchdog();
    // Programs panic on purpose, and their messages would bury the reports.
    panic::set_hook(Box::new(|_| {}));
    println!("\n{READY}");
    for subject in subjects {
        let cases: Vec<_> = inputs.iter().map(|&input| (input, subject.on_host(input))).collect();
        let failures: Vec<_> =
            devices.iter().filter_map(|device| Some((device, compare(subject, device, &cases).err()?))).collect();
        let worst = failures.iter().min_by_key(|(_, failure)| failure.verdict);
        if let Some((device, failure)) = worst {
            let failed: Vec<_> = failures.iter().map(|(device, _)| device.to_string()).collect();
            println!("{:?}: seed {} on {failed:?}", failure.verdict, subject.seed);
            println!("{}On {device}: {}\n", subject.source, failure.detail);
        }
        println!("{:?}", worst.map_or(Verdict::Agreed, |(_, failure)| failure.verdict));
        progress.send(()).expect("the watchdog outlives the sender");
    }
    Ok(())
}

/// Ends the process if the sender stays silent for too long.
fn start_watchdog() -> mpsc::Sender<()> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        loop {
            match receiver.recv_timeout(PATIENCE) {
                Ok(()) => {}
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    println!("The next program has not ended after {PATIENCE:?}.");
                    process::abort();
                }
            }
        }
    });
    sender
}
