//! The linear filter in lanes. It equals `cpu::blend`.
//!
//! Except for f32, callers replace every tap that is not live by its live neighbour, so liveness needs no masks here.

use bytemuck::Zeroable;

use super::{Lanes, VECTORS, single};
use crate::cpu::blend::HALF;
use crate::texture::{ReadMode, Setup};
use crate::volume::DataType;

pub(super) const SIGN: i32 = i32::MIN;
const MAGNITUDE: i32 = i32::MAX;
pub(super) const EXPONENT: i32 = 0x7F80_0000;

/// Samples on their way through the filter.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Run {
    /// Raw texels.
    pub taps: [[Lanes; 8]; VECTORS],
    pub fractions: [[Lanes; 3]; VECTORS],
    pub partials: [single::Partial; VECTORS],
    pub results: [Lanes; VECTORS],
}

/// Blends the first `count` vectors of a run. It leaves the memory idle, so `meanwhile(i)` is the place to prefetch.
#[inline(always)]
pub(super) fn blend_run(setup: &Setup, run: &mut Run, count: usize, meanwhile: impl Fn(usize)) {
    // Choosing the type outside the loop gives each its own tight one.
    macro_rules! run {
        (|$taps:ident, $fractions:ident| $blend:expr) => {
            for i in 0..count {
                meanwhile(i);
                let ($taps, $fractions) = (run.taps[i], run.fractions[i]);
                run.results[i] = $blend;
            }
        };
    }
    match setup.format {
        DataType::F32 => single::blend_run(setup, run, count, meanwhile),
        DataType::F16 => run!(|raw, fractions| {
            let taps = each!(i in 8 => raw[i].widen_half());
            let blended = blend_halves(taps, weights(fractions));
            if may_be_special(&taps) { with_specials(&taps, HALF.nan, blended) } else { blended }
        }),
        _ => run!(|taps, fractions| blend_integers(setup, taps, weights(fractions))),
    }
}

/// One vector whose two layers are levels, each with its own fractions. `share` is the coarser's, and `T` a raw texel of
/// 8 or 16 bits.
#[inline(always)]
pub(super) fn blend_flat<T, const LEVELS: usize>(
    setup: &Setup,
    taps: [Lanes; 8],
    [[a, b], [next_a, next_b]]: [[Lanes; 2]; 2],
    share: Lanes,
) -> Lanes {
    let coarser = if LEVELS == 1 { [Lanes::from(0); 4] } else { layer_weights(next_a, next_b, share) };
    let weights = [layer_weights(a, b, Lanes::from(256) - share), coarser];
    if size_of::<T>() == 1 || setup.format != DataType::F16 {
        return blend_integers(setup, taps, weights);
    }
    let taps = each!(i in 8 => taps[i].widen_half());
    let blended = blend_halves(taps, weights);
    if may_be_special(&taps) { with_specials(&taps, HALF.nan, blended) } else { blended }
}

#[inline(always)]
pub(super) fn layer_weights(a: Lanes, b: Lanes, share: Lanes) -> [Lanes; 4] {
    let right = (a.dot_halves(share) + 128) >> 8;
    let left = share - right;
    let upper_right = (right.dot_halves(b) + 128) >> 8;
    let lower_left = (left.dot_halves(Lanes::from(256) - b) + 128) >> 8;
    [lower_left, right - upper_right, left - lower_left, upper_right]
}

#[inline(always)]
fn weights([a, b, c]: [Lanes; 3]) -> [[Lanes; 4]; 2] {
    [layer_weights(a, b, Lanes::from(256) - c), layer_weights(a, b, c)]
}

#[inline(always)]
fn blend_integers(setup: &Setup, taps: [Lanes; 8], weights: [[Lanes; 4]; 2]) -> Lanes {
    let weights: [Lanes; 8] = bytemuck::must_cast(weights);
    let spare_bits = if setup.format.is_signed_integer() { 32 - 8 * setup.format.bytes() as i32 } else { 0 };
    let mut sum = Lanes::from(0);
    for tap in 0..8 {
        sum = sum + (taps[tap] << spare_bits >> spare_bits) * weights[tap];
    }
    if setup.sampler.read == ReadMode::Element {
        return (sum + 128) >> 8;
    }
    let rounded = match setup.format {
        DataType::U8 => ((sum << 8) + sum + 128) >> 8,
        DataType::I8 => sum + (((sum >> 4) + (sum >> 12) + 4) >> 3),
        _ => (sum + 128) >> 8,
    };
    rounded.to_float().float_div(setup.blend_scale() as f32).float_clamp(-1.0, f32::MAX)
}

/// Whether any lane might be NaN, infinite or a negative zero. One sum tells, and is quicker than looking at each tap.
#[inline(always)]
fn may_be_special(taps: &[Lanes; 8]) -> bool {
    let pairs = each!(i in 4 => taps[2 * i].float_add(taps[2 * i + 1]));
    let sum = pairs[0].float_add(pairs[1]).float_add(pairs[2].float_add(pairs[3]));
    // As integers, -0 and the tiny negative floats are the least of all.
    ((sum & EXPONENT).equals(EXPONENT) | sum.below(SIGN + (8 << 23))).mask_bits() != 0
}

/// Gives NaN, infinities and the sign of zero their due.
#[inline(always)]
pub(super) fn with_specials(taps: &[Lanes; 8], nan: u32, blended: Lanes) -> Lanes {
    let (mut special, mut greatest) = (Lanes::from(0), Lanes::from(SIGN));
    for &tap in taps {
        special = special.float_add(tap & (tap & EXPONENT).equals(EXPONENT));
        greatest = greatest.max(tap);
    }
    let finite = blended | greatest.below(SIGN + (1 << 23)) & SIGN;
    special.equals(0).choose(finite, (special & MAGNITUDE).above(EXPONENT).choose(nan as i32, special))
}

/// One z layer of f16 taps: the largest biased exponent, and the sum in units of `2^(exponent - 22)`.
#[inline(always)]
fn sum_halves(taps: &[Lanes], weights: &[Lanes; 4]) -> [Lanes; 2] {
    let weighted = each!(i in 4 => taps[i].if_positive(weights[i]));
    let magnitudes = each!(i in 4 => weighted[i] & MAGNITUDE);
    let exponent = (magnitudes[0].max(magnitudes[1]).max(magnitudes[2].max(magnitudes[3])) >> 23).max(127 - 14);
    let scale = (Lanes::from(254 + 14) - exponent) << 23;
    let products = each!(i in 4 => weighted[i].float_mul(scale).truncate().dot_halves(weights[i]));
    [exponent, products[0] + products[1] + products[2] + products[3]]
}

/// The larger exponent, rounded up to a multiple of 4. Both are biased by 127.
#[inline(always)]
pub(super) fn top_exponent(lower: Lanes, upper: Lanes) -> Lanes {
    lower.max(upper) | 3
}

#[inline(always)]
fn blend_halves(taps: [Lanes; 8], weights: [[Lanes; 4]; 2]) -> Lanes {
    let layers = [sum_halves(&taps[..4], &weights[0]), sum_halves(&taps[4..], &weights[1])];
    let top = top_exponent(layers[0][0], layers[1][0]);
    // In units of 2^(top - 25).
    let mut total = Lanes::from(0);
    for [exponent, sum] in layers {
        total = total + (sum << 3 >> (top - exponent));
    }
    // Keep 11 bits, but none below the least subnormal, 2^-24.
    let dropped = ((total.abs().to_float() >> 23) - (127 + 10)).max(Lanes::from(127 + 1) - top).max(0);
    let rounded = (total.abs() + (Lanes::from(1) << dropped >> 1)) >> dropped << dropped;
    rounded.to_float().float_mul((top - 25) << 23) | total & SIGN
}

/// It equals `cpu::srgb::blend` in the lanes that are `curved`, and blends plain bytes in the others.
#[inline(always)]
pub(super) fn blend_srgb<const LEVELS: usize>(
    codes: [Lanes; 8],
    fractions: [[Lanes; 2]; 2],
    share: Lanes,
    curved: Lanes,
    table: &[i32; 256],
) -> Lanes {
    let taps = each!(tap in 8 => if tap < 4 * LEVELS { curved.choose(codes[tap].look_up(table), codes[tap]) } else { codes[tap] });
    let (mut sums, mut most_lost) = ([Lanes::from(0); 2], Lanes::from(0));
    for level in 0..LEVELS {
        let weights = layer_weights(fractions[level][0], fractions[level][1], [Lanes::from(256) - share, share][level]);
        let counted = each!(i in 4 => taps[4 * level + i].if_positive(weights[i]));
        let lost = counted[0].max(counted[1]).max(counted[2].max(counted[3])) >> 16;
        for i in 0..4 {
            sums[level] = sums[level] + (counted[i] & Lanes::from(-1) << lost).dot_halves(weights[i]);
        }
        most_lost = most_lost.max(lost);
    }
    let kept = most_lost.above(3).choose(!15, !0);
    let total = (sums[0] & kept) + (sums[1] & kept);
    // The total fits an f32, so rounding its mantissa to 11 bits is an addition and a mask.
    let linear = ((total.to_float() + (1 << 12)) & !0x1FFF).float_mul(1.0 / (1 << 22) as f32);
    curved.choose(linear, (((total << 8) + total + 128) >> 8).to_float().float_div(65535.0))
}
