//! Lets one thread queue several launches with no other's in between.
//!
//! A `Launch` borrows nothing, so another thread could otherwise change an array between two
//! launches of an algorithm, which the second relies on to stay in bounds.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};

use ka_core::lock;

thread_local! {
    /// Its address tells the living threads apart.
    static THREAD: u8 = const { 0 };
}

/// A lock that its holder can take again.
#[derive(Default)]
pub(super) struct Turns {
    lock: Mutex<()>,
    holder: AtomicUsize,
}

pub(super) struct Turn<'a> {
    holder: &'a AtomicUsize,
    _guard: MutexGuard<'a, ()>,
}

impl Turns {
    /// `None` if this thread has the turn already.
    pub fn take(&self) -> Option<Turn<'_>> {
        let this = THREAD.with(|marker| std::ptr::from_ref(marker).addr());
        (self.holder.load(Relaxed) != this).then(|| {
            let _guard = lock(&self.lock);
            self.holder.store(this, Relaxed);
            Turn { holder: &self.holder, _guard }
        })
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.holder.store(0, Relaxed);
    }
}
