//! The public parts in users' kernels, which keep their checks.

use ka::parts::{LookBack, Tile, Tiling, workgroup_merge};
use ka::prelude::*;
use ka::{ErrorKind, Result};

use super::scan::scanned;
use super::{join, links, random};
use crate::common::{all_poses, assert_error, assert_same, devices};

type Link = (u32, u32);
/// An element's predecessor, the tile's total, the two scans, the segmented one, and its rank if it is a head.
type Results = (Link, Link, [Link; 2], Link, Option<usize>);

#[kernel]
fn every_part(links: &[Link], heads: &[bool], out: &mut [Results], #[specialize] tiling: Tiling) {
    let size = group_size() * tiling.items();
    // One workgroup takes the tiles in turn, so that the parts reuse their memory.
    for start in (0..links.len()).step_by(size) {
        let tile = Tile::new(start..links.len(), tiling);
        let own = tile.load(|index| links[index]);
        let heads = tile.load(|index| heads[index]);
        let previous = tile.previous(own, |index| links[index]);
        let total = tile.reduce(own, join);
        let scan = tile.scan(own, join, |_| (start > 0).then_some((0, start as u32)));
        let scans = [scan.inclusive(), scan.exclusive()];
        let segmented = tile.segmented_scan(own, heads, join, |_| None).inclusive();
        let mut ranks = heads.map(|_| None);
        tile.rank(heads).for_each(start, |item, rank| ranks[item] = Some(rank));
        tile.for_each(|item, index| {
            out[index] = (previous[item], total, [scans[0][item], scans[1][item]], segmented[item], ranks[item]);
        });
    }
}

fn expected(heads: &[bool], size: usize) -> Vec<Results> {
    let of_element = |index: usize| {
        let start = index / size * size;
        let link = |start: usize, end: usize| (start as u32, end as u32);
        let head = (start..=index).rfind(|&index| heads[index]).unwrap_or(start);
        let rank = heads[index].then(|| start + heads[start..index].iter().filter(|&&head| head).count());
        let scans = [link(0, index + 1), link(0, index.max(1))];
        (
            link(index.max(1) - 1, index.max(1)),
            link(start, heads.len().min(start + size)),
            scans,
            link(head, index + 1),
            rank,
        )
    };
    (0..heads.len()).map(of_element).collect()
}

#[test]
fn tile_parts_keep_the_order_and_hide_padding() -> Result<()> {
    for (device, (group, tiling)) in
        all_poses().into_iter().zip([(128, Tiling::new(2, 3)), (24, Tiling::new(1, 2))].into_iter().cycle())
    {
        let size = group * tiling.items();
        for (len, rarity) in [(1, 1), (size - 1, 2), (size, 9), (2 * size + 70, 150)] {
            let heads = random(len, 120, |rng| rng.u32(..rarity) == 0);
            let mut out = Array::zeros(&device, len)?;
            every_part(
                &Array::from_slice(&device, &links(len))?,
                &Array::from_slice(&device, &heads)?,
                &mut out,
                tiling,
            )
            .workgroup(group)
            .launch_groups(1)?;
            assert_same(&out.to_vec()?, &expected(&heads, size), (&device, len));
        }
    }
    Ok(())
}

/// Sorts both halves, and merges them.
#[kernel(workgroup = 64)]
fn sort_and_merge(keys: &mut [u32], lost: &[AtomicU32]) {
    let is_less = |a: u32, b: u32| a >> 28 < b >> 28;
    let memory = shared::<u32, { 64 * 5 + 6 }>();
    let middle = keys.len() / 2;
    for half in 0..2 {
        let tile = Tile::new(if half == 0 { 0..middle } else { middle..keys.len() }, Tiling::new(3, 1));
        tile.store(tile.sort(|index| keys[index], is_less), |index, key| memory[index] = key);
    }
    barrier();
    workgroup_merge(memory, [0, middle, keys.len()], 5, is_less, || lost[0].store(1, Relaxed));
    Tile::striped(0..keys.len(), Tiling::new(5, 1)).for_each(|_, index| keys[index] = memory[index]);
}

#[test]
fn a_workgroup_sorts_and_merges_stably() -> Result<()> {
    for device in all_poses() {
        for len in [2, 77, 320] {
            let mut keys = random(len, 121, |rng| rng.u32(..));
            let mut array = Array::from_slice(&device, &keys)?;
            let mut lost = Array::zeros(&device, 1)?;
            sort_and_merge(&mut array, &mut lost).launch_groups(1)?;
            keys.sort_by_key(|key| key >> 28);
            assert_eq!((array.to_vec()?, lost.get(0)?), (keys, 0), "{device} {len}");
        }
    }
    Ok(())
}

#[kernel(workgroup = 96)]
fn sort_tiles(keys: &mut [u32]) {
    let tile = Tile::new(group_index() * 96 * 3..keys.len(), Tiling::new(3, 1));
    if !tile.range().is_empty() {
        tile.store(tile.sort(|index| keys[index], |a, b| a >> 28 < b >> 28), |index, key| keys[index] = key);
    }
}

#[test]
fn any_workgroup_sorts_a_tile_and_a_surplus_one_has_none() -> Result<()> {
    for device in devices() {
        let mut keys = random(500, 122, |rng| rng.u32(..));
        let mut array = Array::from_slice(&device, &keys)?;
        sort_tiles(&mut array).launch_groups(3)?;
        keys.chunks_mut(96 * 3).for_each(|tile| tile.sort_by_key(|key| key >> 28));
        assert_same(&array.to_vec()?, &keys, &device);
    }
    Ok(())
}

#[kernel(workgroup = 64)]
fn chained(links: &mut [Link], statuses: &[AtomicU64], #[specialize] look_back: LookBack) {
    let tile = Tile::new(group_index() * 128..links.len(), Tiling::new(1, 2));
    let carry = |total| look_back.before(statuses, 0..group_count(), None, total, join);
    let scanned = tile.scan(tile.load(|index| links[index]), join, carry);
    tile.store(scanned.inclusive(), |index, link| links[index] = link);
}

#[test]
fn a_look_back_chains_tiles_or_is_refused() -> Result<()> {
    assert_error(LookBack::new::<u32>(&Device::select("sanitize:amd")?), ErrorKind::Unsupported, &["forward progress"]);
    let posed = Device::select("sanitize:nvidia")?;
    assert_error(LookBack::new::<[u32; 17]>(&posed), ErrorKind::Unsupported, &["68"]);
    for device in devices().into_iter().filter(|device| device.info().has_forward_progress()).chain([posed]) {
        let look_back = LookBack::new::<Link>(&device)?;
        let mut array = Array::from_slice(&device, &links(3000))?;
        chained(&mut array, &mut Array::zeros(&device, look_back.statuses(24))?, look_back).launch_groups(24)?;
        assert_same(&array.to_vec()?, &scanned(&links(3000), join), &device);
    }
    Ok(())
}

#[kernel(workgroup = 64)]
fn misuse(values: &mut [u32], #[specialize] is_striped: bool) {
    let range = group_index() * 64..values.len();
    let tile = if is_striped { Tile::striped(range, Tiling::new(1, 1)) } else { Tile::new(range, Tiling::new(1, 1)) };
    let sum = tile.reduce(tile.load(|index| values[index]), u32::wrapping_add); // misused
    tile.for_each(|_, index| values[index] = sum);
}

#[test]
fn a_misused_part_faults_at_its_callers_line() -> Result<()> {
    let line = crate::common::marked(file!(), include_str!("parts.rs"), "misused");
    for device in devices() {
        let mut values = Array::zeros(&device, 64)?;
        misuse(&mut values, true).launch_groups(1)?;
        assert_error(device.synchronize(), ErrorKind::Fault, &["`Tile::new`", &line]);
        misuse(&mut values, false).launch_groups(2)?;
        assert_error(device.synchronize(), ErrorKind::Fault, &["empty tile", &line]);
    }
    Ok(())
}
