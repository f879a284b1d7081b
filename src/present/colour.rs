//! From values to colours.

use std::sync::LazyLock;

use crate::named::named_enum;

pub(crate) type Rgba = [u8; 4];

/// No colour map has it, so NaN cannot pass for a value.
pub(crate) const NAN_COLOUR: Rgba = [255, 0, 200, 255];

named_enum! {
    #[derive(Default)]
    ColourMap, "a colour map" {
        #[default]
        Gray = "gray",
        Viridis = "viridis",
        Magma = "magma",
        Turbo = "turbo",
        Diverging = "diverging",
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Palette {
    pub map: ColourMap,
    pub shown: Shown,
    /// The values at the two ends of the map.
    pub range: [f64; 2],
}

impl Palette {
    /// A function from a pixel, given as its value in each channel, to its colour.
    pub fn painter<F: Fn(usize) -> f64>(self) -> impl Fn(F) -> Rgba {
        let ([low, high], table) = (self.range, self.map.table());
        // Halving first keeps the width finite. A range of no width shows its one value in the middle of the map.
        let (gain, base) = if low == high { (f64::MAX, 128.0) } else { (255.0 / (high / 2.0 - low / 2.0), 0.5) };
        let level = move |value: f64| ((value / 2.0 - low / 2.0) * gain + base) as u8;
        move |pixel| match self.shown {
            Shown::Channel(channel) => Some(pixel(channel))
                .filter(|value| !value.is_nan())
                .map_or(NAN_COLOUR, |value| table[usize::from(level(value))]),
            Shown::Rgb => match [pixel(0), pixel(1), pixel(2)] {
                values if values.iter().any(|value| value.is_nan()) => NAN_COLOUR,
                [r, g, b] => [level(r), level(g), level(b), 255],
            },
        }
    }
}
