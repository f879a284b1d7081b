//! Where the output's samples lie along one source axis.

use super::{Align, WorldAxis};

/// In texel coordinates, where centres are at i + 0.5.
#[derive(Clone, Debug, PartialEq)]
pub struct Samples {
    pub texels: Vec<f64>,
    /// The same from 0 to 1. It has its own formula, so that each is rounded only once.
    pub normalized: Vec<f64>,
    /// The two sides of each sample's cell.
    pub cells: Vec<[f64; 2]>,
    /// The texels in a turn, if they are longitudes that count whole turns of a full circle.
    pub period: Option<usize>,
    /// The source texel that counts as the first. Those before it follow the last.
    pub start: usize,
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

    /// At listed world coordinates, with the two sides of each cell.
    pub fn listed(length: usize, axis: &WorldAxis, centres: &[f64], sides: &[[f64; 2]]) -> Self {
        let texels = centres.iter().map(|&centre| axis.texels_at(centre)).collect();
        let cells = centres.iter().zip(sides).map(|(&centre, sides)| sides.map(|at| axis.side_texels_at(at, centre)));
        Self { period: axis.period(), ..Self::new(length, texels, cells.collect()) }
    }

    /// Takes whole turns off, for an address mode that does not wrap.
    pub fn within_one_turn(&self, length: usize) -> Self {
        let Some(period) = self.period else { return self.clone() };
        let (start, period) = (if period < length { 0.5 } else { 0.0 }, period as f64);
        let turns =
            |at: f64| if (start..=start + period).contains(&at) { 0.0 } else { ((at - start) / period).floor() };
        let moved =
            |(at, cell): (&f64, &[f64; 2])| (at - turns(*at) * period, cell.map(|side| side - turns(*at) * period));
        let (texels, cells) = self.texels.iter().zip(&self.cells).map(moved).unzip();
        Self::new(length, texels, cells)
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
            period: self.period,
            start: self.start,
        }
    }

    fn new(length: usize, texels: Vec<f64>, cells: Vec<[f64; 2]>) -> Self {
        let texels: Vec<f64> = texels.into_iter().map(snap).collect();
        let normalized = texels.iter().map(|texel| texel / length as f64).collect();
        Self {
            texels,
            normalized,
            cells: cells.into_iter().map(|cell| cell.map(snap)).collect(),
            period: None,
            start: 0,
        }
    }
}

/// Puts a number that rounding has moved off a texel's centre or edge back on it, where no neighbour leaks in.
pub(super) fn snap(value: f64) -> f64 {
    let halves = (value * 2.0).round() / 2.0;
    if (value - halves).abs() < 1e-10 { halves } else { value }
}
