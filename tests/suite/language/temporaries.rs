//! Temporaries live as long as Rust says, and no reference reaches another variable than its own.

#![expect(const_item_mutation, reason = "a constant that is borrowed mutably is a temporary")]
#![allow(clippy::all, reason = "the point is to write each construct out")]

use ka::prelude::*;

#[device]
struct Slot<'a> {
    target: &'a mut u32,
    weight: u32,
}

#[device]
struct Wrapped<'a>(&'a mut u32);

#[device]
#[derive(Clone, Copy)]
struct Point {
    x: u32,
    y: u32,
}

#[device]
impl Point {
    fn grow(&mut self) -> &mut u32 {
        self.x += 1;
        &mut self.x
    }
}

const START: Point = Point { x: 3, y: 4 };

#[device]
fn zero() -> &'static u32 {
    &0
}

#[device]
fn nothing() -> &'static mut [u32] {
    &mut []
}

#[device]
fn bump(target: &mut u32) -> &mut u32 {
    *target += 1;
    target
}

#[device]
fn tail<'a>(mut items: &'a [u32]) -> &'a [u32] {
    items = &items[1..];
    &items
}

#[device]
struct Cursor<'a> {
    rest: &'a [u32],
}

#[device]
impl<'a> Cursor<'a> {
    fn rest(&self) -> &'a [u32] {
        &self.rest
    }
}

#[device]
fn longest<'a>(rows: &[&'a [u32]]) -> &'a [u32] {
    for row in rows {
        if row.len() > 1 {
            return row;
        }
    }
    rows[0]
}

#[device]
fn second<'a>(rows: &[&'a [u32]]) -> Option<&'a [u32]> {
    if let [_, row, ..] = rows { Some(row) } else { None }
}

#[device]
fn incremented(ref mut value: u32) -> u32 {
    *value += 1;
    *value
}

differential! {
    let_extends_temporaries(a: u8, b: bool) {
        match_arm -> (u32, u32, [u32; 2]) = {
            let mut bins = [0; 2];
            let x = a as usize;
            let slot = match x { 0 | 1 => &mut bins[x], _ => &mut 0 };
            let mut seen = 100;
            *slot += 1;
            seen += 1;
            (*slot, seen, bins)
        };
        both_arms -> (u32, u32) = {
            let slot = if b { &mut 5 } else if a > 3 { &mut (a as u32) } else { &mut 9 };
            let mut other = 100;
            *slot += 1;
            other += *slot;
            (*slot, other)
        };
        block -> (u32, u32) = {
            let slot = { let mut n = a as u32; n += 1; &mut (n * 2) };
            let mut other = 7;
            *slot += 1;
            other += 1;
            (*slot, other)
        };
        labelled -> (u32, u32) = {
            let mut x = 1;
            let slot = 'found: { if b { break 'found &mut x; } &mut (a as u32) };
            let mut other = 7;
            *slot += 10;
            other += 1;
            (*slot + other, x)
        };
        literals -> (u32, u32, u32, u32) = {
            let (s, [t], w) = if b {
                (Slot { target: &mut 1, weight: 2 }, [&mut 3], Wrapped { 0: &mut 4 })
            } else {
                (Slot { target: { &mut (a as u32) }, weight: 6 }, [&mut 7], Wrapped { 0: &mut 8 })
            };
            let mut other = [10, 20, 30];
            other[0] += 1;
            *s.target += s.weight;
            *t += 1;
            *w.0 += 2;
            (*s.target, *t, *w.0, other[0] + other[1] + other[2])
        };
        constructors -> (u32, u32) = {
            let found = if b { Some(Wrapped(&mut (a as u32))) } else { None };
            let mut other = 5;
            other += 1;
            if let Some(Wrapped(n)) = found { *n += 1; (*n, other) } else { (0, other) }
        };
        casts -> (u32, usize, u32) = {
            let items = if b { &mut [1u32, 2, 3] as &mut [u32] } else { &mut [a as u32] as &mut [u32] };
            let mut other = 5;
            items[0] += 1;
            other += 1;
            (items[0], items.len(), other)
        };
        projections -> (u32, u32, u32, u32) = {
            let field = if b { &mut Point { x: 1, y: 2 }.y } else { &mut *&mut 8 };
            let items: &mut [u32] = match a { 0 => &mut [1, 2, 3][1..], _ => &mut [4; 12][a as usize % 4..] };
            let copy = if b { &mut START.x } else { &mut [5, 6][a as usize % 2] };
            let mut other = 1;
            *field += 1;
            items[1] += 5;
            *copy += 2;
            other += 1;
            (*field, items[1], *copy, other + START.x)
        };
        nested_references -> (u32, u32) = {
            let x = a as u32;
            let outer = if b { &mut &x } else { &mut &5 };
            let inner = if b { &mut &mut 1 } else { &mut &mut 2 };
            let mut other = 1;
            let first = **outer;
            *outer = &9;
            **inner += 1;
            other += first;
            (**outer + **inner, other)
        };
        equal_expressions -> (u8, u8) = {
            let (p, q) = if b { (&mut [a], &mut [a]) } else { (&mut [a], &mut [1]) };
            p[0] = 9;
            (p[0], q[0])
        };
        guarded_arm -> (u8, u8) = {
            let slot = match (a, 5) { (x, _) | (_, x) if x > 3 => &mut [x], _ => &mut [0] };
            let mut other = 1;
            slot[0] /= 2;
            other += 1;
            (slot[0], other)
        };
        in_loops -> u32 = {
            let mut total = 0;
            let mut kept = 0;
            for i in 0..a as u32 {
                let slot = if i % 3 == 0 { &mut kept } else { &mut 10 };
                let mut other = i;
                *slot += 1;
                other += 1;
                total += *slot + other;
            }
            total + kept
        };
        let_else -> u32 = {
            let (Some(n), m) = (if b { (Some(&mut 3), &mut 4) } else { (None, &mut 5) }) else { return 0 };
            let mut other = a as u32;
            *n += 1;
            *m += 1;
            other += 1;
            *n * *m + other
        };
    }

    temporaries_can_change(a: u8, b: bool) {
        ref_mut -> u32 = { let ref mut n = a as u32; *n += 1; *n };
        ref_mut_parts -> u32 = { let (ref mut m, ref mut n) = (a as u32, 2); *m += 1; *n += *m; *m * *n };
        ref_mut_arm -> u32 = match (a as u32, b) { (ref mut n, true) => { *n += 1; *n } (n, _) => n };
        ref_mut_escapes -> u32 = *bump(match a as u32 { ref mut n if b => n, ref mut n => bump(n) });
        ref_mut_reference -> u32 = { let x = a as u32; let ref mut r = &x; if b { *r = &7; } **r };
        ref_mut_if_let -> u32 = if let Some(ref mut n) = b.then_some(a as u32) { *n += 1; *n } else { 0 };
        ref_mut_parameter -> u32 = incremented(a as u32) + (|(ref mut n, _)| { *n += 2; *n })((a as u32, 0u8));
        ref_mut_item -> u32 = { let mut sum = 0; for ref mut i in 0..a as u32 { *i += 1; sum += *i; } sum };
        assigned -> u32 = { Point { x: 1, y: 2 }.x = 5; [1u32, 2][a as usize] += 1; 3 };
        receiver -> u32 = *bump([START; 2][b as usize].grow()) + *Point { x: a as u32, y: 0 }.grow();
        slices -> u32 = { let items = &mut [3, 1, a as u32][..]; items.swap(0, 2); items[0] + items[2] };
        chosen_value -> u32 = { let r = &mut if b { a as u32 } else { 1 }; *r += 1; *r };
        large -> u32 = { let all = if b { &mut [0; 30] } else { &mut [1; 30] }; all[a as usize % 30] += 5; all[3] };
        scrutinee -> u32 = *bump(match &mut (a as u32) { n if b => n, n => bump(n) });
    }

    references_outlive_their_sources(a: u8, b: bool) {
        promoted -> u32 = { let z = zero(); let mut n = a as u32; n += 1; *z + n };
        empty -> (usize, u32) = {
            let mut items = [1, 2];
            let chosen = if b { nothing() } else { &mut items[..] };
            let mut other = [a as u32; 3];
            other[0] += 1;
            for item in chosen.iter_mut() { *item += other[0]; }
            (chosen.len(), items[1])
        };
        empty_is_assigned -> usize = { let r = &mut [a; 0]; *r = []; r.len() };
        dead_reference -> u32 = {
            let mut first = 1;
            let mut r = &mut first;
            let mut sum = *r;
            for i in 0..a as u32 {
                let mut own = [i, 2];
                if b { r = &mut own[0]; } else { r = &mut own[1]; }
                *r += 1;
                sum += *r;
            }
            sum
        };
        reassigned_after_death -> u32 = {
            let (mut x, mut y, mut z) = (1, 2, a as u32);
            let mut inner = &mut x;
            let mut outer = &mut inner;
            **outer += 1;
            { let mut short = &mut y; outer = &mut short; **outer += 1; }
            outer = &mut inner;
            *outer = &mut z;
            *inner += 10;
            x * 10_000 + y * 1000 + z
        };
        coerced_result -> u32 = { let items = [1, a as u32, 3]; let t = tail(&items); let mut n = 1; n += t[0]; n };
        coerced_field -> u32 = {
            let rows = [[1, a as u32], [10, 20]];
            let mut cursor = Cursor { rest: &rows[0] };
            let before = cursor.rest();
            let copy = Cursor { rest: &cursor.rest };
            cursor.rest = &rows[1];
            before[1] + copy.rest[0] + cursor.rest[0]
        };
        coerced_item -> u32 = {
            let data = [1, a as u32, 3];
            let mut rows: [&[u32]; 2] = [&data[..1 + b as usize], &data[1..]];
            let found = longest(&rows);
            rows[0] = &data[2..];
            rows[1] = &data[2..];
            found[0] + rows[0][0]
        };
        coerced_arm -> u32 = {
            let data = [1, a as u32, 3];
            let mut row = &data[..2];
            let other = &data[1..];
            let chosen = if b { other } else { &row };
            row = &data[2..];
            chosen[0] + row[0]
        };
        coerced_binding -> u32 = {
            let data = [1, a as u32, 3];
            let mut rows = [&data[..2], &data[1..]];
            let chosen = match rows.get(a as usize) { None => &data[2..], Some(row) => row };
            rows[0] = &data[2..];
            chosen[0] + rows[0][0]
        };
        coerced_then_copied -> (u32, u32) = {
            let point = Point { x: a as u32, y: 2 };
            let r = &point;
            let some: Option<&Point> = Some(&r);
            let Some(&(mut copy)) = some else { return (0, 0) };
            copy.x += 1;
            (copy.x, point.x)
        };
        coerced_from_mutable -> u32 = {
            let data = [1, a as u32, 3];
            let mut rows = [&data[..2], &data[1..]];
            let found = second(&mut rows[..]);
            rows[1] = &data[2..];
            found.unwrap()[0] + rows[1][0]
        };
        coerced_later -> u32 = {
            let data = [1, a as u32, 3];
            let mut rows = [&data[..2], &data[1..]];
            let chosen: &[u32];
            let [first, _] = &rows;
            chosen = first;
            let cursor = Cursor { rest: first };
            let some: Option<&[u32]> = Some(first);
            let pair: (&[u32], u32) = (first, 1);
            rows[0] = &data[2..];
            chosen[0] + cursor.rest[0] * 10 + some.unwrap()[0] * 100 + pair.0[0] * 1000 + rows[0][0] * 10_000
        };
    }
}
