//! Stand-ins for the generic arguments of a trait's methods.
//!
//! Code that knows a type only by a bound cannot instantiate the twin of such a method. But staging goes by values,
//! so one instance with these types serves all callers. The compiler knows them by this module's name.

use std::hash::Hasher;

use super::{Tag, diverge};

/// The type of the value at hand, whatever that is.
pub struct Any;

/// Any iterator over `T`.
pub struct AnyItems<T>(Tag<T>);

impl<T> Iterator for AnyItems<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        diverge()
    }
}

pub struct AnyHasher;

impl Hasher for AnyHasher {
    fn finish(&self) -> u64 {
        diverge()
    }

    fn write(&mut self, _: &[u8]) {
        diverge()
    }
}

#[cfg(feature = "num-traits")]
pub struct AnyNumber;

#[cfg(feature = "num-traits")]
impl num_traits::ToPrimitive for AnyNumber {
    fn to_i64(&self) -> Option<i64> {
        diverge()
    }

    fn to_u64(&self) -> Option<u64> {
        diverge()
    }
}
