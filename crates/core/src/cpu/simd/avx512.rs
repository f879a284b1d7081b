//! Sixteen lanes. `avx2` says what each method does.

#[path = "sampling/mod.rs"]
pub(super) mod sampling;

use std::arch::asm;
use std::arch::x86_64::*;

vectors!(__m512i, __m512, __m512d, "avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl");

const FLOOR: i32 = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;

#[inline(always)]
fn mask(bits: __mmask16) -> Lanes {
    // SAFETY: the processor has the instruction; see the parent module's comment.
    Lanes(unsafe { _mm512_movm_epi32(bits) })
}

operators!(Add add _mm512_add_epi32, Sub sub _mm512_sub_epi32, Mul mul _mm512_mullo_epi32,
    BitAnd bitand _mm512_and_si512, BitOr bitor _mm512_or_si512, Shl shl _mm512_sllv_epi32, Shr shr _mm512_srav_epi32);

methods! { Lanes:
    fn max(other: impl Into<Lanes>) -> Lanes = |x| Lanes(_mm512_max_epi32(x, int(other)));
    fn min(other: impl Into<Lanes>) -> Lanes = |x| Lanes(_mm512_min_epi32(x, int(other)));
    fn if_positive(test: Lanes) -> Lanes = |x| Lanes(_mm512_maskz_mov_epi32(_mm512_test_epi32_mask(test.0, test.0), x));
    fn unzip(other: Lanes) -> [Lanes; 2] = |x| {
        let (a, b) = (float(Lanes(x)), float(other));
        [bits(_mm512_shuffle_ps::<0x88>(a, b)), bits(_mm512_shuffle_ps::<0xDD>(a, b))]
    };
    fn look_up(table: &[i32; 256]) -> Lanes =
        |x| Lanes(_mm512_i32gather_epi32::<4>(_mm512_and_si512(x, int(255)), table.as_ptr()));
    fn pick(indices: Lanes) -> Lanes = |x| Lanes(_mm512_permutexvar_epi32(indices.0, x));
    fn abs() -> Lanes = |x| Lanes(_mm512_abs_epi32(x));
    fn equals(other: impl Into<Lanes>) -> Lanes = |x| mask(_mm512_cmpeq_epi32_mask(x, int(other)));
    fn above(other: impl Into<Lanes>) -> Lanes = |x| mask(_mm512_cmpgt_epi32_mask(x, int(other)));
    fn below(other: impl Into<Lanes>) -> Lanes = |x| mask(_mm512_cmplt_epi32_mask(x, int(other)));
    fn unless(mask: Lanes) -> Lanes = |x| Lanes(_mm512_andnot_si512(mask.0, x));
    fn choose(yes: impl Into<Lanes>, no: impl Into<Lanes>) -> Lanes =
        |x| Lanes(_mm512_mask_blend_epi32(_mm512_movepi32_mask(x), int(no), int(yes)));
    fn mask_bits() -> i32 = |x| _mm512_movepi32_mask(x).into();
    fn shift_in_zeros(count: impl Into<Lanes>) -> Lanes = |x| Lanes(_mm512_srlv_epi32(x, int(count)));
    fn dot_halves(other: Lanes) -> Lanes = |x| Lanes(_mm512_madd_epi16(x, other.0));
    fn scale_halves(other: Lanes) -> Lanes = |x| Lanes(_mm512_mulhrs_epi16(x, other.0));
    fn max_halves(other: Lanes) -> Lanes = |x| Lanes(_mm512_max_epi16(x, other.0));
    fn equals_halves(other: impl Into<Lanes>) -> Lanes =
        |x| Lanes(_mm512_movm_epi16(_mm512_cmpeq_epi16_mask(x, int(other))));
    fn if_positive_halves(test: Lanes) -> Lanes =
        |x| Lanes(_mm512_maskz_mov_epi16(_mm512_test_epi16_mask(test.0, test.0), x));
    fn with_high_half(other: Lanes) -> Lanes = |x| Lanes(_mm512_mask_blend_epi16(0xAAAA_AAAA, x, other.0));
    fn unordered(other: Lanes) -> Lanes = |x| mask(_mm512_cmp_ps_mask::<_CMP_UNORD_Q>(float(Lanes(x)), float(other)));
    fn is_zero_or_nan() -> Lanes = |x| mask(_mm512_cmp_ps_mask::<_CMP_EQ_UQ>(float(Lanes(x)), float(0)));
    fn min_unsigned(other: impl Into<Lanes>) -> Lanes = |x| Lanes(_mm512_min_epu32(x, int(other)));
    fn to_float() -> Lanes = |x| bits(_mm512_cvtepi32_ps(x));
    fn truncate() -> Lanes = |x| Lanes(_mm512_cvttps_epi32(float(Lanes(x))));
    fn floor() -> Lanes = |x| bits(_mm512_roundscale_ps::<FLOOR>(float(Lanes(x))));
    fn float_add(other: impl Into<Lanes>) -> Lanes = |x| bits(_mm512_add_ps(float(Lanes(x)), float(other)));
    fn float_sub(other: Lanes) -> Lanes = |x| bits(_mm512_sub_ps(float(Lanes(x)), float(other)));
    fn float_mul(other: impl Into<Lanes>) -> Lanes = |x| bits(_mm512_mul_ps(float(Lanes(x)), float(other)));
    fn float_div(other: impl Into<Lanes>) -> Lanes = |x| bits(_mm512_div_ps(float(Lanes(x)), float(other)));
    fn float_mul_add(factor: impl Into<Lanes>, term: Lanes) -> Lanes =
        |x| bits(_mm512_fmadd_ps(float(Lanes(x)), float(factor), float(term)));
    fn float_clamp(least: f32, most: f32) -> Lanes =
        |x| bits(_mm512_min_ps(_mm512_max_ps(float(Lanes(x)), float(least)), float(most)));
    fn widen_half() -> Lanes = |x| bits(_mm512_cvtph_ps(_mm512_cvtepi32_epi16(x)));
}

methods! { Doubles:
    fn plus(other: impl Into<Doubles>) -> Doubles = |x| Doubles(_mm512_add_pd(x, other.into().0));
    fn minus(other: Doubles) -> Doubles = |x| Doubles(_mm512_sub_pd(x, other.0));
    fn mul_add(factor: f64, term: Doubles) -> Doubles =
        |x| Doubles(_mm512_fmadd_pd(x, Doubles::from(factor).0, term.0));
    fn floor() -> Doubles = |x| Doubles(_mm512_roundscale_pd::<FLOOR>(x));
    fn clamp(limits: [f64; 2]) -> Doubles =
        |x| Doubles(_mm512_min_pd(Doubles::from(limits[1]).0, _mm512_max_pd(Doubles::from(limits[0]).0, x)));
    fn narrow(next: Doubles) -> Lanes = |x|
        bits(_mm512_insertf32x8::<1>(_mm512_castps256_ps512(_mm512_cvtpd_ps(x)), _mm512_cvtpd_ps(next.0)));
    fn low_words(next: Doubles) -> Lanes = |x| {
        let even = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
        Lanes(_mm512_permutex2var_epi32(_mm512_castpd_si512(x), even, _mm512_castpd_si512(next.0)))
    };
}

/// # Safety
/// The two texels at each offset from `base` must be readable.
#[inline]
#[target_feature(enable = "avx512f,avx512vl")]
unsafe fn load_pairs(base: *const u32, [a, b, c, d, e, f, g, h]: [usize; LANES / 2]) -> Lanes {
    let pairs;
    // SAFETY: the caller vouches for the addresses.
    unsafe {
        asm!(
            "vpbroadcastq {pairs}, [{base} + 4 * {a}]",
            "vpbroadcastq {pairs}{{{odd}}}, [{base} + 4 * {b}]",
            "vpbroadcastq {pairs}{{{third}}}, [{base} + 4 * {c}]",
            "vpbroadcastq {pairs}{{{fourth}}}, [{base} + 4 * {d}]",
            "vpbroadcastq {next}, [{base} + 4 * {e}]",
            "vpbroadcastq {next}{{{odd}}}, [{base} + 4 * {f}]",
            "vpbroadcastq {next}{{{third}}}, [{base} + 4 * {g}]",
            "vpbroadcastq {next}{{{fourth}}}, [{base} + 4 * {h}]",
            "vpblendmq {pairs}{{{upper}}}, {pairs}, {next}",
            pairs = out(zmm_reg) pairs, next = out(zmm_reg) _,
            odd = in(kreg) 0x22u16, third = in(kreg) 0x44u16, fourth = in(kreg) 0x88u16, upper = in(kreg) 0xF0u16,
            base = in(reg) base, a = in(reg) a, b = in(reg) b, c = in(reg) c, d = in(reg) d,
            e = in(reg) e, f = in(reg) f, g = in(reg) g, h = in(reg) h,
            options(pure, readonly, nostack, preserves_flags),
        );
    }
    Lanes(pairs)
}
