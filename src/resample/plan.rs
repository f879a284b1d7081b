//! Turns options into work: checks them against the source, and picks the method's code and the tiles.

use std::ops::Range;
use std::sync::Arc;

use super::by_blending::ByBlending;
use super::by_nearest::ByNearest;
use super::by_texture::ByTexture;
use super::destination::Destination;
use super::encode::{Encoder, choose_type};
use super::outside::Outside;
use super::sampling::Sampling;
use super::stream::{Job, Resampled};
use super::tiling::{Budget, Tiling};
use super::{Method, OutputType, Progress, ResampleOptions};
use crate::backend::Backend;
use crate::grid::{Grid, Kernel, Target, WorldAxis};
use crate::texture::{AddressMode, Setup};
use crate::volume::{Block, Buffer, DataType, Header, PerAxis, Regridding, SLAB_BYTES, Source};
use crate::{Error, Result};

pub(super) struct Plan {
    work: Work,
    /// What the user should know before it runs.
    pub notes: Vec<String>,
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
        destination: Option<&Destination>,
    ) -> Result<Self> {
        let from = source.header();
        let is_conversion = target.is_none() && options.grid == Grid::Same && options.method != Method::Texture;
        if let Some((destination, size)) = destination.zip(Target::foreseen_size(from, &options.grid)) {
            destination.check_room(&Header::new(size, DataType::U8))?;
        }
        let target = target.map_or_else(|| Target::new(from, &options.grid), Ok)?;
        let setup = (options.method == Method::Texture).then(|| options.texture.resolve(from)).transpose()?;
        if setup.is_some() && options.skip_missing {
            return Err(Error::invalid(
                "the texture unit cannot skip missing values",
                "Use --method linear, cubic or area",
            ));
        }
        let mut output = Header { size: target.size, geometry: target.geometry.clone(), ..from.clone() };
        output.channels = setup.and(options.texture.channels).unwrap_or(from.channels);
        let first_frame = options.frame.map_or(Ok(0), |frame| output.keep_frame(frame).map(|()| frame))?;
        let writer = destination.map(|destination| destination.writer);
        let mut notes = choose_type(&mut output, options.dtype, setup.map(|setup| setup.fetched_type()), writer)?;
        output.metadata = match &options.grid {
            Grid::Same => output.metadata,
            Grid::Like(other) => from.metadata.after(Regridding::Like(&other.metadata), &mut notes),
            Grid::Rotate { .. } => from.metadata.after(Regridding::Turned, &mut notes),
            _ => from.metadata.after(Regridding::InPlace, &mut notes),
        };
        // Before the bricks are planned, which for an absurd size would itself take long.
        notes.extend(destination.map(|destination| destination.check_room(&output)).transpose()?.flatten());
        output.check()?;
        if is_conversion {
            let encoder = Box::new(Encoder::new(from, &output, true));
            return Ok(Self { work: Work::Convert { source, first_frame, encoder }, notes });
        }

        let budget = Budget::new(options.memory, backend.engines(), output.frames)?;
        let sampling = match setup {
            Some(setup) => by_texture(backend, from, setup, &target, &output, options, budget),
            None => precise(from, &target, &output, options)?,
        };
        let job = Job {
            tiling: Tiling::choose(&*sampling, budget, backend.engines()),
            outside: options.missing_outside.then(|| Outside {
                mapping: target.mapping,
                source: from.size,
                address: sampling.address(),
            }),
            engines: backend.engines().to_vec(),
            source: source.clone(),
            first_frame,
            sampling,
        };
        Ok(Self { work: Work::Sample(Arc::new(job)), notes })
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

fn by_texture(
    backend: &Backend,
    from: &Header,
    setup: Setup,
    target: &Target,
    output: &Header,
    options: &ResampleOptions,
    budget: Budget,
) -> Arc<dyn Sampling> {
    const QUICK_TO_READ: usize = 64 << 20;
    let mut sampling =
        ByTexture::new(from, setup, target.mapping.clone(), output, options.dtype == OutputType::Fetched);
    let bytes = from.size.count().saturating_mul(sampling.texel_bytes());
    // One slice of a huge file should not wait for all of it.
    let is_mostly_needed =
        bytes <= QUICK_TO_READ || sampling.span(&Block::whole(target.size)).size.count() >= from.size.count() / 4;
    let is_allowed = backend.engines().iter().all(|engine| engine.limits().allow(from.size));
    sampling.is_whole = is_allowed && bytes <= budget.lone_brick && is_mostly_needed;
    Arc::new(sampling)
}

fn precise(from: &Header, target: &Target, output: &Header, options: &ResampleOptions) -> Result<Arc<dyn Sampling>> {
    let wraps = |axis| {
        !options.no_longitude_wrap
            && from.geometry.axes[axis].is_longitude()
            && WorldAxis::new(from, axis).is_ok_and(|axis| axis.is_circle())
    };
    let address = PerAxis::from_fn(|axis| if wraps(axis) { AddressMode::Wrap } else { options.texture.address[axis] });
    let kernel = match options.method {
        Method::Cubic => Kernel::Cubic,
        Method::Area => Kernel::Area,
        Method::Linear => Kernel::Linear,
        _ => return Ok(Arc::new(ByNearest::new(from, &target.mapping, address, options.texture.border, output)?)),
    };
    let outgrows_f32 = |dtype: DataType| dtype.bytes() >= 4 && dtype != DataType::F32;
    Ok(if outgrows_f32(from.dtype) || output.dtype == DataType::F64 || kernel == Kernel::Area {
        Arc::new(ByBlending::<f64>::new(from, &target.mapping, kernel, address, options, output)?)
    } else {
        Arc::new(ByBlending::<f32>::new(from, &target.mapping, kernel, address, options, output)?)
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
