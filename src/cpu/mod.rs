//! The texture unit in software, and the precise filters.

mod address;
pub(crate) mod blend;
mod march;
mod model;
pub(crate) mod precise;
#[cfg_attr(not(target_arch = "x86_64"), path = "simd/absent.rs")]
mod simd;
#[cfg(test)]
mod tests;
mod tiles;

use rayon::prelude::*;

pub(crate) use address::{Addressing, Landing};
pub(crate) use march::march;
pub(crate) use model::{Model, tap_index};
use simd::Width;

use crate::grid::Lattice;
use crate::texture::Setup;
use crate::volume::Volume;

/// The name of the code path that this processor takes.
pub(crate) fn instruction_set() -> &'static str {
    widest().map_or("scalar", Width::name)
}

fn widest() -> Option<Width> {
    Width::available().next()
}

/// Whether AVX2 is there, with the two extensions that come with it on every real processor.
#[cfg(target_arch = "x86_64")]
fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("f16c")
}

/// Writes the bits that `tex3D` returns at each point, `setup.channels` to a sample.
pub(crate) fn fetch(texels: &Volume, setup: &Setup, lattice: &Lattice, out: &mut [u32]) {
    fetch_by(widest(), &Model::new(texels, setup), lattice, out);
}

/// With no width, each sample comes from the definition.
fn fetch_by(width: Option<Width>, model: &Model, lattice: &Lattice, out: &mut [u32]) {
    if width.is_some_and(|width| width.try_fetch(model, lattice, out)) {
        return;
    }
    let size = lattice.size();
    out.par_chunks_exact_mut(model.setup.channels).with_min_len(256).enumerate().for_each(|(i, out)| {
        model.fetch(lattice.point(size.texel_at(i)), out);
    });
}

/// Asks for a value to be brought into cache. The index may be out of range.
#[inline(always)]
#[allow(unsafe_code, unused_variables, reason = "the hint is a SIMD instruction, which other processors go without")]
fn prefetch<T>(values: &[T], index: isize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has the instruction, and it never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(values.as_ptr().wrapping_offset(index).cast());
    }
}
