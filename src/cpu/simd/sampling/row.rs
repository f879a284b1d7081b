//! The precise filters along one enlarged row of f32. It has the arithmetic of `cpu::precise::separable`.

use super::{LANES, Lanes, enabled};
use crate::cpu::simd::Stretch;

pub(in crate::cpu::simd) fn blend(stretch: &Stretch, texels: &[u32], out: &mut [u32]) {
    enabled(
        #[inline(always)]
        || match stretch.taps {
            2 => blend_by(stretch, 2, texels, out),
            taps => blend_by(stretch, taps, texels, out),
        },
    )
}

#[inline(always)]
fn blend_by(stretch: &Stretch, taps: usize, texels: &[u32], out: &mut [u32]) {
    let tables = stretch.lanes.as_chunks::<LANES>().0.chunks_exact(taps + 1);
    for ((out, &start), table) in out.chunks_mut(LANES).zip(&stretch.starts).zip(tables) {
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
