//! From coordinates to texels and fractions, as `cpu::address` does it.

use super::Lanes;
use crate::cpu::Addressing;
use crate::texture::{AddressMode, Filter};

/// Whether [`land_usual`] serves.
pub(super) fn is_usual(addressing: &Addressing) -> bool {
    let Addressing { mode, filter, fraction_bits, length } = *addressing;
    (mode, filter, fraction_bits) == (AddressMode::Clamp, Filter::Linear, None) && length <= 1 << 14
}

/// Clamping first leaves nothing special, NaN included, and makes the sum exact.
#[inline(always)]
pub(super) fn land_usual(length: usize, coordinate: Lanes) -> [Lanes; 3] {
    let clamped = coordinate.float_clamp(0.5, length as i32 as f32 - 0.5);
    let position = clamped.float_mul_add(256.0, Lanes::from(-127.5)).truncate();
    [position >> 8, (position + 255) >> 8, position & 255]
}

/// The lower index, the upper index and the fraction. The border is -1, and an upper tap that is not live is the lower.
#[inline(always)]
pub(super) fn land(addressing: &Addressing, coordinate: Lanes) -> [Lanes; 3] {
    if is_usual(addressing) {
        return land_usual(addressing.length, coordinate);
    }
    let (n, mode) = (addressing.length as i32, addressing.mode);
    let magnitude = coordinate & i32::MAX;
    let farthest = if mode.is_periodic() { 16_777_215f32 } else { f32::INFINITY };
    let x = coordinate.unless(magnitude.below(f32::MIN_POSITIVE) | magnitude.above(farthest));
    let in_512ths = match addressing.fraction_bits {
        None => x.float_clamp(-4.0, (n + 4) as f32).float_mul(512.0).floor().truncate(),
        Some(bits) => {
            let one = (1 << bits) as f32;
            let kept = if mode.is_periodic() {
                let (kept, period) =
                    (x.float_mul(one).floor(), if mode == AddressMode::Wrap { one } else { 2.0 * one });
                kept.float_mul(1.0 / period).floor().float_mul_add(-period, kept).truncate()
            } else {
                x.float_clamp(-3.0, 3.0).float_mul(one).floor().truncate()
            };
            let shift = bits as i32 - 9;
            (kept >> shift) * n + ((kept & ((1 << shift) - 1)) * n).shift_in_zeros(shift)
        }
    };
    let mut position = match addressing.filter {
        Filter::Point => in_512ths >> 9 << 8,
        Filter::Linear => ((in_512ths + 1) >> 1) - 128,
    };
    if mode == AddressMode::Clamp {
        position = position.max(0).min((n - 1) << 8);
    }
    let (lower, fraction) = (position >> 8, position & 255);
    [resolve(mode, lower, n), resolve(mode, lower - fraction.above(0), n), fraction]
}

/// `land` has already brought periodic indices within one texel of their period.
#[inline(always)]
fn resolve(mode: AddressMode, index: Lanes, n: i32) -> Lanes {
    match mode {
        AddressMode::Clamp => index,
        AddressMode::Border => index | index.below(0) | index.above(n - 1),
        AddressMode::Wrap => index + (index.below(0) & n) - (index.above(n - 1) & n),
        AddressMode::Mirror => index.min(Lanes::from(2 * n - 1) - index).max(0),
    }
}
