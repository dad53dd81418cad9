//! Describes a constant that has references among its parts, such as a `&[(u64, &[u64])]`.

use ka_core::tree::Constant;
use ka_core::types::{Layout, Whole, intern};

use super::{Data, Described, UserType, nominal};
use crate::element::{encode, encode_all};

/// `Kind` keeps the implementations apart.
pub trait Nested<Kind> {
    fn describe(&self) -> Constant;

    fn describe_all(items: &[Self]) -> Constant
    where
        Self: Sized,
    {
        Constant::Parts(Whole::Array, items.iter().map(Self::describe).collect())
    }
}

/// The device types that are not taken apart.
pub trait Leaf: Data {}

macro_rules! leaves {
    ($($ty:ty)*) => {$(impl Leaf for $ty {})*};
}

leaves!(bool char f32 f64 u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
impl<T: UserType + Data> Leaf for T {}

impl<T: Leaf> Nested<()> for T {
    fn describe(&self) -> Constant {
        Constant::Data(T::__ty(), encode(self), 0)
    }

    fn describe_all(items: &[T]) -> Constant {
        Constant::Data(intern(Layout::array(T::__ty(), items.len())), encode_all(items), 0)
    }
}

pub struct OfText;

impl Nested<OfText> for &str {
    fn describe(&self) -> Constant {
        Constant::Text((*self).into())
    }
}

impl<T: Nested<K> + ?Sized, K> Nested<Box<K>> for &T {
    fn describe(&self) -> Constant {
        Constant::Reference(Box::new(T::describe(self)))
    }
}

impl<T: Nested<K>, K> Nested<[K; 1]> for [T] {
    fn describe(&self) -> Constant {
        T::describe_all(self)
    }
}

impl<T: Nested<K>, K, const N: usize> Nested<[K; 1]> for [T; N] {
    fn describe(&self) -> Constant {
        T::describe_all(self)
    }
}

impl<T: Nested<K>, K> Nested<Option<K>> for Option<T> {
    fn describe(&self) -> Constant {
        Constant::Parts(Whole::Variant(nominal::<Self>(), self.variant()), self.iter().map(T::describe).collect())
    }
}

macro_rules! tuples {
    ($(($($part:ident $kind:ident $index:tt)*))*) => {$(
        impl<$($part: Nested<$kind>, $kind),*> Nested<($($kind,)*)> for ($($part,)*) {
            fn describe(&self) -> Constant {
                Constant::Parts(Whole::Tuple, vec![$(self.$index.describe()),*])
            }
        }
    )*};
}

tuples!((A P 0 B Q 1) (A P 0 B Q 1 C R 2) (A P 0 B Q 1 C R 2 D S 3));
