//! Where each sample of an output lies in its source.

use glam::DAffine3;

use super::{AffineBlock, Lattice, Samples};
use crate::volume::{Block, PerAxis, Size};

#[derive(Clone, Debug)]
pub(crate) enum Mapping {
    Separable(PerAxis<Samples>),
    /// From an output index to a source index, in which texel centres are whole numbers.
    Affine(DAffine3),
}

impl Mapping {
    /// The arguments of `tex3D` for a block of the output.
    pub fn lattice(&self, source: Size, normalized: bool, block: &Block) -> Lattice<'static> {
        match self {
            Self::Separable(axes) => Lattice::Separable(PerAxis::from_fn(|axis| {
                let all = if normalized { &axes[axis].normalized } else { &axes[axis].texels };
                all[block[axis].clone()].iter().map(|&at| at as f32).collect()
            })),
            Self::Affine(map) => {
                let mut map = AffineBlock::new(*map, block.clone());
                for (row, length) in map.rows.iter_mut().zip(source.to_array()) {
                    row[3] += 0.5;
                    *row = row.map(|factor| if normalized { factor / length as f64 } else { factor });
                }
                Lattice::Affine(map)
            }
        }
    }
}
