//! The texture method: the whole volume as one texture where it fits, and otherwise bricks that give the same bits.

use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use super::encode::Encoder;
use super::gather::{Field, Origin, Span, gather};
use super::output_type::Encoding;
use super::sampling::{Brick, Sampling};
use crate::Result;
use crate::backend::{Engine, LoadedTexels};
use crate::cpu::{Addressing, blend};
use crate::grid::{Lattice, Mapping};
use crate::lock::lock;
use crate::texture::{AddressMode, Changes, Setup, convert_texels, texel_header, upload};
use crate::volume::{Axis, Block, Coordinate, Header, PerAxis, Pool, Volume};

pub(super) struct ByTexture {
    source: Header,
    setup: Setup,
    mapping: Mapping,
    addressing: PerAxis<Addressing>,
    /// Whether the output takes the fetch's own result, rather than a value in the source's units.
    as_fetched: bool,
    /// Whether one texture holds the whole volume, under the user's own sampler.
    pub is_whole: bool,
    encoder: Encoder,
    changes: Mutex<Changes>,
}

impl ByTexture {
    pub fn new(source: &Header, setup: Setup, mapping: Mapping, output: &Encoding, as_fetched: bool) -> Self {
        let incoming = if as_fetched { output.header.clone() } else { texel_header(source, &setup) };
        Self {
            addressing: PerAxis::from_fn(|axis| Addressing::new(&setup.sampler, source.size, axis)),
            encoder: Encoder::new(&incoming, output, false),
            source: source.clone(),
            is_whole: false,
            changes: Mutex::default(),
            setup,
            mapping,
            as_fetched,
        }
    }

    /// The first channel of each texture. More than four channels take several.
    fn groups(&self) -> impl Iterator<Item = usize> {
        (0..self.encoder.output.channels).step_by(self.setup.channels)
    }

    fn lattice(&self, block: &Block) -> Lattice<'static> {
        self.mapping.lattice(self.source.size, self.setup.sampler.normalized, block)
    }

    /// Where a coordinate lands in the whole volume, in 256ths. Far into the border, any place is as good as another.
    fn position(&self, axis: Axis, coordinate: f32) -> i64 {
        let position = self.addressing[axis].land(coordinate).position;
        if self.addressing[axis].mode.is_periodic() {
            position
        } else {
            position.clamp(-256, self.source.size[axis] as i64 * 256)
        }
    }

    /// Whether the fetched bits are what the output stores.
    fn keeps_bits(&self) -> bool {
        (self.as_fetched || self.setup.format.is_float()) && self.encoder.takes_as_is(self.setup.fetched_type())
    }

    fn record(&self, changes: Changes) {
        if changes.count > 0 {
            let mut all = lock(&self.changes);
            *all = all.merge(changes);
        }
    }

    fn gather_texels(&self, origin: Origin, span: &Span) -> Result<Vec<Volume>> {
        let width = self.setup.format.bytes();
        let raw_bytes = |raw: u32| match width {
            1 => vec![raw as u8],
            2 => (raw as u16).to_ne_bytes().to_vec(),
            _ => raw.to_ne_bytes().to_vec(),
        };
        let field = |first| Field {
            border: (0..self.setup.channels)
                .flat_map(|channel| raw_bytes(blend::border_texel(&self.setup, channel)))
                .collect(),
            convert: Box::new(move |stored, texels| {
                self.record(convert_texels(&self.source, &self.setup, first, stored, texels))
            }),
        };
        let header = Header { channels: self.setup.channels, ..Header::new(span.size, self.setup.format) };
        let address = PerAxis::from_fn(|axis| self.addressing[axis].mode);
        let bricks = gather(origin, span, address, &self.groups().map(field).collect::<Vec<_>>())?;
        bricks.into_iter().map(|texels| Volume::from_buffer(header.clone(), texels)).collect()
    }
}

impl Sampling for ByTexture {
    fn encoder(&self) -> &Encoder {
        &self.encoder
    }

    fn span(&self, block: &Block) -> Span {
        if self.is_whole {
            return Span::whole(self.source.size);
        }
        let lattice = self.lattice(block);
        Span::from_fn(|axis| {
            let extremes;
            let coordinates = match &lattice {
                Lattice::Affine(map) => {
                    extremes = map.extremes(axis).map(|coordinate| coordinate as f32);
                    &extremes[..]
                }
                Lattice::Separable(axes) => &axes[axis],
                Lattice::Points(_) => &[],
            };
            let positions = coordinates.iter().map(|&coordinate| self.position(axis, coordinate));
            [positions.clone().min().unwrap_or(0) >> 8, (positions.max().unwrap_or(0) + 255) >> 8]
        })
    }

    fn texel_bytes(&self) -> usize {
        self.groups().count() * self.setup.channels * self.setup.format.bytes()
    }

    fn needs_texture(&self) -> bool {
        true
    }

    fn scratch_bytes(&self) -> usize {
        let is_direct = self.keeps_bits() && self.encoder.output.channels == self.setup.channels;
        let points =
            if !self.is_whole && matches!(self.mapping, Mapping::Affine(_)) { size_of::<Coordinate>() } else { 0 };
        points + if is_direct { 0 } else { self.groups().count() * self.setup.channels * 4 }
    }

    fn load(self: Arc<Self>, engine: &Engine, origin: Origin, span: Span) -> Result<Box<dyn Brick>> {
        let texels = match origin.source.resident().filter(|_| self.is_whole) {
            Some(volume) => {
                let uploads = self.groups().map(|first| upload(volume, &self.setup, first));
                uploads
                    .map(|upload| upload.inspect(|(_, changes)| self.record(*changes)).map(|(texels, _)| texels))
                    .collect()
            }
            None => self.gather_texels(origin, &span),
        };
        let textures = texels?.iter().map(|texels| engine.load_texels(texels)).collect::<Result<_>>()?;
        Ok(Box::new(TextureBrick { sampling: self, span, textures, spares: origin.spares.scratch.clone() }))
    }

    fn notes(&self) -> Vec<String> {
        let changes = *lock(&self.changes);
        let caveat = if self.is_whole { "" } else { " (counted in each brick that holds them)" };
        changes.describe(&format!("uploading as {}", self.setup.format)).map(|note| note + caveat).into_iter().collect()
    }
}

struct TextureBrick {
    sampling: Arc<ByTexture>,
    span: Span,
    textures: Vec<LoadedTexels>,
    spares: Pool,
}

impl TextureBrick {
    /// The texel coordinate in the brick that lands exactly where `coordinate` does in the whole volume.
    /// Shifting the coordinate before the hardware rounds it would change results.
    fn shift(&self, axis: Axis, coordinate: f32) -> f32 {
        (self.sampling.position(axis, coordinate) - self.span.start[axis] * 256 + 128) as f32 / 256.0
    }

    fn fetch(&self, block: &Block, outputs: &mut [&mut [u32]]) -> Result<()> {
        let (mut setup, mut lattice) = (self.sampling.setup, self.sampling.lattice(block));
        let points: Vec<Coordinate>;
        if !self.sampling.is_whole {
            (setup.sampler.normalized, setup.sampler.address) = (false, PerAxis::splat(AddressMode::Clamp));
            lattice = if let Lattice::Separable(axes) = &lattice {
                Lattice::Separable(PerAxis::from_fn(|axis| axes[axis].iter().map(|&at| self.shift(axis, at)).collect()))
            } else {
                let size = lattice.size();
                let whole = (0..size.count()).into_par_iter().map(|i| lattice.point(size.texel_at(i)));
                points = whole.map(|at| Coordinate::from_fn(|axis| self.shift(axis, at[axis]))).collect();
                Lattice::Points(&points)
            };
        }
        self.textures.iter().zip(outputs).try_for_each(|(texture, out)| texture.fetch(&setup, &lattice, out))
    }
}

impl Brick for TextureBrick {
    fn sample(&self, block: &Block, out: &mut [u8]) -> Result<()> {
        let ByTexture { setup, encoder, source, as_fetched, .. } = &*self.sampling;
        let channels = encoder.output.channels;
        if self.sampling.keeps_bits() && channels == setup.channels {
            return self.fetch(block, &mut [bytemuck::cast_slice_mut(out)]);
        }
        let length = block.size().count() * setup.channels;
        let mut scratch = self.spares.take(length * self.textures.len() * 4)?;
        let mut fetched: Vec<&mut [u32]> = bytemuck::cast_slice_mut(&mut scratch).chunks_exact_mut(length).collect();
        self.fetch(block, &mut fetched)?;
        let bits = |channel: usize, first: usize| {
            fetched[channel / setup.channels][first * setup.channels + channel % setup.channels..]
                .iter()
                .step_by(setup.channels)
        };
        if self.sampling.keeps_bits() {
            let out: &mut [u32] = bytemuck::cast_slice_mut(out);
            for channel in 0..channels {
                out[channel..].iter_mut().step_by(channels).zip(bits(channel, 0)).for_each(|(out, bits)| *out = *bits);
            }
            return Ok(());
        }
        let fill = source.fill.filter(|_| !setup.format.is_float() && !as_fetched);
        encoder.store(out, |first, values| {
            for channel in 0..channels {
                for (value, &bits) in values[channel..].iter_mut().step_by(channels).zip(bits(channel, first)) {
                    let number = if *as_fetched { setup.fetched_value(bits) } else { setup.in_texel_units(bits) };
                    *value = if fill == Some(number) { f64::NAN } else { number };
                }
            }
        })
    }
}
