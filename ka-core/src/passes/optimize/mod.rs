//! The passes that make a module smaller on every device.

pub mod dead_code;
mod flatten;
mod structure;

use super::observer::{Observer, Pass};
use super::rebuild::Rebuilder;
use crate::Result;
use crate::ir::Module;

/// Optimises a staged module.
pub fn optimize(mut module: Module, observe: Observer<'_>) -> Result<Module> {
    flatten::run(&mut module);
    observe(Pass::Flatten, &module)?;
    // Straightening the control flow gives facts that fold more branches away, so it pays twice.
    for _ in 0..2 {
        dead_code::remove(&mut module);
        observe(Pass::DeadCode, &module)?;
        structure::straighten(&mut module);
        observe(Pass::Structure, &module)?;
        module = Rebuilder::new(&module).finish(&mut ());
        observe(Pass::Simplify, &module)?;
    }
    dead_code::remove(&mut module);
    observe(Pass::DeadCode, &module)?;
    Ok(module)
}
