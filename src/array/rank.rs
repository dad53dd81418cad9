//! Ranks as types, since stable Rust cannot compute with a const parameter.

use super::Lazy;

/// A number of axes.
pub struct Rank<const N: usize>;

/// The rank is `M + 1`.
#[diagnostic::on_unimplemented(
    message = "`index_axis` takes one axis from a rank of 1 to 8, and cannot give rank {M} here"
)]
pub trait Above<const M: usize> {}

/// An operator between this rank and `Other` gives the larger.
#[diagnostic::on_unimplemented(
    message = "an operator cannot tell which of these two ranks is the larger",
    note = "`broadcast` gives both sides one rank"
)]
pub trait Broadcasts<Other> {
    /// The result.
    type Lazy<'a, T>;

    #[doc(hidden)]
    fn __lazy<'a, T>(input: crate::storage::Input) -> Self::Lazy<'a, T>;
}

macro_rules! broadcasts {
    ($([$($params:tt)*] $left:ty, $right:ty => $rank:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($params)*> Broadcasts<$right> for $left {
            type Lazy<'a, T> = Lazy<'a, T, { $rank }>;

            fn __lazy<'a, T>(input: crate::storage::Input) -> Self::Lazy<'a, T> {
                Lazy::new(input)
            }
        }
    )*};
}

// `()` is the rank of a scalar.
broadcasts! {
    [const N: usize] Rank<N>, Rank<N> => N;
    [const N: usize] Rank<N>, () => N;
}

macro_rules! ranks {
    ($last:literal) => {};
    ($rank:literal $next:literal $($lower:literal)*) => {
        #[diagnostic::do_not_recommend]
        impl Above<$next> for Rank<$rank> {}
        ranks!(@pairs $rank $next $($lower)*);
        ranks!($next $($lower)*);
    };
    (@pairs $rank:literal $($lower:literal)*) => {
        broadcasts!($([] Rank<$rank>, Rank<$lower> => $rank; [] Rank<$lower>, Rank<$rank> => $rank;)*);
    };
}

ranks!(8 7 6 5 4 3 2 1 0);

/// A product of this rank and rank `M` has rank `R`.
#[diagnostic::on_unimplemented(
    message = "`matmul` cannot give rank {R} from this rank and rank {M}",
    note = "a factor is a vector, a matrix or a batch of matrices; `reshape` joins several batch axes into one"
)]
pub trait Multiplies<const M: usize, const R: usize> {}

macro_rules! products {
    ($($left:literal * $right:literal = $rank:literal),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Multiplies<$right, $rank> for Rank<$left> {}
    )*};
}

products!(1 * 1 = 0, 1 * 2 = 1, 1 * 3 = 2, 2 * 1 = 1, 2 * 2 = 2, 2 * 3 = 3, 3 * 1 = 2, 3 * 2 = 3, 3 * 3 = 3);
