//! What `foreachindex!` and `foraxes!` launch.
#![allow(missing_docs, reason = "macro support")]

use super::captures::Seen;
use crate::array::{Rank, Reads};
use crate::lang::{global_index, global_position};
use crate::storage::extent;
use crate::{Device, Launch, Op, Result, kernel};

#[kernel]
fn foreachindex(body: impl Fn(usize)) {
    body(global_index());
}

#[kernel]
fn foreachposition<const N: usize>(body: impl Fn([usize; N])) {
    body(global_position());
}

/// A range, with its array's device. It borrows nothing, so the body can write that array.
pub struct Indices<const N: usize>(Result<[usize; N]>, Option<Device>);

#[diagnostic::on_unimplemented(
    message = "`{Self}` has no indices to loop over",
    note = "pass a length, a shape, or a reference to an array or view"
)]
/// `Kind` keeps the implementations apart.
pub trait HasIndices<const N: usize, Kind = ()> {
    fn indices(&self) -> Indices<N>;
}

impl HasIndices<1> for usize {
    fn indices(&self) -> Indices<1> {
        [*self].indices()
    }
}

impl<const N: usize> HasIndices<N> for [usize; N] {
    fn indices(&self) -> Indices<N> {
        Indices(Ok(*self), None)
    }
}

impl<H: HasIndices<N>, const N: usize> HasIndices<N> for &H {
    fn indices(&self) -> Indices<N> {
        H::indices(self)
    }
}

impl<H: HasIndices<N>, const N: usize> HasIndices<N> for &mut H {
    fn indices(&self) -> Indices<N> {
        H::indices(self)
    }
}

#[diagnostic::do_not_recommend]
impl<R: Reads<T, N>, T, const N: usize> HasIndices<N, [T; 0]> for R {
    fn indices(&self) -> Indices<N> {
        let input = self.input();
        Indices(Ok(std::array::from_fn(|axis| input.shape()[axis])), Some(input.device().clone()))
    }
}

/// The type of an index at each rank.
pub trait Indexed: Seen {
    type Index;
    fn launch(body: Op<'_, (Self::Index,), ()>) -> Launch;
}

impl Indexed for Rank<1> {
    type Index = usize;

    fn launch(body: Op<'_, (usize,), ()>) -> Launch {
        foreachindex(body)
    }
}

macro_rules! ranks {
    ($($rank:literal)*) => {$(
        impl Indexed for Rank<$rank> {
            type Index = [usize; $rank];

            fn launch(body: Op<'_, (Self::Index,), ()>) -> Launch {
                foreachposition(body)
            }
        }
    )*};
}

ranks!(2 3 4 5 6 7 8);

impl<const N: usize> Indices<N> {
    pub fn over<Kind>(range: impl HasIndices<N, Kind>) -> Self {
        range.indices()
    }

    pub fn along_axis<Kind>(range: impl HasIndices<N, Kind>, axis: usize) -> Indices<1> {
        let Self(shape, device) = range.indices();
        Indices(shape.and_then(|shape| Ok([extent(&shape, axis)?])), device)
    }

    pub fn for_each(self, body: Op<'_, (<Rank<N> as Indexed>::Index,), ()>) -> Result<()>
    where
        Rank<N>: Indexed,
    {
        Launch { device: self.1, ..Rank::<N>::launch(body) }.launch(self.0?)
    }
}
