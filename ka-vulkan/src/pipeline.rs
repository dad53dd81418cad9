//! Has the driver compile kernels.

use std::ffi::{CStr, CString};
use std::sync::{Arc, Mutex};

use ash::prelude::VkResult;
use ash::{khr, vk};
use ka_core::backend;
use ka_core::ir::{Lowered, Module};
use ka_core::passes::too_much_private_memory;
use ka_core::spirv::{self, Inputs, PUSH_WORDS};
use ka_core::{Error, ErrorKind, Result, ensure, error, lock};

use crate::adapter::Adapter;
use crate::cache::{DiskCache, Entry};
use crate::cost::Cost;
use crate::driver::Driver;

/// The most bytes of arguments past the push constants. It is the most that one `vkCmdUpdateBuffer` writes.
pub const SPILL_BYTES: usize = 65536;

/// A compiled kernel. The [`Compiler`] owns the handles, since work may still use them when this is dropped.
pub struct Pipeline {
    pub raw: vk::Pipeline,
    pub layout: vk::PipelineLayout,
    pub name: CString,
    pub inputs: Inputs,
    pub coarsening: u64,
    pub cost: Cost,
}

impl Pipeline {
    /// The pipeline behind a handle of the back-end interface.
    pub fn of(handle: &backend::Pipeline) -> Result<&Self> {
        handle.downcast_ref().ok_or_else(|| error!(Internal, "a pipeline belongs to another back end"))
    }
}

/// What the driver compiles.
struct Shader<'a> {
    words: &'a [u32],
    name: &'a CStr,
    entry_point: &'a CStr,
    has_subgroups: bool,
}

/// Dropping it destroys every pipeline that it made, so it must outlive the work that uses them.
pub struct Compiler {
    /// All kernels share it, since their only inputs are push constants.
    layout: vk::PipelineLayout,
    pipelines: Mutex<Vec<vk::Pipeline>>,
    cache: Option<DiskCache>,
    statistics: Option<khr::pipeline_executable_properties::Device>,
    driver: Arc<Driver>,
}

impl Compiler {
    pub fn new(adapter: &Adapter, driver: Arc<Driver>) -> Result<Self> {
        let pushed = vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::COMPUTE);
        let pushed = [pushed.size(4 * PUSH_WORDS as u32)];
        let info = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&pushed);
        // SAFETY: the device is open, and `info` outlives the call.
        let layout = driver.call("open the device", |raw| unsafe { raw.create_pipeline_layout(&info, None) })?;
        let has_statistics = adapter.features.statistics.pipeline_executable_info != 0 && backend::profiles();
        let statistics = has_statistics
            .then(|| khr::pipeline_executable_properties::Device::new(&adapter.instance.raw, &driver.raw));
        // Statistics need a real compilation.
        let cache = DiskCache::from_environment(adapter.compiler).filter(|_| !has_statistics);
        Ok(Self { layout, pipelines: Mutex::default(), cache, statistics, driver })
    }

    pub fn compile(&self, kernel: &Lowered) -> Result<Pipeline> {
        let module = &kernel.module;
        self.driver.ensure_alive()?;
        let spirv::Binary { words, entry_point, inputs, .. } = spirv::emit(kernel, &self.driver.description.target);
        if self.driver.validates {
            spirv::validate(module.name, &words)?;
        }
        let spilled = 4 * inputs.spilled.len();
        ensure!(
            spilled <= SPILL_BYTES,
            Unsupported,
            "kernel `{}` has over {spilled} bytes of arguments, and the limit is {SPILL_BYTES}; \
             pass large values in arrays",
            module.name
        );
        let name = CString::new(module.name).unwrap_or_default();
        let entry_point = CString::new(entry_point).unwrap_or_default();
        let shader = Shader {
            words: &words,
            name: &name,
            entry_point: &entry_point,
            has_subgroups: module.subgroup_size.is_some(),
        };
        let entry = self.cache.as_ref().map(|cache| cache.entry((&words, module.subgroup_size)));
        // SAFETY: the module was emitted for the target, whose features are the enabled ones.
        let raw = unsafe { self.create_cached(&shader, entry) }.map_err(|cause| explain(cause, module))?;
        lock(&self.pipelines).push(raw);
        Ok(Pipeline {
            raw,
            layout: self.layout,
            name,
            inputs,
            coarsening: kernel.coarsening.into(),
            cost: Cost::new(kernel),
        })
    }

    /// Starts from what the entry holds, or else fills it.
    ///
    /// # Safety
    /// The shader must be valid SPIR-V for the enabled features.
    unsafe fn create_cached(&self, shader: &Shader<'_>, entry: Option<Entry>) -> Result<vk::Pipeline> {
        let name = shader.name.to_string_lossy();
        let stored = entry.as_ref().and_then(Entry::load);
        log::debug!("kernel `{name}` {}", if stored.is_some() { "is in the pipeline cache" } else { "is compiled" });
        let action = format!("compile kernel `{name}`");
        let info = vk::PipelineCacheCreateInfo::default().initial_data(stored.as_deref().unwrap_or_default());
        // SAFETY: the data is empty, or is whole and came from this driver. The cache outlives its uses.
        unsafe {
            let cache = self.driver.call(&action, |raw| raw.create_pipeline_cache(&info, None))?;
            let created = self.driver.call(&action, |_| self.create(shader, cache));
            if created.is_ok()
                && stored.is_none()
                && let Some(entry) = entry
                && let Ok(data) = self.driver.raw.get_pipeline_cache_data(cache)
            {
                entry.store(&data);
            }
            self.driver.raw.destroy_pipeline_cache(cache, None);
            created
        }
    }

    /// # Safety
    /// The shader must be valid SPIR-V for the enabled features, and the cache must be this device's.
    unsafe fn create(&self, shader: &Shader<'_>, cache: vk::PipelineCache) -> VkResult<vk::Pipeline> {
        let raw = &self.driver.raw;
        let pinned = self.driver.limits.pinned_subgroup_size.filter(|_| shader.has_subgroups);
        let mut size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
            .required_subgroup_size(pinned.unwrap_or(0));
        let mut stage =
            vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).name(shader.entry_point);
        if shader.has_subgroups {
            // With this flag and SPIR-V 1.5, every subgroup has the size that the code assumes.
            stage = stage.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS);
        }
        if pinned.is_some() {
            stage = stage.push_next(&mut size);
        }
        let mut info = vk::ComputePipelineCreateInfo::default().layout(self.layout);
        if self.statistics.is_some() {
            info = info.flags(vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR);
        }
        // SAFETY: the caller vouches for the module, which outlives its one use.
        unsafe {
            let module = raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(shader.words), None)?;
            let created = raw.create_compute_pipelines(cache, &[info.stage(stage.module(module))], None);
            raw.destroy_shader_module(module, None);
            created.map(|pipelines| pipelines[0]).map_err(|(_, result)| result)
        }
    }

    /// What the driver says of a pipeline's registers and spills, if anything.
    pub fn statistics(&self, pipeline: &Pipeline) -> String {
        let Some(extension) = &self.statistics else { return String::new() };
        let executable = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline.raw);
        // SAFETY: with the extension, every pipeline is made with its statistics, and has an executable.
        let found = unsafe { extension.get_pipeline_executable_statistics(&executable) }.unwrap_or_default();
        found.iter().filter_map(describe).collect::<Vec<_>>().join(", ")
    }
}

/// The name and value of a statistic that is a count above zero.
fn describe(statistic: &vk::PipelineExecutableStatisticKHR<'_>) -> Option<String> {
    let name = statistic.name_as_c_str().ok()?.to_str().ok()?;
    if statistic.format != vk::PipelineExecutableStatisticFormatKHR::UINT64 {
        return None;
    }
    // SAFETY: the format says which member the union holds.
    let value = unsafe { statistic.value.u64 };
    // NVIDIA sets a high bit in the size of local memory.
    let value = value as u32;
    (value > 0).then(|| format!("{name} {value}"))
}

impl Drop for Compiler {
    fn drop(&mut self) {
        // SAFETY: the handles are this device's, and no work that uses them is pending.
        unsafe {
            for &pipeline in lock(&self.pipelines).iter() {
                self.driver.raw.destroy_pipeline(pipeline, None);
            }
            self.driver.raw.destroy_pipeline_layout(self.layout, None);
        }
    }
}

/// Vulkan reports no limit on local arrays, and a driver that has no room for them gives no reason.
/// NVIDIA's takes 8 KiB on an H100, and fails with `ERROR_UNKNOWN` at 15.5.
fn explain(cause: Error, module: &Module) -> Error {
    if cause.kind() == ErrorKind::Internal && module.private_bytes() > 4096 {
        too_much_private_memory(module, "the driver cannot compile it")
    } else {
        cause
    }
}
