//! An array whose rows are shared among the ranks.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::rc::Rc;

use ka::__private::companion::size;
use ka::{Array, Device, DeviceType, Lazy, Op, Readable, Result, ViewMut};
use ka_core::{ensure, error};
use mpi::traits::Communicator;

use crate::group::{Call, Group};

/// An array of rank `N` that is split along its first axis. Each MPI rank holds a *piece* of consecutive rows, which may be
/// empty, and the pieces are in the order of the ranks.
///
/// Its methods have the names, arguments and promises of [`Array`]'s, over all the elements in row-major order. `A` is what
/// holds the piece: an `Array`, or after [`map`](Self::map) a [`Lazy`].
pub struct Distributed<T, const N: usize = 1, A = Array<T, N>> {
    pub(crate) local: A,
    pub(crate) split: Split<N>,
    element: PhantomData<fn() -> T>,
}

/// What all ranks know of an array.
#[derive(Clone)]
pub(crate) struct Split<const N: usize> {
    pub group: Rc<Group>,
    /// The number of the call that made it, and how it came of that.
    identity: String,
    pub shape: [usize; N],
    /// The first row of each rank, and then the number of rows.
    pub starts: Vec<usize>,
}

impl<const N: usize> Split<N> {
    /// Learns the shapes of all pieces.
    pub fn learn(group: &Rc<Group>, call: &mut Call<'_>, own: [usize; N]) -> Result<Self> {
        ensure!(N > 0, InvalidArgument, "an array of rank 0 has no axis to split");
        let shapes = call.gather(&[own])?.concat();
        if let Some(rank) = shapes.iter().position(|shape| shape[1..] != shapes[0][1..]) {
            return Err(error!(
                InvalidArgument,
                "pieces can differ only along the first axis, but rank 0 has the shape {:?} and rank {rank} has {:?}",
                shapes[0],
                shapes[rank]
            ));
        }
        let mut starts = vec![0usize];
        shapes.iter().for_each(|shape| starts.push(starts[starts.len() - 1].saturating_add(shape[0])));
        let mut shape = own;
        shape[0] = starts[shapes.len()];
        let len = shape.iter().try_fold(1isize, |len, &extent| len.checked_mul(extent.try_into().ok()?));
        ensure!(len.is_some(), InvalidArgument, "the size of the whole shape {shape:?} overflows");
        Ok(Self { group: group.clone(), identity: call.number.to_string(), shape, starts })
    }

    /// That of a new array with the same pieces.
    pub fn renewed(&self, call: &Call<'_>) -> Self {
        Self { identity: call.number.to_string(), ..self.clone() }
    }

    /// That of an array which has these pieces and no call of its own.
    pub fn derived(&self, how: &str) -> Self {
        Self { identity: format!("{} ({how})", self.identity), ..self.clone() }
    }

    /// The elements of a row.
    pub fn width(&self) -> usize {
        self.shape[1..].iter().product()
    }

    pub fn rows(&self, rank: usize) -> Range<usize> {
        self.starts[rank]..self.starts[rank + 1]
    }

    /// The row-major indices of some rows' elements.
    pub fn indices(&self, rows: Range<usize>) -> Range<usize> {
        rows.start * self.width()..rows.end * self.width()
    }

    /// Those of a rank.
    pub fn held(&self, rank: usize) -> Range<usize> {
        self.indices(self.rows(rank))
    }

    /// The shape of so many rows.
    pub fn shape_of(&self, rows: usize) -> [usize; N] {
        std::array::from_fn(|axis| if axis == 0 { rows } else { self.shape[axis] })
    }
}

/// Any readable array as one type, so that each algorithm is compiled once for an element.
pub(crate) fn lazy<T: DeviceType, const N: usize>(array: &impl Readable<T, N>) -> Lazy<'_, T, N> {
    array.view()
}

/// An element type, in words that differ between any two.
pub(crate) fn describe<T: DeviceType>() -> String {
    format!("`{}` ({} bytes)", type_name::<T>(), size::<T>())
}

impl<T: DeviceType, const N: usize> Distributed<T, N> {
    /// Joins each rank's piece. They can have any numbers of rows, and must agree on the other axes.
    pub fn new(world: &impl Communicator, local: Array<T, N>) -> Result<Self> {
        let group = Group::of(world);
        let split = group.call(format!("`new` with rank {N} and {}", describe::<T>()), |call| {
            local.device().synchronize()?;
            Split::learn(&group, call, local.shape())
        })?;
        Ok(Self::from_parts(local, split))
    }

    /// This rank's piece, for kernels to write. The next collective call returns their faults, on every rank.
    pub fn local_mut(&mut self) -> ViewMut<'_, T, N> {
        self.local.view_mut()
    }

    /// Takes this rank's piece.
    pub fn into_local(self) -> Array<T, N> {
        self.local
    }
}

impl<T: DeviceType, const N: usize, A: Readable<T, N>> Distributed<T, N, A> {
    pub(crate) fn from_parts(local: A, split: Split<N>) -> Self {
        Self { local, split, element: PhantomData }
    }

    /// This rank's piece.
    pub fn local(&self) -> &A {
        &self.local
    }

    /// The row of the whole array at which this rank's piece starts.
    pub fn offset(&self) -> usize {
        self.split.starts[self.split.group.rank]
    }

    /// The shape of the whole array.
    pub fn shape(&self) -> [usize; N] {
        self.split.shape
    }

    /// How many elements all ranks have together.
    pub fn len(&self) -> usize {
        self.split.shape.iter().product()
    }

    /// Whether no rank has any.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device of this rank's piece.
    pub fn device(&self) -> &Device {
        self.local.__device()
    }

    /// Applies an operator to each element, lazily.
    pub fn map<'a, U: DeviceType>(&'a self, op: Op<'a, (T,), U>) -> Distributed<U, N, Lazy<'a, U, N>> {
        Distributed::from_parts(self.piece().map(op), self.split.derived("mapped"))
    }

    /// Pairs the elements with another array's, lazily. Its pieces must have the same shapes.
    pub fn zip<'a, U: DeviceType>(
        &'a self,
        other: &'a Distributed<U, N, impl Readable<U, N>>,
    ) -> Distributed<(T, U), N, Lazy<'a, (T, U), N>> {
        let split = self.split.derived(&format!("zipped with {}", other.split.identity));
        Distributed::from_parts(self.piece().zip(other.piece()), split)
    }

    /// The elements in a new array, with the same pieces.
    pub fn collect(&self) -> Result<Distributed<T, N>> {
        self.call("`collect`", |call| Ok(Distributed::from_parts(self.piece().collect()?, self.split.renewed(call))))
    }

    /// Waits for every rank's device, and returns the first fault of any.
    pub fn synchronize(&self) -> Result<()> {
        self.call("`synchronize`", |_| Ok(()))
    }

    pub(crate) fn piece(&self) -> Lazy<'_, T, N> {
        lazy(&self.local)
    }

    /// The piece in row-major order.
    pub(crate) fn flat_piece(&self) -> Result<Lazy<'_, T, 1>> {
        let piece = self.piece();
        piece.clone().reshape(piece.len())
    }

    /// Its identity and type, for the description of a call.
    pub(crate) fn describe(&self) -> String {
        format!("array {} of {}", self.split.identity, describe::<T>())
    }

    /// Runs a collective call, and then waits for the device. `what` has its name, and any argument that must agree.
    pub(crate) fn call<R>(&self, what: impl fmt::Display, work: impl FnOnce(&mut Call<'_>) -> Result<R>) -> Result<R> {
        self.split.group.call(format!("{what} on {}", self.describe()), |call| {
            let result = work(call);
            // Even after an error, no fault may be left to spoil the next call.
            let waited = self.device().synchronize();
            result.and_then(|result| waited.map(|()| result))
        })
    }

    /// Whether there is one rank, whose piece is the whole.
    pub(crate) fn is_alone(&self) -> bool {
        self.split.group.size == 1
    }

    pub(crate) fn upload<U: DeviceType>(&self, values: &[U]) -> Result<Array<U>> {
        Array::from_slice(self.device(), values)
    }

    /// An array of new pieces, whose lengths the other ranks do not know yet.
    pub(crate) fn with_pieces<U: DeviceType>(&self, call: &mut Call<'_>, local: Array<U>) -> Result<Distributed<U>> {
        Split::learn(&self.split.group, call, local.shape()).map(|split| Distributed::from_parts(local, split))
    }

    /// Refuses an array that a call cannot take along with this one.
    pub(crate) fn check_beside<U, B>(&self, other: &Distributed<U, N, B>) -> Result<()> {
        let (own, other) = (&self.split, &other.split);
        ensure!(Rc::ptr_eq(&own.group, &other.group), InvalidArgument, "the two arrays are on different ranks");
        ensure!(
            own.shape == other.shape && own.starts == other.starts,
            InvalidArgument,
            "the two arrays must be split alike, but the shape {:?} is cut at {:?}, and {:?} at {:?}",
            own.shape,
            own.starts,
            other.shape,
            other.starts
        );
        Ok(())
    }
}

impl<T, const N: usize, A> fmt::Debug for Distributed<T, N, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Split { group, shape, .. } = &self.split;
        let rows = self.split.rows(group.rank);
        f.debug_struct("Distributed").field("shape", shape).field("local_rows", &rows).finish_non_exhaustive()
    }
}
