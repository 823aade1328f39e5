//! An open device, and the calls into it with their failures as errors.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;

use bytemuck::Pod;
use futures::executor::block_on;
use wgpu::{
    BindGroupDescriptor, BindGroupEntry, Buffer, BufferAsyncError, BufferDescriptor, BufferUsages,
    CommandEncoder, ComputePipeline, ComputePipelineDescriptor, DeviceDescriptor, ErrorFilter,
    MapMode, PollType, ShaderModuleDescriptor, SubmissionIndex, include_wgsl,
};

use crate::{Adapter, GpuError, Result, adapters};

/// How long a wait may keep a task from noticing that it was cancelled.
const PATIENCE: Duration = Duration::from_millis(20);

/// All tasks of a process share it. It is never closed, not even when lost, because `wgpu` aborts
/// the process if a driver reports an error at that moment.
pub struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    loss: Arc<OnceLock<String>>,
    pipelines: OnceLock<Result<Pipelines>>,
}

pub(crate) struct Pipelines {
    pub bounds: ComputePipeline,
    pub select: ComputePipeline,
    pub centroids: ComputePipeline,
}

/// A buffer that is kept from one chunk to the next, and grows when it has to.
#[derive(Default)]
pub(crate) struct Slot(Option<Buffer>);

/// Words on their way back from the device.
pub(crate) struct Download {
    buffer: Buffer,
    bytes: u64,
    submission: Option<SubmissionIndex>,
    mapped: Receiver<std::result::Result<(), BufferAsyncError>>,
}

impl Gpu {
    /// The device of one of the [`adapters`].
    pub fn open(adapter: usize) -> Result<&'static Self> {
        static OPENED: LazyLock<Vec<OnceLock<Result<Gpu>>>> =
            LazyLock::new(|| adapters().iter().map(|_| OnceLock::new()).collect());
        let opened = OPENED.get(adapter).ok_or_else(|| failed("there is no such adapter"))?;
        let opened = opened.get_or_init(|| caught(|| Self::request(&adapters()[adapter])));
        opened.as_ref().map_err(Clone::clone)
    }

    fn request(Adapter { raw, .. }: &Adapter) -> Result<Self> {
        let wanted = DeviceDescriptor { required_limits: raw.limits(), ..Default::default() };
        let (device, queue) = block_on(raw.request_device(&wanted)).map_err(failed)?;
        let loss = Arc::new(OnceLock::new());
        let (on_loss, on_error) = (loss.clone(), loss.clone());
        device.set_device_lost_callback(move |_, cause| drop(on_loss.set(cause)));
        device.on_uncaptured_error(Arc::new(move |error| drop(on_error.set(error.to_string()))));
        Ok(Self { device, queue, loss, pipelines: OnceLock::new() })
    }

    pub(crate) fn pipelines(&self) -> Result<&Pipelines> {
        let compile = || {
            Ok(Pipelines {
                bounds: self.pipeline(include_wgsl!("shaders/bounds.wgsl")),
                select: self.pipeline(include_wgsl!("shaders/select.wgsl")),
                centroids: self.pipeline(include_wgsl!("shaders/centroids.wgsl")),
            })
        };
        self.pipelines.get_or_init(|| self.guarded(compile)).as_ref().map_err(Clone::clone)
    }

    fn pipeline(&self, shader: ShaderModuleDescriptor<'_>) -> ComputePipeline {
        self.device.create_compute_pipeline(&ComputePipelineDescriptor {
            label: shader.label,
            layout: None,
            module: &self.device.create_shader_module(shader),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        })
    }

    /// The bytes of the largest buffer that a shader can use.
    pub(crate) fn largest_buffer(&self) -> u64 {
        let limits = self.device.limits();
        limits.max_buffer_size.min(limits.max_storage_buffer_binding_size)
    }

    /// Every use of the device goes through here. `wgpu` reports a failure to a scope, to a
    /// callback, or by a panic.
    pub(crate) fn guarded<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check_loss()?;
        let outcome = caught(|| {
            let invalid = self.device.push_error_scope(ErrorFilter::Validation);
            let exhausted = self.device.push_error_scope(ErrorFilter::OutOfMemory);
            let outcome = caught(work);
            match (block_on(exhausted.pop()), block_on(invalid.pop())) {
                (Some(_), _) => Err(GpuError::OutOfMemory),
                (_, Some(error)) => Err(failed(error)),
                _ => outcome,
            }
        });
        self.check_loss().and(outcome)
    }

    fn check_loss(&self) -> Result<()> {
        self.loss.get().map_or(Ok(()), |cause| Err(failed(format!("it was lost ({cause})"))))
    }

    fn buffer(&self, slot: &mut Slot, bytes: u64, usage: BufferUsages) -> Buffer {
        slot.0.take_if(|buffer| buffer.size() < bytes);
        let wanted =
            BufferDescriptor { label: None, size: bytes, usage, mapped_at_creation: false };
        slot.0.get_or_insert_with(|| self.device.create_buffer(&wanted)).clone()
    }

    /// Room for shaders to write so many 32-bit words.
    pub(crate) fn output(&self, slot: &mut Slot, words: usize) -> Buffer {
        self.buffer(slot, 4 * words as u64, BufferUsages::STORAGE | BufferUsages::COPY_SRC)
    }

    pub(crate) fn upload<T: Pod>(&self, slot: &mut Slot, values: &[T]) -> Buffer {
        self.filled(slot, bytemuck::cast_slice(values), BufferUsages::STORAGE)
    }

    fn filled(&self, slot: &mut Slot, bytes: &[u8], usage: BufferUsages) -> Buffer {
        let buffer = self.buffer(slot, bytes.len() as u64, usage | BufferUsages::COPY_DST);
        self.queue.write_buffer(&buffer, 0, bytes);
        buffer
    }

    pub(crate) fn encoder(&self) -> CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    /// The shader's bindings are its parameters, and then the buffers.
    pub(crate) fn dispatch(
        &self,
        encoder: &mut CommandEncoder,
        pipeline: &ComputePipeline,
        parameters: &[u32],
        buffers: &[&Buffer],
        (x, y): (usize, usize),
    ) {
        let parameters = bytemuck::cast_slice(parameters);
        let parameters = self.filled(&mut Slot::default(), parameters, BufferUsages::UNIFORM);
        let entries: Vec<_> = (0..)
            .zip([&parameters].iter().chain(buffers))
            .map(|(binding, buffer)| BindGroupEntry {
                binding,
                resource: buffer.as_entire_binding(),
            })
            .collect();
        let layout = &pipeline.get_bind_group_layout(0);
        let group = BindGroupDescriptor { label: None, layout, entries: &entries };
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &self.device.create_bind_group(&group), &[]);
        pass.dispatch_workgroups(x as u32, y as u32, 1);
    }

    pub(crate) fn submit(&self, encoder: CommandEncoder) -> Option<SubmissionIndex> {
        self.queue.submit([encoder.finish()])
    }

    /// Starts to fetch the first words of an output, after all work that was submitted.
    pub(crate) fn download(&self, slot: &mut Slot, output: &Buffer, words: usize) -> Download {
        let bytes = 4 * words as u64;
        let buffer = self.buffer(slot, bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let mut encoder = self.encoder();
        encoder.copy_buffer_to_buffer(output, 0, &buffer, 0, bytes);
        let (submission, (sender, mapped)) = (self.submit(encoder), channel());
        buffer.map_async(MapMode::Read, ..bytes, move |outcome| drop(sender.send(outcome)));
        Download { buffer, bytes, submission, mapped }
    }

    /// Waits a moment for the words. `None` means that they have not arrived yet.
    pub(crate) fn receive(&self, download: &Download) -> Result<Option<Vec<u32>>> {
        self.guarded(|| {
            let submission_index = download.submission.clone();
            // Another task's poll may be the one that delivers, so only the channel tells.
            let _ = self.device.poll(PollType::Wait { submission_index, timeout: Some(PATIENCE) });
            match download.mapped.try_recv() {
                Err(TryRecvError::Empty) => return Ok(None),
                outcome => outcome.map_err(failed)?.map_err(failed)?,
            }
            let view = download.buffer.get_mapped_range(..download.bytes).map_err(failed)?;
            let words = bytemuck::cast_slice(&view).to_vec();
            drop(view);
            download.buffer.unmap();
            Ok(Some(words))
        })
    }
}

fn caught<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        Err(failed(panic.downcast_ref::<String>().map_or("its driver failed", String::as_str)))
    })
}

pub(crate) fn failed(cause: impl ToString) -> GpuError {
    GpuError::Failed(cause.to_string())
}
