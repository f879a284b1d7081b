//! Turns an n-dimensional array, with its dimensions in any order, into a [`Source`].

use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

use super::bytes::{Bytes, Endian};
use crate::error::{Error, Result};
use crate::setting::AXES;
use crate::volume::{Axis, Block, Buffer, DataType, Header, SLAB_BYTES, Size, Source, slabs};

/// A row-major array that can be read in boxes.
pub trait Array: Send + Sync {
    /// Fills `out` with the box that has one range for each dimension, row-major, in the machine's byte order.
    fn read_box(&self, ranges: &[Range<usize>], out: &mut [u8]) -> Result<()>;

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
}

impl ArraySource {
    /// `header` has the size that `layout` gives.
    pub fn new(header: Header, layout: Layout, array: impl Array + 'static) -> Result<Self> {
        header.check_read()?;
        Ok(Self { header, layout, array: Box::new(array) })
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
    fn locate(&self, frame: usize, block: &Block) -> (Vec<Range<usize>>, Vec<(usize, usize)>) {
        let (size, channels) = (block.size(), self.header.channels);
        let place = |(d, &(role, length)): (usize, &(Role, usize))| match role {
            Role::Frame => {
                let index = frame / self.layout.length(role, d + 1) % length;
                (index..index + 1, 0)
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
}

impl Source for ArraySource {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read_slices(&self, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        self.read_block(frame, &Block { z: slices, ..Block::whole(self.header.size) }, out)
    }

    fn read_block(&self, frame: usize, block: &Block, out: &mut [u8]) -> Result<()> {
        let (ranges, walk) = self.locate(frame, block);
        if walk.is_sorted_by(|outer, inner| outer.1 > inner.1) {
            return self.array.read_box(&ranges, out);
        }
        let slice_bytes = out.len() / block.z.len();
        let mut stored = Buffer::zeroed(out.len().min(SLAB_BYTES.max(slice_bytes)))?;
        for slab in slabs(block.z.clone(), slice_bytes) {
            let out = &mut out[(slab.start - block.z.start) * slice_bytes..][..slab.len() * slice_bytes];
            let (ranges, walk) = self.locate(frame, &Block { z: slab, ..block.clone() });
            self.array.read_box(&ranges, &mut stored[..out.len()])?;
            scatter(&stored[..out.len()], &walk, self.header.dtype.bytes(), out);
        }
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        self.array.finish()
    }
}

/// Copies row-major values of `width` bytes to where each dimension's `(length, stride)` puts them in `out`.
pub fn scatter(values: &[u8], dimensions: &[(usize, usize)], width: usize, out: &mut [u8]) {
    fn place<T: Copy>(values: &[T], dimensions: &[(usize, usize)], out: &mut [T]) {
        match *dimensions {
            [] => out[0] = values[0],
            [(_, stride)] => out.iter_mut().step_by(stride).zip(values).for_each(|(out, value)| *out = *value),
            [(length, stride), ref inner @ ..] => {
                for (i, part) in values.chunks_exact(values.len() / length).enumerate() {
                    place(part, inner, &mut out[i * stride..]);
                }
            }
        }
    }
    match width {
        1 => place(values, dimensions, out),
        2 => place(values.as_chunks::<2>().0, dimensions, out.as_chunks_mut().0),
        4 => place(values.as_chunks::<4>().0, dimensions, out.as_chunks_mut().0),
        _ => place(values.as_chunks::<8>().0, dimensions, out.as_chunks_mut().0),
    }
}

struct Dense {
    bytes: Arc<dyn Bytes>,
    offset: u64,
    endian: Endian,
    width: usize,
    shape: Vec<usize>,
}

impl Dense {
    /// Below this many bytes, reading past the gaps in a block is cheaper than one call for each run in it.
    const SMALL_BLOCK: usize = 1 << 18;

    fn read_part(&self, offset: u64, shape: &[usize], ranges: &[Range<usize>], out: &mut [u8]) -> Result<()> {
        let Some(outer) = ranges.first() else { return self.bytes.read_at(offset, out) };
        let step = shape[1..].iter().product::<usize>() * self.width;
        let offset = offset + (outer.start * step) as u64;
        let part = out.len() / outer.len();
        if part == step {
            return self.bytes.read_at(offset, out);
        }
        if step > Self::SMALL_BLOCK {
            let mut parts = out.chunks_exact_mut(part).enumerate();
            return parts
                .try_for_each(|(i, out)| self.read_part(offset + (i * step) as u64, &shape[1..], &ranges[1..], out));
        }
        let together = Self::SMALL_BLOCK / step;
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
fn crop(block: &[u8], shape: &[usize], ranges: &[Range<usize>], out: &mut [u8]) {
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

    fn finish(&self) -> Result<()> {
        self.bytes.verify()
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
