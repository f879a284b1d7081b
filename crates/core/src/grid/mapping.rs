//! Where each sample of an output lies in its source.

use std::sync::Arc;

use glam::DAffine3;

use super::ramp::Ramp;
use super::{AffineBlock, Lattice, Samples};
use crate::volume::{Axis, Block, PerAxis, Size};

#[derive(Clone, Debug)]
pub enum Mapping {
    Separable(PerAxis<Samples>),
    /// From an output index to a source index, in which texel centres are whole numbers.
    Affine(DAffine3),
    /// The same between grids that are oblique to each other, and not both even.
    Warped(DAffine3, Arc<Warp>),
}

/// For each uneven axis, from an index to where it lies in mean steps, which is what the affine map works in.
#[derive(Clone, Debug, Default)]
pub struct Warp {
    pub output: PerAxis<Option<Ramp>>,
    pub source: PerAxis<Option<Ramp>>,
}

impl Warp {
    /// The source index that an output index reads. It rises or falls steadily with each part of `index`.
    #[inline]
    pub fn at(&self, map: &AffineBlock, axis: Axis, index: [f64; 3]) -> f64 {
        let even =
            |own: Axis| self.output[own].as_ref().map_or(index[own as usize], |ramp| ramp.at(index[own as usize]));
        let place = map.at(axis as usize, Axis::ALL.map(even));
        self.source[axis].as_ref().map_or(place, |ramp| ramp.inverse_at(place))
    }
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
            Self::Warped(..) => unreachable!("a plan refuses this under the texture method"),
        }
    }

    /// The texel coordinate on one axis of the source, in which centres are at i + 0.5, of any sample.
    pub fn texels(&self) -> impl Fn(Axis, [usize; 3]) -> f64 + Sync {
        let (map, warp) = match self {
            Self::Separable(_) => (DAffine3::IDENTITY, None),
            Self::Affine(map) => (*map, None),
            Self::Warped(map, warp) => (*map, Some(warp)),
        };
        let map = AffineBlock::new(map, Block::default());
        move |axis, [x, y, z]| match (self, warp) {
            (Self::Separable(axes), _) => axes[axis].texels[[x, y, z][axis as usize]],
            (_, Some(warp)) => warp.at(&map, axis, map.index(x, y, z)) + 0.5,
            _ => map.at(axis as usize, map.index(x, y, z)) + 0.5,
        }
    }

    /// Moves every sample by so many texels.
    pub fn shift(&mut self, by: PerAxis<f64>) {
        match self {
            Self::Separable(axes) => {
                Axis::ALL.into_iter().for_each(|axis| axes[axis].texels.iter_mut().for_each(|at| *at += by[axis]))
            }
            Self::Affine(map) | Self::Warped(map, _) => map.translation += glam::DVec3::from(by.to_array()),
        }
    }
}
