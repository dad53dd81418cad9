//! Control flow, patterns and iterators.

use super::functions::{Pair, Token, token};

differential! {
    branches(a: i8, b: i8) {
        literal_arms -> i32 = if a > 0 { 10 } else { 20 };
        else_if -> i8 = if a < b { -1 } else if a == b { 0 } else { 1 };
        short_circuit -> (bool, bool, u32) = {
            let mut n = 0;
            let p = a > 0 && {
                n += 1;
                b > 0
            };
            let q = a > 1 || {
                n += 10;
                b > 1
            };
            (p, q, n)
        };
        guarded_index -> bool = { let (v, i) = ([4, 4, 9], a.rem_euclid(3) as usize); i == 0 || v[i - 1] != v[i] };
        shadowing -> i16 = {
            let a = i16::from(a);
            let a = {
                let a = a * 2;
                a + 1
            };
            a + i16::from(b)
        };
        evaluation_order -> (i32, [i32; 3]) = {
            let mut n = 1;
            let mut v = [0; 3];
            v[{
                n += 1;
                1
            }] = {
                n *= 5;
                n
            };
            let x = n + {
                n = 100;
                n
            };
            (x, v)
        };
        field_order -> (i32, i32) = {
            let mut n = 0;
            let p = Pair {
                second: {
                    n += 1;
                    n
                },
                first: {
                    n *= 7;
                    n
                },
            };
            (p.first, p.second)
        };
        deferred -> i8 = {
            let x;
            if a > b {
                x = a
            } else {
                x = b
            }
            x
        };
        early_return -> i16 = {
            if a < 0 {
                return 0;
            }
            if b < 0 {
                return 1;
            }
            i16::from(a) + 100
        };
        labelled_block -> i8 = 'found: {
            if a > 3 {
                if b > 3 {
                    break 'found 1;
                }
            }
            if b < 0 {
                break 'found 2;
            }
            3
        };
        question -> Option<i8> = Some(a.checked_add(b)?.checked_mul(2)? / 2);
        question_result -> Result<i8, bool> = Ok(a.checked_sub(b).ok_or(a < 0)? / 2);
        let_else -> i8 = {
            let Some(sum) = a.checked_add(b) else { return -1 };
            sum
        };
        let_chain -> i8 = if let Some(s) = a.checked_add(b) && s > 0 && let Some(t) = s.checked_mul(3) { t } else { 0 };
        swapped -> (i8, i8) = {
            let mut x = a;
            let mut y = b;
            (x, y) = (y, x);
            [x, _] = [x / 2, y];
            (x, y)
        };
        assertions -> i8 = {
            assert!(a != 3);
            assert_ne!(a, b, "{a}");
            debug_assert_eq!(a & 0, 0);
            if b == 7 {
                unreachable!()
            }
            a
        };
    }
    patterns(a: u8, b: u8) {
        ranges -> u8 = match a { 0 => 1, 1 | 2 => 2, 3..7 => 3, 7..=33 => 4, u8::MAX => 5, 128.. => 6, _ => 7 };
        guards -> u8 = match (a, b) { (x, y) if x == y => 0, (0, y) | (y, 0) => y, (x @ 1..=3, _) => x, _ => 9 };
        or_with_guard -> u8 = match (a, b) { (x, _) | (_, x) if x > 100 => x, _ => 0 };
        nested_or -> u8 = match (a.checked_sub(b), b) { (Some(x @ (1 | 2)), 0..9) | (None, x) => x, _ => 77 };
        variants -> i32 = match token(a, b) {
            Token::End => -1,
            Token::Number(n @ ..5) => n.into(),
            Token::Number(_) => 5,
            Token::Span { from, to: 0 } => from.into(),
            Token::Span { to, .. } => to.into(),
        };
        renamed -> bool = {
            use Token::{End as Nothing, Number as Span};
            matches!(token(a, b), Span(_) | Nothing) && Span(1) == Token::Number(1)
        };
        binding_modes -> (u8, u8) = {
            let mut p = (a, Some(b));
            if let (x, Some(y)) = &mut p {
                *x /= 2;
                *y = *x;
            }
            let (ref x, y) = p;
            (*x, y.unwrap())
        };
        references -> u8 = {
            let r = &&(a, b);
            let &&(x, _) = r;
            match &Some(&b) {
                Some(0) => x,
                Some(y) => **y,
                None => 0,
            }
        };
        slices -> u8 = match &[a, b, 3, 4][..usize::from(a % 5)] {
            [] => 0,
            [x] => *x,
            [0, ..] => 1,
            [first, middle @ .., last] => first ^ last ^ middle.len() as u8,
        };
        arrays -> [u8; 2] = {
            let [_, rest @ ..] = [1, a, b];
            rest
        };
        tuple_rest -> u8 = {
            let (x, .., y) = (a, 1, 2, b);
            x ^ y
        };
        characters -> u8 = match a as char { 'a'..='z' => 1, '!' => 2, _ => b };
    }
    loops(a: u8, b: u8) {
        halving -> u32 = {
            let mut n = 64 / 2;
            let mut passes = 0;
            while n > 0 {
                n /= 2;
                passes += 1;
            }
            passes
        };
        euclid -> u8 = {
            let mut x = a;
            let mut y = b;
            while y != 0 {
                (x, y) = (y, x % y);
            }
            x
        };
        loop_value -> u32 = {
            let mut n = u32::from(a);
            loop {
                n = n * 3 + 1;
                if n > 1000 {
                    break n % 97;
                }
            }
        };
        labels -> u32 = {
            let mut n = 0;
            'rows: for i in 0..a % 9 {
                for j in 0..b % 9 {
                    if j > i {
                        continue 'rows;
                    }
                    if n > 40 {
                        break 'rows;
                    }
                    n += u32::from(i ^ j) + 1;
                }
                n += 2;
            }
            n
        };
        return_from_loops -> Option<(u8, u8)> = {
            for i in 1..12 {
                for j in i..a % 16 {
                    if i * j == b {
                        return Some((i, j));
                    }
                }
            }
            None
        };
        while_let -> u8 = {
            let mut left = a;
            let mut n = 0;
            while let Some(next) = left.checked_sub(b.max(9)) {
                left = next;
                n += 1;
            }
            n
        };
        inclusive -> (u32, u32) =
            ((a..=b).map(u32::from).sum(), (a..=b).rev().fold(0u32, |h, x| h.wrapping_mul(31) ^ u32::from(x)));
        steps -> (usize, Option<u8>, Option<u8>) =
            ((0..a).step_by(b.into()).count(), (0..=a).step_by(7).rev().nth(1), (a..200).rev().step_by(9).last());
        enumerate_zip -> usize =
            [a, b, 5].iter().zip(&[2u8, 3, 4, 9]).enumerate().rev().map(|(i, (x, y))| i * usize::from(x ^ y)).sum();
        take_skip -> (Option<u8>, Option<u8>, usize) =
            ((0..a).skip(b.into()).next(), (0..a).take(b.into()).next_back(), (a..).take(0).count() + (0..a).len());
        filters -> (usize, Option<u8>) = (
            (0..a).filter(|x| x % 3 == b % 3).count(),
            (0..a).filter_map(|x| x.checked_sub(b)).rev().find(|x| x % 5 == 2),
        );
        whiles -> u32 = (0..a % 50)
            .skip_while(|&x| x < b)
            .take_while(|x| x % 11 != 10)
            .chain([1, 2])
            .scan(0, |s, x| {
                *s += u32::from(x);
                Some(*s)
            })
            .sum();
        flat -> u32 = (0..a % 6)
            .flat_map(|i| (0..i).map(move |j| u32::from(i + j)))
            .chain([Some(3), None].into_iter().flatten())
            .sum();
        searches -> (bool, bool, Option<usize>, Option<usize>) = {
            let v = [3, a, 7, b];
            (
                v.iter().any(|&x| x == 0),
                v.iter().all(|x| *x > 2),
                v.iter().position(|&x| x == 7),
                v.iter().rposition(|&x| x == 3),
            )
        };
        extrema -> (Option<u8>, Option<(usize, u8)>, Option<u8>) = {
            let v = [3, a, 7, b];
            (v.iter().copied().min(), v.into_iter().enumerate().max_by_key(|p| p.1), v.into_iter().reduce(|x, y| x ^ y))
        };
        mutation -> [u8; 4] = {
            let mut v = [a, b, 1, 2];
            for x in &mut v[1..] {
                *x = x.wrapping_mul(3);
            }
            v.swap(0, usize::from(b % 4));
            v[2..].reverse();
            v
        };
        chunks -> (u32, usize) = {
            let v = [a, b, 3, 4, 5, 6, 7];
            (
                v.chunks(usize::from(b % 4)).map(|c| u32::from(c[0]) * c.len() as u32).sum(),
                v.windows(2).filter(|w| w[0] < w[1]).count(),
            )
        };
        sorted -> ([u8; 5], Result<usize, usize>) = {
            let mut v = [a, 9, b, 200, 3];
            v.sort();
            (v, v.binary_search(&7).map(|_| 0))
        };
        stack -> u32 = {
            let mut stack = [0u8; 32];
            let mut top = 1;
            let mut seen = 0;
            stack[0] = a % 64;
            while top > 0 {
                top -= 1;
                let n = stack[top];
                seen += 1;
                if n > 1 {
                    stack[top] = n / 2;
                    stack[top + 1] = n / 3;
                    top += 2;
                }
            }
            seen
        };
        large_array -> u32 = {
            let mut v = [None; 100];
            v[usize::from(a)] = Some(b);
            v.iter().flatten().map(|&x| u32::from(x)).sum()
        };
        grid -> u8 = {
            let mut g = [[0u8; 3]; 12];
            g[usize::from(a % 12)][usize::from(b % 3)] = 5;
            g[7][1] + g[usize::from(b % 12)][0]
        };
        unrolled -> u32 = {
            let mut n = 0;
            let mut it = 0..a % 20;
            for x in it.by_ref() {
                if x == b {
                    break;
                }
                n += 1;
            }
            n * 100 + it.count() as u32
        };
    }
    options(a: Option<i32>, b: Option<bool>) {
        combinators -> (Option<i32>, Option<bool>, i32, Option<(i32, bool)>) = (
            a.map(|x| x / 2).filter(|x| x % 2 == 0).or(Some(9)),
            a.and_then(|x| b.map(|y| y && x > 0)),
            a.unwrap_or_default(),
            a.zip(b),
        );
        queries -> [bool; 4] = [a.is_none(), b.is_some_and(|x| x), a == Some(3), b < Some(true)];
        unwrapping -> i32 = if b.expect("a flag") { a.unwrap() } else { a.unwrap_or_else(|| -1) };
        in_place -> (Option<i32>, Option<i32>, i32) = {
            let mut x = a;
            let old = x.take();
            let y = *x.get_or_insert(4);
            (old, x.xor(a), y)
        };
        nested -> Option<Option<bool>> = a.map(|x| (x > 0).then_some(b).flatten());
        constructor_as_function -> Option<Option<i32>> = a.map(Some);
    }
}
