//! The whole compiler, from a kernel's signature to a module that a back end can run.

use crate::Result;
use crate::ir::Lowered;
use crate::signature::Signature;
use crate::target::Target;
use crate::types::Overload;
use crate::{passes, stage};

/// Compiles a kernel for one signature and one device. `library` holds the operators of primitives
/// that are written in the kernel language.
pub fn compile(signature: &Signature, target: &Target, library: &[Overload]) -> Result<Lowered> {
    passes::lower(stage::stage(signature, target, library)?, signature.buffers, target)
}
