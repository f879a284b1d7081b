//! Where the output's samples lie along one source axis.

use super::{Align, WorldAxis};

/// In texel coordinates, where centres are at i + 0.5.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Samples {
    pub texels: Vec<f64>,
    /// The same from 0 to 1. It has its own formula, so that each is rounded only once.
    pub normalized: Vec<f64>,
    /// The two sides of each sample's cell.
    pub cells: Vec<[f64; 2]>,
}

impl Samples {
    /// `count` samples in the same box as `length` texels.
    pub fn resized(length: usize, count: usize, align: Align) -> Self {
        let (n, m) = (length as f64, count as f64);
        if align == Align::Corners && count > 1 {
            return Self::from_fn(length, count, |j| j * (n - 1.0) / (m - 1.0) + 0.5);
        }
        let normalized = (0..count).map(|j| (j as f64 + 0.5) / m).collect();
        Self { normalized, ..Self::from_fn(length, count, |j| (j + 0.5) * n / m) }
    }

    /// From the texel coordinate of each fractional output index.
    pub fn from_fn(length: usize, count: usize, texels_at: impl Fn(f64) -> f64) -> Self {
        let indices = (0..count).map(|j| j as f64);
        let cells = indices.clone().map(|j| [texels_at(j - 0.5), texels_at(j + 0.5)]).collect();
        Self::new(length, indices.map(texels_at).collect(), cells)
    }

    /// At single places, which have no cells.
    pub fn at(length: usize, texels: Vec<f64>) -> Self {
        let cells = texels.iter().map(|&at| [at, at]).collect();
        Self::new(length, texels, cells)
    }

    /// At listed world coordinates. Each cell reaches halfway to its neighbours.
    pub fn listed(length: usize, axis: &WorldAxis, world: &[f64]) -> Self {
        let texels: Vec<f64> = world.iter().map(|&value| axis.texels_at(value)).collect();
        let last = world.len() - 1;
        let cell = |j: usize| {
            let (before, after) = (world[j] - world[j.saturating_sub(1)], world[(j + 1).min(last)] - world[j]);
            let (before, after) = (if j == 0 { after } else { before }, if j == last { before } else { after });
            [axis.texels_at(world[j] - before / 2.0), axis.texels_at(world[j] + after / 2.0)]
        };
        Self::new(length, texels, (0..=last).map(cell).collect())
    }

    /// Every `stride`-th sample, from `first` on.
    pub fn thinned(&self, first: usize, stride: usize) -> Self {
        fn thin<T: Copy>(all: &[T], first: usize, stride: usize) -> Vec<T> {
            all[first..].iter().step_by(stride).copied().collect()
        }
        Self {
            texels: thin(&self.texels, first, stride),
            normalized: thin(&self.normalized, first, stride),
            cells: thin(&self.cells, first, stride),
        }
    }

    fn new(length: usize, texels: Vec<f64>, cells: Vec<[f64; 2]>) -> Self {
        let texels: Vec<f64> = texels.into_iter().map(snap).collect();
        let normalized = texels.iter().map(|texel| texel / length as f64).collect();
        Self { texels, normalized, cells: cells.into_iter().map(|cell| cell.map(snap)).collect() }
    }
}

/// Puts a number that rounding has moved off a texel's centre or edge back on it, where no neighbour leaks in.
pub(super) fn snap(value: f64) -> f64 {
    let halves = (value * 2.0).round() / 2.0;
    if (value - halves).abs() < 1e-10 { halves } else { value }
}
