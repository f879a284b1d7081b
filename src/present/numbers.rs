//! Numbers as text.

use crate::inspect::HostTexel;
use crate::texture::CopyLayout;
use crate::volume::{DataType, TexelIndex, with_type};

fn is_plain(value: f64) -> bool {
    value == 0.0 || !value.is_finite() || (1e-5..1e10).contains(&value.abs())
}

/// The shortest text that reads back as the same value of its type.
pub(crate) fn exact(value: f64, dtype: DataType) -> String {
    match dtype {
        DataType::F16 | DataType::F32 if is_plain(value) => (value as f32).to_string(),
        DataType::F16 | DataType::F32 => format!("{:e}", value as f32),
        _ if is_plain(value) || !dtype.is_float() => value.to_string(),
        _ => format!("{value:e}"),
    }
}

pub(crate) fn single(value: f32) -> String {
    exact(value.into(), DataType::F32)
}

/// At most `digits` significant digits, without trailing zeros.
pub(crate) fn rounded(value: f64, digits: usize) -> String {
    exact(format!("{value:.*e}", digits - 1).parse().unwrap_or(value), DataType::F64)
}

/// A computed value: exactly if it is an f32, and otherwise with enough digits to tell it from its f32 neighbours.
pub(crate) fn computed(value: f64) -> String {
    match value {
        _ if value.fract() == 0.0 && value.abs() < 1e15 => value.to_string(),
        _ if f64::from(value as f32) == value => single(value as f32),
        _ => rounded(value, 10),
    }
}

/// Stored values, with every digit of a 64-bit integer.
pub(crate) fn stored(host: &HostTexel) -> Vec<String> {
    let text = |(bytes, &value): (&[u8], &f64)| match host.dtype {
        dtype if dtype.is_float() => exact(value, dtype),
        dtype => with_type!(dtype, T => bytemuck::pod_read_unaligned::<T>(bytes).to_string()),
    };
    host.bytes.chunks_exact(host.dtype.bytes()).zip(&host.stored).map(text).collect()
}

pub(crate) fn bits(bits: u32) -> String {
    format!("0x{bits:08X}")
}

pub(crate) fn index(index: TexelIndex) -> String {
    format!("({}, {}, {})", index.x, index.y, index.z)
}

/// The element of the host array that a texel was copied from, as C spells it.
pub(crate) fn c_element(layout: &CopyLayout, index: TexelIndex) -> Option<String> {
    layout.c_index(index).map(|[i, j, k]| format!("a[{i}][{j}][{k}]"))
}

pub(crate) fn list<T: Copy>(values: &[T], text: impl Fn(T) -> String) -> String {
    values.iter().map(|&value| text(value)).collect::<Vec<_>>().join(", ")
}

pub(crate) fn byte_size(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(5);
    let amount = bytes as f64 / (1u64 << (10 * power)) as f64;
    format!(
        "{} {}",
        rounded(amount, if amount < 1000.0 { 3 } else { 4 }),
        ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB"][power as usize]
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_short_and_read_back() {
        assert_eq!([single(0.1), single(1e-40), single(18.902_344), single(-0.0)], ["0.1", "1e-40", "18.902344", "-0"]);
        assert_eq!(
            [computed(1.0 / 3.0), computed(4294967295.0), computed(f64::NAN)],
            ["0.3333333333", "4294967295", "NaN"]
        );
        assert_eq!([byte_size(1023), byte_size(1536), byte_size(4 << 30)], ["1023 bytes", "1.5 KiB", "4 GiB"]);
    }
}
