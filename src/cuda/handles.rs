//! The driver's contexts, modules, streams, memory and events, each released when it is dropped.

use std::ffi::{CStr, CString};
use std::ptr;
use std::sync::Arc;

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute};

use super::driver::{self, Called};

/// A card's primary context.
#[derive(Debug)]
pub(super) struct Context {
    device: sys::CUdevice,
    handle: sys::CUcontext,
    /// Whether memory can be allocated and freed in a stream's order, which waits for nothing.
    has_pools: bool,
}

// SAFETY: the driver's handles may be used on any thread that has bound their context, as every use here does.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    pub fn new(ordinal: usize) -> Called<Arc<Self>> {
        let (mut device, mut handle) = (0, ptr::null_mut());
        // SAFETY: the pointers are to live locals.
        unsafe {
            driver::cuDeviceGet(&mut device, ordinal as i32)?;
            driver::cuDevicePrimaryCtxRetain(&mut handle, device)?;
        }
        let mut context = Self { device, handle, has_pools: false };
        context.has_pools = context.attribute(Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? > 0;
        context.bind().map(|()| Arc::new(context))
    }

    /// Makes it this thread's context.
    pub fn bind(&self) -> Called {
        // SAFETY: the context is retained.
        unsafe { driver::cuCtxSetCurrent(self.handle) }
    }

    pub fn attribute(&self, attribute: Attribute) -> Called<i32> {
        let mut value = 0;
        // SAFETY: the pointer is to a live local.
        unsafe { driver::cuDeviceGetAttribute(&mut value, attribute, self.device) }.map(|()| value)
    }

    pub fn name(&self) -> Called<String> {
        let mut name = [0u8; 256];
        // SAFETY: the buffer has that length.
        unsafe { driver::cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, self.device) }?;
        Ok(CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned())
    }

    pub fn total_memory(&self) -> Called<usize> {
        let mut bytes = 0;
        // SAFETY: the pointer is to a live local.
        unsafe { driver::cuDeviceTotalMem_v2(&mut bytes, self.device) }.map(|()| bytes)
    }

    pub fn free_memory(&self) -> Called<usize> {
        let (mut free, mut total) = (0, 0);
        self.bind()?;
        // SAFETY: the pointers are to live locals.
        unsafe { driver::cuMemGetInfo_v2(&mut free, &mut total) }.map(|()| free)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: it was retained once, and whatever was made in it holds on to it.
        unsafe { driver::cuDevicePrimaryCtxRelease_v2(self.device) }.ok();
    }
}

/// PTX that the driver has compiled.
#[derive(Debug)]
pub(super) struct Kernels {
    handle: sys::CUmodule,
    context: Arc<Context>,
}

// SAFETY: as for the context.
unsafe impl Send for Kernels {}

/// The embedded PTX and the names of its kernels have no NUL, and the driver refuses an empty text.
fn terminated(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

impl Kernels {
    pub fn load(context: &Arc<Context>, ptx: &str) -> Called<Self> {
        let (mut handle, ptx) = (ptr::null_mut(), terminated(ptx));
        context.bind()?;
        // SAFETY: the pointers are to live locals, and the text is terminated.
        unsafe { driver::cuModuleLoadData(&mut handle, ptx.as_ptr().cast()) }?;
        Ok(Self { handle, context: context.clone() })
    }

    /// It lasts as long as they do.
    pub fn function(&self, name: &str) -> Called<sys::CUfunction> {
        let (mut function, name) = (ptr::null_mut(), terminated(name));
        self.context.bind()?;
        // SAFETY: the pointers are to live locals, and the text is terminated.
        unsafe { driver::cuModuleGetFunction(&mut function, self.handle, name.as_ptr()) }.map(|()| function)
    }
}

impl Drop for Kernels {
    fn drop(&mut self) {
        // SAFETY: the handle is ours.
        self.context.bind().and_then(|()| unsafe { driver::cuModuleUnload(self.handle) }).ok();
    }
}

pub(super) struct Stream {
    pub handle: sys::CUstream,
    context: Arc<Context>,
    is_ours: bool,
}

// SAFETY: as for the context.
unsafe impl Send for Stream {}
// SAFETY: as for the context.
unsafe impl Sync for Stream {}

impl Stream {
    pub fn new(context: &Arc<Context>) -> Called<Arc<Self>> {
        let mut handle = ptr::null_mut();
        context.bind()?;
        // SAFETY: the pointer is to a live local.
        unsafe { driver::cuStreamCreate(&mut handle, sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32) }?;
        Ok(Arc::new(Self { handle, context: context.clone(), is_ours: true }))
    }

    /// Another library's.
    pub fn lent(context: &Arc<Context>, handle: usize) -> Arc<Self> {
        Arc::new(Self { handle: handle as sys::CUstream, context: context.clone(), is_ours: false })
    }

    pub fn bind(&self) -> Called {
        self.context.bind()
    }

    pub fn wait(&self) -> Called {
        self.context.bind()?;
        // SAFETY: the handle is ours.
        unsafe { driver::cuStreamSynchronize(self.handle) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.is_ours {
            // SAFETY: the handle is ours, and the driver lets its work finish.
            self.context.bind().and_then(|()| unsafe { driver::cuStreamDestroy_v2(self.handle) }).ok();
        }
    }
}

/// Memory on the card, which is used only on the stream that allocated it.
pub(super) struct Memory {
    pub address: sys::CUdeviceptr,
    pub bytes: usize,
    stream: Arc<Stream>,
    is_ours: bool,
}

impl Memory {
    /// Another library's.
    pub fn lent(stream: &Arc<Stream>, address: sys::CUdeviceptr, bytes: usize) -> Self {
        Self { address, bytes, stream: stream.clone(), is_ours: false }
    }

    pub fn new(stream: &Arc<Stream>, bytes: usize) -> Called<Self> {
        let mut address = 0;
        stream.context.bind()?;
        // SAFETY: the pointer is to a live local.
        unsafe {
            match stream.context.has_pools {
                true => driver::cuMemAllocAsync(&mut address, bytes, stream.handle),
                false => driver::cuMemAlloc_v2(&mut address, bytes),
            }
        }?;
        Ok(Self { address, bytes, stream: stream.clone(), is_ours: true })
    }

    pub fn write_at(&self, offset: usize, bytes: &[u8]) -> Called {
        assert!(offset + bytes.len() <= self.bytes);
        let to = self.address + offset as u64;
        self.stream.context.bind()?;
        // SAFETY: both have that length, and the driver has read memory that is not pinned by the time it returns.
        // Whoever passes pinned memory waits for the stream before changing it.
        unsafe { driver::cuMemcpyHtoDAsync_v2(to, bytes.as_ptr().cast(), bytes.len(), self.stream.handle) }
    }

    pub fn read(&self, out: &mut [u8]) -> Called {
        assert!(out.len() <= self.bytes);
        self.stream.context.bind()?;
        // SAFETY: both have that length, and the driver has filled memory that is not pinned by the time it returns.
        unsafe { driver::cuMemcpyDtoHAsync_v2(out.as_mut_ptr().cast(), self.address, out.len(), self.stream.handle) }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let Stream { handle, context, .. } = &*self.stream;
        // SAFETY: the memory is ours, and is freed after the work that uses it.
        let free = |()| unsafe {
            match context.has_pools {
                true => driver::cuMemFreeAsync(self.address, *handle),
                false => self.stream.wait().and(driver::cuMemFree_v2(self.address)),
            }
        };
        if self.is_ours {
            context.bind().and_then(free).ok();
        }
    }
}

/// A moment in a stream's work.
pub(super) struct Event<'a> {
    handle: sys::CUevent,
    stream: &'a Stream,
}

impl<'a> Event<'a> {
    pub fn record(stream: &'a Stream) -> Called<Self> {
        let mut handle = ptr::null_mut();
        stream.context.bind()?;
        // SAFETY: the pointer is to a live local.
        unsafe { driver::cuEventCreate(&mut handle, sys::CUevent_flags::CU_EVENT_DEFAULT as u32) }?;
        let event = Self { handle, stream };
        // SAFETY: both handles are live.
        unsafe { driver::cuEventRecord(handle, stream.handle) }.map(|()| event)
    }

    pub fn wait(&self) -> Called {
        self.stream.context.bind()?;
        // SAFETY: the handle is ours.
        unsafe { driver::cuEventSynchronize(self.handle) }
    }

    /// Waits for `later`, which is on the same stream.
    pub fn seconds_until(&self, later: &Self) -> Called<f64> {
        let mut milliseconds = 0.0;
        self.stream.context.bind()?;
        // SAFETY: both handles are live, and the pointer is to a live local.
        unsafe {
            driver::cuEventSynchronize(later.handle)?;
            driver::cuEventElapsedTime(&mut milliseconds, self.handle, later.handle)?;
        }
        Ok(f64::from(milliseconds) / 1e3)
    }
}

impl Drop for Event<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is ours.
        self.stream.context.bind().and_then(|()| unsafe { driver::cuEventDestroy_v2(self.handle) }).ok();
    }
}
