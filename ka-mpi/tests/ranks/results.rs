//! Each method against plain Rust on the whole input, for every way to cut it.

use std::cmp::Reverse;

use ka::Result;
use ka::prelude::*;
use ka_mpi::{Distributed, traffic};

use crate::common::{Test, World, assert_holds, inputs, random};

pub const TESTS: &[Test] = &[
    ("reductions_and_scans_keep_their_order", reductions_and_scans),
    ("filters_and_runs_cross_ranks", filters_and_runs),
    ("counts_and_the_greatest_are_on_every_rank", counts),
    ("sorts_are_stable_and_keep_each_length", sorts),
    ("a_sort_sends_little_and_holds_little", costs),
    ("rows_move_and_have_halos", movement),
    ("a_long_piece_goes_in_several_messages", long_pieces),
];

/// Gives `check` each input, cut in each way.
fn for_each_case(world: &World, check: impl Fn(&[u32], Distributed<u32>) -> Result<()>) -> Result<()> {
    inputs().iter().try_for_each(|whole| {
        world.cuts(whole.len()).into_iter().try_for_each(|own| check(whole, world.share(whole, own)?))
    })
}

/// Composes affine maps, which does not commute.
#[device]
fn compose((a, b): (u32, u32), (c, d): (u32, u32)) -> (u32, u32) {
    (a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d))
}

fn running<T: Copy>(values: impl Iterator<Item = T>, combine: impl Fn(T, T) -> T) -> Vec<T> {
    let mut total = None;
    values.map(|value| *total.insert(total.map_or(value, |total| combine(total, value)))).collect()
}

fn reductions_and_scans(world: &World) -> Result<()> {
    for_each_case(world, |whole, x| {
        let words = || whole.iter().copied();
        assert_eq!(x.sum()?, words().fold(0, u32::wrapping_add));
        assert_eq!(x.product()?, words().fold(1, u32::wrapping_mul));
        assert_eq!((x.min()?, x.max()?), (words().min(), words().max()));
        assert_eq!(x.argmin()?, (0..whole.len()).min_by_key(|&index| whole[index]));
        assert_eq!(x.argmax()?, (0..whole.len()).min_by_key(|&index| Reverse(whole[index])));
        let is_five = || op!(|x| x == 5);
        let fives = words().filter(|&x| x == 5).count();
        assert_eq!(
            (x.count(is_five())?, x.any(is_five())?, x.all(is_five())?),
            (fives, fives > 0, fives == whole.len())
        );
        assert_holds(&x.cumsum()?, &running(words(), u32::wrapping_add));

        let maps = x.map(op!(|x| (x | 1, x)));
        let on_host = || words().map(|x| (x | 1, x));
        let op = || op!(|f, g| compose(f, g));
        assert_eq!(maps.reduce(op())?, on_host().reduce(compose));
        assert_eq!(maps.reduce_from((3, 4), op())?, on_host().fold((3, 4), compose));
        assert_holds(&maps.scan(op())?, &running(on_host(), compose));
        assert_holds(
            &maps.exclusive_scan((3, 4), op())?,
            &running([(3, 4)].into_iter().chain(on_host()), compose)[..whole.len()],
        );
        Ok(())
    })
}

fn filters_and_runs(world: &World) -> Result<()> {
    for_each_case(world, |whole, x| {
        assert_holds(
            &x.filter(op!(|x| x % 3 == 1))?,
            &whole.iter().copied().filter(|x| x % 3 == 1).collect::<Vec<_>>(),
        );
        let runs: Vec<_> = whole.chunk_by(|a, b| a / 2 == b / 2).collect();
        let firsts: Vec<_> = runs.iter().map(|run| run[0] / 2).collect();
        let halves = x.map(op!(|x| x / 2));
        assert_holds(&halves.dedup()?, &firsts);
        let (keys, totals) = halves.reduce_by_key(&x.map(op!(|x| (x | 1, x))), op!(|f, g| compose(f, g)))?;
        assert_holds(&keys, &firsts);
        assert_holds(
            &totals,
            &runs.iter().filter_map(|run| run.iter().map(|&x| (x | 1, x)).reduce(compose)).collect::<Vec<_>>(),
        );
        Ok(())
    })
}

fn counts(world: &World) -> Result<()> {
    for_each_case(world, |whole, x| {
        let expected: Vec<_> = (0..10).map(|bin| whole.iter().filter(|&&x| x / 100 == bin).count() as u32).collect();
        assert_eq!(x.histogram(0..=999, 10)?.to_vec()?, expected);
        let mut wide = Array::<u64>::zeros(&world.device, 10)?;
        x.histogram_into(0..=999, &mut wide)?;
        assert!(wide.to_vec()?.into_iter().eq(expected.iter().map(|&count| count.into())));
        let mut order: Vec<u32> = (0..whole.len() as u32).collect();
        order.sort_by_key(|&index| Reverse(whole[index as usize]));
        for k in [0, whole.len().min(2), whole.len() / 2] {
            let (values, indices) = x.top_k(k)?;
            assert_eq!(indices.to_vec()?, order[..k]);
            assert!(values.to_vec()?.into_iter().eq(order[..k].iter().map(|&index| whole[index as usize])));
        }
        Ok(())
    })
}

/// It has padding and a tag, so its bytes are not the host's.
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Record {
    key: Option<u8>,
    index: u32,
}

fn sorts(world: &World) -> Result<()> {
    for_each_case(world, |whole, mut x| {
        let own = x.offset()..x.offset() + x.local().len();
        let indices: Vec<u32> = (0..whole.len() as u32).collect();
        let records: Vec<_> =
            indices.iter().map(|&index| Record { key: u8::try_from(whole[index as usize]).ok(), index }).collect();
        let mut by_comparator = world.share(&records, own.clone())?;
        let mut by_key = by_comparator.collect()?;
        let mut expected = records;
        by_key.sort_by_key(op!(|record: Record| record.key))?;
        expected.sort_by_key(|record| record.key);
        assert_holds(&by_key, &expected);
        by_comparator.sort_by(op!(|a, b| b.key.cmp(&a.key)))?;
        expected.sort_by_key(|record| Reverse(record.key));
        assert_holds(&by_comparator, &expected);

        let mut keys = x.collect()?;
        let mut values = world.share(&indices, own.clone())?;
        keys.sort_pairs(&mut values)?;
        x.sort()?;
        let mut order = indices;
        order.sort_by_key(|&index| whole[index as usize]);
        assert_holds(&values, &order);
        for sorted in [keys, x] {
            assert_holds(&sorted, &order.iter().map(|&index| whole[index as usize]).collect::<Vec<_>>());
            assert_eq!((sorted.offset(), sorted.local().len()), (own.start, own.len()));
        }
        Ok(())
    })
}

/// Falling keys move nearly every element.
fn costs(world: &World) -> Result<()> {
    const PIECE: usize = 1 << 18;
    let len = PIECE * world.size;
    for mut whole in [random(len, 2), (0..len as u32).rev().collect()] {
        let device = Device::select("cpu")?;
        let piece = Array::from_slice(&device, &whole[world.cuts(len)[0].clone()])?;
        let mut x = Distributed::new(&world.communicator, piece)?;
        let before = traffic(&world.communicator);
        x.sort_by(op!(|a, b| (a - a / 2).cmp(&(b - b / 2))))?;
        let after = traffic(&world.communicator);
        whole.sort_by_key(|x| x - x / 2);
        assert_holds(&x, &whole);
        let pieces = |bytes: u64| bytes as f64 / (4 * PIECE) as f64;
        assert!(pieces(after.bytes - before.bytes) <= 1.05, "{before:?} {after:?}");
        // A step takes six collectives, and leaves at most three quarters of the candidates.
        assert!((after.collectives - before.collectives) as f64 <= 6.0 * (len as f64).log(4.0 / 3.0) + 8.0);
        assert!(pieces(device.memory_usage().peak) <= 3.1, "{:?}", device.memory_usage());
    }
    Ok(())
}

fn movement(world: &World) -> Result<()> {
    const WIDTH: usize = 3;
    let root = world.size - 1;
    for rows in [0, 2, 41] {
        let whole = random(rows * WIDTH, 3);
        let scattered = Distributed::scatter(
            &world.communicator,
            &world.device,
            root as i32,
            (world.rank == root).then_some(&whole[..]),
        )?;
        assert_holds(&scattered, &whole);
        assert!(scattered.local().len().abs_diff(whole.len() / world.size) <= 1);
        for own in world.cuts(rows) {
            let piece = Array::from_slice(&world.device, &whole[own.start * WIDTH..own.end * WIDTH])?;
            let mut table = Distributed::new(&world.communicator, piece.into_shape([own.len(), WIDTH])?)?;
            assert_eq!((table.shape(), table.offset()), ([rows, WIDTH], own.start));
            assert_eq!(table.gather(root as i32)?, (world.rank == root).then(|| whole.clone()));
            for width in [0, 1, 7, usize::MAX] {
                let halos =
                    [own.start.saturating_sub(width)..own.start, own.end..own.end.saturating_add(width).min(rows)];
                for (halo, rows) in table.halos(width)?.iter().zip(halos) {
                    assert_eq!(
                        (halo.shape(), &halo.to_vec()?[..]),
                        ([rows.len(), WIDTH], &whole[rows.start * WIDTH..rows.end * WIDTH])
                    );
                }
            }
            table.rebalance()?;
            assert_holds(&table, &whole);
            assert_eq!(table.local().shape()[0], rows / world.size + usize::from(world.rank < rows % world.size));
        }
    }
    Ok(())
}

/// `KA_TEST_BYTES` sets its size, which can be past 2^31.
fn long_pieces(world: &World) -> Result<()> {
    if world.size != 2 {
        return Ok(());
    }
    let len = std::env::var("KA_TEST_BYTES").map_or(140 << 20, |bytes| bytes.parse().unwrap()) / 8 + 3;
    let piece = ka::Lazy::range(&world.device, 0..if world.rank == 0 { len } else { 0u64 })?.collect()?;
    let mut x = Distributed::new(&world.communicator, piece)?;
    x.rebalance()?;
    let offset = x.offset() as u64;
    assert_eq!(x.local().len() as u64, (len + 1 - world.rank as u64) / 2);
    assert!(x.local().enumerate().all(op!(|(index, value)| value == offset + index as u64))?);
    Ok(())
}
