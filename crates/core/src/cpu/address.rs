//! From a coordinate to two texels and a fraction, on one axis.

use crate::texture::{AddressMode, Descriptor, Filter, Lookup, Sampler, TextureKind, TextureStorage};
use crate::volume::{Axis, PerAxis, Size};

/// Everything that decides how one axis is addressed.
#[derive(Clone, Copy, Debug)]
pub struct Addressing {
    pub length: usize,
    /// The mode in force.
    pub mode: AddressMode,
    pub filter: Filter,
    /// How many fractional bits a normalized coordinate keeps. `None` for texel coordinates.
    pub fraction_bits: Option<u32>,
}

/// Where a coordinate lands, and the steps on the way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Landing {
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

/// The fractional bits that a volume keeps of a normalized coordinate.
fn volume_bits(size: Size, axis: Axis) -> u32 {
    match axis {
        _ if size.z > 16384 || size.x.max(size.y) > 16384 => 23,
        _ if size.z > 2300 => 22,
        Axis::X | Axis::Y if size.x.max(size.y) > 8192 => 22,
        _ => 21,
    }
}

impl Addressing {
    /// One axis of a plain volume.
    pub fn new(sampler: &Sampler, size: Size, axis: Axis) -> Self {
        let bits = volume_bits(size, axis);
        let (mode, filter) = (sampler.effective_address(axis), sampler.filter);
        Self { length: size[axis], mode, filter, fraction_bits: sampler.normalized.then_some(bits) }
    }

    /// Every axis of one level. An axis that the kind lacks is one texel long, and clamps.
    pub fn of_level(descriptor: &Descriptor, level: usize, lookup: Lookup) -> PerAxis<Self> {
        let (Descriptor { kind, storage, .. }, size) = (*descriptor, descriptor.level_size(level));
        let sampler = &descriptor.setup.sampler;
        let filter = match lookup {
            Lookup::Gather(_) => Filter::Linear,
            Lookup::Index(_) => Filter::Point,
            _ => sampler.filter,
        };
        let is_plain = matches!(kind, TextureKind::OneD | TextureKind::TwoD)
            && storage != TextureStorage::Mipmapped
            && !descriptor.gather_flag;
        let longest = size.x.max(size.y);
        let flat_bits = 21 + u32::from(longest > 8192) + u32::from(longest > if is_plain { 65536 } else { 16384 });
        PerAxis::from_fn(|axis| {
            let mode = match (kind, axis) {
                (TextureKind::OneDLayered, Axis::Y) | (_, Axis::Z) if kind != TextureKind::ThreeD => {
                    return Self { length: 1, mode: AddressMode::Clamp, filter, fraction_bits: None };
                }
                _ if storage == TextureStorage::Linear => AddressMode::Border,
                // Like a border, a seam leaves the position alone. The model then finds the texel on the next face.
                _ if descriptor.seamless && filter == Filter::Linear => AddressMode::Border,
                _ if descriptor.seamless => AddressMode::Clamp,
                _ if kind.is_cube() => sampler.address[axis],
                _ => sampler.effective_address(axis),
            };
            let bits = if kind == TextureKind::ThreeD { volume_bits(size, axis) } else { flat_bits };
            Self { length: size[axis], mode, filter, fraction_bits: descriptor.is_normalized().then_some(bits) }
        })
    }

    /// For a gather, clamp limits each index and not the position.
    pub fn unclamp(&self, landing: Landing) -> Landing {
        Landing { position: landing.unclamped, indices: self.indices(landing.unclamped), ..landing }
    }

    fn indices(&self, position: i64) -> [Option<usize>; 2] {
        [0, 1].map(|step| self.mode.resolve((position >> 8) + step, self.length))
    }

    pub fn land(&self, coordinate: f32) -> Landing {
        self.land_exactly(coordinate.into())
    }

    /// A place on a cube's face and an index into linear memory both have more bits than an f32.
    pub fn land_exactly(&self, coordinate: f64) -> Landing {
        // Every float from 2^24 up is an even number, so to wrap and mirror it is the same as 0.
        let is_far = self.mode.is_periodic() && coordinate.abs() >= 16_777_216.0;
        let is_tiny = coordinate != 0.0 && coordinate.abs() < f64::from(f32::MIN_POSITIVE);
        let x = if coordinate.is_nan() || is_tiny || is_far { 0.0 } else { coordinate };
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
        Landing { texels, unclamped, position, indices: self.indices(position) }
    }
}
