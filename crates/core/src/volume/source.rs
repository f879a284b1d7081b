//! Values that are read, or computed, a few slices at a time.

use std::ops::Range;
use std::sync::mpsc;

use super::{Block, Buffer, Header, Volume};
use crate::error::Result;

/// The size of the pieces in which volumes stream.
pub const SLAB_BYTES: usize = 16 << 20;

/// What it costs to read a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Memory,
    /// Its own bytes, from a file, however often it is read.
    Plain,
    /// Some decoding around it, which the source keeps from being repeated without end.
    Decoded,
    /// Every slice that it touches, each time.
    WholeSlices,
}

/// A header, and stored values on demand. Files, volumes in memory and resampled grids are all sources.
pub trait Source: Send + Sync {
    fn header(&self) -> &Header;

    /// Fills `out` with z slices of one frame, as `[z][y][x][channel]` in the machine's byte order.
    /// The request is in range, and `out` has exactly that length and the type's alignment.
    fn read_slices(&self, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()>;

    /// The same for any box. Sources that can do better than read whole slices override it.
    fn read_block(&self, frame: usize, block: &Block, out: &mut [u8]) -> Result<()> {
        let header = self.header();
        if (block.x.len(), block.y.len()) == (header.size.x, header.size.y) {
            return self.read_slices(frame, block.z.clone(), out);
        }
        let mut slice = Buffer::zeroed(header.slice_bytes())?;
        let (first, length) = (block.x.start * header.texel_bytes(), block.x.len() * header.texel_bytes());
        for (z, out) in block.z.clone().zip(out.chunks_exact_mut(length * block.y.len())) {
            self.read_slices(frame, z..z + 1, &mut slice)?;
            for (row, out) in
                slice.chunks_exact(header.row_bytes()).skip(block.y.start).zip(out.chunks_exact_mut(length))
            {
                out.copy_from_slice(&row[first..first + length]);
            }
        }
        Ok(())
    }

    /// Fails unless what has been read can be trusted: its checksums hold, and its files have not changed meanwhile.
    /// Call it before giving out a result. A source that reads from another passes it on, and reading may go on after it.
    fn finish(&self) -> Result<()>;

    /// The values, if they are already in memory and need no reading.
    fn resident(&self) -> Option<&Volume> {
        None
    }

    fn access(&self) -> Access {
        Access::WholeSlices
    }

    /// The fewest slices that are worth asking for at once, however large they are.
    fn least_depth(&self) -> usize {
        1
    }
}

/// Cuts a range of slices into slabs of about [`SLAB_BYTES`], and of at least one slice.
pub fn slabs(slices: Range<usize>, slice_bytes: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    slabs_at_least(1, slices, slice_bytes)
}

pub fn slabs_at_least(
    least_depth: usize,
    slices: Range<usize>,
    slice_bytes: usize,
) -> impl Iterator<Item = Range<usize>> + Clone {
    let depth = (SLAB_BYTES / slice_bytes.max(1)).max(least_depth);
    slices.clone().step_by(depth).map(move |start| start..(start + depth).min(slices.end))
}

/// Hands the given frames to `consume` in order, a slab at a time, while another thread reads the next slab.
pub fn for_each_slab(
    source: &dyn Source,
    frames: Range<usize>,
    mut consume: impl FnMut(&mut [u8]) -> Result<()>,
) -> Result<()> {
    let slice_bytes = source.header().slice_bytes();
    let slabs = slabs_at_least(source.least_depth(), 0..source.header().size.z, slice_bytes);
    let capacity = slabs.clone().next().map_or(0, |slab| slab.len() * slice_bytes);
    std::thread::scope(|scope| {
        let (recycle, empty) = mpsc::channel();
        let (deliver, full) = mpsc::channel();
        for _ in 0..2 {
            recycle.send(Buffer::zeroed(capacity)?).ok();
        }
        scope.spawn(move || {
            let requests = frames.flat_map(|frame| slabs.clone().map(move |slab| (frame, slab)));
            for ((frame, slab), mut buffer) in requests.zip(empty) {
                let length = slab.len() * slice_bytes;
                let read = source.read_slices(frame, slab, &mut buffer[..length]);
                let failed = read.is_err();
                if deliver.send(read.map(|()| (buffer, length))).is_err() || failed {
                    break;
                }
            }
        });
        for slab in full {
            let (mut buffer, length) = slab?;
            consume(&mut buffer[..length])?;
            recycle.send(buffer).ok();
        }
        Ok(())
    })
}
