//! Copies between two layouts of the same values.

/// How many rows are read side by side in a transposition. More would push each other out of the cache.
const ROWS_AT_ONCE: usize = 16;

#[derive(Clone, Copy)]
struct Dimension {
    length: usize,
    from_step: usize,
    to_step: usize,
}

/// Copies row-major values of `width` bytes to where each dimension's `(length, stride)` puts them in `out`.
pub fn scatter(values: &[u8], dimensions: &[(usize, usize)], width: usize, out: &mut [u8]) {
    let (mut run, mut from_step, mut loops) = (width, width, Vec::new());
    for &(length, stride) in dimensions.iter().rev().filter(|&&(length, _)| length > 1) {
        match loops.is_empty() && stride * width == run {
            true => run *= length,
            false => loops.insert(0, Dimension { length, from_step, to_step: stride * width }),
        }
        from_step *= length;
    }
    // The two innermost loops are those along which each side is densest.
    let once = Dimension { length: 1, from_step: 0, to_step: 0 };
    let along = loops.pop().unwrap_or(once);
    let densest = (0..loops.len()).min_by_key(|&d| loops[d].to_step).filter(|&d| loops[d].to_step < along.to_step);
    let across = densest.map_or(once, |d| loops.remove(d));
    let copy_plane = match run {
        1 => copy_plane::<1>,
        2 => copy_plane::<2>,
        4 => copy_plane::<4>,
        8 => copy_plane::<8>,
        _ => copy_plane::<0>,
    };
    for mut number in 0..loops.iter().map(|own| own.length).product() {
        let (mut from, mut to) = (0, 0);
        for own in loops.iter().rev() {
            (from, to) = (from + number % own.length * own.from_step, to + number % own.length * own.to_step);
            number /= own.length;
        }
        copy_plane(&values[from..], [along, across], run, &mut out[to..]);
    }
}

/// `RUN` is `run`, which makes each copy one instruction, or else 0.
fn copy_plane<const RUN: usize>(values: &[u8], [along, across]: [Dimension; 2], run: usize, out: &mut [u8]) {
    let run = if RUN == 0 { run } else { RUN };
    for first in (0..across.length).step_by(ROWS_AT_ONCE) {
        for i in 0..along.length {
            let mut from = i * along.from_step + first * across.from_step;
            let mut to = i * along.to_step + first * across.to_step;
            for _ in first..across.length.min(first + ROWS_AT_ONCE) {
                out[to..to + run].copy_from_slice(&values[from..from + run]);
                (from, to) = (from + across.from_step, to + across.to_step);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_order_and_width_puts_each_value_at_its_strides() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let shape = [rng.usize(1..4), rng.usize(1..40), rng.usize(1..4), rng.usize(1..20)];
            let (mut order, mut strides, mut total) = ([0, 1, 2, 3], [0; 4], 1);
            rng.shuffle(&mut order);
            for d in order {
                strides[d] = total;
                total *= shape[d] + usize::from(rng.u8(..4) == 0);
            }
            let (width, count) = ([1, 2, 3, 4, 8][rng.usize(..5)], shape.iter().product::<usize>());
            let values: Vec<u8> = (0..count * width).map(|_| rng.u8(1..)).collect();
            let (mut found, mut expected) = (vec![0; total * width], vec![0; total * width]);
            for (i, value) in values.chunks(width).enumerate() {
                let index = |d: usize| i / shape[d + 1..].iter().product::<usize>() % shape[d];
                expected[(0..4).map(|d| index(d) * strides[d]).sum::<usize>() * width..][..width]
                    .copy_from_slice(value);
            }
            scatter(&values, &shape.into_iter().zip(strides).collect::<Vec<_>>(), width, &mut found);
            assert!(found == expected, "{shape:?} {strides:?} {width}");
        }
    }
}
