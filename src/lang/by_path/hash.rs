//! `Hash` and `Hasher`.

use std::hash;

use ka_macros::library;

use crate::lang::intrinsics::{self as op, cast, pretend};
use crate::support::{Any, AnyHasher, Named, key};

/// Feeds a value of any type to a hasher of any type.
#[library(twins)]
fn feed(value: &Any, state: &mut AnyHasher) {
    let writers = (
        |state: &mut AnyHasher, value: u8| state.write_u8(value),
        |state: &mut AnyHasher, value: u16| state.write_u16(value),
        |state: &mut AnyHasher, value: u32| state.write_u32(value),
        |state: &mut AnyHasher, value: u64| state.write_u64(value),
        |state: &mut AnyHasher, value: u128| state.write_u128(value),
        |state: &mut AnyHasher, value: usize| state.write_usize(value),
        |state: &mut AnyHasher, value: i8| state.write_i8(value),
        |state: &mut AnyHasher, value: i16| state.write_i16(value),
        |state: &mut AnyHasher, value: i32| state.write_i32(value),
        |state: &mut AnyHasher, value: i64| state.write_i64(value),
        |state: &mut AnyHasher, value: i128| state.write_i128(value),
        |state: &mut AnyHasher, value: isize| state.write_isize(value),
        |state: &mut AnyHasher, items: &[Any]| {
            state.write_usize(items.len());
            feed_items(items, state);
        },
        |state: &mut AnyHasher, text: &str| {
            state.write(text.as_bytes());
            state.write_u8(0xff);
        },
    );
    op::hash(value, state, writers);
}

/// `core` writes a slice of integers all at once. Staging goes by the values, so `u32` stands for any of them.
#[library(twins)]
fn feed_items(items: &[Any], state: &mut AnyHasher) {
    let size = op::integer_size(items);
    if size == 0 {
        return items.iter().for_each(|item| feed(item, state));
    }
    let byte = move |index: usize| {
        let item = *pretend::<_, &u32>(items.get_unchecked(index / size));
        &cast::<_, u8>(op::wrapping_shr(item, 8 * (index % size) as u32))
    };
    state.write(op::computed(items.len() * size, byte));
}

#[library(Hash, late)]
impl<T: hash::Hash + ?Sized> T {
    fn hash<H: hash::Hasher>(this: &T, state: &mut H) {
        feed(pretend(this), pretend(state));
    }
}

macro_rules! hasher {
    ($($write:ident($value:ident: $int:ty) => $otherwise:ident($converted:expr);)*) => {
        #[library(Hasher, late)]
        impl<H: hash::Hasher + ?Sized> H {
            fn finish(this: &H) -> u64 {
                op::method::<Any, Named<{ key("Hasher::finish") }>, _, _>((this,))
            }
            fn write(this: &mut H, bytes: &[u8]) {
                op::method::<Any, Named<{ key("Hasher::write") }>, _, ()>((this, bytes));
            }
            $(fn $write(this: &mut H, $value: $int) {
                if op::has_method::<Any, Named<{ key(concat!("Hasher::", stringify!($write))) }>, _>((this,)) {
                    op::method::<Any, Named<{ key(concat!("Hasher::", stringify!($write))) }>, _, ()>((this, $value));
                } else {
                    H::$otherwise(this, $converted);
                }
            })*
        }
    };
}

hasher! {
    write_u8(value: u8) => write(&value.to_ne_bytes());
    write_u16(value: u16) => write(&value.to_ne_bytes());
    write_u32(value: u32) => write(&value.to_ne_bytes());
    write_u64(value: u64) => write(&value.to_ne_bytes());
    write_u128(value: u128) => write(&value.to_ne_bytes());
    write_usize(value: usize) => write(&(value as u64).to_ne_bytes());
    write_i8(value: i8) => write_u8(value as u8);
    write_i16(value: i16) => write_u16(value as u16);
    write_i32(value: i32) => write_u32(value as u32);
    write_i64(value: i64) => write_u64(value as u64);
    write_i128(value: i128) => write_u128(value as u128);
    write_isize(value: isize) => write_usize(value as usize);
}
