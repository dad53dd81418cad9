//! The parts that the library's algorithms are made of, for your own kernels.
//!
//! A workgroup takes a [`Tile`] of consecutive elements, and each invocation holds several of them as its [`Items`].
//!
//! | Work | Part |
//! |---|---|
//! | Loading and storing | [`Tile::load`], [`Tile::store`], [`Tile::previous`] |
//! | Reducing and scanning | [`Tile::reduce`], [`Tile::scan`], [`Tile::segmented_scan`], [`Tile::rank`] |
//! | Passing totals from tile to tile | [`LookBack`] |
//! | Merging and sorting | [`merge_path`], [`workgroup_merge`], [`Tile::sort`], [`Tile::sort_rows`] |
//! | Spreading uneven segments | [`split_segments`], [`load_balancing_search`] |
//!
//! Operators need only be associative. They keep their order, and never see padding unless nobody could tell. The parts
//! have the checks of the function that calls them, so an `unchecked` kernel leaves those out.
//!
//! ```
//! use ka::parts::{Tile, Tiling};
//! use ka::prelude::*;
//!
//! /// Scales each row of up to 1024 elements so that it sums to 1.
//! #[kernel(workgroup = 128)]
//! fn normalize(x: &mut NdSlice<f32, 2>) {
//!     let row = x.row_mut(group_index());
//!     let tile = Tile::new(0..row.len(), Tiling::new(2, 4));
//!     let own = tile.load(|index| row[index]);
//!     let sum = tile.reduce(own, |a, b| a + b);
//!     tile.store(own, |index, value| row[index] = value / sum);
//! }
//!
//! let mut x = Array::from_slice(&Device::new()?, &[1.0, 3.0, 2.0, 2.0])?.into_shape([2, 2])?;
//! normalize(&mut x).launch_groups(2)?;
//! assert_eq!(x.to_vec()?, [0.25, 0.75, 0.5, 0.5]);
//! # Ok::<(), ka::Error>(())
//! ```
#![allow(clippy::needless_range_loop, clippy::manual_memcpy, reason = "an unrolled index keeps items in registers")]

mod items;
mod look_back;
mod merge;
pub(crate) mod optional;
mod rank;
mod scan;
mod segments;
mod sort;
mod tile;

pub use items::Items;
pub use look_back::LookBack;
pub use merge::{merge_path, workgroup_merge, workgroup_merge_pairs};
pub use rank::Ranks;
pub use scan::Scanned;
pub use segments::{SegmentItem, load_balancing_search, split_segments};
pub use tile::{Tile, Tiling};
