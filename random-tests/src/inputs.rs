//! The inputs that every program runs on.

use fastrand::Rng;

use crate::items::{Grid, Id, Odd, Point, Shape, State, device};

/// The most elements that `src` and `dst` have.
pub const SLICE_CAPACITY: usize = 6;

#[device]
#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub x: u32,
    pub y: i32,
    pub state: State,
    pub src_len: usize,
    pub src: [u32; SLICE_CAPACITY],
    pub dst_len: usize,
    pub dst: [u32; SLICE_CAPACITY],
}

/// Most have small numbers and slices of two elements or more, so that patterns match and few programs panic.
pub fn inputs() -> Vec<Input> {
    let mut rng = Rng::with_seed(1);
    (0..40).map(|index| input(&mut rng, index % 5 == 4)).collect()
}

fn input(rng: &mut Rng, is_extreme: bool) -> Input {
    let shortest = if is_extreme { 0 } else { 2 };
    let src_len = rng.usize(shortest..=SLICE_CAPACITY);
    let dst_len = rng.usize(shortest..=SLICE_CAPACITY);
    let extreme_real = rng.choice([f32::NAN, f32::INFINITY, -0.0, -3e20, 16_777_216.0]).filter(|_| is_extreme);
    let mut number = || match rng.u32(..4) {
        0 if is_extreme => [u32::MAX, 1 << 31, i32::MAX as u32, 255][rng.usize(..4)],
        1 if is_extreme => rng.u32(..),
        _ => rng.u32(..8),
    };
    let point = Point { x: number(), y: (number() as i32).wrapping_sub(3) };
    let state = State {
        count: number(),
        byte: number() as u8,
        wide: u64::from(number()) * u64::from(number()),
        real: extreme_real.unwrap_or(number() as f32 * 0.7 - 1.4),
        point,
        shape: match number() % 4 {
            0 => Shape::Empty,
            1 => Shape::Dot(number()),
            2 => Shape::Line(number(), number()),
            _ => Shape::Square { corner: -point, side: number() as u8 },
        },
        id: Id(number()),
        grid: Grid([number(), number()], 0),
        maybe: (number() > 1).then(&mut number),
        bins: [(); 4].map(|()| number()),
        odds: [Odd(number()), Odd(number())],
        rows: [[number(), number()], [number(), number()]],
    };
    Input {
        x: number(),
        y: (number() as i32).wrapping_sub(3),
        state,
        src_len,
        src: [(); SLICE_CAPACITY].map(|()| number()),
        dst_len,
        dst: [(); SLICE_CAPACITY].map(|()| number()),
    }
}
