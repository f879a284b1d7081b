//! What a file's geometry says about how to draw it.

use crate::present::picture::proportions;
use crate::volume::Quantity;
use crate::{Axis, Header, Space};

/// The anatomical letters at the low and the high end of an axis, if the file has a space.
pub(super) fn letters(header: &Header, axis: Axis) -> Option<[&'static str; 2]> {
    let geometry = &header.geometry;
    geometry.space?;
    let direction = geometry.in_space(Space::Ras).direction(axis);
    let nearest = Axis::ALL.into_iter().max_by(|&a, &b| direction[a].abs().total_cmp(&direction[b].abs()))?;
    let [low, high] = [["L", "R"], ["P", "A"], ["I", "S"]][nearest as usize];
    Some(if direction[nearest] < 0.0 { [high, low] } else { [low, high] })
}

/// Whether a body is upright only if this axis runs up the screen.
pub(super) fn runs_up(header: &Header, axis: Axis) -> bool {
    letters(header, axis).is_some_and(|[_, high]| matches!(high, "S" | "A"))
}

/// Whether every spacing is a length. A volume that would then be a mere sheet, as an ocean is, does not count.
pub(super) fn has_lengths(header: &Header) -> bool {
    const THINNEST: f64 = 100.0;
    let axes = || Axis::ALL.into_iter().filter(|&axis| header.size[axis] > 1);
    let is_length = |axis: Axis| {
        let info = &header.geometry.axes[axis];
        // A scan often leaves its unit out, but a list of coordinates with none could be anything.
        info.is_placed() && info.quantity().map_or(info.coordinates.is_none(), |own| own == Quantity::Length)
    };
    let lengths = proportions(header);
    let is_near = |a: Axis| axes().all(|b| lengths[a] <= THINNEST * lengths[b]);
    axes().count() > 1 && axes().all(|axis| is_length(axis) && is_near(axis))
}
