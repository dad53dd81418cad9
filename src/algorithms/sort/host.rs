//! The CPU device's sort of primitive keys, on its threads.

use rayon::prelude::*;

use super::radix::KeyFormat;
use crate::array::{Input, Region, download, upload};
use crate::{DeviceType, IndexType, Result};

/// Sorts each row by the keys' bits.
fn sort_rows<T: Send, B: Ord>(elements: &mut [T], row: usize, bits: impl Fn(&T) -> B + Sync) {
    ka_cpu::in_pool(|| elements.par_chunks_mut(row).for_each(|row| row.par_sort_unstable_by_key(&bits)));
}

/// Calls `$work` with the keys as unsigned integers of their width.
macro_rules! as_bits {
    ($keys:ident, $format:ident, $work:ident $(::<_, $index:ty>)? ($($arg:expr),*)) => {
        match $format.bits {
            8 => $work::<u8 $(, $index)?>(&retyped::<u8>($keys), $($arg),*),
            16 => $work::<u16 $(, $index)?>(&retyped::<u16>($keys), $($arg),*),
            32 => $work::<u32 $(, $index)?>(&retyped::<u32>($keys), $($arg),*),
            _ => $work::<u64 $(, $index)?>(&retyped::<u64>($keys), $($arg),*),
        }
    };
}

trait Bits: DeviceType + Ord + Into<u64> + TryFrom<u64> {
    fn changed(self, change: impl Fn([u32; 2]) -> [u32; 2]) -> Self {
        let [low, high] = change([self.into() as u32, (self.into() >> 32) as u32]);
        Self::try_from(u64::from(high) << 32 | u64::from(low)).unwrap_or(self)
    }
}

impl<B: DeviceType + Ord + Into<u64> + TryFrom<u64>> Bits for B {}

fn retyped<B: Bits>(keys: &Input) -> Input {
    Region { ty: B::__ty(), ..keys.region().clone() }.into()
}

pub fn sort(keys: &Input, row: usize, format: KeyFormat) -> Result<()> {
    fn work<B: Bits>(keys: &Input, row: usize, format: KeyFormat) -> Result<()> {
        let mut bits = download::<B>(keys)?;
        bits.iter_mut().for_each(|key| *key = key.changed(|key| format.ordered(key)));
        // Keys that tie have the same bits, so stability cannot show.
        sort_rows(&mut bits, row, |&key| key);
        bits.iter_mut().for_each(|key| *key = key.changed(|key| format.restored(key)));
        upload(keys, &bits)
    }
    as_bits!(keys, format, work(row, format))
}

/// Writes where each sorted key comes from.
pub fn order<I: IndexType>(keys: &Input, row: usize, format: KeyFormat, out: &Input) -> Result<()> {
    fn work<B: Bits, I: IndexType>(keys: &Input, row: usize, format: KeyFormat, out: &Input) -> Result<()> {
        let (bits, mut pairs) = (download::<B>(keys)?, crate::array::host_vec(keys.len())?);
        let index = |index: usize| I::__from_usize(index);
        pairs.extend(bits.into_iter().enumerate().map(|(i, key)| (key.changed(|key| format.ordered(key)), index(i))));
        sort_rows(&mut pairs, row, |&pair| pair);
        let mut order = crate::array::host_vec(keys.len())?;
        order.extend(pairs.into_iter().map(|(_, index)| index));
        upload(out, &order)
    }
    as_bits!(keys, format, work::<_, I>(row, format, out))
}
