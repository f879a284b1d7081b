//! What an axis measures, and the units that files spell it in.

/// What an axis measures. Only axes that measure the same thing can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    Length,
    Longitude,
    Latitude,
    /// An angle about some other pole than the Earth's, or about none.
    Angle,
    Pressure,
    Time,
    /// A count of things that do not blend into each other: ensemble members, the images of a stack, stations.
    Index,
}

impl Quantity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Length => "length",
            Self::Longitude => "longitude",
            Self::Latitude => "latitude",
            Self::Angle => "angle",
            Self::Pressure => "pressure",
            Self::Time => "time",
            Self::Index => "index",
        }
    }

    pub fn is_angle(self) -> bool {
        matches!(self, Self::Longitude | Self::Latitude | Self::Angle)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    pub quantity: Quantity,
    /// In millimetres, degrees, pascals or seconds.
    pub size: f64,
}

/// Symbols, in which case matters, and then names, in which it does not.
const UNITS: &[(&[&str], &[&str], Quantity, f64)] = {
    use Quantity::*;
    &[
        (&["km"], &["kilometer"], Length, 1e6),
        (&["m", "gpm"], &["meter"], Length, 1e3),
        (&["dm"], &["decimeter"], Length, 1e2),
        (&["cm"], &["centimeter"], Length, 10.0),
        (&["mm"], &["millimeter"], Length, 1.0),
        // The last is how the µm of older programs, in Latin-1, is decoded.
        (&["um", "\u{b5}m", "\u{3bc}m", "\u{fffd}m"], &["micron", "micrometer"], Length, 1e-3),
        (&["nm"], &["nanometer"], Length, 1e-6),
        (&["\u{c5}", "\u{212b}"], &["angstrom", "ångström", "å"], Length, 1e-7),
        (&["pm"], &["picometer"], Length, 1e-9),
        (&["fm"], &["femtometer"], Length, 1e-12),
        (&["dam"], &["decameter", "dekameter"], Length, 1e4),
        (&["hm"], &["hectometer"], Length, 1e5),
        (&["Mm"], &["megameter"], Length, 1e9),
        (&["Gm"], &["gigameter"], Length, 1e12),
        (&["Tm"], &["terameter"], Length, 1e15),
        (&["Pm"], &["petameter"], Length, 1e18),
        (&["in"], &["inch", "inche"], Length, 25.4),
        (&["ft"], &["foot", "feet"], Length, 304.8),
        (&["mi"], &["mile"], Length, 1_609_344.0),
        (&[], &["bohr"], Length, 5.291_772_105_44e-8),
        (&["Pa"], &["pascal"], Pressure, 1.0),
        (&["hPa", "mb", "mbar"], &["hectopascal", "millibar"], Pressure, 1e2),
        (&["kPa", "cbar"], &["kilopascal", "centibar"], Pressure, 1e3),
        (&["dbar"], &["decibar"], Pressure, 1e4),
        (&[], &["bar"], Pressure, 1e5),
        (&["atm"], &["atmosphere"], Pressure, 101_325.0),
        (&["MPa"], &["megapascal"], Pressure, 1e6),
        (&["mPa"], &["millipascal"], Pressure, 1e-3),
        (&[], &["degree_east", "degree_e", "degreee", "degree east"], Longitude, 1.0),
        (&[], &["degree_north", "degree_n", "degreen", "degree north"], Latitude, 1.0),
        (&["°"], &["degree", "deg"], Angle, 1.0),
        (&["rad"], &["radian"], Angle, 180.0 / std::f64::consts::PI),
        (&["us", "\u{b5}s", "\u{3bc}s"], &["microsecond"], Time, 1e-6),
        (&["ms"], &["millisecond", "msec"], Time, 1e-3),
        (&["s"], &["second", "sec"], Time, 1.0),
        (&["min"], &["minute"], Time, 60.0),
        (&["h"], &["hour", "hr"], Time, 3600.0),
        (&["d"], &["day"], Time, 86_400.0),
    ]
};

impl Unit {
    /// A symbol in the wrong case is understood unless that spells another one: `MM` is a millimetre, and `Mm` is not.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let lower = text.to_lowercase().replace("metre", "meter").replace("degrees", "degree");
        let singular = lower.strip_suffix('s').filter(|stem| stem.len() > 1).unwrap_or(&lower);
        let is_spelled = |word: &&str| word.to_lowercase() == lower || (word.len() > 1 && *word == singular);
        let exact = UNITS.iter().find(|(symbols, ..)| symbols.contains(&text));
        let loose = || UNITS.iter().find(|(symbols, names, ..)| symbols.iter().chain(*names).any(is_spelled));
        exact.or_else(loose).map(|&(.., quantity, size)| Self { quantity, size })
    }
}

/// The length of a unit in millimetres, for the spellings that files use.
pub fn millimetres_per(unit: &str) -> Option<f64> {
    Unit::parse(unit).filter(|unit| unit.quantity == Quantity::Length).map(|unit| unit.size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_matters_only_where_it_tells_two_units_apart() {
        let lengths = ["mm", "MM", "Millimetres", "Mm", "KM", "Km", "pm", "Pm", "Inches", "Microns"];
        assert_eq!(
            lengths.map(|unit| millimetres_per(unit).unwrap()),
            [1.0, 1.0, 1.0, 1e9, 1e6, 1e6, 1e-9, 1e18, 25.4, 1e-3]
        );
        let pressures = ["Pa", "pa", "hPa", "HPA", "millibars", "MPa", "mPa"];
        assert_eq!(pressures.map(|unit| Unit::parse(unit).unwrap().size), [1.0, 1.0, 1e2, 1e2, 1e2, 1e6, 1e-3]);
        assert_eq!(["ms", "hPa", "degrees", "1", "pixels"].map(millimetres_per), [None; 5]);
        assert_eq!(Unit::parse("Degrees_East").unwrap().quantity, Quantity::Longitude);
    }
}
