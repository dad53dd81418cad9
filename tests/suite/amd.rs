//! What an AMD GPU would compile. Told to, Mesa's RADV makes a device of any family, which has a compiler and no memory.

use std::error::Error;
use std::ffi::CString;
use std::fs;
use std::path::Path;

use ash::{khr, vk};
use ka_core::driver::Driver;
use ka_vulkan::Adapter;

use crate::common::in_child;

/// Names the folder of modules, in the process that has the driver.
const MODULES: &str = "KA_TEST_AMD_MODULES";
const ICD: &str = "/usr/share/vulkan/icd.d/radeon_icd.x86_64.json";

/// Compiles the modules in a folder for RDNA 2 and 3. It runs the calling test again, which must start with [`serve`].
pub fn compile_all(folder: &Path) {
    let icd = ICD.replace("x86_64", std::env::consts::ARCH);
    for family in ["navi21", "gfx1100"] {
        in_child(&[
            (MODULES, &folder.to_string_lossy()),
            ("RADV_FORCE_FAMILY", family),
            ("VK_DRIVER_FILES", &icd),
            ("VK_ICD_FILENAMES", &icd),
            ("KA_PROFILE", "1"),
        ]);
    }
}

/// Does that work, and returns true, if this process was started for it.
pub fn serve() -> Result<bool, Box<dyn Error>> {
    let Some(folder) = std::env::var_os(MODULES) else { return Ok(false) };
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    // SAFETY: the device gets features that it has, and the process ends without destroying anything.
    let (instance, device, target) = unsafe {
        let entry = Box::leak(Box::new(ash::Entry::load()?));
        let instance =
            entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
        let physical = instance.enumerate_physical_devices()?[0];
        let adapter = Adapter::borrowed(entry, &instance, application.api_version, physical)?;
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        let device = adapter.features.enable(info, |info| instance.create_device(physical, info, None))?;
        (instance, device, adapter.description.target)
    };
    if std::env::var("RADV_FORCE_FAMILY")? == "navi21" {
        assert_eq!(target, Driver::Amd.target(), "the pose differs from the driver");
    }
    let statistics = khr::pipeline_executable_properties::Device::new(&instance, &device);
    let mut compiled = 0;
    let mut spilling = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "spv") {
            let spills = spills(&device, &statistics, &path)?;
            spilling.extend((spills != [0; 2]).then_some((path, spills)));
            compiled += 1;
        }
    }
    assert!(
        compiled > 50 && spilling.is_empty(),
        "of {compiled} modules, these spill scalars and vectors: {spilling:?}"
    );
    Ok(true)
}

/// The scalar and the vector registers that a module spills.
fn spills(
    device: &ash::Device,
    statistics: &khr::pipeline_executable_properties::Device,
    path: &Path,
) -> Result<[u64; 2], Box<dyn Error>> {
    let words = ash::util::read_spv(&mut fs::File::open(path)?)?;
    let name = CString::new(path.file_name().and_then(|name| name.to_str()?.split('-').next()).unwrap_or_default())?;
    let pushed = [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::COMPUTE).size(128)];
    // SAFETY: the module is valid for the device's features, and each statistic that is read is a count.
    unsafe {
        let layout = device
            .create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&pushed), None)?;
        let module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None)?;
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(&name);
        let info = vk::ComputePipelineCreateInfo::default()
            .flags(vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR)
            .layout(layout)
            .stage(stage);
        let pipelines =
            device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None).map_err(|(_, result)| result)?;
        let found = statistics
            .get_pipeline_executable_statistics(&vk::PipelineExecutableInfoKHR::default().pipeline(pipelines[0]))?;
        let count = |name| {
            found.iter().find(|statistic| statistic.name_as_c_str() == Ok(name)).expect("RADV reports it").value.u64
        };
        Ok([c"Spilled SGPRs", c"Spilled VGPRs"].map(count))
    }
}
