//! Zeroes the memory that a launch was to fill, if that launch faulted.

use super::Launch;
use crate::element::Data;
use crate::lang::{global_index, global_size};
use crate::storage::Region;
use crate::{View, ViewMut, kernel};

/// It usually has nothing to do, so few invocations share the block.
const MAX_INVOCATIONS: usize = 1 << 16;

/// # Safety
/// `latest` and `record` must have an element.
#[kernel(unchecked)]
unsafe fn zero_if_faulted(latest: &[u32], record: &[u32], serial: u32, block: &mut [[u32; 4]]) {
    // The record is in the host's memory, so it is read only if this launch or a later one has faulted.
    if latest[0].wrapping_sub(serial) < 1 << 31 && record[0] == serial {
        for index in (global_index()..block.len()).step_by(global_size()) {
            block[index] = [0; 4];
        }
    }
}

/// The launch that does it after the one with this serial number, and its range.
pub(super) fn wipe_if_faulted(region: &Region, serial: u32) -> (Launch, usize) {
    let device = region.device();
    let word = |place| View::<u32>::new(Region::borrowed(device, place, u32::__ty(), 1).into());
    let [latest, record] = device.fault_evidence(serial).map(word);
    let block = region.whole_block();
    let invocations = block.layout.top().len().min(MAX_INVOCATIONS);
    // SAFETY: each is one word.
    let launch = unsafe { zero_if_faulted(&latest, &record, serial, &mut ViewMut::new(block.into())) };
    (launch, invocations)
}
