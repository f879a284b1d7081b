//! From a coordinate to two texels and a fraction, on one axis.

use crate::texture::{AddressMode, Filter, Sampler};
use crate::volume::{Axis, Size};

/// Everything that decides how one axis is addressed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Addressing {
    pub length: usize,
    /// The mode in force.
    pub mode: AddressMode,
    pub filter: Filter,
    /// How many fractional bits a normalized coordinate keeps. `None` for texel coordinates.
    pub fraction_bits: Option<u32>,
}

/// Where a coordinate lands, and the steps on the way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Landing {
    /// The coordinate in texels, as the hardware takes it.
    pub texels: f64,
    /// In 256ths of a texel, counted from the first texel's centre.
    pub unclamped: i64,
    /// The same, after clamp has limited it.
    pub position: i64,
    /// The lower and upper texel. `None` is the border.
    pub indices: [Option<usize>; 2],
}

impl Landing {
    /// The upper texel's share, in 256ths.
    pub fn fraction(&self) -> i32 {
        (self.position & 255) as i32
    }

    /// The lower index, before the address mode maps it into the volume.
    pub fn lower(&self) -> i64 {
        self.position >> 8
    }
}

impl Addressing {
    pub fn new(sampler: &Sampler, size: Size, axis: Axis) -> Self {
        let bits = match axis {
            _ if size.z > 16384 || size.x.max(size.y) > 16384 => 23,
            _ if size.z > 2300 => 22,
            Axis::X | Axis::Y if size.x.max(size.y) > 8192 => 22,
            _ => 21,
        };
        let (mode, filter) = (sampler.effective_address(axis), sampler.filter);
        Self { length: size[axis], mode, filter, fraction_bits: sampler.normalized.then_some(bits) }
    }

    pub fn land(&self, coordinate: f32) -> Landing {
        // Every float from 2^24 up is an even number, so to wrap and mirror it is the same as 0.
        let is_far = self.mode.is_periodic() && coordinate.abs() >= 16_777_216.0;
        let x = if coordinate.is_nan() || coordinate.is_subnormal() || is_far { 0.0 } else { f64::from(coordinate) };
        let (texels, in_512ths) = match self.fraction_bits {
            Some(bits) => {
                let one = f64::from(1 << bits);
                let kept = (x.clamp(-16_777_216.0, 16_777_216.0) * one).floor();
                let product = i128::from(kept as i64) * self.length as i128;
                (kept / one * self.length as f64, (product >> (bits - 9)) as i64)
            }
            None => (x, (x.clamp(-1e12, 1e12) * 512.0).floor() as i64),
        };
        let unclamped = match self.filter {
            Filter::Point => (in_512ths >> 9) << 8,
            Filter::Linear => ((in_512ths + 1) >> 1) - 128,
        };
        let last = (self.length as i64 - 1) << 8;
        let position = if self.mode == AddressMode::Clamp { unclamped.clamp(0, last) } else { unclamped };
        let indices = [0, 1].map(|step| self.mode.resolve((position >> 8) + step, self.length));
        Landing { texels, unclamped, position, indices }
    }
}
