//! Division by a number that the host knows, as a multiplication and two shifts.

/// With `t` the high half of `multiplier * n`, the quotient is `(t + ((n - t) >> first)) >> second`.
/// This is exact for every `n` of the width (Granlund and Montgomery's round-up method).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Divisor {
    /// The low bits of the reciprocal.
    pub multiplier: u64,
    /// 0 or 1.
    pub first: u32,
    /// Less than the width.
    pub second: u32,
}

impl Divisor {
    /// For `bits` of 32 or 64. A divisor of 0, which only an empty array has, is taken as 1.
    pub fn new(divisor: u64, bits: u32) -> Self {
        let divisor = u128::from(divisor.max(1));
        let log = divisor.next_power_of_two().trailing_zeros();
        let multiplier = ((((1 << log) - divisor) << bits) / divisor + 1) as u64;
        Self { multiplier, first: log.min(1), second: log.saturating_sub(1) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_division_at_both_widths() {
        let mut rng = fastrand::Rng::with_seed(1);
        for bits in [32, 64] {
            let max = u64::MAX >> (64 - bits);
            let mut divisors = vec![1, 3, 7, max - 1, max];
            divisors.extend((1..bits).flat_map(|k| [(1 << k) - 1, 1 << k, (1 << k) + 1]));
            divisors.extend((0..2000).map(|_| (rng.u64(..=max) >> rng.u32(0..bits)).max(1)));
            for d in divisors {
                let Divisor { multiplier, first, second } = Divisor::new(d, bits);
                assert!(multiplier <= max);
                let last = max / d * d;
                let random: [u64; 32] = std::array::from_fn(|_| rng.u64(..=max));
                for n in [0, 1, d - 1, d, last - 1, last, max].into_iter().chain(random) {
                    let t = ((u128::from(multiplier) * u128::from(n)) >> bits) as u64;
                    assert_eq!((t + ((n - t) >> first)) >> second, n / d, "{n} / {d}");
                }
            }
        }
    }
}
