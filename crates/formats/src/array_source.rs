//! Turns an n-dimensional array, with its dimensions in any order, into a [`Source`].

use std::ops::Range;
use std::sync::Arc;

use super::array::{Array, Layout, Role};
use super::bytes::{Bytes, Endian};
use super::dense::Dense;
use super::restack::Restack;
use crate::error::Result;
use crate::volume::{Access, Block, Buffer, Header, SLAB_BYTES, Source, scatter, slabs};

pub struct ArraySource {
    header: Header,
    layout: Layout,
    array: Box<dyn Array>,
    restack: Option<Restack>,
}

impl ArraySource {
    /// `header` has the size that `layout` gives.
    pub fn new(header: Header, layout: Layout, array: impl Array + 'static) -> Result<Self> {
        header.check_read()?;
        Ok(Self::unchecked(header, layout, array))
    }

    pub(super) fn unchecked(header: Header, layout: Layout, array: impl Array + 'static) -> Self {
        let restack = Restack::of(&layout, &header).filter(|_| array.access() != Access::Memory);
        Self { header, layout, array: Box::new(array), restack }
    }

    /// Values that lie one after another in `bytes`, from `offset`.
    pub fn dense(header: Header, layout: Layout, bytes: Arc<dyn Bytes>, offset: u64, endian: Endian) -> Result<Self> {
        header.check_read()?;
        bytes.require(offset.saturating_add(header.total_bytes()))?;
        let array = Dense { bytes, offset, endian, width: header.dtype.bytes(), shape: layout.shape() };
        Self::new(header, layout, array)
    }

    pub fn into_array(self) -> Box<dyn Array> {
        self.array
    }

    /// The array's ranges for a block, and the length and output stride of each that has more than one step.
    /// Several frames are all those that the innermost frame dimensions count.
    fn locate(&self, frames: &Range<usize>, block: &Block) -> (Vec<Range<usize>>, Vec<(usize, usize)>) {
        let (size, channels) = (block.size(), self.header.channels);
        let place = |(d, &(role, length)): (usize, &(Role, usize))| match role {
            Role::Frame => {
                let step = self.layout.length(role, d + 1);
                let index = frames.start / step % length;
                (if step < frames.len() { 0..length } else { index..index + 1 }, step * size.count() * channels)
            }
            Role::Z => (block.z.clone(), size.y * size.x * channels),
            Role::Y => (block.y.clone(), size.x * channels),
            Role::X => (block.x.clone(), channels),
            Role::Channel | Role::Unused => (0..length, self.layout.length(role, d + 1)),
        };
        let places = self.layout.0.iter().enumerate().map(place);
        let walk = places.clone().map(|(range, stride)| (range.len(), stride)).filter(|&(length, _)| length > 1);
        (places.map(|(range, _)| range).collect(), walk.collect())
    }

    fn read_frames(&self, frames: Range<usize>, block: &Block, out: &mut [u8]) -> Result<()> {
        let (ranges, walk) = self.locate(&frames, block);
        if walk.is_sorted_by(|outer, inner| outer.1 > inner.1) {
            return self.array.read_box(&ranges, out);
        }
        // Cutting the slowest axis of the array keeps its reads in order.
        let is_cut = |d: &usize| self.layout.0[*d].0.axis().is_some() && ranges[*d].len() > 1;
        let cut = (0..ranges.len()).find(is_cut).or(ranges.iter().position(|range| range.len() > 1)).unwrap_or(0);
        let walked = ranges[..cut].iter().filter(|range| range.len() > 1).count();
        let (width, step_bytes) = (self.header.dtype.bytes(), out.len() / ranges[cut].len());
        let mut stored = Buffer::zeroed(out.len().min(SLAB_BYTES.max(step_bytes)))?;
        let (mut part, mut walk) = (ranges.clone(), walk);
        for slab in slabs(ranges[cut].clone(), step_bytes) {
            let (stored, start) = (&mut stored[..slab.len() * step_bytes], slab.start - ranges[cut].start);
            (walk[walked].0, part[cut]) = (slab.len(), slab);
            self.array.read_box(&part, stored)?;
            scatter(stored, &walk, width, &mut out[start * walk[walked].1 * width..]);
        }
        Ok(())
    }

    fn read(&self, frame: usize, block: &Block, has_sequel: bool, out: &mut [u8]) -> Result<()> {
        let read = |frames, block: &Block, out: &mut [u8]| self.read_frames(frames, block, out);
        match &self.restack {
            Some(restack) if restack.try_read(&read, frame, block, has_sequel, out)? => Ok(()),
            _ => read(frame..frame + 1, block, out),
        }
    }

    #[cfg(test)]
    pub fn in_tiles_of(self, bytes: usize) -> Self {
        Self { restack: Restack::in_tiles_of(bytes, &self.layout, &self.header), ..self }
    }
}

impl Source for ArraySource {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read_slices(&self, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        let has_sequel = slices.start == 0 && slices.end < self.header.size.z;
        self.read(frame, &Block { z: slices, ..Block::whole(self.header.size) }, has_sequel, out)
    }

    fn read_block(&self, frame: usize, block: &Block, out: &mut [u8]) -> Result<()> {
        self.read(frame, block, false, out)
    }

    fn access(&self) -> Access {
        if self.restack.is_some() { Access::Decoded } else { self.array.access() }
    }

    fn finish(&self) -> Result<()> {
        self.array.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::volume::DataType;

    #[test]
    fn every_order_of_dimensions_reads_the_same_texels() {
        let length = |letter| "cxyzt".find(letter).unwrap() + 2;
        for order in ["tzyxc", "ctzyx", "tczyx", "zyxtc", "xyzct", "ztcyx"] {
            let shape: Vec<usize> = order.chars().map(length).collect();
            let stored: Vec<u8> = (0..720u16).flat_map(u16::to_be_bytes).collect();
            let layout = Layout::of_bare_array(&shape, Some(&order.parse().unwrap()), &mut Vec::new()).unwrap();
            let header = layout.header(DataType::U16);
            let source = ArraySource::dense(header, layout, Arc::new(stored), 0, Endian::Big).unwrap();
            let mut read = [0u16; 2 * 4 * 3 * 2];
            source.read_slices(4, 1..3, bytemuck::cast_slice_mut(&mut read)).unwrap();
            for (i, &value) in read.iter().enumerate() {
                let index = |letter| [i % 2, i / 2 % 3, i / 6 % 4, 1 + i / 24, 4][length(letter) - 2];
                let expected = order.chars().fold(0, |sum, letter| sum * length(letter) + index(letter));
                assert_eq!(usize::from(value), expected, "{order}");
            }
        }
    }
}
