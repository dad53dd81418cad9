//! One index map of a layout.

use std::ops::Range;

/// An affine map from positions to indices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Level {
    pub shape: Vec<usize>,
    pub strides: Vec<isize>,
    pub offset: usize,
}

impl Level {
    pub(super) fn dense(shape: &[usize], offset: usize) -> Self {
        Self {
            shape: shape.into(),
            strides: (0..shape.len()).map(|axis| shape[axis + 1..].iter().product::<usize>() as isize).collect(),
            offset,
        }
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> {
        self.shape.iter().copied().zip(self.strides.iter().copied()).filter(|&(extent, _)| extent != 1)
    }

    pub fn is_contiguous(&self) -> bool {
        self.axes()
            .try_rfold(1, |expected, (extent, stride)| (stride == expected).then(|| expected * extent as isize))
            .is_some()
    }

    /// The axes by falling stride. Those that do not move through memory keep their places.
    pub fn memory_order(&self) -> Vec<usize> {
        let moves = |&axis: &usize| self.shape[axis] > 1 && self.strides[axis] != 0;
        let mut moving: Vec<usize> = (0..self.shape.len()).filter(moves).collect();
        moving.sort_by_key(|&axis| self.strides[axis].unsigned_abs());
        (0..self.shape.len()).map(|axis| moving.pop_if(|_| moves(&axis)).unwrap_or(axis)).collect()
    }

    /// The same map with as few axes as possible, and at least one.
    pub fn merged(&self) -> Self {
        let mut axes: Vec<(usize, isize)> = Vec::new();
        for (extent, stride) in self.axes() {
            match axes.last_mut() {
                Some(outer) if Some(outer.1) == stride.checked_mul(extent as isize) => {
                    *outer = (outer.0 * extent, stride)
                }
                _ => axes.push((extent, stride)),
            }
        }
        let (shape, strides) = if axes.is_empty() { (vec![1], vec![1]) } else { axes.into_iter().unzip() };
        Self { shape, strides, offset: self.offset }
    }

    /// The lowest index that it reaches, how many follow up to the highest, and the map from there.
    pub fn rebased(&self) -> (usize, usize, Self) {
        let reach = |backwards: bool| {
            self.axes()
                .filter(|axis| (axis.1 < 0) == backwards)
                .map(|(extent, stride)| (extent - 1) * stride.unsigned_abs())
                .sum::<usize>()
        };
        (self.offset - reach(true), reach(true) + reach(false) + 1, Self { offset: reach(true), ..self.clone() })
    }

    /// The same elements in another shape, if each new axis lies within one merged old one.
    pub(super) fn restrided(&self, shape: &[usize]) -> Option<Self> {
        let merged = self.merged();
        let mut old = merged.axes().rev();
        let mut strides = vec![0; shape.len()];
        let mut left = 1;
        let mut stride = 1;
        for (&extent, slot) in shape.iter().zip(&mut strides).rev() {
            if left == 1 && extent != 1 {
                (left, stride) = old.next()?;
            }
            *slot = stride;
            left = (left % extent == 0).then_some(left / extent)?;
            stride = stride.wrapping_mul(extent as isize);
        }
        Some(Self { shape: shape.into(), strides, offset: self.offset })
    }

    pub(super) fn flip(&mut self, axis: usize) {
        let extent = self.shape[axis];
        self.narrow(axis, extent.saturating_sub(1)..extent);
        self.shape[axis] = extent;
        self.strides[axis] = self.strides[axis].wrapping_neg();
    }

    pub(super) fn narrow(&mut self, axis: usize, range: Range<usize>) {
        self.offset = self.offset.wrapping_add_signed((range.start as isize).wrapping_mul(self.strides[axis]));
        self.shape[axis] = range.len();
    }
}
