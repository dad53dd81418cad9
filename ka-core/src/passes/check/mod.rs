//! Refuses a module that a device cannot run.

mod barriers;
mod features;

use super::analysis::uniformity::Uniformity;
use crate::Result;
use crate::ir::Module;
use crate::target::Capabilities;

/// A module that uses only what its device has, and whose barriers are reached by all who take part.
#[derive(Clone)]
pub struct Checked {
    pub(super) module: Module,
}

impl Checked {
    /// The code.
    pub fn module(&self) -> &Module {
        &self.module
    }
}

/// Checks an optimised module. Code that optimising has removed is refused for nothing.
pub fn check(module: Module, capabilities: &Capabilities) -> Result<Checked> {
    features::check(&module, capabilities)?;
    barriers::check(&module, &Uniformity::new(&module))?;
    Ok(Checked { module })
}
