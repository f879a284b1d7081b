//! Turns values into the coefficients of the cubic B-spline that passes through them.

use rayon::prelude::*;

use super::vectorized;
use crate::grid::Real;
use crate::volume::{Axis, DataType, Header, PerAxis};

/// The filter's pole: the square root of 3, less 2.
const POLE: f64 = -0.267_949_192_431_122_7;

/// Filters along the chosen axes. The ends act as if constant beyond, and the brick's halo absorbs that.
pub fn prefilter(header: &Header, axes: PerAxis<bool>, bytes: &mut [u8]) {
    match header.dtype {
        DataType::F64 => filter::<f64>(header, axes, bytemuck::cast_slice_mut(bytes)),
        _ => filter::<f32>(header, axes, bytemuck::cast_slice_mut(bytes)),
    }
}

fn filter<T: Real>(header: &Header, axes: PerAxis<bool>, values: &mut [T]) {
    let size = header.size;
    values.par_chunks_exact_mut(size.x * size.y).for_each(|plane| {
        if axes[Axis::X] {
            plane.chunks_exact_mut(size.x).for_each(|row| {
                vectorized(
                    #[inline(always)]
                    || filter_line(row),
                )
            });
        }
        if axes[Axis::Y] {
            vectorized(
                #[inline(always)]
                || filter_rows(&mut plane.chunks_exact_mut(size.x).collect::<Vec<_>>()),
            );
        }
    });
    if axes[Axis::Z] {
        let mut columns: Vec<Vec<&mut [T]>> = (0..size.y).map(|_| Vec::with_capacity(size.z)).collect();
        values.chunks_exact_mut(size.x).enumerate().for_each(|(i, row)| columns[i % size.y].push(row));
        columns.par_iter_mut().for_each(|rows| {
            vectorized(
                #[inline(always)]
                || filter_rows(rows),
            )
        });
    }
}

/// The factors for the first value and for the rest, going forward and then back.
#[inline(always)]
fn factors<T: Real>() -> [T; 5] {
    [
        T::nearest(POLE),
        T::nearest(6.0 / (1.0 - POLE)),
        T::nearest(6.0),
        T::nearest(-POLE / (1.0 - POLE)),
        T::nearest(-POLE),
    ]
}

#[inline(always)]
fn filter_line<T: Real>(line: &mut [T]) {
    let [pole, first, forward, last, back] = factors::<T>();
    line[0] = line[0] * first;
    for i in 1..line.len() {
        line[i] = pole.fused(line[i - 1], line[i] * forward);
    }
    line[line.len() - 1] = line[line.len() - 1] * last;
    for i in (1..line.len()).rev() {
        line[i - 1] = pole.fused(line[i], line[i - 1] * back);
    }
}

/// The same filter across rows, on all their columns at once.
#[inline(always)]
fn filter_rows<T: Real>(rows: &mut [&mut [T]]) {
    let [pole, first, forward, last, back] = factors::<T>();
    for (start, rest) in [(first, forward), (last, back)] {
        rows[0].iter_mut().for_each(|value| *value = *value * start);
        for i in 1..rows.len() {
            let (done, to_do) = rows.split_at_mut(i);
            for (value, &before) in to_do[0].iter_mut().zip(done[i - 1].iter()) {
                *value = pole.fused(before, *value * rest);
            }
        }
        rows.reverse();
    }
}
