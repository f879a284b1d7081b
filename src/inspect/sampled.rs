//! What the views and the probe ask of a texture, whether it is held whole or read in bricks.

use super::{HostTexel, Probe, Texture};
use crate::Result;
use crate::grid::Lattice;
use crate::texture::{Descriptor, Lookup, Packing, ReadMode, Request};
use crate::volume::{DataType, Header, PerAxis};

/// Each method is as [`Texture`]'s of the same name.
pub(crate) trait Sampled {
    fn descriptor(&self) -> &Descriptor;

    /// Describes the host's side of a level.
    fn host_header(&self, level: usize) -> &Header;

    /// `place` is in that level's texels.
    fn host_texel(&self, level: usize, place: PerAxis<f64>) -> Result<Option<HostTexel>>;

    fn fetch_lattice(&self, like: &Request, lattice: &Lattice) -> Result<Vec<u32>>;

    fn fetch_each(&self, requests: &[Request]) -> Result<Vec<[u32; 4]>>;

    fn probe_request(&self, request: &Request) -> Result<Probe>;

    fn ideal(&self, request: Request, channel: usize) -> Result<f64>;

    fn notes(&self) -> Vec<String>;

    fn units(&self) -> Units<'_> {
        Units { descriptor: self.descriptor(), host: self.host_header(0) }
    }
}

impl Sampled for Texture {
    fn descriptor(&self) -> &Descriptor {
        self.descriptor()
    }

    fn host_header(&self, level: usize) -> &Header {
        self.data().levels()[level].header()
    }

    fn host_texel(&self, level: usize, place: PerAxis<f64>) -> Result<Option<HostTexel>> {
        Ok(HostTexel::in_texels(&self.data().levels()[level], place))
    }

    fn fetch_lattice(&self, like: &Request, lattice: &Lattice) -> Result<Vec<u32>> {
        self.fetch_lattice(like, lattice)
    }

    fn fetch_each(&self, requests: &[Request]) -> Result<Vec<[u32; 4]>> {
        self.fetch_each(requests)
    }

    fn probe_request(&self, request: &Request) -> Result<Probe> {
        self.probe_request(request)
    }

    fn ideal(&self, request: Request, channel: usize) -> Result<f64> {
        Ok(self.ideal(request, channel))
    }

    fn notes(&self) -> Vec<String> {
        self.notes()
    }
}

/// Brings what a texture returns to the host's physical units.
#[derive(Clone, Copy)]
pub(crate) struct Units<'a> {
    pub descriptor: &'a Descriptor,
    /// Level 0.
    pub host: &'a Header,
}

impl Units<'_> {
    /// Of a fetch's result.
    pub fn physical_of(&self, lookup: Lookup, bits: u32) -> f64 {
        let mut value = [0.0];
        self.fill_physical(lookup, &[bits], &mut value);
        value[0]
    }

    /// The same for many results. Each case has a loop of its own, which can be vectorized.
    pub fn fill_physical(&self, lookup: Lookup, bits: &[u32], out: &mut [f64]) {
        let (descriptor, setup) = (self.descriptor, &self.descriptor.setup);
        // Only a plain texture's results lie on the steps that `in_texel_units` rounds to.
        let is_on_steps = descriptor.packing.is_none()
            && descriptor.srgb_channels() == 0
            && !descriptor.blends_levels()
            && !matches!(lookup, Lookup::Gather(_) | Lookup::Index(_));
        let (pairs, float) = (out.iter_mut().zip(bits), |bits| f64::from(f32::from_bits(bits)));
        match (setup.fetched_type(), setup.sampler.read) {
            (DataType::U32, _) => pairs.for_each(|(out, &bits)| *out = bits.into()),
            (DataType::I32, _) => pairs.for_each(|(out, &bits)| *out = bits.cast_signed().into()),
            (_, ReadMode::Element) => pairs.for_each(|(out, &bits)| *out = float(bits)),
            _ if is_on_steps => pairs.for_each(|(out, &bits)| *out = setup.in_texel_units(bits)),
            _ => {
                // Seven digits, as an f32 has, let a byte of 200 read as 200.
                let full = f64::from(setup.full_scale());
                pairs.for_each(|(out, &bits)| *out = f64::from((float(bits) * full) as f32));
            }
        }
        if !setup.format.is_float() && (descriptor.packing.is_some() || !self.host.stores_physical()) {
            out.iter_mut().for_each(|value| *value = self.of_texel(*value));
        }
    }

    #[inline]
    pub fn of_texel(&self, value: f64) -> f64 {
        match (self.descriptor.packing, self.host.dtype) {
            _ if self.descriptor.setup.format.is_float() => value,
            // A file's reader unpacks these to bytes, and the hardware to 16 bits.
            (Some(Packing::Bc4 | Packing::Bc5), DataType::U8) => value / 257.0,
            (Some(Packing::Bc4Signed | Packing::Bc5Signed), DataType::I8) => value * 127.0 / 32767.0,
            _ => self.host.physical(value),
        }
    }

    /// The note on channels that the texture leaves out, if it does.
    pub fn dropped_channels(&self) -> Option<String> {
        let (has, holds) = (self.host.channels, self.descriptor.setup.channels);
        (has > holds).then(|| format!("the texture holds the first {holds} of {has} channels"))
    }
}
