//! The texture unit, one fetch at a time. This is the definition that the fast paths are tested against.

use super::address::{Addressing, Landing};
use super::blend::{self, Weighed};
use super::cube::{FacePoint, across_seam};
use super::level::LevelChoice;
use super::srgb;
use super::steps::{LevelSteps, Steps, TapStep};
use crate::error::{Error, Result};
use crate::texture::{Descriptor, Filter, Lookup, Packing, Request, TextureStorage};
use crate::volume::{PerAxis, TexelIndex, Volume};

/// The taps that a gather returns, in its order.
pub const GATHERED: [usize; 4] = [2, 3, 1, 0];

/// Where the model's texels come from.
pub trait Texels {
    /// The raw bits of each channel of a texel that exists, unpacked, and 0 for the channels that it lacks.
    fn raw(&self, level: usize, index: TexelIndex) -> [u32; 4];
}

impl Texels for [Volume] {
    fn raw(&self, level: usize, index: TexelIndex) -> [u32; 4] {
        blend::raw_channels(self[level].texel(index).unwrap_or_default(), self[level].header().dtype)
    }
}

/// Refuses a fetch whose rules have not been measured.
pub fn check_modelled(descriptor: &Descriptor, lookup: Lookup) -> Result<()> {
    let (feature, other) = match lookup {
        _ if descriptor.anisotropy > 1 => (format!("an anisotropy of {}", descriptor.anisotropy), "set it to 1"),
        Lookup::Grad(..) if descriptor.kind.is_cube() => (descriptor.call(lookup), "give a LOD"),
        _ => return Ok(()),
    };
    Err(Error::unsupported(format!("on the CPU, {feature}"), format!("It is not modelled: use a GPU, or {other}")))
}

pub struct Model<'a, T: Texels + ?Sized = [Volume]> {
    pub descriptor: Descriptor,
    pub texels: &'a T,
    /// Raw, by channel.
    pub border: [u32; 4],
}

impl<'a, T: Texels + ?Sized> Model<'a, T> {
    pub fn new(descriptor: &Descriptor, texels: &'a T) -> Self {
        let setup = &descriptor.setup;
        let border = std::array::from_fn(|channel| match descriptor.packing {
            _ if descriptor.storage == TextureStorage::Linear || channel >= setup.channels => 0,
            _ if channel < descriptor.srgb_channels() => srgb::encode(setup.sampler.border[channel]),
            // The format has no alpha, so neither has its border.
            Some(Packing::Bc6h | Packing::Bc6hSigned) if channel == 3 => half::f16::ONE.to_bits().into(),
            _ => blend::border_texel(setup, channel),
        });
        Self { descriptor: *descriptor, texels, border }
    }

    /// The descriptor has accepted the request, and [`check_modelled`] has passed it.
    pub fn steps(&self, request: &Request) -> Steps {
        let descriptor = &self.descriptor;
        let face = descriptor.kind.is_cube().then(|| FacePoint::of(request.at));
        let (layer, choice) = (self.layer(request), LevelChoice::new(descriptor, request));
        let [finer, coarser] = choice.shares();
        let read = |(level, share)| self.read_level(request, face, layer, level, share);
        let mut steps = Steps {
            face,
            layer,
            choice,
            finer: read(finer),
            coarser: (coarser.1 > 0).then(|| read(coarser)),
            is_blended: self.is_blended(request.lookup),
            result: [0; 4],
        };
        steps.result = match request.lookup {
            Lookup::Gather(channel) => GATHERED.map(|tap| {
                let mut alone = [Weighed::default(); 8];
                alone[0] = Weighed { raw: steps.finer.taps[tap].raw[channel], weight: 256, is_live: true };
                self.filter(channel, &alone, true)
            }),
            _ => std::array::from_fn(|channel| {
                let mut taps = [Weighed::default(); 16];
                for (to, tap) in taps.iter_mut().zip(steps.levels().flat_map(|level| &level.taps)) {
                    *to = Weighed { raw: tap.raw[channel], weight: tap.weight, is_live: tap.is_live };
                }
                self.filter(channel, &taps[..8 * steps.levels().count()], steps.is_blended)
            }),
        };
        steps
    }

    /// The layer is unsigned, so -1 is past the last.
    pub fn layer(&self, request: &Request) -> usize {
        (request.layer.unwrap_or(0).cast_unsigned() as usize).min(self.descriptor.layers() - 1)
    }

    pub(super) fn is_blended(&self, lookup: Lookup) -> bool {
        match lookup {
            Lookup::Index(_) => false,
            Lookup::Gather(_) => true,
            _ => self.descriptor.setup.sampler.filter == Filter::Linear || self.descriptor.blends_levels(),
        }
    }

    /// A texel, or the border.
    pub fn raw(&self, level: usize, index: Option<TexelIndex>) -> [u32; 4] {
        index.map_or(self.border, |index| self.texels.raw(level, index))
    }

    /// The texel at indices that the address modes have not yet mapped.
    pub fn place(
        &self,
        addressing: &PerAxis<Addressing>,
        face: Option<FacePoint>,
        layer: usize,
        [x, y, z]: [i64; 3],
    ) -> Option<TexelIndex> {
        let resolve = |axis: &Addressing, index| axis.mode.resolve(index, axis.length);
        if let Some(point) = face.filter(|_| self.crosses_seams()) {
            let [face, x, y] = across_seam(point.face, [x, y], addressing.x.length)?;
            return Some(TexelIndex::new(x, y, 6 * layer + face));
        }
        let first = face.map_or(layer, |point| 6 * layer + point.face);
        Some(TexelIndex::new(
            resolve(&addressing.x, x)?,
            resolve(&addressing.y, y)?,
            first + resolve(&addressing.z, z)?,
        ))
    }

    pub fn crosses_seams(&self) -> bool {
        self.descriptor.seamless && self.descriptor.setup.sampler.filter == Filter::Linear
    }

    fn read_level(
        &self,
        request: &Request,
        face: Option<FacePoint>,
        layer: usize,
        level: usize,
        share: i32,
    ) -> LevelSteps {
        let addressing = Addressing::of_level(&self.descriptor, level, request.lookup);
        let at = self.coordinates(request, face);
        let mut landings = PerAxis::from_fn(|axis| addressing[axis].land_exactly(at[axis]));
        let is_gather = matches!(request.lookup, Lookup::Gather(_));
        if is_gather {
            (landings.x, landings.y) = (addressing.x.unclamp(landings.x), addressing.y.unclamp(landings.y));
        }
        let (fractions, lower) =
            (landings.to_array().map(|it| it.fraction()), landings.to_array().map(|it: Landing| it.lower()));
        let weights = blend::weights(share, fractions);
        let layer_shares = [&weights[..4], &weights[4..]].map(|layer| layer.iter().sum::<i32>());
        let mut taps: [TapStep; 8] = std::array::from_fn(|tap| TapStep {
            index: self.place(&addressing, face, layer, [0, 1, 2].map(|axis| lower[axis] + (tap >> axis & 1) as i64)),
            weight: if is_gather && tap < 4 { 256 } else { weights[tap] },
            is_live: if is_gather { tap < 4 } else { blend::is_live(tap, fractions) && layer_shares[tap >> 2] > 0 },
            raw: [0; 4],
        });
        if self.crosses_seams() {
            share_out_corner(&mut taps[..4]);
        }
        taps.iter_mut().filter(|tap| tap.is_live).for_each(|tap| tap.raw = self.raw(level, tap.index));
        LevelSteps { level, share, addressing, landings, taps }
    }

    /// What each axis is addressed with. `tex1D` is `tex2D` at y = 0.
    pub fn coordinates(&self, request: &Request, face: Option<FacePoint>) -> PerAxis<f64> {
        match (face, request.lookup) {
            (Some(FacePoint { uv: [u, v], .. }), _) => PerAxis::new(u, v, 0.0),
            (_, Lookup::Index(index)) => PerAxis::new(index.into(), 0.0, 0.0),
            _ => PerAxis::from_fn(|axis| {
                if (axis as usize) < self.descriptor.kind.coordinates() { request.at[axis].into() } else { 0.0 }
            }),
        }
    }

    /// One component of the result, from eight taps for each level.
    fn filter(&self, channel: usize, taps: &[Weighed], is_blended: bool) -> u32 {
        let Descriptor { setup, packing, .. } = &self.descriptor;
        if channel >= setup.channels {
            if packing.is_some() && channel == 3 { 1f32.to_bits() } else { 0 }
        } else if channel < self.descriptor.srgb_channels() {
            srgb::blend(taps)
        } else if is_blended {
            blend::blend(setup, taps)
        } else if *packing == Some(Packing::Rgb10a2) && channel < 3 {
            ((taps[0].raw >> 6) as f32 / 1023.0).to_bits()
        } else {
            blend::read_point(setup, taps[0].raw)
        }
    }
}

/// Only three texels meet at a cube's corner. They share the fourth's weight, and the one on the face takes the odd part.
fn share_out_corner(taps: &mut [TapStep]) {
    let Some(corner) = taps.iter().position(|tap| tap.index.is_none()) else { return };
    let missing = std::mem::take(&mut taps[corner]).weight;
    let third = (missing + 1) / 3;
    for (flip, more) in [(1, third), (2, third), (3, missing - 2 * third)] {
        taps[corner ^ flip].weight += more;
        taps[corner ^ flip].is_live = true;
    }
}
