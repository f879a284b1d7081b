//! Samples at any points: addresses them in lanes, loads their taps, and blends.

use bytemuck::Zeroable;

use super::blend::{Run, blend_run};
use super::cubes::{Cubes, zipped_lane};
use super::landing::{is_usual, land, land_usual};
use super::{LANES, Lanes, Raw, VECTORS, enabled, single};
use crate::cpu::{Bound, blend, prefetch};
use crate::texture::Filter;
use crate::volume::{Axis, DataType, Size};

/// Positions and offsets must fit 32 bits.
pub(super) fn can_address(size: Size) -> bool {
    size.x.max(size.y).max(size.z) < 1 << 17 && size.count() < u32::MAX as usize
}

/// The taps of a vector of samples.
#[derive(Clone, Copy, Zeroable)]
struct Places {
    /// Where each of the four rows starts, or -1 in the border.
    rows: [Lanes; 4],
    /// The lower and upper x index.
    columns: [Lanes; 2],
}

#[derive(Clone, Copy, Zeroable)]
pub(super) struct Scratch {
    pub coordinates: [[Lanes; VECTORS]; 3],
    /// How far along in memory the texels lie that will soon be needed.
    pub lookahead: isize,
    starts: [[u32; LANES]; VECTORS],
    places: [Places; VECTORS],
    run: Run,
}

/// Fetches at the first `vectors` of the coordinates, and hands each channel's results to `store`.
#[inline(always)]
pub(super) fn fetch<T: Raw>(
    bound: &Bound,
    scratch: &mut Scratch,
    vectors: usize,
    mut store: impl FnMut(usize, &[u32]),
) {
    for channel in 0..bound.setup.channels {
        enabled(
            #[inline(always)]
            || fetch_channel::<T>(bound, channel, scratch, vectors),
        );
        store(channel, bytemuck::cast_slice(&scratch.run.results));
    }
}

#[inline(always)]
fn fetch_channel<T: Raw>(bound: &Bound, channel: usize, scratch: &mut Scratch, vectors: usize) {
    let (size, setup, vectors) = (bound.texels.header().size, bound.setup, vectors.min(VECTORS));
    if (setup.format, setup.sampler.filter, setup.channels) == (DataType::F32, Filter::Linear, 1)
        && let Some(cubes) =
            Cubes::new(bytemuck::cast_slice(bound.texels.bytes()), size.x, if size.z > 1 { size.x * size.y } else { 0 })
    {
        return enabled(
            #[inline(always)]
            || fetch_cubes(bound, &cubes, scratch, vectors),
        );
    }
    let Scratch { coordinates, lookahead, places, run, .. } = scratch;
    if channel == 0 {
        for i in 0..vectors {
            (places[i], run.fractions[i]) = address(bound, each!(axis in 3 => coordinates[axis][i]));
        }
    }
    let texels: &[T] = bytemuck::cast_slice(bound.texels.bytes());
    for i in 0..vectors {
        load_taps(bound, texels, channel, &places[i], &mut run.taps[i]);
    }
    if setup.sampler.filter == Filter::Point {
        for i in 0..vectors {
            let raw: [u32; LANES] = bytemuck::must_cast(run.taps[i][0]);
            run.results[i] = bytemuck::must_cast(raw.map(|raw| blend::read_point(setup, raw)));
        }
        return;
    }
    blend_run(
        setup,
        run,
        vectors,
        #[inline(always)]
        |i| {
            let starts: [u32; LANES] = bytemuck::must_cast(places[i].rows[3] + places[i].columns[0]);
            for lane in (0..LANES).step_by(2) {
                prefetch(texels, (starts[lane] as isize + *lookahead) * setup.channels as isize);
            }
        },
    );
}

/// The linear filter on one channel of f32, which can take whole cubes of texels whether or not their taps are live.
#[inline(always)]
fn fetch_cubes(bound: &Bound, cubes: &Cubes, scratch: &mut Scratch, vectors: usize) {
    let Scratch { coordinates, lookahead, starts, run, .. } = scratch;
    let (size, addressing) = (bound.texels.header().size, bound.addressing.to_array());
    let vectors = vectors.min(VECTORS);
    // A bit for each vector with a lane at a seam, in the border, or at the end of the texels.
    let mut irregular = 0u32;
    macro_rules! find_starts {
        (|$axis:ident, $at:ident| $land:expr, $may_jump:literal) => {
            for i in 0..vectors {
                let (mut landed, mut jumps) = ([[Lanes::from(0); 3]; 3], Lanes::from(0));
                for $axis in 0..3 {
                    let $at = coordinates[$axis][i];
                    let [lower, upper, fraction] = $land;
                    landed[$axis] = [lower, upper, fraction];
                    if $may_jump {
                        jumps = jumps | lower | Lanes::from(-1).unless(upper.equals(lower - fraction.above(0)));
                    }
                }
                let [x, y, z] = landed;
                let start = z[0] * (size.x * size.y) as i32 + y[0] * size.x as i32 + x[0];
                (starts[i], run.fractions[i]) = (cubes.limit(start), [x[2], y[2], z[2]]);
                let moved = bytemuck::must_cast::<_, Lanes>(starts[i]) - start;
                irregular |= u32::from((jumps | moved).mask_bits() != 0) << i;
            }
        };
    }
    if addressing.iter().all(is_usual) {
        find_starts!(|axis, at| land_usual(addressing[axis].length, at), false);
    } else {
        find_starts!(|axis, at| land(&addressing[axis], at), true);
    }
    for i in 0..vectors {
        if irregular >> i & 1 == 0 {
            // SAFETY: `cubes` has limited the starts.
            run.taps[i] = unsafe { cubes.load(&starts[i]) };
        } else {
            enabled(
                #[inline(always)]
                || {
                    let places = address(bound, each!(axis in 3 => coordinates[axis][i])).0;
                    load_taps::<u32>(bound, bytemuck::cast_slice(bound.texels.bytes()), 0, &places, &mut run.taps[i]);
                },
            );
        }
    }
    single::blend_run(
        bound.setup,
        run,
        vectors,
        #[inline(always)]
        |i| cubes.prefetch(&starts[i], *lookahead),
    );
}

/// Also gives the fractions.
#[inline(always)]
fn address(bound: &Bound, at: [Lanes; 3]) -> (Places, [Lanes; 3]) {
    let size = bound.texels.header().size;
    let x = land(&bound.addressing[Axis::X], at[0]);
    let y = land(&bound.addressing[Axis::Y], at[1]);
    let z = land(&bound.addressing[Axis::Z], at[2]);
    let (slices, rows) =
        (each!(side in 2 => z[side] * (size.x * size.y) as i32), each!(side in 2 => y[side] * size.x as i32));
    let rows = each!(row in 4 => (slices[row >> 1] + rows[row & 1]) | (y[row & 1] | z[row >> 1]) >> 31);
    (Places { rows, columns: [x[0], x[1]] }, [x[2], y[2], z[2]])
}

#[inline(always)]
fn load_taps<T: Raw>(bound: &Bound, texels: &[T], channel: usize, places: &Places, taps: &mut [Lanes; 8]) {
    let (Places { rows, columns }, channels) = (places, bound.setup.channels);
    let is_point = bound.setup.sampler.filter == Filter::Point;
    if !is_point && channels == 1 && load_neighbours(texels, rows, *columns, taps) {
        return;
    }
    for tap in 0..if is_point { 1 } else { 8 } {
        // A border tap gets the greatest offset, which is past the end, so the bounds check finds it.
        let offsets = (rows[tap >> 1] + columns[tap & 1]) | rows[tap >> 1].equals(-1) | columns[tap & 1] >> 31;
        let raw: &mut [u32; LANES] = bytemuck::must_cast_mut(&mut taps[tap]);
        for (raw, offset) in raw.iter_mut().zip(bytemuck::must_cast::<_, [u32; LANES]>(offsets)) {
            *raw = texels.get(offset as usize * channels + channel).map_or(bound.border[channel], |&raw| raw.into());
        }
    }
}

/// Loads each tap with its neighbour in x, which halves the loads. Returns false if some lane is at a seam or a border.
#[inline(always)]
fn load_neighbours<T: Raw>(texels: &[T], rows: &[Lanes; 4], [lower, upper]: [Lanes; 2], taps: &mut [Lanes; 8]) -> bool {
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
        let starts: &[u32; LANES] = bytemuck::must_cast_ref(&starts[row]);
        let pair = |lane: usize| {
            // SAFETY: every start is from 0 to the length less 2, as was just checked.
            let [first, second] = unsafe { texels.as_ptr().add(starts[lane] as usize).cast::<[T; 2]>().read() };
            u64::from(first.into()) | u64::from(second.into()) << 32
        };
        let mut pairs = [[0; LANES / 2]; 2];
        for half in 0..2 {
            for i in 0..LANES / 2 {
                pairs[half][i] = pair(zipped_lane(half, i));
            }
        }
        let halves: [Lanes; 2] = bytemuck::must_cast(pairs);
        let [first, second] = halves[0].unzip(halves[1]);
        (taps[2 * row], taps[2 * row + 1]) = (first, step.equals(0).choose(first, second));
    }
    true
}
