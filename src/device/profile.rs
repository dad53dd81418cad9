//! With `KA_PROFILE=1`, times each launch, and prints the totals when the device is dropped.

use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ka_core::backend::{Backend, Description, Ticket, profiles};
use ka_core::lock;
use rustc_hash::FxHashMap;

use super::kernel::Kernel;
use crate::Result;

struct Entry {
    name: &'static str,
    launches: u32,
    time: Duration,
    statistics: String,
}

pub(super) struct Profile {
    device: String,
    /// By the address of the variant, which lives as long as the device.
    entries: Mutex<FxHashMap<usize, Entry>>,
}

impl Profile {
    pub fn new(device: &Description) -> Option<Self> {
        profiles().then(|| Self { device: device.name.clone(), entries: Mutex::default() })
    }

    pub fn time(
        &self,
        backend: &dyn Backend,
        kernel: &Arc<Kernel>,
        launch: impl Fn() -> Result<Ticket>,
    ) -> Result<Ticket> {
        let mut ticket = Ok(0);
        let time = backend.time(&mut || ticket = launch())?;
        let new = || Entry {
            name: kernel.name,
            launches: 0,
            time: Duration::ZERO,
            statistics: backend.statistics(&kernel.pipeline),
        };
        let mut entries = lock(&self.entries);
        let entry = entries.entry(Arc::as_ptr(kernel).addr()).or_insert_with(new);
        entry.launches = entry.launches.saturating_add(1);
        entry.time += time;
        ticket
    }
}

impl Drop for Profile {
    fn drop(&mut self) {
        let mut entries: Vec<Entry> = lock(&self.entries).drain().map(|(_, entry)| entry).collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.time));
        let mut table =
            format!("{:<24} {:>9} {:>11} {:>11}   on {}\n", "kernel", "launches", "total ms", "mean ms", self.device);
        for Entry { name, launches, time, statistics } in &entries {
            let total = time.as_secs_f64() * 1e3;
            table += &format!(
                "{name:<24} {launches:>9} {total:>11.4} {:>11.4}   {statistics}\n",
                total / f64::from(*launches)
            );
        }
        if !entries.is_empty() {
            // A closed stream is no reason to panic in a destructor.
            let _ = std::io::stderr().write_all(table.as_bytes());
        }
    }
}
