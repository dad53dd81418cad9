//! Refuses a module that is past what a driver can compile.

use crate::ir::{Block, Kind, Module, Space};
use crate::target::Target;
use crate::{Error, Location, Result, ensure, error};

/// SPIR-V allows 1,023 levels, and the emitter may add one for each of ours.
const MAX_NESTING: u32 = 500;

pub fn check(module: &Module, target: &Target) -> Result<()> {
    let name = module.name;
    let limit = target.bugs.max_nesting.unwrap_or(MAX_NESTING);
    let too_deep = first_past(&module.body, [0, 0], limit);
    ensure!(
        too_deep.is_none(),
        Unsupported,
        "kernel `{name}` at {}: branches or loops nest over {limit} deep, which is this device's limit; \
         leave early with `return` or `continue` instead of nesting",
        too_deep.unwrap_or_default()
    );
    let limit = target.capabilities.max_private_bytes;
    if module.private_bytes() > limit.into() {
        return Err(too_much_private_memory(module, &format!("this device allows an invocation {limit}")));
    }
    Ok(())
}

/// The error for local arrays that a device has no room for. `limit` says how that is known.
pub fn too_much_private_memory(module: &Module, limit: &str) -> Error {
    let private = module.memories.iter().filter(|memory| memory.space == Space::Private);
    error!(
        Unsupported,
        "kernel `{}` needs {} bytes of local arrays, the largest at {}, and {limit}; use a smaller type, keep only \
         the rows that are still needed, or pass an `Array` for scratch space",
        module.name,
        module.private_bytes(),
        private.max_by_key(|memory| memory.bytes).map(|memory| memory.location).unwrap_or_default()
    )
}

/// The first construct inside more than `limit` branches, or more than `limit` loops and scopes.
fn first_past(block: &Block, [branches, loops]: [u32; 2], limit: u32) -> Option<Location> {
    block.statements.iter().filter(|statement| statement.kind.exit().is_some()).find_map(|statement| {
        let depths = match &statement.kind {
            Kind::If(_) => [branches + 1, loops],
            // A driver may nest the rest of a pass once for each early `continue`.
            Kind::Loop(repeat) => {
                [branches + repeat.body.jumps_to(repeat.head.label).saturating_sub(1) as u32, loops + 1]
            }
            _ => [branches, loops + 1],
        };
        if depths.iter().any(|&depth| depth > limit) {
            return Some(statement.location);
        }
        statement.kind.blocks().iter().find_map(|inner| first_past(inner, depths, limit))
    })
}
