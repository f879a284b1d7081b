//! The fields of `cudaTextureDesc`.

use crate::named::named_enum;
use crate::volume::{Axis, PerAxis, Size};

named_enum! {
    /// What lies beyond the ends of an axis.
    #[derive(Default)]
    AddressMode, "an address mode" {
        /// The volume repeats.
        Wrap = "wrap",
        /// The edge texel continues.
        #[default]
        Clamp = "clamp",
        /// The volume is reflected, and the edge texel appears twice.
        Mirror = "mirror",
        /// The border colour.
        Border = "border",
    }
}

impl AddressMode {
    /// The texel that stands at any index of an axis of `n`, or `None` for the border.
    #[doc(hidden)]
    pub fn resolve(self, index: i64, n: usize) -> Option<usize> {
        let n = n as i64;
        let inside = match self {
            _ if (0..n).contains(&index) => index,
            Self::Wrap => index.rem_euclid(n),
            Self::Clamp => index.clamp(0, n - 1),
            Self::Mirror => index.rem_euclid(2 * n).min((-1 - index).rem_euclid(2 * n)),
            Self::Border => return None,
        };
        Some(inside as usize)
    }

    #[doc(hidden)]
    pub fn is_periodic(self) -> bool {
        matches!(self, Self::Wrap | Self::Mirror)
    }
}

named_enum! {
    /// How texels are combined.
    #[derive(Default)]
    Filter, "a filter" {
        /// The texel that the coordinate lies in.
        Point = "point",
        /// A blend of the eight texels around it.
        #[default]
        Linear = "linear",
    }
}

named_enum! {
    /// What a fetch of integer texels returns.
    ReadMode, "a read mode" {
        /// The texel's own type, widened to 32 bits.
        Element = "element",
        /// A float in 0..1, or in -1..1 for signed texels.
        NormalizedFloat = "normalized-float",
    }
}

/// How a texture is sampled.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sampler {
    /// Whether coordinates run from 0 to 1, rather than from 0 to the size.
    pub normalized: bool,
    /// The address modes that were asked for.
    pub address: PerAxis<AddressMode>,
    /// The filter.
    pub filter: Filter,
    /// The read mode.
    pub read: ReadMode,
    /// CUDA's `borderColor`.
    pub border: [f32; 4],
}

/// The texels in one unit of a coordinate, on each axis.
pub fn coordinate_units(normalized: bool, size: Size) -> PerAxis<f64> {
    PerAxis::from_fn(|axis| if normalized { size[axis] as f64 } else { 1.0 })
}

impl Sampler {
    /// Its [`coordinate_units`].
    #[doc(hidden)]
    pub fn units(&self, size: Size) -> PerAxis<f64> {
        coordinate_units(self.normalized, size)
    }

    /// The address mode in force: without normalized coordinates, wrap and mirror silently act as clamp.
    pub fn effective_address(&self, axis: Axis) -> AddressMode {
        match self.address[axis] {
            mode if mode.is_periodic() && !self.normalized => AddressMode::Clamp,
            mode => mode,
        }
    }
}
