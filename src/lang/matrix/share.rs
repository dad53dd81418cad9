//! What one lane holds of a tile. Each operation has a form for a matrix unit, and one in ordinary code.

use std::marker::PhantomData;

use ka_macros::library;

use super::element::{MatrixElement, add_product};
use super::spread::Spread;
use crate::lang::intrinsics::{self as op, Fragment};

/// Elements or fragments, of a number that only staging knows.
#[derive(Clone, Copy)]
struct Parts<E>(PhantomData<E>);

#[library]
#[derive(Clone, Copy)]
pub struct Share<E> {
    pub spread: Spread,
    /// It differs between lanes if they could hold different tiles, and the next operation is then refused.
    witness: u32,
    parts: Parts<E>,
}

/// Refuses the kernel unless the whole subgroup gets here, with the same arguments.
#[library]
pub fn together<A>(arguments: A) -> u32 {
    op::converged();
    op::agree(arguments)
}

#[library]
impl<E: MatrixElement> Share<E> {
    fn new<P>(spread: Spread, witness: u32, part: impl Fn(usize) -> P) -> Self {
        Self { spread, witness, parts: op::tile_parts(spread.shape, spread.len(), part) }
    }

    fn element(self, part: usize) -> E {
        op::tile_part(self.parts, part)
    }

    fn fragment(self, part: usize) -> Fragment {
        op::tile_part(self.parts, part)
    }

    fn element_of(fragment: Fragment, index: u32) -> E {
        op::from_words([op::matrix_get(fragment, index)])
    }

    /// Makes each fragment from this lane's elements, given the part and the index.
    fn assemble(spread: Spread, witness: u32, element: impl Fn(usize, u32) -> E) -> Self {
        Self::new(spread, witness, |part| {
            let mut fragment = op::matrix_fill(spread.kind(), 0);
            spread.for_each_index(|index| {
                fragment = op::matrix_set(fragment, index, op::word_of(element(part, index), 0));
            });
            fragment
        })
    }

    pub fn filled(spread: Spread, value: E) -> Self {
        let witness = together(value);
        if spread.has_unit() {
            let fragment = op::matrix_fill(spread.kind(), op::word_of(value, 0));
            Self::new(spread, witness, |_| fragment)
        } else {
            Self::new(spread, witness, |_| value)
        }
    }

    pub fn from_fn(spread: Spread, element: impl Fn([usize; 2]) -> E) -> Self {
        let witness = together(());
        if spread.has_unit() {
            let positions = spread.positions();
            Self::assemble(spread, witness, |part, index| element(spread.position_in(positions, part, index)))
        } else {
            Self::new(spread, witness, |part| element(spread.position(part)))
        }
    }

    pub fn map(self, function: impl Fn(E) -> E) -> Self {
        let witness = together(self.witness);
        if self.spread.has_unit() {
            Self::assemble(self.spread, witness, |part, index| function(Self::element_of(self.fragment(part), index)))
        } else {
            Self::new(self.spread, witness, |part| function(self.element(part)))
        }
    }

    pub fn for_each(self, mut visit: impl FnMut([usize; 2], E)) {
        let spread = self.spread;
        together(self.witness);
        if spread.has_unit() {
            let positions = spread.positions();
            #[unroll]
            for part in 0..spread.len() {
                spread.for_each_index(|index| {
                    visit(spread.position_in(positions, part, index), Self::element_of(self.fragment(part), index));
                });
            }
        } else if !spread.is_repeated() {
            #[unroll]
            for part in 0..spread.len() {
                visit(spread.position(part), self.element(part));
            }
        }
    }

    /// `at` finds each element. If they are `dense`, they are in memory with these strides.
    pub fn load<'a>(spread: Spread, is_dense: bool, strides: [usize; 2], at: impl Fn([usize; 2]) -> &'a E) -> Self {
        if spread.has_unit() && is_dense && op::matrix_reaches(spread.kind(), at([0, 0]), strides) {
            Self::new(spread, together(()), |part| op::matrix_load(spread.kind(), at(spread.position(part)), strides))
        } else {
            Self::from_fn(spread, |position| *at(position))
        }
    }

    /// The reverse, for sums.
    pub fn store<'a, U: MatrixElement<Sum = E>>(
        self,
        is_dense: bool,
        strides: [usize; 2],
        at: impl Fn([usize; 2]) -> &'a mut U,
    ) {
        let spread = self.spread;
        let is_direct = spread.has_unit() && is_dense && op::is::<U, E>();
        if is_direct && op::matrix_reaches::<U>(spread.kind(), at([0, 0]), strides) {
            together(self.witness);
            #[unroll]
            for part in 0..spread.len() {
                op::matrix_store::<U>(self.fragment(part), at(spread.position(part)), strides);
            }
        } else {
            self.for_each(|position, sum| *at(position) = U::from_sum(sum));
        }
    }

    /// These sums, plus a product.
    pub fn add_product<T: MatrixElement<Sum = E>>(self, left: Share<T>, right: Share<T>) -> Self {
        let spread = self.spread;
        let [own, of_left, of_right] = [spread.shape, left.spread.shape, right.spread.shape];
        assert!(
            own == of_left && own == of_right,
            "the tiles of a product need one `MatrixShape`, but the sums have {own:?}, the left factor {of_left:?} and the \
             right one {of_right:?}"
        );
        let witness = together([self.witness, left.witness, right.witness]);
        if spread.has_unit() {
            return self.accumulate(witness, |sum, of_left, of_right| {
                op::matrix_mul_add(left.fragment(of_left), right.fragment(of_right), sum)
            });
        }
        let left = Self::new(left.spread, witness, |part| left.element(part).to_sum());
        let right = Self::new(right.spread, witness, |part| right.element(part).to_sum());
        self.accumulate(witness, |sum, of_left, of_right| {
            add_product(sum, left.element(of_left), right.element(of_right))
        })
    }

    /// Calls `add` for each part of the sums, with the numbers of each pair of parts that it is a sum of. The depth goes
    /// outermost, so that neighbouring instructions do not wait for each other.
    fn accumulate<P>(self, witness: u32, add: impl Fn(P, usize, usize) -> P) -> Self {
        let [_, across, depth] = self.spread.counts;
        let mut sums = self;
        #[unroll]
        for step in 0..depth {
            let before = sums.parts;
            sums = Self::new(self.spread, witness, |part| {
                add(op::tile_part(before, part), part / across * depth + step, step * across + part % across)
            });
        }
        sums
    }
}
