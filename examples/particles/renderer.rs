//! Blends the particles in their order into an image, and copies that to a buffer. This is ordinary Vulkan.

use std::sync::Arc;

use ka::vulkan::ash::prelude::VkResult;
use ka::vulkan::ash::{self, vk};
use ka::vulkan::{Loan, Signal};

use super::gpu::{Gpu, VertexBuffer};
use super::{DOT, Particle, SIDE, shaders};

const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
const EXTENT: vk::Extent2D = vk::Extent2D { width: SIDE as u32, height: SIDE as u32 };

pub struct Renderer {
    image: vk::Image,
    memory: vk::DeviceMemory,
    view: vk::ImageView,
    pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    pool: vk::CommandPool,
    /// Every frame runs the same commands.
    commands: vk::CommandBuffer,
    vertices: Arc<VertexBuffer>,
    pixels: Loan,
    gpu: Arc<Gpu>,
}

impl Renderer {
    pub fn new(gpu: &Arc<Gpu>, vertices: &Arc<VertexBuffer>, count: u32, pixels: Loan) -> VkResult<Self> {
        let raw = &gpu.raw;
        let image = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(FORMAT)
            .extent(EXTENT.into())
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC);
        let whole =
            vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR).level_count(1).layer_count(1);
        let view = vk::ImageViewCreateInfo::default()
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(FORMAT)
            .subresource_range(whole);
        let framebuffer = vk::FramebufferCreateInfo::default().width(EXTENT.width).height(EXTENT.height).layers(1);
        // SAFETY: each handle is made on this device, from those before it.
        let renderer = unsafe {
            let image = raw.create_image(&image, None)?;
            let memory = gpu.allocate(raw.get_image_memory_requirements(image))?;
            raw.bind_image_memory(image, memory, 0)?;
            let view = raw.create_image_view(&view.image(image), None)?;
            let pass = render_pass(raw)?;
            let framebuffer = raw.create_framebuffer(&framebuffer.render_pass(pass).attachments(&[view]), None)?;
            let layout = raw.create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default(), None)?;
            let pipeline = pipeline(raw, pass, layout)?;
            let pool =
                raw.create_command_pool(&vk::CommandPoolCreateInfo::default().queue_family_index(gpu.family), None)?;
            let commands = raw.allocate_command_buffers(
                &vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1),
            )?[0];
            Self {
                image,
                memory,
                view,
                pass,
                framebuffer,
                layout,
                pipeline,
                pool,
                commands,
                vertices: vertices.clone(),
                pixels,
                gpu: gpu.clone(),
            }
        };
        renderer.record(count)?;
        Ok(renderer)
    }

    fn record(&self, count: u32) -> VkResult<()> {
        let raw = &self.gpu.raw;
        let commands = self.commands;
        let black = [vk::ClearValue::default()];
        let pass = vk::RenderPassBeginInfo::default()
            .render_pass(self.pass)
            .framebuffer(self.framebuffer)
            .render_area(EXTENT.into())
            .clear_values(&black);
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR).layer_count(1);
        let copy = vk::BufferImageCopy::default()
            .buffer_offset(self.pixels.offset())
            .image_subresource(layers)
            .image_extent(EXTENT.into());
        // SAFETY: the vertex buffer has so many particles, and the loan has room for the image.
        unsafe {
            raw.begin_command_buffer(
                commands,
                &vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE),
            )?;
            raw.cmd_begin_render_pass(commands, &pass, vk::SubpassContents::INLINE);
            raw.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, self.pipeline);
            raw.cmd_bind_vertex_buffers(commands, 0, &[self.vertices.raw], &[0]);
            raw.cmd_draw(commands, count, 1, 0, 0);
            raw.cmd_end_render_pass(commands);
            raw.cmd_copy_image_to_buffer(
                commands,
                self.image,
                vk::ImageLayout::TRANSFER_SRC_OPTIMAL,
                self.pixels.buffer(),
                &[copy],
            );
            raw.end_command_buffer(commands)
        }
    }

    /// Queues a frame to follow the signal. Frames count from 1.
    pub fn draw(&self, after: &Signal, frame: u64) -> VkResult<()> {
        let awaited = [after.semaphore()];
        let awaited_values = [after.value()];
        let signalled = [self.gpu.frames];
        let signalled_values = [frame];
        let commands = [self.commands];
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&awaited_values)
            .signal_semaphore_values(&signalled_values);
        let info = vk::SubmitInfo::default()
            .wait_semaphores(&awaited)
            .wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS])
            .command_buffers(&commands)
            .signal_semaphores(&signalled)
            .push_next(&mut values);
        // SAFETY: we hold the queue's lock, and the loan keeps the library's semaphore alive.
        unsafe { self.gpu.raw.queue_submit(*self.gpu.queue.lock().unwrap(), &[info], vk::Fence::null()) }
    }
}

impl Drop for Renderer {
    fn drop(&mut self) {
        let raw = &self.gpu.raw;
        // SAFETY: once the queue is idle, nothing uses these handles.
        unsafe {
            let _ = raw.queue_wait_idle(*self.gpu.queue.lock().unwrap());
            raw.destroy_command_pool(self.pool, None);
            raw.destroy_pipeline(self.pipeline, None);
            raw.destroy_pipeline_layout(self.layout, None);
            raw.destroy_framebuffer(self.framebuffer, None);
            raw.destroy_render_pass(self.pass, None);
            raw.destroy_image_view(self.view, None);
            raw.destroy_image(self.image, None);
            raw.free_memory(self.memory, None);
        }
    }
}

/// Clears the image, and leaves it ready for the copy.
fn render_pass(raw: &ash::Device) -> VkResult<vk::RenderPass> {
    let attachments = [vk::AttachmentDescription::default()
        .format(FORMAT)
        .samples(vk::SampleCountFlags::TYPE_1)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .final_layout(vk::ImageLayout::TRANSFER_SRC_OPTIMAL)];
    let colours = [vk::AttachmentReference::default().layout(vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL)];
    let subpasses = [vk::SubpassDescription::default().color_attachments(&colours)];
    let before_copy = [vk::SubpassDependency::default()
        .dst_subpass(vk::SUBPASS_EXTERNAL)
        .src_stage_mask(vk::PipelineStageFlags::COLOR_ATTACHMENT_OUTPUT)
        .src_access_mask(vk::AccessFlags::COLOR_ATTACHMENT_WRITE)
        .dst_stage_mask(vk::PipelineStageFlags::TRANSFER)
        .dst_access_mask(vk::AccessFlags::TRANSFER_READ)];
    let info =
        vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses).dependencies(&before_copy);
    // SAFETY: all that `info` points to outlives the call.
    unsafe { raw.create_render_pass(&info, None) }
}

fn pipeline(raw: &ash::Device, pass: vk::RenderPass, layout: vk::PipelineLayout) -> VkResult<vk::Pipeline> {
    // SAFETY: both modules are valid SPIR-V.
    let load = |words: Vec<u32>| unsafe {
        raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None)
    };
    let modules = [
        (vk::ShaderStageFlags::VERTEX, load(shaders::vertex(DOT as f32))?),
        (vk::ShaderStageFlags::FRAGMENT, load(shaders::fragment())?),
    ];
    let stages = modules
        .map(|(stage, module)| vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main"));
    let bindings = [vk::VertexInputBindingDescription::default().stride(size_of::<Particle>() as u32)];
    let attributes = [0, 1].map(|location| {
        vk::VertexInputAttributeDescription::default()
            .location(location)
            .format(vk::Format::R32G32B32A32_SFLOAT)
            .offset(16 * location)
    });
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&bindings)
        .vertex_attribute_descriptions(&attributes);
    let points = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::POINT_LIST);
    let viewports = [vk::Viewport::default().width(SIDE as f32).height(SIDE as f32).max_depth(1.0)];
    let scissors = [EXTENT.into()];
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let over = [vk::PipelineColorBlendAttachmentState::default()
        .blend_enable(true)
        .src_color_blend_factor(vk::BlendFactor::SRC_ALPHA)
        .dst_color_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
        .color_write_mask(vk::ColorComponentFlags::RGBA)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&over);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&input)
        .input_assembly_state(&points)
        .viewport_state(&viewport)
        .rasterization_state(&rasterization)
        .multisample_state(&samples)
        .color_blend_state(&blend)
        .layout(layout)
        .render_pass(pass);
    // SAFETY: all that `info` points to outlives the call, and a pipeline does not need its modules afterwards.
    unsafe {
        let made = raw.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None);
        modules.into_iter().for_each(|(_, module)| raw.destroy_shader_module(module, None));
        made.map(|pipelines| pipelines[0]).map_err(|(_, result)| result)
    }
}
