//! Prints arrays as ndarray does. Only the elements that show are downloaded.

use std::fmt::{self, Debug, Display, Formatter};

use crate::algorithms::copy::collect;
use crate::algorithms::gather::gather;
use crate::algorithms::transfer::download;
use crate::storage::Input;
use crate::{Array, DeviceType, Lazy, Readable, Result, View, ViewMut};

/// With this many elements, long axes are shortened, unless the format has `#`.
const MANY: usize = 500;
/// With this many, they are shortened in any case. A broadcast view can be larger than any memory.
const TOO_MANY: usize = 1 << 24;
/// The most positions that show on each of the last two axes, and on any other.
const LIMITS: [usize; 2] = [11, 6];

/// For each axis, the positions that show. `None` is the gap.
fn shown(shape: &[usize], is_whole: bool) -> Vec<Vec<Option<usize>>> {
    let positions = |(axis, &extent): (usize, &usize)| match LIMITS[usize::from(axis + 2 < shape.len())] {
        limit if is_whole || extent <= limit => (0..extent).map(Some).collect(),
        limit => (0..limit / 2).map(Some).chain([None]).chain((extent - limit / 2..extent).map(Some)).collect(),
    };
    shape.iter().enumerate().map(positions).collect()
}

/// A fault shows in place of the elements, and stays for the next `synchronize`.
fn fetch<T: DeviceType>(input: &Input, axes: &[Vec<Option<usize>>]) -> Result<Vec<T>> {
    let values = if axes.iter().flatten().all(Option::is_some) {
        download(input)?
    } else if input.columns().len() > 1 {
        return fetch(&collect::<T>(input)?, axes);
    } else {
        let indices = axes.iter().zip(input.shape()).fold(vec![0], |indices, (positions, extent)| {
            indices.iter().flat_map(|index| positions.iter().flatten().map(move |at| index * extent + at)).collect()
        });
        // SAFETY: each is the index of a position inside the shape.
        download(&unsafe { gather(input, &Array::<usize>::from_slice(input.device(), &indices)?.__input()) }?)?
    };
    input.device().peek_fault().map(|()| values)
}

type Write<T> = fn(&T, &mut Formatter<'_>) -> fmt::Result;

fn write_axes<T>(
    f: &mut Formatter<'_>,
    axes: &[Vec<Option<usize>>],
    depth: usize,
    values: &mut impl Iterator<Item = T>,
    write: Write<T>,
) -> fmt::Result {
    let Some(positions) = axes.get(depth) else { return values.next().map_or(Ok(()), |value| write(&value, f)) };
    let separator = match axes.len() - 1 - depth {
        0 => ", ".into(),
        lines => format!(",{}{}", "\n".repeat(lines), " ".repeat(depth + 1)),
    };
    f.write_str("[")?;
    for (index, position) in positions.iter().enumerate() {
        f.write_str(if index > 0 { &separator } else { "" })?;
        if position.is_some() { write_axes(f, axes, depth + 1, values, write) } else { f.write_str("...") }?;
    }
    f.write_str("]")
}

fn write_elements<T: DeviceType>(input: &Input, f: &mut Formatter<'_>, write: Write<T>) -> fmt::Result {
    let shape = input.shape();
    if input.len() == 0 {
        return write!(f, "{}{}", "[".repeat(shape.len()), "]".repeat(shape.len()));
    }
    let axes = shown(shape, input.len() < if f.alternate() { TOO_MANY } else { MANY });
    match fetch(input, &axes) {
        Ok(values) => write_axes(f, &axes, 0, &mut values.into_iter(), write),
        Err(error) => write!(f, "<{error}>"),
    }
}

macro_rules! formats {
    ($($ty:ty),*) => {$(
        /// Waits for earlier work, and prints the elements in nested brackets, as ndarray does. Long
        /// axes of a large array are shortened, with `{:#}` only from 2²⁴ elements on.
        impl<T: DeviceType + Display, const N: usize> Display for $ty {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                write_elements::<T>(&self.input, f, Display::fmt)
            }
        }

        /// As `Display`, followed by the shape and the device.
        impl<T: DeviceType + Debug, const N: usize> Debug for $ty {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                write_elements::<T>(&self.input, f, Debug::fmt)?;
                write!(f, ", shape={:?}, device={}", self.shape(), self.device())
            }
        }
    )*};
}

formats!(Array<T, N>, View<'_, T, N>, ViewMut<'_, T, N>);

/// It computes nothing.
impl<T, const N: usize> Debug for Lazy<'_, T, N> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lazy").field("shape", &self.input.shape()).field("device", self.input.device()).finish()
    }
}
