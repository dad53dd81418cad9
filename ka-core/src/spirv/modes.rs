//! The execution modes, which ask for all the guarantees that the device offers and the code needs.

use rspirv::spirv::{Capability, ExecutionMode};

use super::writer::{Mode, Writer};
use crate::ir::{Module, Ty};
use crate::target::Capabilities;

/// Call this once all the code is in `out`.
pub fn for_kernel(module: &Module, offered: &Capabilities, out: &mut Writer) -> Vec<Mode> {
    let mut modes = vec![(ExecutionMode::LocalSize, vec![module.group_size, 1, 1])];
    for (ty, preserves) in [(Ty::F32, offered.float_controls32), (Ty::F64, offered.float_controls64)] {
        let offers = [
            (preserves, Capability::SignedZeroInfNanPreserve, ExecutionMode::SignedZeroInfNanPreserve),
            (offered.rounds_to_even, Capability::RoundingModeRTE, ExecutionMode::RoundingModeRTE),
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
