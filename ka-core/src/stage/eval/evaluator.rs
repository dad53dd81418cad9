//! The evaluator's state, and where it starts.

use super::instances::Instances;
use super::stack::CallStack;
use super::watched::Watched;
use crate::signature::Signature;
use crate::stage::machine::{Control, Machine};
use crate::stage::stop::Flow;
use crate::stage::value::Value;
use crate::syntax::{At, SiteIndex};
use crate::types::{Site, TypeSite};

/// Runs syntax on a machine.
pub struct Evaluator {
    pub(super) machine: Machine,
    pub(super) stack: CallStack,
    pub(super) instances: Instances,
    pub(super) watched: Watched,
}

impl Control for Evaluator {
    fn machine(&mut self) -> &mut Machine {
        &mut self.machine
    }
}

impl Evaluator {
    pub fn new(machine: Machine, instances: Instances) -> Self {
        Self { machine, stack: CallStack::default(), instances, watched: Watched::default() }
    }

    pub fn into_machine(self) -> Machine {
        self.machine
    }

    /// Calls the kernel with the launch's arguments, in those invocations that run it.
    pub fn kernel(&mut self, signature: &Signature) -> Flow {
        let run = |cx: &mut Self| {
            let args = cx.machine.arguments(&signature.arguments)?;
            cx.call_function(signature.kernel.0, args)
        };
        self.branch(self.machine.launch.runs, run, |_| Ok(Value::unit()))
    }

    /// Attributes what follows to this position, unless it is in this library.
    pub(super) fn at(&mut self, at: At) {
        let frame = self.stack.top_mut();
        frame.at = at;
        let function = frame.instance.function;
        if function.checks.is_some() {
            self.machine.emitter.move_to(function, at);
        }
    }

    pub(super) fn type_site(&self, index: SiteIndex) -> Flow<TypeSite> {
        if let Site::Type(ty) = self.stack.top().site(index) { Ok(*ty) } else { self.machine.emitter.bug("a type") }
    }
}
