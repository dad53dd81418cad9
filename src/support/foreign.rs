//! The mirrors of the methods of other crates' traits.

use ka_core::tree::Callee;

use super::{Tag, Twin};

/// As the right operand of `Operator::Method`, this stands for the method whose name has this [`key`]. `T` is the
/// argument of its trait.
pub struct Named<const KEY: u64, T = ()>(Tag<T>);

/// A number for a name such as `Float::sqrt`, by the hash FNV-1a.
pub const fn key(name: &str) -> u64 {
    let mut hash = 0xcbf2_9ce4_8422_2325u64;
    let mut rest = name.as_bytes();
    while let [byte, later @ ..] = rest {
        hash = (hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3);
        rest = later;
    }
    hash
}

/// The traits whose methods the library has twins for. A mirror proves that its trait is one of these.
pub mod known {
    pub use std::hash::Hasher;

    #[cfg(feature = "num-traits")]
    pub use num_traits::*;
}

/// A call of the function with some name: whether it has a receiver, and the types of its generic arguments, its
/// other arguments and its result.
pub struct Form<const NAME: u64, const HAS_RECEIVER: bool, Generics, Args, Output>(Tag<(Generics, Args, Output)>);

/// The mirror of a method of any other trait. `Holder` is a type beside it, which keeps mirrors of one form apart.
#[diagnostic::on_unimplemented(
    message = "this function cannot run on a device",
    label = "not a `#[device]` function",
    note = "put `#[device]` on the `impl` or trait that defines it",
    note = "of the standard library, a device has the parts that the language reference lists, and none that need the heap (`Vec`, `String`, `Box`)"
)]
pub trait Callable<Holder, Form> {
    fn callee() -> Callee;
}

/// The twin that a [`Callable`] leads to.
pub struct Called<S, Holder, Form>(Tag<(S, Holder, Form)>);

impl<S, Holder, const NAME: u64, const HAS_RECEIVER: bool, G, A, R> Twin
    for Called<S, Holder, Form<NAME, HAS_RECEIVER, G, A, R>>
where
    S: Callable<Holder, Form<NAME, HAS_RECEIVER, G, A, R>>,
{
    type Output = R;

    fn callee() -> Callee {
        S::callee()
    }
}
