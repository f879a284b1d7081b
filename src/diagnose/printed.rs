//! A number as a program printed it, which stands for every value that would print the same.

use crate::number::{parse_number, respelled, without_suffix};
use crate::volume::{DataType, Header};

/// What storing a result in an output may have done to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Rounding {
    /// A change of this share of the value, or of this much near 0.
    Relative(f64, f64),
    /// Rounding or a cast, to whole steps of this size.
    Whole(f64),
}

impl Rounding {
    pub fn of(header: &Header) -> Self {
        match header.dtype {
            DataType::F16 => Self::Relative(1e-3, 6e-8),
            DataType::F32 => Self::Relative(4.0 * f64::from(f32::EPSILON), 0.0),
            // No fetch returns a double, so it has most likely been through text, with the six digits of %g.
            DataType::F64 => Self::Relative(6e-6, 0.0),
            _ => Self::Whole(header.scale.abs()),
        }
    }

    #[inline]
    pub fn admits(self, stored: f64, value: f64) -> bool {
        let is_close = match self {
            Self::Relative(share, least) => {
                (value - stored).abs() <= share * stored.abs() + least && stored.is_finite()
            }
            Self::Whole(step) => (-0.501 * step..step).contains(&((value - stored) * value.signum())),
        };
        is_close || stored == value || (stored.is_nan() && value.is_nan())
    }
}

/// One printed value.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Printed {
    pub text: String,
    pub value: f64,
    /// Half a unit in the last digit.
    tolerance: f64,
    /// How far a matching value may be: the tolerance, or less once it is sharpened.
    slack: f64,
    /// Significant digits.
    digits: usize,
    /// Whether it can only be hexadecimal, and so a bit pattern.
    pub is_hex: bool,
    /// For a value from an output, in place of the slack.
    pub rounding: Option<Rounding>,
}

impl Printed {
    /// Takes what C, C++, Python, Rust and Fortran print.
    pub fn parse(text: &str) -> Option<Self> {
        let lower = text.to_ascii_lowercase();
        let exact = |value: f64, is_hex| {
            Some(Self { text: text.to_owned(), value, tolerance: 0.0, slack: 0.0, digits: 0, is_hex, rounding: None })
        };
        let (sign, body) = match lower.strip_prefix('-') {
            Some(body) => (-1.0, body),
            None => (1.0, lower.strip_prefix('+').unwrap_or(&lower)),
        };
        if let Some((mantissa, exponent)) = body.strip_prefix("0x").and_then(|hex| hex.split_once('p')) {
            let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len()) as f64;
            let whole = u64::from_str_radix(&mantissa.replacen('.', "", 1), 16).ok()?;
            return exact(
                sign * whole as f64 * (f64::from(exponent.parse::<i16>().ok()?) - 4.0 * places).exp2(),
                false,
            );
        }
        let is_bare_hex = lower.len() == 8 && !lower.bytes().all(|byte| byte.is_ascii_digit());
        let hex = lower.strip_prefix("0x").or(is_bare_hex.then_some(&*lower));
        if let Some(hex) = hex.filter(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit())) {
            return exact(u32::from_str_radix(hex, 16).ok()?.into(), true);
        }
        let plain = respelled(without_suffix(text));
        let value = parse_number(&plain)?;
        if plain.ends_with(char::is_alphabetic) {
            return exact(value, false);
        }
        let body = plain.trim_start_matches(['+', '-']);
        let (mantissa, exponent) = body.split_once('e').unwrap_or((body, "0"));
        let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len()) as f64;
        let tolerance = 0.5 * 10f64.powf(parse_number(exponent)? - places);
        Some(Self {
            text: text.to_owned(),
            value,
            tolerance,
            slack: tolerance,
            digits: mantissa.replace('.', "").trim_start_matches('0').len(),
            is_hex: false,
            rounding: None,
        })
    }

    /// A value from an output.
    pub fn stored(value: f64, rounding: Rounding) -> Self {
        let text = match value as f32 {
            single if f64::from(single) == value && value.fract() != 0.0 => format!("{single:?}"),
            _ if value.abs() < 1e15 && value.fract() == 0.0 => value.to_string(),
            _ => format!("{value:?}"),
        };
        Self { text, value, tolerance: 0.0, slack: 0.0, digits: 0, is_hex: false, rounding: Some(rounding) }
    }

    /// Whether it is written with no fraction.
    pub fn is_whole(&self) -> bool {
        self.tolerance == 0.5
    }

    /// The length of the run of values that match it.
    pub fn width(&self) -> f64 {
        match self.rounding {
            Some(Rounding::Relative(share, least)) => 2.0 * (share * self.value.abs() + least),
            Some(Rounding::Whole(step)) => 1.5 * step,
            None => 2.0 * self.slack,
        }
    }

    /// How far each of some printed coordinates may be from the real one.
    pub fn slack_of_coordinates(all: &[Vec<Self>]) -> Vec<Vec<f32>> {
        // Halves and quarters throughout were chosen, and not rounded to.
        let is_exact = all.iter().flatten().all(|printed| (printed.value * 256.0).fract() == 0.0);
        let slack = |it: &Self| if is_exact || it.slack >= 0.5 { 0.0 } else { it.slack as f32 };
        Self::sharpened(all).iter().map(|row| row.iter().map(slack).collect()).collect()
    }

    /// Whether `value` prints like this.
    pub fn matches(&self, value: f64) -> bool {
        if let Some(rounding) = self.rounding {
            return rounding.admits(self.value, value);
        }
        if !(self.value.is_finite() && value.is_finite()) {
            return self.value == value || (self.value.is_nan() && value.is_nan());
        }
        // The shortest text that reads back as a float need not be the nearest at its length.
        let reads_back = self.tolerance < 0.5 && f64::from(self.value as f32) == value;
        reads_back || (value - self.value).abs() <= self.slack * (1.0 + 1e-6)
    }

    /// Whether it is this integer, written in full.
    pub fn is_integer(&self, value: impl Into<f64>) -> bool {
        self.value == value.into() && (self.is_hex || self.tolerance == 0.5)
    }

    /// Whether it is a large integer that `%g` has cut short.
    pub fn is_rounded(&self, value: f64) -> bool {
        self.tolerance > 0.5 && self.matches(value)
    }

    /// `%g` drops trailing zeros, so that beside "0.731204", a "0.5" is 0.500000. This narrows such values.
    pub fn sharpened(rows: &[Vec<Self>]) -> Vec<Vec<Self>> {
        let has_long = rows.iter().flatten().any(|printed| printed.digits >= 5);
        let keeps_zeros = |printed: &Self| printed.tolerance < 0.5 && printed.text.ends_with('0');
        let mut tolerances =
            rows.iter().flatten().map(|printed| printed.tolerance).filter(|&tolerance| tolerance > 0.0);
        let first = tolerances.next();
        let is_fixed = tolerances.all(|tolerance| Some(tolerance) == first);
        let sharpen = |printed: &Self| {
            // Nobody rounds a fraction to a bare 0 or 1.
            let is_bare = printed.tolerance == 0.5 && printed.value.abs() <= 1.0;
            let mut printed = printed.clone();
            if is_bare || (has_long && !is_fixed && !keeps_zeros(&printed)) {
                printed.slack = printed.slack.min(5e-6 * 10f64.powf(printed.value.abs().log10().floor()));
            }
            printed
        };
        rows.iter().map(|row| row.iter().map(sharpen).collect()).collect()
    }
}
