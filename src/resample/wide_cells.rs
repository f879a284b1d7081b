//! The area method where one output cell covers more than a brick may hold. The source passes through in pieces, and
//! only the sums stay. They are added in a brick's order, so the bits are the same.

use std::sync::Arc;

use super::Progress;
use super::by_blending::ByBlending;
use super::gather::{Origin, Span, Spares};
use super::sampling::Brick;
use crate::Result;
use crate::cpu::precise::RunningArea;
use crate::grid::{Places, Real};
use crate::volume::{Block, Buffer, PerAxis, Size, Source};

pub(super) struct WideCells<T> {
    sampling: Arc<ByBlending<T>>,
    piece_bytes: usize,
    source: Arc<dyn Source>,
    frame: usize,
    progress: Progress,
    spares: Spares,
}

impl<T: Real> WideCells<T> {
    pub fn new(sampling: Arc<ByBlending<T>>, piece_bytes: usize, origin: Origin) -> Self {
        let Origin { source, frame, progress, spares } = origin;
        Self {
            sampling,
            piece_bytes,
            source: source.clone(),
            frame,
            progress: progress.clone(),
            spares: spares.clone(),
        }
    }

    /// Each channel's means, and those of its mask.
    fn means(&self, block: &Block) -> Result<Vec<(Buffer, Option<Buffer>)>> {
        let origin = Origin { source: &self.source, frame: self.frame, progress: &self.progress, spares: &self.spares };
        let (span, footprint) = (self.sampling.footprint.span(block), &self.sampling.footprint);
        let Places::Separable(axes) = footprint.stencil(block, &span).places else { unreachable!("area has tables") };
        let fresh = || RunningArea::new(&axes, span.size.x);
        let mut sums: Vec<_> = (0..self.source.header().channels).map(|_| (fresh(), None)).collect();
        let rows = (self.piece_bytes / (span.size.x * self.sampling.working_bytes())).max(1);
        let (height, depth) = (rows.min(span.size.y), (rows / span.size.y).max(1));
        for z in (0..span.size.z).step_by(depth) {
            for y in (0..span.size.y).step_by(height) {
                let (ys, zs) = (y..span.size.y.min(y + height), z..span.size.z.min(z + depth));
                let start = PerAxis::new(span.start.x, span.start.y + y as i64, span.start.z + z as i64);
                let piece = Span { start, size: Size::new(span.size.x, ys.len(), zs.len()) };
                for (sums, (values, mask)) in sums.iter_mut().zip(self.sampling.gather_channels(origin, &piece)?) {
                    sums.0.add::<T>(bytemuck::cast_slice(&values), &ys, &zs);
                    mask.inspect(|mask| {
                        sums.1.get_or_insert_with(fresh).add::<T>(bytemuck::cast_slice(mask), &ys, &zs)
                    });
                }
            }
        }
        let finish = |sums: RunningArea| -> Result<Buffer> {
            let mut means = Buffer::zeroed(block.size().count() * size_of::<T>())?;
            sums.finish::<T>(bytemuck::cast_slice_mut(&mut means));
            Ok(means)
        };
        sums.into_iter().map(|(values, mask)| Ok((finish(values)?, mask.map(finish).transpose()?))).collect()
    }
}

impl<T: Real> Brick for WideCells<T> {
    fn sample(&self, block: &Block, mut out: &mut [u8]) -> Result<()> {
        let row_bytes = out.len() / (block.y.len() * block.z.len());
        let sums_in_row = self.sampling.footprint.span(block).size.x * self.sampling.working_bytes() / size_of::<T>();
        let height = (self.piece_bytes / (sums_in_row * size_of::<f64>())).max(1);
        for z in block.z.clone() {
            for y in block.y.clone().step_by(height) {
                let band = Block::new(block.x.clone(), y..block.y.end.min(y + height), z..z + 1);
                let part;
                (part, out) = std::mem::take(&mut out).split_at_mut(band.y.len() * row_bytes);
                self.sampling.store(&self.means(&band)?, part)?;
            }
        }
        Ok(())
    }
}
