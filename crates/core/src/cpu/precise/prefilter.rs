//! Turns values into the coefficients of the cubic B-spline that passes through them.

use rayon::prelude::*;

use super::vectorized;
use crate::grid::Real;
use crate::volume::{Axis, DataType, Header, PerAxis};

/// The filter's pole: the square root of 3, less 2.
const POLE: f64 = -0.267_949_192_431_122_7;

/// Each step along a line waits for the one before, so several lines take turns.
const LINES_AT_ONCE: usize = 8;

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
            vectorized(
                #[inline(always)]
                || {
                    let mut groups = plane.chunks_exact_mut(LINES_AT_ONCE * size.x);
                    for group in &mut groups {
                        filter_lines::<T, LINES_AT_ONCE>(group);
                    }
                    for line in groups.into_remainder().chunks_exact_mut(size.x) {
                        filter_lines::<T, 1>(line);
                    }
                },
            );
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

/// Filters along each of `COUNT` lines that lie end to end.
#[inline(always)]
fn filter_lines<T: Real, const COUNT: usize>(values: &mut [T]) {
    let [pole, first, forward, last, back] = factors::<T>();
    let length = values.len() / COUNT;
    let mut lines = values.chunks_exact_mut(length);
    let mut lines: [_; COUNT] = std::array::from_fn(|_| &mut lines.next().unwrap_or_default()[..length]);
    let mut carried = [pole; COUNT];
    for (line, carried) in lines.iter_mut().zip(&mut carried) {
        *carried = line[0] * first;
        line[0] = *carried;
    }
    for i in 1..length {
        for (line, carried) in lines.iter_mut().zip(&mut carried) {
            *carried = pole.fused(*carried, line[i] * forward);
            line[i] = *carried;
        }
    }
    for (line, carried) in lines.iter_mut().zip(&mut carried) {
        *carried = *carried * last;
        line[length - 1] = *carried;
    }
    for i in (0..length - 1).rev() {
        for (line, carried) in lines.iter_mut().zip(&mut carried) {
            *carried = pole.fused(*carried, line[i] * back);
            line[i] = *carried;
        }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::volume::Size;

    #[test]
    fn lines_along_x_have_the_bits_of_the_same_lines_along_y() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (length, count) in [(1, 9), (2, 8), (37, 3), (37, 19)] {
            let transposed =
                |values: &[f32]| Vec::from_iter((0..values.len()).map(|i| values[i % count * length + i / count]));
            let mut lines = Vec::from_iter((0..length * count).map(|_| rng.f32()));
            let mut columns = transposed(&lines);
            filter(
                &Header::new(Size::new(length, count, 1), DataType::F32),
                PerAxis::new(true, false, false),
                &mut lines,
            );
            filter(
                &Header::new(Size::new(count, length, 1), DataType::F32),
                PerAxis::new(false, true, false),
                &mut columns,
            );
            assert_eq!(transposed(&lines), columns);
        }
    }
}
