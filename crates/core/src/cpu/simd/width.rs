//! Proof that the processor has a set of instructions.

/// A width of vector that this processor has.
#[derive(Clone, Copy, Debug)]
pub(in crate::cpu) struct Width {
    is_512: bool,
}

impl Width {
    /// The widest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let has_512 = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl");
        let has_256 = crate::cpu::has_avx2();
        [(has_512 && has_256).then_some(Self { is_512: true }), has_256.then_some(Self { is_512: false })]
            .into_iter()
            .flatten()
    }

    pub(super) fn is_512(self) -> bool {
        self.is_512
    }

    pub(super) fn lanes(self) -> usize {
        if self.is_512 { 16 } else { 8 }
    }

    pub fn name(self) -> &'static str {
        if self.is_512 { "AVX-512" } else { "AVX2" }
    }
}
