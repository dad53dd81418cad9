//! The execution modes, which ask for all the guarantees that the device offers and the code needs.

use rspirv::spirv::{Capability, ExecutionMode};

use super::writer::{Mode, Writer};
use crate::ir::{BinaryOp, Def, Kind, Module, Ty, UnaryOp};
use crate::target::Capabilities;

/// Call this once all the code is in `out`.
pub fn for_kernel(module: &Module, offered: &Capabilities, out: &mut Writer) -> Vec<Mode> {
    let mut modes = vec![(ExecutionMode::LocalSize, vec![module.group_size, 1, 1])];
    // NVIDIA's driver makes every quotient and root exact once it is told how to round, and others rescale the
    // arguments of their approximations to keep subnormals. `fast_math` wants neither.
    let is_exact = !has_only_fast_math(module);
    let widths = [
        (Ty::F32, offered.float_controls32, offered.keeps_subnormals32),
        (Ty::F64, offered.float_controls64, offered.keeps_subnormals64),
    ];
    for (ty, preserves, keeps_subnormals) in widths {
        let offers = [
            (preserves, Capability::SignedZeroInfNanPreserve, ExecutionMode::SignedZeroInfNanPreserve),
            (is_exact && offered.rounds_to_even, Capability::RoundingModeRTE, ExecutionMode::RoundingModeRTE),
            (is_exact && keeps_subnormals, Capability::DenormPreserve, ExecutionMode::DenormPreserve),
        ];
        for (is_offered, capability, mode) in offers {
            if is_offered && out.uses(ty) {
                out.require(capability);
                modes.push((mode, vec![ty.bits()]));
            }
        }
    }
    if offered.reconverges && module.subgroup_size.is_some() {
        out.require_extension("SPV_KHR_subgroup_uniform_control_flow");
        modes.push((ExecutionMode::SubgroupUniformControlFlowKHR, Vec::new()));
    }
    modes
}

/// Whether there is float arithmetic, and none of it needs to be correctly rounded.
fn has_only_fast_math(module: &Module) -> bool {
    use BinaryOp::{FAdd, FDiv, FMul, FSub, FastAdd, FastMul, FastSub};
    let computes =
        |test: fn(Def) -> bool| module.body.any(&|kind| matches!(kind, Kind::Let(id) if test(module.def(*id))));
    let is_fast = |def| matches!(def, Def::Binary { op: FastAdd | FastSub | FastMul, .. });
    let is_exact =
        |def| matches!(def, Def::Binary { op: FAdd | FSub | FMul | FDiv, .. } | Def::Unary { op: UnaryOp::Sqrt, .. });
    computes(is_fast) && !computes(is_exact)
}
