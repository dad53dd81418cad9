//! Staging: runs a kernel's syntax tree on symbolic values, and records the IR that remains.
//!
//! Calls are inlined and all that is known is computed here, so structs, enums, references,
//! closures and iterators leave only scalars behind. rustc has already checked the program; values
//! carry their own types, and the [`Site`](crate::tree::Site)s supply the few that they cannot.

mod arguments;
mod call;
mod compare;
mod control;
mod expr;
mod flow;
mod geometry;
mod index;
mod intrinsic;
mod iterator;
mod join;
mod loops;
mod memory;
mod operators;
mod pattern;
mod place;
mod report;
mod scalar;
mod value;
mod words;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use compare::Order;
pub use intrinsic::{Geometry, Intrinsic};
pub use iterator::Adapter;

use crate::ir::{Builder, Label, MemoryId, Module};
use crate::signature::Signature;
use crate::target::Target;
use crate::tree::{At, Checks, Instance, Local};
use crate::types::Overload;
use crate::{Error, Location, Result, error};
use value::{Place, Value};

/// Stages a kernel for one signature and one device. `library` holds the operators of primitives
/// that are written in the kernel language.
pub fn stage(signature: &Signature, target: &Target, library: &[Overload]) -> Result<Module> {
    let mut needs = Needs { wide: signature.wide, ..Needs::default() };
    loop {
        let mut stager = Stager { overloads: library.to_vec(), ..Stager::new(signature, target, needs.clone()) };
        let outcome = stager.kernel();
        if stager.found != needs {
            needs = stager.found;
            continue;
        }
        return match outcome {
            Err(Stop::Error(error)) => Err(error),
            _ => Ok(Module { cooperative: needs.cooperative, grouped: needs.grouped, ..stager.builder.finish() }),
        };
    }
}

/// What a kernel turns out to need. Staging starts again when it finds a new need.
#[derive(Clone, Default, PartialEq)]
struct Needs {
    /// A 64-bit `usize`.
    wide: bool,
    cooperative: bool,
    grouped: bool,
    /// The variables that are indexed at run time, and so live in memory.
    spilled: FxHashSet<Variable>,
}

/// A local of one instantiation, which its address identifies.
type Variable = (usize, Local);

/// Why an expression has no value.
enum Stop {
    /// Control has gone to this label.
    Jump(Label),
    /// The invocation has panicked. It carries on at the end of the innermost construct.
    Abort,
    Error(Error),
}

type Flow<T = Value> = std::result::Result<T, Stop>;

/// One call of a function or closure.
struct Frame {
    instance: Rc<Instance>,
    /// Identifies the instantiation.
    identity: usize,
    is_closure: bool,
    locals: Vec<Option<Place>>,
    checks: Checks,
    /// Where `return` goes.
    exit: Option<usize>,
    /// For each open label: its number, and where `break` and `continue` go.
    labels: Vec<(u16, usize, usize)>,
    /// The latest position in this function.
    at: At,
}

struct Stager<'a> {
    signature: &'a Signature,
    target: &'a Target,
    builder: Builder,
    needs: Needs,
    found: Needs,
    frames: Vec<Frame>,
    /// The current values of the mutable variables in scope.
    cells: Vec<Value>,
    /// Which variable each cell is.
    variables: Vec<Option<Variable>>,
    destinations: Vec<control::Destination>,
    indices: Option<geometry::Indices>,
    instances: FxHashMap<usize, Rc<Instance>>,
    /// The implementations of operators that the functions so far have named.
    overloads: Vec<Overload>,
    named_memories: FxHashMap<memory::Name, MemoryId>,
}

impl<'a> Stager<'a> {
    fn new(signature: &'a Signature, target: &'a Target, needs: Needs) -> Self {
        let group_size = target
            .tuning
            .hidden_group_size
            .filter(|_| !needs.grouped)
            .unwrap_or(signature.range.axes.iter().map(|axis| axis.2).product());
        Self {
            signature,
            target,
            builder: Builder::new(Module { group_size, ..Module::default() }),
            found: needs.clone(),
            needs,
            frames: Vec::new(),
            cells: Vec::new(),
            variables: Vec::new(),
            destinations: Vec::new(),
            indices: None,
            instances: FxHashMap::default(),
            overloads: Vec::new(),
            named_memories: FxHashMap::default(),
        }
    }

    fn kernel(&mut self) -> Flow {
        let kernel = self.signature.kernel.0;
        let function = self.instance(kernel).function;
        self.builder.module.name = function.name;
        self.builder.location = Location { file: function.file, line: function.at.0, column: function.at.1 };
        let in_range = self.locate();
        let run = |stager: &mut Self| {
            let args =
                stager.signature.arguments.iter().map(|argument| stager.argument(argument)).collect::<Flow<_>>()?;
            stager.call_function(kernel, args)
        };
        self.branch(in_range, run, |_| Ok(Value::unit()))
    }

    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a function is being staged")
    }

    /// Attributes what follows to this position, unless it is in this library.
    fn at(&mut self, at: At) {
        let frame = self.frame();
        frame.at = at;
        let function = frame.instance.function;
        if function.checks.is_some() {
            self.builder.location = Location { file: function.file, line: at.0, column: at.1 };
        }
    }

    /// Refuses the kernel at the current position.
    fn refuse<T>(&self, why: impl std::fmt::Display) -> Flow<T> {
        Err(Stop::Error(error!(
            InvalidKernel,
            "kernel `{}` at {}: {why}", self.builder.module.name, self.builder.location
        )))
    }

    /// For what a program that rustc accepted cannot do.
    fn bug<T>(&self, expected: &str) -> Flow<T> {
        let (name, at) = (self.builder.module.name, self.builder.location);
        Err(Stop::Error(error!(Internal, "compiler bug in kernel `{name}` at {at}: expected {expected}")))
    }
}
