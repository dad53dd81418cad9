//! Runs of equal keys. A first pass finds what each chunk leaves to the next.

use super::chunks::{Combine, chunk_of, fold};
use crate::algorithms::operand::{reading, scratch, writing};
use crate::algorithms::transfer::element;
use crate::lang::*;
use crate::storage::{Input, Region};
use crate::{Op, Result, device, kernel};

/// Whether a key equals the one before it, which is the second operand.
type Same = Op<'static, ((), ()), bool>;

/// # Safety
/// The key must exist.
#[device(unchecked)]
unsafe fn is_head(keys: &[()], index: usize, same: &impl Fn((), ()) -> bool) -> bool {
    index == 0 || !same(keys[index], keys[index - 1])
}

/// Finds each chunk's number of heads, and its total since the last. Unless it `counts`, that number is at most 1.
///
/// # Safety
/// There must be an invocation, a count and a tail for each chunk, and as many values as keys.
#[kernel(unchecked)]
unsafe fn find_tails(
    #[constant] keys: &[()],
    #[constant] values: &[()],
    chunk: usize,
    same: impl Fn((), ()) -> bool,
    combine: impl Fn((), ()),
    heads: &mut [usize],
    tails: &mut [()],
    #[specialize] counts: bool,
) {
    let own = chunk_of(global_index(), chunk, keys.len());
    let last = own.clone().rfind(|&index| is_head(keys, index, &same));
    let mut count = usize::from(last.is_some());
    if counts && let Some(last) = last {
        count += usize::from(own.start == 0 && last > 0);
        for index in own.start.max(1)..last {
            count += usize::from(!same(keys[index], keys[index - 1]));
        }
    }
    heads[global_index()] = count;
    tails[global_index()] = fold(values, last.unwrap_or(own.start)..own.end, &combine);
}

/// Makes both those of all the chunks so far.
///
/// # Safety
/// There must be one invocation, and as many tails as counts.
#[kernel(unchecked)]
unsafe fn join_tails(combine: impl Fn((), ()), heads: &mut [usize], tails: &mut [()]) {
    for chunk in 1..heads.len() {
        if heads[chunk] == 0 {
            tails[chunk] = combine(tails[chunk - 1], tails[chunk]);
        }
        heads[chunk] += heads[chunk - 1];
    }
}

/// # Safety
/// As for [`find_tails`], and `out` must be as long as the keys.
#[kernel(unchecked)]
unsafe fn scan_chunks(
    #[constant] keys: &[()],
    #[constant] values: &[()],
    chunk: usize,
    same: impl Fn((), ()) -> bool,
    combine: impl Fn((), ()),
    #[constant] tails: &[()],
    out: &mut [()],
) {
    let own = chunk_of(global_index(), chunk, keys.len());
    let first = values[own.start];
    let mut total = if is_head(keys, own.start, &same) { first } else { combine(tails[global_index() - 1], first) };
    out[own.start] = total;
    for index in own.start + 1..own.end {
        let value = values[index];
        total = if same(keys[index], keys[index - 1]) { combine(total, value) } else { value };
        out[index] = total;
    }
}

/// Each head writes its own key, and the total of the run before it.
///
/// # Safety
/// As for [`find_tails`], and there must be as many totals as keys of runs.
#[kernel(unchecked)]
unsafe fn reduce_chunks(
    #[constant] keys: &[()],
    #[constant] values: &[()],
    chunk: usize,
    same: impl Fn((), ()) -> bool,
    combine: impl Fn((), ()),
    #[constant] heads: &[usize],
    #[constant] tails: &[()],
    run_keys: &mut [()],
    totals: &mut [()],
) {
    let own = chunk_of(global_index(), chunk, keys.len());
    let (mut runs, mut total) = match global_index().checked_sub(1) {
        Some(earlier) => (heads[earlier], tails[earlier]),
        None => (1, values[0]),
    };
    // Another thread's launch could have changed the keys since they were counted.
    if runs == 0 || runs > totals.len() {
        return;
    }
    if own.start == 0 {
        run_keys[0] = keys[0];
    }
    for index in own.start.max(1)..own.end {
        let (key, value) = (keys[index], values[index]);
        if same(key, keys[index - 1]) {
            total = combine(total, value);
        } else if runs < totals.len() {
            totals[runs - 1] = total;
            run_keys[runs] = key;
            runs += 1;
            total = value;
        }
    }
    if own.end == keys.len() {
        totals[runs - 1] = total;
    }
}

/// At least one key, and as many values.
pub struct Runs<'a> {
    pub keys: &'a Input,
    pub values: &'a Input,
    pub same: Same,
    pub combine: Combine,
}

impl Runs<'_> {
    fn chunk(&self) -> usize {
        self.keys.device().tuning().chunk_len
    }

    /// For each chunk, the heads up to its end and the total since the last. They have the type of the elements `like`.
    fn carries(&self, like: &Input, counts: bool) -> Result<[Input; 2]> {
        let Self { keys, values, same, combine } = self;
        let device = keys.device();
        let chunks = keys.len().div_ceil(self.chunk());
        let heads = scratch::<usize>(device, &[chunks])?;
        let tails = Region::allocate(device, like.region().ty, &[chunks])?.into();
        let (own_heads, own_tails) = (&mut writing(&heads), &mut writing(&tails));
        // SAFETY: the arrays were made for these chunks.
        unsafe {
            find_tails(
                &reading(keys),
                &reading(values),
                self.chunk(),
                same.clone(),
                combine.clone(),
                own_heads,
                own_tails,
                counts,
            )
            .launch(chunks)?;
            join_tails(combine.clone(), own_heads, own_tails).launch(1)?;
        }
        Ok([heads, tails])
    }

    pub fn scan(self, out: &Input) -> Result<()> {
        let [_, tails] = self.carries(out, false)?;
        let chunk = self.chunk();
        let Self { keys, values, same, combine } = self;
        // SAFETY: the tails were made for these chunks, and the caller's output is as long as the keys.
        unsafe {
            scan_chunks(&reading(keys), &reading(values), chunk, same, combine, &reading(&tails), &mut writing(out))
        }
        .launch(tails.len())
    }

    /// Waits for the number of runs, for which `outputs` makes the arrays of their keys and totals.
    pub fn reduce(self, outputs: impl Fn(usize) -> Result<[Input; 2]>) -> Result<[Input; 2]> {
        let [heads, tails] = self.carries(&outputs(0)?[1], true)?;
        let [run_keys, totals] = outputs(element::<usize>(&heads, &[heads.len() - 1])?)?;
        let chunk = self.chunk();
        let Self { keys, values, same, combine } = self;
        let (carried_heads, tails) = (&reading(&heads), &reading(&tails));
        // SAFETY: the carries were made for these chunks, and both outputs for the runs.
        unsafe {
            reduce_chunks(
                &reading(keys),
                &reading(values),
                chunk,
                same,
                combine,
                carried_heads,
                tails,
                &mut writing(&run_keys),
                &mut writing(&totals),
            )
        }
        .launch(heads.len())?;
        Ok([run_keys, totals])
    }
}
