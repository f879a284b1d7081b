//! How each language, and each of CUDA's two APIs, spells types, constants and numbers.

use super::Language;
use crate::present::numbers;
use crate::volume::DataType;

impl Language {
    pub(super) fn type_name(self, dtype: DataType) -> String {
        let bits = 8 * dtype.bytes();
        match self {
            Self::Cuda if dtype.is_float() => "float".into(),
            Self::Cuda => format!("{}{bits}_t", family(dtype)),
            Self::Cupy => format!("{}{bits}", family(dtype)),
            Self::Rust => dtype.name().into(),
        }
    }

    /// An expression with exactly these bits.
    pub(super) fn float(self, value: f32) -> String {
        if !has_literal(value) {
            let owner = if self == Self::Rust { "f32::" } else { "" };
            return format!("{owner}from_bits({})", numbers::bits(value.to_bits()));
        }
        let shortest = format!("{value:?}");
        match self {
            Self::Cuda => shortest + "f",
            // Python rounds to f64 first, and a second rounding can land on a neighbour.
            Self::Cupy if shortest.parse().map(|double: f64| double as f32) != Ok(value) => {
                format!("{:?}", f64::from(value))
            }
            _ => shortest,
        }
    }
}

/// Compilers may flush a subnormal literal, and NaN has a payload.
pub(super) fn has_literal(value: f32) -> bool {
    value.is_normal() || value == 0.0
}

fn family(dtype: DataType) -> &'static str {
    match dtype {
        _ if dtype.is_float() => "float",
        _ if dtype.is_signed_integer() => "int",
        _ => "uint",
    }
}

/// What the fetch is asked to return.
pub(super) fn vector_type(fetched: DataType, channels: usize) -> String {
    match (fetched, channels) {
        (DataType::U32, 1) => "unsigned".into(),
        (_, 1) => family(fetched).into(),
        _ => format!("{}{channels}", family(fetched)),
    }
}

/// The end of a `cudaChannelFormatKind`.
pub(crate) fn channel_kind(format: DataType) -> &'static str {
    match format {
        _ if format.is_float() => "Float",
        _ if format.is_signed_integer() => "Signed",
        _ => "Unsigned",
    }
}

pub(super) fn driver_format(format: DataType) -> String {
    match format {
        DataType::F16 => "HALF".into(),
        DataType::F32 => "FLOAT".into(),
        _ => format!("{}_INT{}", channel_kind(format).to_uppercase(), 8 * format.bytes()),
    }
}
