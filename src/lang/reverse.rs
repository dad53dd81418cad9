//! `cmp::Reverse`, as an element and a sort key.

use std::cmp::Reverse;

use ka_core::types::{self, Adt, Layout, Type};

use crate::support::{Data, Described, nominal, record, type_of};

impl<T> Described for Reverse<T> {
    const ADT: &'static Adt = &types::REVERSE;

    fn variant(&self) -> usize {
        0
    }

    fn constructors() -> Vec<(std::any::TypeId, usize)> {
        vec![(type_of(Self), 0)]
    }
}

// SAFETY: `Reverse` is a transparent wrapper.
unsafe impl<T: Data> Data for Reverse<T> {
    fn __layout() -> Layout {
        record::<Self>(Some(nominal::<Self>()), &[T::__ty()], &[0])
    }

    fn __encode(&self, ty: Type, bytes: &mut [u8]) {
        self.0.__encode_field(ty.fields(0)[0], bytes);
    }

    fn __decode(ty: Type, bytes: &[u8]) -> Self {
        Self(T::__decode_field(ty.fields(0)[0], bytes))
    }
}
