//! Chooses and lists devices.

use ka_core::backend::DeviceKind;
use ka_core::error;
use ka_vulkan::Adapter;

use super::{Device, DeviceInfo};
use crate::{Error, Result};

/// The adapters with their numbers, best first.
fn ranked() -> Result<Vec<(usize, Adapter)>> {
    let mut adapters: Vec<_> = ka_vulkan::adapters()?.into_iter().enumerate().collect();
    adapters.sort_by_key(|(_, adapter)| {
        [DeviceKind::DiscreteGpu, DeviceKind::IntegratedGpu].map(|kind| adapter.description.kind != kind)
    });
    Ok(adapters)
}

/// Opens the best adapter that `passed_over` has no objection to. The error lists them all.
fn open_vulkan(wanted: &str, passed_over: impl Fn(usize, &Adapter) -> Option<&'static str>) -> Result<Device> {
    let none = |why: &dyn std::fmt::Display| error!(NoDevice, "found no {wanted}: {why}");
    let mut reasons = Vec::new();
    for (index, adapter) in ranked().map_err(|cause| none(&cause))? {
        let objection = passed_over(index, &adapter).map(String::from).or_else(|| adapter.refusal.clone());
        match objection.map_or_else(|| adapter.open().and_then(Device::open).map_err(|cause| cause.to_string()), Err) {
            Ok(device) => return Ok(device),
            Err(why) => reasons.push(format!("vulkan:{index} ({}): {why}", adapter.description.name)),
        }
    }
    Err(if reasons.is_empty() { none(&"the Vulkan loader lists no devices") } else { none(&reasons.join("; ")) })
}

impl Device {
    /// Opens the device that the environment variable `KA_DEVICE` names, in the words of
    /// [`select`](Self::select). Without it, opens the best GPU, or else logs why there is none and
    /// opens the CPU.
    pub fn new() -> Result<Self> {
        if let Some(name) = std::env::var_os("KA_DEVICE").filter(|name| !name.is_empty()) {
            return Self::select(&name.to_string_lossy())
                .map_err(|cause| Error::new(cause.kind(), format!("KA_DEVICE: {cause}")));
        }
        let is_software = |adapter: &Adapter| adapter.description.kind == DeviceKind::SoftwareVulkan;
        open_vulkan("GPU", |_, adapter| {
            is_software(adapter).then_some("it is a software driver, which is slower than the CPU device")
        })
        .or_else(|why| {
            log::warn!("using the CPU: {why}");
            Self::select("cpu")
        })
    }

    /// Opens a device by name, ignoring case. It never falls back to another.
    ///
    /// The name is `cpu`, `cpu:interpreter`, `sanitize` with any options, `vulkan` for the best such device, `vulkan:1` for
    /// that of [`DeviceInfo::all`], or part of a Vulkan device's own name.
    pub fn select(name: &str) -> Result<Self> {
        let name = name.trim().to_lowercase();
        match name.split_once(':').unwrap_or((&name, "")) {
            ("cpu", "") => Self::open(ka_cpu::cpu()),
            ("cpu", "interpreter") => Self::open(ka_cpu::interpreter()),
            ("sanitize", pose) => Self::open(ka_cpu::sanitizer(pose)?),
            ("vulkan", "") => open_vulkan("usable Vulkan device", |_, _| None),
            ("vulkan", number) => open_vulkan(&format!("usable device `{name}`"), |index, _| {
                (number.parse() != Ok(index)).then_some("it has another number")
            }),
            _ => open_vulkan(
                &format!("device named `{name}` (try `cpu`, `sanitize`, `vulkan`, `vulkan:0` or part of a GPU's name)"),
                |_, adapter| {
                    (name.is_empty() || !adapter.description.name.to_lowercase().contains(&name))
                        .then_some("it has another name")
                },
            ),
        }
    }

    /// Every usable device: the GPUs, best first, then the CPU, then software Vulkan drivers.
    /// [`DeviceInfo::all`] lists them without opening any.
    pub fn all() -> Vec<Self> {
        let usable = DeviceInfo::all().into_iter().filter(|info| info.refusal().is_none());
        usable
            .filter_map(|info| Self::select(info.selector()?).inspect_err(|cause| log::warn!("{cause}")).ok())
            .collect()
    }
}

impl DeviceInfo {
    /// The CPU and every Vulkan device, usable or not, in the order of preference.
    pub fn all() -> Vec<Self> {
        let adapters = ranked().inspect_err(|cause| log::info!("{cause}")).unwrap_or_default();
        let mut all: Vec<Self> = adapters
            .into_iter()
            .map(|(index, adapter)| Self::new(Some(format!("vulkan:{index}")), adapter.description, adapter.refusal))
            .collect();
        let gpus = all.partition_point(|info| info.kind() != DeviceKind::SoftwareVulkan);
        all.insert(gpus, Self::new(Some("cpu".into()), ka_cpu::cpu().description().clone(), None));
        all
    }
}
