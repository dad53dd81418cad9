//! A batch of matrices as one slice with strides, so that a kernel can tell where runs of elements are aligned.

use ka_core::backend::BUFFER_ALIGN;

use crate::algorithms::operand::{reading, scratch, writing};
use crate::lang::*;
use crate::storage::{Input, Layout, Node};
use crate::{DeviceType, Result, device, kernel};

/// The most elements of a run, which is one access of 16 bytes.
pub const MAX_RUN: usize = 16;
/// The runs in 128 bytes.
const CACHE_LINE_RUNS: usize = 8;

pub fn run_of<T: DeviceType>() -> usize {
    MAX_RUN / T::__ty().size as usize
}

/// The rows of some matrices, or their columns if those are what lies together in memory.
pub struct Lines {
    pub elements: Input,
    /// The matrices, the lines of each, and the elements of each line.
    pub shape: [usize; 3],
    /// From one matrix and from one line to the next.
    strides: [usize; 2],
    pub are_columns: bool,
}

/// What a kernel is compiled for.
#[device]
#[derive(Clone, Copy)]
pub struct Form {
    pub are_columns: bool,
    /// The strides are multiples of this, and so is the length of a line with its padding. It divides a run.
    pub align: usize,
}

/// Those of [`Lines`], divided by the alignment.
#[device]
#[derive(Clone, Copy)]
pub struct Strides {
    pub matrix: usize,
    pub line: usize,
}

/// The index of a line's first element.
///
/// # Safety
/// The line must exist.
#[device(unchecked)]
pub unsafe fn line_start(strides: Strides, form: Form, matrix: usize, line: usize) -> usize {
    (matrix * strides.matrix + line * strides.line) * form.align
}

/// The place in a line of `len` for one element of a run. Past the line's padding, it repeats the last access.
///
/// # Safety
/// The line must have an element.
#[device(unchecked)]
pub unsafe fn clamped_place(form: Form, len: usize, run: usize, number: usize, item: usize) -> usize {
    let access = number * (run / form.align) + item / form.align;
    access.min((len - 1) / form.align) * form.align + item % form.align
}

/// Each invocation copies a run.
///
/// # Safety
/// The range must be the shape of `padded` in runs, and `elements` must have such lines of `len`.
#[kernel(unchecked)]
unsafe fn pad_lines<T: DeviceType>(
    #[constant] elements: &[T],
    strides: Strides,
    len: usize,
    padded: &mut [T],
    #[specialize] form: Form,
    #[specialize] run: usize,
) {
    let [matrix, line, number] = global_position();
    let start = line_start(strides, form, matrix, line);
    #[unroll]
    for item in 0..run {
        padded[global_index() * run + item] = elements[start + clamped_place(form, len, run, number, item)];
    }
}

impl Lines {
    /// The input has rank 3, and no extent of 0.
    pub fn of(input: &Input) -> Result<Self> {
        let moves = |&axis: &usize| axis > 0 && input.shape()[axis] > 1;
        let are_columns = input.memory_order().into_iter().rfind(moves) == Some(1);
        let lines = if are_columns { input.permuted(&[0, 2, 1])? } else { input.clone() };
        Ok(Self { are_columns, ..Self::rows(&lines)? })
    }

    /// The same, but always the rows.
    pub fn rows(input: &Input) -> Result<Self> {
        let shape = [0, 1, 2].map(|axis| input.shape()[axis]);
        let (elements, strides) = match span(input) {
            Some(span) => span,
            None => (input.reshaped(&[input.len()])?, [shape[1] * shape[2], shape[2]]),
        };
        // One matrix then serves a whole batch.
        let strides = [0, 1].map(|axis| if shape[axis] == 1 { 0 } else { strides[axis] });
        Ok(Self { elements, shape, strides, are_columns: false })
    }

    pub fn form(&self, run: usize) -> Form {
        let [matrices, lines, len] = self.shape;
        let last = (matrices - 1) * self.strides[0] + (lines - 1) * self.strides[1];
        // Only `padded` gives room after the last line, so no access reaches what another view may write.
        let suits = |&align: &usize| {
            self.strides.iter().all(|stride| stride.is_multiple_of(align))
                && last + len.next_multiple_of(align) <= self.elements.len()
        };
        let align = (1..=run.ilog2()).map(|bits| 1 << bits).rfind(suits).unwrap_or(1);
        Form { are_columns: self.are_columns, align }
    }

    pub fn strides(&self, form: Form) -> Strides {
        Strides { matrix: self.strides[0] / form.align, line: self.strides[1] / form.align }
    }

    /// Whether each run can be loaded at once, with nothing to compute.
    pub fn is_plain(&self, run: usize) -> bool {
        let offset = if let Node::Region(region) = &*self.elements.0 { region.dense_offset() } else { None };
        offset.is_some_and(|offset| offset.is_multiple_of(BUFFER_ALIGN)) && self.form(run).align == run
    }

    /// A plain copy, whose lines are padded to whole runs, and long ones to whole lines of the cache.
    pub fn padded<T: DeviceType>(&self) -> Result<Self> {
        let run = run_of::<T>();
        let [matrices, lines, len] = self.shape;
        let form = self.form(run);
        let runs = len.div_ceil(run);
        let runs = if runs > 8 * CACHE_LINE_RUNS { runs.next_multiple_of(CACHE_LINE_RUNS) } else { runs };
        let padded = scratch::<T>(self.elements.device(), &[matrices, lines, runs * run])?;
        let elements = &reading::<T>(&self.elements);
        // SAFETY: the copy was made for this range.
        unsafe { pad_lines(elements, self.strides(form), len, &mut writing(&padded), form, run) }
            .launch([matrices, lines, runs])?;
        Ok(Self { shape: self.shape, are_columns: self.are_columns, ..Self::rows(&padded)? })
    }
}

/// The memory from the first element of a view to its last, and its strides, if its rows are dense and go forwards.
fn span(input: &Input) -> Option<(Input, [usize; 2])> {
    let Node::Region(region) = &*input.0 else { return None };
    let [level] = region.layout.levels() else { return None };
    let [matrix, line, element] = [0, 1, 2].map(|axis| (level.shape[axis] > 1).then_some(level.strides[axis]));
    let [matrix, line] = [matrix, line].map(|stride| usize::try_from(stride.unwrap_or(0)).ok());
    let (start, len, _) = level.rebased();
    let elements = region.with_layout(Layout::dense_from(&[len], start)).into();
    element.is_none_or(|stride| stride == 1).then_some((elements, [matrix?, line?]))
}
