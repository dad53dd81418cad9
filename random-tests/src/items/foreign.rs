//! A macro, and a type with the traits that other people's crates implement.

use std::hash::{Hash, Hasher};
use std::iter::Sum;
use std::ops::{Deref, DerefMut};

use ka::device;
use num_traits::{Float, PrimInt};

/// Its variable has a name that programs use too, and it evaluates its second argument first.
#[device]
macro_rules! reordered {
    ($first:expr, $second:expr) => {{
        let x = $second;
        ($first, x)
    }};
}

pub(crate) use reordered;

#[device]
#[derive(Clone, Copy)]
pub struct Two(pub [u32; 2]);

#[device]
impl Deref for Two {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        &self.0[1..]
    }
}

#[device]
impl DerefMut for Two {
    fn deref_mut(&mut self) -> &mut [u32] {
        &mut self.0
    }
}

#[device]
impl IntoIterator for Two {
    type Item = u32;
    type IntoIter = std::iter::Rev<std::array::IntoIter<u32, 2>>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter().rev()
    }
}

#[device]
impl Sum<u32> for Two {
    fn sum<I: Iterator<Item = u32>>(items: I) -> Self {
        items.fold(Two([1, 2]), |Two([a, b]), item| Two([b, a.wrapping_mul(3) ^ item]))
    }
}

#[device]
impl TryFrom<u32> for Two {
    type Error = u8;

    fn try_from(value: u32) -> Result<Self, u8> {
        if value % 3 == 1 { Err(value as u8) } else { Ok(Two([value, !value])) }
    }
}

/// `?` converts the error.
#[device]
pub fn second(value: u32) -> Result<u32, u32> {
    Ok(Two::try_from(value)?[0])
}

#[device]
struct Mixer(u32);

#[device]
impl Hasher for Mixer {
    fn finish(&self) -> u64 {
        self.0.into()
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.0 = self.0.rotate_left(5) ^ u32::from(byte));
    }
}

#[device]
pub fn hashed<T: Hash + ?Sized>(value: &T) -> u32 {
    let mut mixer = Mixer(7);
    value.hash(&mut mixer);
    mixer.finish() as u32
}

#[device]
pub fn of_integers<T: PrimInt>(first: T, second: T) -> T {
    first.checked_mul(&second).unwrap_or(first.unsigned_shr(1).saturating_add(T::one()))
}

#[device]
pub fn of_floats<T: Float>(first: T, second: T) -> T {
    first.abs().floor() * T::from(3).unwrap() - second
}
