//! All that the library may ask of the evaluator.

use super::overloads::Overloads;
use crate::stage::machine::{CallSite, Control};
use crate::stage::stop::Flow;
use crate::stage::value::{Place, Value};
use crate::types::Callee;

/// Something that can run the user's code.
pub trait Caller: Control {
    fn call(&mut self, callee: Callee, args: Vec<Value>) -> Flow;

    /// Calls the closure or function at a place, which a closure may change.
    fn invoke(&mut self, function: Place, args: Vec<Value>) -> Flow;

    /// The implementations of operators that are known so far.
    fn overloads(&self) -> &Overloads;

    /// The calls that have led here, outermost first.
    fn call_chain(&self) -> Vec<CallSite>;
}
