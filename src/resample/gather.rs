//! Cuts a brick out of a source. Beyond the volume it holds what the address mode puts there, so whatever samples the
//! brick needs no addressing, and gets the same taps as from the whole volume.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::Progress;
use crate::Result;
use crate::backend::Engine;
use crate::texture::AddressMode;
use crate::volume::{Axis, Block, Buffer, PerAxis, Pool, SLAB_BYTES, Size, Source, Volume, slabs};

/// A box of source indices, which may reach beyond the volume.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Span {
    pub start: PerAxis<i64>,
    pub size: Size,
}

impl Span {
    pub fn whole(size: Size) -> Self {
        Self { start: PerAxis::default(), size }
    }

    pub fn is_within(&self, size: Size) -> bool {
        Axis::ALL.iter().all(|&axis| self.start[axis] >= 0 && self.start[axis] as usize + self.size[axis] <= size[axis])
    }

    /// The source index of each of its texels on one axis.
    pub fn indices(&self, axis: Axis, address: AddressMode, length: usize) -> Indices {
        (0..self.size[axis] as i64).map(|i| address.resolve(self.start[axis] + i, length)).collect()
    }

    /// From the first and last index on each axis.
    pub fn from_fn(ends: impl Fn(Axis) -> [i64; 2]) -> Self {
        let ends = PerAxis::from_fn(ends);
        Self {
            start: PerAxis::from_fn(|axis| ends[axis][0]),
            size: Size::from_fn(|axis| (ends[axis][1] - ends[axis][0] + 1) as usize),
        }
    }
}

/// One array to make from the stored values.
pub(super) struct Field<'a> {
    /// The border texel, which also gives the length of a texel.
    pub border: Vec<u8>,
    /// From a run of stored texels to as many of this field's.
    pub convert: Box<Conversion<'a>>,
}

type Conversion<'a> = dyn Fn(&[u8], &mut [u8]) + Sync + 'a;

/// Where a brick comes from.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pub source: &'a Arc<dyn Source>,
    pub frame: usize,
    pub progress: &'a Progress,
    pub spares: &'a Spares,
}

/// The memory of earlier bricks, of what was read for them, and of their samples.
#[derive(Clone, Default)]
pub(super) struct Spares {
    bricks: Pool,
    reads: Pool,
    /// On their way to the encoder.
    pub scratch: Pool,
    /// On their way into whole slices.
    pub samples: Pool,
}

impl<'a> Origin<'a> {
    /// The source itself, if it is in memory and can serve as the brick. A card is not sent much more than it needs.
    pub fn as_brick(&self, span: &Span, engine: &Engine) -> Option<&'a Volume> {
        let size = self.source.header().size;
        let is_cheap = engine.device().is_none() || span.size.count() >= size.count() / 8 * 7;
        self.source.resident().filter(|_| span.is_within(size) && is_cheap)
    }

    /// The stored texels, read straight into place, if they are all in a file.
    pub fn read_as_brick(&self, span: &Span) -> Result<Option<Buffer>> {
        let header = self.source.header();
        if self.source.resident().is_some() || !span.is_within(header.size) {
            return Ok(None);
        }
        let block = Block::from_fn(|axis| span.start[axis] as usize..span.start[axis] as usize + span.size[axis]);
        let slice_bytes = span.size.x * span.size.y * header.texel_bytes();
        let mut brick = self.spares.bricks.take(slice_bytes.saturating_mul(span.size.z))?;
        for slab in slabs(block.z.clone(), slice_bytes) {
            self.progress.check()?;
            let out = &mut brick[(slab.start - block.z.start) * slice_bytes..][..slab.len() * slice_bytes];
            self.source.read_block(self.frame, &Block { z: slab, ..block.clone() }, out)?;
        }
        Ok(Some(brick))
    }
}

/// `None` is the border.
pub(super) type Indices = Vec<Option<usize>>;

fn bounds(indices: &[Option<usize>]) -> Range<usize> {
    let inside = indices.iter().flatten();
    inside.clone().min().zip(inside.max()).map_or(0..0, |(&least, &most)| least..most + 1)
}

/// How many of these planes can come from one read of at most `depth` slices.
fn planes_in_one_read(planes: &[Option<usize>], depth: usize) -> usize {
    let (mut least, mut most) = (usize::MAX, 0);
    let fits = |plane: &&Option<usize>| {
        plane.is_none_or(|z| {
            (least, most) = (least.min(z), most.max(z));
            most - least < depth
        })
    };
    planes.iter().take_while(fits).count()
}

pub(super) fn gather(
    origin: Origin,
    span: &Span,
    address: PerAxis<AddressMode>,
    fields: &[Field],
) -> Result<Vec<Buffer>> {
    let (header, size) = (origin.source.header(), span.size);
    let allocate = |field: &Field| origin.spares.bricks.take(size.count().saturating_mul(field.border.len()));
    let mut bricks = fields.iter().map(allocate).collect::<Result<Vec<_>>>()?;
    let indices = PerAxis::from_fn(|axis| span.indices(axis, address[axis], header.size[axis]));
    let (columns, rows) = (bounds(&indices.x), bounds(&indices.y));
    let runs: Vec<_> =
        indices.x.chunk_by(|a, b| a.is_some() && a.map(|x| x + 1) == *b).map(|run| (run[0], run.len())).collect();

    let slice_bytes = columns.len() * rows.len() * header.texel_bytes();
    let depth = (SLAB_BYTES / slice_bytes.max(1)).clamp(1, header.size.z.min(size.z));
    let mut scratch = origin.spares.reads.take(depth * slice_bytes)?;
    let mut done = 0;
    while done < size.z {
        origin.progress.check()?;
        let planes = &indices.z[done..][..planes_in_one_read(&indices.z[done..], depth)];
        let wanted = Block::new(columns.clone(), rows.clone(), bounds(planes));
        let (stored, held) = match origin.source.resident() {
            Some(volume) => (volume.bytes(), Block::whole(header.size)),
            None => {
                let stored = &mut scratch[..wanted.z.len() * slice_bytes];
                if !stored.is_empty() {
                    origin.source.read_block(origin.frame, &wanted, stored)?;
                }
                (&*stored, wanted)
            }
        };
        for (field, brick) in fields.iter().zip(&mut bricks) {
            let width = field.border.len();
            let part = &mut brick[done * size.y * size.x * width..][..planes.len() * size.y * size.x * width];
            part.par_chunks_exact_mut(size.x * width).enumerate().for_each(|(i, mut out)| {
                let row = indices.y[i % size.y].zip(planes[i / size.y]);
                for &(first, length) in &runs {
                    let run;
                    (run, out) = std::mem::take(&mut out).split_at_mut(length * width);
                    match row.zip(first) {
                        Some(((y, z), x)) => {
                            let start = ((z - held.z.start) * held.y.len() + y - held.y.start) * held.x.len() + x
                                - held.x.start;
                            (field.convert)(
                                &stored[start * header.texel_bytes()..][..length * header.texel_bytes()],
                                run,
                            );
                        }
                        None => run.chunks_exact_mut(width).for_each(|texel| texel.copy_from_slice(&field.border)),
                    }
                }
            });
        }
        done += planes.len();
    }
    Ok(bricks)
}
