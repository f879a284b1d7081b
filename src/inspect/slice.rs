//! A plane through the volume, as the host holds it and as the texture returns it.

use rayon::prelude::*;

use super::{Cut, Sheet, Texture, Viewport};
use crate::Result;
use crate::backend::Backend;
use crate::dataset::Dataset;

use crate::resample::{Method, OutputType, ResampleOptions, resample_frame};
use crate::texture::TextureOptions;
use crate::volume::{Axis, Block, Coordinate, DataType, PerAxis, Size, TexelIndex, Volume};

/// For fewer, waking another thread takes longer than the work.
pub(crate) const PIXELS_PER_TASK: usize = 64 << 10;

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
    /// What `tex3D` returns at each pixel's centre.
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
            let [across, down, through] = viewport.plane.axes().map(|axis| viewport.indices(size, axis));
            Coverage::Lines(
                [across, down].map(|side| side.iter().map(|index| index.and(through[0]).is_some()).collect()),
            )
        } else {
            Coverage::Pixels(vec![false; viewport.pixels[0] * viewport.pixels[1]])
        };
        let (host, texture) = Default::default();
        Ok(Self { viewport, host, texture, coverage, texture_is_bounded: matches!(viewport.cut, Cut::Mosaic { .. }) })
    }

    pub(crate) fn with_host(mut self, volume: &Volume) -> Self {
        Self { host: host_layer(volume, &self.viewport, &mut self.coverage), ..self }
    }

    /// A second volume of the same size takes the texture's place.
    pub(crate) fn with_rival(mut self, volume: &Volume) -> Self {
        Self { texture: host_layer(volume, &self.viewport, &mut self.coverage), texture_is_bounded: true, ..self }
    }

    pub(crate) fn with_texture(mut self, texture: &Texture) -> Result<Self> {
        let (size, sampler, viewport) = (texture.volume().header().size, &texture.setup().sampler, self.viewport);
        let bits = match &mut self.coverage {
            Coverage::Lines(_) => {
                let target = viewport.target(size)?;
                texture.fetch_lattice(&target.mapping.lattice(size, sampler.normalized, &Block::whole(target.size)))?
            }
            Coverage::Pixels(inside) => texture.fetch(&coordinates(&viewport, size, sampler.units(size), inside))?,
        };
        let values = if texture.setup().format.is_float() {
            bits.par_iter().with_min_len(2 * PIXELS_PER_TASK).map(|&bits| f64::from(f32::from_bits(bits))).collect()
        } else {
            bits.par_iter().with_min_len(PIXELS_PER_TASK).map(|&bits| texture.physical(bits)).collect()
        };
        Ok(Self { texture: Layer { channels: texture.setup().channels, values }, ..self })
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

/// The coordinate of each pixel. Marks in `inside` those that lie within the volume.
fn coordinates(viewport: &Viewport, size: Size, units: PerAxis<f64>, inside: &mut [bool]) -> Vec<Coordinate> {
    let (sheet, width) = (Sheet::new(size, viewport.plane, viewport.cut), viewport.pixels[0]);
    let mut points = vec![Coordinate::default(); inside.len()];
    let rows = points.par_chunks_exact_mut(width).zip(inside.par_chunks_exact_mut(width));
    rows.enumerate().for_each(|(row, (points, inside))| {
        for (column, (point, is_inside)) in points.iter_mut().zip(inside).enumerate() {
            let Some(place) = viewport.pixel(&sheet, column, row) else { continue };
            *point = Coordinate::from_fn(|axis| (place[axis] / units[axis]) as f32);
            *is_inside = texel_at(size, place).is_some();
        }
    });
    points
}

#[inline]
fn texel_at(size: Size, place: PerAxis<f64>) -> Option<TexelIndex> {
    let is_inside = Axis::ALL.iter().all(|&axis| (0.0..size[axis] as f64).contains(&place[axis]));
    is_inside.then(|| TexelIndex::from_fn(|axis| place[axis] as usize))
}

/// At most four channels, which is all that a texture beside it can hold.
fn host_layer(volume: &Volume, viewport: &Viewport, coverage: &mut Coverage) -> Layer {
    let (header, [width, height]) = (volume.header(), viewport.pixels);
    let (size, channels) = (header.size, header.channels.min(4));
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
                viewport.indices(size, axis).iter().map(|index| Some((*index)? * strides[axis])).collect()
            });
            lines.zip(rows).for_each(|(out, row)| {
                if let Some((row, depth)) = row.zip(depth[0]) {
                    read(row + depth, &columns, out);
                }
            });
        }
        Coverage::Pixels(inside) => {
            let sheet = Sheet::new(size, viewport.plane, viewport.cut);
            let offset = |index: TexelIndex| index.x * strides.x + index.y * strides.y + index.z * strides.z;
            lines.zip(inside.par_chunks_exact_mut(width)).enumerate().for_each(|(row, (out, inside))| {
                let offsets: Vec<_> =
                    (0..width).map(|column| texel_at(size, viewport.pixel(&sheet, column, row)?).map(offset)).collect();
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
