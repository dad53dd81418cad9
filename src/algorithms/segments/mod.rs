//! Work on segments of any lengths, which `n + 1` rising offsets mark. It is split by steps, not by segments, so skew costs
//! nothing.

mod offsets;
mod reduce;
mod visit;

pub use offsets::Offsets;
pub use reduce::{reduce_segments, reduce_segments_into};
pub use visit::for_each_item;
