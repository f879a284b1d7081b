//! The texture unit in lanes, on all cores.

mod blend;
mod cubes;
pub(in crate::cpu::simd) mod flat;
mod landing;
pub(in crate::cpu::simd) mod linear;
mod patch;
pub(in crate::cpu::simd) mod row;
mod scattered;
mod separable;
mod single;
mod walk;

use rayon::prelude::*;

use super::{Doubles, LANES, Lanes, enabled, load_pairs};
use crate::cpu::Bound;
use crate::cpu::tiles::for_each_tile;
use crate::grid::Lattice;
use crate::volume::PerAxis;

/// Samples are handled in runs that keep their taps in the first-level cache.
const RUN: usize = 256;
const VECTORS: usize = RUN / LANES;

/// On a YZ slice each row has cache lines of its own, which at a power-of-two pitch crowd into a few sets.
const MOST_ROWS: usize = 64;

/// The unsigned integer with a texel's width.
trait Raw: bytemuck::Pod + Into<u32> {}

impl<T: bytemuck::Pod + Into<u32>> Raw for T {}

/// Returns false, having written nothing, if the volume needs the scalar path.
pub(in crate::cpu::simd) fn try_fetch(bound: &Bound, lattice: &Lattice, out: &mut [u32]) -> bool {
    match bound.setup.format.bytes() {
        1 => fetch::<u8>(bound, lattice, out),
        2 => fetch::<u16>(bound, lattice, out),
        _ => fetch::<u32>(bound, lattice, out),
    }
}

fn fetch<T: Raw>(bound: &Bound, lattice: &Lattice, out: &mut [u32]) -> bool {
    let (size, channels) = (lattice.size(), bound.setup.channels);
    match lattice {
        Lattice::Separable(axes) if size.x >= 16 => {
            let landings =
                PerAxis::from_fn(|axis| axes[axis].iter().map(|&at| bound.addressing[axis].land(at)).collect());
            for_each_tile(out, size, separable::TILE_ROWS, separable::Scratch::new, |scratch, tile| {
                enabled(
                    #[inline(always)]
                    || separable::fetch::<T>(bound, &landings, scratch, tile),
                )
            });
        }
        _ if !scattered::can_address(bound.texels.header().size) => return false,
        Lattice::Affine(map) if size.x >= 16 => {
            for_each_tile(out, size, patch::HEIGHT, bytemuck::zeroed_box, |scratch, tile| {
                enabled(
                    #[inline(always)]
                    || walk::patches::<T>(bound, map, scratch, tile),
                )
            });
        }
        Lattice::Points(_) => {
            let runs = out.par_chunks_mut(RUN * channels).with_min_len(16).enumerate();
            runs.for_each_init(bytemuck::zeroed_box, |scratch, (run, out)| {
                enabled(
                    #[inline(always)]
                    || walk::rows::<T>(bound, lattice, [run * RUN, 0, 0], scratch, out),
                )
            });
        }
        _ => for_each_tile(out, size, (RUN / size.x).min(MOST_ROWS), bytemuck::zeroed_box, |scratch, tile| {
            let y = tile.rows().start;
            for (z, out) in tile.slices() {
                enabled(
                    #[inline(always)]
                    || walk::rows::<T>(bound, lattice, [0, y, z], scratch, out),
                )
            }
        }),
    }
    true
}

#[inline(always)]
fn store_channel(results: &[u32], channel: usize, channels: usize, out: &mut [u32]) {
    if channels == 1 {
        out.copy_from_slice(&results[..out.len()]);
    } else {
        out.chunks_exact_mut(channels).zip(results).for_each(|(sample, &bits)| sample[channel] = bits);
    }
}
