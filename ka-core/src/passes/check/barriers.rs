//! Refuses a barrier that only part of a workgroup or subgroup would reach, and a matrix tile on which its lanes disagree.

use crate::ir::{BarrierScope, Module};
use crate::passes::analysis::uniformity::{DivergentBarrier, Uniformity};
use crate::{Result, error};

pub fn check(module: &Module, uniformity: &Uniformity) -> Result<()> {
    let Some(at) = uniformity.disagreement else {
        return uniformity.divergent.map_or(Ok(()), |divergent| refuse_barrier(module, divergent));
    };
    Err(error!(
        InvalidKernel,
        "in kernel `{}`, the lanes of a subgroup could give different arguments to the matrix operation at {at}; a tile \
         belongs to the whole subgroup, so choose it and its place by `subgroup_index()` and `group_index()`",
        module.name
    ))
}

fn refuse_barrier(module: &Module, DivergentBarrier { scope, barrier, condition }: DivergentBarrier) -> Result<()> {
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
