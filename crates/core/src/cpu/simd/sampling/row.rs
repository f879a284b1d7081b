//! The precise filters along one row of f32. It has the arithmetic of `cpu::precise::separable`.

use super::{LANES, Lanes, enabled};
use crate::cpu::prefetch;

/// The first three arguments are the fields of a `Stretch`. The texels that are wanted next start at `ahead`.
pub(in crate::cpu::simd) fn blend(
    counts: [usize; 2],
    starts: &[usize],
    lanes: &[u32],
    (texels, ahead): (&[u32], isize),
    out: &mut [u32],
) {
    enabled(
        #[inline(always)]
        || match counts {
            [2, 1] => blend_by([2, 1], starts, lanes, (texels, ahead), out),
            [2, 2] => blend_by([2, 2], starts, lanes, (texels, ahead), out),
            [2, 3] => blend_by([2, 3], starts, lanes, (texels, ahead), out),
            [taps, 1] => blend_by([taps, 1], starts, lanes, (texels, ahead), out),
            _ => blend_by(counts, starts, lanes, (texels, ahead), out),
        },
    )
}

#[inline(always)]
fn blend_by(
    [taps, windows]: [usize; 2],
    starts: &[usize],
    lanes: &[u32],
    (texels, ahead): (&[u32], isize),
    out: &mut [u32],
) {
    let tables = lanes.as_chunks::<LANES>().0.chunks_exact(taps + 1);
    for ((out, &start), table) in out.chunks_mut(LANES).zip(starts).zip(tables) {
        let mut sum = Lanes::from(-0.0);
        let (places, texels) =
            (bytemuck::must_cast::<_, Lanes>(table[0]), &texels[start..][..windows * LANES + taps - 1]);
        // Shrinking waits for memory, which answers sooner when it is not asked for a whole row at once.
        for line in 0..if windows > 1 { (windows * LANES).div_ceil(16) } else { 0 } {
            prefetch(texels, ahead + 16 * line as isize);
        }
        for tap in 0..taps {
            let mut values = load(&texels[tap..]).pick(places);
            for window in 1..windows {
                let picked = load(&texels[window * LANES + tap..]).pick(places);
                values = places.above((window * LANES) as i32 - 1).choose(picked, values);
            }
            let weights = bytemuck::must_cast::<_, Lanes>(table[1 + tap]);
            sum = (weights << 1).equals(0).choose(sum, weights.float_mul_add(values, sum));
        }
        let sum: [u32; LANES] = bytemuck::must_cast(sum);
        match out.first_chunk_mut() {
            Some(out) => *out = sum,
            None => out.copy_from_slice(&sum[..out.len()]),
        }
    }
}

#[inline(always)]
fn load(texels: &[u32]) -> Lanes {
    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&texels[..LANES]))
}
