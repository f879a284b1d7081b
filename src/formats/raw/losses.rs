//! Phrases for what a format cannot hold. Each is absent when the volume has nothing of the kind to lose.

use crate::volume::{Axis, AxisInfo, Geometry, Header};

fn phrase(is_lost: bool, text: &str) -> Option<String> {
    is_lost.then(|| text.to_owned())
}

pub(in crate::formats) fn uneven_axes(header: &Header) -> impl Iterator<Item = String> {
    let uneven = Axis::ALL.into_iter().filter(|&axis| header.geometry.axes[axis].is_uneven());
    uneven.map(|axis| format!("the uneven spacing of {axis}; its mean step is written"))
}

pub(in crate::formats) fn axis_names(header: &Header) -> Option<String> {
    let is_named = |&axis: &Axis| header.geometry.axes[axis].name.as_deref().is_some_and(|name| name != axis.name());
    phrase(Axis::ALL.iter().any(is_named), "the names of the axes")
}

/// For a format that measures only in units of length.
pub(in crate::formats) fn other_units(header: &Header) -> Option<String> {
    let has_unit = Axis::ALL.iter().any(|&axis| header.geometry.axes[axis].unit.is_some());
    let is_lost = has_unit && in_length_unit(&header.geometry, "mm").is_none();
    phrase(is_lost, "the units of the axes, which are not all lengths; their numbers are written unchanged")
}

pub(in crate::formats) fn value_labels(header: &Header) -> Option<String> {
    phrase(header.value_name.is_some() || header.value_unit.is_some(), "the name or unit of the values")
}

pub(in crate::formats) fn times(header: &Header) -> Option<String> {
    let AxisInfo { spacing, coordinates, .. } = &header.time;
    phrase(header.frames > 1 && (spacing.is_some() || coordinates.is_some()), "the times of the frames")
}

pub(in crate::formats) fn uneven_times(header: &Header) -> Option<String> {
    phrase(header.frames > 1 && header.time.is_uneven(), "the uneven times of the frames; their mean step is written")
}

/// Like [`Geometry::in_unit`], but an axis with no unit, such as the z of an image, shares that of the others,
/// and every axis gets its mean spacing.
pub(in crate::formats) fn in_length_unit(geometry: &Geometry, unit: &str) -> Option<Geometry> {
    let known = Axis::ALL.iter().find_map(|&axis| geometry.axes[axis].unit.as_ref())?;
    let mut filled = geometry.clone();
    for axis in Axis::ALL {
        filled.axes[axis].unit.get_or_insert_with(|| known.clone());
        filled.axes[axis].spacing = Some(geometry.axes[axis].mean_spacing());
    }
    filled.in_unit(unit)
}

/// The time of the first frame and the signed mean step, as far as they are known.
pub(in crate::formats) fn time_line(time: &AxisInfo) -> (Option<f64>, Option<f64>) {
    match time.coordinates.as_deref() {
        Some([first, .., last]) => (Some(*first), Some(time.mean_spacing().copysign(last - first))),
        listed => (listed.and_then(|times| times.first().copied()), time.spacing),
    }
}

/// The reverse of [`time_line`]. Times are listed only where the step alone does not give them.
pub(in crate::formats) fn set_time_line(header: &mut Header, first: Option<f64>, step: Option<f64>) {
    // The count has not yet been checked against the file's length.
    const MOST_LISTED: usize = 1 << 20;
    let Some(step) = step.filter(|step| step.is_normal() && header.frames > 1) else { return };
    let first = first.filter(|first| first.is_finite()).unwrap_or(0.0);
    header.time.spacing = Some(step.abs());
    if (first != 0.0 || step < 0.0) && header.frames <= MOST_LISTED {
        header.time.coordinates = Some((0..header.frames).map(|frame| first + frame as f64 * step).collect());
    }
}
