//! One function for any array; rows and elements; operators; and tuples of arrays.

use ka::lang::AtomicNumber;
use ka::prelude::*;
use ka::{ErrorKind, Readable, Result, Writable};
use ndarray::{Array1, Array2, Axis, s};

use crate::common::{assert_error, assert_same, devices};

fn matrix(device: &Device, rows: usize, columns: usize) -> Result<(Array<i32, 2>, Array2<i32>)> {
    let host =
        Array2::from_shape_fn((rows, columns), |(row, column)| ((row * 31 + column * column * 7) % 23) as i32 - 9);
    Ok((Array::from_slice(device, &flat(&host))?.into_shape([rows, columns])?, host))
}

fn flat<'a>(elements: impl IntoIterator<Item = &'a i32>) -> Vec<i32> {
    elements.into_iter().copied().collect()
}

fn summary(x: &impl Readable<i32, 1>) -> Result<(usize, i32, Option<i32>, Vec<i32>)> {
    let steps = ka::Lazy::range(x.device(), 1..x.len())?.map(op!(|i: usize| x[i] - x[i - 1]));
    Ok((x.shape()[0], x.sum()?, x.max()?, steps.to_vec()?))
}

fn centre_and_sort(x: &mut impl Writable<i32, 1>) -> Result<()> {
    let mean = x.sum()? / x.len() as i32;
    x.map_in_place(op!(|x| x - mean))?;
    x.sort()?;
    x.copy_from(&x.reversed())?;
    assert_eq!(summary(x)?.0, x.len());
    foreachindex!(&x, |i| x[i] += i as i32)
}

#[test]
fn one_function_takes_any_array() -> Result<()> {
    let on_host = |x: Vec<i32>| {
        (x.len(), x.iter().sum(), x.iter().copied().max(), x.windows(2).map(|pair| pair[1] - pair[0]).collect())
    };
    for device in devices() {
        let (mut m, mut host) = matrix(&device, 300, 5)?;
        assert_eq!(summary(&m.column(3)?)?, on_host(flat(host.column(3))));
        assert_eq!(summary(&(m.row(7)? * 2))?, on_host(flat(&(&host.row(7) * 2))));

        centre_and_sort(&mut m.column_mut(1)?)?;
        let mut column = flat(host.column(1));
        let mean = column.iter().sum::<i32>() / 300;
        column.sort_by(|a, b| b.cmp(a));
        host.column_mut(1).assign(&Array1::from_iter(column.iter().zip(0..).map(|(x, i)| x - mean + i)));
        assert_same(&m.to_vec()?, &flat(&host), &device);
    }
    Ok(())
}

/// Names that `Readable` and `Writable` also have.
trait Own {
    fn len(&self) -> u8 {
        7
    }

    fn sort(&mut self) -> u8 {
        8
    }
}

impl<T, const N: usize> Own for Array<T, N> {}

trait Blanket {
    fn sum(&self) -> u8 {
        9
    }
}

impl<R: Readable<u32, 1>> Blanket for R {}

#[test]
fn a_users_own_methods_come_first() -> Result<()> {
    fn own(x: &(impl Readable<u32, 1> + Own), y: &mut (impl Writable<u32, 1> + Own)) -> [u8; 3] {
        [x.len(), y.sort(), x.sum()]
    }
    let device = Device::select("cpu")?;
    assert_eq!(own(&Array::zeros(&device, 1)?, &mut Array::zeros(&device, 1)?), [7, 8, 9]);
    Ok(())
}

#[test]
fn an_array_keeps_its_own_methods_with_the_traits_in_scope() -> Result<()> {
    fn tail(x: &mut Array<u32>) -> Result<View<'_, u32>> {
        x.slice(1..)
    }
    let mut x = Array::from_slice(&Device::select("cpu")?, &[1, 2])?;
    assert_eq!(tail(&mut x)?.to_string(), "[2]");
    Ok(())
}

#[kernel]
fn row_ends(m: &NdSlice<i32, 2>, out: &mut NdSlice<i32, 2>) {
    let row = m.row(global_index());
    out.row_mut(global_index()).copy_from_slice(&[row[row.len() - 1], row.iter().sum()]);
}

#[test]
fn rows_columns_and_elements_are_those_of_ndarray() -> Result<()> {
    for device in devices() {
        let (m, host) = matrix(&device, 6, 35)?;
        let cube = m.reshape([6, 5, 7])?.flip(2)?;
        let host_cube = host.to_shape((6, 5, 7)).unwrap().slice_move(s![.., .., ..;-1]);
        for axis in 0..3 {
            assert_same(
                &cube.index_axis(axis, 4)?.to_vec()?,
                &flat(host_cube.index_axis(Axis(axis), 4)),
                (&device, axis),
            );
        }
        assert_eq!(
            [m.get([5, 34])?, cube.get([1, 2, 3])?, (-&m).row(2)?.get(3)?],
            [host[[5, 34]], host_cube[[1, 2, 3]], -host[[2, 3]]]
        );
        assert_error(m.get([2, 35]), ErrorKind::InvalidArgument, &["[2, 35]", "[6, 35]"]);
        assert_error(m.row(6), ErrorKind::InvalidArgument, &["index 6", "[6, 35]"]);
        assert_error(m.index_axis(2, 0), ErrorKind::InvalidArgument, &["axis 2"]);

        let mut out = Array::zeros(&device, [35, 2])?;
        row_ends(&m.transpose(), &mut out).launch(35)?;
        let expected: Vec<i32> = host.columns().into_iter().flat_map(|column| [column[5], column.sum()]).collect();
        assert_same(&out.to_vec()?, &expected, &device);
    }
    Ok(())
}

#[test]
fn operators_are_lazy_and_broadcast() -> Result<()> {
    for device in devices() {
        let (m, host) = matrix(&device, 33, 9)?;
        let (v, host_v) = (m.row(4)?, host.row(4));
        let (column, host_column) = (m.slice((.., 2..3))?, host.slice(s![.., 2..3]));
        assert_same(&(&m * 2 - &v).to_vec()?, &flat(&(&host * 2 - host_v)), &device);
        assert_same(
            &(100 / (&v * &v + 1) + -&column).to_vec()?,
            &flat(&(100 / (&host_v * &host_v + 1) + -&host_column)),
            &device,
        );
        let lazy = (&m + &m).transpose().slice((1.., ..5))?.broadcast([2, 8, 5])?.flip(2)?;
        let doubled = &host + &host;
        let expected = doubled.t().slice_move(s![1.., ..5;-1]);
        assert_same(&lazy.to_vec()?, &flat(expected.broadcast((2, 8, 5)).unwrap()), &device);

        let mismatched = &m + m.column(0)?;
        assert_error(mismatched.sum(), ErrorKind::InvalidArgument, &["`+`", "[33, 9]", "[33]"]);
        assert_error(mismatched.slice((..0, ..)), ErrorKind::InvalidArgument, &["`+`"]);
        assert_error(v.zip(m.column(0)?).slice(..2), ErrorKind::InvalidArgument, &["`zip`", "`broadcast`"]);
        assert_error((&m / 0).to_vec(), ErrorKind::Fault, &["divide by zero"]);
    }
    Ok(())
}

#[test]
fn a_lazy_expression_past_the_limits_is_refused() -> Result<()> {
    let x = Array::full(&Device::select("cpu")?, 3, 1u32)?;
    let shared = (0..40).fold(&x + 0, |sum, _| &sum + &sum);
    let deep = (0..100_000).fold(&x + 0, |sum, _| sum.map(op!(|x| x + 1)));
    assert_error(shared.to_vec(), ErrorKind::InvalidArgument, &["too many steps"]);
    assert_error(deep.to_vec(), ErrorKind::InvalidArgument, &["too many steps"]);
    Ok(())
}

#[test]
fn a_tuple_of_arrays_is_one_output() -> Result<()> {
    for device in devices() {
        for len in [0, 5, 2049] {
            let mut rows: Vec<(u32, u16, i16)> = (0..len).map(|i| (i * 7919 % 101, i as u16, -(i as i16))).collect();
            let (mut keys, mut a, mut b) = (
                Array::zeros(&device, rows.len())?,
                Array::zeros(&device, rows.len())?,
                Array::zeros(&device, rows.len())?,
            );
            Array::from_slice(&device, &rows)?.collect_into(&mut (&mut keys, &mut a, b.view_mut().flip(0)?))?;
            let values = &mut (&mut a, b.view_mut().flip(0)?);
            keys.sort_pairs_with(
                values,
                ka::SortOptions::new().descending().algorithm(ka::SortAlgorithm::RadixMultiPass),
            )?;
            keys.sort_pairs_with(values, ka::SortOptions::by(op!(|a, b| (a % 10).cmp(&(b % 10)))))?;
            rows.sort_by_key(|row| (row.0 % 10, std::cmp::Reverse(row.0)));
            assert_same(
                &keys.zip(&a).zip(b.flip(0)?).map(op!(|((key, a), b)| (key, a, b))).to_vec()?,
                &rows,
                (&device, len),
            );
        }
        let mut short = (Array::<u32>::zeros(&device, 3)?, Array::<u32>::zeros(&device, 2)?);
        assert_error(
            Array::full(&device, 3, (1, 2))?.collect_into(&mut short),
            ErrorKind::InvalidArgument,
            &["tuple", "[3]", "[2]"],
        );
    }
    Ok(())
}

#[kernel]
fn extremes<T: AtomicNumber>(x: &[T], found: &[T::Atomic]) {
    let x = x[global_index()];
    found[0].fetch_add(x, Relaxed);
    found[1].fetch_sub(x, Relaxed);
    found[2].fetch_min(x, Relaxed);
    found[3].fetch_max(x, Relaxed);
}

fn extremes_of<T: AtomicNumber>(device: &Device, values: &[T]) -> Result<Vec<T>> {
    let x = Array::from_slice(device, values)?;
    let mut found = Array::zeros(device, 5)?;
    extremes(&x, &mut found).launch(x.len())?;
    foreachindex!(&x, |i| _ = found[4].fetch_add(x[i], Relaxed))?;
    found.to_vec()
}

#[test]
fn generic_code_has_atomics() -> Result<()> {
    let values: Vec<i32> = (0..300).map(|i| i * 37 % 101 - 40).collect();
    let sum: i32 = values.iter().sum();
    let expected = [sum, -sum, -40, 60, sum];
    for device in devices() {
        assert_eq!(extremes_of(&device, &values)?, expected);
        assert_eq!(
            extremes_of(&device, &Vec::from_iter(values.iter().map(|&x| x as f32)))?,
            expected.map(|x| x as f32)
        );
    }
    Ok(())
}
