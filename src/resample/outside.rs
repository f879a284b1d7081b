//! Marks the samples that lie outside the source as missing.

use rayon::prelude::*;

use super::encode::Encoder;
use crate::Result;
use crate::grid::{AffineBlock, Mapping};
use crate::texture::AddressMode;
use crate::volume::{Axis, Block, PerAxis, Size, TexelIndex};

pub(super) struct Outside {
    pub mapping: Mapping,
    pub source: Size,
    pub address: PerAxis<AddressMode>,
}

impl Outside {
    /// Overwrites those of a block's stored samples.
    pub fn blank(&self, block: &Block, encoder: &Encoder, out: &mut [u8]) -> Result<()> {
        match &self.mapping {
            Mapping::Separable(axes) => {
                self.blank_by(block, encoder, out, |axis, at| axes[axis].texels[block[axis].start + at[axis]])
            }
            Mapping::Affine(map) => {
                let map = AffineBlock::new(*map, block.clone());
                self.blank_by(block, encoder, out, |axis, at| map.at(axis as usize, map.index(at.x, at.y, at.z)) + 0.5)
            }
        }
    }

    fn blank_by(
        &self,
        block: &Block,
        encoder: &Encoder,
        out: &mut [u8],
        texels: impl Fn(Axis, TexelIndex) -> f64 + Sync,
    ) -> Result<()> {
        let (size, width) = (block.size(), encoder.output.texel_bytes());
        out.par_chunks_exact_mut(size.x * width).enumerate().try_for_each(|(row, out)| {
            let is_outside = |x: usize| {
                let at = TexelIndex::new(x, row % size.y, row / size.y);
                let is_beyond = |axis: Axis| !(0.0..=self.source[axis] as f64).contains(&texels(axis, at));
                Axis::ALL.into_iter().any(|axis| self.address[axis] != AddressMode::Wrap && is_beyond(axis))
            };
            let mut outside = out.chunks_exact_mut(width).enumerate().filter(|(x, _)| is_outside(*x)).peekable();
            // An output with no way to say "missing" is an error only if some sample is.
            if outside.peek().is_some() {
                let missing = encoder.texel_of(f64::NAN)?;
                outside.for_each(|(_, texel)| texel.copy_from_slice(&missing));
            }
            Ok(())
        })
    }
}
