//! Stands in for the fast paths on other processors, so that callers need no conditions.

use super::{Bound, Model};
use crate::grid::{AffinePlaces, AxisWeights, Lattice};
use crate::texture::Request;
use crate::volume::Size;

#[derive(Clone, Copy, Debug)]
pub(super) enum Width {}

impl Width {
    pub fn available() -> impl Iterator<Item = Self> {
        std::iter::empty()
    }

    pub fn name(self) -> &'static str {
        match self {}
    }

    pub fn try_fetch(self, _: &Bound, _: &Lattice, _: &mut [u32]) -> bool {
        match self {}
    }

    pub fn try_flat(self, _: &Model, _: &Request, _: &Lattice, _: &mut [u32]) -> bool {
        match self {}
    }

    pub fn try_linear(self, _: &[u32], _: Size, _: &AffinePlaces, _: &mut [u32]) -> bool {
        match self {}
    }
}

pub(super) enum Stretch {}

impl Stretch {
    pub fn new(width: Width, _: &AxisWeights) -> Option<Self> {
        match width {}
    }

    pub fn prefetches(&self) -> bool {
        match *self {}
    }

    pub fn try_blend(&self, _: &[u32], _: isize, _: &mut [u32]) -> bool {
        match *self {}
    }
}
