//! f32 layers that are cut once and then blended many times, as they are when a volume is enlarged.
//!
//! A layer's cut depends on its weights only through which of them are 0. Where no live tap's is, it can be shared.

use super::blend::{LEAST_SINGLE_EXPONENT, Layer, LayerSums, each, may_be_special, weights};
use super::lanes::Lanes;

/// Four taps, cut. Each row's two are packed into the halves of a lane.
#[derive(Clone, Copy)]
pub(super) struct PreparedLayer {
    above: [Lanes; 2],
    below: [Lanes; 2],
    exponent: Lanes,
}

impl PreparedLayer {
    /// `None` if some lane is special or too small.
    #[inline(always)]
    pub fn new(taps: [Lanes; 4]) -> Option<Self> {
        let layer = Layer::new(&taps, &[Lanes::from(1); 4], LEAST_SINGLE_EXPONENT, 27);
        let too_small = (layer.largest - 1).shift_in_zeros(23).below(LEAST_SINGLE_EXPONENT + 127);
        if too_small.mask_bits() != 0 || may_be_special(&each!(tap in 8 => taps[tap % 4])) {
            return None;
        }
        let above = each!(row in 2 => pack(layer.cut[2 * row] >> 13, layer.cut[2 * row + 1] >> 13));
        let below = each!(row in 2 => pack(layer.cut[2 * row], layer.cut[2 * row + 1]) & 0x1FFF_1FFF);
        Some(Self { above, below, exponent: layer.exponent })
    }
}

/// Keeps the low 16 bits of each.
#[inline(always)]
fn pack(low: Lanes, high: Lanes) -> Lanes {
    low & 0xFFFF | high << 16
}

/// The weights of eight samples that share their y and z fractions, packed like the taps.
#[derive(Clone, Copy)]
pub(super) struct PreparedWeights([[Lanes; 2]; 2]);

impl PreparedWeights {
    /// `None` if some live tap's weight has rounded to 0.
    #[inline(always)]
    pub fn new(a: Lanes, b: i32, c: i32) -> Option<Self> {
        let weights = weights([a, b.into(), c.into()]);
        let (mut left, mut right) = (Lanes::from(1), Lanes::from(1));
        for z in 0..1 + usize::from(c != 0) {
            for y in 0..1 + usize::from(b != 0) {
                (left, right) = (left.min(weights[z][2 * y]), right.min(weights[z][2 * y + 1]));
            }
        }
        if (left.equals(0) | right.equals(0).unless(a.equals(0))).mask_bits() != 0 {
            return None;
        }
        let [lower, upper] = weights;
        Some(Self([
            each!(y in 2 => lower[2 * y] | lower[2 * y + 1] << 16),
            each!(y in 2 => upper[2 * y] | upper[2 * y + 1] << 16),
        ]))
    }

    #[inline(always)]
    pub fn blend(&self, layers: [&PreparedLayer; 2]) -> Lanes {
        let above =
            each!(z in 2 => layers[z].above[0].dot_halves(self.0[z][0]) + layers[z].above[1].dot_halves(self.0[z][1]));
        let below =
            each!(z in 2 => layers[z].below[0].dot_halves(self.0[z][0]) + layers[z].below[1].dot_halves(self.0[z][1]));
        LayerSums { above, below, exponent: [layers[0].exponent, layers[1].exponent] }.total()
    }
}
