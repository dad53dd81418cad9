//! The bin of each element. It is exact, and so the same on every device.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use ka_core::ensure;

use crate::{DeviceType, Op, Result, bf16, device, f16, op};

/// The bin of an element that is in none.
const OUTSIDE: u32 = u32::MAX;

/// A number that a [`histogram`](crate::Array::histogram) can count: a float, or an integer of up to 64 bits. Other crates
/// cannot implement it.
#[diagnostic::on_unimplemented(
    message = "a histogram cannot count `{Self}`",
    note = "`map` it to a number, or to an index for `bincount`"
)]
pub trait HistogramElement: DeviceType + PartialOrd + Debug {
    /// Gives an element's bin. The range must not be empty.
    #[doc(hidden)]
    fn __bin(range: RangeInclusive<Self>, bins: u32) -> Result<Op<'static, (Self,), u32>>;
}

/// Defines the operator that gives `distance * bins / span`, or the last bin for the whole span. It multiplies by a
/// reciprocal, which falls short by at most one.
macro_rules! dividers {
    ($($name:ident $narrow:ident $wide:ident;)*) => {$(
        fn $name(span: $narrow, bins: u32) -> Op<'static, (Option<$narrow>,), u32> {
            let ratio = ($wide::from(bins) << $narrow::BITS) / $wide::from(span.max(1));
            op!(|distance: Option<$narrow>| {
                let wide = $wide::from(distance.unwrap_or(0));
                let estimate = (wide.wrapping_mul(ratio) >> $narrow::BITS) as u32;
                let next_edge = $wide::from(estimate.wrapping_add(1)).wrapping_mul($wide::from(span));
                let bin = estimate.saturating_add(u32::from(next_edge <= wide.wrapping_mul($wide::from(bins))));
                if distance.is_some() { bin.min(bins.wrapping_sub(1)) } else { OUTSIDE }
            })
        }
    )*};
}

dividers! {
    divide_u32 u32 u64;
    divide_u64 u64 u128;
}

macro_rules! integers {
    ($($divide:ident $unsigned:ident: $($ty:ident)*;)*) => {$($(
        impl HistogramElement for $ty {
            fn __bin(range: RangeInclusive<$ty>, bins: u32) -> Result<Op<'static, ($ty,), u32>> {
                let low = *range.start() as $unsigned;
                let span = (*range.end() as $unsigned).wrapping_sub(low);
                // In an empty span, every element is at the end.
                let end = <$unsigned>::from(span == 0);
                let divide = $divide(span | end, bins);
                Ok(op!(|x: $ty| {
                    let distance = (x as $unsigned).wrapping_sub(low);
                    (divide)((distance <= span).then_some(distance | end))
                }))
            }
        }
    )*)*};
}

integers! {
    divide_u32 u32: u8 u16 u32 i8 i16 i32;
    divide_u64 u64: u64 usize i64 isize;
}

/// Float arithmetic finds the bin of nearly every element. One that it puts near an edge goes to fixed point, where the
/// larger end of the range has 61 bits.
macro_rules! floats {
    ($($ty:ident $fixed:ident;)*) => {$(
        /// Rounds down. It takes two factors, since their product could overflow.
        #[device]
        fn $fixed(x: $ty, [first, second]: [$ty; 2]) -> i64 {
            ((x * first * second).floor() as i64).min(if x < 0.0 { -1 } else { i64::MAX })
        }

        impl HistogramElement for $ty {
            fn __bin(range: RangeInclusive<$ty>, bins: u32) -> Result<Op<'static, ($ty,), u32>> {
                let (low, high) = range.into_inner();
                ensure!(low.is_finite() && high.is_finite(), InvalidArgument, "a histogram needs finite ends, not {low}..={high}");
                let exponent = 60 - low.abs().max(high.abs()).max(<$ty>::MIN_POSITIVE).log2().floor() as i32;
                let factors = [exponent / 2, exponent - exponent / 2].map(|part| <$ty>::powi(2.0, part));
                let exact = i64::__bin($fixed(low, factors)..=$fixed(high, factors), bins)?;
                let scale = Some(bins as $ty / (high - low)).filter(|scale| scale.is_normal()).unwrap_or(0.0);
                // An estimate is rounded five times, by at most half an epsilon each.
                let clear = 0.5 - 3.0 * <$ty>::EPSILON * bins as $ty;
                Ok(op!(|x: $ty| {
                    let estimate = (x - low) * scale;
                    let floor = estimate.floor();
                    match () {
                        () if !(low <= x && x <= high) => OUTSIDE,
                        () if (estimate - floor - 0.5).abs() < clear => floor as u32,
                        () => (exact)($fixed(x, factors)),
                    }
                }))
            }
        }
    )*};
}

floats! {
    f32 f32_to_fixed;
    f64 f64_to_fixed;
}

macro_rules! halves {
    ($($ty:ty)*) => {$(
        impl HistogramElement for $ty {
            fn __bin(range: RangeInclusive<$ty>, bins: u32) -> Result<Op<'static, ($ty,), u32>> {
                let bin = f32::__bin(range.start().to_f32()..=range.end().to_f32(), bins)?;
                Ok(op!(|x: $ty| (bin)(x.to_f32())))
            }
        }
    )*};
}

halves!(bf16 f16);
