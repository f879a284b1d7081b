//! The texture unit in software, and the precise filters.

mod address;
pub mod blend;
mod bound;
mod cube;
mod level;
mod march;
mod model;
pub mod precise;
#[cfg_attr(not(target_arch = "x86_64"), path = "simd/absent.rs")]
mod simd;
pub mod srgb;
mod steps;
mod tables;
#[cfg(test)]
mod tests;
mod tiles;

use rayon::prelude::*;

pub use address::{Addressing, Landing};
use bound::Bound;
pub use cube::FacePoint;
pub use level::LevelChoice;
pub use march::march;
pub use model::{GATHERED, Model, Texels, check_modelled};
use simd::Width;
pub use steps::{LevelSteps, Steps, TapStep};

use crate::grid::Lattice;
use crate::texture::{Descriptor, Request, Setup};
use crate::volume::Volume;

/// The name of the code path that this processor takes.
pub fn instruction_set() -> &'static str {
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
pub fn fetch(texels: &Volume, setup: &Setup, lattice: &Lattice, out: &mut [u32]) {
    let descriptor = Descriptor::of_volume(texels.header().size, *setup);
    fetch_like(&Model::new(&descriptor, std::slice::from_ref(texels)), &Request::default(), lattice, out);
}

/// The same for any kind: the fetch `like`, moved to each point. A sample has [`Descriptor::result_channels`].
pub fn fetch_like(model: &Model, like: &Request, lattice: &Lattice, out: &mut [u32]) {
    fetch_by(widest(), model, like, lattice, out);
}

/// With no width, each sample comes from the definition.
fn fetch_by(width: Option<Width>, model: &Model, like: &Request, lattice: &Lattice, out: &mut [u32]) {
    let fast = |width: Width| match model.descriptor.is_plain_volume() {
        true => width.try_fetch(&Bound::new(&model.texels[0], &model.descriptor.setup), lattice, out),
        false => width.try_flat(model, like, lattice, out),
    };
    if width.is_some_and(fast) {
        return;
    }
    let (size, channels) = (lattice.size(), model.descriptor.result_channels(like.lookup));
    out.par_chunks_exact_mut(channels).with_min_len(256).enumerate().for_each(|(i, out)| {
        out.copy_from_slice(&model.steps(&Request { at: lattice.point(size.texel_at(i)), ..*like }).result[..channels]);
    });
}

/// Fetches that may differ in every argument, from the definition.
pub fn fetch_each(model: &Model, requests: &[Request], out: &mut [[u32; 4]]) {
    out.par_iter_mut().zip(requests).with_min_len(256).for_each(|(out, request)| *out = model.steps(request).result);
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
