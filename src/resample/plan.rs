//! Turns options into work: checks them against the source, and picks the method's code and the tiles.

use std::ops::Range;
use std::sync::Arc;

use super::by_blending::ByBlending;
use super::by_nearest::ByNearest;
use super::by_texture::ByTexture;
use super::cost;
use super::encode::Encoder;
use super::gather::Origin;
use super::outline::{Outline, Purpose, kernel_of};
use super::sampling::Sampling;
use super::stream::{Job, Resampled};
use super::tiling::{Budget, Tiling};
use super::{OutputType, Progress, ResampleOptions};
use crate::Result;
use crate::backend::{Backend, Engine};
use crate::grid::{Kernel, Mapping, Target};
use crate::texture::Setup;
use crate::volume::{Block, Buffer, DataType, Header, SLAB_BYTES, Source};

/// The buffers that a limit on memory leaves out.
const UNCOUNTED_BYTES: u64 = 100 << 20;

pub(super) struct Plan {
    work: Work,
    /// What the user should know before it runs.
    pub notes: Vec<String>,
    /// How much sooner it should end on a card that is running than on the CPU. It can be less than nothing.
    pub seconds_saved_by_card: f64,
}

enum Work {
    /// The grid is the source's own, so nothing is sampled.
    Convert {
        source: Arc<dyn Source>,
        first_frame: usize,
        encoder: Box<Encoder>,
    },
    Sample(Arc<Job>),
}

impl Plan {
    /// `target` takes the place of `options.grid`, for samples that no grid describes.
    pub fn new(
        backend: &Backend,
        source: Arc<dyn Source>,
        options: &ResampleOptions,
        target: Option<Target>,
        purpose: Purpose,
    ) -> Result<Self> {
        let outline = Outline::new(source, options, target, purpose)?;
        let mut plan = Self::of_outline(backend, outline, options, matches!(purpose, Purpose::Block))?;
        let needed = plan.memory();
        if options.memory.is_some_and(|allowed| needed > allowed.saturating_add(UNCOUNTED_BYTES)) {
            let needed = needed.div_ceil(1 << 20);
            plan.notes.push(format!(
                "this takes about {needed} MiB, which is more than was allowed, since whole slices are held"
            ));
        }
        Ok(plan)
    }

    fn of_outline(backend: &Backend, outline: Outline, options: &ResampleOptions, is_block: bool) -> Result<Self> {
        if outline.is_conversion {
            let Outline { source, first_frame, output, notes, .. } = outline;
            let encoder = Box::new(Encoder::new(source.header(), &output, true));
            return Ok(Self {
                work: Work::Convert { source, first_frame, encoder },
                notes,
                seconds_saved_by_card: 0.0,
            });
        }
        let is_warped = matches!(outline.target.mapping, Mapping::Warped(..));
        let engines = if is_warped { &[Engine::Cpu][..] } else { backend.engines() };
        let budget = Budget::new(options.memory, engines, outline.output.header.frames)?;
        let sampling = match outline.setup {
            Some(setup) => by_texture(backend, &outline, setup, options, if is_block { 0 } else { budget.lone_brick }),
            None => precise(&outline, options, if is_block { usize::MAX } else { budget.brick })?,
        };
        let seconds_saved_by_card = cost::seconds_saved_by_card(&outline, options);
        let Outline { source, first_frame, outside, notes, target, .. } = outline;
        let tiling = if is_block {
            Tiling::undivided(target.size)
        } else {
            Tiling::choose(&*sampling, source.access(), budget, engines)
        };
        let job = Job { tiling, outside, engines: engines.to_vec(), source, first_frame, sampling };
        Ok(Self { work: Work::Sample(Arc::new(job)), notes, seconds_saved_by_card })
    }

    /// Gives the work to the back end, if it gains by that and has not begun. It is not for the texture method.
    pub fn move_to(&mut self, backend: &Backend, memory: Option<u64>) -> Result<()> {
        let Work::Sample(job) = &mut self.work else { return Ok(()) };
        let Some(job) = Arc::get_mut(job).filter(|_| self.seconds_saved_by_card > 0.0) else { return Ok(()) };
        job.engines = backend.engines().to_vec();
        let budget = Budget::new(memory, &job.engines, job.sampling.encoder().output.frames)?;
        job.tiling = Tiling::choose(&*job.sampling, job.source.access(), budget, &job.engines);
        Ok(())
    }

    /// `None` if nothing is sampled.
    pub fn sampling(&self) -> Option<&Arc<dyn Sampling>> {
        if let Work::Sample(job) = &self.work { Some(&job.sampling) } else { None }
    }

    /// Makes one block of a plan that samples, from one brick, and returns what was learned on the way.
    pub fn run_block(&self, block: &Block, out: &mut [u8], progress: &Progress) -> Result<Vec<String>> {
        let Work::Sample(job) = &self.work else { unreachable!("a plan for blocks has a target") };
        let origin = Origin { source: &job.source, frame: job.first_frame, progress, spares: &Default::default() };
        job.sampling.clone().load(&job.engines[0], origin, job.sampling.span(block))?.sample(block, out)?;
        job.outside.iter().try_for_each(|outside| outside.blank(block, self.encoder(), out))?;
        Ok(job.sampling.notes().into_iter().chain(self.encoder().notes()).collect())
    }

    fn encoder(&self) -> &Encoder {
        match &self.work {
            Work::Convert { encoder, .. } => encoder,
            Work::Sample(job) => job.sampling.encoder(),
        }
    }

    pub fn header(&self) -> &Header {
        &self.encoder().output
    }

    /// How many bricks each frame takes. It is 0 if nothing is sampled.
    pub fn bricks(&self) -> usize {
        if let Work::Sample(job) = &self.work { job.tiling.count() } else { 0 }
    }

    pub fn memory(&self) -> u64 {
        let slabs = 3 * self.header().frame_bytes().min(SLAB_BYTES.max(self.header().slice_bytes())) as u64;
        slabs
            + if let Work::Sample(job) = &self.work { job.tiling.memory(&*job.sampling, job.engines.len()) } else { 0 }
    }

    /// Gives `consume` the output as a source, and returns its result with what was learned on the way.
    pub fn run<T>(
        &self,
        progress: &Progress,
        consume: impl FnOnce(&dyn Source) -> Result<T>,
    ) -> Result<(T, Vec<String>)> {
        progress.start(self.header().total_bytes());
        self.run_as_part(progress, consume)
    }

    /// The same within a larger job, whose progress counts bytes of output.
    pub fn run_as_part<T>(
        &self,
        progress: &Progress,
        consume: impl FnOnce(&dyn Source) -> Result<T>,
    ) -> Result<(T, Vec<String>)> {
        let (result, mut notes) = match &self.work {
            Work::Convert { source, first_frame, encoder } => {
                (consume(&Converted { source: &**source, first_frame: *first_frame, encoder, progress })?, Vec::new())
            }
            Work::Sample(job) => (consume(&Resampled::new(job.clone(), progress))?, job.sampling.notes()),
        };
        notes.extend(self.encoder().notes());
        Ok((result, notes))
    }
}

/// `room` is the most bytes that one texture of the whole volume may take.
fn by_texture(
    backend: &Backend,
    outline: &Outline,
    setup: Setup,
    options: &ResampleOptions,
    room: usize,
) -> Arc<dyn Sampling> {
    let (from, Outline { target, output, .. }) = (outline.source.header(), outline);
    const QUICK_TO_READ: usize = 64 << 20;
    let mut sampling =
        ByTexture::new(from, setup, target.mapping.clone(), output, options.dtype == OutputType::Fetched);
    let bytes = from.size.count().saturating_mul(sampling.texel_bytes());
    // One slice of a huge file should not wait for all of it.
    let is_mostly_needed =
        bytes <= QUICK_TO_READ || sampling.span(&Block::whole(target.size)).size.count() >= from.size.count() / 4;
    let is_allowed = backend.engines().iter().all(|engine| engine.limits().allow(from.size));
    sampling.is_whole = is_allowed && bytes <= room && is_mostly_needed;
    Arc::new(sampling)
}

/// `room` is the most bytes that a brick may take.
fn precise(outline: &Outline, options: &ResampleOptions, room: usize) -> Result<Arc<dyn Sampling>> {
    let (from, mapping, address) = (outline.source.header(), &outline.target.mapping, outline.address);
    let output = &outline.output;
    Ok(match (kernel_of(options.method), outline.working_type(options)) {
        (Kernel::Nearest, _) => Arc::new(ByNearest::new(from, mapping, address, options.texture.border, output)?),
        (kernel, DataType::F64) => {
            Arc::new(ByBlending::<f64>::new(from, mapping, kernel, address, options, output)?.within(room))
        }
        (kernel, _) => Arc::new(ByBlending::<f32>::new(from, mapping, kernel, address, options, output)?.within(room)),
    })
}

struct Converted<'a> {
    source: &'a dyn Source,
    first_frame: usize,
    encoder: &'a Encoder,
    progress: &'a Progress,
}

impl Source for Converted<'_> {
    fn header(&self) -> &Header {
        &self.encoder.output
    }

    fn read_slices(&self, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        let from = self.source.header();
        if self.encoder.takes_stored_as_is(from) {
            self.source.read_slices(self.first_frame + frame, slices, out)?;
        } else {
            let mut stored = Buffer::zeroed(slices.len() * from.slice_bytes())?;
            self.source.read_slices(self.first_frame + frame, slices, &mut stored)?;
            self.encoder.store_stored(from, &stored, out)?;
        }
        self.progress.advance(out.len() as u64)
    }

    fn finish(&self) -> Result<()> {
        self.source.finish()
    }
}
