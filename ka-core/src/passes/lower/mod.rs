//! The passes that give a checked module the form that one back end needs.

mod agreements;
mod coarsen;
mod coherence;
mod constify;
mod exits;
mod extents;
mod faults;
mod limits;
mod loop_limit;
mod neighbours;
mod pack;
mod pretest;
mod schedule;
mod shared;
mod tables;
mod uniform_loads;
mod unroll;
mod vectorize;
mod waits;

use super::analysis::races::racing_loads;
use super::analysis::uniformity::Uniformity;
use super::check::Checked;
use super::observer::{Observer, Pass};
use super::optimize::{dead_code, optimize};
use crate::Result;
use crate::ir::{BufferAccess, Kind, Lowered, Module};
use crate::target::{Engine, Target};
use faults::Ending;
pub use limits::too_much_private_memory;

/// Lowers a module for a device. `buffers` is how many buffers its launches have without its tables.
pub fn lower(checked: Checked, buffers: u32, target: &Target, observe: Observer<'_>) -> Result<Lowered> {
    let mut lowering = Lowering { module: checked.module, target, observe };
    if lowering.module.body.any(&agreements::is_agreement) {
        lowering.run(Pass::Agreements, agreements::remove)?;
        lowering.run(Pass::DeadCode, dead_code::remove)?;
    }
    lowering.run(Pass::Extents, extents::run)?;
    if target.tuning.reshapes_loops && lowering.module.body.any(&|kind| matches!(kind, Kind::Loop(_))) {
        lowering.reshape_loops()?;
    }
    let uniformity = Uniformity::new(&lowering.module);
    if target.engine == Engine::Vulkan {
        return lowering.for_vulkan(&uniformity, buffers);
    }
    if target.engine == Engine::Native {
        return lowering.for_native(&uniformity);
    }
    // The interpreter runs a workgroup in step, so there a load of one address does give one value.
    lowering.replace_checks(&uniformity, Ending::Early)?;
    if target.engine == Engine::Interpreter {
        lowering.run(Pass::Waits, waits::run)?;
        lowering.merge_accesses()?;
    }
    lowering.finish()
}

struct Lowering<'a> {
    module: Module,
    target: &'a Target,
    observe: Observer<'a>,
}

impl Lowering<'_> {
    fn run<T>(&mut self, pass: Pass, run: impl FnOnce(&mut Module) -> T) -> Result<T> {
        let result = run(&mut self.module);
        (self.observe)(pass, &self.module).map(|()| result)
    }

    fn reshape_loops(&mut self) -> Result<()> {
        let target = self.target;
        let original = self.module.cooperative.then(|| self.module.clone());
        if self.run(Pass::UnrollFully, unroll::fully::run)? {
            self.module = optimize(std::mem::take(&mut self.module), self.observe)?;
        }
        self.run(Pass::UnrollPartly, |module| unroll::partly::run(module, target))?;
        self.run(Pass::SinkExits, exits::run)?;
        self.run(Pass::DeadCode, dead_code::remove)?;
        // The new branches may hide that a barrier is reached by all, which the next passes have to see.
        if let Some(original) = original.filter(|_| Uniformity::new(&self.module).divergent.is_some()) {
            self.module = original;
        }
        Ok(())
    }

    fn replace_checks(&mut self, uniformity: &Uniformity, ending: Ending) -> Result<()> {
        let target = self.target;
        self.run(Pass::Faults, |module| *module = faults::lower(module, uniformity, target, ending))?;
        self.run(Pass::DeadCode, dead_code::remove)
    }

    fn merge_accesses(&mut self) -> Result<()> {
        self.run(Pass::Schedule, schedule::run)?;
        if self.target.engine == Engine::Vulkan && self.run(Pass::Pack, pack::run)? {
            self.run(Pass::DeadCode, dead_code::remove)?;
        }
        self.run(Pass::Vectorize, vectorize::run)
    }

    /// The interpreter must be able to run this too.
    fn for_native(mut self, assumed: &Uniformity) -> Result<Lowered> {
        if self.module.cooperative {
            self.run(Pass::UniformLoads, |module| uniform_loads::run(module, assumed))?;
        }
        let uniformity = Uniformity::with_varying(&self.module, racing_loads(&self.module));
        self.replace_checks(&uniformity, Ending::Early)?;
        self.run(Pass::Waits, waits::run)?;
        self.finish()
    }

    fn for_vulkan(mut self, assumed: &Uniformity, buffers: u32) -> Result<Lowered> {
        if self.module.cooperative {
            self.run(Pass::UniformLoads, |module| uniform_loads::run(module, assumed))?;
        }
        if self.target.bugs.limits_loops {
            self.run(Pass::LoopLimit, loop_limit::run)?;
        }
        let coarsening = if coarsen::is_worthwhile(&self.module) { self.target.tuning.coarsening } else { 1 };
        if coarsening == 1 {
            self.run(Pass::Pretest, pretest::run)?;
        }
        let uniformity = Uniformity::with_varying(&self.module, racing_loads(&self.module));
        self.replace_checks(&uniformity, if coarsening > 1 { Ending::Never } else { Ending::Early })?;
        self.merge_accesses()?;
        if coarsening > 1 {
            self.run(Pass::Coarsen, |module| coarsen::run(module, coarsening))?;
            self.run(Pass::DeadCode, dead_code::remove)?;
        }
        limits::check(&self.module, self.target)?;
        let coherent = self.run(Pass::Coherence, coherence::run)?;
        let tables = self.run(Pass::Tables, |module| tables::move_to_buffers(module, buffers))?;
        let mut lowered = Lowered { coarsening, tables, ..self.finish()? };
        coherent.into_iter().for_each(|memory| lowered.access[memory] = BufferAccess::Coherent);
        Ok(lowered)
    }

    /// The last steps, which every back end needs.
    fn finish(mut self) -> Result<Lowered> {
        let shared = shared::lay_out(&self.module, self.target.capabilities.max_shared_bytes)?;
        self.run(Pass::ZeroShared, shared::write_zeros)?;
        let access = constify::run(&self.module);
        Ok(Lowered { module: self.module, coarsening: 1, tables: Vec::new(), shared, access })
    }
}
