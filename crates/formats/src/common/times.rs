//! The times of the frames as a start and a step, which is how most formats hold them.

use crate::volume::{AxisInfo, Header};

/// The time of the first frame and the signed mean step, as far as they are known.
pub fn time_line(time: &AxisInfo) -> (Option<f64>, Option<f64>) {
    match time.coordinates.as_deref() {
        Some([first, .., last]) => (Some(*first), Some(time.mean_spacing().copysign(last - first))),
        listed => (listed.and_then(|times| times.first().copied()), time.spacing),
    }
}

/// The reverse of [`time_line`]. Times are listed only where the step alone does not give them.
pub fn set_time_line(header: &mut Header, first: Option<f64>, step: Option<f64>) {
    // The count has not yet been checked against the file's length.
    const MOST_LISTED: usize = 1 << 20;
    let Some(step) = step.filter(|step| step.is_normal() && header.frames > 1) else { return };
    let first = first.filter(|first| first.is_finite()).unwrap_or(0.0);
    header.time.spacing = Some(step.abs());
    if (first != 0.0 || step < 0.0) && header.frames <= MOST_LISTED {
        header.time.coordinates = Some((0..header.frames).map(|frame| first + frame as f64 * step).collect());
    }
}
