//! Refuses a barrier that only part of a workgroup or subgroup would reach.

use crate::ir::{BarrierScope, Module};
use crate::passes::analysis::uniformity::{DivergentBarrier, Uniformity};
use crate::{Result, error};

pub fn check(module: &Module, uniformity: &Uniformity) -> Result<()> {
    let Some(DivergentBarrier { scope, barrier, condition }) = uniformity.divergent else { return Ok(()) };
    let (what, who) = match scope {
        BarrierScope::Workgroup => ("barrier", "workgroup"),
        _ => ("subgroup operation", "subgroup"),
    };
    Err(error!(
        InvalidKernel,
        "in kernel `{}`, only part of a {who} would reach the {what} at {barrier}, because the condition at {condition} \
         differs between invocations; move the {what} out of that branch or loop, and guard only the work around it",
        module.name
    ))
}
