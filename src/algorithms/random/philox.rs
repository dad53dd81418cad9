//! Salmon, Moraes, Dror and Shaw's Philox.

use std::array::from_fn;

use super::distributions::{Normal, Uniform};
use crate::device;

const MULTIPLIERS: [u32; 2] = [0xd251_1f53, 0xcd9e_8d57];
/// What the key gains in each round.
const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];

/// The counter-based generator Philox4x32-10, for device code and the host. It is not fit for cryptography.
///
/// A seed has 2⁶⁴ independent streams, which cost nothing to start, so give each invocation its own. The key is the seed, and
/// the counter is the number of a block of four words and then the stream, each with its low word first.
///
/// ```
/// use ka::{Lazy, Philox, prelude::*};
///
/// let hits = Lazy::range(&Device::new()?, 0..100_000usize)?.count(op!(|index| {
///     let mut random = Philox::new(7, index as u64);
///     random.uniform::<f32>().hypot(random.uniform()) < 1.0
/// }))?;
/// assert!((hits as f64 / 25_000.0 - std::f64::consts::PI).abs() < 0.02);
/// # Ok::<(), ka::Error>(())
/// ```
#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Philox {
    key: [u32; 2],
    /// That of the next block.
    counter: [u32; 4],
    /// The last block, shifted so that the next word comes first.
    words: [u32; 4],
    left: u32,
}

#[device]
impl Philox {
    /// The start of one of a seed's streams. Stream 0 has the values of [`Lazy::uniform`](crate::Lazy::uniform).
    pub fn new(seed: u64, stream: u64) -> Self {
        let counter = [0, 0, stream as u32, (stream >> 32) as u32];
        Self { key: [seed as u32, (seed >> 32) as u32], counter, words: [0; 4], left: 0 }
    }

    /// The four random words of a counter and a key.
    pub fn block(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
        #[unroll]
        for _ in 0..10 {
            let first = u64::from(MULTIPLIERS[0]).wrapping_mul(counter[0].into());
            let second = u64::from(MULTIPLIERS[1]).wrapping_mul(counter[2].into());
            counter = [
                (second >> 32) as u32 ^ counter[1] ^ key[0],
                second as u32,
                (first >> 32) as u32 ^ counter[3] ^ key[1],
                first as u32,
            ];
            key = [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])];
        }
        counter
    }

    /// The next [uniform](Uniform) value. It takes one word, or two or four for 64 or 128 bits.
    pub fn uniform<T: Uniform>(&mut self) -> T {
        T::__from_words(self.next_words(T::__WORDS))
    }

    /// The next [normal](Normal) value. It takes the words of two uniform ones.
    pub fn normal<T: Normal>(&mut self) -> T {
        T::__pair(self.next_words(2 * T::__WORDS))[0]
    }

    fn next_words(&mut self, count: usize) -> [u32; 4] {
        from_fn(|word| if word < count { self.next_word() } else { 0 })
    }

    fn next_word(&mut self) -> u32 {
        if self.left == 0 {
            self.words = Self::block(self.counter, self.key);
            self.left = 4;
            self.counter[0] = self.counter[0].wrapping_add(1);
            self.counter[1] = self.counter[1].wrapping_add(u32::from(self.counter[0] == 0));
        }
        let [word, second, third, fourth] = self.words;
        self.words = [second, third, fourth, 0];
        self.left = self.left.wrapping_sub(1);
        word
    }
}
