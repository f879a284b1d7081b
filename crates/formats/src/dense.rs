//! An array whose values lie one after another, row-major.

use std::ops::Range;
use std::sync::Arc;

use super::array::Array;
use super::bytes::{Bytes, Endian};
use crate::error::Result;
use crate::volume::Access;

/// Reading past a gap of up to this many bytes is cheaper than another call.
const SMALL_GAP: usize = 1 << 12;
/// The most that is read at once, gaps included.
const PIECE_BYTES: usize = 1 << 18;

pub(super) struct Dense {
    pub bytes: Arc<dyn Bytes>,
    pub offset: u64,
    pub endian: Endian,
    pub width: usize,
    pub shape: Vec<usize>,
}

impl Dense {
    fn read_part(&self, offset: u64, shape: &[usize], ranges: &[Range<usize>], out: &mut [u8]) -> Result<()> {
        let Some(outer) = ranges.first() else { return self.bytes.read_at(offset, out) };
        let step = shape[1..].iter().product::<usize>() * self.width;
        let offset = offset + (outer.start * step) as u64;
        let part = out.len() / outer.len();
        if part == step {
            return self.bytes.read_at(offset, out);
        }
        if step - part > SMALL_GAP || step > PIECE_BYTES {
            let mut parts = out.chunks_exact_mut(part).enumerate();
            return parts
                .try_for_each(|(i, out)| self.read_part(offset + (i * step) as u64, &shape[1..], &ranges[1..], out));
        }
        let together = PIECE_BYTES / step;
        let mut blocks = Vec::new();
        for (i, out) in out.chunks_mut(together * part).enumerate() {
            blocks.resize(out.len() / part * step, 0);
            self.bytes.read_at(offset + (i * together * step) as u64, &mut blocks)?;
            for (block, out) in blocks.chunks_exact(step).zip(out.chunks_exact_mut(part)) {
                crop(block, &shape[1..], &ranges[1..], out);
            }
        }
        Ok(())
    }
}

/// Copies a box out of a row-major block in memory.
pub(super) fn crop(block: &[u8], shape: &[usize], ranges: &[Range<usize>], out: &mut [u8]) {
    let Some(outer) = ranges.first() else { return out.copy_from_slice(block) };
    let (step, part) = (block.len() / shape[0], out.len() / outer.len());
    let kept = &block[outer.start * step..outer.end * step];
    if part == step {
        return out.copy_from_slice(kept);
    }
    for (block, out) in kept.chunks_exact(step).zip(out.chunks_exact_mut(part)) {
        crop(block, &shape[1..], &ranges[1..], out);
    }
}

impl Array for Dense {
    fn read_box(&self, ranges: &[Range<usize>], out: &mut [u8]) -> Result<()> {
        self.read_part(self.offset, &self.shape, ranges, out)?;
        self.endian.convert(out, self.width);
        let reached_the_end = ranges.iter().zip(&self.shape).all(|(range, &length)| range.end == length);
        if reached_the_end { self.bytes.verify() } else { Ok(()) }
    }

    fn access(&self) -> Access {
        if self.bytes.is_plain() { Access::Plain } else { Access::Decoded }
    }

    fn finish(&self) -> Result<()> {
        self.bytes.verify()
    }
}
