//! Turns options into work: checks them against the source, and picks the method's code and the tiles.

use std::ops::Range;
use std::sync::Arc;

use super::by_blending::ByBlending;
use super::by_nearest::ByNearest;
use super::by_texture::ByTexture;
use super::destination::Destination;
use super::encode::Encoder;
use super::output_type::{Encoding, choose_type};
use super::outside::Outside;
use super::sampling::Sampling;
use super::stream::{Job, Resampled};
use super::tiling::{Budget, Tiling};
use super::{Method, OutputType, Progress, ResampleOptions, advice, view};
use crate::backend::{Backend, Engine};
use crate::grid::{Grid, Kernel, Mapping, Target, rounding_slack};
use crate::setting::METHOD;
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
        let is_conversion = target.is_none() && options.grid == Grid::Same && options.method != Method::Texture;
        let is_picture = target.is_some() && destination.is_none();
        if let Some(destination) = destination.filter(|_| target.is_none()) {
            destination.check_foreseen(source.header(), &options.grid)?;
        }
        let mut target = target.map_or_else(|| options.target(source.header()), Ok)?;
        let (setup, address) = addressing(source.header(), &target, options)?;
        let mut notes = std::mem::take(&mut target.notes);
        let mut output = output_header(source.header(), &target, options, destination, &mut notes);
        output.channels = setup.and(options.texture.channels).unwrap_or(output.channels);
        let first_frame = options.frame.map_or(Ok(0), |frame| output.keep_frame(frame).map(|()| frame))?;
        let writer = destination.map(|destination| destination.writer);
        let output = choose_type(output, options, setup.map(|setup| setup.fetched_type()), writer, &mut notes)?;
        // Before the bricks are planned, which for an absurd size would itself take long.
        notes.extend(destination.map(|destination| destination.check_room(&output.header)).transpose()?.flatten());
        output.header.check()?;
        if is_conversion {
            let encoder = Box::new(Encoder::new(source.header(), &output, true));
            return Ok(Self { work: Work::Convert { source, first_frame, encoder }, notes });
        }

        let source = view::seen_by(source, &mut target, address, setup.is_none())?;
        let from = source.header();
        let slack = if options.grid.follows_header() { rounding_slack(from) } else { PerAxis::default() };
        let outside = Outside { mapping: target.mapping.clone(), source: from.size, address, slack };
        if !is_picture {
            notes.extend(advice::on(from, &target, &outside, options)?);
        }
        if options.method == Method::Nearest {
            // A tie then goes to the higher index, whichever way the headers were rounded.
            target.mapping.shift(slack);
        }
        let is_warped = matches!(target.mapping, Mapping::Warped(..));
        let engines = if is_warped { &[Engine::Cpu][..] } else { backend.engines() };
        let budget = Budget::new(options.memory, engines, output.header.frames)?;
        let sampling = match setup {
            Some(setup) => by_texture(backend, from, setup, &target, &output, options, budget),
            None => precise(from, &target, address, &output, options)?,
        };
        let job = Job {
            tiling: Tiling::choose(&*sampling, budget, engines),
            outside: options.missing_outside.then_some(outside),
            engines: engines.to_vec(),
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

/// The texture's set-up, if that is the method, and the address modes in force. Both are by the output's axes.
fn addressing(
    from: &Header,
    target: &Target,
    options: &ResampleOptions,
) -> Result<(Option<Setup>, PerAxis<AddressMode>)> {
    let mut texture = options.texture;
    texture.address = PerAxis::from_fn(|axis| options.texture.address[target.order[axis]]);
    if options.method != Method::Texture {
        let circles = view::circles(from, target);
        let wraps = |axis| circles[axis] && !options.no_longitude_wrap;
        return Ok((
            None,
            PerAxis::from_fn(|axis| if wraps(axis) { AddressMode::Wrap } else { texture.address[axis] }),
        ));
    }
    let setup = texture.resolve(from)?;
    if options.skip_missing {
        return Err(Error::invalid(
            "the texture unit cannot skip missing values",
            format!("Use {METHOD} = linear, cubic or area"),
        ));
    }
    if matches!(target.mapping, Mapping::Warped(..)) {
        let cause = "the texture method needs even spacing between grids that are oblique to each other";
        return Err(Error::invalid(cause, format!("Use {METHOD} = linear, cubic or nearest")));
    }
    Ok((Some(setup), PerAxis::from_fn(|axis| setup.sampler.effective_address(axis))))
}

/// The source's header on the new grid.
fn output_header(
    from: &Header,
    target: &Target,
    options: &ResampleOptions,
    destination: Option<&Destination>,
    notes: &mut Vec<String>,
) -> Header {
    let metadata = match &options.grid {
        Grid::Same => from.metadata.clone(),
        Grid::Like(other) => from.metadata.after(Regridding::Like(&other.metadata), notes),
        Grid::Rotate { .. } => from.metadata.after(Regridding::Turned, notes),
        _ => from.metadata.after(Regridding::InPlace, notes),
    };
    let geometry = match destination {
        Some(destination) if !destination.writer.names_axes() => target.geometry.by_bearing(target.size),
        _ => target.geometry.clone(),
    };
    Header { size: target.size, geometry, metadata, ..from.clone() }
}

fn by_texture(
    backend: &Backend,
    from: &Header,
    setup: Setup,
    target: &Target,
    output: &Encoding,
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

fn precise(
    from: &Header,
    target: &Target,
    address: PerAxis<AddressMode>,
    output: &Encoding,
    options: &ResampleOptions,
) -> Result<Arc<dyn Sampling>> {
    let kernel = match options.method {
        Method::Cubic => Kernel::Cubic,
        Method::Area => Kernel::Area,
        Method::Linear => Kernel::Linear,
        _ => return Ok(Arc::new(ByNearest::new(from, &target.mapping, address, options.texture.border, output)?)),
    };
    let outgrows_f32 = |dtype: DataType| dtype.bytes() >= 4 && dtype != DataType::F32;
    Ok(if outgrows_f32(from.dtype) || output.header.dtype == DataType::F64 || kernel == Kernel::Area {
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
