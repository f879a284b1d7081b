//! Fetches from a volume that is read in bricks, with the bits that one texture of all of it would give.
//!
//! Each coordinate is landed in the whole volume. The texels that it reads are cut into a small patch, and the fetch is
//! made at exactly the same 256th between them there. The patch holds what the address mode puts beyond the volume.

use std::cell::Cell;

use rayon::prelude::*;

use super::{Bricks, Heed, Indices, texels_of};
use crate::cpu::{self, Addressing, Model, Texels, blend};
use crate::grid::Lattice;
use crate::inspect::ideal::ideal;
use crate::inspect::{HostTexel, PIXELS_PER_TASK, Probe, Sampled, level_scale};
use crate::texture::{AddressMode, Descriptor, DescriptorOptions, Limits, Request, convert_texels, texel_header};
use crate::volume::{Axis, Buffer, Coordinate, Header, PerAxis, Size, TexelIndex, Volume};
use crate::{Error, Result};

/// The most texels in a patch.
const LARGEST_PATCH: usize = 4 << 20;
/// Each scattered point takes two texels each way in its patch, whose rows and columns hold so many points.
const POINTS_ACROSS: usize = 64;

/// A plain 3D array on the CPU model.
pub(crate) struct BrickedTexture<'a> {
    bricks: &'a Bricks,
    options: DescriptorOptions,
    descriptor: Descriptor,
    heed: Heed<'a>,
}

impl<'a> BrickedTexture<'a> {
    /// `bricks` may be a coarser level of a volume of `size`. It then takes that volume's coordinates, and is for
    /// pictures only.
    pub fn new(bricks: &'a Bricks, size: Size, options: &DescriptorOptions, heed: Heed<'a>) -> Result<Self> {
        let mut descriptor = options.resolve_levels(bricks.header(), 1, None)?;
        descriptor.size = size;
        Ok(Self { bricks, options: *options, descriptor, heed })
    }

    fn addressing(&self) -> PerAxis<Addressing> {
        PerAxis::from_fn(|axis| Addressing::new(&self.descriptor.setup.sampler, self.bricks.header().size, axis))
    }

    /// Says where a coordinate lands, in 256ths. Far into the border, any place is as good as another.
    fn lander(&self) -> impl Fn(Axis, f32) -> i64 + Sync + use<> {
        let (addressing, scale) = (self.addressing(), level_scale(self.bricks.header().size, self.descriptor.size));
        move |axis, at| {
            let own = &addressing[axis];
            let at = if own.fraction_bits.is_some() { at } else { (f64::from(at) * scale[axis]) as f32 };
            let position = own.land(at).position;
            if own.mode.is_periodic() { position } else { position.clamp(-256, own.length as i64 * 256) }
        }
    }

    fn border(&self) -> [u32; 4] {
        Model::<[Volume]>::new(&self.descriptor, &[]).border
    }

    fn to_texels(&self, stored: &Volume, is_border: impl Fn(TexelIndex) -> bool) -> Result<Volume> {
        let (setup, from) = (&self.descriptor.setup, stored.header());
        let header = texel_header(from, setup);
        let mut texels = Buffer::zeroed(header.frame_bytes())?;
        let pieces = stored.bytes().par_chunks(4096 * from.texel_bytes());
        pieces.zip(texels.par_chunks_mut(4096 * header.texel_bytes())).with_min_len(16).for_each(|(stored, texels)| {
            convert_texels(from, setup, 0, stored, texels);
        });
        if setup.sampler.address.to_array().contains(&AddressMode::Border) {
            let bytes = |&raw: &u32| match setup.format.bytes() {
                1 => vec![raw as u8],
                2 => (raw as u16).to_ne_bytes().to_vec(),
                _ => raw.to_ne_bytes().to_vec(),
            };
            let border: Vec<u8> = self.border()[..setup.channels].iter().flat_map(bytes).collect();
            let all = texels.chunks_exact_mut(border.len()).zip(texels_of(from.size));
            all.filter(|(_, index)| is_border(*index)).for_each(|(texel, _)| texel.copy_from_slice(&border));
        }
        Volume::from_buffer(header, texels)
    }

    fn fetch_in(&self, patch: Volume, like: &Request, lattice: &Lattice, out: &mut [u32]) {
        let mut descriptor = self.descriptor;
        descriptor.size = patch.header().size;
        descriptor.setup.sampler.normalized = false;
        descriptor.setup.sampler.address = PerAxis::splat(AddressMode::Clamp);
        cpu::fetch_like(&Model::new(&descriptor, &[patch][..]), like, lattice, out);
    }

    fn fetch_separable(&self, like: &Request, axes: PerAxis<&[f32]>, out: &mut [u32]) -> Result<()> {
        let (land, addressing) = (self.lander(), self.addressing());
        let (mut indices, mut shifted) = (Indices::default(), PerAxis::<Vec<f32>>::default());
        for axis in Axis::ALL {
            let positions: Vec<i64> = axes[axis].iter().map(|&at| land(axis, at)).collect();
            let mut read: Vec<i64> = positions.iter().flat_map(|&position| taps(position)).collect();
            read.sort_unstable();
            read.dedup();
            let slot = |position: i64| read.partition_point(|&index| index < position >> 8);
            shifted[axis] = positions.iter().map(|&position| in_patch(slot(position), position)).collect();
            indices[axis] =
                read.iter().map(|&index| addressing[axis].mode.resolve(index, addressing[axis].length)).collect();
        }
        let size = Size::from_fn(|axis| indices[axis].len());
        if size.count() > LARGEST_PATCH || !Limits::HOPPER.allow(size) {
            let slowest = [Axis::Z, Axis::Y].into_iter().find(|&axis| axes[axis].len() > 1).unwrap_or(Axis::X);
            let (count, half) = (axes[slowest].len(), axes[slowest].len().div_ceil(2));
            return axes[slowest].chunks(half).zip(out.chunks_mut(out.len() / count * half)).try_for_each(
                |(part, out)| {
                    self.fetch_separable(
                        like,
                        PerAxis::from_fn(|axis| if axis == slowest { part } else { axes[axis] }),
                        out,
                    )
                },
            );
        }
        let texel = (self.descriptor.setup.format, self.descriptor.setup.channels, self.border());
        let patch = self.bricks.remembered(indices, Some(texel), |indices| {
            let is_border = |own: TexelIndex| Axis::ALL.iter().any(|&axis| indices[axis][own[axis]].is_none());
            self.to_texels(&self.bricks.cut(indices, self.heed)?, is_border)
        })?;
        self.fetch_in(patch, like, &Lattice::Separable(shifted), out);
        Ok(())
    }

    fn fetch_scattered(&self, like: &Request, points: &[Coordinate], out: &mut [u32]) -> Result<()> {
        let (land, addressing, count) = (self.lander(), self.addressing(), points.len());
        let cells = Size::new(
            count.min(POINTS_ACROSS),
            count.div_ceil(POINTS_ACROSS).min(POINTS_ACROSS),
            count.div_ceil(POINTS_ACROSS * POINTS_ACROSS),
        );
        let place = |(number, point): (usize, &Coordinate)| {
            let (cell, positions) = (cells.texel_at(number), PerAxis::from_fn(|axis| land(axis, point[axis])));
            let resolve = |axis: Axis, index| addressing[axis].mode.resolve(index, addressing[axis].length);
            (
                PerAxis::from_fn(|axis| taps(positions[axis]).map(|index| resolve(axis, index))),
                Coordinate::from_fn(|axis| in_patch(2 * cell[axis], positions[axis])),
            )
        };
        let (read, shifted): (Vec<_>, Vec<_>) =
            points.par_iter().enumerate().with_min_len(PIXELS_PER_TASK / 8).map(place).unzip();
        let source_of = |TexelIndex { x, y, z }| {
            let own = read.get((z / 2 * cells.y + y / 2) * cells.x + x / 2)?;
            Some(TexelIndex::new(own.x[x % 2]?, own.y[y % 2]?, own.z[z % 2]?))
        };
        let stored = self.bricks.pick(Size::from_fn(|axis| 2 * cells[axis]), source_of, self.heed)?;
        let patch = self.to_texels(&stored, |own| source_of(own).is_none())?;
        self.fetch_in(patch, like, &Lattice::Points(&shifted), out);
        Ok(())
    }

    /// Runs the scalar model over the bricks.
    fn with_model<T>(&self, request: &Request, work: impl FnOnce(&Model<Reader>) -> T) -> Result<T> {
        self.check(request)?;
        let reader = Reader { texture: self, failure: Cell::new(None) };
        let made = work(&Model::new(&self.descriptor, &reader));
        reader.failure.into_inner().map_or(Ok(made), Err)
    }

    fn check(&self, request: &Request) -> Result<()> {
        self.descriptor.check_request(request).and(cpu::check_modelled(&self.descriptor, request.lookup))
    }
}

/// The lower and the upper texel of a position, which are the same on a centre.
fn taps(position: i64) -> [i64; 2] {
    [position >> 8, (position + 255) >> 8]
}

/// The coordinate that lands as far past a patch's texel as `position` does past its own lower one.
fn in_patch(slot: usize, position: i64) -> f32 {
    (slot as i64 * 256 + (position & 255) + 128) as f32 / 256.0
}

/// The model cannot fail, so a failed read is kept until it has ended.
struct Reader<'a> {
    texture: &'a BrickedTexture<'a>,
    failure: Cell<Option<Error>>,
}

impl Texels for Reader<'_> {
    fn raw(&self, _level: usize, index: TexelIndex) -> [u32; 4] {
        let (bricks, setup) = (self.texture.bricks, &self.texture.descriptor.setup);
        let texel = &mut [0; 16][..setup.channels * setup.format.bytes()];
        match bricks.texel(index) {
            Ok(stored) => _ = convert_texels(bricks.header(), setup, 0, &stored, texel),
            Err(error) => self.failure.set(Some(error)),
        }
        blend::raw_channels(texel, setup.format)
    }
}

impl Sampled for BrickedTexture<'_> {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    fn host_header(&self, _level: usize) -> &Header {
        self.bricks.header()
    }

    fn host_texel(&self, _level: usize, place: PerAxis<f64>) -> Result<Option<HostTexel>> {
        self.bricks.host_texel(place)
    }

    fn fetch_lattice(&self, like: &Request, lattice: &Lattice) -> Result<Vec<u32>> {
        self.check(like)?;
        let (size, channels) = (lattice.size(), self.descriptor.setup.channels);
        let mut bits = vec![0; size.count() * channels];
        match lattice {
            _ if bits.is_empty() => {}
            Lattice::Separable(axes) => {
                self.fetch_separable(like, PerAxis::from_fn(|axis| &axes[axis][..]), &mut bits)?
            }
            _ => {
                let most = LARGEST_PATCH / 16;
                for (first, out) in (0..).step_by(most).zip(bits.chunks_mut(most * channels)) {
                    let point = |number| lattice.point(size.texel_at(first + number));
                    self.fetch_scattered(like, &(0..out.len() / channels).map(point).collect::<Vec<_>>(), out)?;
                }
            }
        }
        Ok(bits)
    }

    fn fetch_each(&self, requests: &[Request]) -> Result<Vec<[u32; 4]>> {
        requests.iter().try_for_each(|request| self.check(request))?;
        // With one level, every call at a coordinate gives the same.
        let points: Vec<Coordinate> = requests.iter().map(|request| request.at).collect();
        let bits = self.fetch_lattice(&Request::default(), &Lattice::Points(&points))?;
        let padded = |bits: &[u32]| std::array::from_fn(|channel| bits.get(channel).copied().unwrap_or(0));
        Ok(bits.chunks_exact(self.descriptor.setup.channels).map(padded).collect())
    }

    fn probe_request(&self, request: &Request) -> Result<Probe> {
        let bits = self.fetch_lattice(request, &Lattice::Points(&[request.at]))?;
        let host = |_, place| self.bricks.host_texel(place);
        self.with_model(request, |model| {
            Probe::of_model(model, self.units(), &self.options, *request, (bits, false), host)
        })?
    }

    fn ideal(&self, request: Request, channel: usize) -> Result<f64> {
        self.with_model(&request, |model| {
            self.units().of_texel(ideal(model, &request, &model.steps(&request), channel))
        })
    }

    fn notes(&self) -> Vec<String> {
        let (host, format) = (self.bricks.header(), self.descriptor.setup.format);
        let is_converted = host.dtype != format || (format.is_float() && host.is_scaled());
        let converted = format!("values become {format} as they are read, and any that this changes are not counted");
        is_converted.then_some(converted).into_iter().chain(self.units().dropped_channels()).collect()
    }
}
