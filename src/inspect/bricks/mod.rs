//! One frame of a volume of any size, of which only what is asked for is read.
//!
//! A brick is a run of texels, one thick both ways. A picture of a large slice needs two rows for each of its own and
//! nothing from the slices beside it, so cubes would fill the cache with values that nobody sees. The bricks that lie
//! together in the file are read together.

mod cache;
#[cfg(test)]
mod tests;
mod texture;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use cache::{Cache, Key, PatchKey};
pub(crate) use texture::BrickedTexture;

use super::HostTexel;
use crate::Result;
use crate::lock::lock;
use crate::volume::{Axis, Block, Buffer, DataType, Header, PerAxis, SLAB_BYTES, Size, Source, TexelIndex, Volume};

/// For each axis, the index of each of a patch's texels in the volume. `None` is beyond it.
pub(crate) type Indices = PerAxis<Vec<Option<usize>>>;

/// Is called before each read of the source, and may stop the work with an error.
pub(crate) type Heed<'a> = &'a dyn Fn() -> Result<()>;

/// The direction and the length of a brick.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Row,
    Column,
    /// For texels that are far apart.
    Stub,
}

impl Shape {
    fn along(self) -> Axis {
        if self == Self::Column { Axis::Y } else { Axis::X }
    }

    /// A power of two.
    fn length(self) -> usize {
        if self == Self::Stub { 16 } else { 512 }
    }

    /// The first texel of the brick that holds this one.
    fn first(self, mut index: TexelIndex) -> TexelIndex {
        index[self.along()] &= !(self.length() - 1);
        index
    }
}

/// A brick that is not in the cache.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Miss {
    /// Those that share it are read at once.
    cell: usize,
    /// Its first texel, in memory order.
    place: usize,
    /// The caller's number for it.
    wanted_as: usize,
}

pub(crate) struct Bricks {
    source: Arc<dyn Source>,
    frame: usize,
    /// Of that frame alone.
    header: Header,
    grain: Size,
    number: u32,
    cache: Arc<Mutex<Cache>>,
}

impl Bricks {
    /// `grain` is a box that costs little more to read than any part of it, such as a chunk or a row.
    pub fn new(source: Arc<dyn Source>, frame: usize, grain: Size, cache_bytes: usize) -> Result<Self> {
        Self::sharing(source, frame, grain, Arc::new(Mutex::new(Cache::new(cache_bytes))))
    }

    /// Another volume in the same cache.
    pub fn beside(&self, source: Arc<dyn Source>, grain: Size) -> Result<Self> {
        Self::sharing(source, self.frame, grain, self.cache.clone())
    }

    fn sharing(source: Arc<dyn Source>, frame: usize, grain: Size, cache: Arc<Mutex<Cache>>) -> Result<Self> {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let mut header = source.header().clone();
        header.keep_frame(frame)?;
        let grain = Size::from_fn(|axis| grain[axis].clamp(1, header.size[axis]));
        Ok(Self { source, frame, header, grain, number: COUNT.fetch_add(1, Ordering::Relaxed), cache })
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn grain(&self) -> Size {
        self.grain
    }

    /// Since the cache was last asked for anything.
    pub fn idle_time(&self) -> Duration {
        lock(&self.cache).last_used.elapsed()
    }

    /// A box of stored values, past the cache.
    pub fn read(&self, block: &Block) -> Result<Volume> {
        let header = self.bare_header(block.size(), self.header.channels);
        let mut values = Buffer::zeroed(header.frame_bytes())?;
        self.source.read_block(self.frame, block, &mut values)?;
        Volume::from_buffer(header, values)
    }

    /// As [`Source::finish`].
    pub fn finish(&self) -> Result<()> {
        self.source.finish()
    }

    /// Describes some of its values, without their geometry.
    pub fn bare_header(&self, size: Size, channels: usize) -> Header {
        let Header { dtype, scale, offset, fill, .. } = self.header;
        Header { channels, scale, offset, fill, ..Header::new(size, dtype) }
    }

    /// A patch has no more channels than a texture.
    fn patch_header(&self, size: Size) -> Header {
        self.bare_header(size, self.header.channels.min(4))
    }

    /// The texel that a place lies in, or `None` outside the volume.
    pub fn host_texel(&self, place: PerAxis<f64>) -> Result<Option<HostTexel>> {
        let Some(index) = HostTexel::index_at(self.header.size, place) else { return Ok(None) };
        Ok(Some(HostTexel::of(&self.header, index, &self.texel(index)?)))
    }

    /// The same, but only if it takes no reading.
    pub fn cached_host_texel(&self, place: PerAxis<f64>) -> Option<HostTexel> {
        let (index, width) = (HostTexel::index_at(self.header.size, place)?, self.header.texel_bytes());
        [Shape::Row, Shape::Column, Shape::Stub].into_iter().find_map(|shape| {
            let brick = lock(&self.cache).get(self.key(shape, index))?;
            let offset = index[shape.along()] % shape.length();
            Some(HostTexel::of(&self.header, index, &brick[offset * width..][..width]))
        })
    }

    fn texel(&self, index: TexelIndex) -> Result<Vec<u8>> {
        let (mut texel, width) = (Vec::new(), self.header.texel_bytes());
        self.visit(Shape::Stub, [(0, index)].into_iter(), None, &|| Ok(()), |_, brick| {
            texel = brick[index.x % Shape::Stub.length() * width..][..width].to_vec();
        })?;
        Ok(texel)
    }

    /// The stored values at every combination of the indices, and zeros beyond the volume.
    pub fn patch(&self, indices: Indices, heed: Heed) -> Result<Volume> {
        self.remembered(indices, None, |indices| self.cut(indices, heed))
    }

    /// Another sampler mostly reads the same texels, and then costs no more than on a small volume.
    fn remembered(
        &self,
        indices: Indices,
        texel: Option<(DataType, usize, [u32; 4])>,
        make: impl FnOnce(&Indices) -> Result<Volume>,
    ) -> Result<Volume> {
        let key = PatchKey { volume: self.number, indices, texel };
        let known = lock(&self.cache).patch(&key);
        known.map_or_else(|| make(&key.indices).inspect(|made| lock(&self.cache).put_patch(key, made.clone())), Ok)
    }

    fn shape_for(&self, indices: &Indices) -> Shape {
        if indices.x.len() > 2 || indices.y.len() <= 2 {
            return Shape::Row;
        }
        // Where each texel of a column is a read of its own, those between the pixels are left out.
        let rows = || indices.y.iter().flatten();
        let span = rows().max().zip(rows().min()).map_or(0, |(last, first)| last - first);
        if self.grain.y == 1 && 2 * rows().count() < span { Shape::Stub } else { Shape::Column }
    }

    fn cut(&self, indices: &Indices, heed: Heed) -> Result<Volume> {
        let size = Size::from_fn(|axis| indices[axis].len());
        let shape = self.shape_for(indices);
        let side = if shape == Shape::Column { Axis::X } else { Axis::Y };
        let (header, along) = (self.patch_header(size), shape.along());
        let strides = PerAxis::new(header.texel_bytes(), header.row_bytes(), header.slice_bytes());
        // For each brick of a line, the offsets of the texels that are taken from it, there and in the patch's line.
        let mut taken = BTreeMap::<usize, Vec<[usize; 2]>>::new();
        for (slot, index) in present(&indices[along]) {
            let offsets = [index % shape.length() * self.header.texel_bytes(), slot * strides[along]];
            taken.entry(index - index % shape.length()).or_default().push(offsets);
        }
        let taken: &Vec<_> = &taken.into_iter().collect();
        let lines = present(&indices.z).flat_map(|deep| present(&indices[side]).map(move |aside| (deep, aside)));
        let wanted = lines.flat_map(|((z_slot, z), (side_slot, aside))| {
            taken.iter().enumerate().map(move |(part, (first, _))| {
                let mut index = TexelIndex::new(0, 0, z);
                (index[along], index[side]) = (*first, aside);
                ((z_slot * size[side] + side_slot) * taken.len() + part, index)
            })
        });
        let mut values = Buffer::zeroed(header.frame_bytes())?;
        let through = [Axis::Z, side].into_iter().find(|&axis| size[axis] <= 2);
        self.visit(shape, wanted, through, heed, |number, brick| {
            let (line, part) = (number / taken.len(), number % taken.len());
            let out = &mut values[line / size[side] * strides.z + line % size[side] * strides[side]..];
            copy_texels(brick, &taken[part].1, strides.x, out);
        })?;
        Volume::from_buffer(header, values)
    }

    /// A patch whose texels each come from anywhere, or are zeros.
    pub fn pick(&self, size: Size, source_of: impl Fn(TexelIndex) -> Option<TexelIndex>, heed: Heed) -> Result<Volume> {
        let (header, length) = (self.patch_header(size), Shape::Stub.length());
        let (mut values, width) = (Buffer::zeroed(header.frame_bytes())?, header.texel_bytes());
        let wanted = texels_of(size).enumerate().filter_map(|(slot, own)| {
            let index = source_of(own)?;
            Some((slot * length + index.x % length, index))
        });
        self.visit(Shape::Stub, wanted, None, heed, |number, brick| {
            let offsets = [number % length * self.header.texel_bytes(), number / length * width];
            copy_texels(brick, &[offsets], width, &mut values);
        })?;
        Volume::from_buffer(header, values)
    }

    fn key(&self, shape: Shape, index: TexelIndex) -> Key {
        let (TexelIndex { x, y, z }, size) = (shape.first(index), self.header.size);
        (self.number, shape as u32, (z * size.y + y) * size.x + x)
    }

    /// Hands over the brick that holds each numbered texel, in any order. That they all fit the cache is not needed.
    /// The next request is likely to be the same, moved `through`.
    fn visit(
        &self,
        shape: Shape,
        mut wanted: impl Iterator<Item = (usize, TexelIndex)>,
        through: Option<Axis>,
        heed: Heed,
        mut take: impl FnMut(usize, &[u8]),
    ) -> Result<()> {
        const WHILE_LOCKED: usize = 1024;
        let (size, cell, width) = (self.header.size, self.cell(shape), self.header.texel_bytes());
        let (mut misses, mut last) = (Vec::new(), None::<(Key, Option<(Arc<[u8]>, usize)>)>);
        while let Some(next) = wanted.next() {
            let mut cache = lock(&self.cache);
            cache.last_used = Instant::now();
            for (wanted_as, index) in [next].into_iter().chain(wanted.by_ref().take(WHILE_LOCKED)) {
                let (key, first) = (self.key(shape, index), shape.first(index));
                if last.as_ref().is_none_or(|(own, _)| *own != key) {
                    let found = cache.get(key).map(|brick| (brick, 0)).or_else(|| {
                        let row = (shape == Shape::Stub).then(|| cache.get(self.key(Shape::Row, index)))??;
                        Some((row, first.x % Shape::Row.length() * width))
                    });
                    last = Some((key, found));
                }
                if let Some((_, Some((brick, start)))) = &last {
                    take(wanted_as, &brick[*start..]);
                } else {
                    let [x, y, z] = Axis::ALL.map(|axis| first[axis] / cell[axis]);
                    misses.push(Miss { cell: (z * size.y + y) * size.x + x, place: key.2, wanted_as });
                }
            }
        }
        if misses.is_empty() {
            return Ok(());
        }
        misses.sort_unstable();
        self.read_misses(shape, &misses, through, heed, take)
    }

    fn cell(&self, shape: Shape) -> Size {
        Size::from_fn(|axis| {
            let least = match shape {
                Shape::Row | Shape::Column if axis == shape.along() => 4096,
                // Small chunks are decoded several at a time.
                _ if self.grain[axis] > 1 => 64,
                _ => 1,
            };
            usize::next_multiple_of(least, self.grain[axis])
        })
    }

    fn read_misses(
        &self,
        shape: Shape,
        misses: &[Miss],
        through: Option<Axis>,
        heed: Heed,
        mut take: impl FnMut(usize, &[u8]),
    ) -> Result<()> {
        const AHEAD: usize = 4;
        let (size, width, along) = (self.header.size, self.header.texel_bytes(), shape.along());
        let mut reads = Vec::new();
        misses.chunk_by(|a, b| a.cell == b.cell).for_each(|misses| self.plan_reads(shape, misses, &mut reads));
        let widened = |block: &Block| {
            Block::from_fn(|axis| match &block[axis] {
                range if through == Some(axis) && self.grain[axis] >= AHEAD => {
                    range.start / AHEAD * AHEAD..range.end.next_multiple_of(AHEAD).min(size[axis])
                }
                range => range.clone(),
            })
        };
        // What is decoded anyway is kept too, unless it would push out what is in use.
        let bytes: usize = reads.iter().map(|(block, _)| widened(block).size().count() * width).sum();
        let keeps_all = shape != Shape::Stub && bytes <= lock(&self.cache).budget / 8;
        let mut scratch = Vec::<u64>::new();
        for (block, misses) in reads {
            heed()?;
            let block = if keeps_all { widened(&block) } else { block };
            let (held, start) = (block.size(), TexelIndex::from_fn(|axis| block[axis].start));
            scratch.resize(scratch.len().max((held.count() * width).div_ceil(8)), 0);
            let values = &mut bytemuck::cast_slice_mut(&mut scratch)[..held.count() * width];
            self.source.read_block(self.frame, &block, values)?;
            let mut cache = lock(&self.cache);
            cache.last_used = Instant::now();
            let mut keep = |first: TexelIndex| {
                let from = &values
                    [(((first.z - start.z) * held.y + first.y - start.y) * held.x + first.x - start.x) * width..];
                let count = shape.length().min(size[along] - first[along]);
                let brick: Arc<[u8]> = match shape {
                    Shape::Column => {
                        let mut column = Vec::with_capacity(count * width);
                        from.chunks(held.x * width).take(count).for_each(|row| column.extend_from_slice(&row[..width]));
                        column.into()
                    }
                    _ => from[..count * width].into(),
                };
                cache.put(self.key(shape, first), brick.clone());
                brick
            };
            if keeps_all {
                let mut counts = held;
                counts[along] = held[along].div_ceil(shape.length());
                for mut step in texels_of(counts) {
                    step[along] *= shape.length();
                    keep(TexelIndex::from_fn(|axis| start[axis] + step[axis]));
                }
            }
            for alike in misses.chunk_by(|a, b| a.place == b.place) {
                let brick = keep(size.texel_at(alike[0].place));
                alike.iter().for_each(|miss| take(miss.wanted_as, &brick));
            }
        }
        Ok(())
    }

    /// Adds the box around some bricks, or several boxes if it is large.
    fn plan_reads<'a>(&self, shape: Shape, misses: &'a [Miss], reads: &mut Vec<(Block, &'a [Miss])>) {
        let size = self.header.size;
        let mut block = Block::from_fn(|axis| size[axis]..0);
        for first in misses.chunk_by(|a, b| a.place == b.place).map(|alike| size.texel_at(alike[0].place)) {
            for axis in Axis::ALL {
                let end = first[axis] + if axis == shape.along() { shape.length() } else { 1 };
                block[axis] = block[axis].start.min(first[axis])..block[axis].end.max(end.min(size[axis]));
            }
        }
        let is_large = block.size().count().saturating_mul(self.header.texel_bytes()) > SLAB_BYTES;
        if is_large && misses[0].place != misses[misses.len() - 1].place {
            misses.chunks(misses.len().div_ceil(2)).for_each(|half| self.plan_reads(shape, half, reads));
        } else {
            reads.push((block, misses));
        }
    }
}

/// The indices that are within the volume, each after its own place in the list.
fn present(indices: &[Option<usize>]) -> impl Iterator<Item = (usize, usize)> {
    indices.iter().enumerate().filter_map(|(slot, index)| Some((slot, (*index)?)))
}

/// In memory order.
fn texels_of(size: Size) -> impl Iterator<Item = TexelIndex> {
    (0..size.z).flat_map(move |z| (0..size.y).flat_map(move |y| (0..size.x).map(move |x| TexelIndex::new(x, y, z))))
}

/// Copies `width` bytes from each first offset to each second.
fn copy_texels(from: &[u8], offsets: &[[usize; 2]], width: usize, to: &mut [u8]) {
    #[inline(always)]
    fn copy(from: &[u8], offsets: &[[usize; 2]], width: usize, to: &mut [u8]) {
        for &[there, here] in offsets {
            to[here..here + width].copy_from_slice(&from[there..there + width]);
        }
    }
    // A width that the compiler knows needs no call for each texel.
    match width {
        1 => copy(from, offsets, 1, to),
        2 => copy(from, offsets, 2, to),
        4 => copy(from, offsets, 4, to),
        _ => copy(from, offsets, width, to),
    }
}
