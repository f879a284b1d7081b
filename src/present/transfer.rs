//! The 3D view's transfer function: how opaque each value is, and in what colour.

use std::fmt;

use super::colour::{Palette, Shown};
use super::parse;
use crate::error::{Error, Result};
use crate::named::named_enum;

/// Those of the 1D texture.
const ENTRIES: usize = 256;

named_enum! {
    #[derive(Default)]
    Preset, "a transfer function" {
        #[default]
        Ramp = "ramp",
        Surface = "surface",
        Shells = "shells",
        /// This and the next are in Hounsfield units.
        Bone = "bone",
        Tissue = "tissue",
    }
}

/// A corner of the curve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Knot {
    /// Physical, and finite.
    pub value: f64,
    /// From 0 to 1. Its cube is the density, which spreads faint matter over most of the height.
    pub opacity: f64,
    /// With none, it is the colour map's.
    pub colour: Option<[u8; 3]>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Transfer {
    Preset(Preset),
    /// At least two, in order of value.
    Knots(Vec<Knot>),
}

impl Default for Transfer {
    fn default() -> Self {
        Self::Preset(Preset::default())
    }
}

impl Preset {
    pub fn is_for_ct(self) -> bool {
        matches!(self, Self::Bone | Self::Tissue)
    }

    /// Those that are not for CT follow the palette's range.
    fn knots(self, palette: Palette) -> Vec<Knot> {
        const IVORY: Option<u32> = Some(0xF6EEDC);
        let knots: &[(f64, f64, Option<u32>)] = match self {
            Self::Ramp => &[(0.0, 0.0, None), (1.0, 1.0, None)],
            Self::Surface => &[(0.4, 0.0, IVORY), (0.5, 1.0, IVORY)],
            Self::Shells => &[
                (0.17, 0.0, Some(0x3C8CFF)),
                (0.25, 0.4, Some(0x3C8CFF)),
                (0.33, 0.0, Some(0x3C8CFF)),
                (0.45, 0.0, Some(0x50E0A0)),
                (0.53, 0.55, Some(0x50E0A0)),
                (0.61, 0.0, Some(0x50E0A0)),
                (0.72, 0.0, Some(0xFFB040)),
                (0.82, 1.0, Some(0xFFB040)),
            ],
            Self::Bone => &[(140.0, 0.0, Some(0xC8785A)), (320.0, 0.85, Some(0xEEDCC0)), (900.0, 1.0, IVORY)],
            Self::Tissue => &[
                (-600.0, 0.0, Some(0xE8A888)),
                (-250.0, 0.45, Some(0xE8A888)),
                (0.0, 0.17, Some(0xC04838)),
                (160.0, 0.17, Some(0xC04838)),
                (400.0, 1.0, IVORY),
            ],
        };
        let [low, high] = palette.range;
        let [low, high] = if low == high { [low - 0.5, low + 0.5] } else { [low, high] };
        let knot = |&(place, opacity, colour): &(f64, f64, Option<u32>)| Knot {
            value: if self.is_for_ct() { place } else { low * (1.0 - place) + high * place },
            opacity,
            colour: colour.map(rgb),
        };
        let mut knots: Vec<_> = knots.iter().map(knot).collect();
        knots.sort_by(|a, b| a.value.total_cmp(&b.value));
        knots
    }
}

fn rgb(packed: u32) -> [u8; 3] {
    let [_, red, green, blue] = packed.to_be_bytes();
    [red, green, blue]
}

/// The colour and the opacity at a value. Beyond the first and the last knot they stay as they are there.
pub(crate) fn between(knots: &[Knot], palette: Palette, value: f64) -> [f64; 4] {
    let after = knots.partition_point(|knot| knot.value <= value);
    let (below, above) = (knots[after.saturating_sub(1)], knots[after.min(knots.len() - 1)]);
    let width = above.value / 2.0 - below.value / 2.0;
    let share = if width > 0.0 { (value / 2.0 - below.value / 2.0) / width } else { 0.0 };
    let [red, green, blue, _] = Palette { shown: Shown::Channel(0), ..palette }.painter()(|_| value);
    let [from, to] = [below, above].map(|knot| {
        let [red, green, blue] = knot.colour.unwrap_or([red, green, blue]).map(|part| f64::from(part) / 255.0);
        [red, green, blue, knot.opacity]
    });
    [0, 1, 2, 3].map(|part| (from[part] + (to[part] - from[part]) * share).clamp(0.0, 1.0))
}

impl Transfer {
    pub fn knots(&self, palette: Palette) -> Vec<Knot> {
        match self {
            Self::Preset(preset) => preset.knots(palette),
            Self::Knots(knots) => knots.clone(),
        }
    }

    /// Two values that enclose the knots, and the entries of the texture that spans them.
    pub fn table(&self, palette: Palette) -> ([f64; 2], Vec<[f32; 4]>) {
        let knots = self.knots(palette);
        let [low, high] = [knots[0].value, knots[knots.len() - 1].value];
        let [low, high] = if low == high { [low - 0.5, low + 0.5] } else { [low, high] };
        // Shading takes its gradient within these ends, and a narrow span would turn a smooth surface into facets.
        let ([first, second], room) = (palette.range, 2.0 * (high - low));
        let [low, high] = [low.min(first.min(second).max(low - room)), high.max(first.max(second).min(high + room))];
        let entry = |i: usize| {
            let place = i as f64 / (ENTRIES - 1) as f64;
            // Of two knots at the lowest value, the first is what holds below it.
            let knots = if i == 0 { &knots[..1] } else { &knots };
            let [red, green, blue, opacity] = between(knots, palette, low * (1.0 - place) + high * place);
            [red, green, blue, opacity.powi(3)].map(|part| part as f32)
        };
        ([low, high], (0..ENTRIES).map(entry).collect())
    }
}

impl fmt::Display for Transfer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let spell = |knot: &Knot| {
            let colour = knot.colour.map(|[red, green, blue]| format!(":{red:02x}{green:02x}{blue:02x}"));
            format!("{}:{}{}", knot.value, knot.opacity, colour.unwrap_or_default())
        };
        match self {
            Self::Preset(preset) => preset.fmt(f),
            Self::Knots(knots) => f.write_str(&knots.iter().map(spell).collect::<Vec<_>>().join(",")),
        }
    }
}

impl std::str::FromStr for Transfer {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if !text.contains(':') {
            return text.parse().map(Self::Preset);
        }
        let fix = "Give two or more of VALUE:OPACITY or VALUE:OPACITY:RRGGBB, as in 100:0,300:0.8:ffeedd";
        let knot = |word: &str| {
            let unreadable = || Error::invalid(format!("{:?} is not a point of a transfer function", word.trim()), fix);
            let colour = |digits: &str| {
                let digits = Some(digits.trim().trim_start_matches('#')).filter(|digits| digits.len() == 6);
                digits.and_then(|digits| u32::from_str_radix(digits, 16).ok()).map(rgb).ok_or_else(unreadable)
            };
            let (value, opacity, colour) = match word.split(':').collect::<Vec<_>>()[..] {
                [value, opacity] => (value, opacity, None),
                [value, opacity, digits] => (value, opacity, Some(colour(digits)?)),
                _ => return Err(unreadable()),
            };
            let (value, opacity) = (parse::finite_number(value)?, parse::number(opacity)?);
            let beyond = || Error::invalid(format!("an opacity of {opacity} is out of range"), "Give one from 0 to 1");
            (0.0..=1.0).contains(&opacity).then_some(Knot { value, opacity, colour }).ok_or_else(beyond)
        };
        let mut knots = text.split(',').map(knot).collect::<Result<Vec<_>>>()?;
        knots.sort_by(|a, b| a.value.total_cmp(&b.value));
        (knots.len() > 1).then_some(Self::Knots(knots)).ok_or_else(|| Error::invalid("one point makes no curve", fix))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GRAY: Palette = Palette {
        map: crate::present::colour::ColourMap::Gray,
        shown: Shown::Channel(0),
        range: [0.0, 255.0],
        is_log: false,
    };

    #[test]
    fn the_table_spans_the_knots_and_takes_missing_colours_from_the_map() {
        let (range, table) = "255:1, 0:0".parse::<Transfer>().unwrap().table(GRAY);
        assert_eq!((range, table[51]), ([0.0, 255.0], [0.2, 0.2, 0.2, 0.008]));
        assert_eq!(Transfer::default().table(GRAY), (range, table));
        let (range, table) = "-10:0:ff0000,-10:1:ff0000,30:0.5:#0000FF".parse::<Transfer>().unwrap().table(GRAY);
        assert_eq!((range, table[0], table[255]), ([-10.0, 110.0], [1.0, 0.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.125]));
    }

    #[test]
    fn every_preset_reads_back_as_knots_and_bad_text_is_refused() {
        for &preset in Preset::ALL {
            let knots = Transfer::Knots(preset.knots(Palette { range: [7.3, -0.1], ..GRAY }));
            assert_eq!(knots.to_string().parse::<Transfer>().unwrap(), knots);
        }
        for text in ["", "fog", "1:0.5", "0:0,1:2", "0:0,1:nan", "0:0,inf:1", "0:0,1:1:fff", "0:0,,1:1"] {
            assert!(text.parse::<Transfer>().is_err(), "{text}");
        }
    }
}
