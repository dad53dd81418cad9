//! The algorithms. Where rayon has none, the peer is the usual way to write it with rayon: a chunk for each task.

use std::cmp::Ordering;

use ka::Result;
use ka::prelude::*;
use rayon::prelude::*;

use crate::bench::{Bench, Row};

pub const ROWS: &[Row] = &[
    ("map", map),
    ("sum", sum),
    ("dot", dot),
    ("reduce", reduce),
    ("argmax", argmax),
    ("any", any),
    ("sum-rows", sum_rows),
    ("sum-columns", sum_columns),
    ("cumsum", cumsum),
    ("scan", scan),
    ("filter", filter),
    ("sort", sort),
    ("sort-by", sort_by),
    ("argsort", argsort),
    ("lower-bound", lower_bound),
    ("merge", merge),
    ("dedup", dedup),
    ("reduce-by-key", reduce_by_key),
    ("sum-segments", sum_segments),
    ("sort-segments", sort_segments),
    ("histogram", histogram),
    ("top-k", top_k),
];

const CHUNK: usize = 1 << 14;
const WIDTH: usize = 4096;

#[device]
fn mix(x: u32) -> u32 {
    (x ^ x >> 15).wrapping_mul(0x2c1b_3c6d)
}

/// Composes affine maps, which does not commute.
#[device]
fn compose((a, b): (u32, u32), (c, d): (u32, u32)) -> (u32, u32) {
    (a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d))
}

#[device]
fn by_low_bits(a: u32, b: u32) -> Ordering {
    a.rotate_right(12).cmp(&b.rotate_right(12))
}

fn wrapping_sum(words: &[u32]) -> u32 {
    words.iter().copied().fold(0, u32::wrapping_add)
}

fn sorted(mut words: Vec<u32>) -> Vec<u32> {
    words.par_sort_unstable();
    words
}

fn map(bench: &Bench) -> Result<[f64; 2]> {
    let (host, array) = bench.words()?;
    let on_host = |out: &mut [u32]| out.par_iter_mut().zip(&host).for_each(|(out, &x)| *out = mix(x));
    bench.compare_arrays(|| array.map(op!(|x| mix(x))).collect(), on_host)
}

fn sum(bench: &Bench) -> Result<[f64; 2]> {
    let (host, array) = bench.words()?;
    bench.compare(|| array.sum(), Ok, || host.par_iter().copied().reduce(|| 0, u32::wrapping_add))
}

/// The products are few and small, so every order gives one sum.
fn dot(bench: &Bench) -> Result<[f64; 2]> {
    let (x, xs) = bench.input(bench.len, |_, word| f32::from(word % 64 == 0))?;
    let (y, ys) = bench.input(bench.len, |_, word| (word >> 30) as f32)?;
    bench.compare(|| xs.zip(&ys).map(op!(|(x, y)| x * y)).sum(), Ok, || x.par_iter().zip(&y).map(|(x, y)| x * y).sum())
}

fn reduce(bench: &Bench) -> Result<[f64; 2]> {
    let (host, array) = bench.words()?;
    let ours = || array.map(op!(|x| (x | 1, x))).reduce_from((1, 0), op!(|f, g| compose(f, g)));
    bench.compare(ours, Ok, || host.par_iter().map(|&x| (x | 1, x)).reduce(|| (1, 0), compose))
}

fn argmax(bench: &Bench) -> Result<[f64; 2]> {
    let (host, array) = bench.words()?;
    let first_greatest = |a: (usize, u32), b: (usize, u32)| if b.1 > a.1 { b } else { a };
    bench.compare(
        || array.argmax(),
        Ok,
        || Some(host.par_iter().copied().enumerate().reduce(|| (0, 0), first_greatest).0),
    )
}

fn any(bench: &Bench) -> Result<[f64; 2]> {
    let (host, array) = bench.input(bench.len, |_, word| word | 1)?;
    bench.compare(|| array.any(op!(|x| mix(x) == 0)), Ok, || host.par_iter().any(|&x| mix(x) == 0))
}

fn sum_rows(bench: &Bench) -> Result<[f64; 2]> {
    let (host, array) = bench.input(bench.len / WIDTH * WIDTH, |_, word| (word % 16) as f32)?;
    let table = array.reshape([host.len() / WIDTH, WIDTH])?;
    let on_host =
        |out: &mut [f32]| out.par_iter_mut().zip(host.par_chunks(WIDTH)).for_each(|(out, row)| *out = row.iter().sum());
    bench.compare_arrays(|| table.sum_axis(1), on_host)
}

fn sum_columns(bench: &Bench) -> Result<[f64; 2]> {
    let (host, array) = bench.input(bench.len / WIDTH * WIDTH, |_, word| (word % 16) as f32)?;
    let table = array.reshape([host.len() / WIDTH, WIDTH])?;
    let add = |mut sums: Vec<f32>, row: &[f32]| {
        sums.iter_mut().zip(row).for_each(|(sum, x)| *sum += x);
        sums
    };
    let zeros = || vec![0.0; WIDTH];
    bench.compare(
        || table.sum_axis(0),
        |sums| sums.to_vec(),
        || host.par_chunks(WIDTH).fold(zeros, add).reduce(zeros, |a, b| add(a, &b)),
    )
}

/// Reduces each chunk, and then scans each from the total before it.
fn scan_in_chunks<T: Copy + Send + Sync>(
    words: &[u32],
    get: impl Fn(u32) -> T + Sync,
    neutral: T,
    combine: impl Fn(T, T) -> T + Sync,
    out: &mut [T],
) {
    let mut before: Vec<T> =
        words.par_chunks(CHUNK).map(|chunk| chunk.iter().fold(neutral, |total, &x| combine(total, get(x)))).collect();
    before.iter_mut().fold(neutral, |total, own| combine(total, std::mem::replace(own, total)));
    out.par_chunks_mut(CHUNK).zip(words.par_chunks(CHUNK)).zip(before).for_each(|((out, chunk), mut total)| {
        for (out, &x) in out.iter_mut().zip(chunk) {
            total = combine(total, get(x));
            *out = total;
        }
    });
}

fn cumsum(bench: &Bench) -> Result<[f64; 2]> {
    let (host, array) = bench.words()?;
    bench.compare_arrays(|| array.cumsum(), |out| scan_in_chunks(&host, |x| x, 0, u32::wrapping_add, out))
}

fn scan(bench: &Bench) -> Result<[f64; 2]> {
    let (host, array) = bench.words()?;
    let ours = || array.map(op!(|x| (x | 1, x))).scan(op!(|f, g| compose(f, g)));
    bench.compare_arrays(ours, |out| scan_in_chunks(&host, |x| (x | 1, x), (1, 0), compose, out))
}

fn filter(bench: &Bench) -> Result<[f64; 2]> {
    let (host, array) = bench.words()?;
    bench.compare(
        || array.filter(op!(|x| x & 64 == 0)),
        |kept| kept.to_vec(),
        || host.par_iter().copied().filter(|x| x & 64 == 0).collect(),
    )
}

/// Both sides first copy the input.
fn sorting(
    bench: &Bench,
    ours: impl Fn(&mut Array<u32>) -> Result<()>,
    rayon: impl Fn(&mut [u32]),
) -> Result<[f64; 2]> {
    let (host, array) = bench.input(bench.len / 4, |_, word| word)?;
    let on_device = || array.collect().and_then(|mut copy| ours(&mut copy).map(|()| copy));
    bench.compare_arrays(on_device, |out| {
        out.copy_from_slice(&host);
        rayon(out);
    })
}

fn sort(bench: &Bench) -> Result<[f64; 2]> {
    sorting(bench, |array| array.sort(), |words| words.par_sort_unstable())
}

fn sort_by(bench: &Bench) -> Result<[f64; 2]> {
    sorting(
        bench,
        |array| array.sort_by(op!(|a, b| by_low_bits(a, b))),
        |words| words.par_sort_by(|&a, &b| by_low_bits(a, b)),
    )
}

fn argsort(bench: &Bench) -> Result<[f64; 2]> {
    let (host, array) = bench.input(bench.len / 4, |_, word| word)?;
    bench.compare_arrays(
        || array.argsort(),
        |order| {
            order.par_iter_mut().enumerate().for_each(|(index, own)| *own = index as u32);
            order.par_sort_by_key(|&index| host[index as usize]);
        },
    )
}

fn lower_bound(bench: &Bench) -> Result<[f64; 2]> {
    let (needles, on_device) = bench.input(bench.len / 16, |_, word| mix(word))?;
    let host = sorted(bench.input(1 << 20, |_, word| word)?.0);
    let array = Array::from_slice(&bench.device, &host)?;
    let on_host = |out: &mut [u32]| {
        out.par_iter_mut().zip(&needles).for_each(|(out, x)| *out = host.partition_point(|y| y < x) as u32)
    };
    bench.compare_arrays(|| array.lower_bound(&on_device), on_host)
}

fn merge_halves(left: &[u32], right: &[u32], out: &mut [u32]) {
    if left.len() > CHUNK {
        let (a, b) = left.split_at(left.len() / 2);
        let (c, d) = right.split_at(right.partition_point(|&x| x < b[0]));
        let (first, second) = out.split_at_mut(a.len() + c.len());
        rayon::join(|| merge_halves(a, c, first), || merge_halves(b, d, second));
        return;
    }
    let (mut i, mut j) = (0, 0);
    while i < left.len() && j < right.len() {
        let takes_right = right[j] < left[i];
        out[i + j] = if takes_right { right[j] } else { left[i] };
        (i, j) = (i + usize::from(!takes_right), j + usize::from(takes_right));
    }
    out[i + j..].copy_from_slice(if i < left.len() { &left[i..] } else { &right[j..] });
}

fn merge(bench: &Bench) -> Result<[f64; 2]> {
    let mut words = bench.words()?.0;
    let sides = [sorted(words.split_off(bench.len / 2)), sorted(words)];
    let [left, right] = [Array::from_slice(&bench.device, &sides[0])?, Array::from_slice(&bench.device, &sides[1])?];
    bench.compare_arrays(|| left.merge(&right), |out| merge_halves(&sides[0], &sides[1], out))
}

/// Keys in runs of 1 to 15.
fn keys(bench: &Bench) -> Result<(Vec<u32>, Array<u32>)> {
    bench
        .input(bench.len, |index, _| (index / 8 + usize::from(index % 8 > mix(index as u32 / 8) as usize >> 29)) as u32)
}

fn dedup(bench: &Bench) -> Result<[f64; 2]> {
    let (host, array) = keys(bench)?;
    bench.compare(
        || array.dedup(),
        |keys| keys.to_vec(),
        || host.par_chunk_by(|a, b| a == b).map(|run| run[0]).collect(),
    )
}

fn reduce_by_key(bench: &Bench) -> Result<[f64; 2]> {
    let (host_keys, keys) = keys(bench)?;
    let (host_values, values) = bench.words()?;
    let pairs: Vec<_> = host_keys.into_iter().zip(host_values).collect();
    let total = |run: &[(u32, u32)]| (run[0].0, run.iter().fold(0, |total, pair| total ^ pair.1));
    let download = |(keys, totals): (Array<u32>, Array<u32>)| Ok((keys.to_vec()?, totals.to_vec()?));
    bench.compare(
        || keys.reduce_by_key(&values, op!(|a, b| a ^ b)),
        download,
        || pairs.par_chunk_by(|a, b| a.0 == b.0).map(total).unzip(),
    )
}

/// Segments of 0 to 63 elements.
fn offsets(bench: &Bench, len: usize) -> Result<(Vec<u32>, Array<u32>)> {
    bench.input(len / 32, |index, word| 32 * index as u32 + word % 32)
}

fn sum_segments(bench: &Bench) -> Result<[f64; 2]> {
    let (host, array) = bench.words()?;
    let (ends, offsets) = offsets(bench, bench.len)?;
    let on_host = |out: &mut [u32]| {
        out.par_iter_mut()
            .zip(ends.par_windows(2))
            .for_each(|(out, ends)| *out = wrapping_sum(&host[ends[0] as usize..ends[1] as usize]));
    };
    bench.compare_arrays(|| array.sum_segments(&offsets), on_host)
}

fn sort_segments(bench: &Bench) -> Result<[f64; 2]> {
    let (ends, offsets) = offsets(bench, bench.len / 4)?;
    sorting(
        bench,
        |array| array.sort_segments(&offsets),
        |words| {
            let mut rest = &mut words[ends[0] as usize..];
            let segments: Vec<_> =
                ends.windows(2).filter_map(|ends| rest.split_off_mut(..(ends[1] - ends[0]) as usize)).collect();
            segments.into_par_iter().for_each(|segment| segment.sort());
        },
    )
}

fn histogram(bench: &Bench) -> Result<[f64; 2]> {
    let (host, array) = bench.words()?;
    let zeros = || vec![0u32; 256];
    let note = |mut counts: Vec<u32>, chunk: &[u32]| {
        chunk.iter().for_each(|&x| counts[x as usize >> 24] += 1);
        counts
    };
    let on_host =
        || host.par_chunks(CHUNK).fold(zeros, note).reduce(zeros, |a, b| a.iter().zip(b).map(|(a, b)| a + b).collect());
    bench.compare(|| array.map(op!(|x| x >> 24)).bincount(256), |counts| counts.to_vec(), on_host)
}

/// Each task keeps the greatest so far, and skips what is less than all of them.
fn top_k(bench: &Bench) -> Result<[f64; 2]> {
    const K: usize = 100;
    let (host, array) = bench.words()?;
    let note = |mut best: Vec<u32>, chunk: &[u32]| {
        let least = best.get(K - 1).copied().unwrap_or(0);
        best.extend(chunk.iter().filter(|&&x| x >= least));
        best.sort_unstable_by(|a, b| b.cmp(a));
        best.truncate(K);
        best
    };
    let on_host = || host.par_chunks(CHUNK).fold(Vec::new, note).reduce(Vec::new, |a, b| note(a, &b));
    bench.compare(|| array.top_k(K), |(values, _)| values.to_vec(), on_host)
}
