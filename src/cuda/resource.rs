//! A texture's memory on a card: an array, a mipmapped array, or ordinary memory.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use cudarc::driver::sys;

use super::device::Device;
use super::driver::{self, During};
use super::handles::Memory;
use super::precise::Brick;
use super::queue::Queue;
use super::staging::PIECE;
use crate::error::Result;
use crate::texture::{Descriptor, Packing, TextureKind, TextureOptions, TextureStorage};
use crate::volume::{Buffer, DataType, Header, Volume};

/// A texture's address in ordinary memory is a multiple of this.
const ALIGNMENT: usize = 512;

// These two are the driver's structs with the format as a number, since cudarc's enum lacks the packed formats.
#[repr(C)]
struct ArrayShape {
    extent: [usize; 3],
    format: u32,
    channels: u32,
    flags: u32,
}

#[derive(Default)]
#[repr(C)]
pub(super) struct ResourceDescription {
    storage: u32,
    /// An array's handle, or an address.
    handle: u64,
    format: u32,
    channels: u32,
    /// Linear memory's bytes, or pitched memory's width, height and pitch.
    lengths: [usize; 3],
    reserved: [u64; 12],
}

const _: () = assert!(
    size_of::<ArrayShape>() == size_of::<sys::CUDA_ARRAY3D_DESCRIPTOR>()
        && size_of::<ResourceDescription>() == size_of::<sys::CUDA_RESOURCE_DESC>()
);

enum Handle {
    Array(sys::CUarray),
    Mipmapped(sys::CUmipmappedArray),
    Ordinary(Memory),
}

pub(crate) struct Resource {
    handle: Handle,
    /// What it was made for. A fetch brings its own sampler.
    pub(super) made_for: Descriptor,
    pub(super) queue: Queue,
}

// SAFETY: the handle names an object of the context, which every use binds to its thread; the texels never change.
unsafe impl Send for Resource {}
// SAFETY: as above.
unsafe impl Sync for Resource {}

/// The `CUarray_format`, and the channel count that goes with it.
pub(crate) fn format_of(descriptor: &Descriptor) -> (u32, u32) {
    use sys::CUarray_format::*;
    let plain = match descriptor.setup.format {
        DataType::U8 => CU_AD_FORMAT_UNSIGNED_INT8,
        DataType::I8 => CU_AD_FORMAT_SIGNED_INT8,
        DataType::U16 => CU_AD_FORMAT_UNSIGNED_INT16,
        DataType::I16 => CU_AD_FORMAT_SIGNED_INT16,
        DataType::U32 => CU_AD_FORMAT_UNSIGNED_INT32,
        DataType::I32 => CU_AD_FORMAT_SIGNED_INT32,
        DataType::F16 => CU_AD_FORMAT_HALF,
        _ => CU_AD_FORMAT_FLOAT,
    };
    descriptor.packing.map_or((plain as u32, descriptor.setup.channels as u32), Packing::array_format)
}

fn shape_of(descriptor: &Descriptor) -> ArrayShape {
    let (Descriptor { kind, size, .. }, (format, channels)) = (*descriptor, format_of(descriptor));
    let has_depth = !matches!(kind, TextureKind::OneD | TextureKind::TwoD);
    let flags = (u32::from(kind.is_layered()) * sys::CUDA_ARRAY3D_LAYERED)
        | (u32::from(kind.is_cube()) * sys::CUDA_ARRAY3D_CUBEMAP)
        | (u32::from(descriptor.gather_flag) * sys::CUDA_ARRAY3D_TEXTURE_GATHER);
    let extent = [size.x, if kind.coordinates() > 1 { size.y } else { 0 }, if has_depth { size.z } else { 0 }];
    ArrayShape { extent, format, channels, flags }
}

impl Resource {
    /// A plain 3D array. `texels` has a type and a channel count that `Setup::check` has passed.
    pub fn upload(device: &Arc<Device>, texels: &Volume) -> Result<Self> {
        let header = texels.header();
        let options = TextureOptions { format: Some(header.dtype), ..Default::default() };
        let descriptor = Descriptor::of_volume(header.size, options.with_defaults(header));
        Self::new(device, &descriptor, std::slice::from_ref(texels))
    }

    /// `stored` is the [`crate::texture::Upload::stored`] of this descriptor.
    pub fn new(device: &Arc<Device>, descriptor: &Descriptor, stored: &[Volume]) -> Result<Self> {
        let (resource, mut array) = Self::allocate(Queue::new(device)?, descriptor, stored)?;
        for (level, texels) in (0..).zip(stored) {
            match resource.handle {
                Handle::Ordinary(_) => break,
                Handle::Array(_) => {}
                // SAFETY: the handle is ours, and the pointer is to a live local.
                Handle::Mipmapped(chain) => unsafe {
                    driver::cuMipmappedArrayGetLevel(&mut array, chain, level).during("find a mipmap level")?;
                },
            }
            resource.copy_into(array, texels)?;
        }
        resource.queue.wait()?;
        Ok(resource)
    }

    /// A plain 3D array of texels that are on the card already, in the order of their stream.
    pub(super) fn of_brick(texels: &Brick, descriptor: &Descriptor) -> Result<Self> {
        assert_eq!((texels.header.size, texels.header.dtype), (descriptor.size, descriptor.setup.format));
        let (resource, array) = Self::allocate(texels.queue.share(), descriptor, &[])?;
        let mut copy = whole_copy(array, &texels.header);
        (copy.srcMemoryType, copy.srcDevice) = (sys::CUmemorytype::CU_MEMORYTYPE_DEVICE, texels.values.address);
        // SAFETY: the extent is the brick's own.
        unsafe { driver::cuMemcpy3DAsync_v2(&copy, resource.queue.stream.handle) }.during("copy into the array")?;
        Ok(resource)
    }

    /// Also gives the array, if it is one. Only ordinary memory is filled.
    fn allocate(queue: Queue, descriptor: &Descriptor, stored: &[Volume]) -> Result<(Self, sys::CUarray)> {
        queue.stream.bind().during("use the card")?;
        let shape = shape_of(descriptor);
        let allocating = format!("allocate a {} array", descriptor.size);
        let (shape, mut array, mut chain) = (ptr::from_ref(&shape).cast(), ptr::null_mut(), ptr::null_mut());
        let handle = match descriptor.storage {
            TextureStorage::Array => {
                // SAFETY: both pointers are to live locals, and the context is bound.
                unsafe { driver::cuArray3DCreate_v2(&mut array, shape) }.during(&allocating)?;
                Handle::Array(array)
            }
            TextureStorage::Mipmapped => {
                // SAFETY: as above.
                unsafe { driver::cuMipmappedArrayCreate(&mut chain, shape, stored.len() as u32) }
                    .during(&allocating)?;
                Handle::Mipmapped(chain)
            }
            _ => Handle::Ordinary(rows(&queue, descriptor, &stored[0])?),
        };
        Ok((Self { handle, made_for: *descriptor, queue }, array))
    }

    fn copy_into(&self, array: sys::CUarray, texels: &Volume) -> Result<()> {
        let (header, bytes, stream) = (texels.header(), texels.bytes(), &self.queue.stream);
        let (row, slice) = (header.row_bytes(), header.slice_bytes());
        // A piece is some whole slices, or some rows of one.
        let send = |from, piece: Range<usize>| {
            let mut copy = whole_copy(array, header);
            (copy.srcHost, copy.dstY, copy.dstZ) = (from, piece.start % slice / row, piece.start / slice);
            (copy.Height, copy.Depth) = (piece.len().min(slice) / row, piece.len().div_ceil(slice));
            // SAFETY: the piece lies within the array, and its bytes are there until the stream has been waited for.
            unsafe { driver::cuMemcpy3DAsync_v2(&copy, stream.handle) }
        };
        let (step, run) =
            if slice <= PIECE { (PIECE / slice * slice, bytes.len()) } else { (PIECE / row * row, slice) };
        let pieces = (0..bytes.len()).step_by(run).flat_map(|first| {
            (first..first + run).step_by(step).map(move |start| start..(start + step).min(first + run))
        });
        let stageable = if self.made_for.packing.is_none() { bytes.len() } else { 0 };
        let staged = self.queue.device.staged(stageable, |staging| staging.upload(stream, bytes, pieces, send));
        staged.unwrap_or_else(|| send(bytes.as_ptr().cast(), 0..bytes.len())).during("copy into the array")
    }

    /// The texels of a plain array, which `header` describes.
    pub fn download(&self, header: &Header) -> Result<Volume> {
        let Handle::Array(array) = self.handle else { unreachable!("only an array is read back") };
        let Descriptor { size, setup, packing, .. } = self.made_for;
        assert_eq!((size, setup.format, setup.channels, packing), (header.size, header.dtype, header.channels, None));
        let (mut values, mut copy) = (Buffer::zeroed(header.frame_bytes())?, whole_copy(array, header));
        std::mem::swap(&mut copy.srcMemoryType, &mut copy.dstMemoryType);
        std::mem::swap(&mut copy.srcArray, &mut copy.dstArray);
        (copy.dstHost, copy.dstPitch, copy.dstHeight) = (values.as_mut_ptr().cast(), copy.srcPitch, copy.srcHeight);
        self.queue.stream.bind().during("use the card")?;
        // SAFETY: the extent is that of both, and the stream is waited for.
        unsafe { driver::cuMemcpy3DAsync_v2(&copy, self.queue.stream.handle) }.during("copy from the array")?;
        self.queue.wait()?;
        Volume::from_buffer(header.clone(), values)
    }

    pub(super) fn description(&self) -> ResourceDescription {
        use sys::CUresourcetype::*;
        let (Descriptor { size, pitch, setup, packing, .. }, empty) = (self.made_for, ResourceDescription::default());
        let (storage, handle) = match (&self.handle, pitch) {
            (Handle::Array(array), _) => (CU_RESOURCE_TYPE_ARRAY, *array as u64),
            (Handle::Mipmapped(chain), _) => (CU_RESOURCE_TYPE_MIPMAPPED_ARRAY, *chain as u64),
            (Handle::Ordinary(memory), None) => (CU_RESOURCE_TYPE_LINEAR, aligned(memory)),
            (Handle::Ordinary(memory), Some(_)) => (CU_RESOURCE_TYPE_PITCH2D, aligned(memory)),
        };
        let described = ResourceDescription { storage: storage as u32, handle, ..empty };
        let Handle::Ordinary(_) = self.handle else { return described };
        let texel_bytes = if packing.is_some() { 4 } else { setup.channels * setup.format.bytes() };
        let lengths = pitch.map_or([size.x * texel_bytes, 0, 0], |pitch| [size.x, size.y, pitch]);
        let (format, channels) = format_of(&self.made_for);
        ResourceDescription { format, channels, lengths, ..described }
    }
}

/// From the host, though from nowhere yet.
fn whole_copy(array: sys::CUarray, header: &Header) -> sys::CUDA_MEMCPY3D {
    let (size, row_bytes) = (header.size, header.row_bytes());
    sys::CUDA_MEMCPY3D {
        srcXInBytes: 0,
        srcY: 0,
        srcZ: 0,
        srcLOD: 0,
        srcMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_HOST,
        srcHost: ptr::null(),
        srcDevice: 0,
        srcArray: ptr::null_mut(),
        reserved0: ptr::null_mut(),
        srcPitch: row_bytes,
        srcHeight: size.y,
        dstXInBytes: 0,
        dstY: 0,
        dstZ: 0,
        dstLOD: 0,
        dstMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_ARRAY,
        dstHost: ptr::null_mut(),
        dstDevice: 0,
        dstArray: array,
        reserved1: ptr::null_mut(),
        dstPitch: 0,
        dstHeight: 0,
        WidthInBytes: row_bytes,
        Height: size.y,
        Depth: size.z,
    }
}

fn aligned(memory: &Memory) -> u64 {
    memory.address.next_multiple_of(ALIGNMENT as u64)
}

/// Rows are padded to a longer pitch, and lie end to end under a shorter one.
fn rows(queue: &Queue, descriptor: &Descriptor, image: &Volume) -> Result<Memory> {
    let row_bytes = image.header().row_bytes();
    let step = descriptor.pitch.unwrap_or(0).max(row_bytes);
    let memory = queue.allocate(ALIGNMENT + step * descriptor.size.y)?;
    let (start, at_once) = ((aligned(&memory) - memory.address) as usize, step == row_bytes);
    for (y, rows) in image.bytes().chunks(if at_once { image.bytes().len() } else { row_bytes }).enumerate() {
        memory.write_at(start + y * step, rows).during("copy to the card")?;
    }
    Ok(memory)
}

impl Drop for Resource {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and texture objects borrow the resource, so none is left.
        let destroy = |()| unsafe {
            match self.handle {
                Handle::Array(array) => driver::cuArrayDestroy(array),
                Handle::Mipmapped(chain) => driver::cuMipmappedArrayDestroy(chain),
                Handle::Ordinary(_) => Ok(()),
            }
        };
        self.queue.device.context.bind().and_then(destroy).ok();
    }
}
