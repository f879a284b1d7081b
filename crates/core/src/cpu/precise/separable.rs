//! Blends one axis at a time. Each source row and plane is blended once for all the samples of a tile that use it.

use super::{add_tap, empty_sum, vectorized};
use crate::cpu::prefetch;
use crate::cpu::simd::{Stretch, Width};
use crate::cpu::tiles::for_each_tile;
use crate::grid::{AxisWeights, Real};
use crate::volume::{PerAxis, Size};

/// Keeps a tile's planes in the second-level cache.
const TILE_SAMPLES: usize = 16384;

/// The most texels of a row to ask for ahead of time.
const PREFETCHED: usize = 512;

struct Table<T> {
    taps: usize,
    first: Vec<usize>,
    weights: Vec<T>,
}

impl<T: Real> Table<T> {
    fn new(axis: &AxisWeights) -> Self {
        let first = axis.first.iter().map(|&first| first as usize).collect();
        Self { taps: axis.taps, first, weights: axis.weights.iter().map(|&weight| T::nearest(weight)).collect() }
    }

    /// The texel and weight of each of a sample's taps that has a share in it.
    #[inline(always)]
    fn live_taps(&self, sample: usize) -> impl Iterator<Item = (usize, T)> {
        let weights = self.weights[sample * self.taps..][..self.taps].iter().copied();
        (self.first[sample]..).zip(weights).filter(|&(_, weight)| weight != T::nearest(0.0))
    }

    #[inline(always)]
    fn blend_row(&self, row: &[T], out: &mut [T]) {
        if self.taps == 2 { self.blend_row_by::<2>(row, out) } else { self.blend_row_by::<4>(row, out) }
    }

    /// Copying the taps side by side first lets the sums vectorize.
    #[inline(always)]
    fn blend_row_by<const TAPS: usize>(&self, row: &[T], out: &mut [T]) {
        const RUN: usize = 128;
        let mut copied = [[empty_sum(); TAPS]; RUN];
        assert!(row.len() >= TAPS, "a brick holds every tap");
        let last = row.len() - TAPS;
        let runs = self.first.chunks(RUN).zip(self.weights.as_chunks::<TAPS>().0.chunks(RUN));
        for (out, (firsts, weights)) in out.chunks_mut(RUN).zip(runs) {
            for (taps, &first) in copied.iter_mut().zip(firsts) {
                // The limit changes nothing, but is quicker than a bounds check.
                taps.copy_from_slice(&row[first.min(last)..][..TAPS]);
            }
            for ((out, taps), weights) in out.iter_mut().zip(&copied).zip(weights) {
                let mut sum = empty_sum();
                for (&value, &weight) in taps.iter().zip(weights) {
                    sum = add_tap(sum, weight, value);
                }
                *out = sum;
            }
        }
    }
}

/// The four most recent blended rows, or planes, found by their source index.
struct Recent<T> {
    slots: [(Option<usize>, Vec<T>); 4],
}

impl<T: Real> Recent<T> {
    fn new() -> Self {
        Self { slots: std::array::from_fn(|_| (None, Vec::new())) }
    }

    fn forget(&mut self) {
        self.slots.iter_mut().for_each(|slot| slot.0 = None);
    }

    /// Sums a sample's taps, which are consecutive, into `out`. `make` fills in those that are not at hand.
    #[inline(always)]
    fn blend(
        &mut self,
        mut taps: impl Iterator<Item = (usize, T)>,
        out: &mut [T],
        mut make: impl FnMut(usize, &mut [T]),
    ) {
        let mut is_first = true;
        while let Some(tap) = taps.next() {
            // Two taps at a time write `out` only once under the linear kernel.
            let pair = [Some(tap), taps.next()];
            for (index, _) in pair.into_iter().flatten() {
                let (held, values) = &mut self.slots[index % 4];
                if held.replace(index) != Some(index) {
                    values.resize(out.len(), empty_sum());
                    make(index, values);
                }
            }
            let lower = self.slots[tap.0 % 4].1.iter();
            let start = |out: T| if is_first { empty_sum() } else { out };
            match pair[1] {
                None => out.iter_mut().zip(lower).for_each(
                    #[inline(always)]
                    |(out, &a)| *out = tap.1.fused(a, start(*out)),
                ),
                Some((index, weight)) => {
                    let upper = &self.slots[index % 4].1;
                    for ((out, &a), &b) in out.iter_mut().zip(lower).zip(upper) {
                        *out = weight.fused(b, tap.1.fused(a, start(*out)));
                    }
                }
            }
            is_first = false;
        }
    }
}

/// Blends source rows along x.
struct Across<'a, T> {
    values: &'a [T],
    size: Size,
    table: &'a Table<T>,
    stretch: Option<Stretch>,
}

impl<T: Real> Across<'_, T> {
    #[inline(always)]
    fn blend(&self, row: usize, [plane, next_plane]: [usize; 2], out: &mut [T]) {
        let [start, ahead] =
            [(plane * self.size.y + row) * self.size.x, (next_plane * self.size.y + row) * self.size.x];
        // The processor does not foresee the jump to the next plane.
        if !self.stretch.as_ref().is_some_and(Stretch::prefetches) {
            for x in (0..self.size.x.min(PREFETCHED)).step_by(64 / size_of::<T>()) {
                prefetch(self.values, (ahead + x) as isize);
            }
        }
        let (texels, ahead) = (bytemuck::cast_slice(&self.values[start..]), ahead as isize - start as isize);
        if let Some(stretch) = &self.stretch
            && stretch.try_blend(texels, ahead, bytemuck::cast_slice_mut(out))
        {
            return;
        }
        self.table.blend_row(&self.values[start..][..self.size.x], out);
    }
}

pub(super) fn blend<T: Real>(
    width: Option<Width>,
    values: &[T],
    size: Size,
    axes: &PerAxis<AxisWeights>,
    out: &mut [T],
) {
    let tables = PerAxis::from_fn(|axis| Table::<T>::new(&axes[axis]));
    let across =
        Across { values, size, table: &tables.x, stretch: width.and_then(|width| Stretch::new(width, &axes.x)) };
    let output = Size::from_fn(|axis| axes[axis].first.len());
    let mut live_planes: Vec<_> = (0..output.z).flat_map(|z| tables.z.live_taps(z).map(|(k, _)| k)).collect();
    live_planes.sort_unstable();
    let tile_rows = (TILE_SAMPLES / output.x).min(output.y.div_ceil(2 * rayon::current_num_threads())).max(4);
    for_each_tile(
        out,
        output,
        tile_rows,
        || (Recent::new(), Recent::new()),
        |(planes, rows), tile| {
            vectorized(
                #[inline(always)]
                || {
                    planes.forget();
                    let ys = tile.rows();
                    for (z, out) in tile.slices() {
                        planes.blend(
                            tables.z.live_taps(z),
                            out,
                            #[inline(always)]
                            |k, plane| {
                                rows.forget();
                                let next = *live_planes.get(live_planes.partition_point(|&own| own <= k)).unwrap_or(&k);
                                for (y, out) in ys.clone().zip(plane.chunks_exact_mut(output.x)) {
                                    rows.blend(
                                        tables.y.live_taps(y),
                                        out,
                                        #[inline(always)]
                                        |j, row| across.blend(j, [k, next], row),
                                    );
                                }
                            },
                        );
                    }
                },
            );
        },
    );
}
