//! Operands, places, patterns and guards are evaluated in Rust's order, and as often.

use std::ops::{Index, IndexMut};

use ka::prelude::*;

/// Records each step as a digit.
#[device]
fn step<T>(log: &mut u32, digit: u32, value: T) -> T {
    *log = log.wrapping_mul(10).wrapping_add(digit);
    value
}

/// Counts how often it is indexed mutably.
#[device]
struct Grid<T> {
    items: [T; 2],
    writes: u32,
}

#[device]
impl<T> Index<usize> for Grid<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.items[index]
    }
}

#[device]
impl<T> IndexMut<usize> for Grid<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        self.writes += 1;
        &mut self.items[index]
    }
}

#[device]
fn grid<T>(first: T, second: T) -> Grid<T> {
    Grid { items: [first, second], writes: 0 }
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Point {
    x: u32,
    y: u32,
}

#[device]
impl Point {
    fn shift(&mut self, by: u32) {
        self.x += by;
    }

    fn plus(self, by: u32) -> u32 {
        self.x + by
    }

    fn sum(&self) -> u32 {
        self.x + self.y
    }
}

#[device]
fn add_one(target: &mut u32) {
    *target += 1;
}

#[device]
fn adder(n: u32) -> impl Fn(u32) -> u32 {
    move |m| n + m
}

const PREFIX: &[u8] = &[1, 2];
const NONE: Option<u8> = None;
const ERROR: Result<u8, u8> = Err(3);
const ONE: u8 = 1;
const ALSO_ONE: u8 = 1;

differential! {
    mutable_places_use_index_mut(a: u8, b: bool) {
        ref_mut -> (u8, u32) = { let mut g = grid(1, a); let ref mut r = g[1]; *r /= 2; (g[1], g.writes) };
        by_ref -> (u8, u32) = { let g = grid(1, a); let ref r = g[1]; (*r, g.writes) };
        any_arm -> (Option<u8>, u32) = {
            let mut g = grid(None, Some(a));
            match g[b as usize] { None => {} Some(ref mut n) => *n /= 2 }
            (g[1], g.writes)
        };
        conditions -> (Option<u8>, u32) = {
            let mut g = grid(None, Some(a));
            if let Some(ref mut n) = g[b as usize] { *n /= 2; }
            if b && let Some(ref mut n) = g[1] && *n > 3 { *n -= 1; }
            while let Some(ref mut n @ 20..) = g[1] { *n /= 2; }
            let Some(ref mut n) = g[1] else { return (None, 0) };
            *n += 1;
            (g[1], g.writes)
        };
        typed -> (u32, u32) = { let mut g = grid(1, a as u32); let ref mut r: u32 = g[1]; *r += 1; (g[1], g.writes) };
        fields -> (u32, u32) = {
            let mut g = grid(Point { x: 1, y: 2 }, Point { x: a as u32, y: 4 });
            g[1].x += 1;
            g[0].y = g[1].sum() + g[1].plus(1);
            g[1].shift(2);
            let Point { ref mut y, x } = g[0];
            *y += x;
            (g[0].y + g[1].x, g.writes)
        };
        nested -> (u32, u32, u32) = { let mut g = grid(grid(1, 2), grid(3, a as u32)); g[1][0] = g[1][1]; (g[1][0], g.writes, g[1].writes) };
        loops -> (u32, u32) = {
            let mut g = grid([1, 2], [3, a as u32]);
            for n in &mut g[1] { *n += 1; }
            for n in g[1].iter_mut() { *n += 1; }
            let mut sum = 0;
            for n in g[1] { sum += n; }
            (sum, g.writes)
        };
        dereferenced -> (u32, u32) = {
            let (mut x, mut y) = (1, a as u32);
            let mut g = grid(&mut x, &mut y);
            *g[1] += 1;
            *g[0] = *g[1];
            let writes = g.writes;
            (x + y, writes)
        };
        reborrowed -> (u32, u32) = {
            let (mut x, mut y) = (1, a as u32);
            let mut g = grid(&mut x, &mut y);
            add_one(g[1]);
            let writes = g.writes;
            (x + y, writes)
        };
        called_shared -> (u32, u32) = { let mut g = grid(adder(1), adder(a as u32)); g.writes += 0; (g[1](2), g.writes) };
        destructured -> (u8, u32) = { let mut g = grid(1, a); (g[0], g[1]) = (g[1], g[0]); (g[0], g.writes) };
    }

    guards_run_once_for_each_way(a: u8, b: u8) {
        overlapping -> u32 = { let mut n = 0; match (a, b) { (0..=7 | 3.., 1 | _) if { n += 1; false } => 0, _ => n } };
        inside_variants -> u32 = { let mut n = 0; match Some(a) { Some(1 | ONE | ALSO_ONE | _) if { n += 1; n == b as u32 } => 100 + n, _ => n } };
        disjoint -> u32 = { let mut n = 0; match (a, b) { (0 | 1 | 2..=7, 0 | 3 | 33) if { n += 1; a > 1 } => 100 + n, _ => n } };
        bindings -> u32 = {
            let mut log = 0;
            match ((1, 2), (3, 4)) { ((x, _) | (_, x), (y, _) | (_, y)) if step(&mut log, x * 10 + y, x * y == a as u32) => log + 1, _ => log }
        };
        inner_ones_last -> u32 = {
            let mut log = 0;
            match (Some((1, 2)), (3, 4)) { (Some((x, _) | (_, x)), (y, _) | (_, y)) if step(&mut log, x * 10 + y, false) => 0, _ => log }
        };
        inside_options -> u32 = {
            let mut log = 0;
            match (((1, 2), 5), (3, 4)) { (((x, _) | (_, x), _) | (_, x), (y, _) | (_, y)) if step(&mut log, x * 10 + y, false) => 0, _ => log }
        };
        slices -> (u32, u32) = {
            let (mut first, mut second) = (0, 0);
            let pairs = [(1, 2), (3, 4), (5, 6)];
            match pairs { [(x, _) | (_, x), .., (y, _) | (_, y), (z, _) | (_, z)] if step(&mut first, x * 100 + y * 10 + z, false) => {} _ => {} }
            match pairs[..2 + (a as usize & 1)] { [(x, _) | (_, x), .., (y, _) | (_, y)] if step(&mut second, x * 10 + y, false) => {} _ => {} }
            (first, second)
        };
        changed_by_the_arm -> (u8, u8) = { let mut t = (a, b); match t { (ref mut n, _) | (_, ref mut n) if *n > 3 => *n -= 3, _ => {} } t };
        let_guard -> u8 = match (a, b) { (x, _) | (_, x) if let Some(y) = x.checked_sub(4) && y < 40 => y, (x, y) if let 1..4 = x ^ y => 200, _ => 255 };
        chains_do_not_retry -> u8 = if let (x, 0..40) | (_, x) = (a, b) && x > 3 { x } else { 0 };
        bound_after_the_guard -> u8 = { let mut x = a; match x { _ if { x /= 2; false } => 0, y => y } };
        in_a_macro -> (bool, u32) = { let mut n = 0; (matches!((a, b), (_ | 1, 2 | 0..5) if { n += 1; n > 2 }), n) };
    }

    patterns_bind_as_rust_does(a: u8, b: u8) {
        rest_by_reference -> [u8; 3] = { let mut all = [a, b, 3]; let [first, ref mut rest @ ..] = all; rest[0] = first; all };
        rest_of_a_slice -> u8 = { let all = [a, b, 3]; match all[..a as usize % 4] { [_, ref rest @ ..] => rest.len() as u8, [] => 9 } };
        rest_before_a_guard -> u8 = {
            let mut all = [a, b, 3, 4];
            match all[..b as usize % 5] { [ref mut rest @ .., 1..=255, ref mut last] if rest.len() > 1 => { *last = 0; rest[1] } _ => 9 }
        };
        rest_by_value -> ([u8; 3], [u8; 2]) = { let all = [a, b, 3]; let [_, mut rest @ ..] = all; rest[0] = 9; (all, rest) };
        whole_and_part -> (Option<u8>, u8) = match Some(a) { mut whole @ Some(part) => { whole = whole.map(|n| n / 2); (whole, part) } None => (None, 0) };
        default_modes -> (u8, u8) = { let mut t = (a, Some(b)); if let (x, Some(y)) = &mut t { std::mem::swap(x, y); } (t.0, t.1.unwrap()) };
        copied_when_bound -> (u8, u8) = { let mut t = (a, b); let (x, _) = t; t.0 = 1; match t { (y, _) => { t.0 = 2; (x, y + t.0) } } };
        declared_first -> u32 = { let (x, [y, z], Point { x: w, .. }): (u8, [u8; 2], Point); x = a; y = b; z = 1; w = 2; (x ^ y ^ z) as u32 + w };
        slice_constant -> u8 = { let all = [1, 2, b]; match &all[..a as usize % 4] { PREFIX => 1, b"\x01" => 2, _ => 0 } };
        known_length -> bool = matches!(&[1, 2, a][..], PREFIX);
        enum_constant -> (bool, bool) = {
            let value = if a > 3 { Some(b) } else { None };
            let result = if a > 3 { Ok(b) } else { Err(b) };
            (matches!(value, NONE), matches!(result, ERROR))
        };
        wildcard_checks_bounds -> u8 = { let all = [1, 2, 3]; let _ = all[a as usize]; _ = all[b as usize]; 0 };
    }

    operands_run_in_order(a: u8, b: bool) {
        assignment -> (u32, [u8; 2]) = { let mut log = 0; let mut all = [0; 2]; all[step(&mut log, 1, 1)] = step(&mut log, 2, a); (log, all) };
        destructuring -> (u32, [u8; 2]) = {
            let mut log = 0;
            let mut all = [0; 2];
            (all[step(&mut log, 1, 0)], [_, all[step(&mut log, 2, b as usize)]]) = (step(&mut log, 3, a), [step(&mut log, 4, 0), 5]);
            (log, all)
        };
        destructured_index -> (usize, [u8; 2]) = { let mut i = 0; let mut all = [0; 2]; let _ = i; (i, all[i]) = (b as usize, a); (i, all) };
        destructured_struct -> (u32, u32) = { let (mut x, mut y) = (a as u32, 2); Point { y: x, x: y } = Point { x, y }; (x, ..) = (x + 1, 0, 0); (x, y) };
        struct_literal -> (u32, Point) = { let mut log = 0; let p = Point { y: step(&mut log, 1, 5), ..step(&mut log, 2, Point { x: a as u32, y: 0 }) }; (log, p) };
        base_is_read_last -> Point = { let mut p = Point { x: 1, y: 2 }; Point { y: { p.x = a as u32; 3 }, ..p } };
        read_before -> (u32, (u32, u32), [u32; 2]) = { let mut n = a as u32; (n + { n += 1; n }, (n, { n += 1; n }), [n, { n += 1; n }]) };
        compared_before -> (bool, bool) = {
            let (mut x, mut y) = (a, 7);
            let first = x == { x = 3; 3 };
            let r = if b { &mut x } else { &mut y };
            (first, *r < { *r = 0; 5 })
        };
        receiver_by_value -> u32 = { let mut p = Point { x: a as u32, y: 0 }; p.plus({ p.x = 7; 1 }) + p.x };
        two_phase -> u32 = { let mut p = Point { x: a as u32, y: 1 }; p.shift(p.sum()); p.x };
        receiver_reference -> (u32, u32) = {
            let (mut p, mut q) = (Point { x: a as u32, y: 0 }, Point { x: 9, y: 0 });
            let mut r = &mut p;
            r.shift({ r = &mut q; 1 });
            r.shift(10);
            (p.x, q.x)
        };
        callee_first -> u32 = { let (f, g) = (adder(a as u32), adder(500)); let mut r = &f; r({ r = &g; 1 }) + r(0) };
        array_after_index -> u8 = { let mut all = [1, 2]; let _ = all; all[{ all = [a, 4]; 0 }] };
        reference_after_index -> (u8, u8, u8) = {
            let rows = [[1, 2], [a, 4]];
            let mut row = &rows[0];
            let mut slice = &rows[0][..1];
            let mut table = [&rows[0], &rows[0]];
            let _ = (row, slice, table);
            (row[{ row = &rows[1]; 0 }], slice[{ slice = &rows[1]; 1 }], table[b as usize][{ table[1] = &rows[1]; 0 }])
        };
        reference_before_range -> u8 = { let rows = [[1, 2], [a, 4]]; let mut row = &rows[0]; row[{ row = &rows[1]; 0..1 }][0] ^ row[1] };
        repeated -> (u32, [u8; 3]) = { let mut log = 0; let _ = [step(&mut log, 1, a); 0]; let all = [step(&mut log, 2, a); 3]; (log, all) };
        ranges_and_calls -> u32 = { let mut log = 0; let r = step(&mut log, 1, 0)..step(&mut log, 2, a); step(&mut log, 3, r).contains(&step(&mut log, 4, 1)); log };
        lazy_operators -> u32 = { let mut log = 0; let _ = step(&mut log, 1, b) && step(&mut log, 2, a > 3) || step(&mut log, 3, b) & step(&mut log, 4, b); log };
        messages -> u32 = { let mut log = 0; assert!(step(&mut log, 1, a != 7), "{}", step(&mut log, 2, 0)); assert_eq!(step(&mut log, 3, a), step(&mut log, 4, a)); log };
        loop_bounds -> u32 = { let mut n = a as u32; let mut passes = 0; for _ in 0..n { n += 1; passes += 1; } passes + n };
        value_of_a_jump -> u32 = { let mut n = a as u32; let got = 'out: { if b { break 'out n; } n += 1; n }; n += 1; got * 1000 + n };
    }
}
