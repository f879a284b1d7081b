//! The mean over each output cell. Whole rows are summed first, which vectorizes however far apart the cells are.

use super::{add_tap, empty_sum, vectorized};
use crate::cpu::tiles::for_each_tile;
use crate::grid::{AxisWeights, Real};
use crate::volume::{PerAxis, Size};

#[inline(always)]
fn taps(axis: &AxisWeights, sample: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
    (axis.first[sample] as usize..).zip(axis.weights[sample * axis.taps..][..axis.taps].iter().copied())
}

/// The sums are of f64, whatever the brick holds.
pub(super) fn blend<T: Real>(values: &[T], size: Size, axes: &PerAxis<AxisWeights>, out: &mut [T]) {
    let output = Size::from_fn(|axis| axes[axis].first.len());
    let firsts = axes.x.first.iter().map(|&first| first as usize);
    let (left, right) = (firsts.clone().min().unwrap_or(0), firsts.max().unwrap_or(0) + axes.x.taps);
    let scratch = || (vec![0.0; right - left], Vec::new());
    for_each_tile(out, output, 8, scratch, |(columns, rows), tile| {
        vectorized(
            #[inline(always)]
            || {
                tile.for_each_row(
                    #[inline(always)]
                    |y, z, out| {
                        rows.clear();
                        for (k, deep) in taps(&axes.z, z) {
                            let live = taps(&axes.y, y).filter(|(_, down)| deep * down != 0.0);
                            let row = |j: usize| &values[(k * size.y + j) * size.x..][left..right];
                            rows.extend(live.map(|(j, down)| (deep * down, row(j))));
                        }
                        sum_rows(rows, columns);
                        sum_across(&axes.x, left, columns, out);
                    },
                )
            },
        )
    });
}

#[inline(always)]
fn sum_rows<T: Real>(rows: &[(f64, &[T])], columns: &mut [f64]) {
    columns.fill(empty_sum());
    // Three at a time keep more loads in flight, and store less.
    let (triples, others) = rows.as_chunks();
    for [(u, first), (v, second), (w, third)] in triples {
        for (((sum, a), b), c) in columns.iter_mut().zip(*first).zip(*second).zip(*third) {
            *sum = w.mul_add(c.widen(), v.mul_add(b.widen(), u.mul_add(a.widen(), *sum)));
        }
    }
    for (weight, row) in others {
        for (sum, value) in columns.iter_mut().zip(*row) {
            *sum = weight.mul_add(value.widen(), *sum);
        }
    }
}

#[inline(always)]
fn sum_across<T: Real>(axis: &AxisWeights, left: usize, columns: &[f64], out: &mut [T]) {
    for ((out, &first), weights) in out.iter_mut().zip(&axis.first).zip(axis.weights.chunks_exact(axis.taps)) {
        let mut sum = empty_sum();
        for (&weight, &value) in weights.iter().zip(&columns[first as usize - left..]) {
            sum = add_tap(sum, weight, value);
        }
        *out = T::nearest(sum);
    }
}
