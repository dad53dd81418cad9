//! The CPU device's sort of primitive keys, on its threads.

use rayon::prelude::*;

use super::radix::KeyFormat;
use crate::algorithms::index::{IndexType, to_index};
use crate::algorithms::transfer::{download, upload};
use crate::element::host_vec;
use crate::storage::{Input, Region};
use crate::{DeviceType, Result};

/// The keys that a thread changes at a time.
const CHUNK: usize = 1 << 14;

fn sort_rows<T: Send + Ord>(elements: &mut [T], row: usize) {
    ka_cpu::in_pool(|| elements.par_chunks_mut(row).for_each(|row| row.par_sort_unstable()));
}

/// Calls `$work` with the keys as unsigned integers of their width.
macro_rules! as_bits {
    ($keys:ident, $format:ident, $work:ident ($($arg:expr),*)) => {
        match $format.bits {
            8 => $work::<u8>(&retyped::<u8>($keys), $($arg),*),
            16 => $work::<u16>(&retyped::<u16>($keys), $($arg),*),
            32 => $work::<u32>(&retyped::<u32>($keys), $($arg),*),
            _ => $work::<u64>(&retyped::<u64>($keys), $($arg),*),
        }
    };
}

trait Bits: DeviceType + bytemuck::Pod + Ord + Into<u64> + TryFrom<u64> {
    fn changed(self, change: impl Fn([u32; 2]) -> [u32; 2]) -> Self {
        let [low, high] = change([self.into() as u32, (self.into() >> 32) as u32]);
        Self::try_from(u64::from(high) << 32 | u64::from(low)).unwrap_or(self)
    }
}

impl<B: DeviceType + bytemuck::Pod + Ord + Into<u64> + TryFrom<u64>> Bits for B {}

fn retyped<B: Bits>(keys: &Input) -> Input {
    Region { ty: B::__ty(), ..keys.region().clone() }.into()
}

pub fn sort(keys: &Input, row: usize, format: KeyFormat) -> Result<()> {
    fn work<B: Bits>(keys: &Input, row: usize, format: KeyFormat) -> Result<()> {
        let sort = |bits: &mut [B]| {
            // Unsigned keys are in order as they are.
            let changes = format.ordered([0; 2]) != [0; 2];
            let change_all = |bits: &mut [B], change: &(dyn Fn(&mut [B]) + Sync)| {
                ka_cpu::in_pool(|| bits.par_chunks_mut(CHUNK).filter(|_| changes).for_each(change));
            };
            change_all(bits, &|keys| keys.iter_mut().for_each(|key| *key = key.changed(|key| format.ordered(key))));
            // Keys that tie have the same bits, so stability cannot show.
            sort_rows(bits, row);
            change_all(bits, &|keys| keys.iter_mut().for_each(|key| *key = key.changed(|key| format.restored(key))));
        };
        let region = keys.region();
        let Some(offset) = region.dense_offset() else {
            let mut bits = download::<B>(keys)?;
            sort(&mut bits);
            return upload(keys, &bits);
        };
        let bytes = (keys.len() * size_of::<B>()) as u64;
        ka_cpu::edit(keys.device().backend(), &region.storage.buffer, offset, bytes, |bytes| {
            sort(bytemuck::cast_slice_mut(bytes))
        })
    }
    as_bits!(keys, format, work(row, format))
}

/// Where each sorted key comes from. It is not generic, so that a user's crate need not compile a sort.
fn sources(keys: &Input, row: usize, format: KeyFormat) -> Result<Vec<u64>> {
    fn ordered<B: Bits>(keys: &Input, format: KeyFormat) -> Result<Vec<u64>> {
        mapped(download::<B>(keys)?, |_, key| key.changed(|key| format.ordered(key)).into())
    }
    let mut words = as_bits!(keys, format, ordered(format))?;
    if format.bits > 32 || u32::try_from(keys.len()).is_err() {
        let mut pairs = mapped(words, |index, key| (key, index))?;
        sort_rows(&mut pairs, row);
        return mapped(pairs, |_, (_, index)| index);
    }
    (0..).zip(&mut words).for_each(|(index, word)| *word = *word << 32 | index);
    sort_rows(&mut words, row);
    words.iter_mut().for_each(|word| *word &= u64::from(u32::MAX));
    Ok(words)
}

/// Writes where each sorted key comes from.
pub fn order<I: IndexType>(keys: &Input, row: usize, format: KeyFormat, out: &Input) -> Result<()> {
    upload(out, &mapped(sources(keys, row, format)?, |_, index| to_index::<I>(index as usize))?)
}

/// Maps values with their indices, with an error if memory runs out.
fn mapped<T, U>(values: Vec<T>, map: impl Fn(u64, T) -> U) -> Result<Vec<U>> {
    let mut results = host_vec(values.len())?;
    results.extend((0..).zip(values).map(|(index, value)| map(index, value)));
    Ok(results)
}
