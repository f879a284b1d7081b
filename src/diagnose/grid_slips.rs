//! The mistakes that a kernel can make on the way from its output's index to a coordinate.

use super::grid::OutputGrid;
use super::mistakes::{Mistake, RARE, Shift};
use super::stated::Stated;
use crate::texture::HostOrder;
use crate::volume::{Axis, PerAxis, TexelIndex};

/// Where sample i of m is fetched, in texels on an axis of n.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum GridSlip {
    /// Half a step of the output lower: i * n / m in a box.
    HalfStep,
    /// i * n / m + 0.5.
    HalfAfterScaling,
    /// i * n / (m - 1).
    OverLast,
    /// i * (n - 1) / (m - 1) + 0.5.
    Corners,
    /// i * (n - 1) / (m - 1).
    BareCorners,
    /// (i + 0.5) * n / m.
    Edges,
    /// i + 0.5.
    Unscaled,
}

impl GridSlip {
    /// The factor and the offset that take the stated coordinate there.
    pub fn line(self, grid: &OutputGrid, axis: Axis, n: f64) -> (f64, f64) {
        let (m, first, step) = (grid.size[axis] as f64, grid.place(TexelIndex::default())[axis], grid.step(axis));
        let (real_step, real_first) = match self {
            Self::HalfStep => return (1.0, -step / 2.0),
            Self::HalfAfterScaling => (n / m, 0.5),
            Self::OverLast => (n / (m - 1.0), 0.0),
            Self::Corners => ((n - 1.0) / (m - 1.0), 0.5),
            Self::BareCorners => ((n - 1.0) / (m - 1.0), 0.0),
            Self::Edges => (n / m, n / m / 2.0),
            Self::Unscaled => (1.0, 0.5),
        };
        let scale = real_step / step;
        if scale.is_finite() { (scale, real_first - scale * first) } else { (1.0, 0.0) }
    }

    /// Its id, and what it does.
    pub fn words(self, normalized: bool) -> (&'static str, String) {
        let (id, in_texels, in_units, why) = match self {
            Self::HalfStep => {
                return ("half-texel", "the fetch is half a sample lower: the output's index lacks its + 0.5".into());
            }
            Self::HalfAfterScaling => {
                ("half-texel", "i * n / m + 0.5", "i / m + 0.5 / n", "the half texel is added after the scaling")
            }
            Self::OverLast => {
                ("divided-by-n-minus-1", "i * n / (m - 1)", "i / (m - 1)", "the end samples lie on the outer edges")
            }
            Self::Corners => (
                "divided-by-n-minus-1",
                "i * (n - 1) / (m - 1) + 0.5",
                "(i * (n - 1) / (m - 1) + 0.5) / n",
                "the corners are aligned",
            ),
            Self::BareCorners => (
                "divided-by-n-minus-1",
                "i * (n - 1) / (m - 1)",
                "i * (n - 1) / (m - 1) / n",
                "the corners are aligned, and the half texel is missing",
            ),
            Self::Edges => ("alignment", "(i + 0.5) * n / m", "(i + 0.5) / m", "the edges are aligned"),
            Self::Unscaled => ("coordinate-scale", "i + 0.5", "(i + 0.5) / n", "the index is not scaled"),
        };
        (
            id,
            format!(
                "sample i of m is fetched at {} from n texels: {why}",
                if normalized { in_units } else { in_texels }
            ),
        )
    }
}

/// Each with its cost. Where the output has the texture's own grid, the slips of any coordinate cover these.
pub(super) fn candidates(stated: &Stated) -> Vec<(u32, Mistake)> {
    use GridSlip::*;
    let (Some(grid), mut all) = (&stated.output, Vec::new()) else { return Vec::new() };
    let size = stated.layout.size;
    let slips = [
        (10, HalfStep),
        (12, HalfAfterScaling),
        (12, OverLast),
        (13, Corners),
        (13, Edges),
        (14, BareCorners),
        (19, Unscaled),
    ];
    for &(cost, slip) in &slips[..if grid.is_identity {
        0
    } else if grid.is_box {
        slips.len()
    } else {
        1
    }] {
        for set in 1..8u32 {
            let axes = PerAxis::from_fn(|axis| set >> axis as u32 & 1 == 1);
            all.push((if set == 7 { cost } else { RARE + cost - 10 }, Mistake::Shift(Shift::OfGrid(slip), axes)));
        }
    }
    let orders = HostOrder::ALL.iter().map(|order| order.permutation());
    let rescaled = orders.filter(|order| Axis::ALL.iter().any(|&axis| size[order[axis]] != size[axis]));
    let needs_scale = grid.is_box && !stated.descriptor.is_normalized();
    all.extend(rescaled.filter(|_| needs_scale).map(|order| (13, Mistake::OutputOrder(order))));
    all
}
