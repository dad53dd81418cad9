//! Enums whose variants first appear in a later pass of a loop, or in none.

use std::ops::Bound;

use ka::prelude::*;

#[device]
#[derive(Clone, Copy)]
struct Point {
    x: u32,
    y: u32,
}

#[device]
#[derive(Clone, Copy)]
struct Nothing;

#[device]
#[derive(Clone, Copy)]
enum State<T> {
    Off,
    Warm,
    On(T),
}

const ORIGIN: Point = Point { x: 3, y: 4 };

/// Goes round the states, and adds up what `read` finds in the last.
#[device]
fn cycle<T: Copy>(passes: u8, payload: T, read: impl Fn(T) -> u32) -> u32 {
    let mut state = State::Off;
    let mut sum = 0;
    for _ in 0..passes % 8 {
        state = match state {
            State::Off => State::Warm,
            State::Warm => State::On(payload),
            State::On(payload) => {
                sum += read(payload);
                State::Off
            }
        };
    }
    if let State::On(payload) = state { sum + 100 * read(payload) } else { sum }
}

differential! {
    late_variants(a: u8, b: u8) {
        references -> u32 = cycle(b, &ORIGIN, |point| point.x);
        references_to_variables -> u32 = { let mut own = 0; own += u32::from(a); cycle(b, &own, |own| *own) };
        strings -> u32 = cycle(b, "hello", |text| text.len() as u32);
        empty_structs -> u32 = cycle(b, Nothing, |Nothing {}| 7);
        struct_patterns -> u32 = cycle(b, Point { x: a.into(), y: 1 }, |Point { x, y }| x + y);
        arrays -> u32 = cycle(b, [a, 2], |[first, ..]| first.into());
        slices -> u32 = cycle(b, &[a, 2][..], |slice| slice.len() as u32);
        never_built -> u32 = {
            let mut states = [State::<[Point; 1]>::Off; 2];
            for pass in 0..b % 4 {
                states[usize::from((a ^ pass) & 1)] = State::Warm;
            }
            match &states[usize::from(a & 1)] { State::Off => 0, State::Warm => 1, State::On([Point { x, .. }]) => *x }
        };
    }
}

#[device]
fn bound(code: u8) -> Bound<usize> {
    match code % 3 {
        0 => Bound::Included(usize::from(code % 5)),
        1 => Bound::Excluded(usize::from(code % 5)),
        _ => Bound::Unbounded,
    }
}

differential! {
    lanes_leave_a_loop_apart(a: u8, b: u8) {
        peeked_item -> Option<u32> = {
            let mut items = (0..u32::from(a % 9)).peekable();
            while items.next_if(|item| *item < u32::from(b % 8)).is_some() {}
            items.next()
        };
        peeked_element -> Option<u8> = {
            let mut items = [1, 3, 5, 9, a, 200].into_iter().peekable();
            while items.next_if(|item| *item < b).is_some() {}
            items.next()
        };
    }

    pairs_of_bounds(a: u8, b: u8) {
        chosen -> Option<(usize, Option<u8>)> = [a, b, 1, 2].get((bound(a), bound(b))).map(|part| (part.len(), part.first().copied()));
        written -> [u8; 3] = {
            let mut items = [a, b, 1];
            items[(Bound::Excluded(usize::from(a % 3)), Bound::Unbounded)].fill(7);
            items
        };
    }
}

differential! {
    slices_and_strings_have_defaults(a: u8, b: u8) {
        cursor -> [u8; 5] = {
            let mut items = [a, b, 1, 2, 3];
            let mut rest = &mut items[usize::from(a % 6)..];
            while let Some((first, tail)) = std::mem::take(&mut rest).split_first_mut() {
                *first ^= tail.len() as u8;
                rest = tail;
            }
            items
        };
        what_is_left -> (usize, usize, Option<u8>) = {
            let items = [a, b, 1];
            let mut rest = &items[usize::from(b % 4)..];
            let taken = if a & 1 == 0 { std::mem::take(&mut rest) } else { &items };
            (taken.len(), rest.len(), rest.last().copied())
        };
        missing_slice -> u32 = [a, b, 1].get(usize::from(a % 6)..).unwrap_or_default().iter().map(|&x| u32::from(x)).sum();
        string -> usize = <&str>::default().len();
    }
}
