//! Lists each particle's neighbours within a radius: a sort into cells, a search, a scan and a fill.

use ka::Lazy;
use ka::prelude::*;

type Position = [f32; 3];

#[device]
fn is_near(a: Position, b: Position, radius: f32) -> bool {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f32>() <= radius * radius
}

/// The unit cube, cut into cells that are wider than `radius`.
#[device]
#[derive(Clone, Copy)]
struct Grid {
    side: usize,
    radius: f32,
}

#[device]
impl Grid {
    fn cell(self, position: Position) -> [usize; 3] {
        position.map(|x| ((x * self.side as f32) as u32 as usize).min(self.side - 1))
    }

    fn key(self, [x, y, z]: [usize; 3]) -> usize {
        (z * self.side + y) * self.side + x
    }

    /// `order` lists the particles by cell, and `starts` says where each cell begins in it.
    fn visit(self, i: usize, positions: &[Position], order: &[u32], starts: &[u32], mut found: impl FnMut(u32)) {
        let [xs, ys, zs] = self.cell(positions[i]).map(|c| (c.saturating_sub(1), (c + 2).min(self.side)));
        for z in zs.0..zs.1 {
            for y in ys.0..ys.1 {
                // The cells of a row follow each other.
                let [first, end] = [xs.0, xs.1].map(|x| starts[self.key([x, y, z])] as usize);
                for &j in &order[first..end] {
                    if j as usize != i && is_near(positions[i], positions[j as usize], self.radius) {
                        found(j);
                    }
                }
            }
        }
    }
}

pub(crate) fn run(device: &Device, len: usize, radius: f32) -> ka::Result<()> {
    let mut rng = fastrand::Rng::with_seed(3);
    let particles: Vec<Position> = (0..len).map(|_| [rng.f32(), rng.f32(), rng.f32()]).collect();
    let grid = Grid { side: (0.99 / radius) as usize, radius };

    let positions = Array::from_slice(device, &particles)?;
    let keys = positions.map(op!(|position| grid.key(grid.cell(position)) as u32)).collect()?;
    let order = keys.argsort()?;
    let starts =
        order.map(op!(|i| keys[i as usize])).lower_bound(&Lazy::range(device, 0..=grid.side.pow(3) as u32)?)?;

    let mut counts = Array::<usize>::zeros(device, len)?;
    foreachindex!(len, |i| grid.visit(i, positions, order, starts, |_| counts[i] += 1))?;
    let offsets = counts.exclusive_scan(0, op!(|a, b| a + b))?;
    let mut lists = Array::<u32>::zeros(device, counts.sum()?)?;
    foreachindex!(len, |i| {
        let mut next = offsets[i];
        grid.visit(i, positions, order, starts, |j| {
            lists[next] = j;
            next += 1;
        });
        lists[offsets[i]..next].sort_unstable();
    })?;

    let pairs = (0..len).flat_map(|i| (0..len).map(move |j| (i, j)));
    let expected = pairs.filter(|&(i, j)| i != j && is_near(particles[i], particles[j], radius));
    assert_eq!(lists.to_vec()?, expected.map(|(_, j)| j as u32).collect::<Vec<_>>());
    println!("{len} particles have {} neighbours on {device}", lists.len());
    Ok(())
}

fn main() -> ka::Result<()> {
    run(&Device::new()?, 20_000, 0.05)
}
