//! A plane through the volume, as the host holds it and as the texture returns it.

use rayon::prelude::*;

use super::{Bricks, Cut, Heed, HostTexel, Plane, Sampled, Sheet, Texture, Viewport};
use crate::Result;
use crate::backend::Backend;
use crate::cpu::{FacePoint, LevelChoice};
use crate::dataset::Dataset;
use crate::grid::Lattice;
use crate::resample::{Method, OutputType, ResampleOptions, resample_frame};
use crate::texture::{Descriptor, Lookup, Request, TextureKind, TextureOptions, TextureStorage, coordinate_units};
use crate::volume::{Block, Coordinate, DataType, PerAxis, Size, TexelIndex, Volume};

/// For fewer, waking another thread takes longer than the work.
pub(crate) const PIXELS_PER_TASK: usize = 64 << 10;

/// At the peak, a channel is held as f64 for both sides and once more as it is made, beside the pixel's coordinate.
fn bytes_for_pixel(channels: usize) -> usize {
    3 * size_of::<f64>() * channels.min(4) + size_of::<Coordinate>()
}

/// Physical values for each pixel of a viewport, row by row, with the channel varying fastest.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Layer {
    /// The values in each pixel. It is 0 if there is no texture.
    pub channels: usize,
    /// The values.
    pub values: Vec<f64>,
}

/// The same pixels from the host and from the texture.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Slice {
    /// Where the pixels lie.
    pub viewport: Viewport,
    /// The texel that each pixel lies in. Beyond the volume, the values mean nothing.
    pub host: Layer,
    /// What a fetch returns at each pixel's centre.
    pub texture: Layer,
    coverage: Coverage,
    /// Whether `texture`, too, means nothing beyond the volume.
    pub(crate) texture_is_bounded: bool,
}

/// Which pixels are within the volume.
#[derive(Clone, Debug, PartialEq)]
enum Coverage {
    /// For each column, and each row.
    Lines([Vec<bool>; 2]),
    /// It is filled in along with a layer, which has to find the place of each pixel anyway.
    Pixels(Vec<bool>),
}

impl Slice {
    /// A straight cut reads only as much of the file as it needs. Returns notes about the upload too.
    pub fn read(
        backend: &Backend,
        dataset: &Dataset,
        frame: usize,
        options: &TextureOptions,
        viewport: Viewport,
    ) -> Result<(Self, Vec<String>)> {
        dataset.finished(Ok(Self::preview(backend, dataset, frame, options, viewport)?))
    }

    /// The same without waiting for the checksums, which may take the whole file.
    pub(crate) fn preview(
        backend: &Backend,
        dataset: &Dataset,
        frame: usize,
        options: &TextureOptions,
        viewport: Viewport,
    ) -> Result<(Self, Vec<String>)> {
        let channels = dataset.header().channels.max(options.channels.unwrap_or(1));
        viewport.check_room(dataset.header().size, bytes_for_pixel(channels))?;
        let empty = Self::empty(dataset.header().size, viewport)?;
        if viewport.cut != Cut::Straight {
            let volume = dataset.read_frame(frame)?;
            let texture = Texture::new(backend, &volume, options).map_err(|error| dataset.blame(error))?;
            return Ok((empty.with_host(&volume).with_texture(&texture)?, texture.notes()));
        }
        let target = viewport.target(dataset.header().size)?;
        let layer = |backend: &Backend, method, texture| -> Result<(Layer, Vec<String>)> {
            let options = ResampleOptions {
                method,
                texture,
                frame: Some(frame),
                dtype: OutputType::Physical(DataType::F64),
                ..Default::default()
            };
            let (pixels, notes) = resample_frame(backend, dataset.source(), &options, Some(target.clone()))
                .map_err(|error| dataset.blame(error))?;
            Ok((
                Layer { channels: pixels.header().channels, values: bytemuck::cast_slice(pixels.bytes()).to_vec() },
                notes,
            ))
        };
        let (texture, notes) = layer(backend, Method::Texture, *options)?;
        let (host, _) = layer(&Backend::cpu(), Method::Nearest, TextureOptions::default())?;
        Ok((Self { host, texture, ..empty }, notes))
    }

    /// With neither layer yet.
    pub(crate) fn empty(size: Size, viewport: Viewport) -> Result<Self> {
        viewport.sheet(size)?;
        let coverage = if viewport.cut == Cut::Straight {
            let [across, down, through] = viewport.plane.axes().map(|axis| viewport.indices(size, 1.0, axis));
            Coverage::Lines(
                [across, down].map(|side| side.iter().map(|index| index.and(through[0]).is_some()).collect()),
            )
        } else {
            Coverage::Pixels(vec![false; viewport.pixels[0] * viewport.pixels[1]])
        };
        let (host, texture) = Default::default();
        let texture_is_bounded = matches!(viewport.cut, Cut::Mosaic { .. } | Cut::Cross);
        Ok(Self { viewport, host, texture, coverage, texture_is_bounded })
    }

    pub(crate) fn with_host(self, volume: &Volume) -> Self {
        self.with_level(volume, volume.header().size)
    }

    /// The host's values are a level, stretched over level 0's `size`.
    pub(crate) fn with_level(mut self, level: &Volume, size: Size) -> Self {
        Self { host: host_layer(level, size, &self.viewport, &mut self.coverage), ..self }
    }

    /// The same for a level that is read in bricks.
    pub(crate) fn with_bricks(mut self, level: &Bricks, size: Size, heed: Heed) -> Result<Self> {
        let (own, viewport, [width, height]) = (level.header().size, self.viewport, self.viewport.pixels);
        let scale = level_scale(own, size);
        let patch = match &mut self.coverage {
            Coverage::Lines(_) => {
                level.patch(PerAxis::from_fn(|axis| viewport.indices(own, scale[axis], axis)), heed)?
            }
            Coverage::Pixels(inside) => {
                let sheet = Sheet::new(size, viewport.plane, viewport.cut);
                let texel = |column, row| {
                    let place = viewport.pixel(&sheet, column, row)?;
                    HostTexel::index_at(own, PerAxis::from_fn(|axis| place[axis] * scale[axis]))
                };
                inside
                    .par_iter_mut()
                    .enumerate()
                    .for_each(|(i, inside)| *inside = texel(i % width, i / width).is_some());
                level.pick(Size::new(width, height, 1), |pixel| texel(pixel.x, pixel.y), heed)?
            }
        };
        let header = patch.header();
        let mut values = vec![0.0; width * height * header.channels];
        let stored = patch.bytes().par_chunks(PIXELS_PER_TASK * header.dtype.bytes());
        values.par_chunks_mut(PIXELS_PER_TASK).zip(stored).for_each(|(values, stored)| {
            header.dtype.decode(stored, values);
            if !header.stores_physical() {
                values.iter_mut().for_each(|value| *value = header.physical(*value));
            }
        });
        Ok(Self { host: Layer { channels: header.channels, values }, ..self })
    }

    /// A second volume of the same size takes the texture's place.
    pub(crate) fn with_rival(mut self, volume: &Volume) -> Self {
        let texture = host_layer(volume, volume.header().size, &self.viewport, &mut self.coverage);
        Self { texture, texture_is_bounded: true, ..self }
    }

    pub(crate) fn with_texture(self, texture: &Texture) -> Result<Self> {
        self.with_fetches(texture, Lookup::Plain)
    }

    /// A plane through any kind, in the texels of level 0, with z counting layers and faces. Each pixel is one call of
    /// `lookup`, and the host's side is the finer of the levels that it reads.
    pub fn of_texture(texture: &Texture, viewport: Viewport, lookup: Lookup) -> Result<Self> {
        let (size, level) = (texture.descriptor().size, finer_level(texture.descriptor(), lookup));
        let channels = texture.volume().header().channels.max(texture.descriptor().result_channels(lookup));
        viewport.check_room(size, bytes_for_pixel(channels))?;
        Self::empty(size, viewport)?.with_level(&texture.data().levels()[level], size).with_fetches(texture, lookup)
    }

    pub(crate) fn with_fetches(mut self, texture: &dyn Sampled, lookup: Lookup) -> Result<Self> {
        let (descriptor, viewport, units) = (texture.descriptor(), self.viewport, texture.units());
        let (size, normalized, channels) =
            (descriptor.size, descriptor.is_normalized(), descriptor.result_channels(lookup));
        let is_volume = descriptor.kind == TextureKind::ThreeD;
        let is_in_one_layer =
            viewport.plane == Plane::Xy && !descriptor.kind.is_cube() && descriptor.storage != TextureStorage::Linear;
        let bits = match &mut self.coverage {
            Coverage::Lines(_) if is_volume || is_in_one_layer => {
                let (target, like) =
                    (viewport.target(size)?, request_at(descriptor, PerAxis::splat(viewport.depth), lookup));
                texture.fetch_lattice(&like, &target.mapping.lattice(size, normalized, &Block::whole(target.size)))?
            }
            Coverage::Pixels(inside) if is_volume => {
                let points = coordinates(&viewport, size, coordinate_units(normalized, size), inside);
                texture.fetch_lattice(&Request { lookup, ..Default::default() }, &Lattice::Points(&points))?
            }
            coverage => {
                let (sheet, [width, height]) = (viewport.sheet(size)?, viewport.pixels);
                let place = |pixel: usize| viewport.pixel(&sheet, pixel % width, pixel / width);
                if let Coverage::Pixels(inside) = coverage {
                    let is_inside = |pixel| place(pixel).and_then(|place| HostTexel::index_at(size, place)).is_some();
                    inside.par_iter_mut().enumerate().for_each(|(pixel, inside)| *inside = is_inside(pixel));
                }
                let placed: Vec<_> =
                    (0..width * height).into_par_iter().filter(|&pixel| place(pixel).is_some()).collect();
                let request = |&pixel: &usize| request_at(descriptor, place(pixel).unwrap_or_default(), lookup);
                let fetched = texture.fetch_each(&placed.par_iter().map(request).collect::<Vec<_>>())?;
                let mut bits = vec![0; width * height * channels];
                for (pixel, fetched) in placed.into_iter().zip(fetched) {
                    bits[pixel * channels..][..channels].copy_from_slice(&fetched[..channels]);
                }
                bits
            }
        };
        let mut values = vec![0.0; bits.len()];
        let pieces = values.par_chunks_mut(4096).zip(bits.par_chunks(4096)).with_min_len(PIXELS_PER_TASK / 4096);
        pieces.for_each(|(values, bits)| units.fill_physical(lookup, bits, values));
        Ok(Self { texture: Layer { channels, values }, ..self })
    }

    /// Whether a pixel lies within the volume.
    #[inline]
    pub fn is_inside(&self, column: usize, row: usize) -> bool {
        self.inside_row(row).and_then(|row| row.get(column)) == Some(&true)
    }

    /// The same for a whole row. `None` stands for one that is all outside.
    #[inline]
    pub(crate) fn inside_row(&self, row: usize) -> Option<&[bool]> {
        match &self.coverage {
            Coverage::Lines([columns, rows]) => (rows.get(row) == Some(&true)).then_some(columns),
            Coverage::Pixels(pixels) => pixels.chunks(self.viewport.pixels[0].max(1)).nth(row),
        }
    }
}

/// The first of the one or two levels that a call reads.
pub(crate) fn finer_level(descriptor: &Descriptor, lookup: Lookup) -> usize {
    LevelChoice::new(descriptor, &Request { lookup, ..Default::default() }).shares()[0].0
}

/// A level's texels for each one of level 0, on each axis.
pub(crate) fn level_scale(level: Size, size: Size) -> PerAxis<f64> {
    PerAxis::from_fn(|axis| level[axis] as f64 / size[axis] as f64)
}

/// The fetch that reads a place in level 0, given in texels, with z counting the layers and faces.
pub(crate) fn request_at(descriptor: &Descriptor, place: PerAxis<f64>, lookup: Lookup) -> Request {
    let (kind, units) = (descriptor.kind, coordinate_units(descriptor.is_normalized(), descriptor.size));
    let (scaled, slice) = (PerAxis::from_fn(|axis| place[axis] / units[axis]), place.z.floor() as i32);
    let (at, layer) = match kind.is_cube() {
        true => (
            FacePoint { face: slice.rem_euclid(6) as usize, uv: [scaled.x, scaled.y] }.direction(),
            slice.div_euclid(6),
        ),
        false => (Coordinate::from_fn(|axis| scaled[axis] as f32), slice),
    };
    let is_indexed = descriptor.storage == TextureStorage::Linear && lookup == Lookup::Plain;
    let lookup = if is_indexed { Lookup::Index(place.x.floor() as i32) } else { lookup };
    Request { at, layer: kind.is_layered().then_some(layer), lookup, non_exhaustive: () }
}

/// The coordinate of each pixel. Marks in `inside` those that lie within the volume.
fn coordinates(viewport: &Viewport, size: Size, units: PerAxis<f64>, inside: &mut [bool]) -> Vec<Coordinate> {
    let (sheet, width) = (Sheet::new(size, viewport.plane, viewport.cut), viewport.pixels[0]);
    let mut points = vec![Coordinate::default(); inside.len()];
    let rows = points.par_chunks_exact_mut(width).zip(inside.par_chunks_exact_mut(width));
    rows.enumerate().for_each(|(row, (points, inside))| {
        for (column, (point, is_inside)) in points.iter_mut().zip(inside).enumerate() {
            let Some(place) = viewport.pixel(&sheet, column, row) else { continue };
            *point = Coordinate::from_fn(|axis| (place[axis] / units[axis]) as f32);
            *is_inside = HostTexel::index_at(size, place).is_some();
        }
    });
    points
}

/// At most four channels, which is all that a texture beside it can hold.
fn host_layer(volume: &Volume, whole: Size, viewport: &Viewport, coverage: &mut Coverage) -> Layer {
    let (header, [width, height]) = (volume.header(), viewport.pixels);
    let (size, scale, channels) = (header.size, level_scale(header.size, whole), header.channels.min(4));
    let strides = PerAxis::new(header.texel_bytes(), header.row_bytes(), header.slice_bytes());
    let read = |start: usize, offsets: &[Option<usize>], out: &mut [f64]| {
        let gather = match header.dtype.bytes() {
            1 => gather::<1>,
            2 => gather::<2>,
            4 => gather::<4>,
            _ => gather::<8>,
        };
        header.dtype.decode(&gather(&volume.bytes()[start..], offsets, channels), out);
        if !header.stores_physical() {
            out.iter_mut().for_each(|value| *value = header.physical(*value));
        }
    };
    let mut values = vec![0.0; width * height * channels];
    let lines = values.par_chunks_exact_mut(width * channels).with_min_len(PIXELS_PER_TASK.div_ceil(2 * width));
    match coverage {
        Coverage::Lines(_) => {
            let [columns, rows, depth] = viewport.plane.axes().map(|axis| -> Vec<_> {
                viewport.indices(size, scale[axis], axis).iter().map(|index| Some((*index)? * strides[axis])).collect()
            });
            lines.zip(rows).for_each(|(out, row)| {
                if let Some((row, depth)) = row.zip(depth[0]) {
                    read(row + depth, &columns, out);
                }
            });
        }
        Coverage::Pixels(inside) => {
            let sheet = Sheet::new(whole, viewport.plane, viewport.cut);
            let scaled = |place: PerAxis<f64>| PerAxis::from_fn(|axis| place[axis] * scale[axis]);
            let offset = |index: TexelIndex| index.x * strides.x + index.y * strides.y + index.z * strides.z;
            lines.zip(inside.par_chunks_exact_mut(width)).enumerate().for_each(|(row, (out, inside))| {
                let offsets: Vec<_> = (0..width)
                    .map(|column| HostTexel::index_at(size, scaled(viewport.pixel(&sheet, column, row)?)).map(offset))
                    .collect();
                inside.iter_mut().zip(&offsets).for_each(|(is_inside, offset)| *is_inside = offset.is_some());
                read(0, &offsets, out);
            });
        }
    }
    Layer { channels, values }
}

/// The first channels of the texel at each offset. A loop that only loads lets its cache misses overlap.
fn gather<const BYTES: usize>(bytes: &[u8], offsets: &[Option<usize>], channels: usize) -> Vec<u8> {
    let (values, mut gathered) = (bytes.as_chunks::<BYTES>().0, vec![[0; BYTES]; offsets.len() * channels]);
    for channel in 0..channels {
        for (texel, offset) in gathered.chunks_exact_mut(channels).zip(offsets) {
            texel[channel] = values[offset.unwrap_or(0) / BYTES + channel];
        }
    }
    gathered.into_flattened()
}
