//! Random numbers that depend only on a seed and an index.

mod distributions;
mod philox;

use std::array::from_fn;
use std::sync::Arc;

pub use distributions::{Normal, Uniform};
pub use philox::Philox;

use super::operand::mapped;
use crate::storage::{Input, checked_len};
use crate::{Device, Op, Result, device, op};

/// The words of a seed's stream 0, from those of element `4 * four + member` to the end of their block. Each element takes
/// `words`. A constant member makes the block's counter the same for those that share it, so it is computed once.
#[device]
fn words_of(seed: u64, [four, member]: [usize; 2], words: usize) -> [u32; 4] {
    let counter = (four as u64).wrapping_mul(words as u64).wrapping_add((member * words / 4) as u64);
    let block = Philox::block([counter as u32, (counter >> 32) as u32, 0, 0], [seed as u32, (seed >> 32) as u32]);
    from_fn(|word| block[(member * words + word) % 4])
}

/// The elements that two operators give, one by one and four at a time.
fn generated<T>(
    device: &Device,
    shape: &[usize],
    mut one: Op<'_, (usize,), T>,
    four: Op<'_, (usize,), [T; 4]>,
) -> Result<Input> {
    checked_len(shape)?;
    one.operation.in_fours = Some(Arc::new(four.operation));
    Ok(mapped(&Input::indices(device, shape), one))
}

pub fn uniform<T: Uniform>(device: &Device, shape: &[usize], seed: u64) -> Result<Input> {
    let value = op!(|four: usize, member: usize| T::__from_words(words_of(seed, [four, member], T::__WORDS)));
    let four = op!(|four: usize| [0, 1, 2, 3].map(|member| (value)(four, member)));
    generated(device, shape, op!(|index: usize| (value)(index / 4, index % 4)), four)
}

pub fn normal<T: Normal>(device: &Device, shape: &[usize], seed: u64) -> Result<Input> {
    let pair = op!(|four: usize, pair: usize| T::__pair(words_of(seed, [four, 2 * pair], T::__WORDS)));
    let four = op!(|four: usize| {
        let [[a, b], [c, d]] = [(pair)(four, 0), (pair)(four, 1)];
        [a, b, c, d]
    });
    generated(device, shape, op!(|index: usize| (pair)(index / 4, index / 2 % 2)[index % 2]), four)
}
