//! Large copies between the host and a card, through pinned memory.
//!
//! The driver stages ordinary memory on one core, at a fifth of the link's speed. Here all cores fill one buffer while
//! the other is on its way.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;

use super::driver::{self, Called};
use super::handles::{Context, Event, Memory, Stream};
use crate::volume::copy_on_all_cores;

/// The length of each buffer. A shorter copy does not repay pinning them.
pub(super) const PIECE: usize = 32 << 20;

#[derive(Debug)]
pub(super) struct Staging {
    first: *mut u8,
    context: Arc<Context>,
}

// SAFETY: it owns its memory, and binds the context before freeing that.
unsafe impl Send for Staging {}

impl Staging {
    pub fn new(context: &Arc<Context>) -> Called<Self> {
        let mut first = std::ptr::null_mut();
        context.bind()?;
        // SAFETY: the pointer is to a live local, and the memory that it gets is cleared before it is read.
        unsafe {
            driver::cuMemHostAlloc(&mut first, 2 * PIECE, 0)?;
            first.write_bytes(0, 2 * PIECE);
        }
        Ok(Self { first: first.cast(), context: context.clone() })
    }

    /// The card must not be using that buffer.
    fn buffer(&mut self, turn: usize, length: usize) -> &mut [u8] {
        assert!(length <= PIECE);
        // SAFETY: it lies within the allocation, which is borrowed for as long.
        unsafe { std::slice::from_raw_parts_mut(self.first.add(turn % 2 * PIECE), length) }
    }

    /// `send` queues the copy of one piece of `bytes`, from where it then is.
    pub fn upload(
        &mut self,
        stream: &Stream,
        bytes: &[u8],
        pieces: impl Iterator<Item = Range<usize>>,
        send: impl Fn(*const c_void, Range<usize>) -> Called,
    ) -> Called {
        let mut sent: [Option<Event>; 2] = [None, None];
        let queued = pieces.enumerate().try_for_each(|(turn, piece)| {
            sent[turn % 2].take().map_or(Ok(()), |event| event.wait())?;
            let buffer = self.buffer(turn, piece.len());
            copy_on_all_cores(&bytes[piece.clone()], buffer);
            // While it waited for the others, this thread may have done work for another card.
            stream.bind()?;
            send(buffer.as_ptr().cast(), piece)?;
            Event::record(stream).map(|event| sent[turn % 2] = Some(event))
        });
        stream.wait().and(queued)
    }

    pub fn download(&mut self, stream: &Stream, memory: &Memory, out: &mut [u8]) -> Called {
        assert!(out.len() <= memory.bytes);
        let total = out.len();
        let request = |own: &mut Self, turn: usize| {
            let buffer = own.buffer(turn, PIECE.min(total - turn * PIECE));
            let from = memory.address + (turn * PIECE) as u64;
            stream.bind()?;
            // SAFETY: both have that length, and the buffer is not read before the stream has been waited for.
            unsafe { driver::cuMemcpyDtoHAsync_v2(buffer.as_mut_ptr().cast(), from, buffer.len(), stream.handle) }
        };
        request(self, 0)?;
        for (turn, out) in out.chunks_mut(PIECE).enumerate() {
            stream.wait()?;
            if (turn + 1) * PIECE < total {
                request(self, turn + 1)?;
            }
            copy_on_all_cores(self.buffer(turn, out.len()), out);
        }
        Ok(())
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // SAFETY: the memory is ours, and each copy was waited for.
        self.context.bind().and_then(|()| unsafe { driver::cuMemFreeHost(self.first.cast()) }).ok();
    }
}
