//! The texture unit in eight lanes, on all cores.

#![allow(unsafe_code, reason = "SIMD instructions are chosen at run time")]
#![allow(clippy::needless_range_loop, reason = "counted loops unroll and inline where iterator adaptors may not")]

mod blend;
mod lanes;
mod scattered;
mod separable;

use rayon::prelude::*;

use self::lanes::Lanes;
use super::Model;
use super::tiles::for_each_tile;
use crate::grid::Lattice;
use crate::volume::PerAxis;

/// Samples are handled in runs that keep their taps in the first-level cache.
const VECTORS: usize = 32;
const RUN: usize = VECTORS * 8;

/// The unsigned integer with a texel's width.
trait Raw: bytemuck::Pod + Into<u32> {}

impl<T: bytemuck::Pod + Into<u32>> Raw for T {}

/// Returns false, having written nothing, if the processor or the volume needs the scalar path.
pub(super) fn try_fetch(model: &Model, lattice: &Lattice, out: &mut [u32]) -> bool {
    super::has_avx2()
        && match model.setup.format.bytes() {
            1 => fetch::<u8>(model, lattice, out),
            2 => fetch::<u16>(model, lattice, out),
            _ => fetch::<u32>(model, lattice, out),
        }
}

fn fetch<T: Raw>(model: &Model, lattice: &Lattice, out: &mut [u32]) -> bool {
    let size = lattice.size();
    match lattice {
        Lattice::Separable(axes) if size.x >= 16 => {
            let landings =
                PerAxis::from_fn(|axis| axes[axis].iter().map(|&at| model.addressing[axis].land(at)).collect());
            for_each_tile(out, size, separable::TILE_ROWS, separable::Scratch::new, |scratch, tile| {
                // SAFETY: `try_fetch` has checked for the instructions.
                unsafe { separable::fetch::<T>(model, &landings, scratch, tile) }
            });
        }
        _ if !scattered::can_address(model.texels.header().size) => return false,
        Lattice::Points(_) => {
            let pieces = out.par_chunks_mut(16 * RUN * model.setup.channels).enumerate();
            pieces.for_each_init(scattered::Scratch::new, |scratch, (piece, out)| {
                // SAFETY: as above.
                unsafe { scattered::fetch::<T>(model, lattice, [piece * 16 * RUN, 0, 0], scratch, out) }
            });
        }
        _ => for_each_tile(out, size, (RUN / size.x).max(8), scattered::Scratch::new, |scratch, tile| {
            let y = tile.rows().start;
            for (z, out) in tile.slices() {
                // SAFETY: as above.
                unsafe { scattered::fetch::<T>(model, lattice, [0, y, z], scratch, out) }
            }
        }),
    }
    true
}

#[inline(always)]
fn store_channel(results: &[Lanes], channel: usize, channels: usize, out: &mut [u32]) {
    let results: &[u32] = bytemuck::cast_slice(results);
    if channels == 1 {
        out.copy_from_slice(&results[..out.len()]);
    } else {
        out.chunks_exact_mut(channels).zip(results).for_each(|(sample, &bits)| sample[channel] = bits);
    }
}
