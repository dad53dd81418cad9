//! The sizes that the algorithms run with, chosen by what a device has.

use ka_core::backend::{Description, DeviceKind};
use ka_core::{ensure, error};

use super::sort::MAX_ITEMS;
use crate::Result;

macro_rules! tuning {
    ($($(#[$doc:meta])* $name:ident in $range:expr,)*) => {
        #[derive(Clone, Copy, Debug)]
        pub struct Tuning {
            $($(#[$doc])* pub $name: usize,)*
        }

        impl Tuning {
            fn set(&mut self, name: &str, value: usize) -> Result<()> {
                match name {
                    $(stringify!($name) => {
                        ensure!($range.contains(&value), InvalidArgument, "KA_TUNING: {name} is {value}, and it must be in {:?}", $range);
                        self.$name = value;
                    })*
                    _ => return Err(error!(InvalidArgument, "KA_TUNING: `{name}` is not one of {:?}", [$(stringify!($name)),*])),
                }
                Ok(())
            }
        }
    };
}

tuning! {
    /// The invocations of a reducing workgroup.
    reduce_group in 1..=1024,
    /// How many rows of a tile an invocation has in flight. An H100 needs 64 bytes to fill its bus.
    reduce_rows in 1..=32,
    /// How many neighbouring elements an invocation takes from a row: 16 bytes on a GPU.
    reduce_run in 1..=16,
    /// The most workgroups of a reduction, each of which loops over tiles.
    reduce_groups in 1..=65536,
    /// The bits of a sort's digit. Each subgroup needs a counter for each digit in shared memory.
    sort_bits in [4, 8],
    /// The invocations of a sorting workgroup: at least one for each digit.
    sort_group in [128, 256, 384, 512, 640, 768, 1024],
    /// How many 4-byte keys each of them holds. Large tiles matter most, up to what shared memory holds.
    sort_items in 2..=MAX_ITEMS,
    /// The most workgroups that count digits.
    histogram_groups in 1..=65536,
}

impl Tuning {
    /// The values for a device, with any that `KA_TUNING` sets as `name=value,name=value`.
    pub fn new(device: &Description) -> Result<Self> {
        let (group, subgroup, shared) = (
            device.target.max_group_size as usize,
            device.target.subgroup_size as usize,
            device.target.max_shared_bytes as usize,
        );
        let on_cpu = device.kind == DeviceKind::Cpu;
        let (sort_bits, sort_group, sort_items) = match () {
            () if subgroup >= 32 && group >= 512 && shared >= 48 << 10 => (8, 512, 22),
            () if subgroup >= 16 && group >= 256 && shared >= 32 << 10 => (8, 256, 16),
            () => (4, 128, 16),
        };
        let mut tuning = Self {
            reduce_group: if on_cpu { 1024 } else { group.min(256) },
            reduce_rows: if on_cpu { 32 } else { 4 },
            // The CPU device is fastest where neighbouring invocations take neighbouring elements.
            reduce_run: if on_cpu { 1 } else { 4 },
            reduce_groups: if on_cpu { 8 * ka_cpu::in_pool(rayon::current_num_threads) } else { 2048 },
            sort_bits,
            sort_group,
            sort_items,
            histogram_groups: 1024,
        };
        for setting in std::env::var("KA_TUNING").unwrap_or_default().split(',').filter(|setting| !setting.is_empty()) {
            let parsed = setting.split_once('=').and_then(|(name, value)| Some((name, value.parse().ok()?)));
            let (name, value) =
                parsed.ok_or_else(|| error!(InvalidArgument, "KA_TUNING: `{setting}` is not `name=number`"))?;
            tuning.set(name, value)?;
        }
        ensure!(
            tuning.sort_group >> tuning.sort_bits > 0,
            InvalidArgument,
            "KA_TUNING: sort_group needs an invocation for each of the {} digits",
            1 << tuning.sort_bits
        );
        Ok(tuning)
    }
}
