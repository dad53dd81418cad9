//! Iterators. Asking one for an item gives the item or jumps away, so a chain of adapters becomes
//! one plain loop with no `Option` in it.
//!
//! Each adapter stages its source once. One that drops items, such as `filter`, has no loop of its
//! own: it *stalls*, which asks the whole chain again. So a chain costs what its length costs.

mod build;
mod elements;
mod exits;
mod kinds;
pub mod length;
mod nth;
mod pull;
mod seek;

pub(super) use build::{adapt, for_folding};
pub use elements::into_iter;
pub(super) use kinds::is_bounded_range;
pub use pull::{advance, finish};
pub(super) use pull::{next, nth};
