//! Making views.

use super::{Above, Array, Lazy, Ranges, Rank, Shape, View, ViewMut};
use crate::Result;

/// The methods that keep a view's kind. `$view` is what they give, and `$this` how they take `self`.
macro_rules! rearrange {
    ($view:ident<$lifetime:lifetime>, $self:ident: $this:ty) => {
        /// The same elements, in row-major order, in another shape with as many. It works on any
        /// view, however its elements lie in memory.
        pub fn reshape<const M: usize>($self: $this, shape: impl Shape<M>) -> Result<$view<$lifetime, T, M>> {
            let shape = shape.__extents();
            Ok($view::new($self.input.viewed(|layout| layout.reshape(&shape))?))
        }

        /// The axes in reverse order.
        pub fn transpose($self: $this) -> $view<$lifetime, T, N> {
            $view::new($self.input.transposed())
        }

        /// The axes in another order: the new axis `i` is the old axis `axes[i]`.
        #[doc(alias("permutedims", "permuted_axes"))]
        pub fn permute($self: $this, axes: [usize; N]) -> Result<$view<$lifetime, T, N>> {
            Ok($view::new($self.input.viewed(|layout| layout.permute(&axes))?))
        }

        /// Every `step`-th element along an axis, from the first.
        pub fn step($self: $this, axis: usize, step: usize) -> Result<$view<$lifetime, T, N>> {
            Ok($view::new($self.input.viewed(|layout| layout.step(axis, step))?))
        }

        /// The elements in reverse order along an axis.
        pub fn flip($self: $this, axis: usize) -> Result<$view<$lifetime, T, N>> {
            Ok($view::new($self.input.viewed(|layout| layout.flip(axis))?))
        }
    };
}

/// The methods that always give a read-only view.
macro_rules! borrow {
    ($view:ident<$lifetime:lifetime>) => {
        /// A read-only view of all the elements.
        pub fn view(&self) -> $view<$lifetime, T, N> {
            $view::new(self.input.clone())
        }

        /// A range of each axis: `slice(1..4)`, `slice([0..4, 0..4])` or `slice((.., 0..4))`.
        pub fn slice(&self, ranges: impl Ranges<N>) -> Result<$view<$lifetime, T, N>> {
            let ends = ranges.__ends();
            self.input.viewed(|layout| layout.slice(&ends)).map($view::new)
        }

        /// Repeats the elements to fill a shape, by NumPy's rule: new axes go in front, and an axis
        /// of extent 1 can take any extent.
        pub fn broadcast<const M: usize>(&self, shape: impl Shape<M>) -> Result<$view<$lifetime, T, M>> {
            let shape = shape.__extents();
            self.input.viewed(|layout| layout.broadcast(&shape)).map($view::new)
        }

        /// The elements at one index along an axis. They have one axis fewer.
        pub fn index_axis<const M: usize>(&self, axis: usize, index: usize) -> Result<$view<$lifetime, T, M>>
        where
            Rank<N>: Above<M>,
        {
            self.input.viewed(|layout| layout.index_axis(axis, index)).map($view::new)
        }
    };
}

/// The read-only views of a matrix.
macro_rules! lines {
    ($view:ident<$lifetime:lifetime>) => {
        /// One row.
        pub fn row(&self, index: usize) -> Result<$view<$lifetime, T>> {
            self.index_axis(0, index)
        }

        /// One column.
        pub fn column(&self, index: usize) -> Result<$view<$lifetime, T>> {
            self.index_axis(1, index)
        }
    };
}

/// The mutable views of a matrix.
macro_rules! lines_mut {
    ($lifetime:lifetime, $self:ident: $this:ty) => {
        /// [`row`](Self::row), for writing.
        pub fn row_mut($self: $this, index: usize) -> Result<ViewMut<$lifetime, T>> {
            $self.index_axis_mut(0, index)
        }

        /// [`column`](Self::column), for writing.
        pub fn column_mut($self: $this, index: usize) -> Result<ViewMut<$lifetime, T>> {
            $self.index_axis_mut(1, index)
        }
    };
}

/// The methods that give mutable views of parts.
macro_rules! borrow_mut {
    ($lifetime:lifetime, $self:ident: $this:ty) => {
        /// A mutable view of all the elements.
        pub fn view_mut(&mut self) -> ViewMut<'_, T, N> {
            ViewMut::new(self.input.clone())
        }

        /// [`slice`](Self::slice), for writing.
        pub fn slice_mut($self: $this, ranges: impl Ranges<N>) -> Result<ViewMut<$lifetime, T, N>> {
            Ok(ViewMut::new($self.slice(ranges)?.input))
        }

        /// The elements before `middle` along an axis, and the rest. One kernel can take both.
        pub fn split_at_mut(
            $self: $this,
            axis: usize,
            middle: usize,
        ) -> Result<(ViewMut<$lifetime, T, N>, ViewMut<$lifetime, T, N>)> {
            let half = |half: usize| $self.input.viewed(|layout| Ok(layout.split(axis, middle)?[half].clone()));
            Ok((ViewMut::new(half(0)?), ViewMut::new(half(1)?)))
        }

        /// [`index_axis`](Self::index_axis), for writing.
        pub fn index_axis_mut<const M: usize>(
            $self: $this,
            axis: usize,
            index: usize,
        ) -> Result<ViewMut<$lifetime, T, M>>
        where
            Rank<N>: Above<M>,
        {
            Ok(ViewMut::new($self.index_axis(axis, index)?.input))
        }

        /// Lets `foreachindex!` borrow an array or a reference to one alike.
        #[doc(hidden)]
        pub fn __ka_writable(&mut self) -> &mut Self {
            self
        }
    };
}

impl<T, const N: usize> Array<T, N> {
    borrow!(View<'_>);
    borrow_mut!('_, self: &mut Self);
    rearrange!(View<'_>, self: &Self);
}

impl<'a, T, const N: usize> View<'a, T, N> {
    borrow!(View<'a>);
    rearrange!(View<'a>, self: &Self);
}

impl<'a, T, const N: usize> ViewMut<'a, T, N> {
    borrow!(View<'_>);
    borrow_mut!('a, self: Self);
    rearrange!(ViewMut<'a>, self: Self);
}

impl<'a, T, const N: usize> Lazy<'a, T, N> {
    borrow!(Lazy<'a>);
    rearrange!(Lazy<'a>, self: &Self);
}

impl<T> Array<T, 2> {
    lines!(View<'_>);
    lines_mut!('_, self: &mut Self);
}

impl<'a, T> View<'a, T, 2> {
    lines!(View<'a>);
}

impl<'a, T> ViewMut<'a, T, 2> {
    lines!(View<'_>);
    lines_mut!('a, self: Self);
}

impl<'a, T> Lazy<'a, T, 2> {
    lines!(Lazy<'a>);
}
