//! The methods that cut a slice into parts.

use std::slice::{self, Chunks, ChunksExact, ChunksExactMut, ChunksMut, Windows};

use ka_macros::library;

use crate::lang::intrinsics::{self as op, exact_add, exact_mul, exact_sub, pretend};
use crate::lang::iterator::generated;

#[library(twins)]
fn chunk<T>(slice: &[T], start: usize, len: usize) -> &[T] {
    slice.get_unchecked(start..exact_add(start, len))
}

/// `count` parts of up to `size` elements that start `step` apart, as any iterator type.
#[library(twins)]
fn parts<T, R>(slice: &[T], count: usize, step: usize, size: usize, whole: bool) -> R {
    op::projected(0..count, move |index: usize| {
        let start = exact_mul(index, step);
        let len = if whole { size } else { size.min(exact_sub(slice.len(), start)) };
        chunk(slice, start, len)
    })
}

/// The parts between separators, at most `most` of them, as any iterator type. `is_reversed` swaps the ends.
#[library(twins)]
fn separated<T, R>(mut rest: &[T], mut most: Option<usize>, is_reversed: bool, mut test: impl FnMut(&T) -> bool) -> R {
    let mut is_finished = false;
    generated(move |from_back| {
        if is_finished || most == Some(0) {
            return None;
        }
        most = most.map(|left| left - 1);
        let takes_back = from_back != is_reversed;
        let separator = if most == Some(0) {
            None
        } else if takes_back {
            rest.iter().rposition(|item| test(item))
        } else {
            rest.iter().position(|item| test(item))
        };
        is_finished = separator.is_none();
        let Some(index) = separator else { return Some(rest) };
        let before = rest.get_unchecked(..index);
        let after = rest.get_unchecked(exact_add(index, 1)..);
        rest = if takes_back { before } else { after };
        Some(if takes_back { after } else { before })
    })
}

/// The runs of a slice, as any iterator type. `cut` finds the end of the first, or the start of the last.
#[library(twins)]
fn runs<T, R>(mut rest: &[T], mut cut: impl FnMut(&[T], bool) -> usize) -> R {
    generated(move |from_back| {
        if rest.is_empty() {
            return None;
        }
        let (front, back) = rest.split_at_unchecked(cut(rest, from_back));
        rest = if from_back { front } else { back };
        Some(if from_back { back } else { front })
    })
}

#[library(SlicePartsTwins)]
impl<T> [T] {
    fn chunks(&self, size: usize) -> Chunks<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        parts(self, self.len().div_ceil(size), size, size, false)
    }
    fn chunks_exact(&self, size: usize) -> ChunksExact<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        let count = self.len() / size;
        let part = move |index: usize| chunk(self, exact_mul(index, size), size);
        op::chunked(0..count, part, self.get_unchecked(exact_mul(count, size)..))
    }
    fn chunks_mut(&mut self, size: usize) -> ChunksMut<'_, T> {
        pretend(self.chunks(size))
    }
    fn chunks_exact_mut(&mut self, size: usize) -> ChunksExactMut<'_, T> {
        pretend(self.chunks_exact(size))
    }
    fn windows(&self, size: usize) -> Windows<'_, T> {
        assert!(size != 0, "window size must be non-zero");
        parts(self, self.len().saturating_sub(size - 1), 1, size, true)
    }
    fn array_windows<const N: usize>(&self) -> slice::ArrayWindows<'_, T, N> {
        pretend(self.windows(N))
    }
    fn rchunks(&self, size: usize) -> slice::RChunks<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        op::projected(0..self.len().div_ceil(size), move |index: usize| {
            let end = exact_sub(self.len(), exact_mul(index, size));
            self.get_unchecked(end.saturating_sub(size)..end)
        })
    }
    fn rchunks_exact(&self, size: usize) -> slice::RChunksExact<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        let part = move |index: usize| chunk(self, exact_sub(self.len(), exact_mul(exact_add(index, 1), size)), size);
        op::chunked(0..self.len() / size, part, self.get_unchecked(..self.len() % size))
    }
    fn rchunks_mut(&mut self, size: usize) -> slice::RChunksMut<'_, T> {
        pretend(self.rchunks(size))
    }
    fn rchunks_exact_mut(&mut self, size: usize) -> slice::RChunksExactMut<'_, T> {
        pretend(self.rchunks_exact(size))
    }

    fn as_chunks_unchecked<const N: usize>(&self) -> &[[T; N]] {
        op::computed(self.len() / N, move |index: usize| chunk(self, exact_mul(index, N), N))
    }
    fn as_chunks<const N: usize>(&self) -> (&[[T; N]], &[T]) {
        assert!(N != 0, "chunk size must be non-zero");
        (self.as_chunks_unchecked(), self.get_unchecked(exact_sub(self.len(), self.len() % N)..))
    }
    fn as_rchunks<const N: usize>(&self) -> (&[T], &[[T; N]]) {
        assert!(N != 0, "chunk size must be non-zero");
        let (rest, whole) = self.split_at_unchecked(self.len() % N);
        (rest, whole.as_chunks_unchecked())
    }
    fn as_chunks_unchecked_mut<const N: usize>(&mut self) -> &mut [[T; N]] {
        pretend(self.as_chunks_unchecked::<N>())
    }
    fn as_chunks_mut<const N: usize>(&mut self) -> (&mut [[T; N]], &mut [T]) {
        pretend(self.as_chunks::<N>())
    }
    fn as_rchunks_mut<const N: usize>(&mut self) -> (&mut [T], &mut [[T; N]]) {
        pretend(self.as_rchunks::<N>())
    }

    fn split<F: FnMut(&T) -> bool>(&self, test: F) -> slice::Split<'_, T, F> {
        separated(self, None, false, test)
    }
    fn split_mut<F: FnMut(&T) -> bool>(&mut self, test: F) -> slice::SplitMut<'_, T, F> {
        pretend(self.split(test))
    }
    fn rsplit<F: FnMut(&T) -> bool>(&self, test: F) -> slice::RSplit<'_, T, F> {
        separated(self, None, true, test)
    }
    fn rsplit_mut<F: FnMut(&T) -> bool>(&mut self, test: F) -> slice::RSplitMut<'_, T, F> {
        pretend(self.rsplit(test))
    }
    fn splitn<F: FnMut(&T) -> bool>(&self, count: usize, test: F) -> slice::SplitN<'_, T, F> {
        separated(self, Some(count), false, test)
    }
    fn splitn_mut<F: FnMut(&T) -> bool>(&mut self, count: usize, test: F) -> slice::SplitNMut<'_, T, F> {
        pretend(self.splitn(count, test))
    }
    fn rsplitn<F: FnMut(&T) -> bool>(&self, count: usize, test: F) -> slice::RSplitN<'_, T, F> {
        separated(self, Some(count), true, test)
    }
    fn rsplitn_mut<F: FnMut(&T) -> bool>(&mut self, count: usize, test: F) -> slice::RSplitNMut<'_, T, F> {
        pretend(self.rsplitn(count, test))
    }
    fn split_inclusive<F: FnMut(&T) -> bool>(&self, mut test: F) -> slice::SplitInclusive<'_, T, F> {
        runs(self, move |rest, from_back| {
            if from_back {
                rest[..rest.len() - 1].iter().rposition(|item| test(item)).map_or(0, |index| index + 1)
            } else {
                rest.iter().position(|item| test(item)).map_or(rest.len(), |index| index + 1)
            }
        })
    }
    fn split_inclusive_mut<F: FnMut(&T) -> bool>(&mut self, test: F) -> slice::SplitInclusiveMut<'_, T, F> {
        pretend(self.split_inclusive(test))
    }
    fn chunk_by<F: FnMut(&T, &T) -> bool>(&self, mut is_joined: F) -> slice::ChunkBy<'_, T, F> {
        runs(self, move |rest, from_back| {
            let mut is_cut = |pair: &[T]| !is_joined(&pair[0], &pair[1]);
            if from_back {
                rest.windows(2).rposition(|pair| is_cut(pair)).map_or(0, |index| index + 1)
            } else {
                rest.windows(2).position(|pair| is_cut(pair)).map_or(rest.len(), |index| index + 1)
            }
        })
    }
    fn chunk_by_mut<F: FnMut(&T, &T) -> bool>(&mut self, is_joined: F) -> slice::ChunkByMut<'_, T, F> {
        pretend(self.chunk_by(is_joined))
    }
}

macro_rules! remainders {
    ($($twins:ident $chunks:ident $method:ident($($receiver:tt)*) -> $result:ty, $this:ident;)*) => {$(
        #[library($twins)]
        impl<'a, T: 'a> slice::$chunks<'a, T> {
            fn $method($($receiver)* $this) -> $result {
                pretend::<_, &((), (), $result)>(&$this).2
            }
        }
    )*};
}

remainders! {
    ChunksExactTwins ChunksExact remainder(&) -> &'a [T], self;
    RChunksExactTwins RChunksExact remainder(&) -> &'a [T], self;
    ChunksExactMutTwins ChunksExactMut into_remainder() -> &'a mut [T], self;
    RChunksExactMutTwins RChunksExactMut into_remainder() -> &'a mut [T], self;
}
