//! Matrix products against three nested loops.

use std::fmt::Debug;

use ka::prelude::*;
use ka::{ErrorKind, Lazy, MatmulOutput, MatrixElement, Readable, Result, bf16, f16};
use rayon::prelude::*;

use super::{bits, random};
use crate::common::{all_poses, assert_error, assert_same, devices, fast_devices, is_gpu, offers};

/// The batch, the rows, the depth and the columns.
type Sizes = [usize; 4];

/// The product of batches of row-major matrices. A batch of one serves for any.
fn on_host<T, S>(a: &[T], b: &[T], [batch, m, k, n]: Sizes, add: impl Fn(S, T, T) -> S + Sync) -> Vec<S>
where
    T: Copy + Sync,
    S: Default + Send,
{
    let sum = |index: usize| {
        let [matrix, row, column] = [index / (m * n), index / n % m, index % n];
        let left = (matrix * m + row) * k % a.len().max(1);
        let right = (matrix * k * n + column) % b.len().max(1);
        let mut sum = S::default();
        for step in 0..k {
            sum = add(sum, a[left + step], b[right + step * n]);
        }
        sum
    };
    (0..batch * m * n).into_par_iter().map(sum).collect()
}

/// Floats that are small whole numbers, so that any order of summing is exact, and integers of any size.
trait Exact: MatrixElement + PartialEq + Debug {
    /// What lies around a view. It spoils any sum that it reaches.
    const POISON: Self;
    fn random(rng: &mut fastrand::Rng) -> Self;
    fn add_product(sum: Self::Sum, a: Self, b: Self) -> Self::Sum;
}

macro_rules! exact {
    (floats: $($float:ty)*; integers: $($int:ty)*) => {
        $(impl Exact for $float {
            const POISON: Self = Self::NAN;
            fn random(rng: &mut fastrand::Rng) -> Self { rng.i8(-9..=9).into() }
            fn add_product(sum: Self::Sum, a: Self, b: Self) -> Self::Sum { sum + a.to_sum() * b.to_sum() }
        })*
        $(impl Exact for $int {
            const POISON: Self = 99;
            fn random(rng: &mut fastrand::Rng) -> Self { rng.u128(..) as Self }
            fn add_product(sum: Self::Sum, a: Self, b: Self) -> Self::Sum { sum.wrapping_add(a.to_sum().wrapping_mul(b.to_sum())) }
        })*
    };
}

exact!(floats: f16 bf16 f32 f64; integers: i8 u8 i32 u64);

/// How a batch of matrices lies in memory.
#[derive(Clone, Copy, Debug)]
enum Order {
    Rows,
    Columns,
    /// A block of a larger array, so many elements from each of its edges.
    Inside(usize),
    /// Every second column, with the rows reversed.
    Strided,
    Lazy,
}

const ORDERS: [Order; 6] =
    [Order::Rows, Order::Columns, Order::Inside(16), Order::Inside(1), Order::Strided, Order::Lazy];

/// The array that holds some matrices in an order.
struct Held<T>(Array<T, 3>, Order);

impl<T: Exact> Held<T> {
    fn new(device: &Device, elements: &[T], [batch, rows, columns]: [usize; 3], order: Order) -> Result<Self> {
        let shape = match order {
            Order::Rows | Order::Lazy => [batch, rows, columns],
            Order::Columns => [batch, columns, rows],
            Order::Inside(edge) => [batch, rows + 2 * edge, columns + 2 * edge],
            Order::Strided => [batch, rows, 2 * columns],
        };
        let mut all = vec![T::POISON; shape.iter().product()];
        for (index, &element) in elements.iter().enumerate() {
            let [matrix, row, column] = [index / (rows * columns), index / columns % rows, index % columns];
            let [line, place] = match order {
                Order::Rows | Order::Lazy => [row, column],
                Order::Columns => [column, row],
                Order::Inside(edge) => [row + edge, column + edge],
                Order::Strided => [rows - 1 - row, 2 * column],
            };
            all[(matrix * shape[1] + line) * shape[2] + place] = element;
        }
        Ok(Self(Array::from_slice(device, &all)?.into_shape(shape)?, order))
    }

    fn view_mut(&mut self) -> Result<ViewMut<'_, T, 3>> {
        let [_, rows, columns] = self.0.shape();
        match self.1 {
            Order::Rows | Order::Lazy => Ok(self.0.view_mut()),
            Order::Columns => self.0.view_mut().permute([0, 2, 1]),
            Order::Inside(edge) => self.0.slice_mut((.., edge..rows - edge, edge..columns - edge)),
            Order::Strided => self.0.view_mut().step(2, 2)?.flip(1),
        }
    }
}

fn as_factor<T: Exact>(view: &impl Readable<T, 3>, order: Order) -> Lazy<'_, T, 3> {
    if let Order::Lazy = order { view.map(op!(|element: T| element)) } else { view.view() }
}

/// Compares all of the output's array, so that nothing may be written around the view.
fn check<T, U>(device: &Device, sizes @ [batch, m, k, n]: Sizes, orders: [Order; 3]) -> Result<()>
where
    T: Exact + MatmulOutput<U>,
    U: Exact<Sum = T::Sum>,
{
    let [a, b] = [(m, 1), (n, 2)].map(|(side, seed)| random(batch * side * k, seed, T::random));
    let expected: Vec<U> = on_host(&a, &b, sizes, T::add_product).into_iter().map(U::from_sum).collect();
    let mut left = Held::new(device, &a, [batch, m, k], orders[0])?;
    let mut right = Held::new(device, &b, [batch, k, n], orders[1])?;
    let mut out = Held::new(device, &vec![U::POISON; expected.len()], [batch, m, n], orders[2])?;
    as_factor(&left.view_mut()?, orders[0])
        .matmul_into(&as_factor(&right.view_mut()?, orders[1]), &mut out.view_mut()?)?;
    let expected = Held::new(device, &expected, [batch, m, n], orders[2])?;
    #[expect(clippy::eq_op, reason = "NaN is not equal to itself")]
    let [actual, expected] = [out.0.to_vec()?, expected.0.to_vec()?]
        .map(|all| all.into_iter().map(|element| (element == element).then_some(element)).collect::<Vec<_>>());
    assert_same(&actual, &expected, (device, std::any::type_name::<(T, U)>(), sizes, orders));
    Ok(())
}

#[test]
fn products_of_each_shape_match_the_host() -> Result<()> {
    let shapes = [
        [1, 1, 1, 1],
        [3, 2, 5, 4],
        // Whole tiles, and both sides of their edges.
        [1, 64, 64, 64],
        [2, 33, 31, 65],
        // Tall and thin, with rows that suit only shorter accesses, then so deep that the depth is split.
        [1, 300, 24, 9],
        [1, 130, 20, 6],
        [2, 5, 4100, 3],
        // Vectors.
        [1, 70, 600, 1],
        [2, 1, 130, 77],
        [1, 300, 32, 1],
    ];
    for device in devices() {
        for sizes in shapes {
            check::<f16, f32>(&device, sizes, [Order::Rows; 3])?;
            check::<f32, f32>(&device, sizes, [Order::Rows; 3])?;
        }
        for sizes in [[0, 2, 3, 4], [1, 0, 3, 4], [2, 3, 0, 4], [1, 2, 3, 0]] {
            check::<f32, f32>(&device, sizes, [Order::Rows; 3])?;
        }
    }
    Ok(())
}

#[test]
fn factors_and_results_can_be_any_view() -> Result<()> {
    for device in devices() {
        for first in 0..ORDERS.len() {
            let orders = [0, 1, 3].map(|offset| ORDERS[(first + offset) % ORDERS.len()]);
            check::<f16, f32>(&device, [2, 48, 40, 32], orders)?;
        }
    }
    Ok(())
}

#[test]
fn each_type_is_summed_in_its_own_way() -> Result<()> {
    let sizes = [1, 37, 70, 48];
    let orders = [Order::Rows, Order::Columns, Order::Rows];
    for device in devices() {
        check::<f16, f16>(&device, sizes, orders)?;
        check::<bf16, f32>(&device, sizes, orders)?;
        check::<i8, i32>(&device, sizes, orders)?;
        check::<u8, u8>(&device, sizes, orders)?;
        check::<u64, u64>(&device, sizes, orders)?;
        if offers(&device, "f64", device.info().has_float64()) {
            check::<f64, f64>(&device, sizes, orders)?;
        }
    }
    Ok(())
}

#[test]
fn each_kind_of_device_has_a_plan() -> Result<()> {
    for device in all_poses() {
        check::<f16, f32>(&device, [1, 35, 50, 40], [Order::Columns, Order::Rows, Order::Rows])?;
    }
    Ok(())
}

/// These sizes take the largest blocks, more than one band of them, and factors that are copied first.
#[test]
fn large_products_match_the_host() -> Result<()> {
    for device in fast_devices() {
        let [m, k, n] = if is_gpu(&device) { [2309, 139, 1025] } else { [1061, 19, 133] };
        check::<f16, f32>(&device, [1, m, k, n], [Order::Rows, Order::Lazy, Order::Rows])?;
        check::<f32, f32>(&device, [1, m, k, n], [Order::Columns; 3])?;
        if is_gpu(&device) {
            check::<f16, f32>(&device, [1, 2304, 192, 1024], [Order::Rows; 3])?;
            check::<f32, f32>(&device, [1, 2304, 192, 1024], [Order::Rows; 3])?;
        }
    }
    Ok(())
}

#[test]
fn floats_keep_their_bits_and_repeat() -> Result<()> {
    let sizes @ [_, m, k, n] = [1, 20, 1000, 24];
    let [x, y] = [(m, 3), (n, 4)].map(|(side, seed)| random(side * k, seed, |rng| rng.f32() - 0.5));
    let exact = on_host(&x, &y, sizes, |sum: f64, x, y| sum + f64::from(x) * f64::from(y));
    for device in devices() {
        let a = Array::from_slice(&device, &x)?.into_shape([m, k])?;
        let b = Array::from_slice(&device, &y)?.into_shape([k, n])?;
        let product = a.matmul(&b)?.to_vec()?;
        // Factors of 11 bits, as in TF32, would be a hundred times as far off.
        let worst = product.iter().zip(&exact).map(|(&own, exact)| (f64::from(own) - exact).abs()).fold(0.0, f64::max);
        assert!(worst < 2e-5, "{device}: {worst}");
        assert_same(&bits(&a.matmul(&b)?.to_vec()?), &bits(&product), &device);

        // What is not finite spoils only its own row.
        let spoilt = a.enumerate();
        let spoilt = spoilt.map(op!(|(index, x): (usize, f32)| if index == 3 * k - 1 { f32::INFINITY } else { x }));
        let is_finite: Vec<bool> = spoilt.matmul(&b)?.to_vec()?.iter().map(|sum| sum.is_finite()).collect();
        assert_same(&is_finite, &(0..m * n).map(|index| index / n != 2).collect::<Vec<_>>(), &device);
    }
    Ok(())
}

#[test]
fn vectors_and_single_matrices_go_with_any_batch() -> Result<()> {
    let [batch, m, k, n] = [3, 18, 20, 17];
    let [x, y] = [(m, 5), (n, 6)].map(|(side, seed)| random(batch * side * k, seed, i32::random));
    let expected = |a, b, sizes| on_host(a, b, sizes, i32::add_product);
    for device in devices() {
        let a = Array::from_slice(&device, &x)?.into_shape([batch, m, k])?;
        let b = Array::from_slice(&device, &y)?.into_shape([batch, k, n])?;
        let vector = Array::from_slice(&device, &y[..k])?;
        let product = a.matmul(&b.index_axis(0, 0)?)?;
        assert_eq!(product.shape(), [batch, m, n]);
        assert_same(&product.to_vec()?, &expected(&x, &y[..k * n], [batch, m, k, n]), &device);
        assert_same(
            &a.slice((..1, .., ..))?.matmul(&b)?.to_vec()?,
            &expected(&x[..m * k], &y, [batch, m, k, n]),
            &device,
        );
        let product = a.matmul(&vector)?;
        assert_eq!(product.shape(), [batch, m]);
        assert_same(&product.to_vec()?, &expected(&x, &y[..k], [batch, m, k, 1]), &device);
        assert_same(&vector.matmul(&b)?.to_vec()?, &expected(&y[..k], &y, [batch, 1, k, n]), &device);
        assert_same(&vector.matmul(&vector)?.to_vec()?, &expected(&y[..k], &y[..k], [1, 1, k, 1]), &device);
    }
    Ok(())
}

#[test]
fn shapes_that_do_not_fit_are_both_named() -> Result<()> {
    let invalid = ErrorKind::InvalidArgument;
    for device in devices() {
        let zeros = |shape: [usize; 3]| Array::<i32, 3>::zeros(&device, shape);
        let a = zeros([2, 3, 4])?;
        assert_error(a.matmul(&zeros([2, 5, 6])?), invalid, &["[2, 3, 4]", "[2, 5, 6]", "4 columns", "5 rows"]);
        assert_error(a.matmul(&zeros([3, 4, 6])?), invalid, &["[2, 3, 4]", "[3, 4, 6]", "batches"]);
        assert_error(a.matmul_into(&zeros([2, 4, 6])?, &mut zeros([2, 6, 3])?), invalid, &["[2, 3, 6]", "[2, 6, 3]"]);
        assert_error(a.matmul(&Array::zeros(&Device::select("cpu")?, [2, 4, 6])?), invalid, &["same device"]);
        let huge = |shape| Lazy::<i32, 3>::uniform(&device, shape, 1);
        assert_error(huge([1, 1 << 31, 1])?.matmul(&huge([1, 1, 1 << 31])?), invalid, &["overflows"]);
    }
    Ok(())
}
