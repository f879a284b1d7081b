//! The precise filters along one enlarged row of f32. It has the arithmetic of `cpu::precise::separable`.

use super::{LANES, Lanes, enabled};

/// The first three arguments are the fields of a `Stretch`.
pub(in crate::cpu::simd) fn blend(taps: usize, starts: &[usize], lanes: &[u32], texels: &[u32], out: &mut [u32]) {
    enabled(
        #[inline(always)]
        || match taps {
            2 => blend_by(2, starts, lanes, texels, out),
            taps => blend_by(taps, starts, lanes, texels, out),
        },
    )
}

#[inline(always)]
fn blend_by(taps: usize, starts: &[usize], lanes: &[u32], texels: &[u32], out: &mut [u32]) {
    let tables = lanes.as_chunks::<LANES>().0.chunks_exact(taps + 1);
    for ((out, &start), table) in out.chunks_mut(LANES).zip(starts).zip(tables) {
        let mut sum = Lanes::from(-0.0);
        for tap in 0..taps {
            let window: Lanes = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&texels[start + tap..][..LANES]));
            let (values, weights) =
                (window.pick(bytemuck::must_cast(table[0])), bytemuck::must_cast::<_, Lanes>(table[1 + tap]));
            sum = (weights << 1).equals(0).choose(sum, weights.float_mul_add(values, sum));
        }
        let sum: [u32; LANES] = bytemuck::must_cast(sum);
        match out.first_chunk_mut() {
            Some(out) => *out = sum,
            None => out.copy_from_slice(&sum[..out.len()]),
        }
    }
}
