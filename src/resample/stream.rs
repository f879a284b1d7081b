//! The resampled volume as a [`Source`]: slices are computed when a writer asks for them.
//!
//! Three things overlap: each engine's next brick is read and uploaded, the present one is sampled, and the writer
//! stores the slab before.

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use super::Progress;
use super::gather::{Origin, Spares};
use super::layer::{Layer, Sink, paste};
use super::outside::Outside;
use super::sampling::{Brick, Sampling};
use super::tiling::Tiling;
use crate::Result;
use crate::backend::Engine;
use crate::lock::lock;
use crate::volume::{Block, Header, Pool, Source, slabs_at_least};

/// Everything about a resampling that its threads share.
pub(super) struct Job {
    pub source: Arc<dyn Source>,
    pub first_frame: usize,
    pub sampling: Arc<dyn Sampling>,
    pub tiling: Tiling,
    pub outside: Option<Outside>,
    pub engines: Vec<Engine>,
}

/// An output frame, and a tile of it.
type TileId = (usize, usize);

type Loading = JoinHandle<Result<Box<dyn Brick>>>;

/// One engine's share of the tiles.
struct Lane {
    index: usize,
    current: Option<(TileId, Box<dyn Brick>)>,
    next: Option<(TileId, Loading)>,
    spares: Spares,
}

impl Job {
    fn load(&self, lane: usize, (frame, tile): TileId, progress: &Progress, spares: &Spares) -> Result<Box<dyn Brick>> {
        let origin = Origin { source: &self.source, frame: self.first_frame + frame, progress, spares };
        self.sampling.clone().load(&self.engines[lane], origin, self.sampling.span(&self.tiling.block(tile)))
    }

    /// The lane's tile after this one, in the order that a writer asks for them.
    fn following(&self, lane: usize, (frame, tile): TileId) -> Option<TileId> {
        let per_layer = self.tiling.per_layer();
        let in_layer = tile % per_layer + self.engines.len();
        let next = tile / per_layer * per_layer + if in_layer < per_layer { in_layer } else { per_layer + lane };
        let next = if next < self.tiling.count() { (frame, next) } else { (frame + 1, lane) };
        (next.0 < self.sampling.encoder().output.frames).then_some(next)
    }
}

fn finish<T>(joined: thread::Result<T>) -> T {
    joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl Lane {
    fn brick(&mut self, job: &Arc<Job>, id: TileId, progress: &Progress) -> Result<&dyn Brick> {
        let brick = match self.current.take().filter(|(held, _)| *held == id) {
            Some((_, brick)) => brick,
            None => {
                let loaded = self.next.take().map(|(loaded, thread)| (loaded, finish(thread.join())));
                let brick = match loaded.filter(|(loaded, _)| *loaded == id) {
                    Some((_, brick)) => brick?,
                    None => job.load(self.index, id, progress, &self.spares)?,
                };
                let (job, lane, progress, spares) = (job.clone(), self.index, progress.clone(), self.spares.clone());
                // A caller that brings its own pool of threads wants no work outside it.
                let next = job.following(lane, id).filter(|_| rayon::current_thread_index().is_none());
                self.next = next.map(|next| (next, thread::spawn(move || job.load(lane, next, &progress, &spares))));
                brick
            }
        };
        Ok(&*self.current.insert((id, brick)).1)
    }

    /// Makes this lane's tiles of some slices, all in one layer.
    fn fill(
        &mut self,
        job: &Arc<Job>,
        frame: usize,
        slices: Range<usize>,
        out: &Mutex<Sink>,
        progress: &Progress,
    ) -> Result<()> {
        let (tiling, header) = (&job.tiling, &job.sampling.encoder().output);
        let spares = self.spares.samples.clone();
        let first_tile = slices.start / tiling.tile.z * tiling.per_layer();
        for tile in (self.index..tiling.per_layer()).step_by(job.engines.len()).map(|tile| first_tile + tile) {
            let (brick, block) = (self.brick(job, (frame, tile), progress)?, tiling.block(tile));
            // Samples that go straight to the output can come in deeper slabs, which repeat less work.
            let sample_bytes = job.sampling.scratch_bytes().max(header.texel_bytes().div_ceil(4));
            for slab in slabs_at_least(tiling.least_depth, slices.clone(), block.x.len() * block.y.len() * sample_bytes)
            {
                let start = (slab.start - slices.start) * header.slice_bytes();
                let block = Block { z: slab, ..block.clone() };
                let length = block.size().count() * header.texel_bytes();
                let sample = |out: &mut [u8]| {
                    brick.sample(&block, out)?;
                    job.outside.as_ref().map_or(Ok(()), |outside| outside.blank(&block, job.sampling.encoder(), out))
                };
                if tiling.per_layer() == 1
                    && let Sink::Slices(out) = &mut *lock(out)
                {
                    sample(&mut out[start..][..length])?;
                } else {
                    let mut samples = spares.take(length)?;
                    sample(&mut samples)?;
                    match &mut *lock(out) {
                        Sink::Slices(out) => paste(&samples, &block, header, &mut out[start..]),
                        Sink::Spool(shelf) => shelf.add(block.clone(), &samples)?,
                    }
                }
                progress.advance(length as u64)?;
            }
        }
        Ok(())
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        // A thread left loading could outlive the card's driver at exit.
        self.next.take().map(|(_, thread)| thread.join());
    }
}

pub(super) struct Resampled {
    job: Arc<Job>,
    progress: Progress,
    state: Mutex<State>,
    layers: Pool,
}

struct State {
    lanes: Vec<Lane>,
    /// When a layer has more tiles than there are engines, all its slices are made at once: its frame, z and values.
    layer: Option<(usize, usize, Layer)>,
}

impl Resampled {
    pub fn new(job: Arc<Job>, progress: &Progress) -> Self {
        let lanes = (0..job.engines.len().min(job.tiling.per_layer())).map(|index| Lane {
            index,
            current: None,
            next: None,
            spares: Spares::default(),
        });
        let state = Mutex::new(State { lanes: lanes.collect(), layer: None });
        Self { state, job, progress: progress.clone(), layers: Pool::default() }
    }

    fn fill(&self, lanes: &mut [Lane], frame: usize, slices: Range<usize>, out: Sink) -> Result<()> {
        let out = Mutex::new(out);
        let fill = |lane: &mut Lane| lane.fill(&self.job, frame, slices.clone(), &out, &self.progress);
        let Some((first, others)) = lanes.split_first_mut() else { return Ok(()) };
        thread::scope(|scope| {
            let others: Vec<_> = others.iter_mut().map(|lane| scope.spawn(|| fill(lane))).collect();
            fill(first).and(others.into_iter().try_for_each(|thread| finish(thread.join())))
        })
    }
}

impl Source for Resampled {
    fn header(&self) -> &Header {
        &self.job.sampling.encoder().output
    }

    fn least_depth(&self) -> usize {
        self.job.tiling.least_depth
    }

    fn read_slices(&self, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        let State { lanes, layer } = &mut *lock(&self.state);
        let (tiling, slice_bytes) = (&self.job.tiling, self.header().slice_bytes());
        for first in (slices.start / tiling.tile.z * tiling.tile.z..slices.end).step_by(tiling.tile.z) {
            let whole = first..(first + tiling.tile.z).min(tiling.output.z);
            let part = whole.start.max(slices.start)..whole.end.min(slices.end);
            let out = &mut out[(part.start - slices.start) * slice_bytes..][..part.len() * slice_bytes];
            if tiling.per_layer() <= lanes.len() || part == whole {
                self.fill(lanes, frame, part, Sink::Slices(out))?;
                continue;
            }
            let values = match layer.take().filter(|(held_frame, z, _)| (*held_frame, *z) == (frame, first)) {
                Some((_, _, values)) => values,
                None => {
                    let mut values = match tiling.is_spooled {
                        true => Layer::spooled(self.header())?,
                        false => Layer::InMemory(self.layers.take(whole.len() * slice_bytes)?),
                    };
                    self.fill(lanes, frame, whole, values.sink())?;
                    values
                }
            };
            values.read(first, part, self.header(), out)?;
            *layer = Some((frame, first, values));
        }
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        self.job.source.finish()
    }
}
