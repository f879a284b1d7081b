//! A plane through the volume, as the host holds it and as the texture returns it.

use rayon::prelude::*;

use super::{Cut, Sheet, Texture, Viewport};
use crate::Result;
use crate::backend::Backend;
use crate::dataset::Dataset;
use crate::grid::Lattice;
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
        let sheet = viewport.sheet(size)?;
        let coverage = if viewport.cut == Cut::Straight {
            let [across, down, through] = viewport.plane.axes().map(|axis| viewport.indices(size, axis));
            Coverage::Lines(
                [across, down].map(|side| side.iter().map(|index| index.and(through[0]).is_some()).collect()),
            )
        } else {
            Coverage::Pixels(each_pixel(&viewport, &sheet, |place| texel_at(size, place).is_some()))
        };
        let (host, texture) = Default::default();
        Ok(Self { viewport, host, texture, coverage, texture_is_bounded: matches!(viewport.cut, Cut::Mosaic { .. }) })
    }

    pub(crate) fn with_host(self, volume: &Volume) -> Self {
        Self { host: host_layer(volume, &self.viewport), ..self }
    }

    /// A second volume of the same size takes the texture's place.
    pub(crate) fn with_rival(self, volume: &Volume) -> Self {
        Self { texture: host_layer(volume, &self.viewport), texture_is_bounded: true, ..self }
    }

    pub(crate) fn with_texture(self, texture: &Texture) -> Result<Self> {
        let (size, normalized, viewport) =
            (texture.volume().header().size, texture.setup().sampler.normalized, self.viewport);
        let bits = if viewport.cut == Cut::Straight {
            let target = viewport.target(size)?;
            texture.fetch_lattice(&target.mapping.lattice(size, normalized, &Block::whole(target.size)))?
        } else {
            let units = texture.setup().sampler.units(size);
            let points = each_pixel(&viewport, &viewport.sheet(size)?, |place| {
                place.map_or_else(Coordinate::default, |place| {
                    Coordinate::from_fn(|axis| (place[axis] / units[axis]) as f32)
                })
            });
            texture.fetch_lattice(&Lattice::Points(&points))?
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

/// Maps the place of each pixel in the volume.
fn each_pixel<T: Copy + Default + Send>(
    viewport: &Viewport,
    sheet: &Sheet,
    value: impl Fn(Option<PerAxis<f64>>) -> T + Sync,
) -> Vec<T> {
    let mut values = vec![T::default(); viewport.pixels[0] * viewport.pixels[1]];
    values.par_chunks_exact_mut(viewport.pixels[0]).enumerate().for_each(|(row, out)| {
        out.iter_mut().enumerate().for_each(|(column, out)| *out = value(viewport.pixel(sheet, column, row)));
    });
    values
}

#[inline]
fn texel_at(size: Size, place: Option<PerAxis<f64>>) -> Option<TexelIndex> {
    let is_inside =
        |place: &PerAxis<f64>| Axis::ALL.iter().all(|&axis| (0.0..size[axis] as f64).contains(&place[axis]));
    place.filter(is_inside).map(|place| TexelIndex::from_fn(|axis| place[axis] as usize))
}

/// At most four channels, which is all that a picture can show.
fn host_layer(volume: &Volume, viewport: &Viewport) -> Layer {
    let (header, axes, [width, height]) = (volume.header(), viewport.plane.axes(), viewport.pixels);
    let (channels, sheet) = (header.channels.min(4), Sheet::new(header.size, viewport.plane, viewport.cut));
    let (texel_bytes, is_straight) = (header.texel_bytes(), viewport.cut == Cut::Straight);
    let strides = PerAxis::new(texel_bytes, header.row_bytes(), header.slice_bytes());
    let offsets = |axis: Axis| -> Vec<_> {
        viewport.indices(header.size, axis).iter().map(|index| Some((*index)? * strides[axis])).collect()
    };
    let [columns, rows, depth] = axes.map(offsets);
    let mut values = vec![0.0; width * height * channels];
    let lines = values.par_chunks_exact_mut(width * channels).with_min_len(PIXELS_PER_TASK.div_ceil(2 * width));
    lines.enumerate().for_each(|(row, out)| {
        let turned: Vec<_>;
        let (start, offsets) = if is_straight {
            let Some((row, depth)) = rows[row].zip(depth[0]) else { return };
            (row + depth, &columns)
        } else {
            let offset = |index: TexelIndex| index.x * strides.x + index.y * strides.y + index.z * strides.z;
            turned = (0..width)
                .map(|column| texel_at(header.size, viewport.pixel(&sheet, column, row)).map(offset))
                .collect();
            (0, &turned)
        };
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
    });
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
