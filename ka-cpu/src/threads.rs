//! The threads that run workgroups.

use std::sync::OnceLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// The machine recurses as deeply as a kernel's branches nest.
const STACK_BYTES: usize = 64 << 20;

fn pool() -> Option<&'static ThreadPool> {
    static POOL: OnceLock<Option<ThreadPool>> = OnceLock::new();
    let build =
        || ThreadPoolBuilder::new().thread_name(|index| format!("ka-cpu {index}")).stack_size(STACK_BYTES).build().ok();
    POOL.get_or_init(build).as_ref()
}

/// How many threads the device has.
pub fn threads() -> usize {
    pool().map_or_else(rayon::current_num_threads, ThreadPool::current_num_threads)
}

/// Runs `work` on the device's own rayon pool, or where that cannot start, on the global one.
pub fn in_pool<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let Some(pool) = pool() else { return work() };
    if rayon::current_thread_index().is_none() {
        return pool.install(work);
    }
    // A rayon worker runs other jobs while it waits, and one of those could need a lock that it holds.
    std::thread::scope(|scope| scope.spawn(|| pool.install(work)).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
