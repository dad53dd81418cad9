//! Staging runs a kernel's syntax tree on symbolic values, and records the IR that remains.
//!
//! Calls are inlined and all that is known is computed here, so structs, enums, references,
//! closures and iterators leave only scalars behind. rustc has already checked the program; values
//! carry their own types, and the [`Site`](crate::types::Site)s supply the few that they cannot.
//!
//! There are four layers, and each uses only those before it.
//!
//! 1. `emit` writes straight-line code: arithmetic, casts, checks, and values as bytes.
//! 2. `machine` adds the state of an invocation: variables, memories, branches and loops. It knows
//!    places and references, and runs none of the user's code.
//! 3. `library` does what `core` does for slices, comparisons and iterators, and implements the
//!    intrinsics. It can call the user's functions, through one trait, but sees no syntax.
//! 4. `eval` walks the syntax tree, and keeps the call stack.

mod emit;
mod eval;
mod library;
mod machine;
mod needs;
mod stop;
mod value;

use emit::Emitter;
use eval::{Evaluator, Instances};
use machine::Machine;
use needs::Needs;
use stop::Stop;

use crate::Result;
pub use crate::intrinsic::{Adapter, Geometry, Intrinsic, MatrixIntrinsic, Order, RangePart};
use crate::ir::{Kind, Module, Space};
use crate::signature::Signature;
use crate::target::Target;
use crate::types::Overload;

/// Stages a kernel for one signature and one device. `library` holds the operators of primitives
/// that are written in the kernel language.
pub fn stage(signature: &Signature, target: &Target, library: &[Overload]) -> Result<Module> {
    let mut needs = Needs { wide: signature.wide, ..Needs::default() };
    let mut steps = 0;
    loop {
        let mut instances = Instances::new(library);
        let kernel = instances.get(signature.kernel.0).function;
        let mut emitter = Emitter::new(kernel, &signature.range, target, needs);
        emitter.steps = steps;
        let mut evaluator = Evaluator::new(Machine::new(emitter, &signature.range), instances);
        let outcome = evaluator.kernel(signature);
        let emitter = evaluator.into_machine().emitter;
        if emitter.found != *emitter.assumed() {
            steps = emitter.steps;
            needs = emitter.found;
            continue;
        }
        if let Err(Stop::Error(error)) = outcome {
            return Err(error);
        }
        needs = emitter.found.clone();
        let module = emitter.finish();
        if needs.grouped || !signature.range.suits_tiles || !loads_in_a_loop(&module) {
            return Ok(module);
        }
        needs.grouped = true;
    }
}

/// Neighbours along each axis are then likely to load the same data, as they do in a matrix product.
fn loads_in_a_loop(module: &Module) -> bool {
    let loads =
        |kind: &Kind| matches!(kind, Kind::Load(load) if matches!(module.space(load.address.memory), Space::Buffer(_)));
    module.body.any(&|kind| matches!(kind, Kind::Loop(_)) && kind.any(&loads))
}
