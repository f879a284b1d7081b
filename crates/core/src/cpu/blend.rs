//! From eight texels of each level to a result. Taps are numbered with x fastest: bit 0 is x, bit 1 is y and bit 2 is z.
//!
//! A *raw* texel is its bits, zero-extended to 32.

use half::f16;

use crate::texture::{ReadMode, Setup};
use crate::volume::DataType;

/// One channel of a tap.
#[derive(Clone, Copy, Default)]
pub(super) struct Weighed {
    pub raw: u32,
    pub weight: i32,
    pub is_live: bool,
}

/// A texel's bytes as raw channels. Those that it lacks are 0.
#[inline]
pub fn raw_channels(texel: &[u8], format: DataType) -> [u32; 4] {
    std::array::from_fn(|channel| match format.bytes() {
        1 => texel.get(channel).map_or(0, |&byte| byte.into()),
        2 => texel.as_chunks().0.get(channel).map_or(0, |&bytes| u16::from_ne_bytes(bytes).into()),
        _ => texel.as_chunks().0.get(channel).map_or(0, |&bytes| u32::from_ne_bytes(bytes)),
    })
}

/// Whole 256ths that sum to the level's share. The axes are not treated alike, so transposing a volume changes its values.
pub(super) fn weights(share: i32, [a, b, c]: [i32; 3]) -> [i32; 8] {
    let layer = |share: i32| {
        let right = (a * share + 128) >> 8;
        let left = share - right;
        let upper_right = (right * b + 128) >> 8;
        let lower_left = (left * (256 - b) + 128) >> 8;
        [lower_left, right - upper_right, left - lower_left, upper_right]
    };
    let lower = (share * (256 - c) + 128) >> 8;
    bytemuck::must_cast([layer(lower), layer(share - lower)])
}

/// A tap counts unless it is the upper one on an axis whose fraction is 0. Its weight may still be 0.
pub(super) fn is_live(tap: usize, fractions: [i32; 3]) -> bool {
    (0..3).all(|axis| tap >> axis & 1 == 0 || fractions[axis] != 0)
}

/// The number that a raw texel holds.
pub fn texel_value(format: DataType, raw: u32) -> f64 {
    match format {
        DataType::F32 => f64::from(f32::from_bits(raw)),
        DataType::F16 => f16::from_bits(raw as u16).to_f64(),
        DataType::U32 => f64::from(raw),
        _ => f64::from(extend(format, raw)),
    }
}

#[inline]
fn extend(format: DataType, raw: u32) -> i32 {
    match format {
        DataType::I8 => i32::from(raw as i8),
        DataType::I16 => i32::from(raw as i16),
        _ => raw as i32,
    }
}

/// What the point filter returns.
#[inline]
pub fn read_point(setup: &Setup, raw: u32) -> u32 {
    match (setup.format, setup.sampler.read) {
        (format, ReadMode::NormalizedFloat) => normalize(extend(format, raw), setup.full_scale()),
        // The hardware widens a NaN without making it quiet.
        (DataType::F16, _) if raw & 0x7C00 == 0x7C00 => (raw & 0x8000) << 16 | 0x7F80_0000 | (raw & 0x3FF) << 13,
        (DataType::F16, _) => f16::from_bits(raw as u16).to_f32().to_bits(),
        (format, _) => extend(format, raw) as u32,
    }
}

#[inline]
fn normalize(value: i32, full_scale: i32) -> u32 {
    (value as f32 / full_scale as f32).max(-1.0).to_bits()
}

/// What the filter returns. `taps` has eight for each level.
pub(super) fn blend(setup: &Setup, taps: &[Weighed]) -> u32 {
    let format = match setup.format {
        DataType::F32 => return blend_floats(&SINGLE, taps),
        DataType::F16 => return blend_floats(&HALF, taps),
        format => format,
    };
    let value = |raw: u32| if format == DataType::U32 { i64::from(raw) } else { extend(format, raw).into() };
    let sum: i64 = taps.iter().map(|tap| value(tap.raw) * i64::from(tap.weight)).sum();
    let rounded = match (format, setup.sampler.read) {
        (DataType::U32 | DataType::I32, _) => sum >> 8,
        (DataType::U8, ReadMode::NormalizedFloat) => (sum * 257 + 128) >> 8,
        (DataType::I8, ReadMode::NormalizedFloat) => sum + (((sum >> 4) + (sum >> 12) + 4) >> 3),
        _ => (sum + 128) >> 8,
    };
    match setup.sampler.read {
        ReadMode::Element => rounded as u32,
        ReadMode::NormalizedFloat => normalize(rounded as i32, setup.blend_scale()),
    }
}

pub struct FloatFormat {
    dtype: DataType,
    precision: i32,
    least_exponent: i32,
    flushes_subnormals: bool,
    pub nan: u32,
}

pub const SINGLE: FloatFormat = FloatFormat {
    dtype: DataType::F32,
    precision: 24,
    least_exponent: -126,
    flushes_subnormals: true,
    nan: 0x7FFF_FFFF,
};
pub const HALF: FloatFormat = FloatFormat {
    dtype: DataType::F16,
    precision: 11,
    least_exponent: -14,
    flushes_subnormals: false,
    nan: 0x7FFF_E000,
};

impl FloatFormat {
    fn exponent(&self, value: f64) -> i32 {
        ((value.abs().to_bits() >> 52) as i32 - 1023).max(self.least_exponent)
    }

    fn flush(&self, value: f64) -> f64 {
        let is_flushed = self.flushes_subnormals && value.abs() < power_of_two(self.least_exponent);
        if is_flushed { 0f64.copysign(value) } else { value }
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// Rounds to a multiple of `2^exponent`.
fn quantize(value: f64, exponent: i32, round: fn(f64) -> f64) -> f64 {
    round(value * power_of_two(-exponent)) * power_of_two(exponent)
}

/// No step here needs more than 40 bits, so f64 holds each exactly, and only `quantize` rounds.
fn blend_floats(format: &FloatFormat, taps: &[Weighed]) -> u32 {
    // A tap that is not live stands in as -0, which changes neither a sum nor the sign of a zero.
    let mut values = [-0.0; 16];
    for (value, tap) in values.iter_mut().zip(taps).filter(|(_, tap)| tap.is_live) {
        *value = format.flush(texel_value(format.dtype, tap.raw));
    }
    let plain_sum: f64 = values.iter().sum();
    if !plain_sum.is_finite() {
        return if plain_sum.is_nan() { format.nan } else { (plain_sum as f32).to_bits() };
    }

    let (mut total, mut largest) = (0.0, format.least_exponent);
    for first in (0..taps.len()).step_by(8) {
        let [lower, upper] = [first, first + 4].map(|first| {
            let weighted = (first..first + 4).filter(|&tap| taps[tap].weight != 0);
            let exponent =
                weighted.clone().map(|tap| format.exponent(values[tap])).fold(format.least_exponent, i32::max);
            largest = largest.max(exponent);
            let cut = |tap: usize| quantize(values[tap], exponent - format.precision - 3, f64::trunc);
            weighted.map(|tap| cut(tap) * f64::from(taps[tap].weight) / 256.0).sum::<f64>()
        });
        let unit = ((largest + 3) & !3) - format.precision - 14;
        total = [total, lower, upper].into_iter().map(|sum| quantize(sum, unit, f64::floor)).sum();
    }
    if total == 0.0 {
        let all_negative_zero = values.iter().all(|value| *value == 0.0 && value.is_sign_negative());
        return u32::from(all_negative_zero) << 31;
    }
    let rounded = quantize(total, format.exponent(total) - format.precision + 1, f64::round);
    (format.flush(rounded) as f32).to_bits()
}

/// The raw texel that one channel of the border colour becomes before filtering.
pub fn border_texel(setup: &Setup, channel: usize) -> u32 {
    let colour = setup.sampler.border[channel];
    let mask = u32::MAX >> (32 - 8 * setup.format.bytes());
    match (setup.format, setup.sampler.read) {
        (DataType::F16, _) if colour.is_nan() => {
            colour.to_bits() >> 16 & 0x8000 | 0x7C00 | (colour.to_bits() >> 13 & 0x3FF).max(1)
        }
        (DataType::F16, _) => {
            let nearest = f16::from_f32(colour);
            u32::from(nearest.to_bits()) - u32::from(nearest.to_f32().abs() > colour.abs())
        }
        // Integers take the float's bit pattern, not its value.
        (_, ReadMode::Element) => colour.to_bits() & mask,
        (format, ReadMode::NormalizedFloat) => {
            let least = if format.is_signed_integer() { -1.0 } else { 0.0 };
            let (full, steps) = (i64::from(setup.full_scale()), 16 * (i64::from(setup.full_scale()) + 1));
            let fixed = (f64::from(colour).clamp(least, 1.0) * steps as f64) as i64;
            (fixed.signum() * ((fixed.abs() * full + steps / 2 - 1) / steps)) as u32 & mask
        }
    }
}
