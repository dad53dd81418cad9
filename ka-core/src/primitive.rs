//! Rust's primitive types, and their bytes.

use std::any::TypeId;

macro_rules! primitives {
    ($($variant:ident $rust:ident $bytes:literal,)*) => {
        /// A primitive Rust type.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Prim {
            $(#[doc = stringify!($rust)] $variant,)*
        }

        impl Prim {
            /// The primitive with this identity, if it is one.
            pub fn of(id: TypeId) -> Option<Self> {
                [$(Self::$variant),*].into_iter().find(|prim| prim.id() == id)
            }

            /// The identity of the Rust type.
            pub fn id(self) -> TypeId {
                match self { $(Self::$variant => TypeId::of::<$rust>(),)* }
            }

            /// The size in device memory.
            pub fn bytes(self) -> u32 {
                match self { $(Self::$variant => $bytes,)* }
            }
        }
    };
}

primitives! {
    Bool bool 1, Char char 4, F32 f32 4, F64 f64 8,
    U8 u8 1, U16 u16 2, U32 u32 4, U64 u64 8, U128 u128 16, Usize usize 8,
    I8 i8 1, I16 i16 2, I32 i32 4, I64 i64 8, I128 i128 16, Isize isize 8,
}

impl Prim {
    /// Whether this is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::I128 | Self::Isize)
    }

    /// Whether this is `f32` or `f64`.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether this is `usize` or `isize`, whose width in a kernel varies.
    pub fn is_size(self) -> bool {
        matches!(self, Self::Usize | Self::Isize)
    }
}

/// Up to eight little-endian bytes as a number.
pub fn read_bits(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}
