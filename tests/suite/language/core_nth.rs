//! Where `core`'s `nth` and `fold` differ from repeated calls of `next`.

use super::core_log::{Flicker, Log, take_turns};

/// Takes items by `nth`, whether or not one is `None`.
#[ka::device]
fn leap(mut items: impl Iterator<Item = u32>, lengths: u8) -> Log {
    let mut log = Log::new();
    let mut rest = usize::from(lengths) | 0xd00;
    while rest > 0 {
        log.see(items.nth(rest & 3));
        rest >>= 2;
    }
    log
}

#[ka::device]
fn mix((index, item): (usize, u32)) -> u32 {
    item + 256 * index as u32
}

differential! {
    long_sources(a: u32, b: u32) {
        indices_past_32_bits -> Option<(usize, u64)> = {
            let mut items = (0..u64::MAX).enumerate();
            items.nth(a as usize);
            items.nth(b as usize)
        };
        ends_of_ranges -> ([Option<u64>; 4], [usize; 3]) = {
            let [low, high] = [a, b].map(|end| u64::from(end) << 20);
            let ends = [(low..high).last(), (low..high).min(), (low..high).max(), (low..=high).last()];
            (ends, [(low..high).count(), (low..=high).count(), (a as i32..b as i32).count()])
        };
        leaps_of_open_ranges -> [Option<u64>; 3] = {
            let n = a as usize;
            [(u64::from(b)..).nth(n), (u64::from(b)..).skip(n).find(|v| v % 3 == 0), (0..).step_by(n | 1).nth(2)]
        };
        open_ranges_overflow -> (Option<i8>, Option<u32>) = ((b as i8..).nth(a as usize % 300), (b..).nth(a as usize));
        leaps_from_the_back -> (Option<u64>, u64) = {
            let mut range = u64::from(b)..u64::MAX;
            (range.nth_back(a as usize), range.end)
        };
        skips_past_32_bits -> Option<(usize, u64)> = (0..u64::MAX).enumerate().skip(a as usize).skip(b as usize).next();
    }
    nth_and_fold(a: u8, b: u8) {
        backward_ranges -> [(u8, u8); 7] = {
            let mut ranges = [a..b, a..b, a..b, a..b, a..b, a..b, a..b];
            let n = usize::from(b % 3);
            ranges[0].nth(n);
            ranges[1].nth_back(n);
            ranges[2].by_ref().skip(n).next();
            ranges[3].by_ref().step_by(n + 1).next();
            ranges[4].by_ref().step_by(n + 1).count();
            ranges[5].by_ref().take(2).enumerate().nth(n);
            ranges[6].by_ref().map(|v| v / 2).nth(n);
            ranges.map(|range| (range.start, range.end))
        };
        short_sources -> Log = {
            let mut log = Log::new();
            let len = u32::from(a % 5);
            let n = usize::from(b % 7);
            (0..len).map(|v| log.pass(v)).skip(n).take(2).count();
            (0..len).map(|v| log.pass(v)).skip(n).enumerate().take(3).map(mix).last();
            (0..len).map(|v| log.pass(v)).skip(n).take(3).skip(usize::from(b & 1)).fold(0, |sum, v| sum + v);
            (0..len).map(|v| log.pass(v)).skip(n).take(2).any(|v| v > 2);
            log
        };
        spent_takes -> [usize; 3] = {
            let mut ranges = [0..a, 0..a, 0..a];
            let n = usize::from(b % 3);
            ranges[0].by_ref().take(n).rev().step_by(2).next();
            ranges[1].by_ref().take(n).rev().step_by(2).count();
            ranges[2].by_ref().take(n).rev().step_by(2).any(|v| v == 1);
            ranges.map(|range| range.len())
        };
        resumed_nth -> [Log; 7] = {
            let n = usize::from(a % 3) + 1;
            [
                leap(Flicker(a).step_by(n), b),
                leap(Flicker(a).take(9 + n), b),
                { let mut items = Flicker(a).enumerate(); items.nth(n); take_turns(items.map(mix)) },
                leap(Flicker(a).take(12).skip(n).step_by(2), b),
                leap(Flicker(a).step_by(n).fuse().peekable(), b),
                take_turns(Flicker(a).enumerate().step_by(n).map(mix)),
                take_turns(Flicker(a).step_by(n).skip(usize::from(b % 3))),
            ]
        };
        resumed_fold -> [u32; 3] = {
            let n = usize::from(b % 4);
            [
                Flicker(a).step_by(2).skip(n).take(20).sum(),
                Flicker(a).step_by(2).step_by(n + 1).take(20).sum(),
                Flicker(a).take(9).enumerate().skip(n).map(mix).find(|v| v % 3 == 0).unwrap_or(1),
            ]
        };
    }
}
