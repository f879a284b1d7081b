//! A 3D CUDA array, and the texture objects that sample it.

use std::ptr;
use std::sync::Arc;

use cudarc::driver::sys;

use super::device::{Device, Module};
use super::driver::{self, During};
use super::queue::{Argument, Launch, Queue};
use crate::Result;
use crate::grid::{AffineBlock, Hit, Lattice, Rays};
use crate::texture::{AddressMode, Filter, ReadMode, Setup};
use crate::volume::{DataType, Header, Size, Volume};

pub(crate) struct Array {
    handle: sys::CUarray,
    channels: usize,
    pub(super) queue: Queue,
}

// SAFETY: the handle names an object of the context, which every use binds to its thread; the texels never change.
unsafe impl Send for Array {}
// SAFETY: as above.
unsafe impl Sync for Array {}

impl Array {
    /// `texels` has a type and a channel count that `Setup::check` has passed.
    pub fn upload(device: &Arc<Device>, texels: &Volume) -> Result<Self> {
        use sys::CUarray_format::*;
        let &Header { size, channels, dtype, .. } = texels.header();
        let format = match dtype {
            DataType::U8 => CU_AD_FORMAT_UNSIGNED_INT8,
            DataType::I8 => CU_AD_FORMAT_SIGNED_INT8,
            DataType::U16 => CU_AD_FORMAT_UNSIGNED_INT16,
            DataType::I16 => CU_AD_FORMAT_SIGNED_INT16,
            DataType::U32 => CU_AD_FORMAT_UNSIGNED_INT32,
            DataType::I32 => CU_AD_FORMAT_SIGNED_INT32,
            DataType::F16 => CU_AD_FORMAT_HALF,
            _ => CU_AD_FORMAT_FLOAT,
        };
        let descriptor = sys::CUDA_ARRAY3D_DESCRIPTOR {
            Width: size.x,
            Height: size.y,
            Depth: size.z,
            Format: format,
            NumChannels: channels as u32,
            Flags: 0,
        };
        let (queue, mut handle) = (Queue::new(device)?, ptr::null_mut());
        // SAFETY: both pointers are to live locals, and creating the queue bound the context.
        unsafe { driver::cuArray3DCreate_v2(&mut handle, &descriptor) }.during(&format!("allocate a {size} array"))?;
        let array = Self { handle, channels, queue };

        let copy = sys::CUDA_MEMCPY3D {
            srcXInBytes: 0,
            srcY: 0,
            srcZ: 0,
            srcLOD: 0,
            srcMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_HOST,
            srcHost: texels.bytes().as_ptr().cast(),
            srcDevice: 0,
            srcArray: ptr::null_mut(),
            reserved0: ptr::null_mut(),
            srcPitch: texels.header().row_bytes(),
            srcHeight: size.y,
            dstXInBytes: 0,
            dstY: 0,
            dstZ: 0,
            dstLOD: 0,
            dstMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_ARRAY,
            dstHost: ptr::null_mut(),
            dstDevice: 0,
            dstArray: handle,
            reserved1: ptr::null_mut(),
            dstPitch: 0,
            dstHeight: 0,
            WidthInBytes: texels.header().row_bytes(),
            Height: size.y,
            Depth: size.z,
        };
        // SAFETY: the extent is the volume's own, and the volume outlives the wait below.
        unsafe { driver::cuMemcpy3DAsync_v2(&copy, array.queue.stream.handle) }.during("copy into the array")?;
        array.queue.wait()?;
        Ok(array)
    }

    /// Writes the bits that `tex3D` returns at each point. A new sampler is a new texture object, never a new upload.
    pub fn fetch(&self, setup: &Setup, lattice: &Lattice, out: &mut [u32]) -> Result<()> {
        assert_eq!(out.len(), lattice.size().count() * self.channels);
        let texture = TextureObject::new(self, setup)?;
        // SAFETY: the launch is made for this lattice, whose length was just checked.
        unsafe { self.queue.run(&texture.launch(lattice)?, bytemuck::cast_slice_mut(out)) }
    }

    pub fn march(&self, setup: &Setup, rays: &Rays, out: &mut [Hit]) -> Result<()> {
        let (pixels, texture) =
            (Size::new(rays.width as usize, rays.rows as usize, 1), TextureObject::new(self, setup)?);
        assert_eq!(out.len(), pixels.count());
        let launch = Launch::tiled(Module::March, "march".into(), pixels, [16, 16, 1]);
        // SAFETY: the kernel takes these two arguments, and writes one hit for each pixel.
        unsafe {
            self.queue.run(&launch.with(texture.argument()).with(Argument::of(&[*rays])), bytemuck::cast_slice_mut(out))
        }
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        if self.queue.device.context.bind().is_ok() {
            // SAFETY: the handle is ours, and texture objects borrow the array, so none is left.
            unsafe { driver::cuArrayDestroy(self.handle) }.ok();
        }
    }
}

pub(super) struct TextureObject<'a> {
    handle: sys::CUtexObject,
    array: &'a Array,
}

impl<'a> TextureObject<'a> {
    pub fn new(array: &'a Array, setup: &Setup) -> Result<Self> {
        use sys::CUaddress_mode::*;
        let sampler = &setup.sampler;
        let flag = |is_set: bool, flag: u32| if is_set { flag } else { 0 };
        // Unlike the runtime, the driver reads integers as normalized float unless it is told otherwise.
        let as_integer = sampler.read == ReadMode::Element && !setup.format.is_float();
        // SAFETY: zero is a valid value of every field, and the reserved ones must be zero.
        let (mut resource, mut texture): (sys::CUDA_RESOURCE_DESC, sys::CUDA_TEXTURE_DESC) =
            unsafe { std::mem::zeroed() };
        resource.resType = sys::CUresourcetype::CU_RESOURCE_TYPE_ARRAY;
        resource.res.array.hArray = array.handle;
        texture.addressMode = sampler.address.to_array().map(|mode| match mode {
            AddressMode::Wrap => CU_TR_ADDRESS_MODE_WRAP,
            AddressMode::Clamp => CU_TR_ADDRESS_MODE_CLAMP,
            AddressMode::Mirror => CU_TR_ADDRESS_MODE_MIRROR,
            AddressMode::Border => CU_TR_ADDRESS_MODE_BORDER,
        });
        texture.filterMode = match sampler.filter {
            Filter::Point => sys::CUfilter_mode::CU_TR_FILTER_MODE_POINT,
            Filter::Linear => sys::CUfilter_mode::CU_TR_FILTER_MODE_LINEAR,
        };
        texture.flags = flag(sampler.normalized, sys::CU_TRSF_NORMALIZED_COORDINATES)
            | flag(as_integer, sys::CU_TRSF_READ_AS_INTEGER);
        texture.borderColor = sampler.border;

        array.queue.device.context.bind().during("use the card")?;
        let mut handle = 0;
        // SAFETY: the pointers are to live locals, and the view may be null.
        unsafe { driver::cuTexObjectCreate(&mut handle, &resource, &texture, ptr::null()) }
            .during("create a texture object")?;
        Ok(Self { handle, array })
    }

    pub fn argument(&self) -> Argument {
        Argument::of(&[self.handle])
    }

    /// The tiles are those of kernels/texture.cu.
    pub fn launch(&self, lattice: &Lattice) -> Result<Launch> {
        let (size, queue) = (lattice.size(), &self.array.queue);
        let launch = |kind, tile| {
            Launch::tiled(Module::Texture, format!("fetch_{kind}_{}", self.array.channels), size, tile)
                .with(self.argument())
        };
        Ok(match lattice {
            Lattice::Points(points) => launch("points", [256, 1, 1])
                .with_table(queue.upload(points)?)
                .with(Argument::of(&[points.len() as u64])),
            Lattice::Separable(axes) => {
                let tables = queue.upload(&[&axes.x[..], &axes.y, &axes.z].concat())?;
                launch("separable", [64, 8, 1]).with_table(tables).with(Argument::size(size))
            }
            Lattice::Affine(map) => {
                launch("affine", [16, 8, 8]).with(Argument::of(&affine_fields(map))).with(Argument::size(size))
            }
        })
    }
}

/// `struct Affine` of kernels/samples.cuh.
pub(super) fn affine_fields(map: &AffineBlock) -> Vec<f64> {
    [map.rows.as_flattened(), &map.index(0, 0, 0)].concat()
}

impl Drop for TextureObject<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and its users have waited for their kernels on this thread.
        unsafe { driver::cuTexObjectDestroy(self.handle) }.ok();
    }
}
