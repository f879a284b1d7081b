//! The driver's functions, with their results as plain numbers.
//!
//! cudarc declares each result as an enum of the codes that one version of CUDA had. A later driver has more, and an
//! enum that holds one of them is undefined behaviour. So only its types and its loader are used.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use cudarc::driver::sys::{self, *};

use crate::setting::ON_CPU;
use crate::{Error, Result};

/// A `CUresult` other than success.
#[derive(Clone, Copy, Debug)]
pub(super) struct Code(u32);

pub(super) type Called<T = ()> = std::result::Result<T, Code>;

const NOT_FOUND: Code = Code(500);
const TOO_OLD: &str = "It takes NVIDIA driver 520 or later and compute capability 5.0;";

/// The errors that have a fix of their own. Each is followed by the other way out, which is the CPU.
const KNOWN: [(u32, &str, &str); 6] = [
    (2, "CUDA_ERROR_OUT_OF_MEMORY", "Free some of the card's memory,"),
    (34, "CUDA_ERROR_STUB_LIBRARY", "Take the toolkit's stubs folder out of LD_LIBRARY_PATH,"),
    (46, "CUDA_ERROR_DEVICE_UNAVAILABLE", "Wait for the program that has the card to itself,"),
    (100, "CUDA_ERROR_NO_DEVICE", "Check CUDA_VISIBLE_DEVICES,"),
    (218, "CUDA_ERROR_INVALID_PTX", TOO_OLD),
    (222, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION", TOO_OLD),
];

/// Adds what was being done, and the likely fix, to the driver's error.
pub(super) trait During<T> {
    fn during(self, action: &str) -> Result<T>;
}

impl<T> During<T> for Called<T> {
    fn during(self, action: &str) -> Result<T> {
        self.map_err(|Code(code)| {
            let known = KNOWN.into_iter().find(|(known, ..)| *known == code);
            let name = known.map(|(_, name, _)| name.to_owned()).or_else(|| name_of(code));
            let name = name.map_or(String::new(), |name| name + ", ");
            let fix = known.map_or("Check the card with nvidia-smi,", |(.., fix)| fix);
            Error::Cuda {
                cause: format!("CUDA failed to {action} ({name}error {code})"),
                fix: format!("{fix} or use {ON_CPU}"),
            }
        })
    }
}

fn name_of(code: u32) -> Option<String> {
    let mut name = std::ptr::null();
    // SAFETY: this is the function's type, and what it points `name` at is static text.
    unsafe {
        find::<unsafe extern "C" fn(u32, *mut *const c_char) -> u32>("cuGetErrorName")?(code, &mut name);
        (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
    }
}

pub(super) fn is_installed() -> bool {
    static IS_INSTALLED: OnceLock<bool> = OnceLock::new();
    // SAFETY: it only loads the driver's library.
    *IS_INSTALLED.get_or_init(|| unsafe { sys::is_culib_present() })
}

/// # Safety
/// `F` must be the function's type.
unsafe fn find<F: Copy>(name: &str) -> Option<F> {
    // SAFETY: the library is never unloaded, and the caller vouches for the type.
    is_installed().then(|| unsafe { sys::culib().get::<F>(name.as_bytes()) }.ok().map(|function| *function))?
}

/// Each is looked up when it is first called, so a driver need have only those that are used.
macro_rules! functions {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[allow(non_snake_case, clippy::too_many_arguments, reason = "it is the driver's own")]
        pub(super) unsafe fn $name($($argument: $type),*) -> Called {
            const _: unsafe fn($($type),*) -> CUresult = sys::$name;
            static FOUND: OnceLock<Option<unsafe extern "C" fn($($type),*) -> u32>> = OnceLock::new();
            // SAFETY: the constant above checks the parameters against cudarc's, and the caller vouches for the rest.
            match unsafe { FOUND.get_or_init(|| find(stringify!($name))).ok_or(NOT_FOUND)?($($argument),*) } {
                0 => Ok(()),
                code => Err(Code(code)),
            }
        }
    )*};
}

functions! {
    cuInit(flags: c_uint);
    cuDriverGetVersion(version: *mut c_int);
    cuDeviceGetCount(count: *mut c_int);
    cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
    cuDeviceGetName(name: *mut c_char, length: c_int, device: CUdevice);
    cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice);
    cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice);
    cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    cuDevicePrimaryCtxRelease_v2(device: CUdevice);
    cuCtxSetCurrent(context: CUcontext);
    cuModuleLoadData(module: *mut CUmodule, image: *const c_void);
    cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    cuModuleUnload(module: CUmodule);
    cuStreamCreate(stream: *mut CUstream, flags: c_uint);
    cuStreamSynchronize(stream: CUstream);
    cuStreamDestroy_v2(stream: CUstream);
    cuEventCreate(event: *mut CUevent, flags: c_uint);
    cuEventRecord(event: CUevent, stream: CUstream);
    cuEventSynchronize(event: CUevent);
    cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);
    cuEventDestroy_v2(event: CUevent);
    cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
    cuMemAllocAsync(address: *mut CUdeviceptr, bytes: usize, stream: CUstream);
    cuMemHostAlloc(address: *mut *mut c_void, bytes: usize, flags: c_uint);
    cuMemFreeHost(address: *mut c_void);
    cuMemFree_v2(address: CUdeviceptr);
    cuMemFreeAsync(address: CUdeviceptr, stream: CUstream);
    cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const c_void, bytes: usize, stream: CUstream);
    cuMemcpyDtoHAsync_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize, stream: CUstream);
    cuMemcpy3DAsync_v2(copy: *const CUDA_MEMCPY3D, stream: CUstream);
    cuArray3DCreate_v2(array: *mut CUarray, shape: *const CUDA_ARRAY3D_DESCRIPTOR);
    cuMipmappedArrayCreate(chain: *mut CUmipmappedArray, shape: *const CUDA_ARRAY3D_DESCRIPTOR, levels: c_uint);
    cuMipmappedArrayGetLevel(array: *mut CUarray, chain: CUmipmappedArray, level: c_uint);
    cuMipmappedArrayDestroy(chain: CUmipmappedArray);
    cuArrayDestroy(array: CUarray);
    cuTexObjectCreate(
        texture: *mut CUtexObject, resource: *const CUDA_RESOURCE_DESC, sampler: *const CUDA_TEXTURE_DESC,
        view: *const CUDA_RESOURCE_VIEW_DESC
    );
    cuTexObjectDestroy(texture: CUtexObject);
    cuLaunchKernel(
        function: CUfunction, blocks_x: c_uint, blocks_y: c_uint, blocks_z: c_uint, threads_x: c_uint,
        threads_y: c_uint, threads_z: c_uint, shared_bytes: c_uint, stream: CUstream, arguments: *mut *mut c_void,
        extra: *mut *mut c_void
    );
}
