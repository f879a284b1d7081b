//! The linear filter on f32 texels, whose sums outgrow 32 bits. It hands `cpu::blend` the rare lanes that it cannot hold.
//!
//! A layer's taps are paired across its diagonals, each pair in the two halves of a lane, since the hardware rounds its
//! weights that way.

use bytemuck::Zeroable;

use super::blend::{EXPONENT, Run, SIGN, top_exponent, with_specials};
use super::{LANES, Lanes, VECTORS};
use crate::cpu::blend::{self, SINGLE, Weighed};
use crate::texture::Setup;

/// Biased. Below 2^-88 a scale factor or the result could leave the range of normal floats.
const LEAST_EXPONENT: i32 = 127 - 88;
const EXPONENTS: i32 = EXPONENT | EXPONENT >> 16;
const DIAGONALS: [[usize; 2]; 2] = [[0, 3], [2, 1]];

/// Each layer's weights, by diagonal.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Weights([[Lanes; 2]; 2]);

impl Weights {
    #[inline(always)]
    pub fn new([a, b, c]: [Lanes; 3]) -> Self {
        // These are in 32768ths. One short of the whole gives the same products, and fits.
        let across = a << 7 | a << 23;
        let down = (Lanes::from(32768) - (b << 7)).min(32767) | b << 23;
        let upper = c | c << 16;
        let shares = [Lanes::from(0x0100_0100) - upper, upper];
        let mut layers = [[Lanes::from(0); 2]; 2];
        for z in 0..2 {
            let right = shares[z].scale_halves(across);
            let sides = (shares[z] - right).with_high_half(right);
            let rounded = sides.scale_halves(down);
            layers[z] = [rounded, sides - rounded];
        }
        Self(layers)
    }

    /// Whether some tap that is live has a weight that has rounded to 0.
    #[inline(always)]
    pub fn lose_a_tap(&self, a: Lanes, b: i32, c: i32) -> bool {
        let mut lost = Lanes::from(0);
        for z in 0..1 + usize::from(c != 0) {
            let [first, second] = each!(diagonal in 2 => self.0[z][diagonal].equals_halves(0));
            lost = lost | if b == 0 { first.with_high_half(second) } else { first | second };
        }
        (lost << 16 | lost.unless(a.equals(0))).mask_bits() != 0
    }

    #[inline(always)]
    pub fn blend(&self, layers: [&Layer; 2]) -> Lanes {
        total(&[layers[0].sum(self.0[0]), layers[1].sum(self.0[1])])
    }
}

/// Four taps, cut to whole multiples of `2^(exponent - 27)` and split at bit 13, by diagonal.
#[derive(Clone, Copy)]
pub(super) struct Layer {
    above: [Lanes; 2],
    below: [Lanes; 2],
    /// Biased, as in an f32.
    exponent: Lanes,
}

/// The largest biased exponent among a layer's taps that have weight, and a sign bit where a tap is NaN or infinite.
#[inline(always)]
fn survey(taps: &[Lanes], weights: [Lanes; 2]) -> [Lanes; 2] {
    let exponents = each!(i in 2 => (taps[DIAGONALS[i][0]] >> 16).with_high_half(taps[DIAGONALS[i][1]]) & EXPONENTS);
    let weighted = exponents[0].if_positive_halves(weights[0]).max_halves(exponents[1].if_positive_halves(weights[1]));
    // Only the greatest exponent carries into the top bit.
    let carried = exponents[0].max_halves(exponents[1]) + 0x0080_0080;
    [weighted.max_halves(weighted << 16) >> 23, carried | carried << 16]
}

/// A sign bit where a layer is too small for this path. One of zeros and subnormals is not.
#[inline(always)]
fn too_small(largest: Lanes) -> Lanes {
    (largest - LEAST_EXPONENT).if_positive(largest)
}

/// A mask of the zeros and subnormals that have a sign. As integers, they are the least of all.
#[inline(always)]
fn negative_zeros(tap: Lanes) -> Lanes {
    tap.below(SIGN + (1 << 23))
}

impl Layer {
    #[inline(always)]
    fn new(taps: &[Lanes], largest: Lanes) -> Self {
        let exponent = largest.max(LEAST_EXPONENT);
        let scale = (Lanes::from(254 + 27) - exponent) << 23;
        let cut = each!(tap in 4 => taps[tap].float_mul(scale).truncate());
        let above = each!(i in 2 => (cut[DIAGONALS[i][0]] >> 13).with_high_half(cut[DIAGONALS[i][1]] << 3));
        let below = each!(i in 2 => cut[DIAGONALS[i][0]].with_high_half(cut[DIAGONALS[i][1]] << 16) & 0x1FFF_1FFF);
        Self { above, below, exponent }
    }

    /// A layer's cut depends on its weights only through which of them are 0, so an enlargement can share one among the
    /// samples that lose no tap. `None` if some lane needs more than a sum.
    #[inline(always)]
    pub fn shared(taps: [Lanes; 4]) -> Option<Self> {
        let [largest, not_finite] = survey(&taps, [Lanes::from(0x0001_0001); 2]);
        let doubts = not_finite | too_small(largest) | negative_zeros(taps[0]);
        if doubts.mask_bits() == 0 { Some(Self::new(&taps, largest)) } else { None }
    }

    #[inline(always)]
    fn sum(&self, weights: [Lanes; 2]) -> Sum {
        Sum {
            above: self.above[0].dot_halves(weights[0]) + self.above[1].dot_halves(weights[1]),
            below: self.below[0].dot_halves(weights[0]) + self.below[1].dot_halves(weights[1]),
            exponent: self.exponent,
        }
    }
}

/// A layer's sum is `above * 2^13 + below`, in units of `2^(exponent - 35)`.
#[derive(Clone, Copy, Zeroable)]
struct Sum {
    above: Lanes,
    below: Lanes,
    exponent: Lanes,
}

#[inline(always)]
fn total(sums: &[Sum; 2]) -> Lanes {
    let top = top_exponent(sums[0].exponent, sums[1].exponent);
    // The total has 40 bits, in units of 2^(top - 38), and is held as high * 2^16 + low.
    let (mut high, mut low) = (Lanes::from(0), Lanes::from(0));
    for sum in sums {
        // Eight times the layer's sum is above * 2^16 + below, once the carry has moved.
        let (above, below) = (sum.above + (sum.below >> 13), (sum.below & 0x1FFF) << 3);
        let shift = top - sum.exponent;
        let within_half = shift.min(16);
        let moved_down = (above << (Lanes::from(16) - within_half)) >> (shift - within_half);
        high = high + (above >> shift);
        low = low + ((moved_down | below.shift_in_zeros(shift)) & 0xFFFF);
    }
    // One addition rounds to 24 bits. A quarter, added only where it cannot survive, sends ties away from zero.
    let nudge = (high & SIGN | 0.25) & high.abs().above(191);
    high.to_float().float_mul_add(65536.0, low.to_float().float_add(nudge)).float_mul((top - 38) << 23)
}

/// What each vector of a run needs between passes.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Partial {
    weights: Weights,
    largest: [Lanes; 2],
    /// A sign bit where the sum is not the whole answer.
    doubts: Lanes,
    sums: [Sum; 2],
}

/// As [`super::blend::blend_run`], but a tap that is not live may hold anything.
///
/// One vector's chain of steps is too long for the processor to overlap with the next, so a run takes short passes.
#[inline(always)]
pub(super) fn blend_run(setup: &Setup, run: &mut Run, count: usize, meanwhile: impl Fn(usize)) {
    let Run { taps, fractions, partials, results } = run;
    let count = count.min(VECTORS);
    for i in 0..count {
        let (partial, weights) = (&mut partials[i], Weights::new(fractions[i]));
        let (lower, upper) = (survey(&taps[i][..4], weights.0[0]), survey(&taps[i][4..], weights.0[1]));
        (partial.weights, partial.largest) = (weights, [lower[0], upper[0]]);
        partial.doubts = lower[1] | upper[1] | too_small(lower[0]) | too_small(upper[0]) | negative_zeros(taps[i][0]);
    }
    for i in 0..count {
        meanwhile(i);
        let Partial { weights, largest, sums, .. } = &mut partials[i];
        for z in 0..2 {
            sums[z] = Layer::new(&taps[i][4 * z..], largest[z]).sum(weights.0[z]);
        }
    }
    let mut doubts = Lanes::from(0);
    for i in 0..count {
        (results[i], doubts) = (total(&partials[i].sums), doubts | partials[i].doubts);
    }
    if doubts.mask_bits() == 0 {
        return;
    }
    for i in 0..count {
        if partials[i].doubts.mask_bits() != 0 {
            results[i] = with_specials(&live_taps(taps[i], fractions[i]), SINGLE.nan, results[i]);
            let lanes = (too_small(partials[i].largest[0]) | too_small(partials[i].largest[1])).mask_bits();
            if lanes != 0 {
                results[i] =
                    redo_lanes(setup, live_taps(taps[i], fractions[i]), partials[i].weights, lanes, results[i]);
            }
        }
    }
}

/// Replaces each tap that is not live by its live neighbour.
#[inline(always)]
fn live_taps(mut taps: [Lanes; 8], fractions: [Lanes; 3]) -> [Lanes; 8] {
    for axis in 0..3 {
        let is_on_centre = fractions[axis].equals(0);
        taps = each!(tap in 8 => is_on_centre.choose(taps[tap & !(1 << axis)], taps[tap]));
    }
    taps
}

/// As [`blend_run`], where the two layers are levels with fractions of their own, and `share` is the coarser's. Every tap
/// is live, or a copy of one that is.
#[inline(always)]
pub(super) fn blend_levels<const LEVELS: usize>(
    setup: &Setup,
    (taps, fractions, share): (impl Fn(usize) -> [Lanes; 8], impl Fn(usize) -> [[Lanes; 2]; 2], Lanes),
    partials: &mut [Partial],
    results: &mut [Lanes],
    meanwhile: impl Fn(usize),
) {
    for (i, partial) in partials.iter_mut().enumerate() {
        let (taps, [[a, b], [next_a, next_b]]) = (taps(i), fractions(i));
        let weights = Weights([Weights::new([a, b, share]).0[0], Weights::new([next_a, next_b, share]).0[1]]);
        let mut doubts = negative_zeros(taps[0]);
        for level in 0..LEVELS {
            let [largest, not_finite] = survey(&taps[4 * level..], weights.0[level]);
            (partial.weights.0[level], partial.largest[level]) = (weights.0[level], largest);
            doubts = doubts | not_finite | too_small(largest);
        }
        partial.doubts = doubts;
    }
    for (i, Partial { weights, largest, sums, .. }) in partials.iter_mut().enumerate() {
        meanwhile(i);
        let taps = taps(i);
        for level in 0..LEVELS {
            sums[level] = Layer::new(&taps[4 * level..], largest[level]).sum(weights.0[level]);
        }
    }
    let mut doubts = Lanes::from(0);
    for (result, partial) in results.iter_mut().zip(&*partials) {
        let coarser = if LEVELS == 1 { Sum::zeroed() } else { partial.sums[1] };
        (*result, doubts) = (total(&[partial.sums[0], coarser]), doubts | partial.doubts);
    }
    if doubts.mask_bits() == 0 {
        return;
    }
    for (i, (result, partial)) in results.iter_mut().zip(partials).enumerate() {
        if partial.doubts.mask_bits() != 0 {
            *result = with_specials(&taps(i), SINGLE.nan, *result);
            let lanes = (too_small(partial.largest[0]) | too_small(partial.largest[LEVELS - 1])).mask_bits();
            if lanes != 0 {
                partial.weights.0[LEVELS..].fill([Lanes::from(0); 2]);
                *result = redo_lanes(setup, taps(i), partial.weights, lanes, *result);
            }
        }
    }
}

/// Every tap is live, or a copy of one that is.
#[cold]
#[inline(never)]
fn redo_lanes(setup: &Setup, taps: [Lanes; 8], weights: Weights, lanes: i32, result: Lanes) -> Lanes {
    let taps: [[u32; LANES]; 8] = bytemuck::must_cast(taps);
    let weights: [[[u16; 2]; LANES]; 4] = bytemuck::must_cast(weights.0);
    let mut result: [u32; LANES] = bytemuck::must_cast(result);
    for lane in (0..LANES).filter(|lane| lanes >> lane & 1 == 1) {
        let weighed: [Weighed; 8] = std::array::from_fn(|i| Weighed {
            raw: taps[i & 4 | DIAGONALS[i >> 1 & 1][i & 1]][lane],
            weight: weights[i >> 1][lane][i & 1].into(),
            is_live: true,
        });
        result[lane] = blend::blend(setup, &weighed);
    }
    bytemuck::must_cast(result)
}
