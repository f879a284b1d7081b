//! Guesses whether a card or the CPU ends a job sooner, when the values start and end on the host.

use super::outline::Outline;
use super::{Method, ResampleOptions};
use crate::grid::Mapping;
use crate::volume::DataType;

/// To start the driver and a context, and to end them.
pub(crate) const CARD_START_SECONDS: f64 = 0.5;

/// Through pinned memory, with the host's own copy. Beside this, a card's kernels take no time.
const BYTES_COPIED_EACH_SECOND: f64 = 8e9;

pub(super) fn seconds_saved_by_card(outline: &Outline, options: &ResampleOptions) -> f64 {
    let (from, to) = (outline.source.header(), &outline.output.header);
    // Nanoseconds of one core, for each sample and for each texel of the source, from `texelscope bench`.
    let [per_sample, per_texel] = match (&outline.target.mapping, options.method) {
        (Mapping::Warped(..), _) => return 0.0,
        (Mapping::Separable(_), Method::Nearest) => [0.3, 0.0],
        (Mapping::Separable(_), Method::Linear) => [0.5, 0.0],
        (Mapping::Separable(_), Method::Area) => [3.0, 0.7],
        (Mapping::Separable(_), _) => [1.5, 8.0],
        (_, Method::Cubic) => [40.0, 8.0],
        _ => [4.0, 0.0],
    };
    let width = if outline.working_type(options) == DataType::F64 { 2.0 } else { 1.0 };
    let (samples, texels) = (to.size.count() as f64, from.size.count() as f64);
    let on_cpu = (samples * per_sample + texels * per_texel) * 1e-9 * width / rayon::current_num_threads() as f64;
    let on_card = (samples + texels) * 4.0 * width / BYTES_COPIED_EACH_SECOND;
    (on_cpu - on_card) * (to.frames * to.channels) as f64
}
