//! The texture unit in eight lanes, on all cores.

#![allow(unsafe_code, reason = "SIMD instructions are chosen at run time")]
#![allow(clippy::needless_range_loop, reason = "counted loops unroll and inline where iterator adaptors may not")]

mod blend;
mod lanes;
mod prepared;
mod scattered;
mod separable;

use rayon::prelude::*;

use super::Model;
use super::tiles::for_each_tile;
use crate::grid::Lattice;
use crate::volume::PerAxis;

/// Samples are handled in runs that keep their taps in the first-level cache.
const VECTORS: usize = 32;
const RUN: usize = VECTORS * 8;

/// On a YZ slice each row has cache lines of its own, which at a power-of-two pitch crowd into a few sets.
const MOST_ROWS: usize = 64;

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
    let (size, channels) = (lattice.size(), model.setup.channels);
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
            let runs = out.par_chunks_mut(RUN * channels).with_min_len(16).enumerate();
            runs.for_each_init(
                || scattered::Scratch::new(model, lattice),
                |scratch, (run, out)| {
                    // SAFETY: as above.
                    unsafe {
                        scattered::fetch::<T>(
                            model,
                            lattice,
                            [run * RUN, 0, 0],
                            [out.len() / channels, 1],
                            scratch,
                            out,
                        )
                    }
                },
            );
        }
        // A small patch that marches along z finds its texels in cache, however the volume is turned.
        _ => for_each_tile(
            out,
            size,
            (RUN / size.x.min(32)).min(MOST_ROWS),
            || scattered::Scratch::new(model, lattice),
            |scratch, tile| {
                let rows = tile.rows();
                for x in (0..size.x).step_by(32) {
                    for (z, out) in tile.slices() {
                        let patch = [(size.x - x).min(32), rows.len()];
                        // SAFETY: as above.
                        unsafe {
                            scattered::fetch::<T>(
                                model,
                                lattice,
                                [x, rows.start, z],
                                patch,
                                scratch,
                                &mut out[x * channels..],
                            )
                        }
                    }
                }
            },
        ),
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
