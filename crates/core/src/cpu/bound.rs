//! A plain volume with its sampler worked out, which is what the 3D fast paths read.

use super::address::Addressing;
use super::blend;
use crate::texture::Setup;
use crate::volume::{PerAxis, Volume};

#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "only the fast paths read it"))]
pub(super) struct Bound<'a> {
    pub texels: &'a Volume,
    pub setup: &'a Setup,
    pub addressing: PerAxis<Addressing>,
    /// Raw texels, by channel.
    pub border: [u32; 4],
}

impl<'a> Bound<'a> {
    pub fn new(texels: &'a Volume, setup: &'a Setup) -> Self {
        let addressing = PerAxis::from_fn(|axis| Addressing::new(&setup.sampler, texels.header().size, axis));
        Self { texels, setup, addressing, border: std::array::from_fn(|channel| blend::border_texel(setup, channel)) }
    }
}
