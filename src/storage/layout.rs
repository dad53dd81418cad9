//! Where a view's elements are: a short stack of index maps.
//!
//! The top map takes a position to a row-major index in the map below it, and the bottom one to an
//! element of the buffer. A map is added only for a reshape that strides cannot express.

use std::ops::Bound;

use ka_core::{ensure, error};

use super::Level;
use crate::Result;

/// The ends of a range along one axis.
pub type Ends = (Bound<usize>, Bound<usize>);

/// Never empty. An empty view is always one dense map at offset 0.
#[derive(Clone, Debug)]
pub struct Layout(Vec<Level>);

/// The number of elements of a shape. All its extents together must fit, even if one is 0.
pub fn checked_len(shape: &[usize]) -> Result<usize> {
    let product = shape.iter().try_fold(1usize, |product, &extent| product.checked_mul(extent.max(1)));
    ensure!(
        product
            .is_some_and(|product| product as u64 <= ka_core::signature::MAX_SIZE && isize::try_from(product).is_ok()),
        InvalidArgument,
        "the size of the shape {shape:?} overflows"
    );
    Ok(shape.iter().product())
}

pub fn extent(shape: &[usize], axis: usize) -> Result<usize> {
    shape.get(axis).copied().ok_or_else(|| error!(InvalidArgument, "there is no axis {axis} in the shape {shape:?}"))
}

impl Layout {
    /// The shape must have passed [`checked_len`].
    pub fn dense(shape: &[usize]) -> Self {
        Self::dense_from(shape, 0)
    }

    pub fn dense_from(shape: &[usize], offset: usize) -> Self {
        Self(vec![Level::dense(shape, offset)])
    }

    pub fn levels(&self) -> &[Level] {
        &self.0
    }

    pub fn top(&self) -> &Level {
        &self.0[self.0.len() - 1]
    }

    /// The first element's index, if the rest follow it in memory.
    pub fn dense_start(&self) -> Option<usize> {
        (self.0.len() == 1 && self.top().is_contiguous()).then(|| self.top().offset)
    }

    fn with_top(&self, change: impl FnOnce(&mut Level)) -> Self {
        let mut levels = self.0.clone();
        let top = &mut levels[self.0.len() - 1];
        change(top);
        if top.len() == 0 { Self::dense(&top.shape) } else { Self(levels) }
    }

    fn extent(&self, axis: usize) -> Result<usize> {
        extent(&self.top().shape, axis)
    }

    /// The layout of the parts, if each element has this many, along a new last axis.
    pub fn subdivide(&self, parts: usize) -> Self {
        let level = |level: &Level| Level {
            shape: [&level.shape[..], &[parts]].concat(),
            strides: level.strides.iter().map(|stride| stride.wrapping_mul(parts as isize)).chain([1]).collect(),
            offset: level.offset * parts,
        };
        Self(self.0.iter().map(level).collect()).with_top(|_| ())
    }

    pub fn slice(&self, ranges: &[Ends]) -> Result<Self> {
        let shape = &self.top().shape;
        let resolve = |(axis, (&(start, end), &extent)): (usize, (&Ends, &usize))| {
            let start = if let Bound::Included(start) = start { start } else { 0 };
            let (end, dots, past) = match end {
                Bound::Included(last) => (last, "..=", last.saturating_add(1)),
                Bound::Excluded(end) => (end, "..", end),
                Bound::Unbounded => (extent, "..", extent),
            };
            ensure!(
                start <= past && past <= extent,
                InvalidArgument,
                "the range {start}{dots}{end} does not fit axis {axis} of the shape {shape:?}"
            );
            Ok(start..past)
        };
        let ranges = ranges.iter().zip(shape).enumerate().map(resolve).collect::<Result<Vec<_>>>()?;
        Ok(self.with_top(|top| ranges.into_iter().enumerate().for_each(|(axis, range)| top.narrow(axis, range))))
    }

    pub fn split(&self, axis: usize, middle: usize) -> Result<[Self; 2]> {
        let extent = self.extent(axis)?;
        ensure!(
            middle <= extent,
            InvalidArgument,
            "cannot split axis {axis} of the shape {:?} at {middle}",
            self.top().shape
        );
        Ok([0..middle, middle..extent].map(|range| self.with_top(|top| top.narrow(axis, range))))
    }

    pub fn step(&self, axis: usize, step: usize) -> Result<Self> {
        let extent = self.extent(axis)?;
        ensure!(step > 0, InvalidArgument, "the step along axis {axis} must be at least 1, and it is 0");
        Ok(self.with_top(|top| {
            top.shape[axis] = extent.div_ceil(step);
            top.strides[axis] *= if step < extent { step as isize } else { 1 };
        }))
    }

    /// The elements at one index along an axis, without that axis.
    pub fn index_axis(&self, axis: usize, index: usize) -> Result<Self> {
        let shape = &self.top().shape;
        ensure!(
            index < self.extent(axis)?,
            InvalidArgument,
            "there is no index {index} along axis {axis} of the shape {shape:?}"
        );
        Ok(self.with_top(|top| {
            top.narrow(axis, index..index + 1);
            top.shape.remove(axis);
            top.strides.remove(axis);
        }))
    }

    pub fn flip(&self, axis: usize) -> Result<Self> {
        self.extent(axis).map(|_| self.with_top(|top| top.flip(axis)))
    }

    pub fn reversed(&self) -> Self {
        self.with_top(|top| (0..top.shape.len()).for_each(|axis| top.flip(axis)))
    }

    pub fn transpose(&self) -> Self {
        self.with_top(|top| {
            top.shape.reverse();
            top.strides.reverse();
        })
    }

    pub fn permute(&self, axes: &[usize]) -> Result<Self> {
        ensure!(
            (0..axes.len()).all(|axis| axes.contains(&axis)),
            InvalidArgument,
            "{axes:?} is not an order of the axes 0..{}",
            axes.len()
        );
        Ok(self.with_top(|top| {
            (top.shape, top.strides) = axes.iter().map(|&axis| (top.shape[axis], top.strides[axis])).unzip()
        }))
    }

    pub fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        checked_len(shape)?;
        let own = &self.top().shape;
        let fits = own.len() <= shape.len()
            && own.iter().rev().zip(shape.iter().rev()).all(|(&from, &to)| from == to || from == 1);
        ensure!(
            fits,
            InvalidArgument,
            "cannot broadcast the shape {own:?} to {shape:?}: from the last axis back, each extent must be the same or 1"
        );
        Ok(self.with_top(|top| {
            let kept = own.iter().zip(&top.strides).map(|(&extent, &stride)| if extent == 1 { 0 } else { stride });
            top.strides = std::iter::repeat_n(0, shape.len() - own.len()).chain(kept).collect();
            top.shape = shape.into();
        }))
    }

    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        let len = checked_len(shape)?;
        let own = self.top();
        ensure!(
            len == own.len(),
            InvalidArgument,
            "cannot reshape {:?}, which has {} elements, to {shape:?}, which has {len}",
            own.shape,
            own.len()
        );
        Ok(match (len > 0).then(|| own.restrided(shape)) {
            None => Self::dense(shape),
            Some(Some(level)) => self.with_top(|top| *top = level),
            Some(None) => Self([&self.0[..], &[Level::dense(shape, 0)]].concat()),
        })
    }
}
