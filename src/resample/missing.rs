//! Stand-ins for missing values, so that the spline's prefilter does not spread them over the whole brick.

use crate::grid::Real;
use crate::volume::{Axis, PerAxis, Size};

/// Gives each value that is not finite the nearest finite one, by steps along `axes`, or 0 if none is within `reach`.
/// Only texels within `reach` decide, so the result does not depend on where a brick ends.
pub(super) fn fill_from_neighbours<T: Real>(values: &mut [T], size: Size, axes: PerAxis<bool>, reach: u8) {
    let mut distances: Vec<u8> =
        values.iter().map(|value| if value.widen().is_finite() { 0 } else { reach + 1 }).collect();
    values
        .iter_mut()
        .zip(&distances)
        .filter(|(_, distance)| **distance != 0)
        .for_each(|(value, _)| *value = T::nearest(0.0));
    for (axis, stride) in Axis::ALL.into_iter().zip([1, size.x, size.x * size.y]).filter(|&(axis, _)| axes[axis]) {
        let length = stride * size[axis];
        for (values, distances) in values.chunks_exact_mut(length).zip(distances.chunks_exact_mut(length)) {
            let mut pass_on = |from: usize, to: usize| {
                if distances[from] + 1 < distances[to] {
                    (values[to], distances[to]) = (values[from], distances[from] + 1);
                }
            };
            (stride..length).for_each(|i| pass_on(i - stride, i));
            (stride..length).rev().for_each(|i| pass_on(i, i - stride));
        }
    }
}
