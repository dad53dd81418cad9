//! Making views.

use super::{Array, Ranges, Shape, View, ViewMut};
use crate::Result;
use crate::storage::{Input, Layout};

/// The methods that keep a view's kind. `$view` is what they give, and `$this` how they take `self`.
macro_rules! rearrange {
    ($view:ident<$lifetime:lifetime>, $self:ident: $this:ty) => {
        /// The same elements, in row-major order, in another shape with as many. It works on any
        /// view, however its elements lie in memory.
        pub fn reshape<const M: usize>($self: $this, shape: impl Shape<M>) -> Result<$view<$lifetime, T, M>> {
            Ok($view::new($self.with($self.layout().reshape(&shape.__extents())?)))
        }

        /// The axes in reverse order.
        pub fn transpose($self: $this) -> $view<$lifetime, T, N> {
            $view::new($self.with($self.layout().transpose()))
        }

        /// The axes in another order: the new axis `i` is the old axis `axes[i]`.
        #[doc(alias("permutedims", "permuted_axes"))]
        pub fn permute($self: $this, axes: [usize; N]) -> Result<$view<$lifetime, T, N>> {
            Ok($view::new($self.with($self.layout().permute(&axes)?)))
        }

        /// Every `step`-th element along an axis, from the first.
        pub fn step($self: $this, axis: usize, step: usize) -> Result<$view<$lifetime, T, N>> {
            Ok($view::new($self.with($self.layout().step(axis, step)?)))
        }

        /// The elements in reverse order along an axis.
        pub fn flip($self: $this, axis: usize) -> Result<$view<$lifetime, T, N>> {
            Ok($view::new($self.with($self.layout().flip(axis)?)))
        }
    };
}

/// The methods that always give a read-only view.
macro_rules! borrow {
    ($lifetime:lifetime) => {
        fn layout(&self) -> &Layout {
            &self.input.region().layout
        }

        fn with(&self, layout: Layout) -> Input {
            self.input.region().with_layout(layout).into()
        }

        /// A read-only view of all the elements.
        pub fn view(&self) -> View<$lifetime, T, N> {
            View::new(self.input.clone())
        }

        /// A range of each axis: `slice(1..4)`, `slice([0..4, 0..4])` or `slice((.., 0..4))`.
        pub fn slice(&self, ranges: impl Ranges<N>) -> Result<View<$lifetime, T, N>> {
            Ok(View::new(self.with(self.layout().slice(&ranges.__ends())?)))
        }

        /// Repeats the elements to fill a shape, by NumPy's rule: new axes go in front, and an axis
        /// of extent 1 can take any extent.
        pub fn broadcast<const M: usize>(&self, shape: impl Shape<M>) -> Result<View<$lifetime, T, M>> {
            Ok(View::new(self.with(self.layout().broadcast(&shape.__extents())?)))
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
            Ok($self.layout().split(axis, middle)?.map(|half| ViewMut::new($self.with(half))).into())
        }

        /// Lets `foreachindex!` borrow an array or a reference to one alike.
        #[doc(hidden)]
        pub fn __ka_writable(&mut self) -> &mut Self {
            self
        }
    };
}

impl<T, const N: usize> Array<T, N> {
    borrow!('_);
    borrow_mut!('_, self: &mut Self);
    rearrange!(View<'_>, self: &Self);
}

impl<'a, T, const N: usize> View<'a, T, N> {
    borrow!('a);
    rearrange!(View<'a>, self: &Self);
}

impl<'a, T, const N: usize> ViewMut<'a, T, N> {
    borrow!('_);
    borrow_mut!('a, self: Self);
    rearrange!(ViewMut<'a>, self: Self);
}
