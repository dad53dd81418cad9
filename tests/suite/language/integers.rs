//! Every integer operation, at every width.

macro_rules! each_type {
    ($($module:ident $t:ident)*) => {$(
        mod $module {
            differential! {
                methods(a: $t, b: $t) {
                    add -> $t = a + b;
                    sub -> $t = a - b;
                    mul -> $t = a * b;
                    div -> ($t, $t, $t, $t) = (a / b, a % b, a.div_euclid(b), a.rem_euclid(b));
                    shift -> [$t; 2] = [a << b, a >> b];
                    bits -> [$t; 8] = [
                        a & b,
                        a | b,
                        a ^ b,
                        !a,
                        a.rotate_left(b as u32),
                        a.rotate_right(b as u32),
                        a.swap_bytes(),
                        a.reverse_bits(),
                    ];
                    counts -> [u32; 5] =
                        [a.count_ones(), a.count_zeros(), a.leading_zeros(), a.trailing_zeros(), a.trailing_ones()];
                    wrapping -> [$t; 7] = [
                        a.wrapping_add(b),
                        a.wrapping_sub(b),
                        a.wrapping_mul(b),
                        a.wrapping_neg(),
                        a.wrapping_shl(b as u32),
                        a.wrapping_shr(b as u32),
                        a.wrapping_pow(b as u32),
                    ];
                    checked -> [Option<$t>; 8] = [
                        a.checked_add(b),
                        a.checked_sub(b),
                        a.checked_mul(b),
                        a.checked_div(b),
                        a.checked_rem(b),
                        a.checked_neg(),
                        a.checked_shl(b as u32),
                        a.checked_pow(b as u32 % 70),
                    ];
                    saturating -> ([$t; 4], [($t, bool); 3]) = (
                        [a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b), a.saturating_pow(b as u32 % 9)],
                        [a.overflowing_add(b), a.overflowing_sub(b), a.overflowing_mul(b)],
                    );
                    order -> ([$t; 3], [bool; 4], std::cmp::Ordering) =
                        ([a.min(b), $t::max(a, b), a.clamp(2, 100)], [a < b, a <= b, a == b, a >= b], a.cmp(&b));
                    roots -> (u64, $t, $t, Option<u32>, Option<u32>, $t) = (
                        a.abs_diff(b) as u64,
                        a.midpoint(b),
                        a.max(0).isqrt(),
                        a.checked_ilog2(),
                        a.checked_ilog10(),
                        $t::from_be_bytes(a.to_le_bytes()),
                    );
                    casts -> (u8, i8, u16, i16, u32, i32, u64, i64, usize, isize, f32, f64) = (
                        a as u8, a as i8, a as u16, a as i16, a as u32, a as i32, a as u64, a as i64, a as usize,
                        a as isize, a as f32, a as f64,
                    );
                    narrowing -> (Option<u8>, Option<i32>) = (u8::try_from(a).ok(), b.try_into().ok());
                }
            }
        }
    )*};
}

each_type!(of_u8 u8 of_i8 i8 of_u16 u16 of_i16 i16 of_u32 u32 of_i32 i32);
each_type!(of_u64 u64 of_i64 i64 of_usize usize of_isize isize);

#[ka::device]
#[derive(Clone, Copy, PartialEq, PartialOrd)]
#[repr(u128)]
enum Wide {
    Top = u128::MAX,
    One = 1,
    Half = 1 << 127,
}

differential! {
    signs(a: i32, b: i8) {
        extended_signs -> (bool, i128, Option<i32>, u128) =
            (a as i64 >> 63 == 0, (a as i128).clamp(-100, 100), i32::try_from(a as i128).ok(), (b as u128).min(!3));
        widest_discriminants -> bool = {
            let all = [Wide::Top, Wide::One, Wide::Half];
            all[a.rem_euclid(3) as usize] < all[b.rem_euclid(3) as usize]
        };
        negate -> (i32, i8) = (-a, -b);
        absolute -> (i32, u8, i8, Option<i8>) = (a.abs(), b.unsigned_abs(), b.saturating_abs(), b.checked_abs());
        signum -> (i32, bool, bool) = (a.signum(), b.is_negative(), a.is_positive());
        power -> i32 = a.pow(b.unsigned_abs().into());
        mixed -> (u32, Option<u32>, u32) =
            (5u32.wrapping_add_signed(a), 5u32.checked_add_signed(a), 5u32.saturating_add_signed(a));
        widened_comparisons -> [bool; 8] = {
            let x = i64::from(a);
            let y = a as u64;
            [x < 1, x > -2, x == -1, x < 1 << 40, y < 7, y > 1 << 40, y == !0, i64::from(a as u32) < 3]
        };
        signed_index -> Option<u8> = [4u8, 5, 6].get((b as isize + 1) as usize).copied();
        literal_casts -> (u64, i8, char, u64) = (0xFFFF_FFFF as u64, -128, 65 as char, !0 as u64);
        constant_shifts -> (i8, i64, u32, u32, u64) =
            (-16 >> 2, -16 >> 2, 0xFFFF_FFF0u32 >> 2, 1u32.wrapping_shl(33), 1u64.rotate_right(1));
    }
    unsigned(a: u32, b: u8) {
        ceilings -> (u32, u32) = (a.div_ceil(b.into()), a.next_multiple_of(b.into()));
        powers_of_two -> (bool, Option<u8>, u32) =
            (a.is_power_of_two(), b.checked_next_power_of_two(), (a / 4).next_power_of_two());
        hashed_size -> usize = (a as usize * 2_654_435_761) % 1000;
        size_width -> (u32, usize, usize) =
            ((a as usize).leading_zeros(), (b as usize).wrapping_sub(2), a as usize & !3);
        compound -> u32 = {
            let mut x = a;
            x ^= 5;
            x >>= 1;
            x |= 8;
            x %= 1000;
            x *= 3;
            x -= 1;
            x /= 2;
            x <<= 2;
            x &= 0xff0;
            x += u32::from(b);
            x
        };
        characters -> (Option<char>, char, Option<u32>, bool) =
            (char::from_u32(a), (b as char).to_ascii_uppercase(), char::from(b).to_digit(16), b.is_ascii_alphabetic());
        booleans -> [bool; 5] = {
            let p = a > 2;
            let q = b > 2;
            [p & q, p | q, p ^ q, !p, p < q]
        };
    }
}
