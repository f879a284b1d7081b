//! Eight lanes.

#[path = "sampling/mod.rs"]
pub(super) mod sampling;

use std::arch::asm;
use std::arch::x86_64::*;

vectors!(__m256i, __m256, __m256d, "avx2,fma,f16c");

operators!(Add add _mm256_add_epi32, Sub sub _mm256_sub_epi32, Mul mul _mm256_mullo_epi32,
    BitAnd bitand _mm256_and_si256, BitOr bitor _mm256_or_si256, Shl shl _mm256_sllv_epi32, Shr shr _mm256_srav_epi32);

methods! { Lanes:
    fn max(other: impl Into<Lanes>) -> Lanes = |x| Lanes(_mm256_max_epi32(x, int(other)));
    fn min(other: impl Into<Lanes>) -> Lanes = |x| Lanes(_mm256_min_epi32(x, int(other)));
    /// Zero where `test`, which is never negative, is zero.
    fn if_positive(test: Lanes) -> Lanes = |x| Lanes(_mm256_sign_epi32(x, test.0));
    /// From pairs 0, 1, 4, 5... and pairs 2, 3, 6, 7... to the first of each pair and the second, in order.
    fn unzip(other: Lanes) -> [Lanes; 2] = |x| {
        let (a, b) = (float(Lanes(x)), float(other));
        [bits(_mm256_shuffle_ps::<0x88>(a, b)), bits(_mm256_shuffle_ps::<0xDD>(a, b))]
    };
    /// The table's entry for each lane's low byte.
    fn look_up(table: &[i32; 256]) -> Lanes =
        |x| Lanes(_mm256_i32gather_epi32::<4>(table.as_ptr(), _mm256_and_si256(x, int(255))));
    /// The lanes at these indices.
    fn pick(indices: Lanes) -> Lanes = |x| Lanes(_mm256_permutevar8x32_epi32(x, indices.0));
    fn abs() -> Lanes = |x| Lanes(_mm256_abs_epi32(x));
    fn equals(other: impl Into<Lanes>) -> Lanes = |x| Lanes(_mm256_cmpeq_epi32(x, int(other)));
    fn above(other: impl Into<Lanes>) -> Lanes = |x| Lanes(_mm256_cmpgt_epi32(x, int(other)));
    fn below(other: impl Into<Lanes>) -> Lanes = |x| Lanes(_mm256_cmpgt_epi32(int(other), x));
    /// Zero where the mask is set.
    fn unless(mask: Lanes) -> Lanes = |x| Lanes(_mm256_andnot_si256(mask.0, x));
    /// Takes `yes` where this mask is set.
    fn choose(yes: impl Into<Lanes>, no: impl Into<Lanes>) -> Lanes =
        |x| bits(_mm256_blendv_ps(float(no), float(yes), float(Lanes(x))));
    /// Each lane's sign bit.
    fn mask_bits() -> i32 = |x| _mm256_movemask_ps(float(Lanes(x)));
    fn shift_in_zeros(count: impl Into<Lanes>) -> Lanes = |x| Lanes(_mm256_srlv_epi32(x, int(count)));
    /// Multiplies both signed 16-bit halves by the other's, and adds the two products. On small numbers it is a quick `*`.
    fn dot_halves(other: Lanes) -> Lanes = |x| Lanes(_mm256_madd_epi16(x, other.0));
    /// Multiplies each half by the other's in 32768ths, with ties rounded up.
    fn scale_halves(other: Lanes) -> Lanes = |x| Lanes(_mm256_mulhrs_epi16(x, other.0));
    fn max_halves(other: Lanes) -> Lanes = |x| Lanes(_mm256_max_epi16(x, other.0));
    fn equals_halves(other: impl Into<Lanes>) -> Lanes = |x| Lanes(_mm256_cmpeq_epi16(x, int(other)));
    fn if_positive_halves(test: Lanes) -> Lanes = |x| Lanes(_mm256_sign_epi16(x, test.0));
    fn with_high_half(other: Lanes) -> Lanes = |x| Lanes(_mm256_blend_epi16::<0xAA>(x, other.0));
    /// Whether either is NaN.
    fn unordered(other: Lanes) -> Lanes = |x| bits(_mm256_cmp_ps::<_CMP_UNORD_Q>(float(Lanes(x)), float(other)));
    fn is_zero_or_nan() -> Lanes = |x| bits(_mm256_cmp_ps::<_CMP_EQ_UQ>(float(Lanes(x)), float(0)));
    fn min_unsigned(other: impl Into<Lanes>) -> Lanes = |x| Lanes(_mm256_min_epu32(x, int(other)));
    fn to_float() -> Lanes = |x| bits(_mm256_cvtepi32_ps(x));
    fn truncate() -> Lanes = |x| Lanes(_mm256_cvttps_epi32(float(Lanes(x))));
    fn floor() -> Lanes = |x| bits(_mm256_floor_ps(float(Lanes(x))));
    fn float_add(other: impl Into<Lanes>) -> Lanes = |x| bits(_mm256_add_ps(float(Lanes(x)), float(other)));
    fn float_sub(other: Lanes) -> Lanes = |x| bits(_mm256_sub_ps(float(Lanes(x)), float(other)));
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

methods! { Doubles:
    fn plus(other: impl Into<Doubles>) -> Doubles = |x| Doubles(_mm256_add_pd(x, other.into().0));
    fn minus(other: Doubles) -> Doubles = |x| Doubles(_mm256_sub_pd(x, other.0));
    fn mul_add(factor: f64, term: Doubles) -> Doubles =
        |x| Doubles(_mm256_fmadd_pd(x, Doubles::from(factor).0, term.0));
    fn floor() -> Doubles = |x| Doubles(_mm256_floor_pd(x));
    fn clamp(limits: [f64; 2]) -> Doubles =
        |x| Doubles(_mm256_min_pd(Doubles::from(limits[1]).0, _mm256_max_pd(Doubles::from(limits[0]).0, x)));
    /// Rounds these and the next to f32.
    fn narrow(next: Doubles) -> Lanes = |x| bits(_mm256_set_m128(_mm256_cvtpd_ps(next.0), _mm256_cvtpd_ps(x)));
    /// The low 32 bits of these and the next.
    fn low_words(next: Doubles) -> Lanes = |x| {
        let words = _mm256_shuffle_ps::<0x88>(_mm256_castpd_ps(x), _mm256_castpd_ps(next.0));
        Lanes(_mm256_permute4x64_epi64::<0xD8>(_mm256_castps_si256(words)))
    };
}

/// Loads the two texels at each offset from `base`. The compiler would turn these blends into shuffles, which have fewer
/// ports, and on some processors a gather takes eight times as long.
///
/// # Safety
/// Both texels must be readable.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn load_pairs(base: *const u32, [a, b, c, d]: [usize; LANES / 2]) -> Lanes {
    let pairs;
    // SAFETY: the caller vouches for the addresses.
    unsafe {
        asm!(
            "vmovq {pairs:x}, [{base} + 4 * {a}]",
            "vpbroadcastq {next}, [{base} + 4 * {b}]",
            "vpblendd {pairs}, {pairs}, {next}, 0x0C",
            "vpbroadcastq {next}, [{base} + 4 * {c}]",
            "vpblendd {pairs}, {pairs}, {next}, 0x30",
            "vpbroadcastq {next}, [{base} + 4 * {d}]",
            "vpblendd {pairs}, {pairs}, {next}, 0xC0",
            pairs = out(ymm_reg) pairs, next = out(ymm_reg) _,
            base = in(reg) base, a = in(reg) a, b = in(reg) b, c = in(reg) c, d = in(reg) d,
            options(pure, readonly, nostack, preserves_flags),
        );
    }
    Lanes(pairs)
}
