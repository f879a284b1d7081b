//! Plans bricks, and streams them from a source through a back end to memory or a file.

mod advice;
mod by_blending;
mod by_nearest;
mod by_texture;
mod destination;
mod encode;
mod export;
mod footprint;
mod gather;
mod labels;
mod missing;
mod options;
mod output_type;
mod outside;
mod plan;
mod sampling;
mod stream;
#[cfg(test)]
mod tests;
mod tiling;
mod view;
mod weights;
mod whole;

use std::sync::Arc;

pub use export::{Export, Written};
pub(crate) use footprint::Footprint;
pub use options::{Method, OutputType, ResampleOptions};
use plan::Plan;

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
    Plan::new(backend, source, &options, target, None)?.run(&Progress::default(), |output| Volume::read(output, 0))
}
