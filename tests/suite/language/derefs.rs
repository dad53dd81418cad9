//! Where Rust follows a user's `Deref` without a `*`.
#![allow(clippy::all, reason = "the point is to write each construct out")]

use std::ops::{Deref, DerefMut};

use ka::prelude::*;

#[device]
#[derive(Clone, Copy)]
struct Inner {
    x: u32,
}

/// It has a field of the same name as its target's.
#[device]
#[derive(Clone, Copy)]
struct Outer<T> {
    x: u32,
    target: T,
}

#[device]
impl<T> Deref for Outer<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.target
    }
}

#[device]
impl<T> DerefMut for Outer<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.target
    }
}

#[device]
fn outer(own: u32, x: u32) -> Outer<Inner> {
    Outer { x: own, target: Inner { x } }
}

#[device]
fn halve<T: DerefMut<Target = Inner>>(value: &mut T) -> u32 {
    value.x /= 2;
    value.x
}

#[device]
fn opaque(own: u32, x: u32) -> impl Deref<Target = Inner> {
    outer(own, x)
}

#[device]
fn chosen<const FIRST: bool>(first: Inner, second: Outer<Inner>) -> [u32; 4] {
    let by_if = if FIRST { &first } else { &second };
    let by_match = match FIRST {
        true => &first,
        false => &second,
    };
    let by_break = loop {
        if FIRST {
            break &first;
        }
        break &second;
    };
    [by_if.x, by_match.x, by_break.x, (&first..&second).end.x]
}

differential! {
    a_bound_shows_only_the_targets_fields(a: u32, b: u32) {
        own -> u32 = outer(a, b).x;
        by_bound -> [u32; 3] = {
            let mut value = outer(a, b);
            [halve(&mut value), value.x, value.target.x]
        };
        by_opaque_type -> u32 = opaque(a, b).x;
        folded_branches -> [[u32; 4]; 2] = [chosen::<false>(Inner { x: 1 }, outer(a, b)), chosen::<true>(Inner { x: 1 }, outer(a, b))];
    }
}

#[device]
fn is_below<T: PartialOrd, D: Deref<Target = T>>(value: &T, wrapper: &D) -> bool {
    value < wrapper
}

#[test]
fn a_deref_that_staging_cannot_follow_is_refused() {
    let cases = [
        op!(|x| {
            let outer = Outer { x: 2, target: (3u32, 4u32) };
            [&(x, 1u32), &outer][1].0
        }),
        op!(|x| {
            let outer = Outer { x: 2, target: 3u32 };
            *if x > 1 { &x } else { &outer }
        }),
        op!(|x| (Outer { x, target: |x: u32| x + 1 })(x)),
        op!(|x| u32::from(is_below(&x, &Outer { x: 0, target: 2u32 }))),
    ];
    for device in crate::common::devices() {
        let input = Array::from_slice(&device, &[1u32, 2, 3]).unwrap();
        for case in &cases {
            let message = input.map(case.clone()).to_vec().unwrap_err().to_string();
            assert!(message.contains("`Deref`") && message.contains("derefs.rs"), "{message}");
        }
    }
}
