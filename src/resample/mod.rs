//! Plans bricks, and streams them from a source through a back end to memory or a file.

mod advice;
mod by_blending;
mod by_nearest;
mod by_texture;
mod cost;
mod destination;
mod encode;
mod export;
mod footprint;
mod gather;
mod labels;
mod layer;
mod missing;
mod on_card;
mod options;
mod outline;
mod output_type;
mod outside;
mod plan;
mod recipe;
mod sampling;
mod stream;
#[cfg(test)]
mod tests;
mod tiling;
mod view;
mod weights;
mod whole;
mod wide_cells;

use std::sync::Arc;

pub(crate) use cost::CARD_START_SECONDS;
pub use export::{Export, Written};
pub(crate) use footprint::Footprint;
pub(crate) use on_card::Loan;
pub use options::{Method, OutputType, ResampleOptions};
use outline::Purpose;
use plan::Plan;
pub(crate) use recipe::Recipe;
pub(crate) use whole::{Fate, Whole, has_shared_dimensions};

use crate::Result;
use crate::backend::Backend;
use crate::grid::Target;
use crate::volume::{Progress, Source, Volume};

/// Resamples a volume in memory. [`Export`] does the same to a file, at any size.
pub fn resample(backend: &Backend, volume: &Volume, options: &ResampleOptions) -> Result<Volume> {
    Ok(resample_frame(backend, Arc::new(volume.clone()), options, None)?.0)
}

/// One frame of the output, and notes about it. `target` takes the place of the options' grid.
pub(crate) fn resample_frame(
    backend: &Backend,
    source: Arc<dyn Source>,
    options: &ResampleOptions,
    target: Option<Target>,
) -> Result<(Volume, Vec<String>)> {
    let options = ResampleOptions { frame: options.frame.or(Some(0)), ..options.clone() };
    let purpose = if target.is_some() { Purpose::Unadvised } else { Purpose::Memory };
    Plan::new(backend, source, &options, target, purpose)?.run(&Progress::default(), |output| Volume::read(output, 0))
}
