//! The caller's arrays, with any strides, on the host or on a card.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use crate::volume::{Access, Axis, Block, DataType, Header, Lender, PerAxis, Size, Source, Volume};
use crate::{Error, Result};

/// Where each of a source's texels is in an array, along each axis, if it is there.
pub(super) type Places = PerAxis<Vec<Option<usize>>>;

/// Any number that count frames, then z, y, x and the channel.
#[derive(Clone, Debug)]
pub struct Dimensions {
    pub dtype: DataType,
    pub shape: Vec<usize>,
    /// In bytes.
    pub strides: Vec<isize>,
}

impl Dimensions {
    fn last_four<T: Copy>(all: &[T]) -> [T; 4] {
        *all.last_chunk().expect("the package adds the axes that an array lacks")
    }

    pub(super) fn size(&self) -> Size {
        let [z, y, x, _] = Self::last_four(&self.shape);
        Size::new(x, y, z)
    }

    pub(super) fn channels(&self) -> usize {
        Self::last_four(&self.shape)[3]
    }

    /// Along each axis, and from one channel to the next.
    pub(super) fn steps(&self) -> (PerAxis<isize>, isize) {
        let [z, y, x, channel] = Self::last_four(&self.strides);
        (PerAxis::new(x, y, z), channel)
    }

    /// How far each frame's first value is from the array's.
    pub(super) fn frames(&self) -> impl ExactSizeIterator<Item = isize> {
        let leading = &self.shape[..self.shape.len() - 4];
        (0..leading.iter().product()).map(move |frame: usize| {
            let outwards = leading.iter().zip(&self.strides).rev();
            outwards.fold((frame, 0), |(rest, sum), (n, stride)| (rest / n, sum + (rest % n) as isize * stride)).1
        })
    }

    fn has_dense_frames(&self) -> bool {
        let mut dense = self.dtype.bytes();
        self.shape.iter().zip(&self.strides).rev().take(4).all(|(&length, &stride)| {
            let fits = length == 1 || stride == dense as isize;
            dense *= length;
            fits
        })
    }

    pub(super) fn expect(&self, dtype: DataType, size: Size, channels: usize) -> Result<()> {
        let cause = || format!("an array is {self:?}, where {size} texels of {channels} {dtype} were planned");
        let is_as_planned = (self.dtype, self.size(), self.channels()) == (dtype, size, channels);
        is_as_planned.then_some(()).ok_or_else(|| Error::Internal { cause: cause() })
    }
}

#[derive(Clone, Debug)]
pub struct HostArray {
    pub dimensions: Dimensions,
    /// From its lowest address to its highest.
    pub memory: Arc<dyn Lender>,
    /// Where in that its first value is.
    pub first: usize,
}

impl HostArray {
    /// The frame at this distance, as the source that `header` describes. A whole, dense one is not copied.
    pub(super) fn frame(&self, distance: isize, header: &Header, places: &Arc<Places>) -> Result<Arc<dyn Source>> {
        let first = self.first.wrapping_add_signed(distance);
        let is_aligned = self.memory.bytes()[first..].as_ptr().addr().is_multiple_of(header.dtype.bytes());
        if is_aligned && self.dimensions.has_dense_frames() && self.dimensions.size() == header.size {
            let bytes = first..first + header.frame_bytes();
            return Ok(Arc::new(Volume::borrowing(header.clone(), self.memory.clone(), bytes)?));
        }
        Ok(Arc::new(Scattered {
            array: Self { first, ..self.clone() },
            header: header.clone(),
            places: places.clone(),
        }))
    }

    /// The first frame. A dense one is borrowed.
    pub(super) fn to_volume(&self) -> Result<Volume> {
        let Dimensions { dtype, .. } = self.dimensions;
        let header = Header { channels: self.dimensions.channels(), ..Header::new(self.dimensions.size(), dtype) };
        header.check()?;
        let source = self.frame(0, &header, &Arc::new(places_of(header.size, None)))?;
        Volume::read(&*source, 0)
    }
}

/// For an array that holds these runs of texels end to end, or else all of them.
pub(super) fn places_of(size: Size, held: Option<&PerAxis<Vec<Range<usize>>>>) -> Places {
    PerAxis::from_fn(|axis: Axis| {
        let Some(held) = held else { return (0..size[axis]).map(Some).collect() };
        let mut places = vec![None; size[axis]];
        held[axis].iter().cloned().flatten().enumerate().for_each(|(place, index)| places[index] = Some(place));
        places
    })
}

struct Scattered {
    array: HostArray,
    header: Header,
    places: Arc<Places>,
}

impl Source for Scattered {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read_slices(&self, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        self.read_block(frame, &Block { z: slices, ..Block::whole(self.header.size) }, out)
    }

    /// A box may reach over texels that are not held, between those that wrap. No sample reads them.
    fn read_block(&self, _: usize, block: &Block, out: &mut [u8]) -> Result<()> {
        let (bytes, (steps, channel_step)) = (self.array.memory.bytes(), self.array.dimensions.steps());
        let (width, texel) = (self.header.dtype.bytes(), self.header.texel_bytes());
        let columns = &self.places.x[block.x.clone()];
        let is_packed = steps.x == texel as isize && (width == texel || channel_step == width as isize);
        let runs: Vec<_> = columns.chunk_by(|a, b| a.map(|x| x + 1) == *b).collect();
        out.par_chunks_exact_mut(columns.len() * texel).enumerate().for_each(|(row, mut out)| {
            let (y, z) = (block.y.start + row % block.y.len(), block.z.start + row / block.y.len());
            let (Some(y), Some(z)) = (self.places.y[y], self.places.z[z]) else { return };
            let start = self.array.first as isize + y as isize * steps.y + z as isize * steps.z;
            for run in &runs {
                let part;
                (part, out) = std::mem::take(&mut out).split_at_mut(run.len() * texel);
                let Some(start) = run[0].map(|x| start + x as isize * steps.x) else { continue };
                match width {
                    _ if is_packed => part.copy_from_slice(&bytes[start as usize..][..part.len()]),
                    1 => pick::<1>(bytes, start, [steps.x, channel_step], texel, part),
                    2 => pick::<2>(bytes, start, [steps.x, channel_step], texel, part),
                    4 => pick::<4>(bytes, start, [steps.x, channel_step], texel, part),
                    _ => pick::<8>(bytes, start, [steps.x, channel_step], texel, part),
                }
            }
        });
        Ok(())
    }

    fn access(&self) -> Access {
        Access::Memory
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

fn pick<const WIDTH: usize>(
    bytes: &[u8],
    start: isize,
    [step, channel_step]: [isize; 2],
    texel: usize,
    out: &mut [u8],
) {
    for (x, out) in (0..).zip(out.chunks_exact_mut(texel)) {
        for (channel, out) in (0..).zip(out.as_chunks_mut::<WIDTH>().0) {
            out.copy_from_slice(&bytes[(start + x * step + channel * channel_step) as usize..][..WIDTH]);
        }
    }
}

#[derive(Clone, Debug)]
pub struct CardArray {
    pub dimensions: Dimensions,
    /// Of its first value.
    pub address: u64,
    pub card: usize,
}
