//! Nearest, linear, cubic and area sampling of a brick, without the texture unit's rounding.

mod affine;
mod area;
mod nearest;
mod prefilter;
mod separable;
#[cfg(test)]
mod tests;

pub use area::RunningArea;
pub use prefilter::prefilter;

use super::{Width, widest};
use crate::grid::{Kernel, Places, Real, Stencil};
use crate::volume::{DataType, Volume};

/// Runs `work` with AVX2 and FMA where the processor has them. It must be inlined, down to its inner loops.
#[inline(always)]
#[allow(unsafe_code, reason = "SIMD instructions are chosen at run time")]
fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if super::has_avx2() {
        #[target_feature(enable = "avx2,fma")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor has just been asked.
        return unsafe { with_avx2(work) };
    }
    work()
}

/// Fills `out` with samples of the brick's own type. Only the nearest kernel takes more than one channel.
pub fn sample(brick: &Volume, stencil: &Stencil, out: &mut [u8]) {
    match (stencil.kernel, brick.header().dtype) {
        (Kernel::Nearest, _) => nearest::pick(brick, stencil, out),
        (_, DataType::F64) => blend::<f64>(widest(), brick, stencil, bytemuck::cast_slice_mut(out)),
        _ => blend::<f32>(widest(), brick, stencil, bytemuck::cast_slice_mut(out)),
    }
}

fn blend<T: Real>(width: Option<Width>, brick: &Volume, stencil: &Stencil, out: &mut [T]) {
    let (values, size) = (bytemuck::cast_slice(brick.bytes()), brick.header().size);
    // The fast paths are for f32.
    let width = width.filter(|_| size_of::<T>() == 4);
    match &stencil.places {
        Places::Separable(axes) if stencil.kernel == Kernel::Area => area::blend(values, size, axes, out),
        Places::Separable(axes) => separable::blend(width, values, size, axes, out),
        Places::Affine(places) => affine::blend(width, values, size, stencil.kernel, places, out),
    }
}

/// Adds a tap, unless its weight is 0.
#[inline(always)]
fn add_tap<T: Real>(sum: T, weight: T, value: T) -> T {
    if weight == T::nearest(0.0) { sum } else { weight.fused(value, sum) }
}

/// The sum of no taps. Unlike +0, it keeps the sign of a zero that is added to it.
#[inline(always)]
fn empty_sum<T: Real>() -> T {
    T::nearest(-0.0)
}
