//! Times the library on any device, and checks every result against the host.
//!
//! `cargo bench --bench speed -- [log2 of the length] [row...]` prints one line for each row: its
//! name, the median device time in milliseconds, and on the CPU device the time of rayon.

#[path = "../examples/ray_tracer/scene.rs"]
mod scene;

use std::hint::black_box;
use std::time::{Duration, Instant};

use ka::prelude::*;
use ka::{DeviceKind, Result, SortAlgorithm};
use rayon::prelude::*;

const RUNS: usize = 15;
const WARM_UP: Duration = Duration::from_millis(300);
const TILE: usize = 64;

/// The keys of `benches/cub.cu`.
#[device]
fn random(index: usize) -> u32 {
    let mut x = index as u32;
    for factor in [0x9e37_79b1, 0x85eb_ca6b, 0xc2b2_ae35] {
        x = x.wrapping_mul(factor);
        x ^= x >> 15;
    }
    x
}

#[kernel]
fn saxpy(a: f32, #[constant] x: &[f32], y: &mut [f32]) {
    let i = global_index();
    y[i] += a * x[i];
}

#[kernel(workgroup = [4, TILE])]
fn transpose(#[constant] a: &NdSlice<f32, 2>, b: &mut NdSlice<f32, 2>) {
    let tile = shared::<[f32; TILE + 1], TILE>();
    let ([down, across], [row, column]) = (group_position(), local_position());
    for step in 0..TILE / 4 {
        tile[4 * step + row][column] = a[[down * TILE + 4 * step + row, across * TILE + column]];
    }
    barrier();
    for step in 0..TILE / 4 {
        b[[across * TILE + 4 * step + row, down * TILE + column]] = tile[column][4 * step + row];
    }
}

fn median(mut run: impl FnMut() -> Result<Duration>) -> Result<f64> {
    // The first run compiles, and the next ones bring an idle GPU back to its full clock.
    run()?;
    let start = Instant::now();
    while start.elapsed() < WARM_UP {
        run()?;
    }
    let mut times = (0..RUNS).map(|_| run()).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[RUNS / 2].as_secs_f64() * 1e3)
}

struct Bench {
    device: Device,
    len: usize,
}

/// Our time, and rayon's where that is the peer.
type Times = Result<(f64, Option<f64>)>;

impl Bench {
    fn time(&self, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
        median(|| self.device.time(&mut work))
    }

    fn rayon<T, R>(&self, prepare: impl Fn() -> T, mut work: impl FnMut(&mut T) -> R) -> Result<Option<f64>> {
        let run = || {
            let (mut input, start) = (prepare(), Instant::now());
            black_box(work(&mut input));
            Ok(start.elapsed())
        };
        (self.device.info().kind() == DeviceKind::Cpu).then(|| median(run)).transpose()
    }

    fn keys(&self, len: usize) -> Result<(Array<u32>, Vec<u32>)> {
        let mut keys = Array::zeros(&self.device, len)?;
        foreachindex!(len, |i| keys[i] = random(i))?;
        Ok((keys, (0..len).into_par_iter().map(random).collect()))
    }

    fn floats(&self, len: usize) -> Result<(Array<f32>, Vec<f32>)> {
        let (keys, host) = self.keys(len)?;
        Ok((
            keys.map(op!(|key| (key >> 20) as f32)).collect()?,
            host.par_iter().map(|key| (key >> 20) as f32).collect(),
        ))
    }

    fn saxpy(&self) -> Times {
        let ((x, host), mut y) = (self.floats(self.len)?, Array::zeros(&self.device, self.len)?);
        let ours = self.time(|| saxpy(2.0, &x, &mut y).launch(self.len))?;
        y.fill(1.0)?;
        saxpy(2.0, &x, &mut y).launch(self.len)?;
        assert!(y.to_vec()?.par_iter().zip(&host).all(|(y, x)| *y == 1.0 + 2.0 * x));
        Ok((ours, self.rayon(|| host.clone(), |y| y.par_iter_mut().zip(&host).for_each(|(y, x)| *y += 2.0 * x))?))
    }

    fn sum(&self) -> Times {
        let ((keys, host), mut sum) = (self.keys(self.len)?, Array::zeros(&self.device, 1)?);
        let ours = self.time(|| keys.sum_into(&mut sum))?;
        let on_host = || host.par_iter().copied().reduce(|| 0, u32::wrapping_add);
        assert_eq!(sum.to_vec()?, [on_host()]);
        Ok((ours, self.rayon(|| (), |()| on_host())?))
    }

    fn sort(&self, algorithm: Option<SortAlgorithm>) -> Times {
        let (keys, mut host) = self.keys(self.len)?;
        let mut sorted = keys.collect()?;
        let ours = median(|| {
            sorted.copy_from(&keys)?;
            self.device
                .time(|| if let Some(algorithm) = algorithm { sorted.sort_with(algorithm) } else { sorted.sort() })
        })?;
        let peer =
            if algorithm.is_none() { self.rayon(|| host.clone(), |keys| keys.par_sort_unstable())? } else { None };
        host.par_sort_unstable();
        assert!(sorted.to_vec()? == host);
        Ok((ours, peer))
    }

    fn copy(&self) -> Times {
        let ((from, host), mut to) = (self.floats(self.len)?, Array::zeros(&self.device, self.len)?);
        let ours = self.time(|| to.copy_from(&from))?;
        assert!(to.to_vec()? == host);
        Ok((ours, None))
    }

    /// The corner of a 4-D array, flattened: its rows are contiguous, and nothing else is.
    fn copy_view(&self) -> Times {
        let outer = self.len / (16 * 16 * 256);
        let (from, host) = self.floats(outer * 17 * 17 * 264)?;
        let (from, mut to) = (from.into_shape([outer, 17, 17, 264])?, Array::zeros(&self.device, self.len)?);
        let view = from.slice([0..outer, 0..16, 0..16, 0..256])?.reshape(self.len)?;
        let ours = self.time(|| to.copy_from(&view))?;
        assert!(
            to.to_vec()?
                .par_iter()
                .enumerate()
                .all(|(i, &x)| x == host[(((i >> 16) * 17 + (i >> 12 & 15)) * 17 + (i >> 8 & 15)) * 264 + (i & 255)])
        );
        Ok((ours, None))
    }

    fn transpose(&self) -> Times {
        let side = self.len.isqrt() / TILE * TILE;
        let (a, host) = self.floats(side * side)?;
        let (a, mut b) = (a.into_shape([side, side])?, Array::zeros(&self.device, [side, side])?);
        let ours = self.time(|| transpose(&a, &mut b).launch_groups([side / TILE; 2]))?;
        assert!(b.to_vec()?.par_iter().enumerate().all(|(i, &x)| x == host[i % side * side + i / side]));
        Ok((ours, None))
    }

    fn ray_tracer(&self) -> Times {
        let (shape, bodies) = ([600, 800], scene::bodies());
        let (on_device, mut image) = (Array::from_slice(&self.device, &bodies)?, Array::zeros(&self.device, shape)?);
        let ours = self.time(|| scene::render(&on_device, &mut image).launch(shape))?;
        let on_host = || {
            (0..600 * 800).into_par_iter().map(|i| scene::pixel(&bodies, [i / 800, i % 800], shape)).collect::<Vec<_>>()
        };
        assert!(scene::agree(&image.to_vec()?, &on_host()));
        Ok((ours, self.rayon(|| (), |()| on_host())?))
    }
}

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let device = Device::new()?;
    let is_gpu = matches!(device.info().kind(), DeviceKind::DiscreteGpu | DeviceKind::IntegratedGpu);
    let log =
        words.iter().find_map(|word| word.parse::<u32>().ok()).unwrap_or(if is_gpu { 28 } else { 24 }).clamp(16, 31);
    println!("# {device} ({}), 2^{log} elements, median of {RUNS}", device.info().driver());
    let bench = Bench { device, len: 1 << log };
    let rows: [(&str, &dyn Fn() -> Times); 8] = [
        ("saxpy", &|| bench.saxpy()),
        ("sum", &|| bench.sum()),
        ("sort", &|| bench.sort(None)),
        ("sort-multi-pass", &|| bench.sort(Some(SortAlgorithm::RadixMultiPass))),
        ("copy", &|| bench.copy()),
        ("copy-view", &|| bench.copy_view()),
        ("transpose", &|| bench.transpose()),
        ("ray-tracer", &|| bench.ray_tracer()),
    ];
    let wanted: Vec<&String> = words.iter().filter(|word| word.parse::<u32>().is_err()).collect();
    for (name, row) in rows.iter().filter(|row| wanted.is_empty() || wanted.iter().any(|word| *word == row.0)) {
        match row()? {
            (ours, Some(rayon)) => println!("{name:<16} {ours:>9.4}   rayon {rayon:>9.4}   ratio {:.2}", ours / rayon),
            (ours, None) => println!("{name:<16} {ours:>9.4}"),
        }
    }
    Ok(())
}
