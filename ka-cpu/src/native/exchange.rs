//! The subgroup operations, on the frames of a subgroup's lanes. The machine code calls these.

use ka_core::ir::SubgroupOp;

/// The lanes of a subgroup on the CPU device.
pub const LANES: usize = 32;

/// Takes the first lane's result and its two operands, and how far apart the frames are.
pub type Exchange = unsafe extern "C" fn(*mut u8, *const u8, *const u8, usize);

pub fn function(op: SubgroupOp) -> Exchange {
    match op {
        SubgroupOp::Ballot => exchange::<BALLOT>,
        SubgroupOp::Shuffle => exchange::<SHUFFLE>,
        SubgroupOp::Sum => exchange::<SUM>,
        SubgroupOp::InclusiveSum => exchange::<INCLUSIVE_SUM>,
    }
}

const BALLOT: u8 = SubgroupOp::Ballot as u8;
const SHUFFLE: u8 = SubgroupOp::Shuffle as u8;
const SUM: u8 = SubgroupOp::Sum as u8;
const INCLUSIVE_SUM: u8 = SubgroupOp::InclusiveSum as u8;

/// # Safety
/// Each lane must have a word at the result and at each operand that the operation takes, or a byte for a vote.
unsafe extern "C" fn exchange<const OP: u8>(results: *mut u8, first: *const u8, second: *const u8, stride: usize) {
    // SAFETY: the caller vouches for every lane below `LANES`, and only this thread uses the frames.
    unsafe {
        let word = |operand: *const u8, lane: usize| operand.add(lane * stride).cast::<u32>().read();
        let mut total = match OP {
            BALLOT => (0..LANES).fold(0, |votes, lane| votes | u32::from(*first.add(lane * stride)) << lane),
            SUM => (0..LANES).map(|lane| word(first, lane)).fold(0, u32::wrapping_add),
            _ => 0,
        };
        for lane in 0..LANES {
            match OP {
                SHUFFLE => total = word(first, word(second, lane) as usize % LANES),
                INCLUSIVE_SUM => total = total.wrapping_add(word(first, lane)),
                _ => {}
            }
            results.add(lane * stride).cast::<u32>().write(total);
        }
    }
}
