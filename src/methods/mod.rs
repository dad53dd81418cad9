//! The public methods that arrays, views and lazy expressions have in common. Each gives types to one call of an
//! algorithm. No earlier layer calls them.
//!
//! Each file writes its methods once, in a macro that is applied to every type. The macro gets a
//! macro for its examples, which only `Array` shows, so that each runs once. It hands the methods to a second
//! macro, which keeps them as they are or declares them in `Readable` or `Writable`.

macro_rules! shown {
    ($code:literal) => {
        concat!("\n```\n# use ka::prelude::*;\n# let device = Device::new()?;", $code, "# Ok::<(), ka::Error>(())\n```")
    };
}

macro_rules! omitted {
    ($code:literal) => {
        ""
    };
}

macro_rules! inherent {
    ($($methods:tt)*) => { $($methods)* };
}

macro_rules! on_writable {
    ($methods:ident) => {
        impl<T: DeviceType, const N: usize> crate::Array<T, N> {
            $methods!(shown, inherent);
        }

        impl<T: DeviceType, const N: usize> crate::ViewMut<'_, T, N> {
            $methods!(omitted, inherent);
        }
    };
}

macro_rules! on_readable {
    ($methods:ident) => {
        on_writable!($methods);

        impl<T: DeviceType, const N: usize> crate::View<'_, T, N> {
            $methods!(omitted, inherent);
        }

        impl<T: DeviceType, const N: usize> crate::Lazy<'_, T, N> {
            $methods!(omitted, inherent);
        }
    };
}

mod arithmetic;
#[macro_use]
mod count;
pub mod companion;
mod create;
#[macro_use]
mod elementwise;
mod format;
mod lazy;
#[macro_use]
mod matmul;
#[macro_use]
mod order_statistics;
#[macro_use]
mod reduce;
#[macro_use]
mod runs;
#[macro_use]
mod scan;
#[macro_use]
mod search;
#[macro_use]
pub(crate) mod segments;
#[macro_use]
mod select;
#[macro_use]
mod sort;

// This uses the macros of those above.
mod access;

pub use access::{Readable, Writable};
