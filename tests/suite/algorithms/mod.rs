//! The algorithms against the standard library. This file has the elements and sizes that they share.

mod count;
mod elementwise;
mod gpu;
mod matmul;
mod merge;
mod order_statistics;
mod parts;
mod random;
mod reduce;
mod runs;
mod scan;
mod search;
mod segments;
mod select;
mod sort;

use std::ops::Add;

use fastrand::Rng;
use ka::prelude::*;

/// 0, 1, and both sides of these edges.
fn around(edges: &[usize]) -> Vec<usize> {
    [1].iter().chain(edges).flat_map(|&edge| edge - 1..=edge + 1).collect()
}

/// Every shape of rank 3 with extents from 0 to 3.
fn small_shapes() -> impl Iterator<Item = [usize; 3]> {
    (0..64).map(|index| [index / 16, index / 4 % 4, index % 4])
}

/// The row-major indices of each line along these axes. The lines are in row-major order too.
fn lines(shape: [usize; 3], axes: &[usize]) -> Vec<Vec<usize>> {
    let kept: [usize; 3] = std::array::from_fn(|axis| if axes.contains(&axis) { 1 } else { shape[axis] });
    let mut lines = vec![Vec::new(); kept.iter().product()];
    for index in 0..shape.iter().product() {
        let position = [index / shape[2] / shape[1], index / shape[2] % shape[1], index % shape[2]];
        lines[(0..3).fold(0, |line, axis| line * kept[axis] + position[axis] % kept[axis])].push(index);
    }
    lines
}

fn random<T>(len: usize, seed: u64, mut make: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    let mut rng = Rng::with_seed(seed);
    (0..len).map(|_| make(&mut rng)).collect()
}

/// `(i, i + 1)` for each index, which [`join`] takes only in order.
fn links(len: usize) -> Vec<(u32, u32)> {
    (0..len as u32).map(|index| (index, index + 1)).collect()
}

/// Rising offsets from `start` to `end`. A segment's length is of any size up to `2^bits`, and often 0.
fn uneven_offsets([start, end]: [usize; 2], bits: u32, seed: u64) -> Vec<u32> {
    let mut rng = Rng::with_seed(seed);
    let mut offsets = vec![start as u32];
    let mut next = start;
    while next < end {
        let scale = rng.u32(..=bits);
        next = end.min(next + rng.usize(..=1 << scale));
        offsets.push(next as u32);
    }
    offsets
}

fn ranges(offsets: &[u32]) -> impl Iterator<Item = std::ops::Range<usize>> {
    offsets.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
}

/// Any bits, with many zeros, NaNs, infinities and subnormals of both signs.
fn special_float(rng: &mut Rng) -> f32 {
    let special = [0.0, -0.0, f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e-42, -1e-42];
    special.get(rng.usize(..24)).copied().unwrap_or(f32::from_bits(rng.u32(..)))
}

fn bits(floats: &[f32]) -> Vec<u32> {
    floats.iter().map(|float| float.to_bits()).collect()
}

/// Composition of affine maps, which does not commute. The multipliers are odd.
#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Affine(pub u32, pub u32);

#[device]
impl Add for Affine {
    type Output = Self;

    fn add(self, then: Self) -> Self {
        Self(self.0.wrapping_mul(then.0), self.1.wrapping_mul(then.0).wrapping_add(then.1))
    }
}

fn affine(rng: &mut Rng) -> Affine {
    Affine(rng.u32(..) | 1, rng.u32(..))
}

/// Joins ranges that touch. It faults on padding, on a repeated element and on swapped operands.
#[device]
fn join(a: (u32, u32), b: (u32, u32)) -> (u32, u32) {
    assert!(a.1 == b.0 && a.0 < a.1 && b.0 < b.1, "{a:?} does not touch {b:?}");
    (a.0, b.1)
}

/// Too large for any tile.
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Large {
    key: u32,
    maps: [Affine; 9],
}

#[device]
impl Add for Large {
    type Output = Self;

    fn add(self, then: Self) -> Self {
        Self { key: self.key, maps: core::array::from_fn(|index| self.maps[index] + then.maps[index]) }
    }
}

fn large(rng: &mut Rng) -> Large {
    Large { key: rng.u32(..50), maps: std::array::from_fn(|_| affine(rng)) }
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Token {
    End,
    Number(i16),
    Pair { left: u8, right: Option<u32> },
}

fn token(rng: &mut Rng) -> Token {
    match rng.u8(..5) {
        0 => Token::End,
        1 | 2 => Token::Number(rng.i16(-300..300)),
        _ => Token::Pair { left: rng.u8(..4), right: rng.bool().then(|| rng.u32(..9)) },
    }
}

/// The 300 by 1000 optional elements that break every reduction of AcceleratedKernels.jl.
fn optional_flags() -> Vec<Option<bool>> {
    random(300_000, 1, |rng| (rng.u32(..400) == 0).then(|| rng.u32(..4) == 0))
}
