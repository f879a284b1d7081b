//! Texels that are decoded from sRGB before they are filtered.

use super::blend::Weighed;
use super::tables::{SRGB, SRGB_THRESHOLDS};

/// A code's linear value in 16384ths, and how many low bits it makes each tap of its layer lose.
pub fn decode(code: u8) -> (i32, i32) {
    let bits = u16::BITS - SRGB[usize::from(code | 7)].leading_zeros();
    (SRGB[usize::from(code)].into(), (bits as i32 - 8).max(0))
}

/// The border colour is linear, and becomes a code like any texel.
pub(super) fn encode(colour: f32) -> u32 {
    SRGB_THRESHOLDS.partition_point(|&least| f32::from_bits(least) <= colour) as u32
}

/// `taps` has eight for each level.
pub(super) fn blend(taps: &[Weighed]) -> u32 {
    let (mut total, mut most_lost) = (0, 0);
    for level in taps.as_chunks::<8>().0 {
        let [lower, upper] = [&level[..4], &level[4..]].map(|layer| {
            let decoded = layer.iter().filter(|tap| tap.weight != 0).map(|tap| (decode(tap.raw as u8), tap.weight));
            let lost = decoded.clone().map(|((_, lost), _)| lost).max().unwrap_or(0);
            most_lost = most_lost.max(lost);
            decoded.map(|((value, _), weight)| (value >> lost << lost) * weight).sum::<i32>()
        });
        let kept = if most_lost >= 4 { !15 } else { !0 };
        total = (total & kept) + (lower & kept) + (upper & kept);
    }
    let dropped = (i32::BITS - total.leading_zeros()).saturating_sub(11);
    (((total + (1 << dropped >> 1)) >> dropped << dropped) as f32 / (1 << 22) as f32).to_bits()
}
