//! Blends at the positions of an affine map.

use bytemuck::{cast_slice, cast_slice_mut};

use super::{add_tap, empty_sum, vectorized};
use crate::cpu::tiles::for_each_tile;
use crate::cpu::{Width, prefetch};
use crate::grid::{AffinePlaces, Kernel, Real, Warp};
use crate::volume::{Axis, Size};

/// Positions are worked out for a run of samples first, which the compiler vectorizes.
const RUN: usize = 32;

#[inline(always)]
fn position(places: &AffinePlaces, warp: Option<&Warp>, axis: Axis, index: [f64; 3]) -> f64 {
    let [least, most] = places.limits[axis];
    let position = match warp {
        Some(warp) => warp.at(&places.map, axis, index),
        None => places.map.at(axis as usize, index),
    };
    // Unlike `clamp`, these compile to one instruction each.
    let position = if position < least { least } else { position };
    if position > most { most } else { position }
}

#[inline(always)]
pub(super) fn nearest(places: &AffinePlaces, index: [f64; 3]) -> [i64; 3] {
    let mut texel = [0; 3];
    for axis in Axis::ALL {
        texel[axis as usize] =
            (position(places, places.warp.as_deref(), axis, index) + 0.5).floor() as i64 - places.start[axis];
    }
    texel
}

pub(super) fn blend<T: Real>(
    width: Option<Width>,
    values: &[T],
    size: Size,
    kernel: Kernel,
    places: &AffinePlaces,
    out: &mut [T],
) {
    match (kernel, width.filter(|_| places.warp.is_none())) {
        (Kernel::Cubic, _) => blend_with(values, size, places, T::cubic_weights, out),
        (_, Some(width)) if width.try_linear(cast_slice(values), size, places, cast_slice_mut(out)) => {}
        _ => blend_with(values, size, places, T::linear_weights, out),
    }
}

/// What a run of samples needs between its steps. Each array has the sample last, or last but for a row of taps.
struct Scratch<T, const TAPS: usize> {
    weights: [[[T; RUN]; TAPS]; 3],
    taps: [[[[T; TAPS]; RUN]; TAPS]; TAPS],
    lookahead: isize,
}

fn blend_with<T: Real, const TAPS: usize>(
    values: &[T],
    size: Size,
    places: &AffinePlaces,
    weights_of: impl Fn(f64) -> [T; TAPS] + Sync + Copy,
    out: &mut [T],
) {
    let (output, zero) = (places.map.block.size(), T::nearest(0.0));
    let lookahead = places.map.lookahead(size, [1.0; 3]);
    let scratch = || {
        Box::new(Scratch { weights: [[[zero; RUN]; TAPS]; 3], taps: [[[[zero; TAPS]; RUN]; TAPS]; TAPS], lookahead })
    };
    // A small patch that marches along z finds its texels in cache, however the volume is turned.
    for_each_tile(out, output, 8, scratch, |scratch, tile| {
        for x in (0..output.x).step_by(RUN) {
            vectorized(
                #[inline(always)]
                || {
                    tile.for_each_row(
                        #[inline(always)]
                        |y, z, row| {
                            let sums = blend_run(
                                values,
                                size,
                                places,
                                places.map.index(x, y, z),
                                (output.x - x).min(RUN),
                                weights_of,
                                scratch,
                            );
                            match row[x..].first_chunk_mut() {
                                Some(out) => *out = sums,
                                None => row[x..].copy_from_slice(&sums[..output.x - x]),
                            }
                        },
                    )
                },
            );
        }
    });
}

#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "several arrays share the index")]
fn blend_run<T: Real, const TAPS: usize>(
    values: &[T],
    size: Size,
    places: &AffinePlaces,
    [x, y, z]: [f64; 3],
    count: usize,
    weights_of: impl Fn(f64) -> [T; TAPS],
    Scratch { weights, taps, lookahead }: &mut Scratch<T, TAPS>,
) -> [T; RUN] {
    // Adding 2^52 leaves a whole number in the low bits, which avoids a conversion that does not vectorize.
    let mut offsets = [(1u64 << 52) as f64; RUN];
    for (axis, stride) in Axis::ALL.into_iter().zip([1, size.x, size.x * size.y]) {
        let shift = (1 - TAPS as i64 / 2 - places.start[axis]) as f64;
        let mut positions = [0.0; RUN];
        let run = positions.iter_mut().zip(0..).map(|(out, i)| (out, [x + f64::from(i), y, z]));
        // Choosing outside the loop leaves the usual one free to vectorize.
        match places.warp.as_deref() {
            None => run.for_each(|(out, index)| *out = position(places, None, axis, index)),
            warp => run.for_each(|(out, index)| *out = position(places, warp, axis, index)),
        }
        for i in 0..RUN {
            let position = positions[i];
            offsets[i] = (position.floor() + shift).mul_add(stride as i64 as f64, offsets[i]);
            let sample = weights_of(position - position.floor());
            for tap in 0..TAPS {
                weights[axis as usize][tap][i] = sample[tap];
            }
        }
    }
    let reach = (TAPS - 1) * (size.y + 1) * size.x + TAPS;
    for i in 0..count.min(RUN) {
        let start = (offsets[i].to_bits() & ((1 << 52) - 1)) as usize;
        let cube = &values[start..][..reach];
        for k in 0..TAPS {
            for j in 0..TAPS {
                taps[k][j][i].copy_from_slice(&cube[(k * size.y + j) * size.x..][..TAPS]);
            }
        }
    }
    for offset in offsets.iter().step_by(2) {
        prefetch(values, (offset.to_bits() & ((1 << 52) - 1)) as isize + reach as isize - 1 + *lookahead);
    }
    let mut sums = [empty_sum(); RUN];
    for i in 0..RUN {
        for k in 0..TAPS {
            let mut plane = empty_sum();
            for j in 0..TAPS {
                let mut row = empty_sum();
                for tap in 0..TAPS {
                    row = add_tap(row, weights[0][tap][i], taps[k][j][i][tap]);
                }
                plane = add_tap(plane, weights[1][j][i], row);
            }
            sums[i] = add_tap(sums[i], weights[2][k][i], plane);
        }
    }
    sums
}
