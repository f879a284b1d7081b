//! The precise linear filter on f32, at the positions of an affine map. It has the arithmetic of `cpu::precise::affine`.

use super::cubes::Cubes;
use super::patch::{self, ACROSS, HEIGHT, Patch, WIDTH};
use super::{Doubles, LANES, Lanes, VECTORS, enabled};
use crate::cpu::tiles::{Tile, for_each_tile};
use crate::grid::AffinePlaces;
use crate::volume::Size;

/// Adding it leaves a whole number in the low bits of an f64.
const ROUNDER: f64 = (3u64 << 51) as f64;

#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Scratch {
    patch: Patch,
    starts: [[u32; LANES]; VECTORS],
    /// The lower tap's, on each axis.
    weights: [[Lanes; 3]; VECTORS],
    results: [Lanes; VECTORS],
}

/// Returns false, having written nothing, if the brick needs the portable path.
pub(in crate::cpu::simd) fn try_blend(values: &[u32], size: Size, places: &AffinePlaces, out: &mut [u32]) -> bool {
    // Offsets are summed from the volume's first texel, and must stay exact.
    let is_near = places.start.to_array().iter().all(|start| start.abs() < 1 << 18);
    let cubes = Cubes::new(values, size.x, size.x * size.y).filter(|_| is_near);
    let Some(cubes) = cubes else { return false };
    for_each_tile(out, places.map.block.size(), HEIGHT, bytemuck::zeroed_box, |scratch, tile| {
        enabled(
            #[inline(always)]
            || blend(&cubes, size, places, scratch, tile),
        )
    });
    true
}

#[inline(always)]
fn blend(cubes: &Cubes, size: Size, places: &AffinePlaces, scratch: &mut Scratch, tile: &mut Tile<u32>) {
    let (map, limits, rows) = (&places.map, places.limits.to_array(), tile.rows());
    let (row_length, vectors) = (map.block.x.len(), (rows.len() * ACROSS).min(VECTORS));
    let strides = [1, size.x, size.x * size.y].map(|stride| stride as f64);
    let origin = (0..3).fold(ROUNDER, |origin, axis| origin - places.start.to_array()[axis] as f64 * strides[axis]);
    let lookahead = map.lookahead(size, [1.0; 3]);
    for x in (0..row_length).step_by(WIDTH) {
        scratch.patch.move_to(map, x, rows.start);
        for (z, out) in tile.slices() {
            let depth = Patch::depth(map, z);
            for i in 0..vectors {
                let mut offsets = [Doubles::from(origin); 2];
                for axis in 0..3 {
                    let mut fractions = scratch.patch.at(i, axis, depth);
                    for half in 0..2 {
                        let position = fractions[half].clamp(limits[axis]);
                        offsets[half] = position.floor().mul_add(strides[axis], offsets[half]);
                        fractions[half] = position.minus(position.floor());
                    }
                    scratch.weights[i][axis] = Lanes::from(1.0).float_sub(fractions[0].narrow(fractions[1]));
                }
                // Only lanes past the end of a row can lie outside the brick.
                scratch.starts[i] = cubes.limit(offsets[0].low_words(offsets[1]));
            }
            for i in 0..vectors {
                cubes.prefetch(&scratch.starts[i], lookahead);
                // SAFETY: `cubes` has limited the starts.
                let taps = unsafe { cubes.load(&scratch.starts[i]) };
                scratch.results[i] = blend_taps(taps, scratch.weights[i]);
            }
            patch::store(bytemuck::cast_slice(&scratch.results), row_length - x, &mut out[x..], map.block.size());
        }
    }
}

#[inline(always)]
fn blend_taps(taps: [Lanes; 8], lower: [Lanes; 3]) -> Lanes {
    let upper = each!(axis in 3 => Lanes::from(1.0).float_sub(lower[axis]));
    macro_rules! blend_by {
        ($pair:ident) => {{
            let rows = each!(i in 4 => $pair([taps[2 * i], taps[2 * i + 1]], [lower[0], upper[0]]));
            let planes = each!(i in 2 => $pair([rows[2 * i], rows[2 * i + 1]], [lower[1], upper[1]]));
            $pair(planes, [lower[2], upper[2]])
        }};
    }
    // A tap with no weight changes a sum only to NaN, or in the sign of a zero.
    let sum = blend_by!(add_both);
    if sum.is_zero_or_nan().mask_bits() == 0 { sum } else { blend_by!(add_weighted) }
}

#[inline(always)]
fn add_both(values: [Lanes; 2], weights: [Lanes; 2]) -> Lanes {
    weights[1].float_mul_add(values[1], weights[0].float_mul(values[0]))
}

/// Leaves out a tap whose weight is 0, by making its product -0.
#[inline(always)]
fn add_weighted(values: [Lanes; 2], weights: [Lanes; 2]) -> Lanes {
    add_both(each!(i in 2 => weights[i].equals(0).choose(-0.0, values[i])), weights)
}
