//! From values to colours.

use std::sync::LazyLock;

use crate::error::{Error, Result};
use crate::named::named_enum;

pub(crate) type Rgba = [u8; 4];

/// The names and colours of what is not finite. No colour map has them, so they cannot pass for a value.
pub(crate) const SPECIALS: [(&str, Rgba); 3] =
    [("NaN", [255, 0, 200, 255]), ("+inf", [0, 255, 0, 255]), ("-inf", [0, 255, 255, 255])];

/// Which of [`SPECIALS`] a value is.
#[inline]
pub(crate) fn special(value: f64) -> Option<usize> {
    (!value.is_finite()).then(|| if value.is_nan() { 0 } else { 1 + usize::from(value < 0.0) })
}

named_enum! {
    #[derive(Default)]
    ColourMap, "a colour map" {
        #[default]
        Gray = "gray",
        Viridis = "viridis",
        Magma = "magma",
        Turbo = "turbo",
        Diverging = "diverging",
        /// A colour for each whole number, whatever the range.
        Labels = "labels",
    }
}

impl ColourMap {
    pub fn table(self) -> &'static [Rgba; 256] {
        static TABLES: LazyLock<Vec<[Rgba; 256]>> = LazyLock::new(|| {
            ColourMap::ALL.iter().map(|map| std::array::from_fn(|level| map.compute(level as u8))).collect()
        });
        &TABLES[self as usize]
    }

    fn compute(self, level: u8) -> Rgba {
        let fraction = f64::from(level) / 255.0;
        let colour = match self {
            Self::Gray => return [level, level, level, 255],
            Self::Viridis => colorous::VIRIDIS.eval_continuous(fraction),
            Self::Magma => colorous::MAGMA.eval_continuous(fraction),
            Self::Turbo => colorous::TURBO.eval_continuous(fraction),
            Self::Diverging => colorous::RED_BLUE.eval_continuous(1.0 - fraction),
            Self::Labels if level == 0 => return [24, 24, 24, 255],
            Self::Labels => {
                // Steps of the golden ratio keep near numbers far apart in hue.
                let hue = colorous::SINEBOW.eval_continuous((f64::from(level) * 0.618_034).fract());
                let [r, g, b] =
                    hue.as_array().map(|part| (f64::from(part) * [0.6, 0.85, 0.72][usize::from(level % 3)]) as u8 + 36);
                return [r, g, b, 255];
            }
        };
        [colour.r, colour.g, colour.b, 255]
    }
}

/// Which channels a picture shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shown {
    /// One, through the colour map.
    Channel(usize),
    /// The first three, as red, green and blue.
    Rgb,
}

impl Shown {
    pub fn usual(channels: usize) -> Self {
        if matches!(channels, 3 | 4) { Self::Rgb } else { Self::Channel(0) }
    }

    pub fn channels(self) -> std::ops::Range<usize> {
        match self {
            Self::Channel(channel) => channel..channel + 1,
            Self::Rgb => 0..3,
        }
    }
}

impl std::fmt::Display for Shown {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Channel(channel) => write!(f, "{channel}"),
            Self::Rgb => f.write_str("rgb"),
        }
    }
}

impl std::str::FromStr for Shown {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.trim().eq_ignore_ascii_case("rgb") {
            return Ok(Self::Rgb);
        }
        let unknown = |_| Error::invalid(format!("{text:?} is not a channel"), "Give its number, from 0, or rgb");
        text.trim().parse::<u32>().map(|channel| Self::Channel(channel as usize)).map_err(unknown)
    }
}

/// Between the values of a range and fractions from 0 to 1.
#[derive(Clone, Copy)]
pub(crate) struct Scale {
    /// On a log scale, the magnitude below which it turns linear, so that it can pass through 0.
    knee: Option<f64>,
    start: f64,
    width: f64,
}

impl Scale {
    pub fn new([low, high]: [f64; 2], is_log: bool) -> Self {
        let has_one_sign = low != 0.0 && high != 0.0 && low.signum() == high.signum();
        let knee = if has_one_sign { low.abs().min(high.abs()) * 1e-9 } else { low.abs().max(high.abs()) * 1e-4 };
        let unfitted = Self { knee: is_log.then_some(knee.max(f64::MIN_POSITIVE)), start: 0.0, width: 1.0 };
        Self { start: unfitted.warp(low), width: unfitted.warp(high) - unfitted.warp(low), ..unfitted }
    }

    /// Halving keeps the widest range's width finite.
    #[inline]
    fn warp(&self, value: f64) -> f64 {
        self.knee.map_or(value / 2.0, |knee| (1.0 + (value.abs() / knee).min(f64::MAX)).ln().copysign(value))
    }

    /// A range of no width has its one value in the middle.
    #[inline]
    pub fn fraction(&self, value: f64) -> f64 {
        let above = self.warp(value) - self.start;
        if self.width == 0.0 { 0.5 + above * f64::MAX } else { above / self.width }
    }

    pub fn value(&self, fraction: f64) -> f64 {
        let warped = self.start + fraction * self.width;
        self.knee.map_or(warped * 2.0, |knee| (warped.abs().exp_m1() * knee).copysign(warped))
    }
}

/// Has the nearest of 256 levels in its low byte. Adding 2^52 rounds, and unlike a cast it can be vectorized.
#[inline]
fn level(fraction: f64) -> u64 {
    let above = if fraction > 0.0 { fraction * 255.0 } else { 0.0 };
    ((if above < 255.0 { above } else { 255.0 }) + (1u64 << 52) as f64).to_bits()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Palette {
    pub map: ColourMap,
    pub shown: Shown,
    /// The values at the two ends of the map.
    pub range: [f64; 2],
    pub is_log: bool,
}

impl Palette {
    pub fn gray(shown: Shown, range: [f64; 2]) -> Self {
        Self { map: ColourMap::Gray, shown, range, is_log: false }
    }

    pub fn scale(&self) -> Scale {
        Scale::new(self.range, self.is_log)
    }

    /// Colours pixels of `channels` values each. As in CUDA, a channel that is not there reads as 0.
    pub fn paint_row(self, values: &[f64], channels: usize, out: &mut [Rgba]) {
        let (scale, table) = (self.scale(), self.map.table());
        if self.shown == Shown::Rgb && (3..=4).contains(&channels) && !self.is_log && scale.width != 0.0 {
            return paint_rgb(&scale, values, channels, out);
        }
        let is_usual =
            (channels, self.shown) == (1, Shown::Channel(0)) && self.map != ColourMap::Labels && !self.is_log;
        if !is_usual || scale.width == 0.0 {
            let (pixels, colour_of) = (values.chunks_exact(channels).zip(out), self.painter());
            return pixels
                .for_each(|(pixel, out)| *out = colour_of(move |channel| pixel.get(channel).copied().unwrap_or(0.0)));
        }
        // Each of these loops is simple enough to be fast.
        for (values, out) in values.chunks(64).zip(out.chunks_mut(64)) {
            let mut levels = [0; 64];
            levels
                .iter_mut()
                .zip(values)
                .for_each(|(out, value)| *out = level((value / 2.0 - scale.start) / scale.width));
            out.iter_mut().zip(&levels).for_each(|(out, &level)| *out = table[level as usize & 255]);
            if values.iter().fold(false, |any, value| any | !value.is_finite()) {
                out.iter_mut()
                    .zip(values)
                    .for_each(|(out, &value)| *out = special(value).map_or(*out, |kind| SPECIALS[kind].1));
            }
        }
    }

    /// A function from a pixel, given as its value in each channel, to its colour.
    pub fn painter<F: Fn(usize) -> f64>(self) -> impl Fn(F) -> Rgba {
        let (scale, table) = (self.scale(), self.map.table());
        let level = move |value: f64| level(scale.fraction(value)) as u8;
        let label = |value: f64| if value.abs() < 0.5 { 0 } else { (value.round() - 1.0).rem_euclid(255.0) as u8 + 1 };
        move |pixel| match self.shown {
            Shown::Channel(channel) => {
                let value = pixel(channel);
                let entry = if self.map == ColourMap::Labels { label(value) } else { level(value) };
                special(value).map_or(table[usize::from(entry)], |kind| SPECIALS[kind].1)
            }
            Shown::Rgb => {
                let values = [pixel(0), pixel(1), pixel(2)];
                let [r, g, b] = values.map(level);
                values.into_iter().find_map(special).map_or([r, g, b, 255], |kind| SPECIALS[kind].1)
            }
        }
    }
}

/// What [`Palette::painter`] gives on a linear scale, in loops that are simple enough to be fast.
fn paint_rgb(scale: &Scale, values: &[f64], channels: usize, out: &mut [Rgba]) {
    let mut levels = [0; 4 * 64];
    for (values, out) in values.chunks(64 * channels).zip(out.chunks_mut(64)) {
        for (out, value) in levels.iter_mut().zip(values) {
            *out = level((value / 2.0 - scale.start) / scale.width);
        }
        for (out, levels) in out.iter_mut().zip(levels.chunks_exact(channels)) {
            *out = [levels[0] as u8, levels[1] as u8, levels[2] as u8, 255];
        }
        if values.iter().fold(false, |any, value| any | !value.is_finite()) {
            for (out, pixel) in out.iter_mut().zip(values.chunks_exact(channels)) {
                *out = pixel[..3].iter().copied().find_map(special).map_or(*out, |kind| SPECIALS[kind].1);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_of_colours_is_painted_as_its_pixels_are() {
        let palette = Palette::gray(Shown::Rgb, [-3.0, 200.0]);
        let mut values: Vec<f64> = (0..1200).map(|i| f64::from(i * 37 % 251) - 20.5).collect();
        (values[7], values[301], values[302]) = (f64::NAN, f64::INFINITY, f64::NAN);
        for channels in 2..=4 {
            let mut row = [[0; 4]; 150];
            palette.paint_row(&values, channels, &mut row);
            for (colour, pixel) in row.iter().zip(values.chunks(channels)) {
                assert_eq!(*colour, palette.painter()(|channel| pixel.get(channel).copied().unwrap_or(0.0)));
            }
        }
    }

    #[test]
    fn a_log_scale_gives_each_decade_the_same_room_and_passes_through_zero() {
        let scale = Scale::new([0.01, 100.0], true);
        assert!((scale.fraction(0.1) - 0.25).abs() < 1e-9 && (scale.value(0.75) - 10.0).abs() < 1e-6);
        let signed = Scale::new([-5.0, 5.0], true);
        assert!(signed.fraction(0.0) == 0.5 && (signed.value(signed.fraction(-0.3)) + 0.3).abs() < 1e-12);
    }

    #[test]
    fn labels_differ_and_nothing_finite_looks_like_nan_or_infinity() {
        let colour =
            |map, value: f64| Palette { map, ..Palette::gray(Shown::Channel(0), [0.0, 1.0]) }.painter()(|_| value);
        let labels: std::collections::HashSet<_> =
            (0..64).map(|label| colour(ColourMap::Labels, label.into())).collect();
        assert_eq!(labels.len(), 64);
        for &map in ColourMap::ALL {
            let marks = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY].map(|value| colour(map, value));
            assert!(marks == SPECIALS.map(|(_, mark)| mark) && !marks.iter().any(|mark| map.table().contains(mark)));
        }
    }
}
