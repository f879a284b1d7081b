//! The texture unit, one sample at a time. This is the definition that the fast path is tested against.

use super::address::{Addressing, Landing};
use super::blend;
use crate::texture::{Filter, Setup};
use crate::volume::{Coordinate, PerAxis, TexelIndex, Volume};

/// Texels and a sampler.
pub(crate) struct Model<'a> {
    pub texels: &'a Volume,
    pub setup: &'a Setup,
    pub addressing: PerAxis<Addressing>,
    /// Raw texels, by channel.
    pub border: [u32; 4],
}

impl<'a> Model<'a> {
    pub fn new(texels: &'a Volume, setup: &'a Setup) -> Self {
        let addressing = PerAxis::from_fn(|axis| Addressing::new(&setup.sampler, texels.header().size, axis));
        Self { texels, setup, addressing, border: std::array::from_fn(|channel| blend::border_texel(setup, channel)) }
    }

    pub fn land(&self, at: Coordinate) -> PerAxis<Landing> {
        PerAxis::from_fn(|axis| self.addressing[axis].land(at[axis]))
    }

    /// One channel of a texel, or of the border.
    pub fn raw_texel(&self, index: Option<TexelIndex>, channel: usize) -> u32 {
        let Some(texel) = index.and_then(|index| self.texels.texel(index)) else { return self.border[channel] };
        match self.setup.format.bytes() {
            1 => u32::from(texel[channel]),
            2 => u32::from(u16::from_ne_bytes(texel.as_chunks().0[channel])),
            _ => u32::from_ne_bytes(texel.as_chunks().0[channel]),
        }
    }

    /// Writes the result's bits, one for each channel.
    pub fn fetch(&self, at: Coordinate, out: &mut [u32]) {
        let landings = self.land(at);
        let fractions = landings.to_array().map(|landing| landing.fraction());
        for (channel, out) in out.iter_mut().enumerate() {
            let raw = |tap| self.raw_texel(tap_index(&landings, tap), channel);
            *out = match self.setup.sampler.filter {
                Filter::Point => blend::read_point(self.setup, raw(0)),
                Filter::Linear => blend::read_linear(self.setup, std::array::from_fn(raw), fractions),
            };
        }
    }
}

/// The texel under one of the eight taps, or `None` if any of its indices is in the border.
pub(crate) fn tap_index(landings: &PerAxis<Landing>, tap: usize) -> Option<TexelIndex> {
    Some(TexelIndex::new(
        landings.x.indices[tap & 1]?,
        landings.y.indices[tap >> 1 & 1]?,
        landings.z.indices[tap >> 2]?,
    ))
}
