//! A row's weights, laid out so that each tap of a vector of samples is picked from a few vectors of texels.

use super::width::Width;
use super::{avx2, avx512};
use crate::grid::AxisWeights;

/// Samples that lie farther apart are better loaded one by one.
const MOST_WINDOWS: usize = 4;

pub(in crate::cpu) struct Stretch {
    width: Width,
    taps: usize,
    /// How many vectors of texels a vector of samples spans. It is 1 for an enlargement.
    windows: usize,
    /// Each vector's first texel.
    starts: Vec<usize>,
    /// For each vector: how far each sample's first texel is from that one, then each tap's weights as the bits of f32.
    lanes: Vec<u32>,
    /// The texels that are read, which can be more than the row has.
    reach: usize,
}

impl Stretch {
    /// `None` if the samples lie too far apart.
    pub fn new(width: Width, axis: &AxisWeights) -> Option<Self> {
        let (count, taps) = (width.lanes(), axis.taps);
        let mut stretch = Self { width, taps, windows: 1, starts: Vec::new(), lanes: Vec::new(), reach: 0 };
        for (firsts, weights) in axis.first.chunks(count).zip(axis.weights.chunks(count * taps)) {
            let start = *firsts.iter().min()?;
            stretch.windows = stretch.windows.max((firsts.iter().max()? - start) as usize / count + 1);
            let samples = (0..count).map(|lane| lane.min(firsts.len() - 1));
            stretch.lanes.extend(samples.clone().map(|sample| (firsts[sample] - start) as u32));
            for tap in 0..taps {
                stretch.lanes.extend(samples.clone().map(|sample| (weights[sample * taps + tap] as f32).to_bits()));
            }
            stretch.starts.push(start as usize);
        }
        stretch.reach = stretch.starts.iter().max()? + stretch.windows * count + taps - 1;
        (stretch.windows <= MOST_WINDOWS).then_some(stretch)
    }

    /// Whether it asks for the texels `ahead` by itself.
    pub fn prefetches(&self) -> bool {
        self.windows > 1
    }

    /// Blends the row of f32 that starts `texels`. Returns false, having written nothing, if too few follow it.
    pub fn try_blend(&self, texels: &[u32], ahead: isize, out: &mut [u32]) -> bool {
        let blend = if self.width.is_512() { avx512::sampling::row::blend } else { avx2::sampling::row::blend };
        texels
            .get(..self.reach)
            .map(|texels| blend([self.taps, self.windows], &self.starts, &self.lanes, (texels, ahead), out))
            .is_some()
    }
}
