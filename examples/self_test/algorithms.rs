//! Every algorithm, against plain Rust.

use std::cmp::Reverse;
use std::fmt::Debug;

use ka::prelude::*;
use ka::{DeviceKind, Lazy, MatmulOutput, MatrixElement, bf16, f16};

use super::check::{Check, PASSED, Result, Verdict, holds, same};

pub const CHECKS: &[Check] = &[
    ("copies", copies),
    ("reductions", reductions),
    ("scans", scans),
    ("filters", filters),
    ("radix sorts", radix_sorts),
    ("merge sorts", merge_sorts),
    ("searches and merges", searches),
    ("runs", runs),
    ("segments", segments),
    ("counts", counts),
    ("selection", selection),
    ("random numbers", random_numbers),
    ("matrix products", matrix_products),
];

/// Uneven numbers on the host and on the device. A GPU gets enough to fill it several times.
fn input(device: &Device) -> Result<(Vec<u32>, Array<u32>)> {
    let is_gpu = matches!(device.info().kind(), DeviceKind::DiscreteGpu | DeviceKind::IntegratedGpu);
    let mut rng = fastrand::Rng::with_seed(2);
    let host: Vec<u32> = (0..if is_gpu { 9_000_011 } else { 70_001 }).map(|_| rng.u32(..) >> rng.u32(..24)).collect();
    let array = Array::from_slice(device, &host)?;
    Ok((host, array))
}

fn sorted_by_key<T: Clone, K: Ord>(values: &[T], key: impl Fn(&T) -> K) -> Vec<T> {
    let mut sorted = values.to_vec();
    sorted.sort_by_key(key);
    sorted
}

fn indices(len: usize) -> Vec<u32> {
    (0..len as u32).collect()
}

fn scanned<T: Copy>(values: impl IntoIterator<Item = T>, combine: impl Fn(T, T) -> T) -> Vec<T> {
    let mut total = None;
    values.into_iter().map(|value| *total.insert(total.map_or(value, |total| combine(total, value)))).collect()
}

fn xor(values: impl IntoIterator<Item = u32>) -> u32 {
    values.into_iter().fold(0, |a, b| a ^ b)
}

/// Composes two affine maps, which is associative but not commutative.
#[device]
fn compose([a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
    [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
}

const WIDTH: usize = 257;

fn copies(device: &Device) -> Result<Verdict> {
    let (host, array) = input(device)?;
    let height = host.len() / WIDTH;
    let table = array.slice(..height * WIDTH)?.reshape([height, WIDTH])?;
    let transposed: Vec<_> = (0..height * WIDTH).map(|i| host[i % height * WIDTH + i / height]).collect();
    holds("transpose", &table.transpose().collect()?, &transposed)?;
    let gathered: Vec<_> = host.iter().map(|&x| host[x as usize % 1000]).collect();
    holds("gather", &array.gather(array.map(op!(|x| x % 1000))).collect()?, &gathered)?;
    holds("concat", &Array::concat([&array, &array])?, &host.repeat(2))?;
    PASSED
}

fn reductions(device: &Device) -> Result<Verdict> {
    let (host, array) = input(device)?;
    same("sum", &[array.map(op!(|x| u64::from(x))).sum()?], &[host.iter().map(|&x| u64::from(x)).sum()])?;
    let composed = array.map(op!(|x| [x | 1, x])).reduce(op!(|f, g| compose(f, g)))?;
    same("reduce", &[composed], &[host.iter().map(|&x| [x | 1, x]).reduce(compose)])?;
    same("argmin", &[array.argmin()?], &[(0..host.len()).min_by_key(|&i| host[i])])?;
    let last = host[host.len() - 1];
    same("any and all", &[array.any(op!(|x| x == last))?, array.all(op!(|x| x != last))?], &[true, false])?;
    let rows: Vec<_> = host.chunks_exact(WIDTH).collect();
    let table = array.slice(..rows.len() * WIDTH)?.reshape([rows.len(), WIDTH])?;
    let by_column: Vec<_> = (0..WIDTH).map(|column| xor(rows.iter().map(|row| row[column]))).collect();
    holds("columns", &table.reduce_axis(0, 0, op!(|a, b| a ^ b))?, &by_column)?;
    let by_row: Vec<_> = rows.iter().map(|row| xor(row.iter().copied())).collect();
    holds("rows", &table.reduce_axis(1, 0, op!(|a, b| a ^ b))?, &by_row)?;
    PASSED
}

fn scans(device: &Device) -> Result<Verdict> {
    let (host, array) = input(device)?;
    holds("cumsum", &array.map(op!(|x| x % 100)).cumsum()?, &scanned(host.iter().map(|x| x % 100), |a, b| a + b))?;
    let composed = array.map(op!(|x| [x | 1, x])).scan(op!(|f, g| compose(f, g)))?;
    holds("scan", &composed, &scanned(host.iter().map(|&x| [x | 1, x]), compose))?;
    let height = host.len() / WIDTH;
    let table = array.slice(..height * WIDTH)?.reshape([height, WIDTH])?;
    let mut columns = host[..height * WIDTH].to_vec();
    (WIDTH..columns.len()).for_each(|i| columns[i] ^= columns[i - WIDTH]);
    holds("columns", &table.scan_axis(0, op!(|a, b| a ^ b))?, &columns)?;
    let floats = array.map(op!(|x| x as f32 * 1e-3));
    holds("repeated floats", &floats.cumsum()?, &floats.cumsum()?.to_vec()?)?;
    PASSED
}

fn filters(device: &Device) -> Result<Verdict> {
    let (host, array) = input(device)?;
    let kept: Vec<_> = host.iter().copied().filter(|x| x % 3 == 1).collect();
    holds("filter", &array.filter(op!(|x| x % 3 == 1))?, &kept)?;
    let found: Vec<_> = indices(host.len()).into_iter().filter(|&i| host[i as usize] < 9).collect();
    holds("find_all", &array.find_all(op!(|x| x < 9))?, &found)?;
    PASSED
}

fn radix_sorts(device: &Device) -> Result<Verdict> {
    let (host, mut array) = input(device)?;
    let order = sorted_by_key(&indices(host.len()), |&i| host[i as usize]);
    holds("argsort", &array.argsort()?, &order)?;
    let mut floats = array.map(op!(|x| (x as i32 - 999) as f32)).collect()?;
    let mut expected = floats.to_vec()?;
    expected.sort_by(f32::total_cmp);
    floats.sort()?;
    holds("f32", &floats, &expected)?;
    array.sort()?;
    holds("u32", &array, &sorted_by_key(&host, |&x| x))?;
    PASSED
}

fn merge_sorts(device: &Device) -> Result<Verdict> {
    let (host, array) = input(device)?;
    for len in [3000, host.len() / 9, host.len()] {
        let mut part = array.slice(..len)?.collect()?;
        part.sort_by(op!(|a, b| (b % 1000).cmp(&(a % 1000))))?;
        holds("sort_by", &part, &sorted_by_key(&host[..len], |x| Reverse(x % 1000)))?;
    }
    PASSED
}

fn searches(device: &Device) -> Result<Verdict> {
    let (host, needles) = input(device)?;
    let [first, second] = [&host[..999], &host[999..]].map(|part| sorted_by_key(part, |&x| x));
    let short = Array::from_slice(device, &first)?;
    let places: Vec<_> = host.iter().map(|x| first.partition_point(|y| y < x) as u32).collect();
    holds("lower_bound", &short.lower_bound(&needles)?, &places)?;
    holds("merge", &short.merge(&Array::from_slice(device, &second)?)?, &sorted_by_key(&host, |&x| x))?;
    PASSED
}

fn runs(device: &Device) -> Result<Verdict> {
    let (host, values) = input(device)?;
    let keys = values.map(op!(|x| x >> 29));
    let runs: Vec<_> = host.chunk_by(|a, b| a >> 29 == b >> 29).collect();
    holds("dedup", &keys.dedup()?, &runs.iter().map(|run| run[0] >> 29).collect::<Vec<_>>())?;
    let totals: Vec<_> = runs.iter().map(|run| xor(run.iter().copied())).collect();
    holds("reduce_by_key", &keys.reduce_by_key(&values, op!(|a, b| a ^ b))?.1, &totals)?;
    let scans: Vec<_> = runs.iter().flat_map(|run| scanned(run.iter().copied(), |a, b| a ^ b)).collect();
    holds("scan_by_key", &keys.scan_by_key(&values, op!(|a, b| a ^ b))?, &scans)?;
    PASSED
}

fn segments(device: &Device) -> Result<Verdict> {
    let (host, mut values) = input(device)?;
    let lengths = host.iter().map(|x| x % (1 << (x % 14)));
    let mut ends = scanned([0].into_iter().chain(lengths.take(host.len() / 2000)), |a, b| a + b);
    ends.push(host.len() as u32);
    let offsets = Array::from_slice(device, &ends)?;
    let parts: Vec<_> = ends.windows(2).map(|ends| &host[ends[0] as usize..ends[1] as usize]).collect();
    let totals: Vec<_> = parts.iter().map(|part| xor(part.iter().copied())).collect();
    holds("reduce_segments", &values.reduce_segments(&offsets, 0, op!(|a, b| a ^ b))?, &totals)?;
    values.sort_segments(&offsets)?;
    holds("sort_segments", &values, &parts.iter().flat_map(|part| sorted_by_key(part, |&x| x)).collect::<Vec<_>>())?;
    ka::foreachitem!(&offsets, |item| values[item.index] = item.place as u32)?;
    holds("foreachitem", &values, &parts.iter().flat_map(|part| indices(part.len())).collect::<Vec<_>>())?;
    PASSED
}

fn counts(device: &Device) -> Result<Verdict> {
    let (host, array) = input(device)?;
    for bins in [256, 65_536] {
        let mut expected = vec![0; bins];
        host.iter().for_each(|&x| expected[x as usize / (u32::MAX as usize / bins + 1)] += 1);
        holds("histogram", &array.histogram(0..=u32::MAX, bins)?, &expected)?;
    }
    PASSED
}

fn selection(device: &Device) -> Result<Verdict> {
    let (host, array) = input(device)?;
    let falling = sorted_by_key(&indices(host.len()), |&i| Reverse(host[i as usize]));
    holds("top_k", &array.top_k(100)?.1, &falling[..100])?;
    same("nth_smallest", &[array.nth_smallest(host.len() / 2)?], &[host[falling[host.len() / 2] as usize]])?;
    PASSED
}

/// The CPU device stands for the host here.
fn random_numbers(device: &Device) -> Result<Verdict> {
    let cpu = Device::select("cpu")?;
    let uniform = |device| Lazy::<f32>::uniform(device, 100_003, 7)?.to_vec();
    same("uniform", &uniform(device)?, &uniform(&cpu)?)?;
    let normal = |device| Lazy::<f32>::normal(device, 100_003, 7)?.to_vec();
    let are_close: Vec<_> = normal(device)?.iter().zip(normal(&cpu)?).map(|(a, b)| (a - b).abs() < 1e-4).collect();
    same("normal", &are_close, &[true; 100_003])?;
    PASSED
}

/// The elements are small whole numbers, so every order of summing gives the same.
fn product_of<T>(device: &Device, [rows, depth, columns]: [usize; 3]) -> Result<()>
where
    T: MatrixElement<Sum: PartialEq + Debug> + MatmulOutput<T::Sum> + From<i8>,
{
    let mut rng = fastrand::Rng::with_seed(4);
    let [x, y] = [rows, columns].map(|side| (0..side * depth).map(|_| rng.i8(-9..9).into()).collect::<Vec<T>>());
    let sum = |index: usize| {
        let terms =
            (0..depth).map(|k| x[index / columns * depth + k].to_sum() * y[k * columns + index % columns].to_sum());
        terms.fold(Default::default(), |sum: T::Sum, term| sum + term)
    };
    let left = Array::from_slice(device, &x)?.into_shape([rows, depth])?;
    let mut out = Array::zeros(device, [rows, columns])?;
    left.matmul_into(&Array::from_slice(device, &y)?.into_shape([depth, columns])?, &mut out)?;
    holds(std::any::type_name::<T>(), &out, &(0..rows * columns).map(sum).collect::<Vec<_>>())
}

fn matrix_products(device: &Device) -> Result<Verdict> {
    let sizes = [131, 208, 112];
    product_of::<f16>(device, sizes)?;
    product_of::<bf16>(device, sizes)?;
    product_of::<i8>(device, sizes)?;
    product_of::<f32>(device, sizes)?;
    let has_units = !device.info().matrix_shapes::<f16>().is_empty();
    Ok(Verdict::Passed(if has_units { "with matrix units" } else { "in ordinary code" }.into()))
}
