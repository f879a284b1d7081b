//! What options mean for one source, whichever back end does the work: the grid, the addressing and the output's type.

use std::sync::Arc;

use super::destination::Destination;
use super::output_type::{Encoding, choose_type};
use super::outside::Outside;
use super::{Method, ResampleOptions, advice, view};
use crate::grid::{Grid, Kernel, Mapping, Target, rounding_slack};
use crate::setting::METHOD;
use crate::texture::{AddressMode, Setup};
use crate::volume::{DataType, Header, PerAxis, Regridding, Source};
use crate::{Error, Result};

/// What the samples are for.
#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    File(&'a Destination),
    Memory,
    /// A picture, or a job whose notes have been given already.
    Unadvised,
    /// The same for one block, when only the texels that it needs are at hand.
    Block,
}

impl<'a> Purpose<'a> {
    pub fn destination(self) -> Option<&'a Destination> {
        if let Self::File(destination) = self { Some(destination) } else { None }
    }
}

pub(super) struct Outline {
    /// As the target sees it.
    pub source: Arc<dyn Source>,
    pub first_frame: usize,
    pub target: Target,
    pub setup: Option<Setup>,
    pub address: PerAxis<AddressMode>,
    pub output: Encoding,
    /// The grid is the source's own, so nothing is sampled.
    pub is_conversion: bool,
    /// If samples outside the source are to be missing.
    pub outside: Option<Outside>,
    pub notes: Vec<String>,
}

impl Outline {
    /// `target` takes the place of `options.grid`, for samples that no grid describes.
    pub fn new(
        mut source: Arc<dyn Source>,
        options: &ResampleOptions,
        target: Option<Target>,
        purpose: Purpose,
    ) -> Result<Self> {
        let is_conversion = target.is_none() && options.grid == Grid::Same && options.method != Method::Texture;
        let destination = purpose.destination();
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

        let mut blanked = None;
        if !is_conversion {
            source = view::seen_by(source, &mut target, address, setup.is_none())?;
            let from = source.header();
            let slack = if options.grid.follows_header() { rounding_slack(from) } else { PerAxis::default() };
            let outside = Outside { mapping: target.mapping.clone(), source: from.size, address, slack };
            if matches!(purpose, Purpose::File(_) | Purpose::Memory) {
                notes.extend(advice::on(from, &target, &outside, options)?);
            }
            if options.method == Method::Nearest {
                // A tie then goes to the higher index, whichever way the headers were rounded.
                target.mapping.shift(slack);
            }
            blanked = options.missing_outside.then_some(outside);
        }
        Ok(Self { source, first_frame, target, setup, address, output, is_conversion, outside: blanked, notes })
    }

    /// The type that a precise filter's bricks and samples have.
    pub fn working_type(&self, options: &ResampleOptions) -> DataType {
        let (from, to) = (self.source.header(), &self.output.header);
        let outgrows_f32 = (from.dtype.bytes() >= 4 && from.dtype != DataType::F32) || to.dtype == DataType::F64;
        // A mean is summed in f64 and rounded once, so f32 will do only where that is all that happens to it.
        let is_plain = |own: &Header| own.dtype == DataType::F32 && !own.is_scaled();
        let is_rounded_again = !(is_plain(from) && is_plain(to)) || options.skip_missing;
        if outgrows_f32 || (options.method == Method::Area && is_rounded_again) { DataType::F64 } else { DataType::F32 }
    }
}

/// The texture method has none, and picks as it is told to.
pub(super) fn kernel_of(method: Method) -> Kernel {
    match method {
        Method::Cubic => Kernel::Cubic,
        Method::Area => Kernel::Area,
        Method::Linear => Kernel::Linear,
        _ => Kernel::Nearest,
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
