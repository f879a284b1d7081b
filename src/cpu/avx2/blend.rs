//! The linear filter in eight lanes. It equals `cpu::blend`, and hands that the rare lanes it cannot hold.
//!
//! Callers replace every tap that is not live by its live neighbour, so liveness needs no masks here.

use super::VECTORS;
use super::lanes::Lanes;
use crate::cpu::blend::{self, HALF, SINGLE};
use crate::texture::Setup;
use crate::volume::DataType;

const SIGN: i32 = i32::MIN;
const MAGNITUDE: i32 = i32::MAX;
const EXPONENT: i32 = 0x7F80_0000;

/// Blends a run of at most [`VECTORS`]. `sample(i)` gives the raw taps and the three fractions of the i-th.
#[inline(always)]
pub(super) fn blend_run(setup: &Setup, out: &mut [Lanes], sample: impl Fn(usize) -> ([Lanes; 8], [Lanes; 3])) {
    // Choosing the type outside the loop gives each its own tight one.
    macro_rules! run {
        (|$taps:ident, $fractions:ident| $blend:expr) => {
            for (i, out) in out.iter_mut().enumerate() {
                let ($taps, $fractions) = sample(i);
                *out = $blend;
            }
        };
    }
    match setup.format {
        DataType::F32 => blend_single_run(setup, out, sample),
        DataType::F16 => run!(|raw, fractions| {
            let taps = each!(i in 8 => raw[i].widen_half());
            let blended = blend_halves(taps, fractions);
            if may_be_special(&taps) { with_specials(&taps, HALF.nan, blended) } else { blended }
        }),
        _ => run!(|taps, fractions| blend_integers(setup, taps, fractions)),
    }
}

/// Builds an array without `array::from_fn`, which is not always inlined and would then lack AVX2.
macro_rules! each {
    ($i:ident in $count:literal => $value:expr) => {{
        let mut all = [Lanes::from(0); $count];
        for $i in 0..$count {
            all[$i] = $value;
        }
        all
    }};
}

pub(super) use each;

#[inline(always)]
fn layer_weights(a: Lanes, b: Lanes, share: Lanes) -> [Lanes; 4] {
    let right = (a.times_small(share) + 128) >> 8;
    let left = share - right;
    let upper_right = (right.times_small(b) + 128) >> 8;
    let lower_left = (left.times_small(Lanes::from(256) - b) + 128) >> 8;
    [lower_left, right - upper_right, left - lower_left, upper_right]
}

#[inline(always)]
pub(super) fn weights([a, b, c]: [Lanes; 3]) -> [[Lanes; 4]; 2] {
    [layer_weights(a, b, Lanes::from(256) - c), layer_weights(a, b, c)]
}

#[inline(always)]
fn blend_integers(setup: &Setup, taps: [Lanes; 8], fractions: [Lanes; 3]) -> Lanes {
    let weights: [Lanes; 8] = bytemuck::must_cast(weights(fractions));
    let spare_bits = if setup.format.is_signed_integer() { 32 - 8 * setup.format.bytes() as i32 } else { 0 };
    let mut sum = Lanes::from(0);
    for tap in 0..8 {
        sum = sum + (taps[tap] << spare_bits >> spare_bits) * weights[tap];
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
pub(super) fn may_be_special(taps: &[Lanes; 8]) -> bool {
    let pairs = each!(i in 4 => taps[2 * i].float_add(taps[2 * i + 1]));
    let sum = pairs[0].float_add(pairs[1]).float_add(pairs[2].float_add(pairs[3]));
    // As integers, -0 and the tiny negative floats are the least of all.
    ((sum & EXPONENT).equals(EXPONENT) | sum.below(SIGN + (8 << 23))).mask_bits() != 0
}

/// Gives NaN, infinities and the sign of zero their due.
#[inline(always)]
fn with_specials(taps: &[Lanes; 8], nan: u32, blended: Lanes) -> Lanes {
    let (mut special, mut greatest) = (Lanes::from(0), Lanes::from(SIGN));
    for &tap in taps {
        special = special.float_add(tap & (tap & EXPONENT).equals(EXPONENT));
        greatest = greatest.max(tap);
    }
    let finite = blended | greatest.below(SIGN + (1 << 23)) & SIGN;
    special.equals(0).choose(finite, (special & MAGNITUDE).above(EXPONENT).choose(nan as i32, special))
}

/// One z layer's taps, cut to whole multiples of `2^(exponent - kept_bits)`.
pub(super) struct Layer {
    /// Biased, as in an f32.
    pub exponent: Lanes,
    pub largest: Lanes,
    pub cut: [Lanes; 4],
}

impl Layer {
    #[inline(always)]
    pub fn new(taps: &[Lanes], weights: &[Lanes; 4], least_exponent: i32, kept_bits: i32) -> Self {
        let weighted = each!(i in 4 => taps[i].if_positive(weights[i]));
        let magnitudes = each!(i in 4 => weighted[i] & MAGNITUDE);
        let largest = magnitudes[0].max(magnitudes[1]).max(magnitudes[2].max(magnitudes[3]));
        let exponent = (largest >> 23).max(least_exponent + 127);
        let scale = (Lanes::from(254 + kept_bits) - exponent) << 23;
        Self { exponent, largest, cut: each!(i in 4 => weighted[i].float_mul(scale).truncate()) }
    }
}

/// The larger exponent, rounded up to a multiple of 4. Both are biased by 127.
#[inline(always)]
fn top_exponent(lower: Lanes, upper: Lanes) -> Lanes {
    lower.max(upper) | 3
}

#[inline(always)]
fn blend_halves(taps: [Lanes; 8], fractions: [Lanes; 3]) -> Lanes {
    let weights = weights(fractions);
    let layers = [Layer::new(&taps[..4], &weights[0], -14, 14), Layer::new(&taps[4..], &weights[1], -14, 14)];
    let top = top_exponent(layers[0].exponent, layers[1].exponent);
    // In units of 2^(top - 25).
    let mut total = Lanes::from(0);
    for z in 0..2 {
        let products = each!(i in 4 => layers[z].cut[i].times_small(weights[z][i]));
        total = total + ((products[0] + products[1] + products[2] + products[3]) << 3 >> (top - layers[z].exponent));
    }
    // Keep 11 bits, but none below the least subnormal, 2^-24.
    let dropped = ((total.abs().to_float() >> 23) - (127 + 10)).max(Lanes::from(127 + 1) - top).max(0);
    let rounded = (total.abs() + (Lanes::from(1) << dropped >> 1)) >> dropped << dropped;
    rounded.to_float().float_mul((top - 25) << 23) | total & SIGN
}

/// Below 2^-88 a scale factor or the result could leave the range of normal floats.
pub(super) const LEAST_SINGLE_EXPONENT: i32 = -88;

/// One vector's chain of steps is too long for the processor to overlap with the next, so a run takes two passes.
#[inline(always)]
fn blend_single_run(setup: &Setup, out: &mut [Lanes], sample: impl Fn(usize) -> ([Lanes; 8], [Lanes; 3])) {
    let mut pending = [None; VECTORS];
    for (i, (out, pending)) in out.iter_mut().zip(&mut pending).enumerate() {
        let (taps, fractions) = sample(i);
        let is_special = may_be_special(&taps);
        // Where all is missing there is nothing to blend.
        if is_special && with_specials(&taps, SINGLE.nan, Lanes::from(0)).equals(SINGLE.nan as i32).mask_bits() == 0xFF
        {
            *out = Lanes::from(SINGLE.nan as i32);
            continue;
        }
        let (sums, too_small) = LayerSums::of(&taps, fractions);
        if too_small != 0 {
            *out = redo_lanes(setup, taps, fractions, too_small, with_specials(&taps, SINGLE.nan, sums.total()));
        } else if is_special {
            *out = with_specials(&taps, SINGLE.nan, sums.total());
        } else {
            *pending = Some(sums);
        }
    }
    for (out, pending) in out.iter_mut().zip(&pending) {
        if let Some(sums) = pending {
            *out = sums.total();
        }
    }
}

/// Each layer's sum is `above * 2^13 + below`, in units of `2^(exponent - 35)`.
#[derive(Clone, Copy)]
pub(super) struct LayerSums {
    pub above: [Lanes; 2],
    pub below: [Lanes; 2],
    pub exponent: [Lanes; 2],
}

impl LayerSums {
    /// Also gives a bit for each lane that is too small for this path.
    #[inline(always)]
    fn of(taps: &[Lanes; 8], fractions: [Lanes; 3]) -> (Self, i32) {
        let (weights, zeros) = (weights(fractions), [Lanes::from(0); 2]);
        let (mut sums, mut smallest) = (Self { above: zeros, below: zeros, exponent: zeros }, Lanes::from(-1));
        for z in 0..2 {
            let layer = Layer::new(&taps[4 * z..], &weights[z], LEAST_SINGLE_EXPONENT, 27);
            for i in 0..4 {
                sums.above[z] = sums.above[z] + (layer.cut[i] >> 13).times_small(weights[z][i]);
                sums.below[z] = sums.below[z] + (layer.cut[i] & 0x1FFF).times_small(weights[z][i]);
            }
            // Less 1, a largest tap of 0 becomes the greatest unsigned number.
            (sums.exponent[z], smallest) = (layer.exponent, smallest.min_unsigned(layer.largest - 1));
        }
        (sums, smallest.shift_in_zeros(23).below(LEAST_SINGLE_EXPONENT + 127).mask_bits())
    }

    #[inline(always)]
    pub fn total(&self) -> Lanes {
        let top = top_exponent(self.exponent[0], self.exponent[1]);
        // The total has 40 bits, in units of 2^(top - 38), and is held as high * 2^16 + low.
        let (mut high, mut low) = (Lanes::from(0), Lanes::from(0));
        for z in 0..2 {
            // Eight times the layer's sum is above * 2^16 + below, once the carry has moved.
            let (above, below) = (self.above[z] + (self.below[z] >> 13), (self.below[z] & 0x1FFF) << 3);
            let shift = top - self.exponent[z];
            let moved_down = (above << (Lanes::from(16) - shift).max(0)) >> (shift - 16).max(0);
            high = high + (above >> shift);
            low = low + ((moved_down | below.shift_in_zeros(shift)) & 0xFFFF);
        }
        // One addition rounds to 24 bits. A quarter, added only where it cannot survive, sends ties away from zero.
        let nudge = (high & SIGN | 0.25) & high.abs().above(191);
        high.to_float().float_mul_add(65536.0, low.to_float().float_add(nudge)).float_mul((top - 38) << 23)
    }
}

#[cold]
#[inline(never)]
fn redo_lanes(setup: &Setup, taps: [Lanes; 8], fractions: [Lanes; 3], lanes: i32, result: Lanes) -> Lanes {
    let taps: [[u32; 8]; 8] = bytemuck::must_cast(taps);
    let fractions: [[i32; 8]; 3] = bytemuck::must_cast(fractions);
    let mut result: [u32; 8] = bytemuck::must_cast(result);
    for lane in (0..8).filter(|lane| lanes >> lane & 1 == 1) {
        result[lane] = blend::read_linear(setup, taps.map(|tap| tap[lane]), fractions.map(|fraction| fraction[lane]));
    }
    bytemuck::must_cast(result)
}
