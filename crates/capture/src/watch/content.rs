//! Reads a texture's content from the card.

use texelscope_core::volume::Buffer;

use super::peer::{Argument::*, Peer};
use super::process::{Bound, Process};
use crate::model::{Memory, Shape, Sight};

const HOST: u64 = 1;
const ARRAY: u64 = 3;
/// Even with no room, so much is read, since it may be what the capture already holds.
const ALWAYS_READ: usize = 1 << 20;
/// A narrow part of pitched memory is read with the gaps between its rows, up to so many bytes.
const WIDEST_SPAN: usize = 2 << 30;

impl Process {
    /// `readable` of the bytes are read, and the others are zeros.
    pub fn read_card(
        &mut self,
        peer: &mut Peer,
        stream: u64,
        address: u64,
        readable: usize,
        length: usize,
    ) -> Option<Buffer> {
        self.bytes_read += length;
        peer.scratch(length, |peer, host| {
            let copied =
                peer.driver("cuMemcpyDtoHAsync_v2", &[Word(host), Word(address), Word(readable as u64), Word(stream)]);
            peer.tell("cuStreamSynchronize", &[Word(stream)]);
            copied.is_ok()
        })
    }

    fn read_array(
        &mut self,
        peer: &mut Peer,
        stream: u64,
        array: usize,
        first_level: u32,
        shape: &Shape,
    ) -> Option<Buffer> {
        let (state, levels, length) = (&self.arrays[array], shape.stored_levels()?, shape.content_bytes()?);
        self.bytes_read += length;
        peer.scratch(length, |peer, mut host| {
            let is_copied = (first_level..).zip(&levels).all(|(level, header)| {
                let handle = match state.shape.levels {
                    0 => Ok(state.handle),
                    _ => peer.get("cuMipmappedArrayGetLevel", &[Word(state.handle), Word(level.into())]),
                };
                // A `CUDA_MEMCPY3D`.
                let ([row, rows, slices], mut copy) =
                    ([header.row_bytes(), header.size.y, header.size.z].map(|it| it as u64), [0; 25]);
                (copy[4], copy[7], copy[15], copy[16]) = (ARRAY, handle.unwrap_or(0), HOST, host);
                copy[20..].copy_from_slice(&[row, rows, row, rows, slices]);
                host += header.frame_bytes() as u64;
                peer.driver("cuMemcpy3DAsync_v2", &[In(bytemuck::cast_slice(&copy)), Word(stream)]).is_ok()
            });
            peer.tell("cuStreamSynchronize", &[Word(stream)]);
            is_copied
        })
    }

    fn read_content(&mut self, peer: &mut Peer, stream: u64, bound: &Bound, length: usize) -> Option<Buffer> {
        let (shape, within) = (&bound.texture.shape, |span: usize, available: Option<u64>| {
            span.min(available.unwrap_or(u64::MAX) as usize)
        });
        match bound.texture.memory {
            Memory::Array { level, .. } => self.read_array(peer, stream, bound.array?, level, shape),
            Memory::Linear { address, available } => {
                self.read_card(peer, stream, address, within(length, available), length)
            }
            Memory::Pitched { address, available, pitch } => {
                let (rows, pitch) = (shape.size().y, pitch as usize);
                let (row, span) = (length / rows, (rows - 1) * pitch + length / rows);
                let bytes = self.read_card(
                    peer,
                    stream,
                    address,
                    within(span, available),
                    Some(span.max(length)).filter(|&it| it <= WIDEST_SPAN)?,
                )?;
                // Under a pitch that is shorter than the row, the model takes the memory as it lies.
                if pitch <= row {
                    return Some(bytes);
                }
                let mut tight = Buffer::zeroed(length).ok()?;
                tight.chunks_mut(row).zip(bytes.chunks(pitch)).for_each(|(to, from)| to.copy_from_slice(&from[..row]));
                Some(tight)
            }
        }
    }

    /// A texture as it is now. `since` is when the launches that used it began, if they have already run.
    pub fn sight(&mut self, peer: &mut Peer, context_number: u64, handle: u64, since: Option<u64>) -> Option<Sight> {
        let context = self.contexts.get_mut(&context_number)?;
        let (bound, stream) = (context.textures.get(&handle)?.clone(), context.stream(peer)?);
        let (texture, array) = (bound.number?, bound.array.map(|array| &self.arrays[array]));
        let steady = array.filter(|array| !array.is_volatile && !self.has_unseen_writers);
        let mut sight = Sight {
            texture,
            content: None,
            is_certain: since.is_none_or(|since| steady.is_some_and(|array| array.written_at < since)),
            is_destroyed: bound.is_destroyed,
            is_freed: bound.is_freed || array.is_some_and(|array| array.is_freed),
            held: None,
        };
        if let Memory::Pitched { address, .. } = bound.texture.memory {
            sight.held = self.pitched_at(address).map(|(_, pitched)| pitched.layout);
        }
        let known = steady
            .and_then(|array| array.contents.get(&bound.texture.shape).filter(|(time, _)| *time > array.written_at));
        let length = bound.texture.shape.content_bytes().filter(|_| !sight.is_destroyed && !sight.is_freed);
        match (length, known, !self.seen.contains(&texture)) {
            (Some(_), Some(&(_, content)), _) => sight.content = content,
            (Some(length), _, is_new) if length <= ALWAYS_READ || self.log().has_room_for_content(length, is_new) => {
                let bytes = self.read_content(peer, stream, &bound, length);
                sight.content = bytes.and_then(|bytes| self.log().content(&bytes, is_new));
            }
            _ => {}
        }
        self.seen.insert(texture);
        Some(sight)
    }

    /// Spares reading an array again. Only a launch that has used it shows that no copy into it was still under way.
    pub fn remember(&mut self, bound: &Bound, sight: &Sight, since: u64) {
        if let Some(array) = bound.array.filter(|_| sight.is_certain && !sight.is_destroyed) {
            self.arrays[array].contents.insert(bound.texture.shape, (since, sight.content));
        }
    }
}
