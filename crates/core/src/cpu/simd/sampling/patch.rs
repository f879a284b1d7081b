//! An affine map's values on a patch of samples, which marches along z. A small patch finds its texels in cache, however the
//! volume is turned.

use super::{Doubles, LANES, VECTORS};
use crate::grid::AffineBlock;
use crate::volume::Size;

/// The vectors in a row of a patch.
pub(super) const ACROSS: usize = WIDTH / LANES;
pub(super) const WIDTH: usize = 32;
pub(super) const HEIGHT: usize = VECTORS / ACROSS;

/// The terms of [`AffineBlock::at`] that do not depend on z, by vector and axis.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Patch([[[Doubles; 2]; 3]; VECTORS]);

impl Patch {
    /// Puts the patch's corner at a column and row of the block.
    #[inline(always)]
    pub fn move_to(&mut self, map: &AffineBlock, x: usize, y: usize) {
        let [x, y, _] = map.index(x, y, 0);
        for (axis, factors) in map.rows.iter().enumerate() {
            let mut across = [0.0; WIDTH];
            across.iter_mut().zip(0..).for_each(|(term, i)| *term = factors[0] * (x + f64::from(i)));
            let across: [[Doubles; 2]; ACROSS] = bytemuck::must_cast(across);
            for (row, vectors) in (0..).zip(self.0.as_chunks_mut::<ACROSS>().0) {
                let down = factors[1] * (y + f64::from(row));
                for i in 0..ACROSS {
                    vectors[i][axis] = [across[i][0].plus(down), across[i][1].plus(down)];
                }
            }
        }
    }

    /// The remaining term of each axis, for a slice of the block.
    #[inline(always)]
    pub fn depth(map: &AffineBlock, z: usize) -> [f64; 3] {
        let z = map.index(0, 0, z)[2];
        map.rows.map(|factors| factors[2] * z + factors[3])
    }

    #[inline(always)]
    pub fn at(&self, vector: usize, axis: usize, depth: [f64; 3]) -> [Doubles; 2] {
        let [first, second] = self.0[vector][axis];
        [first.plus(depth[axis]), second.plus(depth[axis])]
    }
}

/// Copies a patch's results to the rows that start `out`, which are those of `block` and have `width` samples left.
#[inline(always)]
pub(super) fn store<T: Copy>(results: &[T], width: usize, out: &mut [T], block: Size) {
    let (row_length, slice_length) = (block.x, block.x * block.y);
    for (results, out) in results.as_chunks::<WIDTH>().0.iter().zip(out.chunks_mut(row_length)) {
        // The patch's next slice is too far off for the processor to foresee.
        for x in [0, WIDTH / 2] {
            crate::cpu::prefetch(out, (slice_length + x) as isize);
        }
        match out[..width].first_chunk_mut() {
            Some(out) => *out = *results,
            None => out[..width].copy_from_slice(&results[..width]),
        }
    }
}
