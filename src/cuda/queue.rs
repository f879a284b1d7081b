//! A stream of work on a card: copies, launches, and the memory that results land in.

use std::sync::{Arc, Mutex};

use super::device::{Device, Module};
use super::driver::{self, During};
use super::handles::{Event, Memory, Stream};
use super::staging::PIECE;
use crate::lock::lock;
use crate::volume::Size;
use crate::{Error, Result};

/// One kernel argument: its bytes, padded so that any type is aligned.
#[derive(Clone)]
pub(super) struct Argument(Vec<u64>);

impl Argument {
    pub fn of<T: bytemuck::Pod>(values: &[T]) -> Self {
        let mut words = vec![0; size_of_val(values).div_ceil(8)];
        bytemuck::cast_slice_mut::<_, u8>(&mut words)[..size_of_val(values)]
            .copy_from_slice(bytemuck::cast_slice(values));
        Self(words)
    }

    /// A `uint3`.
    pub fn size(size: Size) -> Self {
        Self::of(&size.to_array().map(|length| length as u32))
    }
}

impl Memory {
    pub fn argument(&self) -> Argument {
        Argument::of(&[self.address])
    }
}

/// A kernel with its inputs, ready to run.
pub(super) struct Launch {
    pub module: Module,
    pub kernel: String,
    pub blocks: [usize; 3],
    pub threads: [u32; 3],
    /// All but the last, which is always where the kernel writes.
    pub arguments: Vec<Argument>,
    /// Tables that the arguments point to.
    pub tables: Vec<Memory>,
}

impl Launch {
    /// Enough blocks of 256 threads to cover `size`, when each makes `tile` samples.
    pub fn tiled(module: Module, kernel: String, size: Size, tile: [usize; 3]) -> Self {
        let blocks = size.to_array().iter().zip(tile).map(|(length, tile)| length.div_ceil(tile)).product();
        Self { module, kernel, blocks: [blocks, 1, 1], threads: [256, 1, 1], arguments: Vec::new(), tables: Vec::new() }
    }

    pub fn with(mut self, argument: Argument) -> Self {
        self.arguments.push(argument);
        self
    }

    pub fn with_table(mut self, table: Memory) -> Self {
        self.arguments.push(table.argument());
        self.tables.push(table);
        self
    }
}

/// Gives the address of so many bytes, from another library's allocator.
pub(crate) type Allocate = Arc<dyn Fn(usize) -> Result<u64> + Send + Sync>;

/// Each texture or brick has its own, so that uploading one overlaps sampling another.
pub(super) struct Queue {
    pub device: Arc<Device>,
    pub stream: Arc<Stream>,
    /// Kept between calls, since allocating takes longer than a slice's kernel.
    results: Mutex<Option<Memory>>,
    allocate: Option<Allocate>,
}

impl Queue {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let stream = Stream::new(&device.context).during("create a stream")?;
        Ok(Self { device: device.clone(), stream, results: Mutex::new(None), allocate: None })
    }

    pub fn lent(device: &Arc<Device>, stream: Arc<Stream>, allocate: Allocate) -> Self {
        Self { device: device.clone(), stream, results: Mutex::new(None), allocate: Some(allocate) }
    }

    /// Another on the same stream.
    pub fn share(&self) -> Self {
        let (device, stream) = (self.device.clone(), self.stream.clone());
        Self { device, stream, results: Mutex::new(None), allocate: self.allocate.clone() }
    }

    pub fn allocate(&self, bytes: usize) -> Result<Memory> {
        match &self.allocate {
            Some(allocate) => Ok(Memory::lent(&self.stream, allocate(bytes)?, bytes)),
            None => Memory::new(&self.stream, bytes).during(&format!("allocate {bytes} bytes")),
        }
    }

    pub fn upload<T: bytemuck::Pod>(&self, values: &[T]) -> Result<Memory> {
        let (memory, bytes) = (self.allocate(size_of_val(values))?, bytemuck::cast_slice::<_, u8>(values));
        let pieces = (0..bytes.len()).step_by(PIECE).map(|start| start..(start + PIECE).min(bytes.len()));
        // SAFETY: each piece lies within both.
        let send = |from, piece: std::ops::Range<usize>| unsafe {
            driver::cuMemcpyHtoDAsync_v2(memory.address + piece.start as u64, from, piece.len(), self.stream.handle)
        };
        let staged = self.device.staged(bytes.len(), |staging| staging.upload(&self.stream, bytes, pieces, send));
        staged.unwrap_or_else(|| memory.write_at(0, bytes)).during("copy to the card")?;
        Ok(memory)
    }

    pub fn download(&self, memory: &Memory, out: &mut [u8]) -> Result<()> {
        let staged = self.device.staged(out.len(), |staging| staging.download(&self.stream, memory, out));
        staged.unwrap_or_else(|| memory.read(out)).during("copy from the card")?;
        self.wait()
    }

    pub fn wait(&self) -> Result<()> {
        self.stream.wait().during("finish its work")
    }

    /// Starts a kernel, and does not wait for it.
    ///
    /// # Safety
    /// The arguments must match the kernel's parameters, and everything that it touches must lie within their memory.
    pub unsafe fn start(&self, launch: &Launch, out: &Memory) -> Result<()> {
        let function = self.device.function(launch.module, &launch.kernel)?;
        let too_many = || Error::invalid("one slice of the output is too large for a launch", "Use a smaller grid");
        let [x, y, z] = launch.blocks.map(|count| i32::try_from(count).map(i32::cast_unsigned).map_err(|_| too_many()));
        let ((x, y, z), [wide, high, deep], out) = ((x?, y?, z?), launch.threads, out.argument());
        // The driver takes each argument's address, and knows its length from the kernel.
        let mut arguments: Vec<*mut std::ffi::c_void> =
            launch.arguments.iter().chain([&out]).map(|argument| argument.0.as_ptr().cast_mut().cast()).collect();
        let (stream, arguments, extra) = (self.stream.handle, arguments.as_mut_ptr(), std::ptr::null_mut());
        // SAFETY: finding the function bound the context, and the caller vouches for the arguments.
        unsafe { driver::cuLaunchKernel(function, x, y, z, wide, high, deep, 0, stream, arguments, extra) }
            .during(&format!("launch {}", launch.kernel))
    }

    /// Runs a kernel and copies what it wrote to `out`.
    ///
    /// # Safety
    /// As for [`Self::start`], and the kernel must write exactly `out.len()` bytes.
    pub unsafe fn run(&self, launch: &Launch, out: &mut [u8]) -> Result<()> {
        // The lock is not held meanwhile, because a thread that waits for a copy on all cores takes up other work.
        let kept = lock(&self.results).take().filter(|memory| memory.bytes >= out.len());
        let results = kept.map_or_else(|| self.allocate(out.len()), Ok)?;
        // SAFETY: `results` is long enough, and the caller vouches for the rest.
        unsafe { self.start(launch, &results) }?;
        self.download(&results, out).map(|()| *lock(&self.results) = Some(results))
    }

    /// The seconds that the card spends on whatever `start` queues.
    pub fn time(&self, start: impl FnOnce() -> Result<()>) -> Result<f64> {
        let mark = || Event::record(&self.stream).during("read its clock");
        let before = mark()?;
        start()?;
        before.seconds_until(&mark()?).during("read its clock")
    }
}
