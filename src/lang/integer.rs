//! The methods of the integers.

use ka_macros::library;

use super::intrinsics::{self as op, cast, pretend};
use super::number::{Int, IntReceiver, Number, Signed, SignedReceiver, Unsigned, UnsignedReceiver};

#[library(twins)]
fn checked<T>((value, overflowed): (T, bool)) -> Option<T> {
    if overflowed { None } else { Some(value) }
}

/// The 32-bit words, the lowest first. Two shifts keep a narrow `usize` narrow.
#[library(twins)]
fn words<T: Int>(value: T) -> [u32; 4] {
    let bits: T::Unsigned = cast(value);
    match T::BITS {
        128 => [cast(bits), cast(bits >> 32), cast(bits >> 64), cast(bits >> 96)],
        64 => [cast(bits), cast(bits >> 16 >> 16), 0, 0],
        _ => [cast(bits), 0, 0, 0],
    }
}

#[library(twins)]
fn quotient_overflows<T: Int>(a: T, b: T) -> bool {
    T::SIGNED && b == !T::ZERO && a == T::MIN
}

#[library(twins)]
fn limit<T: Int>(below: bool) -> T {
    if below { T::MIN } else { T::MAX }
}

/// The upper half of a product.
#[library(twins)]
fn high_product<T: Unsigned>(a: T, b: T) -> T {
    let product = |a: u128, b: u128| a.wrapping_mul(b);
    let (a, b): (u128, u128) = (cast(a), cast(b));
    if T::BITS < 128 {
        return cast(product(a, b).wrapping_shr(T::BITS));
    }
    let low = |half: u128| half as u64 as u128;
    let first = product(a >> 64, low(b)).wrapping_add(product(low(a), low(b)) >> 64);
    let second = product(low(a), b >> 64).wrapping_add(low(first));
    cast(product(a >> 64, b >> 64).wrapping_add(first >> 64).wrapping_add(second >> 64))
}

#[library(IntTwins, IntReceiver)]
impl<T: Int> T {
    fn overflowing_add(self, other: T) -> (T, bool) {
        op::overflowing_add(self, other)
    }
    fn overflowing_sub(self, other: T) -> (T, bool) {
        op::overflowing_sub(self, other)
    }
    fn overflowing_mul(self, other: T) -> (T, bool) {
        op::overflowing_mul(self, other)
    }
    fn overflowing_neg(self) -> (T, bool) {
        op::overflowing_sub(T::ZERO, self)
    }
    fn overflowing_shl(self, amount: u32) -> (T, bool) {
        (op::wrapping_shl(self, amount), amount >= T::BITS)
    }
    fn overflowing_shr(self, amount: u32) -> (T, bool) {
        (op::wrapping_shr(self, amount), amount >= T::BITS)
    }
    fn overflowing_div(self, other: T) -> (T, bool) {
        if quotient_overflows(self, other) { (self, true) } else { (self / other, false) }
    }
    fn overflowing_rem(self, other: T) -> (T, bool) {
        if quotient_overflows(self, other) { (T::ZERO, true) } else { (self % other, false) }
    }
    fn overflowing_div_euclid(self, other: T) -> (T, bool) {
        (self.wrapping_div_euclid(other), quotient_overflows(self, other))
    }
    fn overflowing_rem_euclid(self, other: T) -> (T, bool) {
        (self.wrapping_rem_euclid(other), quotient_overflows(self, other))
    }
    fn overflowing_pow(self, mut exponent: u32) -> (T, bool) {
        let mut base = self;
        let mut result = T::ONE;
        let mut overflowed = false;
        for _ in 0..32 - exponent.leading_zeros() {
            if exponent & 1 == 1 {
                let step = result.overflowing_mul(base);
                result = step.0;
                overflowed = overflowed | step.1;
            }
            exponent >>= 1;
            if exponent > 0 {
                let step = base.overflowing_mul(base);
                base = step.0;
                overflowed = overflowed | step.1;
            }
        }
        (result, overflowed)
    }

    fn wrapping_add(self, other: T) -> T {
        self.overflowing_add(other).0
    }
    fn wrapping_sub(self, other: T) -> T {
        self.overflowing_sub(other).0
    }
    fn wrapping_mul(self, other: T) -> T {
        self.overflowing_mul(other).0
    }
    fn wrapping_div(self, other: T) -> T {
        self.overflowing_div(other).0
    }
    fn wrapping_rem(self, other: T) -> T {
        self.overflowing_rem(other).0
    }
    fn wrapping_shl(self, amount: u32) -> T {
        self.overflowing_shl(amount).0
    }
    fn wrapping_shr(self, amount: u32) -> T {
        self.overflowing_shr(amount).0
    }
    fn wrapping_pow(self, amount: u32) -> T {
        self.overflowing_pow(amount).0
    }
    fn wrapping_neg(self) -> T {
        self.overflowing_neg().0
    }
    fn wrapping_div_euclid(self, other: T) -> T {
        if quotient_overflows(self, other) { self } else { self.div_euclid(other) }
    }
    fn wrapping_rem_euclid(self, other: T) -> T {
        if quotient_overflows(self, other) { T::ZERO } else { self.rem_euclid(other) }
    }

    fn checked_add(self, other: T) -> Option<T> {
        checked(self.overflowing_add(other))
    }
    fn checked_sub(self, other: T) -> Option<T> {
        checked(if T::SIGNED { self.overflowing_sub(other) } else { (op::exact_sub(self, other), self < other) })
    }
    fn checked_mul(self, other: T) -> Option<T> {
        checked(self.overflowing_mul(other))
    }
    fn checked_neg(self) -> Option<T> {
        checked(self.overflowing_neg())
    }
    fn checked_shl(self, amount: u32) -> Option<T> {
        checked(self.overflowing_shl(amount))
    }
    fn checked_shr(self, amount: u32) -> Option<T> {
        checked(self.overflowing_shr(amount))
    }
    fn checked_pow(self, amount: u32) -> Option<T> {
        checked(self.overflowing_pow(amount))
    }
    fn checked_div(self, other: T) -> Option<T> {
        if other == T::ZERO || quotient_overflows(self, other) { None } else { Some(self / other) }
    }
    fn checked_rem(self, other: T) -> Option<T> {
        if other == T::ZERO || quotient_overflows(self, other) { None } else { Some(self % other) }
    }
    fn checked_div_euclid(self, other: T) -> Option<T> {
        if other == T::ZERO || quotient_overflows(self, other) { None } else { Some(self.div_euclid(other)) }
    }
    fn checked_rem_euclid(self, other: T) -> Option<T> {
        if other == T::ZERO || quotient_overflows(self, other) { None } else { Some(self.rem_euclid(other)) }
    }

    fn saturating_add(self, other: T) -> T {
        self.checked_add(other).unwrap_or_else(|| limit(other < T::ZERO))
    }
    fn saturating_sub(self, other: T) -> T {
        self.checked_sub(other).unwrap_or(limit(!T::SIGNED || other > T::ZERO))
    }
    fn saturating_mul(self, other: T) -> T {
        self.checked_mul(other).unwrap_or(limit((self < T::ZERO) != (other < T::ZERO)))
    }
    fn saturating_div(self, other: T) -> T {
        if quotient_overflows(self, other) { T::MAX } else { self / other }
    }
    fn saturating_pow(self, exponent: u32) -> T {
        self.checked_pow(exponent).unwrap_or(limit(self < T::ZERO && exponent & 1 == 1))
    }

    fn strict_add(self, other: T) -> T {
        self.checked_add(other).expect("attempt to add with overflow")
    }
    fn strict_sub(self, other: T) -> T {
        self.checked_sub(other).expect("attempt to subtract with overflow")
    }
    fn strict_mul(self, other: T) -> T {
        self.checked_mul(other).expect("attempt to multiply with overflow")
    }
    fn strict_neg(self) -> T {
        self.checked_neg().expect("attempt to negate with overflow")
    }
    fn strict_shl(self, other: u32) -> T {
        self.checked_shl(other).expect("attempt to shift left with overflow")
    }
    fn strict_shr(self, other: u32) -> T {
        self.checked_shr(other).expect("attempt to shift right with overflow")
    }
    fn strict_pow(self, other: u32) -> T {
        self.checked_pow(other).expect("attempt to exponentiate with overflow")
    }
    fn strict_div(self, other: T) -> T {
        self / other
    }
    fn strict_rem(self, other: T) -> T {
        self % other
    }
    fn strict_div_euclid(self, other: T) -> T {
        self.div_euclid(other)
    }
    fn strict_rem_euclid(self, other: T) -> T {
        self.rem_euclid(other)
    }

    fn unchecked_shl(self, amount: u32) -> T {
        self.wrapping_shl(amount)
    }
    fn unchecked_shr(self, amount: u32) -> T {
        self.wrapping_shr(amount)
    }
    fn unchecked_add(self, other: T) -> T {
        op::exact_add(self, other)
    }
    fn unchecked_sub(self, other: T) -> T {
        op::exact_sub(self, other)
    }
    fn unchecked_mul(self, other: T) -> T {
        op::exact_mul(self, other)
    }
    fn unbounded_shl(self, amount: u32) -> T {
        self.checked_shl(amount).unwrap_or(T::ZERO)
    }
    fn unbounded_shr(self, amount: u32) -> T {
        self.checked_shr(amount).unwrap_or(self >> (T::BITS - 1) >> 1)
    }

    fn min_value() -> T {
        T::MIN
    }
    fn max_value() -> T {
        T::MAX
    }
    fn pow(self, mut exponent: u32) -> T {
        let mut base = self;
        let mut result = T::ONE;
        for _ in 0..32 - exponent.leading_zeros() {
            if exponent & 1 == 1 {
                result = result * base;
            }
            exponent >>= 1;
            if exponent > 0 {
                base = base * base;
            }
        }
        result
    }
    fn abs_diff(self, other: T) -> T::Unsigned {
        cast(self.max(other).wrapping_sub(self.min(other)))
    }
    fn div_euclid(self, other: T) -> T {
        let quotient = self / other;
        if self % other >= T::ZERO {
            quotient
        } else if other > T::ZERO {
            quotient - T::ONE
        } else {
            quotient + T::ONE
        }
    }
    fn rem_euclid(self, other: T) -> T {
        let rest = self % other;
        if rest >= T::ZERO {
            rest
        } else if other > T::ZERO {
            rest + other
        } else {
            rest - other
        }
    }
    fn midpoint(self, other: T) -> T {
        let floor = ((self ^ other) >> 1) + (self & other);
        if floor < T::ZERO { floor + ((self ^ other) & T::ONE) } else { floor }
    }
    fn isqrt(self) -> T {
        assert!(self >= T::ZERO, "argument of integer square root cannot be negative");
        let mut rest = self;
        let mut root = T::ZERO;
        let mut bit = T::ONE << (T::BITS - 2);
        while bit != T::ZERO {
            let trial = root | bit;
            root = root >> 1;
            if rest >= trial {
                rest = rest - trial;
                root = root | bit;
            }
            bit = bit >> 2;
        }
        root
    }
    fn checked_ilog(mut self, base: T) -> Option<u32> {
        if self <= T::ZERO || base <= T::ONE {
            return None;
        }
        let mut log = 0;
        while self >= base {
            self = self / base;
            log = log + 1;
        }
        Some(log)
    }
    fn checked_ilog2(self) -> Option<u32> {
        (self > T::ZERO).then(|| T::BITS - 1 - self.leading_zeros())
    }
    fn checked_ilog10(self) -> Option<u32> {
        self.checked_ilog(cast(10))
    }
    fn ilog(self, base: T) -> u32 {
        self.checked_ilog(base).expect("an integer logarithm needs a positive argument and a base of at least 2")
    }
    fn ilog2(self) -> u32 {
        self.checked_ilog2().expect("argument of integer logarithm must be positive")
    }
    fn ilog10(self) -> u32 {
        self.checked_ilog10().expect("argument of integer logarithm must be positive")
    }

    fn count_ones(self) -> u32 {
        let [a, b, c, d] = words(self);
        op::count_ones(a) + op::count_ones(b) + op::count_ones(c) + op::count_ones(d)
    }
    fn leading_zeros(self) -> u32 {
        let [a, b, c, d] = words(self);
        let (top, below) = if d != 0 {
            (d, 128u32)
        } else if c != 0 {
            (c, 96)
        } else if b != 0 {
            (b, 64)
        } else {
            (a, 32)
        };
        op::leading_zeros(top).wrapping_add(T::BITS).wrapping_sub(below)
    }
    fn trailing_zeros(self) -> u32 {
        let [a, b, c, d] = words(self);
        let in_word = |word| op::leading_zeros(op::reverse_bits(word));
        let in_high_half = if c != 0 { 64 + in_word(c) } else { 96 + in_word(d) };
        if a != 0 { in_word(a) } else { (if b != 0 { 32 + in_word(b) } else { in_high_half }).min(T::BITS) }
    }
    fn count_zeros(self) -> u32 {
        T::BITS - self.count_ones()
    }
    fn leading_ones(self) -> u32 {
        (!self).leading_zeros()
    }
    fn trailing_ones(self) -> u32 {
        (!self).trailing_zeros()
    }
    fn rotate_left(self, amount: u32) -> T {
        let bits: T::Unsigned = cast(self);
        cast(bits.wrapping_shl(amount) | bits.wrapping_shr(amount.wrapping_neg()))
    }
    fn rotate_right(self, amount: u32) -> T {
        self.rotate_left(amount.wrapping_neg())
    }
    fn reverse_bits(self) -> T {
        let [a, b, c, d] = words(self);
        let word = |word: u32| -> T { cast(op::reverse_bits(word)) };
        match T::BITS {
            128 => word(a) << 96 | word(b) << 64 | word(c) << 32 | word(d),
            64 => word(a) << 32 | word(b),
            _ => cast(op::reverse_bits(a) >> (32 - T::BITS)),
        }
    }
    fn swap_bytes(self) -> T {
        T::from_le_bytes(self.to_be_bytes())
    }

    fn to_le_bytes(self) -> T::Bytes {
        let byte = |index: usize| -> u8 { cast(self >> (8 * index as u32)) };
        match T::BITS {
            8 => pretend([byte(0)]),
            16 => pretend([0, 1].map(byte)),
            32 => pretend([0, 1, 2, 3].map(byte)),
            64 => pretend([0, 1, 2, 3, 4, 5, 6, 7].map(byte)),
            _ => pretend(op::array_from_fn::<_, _, 16>(byte)),
        }
    }
    fn to_be_bytes(self) -> T::Bytes {
        let mut bytes = self.to_le_bytes();
        pretend::<_, &mut [u8]>(&mut bytes).reverse();
        bytes
    }
    fn from_le_bytes(bytes: T::Bytes) -> T {
        pretend::<_, &[u8]>(&bytes)
            .iter()
            .rev()
            .fold(T::ZERO, |value, &byte| value.unbounded_shl(8) | cast::<u8, T>(byte))
    }
    fn from_be_bytes(bytes: T::Bytes) -> T {
        T::from_le_bytes(bytes).swap_bytes()
    }
    fn to_ne_bytes(self) -> T::Bytes {
        self.to_le_bytes()
    }
    fn from_ne_bytes(bytes: T::Bytes) -> T {
        T::from_le_bytes(bytes)
    }
    fn to_le(self) -> T {
        self
    }
    fn from_le(value: T) -> T {
        value
    }
    fn to_be(self) -> T {
        self.swap_bytes()
    }
    fn from_be(value: T) -> T {
        value.swap_bytes()
    }
}

#[library(SignedTwins, SignedReceiver)]
impl<T: Signed> T {
    fn abs(self) -> T {
        if self < T::ZERO { -self } else { self }
    }
    fn overflowing_abs(self) -> (T, bool) {
        if self < T::ZERO { self.overflowing_neg() } else { (self, false) }
    }
    fn wrapping_abs(self) -> T {
        self.overflowing_abs().0
    }
    fn checked_abs(self) -> Option<T> {
        checked(self.overflowing_abs())
    }
    fn saturating_abs(self) -> T {
        self.checked_abs().unwrap_or(T::MAX)
    }
    fn unsigned_abs(self) -> T::Unsigned {
        cast(self.wrapping_abs())
    }
    fn saturating_neg(self) -> T {
        self.checked_neg().unwrap_or(T::MAX)
    }
    fn signum(self) -> T {
        self.clamp(-T::ONE, T::ONE)
    }
    fn is_positive(self) -> bool {
        self > T::ZERO
    }
    fn is_negative(self) -> bool {
        self < T::ZERO
    }
    fn cast_unsigned(self) -> T::Unsigned {
        cast(self)
    }
    fn strict_abs(self) -> T {
        self.checked_abs().expect("attempt to negate with overflow")
    }
    fn strict_add_unsigned(self, other: T::Unsigned) -> T {
        self.checked_add_unsigned(other).expect("attempt to add with overflow")
    }
    fn strict_sub_unsigned(self, other: T::Unsigned) -> T {
        self.checked_sub_unsigned(other).expect("attempt to subtract with overflow")
    }
    fn unchecked_neg(self) -> T {
        op::exact_sub(T::ZERO, self)
    }
    fn checked_isqrt(self) -> Option<T> {
        (self >= T::ZERO).then(|| self.isqrt())
    }
    fn overflowing_add_unsigned(self, other: T::Unsigned) -> (T, bool) {
        let (sum, overflowed) = self.overflowing_add(cast(other));
        (sum, overflowed != (cast::<_, T>(other) < T::ZERO))
    }
    fn overflowing_sub_unsigned(self, other: T::Unsigned) -> (T, bool) {
        let (difference, overflowed) = self.overflowing_sub(cast(other));
        (difference, overflowed != (cast::<_, T>(other) < T::ZERO))
    }
    fn checked_add_unsigned(self, other: T::Unsigned) -> Option<T> {
        checked(self.overflowing_add_unsigned(other))
    }
    fn checked_sub_unsigned(self, other: T::Unsigned) -> Option<T> {
        checked(self.overflowing_sub_unsigned(other))
    }
    fn saturating_add_unsigned(self, other: T::Unsigned) -> T {
        self.checked_add_unsigned(other).unwrap_or(T::MAX)
    }
    fn saturating_sub_unsigned(self, other: T::Unsigned) -> T {
        self.checked_sub_unsigned(other).unwrap_or(T::MIN)
    }
    fn wrapping_add_unsigned(self, other: T::Unsigned) -> T {
        self.wrapping_add(cast(other))
    }
    fn wrapping_sub_unsigned(self, other: T::Unsigned) -> T {
        self.wrapping_sub(cast(other))
    }
}

#[library(UnsignedTwins, UnsignedReceiver)]
impl<T: Unsigned> T {
    fn div_ceil(self, other: T) -> T {
        self / other + cast::<bool, T>(self % other != T::ZERO)
    }
    fn is_multiple_of(self, other: T) -> bool {
        if other == T::ZERO { self == T::ZERO } else { self % other == T::ZERO }
    }
    fn next_multiple_of(self, other: T) -> T {
        if self % other == T::ZERO { self } else { self + (other - self % other) }
    }
    fn is_power_of_two(self) -> bool {
        self.count_ones() == 1
    }
    fn checked_next_power_of_two(self) -> Option<T> {
        T::ONE.checked_shl(T::BITS - self.saturating_sub(T::ONE).leading_zeros())
    }
    fn next_power_of_two(self) -> T {
        self.checked_next_power_of_two().unwrap_or_else(|| T::MAX + T::ONE)
    }
    fn cast_signed(self) -> T::Signed {
        cast(self)
    }
    fn overflowing_add_signed(self, other: T::Signed) -> (T, bool) {
        let (sum, carried) = self.overflowing_add(cast(other));
        (sum, carried != (other < T::Signed::ZERO))
    }
    fn strict_add_signed(self, other: T::Signed) -> T {
        self.checked_add_signed(other).expect("attempt to add with overflow")
    }
    fn strict_sub_signed(self, other: T::Signed) -> T {
        self.checked_sub_signed(other).expect("attempt to subtract with overflow")
    }
    fn overflowing_sub_signed(self, other: T::Signed) -> (T, bool) {
        let (difference, borrowed) = self.overflowing_sub(cast(other));
        (difference, borrowed != (other < T::Signed::ZERO))
    }
    fn wrapping_sub_signed(self, other: T::Signed) -> T {
        self.overflowing_sub_signed(other).0
    }
    fn checked_sub_signed(self, other: T::Signed) -> Option<T> {
        checked(self.overflowing_sub_signed(other))
    }
    fn saturating_sub_signed(self, other: T::Signed) -> T {
        self.checked_sub_signed(other).unwrap_or(limit(other > T::Signed::ZERO))
    }
    fn checked_signed_diff(self, other: T) -> Option<T::Signed> {
        let difference: T::Signed = cast(self.wrapping_sub(other));
        checked((difference, (self >= other) == (difference < T::Signed::ZERO)))
    }
    fn checked_next_multiple_of(self, other: T) -> Option<T> {
        let rest = self.checked_rem(other)?;
        if rest == T::ZERO { Some(self) } else { self.checked_add(other - rest) }
    }
    fn carrying_add(self, other: T, carry: bool) -> (T, bool) {
        let (partial, first) = self.overflowing_add(other);
        let (sum, second) = partial.overflowing_add(cast(carry));
        (sum, first | second)
    }
    fn borrowing_sub(self, other: T, borrow: bool) -> (T, bool) {
        let (partial, first) = self.overflowing_sub(other);
        let (difference, second) = partial.overflowing_sub(cast(borrow));
        (difference, first | second)
    }
    fn carrying_mul(self, other: T, carry: T) -> (T, T) {
        self.carrying_mul_add(other, carry, T::ZERO)
    }
    fn carrying_mul_add(self, other: T, carry: T, addend: T) -> (T, T) {
        let (partial, first) = self.wrapping_mul(other).overflowing_add(carry);
        let (low, second) = partial.overflowing_add(addend);
        (low, high_product(self, other).wrapping_add(cast(first)).wrapping_add(cast(second)))
    }
    fn wrapping_add_signed(self, other: T::Signed) -> T {
        self.overflowing_add_signed(other).0
    }
    fn checked_add_signed(self, other: T::Signed) -> Option<T> {
        checked(self.overflowing_add_signed(other))
    }
    fn saturating_add_signed(self, other: T::Signed) -> T {
        self.checked_add_signed(other).unwrap_or(limit(other < T::Signed::ZERO))
    }
}
