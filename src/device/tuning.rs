//! The sizes that the algorithms run with, chosen by what a device has.

use ka_core::backend::{Description, DeviceKind};
use ka_core::target::Engine;
use ka_core::{ensure, error};

use crate::Result;

/// The most elements that an invocation holds.
pub const MAX_ITEMS: usize = 64;

/// The kinds of device that have values of their own, in the order of the table's columns.
#[derive(Clone, Copy)]
enum Class {
    /// Subgroups of 32, 1024 invocations and 48 KiB of shared memory. Measured on an H100.
    Large,
    /// Subgroups of 16, 256 invocations and 32 KiB. Not measured: it is `Large`, cut to fit.
    Medium,
    /// What Vulkan guarantees, likewise.
    Small,
    /// The CPU device's interpreter, which is fastest with many lanes that take neighbouring elements.
    Cpu,
}

const GROUPS: [usize; 4] = [128, 256, 512, 1024];
const ANY_GROUPS: [usize; 6] = [128, 256, 384, 512, 768, 1024];

macro_rules! tuning {
    ($($(#[$doc:meta])* $name:ident = $values:expr, in $range:expr;)*) => {
        /// Counts of elements are for those of 4 bytes. Larger ones get fewer.
        #[derive(Clone, Copy, Debug)]
        pub struct Tuning {
            $($(#[$doc])* pub $name: usize,)*
        }

        impl Tuning {
            fn of(class: Class) -> Self {
                Self { $($name: $values[class as usize],)* }
            }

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

// Times are from an H100 at 2²⁸ elements, where `cargo bench --bench speed -- sweep` gives them.
// Its Vulkan driver behaves as if a multiprocessor had only 48 KiB of shared memory, so the best
// sizes sit just under a half or a third of that.
tuning! {
    /// The invocations of a reducing workgroup. With the next four values, a sum reads at memory speed.
    reduce_group = [256, 256, 128, 1024], in GROUPS;
    /// The elements that each has in flight.
    reduce_items = [16, 16, 16, 32], in [4, 8, 16, 32];
    /// How many of them are neighbours: one access of 16 bytes.
    reduce_run = [4, 4, 4, 1], in [1, 2, 4];
    /// The same where the order must be kept. Each run costs a combination between lanes.
    ordered_run = [4, 4, 8, 32], in [1, 2, 4, 8, 16, 32];
    /// The workgroups that keep the device busy. 1056 is 1% slower. The CPU device has eight for each thread.
    reduce_groups = [4096, 2048, 2048, 0], in 1..=65536;
    /// The neighbouring outputs of a workgroup that reduces a strided axis: a cache line of them.
    reduce_columns = [32, 32, 32, 64], in [8, 16, 32, 64];
    /// Up to this many batches for each invocation take less time than a second launch.
    reduce_free_passes = [4, 4, 4, 4], in 1..=256;
    /// The lanes of a short row, at most.
    reduce_row_lanes = [32, 32, 32, 32], in [2, 4, 8, 16, 32];
    /// The batches of an invocation, where elements are too large to share and outputs too few.
    reduce_large_chunk = [32, 32, 32, 32], in 2..=256;
    /// The elements in flight for `any` and `all`.
    find_items = [16, 16, 16, 32], in [4, 8, 16, 32];

    /// The invocations of a scanning workgroup. 256 is 5% slower.
    scan_group = [512, 256, 128, 256], in ANY_GROUPS;
    /// The runs of each. 4 is 14% slower, and 12 takes too many registers.
    scan_rows = [8, 4, 2, 1], in 1..=MAX_ITEMS / 4;
    /// The elements of a run: one access of 16 bytes, or more where subgroups are small.
    scan_run = [4, 4, 8, 16], in [1, 2, 4, 8, 16];
    /// With fewer tiles than this, multiprocessors would idle, so a scan takes smaller ones.
    scan_tiles = [256, 256, 1, 1], in 1..=65536;
    /// The smallest workgroup, which takes those tiles and short rows.
    scan_least_group = [128, 128, 128, 128], in GROUPS;
    /// A shorter row goes to one invocation, since most of a workgroup would have nothing to do.
    scan_group_row = [64, 64, 64, 64], in 1..=4096;
    /// The fewest batches that an invocation takes from a strided axis.
    scan_least_passes = [4, 4, 4, 4], in 2..=256;
    /// The invocations that keep the device busy in a scan along a strided axis.
    scan_threads = [1 << 17, 1 << 17, 1 << 16, 1 << 12], in 1..=1 << 24;
    /// How many subgroups' worth of earlier tiles a look-back watches. 2 is up to 4% slower.
    look_back_windows = [4, 2, 2, 2], in 1..=8;

    /// The invocations of a filtering workgroup. 256 is 9% slower.
    filter_group = [512, 256, 128, 256], in ANY_GROUPS;
    /// The elements of each. 16 is 8% slower.
    filter_items = [32, 16, 8, 8], in 1..=MAX_ITEMS;
    /// With fewer tiles than this, multiprocessors would idle, so an invocation takes fewer elements.
    filter_tiles = [128, 128, 0, 0], in 0..=65536;
    filter_small_items = [8, 8, 8, 8], in 1..=MAX_ITEMS;
    /// A result that fills less than one part in this many of its memory moves to a smaller block.
    filter_waste = [4, 4, 4, 4], in 1..=1 << 20;

    /// From this length on, a radix sort is faster than a merge sort.
    radix_len = [3841, 2817, 1153, 3841], in 2..=1 << 30;
    /// The same for one of several rows, each of which takes launches of its own.
    radix_row = [1 << 20, 1 << 20, 1 << 20, 1 << 20], in 2..=1 << 30;
    /// The bits of a radix sort's digit. Each subgroup needs a counter for each digit in shared memory.
    sort_bits = [8, 8, 4, 8], in [4, 8];
    /// The invocations of its workgroup. 512 is 3% faster on random keys, and 11% slower on low-entropy ones.
    sort_group = [256, 256, 128, 512], in ANY_GROUPS;
    /// The keys of each: the most that lets two workgroups share a multiprocessor.
    sort_items = [22, 16, 16, 16], in 1..=32;
    /// The same two for keys with values. Half the tile is 18% slower.
    sort_pair_group = [512, 256, 128, 512], in ANY_GROUPS;
    sort_pair_items = [23, 12, 12, 16], in 1..=32;
    /// How many earlier tiles one step of its look-back reads. 8 gains nothing.
    sort_look_back = [4, 4, 4, 4], in 1..=16;
    /// 1 to rank keys without values by atomic additions, and check the result. It gains 9%.
    sort_by_atomics = [1, 0, 0, 1], in 0..=1;
    /// With so many equal digits in a subgroup, those atomics would queue for longer than votes take.
    sort_crowded = [5, 5, 5, 5], in 1..=128;
    /// The tiles that one workgroup counts in a multi-pass sort, where that leaves so many workgroups.
    /// Small tiles need batches to keep the counts within 15% of the keys.
    sort_batch = [4, 4, 4, 4], in [1, 2, 4, 8, 16];
    sort_batches = [2048, 16, 4, 4], in 1..=65536;
    /// The invocations of a workgroup that counts digits. 256 is 23% slower.
    histogram_group = [512, 256, 128, 512], in ANY_GROUPS;
    /// The keys that each has in flight. 8 is 7% slower.
    histogram_items = [16, 16, 16, 16], in 1..=MAX_ITEMS;
    /// The copies of each counter. 4 is 4% slower.
    histogram_copies = [8, 4, 1, 1], in [1, 2, 4, 8];
    /// The most such workgroups, each of which ends with an atomic addition for each counter.
    histogram_groups = [1024, 1024, 1024, 1024], in 1..=65536;

    /// The invocations of a merging workgroup. 128 is as fast, and 512 is 13% slower.
    merge_group = [256, 256, 128, 256], in GROUPS;
    /// The elements of each: the most that lets three workgroups share a multiprocessor.
    merge_items = [15, 11, 9, 15], in 1..=MAX_ITEMS;
    /// A row that is shorter than a tile goes to fewer invocations, with only so many elements each if that is enough.
    merge_short_items = [9, 7, 5, 9], in 1..=MAX_ITEMS;
    /// Up to this length, each merging workgroup searches for its own elements.
    merge_search_len = [1 << 23, 1 << 21, 1 << 14, 0], in 0..=1 << 30;
    /// The invocations of such a workgroup, and the elements of each.
    merge_search_group = [256, 256, 128, 256], in GROUPS;
    merge_search_items = [17, 17, 9, 15], in 1..=MAX_ITEMS;
    /// Past that length, an invocation searches for each tile. Each waits for memory at every step, so small
    /// workgroups spread them over many multiprocessors.
    partition_group = [64, 64, 64, 64], in [32, 64, 128];

    // From here to `select_stride`, the values were chosen on the H100 at 2²⁶ elements, with the rows of `compare.py keyed`.
    /// The invocations of a workgroup that merges two arrays, and the elements of each.
    pair_merge_group = [256, 256, 128, 256], in GROUPS;
    pair_merge_items = [11, 11, 9, 15], in 1..=MAX_ITEMS;

    /// The invocations of a workgroup that works on runs of keys.
    run_group = [256, 256, 128, 256], in ANY_GROUPS;
    /// The words of keys and values that each holds, and the most elements.
    run_words = [64, 16, 16, 16], in 1..=2 * MAX_ITEMS;
    run_items = [32, 16, 8, 16], in 1..=MAX_ITEMS;
    /// How many of them are neighbours.
    run_run = [4, 4, 8, 16], in [1, 2, 4, 8, 16];

    /// The invocations of a workgroup that reduces or visits segments.
    segment_group = [128, 128, 128, 256], in GROUPS;
    /// The elements of each in a reduction.
    segment_items = [16, 16, 16, 16], in 1..=MAX_ITEMS;
    /// How many segments cost it as much as one element, and how many offsets it has in flight.
    segment_bundle = [4, 4, 4, 4], in 1..=8;
    segment_batch = [4, 4, 4, 4], in 1..=16;
    /// The steps of each in a visit.
    visit_steps = [16, 16, 16, 16], in 1..=256;

    /// The invocations of a workgroup that counts bins, and the elements that each has in flight.
    count_group = [512, 256, 128, 512], in ANY_GROUPS;
    count_items = [16, 16, 16, 16], in 1..=MAX_ITEMS;
    /// The counters that it has in shared memory, with their copies, and the most such workgroups.
    count_words = [4096, 4096, 2048, 2048], in [1024, 2048, 4096, 8192];
    count_groups = [1024, 1024, 1024, 64], in 1..=65536;
    /// The slots of its cache, where there are more bins than that.
    count_cache = [1024, 1024, 1024, 1024], in [64, 256, 1024, 2048, 4096];

    /// The elements that `top_k` and `nth_smallest` sort to find their pivots.
    select_samples = [1 << 17, 16384, 2048, 2048], in 64..=1 << 20;
    /// With fewer elements than this for each of those, they sort them all.
    select_stride = [16, 16, 16, 16], in 1..=1 << 20;

    /// The invocations of a workgroup that multiplies matrix tiles, or 0 for no tiles, and the sums of each.
    matmul_group = [128, 256, 128, 0], in [0, 64, 128, 256, 512];
    matmul_items = [128, 32, 16, 16], in [8, 16, 32, 64, 128];
    /// Its shared memory.
    matmul_shared_kib = [23, 16, 8, 8], in 1..=64;
    /// The longest side of its block in a thin product, where smaller workgroups keep more loads in flight.
    matmul_thin_side = [128, 128, 64, 64], in [32, 64, 128, 256];
    /// A product with few blocks is split along its depth, for up to so many invocations.
    matmul_invocations = [132 * 512, 1 << 15, 4096, 4096], in 1..=1 << 24;
    /// The same five with matrix units.
    matmul_unit_group = [128, 128, 128, 128], in [64, 128, 256, 512];
    matmul_unit_items = [128, 64, 32, 32], in [16, 32, 64, 128];
    matmul_unit_shared_kib = [40, 16, 8, 8], in 1..=64;
    matmul_unit_thin_side = [64, 64, 64, 64], in [32, 64, 128, 256];
    matmul_unit_invocations = [132 * 256, 1 << 14, 4096, 4096], in 1..=1 << 24;
    /// Without them, the depth of one product of tiles: one access of 16 bytes.
    matmul_step = [4, 4, 4, 4], in [1, 2, 4];
    /// How many slabs of each factor are in shared memory.
    matmul_stages = [1, 1, 1, 1], in 1..=2;
    /// So many rows of blocks are computed together, which lets them share their slabs in the cache.
    matmul_band = [16, 8, 8, 1], in [1, 2, 4, 8, 16, 32];
    /// The device's processors. Blocks are made smaller until each has one.
    matmul_groups = [132, 32, 8, 8], in 1..=65536;
    /// A factor is first copied to a better layout if each of its elements is in so many sums.
    matmul_copy_reuse = [512, 256, 128, 16], in 1..=1 << 30;
    /// The rows and columns of an invocation's sums, in a product without tiles.
    matmul_direct_rows = [4, 4, 1, 8], in 1..=8;
    matmul_direct_columns = [1, 1, 1, 1], in 1..=8;
    /// 1 to multiply a vector by a reduction, unless there are matrix units for it.
    matmul_vector_sums = [1, 1, 1, 1], in 0..=1;

    /// Unless this is 0, the algorithms give each invocation a chunk of about so many elements, to go through alone.
    chunk_len = [0, 0, 0, 0], in 0..=1 << 20;
    /// The chunks that keep the device busy, where longer ones save work.
    chunks = [8, 8, 8, 8], in 1..=1 << 20;

    /// How many KiB ahead scans and filters prefetch. It gains 3% to 7%, and 8192 less.
    prefetch_kib = [4096, 0, 0, 0], in 0..=65536;
    /// The words that one prefetching load brings. 8 and 32 gain little.
    prefetch_words = [16, 16, 16, 16], in [8, 16, 32];

    /// The side of a tile in a copy that transposes; 0 for no tiles. 64 gains nothing.
    transpose_side = [32, 32, 32, 0], in [0, 16, 32, 64];
    /// With shorter sides, most of a tile would be empty.
    transpose_least = [16, 16, 16, 16], in 1..=1024;
}

impl Tuning {
    /// The values for a device, with any that `KA_TUNING` sets as `name=value,name=value`.
    pub fn new(device: &Description) -> Result<Self> {
        let target = &device.target;
        let has = |subgroup, group, kib: u32| {
            target.capabilities.subgroup_size >= subgroup
                && target.capabilities.max_group_size >= group
                && target.capabilities.max_shared_bytes >= kib << 10
        };
        let on_cpu = || Self { reduce_groups: 8 * ka_cpu::threads(), ..Self::of(Class::Cpu) };
        let mut tuning = match () {
            () if target.engine == Engine::Native => Self {
                chunk_len: 4096,
                chunks: 4 * ka_cpu::threads(),
                reduce_items: 16,
                matmul_direct_rows: 4,
                matmul_direct_columns: 2,
                scan_threads: 4 * ka_cpu::threads(),
                ..on_cpu()
            },
            () if device.kind == DeviceKind::Cpu => on_cpu(),
            // There a condition takes two scalar registers, and with more items AMD's compiler spills some.
            () if has(64, 1024, 48) => Self { run_items: 16, count_items: 8, find_items: 4, ..Self::of(Class::Large) },
            () if has(32, 1024, 48) => Self::of(Class::Large),
            () if has(16, 256, 32) => Self::of(Class::Medium),
            () => Self::of(Class::Small),
        };
        for setting in std::env::var("KA_TUNING").unwrap_or_default().split(',').filter(|setting| !setting.is_empty()) {
            let parsed = setting.split_once('=').and_then(|(name, value)| Some((name, value.parse().ok()?)));
            let (name, value) =
                parsed.ok_or_else(|| error!(InvalidArgument, "KA_TUNING: `{setting}` is not `name=number`"))?;
            tuning.set(name, value)?;
        }
        ensure!(
            tuning.sort_group.min(tuning.sort_pair_group) >> tuning.sort_bits > 0,
            InvalidArgument,
            "KA_TUNING: a radix sort's workgroup needs an invocation for each of the {} digits",
            1 << tuning.sort_bits
        );
        ensure!(
            tuning.scan_rows * tuning.scan_run <= MAX_ITEMS,
            InvalidArgument,
            "KA_TUNING: scan_rows times scan_run must be at most {MAX_ITEMS}"
        );
        Ok(tuning)
    }
}
