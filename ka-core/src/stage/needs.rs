//! What a kernel turns out to need. Staging starts again whenever it finds a new need.

use rustc_hash::{FxHashMap, FxHashSet};

use super::value::InstanceId;
use crate::signature::{Identity, Param};
use crate::syntax::Local;
use crate::types::Type;

/// Needs are only ever added, so the restarts end.
#[derive(Clone, Default, PartialEq)]
pub struct Needs {
    /// A `usize` has 64 bits.
    pub wide: bool,
    /// The invocations of a group work together.
    pub cooperative: bool,
    /// The kernel can tell which group an invocation is in, or is faster if each group has a tile.
    pub grouped: bool,
    /// The variables that are indexed at run time, or take large arrays from memory, and so live in memory.
    pub spilled: FxHashSet<Variable>,
    /// The layouts of those whose first values do not show them, as `None` does not.
    pub layouts: FxHashMap<Variable, Identity<Type>>,
}

/// Names a variable in the same way each time that the kernel is staged.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Variable {
    Local {
        function: InstanceId,
        local: Local,
    },
    /// A value that the launch passes by reference, and whose words start at this parameter.
    Argument(Param),
}
