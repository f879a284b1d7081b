//! Takes a lattice's samples in runs, and writes out their coordinates for `scattered`.

use super::patch::{self, ACROSS, Patch, WIDTH};
use super::scattered::{self, Scratch};
use super::{LANES, Raw, store_channel};
use crate::cpu::Bound;
use crate::cpu::tiles::Tile;
use crate::grid::{AffineBlock, Lattice};
use crate::volume::Axis;

/// Fills whole rows of one slice, or part of one row: at most [`super::RUN`] samples, from the lattice's at `corner` on.
#[inline(always)]
pub(super) fn rows<T: Raw>(
    bound: &Bound,
    lattice: &Lattice,
    corner: [usize; 3],
    scratch: &mut Scratch,
    out: &mut [u32],
) {
    let (count, width) = (out.len() / bound.setup.channels, lattice.size().x);
    for (axis, coordinates) in Axis::ALL.into_iter().zip(&mut scratch.coordinates) {
        let coordinates = &mut bytemuck::cast_slice_mut(coordinates)[..count];
        match (lattice, width, axis) {
            // A YZ slice has rows of one sample, which are too short to fill one by one.
            (Lattice::Separable(axes), 1, Axis::Y) => coordinates.copy_from_slice(&axes.y[corner[1]..][..count]),
            (Lattice::Separable(axes), 1, _) => coordinates.fill(axes[axis][corner[axis as usize]]),
            _ => {
                for (row, run) in coordinates.chunks_mut(width).enumerate() {
                    lattice.fill_row(axis, [corner[0], corner[1] + row, corner[2]], run);
                }
            }
        }
    }
    scattered::fetch::<T>(bound, scratch, count.div_ceil(LANES), |channel, results| {
        store_channel(results, channel, bound.setup.channels, out)
    });
}

/// Fills a tile of at most [`patch::HEIGHT`] rows.
#[inline(always)]
pub(super) fn patches<T: Raw>(
    bound: &Bound,
    map: &AffineBlock,
    (patch, scratch): &mut (Patch, Scratch),
    tile: &mut Tile<u32>,
) {
    let (size, channels) = (bound.texels.header().size, bound.setup.channels);
    scratch.lookahead = map.lookahead(size, bound.setup.sampler.units(size).to_array());
    let (rows, row_length) = (tile.rows(), map.block.x.len());
    for x in (0..row_length).step_by(WIDTH) {
        patch.move_to(map, x, rows.start);
        for (z, out) in tile.slices() {
            let (depth, vectors) = (Patch::depth(map, z), (rows.len() * ACROSS).min(super::VECTORS));
            for i in 0..vectors {
                for axis in 0..3 {
                    let [first, second] = patch.at(i, axis, depth);
                    scratch.coordinates[axis][i] = first.narrow(second);
                }
            }
            let width = WIDTH.min(row_length - x);
            scattered::fetch::<T>(
                bound,
                scratch,
                vectors,
                #[inline(always)]
                |channel, results| {
                    if channels == 1 {
                        return patch::store(results, width, &mut out[x..], map.block.size());
                    }
                    for (results, out) in results.chunks(WIDTH).zip(out.chunks_mut(row_length * channels)) {
                        store_channel(results, channel, channels, &mut out[x * channels..][..width * channels]);
                    }
                },
            );
        }
    }
}
