//! The typed arrays, views and lazy expressions that users hold. Nothing here launches: the methods that do are added
//! by a later layer.

mod access;
mod handles;
mod rank;
mod shape;
mod views;

pub use access::{Reads, Writes};
pub use handles::{Array, Lazy, View, ViewMut};
pub use rank::{Above, Broadcasts, Multiplies, Rank};
pub use shape::{Axes, Ranges, Shape};
