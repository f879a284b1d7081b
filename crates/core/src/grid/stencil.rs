//! Which texels of a brick the precise filters read, and with what weights.
//!
//! A brick already holds whatever the address mode puts beyond the volume, so stencils need no addressing.
//! Both back ends sum in one order with fused multiply-adds, and skip taps whose weight is 0. They therefore agree to
//! the bit, and a NaN reaches only the samples that it has a share in. The order is x, then y, then z, lowest tap first.
//! The area kernel instead sums each column's rows, in f64 and under the product of their two weights, and then x.

use std::sync::Arc;

use super::{AffineBlock, Warp};
use crate::volume::{PerAxis, Size};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    Nearest,
    Linear,
    /// The brick holds B-spline coefficients.
    Cubic,
    Area,
}

impl Kernel {
    /// The first tap's distance from the texel at or below a position, and the number of taps.
    pub fn reach(self) -> (i64, usize) {
        match self {
            Self::Nearest | Self::Area => (0, 1),
            Self::Linear => (0, 2),
            Self::Cubic => (-1, 4),
        }
    }
}

/// The same number of consecutive taps for each sample on one axis.
#[derive(Clone, Debug, PartialEq)]
pub struct AxisWeights {
    pub taps: usize,
    /// Each sample's first texel.
    pub first: Vec<i64>,
    /// `taps` for each sample.
    pub weights: Vec<f64>,
}

/// Positions from an affine map, whose weights are worked out for each sample.
#[derive(Clone, Debug)]
pub struct AffinePlaces {
    /// Gives source indices, in which texel centres are whole numbers.
    pub map: AffineBlock,
    /// Only the CPU follows this.
    pub warp: Option<Arc<Warp>>,
    /// The least and greatest index. Beyond them nothing changes, so the brick need not reach farther.
    pub limits: PerAxis<[f64; 2]>,
    /// The source index of the brick's first texel.
    pub start: PerAxis<i64>,
}

#[derive(Clone, Debug)]
pub enum Places {
    /// With `first` counted from the brick's start.
    Separable(PerAxis<AxisWeights>),
    Affine(AffinePlaces),
}

#[derive(Clone, Debug)]
pub struct Stencil {
    pub kernel: Kernel,
    pub places: Places,
}

impl Stencil {
    pub fn size(&self) -> Size {
        match &self.places {
            Places::Separable(axes) => Size::from_fn(|axis| axes[axis].first.len()),
            Places::Affine(places) => places.map.block.size(),
        }
    }
}

/// The type that the precise filters compute in.
pub trait Real:
    crate::volume::Scalar + std::ops::Add<Output = Self> + std::ops::Sub<Output = Self> + std::ops::Mul<Output = Self>
{
    fn fused(self, factor: Self, term: Self) -> Self;

    /// Weights that sum to exactly 1, so that a constant stays constant.
    #[inline(always)]
    fn linear_weights(fraction: f64) -> [Self; 2] {
        let one = Self::nearest(1.0);
        let lower = one - Self::nearest(fraction);
        [lower, one - lower]
    }

    #[inline(always)]
    fn cubic_weights(fraction: f64) -> [Self; 4] {
        let [s, t] = Self::linear_weights(fraction);
        let [sixth, half, two_thirds] = [Self::nearest(1.0 / 6.0), Self::nearest(0.5), Self::nearest(2.0 / 3.0)];
        let inner = |u: Self| two_thirds - u * u * (Self::nearest(1.0) - half * u);
        [s * s * s * sixth, inner(t), inner(s), t * t * t * sixth]
    }
}

impl Real for f32 {
    #[inline(always)]
    fn fused(self, factor: Self, term: Self) -> Self {
        self.mul_add(factor, term)
    }
}

impl Real for f64 {
    #[inline(always)]
    fn fused(self, factor: Self, term: Self) -> Self {
        self.mul_add(factor, term)
    }
}
