//! Iterators against `core`'s: the items, and also which closures run, how often and in what order.

use super::core_log::{Flicker, Log, take_turns};

differential! {
    iterators_after_none(a: u8, b: u8) {
        map_while_then_skip -> [u32; 3] = {
            let data = [1, u32::from(a & 1), 5, 7, u32::from(b & 1), 9];
            let positive = |&v: &u32| (v > 0).then_some(v);
            [
                data.iter().map_while(positive).skip(2).sum(),
                data.iter().map_while(positive).step_by(2).sum(),
                data.iter().map_while(positive).nth(3).unwrap_or(99),
            ]
        };
        unfused -> [Log; 8] = {
            let n = usize::from(b % 4);
            [
                take_turns(Flicker(a).skip(n)),
                take_turns(Flicker(a).step_by(n + 1)),
                take_turns(Flicker(a).filter(|v| v % 3 != 0).take(n + 2)),
                take_turns(Flicker(a).chain(Flicker(b))),
                take_turns(Flicker(a).take_while(|v| v % 5 != 0)),
                take_turns(Flicker(a).skip_while(|v| v % 3 != 0).fuse()),
                take_turns(Flicker(a).zip(Flicker(b).skip(1)).enumerate().map(|(i, (x, y))| x + 3 * y + i as u32)),
                take_turns(Flicker(a).flat_map(|v| Flicker(v as u8))),
            ]
        };
        marked_as_fused -> [u8; 4] = {
            let mut ranges = [0..a, 0..a, 0..a, 0..a];
            let n = b % 3;
            take_turns(ranges[0].by_ref().zip(0..n).fuse().map(|(x, _)| x.into()));
            take_turns(ranges[1].by_ref().zip(0..n).flat_map(|(_, y)| 0..u32::from(y)));
            take_turns(ranges[2].by_ref().zip((0..n).step_by(2)).fuse().map(|(x, _)| x.into()));
            take_turns(ranges[3].by_ref().zip(0..n).map(|(x, _)| x.into()).chain(0..2));
            ranges.map(|range| range.start)
        };
        peeking -> (Log, Option<u32>) = {
            let mut log = Log::new();
            let mut items = Flicker(a).scan(0, |sum, v| { *sum += v; (*sum % 7 != 0).then_some(*sum) }).peekable();
            for turn in 0..6 {
                log.see(if b >> turn & 1 == 1 { items.peek().copied() } else { items.next_if(|v| v % 2 == 0) });
                log.see(if turn % 2 == 0 { items.next() } else { None });
            }
            (log, items.last())
        };
    }

    iterators_are_lazy(a: u8, b: u8) {
        skipping_waits -> (Log, [Option<u8>; 3]) = {
            let mut log = Log::new();
            let mut range = 0..a % 9;
            let _ = range.by_ref().skip(2);
            let untouched = range.next();
            let _ = range.by_ref().step_by(3).next();
            let _ = (0..5).map(|v| log.pass(v)).skip(3);
            (log, [untouched, range.by_ref().skip(usize::from(b % 3)).next(), range.next()])
        };
        // These have a known length, so they are unrolled. The last `next` has effects too.
        last_next -> Log = {
            let mut log = Log::new();
            for _ in (0..4).map(|v| log.pass(v + u32::from(a))).step_by(2) {}
            for _ in (0..3).map(|v| log.pass(v)).skip(5) {}
            for _ in (0..4).inspect(|&v| log.note(v)).zip(0..2) {}
            #[unroll]
            for _ in (0..=5).map(|v| log.pass(v)).zip([1, 2]) {}
            log
        };
        borrowed_zip -> [u8; 4] = {
            let short = &[1u8, 2, 3][..usize::from(b & 3)];
            let mut ranges = [0..a, 0..a, 0..a, 0..a];
            ranges[0].by_ref().zip(short).for_each(drop);
            ranges[1].by_ref().rev().zip(short).map(|(x, y)| x ^ y).last();
            for _ in ranges[2].by_ref().zip(short) {}
            ranges[3].by_ref().zip(short).any(|(x, _)| x > 9);
            ranges.map(|range| range.end - range.start)
        };
        zip_backwards_without_pairs -> Log = {
            let mut log = Log::new();
            let short = &[1u32, 2, 3][..usize::from(a & 3)];
            let n = u32::from(b % 5);
            (0..n).map(|v| log.pass(v)).zip(short).next_back();
            for _ in short.iter().zip((0..n).map(|v| log.pass(v))).rev() {}
            (0..n).map(|v| log.pass(v)).zip(short.iter().rev()).next_back();
            let mut pairs = (0..n).map(|v| log.pass(v)).zip(short);
            pairs.next();
            pairs.next_back();
            pairs.next_back();
            log
        };
        zip_asks_as_core_does -> Log = {
            let data = [3, 1, 4, 1, 5];
            let short = &data[..usize::from(b % 6)];
            let n = u32::from(a % 7);
            let mut log = Log::new();
            for _ in (0..n).map(|v| log.pass(v)).zip(short) {}
            for _ in (0..n).map(|v| log.pass(v)).zip(short.iter().rev()) {}
            (0..n).map(|v| log.pass(v)).zip(short.iter().rev()).for_each(drop);
            (0..n).map(|v| log.pass(v)).zip(short.iter().filter(|&&v| v > 1)).for_each(drop);
            for _ in short.iter().zip((0..n).map(|v| log.pass(v)).skip(2)) {}
            log
        };
        consumers -> (Log, [Option<u32>; 6], usize) = {
            let mut log = Log::new();
            let mut items = (0..u32::from(a % 16) + 6).map(|v| v * 7 % 5);
            let wanted = u32::from(b % 5);
            let found = [
                items.nth(usize::from(b % 3)),
                items.position(|v| log.pass(v) == wanted).map(|i| i as u32),
                items.rposition(|v| log.pass(v) == wanted).map(|i| i as u32),
                items.clone().enumerate().max_by_key(|&(_, v)| log.pass(v)).map(|(i, _)| i as u32),
                items.clone().enumerate().min_by(|x, y| log.pass(x.1).cmp(&log.pass(y.1))).map(|(i, _)| i as u32),
                items.clone().map(|v| log.pass(v)).last(),
            ];
            let count = items.map(|v| log.pass(v)).count();
            (log, found, count)
        };
    }

    iterators_from_both_ends(a: u8, b: u8) {
        with_effects -> [Log; 2] = {
            let n = u32::from(a % 11);
            let k = usize::from(a % 4);
            let mut calls = Log::new();
            let mut seen = Log::new();
            seen.both_ends((0..n).map(|v| calls.pass(v)).skip(k), b);
            seen.both_ends((0..n).map(|v| calls.pass(v)).step_by(k + 1), b);
            seen.both_ends((0..n).map(|v| calls.pass(v)).take(k + 1).enumerate().map(|(i, v)| v * 9 + i as u32), b);
            seen.both_ends((0..n).inspect(|&v| calls.note(v)).zip((0..5).map(|v| v * 9)).map(|(x, y)| x + y), b);
            seen.both_ends((0..n).filter(|&v| calls.pass(v) % 3 != 0).chain(7..9), b);
            seen.both_ends((0..n).flat_map(|v| 0..calls.pass(v) % 3), b);
            [calls, seen]
        };
        past_the_end_of_a_take -> (Log, [usize; 3]) = {
            let count = usize::from(a % 3);
            let index = usize::from(b % 4);
            let mut log = Log::new();
            let mut ranges = [0..5, 0..5, 0..5];
            log.see(ranges[0].by_ref().take(count).enumerate().nth_back(index).map(|pair| pair.1));
            log.see(ranges[1].by_ref().take(count).rev().skip(index).next());
            log.see(ranges[2].by_ref().take(count).map(|v| v + 1).nth_back(index));
            (0..4).map(|v| log.pass(v)).take(count).rev().nth(index);
            (log, ranges.map(|range| range.len()))
        };
        by_arithmetic -> (Log, [Option<u32>; 3]) = {
            let data = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3];
            let slice = &data[..usize::from(a % 11)];
            let k = usize::from(a % 4);
            let mut seen = Log::new();
            seen.both_ends(slice.iter().copied().enumerate().skip(k).step_by(2).map(|(i, v)| v * 16 + i as u32), b);
            seen.both_ends(slice.iter().zip(2..9).take(6).rev().skip(k).map(|(x, y)| x * 16 + y), b);
            seen.both_ends(slice.chunks(3).step_by(k + 1).skip(1).map(|chunk| chunk[0]), b);
            seen.both_ends(slice.iter().copied().step_by(2).step_by(k + 1), b);
            let mut peeking = slice.iter().copied().peekable();
            let first = peeking.peek().copied();
            seen.both_ends(peeking, b);
            let mut rest = slice.iter().copied();
            (seen, [first, rest.nth_back(k), rest.last()])
        };
    }

    long_chains(a: u8, b: u8) {
        filters_and_steps -> u32 = {
            let keep = |v: &u32| (v + u32::from(b)) % 11 != 0;
            let half = (0..2000 + u32::from(a)).filter(keep).step_by(2).filter(keep).step_by(2).filter(keep).step_by(2);
            let rest = half.filter(keep).step_by(2).filter(keep).step_by(2).filter(keep).step_by(2);
            rest.filter(keep).step_by(2).filter(keep).step_by(2).sum()
        };
        nested_flat_maps -> u32 = {
            let outer = (0..u32::from(a % 7)).flat_map(|v| 0..v).flat_map(|v| (0..=v).flat_map(move |w| w..v + 1));
            outer.flat_map(|v| u8::try_from(v * u32::from(b))).fold(0u32, |hash, v| hash.wrapping_mul(31) ^ u32::from(v))
        };
        flattened_arrays -> u32 = {
            let pairs = (0..u32::from(a % 5)).flat_map(|v| [v, b.into()]);
            pairs.chain([[1, 2], [3, a.into()]].into_iter().flatten().rev()).fold(0, |hash, v| (hash * 3 + v) % 9973)
        };
        whole_ranges -> (u32, usize) = {
            let mut found = (0, 0);
            for i in 0..=u32::MAX {
                found.0 = i;
                if i == u32::from(a) { break; }
            }
            for i in 0..=usize::MAX {
                found.1 = i;
                if i == usize::from(b) { break; }
            }
            found
        };
    }
}
