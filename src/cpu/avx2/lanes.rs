//! Eight 32-bit lanes, with operators, so that the vector code reads like the scalar model.

use std::arch::x86_64::*;
use std::ops::{Add, BitAnd, BitOr, Mul, Shl, Shr, Sub};

/// Integers, masks, or the bits of floats.
///
/// Every method runs AVX2 instructions. The type is private to this module's parent, whose one entry point checks for
/// them, and all of it is inlined into functions that enable them.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(super) struct Lanes(__m256i);

macro_rules! methods {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty = |$this:ident| $body:expr;)+) => {
        impl Lanes {$(
            $(#[$doc])*
            #[inline(always)]
            pub fn $name(self, $($argument: $type),*) -> $result {
                let $this = self.0;
                // SAFETY: the processor has AVX2, FMA and F16C; see the type's comment.
                unsafe { $body }
            }
        )+}
    };
}

macro_rules! operators {
    ($($trait:ident $name:ident $intrinsic:ident),+) => {$(
        impl<T: Into<Lanes>> $trait<T> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $name(self, other: T) -> Self {
                // SAFETY: the processor has AVX2; see the type's comment.
                Self(unsafe { $intrinsic(self.0, other.into().0) })
            }
        }
    )+};
}

// Arithmetic wraps. `>>` is arithmetic, and a count above 31 shifts everything out.
operators!(Add add _mm256_add_epi32, Sub sub _mm256_sub_epi32, Mul mul _mm256_mullo_epi32, BitAnd bitand _mm256_and_si256,
    BitOr bitor _mm256_or_si256, Shl shl _mm256_sllv_epi32, Shr shr _mm256_srav_epi32);

impl From<i32> for Lanes {
    #[inline(always)]
    fn from(value: i32) -> Self {
        bytemuck::must_cast([value; 8])
    }
}

impl From<f32> for Lanes {
    #[inline(always)]
    fn from(value: f32) -> Self {
        bytemuck::must_cast([value; 8])
    }
}

#[inline(always)]
fn int(lanes: impl Into<Lanes>) -> __m256i {
    lanes.into().0
}

#[inline(always)]
fn float(lanes: impl Into<Lanes>) -> __m256 {
    bytemuck::must_cast(lanes.into())
}

#[inline(always)]
fn bits(floats: __m256) -> Lanes {
    bytemuck::must_cast(floats)
}

methods! {
    fn max(other: impl Into<Lanes>) -> Lanes = |x| Lanes(_mm256_max_epi32(x, int(other)));
    fn min(other: impl Into<Lanes>) -> Lanes = |x| Lanes(_mm256_min_epi32(x, int(other)));
    fn min_unsigned(other: Lanes) -> Lanes = |x| Lanes(_mm256_min_epu32(x, other.0));
    /// Zero where `test`, which is never negative, is zero.
    fn if_positive(test: Lanes) -> Lanes = |x| Lanes(_mm256_sign_epi32(x, test.0));
    /// From pairs 0, 1, 4, 5 and pairs 2, 3, 6, 7 to the first of each pair and the second, in order.
    fn unzip(other: Lanes) -> [Lanes; 2] = |x| {
        let (a, b) = (float(Lanes(x)), float(other));
        [bits(_mm256_shuffle_ps::<0x88>(a, b)), bits(_mm256_shuffle_ps::<0xDD>(a, b))]
    };
    fn abs() -> Lanes = |x| Lanes(_mm256_abs_epi32(x));
    fn equals(other: impl Into<Lanes>) -> Lanes = |x| Lanes(_mm256_cmpeq_epi32(x, int(other)));
    fn above(other: impl Into<Lanes>) -> Lanes = |x| Lanes(_mm256_cmpgt_epi32(x, int(other)));
    fn below(other: impl Into<Lanes>) -> Lanes = |x| Lanes(_mm256_cmpgt_epi32(int(other), x));
    /// Zero where the mask is set.
    fn unless(mask: Lanes) -> Lanes = |x| Lanes(_mm256_andnot_si256(mask.0, x));
    /// Takes `yes` where this mask is set.
    fn choose(yes: impl Into<Lanes>, no: impl Into<Lanes>) -> Lanes =
        |x| bits(_mm256_blendv_ps(float(no), float(yes), float(Lanes(x))));
    /// One bit for each lane of a mask.
    fn mask_bits() -> i32 = |x| _mm256_movemask_ps(float(Lanes(x)));
    fn shift_in_zeros(count: impl Into<Lanes>) -> Lanes = |x| Lanes(_mm256_srlv_epi32(x, int(count)));
    /// Multiplies the low 16 bits, signed, by numbers from 0 to 32767. It is quicker than `*`.
    fn times_small(other: Lanes) -> Lanes = |x| Lanes(_mm256_madd_epi16(x, other.0));
    /// Multiplies both signed 16-bit halves by the other's, and adds the two products.
    fn dot_halves(other: Lanes) -> Lanes = |x| Lanes(_mm256_madd_epi16(x, other.0));
    fn to_float() -> Lanes = |x| bits(_mm256_cvtepi32_ps(x));
    fn truncate() -> Lanes = |x| Lanes(_mm256_cvttps_epi32(float(Lanes(x))));
    fn floor() -> Lanes = |x| bits(_mm256_floor_ps(float(Lanes(x))));
    fn float_add(other: impl Into<Lanes>) -> Lanes = |x| bits(_mm256_add_ps(float(Lanes(x)), float(other)));
    fn float_mul(other: impl Into<Lanes>) -> Lanes = |x| bits(_mm256_mul_ps(float(Lanes(x)), float(other)));
    fn float_div(other: impl Into<Lanes>) -> Lanes = |x| bits(_mm256_div_ps(float(Lanes(x)), float(other)));
    fn float_mul_add(factor: impl Into<Lanes>, term: Lanes) -> Lanes =
        |x| bits(_mm256_fmadd_ps(float(Lanes(x)), float(factor), float(term)));
    /// NaN becomes `least`.
    fn float_clamp(least: f32, most: f32) -> Lanes =
        |x| bits(_mm256_min_ps(_mm256_max_ps(float(Lanes(x)), float(least)), float(most)));
    /// From the bits of an f16 to those of an f32.
    fn widen_half() -> Lanes =
        |x| bits(_mm256_cvtph_ps(_mm_packus_epi32(_mm256_castsi256_si128(x), _mm256_extracti128_si256::<1>(x))));
}
