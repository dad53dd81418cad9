//! The choices that the kernels of a radix sort are compiled for.

use super::key::{Key, KeyFormat};
use crate::device;

/// The shape of a pass.
#[device]
#[derive(Clone, Copy)]
pub struct RadixVariant {
    pub format: KeyFormat,
    /// The bits of a digit.
    pub bits: u32,
    /// The invocations of a workgroup.
    pub group: usize,
    /// The keys of an invocation.
    pub items: usize,
    /// 0 without values.
    pub value_words: usize,
    pub single_pass: bool,
    /// How many earlier tiles one step of the look-back reads at once.
    pub look_back: usize,
    /// See `rank_tile`.
    pub speculative: bool,
    /// With so many equal digits in a subgroup, it ranks by votes after all.
    pub crowded: u32,
    /// Whether a place in the output can need over 32 bits.
    pub wide: bool,
}

#[device]
impl RadixVariant {
    pub fn digits(self) -> usize {
        1 << self.bits
    }

    pub fn passes(self) -> u32 {
        self.format.bits / self.bits
    }

    /// The bits of one of a key's words that the passes up to this one have looked at.
    pub fn known_bits(self, pass: u32, word: u32) -> u32 {
        let known = pass.wrapping_add(1).wrapping_mul(self.bits).saturating_sub(32 * word);
        !u32::MAX.checked_shl(known).unwrap_or(0)
    }

    pub fn digit(self, key: Key, pass: u32) -> usize {
        let shift = pass.wrapping_mul(self.bits);
        let word = if self.format.bits > 32 && shift >= 32 { key[1] } else { key[0] };
        (word >> (shift % 32) & ((1 << self.bits) - 1)) as usize
    }
}
