//! The type that a literal takes from the cast that follows it.

/// An integer literal of the type `Literal` can come before `as Self`.
pub trait HintsInteger<Literal> {}

/// A float literal of the type `Literal` can come before `as Self`.
pub trait HintsFloat<Literal> {}

macro_rules! hints {
    ($own:ident, $other:ident: $($ty:ty)*) => {$(
        impl $own<$ty> for $ty {}
        impl<Literal> $other<Literal> for $ty {}
    )*};
}

hints!(HintsInteger, HintsFloat: u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
hints!(HintsFloat, HintsInteger: f32 f64);
impl HintsInteger<u8> for char {}

pub fn integer_for<Target: HintsInteger<Literal>, Literal>(literal: Literal) -> Literal {
    literal
}

pub fn float_for<Target: HintsFloat<Literal>, Literal>(literal: Literal) -> Literal {
    literal
}
