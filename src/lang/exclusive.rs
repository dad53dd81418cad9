//! Plain access to an atomic that is borrowed mutably, as one in shared memory is.

use ka_macros::library;

use super::atomic::Atomic;
use super::intrinsics::pretend;
use super::number::Int;

#[library(ExclusiveTwins)]
impl<A: Atomic<Plain = T>, T: Int> A {
    fn get_mut(&mut self) -> &mut T {
        pretend(self)
    }
}
