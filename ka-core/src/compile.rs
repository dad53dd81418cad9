//! The whole compiler, from a kernel's signature to a module that a back end can run.

use crate::backend::is_switched_on;
use crate::ir::{Lowered, Module, validate, validate_lowered};
use crate::passes::{self, Pass};
use crate::signature::Signature;
use crate::target::Target;
use crate::types::Overload;
use crate::{Error, Result, stage};

/// Compiles a kernel for one signature and one device. `library` holds the operators of primitives
/// that are written in the kernel language.
pub fn compile(signature: &Signature, target: &Target, library: &[Overload]) -> Result<Lowered> {
    let staged = stage::stage(signature, target, library)?;
    validate(&staged)?;
    let validates_each_pass = is_switched_on("KA_VALIDATE");
    let mut observe = |pass: Pass, module: &Module| {
        let verdict = if validates_each_pass { validate(module) } else { Ok(()) };
        verdict.map_err(|cause| Error::new(cause.kind(), format!("{cause}, after the pass {pass:?}")))
    };
    let optimized = passes::optimize(staged, &mut observe)?;
    let checked = passes::check(optimized, &target.capabilities)?;
    let lowered = passes::lower(checked, signature.buffers, target, &mut observe)?;
    validate_lowered(&lowered)?;
    Ok(lowered)
}
