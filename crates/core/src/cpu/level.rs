//! From a fetch's LOD or gradients to mipmap levels. Every LOD here is in 256ths of a level.

use super::tables::LOG_CORRECTION;
use crate::texture::{Descriptor, Lookup, Request, TextureKind};
use crate::volume::{Axis, Coordinate, Size};

/// Which levels a fetch reads, and the steps on the way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LevelChoice {
    /// From the call alone. One that has neither a LOD nor gradients asks for level -32.
    pub asked: i32,
    /// With the bias.
    pub biased: i32,
    /// Within the descriptor's two clamps.
    pub clamped: i32,
    /// Within the levels that exist.
    pub existing: i32,
    /// After the mipmap filter, so a whole level under the point filter.
    pub position: i32,
}

impl LevelChoice {
    pub fn new(descriptor: &Descriptor, request: &Request) -> Self {
        let asked = match request.lookup {
            Lookup::Lod(lod) => (lod.clamp(-99.0, 99.0) * 256.0) as i32,
            Lookup::Grad(dx, dy) => gradient_lod(descriptor, request.at, [dx, dy]),
            _ => -32 * 256,
        };
        // `min` passes over NaN, which thus counts as 15.
        let field = |value: f32, least: f32| (256.0 * value.min(15.0).max(least)) as i32;
        let biased = asked + field(descriptor.lod_bias, -15.0);
        let clamped = biased.min(field(descriptor.lod_range[1], 0.0)).max(field(descriptor.lod_range[0], 0.0));
        let last = if matches!(request.lookup, Lookup::Gather(_)) { 0 } else { descriptor.levels as i32 - 1 };
        let existing = clamped.min(256 * last);
        let position = if descriptor.blends_levels() { existing } else { (existing + 128) & !255 };
        Self { asked, biased, clamped, existing, position }
    }

    /// The finer level and the coarser, each with its share of 256. The coarser's may be 0.
    pub fn shares(&self) -> [(usize, i32); 2] {
        let (finer, fraction) = ((self.position >> 8) as usize, self.position & 255);
        [(finer, 256 - fraction), (finer + 1, fraction)]
    }
}

/// NaN and subnormals count as 0.
pub(super) fn flushed(value: f32) -> f64 {
    if value.is_nan() || value.is_subnormal() { 0.0 } else { f64::from(value) }
}

/// The power of two at or below a magnitude, or 0.
fn leading_bit(value: f64) -> f64 {
    f64::from_bits(value.to_bits() & 0x7FF << 52)
}

/// Toward zero, to the 10 significant bits that every value here has.
fn cut(value: f64) -> f64 {
    f64::from_bits(value.to_bits() & !0 << 43)
}

/// Those bits as a whole number, from 512 to 1023.
fn mantissa(value: f64) -> u64 {
    value.to_bits() >> 43 & 511 | 512
}

/// The hardware's `value * factor / divisor`, which adds `nudge` last places to the product.
fn scaled(value: f64, factor: f64, nudge: f64, divisor: f64) -> f64 {
    cut((value * factor + nudge * leading_bit(value) / 512.0) / divisor)
}

/// The sum of two terms that are first cut to `bits` places below the larger one's leading bit.
fn aligned_sum(a: f64, b: f64, bits: u32) -> f64 {
    let unit = leading_bit(a.abs().max(b.abs())) / f64::from(1 << bits);
    if unit == 0.0 { 0.0 } else { ((a / unit).trunc() + (b / unit).trunc()) * unit }
}

/// `tex3DGrad` adds the gradient to the coordinate and takes it off again, so a small one vanishes far from the origin.
fn as_seen_in_3d(at: f32, gradient: f32) -> f64 {
    if f64::from(at.abs()) >= 2f64.powi(97) {
        return f64::INFINITY;
    }
    let difference = aligned_sum(flushed(at + gradient).clamp(-1e39, 1e39), -flushed(at), 24);
    if difference.abs() < f64::from(f32::MIN_POSITIVE) { 0.0 } else { difference }
}

/// The multiplier leaves out the low bits of each partial product.
fn in_texels(gradient: f64, length: usize) -> f64 {
    let (gradient, length) = (gradient.clamp(-1e30, 1e30), length as f64);
    let partial = |bit: u64| (mantissa(length) >> bit & 1) * (mantissa(gradient) << bit >> 6);
    let product = 7 + (0..10).map(partial).sum::<u64>();
    cut(product as f64 * leading_bit(gradient) * leading_bit(length) / 4096.0).copysign(gradient)
}

fn magnitudes(vector: [f64; 3]) -> [f64; 3] {
    let mut sorted = vector.map(f64::abs);
    sorted.sort_by(|a, b| b.total_cmp(a));
    sorted
}

fn gradient_lod(descriptor: &Descriptor, at: Coordinate, gradients: [Coordinate; 2]) -> i32 {
    let (kind, size): (_, Size) = (descriptor.kind, descriptor.size);
    let [dx, dy] = gradients.map(|gradient| {
        Axis::ALL.map(|axis| match kind {
            TextureKind::ThreeD => in_texels(as_seen_in_3d(at[axis], gradient[axis]), size[axis]),
            _ if (axis as usize) < kind.coordinates() => in_texels(flushed(gradient[axis]), size[axis]),
            _ => 0.0,
        })
    });
    let sides = [dx, dy].map(|side| {
        let [p, q, r] = magnitudes(side);
        cut(p + cut(scaled(q, 11.0, 4.0, 32.0) + r / 4.0))
    });
    let diagonals = [1.0, -1.0].map(|sign| {
        let [p, q, r] = magnitudes([0, 1, 2].map(|axis| cut(aligned_sum(dx[axis], sign * dy[axis], 10))));
        cut(scaled(p, 11.0, 4.0, 16.0) + cut(scaled(q, 121.0, 32.0, 512.0) + scaled(r, 11.0, 4.0, 64.0)))
    });
    let longest = sides.into_iter().chain(diagonals).fold(2f64.powi(-40), f64::max).to_bits();
    let (exponent, fraction) = ((longest >> 52) as i32 - 1023, (longest >> 44 & 255) as usize);
    256 * exponent + fraction as i32 + i32::from(LOG_CORRECTION[fraction])
}
