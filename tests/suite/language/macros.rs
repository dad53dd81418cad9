//! The user's own `macro_rules` macros, against rustc's expansion of them on the host.

use ka::prelude::*;

use crate::common::devices;

#[device]
macro_rules! round {
    ($a:ident, $b:ident, $k:expr) => {
        $a = $a.wrapping_add($b).rotate_left($k);
        $b ^= $a;
    };
}

#[device]
macro_rules! rounds {
    ($a:ident, $b:ident; $($k:literal),+ $(,)?) => {$( round!($a, $b, $k); )+};
}

/// Each level has a `total` of its own, and hands it to the next.
#[device]
macro_rules! horner {
    ($x:expr; $last:expr) => { $last };
    ($x:expr; $first:expr, $($rest:expr),+) => {{
        let total = $x;
        let rest: u32 = horner!(total ^ 1; $($rest),+);
        rest.wrapping_mul(total).wrapping_add($first)
    }};
}

#[device]
macro_rules! kind {
    (@inner $name:ident) => { 1 };
    (@inner $value:literal) => { 2 };
    (@inner $value:expr) => { 3 };
    (@inner $other:ty) => { 4 };
    (expr $e:expr) => { kind!(@inner $e) };
    (ty $t:ty) => { kind!(@inner $t) };
    ($($token:tt)*) => { 10 * (0 $(+ kind!(@inner { stringify!($token); }) / 3)*) };
}

#[device]
macro_rules! search {
    ($limit:expr, |$i:pat_param| $body:block) => {
        'search: {
            #[unroll(2)]
            for $i in 0..$limit {
                if $body {
                    break 'search true;
                }
            }
            false
        }
    };
}

#[device]
macro_rules! small {
    () => {
        0 | 1 | 5..=9
    };
}

#[device]
macro_rules! pair {
    ($low:expr) => {{
        let low = $low;
        let high = low >> 4;
        let Pair { low, high } = Pair { low, high };
        assert!(high <= low && !matches!(high, other if other > low), "{high} is over {low}");
        low ^ high
    }};
}

#[device]
macro_rules! conditional {
    ($condition:meta, $($statement:stmt);*) => {
        #[cfg($condition)]
        {
            $($statement)*
        }
        #[cfg(any())]
        undefined!();
    };
}

mod inner {
    #[ka::device]
    macro_rules! twice {
        ($value:expr) => {
            2 * $value
        };
    }
    pub(super) use twice;
}

#[device]
struct Pair {
    low: u32,
    high: u32,
}

#[device]
macro_rules! getters {
    ($($name:ident: $field:ident),*) => {$(
        fn $name(&self, mut mask: u32) -> u32 {
            let mut value = self.$field;
            round!(value, mask, 3);
            value & mask
        }
    )*};
}

#[device]
impl Pair {
    getters!(masked_low: low, masked_high: high);
}

#[device]
trait Halves {
    fn first(&self, _: u32) -> u32 {
        0
    }
}

#[device]
impl Halves for Pair {
    getters!(first: low);
}

differential! {
    macros_from_outside(a: u32, b: u32) {
        statements -> (u32, u32) = { let (mut a, mut b) = (a, b); rounds!(a, b; 5, 8, 13,); (a, b) };
        recursion -> u32 = { let total = b; horner!(a; total, 3, total >> 1, 7) };
        opaque_fragments -> [u32; 5] = [kind!(@inner a), kind!(expr a), kind!(expr 7), kind!(ty u8), kind!(a >>= 'x :: b)];
        labels -> u32 = 'search: { search!(a % 9, |i| { if i == b { break 'search 5 } i == 3 }) as u32 };
        pattern -> u32 = match Some(a) { Some(n @ small!()) => n, _ => 77 };
        short_fields -> u32 = { let (low, high) = (b, 1); pair!(a ^ low) ^ high };
        conditions -> u32 = { let mut n = a; conditional!(all(), let m = b; n ^= m); conditional!(any(), n = 0); n };
        by_path -> u32 = { use inner::twice as doubled; inner::twice!(a % 9 + 1) + doubled!(b % 9) };
        methods -> [u32; 3] = { let pair = Pair { low: a, high: b }; [pair.masked_low(b), pair.masked_high(a), pair.first(9)] };
    }

    macros_in_a_body(a: u32, b: u32) {
        sees_its_definitions_variables -> u32 = {
            let key = a;
            macro_rules! mix { ($value:expr) => { $value ^ key }; }
            let key = b >> 1;
            mix!(key) ^ { let key = 9; mix!(key + 1) >> 1 }
        };
        declares_the_callers_name -> u32 = {
            macro_rules! declare { ($name:ident) => { let t = a / 2; let $name = t + 1; }; }
            let t = b;
            declare!(u);
            t ^ u
        };
        hides_an_earlier_one -> u32 = {
            macro_rules! value { () => { a }; }
            let first = value!();
            { macro_rules! value { () => { b }; } first ^ (value!() >> 1) }
        };
        defines_a_macro -> u32 = {
            macro_rules! adder { ($name:ident, $amount:expr) => { let k = $amount; macro_rules! $name { ($x:expr) => { $x ^ k }; } }; }
            adder!(with_a, a);
            adder!(with_b, b >> 3);
            with_a!(1) / 2 + with_b!(2) / 2
        };
        returns -> Option<u32> = {
            macro_rules! attempt { ($e:expr) => { match $e { Some(v) => v, None => return None } }; }
            Some(attempt!(a.checked_add(attempt!(b.checked_sub(3)))))
        };
        in_types_and_lengths -> u32 = {
            macro_rules! word { () => { u32 }; }
            macro_rules! three { () => { 3 }; }
            let words: [word!(); three!()] = [a; three!()];
            words[b as usize % three!()]
        };
    }
}

#[test]
fn an_operator_captures_what_a_macro_uses() -> ka::Result<()> {
    let scale = 3;
    #[device]
    macro_rules! scaled {
        ($x:expr) => {
            $x * scale
        };
    }
    for device in devices() {
        let scale = 100;
        let values = Array::from_slice(&device, &[1u32, 2])?;
        assert_eq!(values.map(op!(|x| scaled!(x + 1) + scale + horner!(x; 1, 2))).to_vec()?, [109, 114]);
    }
    Ok(())
}

#[device]
macro_rules! scaled_method {
    ($name:ident, $factor:expr) => {
        fn $name(self) -> u32 {
            self.0 % 100 + $factor * 10
        }
    };
}

#[device]
struct Tens(u32);

#[device]
impl Tens {
    scaled_method!(scaled, 1 + 2);
}

macro_rules! with_a_sum {
    ($sum:expr) => {
        #[device]
        macro_rules! doubled_sum {
            () => {
                $sum * 2
            };
        }

        #[device]
        fn doubled_tokens() -> u32 {
            times_two!($sum)
        }
    };
}

#[device]
macro_rules! times_two {
    ($($tokens:tt)*) => { $($tokens)* * 2 };
}

with_a_sum!(1 + 2);

#[test]
fn the_host_keeps_a_fragment_together() {
    assert_eq!([Tens(0).scaled(), doubled_sum!(), doubled_tokens()], [30, 6, 6]);
}

#[device]
macro_rules! kind_of {
    (r#raw) => {
        1
    };
    ($ty:ty) => {
        2
    };
    ($statement:stmt) => {
        3
    };
    ($($other:tt)*) => {
        4
    };
}

#[device]
macro_rules! passes_on {
    () => {
        kind_of!(r#raw)
    };
    ($value:expr) => {
        $value - 1
    };
}

#[device]
macro_rules! hides_its_own {
    ($value:expr) => {{
        let step = |x: u32| x / 3;
        let inner = {
            fn step(x: u32) -> u32 {
                x / 2
            }
            step($value)
        };
        inner ^ step($value)
    }};
}

differential! {
    rules_and_names_are_chosen_as_rustc_does(a: u32, b: u32) {
        fragments -> [u32; 3] = [Tens(a).scaled(), doubled_sum!(), doubled_tokens()];
        rules -> [u32; 3] = [kind_of!(call(a)), kind_of!(;), passes_on!()];
        branch_first -> u32 = { passes_on!(if a > b { a } else { b }) };
        item_over_variable -> u32 = hides_its_own!(a);
        raw_name -> (u32, u32) = {
            let x = a;
            macro_rules! earlier {
                () => { r#x };
            }
            let x = b;
            (earlier!(), x)
        };
    }
}
