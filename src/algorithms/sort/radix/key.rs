//! Keys as unsigned bits in the same order.

use std::any::TypeId;

use ka_core::types::Prim;

use crate::{DeviceType, bf16, device, f16};

/// The low and the high word. Sorting 64-bit keys needs no 64-bit type.
pub type Key = [u32; 2];

/// What a key's bits mean.
#[device]
#[derive(Clone, Copy)]
pub struct KeyFormat {
    pub bits: u32,
    pub is_float: bool,
    is_signed: bool,
    descending: bool,
}

impl KeyFormat {
    pub fn of<K: 'static>(descending: bool) -> Option<Self> {
        let (bits, is_float, is_signed) = match Prim::of(TypeId::of::<K>()).filter(|prim| prim.bytes() <= 8) {
            Some(prim) => (8 * prim.bytes(), prim.is_float(), prim.is_float() || prim.is_signed()),
            None => {
                [TypeId::of::<f16>(), TypeId::of::<bf16>()].contains(&TypeId::of::<K>()).then_some((16, true, true))?
            }
        };
        Some(Self { bits, is_float, is_signed, descending })
    }
}

#[device]
impl KeyFormat {
    pub fn words(self) -> usize {
        self.bits.div_ceil(32) as usize
    }

    /// Every bit of the key if `holds`, and otherwise none.
    fn all(self, holds: bool) -> Key {
        let word = if holds { u32::MAX >> 32u32.saturating_sub(self.bits) } else { 0 };
        [word, if self.bits > 32 { word } else { 0 }]
    }

    fn sign(self) -> Key {
        let bit = u32::from(self.is_signed) << ((self.bits - 1) % 32);
        if self.bits > 32 { [0, bit] } else { [bit, 0] }
    }

    /// Flips the sign. A negative float has every bit flipped, as its magnitude grows the other way.
    fn flipped(self, key: Key, negative_when_set: bool) -> Key {
        let sign = self.sign();
        let is_set = key[0] & sign[0] | key[1] & sign[1] != 0;
        let all = self.all(self.is_float && is_set == negative_when_set);
        [key[0] ^ (sign[0] | all[0]), key[1] ^ (sign[1] | all[1])]
    }

    fn reversed(self, key: Key) -> Key {
        let all = self.all(self.descending);
        [key[0] ^ all[0], key[1] ^ all[1]]
    }

    pub fn ordered(self, key: Key) -> Key {
        self.reversed(self.flipped(key, true))
    }

    /// The inverse of [`Self::ordered`].
    pub fn restored(self, key: Key) -> Key {
        self.flipped(self.reversed(key), false)
    }
}

/// What keys and values are moved as: a word, or the byte or half word of a narrower key.
#[device]
pub trait Unit: DeviceType {
    fn to_word(self) -> u32;
    fn from_word(word: u32) -> Self;
}

macro_rules! units {
    ($($ty:ty)*) => {$(
        #[device]
        impl Unit for $ty {
            fn to_word(self) -> u32 {
                self as u32
            }

            fn from_word(word: u32) -> Self {
                word as $ty
            }
        }
    )*};
}

units!(u8 u16 u32);

/// An element that is one or two units.
///
/// # Safety
/// The units must have it.
#[device(unchecked)]
pub unsafe fn read<U: Unit>(units: &[U], index: usize, words: usize) -> Key {
    [units[index * words].to_word(), if words > 1 { units[index * words + 1].to_word() } else { 0 }]
}

/// # Safety
/// As for [`read`].
#[device(unchecked)]
pub unsafe fn write<U: Unit>(units: &mut [U], index: usize, words: usize, key: Key) {
    units[index * words] = U::from_word(key[0]);
    if words > 1 {
        units[index * words + 1] = U::from_word(key[1]);
    }
}
