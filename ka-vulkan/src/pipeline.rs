//! Compiles kernels and records their launches.

use std::ffi::{CStr, CString};

use ash::prelude::VkResult;
use ash::vk;
use ka_core::backend::{Dispatch, Placement, Ticket};
use ka_core::ir::Lowered;
use ka_core::signature::FIRST_GROUP;
use ka_core::spirv::{self, Input, Inputs, PUSH_WORDS};
use ka_core::{Result, ensure};

use crate::cache::Entry;
use crate::context::Context;
use crate::device::buffer;
use crate::lock;
use crate::order::Stage;

/// The most that one `vkCmdUpdateBuffer` writes.
const SPILL_BYTES: usize = 65536;

/// The context owns the handle, since work may still use it when this is dropped.
pub struct Pipeline {
    raw: vk::Pipeline,
    name: CString,
    inputs: Inputs,
    coarsening: u64,
}

impl Context {
    pub fn compile(&self, kernel: &Lowered) -> Result<Pipeline> {
        let module = &kernel.module;
        self.ensure_alive()?;
        let spirv::Binary { words, inputs, .. } = spirv::emit(kernel, &self.description.target);
        if self.validates {
            spirv::validate(module.name, &words)?;
        }
        let spilled = 4 * inputs.spilled.len();
        ensure!(
            spilled <= SPILL_BYTES,
            Unsupported,
            "kernel `{}` has over {spilled} bytes of arguments, and the limit is {SPILL_BYTES}; pass large values in arrays",
            module.name
        );
        if spilled > 0
            && self.spill.get().is_none()
            && let Err(unneeded) = self.spill.set(self.create(SPILL_BYTES as u64, Placement::Device)?)
        {
            self.destroy(unneeded);
        }
        let name = CString::new(module.name).unwrap_or_default();
        let entry = self.cache.as_ref().map(|cache| cache.entry((&words, module.subgroup_size)));
        let stored = entry.as_ref().and_then(Entry::load);
        log::debug!(
            "kernel `{}` {}",
            module.name,
            if stored.is_some() { "is in the pipeline cache" } else { "is compiled" }
        );
        let action = format!("compile kernel `{}`", module.name);
        let info = vk::PipelineCacheCreateInfo::default().initial_data(stored.as_deref().unwrap_or_default());
        // SAFETY: the data is empty, or is whole and came from this driver. The cache outlives its uses.
        let raw = unsafe {
            let cache = self.call(&action, |raw| raw.create_pipeline_cache(&info, None))?;
            let created =
                self.call(&action, |_| self.create_pipeline(&words, &name, module.subgroup_size.is_some(), cache));
            if let (Some(entry), None, Ok(_)) = (&entry, &stored, &created)
                && let Ok(data) = self.raw.get_pipeline_cache_data(cache)
            {
                entry.store(&data);
            }
            self.raw.destroy_pipeline_cache(cache, None);
            created?
        };
        lock(&self.pipelines).push(raw);
        Ok(Pipeline { raw, name, inputs, coarsening: kernel.coarsening.into() })
    }

    /// # Safety
    /// The words must be valid SPIR-V for the enabled features, and the cache must be this device's.
    unsafe fn create_pipeline(
        &self,
        words: &[u32],
        name: &CStr,
        has_subgroups: bool,
        cache: vk::PipelineCache,
    ) -> VkResult<vk::Pipeline> {
        // With this flag and SPIR-V 1.5, every subgroup has the size that the code assumes.
        let full = has_subgroups.then_some(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS);
        let capture = self.statistics.as_ref().map(|_| vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR);
        // SAFETY: the caller vouches for the module, which outlives its one use.
        unsafe {
            let shader = self.raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None)?;
            let stage =
                vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).module(shader);
            let info = vk::ComputePipelineCreateInfo::default().stage(stage.name(name).flags(full.unwrap_or_default()));
            let created = self.raw.create_compute_pipelines(
                cache,
                &[info.layout(self.layout).flags(capture.unwrap_or_default())],
                None,
            );
            self.raw.destroy_shader_module(shader, None);
            created.map(|pipelines| pipelines[0]).map_err(|(_, result)| result)
        }
    }

    pub fn statistics(&self, pipeline: &Pipeline) -> String {
        let executable = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline.raw);
        // SAFETY: with the extension, every pipeline is made with its statistics, and has an executable.
        let found = self
            .statistics
            .as_ref()
            .and_then(|loader| unsafe { loader.get_pipeline_executable_statistics(&executable) }.ok());
        let describe = |statistic: &vk::PipelineExecutableStatisticKHR<'_>| {
            let name = statistic.name_as_c_str().ok()?.to_str().ok()?;
            if statistic.format != vk::PipelineExecutableStatisticFormatKHR::UINT64 {
                return None;
            }
            // SAFETY: the format says which member the union holds.
            let value = unsafe { statistic.value.u64 };
            // NVIDIA sets a high bit in the size of local memory.
            let value = value as u32;
            (value > 0).then(|| format!("{name} {value}"))
        };
        found.iter().flatten().filter_map(describe).collect::<Vec<_>>().join(", ")
    }

    /// # Safety
    /// As for [`ka_core::backend::Backend::launch`].
    pub unsafe fn launch(&self, pipeline: &Pipeline, dispatch: &Dispatch<'_>) -> Result<Ticket> {
        let half = |value: u64, high: bool| if high { value >> 32 } else { value } as u32;
        let word = |input: &Input| match *input {
            Input::Param(index, high) => Ok(half(dispatch.params[index as usize], high)),
            Input::Address(index, high) => {
                let (handle, offset) = dispatch.buffers[index as usize];
                buffer(handle).map(|buffer| half(buffer.block.address + offset, high))
            }
        };
        let mut pushed = [0; PUSH_WORDS];
        pushed
            .iter_mut()
            .zip(&pipeline.inputs.pushed)
            .try_for_each(|(slot, input)| word(input).map(|word| *slot = word))?;
        let spilled = pipeline.inputs.spilled.iter().map(word).collect::<Result<Vec<u32>>>()?;
        let spill = self.spill.get().filter(|_| !spilled.is_empty());
        if let Some(spill) = spill {
            pushed[PUSH_WORDS - 2..].copy_from_slice(&[false, true].map(|high| half(spill.address, high)));
        }
        let used = if spill.is_some() { PUSH_WORDS } else { pipeline.inputs.pushed.len().max(1) };
        let (groups, step) = (dispatch.groups.div_ceil(pipeline.coarsening), self.limits.groups_per_dispatch);
        // SAFETY: the buffer is recording under the queue's lock, the handles are this device's, no
        // dispatch exceeds its limit, and the caller vouches for the kernel's accesses.
        self.record(|recorder| unsafe {
            let commands = recorder.commands;
            if let Some(spill) = spill {
                recorder.enter(Stage::Transfer);
                self.raw.cmd_update_buffer(commands, spill.raw, 0, bytemuck::cast_slice(&spilled));
            }
            recorder.enter(Stage::Compute);
            self.labels.iter().for_each(|labels| {
                labels.cmd_begin_debug_utils_label(
                    commands,
                    &vk::DebugUtilsLabelEXT::default().label_name(&pipeline.name),
                )
            });
            self.raw.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline.raw);
            for first in (0..groups).step_by(step as usize) {
                for (slot, input) in pushed.iter_mut().zip(&pipeline.inputs.pushed) {
                    if let Input::Param(FIRST_GROUP, high) = *input {
                        *slot = half(first * pipeline.coarsening, high);
                    }
                }
                self.raw.cmd_push_constants(
                    commands,
                    self.layout,
                    vk::ShaderStageFlags::COMPUTE,
                    0,
                    bytemuck::cast_slice(&pushed[..used]),
                );
                self.raw.cmd_dispatch(commands, (groups - first).min(step.into()) as u32, 1, 1);
            }
            self.labels.iter().for_each(|labels| labels.cmd_end_debug_utils_label(commands));
        })
    }
}
