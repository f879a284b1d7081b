//! One fetch, with everything that went into it. The window, the text and the JSON all show this.

use std::convert::Infallible;

use super::ideal::ideal;
use super::{Finding, Sampled, Texture, Units, findings};
use crate::cpu::{self, Addressing, Landing, LevelSteps, Model, Steps, Texels, blend};
use crate::texture::{Descriptor, DescriptorOptions, Filter, Request, Setup, TextureKind, coordinate_units};
use crate::volume::{Axis, Coordinate, DataType, Header, PerAxis, Size, TexelIndex, Volume};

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
        let units = coordinate_units(normalized, volume.header().size);
        Self::in_texels(volume, PerAxis::from_fn(|axis| f64::from(at[axis]) * units[axis]))
    }

    pub(crate) fn in_texels(volume: &Volume, texels: PerAxis<f64>) -> Option<Self> {
        let index = Self::index_at(volume.header().size, texels)?;
        Some(Self::of(volume.header(), index, volume.texel(index)?))
    }

    #[inline]
    pub(super) fn index_at(size: Size, texels: PerAxis<f64>) -> Option<TexelIndex> {
        let is_inside = Axis::ALL.iter().all(|&axis| (0.0..size[axis] as f64).contains(&texels[axis]));
        is_inside.then(|| TexelIndex::from_fn(|axis| texels[axis] as usize))
    }

    pub(super) fn of(header: &Header, index: TexelIndex, bytes: &[u8]) -> Self {
        let mut stored = vec![0.0; header.channels];
        header.dtype.decode(bytes, &mut stored);
        let physical = stored.iter().map(|&value| header.physical(value)).collect();
        Self { index, stored, physical, bytes: bytes.to_vec(), dtype: header.dtype }
    }
}

/// One of the texels that a fetch reads.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tap {
    pub level: usize,
    /// Bit 0 is set for the upper x, bit 1 for y and bit 2 for z.
    pub corner: usize,
    /// `None` is the border, or past a seamless cube's corner.
    pub index: Option<TexelIndex>,
    /// In the texels' own units, for each channel.
    pub values: Vec<f64>,
    /// In 256ths.
    pub weight: i32,
    pub is_live: bool,
}

/// What one fetch returns, and why. Each list has one entry for each of the texture's channels, or a gather's four.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Probe {
    /// The coordinate.
    pub at: Coordinate,
    /// That and the other arguments.
    pub request: Request,
    /// The texel that it lies in, in the finer of the levels that are read, or `None` outside the volume.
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
    pub(crate) descriptor: Descriptor,
    pub(crate) setup: Setup,
    /// If not, a GPU gave the bits, `ideal` is NaN, and the steps say nothing about them.
    pub(crate) is_modelled: bool,
    pub(crate) steps: Steps,
    /// Those of the finer level.
    pub(crate) addressing: PerAxis<Addressing>,
    pub(crate) landings: PerAxis<Landing>,
    pub(crate) taps: Vec<Tap>,
}

impl Probe {
    pub(super) fn new(texture: &Texture, request: Request, bits: Vec<u32>) -> Self {
        let host =
            |level: usize, place| Ok::<_, Infallible>(HostTexel::in_texels(&texture.data().levels()[level], place));
        let Ok(probe) = Self::of_model(
            &texture.model(),
            texture.units(),
            texture.options(),
            request,
            (bits, texture.is_on_gpu()),
            host,
        );
        probe
    }

    /// `host` gives the texel at a place in a level.
    pub(super) fn of_model<T: Texels + ?Sized, E>(
        model: &Model<T>,
        physical: Units,
        options: &DescriptorOptions,
        request: Request,
        (bits, is_from_gpu): (Vec<u32>, bool),
        host: impl FnOnce(usize, PerAxis<f64>) -> Result<Option<HostTexel>, E>,
    ) -> Result<Self, E> {
        let (descriptor, setup, steps) = (model.descriptor, model.descriptor.setup, model.steps(&request));
        let is_modelled = cpu::check_modelled(&descriptor, request.lookup).is_ok();
        let count = match (steps.finer.addressing.x.filter, descriptor.kind) {
            (Filter::Point, _) => 1,
            (_, TextureKind::ThreeD) => 8,
            (_, TextureKind::OneDLayered) => 2,
            _ => 4,
        };
        let tap = |level: &LevelSteps, corner: usize| {
            let step = level.taps[corner];
            let raw = model.raw(level.level, step.index);
            let values = raw[..setup.channels].iter().map(|&raw| blend::texel_value(setup.format, raw)).collect();
            Tap { level: level.level, corner, index: step.index, values, weight: step.weight, is_live: step.is_live }
        };
        let at = model.coordinates(&request, steps.face);
        let units = coordinate_units(descriptor.is_normalized(), descriptor.level_size(steps.finer.level));
        let mut place = PerAxis::from_fn(|axis| at[axis] * units[axis]);
        if descriptor.kind != TextureKind::ThreeD {
            place.z = steps.face.map_or(steps.layer, |point| 6 * steps.layer + point.face) as f64;
        }
        if steps.face.is_some() {
            // A direction always meets the cube, even on a face's far edge.
            (place.x, place.y) = (place.x.min(units.x - 0.5), place.y.min(units.y - 0.5));
        }
        let ideal = |part| physical.of_texel(ideal(model, &request, &steps, part));
        let mut probe = Self {
            at: request.at,
            request,
            host: host(steps.finer.level, place)?,
            value: bits.iter().map(|&bits| setup.fetched_value(bits)).collect(),
            physical: bits.iter().map(|&bits| physical.physical_of(request.lookup, bits)).collect(),
            ideal: (0..bits.len()).map(|part| if is_modelled { ideal(part) } else { f64::NAN }).collect(),
            model_bits: (is_from_gpu && is_modelled).then(|| steps.result[..bits.len()].to_vec()),
            findings: Vec::new(),
            addressing: steps.finer.addressing,
            landings: steps.finer.landings,
            taps: steps.levels().flat_map(|level| (0..count).map(|corner| tap(level, corner))).collect(),
            bits,
            descriptor,
            setup,
            is_modelled,
            steps,
        };
        probe.findings = findings::of_probe(&probe, physical.host, options);
        Ok(probe)
    }

    /// The name of the CUDA function, such as "tex2DLod".
    pub fn call(&self) -> String {
        self.descriptor.call(self.request.lookup)
    }
}

impl Texture {
    /// One channel of [`Probe::ideal`].
    pub(crate) fn ideal(&self, request: impl Into<Request>, channel: usize) -> f64 {
        let (model, request) = (self.model(), request.into());
        self.units().of_texel(ideal(&model, &request, &model.steps(&request), channel))
    }
}
