//! What a program does to a coordinate before it fetches.

use crate::texture::{Lookup, Request};
use crate::volume::{Axis, Coordinate, PerAxis};

/// Reorders a coordinate's parts, then scales and shifts each.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CoordinateMap {
    /// The part that is passed as each argument.
    pub order: PerAxis<Axis>,
    /// Each argument's factor.
    pub scale: PerAxis<f64>,
    /// What is then added to it.
    pub offset: PerAxis<f64>,
    /// What is added to the layer, or to the index of `tex1Dfetch`.
    pub index_offset: i32,
}

impl Default for CoordinateMap {
    fn default() -> Self {
        Self { order: Axis::ALL.into(), scale: PerAxis::splat(1.0), offset: PerAxis::splat(0.0), index_offset: 0 }
    }
}

impl CoordinateMap {
    /// The fetch that is made in place of `request`.
    pub(crate) fn apply_to(&self, mut request: Request) -> Request {
        request.at = self.apply(request.at);
        match &mut request.lookup {
            Lookup::Index(index) => *index = index.wrapping_add(self.index_offset),
            _ if self.index_offset == 0 => {}
            _ => request.layer = Some(request.layer.unwrap_or(0).wrapping_add(self.index_offset)),
        }
        request
    }

    /// The arguments of `tex3D`.
    pub fn apply(&self, at: Coordinate) -> Coordinate {
        Coordinate::from_fn(|axis| {
            let (given, scale, offset) = (at[self.order[axis]], self.scale[axis], self.offset[axis]);
            if scale == 1.0 && offset == 0.0 {
                return given;
            }
            // The program computed i / n directly, while this starts from a rounded (i + 0.5) / n. On a texel's edge
            // that rounding would pick another texel, so a result within it of a round number is that number.
            let scaled = f64::from(given) * scale;
            let (mapped, round) = (scaled + offset, ((scaled + offset) * 256.0).round() / 256.0);
            let is_round = (mapped - round).abs() <= scaled.abs() * f64::from(f32::EPSILON) / 2.0;
            (if is_round { round } else { mapped }) as f32
        })
    }
}
