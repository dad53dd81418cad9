//! The references that Rust follows or borrows again where no `*` or `&mut` shows it.

use std::ops::{Index, IndexMut};

use ka::device;

#[device]
struct Named<'a> {
    value: &'a u32,
}

#[device]
enum Held<'a> {
    Shared(&'a u32),
    Unique(&'a mut u32),
}

#[device]
struct Slot<'a> {
    target: &'a mut u32,
}

#[device]
fn follow<'a>(outer: &mut &'a u32, early: bool) -> &'a u32 {
    if early {
        return outer;
    }
    outer
}

/// Counts how often it is indexed mutably.
#[device]
struct Pair<T> {
    items: [T; 2],
    writes: u32,
}

#[device]
impl<T> Index<usize> for Pair<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.items[index]
    }
}

#[device]
impl<T> IndexMut<usize> for Pair<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        self.writes += 1;
        &mut self.items[index]
    }
}

#[device]
fn pick<'a>(pair: &'a mut Pair<&mut u32>, early: bool) -> &'a mut u32 {
    if early {
        return pair[0];
    }
    pair[1]
}

#[device]
fn bump(target: &mut u32) {
    *target += 1;
}

#[device]
fn adder<T: Into<u32> + Copy>(a: T) -> impl Fn(u32) -> u32 {
    move |x| x + a.into()
}

#[device]
fn twice(f: impl Fn(u32) -> u32) -> impl Fn(u32) -> u32 {
    move |x| f(f(x))
}

#[device]
fn identity<T>() -> impl Fn(T) -> T {
    |x| x
}

#[device]
fn thrice<T: Copy>(item: T) -> impl Iterator<Item = T> {
    (0..3).map(move |_| item)
}

differential! {
    followed_references(a: u8, b: u8) {
        in_literals -> [u32; 8] = {
            let old = u32::from(a);
            let new = u32::from(b) + 256;
            let mut r = &old;
            let named = Named { value: &mut r };
            let held = Held::Shared(&mut r);
            let outer = &mut r;
            let some: Option<&u32> = Some(outer);
            let tuple: (&u32, u8) = (&mut r, 1);
            let array: [&u32; 2] = [&mut r, &mut r];
            let mixed = [&new, &mut r];
            let repeated: [&u32; 2] = [&mut r; 2];
            r = &new;
            let Held::Shared(held) = held else { unreachable!() };
            [*named.value, *held, *some.unwrap(), *tuple.0, *array[usize::from(b & 1)], *mixed[1], *repeated[1], *r]
        };
        in_branches -> [u32; 5] = {
            let old = u32::from(a);
            let new = u32::from(b) + 256;
            let mut r = &old;
            let either = if b & 1 == 0 { &new } else { &mut r };
            let arm = match b % 3 { 0 => &7, 1 => &mut r, _ => &new };
            let left = 'block: { if b > 3 { break 'block &new; } &mut r };
            let late: &u32;
            late = &mut r;
            r = &new;
            [*either, *arm, *left, *late, *r]
        };
        in_calls -> [u32; 6] = {
            let old = u32::from(a);
            let new = u32::from(b) + 256;
            let mut r = &old;
            let returned = follow(&mut r, b & 1 == 0);
            let pass = |value| -> &u32 { value };
            pass(&new);
            let passed = pass(&mut r);
            let through = |outer| -> &u32 { let outer: &mut &u32 = outer; outer };
            let closed = through(&mut r);
            let fallback = None::<&u32>.unwrap_or(&mut r);
            let cast = &mut r as &u32;
            r = &new;
            [*returned, *passed, *closed, *fallback, *cast, *r]
        };
    }

    mutable_indexing(a: u8, b: u8) {
        reborrowed -> [u32; 4] = {
            let mut x = u32::from(a);
            let mut y = 5;
            let mut pair = Pair { items: [&mut x, &mut y], writes: 0 };
            let i = usize::from(b & 1);
            bump(Slot { target: pair[i] }.target);
            if let Held::Unique(target) = Held::Unique(pair[0]) { *target += 2; }
            let tuple: (&mut u32,) = (pair[1],);
            *tuple.0 += 4;
            let array: [&mut u32; 1] = [pair[i]];
            *array[0] += 8;
            bump(if b > 2 { pair[0] } else { pair[1] });
            bump(match b { 0 => pair[0], _ => 'block: { break 'block pair[1]; } });
            bump(pick(&mut pair, b > 6));
            let late: &mut u32;
            late = pair[i];
            *late += 16;
            let closure = |target: &mut u32| *target += 32;
            closure(pair[i]);
            bump(None::<&mut u32>.unwrap_or(pair[i]));
            bump(pair[i] as &mut u32);
            let seen = *Named { value: pair[i] }.value;
            [pair.writes, seen, x, y]
        };
        called -> [u32; 5] = {
            let i = usize::from(b & 1);
            let mut count = u32::from(a);
            let counter = move || { count += 1; count };
            let mut counters = Pair { items: [counter; 2], writes: 0 };
            let counted = counters[i]() + counters[0]();
            let mut inner = counter;
            let mut nested = Pair { items: [move || inner(); 2], writes: 0 };
            nested[i]();
            let add = adder(a);
            let plain = Pair { items: [|v| add(v); 2], writes: 0 };
            [counted, counters.writes, nested.writes, plain[i](1), plain.writes]
        };
    }

    generic_opaque_results(a: u8, b: u8) {
        closures -> [u32; 2] = [twice(adder(a))(identity::<u32>()(b.into())), thrice(u32::from(a)).sum()];
    }
}
