//! Packs a launch's arguments and records its commands.

use std::sync::{Arc, OnceLock};

use ash::{ext, vk};
use ka_core::Result;
use ka_core::backend::{Dispatch, Placement, Ticket};
use ka_core::signature::FIRST_GROUP;
use ka_core::spirv::{Input, PUSH_WORDS};

use crate::adapter::Adapter;
use crate::batch::Recorder;
use crate::block::{Allocator, Block};
use crate::memory::Buffer;
use crate::order::Stage;
use crate::pipeline::{Pipeline, SPILL_BYTES};
use crate::queue::Queue;

/// The words that a kernel reads its arguments from.
struct Arguments {
    pushed: [u32; PUSH_WORDS],
    /// How many of those the kernel reads.
    used: usize,
    spilled: Vec<u32>,
}

fn half(value: u64, is_high: bool) -> u32 {
    (if is_high { value >> 32 } else { value }) as u32
}

fn word(input: &Input, dispatch: &Dispatch<'_>) -> Result<u32> {
    match *input {
        Input::Param(index, is_high) => Ok(half(dispatch.params[index as usize], is_high)),
        Input::Address(index, is_high) => {
            let (handle, offset) = dispatch.buffers[index as usize];
            Ok(half(Buffer::of(handle)?.address + offset, is_high))
        }
    }
}

/// Whether the kernel uses any buffer in the host's memory, such as its fault record.
fn reaches_host(pipeline: &Pipeline, dispatch: &Dispatch<'_>) -> bool {
    let is_on_host = |index: u32| {
        Buffer::of(dispatch.buffers[index as usize].0).is_ok_and(|buffer| buffer.placement == Placement::Host)
    };
    let mut inputs = pipeline.inputs.pushed.iter().chain(&pipeline.inputs.spilled);
    inputs.any(|input| matches!(*input, Input::Address(index, false) if is_on_host(index)))
}

impl Arguments {
    fn pack(pipeline: &Pipeline, dispatch: &Dispatch<'_>, spill: Option<&Block>) -> Result<Self> {
        let inputs = &pipeline.inputs;
        let mut pushed = [0; PUSH_WORDS];
        for (slot, input) in pushed.iter_mut().zip(&inputs.pushed) {
            *slot = word(input, dispatch)?;
        }
        let mut used = inputs.pushed.len().max(1);
        if let Some(spill) = spill {
            pushed[PUSH_WORDS - 2] = half(spill.address, false);
            pushed[PUSH_WORDS - 1] = half(spill.address, true);
            used = PUSH_WORDS;
        }
        let spilled = inputs.spilled.iter().map(|input| word(input, dispatch)).collect::<Result<_>>()?;
        Ok(Self { pushed, used, spilled })
    }

    /// Tells the kernel which workgroup a dispatch starts at.
    fn set_first_group(&mut self, pipeline: &Pipeline, first: u64) {
        for (slot, input) in self.pushed.iter_mut().zip(&pipeline.inputs.pushed) {
            if let Input::Param(FIRST_GROUP, is_high) = *input {
                *slot = half(first, is_high);
            }
        }
    }
}

pub struct Launcher {
    /// Holds the arguments that push constants have no room for. Work is in order, so one is enough.
    spill: OnceLock<Block>,
    /// Names each launch for profilers.
    labels: Option<ext::debug_utils::Device>,
    allocator: Arc<Allocator>,
    queue: Arc<Queue>,
}

impl Launcher {
    pub fn new(adapter: &Adapter, allocator: Arc<Allocator>, queue: Arc<Queue>) -> Self {
        let instance = &adapter.instance;
        let labels = instance.has_labels.then(|| ext::debug_utils::Device::new(&instance.raw, &queue.driver.raw));
        Self { spill: OnceLock::new(), labels, allocator, queue }
    }

    /// The spill buffer, if the pipeline needs it. The first such call allocates it.
    pub fn spill_for(&self, pipeline: &Pipeline) -> Result<Option<&Block>> {
        if pipeline.inputs.spilled.is_empty() {
            return Ok(None);
        }
        if self.spill.get().is_none() {
            // If another thread was first, this block is dropped unused.
            let _ = self.spill.set(self.allocator.create(SPILL_BYTES as u64, Placement::Device)?);
        }
        Ok(self.spill.get())
    }

    /// # Safety
    /// As for [`ka_core::backend::Backend::launch`].
    pub unsafe fn launch(&self, pipeline: &Pipeline, dispatch: &Dispatch<'_>) -> Result<Ticket> {
        let spill = self.spill_for(pipeline)?;
        let mut arguments = Arguments::pack(pipeline, dispatch, spill)?;
        let raw = &self.queue.driver.raw;
        // SAFETY: the buffer is recording, the handles are this device's, the compiler has checked that
        // the spilled words fit, and the caller vouches for the kernel's accesses.
        self.queue.record(|recorder| unsafe {
            if let Some(spill) = spill {
                recorder.enter(Stage::Transfer);
                raw.cmd_update_buffer(recorder.commands, spill.raw, 0, bytemuck::cast_slice(&arguments.spilled));
            }
            recorder.enter(Stage::Compute);
            recorder.load = pipeline.cost.load(dispatch.groups);
            if reaches_host(pipeline, dispatch) {
                recorder.show_to_host();
            }
            if let Some(labels) = &self.labels {
                let label = vk::DebugUtilsLabelEXT::default().label_name(&pipeline.name);
                labels.cmd_begin_debug_utils_label(recorder.commands, &label);
            }
            self.dispatch(recorder, pipeline, &mut arguments, dispatch.groups.div_ceil(pipeline.coarsening));
            if let Some(labels) = &self.labels {
                labels.cmd_end_debug_utils_label(recorder.commands);
            }
        })
    }

    /// Runs so many of the device's workgroups, in as many dispatches as its limit calls for.
    ///
    /// # Safety
    /// Every access that the kernel makes with these arguments must lie inside its buffer.
    unsafe fn dispatch(&self, recorder: &Recorder<'_>, pipeline: &Pipeline, arguments: &mut Arguments, groups: u64) {
        let raw = &self.queue.driver.raw;
        let most = self.queue.driver.limits.groups_per_dispatch;
        let commands = recorder.commands;
        // SAFETY: the buffer is recording, no dispatch exceeds the limit, and the caller vouches for the rest.
        unsafe {
            raw.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline.raw);
            for first in (0..groups).step_by(most as usize) {
                arguments.set_first_group(pipeline, first * pipeline.coarsening);
                let pushed = bytemuck::cast_slice(&arguments.pushed[..arguments.used]);
                raw.cmd_push_constants(commands, pipeline.layout, vk::ShaderStageFlags::COMPUTE, 0, pushed);
                raw.cmd_dispatch(commands, (groups - first).min(most.into()) as u32, 1, 1);
            }
        }
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        self.queue.drop_at_end(self.spill.take());
    }
}
