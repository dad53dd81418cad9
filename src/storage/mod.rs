//! Arrays, views, lazy expressions and a launch's other arguments, without their Rust types. Nothing here launches.

mod argument;
mod input;
mod layout;
mod level;
mod region;

pub use argument::{Argument, Role};
pub(crate) use argument::{Input, Node, Operation};
pub(crate) use layout::Layout;
pub(crate) use layout::{Ends, checked_len, extent};
pub(crate) use level::Level;
pub(crate) use region::Region;
