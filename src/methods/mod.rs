//! The public methods that arrays, views and lazy expressions have in common. Each gives types to one call of an
//! algorithm. No earlier layer calls them.
//!
//! Each file writes its methods once, in a macro that is applied to every type. The macro gets a
//! macro for its examples, which only `Array` shows, so that each runs once.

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

macro_rules! on_writable {
    ($methods:ident) => {
        impl<T: DeviceType, const N: usize> crate::Array<T, N> {
            $methods!(shown);
        }

        impl<T: DeviceType, const N: usize> crate::ViewMut<'_, T, N> {
            $methods!(omitted);
        }
    };
}

macro_rules! on_readable {
    ($methods:ident) => {
        on_writable!($methods);

        impl<T: DeviceType, const N: usize> crate::View<'_, T, N> {
            $methods!(omitted);
        }

        impl<T: DeviceType, const N: usize> crate::Lazy<'_, T, N> {
            $methods!(omitted);
        }
    };
}

mod create;
mod elementwise;
mod format;
mod lazy;
mod reduce;
mod scan;
mod search;
mod select;
mod sort;
