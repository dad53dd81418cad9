//! The parts of the language that drivers get wrong: the order of accesses, small elements, control flow that
//! diverges, and what invocations do together.

use ka::prelude::*;
use ka::{ErrorKind, f16};

use super::check::{Check, PASSED, Result, Verdict, holds, same};

pub const CHECKS: &[Check] = &[
    ("order of accesses", order_of_accesses),
    ("small elements", small_elements),
    ("control flow", control_flow),
    ("workgroups", workgroups),
    ("subgroups", subgroups),
    ("atomics", atomics),
    ("64-bit atomics", wide_atomics),
    ("faults", faults),
];

const GROUP: usize = 128;
const LEN: usize = 37 * GROUP;

fn uneven() -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..LEN).map(|_| rng.u32(..) >> rng.u32(..32)).collect()
}

/// Its name is a keyword of Metal.
#[kernel(workgroup = 128)]
fn new(a: &mut [u32], b: &mut [u32]) {
    let i = global_index();
    std::mem::swap(&mut a[i], &mut b[i]);
    barrier();
    let neighbour = a[i ^ 1];
    barrier();
    a[i] = neighbour;
}

fn order_of_accesses(device: &Device) -> Result<Verdict> {
    let host = uneven();
    let mut a = Array::zeros(device, LEN)?;
    let mut b = Array::from_slice(device, &host)?;
    new(&mut a, &mut b).launch(LEN)?;
    holds("a swap", &b, &[0; LEN])?;
    holds("an exchange", &a, &(0..LEN).map(|i| host[i ^ 1]).collect::<Vec<_>>())?;
    PASSED
}

type Small = (u8, [i8; 3], Option<u16>, bool, u16);

#[device]
fn small(x: u32) -> Small {
    let half = f16::from_f32((x % 70_000) as f32 * 0.37);
    (
        x as u8,
        [x as i8 >> 3, -1, (x >> 8) as i8],
        (x & 1 == 1).then_some((x as u16).swap_bytes()),
        x > 99,
        half.to_bits(),
    )
}

fn small_elements(device: &Device) -> Result<Verdict> {
    let host = uneven();
    let values = Array::from_slice(device, &host)?;
    let bytes = values.map(op!(|x| x as u8)).collect()?;
    holds("bytes", &bytes, &host.iter().map(|&x| x as u8).collect::<Vec<_>>())?;
    holds("a tuple", &values.map(op!(|x| small(x))).collect()?, &host.into_iter().map(small).collect::<Vec<_>>())?;
    PASSED
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    Reached { steps: u16, peak: u64 },
    GaveUp([u8; 8]),
    Zero,
}

const WEIGHTS: [u8; 7] = [3, 1, 4, 1, 5, 9, 2];

/// Lanes leave nested loops at different times and by different ways.
#[device]
fn wander(start: u32) -> Ending {
    let mut value = u64::from(start);
    let mut peak = value;
    let mut counts = [0u8; 8];
    for round in 0..6 {
        for step in 0..10 {
            value = match value {
                0 => return Ending::Zero,
                1 => return Ending::Reached { steps: round * 10 + step, peak },
                even if even.is_multiple_of(2) => even / 2,
                odd => 3 * odd + 1,
            };
            peak = peak.max(value);
            if value % 11 == 3 {
                break;
            }
            let slot = &mut counts[(value % 8) as usize];
            *slot = slot.wrapping_add(WEIGHTS[(value % 7) as usize]);
        }
    }
    counts.sort_unstable();
    Ending::GaveUp(counts)
}

fn control_flow(device: &Device) -> Result<Verdict> {
    let host = uneven();
    let endings = Array::from_slice(device, &host)?.map(op!(|start| wander(start))).collect()?;
    holds("loops", &endings, &host.into_iter().map(wander).collect::<Vec<_>>())?;
    PASSED
}

#[kernel(workgroup = 128)]
fn cooperate(#[constant] values: &[u32], out: &mut [[u32; 4]]) {
    let own = values[global_index()];
    let tile = shared::<u32, GROUP>();
    let bytes = shared::<u8, GROUP>();
    tile[local_index()] += own;
    bytes[local_index()] = own as u8;
    barrier();
    let opposite = GROUP - 1 - local_index();
    let greatest = workgroup_reduce(own, u32::max);
    out[global_index()] = [tile[opposite], bytes[opposite].into(), greatest, workgroup_scan(own, u32::wrapping_add)];
}

/// What `each` gives for every place in every chunk.
fn in_chunks<T>(values: &[u32], size: usize, each: impl Fn(&[u32], usize) -> T + Copy) -> Vec<T> {
    values.chunks(size).flat_map(|chunk| (0..size).map(move |place| each(chunk, place))).collect()
}

fn sum(values: &[u32]) -> u32 {
    values.iter().copied().fold(0, u32::wrapping_add)
}

fn workgroups(device: &Device) -> Result<Verdict> {
    let host = uneven();
    let mut out = Array::zeros(device, LEN)?;
    cooperate(&Array::from_slice(device, &host)?, &mut out).launch(LEN)?;
    let expected = in_chunks(&host, GROUP, |group, place| {
        let opposite = group[GROUP - 1 - place];
        [opposite, opposite & 0xff, group.iter().copied().fold(0, u32::max), sum(&group[..=place])]
    });
    holds("shared memory", &out, &expected)?;
    PASSED
}

#[kernel(workgroup = 128)]
fn vote(#[constant] values: &[u32], out: &mut [[u32; 4]]) {
    let index = group_index() * GROUP + subgroup_index() * subgroup_size() + lane_index();
    let own = values[index];
    let below = subgroup_ballot(own & 1 == 1).count_below(lane_index()) as u32;
    out[index] =
        [below, subgroup_shuffle(own, own as usize % subgroup_size()), subgroup_sum(own), subgroup_cumsum(own)];
}

fn subgroups(device: &Device) -> Result<Verdict> {
    let host: Vec<u32> = uneven().into_iter().map(|x| x >> 8).collect();
    let mut out = Array::zeros(device, LEN)?;
    vote(&Array::from_slice(device, &host)?, &mut out).launch(LEN)?;
    let expected = in_chunks(&host, device.info().subgroup_size(), |lanes, lane| {
        let below = lanes[..lane].iter().map(|x| x & 1).sum();
        [below, lanes[lanes[lane] as usize % lanes.len()], sum(lanes), sum(&lanes[..=lane])]
    });
    holds("lanes", &out, &expected)?;
    PASSED
}

#[kernel]
fn tally(#[constant] values: &[u32], totals: &[AtomicU32], least: &[AtomicI32], count: &[AtomicF32]) {
    let own = values[global_index()];
    totals[0].fetch_add(own, Relaxed);
    totals[1].fetch_max(own, Relaxed);
    totals[2].fetch_xor(own, Relaxed);
    least[0].fetch_min(own as i32, Relaxed);
    count[0].fetch_add(1.0, Relaxed);
}

fn atomics(device: &Device) -> Result<Verdict> {
    let host = uneven();
    let mut totals = Array::zeros(device, 3)?;
    let mut least = Array::zeros(device, 1)?;
    let mut count = Array::zeros(device, 1)?;
    tally(&Array::from_slice(device, &host)?, &mut totals, &mut least, &mut count).launch(LEN)?;
    let fold = |combine: fn(u32, u32) -> u32| host.iter().copied().fold(0, combine);
    holds("u32", &totals, &[sum(&host), fold(u32::max), fold(|a, b| a ^ b)])?;
    holds("i32", &least, &[host.iter().map(|&x| x as i32).fold(0, i32::min)])?;
    holds("f32", &count, &[LEN as f32])?;
    PASSED
}

#[kernel]
fn tally_wide(#[constant] values: &[u32], total: &[AtomicU64]) {
    total[0].fetch_add(u64::from(values[global_index()]) << 16, Relaxed);
}

fn wide_atomics(device: &Device) -> Result<Verdict> {
    if !device.info().has_atomic64() {
        return Ok(Verdict::Skipped("the device has none"));
    }
    let host = uneven();
    let mut total = Array::zeros(device, 1)?;
    tally_wide(&Array::from_slice(device, &host)?, &mut total).launch(LEN)?;
    holds("u64", &total, &[host.iter().map(|&x| u64::from(x) << 16).sum()])?;
    PASSED
}

#[kernel]
fn overrun(values: &mut [u32], wild: usize) {
    let i = global_index();
    values[if i == 77 { wild } else { i }] = 1;
}

fn faults(device: &Device) -> Result<Verdict> {
    let mut values = Array::zeros(device, LEN)?;
    overrun(&mut values, 123_456_789).launch(LEN)?;
    match device.synchronize() {
        Err(error) if error.kind() == ErrorKind::Fault && error.to_string().contains("123456789") => {}
        other => return Err(format!("a bad index gave {other:?}").into()),
    }
    overrun(&mut values, 77).launch(LEN)?;
    same("the next launch", &values.to_vec_async()?.wait()?, &[1; LEN])?;
    PASSED
}
