//! Times work on the device, between two timestamps.

use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use ka_core::backend::Ticket;
use ka_core::{Result, ensure};

use crate::driver::Driver;
use crate::queue::{Hold, Queue};

const START: u32 = 0;
const STOP: u32 = 1;

/// Dropping it cleans up, even if the timed closure panics.
pub struct Timer<'a> {
    queue: &'a Queue,
    queries: vk::QueryPool,
    /// So that the host leaves no gaps.
    _hold: Hold<'a>,
}

impl<'a> Timer<'a> {
    pub fn start(queue: &'a Queue) -> Result<Self> {
        let driver = &queue.driver;
        ensure!(
            driver.limits.timestamp_bits > 0,
            Unsupported,
            "{} has no timestamps, so it cannot time its work",
            driver.description.name
        );
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
        // SAFETY: the device is open.
        let queries = driver.call("start a timer", |raw| unsafe { raw.create_query_pool(&info, None) })?;
        let timer = Self { queue, queries, _hold: queue.hold() };
        timer.stamp(START)?;
        Ok(timer)
    }

    fn stamp(&self, query: u32) -> Result<Ticket> {
        let raw = &self.queue.driver.raw;
        // SAFETY: the buffer is recording, and both queries are reset before either is written.
        self.queue.record(|recorder| unsafe {
            if query == START {
                raw.cmd_reset_query_pool(recorder.commands, self.queries, START, 2);
            }
            raw.cmd_write_timestamp(recorder.commands, vk::PipelineStageFlags::BOTTOM_OF_PIPE, self.queries, query);
        })
    }

    pub fn stop(self) -> Result<Duration> {
        self.queue.wait(self.stamp(STOP)?)?;
        let driver = &self.queue.driver;
        let mut ticks = [0u64; 2];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: both queries have been written, and `ticks` holds two 64-bit results.
        driver.call("read a timer", |raw| unsafe {
            raw.get_query_pool_results(self.queries, START, &mut ticks, flags)
        })?;
        let [start, stop] = ticks;
        let elapsed = stop.wrapping_sub(start) & (u64::MAX >> (64 - driver.limits.timestamp_bits));
        Ok(Duration::from_nanos((elapsed as f64 * driver.limits.nanoseconds_per_tick) as u64))
    }
}

impl Drop for Timer<'_> {
    fn drop(&mut self) {
        let retired = RetiredQueries { raw: self.queries, driver: self.queue.driver.clone() };
        self.queue.drop_after(Ticket::MAX, retired);
    }
}

struct RetiredQueries {
    raw: vk::QueryPool,
    driver: Arc<Driver>,
}

impl Drop for RetiredQueries {
    fn drop(&mut self) {
        // SAFETY: the queue drops this only once the commands that use the pool have finished.
        unsafe { self.driver.raw.destroy_query_pool(self.raw, None) };
    }
}
