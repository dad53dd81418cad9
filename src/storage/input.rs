//! What can be asked of an input, and the inputs that can be made from it.

use std::convert::Infallible;
use std::ops::Bound::{Excluded, Included};
use std::ops::Range;

use ka_core::{ensure, error};

use super::{Argument, Input, Layout, Node, Operation, Region, extent};
use crate::{Device, Result};

impl Input {
    /// The row-major index of each position of a shape.
    pub fn indices(device: &Device, shape: &[usize]) -> Self {
        Node::Indices(device.clone(), Layout::dense(shape)).into()
    }

    /// The operation must take one of these elements.
    pub fn mapped(&self, operation: Operation) -> Self {
        Node::Map(self.clone(), operation).into()
    }

    pub fn zipped(&self, other: Self) -> Self {
        Node::Zip(self.clone(), other).into()
    }

    pub fn enumerated(&self) -> Self {
        Self::indices(self.device(), self.shape()).zipped(self.clone())
    }

    pub fn reversed(&self) -> Self {
        let Ok(reversed) = self.rearranged(&|layout| Ok::<_, Infallible>(layout.reversed()));
        reversed
    }

    /// Finds the mistakes of a `zip`, for callers that may launch nothing or rearrange its sides.
    pub fn check(&self) -> Result<()> {
        match &*self.0 {
            Node::Map(_, operation) if let [Argument::Refused(why)] = &*operation.captures => {
                Err(error!(InvalidArgument, "{why}"))
            }
            Node::Map(inner, _) => inner.check(),
            Node::Columns(columns) => {
                columns.iter().try_for_each(|column| columns[0].check_beside(column, "a tuple of arrays"))
            }
            Node::Zip(a, b) => a.check_beside(b, "`zip`"),
            _ => Ok(()),
        }
    }

    /// Checks both, and that they match as `user` needs.
    pub fn check_beside(&self, other: &Self, user: &str) -> Result<()> {
        self.check_match(other, user)?;
        self.check().and_then(|()| other.check())
    }

    /// Checks only that their shapes and devices match.
    pub fn check_match(&self, other: &Self, user: &str) -> Result<()> {
        let shapes = [self.shape(), other.shape()];
        ensure!(
            shapes[0] == shapes[1],
            InvalidArgument,
            "{user} needs equal shapes, but they are {:?} and {:?}; `broadcast` repeats an array to fill a larger shape",
            shapes[0],
            shapes[1]
        );
        self.check_device(other, user)
    }

    /// Checks only that their devices match.
    pub fn check_device(&self, other: &Self, user: &str) -> Result<()> {
        let devices = [self.device(), other.device()];
        ensure!(
            devices[0] == devices[1],
            InvalidArgument,
            "{user} needs arrays on the same device, but they are on {} and {}",
            devices[0],
            devices[1].beside(devices[0])
        );
        Ok(())
    }

    /// Another view of the same elements. A lazy expression passes it on to its sources.
    pub fn rearranged<E>(&self, change: &impl Fn(&Layout) -> Result<Layout, E>) -> Result<Self, E> {
        Ok(match &*self.0 {
            Node::Region(region) => region.with_layout(change(&region.layout)?).into(),
            Node::Map(inner, operation) => Node::Map(inner.rearranged(change)?, operation.clone()).into(),
            Node::Zip(a, b) => Node::Zip(a.rearranged(change)?, b.rearranged(change)?).into(),
            Node::Columns(columns) => {
                Node::Columns(columns.iter().map(|column| column.rearranged(change)).collect::<Result<_, E>>()?).into()
            }
            Node::Indices(device, layout) => Node::Indices(device.clone(), change(layout)?).into(),
        })
    }

    /// The same for a user's call. The change could hide a mistake, so that is looked for first.
    pub fn viewed(&self, change: impl Fn(&Layout) -> Result<Layout>) -> Result<Self> {
        self.check().and_then(|()| self.rearranged(&change))
    }

    pub fn transposed(&self) -> Self {
        let Ok(transposed) = self.rearranged(&|layout| Ok::<_, Infallible>(layout.transpose()));
        transposed
    }

    /// Pairs of elements, after each side is repeated to fill the other's shape.
    pub fn broadcast_beside(&self, other: &Self, user: &str) -> Self {
        let (long, short) = if self.shape().len() < other.shape().len() { (other, self) } else { (self, other) };
        let mut shape = long.shape().to_vec();
        for (own, &extent) in shape.iter_mut().rev().zip(short.shape().iter().rev()) {
            *own = if *own == 1 { extent } else { *own };
        }
        let fill = |side: &Self| {
            if side.shape() == shape { Ok(side.clone()) } else { side.viewed(|layout| layout.broadcast(&shape)) }
        };
        let pairs = fill(self).and_then(|left| {
            let right = fill(other)?;
            left.check_match(&right, user).map(|()| left.zipped(right))
        });
        pairs.unwrap_or_else(|cause| {
            let why = format!("{user} cannot combine the shapes {:?} and {:?}: {cause}", self.shape(), other.shape());
            Self::refused(self.device(), long.shape(), why)
        })
    }

    pub fn permuted(&self, axes: &[usize]) -> Result<Self> {
        if axes.is_sorted() { Ok(self.clone()) } else { self.rearranged(&|layout| layout.permute(axes)) }
    }

    pub fn reshaped(&self, shape: &[usize]) -> Result<Self> {
        self.rearranged(&|layout| layout.reshape(shape))
    }

    /// A range of the elements in row-major order, at rank 1.
    pub fn part(&self, range: Range<usize>) -> Result<Self> {
        let ends = [(Included(range.start), Excluded(range.end))];
        self.reshaped(&[self.len()])?.rearranged(&|layout| layout.slice(&ends))
    }

    /// Its elements as arrays of four, without any that are left over, if those are cheaper to compute together.
    pub fn in_fours(&self) -> Option<Self> {
        let Node::Map(inner, Operation { in_fours: Some(operation), .. }) = &*self.0 else { return None };
        let starts_at_zero = matches!(&*inner.0, Node::Indices(_, layout) if layout.dense_start() == Some(0));
        starts_at_zero.then(|| Self::indices(self.device(), &[self.len() / 4]).mapped(Operation::clone(operation)))
    }

    /// The axes from the slowest in memory to the fastest, by the first source that has memory.
    pub fn memory_order(&self) -> Vec<usize> {
        self.first_region().map_or((0..self.shape().len()).collect(), |region| region.layout.top().memory_order())
    }

    fn first_region(&self) -> Option<&Region> {
        match &*self.0 {
            Node::Region(region) => Some(region),
            Node::Map(inner, _) => inner.first_region(),
            Node::Zip(a, b) => a.first_region().or_else(|| b.first_region()),
            Node::Columns(columns) => columns[0].first_region(),
            Node::Indices(..) => None,
        }
    }

    pub fn extent(&self, axis: usize) -> Result<usize> {
        extent(self.shape(), axis)
    }

    pub fn shape(&self) -> &[usize] {
        match &*self.0 {
            Node::Region(region) => &region.layout.top().shape,
            Node::Map(inner, _) | Node::Zip(inner, _) => inner.shape(),
            Node::Columns(columns) => columns[0].shape(),
            Node::Indices(_, layout) => &layout.top().shape,
        }
    }

    pub fn len(&self) -> usize {
        self.shape().iter().product()
    }

    pub fn device(&self) -> &Device {
        match &*self.0 {
            Node::Region(region) => region.device(),
            Node::Map(inner, _) | Node::Zip(inner, _) => inner.device(),
            Node::Columns(columns) => columns[0].device(),
            Node::Indices(device, _) => device,
        }
    }

    /// The arrays of a tuple, and of the tuples in that. Any other input stands for itself.
    pub fn columns(&self) -> Vec<&Self> {
        if let Node::Columns(columns) = &*self.0 {
            columns.iter().flat_map(Self::columns).collect()
        } else {
            vec![self]
        }
    }

    /// The memory of an array or view. A `Lazy` and a tuple have none.
    pub fn region(&self) -> &Region {
        match &*self.0 {
            Node::Region(region) => region,
            _ => unreachable!("arrays and views are made from regions"),
        }
    }
}
