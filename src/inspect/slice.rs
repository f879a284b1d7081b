//! A plane through the volume, as the host holds it and as the texture returns it.

use rayon::prelude::*;

use super::Texture;
use crate::backend::Backend;
use crate::dataset::Dataset;
use crate::grid::{Samples, Target};
use crate::named::named_enum;
use crate::resample::{Method, OutputType, ResampleOptions, resample_frame};
use crate::texture::TextureOptions;
use crate::volume::{Axis, Block, DataType, PerAxis, Size, TexelIndex, Volume};
use crate::{Error, Result};

named_enum! {
    /// Which two axes a slice shows. The first runs to the right, and the second runs down.
    #[derive(Default)]
    #[allow(missing_docs)]
    Plane, "a plane" {
        #[default]
        Xy = "xy",
        Xz = "xz",
        Yz = "yz",
    }
}

impl Plane {
    /// The axes that run across, down and through the picture.
    pub fn axes(self) -> [Axis; 3] {
        match self {
            Self::Xy => [Axis::X, Axis::Y, Axis::Z],
            Self::Xz => [Axis::X, Axis::Z, Axis::Y],
            Self::Yz => [Axis::Y, Axis::Z, Axis::X],
        }
    }
}

/// A rectangle of pixels on a plane. Distances are in texels, with centres at i + 0.5. Pairs are across, then down.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Viewport {
    /// The plane.
    pub plane: Plane,
    /// Where it cuts the third axis. It may be between texels, or beyond the volume.
    pub depth: f64,
    /// The top left corner of the first pixel.
    pub corner: [f64; 2],
    /// The size of a pixel.
    pub step: [f64; 2],
    /// The number of pixels.
    pub pixels: [usize; 2],
}

impl Viewport {
    /// The whole slice with a given index, at one pixel for each texel.
    pub fn whole(size: Size, plane: Plane, index: f64) -> Self {
        let [across, down, _] = plane.axes();
        Self { plane, depth: index + 0.5, corner: [0.0; 2], step: [1.0; 2], pixels: [size[across], size[down]] }
    }

    /// The texel coordinate of each pixel's centre on one axis.
    fn centres(&self, axis: Axis) -> Vec<f64> {
        match self.plane.axes().iter().position(|&own| own == axis) {
            Some(side @ (0 | 1)) => {
                (0..self.pixels[side]).map(|i| self.corner[side] + (i as f64 + 0.5) * self.step[side]).collect()
            }
            _ => vec![self.depth],
        }
    }

    fn target(&self, size: Size) -> Result<Target> {
        const MOST_PIXELS: usize = 1 << 30;
        let [width, height] = self.pixels;
        if !(1..=MOST_PIXELS).contains(&width.saturating_mul(height)) {
            let fix = format!("A picture takes 1 to {MOST_PIXELS} pixels: zoom less");
            return Err(Error::invalid(format!("the picture would be {width} x {height} pixels"), fix));
        }
        let target = Target::of_samples(PerAxis::from_fn(|axis| Samples::at(size[axis], self.centres(axis))));
        target.check_reach().map(|()| target)
    }

    /// The texel that each pixel lies in, on one axis.
    fn indices(&self, size: Size, axis: Axis) -> Vec<Option<usize>> {
        self.centres(axis).into_iter().map(|at| (0.0..size[axis] as f64).contains(&at).then_some(at as usize)).collect()
    }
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
    /// What `tex3D` returns at each pixel's centre.
    pub texture: Layer,
    /// Whether each column, and each row, is within the volume.
    inside: [Vec<bool>; 2],
    /// Whether `texture`, too, means nothing beyond it.
    pub(crate) texture_is_bounded: bool,
}

impl Slice {
    /// Reads only as much of the file as the slice needs. Returns notes about the upload too.
    pub fn read(
        backend: &Backend,
        dataset: &Dataset,
        frame: usize,
        options: &TextureOptions,
        viewport: Viewport,
    ) -> Result<(Self, Vec<String>)> {
        let header = dataset.header();
        let target = viewport.target(header.size)?;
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
        Ok((Self::new(viewport, header.size, host, texture), notes))
    }

    /// From a volume in memory, and its texture if CUDA accepts the set-up.
    pub(crate) fn of(volume: &Volume, texture: Option<&Texture>, viewport: Viewport) -> Result<Self> {
        let size = volume.header().size;
        let target = viewport.target(size)?;
        let mut fetched = Layer::default();
        if let Some(texture) = texture {
            let lattice = target.mapping.lattice(size, texture.setup().sampler.normalized, &Block::whole(target.size));
            let values = texture
                .fetch_lattice(&lattice)?
                .par_iter()
                .with_min_len(4096)
                .map(|&bits| texture.physical(bits))
                .collect();
            fetched = Layer { channels: texture.setup().channels, values };
        }
        Ok(Self::new(viewport, size, host_layer(volume, &viewport), fetched))
    }

    /// Two volumes of one size, with the second in the texture's place.
    pub(crate) fn of_pair(first: &Volume, second: &Volume, viewport: Viewport) -> Self {
        let mut slice =
            Self::new(viewport, first.header().size, host_layer(first, &viewport), host_layer(second, &viewport));
        slice.texture_is_bounded = true;
        slice
    }

    fn new(viewport: Viewport, size: Size, host: Layer, texture: Layer) -> Self {
        let [across, down, through] = viewport.plane.axes().map(|axis| viewport.indices(size, axis));
        let inside = [across, down].map(|side| side.iter().map(|index| index.and(through[0]).is_some()).collect());
        Self { viewport, host, texture, inside, texture_is_bounded: false }
    }

    /// Whether a pixel lies within the volume.
    pub fn is_inside(&self, column: usize, row: usize) -> bool {
        self.inside[0].get(column) == Some(&true) && self.inside[1].get(row) == Some(&true)
    }
}

/// At most four channels, which is all that a picture can show.
fn host_layer(volume: &Volume, viewport: &Viewport) -> Layer {
    let (header, axes) = (volume.header(), viewport.plane.axes());
    let channels = header.channels.min(4);
    let [columns, rows, depth] = axes.map(|axis| viewport.indices(header.size, axis));
    let mut values = vec![0.0; columns.len() * rows.len() * channels];
    values.par_chunks_exact_mut(columns.len() * channels).zip(&rows).for_each(|(out, row)| {
        let mut index = TexelIndex::default();
        let Some((row, depth)) = row.zip(depth[0]) else { return };
        (index[axes[1]], index[axes[2]]) = (row, depth);
        // Neighbouring pixels mostly share a texel, which is then decoded once.
        let (mut held, mut texel) = (None, [0.0; 4]);
        for (out, &column) in out.chunks_exact_mut(channels).zip(&columns) {
            if let Some(column) = column.filter(|_| column != held) {
                (held, index[axes[0]]) = (Some(column), column);
                header.dtype.decode(volume.texel(index).unwrap_or_default(), &mut texel);
                texel = texel.map(|stored| header.physical(stored));
            }
            out.iter_mut().zip(texel).for_each(|(out, value)| *out = value);
        }
    });
    Layer { channels, values }
}
