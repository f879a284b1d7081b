//! Finding a card, and asking it about itself.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use cudarc::driver::sys::{CUdevice_attribute as Attribute, CUfunction};

use super::driver::{self, Called, During};
use super::handles::{Context, Kernels};
use super::staging::{PIECE, Staging};
use crate::lock::lock;
use crate::setting::{DEVICES, ON_CPU};
use crate::texture::Limits;
use crate::volume::Size;
use crate::{Error, Result};

/// The embedded PTX. The driver compiles each for the card when it is first used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Module {
    Texture,
    Precise,
    Prefilter,
    Bench,
    Reduce,
    March,
    Requests,
    Arrays,
}

impl Module {
    fn ptx(self) -> &'static str {
        match self {
            Self::Texture => include_str!("../../kernels/texture.ptx"),
            Self::Precise => include_str!("../../kernels/precise.ptx"),
            Self::Prefilter => include_str!("../../kernels/prefilter.ptx"),
            Self::Bench => include_str!("../../kernels/bench.ptx"),
            Self::Reduce => include_str!("../../kernels/reduce.ptx"),
            Self::Requests => include_str!("../../kernels/requests.ptx"),
            Self::Arrays => include_str!("../../kernels/arrays.ptx"),
            Self::March => include_str!("../../kernels/march.ptx"),
        }
    }
}

/// What a CUDA card says about itself.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The N of `cuda:N`.
    pub ordinal: usize,
    /// Such as "NVIDIA H100 80GB HBM3".
    pub name: String,
    /// Major and minor.
    pub compute_capability: (i32, i32),
    /// In bytes.
    pub memory: u64,
    /// Its largest 3D textures.
    pub limits: Limits,
}

impl DeviceInfo {
    /// Whether it is a Hopper card, the only generation against which the CPU model has been measured.
    pub fn is_measured(&self) -> bool {
        self.compute_capability.0 == 9
    }
}

#[derive(Debug)]
pub(crate) struct Device {
    pub info: DeviceInfo,
    pub(super) context: Arc<Context>,
    modules: Mutex<HashMap<Module, Kernels>>,
    /// Those that no copy is using. Pinning memory takes longer than copying through it.
    idle_staging: Mutex<Vec<Staging>>,
}

/// That of the embedded PTX.
const OLDEST_CUDA: i32 = 11_080;

/// The number of cards, which is at least 1.
pub(crate) fn device_count() -> Result<usize> {
    let absent = |cause: &str| Error::Cuda {
        cause: cause.into(),
        fix: format!("Use {ON_CPU}, or a machine with an NVIDIA card"),
    };
    if !driver::is_installed() {
        return Err(absent("no NVIDIA driver is installed"));
    }
    let mut version = 0;
    // SAFETY: the pointer is to a live local.
    unsafe { driver::cuDriverGetVersion(&mut version) }.during("name its version")?;
    if version < OLDEST_CUDA {
        let cause = format!("the NVIDIA driver is too old: it runs CUDA {}.{}", version / 1000, version % 1000 / 10);
        return Err(Error::Cuda { cause, fix: format!("Install driver 520 (CUDA 11.8) or later, or use {ON_CPU}") });
    }
    let mut count = 0;
    // SAFETY: as above.
    unsafe { driver::cuInit(0).and_then(|()| driver::cuDeviceGetCount(&mut count)) }.during("start")?;
    match count {
        0 => Err(absent("the NVIDIA driver sees no card")),
        count => Ok(count as usize),
    }
}

impl Device {
    pub fn open(ordinal: usize) -> Result<Arc<Self>> {
        let count = device_count()?;
        if ordinal >= count {
            let cause = format!("there is no card cuda:{ordinal}; the driver sees {count}");
            return Err(Error::Cuda { cause, fix: format!("{DEVICES} lists them") });
        }
        let context = Context::new(ordinal).during("open the card")?;
        let info = describe(&context, ordinal).during("describe the card")?;
        let device = Self { info, context, modules: Mutex::default(), idle_staging: Mutex::default() };
        // A card that is too old shows here, while `auto` can still choose the CPU.
        device.function(Module::Texture, "fetch_points_1")?;
        Ok(Arc::new(device))
    }

    pub fn free_memory(&self) -> Result<usize> {
        self.context.free_memory().during("count free memory")
    }

    /// Makes a copy of so many bytes through pinned memory. `None` if it is too short for that, or none can be had.
    pub(super) fn staged(&self, bytes: usize, copy: impl FnOnce(&mut Staging) -> Called) -> Option<Called> {
        let idle = (bytes >= PIECE).then(|| lock(&self.idle_staging).pop())?;
        let mut staging = idle.or_else(|| Staging::new(&self.context).ok())?;
        Some(copy(&mut staging).inspect(|()| lock(&self.idle_staging).push(staging)))
    }

    /// Also binds the context to this thread. The function lasts as long as the device.
    pub(super) fn function(&self, module: Module, name: &str) -> Result<CUfunction> {
        let mut modules = lock(&self.modules);
        if let std::collections::hash_map::Entry::Vacant(slot) = modules.entry(module) {
            slot.insert(Kernels::load(&self.context, module.ptx()).during("load the kernels")?);
        }
        modules[&module].function(name).during("find a kernel")
    }
}

fn describe(context: &Context, ordinal: usize) -> Called<DeviceInfo> {
    let size = |x, y, z| {
        let length = |attribute| context.attribute(attribute).map(|length| length as usize);
        Ok(Size::new(length(x)?, length(y)?, length(z)?))
    };
    let usual = size(
        Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH,
        Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT,
        Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH,
    )?;
    let alternate = size(
        Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE,
        Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE,
        Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE,
    )?;
    Ok(DeviceInfo {
        ordinal,
        name: context.name()?,
        compute_capability: (
            context.attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
            context.attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        ),
        memory: context.total_memory()? as u64,
        limits: Limits::new(usual, alternate),
    })
}
