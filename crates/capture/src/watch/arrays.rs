//! Arrays, pitched memory and texture objects, as they are made, refused and destroyed.

use std::sync::Arc;

use super::peer::{Argument::*, Call, GONE, Peer, int, word};
use super::process::{ArrayState, Bound, Pitched, Process};
use crate::file::Record;
use crate::model::{Array, Evidence, Failure, Layout, Memory, Place, Sampling, Shape, Texture};
use crate::shape::{NORMALIZED, READ_AS_INTEGER, SEAMLESS, SRGB};

/// `CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE`, which holds for what `cudaMalloc` gives.
const IS_PLAIN_ALLOCATION: u64 = 10;

/// From a `CUDA_ARRAY3D_DESCRIPTOR`.
fn shape_of(bytes: &[u8], levels: u32) -> Shape {
    let extent = [0, 1, 2].map(|axis| word(bytes, axis));
    Shape { extent, format: int(bytes, 6), channels: int(bytes, 7), flags: int(bytes, 8), levels }
}

/// From a `cudaChannelFormatDesc`. Channels of different widths have no format.
fn runtime_shape(description: &[u8], extent: [u64; 3], flags: u32, levels: u32) -> Shape {
    let widths: Vec<u32> = (0..4).map(|channel| int(description, channel)).filter(|&bits| bits > 0).collect();
    let format = match (int(description, 4), int(description, 0)) {
        (kind @ 5..=16, _) => 0xc0 + kind - 5,
        (kind @ 17..=30, _) => 0x91 + kind - 17,
        (31, _) => 0x50,
        (_, first) if widths.iter().any(|&bits| bits != first) => 0,
        (kind @ (0 | 1), bits @ (8 | 16 | 32)) => bits.ilog2() - 2 + if kind == 0 { 7 } else { 0 },
        (2, bits @ (16 | 32)) => bits,
        _ => 0,
    };
    Shape { format, channels: widths.len() as u32, extent, flags, levels }
}

/// From a `CUDA_TEXTURE_DESC`, or a `cudaTextureDesc`.
fn sampling_of(bytes: &[u8], is_runtime: bool) -> Sampling {
    let at = |index| int(bytes, index);
    let flag = |index, flag| if at(index) == 0 { 0 } else { flag };
    let (flags, rest, border) = match is_runtime {
        true => (
            (flag(4, READ_AS_INTEGER) ^ READ_AS_INTEGER) | flag(5, SRGB) | flag(10, NORMALIZED) | flag(17, SEAMLESS),
            11,
            6,
        ),
        false => (at(4), 5, 10),
    };
    Sampling {
        address: [0, 1, 2].map(at),
        filter: at(3),
        flags,
        anisotropy: at(rest),
        mip_filter: at(rest + 1),
        lod: [2, 3, 4].map(|field| at(rest + field)),
        border: [0, 1, 2, 3].map(|channel| at(border + channel)),
    }
}

/// The bytes from an address on the card to the end of its allocation.
pub fn available(peer: &mut Peer, address: u64) -> Option<u64> {
    // In a pool or a mapping, the range that the driver knows need not be the one that the program was given.
    peer.get("cuPointerGetAttribute", &[Word(IS_PLAIN_ALLOCATION), Word(address)]).ok().filter(|&it| it != 0)?;
    let range = peer.driver("cuMemGetAddressRange_v2", &[Out(8), Out(8), Word(address)]).ok()?;
    word(&range, 0).checked_add(word(&range, 1))?.checked_sub(address)
}

impl Process {
    fn add_array(&mut self, handle: u64, shape: Shape, place: Option<Place>, is_foreign: bool) -> usize {
        let has_other_writers = is_foreign || self.has_unseen_writers;
        let number = self.log().array(Array { shape, place, has_other_writers });
        let (is_volatile, contents) = (has_other_writers, Default::default());
        self.arrays.push(ArrayState {
            number,
            handle,
            shape,
            written_at: 0,
            is_volatile,
            is_foreign,
            is_freed: false,
            contents,
        });
        self.array_handles.insert(handle, (self.arrays.len() - 1, None));
        self.arrays.len() - 1
    }

    /// Its place among the arrays, and its level. One that was not seen being made comes from a graphics API.
    pub fn array(&mut self, peer: &mut Peer, handle: u64, is_mipmapped: bool) -> Option<(usize, Option<u32>)> {
        let known = self.array_handles.get(&handle).copied().filter(|&(array, _)| !self.arrays[array].is_freed);
        // Another API's handle can come to mean another array without any call that is seen.
        if known.is_some_and(|(array, level)| !self.arrays[array].is_foreign || level.is_some()) {
            return known;
        }
        let level = |level| peer.get("cuMipmappedArrayGetLevel", &[Word(handle), Word(level)]).ok();
        let levels: Vec<u64> = (0..if is_mipmapped { 32 } else { 0 }).map_while(level).collect();
        let first = Word(levels.first().copied().unwrap_or(handle));
        let description = peer.driver("cuArray3DGetDescriptor_v2", &[Out(40), first]).ok()?;
        let shape = shape_of(&description, levels.len() as u32);
        let known = known.filter(|&(array, _)| self.arrays[array].shape == shape);
        known.or_else(|| Some((self.add_array(handle, shape, None, true), None)))
    }

    /// For an array that can now change, or has, in ways that the capture does not list.
    pub fn mark_written(&mut self, array: usize) {
        if let Some(number) = self.arrays[array].number.filter(|_| !self.arrays[array].is_volatile) {
            self.log().write(&Record::Written(number));
        }
        self.arrays[array].is_volatile = true;
    }

    pub fn expect_unseen_writers(&mut self) {
        self.has_unseen_writers = true;
        (0..self.arrays.len()).for_each(|array| self.mark_written(array));
    }

    /// The allocation that an address lies in, and its start.
    pub fn pitched_at(&self, address: u64) -> Option<(u64, &Pitched)> {
        let (&start, pitched) = self.pitched.range(..=address).next_back()?;
        (address - start < pitched.bytes).then_some((start, pitched))
    }

    fn shape_asked(peer: &mut Peer, call: &Call) -> Option<Shape> {
        let (description, extent) = (peer.read(call.word(1), 40), [2, 3, 4].map(|index| call.word(index)));
        Some(match call.base_name() {
            "cuArrayCreate" => {
                let extent = [word(&description, 0), word(&description, 1), 0];
                Shape { extent, format: int(&description, 4), channels: int(&description, 5), flags: 0, levels: 0 }
            }
            "cuArray3DCreate" => shape_of(&description, 0),
            "cuMipmappedArrayCreate" => shape_of(&description, call.int(4).max(1)),
            "cudaMallocArray" => runtime_shape(&description, [extent[0], extent[1], 0], call.int(8), 0),
            "cudaMalloc3DArray" => runtime_shape(&description, extent, call.int(10), 0),
            "cudaMallocMipmappedArray" => runtime_shape(&description, extent, call.int(11), call.int(10).max(1)),
            _ => return None,
        })
    }

    /// Anything but a texture, once it has been made.
    pub fn create(&mut self, peer: &mut Peer, call: &Call) {
        let made = peer.read(call.word(0), 16);
        match call.base_name() {
            "cuMipmappedArrayGetLevel" => {
                if let Some((array, _)) = self.array(peer, call.word(1), true) {
                    self.array_handles.insert(word(&made, 0), (array, Some(call.int(4))));
                }
            }
            "cuSurfObjectCreate" => {
                let handle = peer.read_word(call.word(1) + 8);
                self.array(peer, handle, false).into_iter().for_each(|(array, _)| self.mark_written(array));
            }
            "cuMemAllocPitch" | "cudaMalloc3D" => {
                let (pitch, row, rows, slice_height) = match call.is_runtime() {
                    true => (word(&made, 1), call.word(1), call.word(2) * call.word(3), Some(call.word(2))),
                    false => (peer.read_word(call.word(1)), call.word(2), call.word(3), None),
                };
                let layout = Layout { pitch, slice_height, evidence: Evidence::Allocated };
                self.pitched.insert(word(&made, 0), Pitched { bytes: pitch * rows, row, rows, layout });
            }
            _ => match Self::shape_asked(peer, call) {
                Some(mut shape) => {
                    // The driver makes no more levels than there can be.
                    shape.levels = shape.levels.min(shape.kind().full_chain(shape.size()) as u32);
                    let place = self.place(peer);
                    self.add_array(word(&made, 0), shape, place, false);
                }
                None => self.expect_unseen_writers(),
            },
        }
    }

    /// From a `CUDA_RESOURCE_DESC` or a `cudaResourceDesc`, with the place of its array.
    fn resource(&mut self, peer: &mut Peer, call: &Call) -> Option<(Memory, Shape, Option<usize>)> {
        let bytes = peer.read(call.word(1), 64);
        let (storage, address) = (int(bytes.get(..64)?, 0), word(&bytes, 1));
        if storage < 2 {
            // After a failure, the handle may be anything.
            let is_safe =
                call.result == 0 || self.array_handles.get(&address).is_some_and(|it| !self.arrays[it.0].is_freed);
            let (array, level) = is_safe.then(|| self.array(peer, address, storage == 1))??;
            let ArrayState { number, shape, .. } = self.arrays[array];
            let memory = Memory::Array { array: number, level: level.unwrap_or(0) };
            return Some((memory, level.map_or(shape, |level| shape.level(level)), Some(array)));
        }
        let (mut shape, first) = match call.is_runtime() {
            true => (runtime_shape(&bytes[16..], [0; 3], 0, 0), 5),
            false => (Shape { format: int(&bytes, 4), channels: int(&bytes, 5), ..Shape::default() }, 3),
        };
        let ([length, height, pitch], available) =
            ([0, 1, 2].map(|field| word(&bytes, first + field)), available(peer, address));
        shape.extent =
            if storage == 2 { [length / shape.texel_bytes().unwrap_or(1), 0, 0] } else { [length, height, 0] };
        let memory = if storage == 2 {
            Memory::Linear { address, available }
        } else {
            Memory::Pitched { address, available, pitch }
        };
        Some((memory, shape, None))
    }

    pub fn create_texture(&mut self, peer: &mut Peer, call: &Call) -> Option<()> {
        self.architecture(peer);
        let (handle, (memory, shape, array)) = (peer.read_word(call.word(0)), self.resource(peer, call)?);
        let texture = Texture {
            process: self.number,
            handle,
            memory,
            shape,
            sampling: sampling_of(&peer.read(call.word(2), 56), false),
            has_view: call.word(3) != 0,
            is_from_runtime: call.is_nested,
            place: self.place(peer),
        };
        let number = self.log().texture(&texture);
        let context = self.context(call);
        context
            .textures
            .insert(handle, Bound { number, texture: Arc::new(texture), array, is_destroyed: false, is_freed: false });
        context.textures_made.push(handle);
        Some(())
    }

    pub fn failure(&mut self, peer: &mut Peer, call: &Call) {
        // The runtime's own call is announced too, and at exit every call fails.
        if call.is_nested || call.result == GONE {
            return;
        }
        let mut failure = Failure {
            call: call.base_name().into(),
            place: self.place(peer),
            error: call.result,
            ..Failure::default()
        };
        if matches!(call.base_name(), "cuTexObjectCreate" | "cudaCreateTextureObject") {
            (failure.memory, failure.shape) =
                self.resource(peer, call).map(|(memory, shape, _)| (memory, shape)).unzip();
            failure.sampling = Some(sampling_of(&peer.read(call.word(2), 72), call.is_runtime()));
        } else if matches!(call.base_name(), "cuMemAllocPitch" | "cudaMalloc3D" | "cuGraphAddNode") {
            return;
        } else {
            failure.shape = Self::shape_asked(peer, call);
        }
        self.log().failure(failure);
    }

    fn textures_over(&mut self, start: u64) -> impl Iterator<Item = &mut Bound> {
        let is_over = move |bound: &&mut Bound| match bound.texture.memory {
            Memory::Linear { address, .. } | Memory::Pitched { address, .. } => address == start && !bound.is_destroyed,
            Memory::Array { .. } => false,
        };
        self.contexts.values_mut().flat_map(|context| context.textures.values_mut()).filter(is_over)
    }

    pub fn is_under_texture(&mut self, start: u64) -> bool {
        self.textures_over(start).next().is_some()
    }

    /// Just before the call, and after the fetches so far have been read.
    pub fn destroy(&mut self, call: &Call) {
        // Fetches that could not be read yet were made while it still existed.
        let (handle, is_idle) = (call.word(0), self.context(call).pending.runs.is_empty());
        match call.base_name() {
            "cuTexObjectDestroy" => {
                self.context(call).textures.get_mut(&handle).into_iter().for_each(|it| it.is_destroyed = is_idle)
            }
            "cuMemFree" => {
                self.pitched.remove(&handle);
                self.textures_over(handle).for_each(|bound| bound.is_freed = is_idle);
            }
            _ => {
                if let Some(&(array, None)) = self.array_handles.get(&handle) {
                    self.arrays[array].is_freed = true;
                }
            }
        }
    }
}
