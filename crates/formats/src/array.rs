//! Turns an n-dimensional array, with its dimensions in any order, into a [`Source`].

use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

use super::bytes::{Bytes, Endian};
use super::dense::Dense;
use super::restack::Restack;
use crate::error::{Error, Result};
use crate::setting::AXES;
use crate::volume::{Access, Axis, Block, Buffer, DataType, Header, SLAB_BYTES, Size, Source, scatter, slabs};

/// A row-major array that can be read in boxes.
pub trait Array: Send + Sync {
    /// Fills `out` with the box that has one range for each dimension, row-major, in the machine's byte order.
    fn read_box(&self, ranges: &[Range<usize>], out: &mut [u8]) -> Result<()>;

    fn access(&self) -> Access {
        Access::Decoded
    }

    /// As [`Source::finish`].
    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

/// What one dimension of an array is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Frame,
    Z,
    Y,
    X,
    Channel,
    /// A dimension of length 1 that means nothing.
    Unused,
}

impl Role {
    pub fn axis(self) -> Option<Axis> {
        Axis::ALL.into_iter().find(|&axis| [Self::X, Self::Y, Self::Z][axis as usize] == self)
    }
}

const LETTERS: [(char, Role); 5] =
    [('t', Role::Frame), ('z', Role::Z), ('y', Role::Y), ('x', Role::X), ('c', Role::Channel)];

/// What a bare array's dimensions are, slowest in the file first. Parse it from letters such as `tzyxc`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AxisOrder(pub(crate) Vec<Role>);

impl FromStr for AxisOrder {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut roles = Vec::new();
        for letter in text.trim().to_lowercase().chars() {
            match LETTERS.iter().find(|(known, role)| *known == letter && !roles.contains(role)) {
                Some(&(_, role)) => roles.push(role),
                None => {
                    let fix = "Use each of t, z, y, x and c at most once, slowest first, as in zyxc";
                    return Err(Error::invalid(format!("{text:?} is not an order of axes"), fix));
                }
            }
        }
        Ok(Self(roles))
    }
}

impl std::fmt::Display for AxisOrder {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let letter = |role: &Role| LETTERS.iter().find(|(_, own)| own == role).map(|(letter, _)| letter);
        f.pad(&self.0.iter().filter_map(letter).collect::<String>())
    }
}

/// An array's dimensions, slowest first. Several may be frames, or channels, which then count in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout(pub Vec<(Role, usize)>);

impl Layout {
    /// The usual order: frame, z, y, x, channel.
    pub fn interleaved(header: &Header) -> Self {
        let Size { x, y, z } = header.size;
        Self(LETTERS.iter().map(|&(_, role)| role).zip([header.frames, z, y, x, header.channels]).collect())
    }

    /// The roles under which the values come in the array's own order.
    pub fn in_order(shape: &[usize]) -> Self {
        let roles = [Role::X, Role::Y, Role::Z].into_iter().chain(std::iter::repeat(Role::Frame));
        let mut dimensions: Vec<_> = roles.zip(shape.iter().rev().copied()).collect();
        dimensions.reverse();
        Self(dimensions)
    }

    /// Names the dimensions of an array that does not name its own. A guess is added to `notes`.
    pub fn of_bare_array(shape: &[usize], order: Option<&AxisOrder>, notes: &mut Vec<String>) -> Result<Self> {
        use Role::*;
        let padding = shape.iter().take(shape.len().saturating_sub(5)).take_while(|&&length| length == 1).count();
        let roles = match (order, &shape[padding..]) {
            (Some(AxisOrder(roles)), _) if roles.len() == shape.len() => {
                return Ok(Self(roles.iter().copied().zip(shape.iter().copied()).collect()));
            }
            (Some(AxisOrder(roles)), _) => {
                let cause = format!("{AXES} names {} dimensions, but the array's shape is {shape:?}", roles.len());
                return Err(Error::invalid(cause, "Give one letter for each dimension, slowest first"));
            }
            (None, [] | [_] | [_, _] | [_, _, _]) => &[Z, Y, X][3 - shape.len()..],
            (None, [_, _, _, ..=4]) => &[Z, Y, X, Channel],
            (None, [_, _, _, _]) => &[Frame, Z, Y, X],
            (None, [_, _, _, _, _]) => &[Frame, Z, Y, X, Channel],
            (None, _) => {
                return Err(Error::unsupported(format!("an array of shape {shape:?}"), "Save at most 5 dimensions"));
            }
        };
        if roles.len() > 3 {
            let letters = AxisOrder(roles.to_vec());
            notes.push(format!("the shape {shape:?} is taken as {letters}; {AXES} says otherwise"));
        }
        let roles = std::iter::repeat_n(Unused, padding).chain(roles.iter().copied());
        Ok(Self(roles.zip(shape.iter().copied()).collect()))
    }

    pub fn shape(&self) -> Vec<usize> {
        self.0.iter().map(|&(_, length)| length).collect()
    }

    /// The number of steps in the dimensions with this role, from the `first` dimension on.
    fn length(&self, wanted: Role, first: usize) -> usize {
        self.0[first..]
            .iter()
            .filter(|(role, _)| *role == wanted)
            .fold(1, |all, &(_, length)| all.saturating_mul(length))
    }

    /// A header with this size, and with nothing else known.
    pub fn header(&self, dtype: DataType) -> Header {
        let length = |wanted| self.length(wanted, 0);
        let size = Size::new(length(Role::X), length(Role::Y), length(Role::Z));
        Header { channels: length(Role::Channel), frames: length(Role::Frame), ..Header::new(size, dtype) }
    }
}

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

    #[test]
    fn a_short_last_dimension_of_four_is_the_channel() {
        let header =
            |shape: &[usize]| Layout::of_bare_array(shape, None, &mut Vec::new()).unwrap().header(DataType::U8);
        assert_eq!((header(&[7, 6, 5, 4]).size, header(&[7, 6, 5, 4]).channels), (Size::new(5, 6, 7), 4));
        assert_eq!((header(&[8, 7, 6, 5]).size, header(&[8, 7, 6, 5]).frames), (Size::new(5, 6, 7), 8));
        assert_eq!(header(&[6, 5]).size, Size::new(5, 6, 1));
    }
}
