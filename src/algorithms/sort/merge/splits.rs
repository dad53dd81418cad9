//! Finds the elements of each run that go to one tile of a merge: with an invocation for each tile, which reads the
//! least, or with a whole workgroup, which waits for memory the fewest times.

use std::array::from_fn;
use std::cmp::Ordering;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::tiles::{MergeVariant, Row};
use crate::algorithms::index::{IndexType, to_index, to_usize};
use crate::lang::*;
use crate::{DeviceType, device, kernel};

/// The runs of one merge.
pub const WAYS: usize = 4;

/// A number of elements for each run.
pub type Split = [usize; WAYS];

/// One tile of a merge's result.
#[device]
#[derive(Clone, Copy)]
pub struct Share {
    /// Where each run starts in the array. A row's last runs may be short or empty.
    pub starts: Split,
    pub lens: Split,
    /// The tile's place in the merged run.
    pub diagonal: usize,
    pub count: usize,
}

/// # Safety
/// The row must have this tile. `width`, the tiles of a run, must be a power of two.
#[device(unchecked)]
pub unsafe fn share([start, len]: Row, tile: usize, width: usize, size: usize) -> Share {
    let diagonal = (tile & (WAYS * width - 1)) * size;
    let left = len - tile * size;
    let mut starts = [0; WAYS];
    let mut lens = [0; WAYS];
    let mut taken = 0;
    #[unroll]
    for run in 0..WAYS {
        starts[run] = start + tile * size - diagonal + taken;
        lens[run] = (width * size).min(diagonal + left - taken);
        taken += lens[run];
    }
    Share { starts, lens, diagonal, count: size.min(left) }
}

/// # Safety
/// The sum must fit.
#[device(unchecked)]
unsafe fn total([a, b, c, d]: Split) -> usize {
    a + b + c + d
}

/// Whether a tile can take the elements `firsts..lasts` of the runs.
///
/// # Safety
/// The share must be from [`share`].
#[device(unchecked)]
pub unsafe fn is_possible(Share { lens, count, .. }: Share, [firsts, lasts]: [Split; 2]) -> bool {
    let is_inside = |run: usize| (firsts[run] <= lasts[run]) & (lasts[run] <= lens[run]);
    is_inside(0) & is_inside(1) & is_inside(2) & is_inside(3) && total(lasts) - total(firsts) == count
}

/// How many elements of each run come before a tile. Each step probes the middle of what is open in
/// each run. If those middles leave too few before them, the least probe must come before the tile;
/// otherwise the greatest cannot.
///
/// # Safety
/// The share must be from [`share`], for these elements.
#[device(unchecked)]
unsafe fn split<T: Copy>(
    from: &[T],
    share: Share,
    variant: MergeVariant,
    compare: &impl Fn(T, T) -> Ordering,
) -> Split {
    let middles = |lows: Split, highs: Split| -> Split { from_fn(|run| lows[run] + (highs[run] - lows[run]) / 2) };
    // A run that is used up still has a probe. Past the last run, it could read memory that nothing has written.
    let last = share.starts[WAYS - 1] + share.lens[WAYS - 1] - 1;
    let get = |index: usize| from[index.min(last)];
    // All tiles of a merge start from the same probes, so the first steps hit the cache.
    let mut lows = [0; WAYS];
    let mut highs = share.lens;
    let mut probes: [T; WAYS] = from_fn(|run| get(share.starts[run] + highs[run] / 2));
    while lows != highs {
        let probed = middles(lows, highs);
        let rises = total(probed) < share.diagonal;
        let mut chosen = WAYS;
        let mut extreme = probes[0];
        #[unroll]
        for run in 0..WAYS {
            // Of equal elements, the earlier run's is less.
            if lows[run] < highs[run] && (chosen == WAYS || variant.precedes(probes[run], extreme, compare) == rises) {
                chosen = run;
                extreme = probes[run];
            }
        }
        let mut next = 0;
        #[unroll]
        for run in 0..WAYS {
            if run == chosen {
                (lows[run], highs[run]) = if rises { (probed[run] + 1, highs[run]) } else { (lows[run], probed[run]) };
                next = share.starts[run] + middles(lows, highs)[run];
            }
        }
        let probe = get(next);
        probes = from_fn(|run| if run == chosen { probe } else { probes[run] });
    }
    lows
}

/// Finds each tile's part of each run. It sets a row's `broken` to `pass` if they do not meet.
/// A workgroup's last invocation only finds where the tile before it ends.
///
/// # Safety
/// The workgroups must cover the rows and their tiles in that way, and no row may be empty. For each row, `splits`
/// must have `most_tiles` elements and `broken` one.
#[kernel(unchecked)]
pub unsafe fn partition<T: DeviceType, I: IndexType>(
    #[constant] from: &[T],
    #[constant] rows: &[Row],
    [most_tiles, width]: [usize; 2],
    pass: u32,
    compare: impl Fn(T, T) -> Ordering,
    splits: &mut [[[I; WAYS]; 2]],
    broken: &[AtomicU32],
    #[specialize] (variant, size): (MergeVariant, usize),
) {
    let [row, group] = group_position();
    let local = local_index();
    let tiles = rows[row][1].div_ceil(size);
    let tile = group * (group_size() - 1) + local;
    let share @ Share { lens, diagonal, count, .. } = share(rows[row], tile.min(tiles - 1), width, size);
    let firsts = shared_uninit_slice::<[I; WAYS]>(group_size());
    firsts[local] = split(from, share, variant, &compare).map(to_index);
    barrier();
    if tile < tiles && local + 1 < group_size() {
        let ends = [firsts[local], if diagonal + count < total(lens) { firsts[local + 1] } else { lens.map(to_index) }];
        splits[row * most_tiles + tile] = ends;
        if !is_possible(share, ends.map(|end| end.map(to_usize))) {
            broken[row].store(pass, Relaxed);
        }
    }
}

/// Both ends of the workgroup's tile. Each has half of the invocations, and each of its runs a quarter of those.
///
/// A round cuts what is left of each run into blocks, and ranks the last elements of the first blocks among each
/// other. If one has `n` such samples before it, at most `n + 1` blocks and a part of one from each other run are
/// not greater. So it takes every block that is sure to fit, and less than [`WAYS`] blocks are then left to find.
///
/// # Safety
/// The share must be from [`share`], for these elements, and its runs must be shorter than 2^32. No run may be longer
/// than `longest`. `samples` must be shared memory with an element for each invocation, which it overwrites.
#[device(unchecked)]
pub unsafe fn search_ends<T: Copy>(
    from: &[T],
    share: Share,
    longest: usize,
    samples: &mut [T],
    precedes: &impl Fn(T, T) -> bool,
) -> [Split; 2] {
    let lanes = group_size() / (2 * WAYS);
    let end = local_index() / (WAYS * lanes);
    let own_run = local_index() / lanes % WAYS;
    let lane = local_index() % lanes;
    let taken = shared::<[AtomicU32; WAYS], 2>();
    let mut open = longest;
    while open > 0 {
        // The last lane's block is past what is open, so no rank needs it.
        let block = open / lanes + 1;
        let lows: Split = from_fn(|run| taken[end][run].load(Relaxed) as usize);
        let has_sample = |run: usize, lane: usize| lows[run] + (lane + 1) * block <= share.lens[run];
        let index = share.starts[own_run] + lows[own_run] + (lane + 1) * block - 1;
        let own = from[if has_sample(own_run, lane) { index } else { share.starts[0] }];
        samples[local_index()] = own;
        barrier();
        if has_sample(own_run, lane) {
            let mut ranks = [0; WAYS - 1];
            let mut step = lanes / 2;
            while step > 0 {
                #[unroll]
                for (other, rank) in ranks.iter_mut().enumerate() {
                    let is_earlier = other < own_run;
                    let run = if is_earlier { other } else { other + 1 };
                    let probed = *rank + step - 1;
                    let sample = samples[(end * WAYS + run) * lanes + probed];
                    // Of equal elements, the earlier run's is less.
                    let (a, b) = if is_earlier { (own, sample) } else { (sample, own) };
                    if has_sample(run, probed) && precedes(a, b) != is_earlier {
                        *rank += step;
                    }
                }
                step /= 2;
            }
            let blocks = lane + 1 + ranks[0] + ranks[1] + ranks[2];
            if total(lows) + blocks * block + (WAYS - 1) * (block - 1) <= share.diagonal + end * share.count {
                taken[end][own_run].fetch_add(block as u32, Relaxed);
            }
        }
        barrier();
        open = WAYS * (block - 1);
    }
    from_fn(|end| from_fn(|run| *taken[end][run].get_mut() as usize))
}
