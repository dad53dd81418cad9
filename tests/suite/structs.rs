//! Structs of arrays, from `bind!`.

use ka::prelude::*;
use ka::{Bound, ErrorKind, Result, bind};

use crate::common::{assert_error, assert_same, devices};

#[device]
#[derive(Clone, Copy)]
struct Csr<'a, T> {
    starts: &'a [u32],
    weights: &'a [T],
    bias: T,
}

#[device]
impl<T: Copy + std::ops::Add<Output = T>> Csr<'_, T> {
    fn row(&self, row: usize) -> T {
        self.weights[self.starts[row] as usize..self.starts[row + 1] as usize].iter().fold(self.bias, |sum, &x| sum + x)
    }
}

struct Matrix {
    starts: Array<u32>,
    weights: Array<i32>,
}

impl Matrix {
    /// Uneven rows, some of them empty, and the sum of each.
    fn new(device: &Device, rows: usize) -> Result<(Self, Vec<i32>)> {
        let starts: Vec<u32> = (0..=rows as u32).map(|row| row * row / 40).collect();
        let weights: Vec<i32> = (0..starts[rows] as i32).map(|index| index * 7 % 11 - 5).collect();
        let sums = (0..rows).map(|row| Csr { starts: &starts, weights: &weights, bias: 3 }.row(row)).collect();
        Ok((Self { starts: Array::from_slice(device, &starts)?, weights: Array::from_slice(device, &weights)? }, sums))
    }

    fn bound(&self) -> Bound<Csr<'_, i32>> {
        bind!(Csr { bias: 3, starts: &self.starts, weights: self.weights.view() })
    }
}

#[kernel]
fn rows(matrix: Csr<'_, i32>, out: &mut [i32]) {
    out[global_index()] = matrix.row(global_index());
}

#[kernel]
fn constant_rows<T: DeviceType + std::ops::Add<Output = T>>(#[constant] matrix: &Csr<'_, T>, out: &mut [T]) {
    out[global_index()] = matrix.row(global_index());
}

#[test]
fn a_struct_of_slices_is_an_argument_and_a_capture() -> Result<()> {
    for device in devices() {
        let (matrix, sums) = Matrix::new(&device, 257)?;
        let bound = matrix.bound();
        let mut out = Array::zeros(&device, 257)?;
        rows(&bound, &mut out).launch(257)?;
        assert_same(&out.to_vec()?, &sums, &device);
        out.fill(0)?;
        constant_rows(bound.clone(), &mut out).launch(257)?;
        assert_same(&out.to_vec()?, &sums, &device);
        foreachindex!(257, |row| out[row] = bound.row(row) - bound.bias + bound.starts[0] as i32)?;
        assert_same(&out.map(op!(|sum| sum + 3)).to_vec()?, &sums, &device);

        let negated = bind!(Csr { starts: &matrix.starts, weights: -&matrix.weights, bias: -3 });
        rows(negated, &mut out).launch(257)?;
        assert_same(&(-&out).to_vec()?, &sums, &device);
        assert_error(
            rows(bound, &mut Array::zeros(&device, 258)?).launch(258).and_then(|()| device.synchronize()),
            ErrorKind::Fault,
            &["structs.rs", "258"],
        );
    }
    Ok(())
}

#[device]
struct Tally<'a>(&'a [AtomicU32], &'a [i32; 2]);

#[device]
struct Job<'a> {
    matrix: Csr<'a, i32>,
    tally: &'a Tally<'a>,
    out: &'a mut NdSlice<i32, 2>,
}

#[device]
impl Job<'_> {
    fn run(&mut self, row: usize) {
        let sum = self.matrix.row(row);
        self.out[[row, 0]] = sum * self.tally.1[0];
        self.out[[row, 1]] = sum * self.tally.1[1];
        self.tally.0[usize::from(sum > 3)].fetch_add(1, Relaxed);
    }
}

#[kernel]
fn run_job(mut job: Job<'_>) {
    job.run(global_index());
}

#[kernel]
fn run_borrowed_job(job: &mut Job<'_>) {
    job.run(global_index());
}

#[test]
fn structs_nest_and_write_to_their_fields() -> Result<()> {
    for device in devices() {
        let (matrix, sums) = Matrix::new(&device, 70)?;
        let mut counts = Array::zeros(&device, 2)?;
        let mut out = Array::zeros(&device, [2, 70])?;
        let mut job = bind!(Job {
            matrix: matrix.bound(),
            tally: bind!(Tally(&mut counts, &[2, -1])),
            out: out.view_mut().transpose()
        });
        run_job(&mut job).launch(70)?;
        run_borrowed_job(&mut job).launch(70)?;
        assert_error(run_job(&job).launch(70), ErrorKind::InvalidArgument, &["`job`", "&mut"]);
        foreachindex!(70, |row| job.run(row))?;
        foreachindex!(70, |row| job.out[[row, 1]] += job.matrix.bias)?;
        drop(job);
        let expected: Vec<i32> = sums.iter().map(|sum| sum * 2).chain(sums.iter().map(|sum| 3 - sum)).collect();
        assert_same(&out.to_vec()?, &expected, &device);
        let above = sums.iter().filter(|&&sum| sum > 3).count() as u32;
        assert_eq!(counts.to_vec()?, [3 * (70 - above), 3 * above]);
    }
    Ok(())
}

#[test]
fn the_fields_must_be_on_one_device() -> Result<()> {
    let (matrix, _) = Matrix::new(&Device::select("cpu")?, 9)?;
    let mut out = Array::zeros(&Device::select("sanitize")?, 9)?;
    assert_error(rows(matrix.bound(), &mut out).launch(9), ErrorKind::InvalidArgument, &["same device", "`starts`"]);
    Ok(())
}
