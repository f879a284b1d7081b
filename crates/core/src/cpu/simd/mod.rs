//! The fast paths of x86-64. They are written once, in `sampling`, and compiled for each width of vector.
//!
//! A width's `Lanes` holds 32-bit integers, masks, or the bits of floats, with operators, so that the vector code reads like
//! the scalar model. Its methods run that width's instructions unchecked. That is sound because nothing outside this module
//! can reach them but through a [`Width`], which exists only where the processor has them.

#![allow(unsafe_code, reason = "SIMD instructions are chosen at run time")]
#![allow(clippy::needless_range_loop, reason = "counted loops unroll and inline where iterator adaptors may not")]
#![allow(clippy::duplicate_mod, reason = "each width has its own copy of `sampling`")]

#[macro_use]
mod macros;
mod avx2;
mod avx512;
mod stretch;
mod width;

pub(super) use stretch::Stretch;
pub(super) use width::Width;

use super::{Bound, Model};
use crate::grid::{AffinePlaces, Lattice};
use crate::texture::Request;
use crate::volume::Size;

impl Width {
    /// As [`super::fetch`]. Returns false, having written nothing, if the volume needs the scalar path.
    pub fn try_fetch(self, bound: &Bound, lattice: &Lattice, out: &mut [u32]) -> bool {
        let fetch = if self.is_512() { avx512::sampling::try_fetch } else { avx2::sampling::try_fetch };
        fetch(bound, lattice, out)
    }

    /// As [`super::fetch_like`], for 1D and 2D kinds. Returns false, having written nothing, for any other fetch.
    pub fn try_flat(self, model: &Model, like: &Request, lattice: &Lattice, out: &mut [u32]) -> bool {
        let fetch = if self.is_512() { avx512::sampling::flat::try_fetch } else { avx2::sampling::flat::try_fetch };
        fetch(model, like, lattice, out)
    }

    /// The precise linear filter on the bits of f32. Returns false, having written nothing, if the brick needs the portable path.
    pub fn try_linear(self, values: &[u32], size: Size, places: &AffinePlaces, out: &mut [u32]) -> bool {
        let blend = if self.is_512() { avx512::sampling::linear::try_blend } else { avx2::sampling::linear::try_blend };
        blend(values, size, places, out)
    }
}
