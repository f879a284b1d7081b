//! The taps and weights of the precise filters along one axis.

use crate::grid::{AxisWeights, Kernel, Real, Samples, WorldAxis};
use crate::texture::AddressMode;
use crate::volume::{Axis, DataType, Header};
use crate::{Error, Result};

/// How far, in texels, the spline's prefilter reaches before its effect is below the type's precision.
pub(super) fn spline_halo(working: DataType) -> i64 {
    if working == DataType::F64 { 27 } else { 12 }
}

/// The least and greatest source index that gives anything new.
pub(super) fn index_limits(kernel: Kernel, mode: AddressMode, length: usize, working: DataType) -> [f64; 2] {
    let beyond = match (mode, kernel) {
        (AddressMode::Wrap | AddressMode::Mirror, _) => f64::INFINITY,
        (_, Kernel::Cubic) => spline_halo(working) as f64,
        (AddressMode::Border, _) => 1.0,
        (AddressMode::Clamp, _) => 0.0,
    };
    let last = (length - 1) as f64 + beyond;
    // So near the last texel, f32 weights give it the whole share, and no tap lies beyond it.
    let stops_short = (kernel, mode, working) == (Kernel::Linear, AddressMode::Clamp, DataType::F32)
        && (2..1 << 26).contains(&length);
    [0.0 - beyond, if stops_short { last.next_down() } else { last }]
}

/// Whether every sample is at a texel's centre, so that no filter has anything to blend.
pub(super) fn is_on_centres(samples: &Samples) -> bool {
    samples.texels.iter().all(|texels| (texels - 0.5).fract() == 0.0)
}

/// For the nearest, linear and cubic kernels.
pub(super) fn interpolating<T: Real>(kernel: Kernel, samples: &Samples, [least, most]: [f64; 2]) -> AxisWeights {
    let (reach, taps) = kernel.reach();
    let mut axis = AxisWeights { taps, first: Vec::new(), weights: Vec::new() };
    let on_centres = is_on_centres(samples);
    for index in samples.texels.iter().map(|texels| (texels - 0.5).clamp(least, most)) {
        let below = if kernel == Kernel::Nearest { (index + 0.5).floor() } else { index.floor() };
        axis.first.push(below as i64 + reach);
        match kernel {
            Kernel::Linear => axis.weights.extend(T::linear_weights(index - below).map(T::widen)),
            // Such an axis is not prefiltered, so the brick holds the values themselves.
            Kernel::Cubic if on_centres => axis.weights.extend([0.0, 1.0, 0.0, 0.0]),
            Kernel::Cubic => axis.weights.extend(T::cubic_weights(index - below).map(T::widen)),
            Kernel::Nearest | Kernel::Area => axis.weights.push(1.0),
        }
    }
    axis
}

/// Each texel's share of each output cell.
pub(super) fn overlapping(
    source: &Header,
    axis: Axis,
    samples: &Samples,
    mode: AddressMode,
    [least, most]: [f64; 2],
) -> Result<AxisWeights> {
    let info = &source.geometry.axes[axis];
    let is_weighted = info.is_uneven() || info.is_latitude() || info.bounds.is_some();
    let world = is_weighted.then(|| WorldAxis::along(source, axis).ok()).flatten();
    // The mean is over the part of a cell that the source covers, unless the address mode puts something beyond it.
    let [start, end] = if mode == AddressMode::Clamp { [0.0, source.size[axis] as f64] } else { [f64::MIN, f64::MAX] };
    let sides = |&[a, b]: &[f64; 2]| (a.min(b).clamp(start, end), a.max(b).clamp(start, end));
    let ends = |cell| {
        let (low, high) = sides(cell);
        let first = low.floor().clamp(least, most);
        (first, (high.ceil() - 1.0).clamp(first, most))
    };
    let taps = samples.cells.iter().map(ends).map(|(first, last)| (last - first) as usize + 1).max().unwrap_or(1);
    if taps.saturating_mul(samples.cells.len()) > 1 << 28 {
        let cause = format!("an output cell covers {taps} texels along {axis}, over and over");
        return Err(Error::invalid(cause, "Check the grid's numbers and their units"));
    }
    let mut table = AxisWeights { taps, first: Vec::new(), weights: Vec::new() };
    for cell in &samples.cells {
        let ((low, high), (first, last)) = (sides(cell), ends(cell));
        // Spare taps go before the cell where they would lie beyond the end, so that a brick needs no margin for them.
        let lowest = first.min(most + 1.0 - taps as f64).max(least);
        // The texels at the limits stand for everything beyond them.
        let edge = |index: f64| {
            if index <= first {
                low
            } else if index > last {
                high
            } else {
                index
            }
        };
        let shares = (0..taps).map(|tap| lowest + tap as f64).map(|index| match &world {
            _ if index < first => 0.0,
            Some(world) => world.share(index, [edge(index), edge(index + 1.0)]),
            None => edge(index + 1.0) - edge(index),
        });
        let total: f64 = shares.clone().sum();
        table.first.push(lowest as i64);
        table.weights.extend(
            shares
                .enumerate()
                .map(|(tap, share)| if total > 0.0 { share / total } else { f64::from(lowest + tap as f64 == first) }),
        );
    }
    Ok(table)
}
