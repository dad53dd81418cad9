//! How a tile learns the total of the tiles before it in its row: from an earlier launch, or by looking back.

use std::sync::atomic::AtomicU64;

use super::ScanAlgorithm;
use crate::algorithms::elementwise::zeros;
use crate::element::Data;
use crate::lang::*;
use crate::parts::LookBack;
use crate::storage::{Input, Region};
use crate::{Device, DeviceType, Result, device};

#[device]
#[derive(Clone, Copy)]
pub enum Chain {
    SinglePass(LookBack),
    MultiPass,
}

impl Chain {
    pub fn new<T: DeviceType>(device: &Device, forced: Option<ScanAlgorithm>) -> Result<Self> {
        match (forced, LookBack::new::<T>(device)) {
            (Some(ScanAlgorithm::MultiPass), _) | (None, Err(_)) => Ok(Self::MultiPass),
            (_, look_back) => look_back.map(Self::SinglePass),
        }
    }

    pub fn is_single_pass(self) -> bool {
        matches!(self, Self::SinglePass(_))
    }

    /// The empty statuses of so many tiles, as `u64`. The caller must queue their one launch in the same turn.
    pub fn statuses(self, device: &Device, tiles: usize) -> Result<Input> {
        let len = if let Self::SinglePass(look_back) = self { look_back.statuses(tiles) } else { 0 };
        match device.take_zeroed(len as u64 * 8)? {
            Some(place) => Ok(Region::borrowed(device, place, u64::__ty(), len).into()),
            None => zeros::<u64>(device, &[len]),
        }
    }
}

/// What comes before this workgroup's tile, `init` included. `total` is the tile's own, which the
/// last of a row need not have.
///
/// # Safety
/// The launch must have a workgroup for each row and tile. A single pass needs their empty statuses;
/// otherwise `carries` must have the result for each tile but a row's first.
#[device(unchecked)]
pub unsafe fn before_tile<T: DeviceType>(
    chain: Chain,
    statuses: &[AtomicU64],
    carries: &[T],
    init: Option<T>,
    total: Option<T>,
    combine: &impl Fn(T, T) -> T,
) -> Option<T> {
    let [row, earlier] = group_position();
    let [_, tiles] = grid_shape();
    match chain {
        Chain::SinglePass(look_back) => {
            look_back.before(statuses, row * tiles..row * tiles + tiles, init, total, combine)
        }
        Chain::MultiPass if earlier > 0 => Some(carries[group_index() - row - 1]),
        Chain::MultiPass => init,
    }
}
