//! The passes that give a checked module the form that one back end needs.

mod coarsen;
mod coherence;
mod constify;
mod faults;
mod schedule;
mod shared;
mod tables;
mod vectorize;

use super::check::Checked;
use super::observer::{Observer, Pass};
use super::optimize::dead_code;
use crate::Result;
use crate::ir::{BufferAccess, Lowered, Module};
use crate::target::{Engine, Target};

/// Lowers a module for a device. `buffers` is how many buffers its launches have without its tables.
pub fn lower(checked: &Checked, buffers: u32, target: &Target, observe: Observer<'_>) -> Result<Lowered> {
    let mut lowering = Lowering { module: faults::lower(&checked.module, &checked.uniformity, &target.bugs), observe };
    lowering.done(Pass::Faults)?;
    lowering.run(Pass::DeadCode, dead_code::remove)?;
    match target.engine {
        Engine::Vulkan => lowering.for_vulkan(buffers, target),
        Engine::Interpreter => {
            lowering.merge_accesses()?;
            lowering.finish(target)
        }
        Engine::Sanitizer => lowering.finish(target),
    }
}

struct Lowering<'a> {
    module: Module,
    observe: Observer<'a>,
}

impl Lowering<'_> {
    fn done(&mut self, pass: Pass) -> Result<()> {
        (self.observe)(pass, &self.module)
    }

    fn run<T>(&mut self, pass: Pass, run: impl FnOnce(&mut Module) -> T) -> Result<T> {
        let result = run(&mut self.module);
        self.done(pass).map(|()| result)
    }

    fn merge_accesses(&mut self) -> Result<()> {
        self.run(Pass::Schedule, schedule::run)?;
        self.run(Pass::Vectorize, vectorize::run)
    }

    fn for_vulkan(mut self, buffers: u32, target: &Target) -> Result<Lowered> {
        self.merge_accesses()?;
        let coarsening = if coarsen::is_worthwhile(&self.module) { target.tuning.coarsening } else { 1 };
        if coarsening > 1 {
            self.run(Pass::Coarsen, |module| coarsen::run(module, coarsening))?;
            self.run(Pass::DeadCode, dead_code::remove)?;
        }
        let coherent = self.run(Pass::Coherence, coherence::run)?;
        let tables = self.run(Pass::Tables, |module| tables::move_to_buffers(module, buffers))?;
        let mut lowered = Lowered { coarsening, tables, ..self.finish(target)? };
        coherent.into_iter().for_each(|memory| lowered.access[memory] = BufferAccess::Coherent);
        Ok(lowered)
    }

    /// The last steps, which every back end needs.
    fn finish(mut self, target: &Target) -> Result<Lowered> {
        let shared = shared::lay_out(&self.module, target.capabilities.max_shared_bytes)?;
        self.run(Pass::ZeroShared, shared::write_zeros)?;
        let access = constify::run(&self.module);
        Ok(Lowered { module: self.module, coarsening: 1, tables: Vec::new(), shared, access })
    }
}
