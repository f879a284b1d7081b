//! Texture objects, and the kernels that sample a plain 3D array.

use std::ptr;

use cudarc::driver::sys;

use super::device::Module;
use super::driver::{self, During};
use super::queue::{Argument, Launch};
use super::resource::Resource;
use crate::Result;
use crate::grid::{AffineBlock, Hit, Lattice, Rays, TransferTexture};
use crate::texture::{AddressMode, Descriptor, Filter, ReadMode, Setup};
use crate::volume::Size;

/// `CU_TRSF_SEAMLESS_CUBEMAP`, which is newer than the bindings.
const SEAMLESS: u32 = 0x40;

impl Resource {
    /// Writes the bits that `tex3D` returns at each point. A new sampler is a new texture object, never a new upload.
    pub fn fetch(&self, setup: &Setup, lattice: &Lattice, out: &mut [u32]) -> Result<()> {
        assert_eq!(out.len(), lattice.size().count() * self.made_for.setup.channels);
        let texture = TextureObject::of_volume(self, setup)?;
        // SAFETY: the launch is made for this lattice, whose length was just checked.
        unsafe { self.queue.run(&texture.launch(lattice)?, bytemuck::cast_slice_mut(out)) }
    }

    pub fn march(&self, setup: &Setup, rays: &Rays, transfer: Option<&TransferTexture>, out: &mut [Hit]) -> Result<()> {
        let (pixels, texture) =
            (Size::new(rays.width as usize, rays.rows as usize, 1), TextureObject::of_volume(self, setup)?);
        assert_eq!(out.len(), pixels.count());
        let array = transfer.map(|it| Self::new(&self.queue.device, &it.descriptor, &it.texels)).transpose()?;
        let transfer = array.as_ref().map(|array| TextureObject::new(array, &array.made_for)).transpose()?;
        let launch = Launch::tiled(Module::March, "march".into(), pixels, [16, 16, 1])
            .with(texture.argument())
            .with(transfer.as_ref().unwrap_or(&texture).argument())
            .with(Argument::of(&[*rays]));
        // SAFETY: the kernel takes these three arguments, and writes one hit for each pixel.
        unsafe { self.queue.run(&launch, bytemuck::cast_slice_mut(out)) }
    }
}

pub(super) struct TextureObject<'a> {
    handle: sys::CUtexObject,
    resource: &'a Resource,
}

impl<'a> TextureObject<'a> {
    pub fn of_volume(resource: &'a Resource, setup: &Setup) -> Result<Self> {
        Self::new(resource, &Descriptor::of_volume(resource.made_for.size, *setup))
    }

    pub fn new(resource: &'a Resource, descriptor: &Descriptor) -> Result<Self> {
        use sys::CUaddress_mode::*;
        let (setup, sampler) = (&descriptor.setup, &descriptor.setup.sampler);
        let flag = |is_set: bool, flag: u32| if is_set { flag } else { 0 };
        // Unlike the runtime, the driver reads integers as normalized float unless it is told otherwise.
        let as_integer = sampler.read == ReadMode::Element && !setup.format.is_float();
        // SAFETY: zero is a valid value of every field, and the reserved ones must be zero.
        let mut texture: sys::CUDA_TEXTURE_DESC = unsafe { std::mem::zeroed() };
        texture.addressMode = sampler.address.to_array().map(|mode| match mode {
            AddressMode::Wrap => CU_TR_ADDRESS_MODE_WRAP,
            AddressMode::Clamp => CU_TR_ADDRESS_MODE_CLAMP,
            AddressMode::Mirror => CU_TR_ADDRESS_MODE_MIRROR,
            AddressMode::Border => CU_TR_ADDRESS_MODE_BORDER,
        });
        [texture.filterMode, texture.mipmapFilterMode] = [sampler.filter, descriptor.mip_filter].map(|it| match it {
            Filter::Point => sys::CUfilter_mode::CU_TR_FILTER_MODE_POINT,
            Filter::Linear => sys::CUfilter_mode::CU_TR_FILTER_MODE_LINEAR,
        });
        texture.flags = flag(sampler.normalized, sys::CU_TRSF_NORMALIZED_COORDINATES)
            | flag(as_integer, sys::CU_TRSF_READ_AS_INTEGER)
            | flag(descriptor.srgb, sys::CU_TRSF_SRGB)
            | flag(descriptor.seamless, SEAMLESS);
        (texture.mipmapLevelBias, texture.maxAnisotropy) = (descriptor.lod_bias, descriptor.anisotropy);
        [texture.minMipmapLevelClamp, texture.maxMipmapLevelClamp] = descriptor.lod_range;
        texture.borderColor = sampler.border;

        resource.queue.device.context.bind().during("use the card")?;
        let (mut handle, description) = (0, resource.description());
        // SAFETY: the pointers are to live locals, and the view may be null.
        unsafe { driver::cuTexObjectCreate(&mut handle, ptr::from_ref(&description).cast(), &texture, ptr::null()) }
            .during("create a texture object")?;
        Ok(Self { handle, resource })
    }

    pub fn argument(&self) -> Argument {
        Argument::of(&[self.handle])
    }

    /// The tiles are those of kernels/texture.cu.
    pub fn launch(&self, lattice: &Lattice) -> Result<Launch> {
        let (size, queue) = (lattice.size(), &self.resource.queue);
        let launch = |kind, tile| {
            Launch::tiled(
                Module::Texture,
                format!("fetch_{kind}_{}", self.resource.made_for.setup.channels),
                size,
                tile,
            )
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
