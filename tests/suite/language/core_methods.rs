//! Every stable, safe method of `core`'s numbers, slices, enums, ranges and iterators works, or is listed here.
#![allow(deprecated, reason = "device code has these too")]

use std::collections::BTreeSet;
use std::num::FpCategory;

const NEED_THE_HEAP: &str = "concat connect into_vec join new_uninit_slice new_zeroed_slice partition repeat \
    sort_by_cached_key to_vec collect unzip";
const NEED_POINTERS: &str = "as_mut_ptr as_mut_ptr_range as_pin_mut as_pin_ref as_ptr as_ptr_range element_offset";
const MAKE_OR_READ_TEXT: &str = "decode_utf16 encode_utf8 escape_ascii escape_debug escape_default escape_unicode \
    from_str_radix to_lowercase to_uppercase utf8_chunks";

/// `scripts/core-methods` writes the list. Each method on it must be called in a differential test.
#[test]
fn each_method_is_tested_or_an_exception() {
    let tests = [
        include_str!("core_methods.rs"),
        include_str!("core_iterators.rs"),
        include_str!("core_values.rs"),
        include_str!("core_nth.rs"),
        include_str!("floats.rs"),
        include_str!("../../../examples/self_test/maths.rs"),
        include_str!("functions.rs"),
        include_str!("control.rs"),
        include_str!("integers.rs"),
        include_str!("foreign.rs"),
    ];
    let pieces = tests.iter().flat_map(|source| source.split(['.', ':']).skip(1));
    let called: BTreeSet<&str> =
        pieces.filter_map(|piece| piece.split(|c: char| !c.is_alphanumeric() && c != '_').next()).collect();
    let exceptions: BTreeSet<&str> =
        [NEED_THE_HEAP, NEED_POINTERS, MAKE_OR_READ_TEXT].iter().flat_map(|names| names.split_whitespace()).collect();
    let listed: BTreeSet<&str> =
        include_str!("core_methods.txt").split_whitespace().filter(|word| !word.ends_with(':')).collect();
    assert_eq!(Vec::from_iter(exceptions.difference(&listed)), [&""; 0], "these are no methods");
    let missing: Vec<_> = listed.difference(&exceptions).filter(|name| !called.contains(*name)).collect();
    assert!(missing.is_empty(), "no test calls {missing:?}");
}

macro_rules! integers {
    ($($test:ident $u:ident $i:ident;)*) => {$(differential! {
        $test(a: $u, b: $i) {
            bytes -> [$u; 9] = [
                $u::from_be(a), $u::from_le(a), a.to_be(), a.to_le(), $u::from_le_bytes(a.to_be_bytes()),
                $u::from_ne_bytes(a.to_ne_bytes()), $u::min_value() + a.leading_ones() as $u, $u::max_value(), b.cast_unsigned(),
            ];
            checked -> ([Option<$u>; 5], [Option<$i>; 6]) = (
                [a.checked_sub_signed(b), a.checked_next_multiple_of(b as $u), a.checked_shr(b as u32),
                 a.checked_ilog(b as $u).map(|log| log as $u), a.is_multiple_of(b as $u).then_some(a)],
                [a.checked_signed_diff(b as $u), b.checked_add_unsigned(a), b.checked_sub_unsigned(a), b.checked_isqrt(),
                 b.checked_div_euclid(a.cast_signed()), b.checked_rem_euclid(a as $i)],
            );
            clamped -> ([$u; 4], [$i; 8]) = (
                [a.unbounded_shl(b as u32), a.unbounded_shr(b as u32), a.saturating_sub_signed(b), a.wrapping_sub_signed(b)],
                [b.unbounded_shr(a as u32), b.saturating_add_unsigned(a), b.saturating_sub_unsigned(a), b.saturating_neg(),
                 b.wrapping_add_unsigned(a), b.wrapping_sub_unsigned(a), b.wrapping_abs(), b.unbounded_shl(a as u32)],
            );
            overflowing -> ([($u, bool); 7], [($i, bool); 5], [($u, $u); 2]) = (
                [a.carrying_add(b as $u, b < 0), a.borrowing_sub(b as $u, a > 2), a.overflowing_add_signed(b),
                 a.overflowing_sub_signed(b), a.overflowing_neg(), a.overflowing_shl(b as u32), a.overflowing_pow(b as u32 % 9)],
                [b.overflowing_shr(a as u32), b.overflowing_add_unsigned(a), b.overflowing_sub_unsigned(a), b.overflowing_abs(), b.overflowing_neg()],
                [a.carrying_mul(b as $u, a), a.carrying_mul_add(b as $u, a, !a)],
            );
            divided -> ([$i; 5], [($i, bool); 4]) = {
                let a = a as $i;
                (
                    [a.saturating_div(b), a.wrapping_div(b), a.wrapping_div_euclid(b), a.wrapping_rem(b), a.wrapping_rem_euclid(b)],
                    [a.overflowing_div(b), a.overflowing_div_euclid(b), a.overflowing_rem(b), a.overflowing_rem_euclid(b)],
                )
            };
            logarithms -> [u32; 3] = [a.ilog(b as $u), a.ilog2(), b.ilog10()];
            strict -> $i = match (a ^ b as $u) % 17 {
                0 => a.strict_add(b as $u) as $i,
                1 => a.strict_add_signed(b) as $i,
                2 => a.strict_sub(b as $u) as $i,
                3 => a.strict_sub_signed(b) as $i,
                4 => b.strict_mul(a as $i),
                5 => b.strict_div(a as $i),
                6 => b.strict_div_euclid(a as $i),
                7 => b.strict_rem(a as $i),
                8 => b.strict_rem_euclid(a as $i),
                9 => b.strict_neg(),
                10 => b.strict_shl(a as u32),
                11 => b.strict_shr(a as u32),
                12 => b.strict_pow(a as u32 % 5),
                13 => b.strict_add_unsigned(a),
                14 => b.strict_sub_unsigned(a),
                _ => b.strict_abs(),
            };
        }
    })*};
}

integers! {
    bytes_have_the_other_integer_methods u8 i8;
    words_have_the_other_integer_methods u32 i32;
}

differential! {
    floats_have_the_other_methods(a: f32, b: f32) {
        exact -> ([f32; 5], bool, bool) = (
            [a.abs_sub(b), if a == 0.0 { a } else { a.next_down() }, a.to_degrees(), a.to_radians(), f32::from_ne_bytes(b.to_ne_bytes())],
            a.is_sign_positive() || a.is_nan(),
            a.classify() == FpCategory::Normal && f32::from_le_bytes(b.to_be_bytes()).to_bits() > 7,
        );
        rounded -> [f32; 3] = [a.log(b), a.sin_cos().0, a.sin_cos().1].map(|x| (x * 7.0).round().abs());
        halves -> (u16, u16, bool, bool) = {
            let x = ka::f16::from_f64(f64::from(a) / 3.0);
            let bits = if x.is_nan() { 0 } else { ka::f16::from_be_bytes(x.to_le_bytes()).to_bits() };
            let clamped = if x.is_nan() { x } else { x.clamp(ka::f16::NEG_ONE, ka::f16::E) + x.signum() };
            (bits, if x.is_nan() { 0 } else { clamped.to_bits() }, x.is_normal(), x.classify() == FpCategory::Subnormal)
        };
    }

    characters_have_their_methods(a: u8, b: u16) {
        ascii -> ([bool; 11], [u8; 3]) = {
            let mut changed = [a, a];
            changed[0].make_ascii_uppercase();
            changed[1].make_ascii_lowercase();
            let a = a.wrapping_add(b as u8);
            (
                [a.is_ascii(), a.is_ascii_uppercase(), a.is_ascii_lowercase(), a.is_ascii_alphanumeric(), a.is_ascii_digit(),
                 a.is_ascii_hexdigit(), a.is_ascii_punctuation(), a.is_ascii_graphic(), a.is_ascii_whitespace(),
                 a.is_ascii_control(), a.eq_ignore_ascii_case(&(a ^ 32))],
                [changed[0], changed[1], (a as char).to_ascii_lowercase() as u8],
            )
        };
        unicode -> ([bool; 8], [usize; 3], Option<char>, [u16; 2]) = {
            let c = char::from_u32(u32::from(b) + 257 * u32::from(a)).unwrap_or('\u{2003}');
            let mut units = [0; 2];
            let written = c.encode_utf16(&mut units).len();
            (
                [c.is_digit(16), c.is_alphabetic(), c.is_lowercase(), c.is_uppercase(), c.is_whitespace(), c.is_alphanumeric(), c.is_control(), c.is_numeric()],
                [c.len_utf8(), c.len_utf16(), written],
                char::from_digit(a.into(), 36),
                units,
            )
        };
        trimmed -> [usize; 3] = {
            let text = [b' ', a, b'x', b as u8, b'\n'];
            [text.trim_ascii_start().len(), text.trim_ascii_end().len(), text.trim_ascii().len()]
        };
    }

    slices_have_their_methods(a: u8, b: u8) {
        ends -> ([u32; 7], [Option<u32>; 6]) = {
            let mut x = seven(a);
            let part = &mut x.as_mut_slice()[..usize::from(b % 8)];
            part.first_mut().into_iter().for_each(|first| *first += 1);
            part.last_mut().into_iter().for_each(|last| *last += 2);
            part.get_mut(3).into_iter().for_each(|item| *item += 3);
            if let Some((first, rest)) = part.split_first_mut() { *first += rest.len() as u32 }
            if let Some((last, rest)) = part.split_last_mut() { *last *= rest.len() as u32 }
            if let Some([first, second]) = part.first_chunk_mut() { *first ^= *second }
            if let Some([first, second]) = part.last_chunk_mut() { *first ^= *second }
            if let Some(([first], rest)) = part.split_first_chunk_mut() { *first += mix(rest) % 9 }
            if let Some((rest, [last])) = part.split_last_chunk_mut() { *last += mix(rest) % 9 }
            if let Some([.., last]) = part.as_mut_array::<3>() { *last = 0 }
            if let Some((left, right)) = part.split_at_mut_checked(2) { left[1] += right.len() as u32 }
            if let Ok([left, right]) = part.get_disjoint_mut([1, usize::from(a % 4)]) { std::mem::swap(left, right) }
            let found = [
                part.split_last().map(|(last, rest)| last ^ mix(rest)),
                part.first_chunk::<2>().zip(part.last_chunk::<3>()).map(|(first, last)| mix(first) ^ mix(last)),
                part.split_first_chunk::<2>().map(|(first, rest)| mix(first) ^ mix(rest)),
                part.split_last_chunk::<2>().map(|(rest, last)| mix(last) ^ mix(rest)),
                part.as_array::<2>().map(|pair| mix(pair.as_slice())),
                part.split_at_checked(3).map(|(left, right)| mix(left.split_at(1).1) ^ mix(right)),
            ];
            (x, found)
        };
        chunks -> [u32; 9] = {
            let x = seven(a);
            let (part, size) = (&x[..usize::from(b % 8)], usize::from(a % 4));
            [
                all(part.chunks_exact(size)), mix(part.chunks_exact(size).remainder()), all(part.rchunks(size)),
                all(part.rchunks_exact(size).rev()), mix(part.as_chunks::<2>().0.as_flattened()), mix(part.as_rchunks::<3>().0),
                all(part.array_windows::<2>().map(|pair| &pair[..])), all(part.chunk_by(|a, b| a <= b)), *x.each_ref()[size],
            ]
        };
        chunks_written -> [u32; 7] = {
            let mut x = seven(a);
            *x.each_mut()[2] += 1;
            let (part, size) = (&mut x[..usize::from(b % 8)], usize::from(a % 3 + 1));
            part.chunks_mut(size).for_each(bump);
            part.chunks_exact_mut(size).for_each(bump);
            part.rchunks_mut(size).for_each(bump);
            part.rchunks_exact_mut(size).for_each(bump);
            bump(part.as_chunks_mut::<2>().0.as_flattened_mut());
            bump(part.as_rchunks_mut::<3>().0);
            part.chunk_by_mut(|a, b| a <= b).for_each(bump);
            x
        };
        splits -> [u32; 5] = {
            let x = seven(a);
            let (part, most) = (&x[..usize::from(b % 8)], usize::from(b % 3));
            let is_cut = |x: &u32| x % 3 == 0;
            [all(part.split(is_cut)), all(part.rsplit(is_cut)), all(part.split_inclusive(is_cut)), all(part.splitn(most, is_cut)), all(part.rsplitn(most, is_cut))]
        };
        splits_written -> [u32; 7] = {
            let mut x = seven(a);
            let (part, is_cut) = (&mut x[..usize::from(b % 8)], |x: &u32| x % 3 == 0);
            part.split_mut(is_cut).for_each(bump);
            part.rsplit_mut(is_cut).for_each(bump);
            part.split_inclusive_mut(is_cut).for_each(bump);
            part.splitn_mut(2, is_cut).for_each(bump);
            part.rsplitn_mut(2, is_cut).for_each(bump);
            x
        };
        split_off -> ([u32; 7], [Option<u32>; 3]) = {
            let mut x = seven(a);
            let mut part = &mut x[..usize::from(b % 8)];
            part.split_off_mut(..2).into_iter().for_each(bump);
            part.split_off_first_mut().into_iter().for_each(|first| *first = 50);
            part.split_off_last_mut().into_iter().for_each(|last| *last = 60);
            let mut rest = &*part;
            let found = [rest.split_off_first().cloned(), rest.split_off(1..).map(mix), rest.split_off_last().copied()];
            (x, found)
        };
        affixes -> ([bool; 3], [Option<u32>; 2]) = {
            let (x, y) = (seven(a), seven(b));
            (
                [x.ends_with(&y[6..]), x[..2].is_sorted_by(|a, b| a > b), x[..3].is_sorted_by_key(|x| x / 4)],
                [x.strip_prefix(&y[..1]).map(mix), x.strip_suffix(&y[6..]).map(mix)],
            )
        };
        copies -> [[u32; 7]; 2] = {
            let (mut x, mut y, mut count) = (seven(a), seven(b), 0);
            x[..2].copy_from_slice(&y[5..]);
            y[1..3].clone_from_slice(&x[4..6]);
            x.copy_within(1..4, usize::from(b % 6));
            x[..2].swap_with_slice(&mut y[3..5]);
            y[5..].fill_with(|| { count += 1; count });
            [x, y]
        };
        sorts -> ([[u32; 4]; 4], [u32; 3], bool) = {
            let x: [u32; 4] = seven(a)[..4].try_into().unwrap();
            let mut sorted = [x; 4];
            sorted[0].sort_unstable();
            sorted[1].sort_unstable_by(|a, b| b.cmp(a));
            sorted[2].sort_unstable_by_key(|x| x ^ 5);
            sorted[3].sort_by(|a, b| (a % 3).cmp(&(b % 3)));
            let (mut y, n) = (x, usize::from(b % 5));
            let picked = [*y.select_nth_unstable(n).1, *y.select_nth_unstable_by(n, |a, b| b.cmp(a)).1, *y.select_nth_unstable_by_key(n, |x| x ^ 5).1];
            (sorted, picked, sorted[0].binary_search_by_key(&u32::from(b), |x| x * 2).is_ok())
        };
    }

    enums_have_their_methods(a: Option<u8>, b: Option<u8>) {
        options -> ([Option<u8>; 6], [u8; 4], bool) = {
            let (mut x, mut y) = (a, b);
            x.as_mut_slice().fill(b.as_slice().len() as u8);
            x.as_mut().as_deref_mut().into_iter().for_each(|x| *x ^= 4);
            let taken = y.take_if(|y| *y > 2);
            let values = [a.map_or_else(|| 9, |a| a / 2), *{ a }.insert(3), *{ a }.get_or_insert_default(), *{ b }.get_or_insert_with(|| 8)];
            ([x, taken, y.replace(1), a.and(b), a.or_else(|| b), a.zip(b).unzip().1.as_ref().as_deref().cloned()], values, a.is_none_or(|a| a > 2))
        };
        results -> ([Result<u8, u8>; 4], [bool; 3], [u8; 2], Option<Result<u8, u8>>) = {
            let (mut x, y, mut seen) = (a.ok_or_else(|| 5), b.ok_or(6), 0);
            x.as_mut().into_iter().for_each(|x| *x ^= 1);
            (
                [x.and(y), x.or_else(|_| y), x.inspect_err(|error| seen = *error), x.as_ref().cloned().map_err(|error| *error)],
                [x.is_ok_and(|x| x > 2), x.is_err(), y.is_ok()],
                [x.map_or_else(|error| error, |x| x / 3) ^ seen, if b.is_some() && a.is_some() { 0 } else { y.unwrap_err() }],
                Some(x).transpose().transpose(),
            )
        };
    }

    results_have_their_queries(a: Option<u8>, b: u8) {
        errors -> (Option<u8>, bool, u8) = (a.ok_or(b).err(), a.ok_or(b).is_err_and(|b| b > 2), a.ok_or(b).map_or(b, |a| a / 2));
        expected -> u8 = a.ok_or(b).expect_err("a value");
    }

    iterators_have_their_methods(a: u8, b: u8) {
        by_length -> (bool, u32) = {
            let mut items = 0..u32::from(a % 6);
            (items.by_ref().eq(0..u32::from(b % 6)), items.start)
        };
        zipped_after_a_peek -> Option<u8> = {
            let mut items = (0..a % 9).peekable();
            items.peek();
            items.by_ref().zip(0..b % 4).for_each(|_| {});
            items.next()
        };
        comparisons -> ([bool; 3], Option<()>) = {
            let (x, y) = (seven(a), seven(b));
            ([x.iter().eq(&y), x.iter().ne(&y[..3]), x.iter().ge(&y)], x.iter().try_for_each(|&x| (x != u32::from(b)).then_some(())))
        };
        folds -> ([Option<u32>; 5], [u32; 4]) = {
            let x = seven(a);
            let part = || x[..usize::from(b % 8)].iter().cloned();
            let digits = |sum: u32, x: u32| (x != 4).then(|| sum * 3 + x);
            (
                [part().try_fold(0, digits), part().try_rfold(0, digits), part().find_map(|x| x.checked_sub(9)), part().min_by_key(|x| x % 4), part().rfind(|x| x % 2 == 0)],
                [part().rfold(0, |sum, x| sum * 3 + x), part().product(), part().cycle().take(9).sum(), part().skip(2).size_hint().1.unwrap() as u32],
            )
        };
        orders -> ([bool; 5], (u8, u8)) = {
            let (x, y) = (seven(a), seven(b));
            let part = || x[..usize::from(b % 8)].iter();
            ([part().lt(&y), part().le(&y), part().gt(&y), part().is_sorted_by(|a, b| a >= b), part().is_sorted_by_key(|x| *x / 8)], (a..=b).into_inner())
        };
    }
}

#[ka::device]
fn seven(seed: u8) -> [u32; 7] {
    std::array::from_fn(|index| (u32::from(seed) + 3) * (index as u32 * 5 + 1) % 13)
}

#[ka::device]
fn mix(items: &[u32]) -> u32 {
    items.iter().fold(1, |sum, item| sum.wrapping_mul(31).wrapping_add(*item))
}

#[ka::device]
fn all<'a>(parts: impl Iterator<Item = &'a [u32]>) -> u32 {
    parts.fold(1, |sum, part| sum.wrapping_mul(77).wrapping_add(mix(part)))
}

#[ka::device]
fn bump(part: &mut [u32]) {
    let len = part.len() as u32;
    part.iter_mut().for_each(|item| *item = *item * 2 + len);
}
