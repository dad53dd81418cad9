//! The layouts of the primitives, arrays, tuples and the enums of `core`.

use std::marker::PhantomData;
use std::mem::offset_of;
use std::ops::{self, Bound, ControlFlow};
use std::sync::atomic;

use ka_core::types::{self, Adt, Layout, Prim, Type};

use super::{Data, Described, nominal, record};

macro_rules! scalars {
    ($($ty:ident $prim:ident: |$value:ident| $bits:expr, |$raw:ident| $decoded:expr;)*) => {
        $(
            // SAFETY: `Layout::scalar` knows which primitives are `pod`.
            unsafe impl Data for $ty {
                fn __layout() -> Layout {
                    Layout::scalar(Prim::$prim)
                }

                #[inline]
                fn __encode(&self, _: Type, bytes: &mut [u8]) {
                    let $value = *self;
                    let size = Prim::$prim.bytes() as usize;
                    bytes[..size].copy_from_slice(&u128::to_le_bytes($bits)[..size]);
                }

                #[inline]
                fn __decode(_: Type, bytes: &[u8]) -> Self {
                    let size = Prim::$prim.bytes() as usize;
                    let mut padded = [0; 16];
                    padded[..size].copy_from_slice(&bytes[..size]);
                    let $raw = u128::from_le_bytes(padded);
                    $decoded
                }
            }
        )*

        /// Lets generic code with no bound find the primitives by identity.
        pub(crate) fn register_primitives() {
            $($ty::__ty();)*
        }
    };
}

scalars! {
    bool Bool: |value| value.into(), |raw| raw != 0;
    char Char: |value| value.into(), |raw| char::from_u32(raw as u32).unwrap_or_default();
    f32 F32: |value| value.to_bits().into(), |raw| f32::from_bits(raw as u32);
    f64 F64: |value| value.to_bits().into(), |raw| f64::from_bits(raw as u64);
    u8 U8: |value| value.into(), |raw| raw as u8;
    u16 U16: |value| value.into(), |raw| raw as u16;
    u32 U32: |value| value.into(), |raw| raw as u32;
    u64 U64: |value| value.into(), |raw| raw as u64;
    u128 U128: |value| value, |raw| raw;
    usize Usize: |value| value as u128, |raw| raw as usize;
    i8 I8: |value| value as u128, |raw| raw as i8;
    i16 I16: |value| value as u128, |raw| raw as i16;
    i32 I32: |value| value as u128, |raw| raw as i32;
    i64 I64: |value| value as u128, |raw| raw as i64;
    i128 I128: |value| value as u128, |raw| raw as i128;
    isize Isize: |value| value as u128, |raw| raw as isize;
}

// SAFETY: an array has no padding of its own, so it is `pod` exactly if its element is.
unsafe impl<T: Data, const N: usize> Data for [T; N] {
    fn __layout() -> Layout {
        Layout::array(T::__ty(), N)
    }

    fn __encode(&self, ty: Type, bytes: &mut [u8]) {
        self.iter().enumerate().for_each(|(index, item)| item.__encode_field(ty.element(index), bytes));
    }

    fn __decode(ty: Type, bytes: &[u8]) -> Self {
        std::array::from_fn(|index| T::__decode_field(ty.element(index), bytes))
    }
}

macro_rules! tuples {
    ($(($($part:ident $index:tt)*))*) => {$(
        // SAFETY: `record` compares the layout with the host's.
        #[allow(unused_variables, clippy::unused_unit)]
        unsafe impl<$($part: Data),*> Data for ($($part,)*) {
            fn __layout() -> Layout {
                record::<Self>(None, &[$($part::__ty()),*], &[$(offset_of!(Self, $index)),*])
            }

            fn __encode(&self, ty: Type, bytes: &mut [u8]) {
                $(self.$index.__encode_field(ty.fields(0)[$index], bytes);)*
            }

            fn __decode(ty: Type, bytes: &[u8]) -> Self {
                ($($part::__decode_field(ty.fields(0)[$index], bytes),)*)
            }
        }
    )*};
}

tuples! {
    () (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11)
}

impl<T: ?Sized> Described for PhantomData<T> {
    const ADT: &'static Adt = &types::PHANTOM_DATA;

    fn variant(&self) -> usize {
        0
    }
}

// SAFETY: it has no bytes.
unsafe impl<T: ?Sized> Data for PhantomData<T> {
    fn __layout() -> Layout {
        record::<Self>(Some(nominal::<Self>()), &[], &[])
    }

    fn __encode(&self, _: Type, _: &mut [u8]) {}

    fn __decode(_: Type, _: &[u8]) -> Self {
        Self
    }
}

/// A range is not `Copy`, so it can be a constant but no element.
macro_rules! ranges {
    ($($name:ident = $adt:ident [$($field:ident $index:literal)*];)*) => {$(
        impl<T> Described for ops::$name<T> {
            const ADT: &'static Adt = &types::$adt;

            fn variant(&self) -> usize {
                0
            }
        }

        // SAFETY: the layout is not `pod`.
        unsafe impl<T: Data> Data for ops::$name<T> {
            fn __layout() -> Layout {
                Layout::record(Some(nominal::<Self>()), &[$($index),*].map(|_| T::__ty()), None)
            }

            fn __encode(&self, ty: Type, bytes: &mut [u8]) {
                $(self.$field.__encode_field(ty.fields(0)[$index], bytes);)*
            }

            fn __decode(ty: Type, bytes: &[u8]) -> Self {
                Self { $($field: T::__decode_field(ty.fields(0)[$index], bytes)),* }
            }
        }
    )*};
}

ranges! {
    Range = RANGE [start 0 end 1];
    RangeFrom = RANGE_FROM [start 0];
    RangeTo = RANGE_TO [end 0];
    RangeToInclusive = RANGE_TO_INCLUSIVE [end 0];
}

// SAFETY: the layout is not `pod`.
unsafe impl<T: Data> Data for ops::RangeInclusive<T> {
    fn __layout() -> Layout {
        Layout::record(Some(types::RANGE_INCLUSIVE.nominal()), &[T::__ty(), T::__ty(), bool::__ty()], None)
    }

    fn __encode(&self, ty: Type, bytes: &mut [u8]) {
        self.start().__encode_field(ty.fields(0)[0], bytes);
        self.end().__encode_field(ty.fields(0)[1], bytes);
        matches!(ops::RangeBounds::end_bound(self), Bound::Excluded(_)).__encode_field(ty.fields(0)[2], bytes);
    }

    fn __decode(ty: Type, bytes: &[u8]) -> Self {
        T::__decode_field(ty.fields(0)[0], bytes)..=T::__decode_field(ty.fields(0)[1], bytes)
    }
}

macro_rules! enums {
    ($(<$($param:ident),*> $ty:ty = $adt:ident { $($index:literal $variant:ident $(($name:ident: $payload:ty))?),* })*) => {$(
        #[allow(unreachable_patterns)]
        impl<$($param),*> Described for $ty {
            const ADT: &'static Adt = &types::$adt;

            fn variant(&self) -> usize {
                match self { $(Self::$variant { .. } => $index,)* _ => types::$adt.variants.len() - 1 }
            }

            fn constructors() -> Vec<(std::any::TypeId, usize)> {
                vec![$($((super::type_of(Self::$variant), { let $name = $index; $name }),)?)*]
            }
        }

        // SAFETY: an enum's layout is never `pod`.
        #[allow(unreachable_patterns)]
        unsafe impl<$($param: Data),*> Data for $ty {
            fn __layout() -> Layout {
                Layout::tagged(nominal::<Self>(), &[$(&[$(<$payload>::__ty())?]),*])
            }

            fn __encode(&self, ty: Type, bytes: &mut [u8]) {
                ty.write_tag(self.variant(), bytes);
                match self { $(Self::$variant $(($name))? => { $($name.__encode_field(ty.fields($index)[0], bytes))? })* _ => {} }
            }

            fn __decode(ty: Type, bytes: &[u8]) -> Self {
                match ty.read_tag(bytes) {
                    $($index => Self::$variant $((<$payload>::__decode_field(ty.fields($index)[0], bytes)))?,)*
                    _ => unreachable!("`read_tag` gives a variant"),
                }
            }
        }
    )*};
}

enums! {
    <T> Option<T> = OPTION { 0 None, 1 Some(value: T) }
    <T, E> Result<T, E> = RESULT { 0 Ok(value: T), 1 Err(error: E) }
    <T> Bound<T> = BOUND { 0 Included(value: T), 1 Excluded(value: T), 2 Unbounded }
    <B, C> ControlFlow<B, C> = CONTROL_FLOW { 0 Continue(value: C), 1 Break(value: B) }
    <> std::num::FpCategory = FP_CATEGORY { 0 Nan, 1 Infinite, 2 Zero, 3 Subnormal, 4 Normal }
    <> std::slice::GetDisjointMutError = DISJOINT_ERROR { 0 IndexOutOfBounds, 1 OverlappingIndices }
    <> std::cmp::Ordering = ORDERING { 0 Less, 1 Equal, 2 Greater }
    <> atomic::Ordering = MEMORY_ORDERING { 0 Relaxed, 1 Release, 2 Acquire, 3 AcqRel, 4 SeqCst }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::element::encode;

    #[test]
    fn any_bytes_decode_to_a_value_that_survives_a_round_trip() {
        type Mixed = (Option<bool>, char, [Result<u16, (u8, std::cmp::Ordering)>; 2], Option<Option<i64>>);
        let ty = Mixed::__ty();
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..5000 {
            let bytes: Vec<u8> = (0..ty.size).map(|_| rng.u8(..) >> rng.u32(0..8)).collect();
            let value = Mixed::__decode(ty, &bytes);
            assert_eq!(Mixed::__decode(ty, &encode(&value)), value);
        }
    }

    #[test]
    fn only_the_hosts_own_layout_moves_by_memcpy() {
        assert!(<(u32, f32)>::__ty().pod && <[(u8, u16, u8); 3]>::__ty().pod);
        assert!(!<(u8, u32)>::__ty().pod && !bool::__ty().pod && !<Option<u32>>::__ty().pod);
    }
}
