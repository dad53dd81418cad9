//! A merge sort. An invocation sorts a block of a row, and passes then merge pairs of runs, a block for each invocation.

use std::cmp::Ordering;

use super::chunks::{Compare, chunk_of};
use super::merge::{merge, parts_of};
use crate::algorithms::operand::{reading, scratch, writing};
use crate::lang::*;
use crate::parts::merge_path;
use crate::storage::Input;
use crate::{Launch, Result, device, kernel};

/// The elements that are sorted in registers.
const RUN: usize = 4;

#[device]
fn precedes(a: (), b: (), compare: &impl Fn((), ()) -> Ordering, descending: bool) -> bool {
    if descending { compare(b, a) } else { compare(a, b) }.is_lt()
}

/// Sorts the first `len` elements, by swaps of neighbours.
///
/// # Safety
/// There must be 1 to [`RUN`] of them.
#[device(unchecked)]
unsafe fn sort_run(from: &[()], len: usize, is_less: &impl Fn((), ()) -> bool, mut write: impl FnMut(usize, ())) {
    let get = |place: usize| from[place.min(len - 1)];
    let order = |a, b, last: usize| if last < len && is_less(b, a) { (b, a) } else { (a, b) };
    let (mut a, mut b, mut c, mut d) = (get(0), get(1), get(2), get(3));
    #[unroll]
    for _ in 0..2 {
        (a, b) = order(a, b, 1);
        (c, d) = order(c, d, 3);
        (b, c) = order(b, c, 2);
    }
    let mut put = |place: usize, element| {
        if place < len {
            write(place, element);
        }
    };
    put(0, a);
    put(1, b);
    put(2, c);
    put(3, d);
}

/// Merges each pair of runs of a width.
///
/// # Safety
/// Both must have one length.
#[device(unchecked)]
unsafe fn merge_pass(from: &[()], to: &mut [()], width: usize, is_less: &impl Fn((), ()) -> bool) {
    let mut start = 0;
    while start < from.len() {
        let middle = start + width.min(from.len() - start);
        let end = middle + width.min(from.len() - middle);
        merge(&from[start..middle], &from[middle..end], &mut to[start..end], is_less);
        start = end;
    }
}

/// `from` may be either of the others. `other` is overwritten.
///
/// # Safety
/// All three must have the rows, and the first axis of the range must be their number.
#[kernel(unchecked)]
unsafe fn sort_blocks(
    from: &[()],
    #[constant] rows: &[[usize; 2]],
    block: usize,
    compare: impl Fn((), ()) -> Ordering,
    to: &mut [()],
    other: &mut [()],
    #[specialize] descending: bool,
) {
    let [row, index] = global_position();
    let [start, len] = rows[row];
    if index * block >= len {
        return;
    }
    let own = chunk_of(index, block, len);
    let (start, len) = (start + own.start, own.len());
    let (from, to, other) = (&from[start..][..len], &mut to[start..][..len], &mut other[start..][..len]);
    let is_less = |a, b| precedes(a, b, &compare, descending);
    let mut width = RUN;
    let mut is_in_other = false;
    while width < len {
        width *= 2;
        is_in_other = !is_in_other;
    }
    let mut sort = |first: usize, len: usize| {
        sort_run(&from[first..], len, &is_less, |place, element| {
            if is_in_other { other[first + place] = element } else { to[first + place] = element }
        });
    };
    for run in 0..len / RUN {
        sort(run * RUN, RUN);
    }
    if len % RUN > 0 {
        sort(len - len % RUN, len % RUN);
    }
    width = RUN;
    while width < len {
        if is_in_other {
            merge_pass(other, to, width, &is_less)
        } else {
            merge_pass(to, other, width, &is_less)
        }
        width *= 2;
        is_in_other = !is_in_other;
    }
}

/// The pair of runs that starts at a place in a row, or as much of them as there is.
///
/// # Safety
/// The elements must have the row, and the place must be in it.
#[device(unchecked)]
unsafe fn pair_at(elements: &[()], [start, len]: [usize; 2], place: usize, width: usize) -> (&[()], &[()]) {
    let middle = place + width.min(len - place);
    let end = middle + width.min(len - middle);
    (&elements[start + place..start + middle], &elements[start + middle..start + end])
}

/// Finds how many elements of the left run come up to the end of each block. Each search goes on from the last, so the blocks
/// meet whatever the comparator says.
///
/// # Safety
/// The range must be the rows and their pairs. `splits` must have `blocks` elements for each row, which must cover it.
#[kernel(unchecked)]
unsafe fn split_pairs(
    #[constant] from: &[()],
    #[constant] rows: &[[usize; 2]],
    [block, blocks, run_blocks]: [usize; 3],
    compare: impl Fn((), ()) -> Ordering,
    splits: &mut [usize],
    #[specialize] descending: bool,
) {
    let [row, pair] = global_position();
    let first_block = 2 * pair * run_blocks;
    if first_block * block >= rows[row][1] {
        return;
    }
    let (left, right) = pair_at(from, rows[row], first_block * block, run_blocks * block);
    let len = left.len() + right.len();
    let mut taken = 0;
    for index in 0..len.div_ceil(block) {
        let own = chunk_of(index, block, len);
        taken += merge_path(&left[taken..], &right[own.start - taken..], own.len(), |a, b| {
            precedes(a, b, &compare, descending)
        });
        splits[row * blocks + first_block + index] = taken;
    }
}

/// # Safety
/// The range must be the rows and their blocks, after [`split_pairs`] with the same arguments. `to` must be as long as `from`.
#[kernel(unchecked)]
unsafe fn merge_blocks(
    #[constant] from: &[()],
    #[constant] rows: &[[usize; 2]],
    [block, blocks, run_blocks]: [usize; 3],
    compare: impl Fn((), ()) -> Ordering,
    #[constant] splits: &[usize],
    to: &mut [()],
    #[specialize] descending: bool,
) {
    let [row, index] = global_position();
    let [start, len] = rows[row];
    if index * block >= len {
        return;
    }
    let in_pair = index % (2 * run_blocks);
    let (left, right) = pair_at(from, rows[row], (index - in_pair) * block, run_blocks * block);
    let own = chunk_of(in_pair, block, left.len() + right.len());
    let out = &mut to[start + index * block..][..own.len()];
    let ends = [if in_pair > 0 { splits[row * blocks + index - 1] } else { 0 }, splits[row * blocks + index]];
    // After a fault, the splits mean nothing.
    let [from_left, from_right] = parts_of([left.len(), right.len()], own, ends);
    merge(&left[from_left], &right[from_right], out, &|a, b| precedes(a, b, &compare, descending));
}

/// The launches that sort some rows of `from` into `to`, with their workgroups. `other` is as long, and is overwritten.
///
/// # Safety
/// All three must have the rows of `table`, none of which may be longer than `longest`.
pub unsafe fn sort_steps(
    [from, to, other]: [&Input; 3],
    (table, longest): (&Input, usize),
    compare: Compare,
    descending: bool,
) -> Result<Vec<(Launch, [usize; 2])>> {
    let device = from.device();
    let tuning = device.tuning();
    let rows = table.len();
    let block = longest.div_ceil(tuning.chunks.div_ceil(rows).next_power_of_two()).max(tuning.chunk_len);
    let blocks = longest.div_ceil(block);
    let passes = blocks.next_power_of_two().ilog2();
    let splits = scratch::<usize>(device, &[if passes > 0 { rows * blocks } else { 0 }])?;
    let table = &reading(table);
    let [mut sorted, mut spare] = if passes.is_multiple_of(2) { [to, other] } else { [other, to] };
    let first = sort_blocks(
        &reading(from),
        table,
        block,
        compare.clone(),
        &mut writing(sorted),
        &mut writing(spare),
        descending,
    );
    let mut steps = vec![(first, [rows, blocks])];
    for run_blocks in (0..passes).map(|pass| 1 << pass) {
        let sizes = [block, blocks, run_blocks];
        let runs = &reading(sorted);
        let split = split_pairs(runs, table, sizes, compare.clone(), &mut writing(&splits), descending);
        let merge =
            merge_blocks(runs, table, sizes, compare.clone(), &reading(&splits), &mut writing(spare), descending);
        steps.extend([(split, [rows, blocks.div_ceil(2 * run_blocks)]), (merge, [rows, blocks])]);
        (sorted, spare) = (spare, sorted);
    }
    Ok(steps.into_iter().map(|(launch, groups)| (launch.workgroup(1), groups)).collect())
}
