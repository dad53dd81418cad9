//! Running on another program's Vulkan device.

use std::error::Error;
use std::sync::{Arc, Mutex};

use ka::ErrorKind::{InvalidArgument, Unsupported};
use ka::prelude::*;
use ka::vulkan::ash::{self, vk};
use ka::vulkan::{self, Adapter, Features};

use crate::common::{assert_error, assert_same, in_child, scratch_folder};
use crate::examples::particles;
use crate::examples::particles::gpu::{Gpu, VertexBuffer};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// The layer would report a handle that we destroyed twice, or left behind.
#[test]
#[ignore = "needs the Vulkan validation layer; scripts/test runs it"]
fn the_particles_are_drawn_in_order_and_the_validation_layer_is_silent() -> Result {
    let variables = [
        ("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"),
        ("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"),
        ("VK_LOADER_DEBUG", "layer"),
    ];
    let Some(child) = in_child(&variables) else {
        let folder = scratch_folder("particles");
        particles::run(9001, &folder.join("particles.png"))?;
        return Ok(std::fs::remove_dir_all(folder)?);
    };
    let log = String::from_utf8_lossy(&[child.stdout, child.stderr].concat()).into_owned();
    assert!(log.lines().any(|line| line.contains("Insert") && line.contains("VK_LAYER_KHRONOS_validation")), "{log}");
    assert!(!log.contains("Validation Error") && !log.contains("Validation Warning"), "{log}");
    Ok(())
}

#[test]
fn a_wrapped_buffer_is_an_array_until_it_is_dropped() -> Result {
    let (gpu, device) = Gpu::open()?;
    let buffer = Arc::new(VertexBuffer::new(&gpu, 4096)?);
    // SAFETY: the buffer is bound, and only these arrays use it. Those that overlap are not alive together.
    let wrap =
        |offset, len| unsafe { vulkan::wrap::<u32, 1>(&device, buffer.raw, &buffer.info, offset, len, buffer.clone()) };
    wrap(0, 1024)?.fill(7)?;
    let mut part = wrap(32, 100)?;
    part.copy_from_slice(&(0..100).rev().collect::<Vec<_>>())?;
    part.sort()?;
    assert_same(&part.to_vec()?, &(0..100).collect::<Vec<_>>(), ());
    let loan = vulkan::lend(&part)?;
    assert_eq!((loan.buffer(), loan.offset(), loan.size()), (buffer.raw, 32, 400));
    drop(part);
    assert_eq!(Arc::strong_count(&buffer), 2);
    drop(loan);
    let expected: Vec<u32> = [7; 8].into_iter().chain(0..100).chain([7; 916]).collect();
    assert_same(&wrap(0, 1024)?.to_vec()?, &expected, ());

    assert_error(wrap(16, 1021), InvalidArgument, &["4084 bytes", "4096"]);
    assert_error(wrap(u64::MAX - 15, 8), InvalidArgument, &["4096"]);
    assert_error(wrap(4, 1), InvalidArgument, &["multiple of 16"]);
    let unusable = buffer.info.usage(vk::BufferUsageFlags::STORAGE_BUFFER);
    // SAFETY: each is refused before the buffer is used.
    unsafe {
        assert_error(
            vulkan::wrap::<u32, 1>(&device, buffer.raw, &unusable, 0, 1, ()),
            InvalidArgument,
            &["SHADER_DEVICE_ADDRESS"],
        );
        assert_error(
            vulkan::wrap::<(u8, u32), 1>(&device, buffer.raw, &buffer.info, 0, 1, ()),
            InvalidArgument,
            &["padding"],
        );
    }
    assert_error(vulkan::signal(&Device::select("vulkan")?), InvalidArgument, &["Adapter::device"]);
    assert_error(
        vulkan::lend(&Array::<u32>::zeros(&Device::select("cpu")?, 1)?),
        InvalidArgument,
        &["Adapter::device"],
    );
    drop((device, buffer));
    assert_eq!(Arc::strong_count(&gpu), 1);
    Ok(())
}

#[test]
fn work_waits_for_a_semaphore_and_the_host_does_not() -> Result {
    let (gpu, device) = Gpu::open()?;
    let mut values = Array::from_slice(&device, &[3u32, 1, 2])?;
    values.sort()?;
    let before = values.to_vec_async()?;
    // SAFETY: the semaphore is a timeline, which the device's owner keeps alive.
    unsafe { vulkan::wait_for(&device, gpu.frames, 1) }?;
    values.reverse()?;
    let after = values.to_vec_async()?;
    let signal = vulkan::signal(&device)?;
    assert_eq!(before.wait()?, [1, 2, 3]);
    assert!(!after.is_ready());
    // SAFETY: both semaphores are timelines of the device, and nothing else signals ours.
    unsafe {
        assert!(gpu.raw.get_semaphore_counter_value(signal.semaphore())? < signal.value());
        gpu.raw.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(gpu.frames).value(1))?;
        let semaphores = [signal.semaphore()];
        gpu.raw.wait_semaphores(
            &vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&[signal.value()]),
            u64::MAX,
        )?;
    }
    assert!(after.is_ready());
    assert_eq!(after.wait()?, [3, 2, 1]);
    Ok(())
}

/// Makes a device with changed features, and gives `check` what the library makes of it.
fn with_features(
    change: impl FnOnce(&mut Features),
    family: u32,
    check: impl FnOnce(ka::Result<Device>) -> Result,
) -> Result {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    // SAFETY: the handles are destroyed only after `check` has dropped the device.
    unsafe {
        let entry = ash::Entry::load()?;
        let instance =
            entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
        let physical = instance.enumerate_physical_devices()?[0];
        assert_error(Adapter::new(&entry, &instance, vk::API_VERSION_1_1, physical), Unsupported, &["Vulkan 1.1"]);
        let adapter = Adapter::new(&entry, &instance, application.api_version, physical)?;
        let mut features = adapter.features();
        change(&mut features);
        features.enable(vk::DeviceCreateInfo::default().queue_create_infos(&queues), |info| -> Result {
            let raw = instance.create_device(physical, info, None)?;
            check(adapter.device(&raw, info, Arc::new(Mutex::new(raw.get_device_queue(0, 0))), family, ()))?;
            raw.destroy_device(None);
            Ok(())
        })?;
        instance.destroy_instance(None);
    }
    Ok(())
}

#[test]
fn a_feature_that_is_not_enabled_is_named() -> Result {
    let refused = |kind, name| {
        move |device| -> Result {
            assert_error(device, kind, &[name]);
            Ok(())
        }
    };
    with_features(|features| features.v12.buffer_device_address = 0, 0, refused(Unsupported, "bufferDeviceAddress"))?;
    with_features(|features| features.v12.timeline_semaphore = 0, 0, refused(Unsupported, "timelineSemaphore"))?;
    with_features(|_| (), 9, refused(InvalidArgument, "family is 9"))?;
    let least = |features: &mut Features| {
        *features = Features::default();
        features.v12 = features.v12.buffer_device_address(true).timeline_semaphore(true);
    };
    with_features(least, 0, |device| {
        let device = device?;
        assert_eq!(Array::from_slice(&device, &[1u8, 2, 3])?.cumsum()?.to_vec()?, [1, 3, 6]);
        assert_error(
            Array::from_slice(&device, &[1f64])?.map(op!(|x| x * x)).to_vec(),
            Unsupported,
            &["shaderFloat64"],
        );
        Ok(())
    })
}
