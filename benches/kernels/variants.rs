//! One source gives each kernel's variants, and its twin on the host.

#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    /// The default settings.
    Checked,
    Unchecked,
    FastMath,
}

impl Variant {
    pub const ALL: [Self; 3] = [Self::Checked, Self::Unchecked, Self::FastMath];

    pub fn name(self) -> &'static str {
        match self {
            Self::Checked => "checked",
            Self::Unchecked => "unchecked",
            Self::FastMath => "fast_math",
        }
    }
}

/// Turns a kernel into a module of that name, with a kernel for each variant and the function `host::invoke`.
macro_rules! variants {
    (#[kernel$(($($option:tt)*))?] fn $name:ident($($(#[$mark:ident])? $parameter:ident: $ty:ty),* $(,)?) $body:block) => {
        mod $name {
            use super::*;

            #[kernel($($($option)*)?)]
            pub(super) fn checked($($(#[$mark])? $parameter: $ty),*) $body

            #[kernel(unchecked, $($($option)*)?)]
            pub(super) unsafe fn unchecked($($(#[$mark])? $parameter: $ty),*) $body

            #[kernel(fast_math, $($($option)*)?)]
            pub(super) fn fast_math($($(#[$mark])? $parameter: $ty),*) $body

            #[allow(dead_code, unused_imports, reason = "a kernel with barriers is checked by other code")]
            pub mod host {
                use super::*;
                use crate::host::{NdSlice, global_index, global_position};

                #[inline(always)]
                pub(crate) fn invoke($($parameter: $ty),*) $body
            }
        }
    };
}

/// The launch of the variant that `$bench` names.
macro_rules! variant {
    ($bench:ident, $name:ident($($argument:expr),*)) => {
        match $bench.variant {
            crate::variants::Variant::Checked => $name::checked($($argument),*),
            // SAFETY: it has the inputs of the checked variant, which does not fault on them.
            crate::variants::Variant::Unchecked => unsafe { $name::unchecked($($argument),*) },
            crate::variants::Variant::FastMath => $name::fast_math($($argument),*),
        }
    };
}

/// Measures a kernel whose invocations are independent. Its arguments are values; arrays that it reads; its output.
macro_rules! measure {
    ($bench:ident, $name:ident($($value:expr),*; $($input:ident),*; $output:ident), $range:expr) => {
        $bench.measure(
            &mut $output,
            |output| variant!($bench, $name($($value,)* $(&$input,)* output)).launch($range),
            |host| {
                $(let $input = crate::host::NdSlice::download(&$input)?;)*
                host.run($range, |output| $name::host::invoke($($value,)* $(&$input,)* output))
            },
        )
    };
}
