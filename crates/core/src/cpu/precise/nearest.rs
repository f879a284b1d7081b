//! Picks stored texels, whatever their type.

use super::{affine, vectorized};
use crate::cpu::tiles::for_each_tile;
use crate::grid::{AffinePlaces, AxisWeights, Places, Stencil};
use crate::volume::{PerAxis, Size, Volume};

pub(super) fn pick(brick: &Volume, stencil: &Stencil, out: &mut [u8]) {
    match 1 << brick.header().texel_bytes().trailing_zeros().min(3) {
        1 => pick_units::<1>(brick, stencil, out),
        2 => pick_units::<2>(brick, stencil, out),
        4 => pick_units::<4>(brick, stencil, out),
        _ => pick_units::<8>(brick, stencil, out),
    }
}

fn pick_units<const BYTES: usize>(brick: &Volume, stencil: &Stencil, out: &mut [u8]) {
    let (size, units) = (brick.header().size, brick.header().texel_bytes() / BYTES);
    let (texels, out) = (Texels { values: brick.bytes().as_chunks::<BYTES>().0, size, units }, out.as_chunks_mut().0);
    match &stencil.places {
        Places::Separable(axes) => texels.along_axes(axes, stencil.size(), out),
        Places::Affine(places) => texels.along_map(places, stencil.size(), out),
    }
}

/// Each is `units` values long.
struct Texels<'a, T> {
    values: &'a [T],
    size: Size,
    units: usize,
}

impl<T: Copy + Send + Sync> Texels<'_, T> {
    #[inline(always)]
    fn start_of(&self, [i, j, k]: [i64; 3]) -> usize {
        ((k as usize * self.size.y + j as usize) * self.size.x + i as usize) * self.units
    }

    /// An enlargement repeats rows and slices, which are then copied whole.
    fn along_axes(&self, axes: &PerAxis<AxisWeights>, output: Size, out: &mut [T]) {
        let units_of = |&first: &i64| (0..self.units).map(move |unit| first as usize * self.units + unit);
        let columns: Vec<usize> = axes.x.first.iter().flat_map(units_of).collect();
        for_each_tile(
            out,
            output,
            16,
            || (),
            |(), tile| {
                let (rows, mut before) = (&axes.y.first[tile.rows()], None::<(i64, &[T])>);
                for (z, slice) in tile.slices() {
                    let k = axes.z.first[z];
                    match before.filter(|(held, _)| *held == k) {
                        Some((_, same)) => slice.copy_from_slice(same),
                        None => self.fill_slice(&columns, rows, k, slice),
                    }
                    before = Some((k, slice));
                }
            },
        );
    }

    fn fill_slice(&self, columns: &[usize], rows: &[i64], k: i64, out: &mut [T]) {
        for (y, &j) in rows.iter().enumerate() {
            let start = y * columns.len();
            if y > 0 && rows[y - 1] == j {
                out.copy_within(start - columns.len()..start, start);
                continue;
            }
            let row = &self.values[self.start_of([0, j, k])..][..self.size.x * self.units];
            out[start..].iter_mut().zip(columns).for_each(|(out, &column)| *out = row[column]);
        }
    }

    fn along_map(&self, places: &AffinePlaces, output: Size, out: &mut [T]) {
        for_each_tile(
            out,
            output,
            8,
            || (),
            |(), tile| {
                vectorized(
                    #[inline(always)]
                    || {
                        tile.for_each_row(
                            #[inline(always)]
                            |y, z, row| {
                                for (x, out) in row.chunks_exact_mut(self.units).enumerate() {
                                    let start = self.start_of(affine::nearest(places, places.map.index(x, y, z)));
                                    match out {
                                        [only] => *only = self.values[start],
                                        _ => out.copy_from_slice(&self.values[start..][..self.units]),
                                    }
                                }
                            },
                        )
                    },
                );
            },
        );
    }
}
