//! The mean over each output cell. Whole rows are summed first, which vectorizes however far apart the cells are.

use std::ops::Range;

use rayon::prelude::*;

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
                        columns.fill(empty_sum());
                        sum_rows(rows, columns);
                        sum_across(&axes.x, left, columns, out);
                    },
                )
            },
        )
    });
}

/// The same means from a brick that is never whole. Its pieces have whole rows, and come in the order of those rows.
pub struct RunningArea<'a> {
    axes: &'a PerAxis<AxisWeights>,
    width: usize,
    /// For each row of the output, the sum of each of the brick's columns.
    columns: Vec<f64>,
}

impl<'a> RunningArea<'a> {
    pub fn new(axes: &'a PerAxis<AxisWeights>, width: usize) -> Self {
        Self { axes, width, columns: vec![empty_sum(); width * axes.y.first.len() * axes.z.first.len()] }
    }

    pub fn add<T: Real>(&mut self, piece: &[T], ys: &Range<usize>, zs: &Range<usize>) {
        let (axes, width, height) = (self.axes, self.width, self.axes.y.first.len());
        fn within(axis: &AxisWeights, sample: usize, held: &Range<usize>) -> impl Iterator<Item = (usize, f64)> {
            let before = held.start.saturating_sub(axis.first[sample] as usize);
            taps(axis, sample)
                .skip(before)
                .take_while(|(i, _)| *i < held.end)
                .map(|(i, weight)| (i - held.start, weight))
        }
        self.columns.par_chunks_exact_mut(width).enumerate().for_each(|(row, columns)| {
            let mut rows = Vec::new();
            for (k, deep) in within(&axes.z, row / height, zs) {
                let live = within(&axes.y, row % height, ys).filter(|(_, down)| deep * down != 0.0);
                rows.extend(live.map(|(j, down)| (deep * down, &piece[(k * ys.len() + j) * width..][..width])));
            }
            vectorized(
                #[inline(always)]
                || sum_rows(&rows, columns),
            );
        });
    }

    pub fn finish<T: Real>(self, out: &mut [T]) {
        for (columns, out) in self.columns.chunks_exact(self.width).zip(out.chunks_exact_mut(self.axes.x.first.len())) {
            sum_across(&self.axes.x, 0, columns, out);
        }
    }
}

#[inline(always)]
fn sum_rows<T: Real>(rows: &[(f64, &[T])], columns: &mut [f64]) {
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
