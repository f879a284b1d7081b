//! Samples at any points: addresses them in lanes, loads their taps, and blends.

use super::blend::{blend_run, each};
use super::lanes::Lanes;
use super::{Raw, VECTORS, store_channel};
use crate::cpu::{Addressing, Model, blend, prefetch};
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
    if (mode, addressing.filter, addressing.fraction_bits) == (AddressMode::Clamp, Filter::Linear, None) && n <= 1 << 14
    {
        // The usual case. Clamping first leaves nothing special, NaN included, and makes the sum exact.
        let position = coordinate.float_clamp(0.5, n as f32 - 0.5).float_mul_add(256.0, Lanes::from(-127.5)).truncate();
        return [position >> 8, (position + 255) >> 8, position & 255];
    }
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
    /// Where each of the four rows of taps starts, or -1 in the border.
    rows: [[Lanes; 4]; VECTORS],
    /// The lower and upper x index.
    columns: [[Lanes; 2]; VECTORS],
    taps: [[Lanes; 8]; VECTORS],
    results: [Lanes; VECTORS],
    lookahead: isize,
}

impl Scratch {
    pub fn new(model: &Model, lattice: &Lattice) -> Box<Self> {
        let size = model.texels.header().size;
        let scale = size.to_array().map(|length| if model.setup.sampler.normalized { length as f64 } else { 1.0 });
        let zero = Lanes::from(0);
        Box::new(Self {
            coordinates: [[zero; VECTORS]; 3],
            fractions: [[zero; 3]; VECTORS],
            rows: [[zero; 4]; VECTORS],
            columns: [[zero; 2]; VECTORS],
            taps: [[zero; 8]; VECTORS],
            results: [zero; VECTORS],
            lookahead: if let Lattice::Affine(map) = lattice { map.lookahead(size, scale) } else { 0 },
        })
    }
}

/// Fills a patch of one slice: `size` samples across and down, at most [`super::RUN`] in all, from the lattice's sample at
/// `corner`. `out` starts at that sample, and has rows of the lattice's whole width.
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn fetch<T: Raw>(
    model: &Model,
    lattice: &Lattice,
    corner: [usize; 3],
    [width, height]: [usize; 2],
    scratch: &mut Scratch,
    out: &mut [u32],
) {
    let (size, channels) = (model.texels.header().size, model.setup.channels);
    let (texels, vectors): (&[T], _) = (bytemuck::cast_slice(model.texels.bytes()), (width * height).div_ceil(8));
    for (axis, coordinates) in Axis::ALL.into_iter().zip(&mut scratch.coordinates) {
        let coordinates = &mut bytemuck::cast_slice_mut(coordinates)[..width * height];
        match (lattice, width, axis) {
            // A YZ slice has rows of one sample, which are too short to fill one by one.
            (Lattice::Separable(axes), 1, Axis::Y) => coordinates.copy_from_slice(&axes.y[corner[1]..][..height]),
            (Lattice::Separable(axes), 1, _) => coordinates.fill(axes[axis][corner[axis as usize]]),
            _ => {
                for (row, run) in coordinates.chunks_exact_mut(width).enumerate() {
                    lattice.fill_row(axis, [corner[0], corner[1] + row, corner[2]], run);
                }
            }
        }
    }
    for i in 0..vectors {
        let x = land(&model.addressing[Axis::X], scratch.coordinates[0][i]);
        let y = land(&model.addressing[Axis::Y], scratch.coordinates[1][i]);
        let z = land(&model.addressing[Axis::Z], scratch.coordinates[2][i]);
        let (slices, rows) =
            (each!(side in 2 => z[side] * (size.x * size.y) as i32), each!(side in 2 => y[side] * size.x as i32));
        scratch.rows[i] = each!(row in 4 => (slices[row >> 1] + rows[row & 1]) | (y[row & 1] | z[row >> 1]) >> 31);
        (scratch.columns[i], scratch.fractions[i]) = ([x[0], x[1]], [x[2], y[2], z[2]]);
    }
    let lookahead = scratch.lookahead;
    let is_point = model.setup.sampler.filter == Filter::Point;
    for channel in 0..channels {
        for i in 0..vectors {
            let (rows, columns) = (&scratch.rows[i], scratch.columns[i]);
            if !is_point && channels == 1 && load_pairs(texels, rows, columns, &mut scratch.taps[i]) {
                continue;
            }
            for tap in 0..if is_point { 1 } else { 8 } {
                // A border tap gets the greatest offset, which is past the end, so the bounds check finds it.
                let offsets = (rows[tap >> 1] + columns[tap & 1]) | rows[tap >> 1].equals(-1) | columns[tap & 1] >> 31;
                let raw: &mut [u32; 8] = bytemuck::must_cast_mut(&mut scratch.taps[i][tap]);
                for (raw, offset) in raw.iter_mut().zip(bytemuck::must_cast::<_, [u32; 8]>(offsets)) {
                    *raw = texels
                        .get(offset as usize * channels + channel)
                        .map_or(model.border[channel], |&raw| raw.into());
                }
            }
        }
        if is_point {
            for i in 0..vectors {
                let raw: [u32; 8] = bytemuck::must_cast(scratch.taps[i][0]);
                scratch.results[i] = bytemuck::must_cast(raw.map(|raw| blend::read_point(model.setup, raw)));
            }
        } else {
            blend_run(model.setup, &mut scratch.results[..vectors], |i| {
                // Blending leaves the memory idle, so this is the time to ask for later texels.
                let starts: [u32; 8] = bytemuck::must_cast(scratch.rows[i][3] + scratch.columns[i][0]);
                for lane in [0, 2, 4, 6] {
                    prefetch(texels, (starts[lane] as isize + lookahead) * channels as isize);
                }
                (scratch.taps[i], scratch.fractions[i])
            });
        }
        if width == lattice.size().x {
            store_channel(
                bytemuck::cast_slice(&scratch.results),
                channel,
                channels,
                &mut out[..width * height * channels],
            );
            continue;
        }
        let results = bytemuck::cast_slice(&scratch.results).chunks_exact(width).take(height);
        for (results, out) in results.zip(out.chunks_mut(lattice.size().x * channels)) {
            store_channel(results, channel, channels, &mut out[..width * channels]);
        }
    }
}

/// Loads each tap with its neighbour in x, which halves the loads. Returns false if some lane is at a seam or a border.
#[inline(always)]
fn load_pairs<T: Raw>(texels: &[T], rows: &[Lanes; 4], [lower, upper]: [Lanes; 2], taps: &mut [Lanes; 8]) -> bool {
    let (step, starts) = (upper - lower, each!(row in 4 => rows[row] + lower));
    let last_start = starts[0].max(starts[1]).max(starts[2].max(starts[3]));
    let any_negative = lower | step | rows[0] | rows[1] | rows[2] | rows[3];
    if texels.len() > i32::MAX as usize
        || (any_negative | step.above(1) | last_start.above(texels.len() as i32 - 2)).mask_bits() != 0
    {
        return false;
    }
    // Read back from memory, the offsets come quicker than from a register.
    let starts = std::hint::black_box(&starts);
    for row in 0..4 {
        let starts: &[u32; 8] = bytemuck::must_cast_ref(&starts[row]);
        let pair = |lane: usize| {
            // SAFETY: every start is from 0 to the length less 2, as was just checked.
            let [first, second] = unsafe { texels.as_ptr().add(starts[lane] as usize).cast::<[T; 2]>().read() };
            u64::from(first.into()) | u64::from(second.into()) << 32
        };
        let halves: [Lanes; 2] =
            bytemuck::must_cast([pair(0), pair(1), pair(4), pair(5), pair(2), pair(3), pair(6), pair(7)]);
        let [first, second] = halves[0].unzip(halves[1]);
        (taps[2 * row], taps[2 * row + 1]) = (first, step.equals(0).choose(first, second));
    }
    true
}
