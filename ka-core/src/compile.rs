//! The whole compiler, from a kernel's signature to a module that a back end can run.

use crate::backend::is_switched_on;
use crate::ir::{Lowered, Module, validate, validate_lowered};
use crate::passes::{self, Checked, Facts, Pass, Prover};
use crate::signature::Signature;
use crate::target::Target;
use crate::types::Overload;
use crate::{Error, Result, stage};

/// A kernel for one signature and one device, which still has all its checks.
pub struct Program {
    checked: Checked,
    prover: Option<Prover>,
    buffers: u32,
    target: Target,
}

fn observe(pass: Pass, module: &Module) -> Result<()> {
    let verdict = if is_switched_on("KA_VALIDATE") { validate(module) } else { Ok(()) };
    verdict.map_err(|cause| Error::new(cause.kind(), format!("{cause}, after the pass {pass:?}")))
}

impl Program {
    /// Stages, optimises and checks a kernel. `library` holds the operators of primitives that are written in the
    /// kernel language.
    pub fn new(signature: &Signature, target: &Target, library: &[Overload]) -> Result<Self> {
        let staged = stage::stage(signature, target, library)?;
        validate(&staged)?;
        let optimized = passes::optimize(staged, &mut observe)?;
        let prover = Prover::new(&optimized, target);
        let checked = passes::check(optimized, &target.capabilities)?;
        Ok(Self { checked, prover, buffers: signature.buffers, target: *target })
    }

    /// The optimised code.
    pub fn module(&self) -> &Module {
        self.checked.module()
    }

    /// What finds the facts of a launch, if there can be any.
    pub fn prover(&self) -> Option<&Prover> {
        self.prover.as_ref()
    }

    /// The module for a back end. It is only right for the launches whose verdicts allow these facts.
    pub fn lower(&self, facts: &Facts) -> Result<Lowered> {
        let checked = self.specialized(facts)?.unwrap_or_else(|| self.checked.clone());
        let lowered = passes::lower(checked, self.buffers, &self.target, &mut observe)?;
        validate_lowered(&lowered)?;
        Ok(lowered)
    }

    fn specialized(&self, facts: &Facts) -> Result<Option<Checked>> {
        let Some(prover) = self.prover().filter(|_| *facts != Facts::default()) else { return Ok(None) };
        let mut module = self.module().clone();
        passes::specialize(&mut module, prover, facts, &self.target);
        observe(Pass::Specialize, &module)?;
        let optimized = passes::optimize(module, &mut observe)?;
        // Its new arithmetic may hide that a barrier is reached by all, which lowering has to see.
        Ok(passes::check(optimized, &self.target.capabilities).ok())
    }
}
