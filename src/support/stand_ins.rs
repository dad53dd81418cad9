//! What a call resolves to when it has no twin. Each fails with a message in plain words.

use super::{NeedsNoHeap, Stub, stub};

#[diagnostic::on_unimplemented(
    message = "this function cannot run on a device",
    label = "not a `#[device]` function",
    note = "put `#[device]` on its definition; a function that you do not own needs a `#[device]` function of your own that does the same"
)]
pub trait DeviceFunction {}

macro_rules! stand_ins {
    ($($name:ident($($arg:ident)*))*) => {$(
        pub enum $name {}

        impl $name {
            #[allow(clippy::too_many_arguments)]
            pub fn __ka_twin<$($arg,)* R>($(_: $arg),*) -> Stub<R>
            where
                for<'a> &'a (): DeviceFunction,
            {
                stub()
            }
        }
    )*};
}

stand_ins! {
    Plain0() Plain1(A) Plain2(A B) Plain3(A B C) Plain4(A B C D) Plain5(A B C D E) Plain6(A B C D E F)
    Plain7(A B C D E F G) Plain8(A B C D E F G H) Plain9(A B C D E F G H I) Plain10(A B C D E F G H I J)
    Plain11(A B C D E F G H I J K) Plain12(A B C D E F G H I J K L)
}

/// `Callable` cannot speak for a type whose arguments are still to be inferred, as in `Vec::new()`.
macro_rules! heap_constructors {
    ($($name:ident for $ty:ty: $($twin:ident($($arg:ty)?))*;)*) => {$(
        pub trait $name<T> {
            $(fn $twin($(_: $arg)?) -> Stub<$ty> where (): NeedsNoHeap<$ty> { stub() })*
        }

        impl<T> $name<T> for $ty {}
    )*};
}

heap_constructors! {
    VecTwins for Vec<T>: __ka_new() __ka_with_capacity(usize);
    BoxTwins for Box<T>: __ka_new(T);
}

/// Nor can it speak for an iterator with a closure whose types are still to be inferred.
pub trait CollectionTwins: Iterator + Sized {
    fn __ka_collect<B>(self) -> Stub<B>
    where
        (): NeedsNoHeap<B>,
    {
        stub()
    }
}

impl<I: Iterator> CollectionTwins for I {}

/// The macros that device code expands by itself, for a shadow to compare the user's with.
pub mod standard_macros {
    pub use std::{
        assert, assert_eq, assert_ne, dbg, debug_assert, debug_assert_eq, debug_assert_ne, eprint, eprintln, matches,
        print, println, todo, unimplemented, unreachable,
    };
}
