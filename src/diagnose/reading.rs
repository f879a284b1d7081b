//! The ways in which a kernel can turn a fetch's bits into the number that it prints.

use super::printed::Printed;
use crate::named::named_enum;
use crate::texture::{ReadMode, Setup};
use crate::volume::DataType;

named_enum! {
    /// How a kernel printed a fetch's result.
    #[non_exhaustive]
    GotAs, "a way to print a result" {
        /// As a floating-point number.
        Float = "float",
        /// As an integer.
        Int = "int",
        /// Its lowest byte.
        LowByte = "low-byte",
        /// Its 32 bits, in hexadecimal or decimal.
        Bits = "bits",
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reading {
    /// As its own type.
    Value,
    /// As a bit pattern, knowingly.
    Bits,
    /// An integer's bits as a float.
    AsFloat,
    /// The low bytes of the bits, as an integer of this type.
    AsInteger(DataType),
    /// A normalized float times its full scale.
    Rescaled,
    /// Any float times 255, as for a picture.
    Bytes,
    /// A float cast to an integer.
    Truncated,
}

impl Reading {
    /// The ways in which a kernel stores a result in its output.
    pub const OF_OUTPUT: &[Self] = &[
        Self::Value,
        Self::Rescaled,
        Self::Bytes,
        Self::AsInteger(DataType::U8),
        Self::AsInteger(DataType::I32),
        Self::AsInteger(DataType::U32),
        Self::AsInteger(DataType::U16),
        Self::AsInteger(DataType::I16),
        Self::AsFloat,
    ];

    /// Whether it is the result's value on some scale.
    pub fn keeps_order(self) -> bool {
        matches!(self, Self::Value | Self::Rescaled | Self::Bytes)
    }

    /// The number that the user expects.
    pub fn number_as_meant(self, setup: &Setup, bits: u32) -> f64 {
        if self.keeps_order() { self.number(setup, bits) } else { setup.fetched_value(bits) }
    }

    /// Those that a way of printing allows, likeliest first.
    pub fn allowed(got_as: Option<GotAs>) -> &'static [Self] {
        use DataType::*;
        use Reading::*;
        const ALL: &[Reading] = &[
            Value,
            AsInteger(U8),
            AsInteger(I8),
            AsInteger(I32),
            AsInteger(U32),
            AsInteger(U16),
            AsInteger(I16),
            Rescaled,
            Truncated,
            AsFloat,
        ];
        match got_as {
            None => ALL,
            Some(GotAs::Float) => &[Value, AsFloat, Rescaled],
            Some(GotAs::Int) => &ALL[..ALL.len() - 1],
            Some(GotAs::LowByte) => &[AsInteger(U8), AsInteger(I8)],
            Some(GotAs::Bits) => &[Bits],
        }
    }

    pub fn applies_to(self, setup: &Setup) -> bool {
        let is_float = setup.fetched_type() == DataType::F32;
        match self {
            Self::AsFloat => !is_float,
            Self::Rescaled => setup.sampler.read == ReadMode::NormalizedFloat,
            Self::Truncated | Self::Bytes => is_float,
            Self::Value | Self::Bits | Self::AsInteger(_) => true,
        }
    }

    /// The number that is printed.
    #[inline]
    pub fn number(self, setup: &Setup, bits: u32) -> f64 {
        match self {
            Self::Value => setup.fetched_value(bits),
            Self::AsFloat => f32::from_bits(bits).into(),
            Self::AsInteger(DataType::U8) => (bits as u8).into(),
            Self::AsInteger(DataType::I8) => (bits as i8).into(),
            Self::AsInteger(DataType::U16) => (bits as u16).into(),
            Self::AsInteger(DataType::I16) => (bits as i16).into(),
            Self::AsInteger(DataType::I32) => (bits as i32).into(),
            Self::AsInteger(_) | Self::Bits => bits.into(),
            Self::Rescaled => (f32::from_bits(bits) * setup.full_scale() as f32).into(),
            Self::Bytes => (f32::from_bits(bits) * 255.0).into(),
            Self::Truncated => (f32::from_bits(bits) as i32).into(),
        }
    }

    pub fn matches(self, setup: &Setup, bits: u32, printed: &Printed) -> bool {
        match self {
            _ if printed.rounding.is_some() => printed.matches(self.number(setup, bits)),
            Self::Bits => {
                printed.is_integer(bits)
                    || printed.is_integer(bits as i32)
                    || u32::from_str_radix(&printed.text, 16) == Ok(bits)
            }
            Self::Value if printed.is_hex => printed.is_integer(bits),
            Self::Truncated => printed.is_integer(self.number(setup, bits)),
            Self::AsInteger(_) => {
                printed.value == self.number(setup, bits) || printed.is_rounded(self.number(setup, bits))
            }
            _ => !printed.is_hex && printed.matches(self.number(setup, bits)),
        }
    }

    /// Whether a kernel that reads like this takes a normalized float for the integer that it expected.
    pub fn misses_integer_flag(self, setup: &Setup) -> bool {
        matches!(self, Self::AsInteger(_)) && setup.sampler.read == ReadMode::NormalizedFloat
    }

    pub fn got_as(self) -> Option<GotAs> {
        match self {
            Self::Value | Self::Rescaled | Self::Bytes => None,
            Self::Bits => Some(GotAs::Bits),
            Self::AsFloat => Some(GotAs::Float),
            Self::AsInteger(DataType::U8 | DataType::I8) => Some(GotAs::LowByte),
            Self::AsInteger(_) | Self::Truncated => Some(GotAs::Int),
        }
    }
}
