//! One fetch, with everything that went into it. The window, the text and the JSON all show this.

use super::{Finding, Texture, findings};
use crate::cpu::{Addressing, Landing, Model, blend, tap_index};
use crate::texture::{Filter, Setup, coordinate_units};
use crate::volume::{Axis, Coordinate, DataType, PerAxis, TexelIndex, Volume};

/// The texel that a coordinate lies in, as the host holds it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HostTexel {
    /// Which texel.
    pub index: TexelIndex,
    /// What the file holds, for each of its channels.
    pub stored: Vec<f64>,
    /// The same after scale, offset and fill.
    pub physical: Vec<f64>,
    /// The stored bytes, since f64 rounds 64-bit integers.
    pub(crate) bytes: Vec<u8>,
    pub(crate) dtype: DataType,
}

impl HostTexel {
    /// `None` outside the volume.
    pub(crate) fn at(volume: &Volume, at: Coordinate, normalized: bool) -> Option<Self> {
        let header = volume.header();
        let units = coordinate_units(normalized, header.size);
        let texels = PerAxis::from_fn(|axis| f64::from(at[axis]) * units[axis]);
        let index = Axis::ALL
            .iter()
            .all(|&axis| texels[axis] >= 0.0)
            .then(|| TexelIndex::from_fn(|axis| texels[axis] as usize))?;
        let stored = volume.stored(index)?;
        let physical = stored.iter().map(|&value| header.physical(value)).collect();
        Some(Self { index, stored, physical, bytes: volume.texel(index)?.to_vec(), dtype: header.dtype })
    }
}

/// One of the texels that a fetch reads.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tap {
    /// Bit 0 is set for the upper x, bit 1 for y and bit 2 for z.
    pub corner: usize,
    /// `None` is the border.
    pub index: Option<TexelIndex>,
    /// In the texels' own units, for each channel.
    pub values: Vec<f64>,
    /// In 256ths.
    pub weight: i32,
    pub is_live: bool,
}

/// What `tex3D` returns at one coordinate, and why. Each list has one entry for each of the texture's channels.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Probe {
    /// The coordinate.
    pub at: Coordinate,
    /// The texel that it lies in, or `None` outside the volume.
    pub host: Option<HostTexel>,
    /// The result's bits.
    pub bits: Vec<u32>,
    /// The result as a number.
    pub value: Vec<f64>,
    /// The result in the volume's physical units.
    pub physical: Vec<f64>,
    /// The same filter on the same texels in f64, in physical units.
    pub ideal: Vec<f64>,
    /// The CPU model's bits, when a GPU gave `bits`.
    pub model_bits: Option<Vec<u32>>,
    /// What is worth knowing about this fetch.
    pub findings: Vec<Finding>,
    pub(crate) setup: Setup,
    pub(crate) addressing: PerAxis<Addressing>,
    pub(crate) landings: PerAxis<Landing>,
    pub(crate) taps: Vec<Tap>,
}

impl Probe {
    pub(super) fn new(texture: &Texture, at: Coordinate, bits: Vec<u32>) -> Self {
        let setup = *texture.setup();
        let model = Model::new(texture.texels(), &setup);
        let landings = model.land(at);
        let fractions = landings.to_array().map(|landing| landing.fraction());
        let tap = |corner| {
            let index = tap_index(&landings, corner);
            let values =
                (0..setup.channels).map(|channel| blend::texel_value(setup.format, model.raw_texel(index, channel)));
            Tap {
                corner,
                index,
                values: values.collect(),
                weight: blend::weights(fractions)[corner],
                is_live: blend::is_live(corner, fractions),
            }
        };
        let mut model_bits = vec![0; setup.channels];
        model.fetch(at, &mut model_bits);
        let mut probe = Self {
            at,
            host: HostTexel::at(texture.volume(), at, setup.sampler.normalized),
            value: bits.iter().map(|&bits| setup.fetched_value(bits)).collect(),
            physical: bits.iter().map(|&bits| texture.physical(bits)).collect(),
            ideal: (0..setup.channels).map(|channel| texture.ideal(at, channel)).collect(),
            model_bits: texture.is_on_gpu().then_some(model_bits),
            findings: Vec::new(),
            addressing: model.addressing,
            taps: (0..if setup.sampler.filter == Filter::Linear { 8 } else { 1 }).map(tap).collect(),
            bits,
            setup,
            landings,
        };
        probe.findings = findings::of_probe(&probe, texture.volume().header());
        probe
    }
}

impl Texture {
    /// One channel of [`Probe::ideal`].
    pub(crate) fn ideal(&self, at: Coordinate, channel: usize) -> f64 {
        self.texel_to_physical(ideal(&Model::new(self.texels(), self.setup()), at, channel))
    }
}

/// The filter with none of the hardware's rounding.
fn ideal(model: &Model, at: Coordinate, channel: usize) -> f64 {
    let sides = PerAxis::from_fn(|axis| {
        let Addressing { length, mode, filter, fraction_bits } = model.addressing[axis];
        // Exact arithmetic has no answer for these, so they count as they do in the hardware.
        let x =
            if at[axis].is_nan() || (mode.is_periodic() && at[axis].is_infinite()) { 0.0 } else { f64::from(at[axis]) };
        let x = if mode.is_periodic() { x % 2.0 } else { x.clamp(-1e9, 1e9) };
        let texels = if fraction_bits.is_some() { x * length as f64 } else { x };
        let index = if filter == Filter::Linear { texels - 0.5 } else { texels.floor() };
        let (lower, fraction) = (index.floor() as i64, index - index.floor());
        let indices = [mode.resolve(lower, length), mode.resolve(lower + 1, length)];
        let fraction = if indices[0] == indices[1] { 0.0 } else { fraction };
        [(indices[0], 1.0 - fraction), (indices[1], fraction)]
    });
    let share = |corner: usize| {
        let ((x, a), (y, b), (z, c)) = (sides.x[corner & 1], sides.y[corner >> 1 & 1], sides.z[corner >> 2]);
        let index = x.zip(y).zip(z).map(|((x, y), z)| TexelIndex::new(x, y, z));
        (a * b * c > 0.0).then(|| a * b * c * blend::texel_value(model.setup.format, model.raw_texel(index, channel)))
    };
    (0..8).filter_map(share).sum()
}
