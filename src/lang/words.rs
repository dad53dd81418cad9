//! Any value as 32-bit words. Each function has one body for the host and one for a device.

use ka_macros::library;

use super::intrinsics as op;
use crate::DeviceType;
use crate::element::{encode, word_count};

/// The words that a device stores a value as, followed by zeros. Generic code can pass a value through atomics in this
/// form. The layout is not stable, and an enum's is not the host's.
///
/// # Panics
/// If the value takes over `N` words.
///
/// ```
/// use ka::lang::{from_words, to_words};
/// use ka::prelude::*;
///
/// let value = Some((7u8, 0.5f32));
/// let words = Array::full(&Device::new()?, 1, value)?.map(op!(|value| to_words::<_, 4>(value))).to_vec()?;
/// assert_eq!(words, [to_words(value)]);
/// assert_eq!(from_words::<Option<(u8, f32)>, 4>(words[0]), value);
/// # Ok::<(), ka::Error>(())
/// ```
pub fn to_words<T: DeviceType, const N: usize>(value: T) -> [u32; N] {
    assert!(word_count::<T>() <= N, "the value does not fit in {N} words");
    let bytes = encode(&value);
    let mut words = [0; N];
    bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(&bytes);
    words
}

#[library(twins)]
pub fn to_words<T: DeviceType, const N: usize>(value: T) -> [u32; N] {
    assert!(op::word_count::<T>() <= N, "the value does not fit in {} words", N);
    core::array::from_fn(|index| op::word_of(value, index))
}

/// The value that [`to_words`] made these words from, in this launch or on the host. Any other words give an
/// unspecified but valid value, and so does a `usize` or `isize` that is wider than this kernel's.
///
/// # Panics
/// If the value takes over `N` words.
pub fn from_words<T: DeviceType, const N: usize>(words: [u32; N]) -> T {
    assert!(word_count::<T>() <= N, "the value does not fit in {N} words");
    T::__decode(T::__ty(), bytemuck::cast_slice(&words))
}

#[library(twins)]
pub fn from_words<T: DeviceType, const N: usize>(words: [u32; N]) -> T {
    assert!(op::word_count::<T>() <= N, "the value does not fit in {} words", N);
    op::from_words(words)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Array, Device, ErrorKind, Result, op};

    type Mixed = (Option<(u8, f32)>, [i16; 3], Result<char, bool>, i8, isize);

    #[test]
    fn a_device_and_the_host_agree_on_words() -> Result<()> {
        let mut rng = fastrand::Rng::with_seed(6);
        let mut mixed = || -> Mixed {
            let result = if rng.bool() { Ok(rng.char(..)) } else { Err(rng.bool()) };
            let option = rng.bool().then(|| (rng.u8(..), rng.f32()));
            (option, [(); 3].map(|()| rng.i16(..)), result, rng.i8(..), rng.isize(-99..99))
        };
        let values: Vec<Mixed> = (0..200).map(|_| mixed()).collect();
        let words: Vec<[u32; 16]> = values.iter().copied().map(to_words).collect();
        assert_eq!(words.iter().copied().map(from_words).collect::<Vec<Mixed>>(), values);
        for device in Device::all() {
            let encoded = Array::from_slice(&device, &values)?.map(op!(|value| to_words::<_, 16>(value))).collect()?;
            assert_eq!(encoded.to_vec()?, words, "{device}");
            assert_eq!(encoded.map(op!(|words| from_words::<Mixed, 16>(words))).to_vec()?, values, "{device}");
        }
        Ok(())
    }

    #[test]
    fn too_few_words_are_a_fault() -> Result<()> {
        let words = Array::from_slice(&Device::select("cpu")?, &[[1u32, 2]])?;
        let encoded = words.map(op!(|pair| to_words::<_, 1>(pair))).to_vec().unwrap_err();
        let decoded = words.map(op!(|pair| from_words::<[u32; 3], 2>(pair))).to_vec().unwrap_err();
        for error in [encoded, decoded] {
            assert_eq!(error.kind(), ErrorKind::Fault, "{error}");
            assert!(error.to_string().contains("does not fit"), "{error}");
        }
        Ok(())
    }
}
