//! Samples at any points: addresses them in lanes, loads their taps, and blends.

use super::blend::{blend_run, each};
use super::lanes::Lanes;
use super::{RUN, Raw, VECTORS, store_channel};
use crate::cpu::{Addressing, Model, blend};
use crate::grid::Lattice;
use crate::texture::{AddressMode, Filter};
use crate::volume::{Axis, Size};

/// Positions and offsets must fit 32 bits.
pub(super) fn can_address(size: Size) -> bool {
    size.x.max(size.y).max(size.z) < 1 << 17 && size.count() < u32::MAX as usize
}

/// The lower index, the upper index and the fraction. The border is -1, and an upper tap that is not live is the lower.
#[inline(always)]
fn land(addressing: &Addressing, coordinate: Lanes) -> [Lanes; 3] {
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

pub(super) struct Scratch {
    coordinates: [[Lanes; VECTORS]; 3],
    fractions: [[Lanes; 3]; VECTORS],
    offsets: [[Lanes; 8]; VECTORS],
    taps: [[Lanes; 8]; VECTORS],
    results: [Lanes; VECTORS],
}

impl Scratch {
    pub fn new() -> Box<Self> {
        let zero = Lanes::from(0);
        Box::new(Self {
            coordinates: [[zero; VECTORS]; 3],
            fractions: [[zero; 3]; VECTORS],
            offsets: [[zero; 8]; VECTORS],
            taps: [[zero; 8]; VECTORS],
            results: [zero; VECTORS],
        })
    }
}

/// Fills `out` with consecutive samples of the lattice, from the one at `[x, y, z]`.
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn fetch<T: Raw>(
    model: &Model,
    lattice: &Lattice,
    start: [usize; 3],
    scratch: &mut Scratch,
    out: &mut [u32],
) {
    let (size, channels) = (model.texels.header().size, model.setup.channels);
    let texels: &[T] = bytemuck::cast_slice(model.texels.bytes());
    let mut next = start;
    for out in out.chunks_mut(RUN * channels) {
        let (count, vectors) = (out.len() / channels, (out.len() / channels).div_ceil(8));
        let [xs, ys, zs] = &mut scratch.coordinates;
        lattice.fill_run(&mut next, [xs, ys, zs].map(|axis| &mut bytemuck::cast_slice_mut(axis)[..count]));
        for i in 0..vectors {
            let x = land(&model.addressing[Axis::X], scratch.coordinates[0][i]);
            let y = land(&model.addressing[Axis::Y], scratch.coordinates[1][i]);
            let z = land(&model.addressing[Axis::Z], scratch.coordinates[2][i]);
            let rows = each!(row in 4 => (z[row >> 1] * size.y as i32 + y[row & 1]) * size.x as i32);
            // A border tap gets the greatest offset, which is past the end, so the bounds check finds it.
            scratch.offsets[i] =
                each!(tap in 8 => (rows[tap >> 1] + x[tap & 1]) | (x[tap & 1] | y[tap >> 1 & 1] | z[tap >> 2]) >> 31);
            scratch.fractions[i] = [x[2], y[2], z[2]];
        }
        for channel in 0..channels {
            let texels = &texels[channel..];
            let load =
                |offset: u32| texels.get(offset as usize * channels).map_or(model.border[channel], |&raw| raw.into());
            let offsets: &[u32] = bytemuck::cast_slice(&scratch.offsets[..vectors]);
            if model.setup.sampler.filter == Filter::Point {
                let results: &mut [u32] = bytemuck::cast_slice_mut(&mut scratch.results);
                for (i, result) in results[..count].iter_mut().enumerate() {
                    *result = blend::read_point(model.setup, load(offsets[i / 8 * 64 + i % 8]));
                }
            } else {
                for (tap, &offset) in bytemuck::cast_slice_mut::<_, u32>(&mut scratch.taps).iter_mut().zip(offsets) {
                    *tap = load(offset);
                }
                blend_run(model.setup, &mut scratch.results[..vectors], |i| (scratch.taps[i], scratch.fractions[i]));
            }
            store_channel(&scratch.results, channel, channels, out);
        }
    }
}
