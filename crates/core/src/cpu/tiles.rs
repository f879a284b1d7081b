//! Shares an output among the cores in tiles, so that neighbouring samples find their texels in cache.

use std::ops::Range;

use rayon::prelude::*;

use crate::volume::Size;

/// Some whole rows of some consecutive slices.
pub struct Tile<'a, T> {
    rows: Range<usize>,
    first_slice: usize,
    row_length: usize,
    slices: Vec<&'a mut [T]>,
}

impl<T> Tile<'_, T> {
    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    /// Each slice's z, and this tile's rows of it.
    pub fn slices(&mut self) -> impl Iterator<Item = (usize, &mut [T])> {
        (self.first_slice..).zip(self.slices.iter_mut().map(|rows| &mut **rows))
    }

    /// Calls `fill` with each row's y, z and values.
    #[inline(always)]
    pub fn for_each_row(&mut self, mut fill: impl FnMut(usize, usize, &mut [T])) {
        let (rows, row_length) = (self.rows(), self.row_length);
        for (z, slice) in self.slices() {
            for (y, row) in rows.clone().zip(slice.chunks_exact_mut(row_length)) {
                fill(y, z, row);
            }
        }
    }
}

/// Runs `fill` on all cores. `out` holds `size` samples, of any number of elements each.
pub fn for_each_tile<T: Send, S>(
    out: &mut [T],
    size: Size,
    tile_rows: usize,
    scratch: impl Fn() -> S + Send + Sync,
    fill: impl Fn(&mut S, &mut Tile<T>) + Send + Sync,
) {
    const TILE_SLICES: usize = 32;
    let row_length = out.len() / (size.y * size.z);
    let across = size.y.div_ceil(tile_rows);
    let mut tiles: Vec<Tile<T>> = Vec::new();
    for (z, slice) in out.chunks_exact_mut(row_length * size.y).enumerate() {
        if z % TILE_SLICES == 0 {
            let rows = (0..size.y).step_by(tile_rows).map(|y| y..(y + tile_rows).min(size.y));
            tiles.extend(rows.map(|rows| Tile { rows, first_slice: z, row_length, slices: Vec::new() }));
        }
        let layer = tiles.len() - across;
        for (tile, rows) in tiles[layer..].iter_mut().zip(slice.chunks_mut(tile_rows * row_length)) {
            tile.slices.push(rows);
        }
    }
    // Left to itself, rayon makes only two pieces for each core, and a core that ends early has none to take.
    let most = tiles.len().div_ceil(16 * rayon::current_num_threads());
    tiles.par_iter_mut().with_max_len(most).for_each_init(scratch, fill);
}
