//! Intervals of integers that wrap, which serve signed and unsigned numbers alike.

use crate::ir::Ty;

/// The numbers from `start` to `start + width`, modulo `mask + 1`. It is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    start: u64,
    width: u64,
    mask: u64,
}

/// The least and the greatest number of an interval, when its bits are read one way.
pub type Ends = (i128, i128);

impl Interval {
    pub fn all(ty: Ty) -> Self {
        Self { start: 0, width: ty.mask(), mask: ty.mask() }
    }

    pub fn single(ty: Ty, bits: u64) -> Self {
        Self { start: bits & ty.mask(), width: 0, mask: ty.mask() }
    }

    /// What the numbers from `low` to `high` wrap to.
    pub fn new(ty: Ty, ends: Ends) -> Self {
        Self::all(ty).with(ends)
    }

    /// The same, at the width of this interval.
    pub fn with(self, (low, high): Ends) -> Self {
        let mask = self.mask;
        match high.checked_sub(low).and_then(|width| u64::try_from(width).ok()) {
            Some(width) if width < mask => Self { start: low as u64 & mask, width, mask },
            _ => self.widest(),
        }
    }

    /// Every number of this width.
    pub fn widest(self) -> Self {
        Self { start: 0, width: self.mask, mask: self.mask }
    }

    /// The only number, if there is just one.
    pub fn known(self) -> Option<u64> {
        (self.width == 0).then_some(self.start)
    }

    /// One less than how many numbers there are.
    pub fn width(self) -> u64 {
        self.width
    }

    pub fn unsigned(self) -> Ends {
        self.above(0)
    }

    pub fn signed(self) -> Ends {
        self.above(-i128::from(self.mask / 2) - 1)
    }

    pub fn ends(self, is_signed: bool) -> Ends {
        if is_signed { self.signed() } else { self.unsigned() }
    }

    /// The ends, where bits stand for the numbers from `least` on.
    fn above(self, least: i128) -> Ends {
        let offset = self.start.wrapping_sub(least as u64) & self.mask;
        if self.width > self.mask - offset {
            return (least, least + i128::from(self.mask));
        }
        let low = least + i128::from(offset);
        (low, low + i128::from(self.width))
    }

    /// Whether the numbers between these ends are all those of the type, and so do not wrap.
    pub fn holds(self, (low, high): Ends, is_signed: bool) -> bool {
        let (least, greatest) = self.widest().ends(is_signed);
        least <= low && high <= greatest
    }

    pub fn add(self, other: Self) -> Self {
        let low = i128::from(self.start) + i128::from(other.start);
        self.with((low, low + i128::from(self.width) + i128::from(other.width)))
    }

    pub fn negate(self) -> Self {
        let high = -i128::from(self.start);
        self.with((high - i128::from(self.width), high))
    }

    pub fn sub(self, other: Self) -> Self {
        self.add(other.negate())
    }

    pub fn narrower(self, other: Self) -> Self {
        if other.width < self.width { other } else { self }
    }

    /// The interval that starts where this one does, and reaches far enough to cover the other too.
    fn stretched_over(self, other: Self) -> Self {
        let distance = other.start.wrapping_sub(self.start) & self.mask;
        let reach = (i128::from(distance) + i128::from(other.width)).max(self.width.into());
        self.with((self.start.into(), i128::from(self.start) + reach))
    }

    pub fn union(self, other: Self) -> Self {
        self.stretched_over(other).narrower(other.stretched_over(self))
    }

    pub fn contains(self, other: Self) -> bool {
        self.stretched_over(other) == self
    }

    /// An interval that covers what the two have in common, unless that is nothing.
    pub fn intersection(self, other: Self) -> Option<Self> {
        let from_start = |outer: Self, inner: Self| {
            let distance = inner.start.wrapping_sub(outer.start) & self.mask;
            let left = outer.width.checked_sub(distance)?;
            Some(Self { width: inner.width.min(left), ..inner })
        };
        match (from_start(self, other), from_start(other, self)) {
            // Each starts inside the other, so they may overlap at both ends.
            (Some(_), Some(_)) => Some(self.narrower(other)),
            (first, second) => first.or(second),
        }
    }

    /// Moves both ends inwards to multiples of `2^zeros`. `None` if there is no such number.
    pub fn multiples(self, zeros: u32) -> Option<Self> {
        let low_bits = (1 << zeros) - 1;
        let skipped = self.start.wrapping_neg() & low_bits;
        let width = self.width.checked_sub(skipped)? & !low_bits;
        Some(Self { start: self.start.wrapping_add(skipped) & self.mask, width, ..self })
    }

    /// Leaves out one number if it is at an end. `None` if it is the only one.
    pub fn without(self, bits: u64) -> Option<Self> {
        let distance = bits.wrapping_sub(self.start) & self.mask;
        if self.width == self.mask || distance == 0 {
            Some(Self { start: bits.wrapping_add(1) & self.mask, width: self.width.checked_sub(1)?, ..self })
        } else if distance == self.width {
            Some(Self { width: self.width - 1, ..self })
        } else {
            Some(self)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every interval of three bits, with a bit for each of its numbers.
    fn small_intervals() -> Vec<(Interval, u8)> {
        let any = Interval { start: 0, width: 0, mask: 7 };
        let intervals = (0..8).flat_map(|low| (0..8).map(move |width| any.with((low, low + width))));
        intervals.map(|interval| (interval, members(interval))).collect()
    }

    fn members(interval: Interval) -> u8 {
        (0..=interval.width).fold(0, |bits, step| bits | 1 << ((interval.start + step) & 7))
    }

    fn numbers(bits: u8) -> impl Iterator<Item = u64> {
        (0..8).filter(move |number| bits >> number & 1 == 1)
    }

    #[test]
    fn set_operations_cover_their_results() {
        for (a, in_a) in small_intervals() {
            for (b, in_b) in small_intervals() {
                assert_eq!((in_a | in_b) & !members(a.union(b)), 0);
                assert_eq!(a.contains(b), in_b & !in_a == 0);
                let common = a.intersection(b).map_or(0, members);
                assert_eq!((in_a & in_b & !common, common == 0), (0, in_a & in_b == 0));
                for (x, y) in numbers(in_a).flat_map(|x| numbers(in_b).map(move |y| (x, y))) {
                    assert_eq!(members(a.add(b)) >> ((x + y) & 7) & 1, 1);
                    assert_eq!(members(a.sub(b)) >> ((8 + x - y) & 7) & 1, 1);
                }
            }
            assert_eq!(in_a & 0b0101_0101, a.multiples(1).map_or(0, members) & 0b0101_0101);
            for number in 0..8 {
                assert_eq!(in_a & !(1 << number) & !a.without(number).map_or(0, members), 0);
            }
            for number in numbers(in_a).map(i128::from) {
                assert!((a.unsigned().0..=a.unsigned().1).contains(&number));
                assert!((a.signed().0..=a.signed().1).contains(&((number ^ 4) - 4)));
            }
        }
    }
}
