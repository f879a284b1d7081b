//! Random textures and coordinates that reach every rule of the texture unit.
//!
//! Uniform samples seldom land on a rounding edge or meet a special value, so most of these are aimed.

use fastrand::Rng;
use glam::{DAffine3, DMat3, DVec3};

use crate::error::Result;
use crate::grid::{AffineBlock, Lattice};
use crate::texture::{AddressMode, Filter, Limits, ReadMode, Sampler, Setup};
use crate::volume::{Axis, Block, Buffer, Coordinate, DataType, Header, PerAxis, Size, Volume};

pub struct Case {
    pub texels: Volume,
    pub setup: Setup,
    rng: Rng,
}

pub(crate) const SPECIALS: [f32; 12] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::NAN,
    f32::MAX,
    f32::MIN,
    f32::MIN_POSITIVE,
    1e-40,
    -1e-45,
];

pub(crate) fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// Moves a float by up to two steps.
pub(crate) fn jitter(rng: &mut Rng, value: f32) -> f32 {
    f32::from_bits(value.to_bits().wrapping_add_signed(rng.i32(-2..=2)))
}

impl Case {
    pub fn new(seed: u64, limits: Limits) -> Result<Self> {
        let mut rng = Rng::with_seed(seed);
        let size = random_size(&mut rng, limits);
        let setup = random_setup(&mut rng);
        let header = Header { channels: setup.channels, ..Header::new(size, setup.format) };
        let texels = filled(header, &mut texel_maker(&mut rng, setup.format))?;
        Ok(Self { texels, setup, rng })
    }

    fn coordinate(&mut self, axis: Axis) -> f32 {
        let size = self.texels.header().size;
        coordinate(&mut self.rng, size[axis], self.setup.sampler.units(size)[axis])
    }

    pub fn points(&mut self, count: usize) -> Vec<Coordinate> {
        (0..count).map(|_| Coordinate::from_fn(|axis| self.coordinate(axis))).collect()
    }

    /// A separable or an affine lattice of at most `side` cubed samples, since each has a kernel of its own.
    pub fn lattice(&mut self, side: usize) -> Lattice<'static> {
        let size = Size::from_fn(|_| self.rng.usize(side.div_ceil(2)..=side));
        if self.rng.bool() {
            return Lattice::Separable(PerAxis::from_fn(|axis| {
                (0..size[axis]).map(|_| self.coordinate(axis)).collect()
            }));
        }
        let lengths = DVec3::from(self.texels.header().size.to_array().map(|length| length as f64));
        let extent = if self.setup.sampler.normalized { DVec3::ONE } else { lengths };
        let mut vector = || DVec3::from([(); 3].map(|()| self.rng.f64() * 2.0 - 0.7)) * extent;
        let map = DAffine3::from_mat3_translation(
            DMat3::from_cols(vector(), vector(), vector()) / side as f64,
            vector() / 4.0,
        );
        Lattice::Affine(AffineBlock::new(map, Block::from_fn(|axis| 3..3 + size[axis])))
    }
}

pub(crate) fn filled(header: Header, next: &mut impl FnMut() -> u32) -> Result<Volume> {
    let mut bytes = Buffer::zeroed(header.frame_bytes())?;
    for value in bytes.chunks_exact_mut(header.dtype.bytes()) {
        match (next(), value) {
            (raw, [byte]) => *byte = raw as u8,
            (raw, half @ [_, _]) => half.copy_from_slice(&(raw as u16).to_ne_bytes()),
            (raw, word) => word.copy_from_slice(&raw.to_ne_bytes()),
        }
    }
    Volume::from_buffer(header, bytes)
}

/// On an axis of `length`, whose coordinates count `unit` texels.
pub(crate) fn coordinate(rng: &mut Rng, length: usize, unit: f64) -> f32 {
    let n = length as i64;
    let in_texels = match rng.u32(..32) {
        0 => return pick(rng, &SPECIALS),
        1 => return f32::from_bits(rng.u32(..)),
        2 => (rng.f64() - 0.5) * n as f64 * 2f64.powi(rng.i32(-40..28)),
        3..=6 => (rng.f64() * 5.0 - 2.0) * n as f64,
        // Centres and edges of texels, then the ends of the axis, then the edges between two weights.
        7..=11 => rng.i64(-4..2 * n + 4) as f64 / 2.0,
        12..=14 => (rng.i64(-2..4) * n) as f64 + rng.i64(-600..600) as f64 / 512.0,
        15..=21 => rng.i64(-512..(n + 1) * 512) as f64 / 512.0,
        _ => rng.f64() * n as f64,
    };
    let coordinate = (in_texels / unit) as f32;
    if rng.bool() { jitter(rng, coordinate) } else { coordinate }
}

/// Mostly small, but often with one axis near a length at which normalized coordinates gain a bit.
fn random_size(rng: &mut Rng, limits: Limits) -> Size {
    let mut size = Size::from_fn(|_| rng.usize(1..=12));
    if rng.u32(..3) == 0 {
        let lengths = [2300, 2301, 8192, 8193, 16384, 16385, 32768, rng.usize(13..2300), rng.usize(2300..32768)];
        let mut long = Size::from_fn(|_| rng.usize(1..=3));
        long[pick(rng, &Axis::ALL)] = pick(rng, &lengths);
        size = if limits.allow(long) { long } else { size };
    }
    size
}

pub(crate) fn random_setup(rng: &mut Rng) -> Setup {
    loop {
        // Blending floats has by far the most rules.
        let formats = if rng.bool() { &Setup::FORMATS[..] } else { &[DataType::F32, DataType::F32, DataType::F16] };
        let colour = |rng: &mut Rng| match rng.u32(..6) {
            0 => pick(rng, &SPECIALS),
            1 => f32::from_bits(rng.u32(..)),
            2 => {
                let full = pick(rng, &[127, 255, 32767, 65535]);
                let edge = (rng.i32(-full..full) as f32 + 0.5) / full as f32;
                jitter(rng, edge)
            }
            3 => (rng.f32() - 0.5) * 2f32.powi(rng.i32(-26..18)),
            _ => rng.f32() * 2.6 - 1.3,
        };
        let sampler = Sampler {
            normalized: rng.u32(..3) != 0,
            address: PerAxis::from_fn(|_| pick(rng, AddressMode::ALL)),
            filter: if rng.u32(..4) == 0 { Filter::Point } else { Filter::Linear },
            read: pick(rng, ReadMode::ALL),
            border: [(); 4].map(|()| colour(rng)),
        };
        let setup = Setup { format: pick(rng, formats), channels: pick(rng, &[1, 1, 2, 4]), sampler };
        if setup.check().is_ok() {
            return setup;
        }
    }
}

/// Makes raw texels in one style: close or far exponents, few or many significant bits, with or without specials.
pub(crate) fn texel_maker(rng: &mut Rng, format: DataType) -> impl FnMut() -> u32 + use<> {
    let mut rng = rng.fork();
    let (mantissa_bits, top_exponent, sign_bit) = if format == DataType::F16 { (10, 31, 15) } else { (23, 255, 31) };
    let anywhere = rng.i32(..).rem_euclid(top_exponent);
    let base =
        pick(&mut rng, &[0, 1, top_exponent - 1, top_exponent / 2, top_exponent / 6, anywhere, anywhere, anywhere]);
    let spread = pick(&mut rng, &[0, 1, 2, 4, 8, 20, 45, 255]);
    let kept_bits = pick(&mut rng, &[0, 1, 3, mantissa_bits, mantissa_bits, mantissa_bits]);
    let [negative_share, zero_share, special_share] =
        [[0, 128, 128, 256], [0, 0, 40, 230], [0, 0, 4, 60]].map(|shares| pick(&mut rng, &shares));
    move || {
        let mut chance = |share: u32| rng.u32(..256) < share;
        let (is_negative, is_zero, is_special) = (chance(negative_share), chance(zero_share), chance(special_share));
        if !format.is_float() {
            let half = 1u32 << (8 * format.bytes() - 1);
            return if is_zero || is_special {
                pick(&mut rng, &[0, 1, half - 1, half, half + 1, u32::MAX])
            } else {
                rng.u32(..)
            };
        }
        let mantissa = rng.u32(..1 << mantissa_bits);
        let magnitude = if is_special {
            (top_exponent as u32) << mantissa_bits | if rng.bool() { mantissa } else { 0 }
        } else if is_zero {
            0
        } else {
            let exponent = (base + rng.i32(-spread..=spread)).clamp(0, top_exponent - 1) as u32;
            // A mantissa of all ones carries into the exponent when it is rounded.
            let mantissa = if rng.u32(..16) == 0 {
                (1 << mantissa_bits) - 1
            } else {
                mantissa >> (mantissa_bits - kept_bits) << (mantissa_bits - kept_bits)
            };
            exponent << mantissa_bits | mantissa
        };
        u32::from(is_negative) << sign_bit | magnitude
    }
}

/// A header for tests, from x, y and z as name, unit and coordinates. Any that are not given are absent.
pub fn listing(axes: &[(&str, &str, &[f64])]) -> Header {
    let mut header = Header::new(Size::new(1, 1, 1), DataType::F64);
    for axis in Axis::ALL {
        let Some(&(name, unit, centres)) = axes.get(axis as usize) else {
            header.geometry.axes[axis].is_absent = true;
            continue;
        };
        header.size[axis] = centres.len();
        header.geometry.set_coordinates(axis, centres.to_vec());
        let info = &mut header.geometry.axes[axis];
        (info.name, info.unit) = (Some(name.into()), Some(unit.to_owned()).filter(|unit| !unit.is_empty()));
    }
    header
}
