//! Slices as pictures.

use std::io::Write;
use std::path::Path;

use image::{ImageEncoder, RgbaImage};
use rayon::prelude::*;

use super::colour::{ColourMap, Palette, Rgba, Shown};
use super::transfer::Transfer;
use crate::error::{Error, Result};
use crate::formats::Output;
use crate::inspect::{Layer, PIXELS_PER_TASK, Projection, RayMode, RayOptions, Slice};
use crate::named::named_enum;
use crate::texture::{AddressMode, Filter, TextureOptions};
use crate::volume::{Header, PerAxis};

named_enum! {
    #[derive(Default)]
    View, "a view" {
        Host = "host",
        Texture = "texture",
        #[default]
        Split = "split",
        Difference = "difference",
        /// The texture under two samplers.
        Samplers = "samplers",
    }
}

/// What one pane of a view shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pane {
    Host,
    Texture,
    /// The texture less the host.
    Difference,
    /// The texture under the second sampler, which has a slice of its own.
    Second,
}

impl View {
    pub fn panes(self) -> &'static [Pane] {
        match self {
            Self::Host => &[Pane::Host],
            Self::Texture => &[Pane::Texture],
            Self::Split => &[Pane::Host, Pane::Texture],
            Self::Difference => &[Pane::Difference],
            Self::Samplers => &[Pane::Texture, Pane::Second],
        }
    }
}

/// How the second of two samplers differs from the first.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct SecondSampler {
    pub filter: Option<Filter>,
    pub address: Option<AddressMode>,
}

impl SecondSampler {
    /// Both sample the same array, so the texel type stays whatever the filter.
    pub fn options(self, first: &TextureOptions, header: &Header) -> TextureOptions {
        TextureOptions {
            format: Some(first.with_defaults(header).format),
            filter: self.filter.unwrap_or(first.filter),
            address: self.address.map_or(first.address, PerAxis::splat),
            ..*first
        }
    }
}

/// As in CUDA, a channel that is not there reads as 0.
#[inline]
fn value(layer: &Layer, pixel: usize, channel: usize) -> f64 {
    if channel < layer.channels { layer.values[pixel * layer.channels + channel] } else { 0.0 }
}

impl Pane {
    /// Whether it shows fetches alone.
    pub fn is_fetched(self) -> bool {
        matches!(self, Self::Texture | Self::Second)
    }

    #[inline]
    pub fn value(self, slice: &Slice, pixel: usize, channel: usize) -> f64 {
        match self {
            Self::Host => value(&slice.host, pixel, channel),
            Self::Texture | Self::Second => value(&slice.texture, pixel, channel),
            Self::Difference => value(&slice.texture, pixel, channel) - value(&slice.host, pixel, channel),
        }
    }

    /// Beyond the volume, only the texture has values.
    #[inline]
    pub fn has_value(self, slice: &Slice, column: usize, row: usize) -> bool {
        (self == Self::Host || slice.texture.channels > 0)
            && ((self.is_fetched() && !slice.texture_is_bounded) || slice.is_inside(column, row))
    }

    /// The least and greatest finite value in the given channels.
    pub fn range(self, slice: &Slice, channels: std::ops::Range<usize>) -> Option<[f64; 2]> {
        let [width, height] = slice.viewport.pixels;
        let of_row = |row: usize| {
            let pixels = (0..width)
                .filter(move |&column| self.has_value(slice, column, row))
                .map(move |column| row * width + column);
            let channels = channels.clone();
            pixels.flat_map(move |pixel| channels.clone().map(move |channel| self.value(slice, pixel, channel)))
        };
        let finite = (0..height).into_par_iter().flat_map_iter(of_row).filter(|value| value.is_finite());
        finite.map(|value| [value, value]).reduce_with(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }

    /// A difference has its own palette: diverging, centred on 0, and as wide as the largest difference.
    pub fn palette(self, slice: &Slice, usual: Palette) -> Palette {
        if self != Self::Difference {
            return usual;
        }
        let largest = self.range(slice, usual.shown.channels()).map_or(0.0, |[least, most]| most.max(-least));
        Palette { map: ColourMap::Diverging, range: [0.0 - largest, largest], is_log: false, ..usual }
    }

    /// Pixels with no value are transparent.
    pub fn paint(self, slice: &Slice, palette: Palette) -> RgbaImage {
        let [width, height] = slice.viewport.pixels;
        let mut picture = RgbaImage::new(width as u32, height as u32);
        self.paint_into(slice, palette, bytemuck::cast_slice_mut(&mut picture));
        picture
    }

    pub fn paint_into(self, slice: &Slice, palette: Palette, out: &mut [Rgba]) {
        let (width, layer) = (slice.viewport.pixels[0], if self == Self::Host { &slice.host } else { &slice.texture });
        if layer.channels == 0 {
            return;
        }
        out.par_chunks_exact_mut(width).with_min_len(PIXELS_PER_TASK.div_ceil(width)).enumerate().for_each(
            |(row, out)| {
                if self == Self::Difference {
                    let channels = layer.channels.max(slice.host.channels);
                    let gaps = (row * width..(row + 1) * width)
                        .flat_map(|pixel| (0..channels).map(move |channel| self.value(slice, pixel, channel)));
                    palette.paint_row(&gaps.collect::<Vec<_>>(), channels, out);
                } else {
                    palette.paint_row(&layer.values[row * width * layer.channels..], layer.channels, out);
                }
                if !self.is_fetched() || slice.texture_is_bounded {
                    match slice.inside_row(row) {
                        Some(inside) => out
                            .iter_mut()
                            .zip(inside)
                            .for_each(|(out, &is_inside)| *out = if is_inside { *out } else { [0; 4] }),
                        None => out.fill([0; 4]),
                    }
                }
            },
        );
    }
}

/// The length of a texel along each axis, against that along x, within what can be drawn.
pub(crate) fn proportions(header: &Header) -> PerAxis<f64> {
    let geometry = header.geometry.in_unit("mm").unwrap_or_else(|| header.geometry.clone());
    let spacing = PerAxis::from_fn(|axis| geometry.axes[axis].mean_spacing());
    PerAxis::from_fn(|axis| {
        Some(spacing[axis] / spacing.x).filter(|ratio| *ratio > 0.0).map_or(1.0, |ratio| ratio.clamp(1e-3, 1e3))
    })
}

/// Rays that look at what a palette shows.
pub(crate) fn ray_options(mode: RayMode, opacity: f64, palette: Palette, transfer: Option<&Transfer>) -> RayOptions {
    let table = transfer.filter(|_| mode == RayMode::Shaded).map(|transfer| transfer.table(palette));
    let (range, transfer) = table.unwrap_or((palette.range, Vec::new()));
    RayOptions { mode, channels: palette.shown.channels(), range, opacity, transfer }
}

/// Over black, which is the same in both themes and in a file. Rays that saw nothing are black too.
pub(crate) fn paint_projection(projection: &Projection, palette: Palette) -> Vec<Rgba> {
    let (colour_of, first) = (palette.painter(), palette.shown.channels().start);
    let pixel = |(pixel, (light, opacity)): (usize, (&f32, &f32))| {
        // Red, green and blue are their own colour, and take only their opacity from a transfer function.
        let colour = match projection.colours.get(pixel).filter(|_| palette.shown != Shown::Rgb) {
            Some(colour) => colour.map(|part| 255.0 * part),
            None => {
                let [r, g, b, _] = colour_of(move |channel| value(&projection.values, pixel, channel - first));
                [r, g, b].map(f32::from)
            }
        };
        let [r, g, b] = colour.map(|part| (part * light * opacity + 0.5) as u8);
        [r, g, b, 255]
    };
    projection.light.par_iter().zip(&projection.opacity).enumerate().with_min_len(4096).map(pixel).collect()
}

/// The host's values, between their own least and greatest.
pub(crate) fn in_own_range(slice: &Slice) -> RgbaImage {
    let shown = Shown::usual(slice.host.channels);
    let range = Pane::Host.range(slice, shown.channels()).unwrap_or([0.0, 1.0]);
    Pane::Host.paint(slice, Palette::gray(shown, range))
}

/// Pictures of one height, from left to right.
pub(crate) fn side_by_side(pictures: &[RgbaImage]) -> RgbaImage {
    let mut all =
        RgbaImage::new(pictures.iter().map(RgbaImage::width).sum(), pictures.first().map_or(0, RgbaImage::height));
    let mut left = 0;
    for picture in pictures {
        image::imageops::replace(&mut all, picture, left, 0);
        left += i64::from(picture.width());
    }
    all
}

pub(crate) fn save_png(picture: &RgbaImage, path: &Path, replace: bool) -> Result<()> {
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")) {
        return Err(Error::invalid("a picture is written as PNG", "End its name with .png").in_file(path));
    }
    let mut png = Vec::new();
    let encoder = image::codecs::png::PngEncoder::new(&mut png);
    encoder
        .write_image(picture, picture.width(), picture.height(), image::ExtendedColorType::Rgba8)
        .map_err(std::io::Error::other)?;
    Output::write_file(path, replace, |sink| Ok(sink.write_all(&png)?))
}
