//! Blends at the positions of an affine map.

use super::{add_tap, empty_sum, vectorized};
use crate::cpu::tiles::for_each_tile;
use crate::grid::{AffinePlaces, Kernel, Real};
use crate::volume::{Axis, Size};

/// Positions are worked out for a run of samples first, which the compiler vectorizes.
const RUN: usize = 64;

#[inline(always)]
fn position(places: &AffinePlaces, axis: Axis, index: [f64; 3]) -> f64 {
    let ([least, most], position) = (places.limits[axis], places.map.at(axis as usize, index));
    // Unlike `clamp`, these compile to one instruction each.
    let position = if position < least { least } else { position };
    if position > most { most } else { position }
}

#[inline(always)]
pub(super) fn nearest(places: &AffinePlaces, index: [f64; 3]) -> [i64; 3] {
    let mut texel = [0; 3];
    for axis in Axis::ALL {
        texel[axis as usize] = (position(places, axis, index) + 0.5).floor() as i64 - places.start[axis];
    }
    texel
}

pub(super) fn blend<T: Real>(values: &[T], size: Size, kernel: Kernel, places: &AffinePlaces, out: &mut [T]) {
    for_each_tile(
        out,
        places.map.block.size(),
        8,
        || (),
        |(), tile| {
            vectorized(
                #[inline(always)]
                || {
                    tile.for_each_row(
                        #[inline(always)]
                        |y, z, row| {
                            for (run, out) in row.chunks_mut(RUN).enumerate() {
                                let index = places.map.index(run * RUN, y, z);
                                match kernel {
                                    Kernel::Cubic => {
                                        blend_run(values, size, places, index, -1.0, T::cubic_weights, out)
                                    }
                                    _ => blend_run(values, size, places, index, 0.0, T::linear_weights, out),
                                }
                            }
                        },
                    )
                },
            );
        },
    );
}

#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "several arrays share the index")]
fn blend_run<T: Real, const TAPS: usize>(
    values: &[T],
    size: Size,
    places: &AffinePlaces,
    [x, y, z]: [f64; 3],
    first_tap: f64,
    weights_of: impl Fn(f64) -> [T; TAPS],
    out: &mut [T],
) {
    // Adding 2^52 leaves a whole number in the low bits, which avoids a conversion that does not vectorize.
    let mut offsets = [(1u64 << 52) as f64; RUN];
    let mut weights = [[[T::nearest(0.0); RUN]; TAPS]; 3];
    for (axis, stride) in Axis::ALL.into_iter().zip([1, size.x, size.x * size.y]) {
        let shift = first_tap - places.start[axis] as f64;
        for i in 0..RUN {
            let position = position(places, axis, [x + f64::from(i as i32), y, z]);
            offsets[i] += (position.floor() + shift) * stride as f64;
            let sample = weights_of(position - position.floor());
            for tap in 0..TAPS {
                weights[axis as usize][tap][i] = sample[tap];
            }
        }
    }
    let mut taps = [[[[T::nearest(0.0); RUN]; TAPS]; TAPS]; TAPS];
    for i in 0..out.len().min(RUN) {
        let start = (offsets[i].to_bits() & ((1 << 52) - 1)) as usize;
        for k in 0..TAPS {
            for j in 0..TAPS {
                let row = &values[start + (k * size.y + j) * size.x..][..TAPS];
                for tap in 0..TAPS {
                    taps[k][j][tap][i] = row[tap];
                }
            }
        }
    }
    let mut sums = [empty_sum(); RUN];
    for i in 0..RUN {
        for k in 0..TAPS {
            let mut plane = empty_sum();
            for j in 0..TAPS {
                let mut row = empty_sum();
                for tap in 0..TAPS {
                    row = add_tap(row, weights[0][tap][i], taps[k][j][tap][i]);
                }
                plane = add_tap(plane, weights[1][j][i], row);
            }
            sums[i] = add_tap(sums[i], weights[2][k][i], plane);
        }
    }
    out.copy_from_slice(&sums[..out.len()]);
}
