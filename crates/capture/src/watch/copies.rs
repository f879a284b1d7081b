//! Copies, as the program asked for them, and what can be learnt of their sources.

use texelscope_core::volume::DataType;
use xxhash_rust::xxh3::xxh3_64;

use super::arrays::available;
use super::peer::{Argument::*, Call, GONE, Peer, word};
use super::process::Process;
use crate::layout::{Reading, is_periodic};
use crate::model::{Evidence, Layout, Shape, Side, Transfer};

const MEMORY_TYPE: u64 = 2;
const MOST_JUDGED: usize = 4 << 20;
const FINGERPRINTED: usize = 1 << 16;

/// One end of a copy.
#[derive(Clone, Copy, Default)]
struct End {
    array: u64,
    pointer: u64,
    /// In bytes, rows and slices.
    offset: [u64; 3],
    pitch: u64,
    slice_height: u64,
}

impl End {
    fn array(array: u64, x: u64, y: u64) -> Self {
        Self { array, offset: [x, y, 0], ..Self::default() }
    }

    fn pointer(pointer: u64, pitch: u64) -> Self {
        Self { pointer, pitch, ..Self::default() }
    }

    /// The fields of a `CUDA_MEMCPY2D` or a `CUDA_MEMCPY3D`, from its memory type on.
    fn of_driver(fields: &[u64], offset: [u64; 3], pitch: u64, slice_height: u64) -> Self {
        let (pointer, array) = match fields[0] as u32 {
            1 => (fields[1], 0),
            2 | 4 => (fields[2], 0),
            3 => (0, fields[3]),
            _ => (0, 0),
        };
        Self { array, pointer, offset, pitch, slice_height }
    }
}

struct Asked {
    from: End,
    to: End,
    extent: [u64; 3],
    direction: Option<u32>,
}

/// glibc keeps a block's size just before it. Anything else there is unlikely to pass these checks, and the size is
/// believed only if it also fits the copy.
fn malloc_size(peer: &mut Peer, pointer: u64) -> Option<u64> {
    let header = peer.read_word(pointer.checked_sub(8).filter(|_| pointer.is_multiple_of(16))?);
    let (size, is_mapped) = (header & !7, header & 2 != 0);
    match is_mapped {
        _ if !(32..1 << 40).contains(&size) || !size.is_multiple_of(16) => None,
        true => (pointer % 4096 == 16 && size.is_multiple_of(4096)).then_some(size - 16),
        false => (peer.read_word(pointer - 8 + size) & 1 == 1).then_some(size - 8),
    }
}

/// Whether a source on the host is without the gaps that the copy skips.
fn tighter_layout(peer: &mut Peer, copy: &Transfer, texel: Option<(DataType, usize)>) -> Option<(Layout, Option<u64>)> {
    let ([row, rows, slices], (dtype, channels)) =
        (copy.extent.map(|it| it as usize), texel.unwrap_or((DataType::F32, 1)));
    let (texel, pitch, height) = (dtype.bytes() * channels, copy.pitch as usize, copy.slice_height as usize);
    let reading = |pitch, height| Reading::pitched([row / texel, rows, slices], texel, pitch, height);
    let given = reading(pitch, height);
    let mut others = vec![(row, rows), (pitch, rows), (row, height)];
    others.retain(|&(pitch, height)| row.is_multiple_of(texel) && reading(pitch, height).end() < given.end());
    others.first()?;
    let (allocated, bytes) = (malloc_size(peer, copy.ends[0]), peer.read(copy.ends[0], given.end().min(MOST_JUDGED)));
    let given_roughness = given.roughness(&bytes, dtype).filter(|_| !is_periodic(&bytes, texel));
    others.into_iter().find_map(|(other_pitch, other_height)| {
        let (other, slack) = (reading(other_pitch, other_height), if given.end() < 1 << 17 { 32 } else { 4128 });
        let is_whole = |&size: &u64| (other.end()..given.end().min(other.end() + slack)).contains(&(size as usize));
        let (allocated, is_zero) = (allocated.filter(is_whole), |bytes: &[u8]| bytes.iter().all(|&byte| byte == 0));
        let data_ends = bytes.len() == given.end()
            && !is_zero(&bytes[other.end() - texel..other.end()])
            && is_zero(&bytes[other.end()..]);
        let is_smoother = || {
            other
                .roughness(&bytes, dtype)
                .zip(given_roughness)
                .is_some_and(|(it, given)| it.beats(&given, usize::from(other_pitch == pitch)))
        };
        let evidence = if allocated.is_some() || data_ends {
            Evidence::Size
        } else {
            is_smoother().then_some(Evidence::Values)?
        };
        Some((Layout { pitch: other_pitch as u64, slice_height: Some(other_height as u64), evidence }, allocated))
    })
}

impl Process {
    /// Its place among the arrays, its level, and its shape. A failed call's handle is never passed to the driver.
    fn array_of(&mut self, peer: &mut Peer, call: &Call, handle: u64) -> Option<(usize, u32, Shape)> {
        let is_known = self.array_handles.get(&handle).is_some_and(|it| !self.arrays[it.0].is_freed);
        let (array, level) =
            (is_known || handle != 0 && call.result == 0).then(|| self.array(peer, handle, false))??;
        Some((array, level.unwrap_or(0), self.arrays[array].shape.level(level.unwrap_or(0))))
    }

    fn asked(&mut self, peer: &mut Peer, call: &Call) -> Option<Asked> {
        let mut words = |index: usize, count: usize| {
            let bytes = peer.read(call.word(index), 8 * count);
            (bytes.len() == 8 * count).then(|| (0..count).map(|index| word(&bytes, index)).collect::<Vec<_>>())
        };
        let driver_3d = |it: Vec<u64>| {
            let [from, to] =
                [&it[..], &it[11..]].map(|it| End::of_driver(&it[4..], [it[0], it[1], it[2]], it[9], it[10]));
            Asked { from, to, extent: [it[22], it[23], it[24]], direction: None }
        };
        let (at, kind) = (|index| call.word(index), |index: usize| Some(call.int(2 * index)));
        let asked = |from, to, [row, rows]: [u64; 2], direction| Asked { from, to, extent: [row, rows, 1], direction };
        let target = End::array(at(0), at(1), at(2));
        Some(match call.base_name().trim_end_matches("Async") {
            "cuMemcpy3D" | "cuMemcpy3DPeer" => driver_3d(words(0, 25)?),
            "cuGraphMemcpyNodeSetParams" => driver_3d(words(1, 25)?),
            "cuGraphExecMemcpyNodeSetParams" => driver_3d(words(2, 25)?),
            "cuGraphAddMemcpyNode" => driver_3d(words(4, 25)?),
            "cuMemcpy2D" | "cuMemcpy2DUnaligned" => {
                let it = words(0, 16)?;
                let [from, to] = [&it[..], &it[7..]].map(|it| End::of_driver(&it[2..], [it[0], it[1], 0], it[6], 0));
                asked(from, to, [it[14], it[15]], None)
            }
            name @ ("cudaMemcpy3D" | "cudaMemcpy3DPeer") => {
                let step = if name == "cudaMemcpy3D" { 8 } else { 9 };
                let it = words(0, step * 2 + 4 - usize::from(step == 9))?;
                let [mut from, mut to] = [&it[..], &it[step..]].map(|it| End {
                    array: it[0],
                    offset: [it[1], it[2], it[3]],
                    pointer: it[4],
                    pitch: it[5],
                    slice_height: it[7],
                });
                // With an array at either end, the width counts its texels.
                let shape = self.array_of(peer, call, to.array).or_else(|| self.array_of(peer, call, from.array));
                let texel = shape.and_then(|(.., shape)| shape.texel_bytes()).unwrap_or(1);
                for end in [&mut from, &mut to].into_iter().filter(|end| end.array != 0) {
                    end.offset[0] = end.offset[0].saturating_mul(texel);
                }
                let extent = [it[2 * step].saturating_mul(texel), it[2 * step + 1], it[2 * step + 2]];
                Asked { from, to, extent, direction: (step == 8).then(|| it[19] as u32) }
            }
            "cudaMemcpy2D" => asked(End::pointer(at(2), at(3)), End::pointer(at(0), at(1)), [at(4), at(5)], kind(6)),
            "cudaMemcpy2DToArray" => asked(End::pointer(at(3), at(4)), target, [at(5), at(6)], kind(7)),
            "cudaMemcpy2DArrayToArray" => asked(End::array(at(3), at(4), at(5)), target, [at(6), at(7)], None),
            name @ ("cudaMemcpyToArray" | "cudaMemcpyArrayToArray") => {
                let (from, count, direction) = match name {
                    "cudaMemcpyToArray" => (End::pointer(at(3), 0), at(4), kind(5)),
                    _ => (End::array(at(3), at(4), at(5)), at(6), None),
                };
                // These run on from the end of one row into the next.
                let array = self.array_of(peer, call, at(0));
                let row =
                    array.and_then(|(.., shape)| Some(shape.extent[0] * shape.texel_bytes()?)).unwrap_or(count).max(1);
                if let Some((array, ..)) = array.filter(|_| at(1).saturating_add(count) > row && at(1) != 0) {
                    self.mark_written(array);
                }
                asked(End { pitch: row.min(count), ..from }, target, [row.min(count), count.div_ceil(row)], direction)
            }
            "cuMemcpyHtoA" | "cuMemcpyDtoA" => {
                asked(End::pointer(at(2), at(3)), End::array(at(0), at(1), 0), [at(3), 1], None)
            }
            "cuMemcpyAtoA" => asked(End::array(at(2), at(3), 0), End::array(at(0), at(1), 0), [at(4), 1], None),
            _ => return None,
        })
    }

    fn side(&mut self, peer: &mut Peer, call: &Call, end: &End) -> Side {
        match (end.array, end.pointer) {
            (0, 0) | (1.., 1..) => Side::Unclear,
            (0, _) if peer.get("cuPointerGetAttribute", &[Word(MEMORY_TYPE), Word(end.pointer)]) == Ok(2) => {
                Side::Device
            }
            (0, _) => Side::Host,
            _ => self.array_of(peer, call, end.array).map_or(Side::Unclear, |_| Side::Array),
        }
    }

    /// A copy that fills pitched memory in its own way shows where the rows really are.
    fn learn_layout(&mut self, start: u64, pitch: u64, slice_height: Option<u64>, rows: u64) {
        if let Some(pitched) = self.pitched.get_mut(&start).filter(|it| it.rows == rows && rows > 1) {
            let slice_height = slice_height.or(pitched.layout.slice_height);
            if (pitch, slice_height) != (pitched.layout.pitch, pitched.layout.slice_height) {
                pitched.layout = Layout { pitch, slice_height, evidence: Evidence::Written };
            }
        }
    }

    pub fn copy(&mut self, peer: &mut Peer, call: &Call) {
        let name = call.base_name();
        if name == "cuMemcpy3DBatchAsync" && call.result == 0 {
            return self.expect_unseen_writers();
        } else if call.is_nested && !name.starts_with("cuGraph") || call.result == GONE {
            return;
        } else if let Some(pitched) =
            self.pitched.get(&call.word(0)).filter(|_| name == "cudaMemcpy" && call.result == 0)
        {
            let pitch = [pitched.bytes / pitched.rows.max(1), pitched.row]
                .into_iter()
                .find(|it| it * pitched.rows == call.word(2));
            return pitch
                .into_iter()
                .for_each(|pitch| self.learn_layout(call.word(0), pitch, None, call.word(2) / pitch.max(1)));
        }
        let Some(Asked { from, to, extent, direction }) = self.asked(peer, call) else {
            if call.result != 0 {
                self.failure(peer, call);
            }
            return;
        };
        let is_3d = name.contains("3D");
        if call.result == 0 && to.array == 0 {
            self.learn_layout(to.pointer, to.pitch, (extent[2] > 1).then_some(to.slice_height), extent[1] * extent[2]);
            // Libraries make many 2D copies that have nothing to do with textures.
            if !is_3d && self.pitched_at(from.pointer).is_none() && self.pitched_at(to.pointer).is_none() {
                return;
            }
        }
        let (array, time) = (self.array_of(peer, call, to.array), self.log().tick());
        let mut copy = Transfer {
            call: name.into(),
            place: self.place(peer),
            time,
            error: call.result,
            from: self.side(peer, call, &from),
            to: self.side(peer, call, &to),
            ends: [from, to].map(|end| end.array | end.pointer),
            array: array.and_then(|(array, ..)| self.arrays[array].number),
            level: array.map_or(0, |(_, level, _)| level),
            offset: to.offset,
            extent,
            from_offset: from.offset,
            pitch: from.pitch,
            slice_height: from.slice_height,
            to_layout: [to.pitch, to.slice_height],
            direction,
            ..Transfer::default()
        };
        let shape = array.map(|(.., shape)| shape);
        if copy.from == Side::Device {
            (copy.held, copy.available) =
                (self.pitched_at(from.pointer).map(|it| it.1.layout), available(peer, from.pointer));
        } else if copy.from == Side::Host && call.result == 0 && from.offset == [0; 3] && !extent.contains(&0) {
            let length = extent.into_iter().fold(1, u64::saturating_mul) as usize;
            copy.fingerprint = Some(xxh3_64(&peer.read(from.pointer, length.min(FINGERPRINTED))));
            if let Some((held, allocated)) =
                tighter_layout(peer, &copy, shape.and_then(|it| it.texel().filter(|_| it.packing().is_none())))
            {
                (copy.held, copy.available) = (Some(held), allocated);
            }
        }
        let is_listed = self.log().copy(copy);
        if let Some((array, _, shape)) = array.filter(|_| call.result == 0) {
            self.arrays[array].written_at = time;
            // In a graph, a copy is made at other times than this.
            let is_deferred = name.starts_with("cuGraph") || self.has_captured && name.ends_with("Async");
            if is_deferred || !is_listed || shape.texel_bytes().is_none() {
                self.mark_written(array);
            }
        }
    }
}
