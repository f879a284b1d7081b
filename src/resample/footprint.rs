//! Which source texels a precise filter reads for each block of the output.

use std::sync::Arc;

use glam::DAffine3;

use super::gather::Span;
use super::weights;
use crate::grid::{AffineBlock, AffinePlaces, AxisWeights, Kernel, Mapping, Places, Stencil, Warp};
use crate::texture::AddressMode;
use crate::volume::{Block, DataType, Header, PerAxis, Size};
use crate::{Error, Result};

pub(crate) struct Footprint {
    kernel: Kernel,
    working: DataType,
    source: Size,
    limits: PerAxis<[f64; 2]>,
    taps: Taps,
    /// The axes along which a brick must become spline coefficients.
    pub prefilter: PerAxis<bool>,
}

enum Taps {
    Tables(PerAxis<AxisWeights>),
    Map(DAffine3, Option<Arc<Warp>>),
}

impl Footprint {
    pub fn new(
        source: &Header,
        mapping: &Mapping,
        kernel: Kernel,
        address: PerAxis<AddressMode>,
        working: DataType,
    ) -> Result<Self> {
        let limits = PerAxis::from_fn(|axis| weights::index_limits(kernel, address[axis], source.size[axis], working));
        let mut prefilter = PerAxis::splat(kernel == Kernel::Cubic);
        let taps = match mapping {
            Mapping::Affine(_) | Mapping::Warped(..) if kernel == Kernel::Area => {
                let cause = "the area method needs output cells that line up with the source's axes";
                return Err(Error::invalid(
                    cause,
                    "Reduce the volume with area first, then turn it with linear or cubic",
                ));
            }
            Mapping::Affine(map) => Taps::Map(*map, None),
            Mapping::Warped(map, warp) => Taps::Map(*map, Some(warp.clone())),
            Mapping::Separable(axes) => {
                prefilter = PerAxis::from_fn(|axis| prefilter[axis] && !weights::is_on_centres(&axes[axis]));
                let [x, y, z] = crate::volume::Axis::ALL.map(|axis| match (kernel, working) {
                    (Kernel::Area, _) => weights::overlapping(source, axis, &axes[axis], address[axis], limits[axis]),
                    (_, DataType::F64) => Ok(weights::interpolating::<f64>(kernel, &axes[axis], limits[axis])),
                    _ => Ok(weights::interpolating::<f32>(kernel, &axes[axis], limits[axis])),
                });
                Taps::Tables(PerAxis::new(x?, y?, z?))
            }
        };
        Ok(Self { kernel, working, source: source.size, limits, taps, prefilter })
    }

    /// How many texels the largest cell of the area kernel covers. Other kernels have no cells.
    pub fn cell_texels(&self) -> usize {
        match &self.taps {
            Taps::Tables(axes) if self.kernel == Kernel::Area => Size::from_fn(|axis| axes[axis].taps).count(),
            _ => 0,
        }
    }

    pub fn span(&self, block: &Block) -> Span {
        Span::from_fn(|axis| {
            let [least, most] = self.limits[axis];
            let [first, last] = match &self.taps {
                Taps::Tables(axes) => {
                    let firsts = axes[axis].first[block[axis].clone()].iter().copied();
                    [firsts.clone().min().unwrap_or(0), firsts.max().unwrap_or(0) + axes[axis].taps as i64 - 1]
                }
                Taps::Map(map, warp) => {
                    let ((reach, taps), half) =
                        (self.kernel.reach(), if self.kernel == Kernel::Nearest { 0.5 } else { 0.0 });
                    let map = AffineBlock::new(*map, block.clone());
                    let extremes = match warp {
                        Some(warp) => map.extremes_of(|corner| warp.at(&map, axis, corner)),
                        None => map.extremes(axis),
                    };
                    let [low, high] = extremes.map(|index| (index.clamp(least, most) + half).floor() as i64 + reach);
                    [low, high + taps as i64 - 1]
                }
            };
            if !self.prefilter[axis] {
                return [first, last];
            }
            // One halo is for the prefilter and one for filling missing values. Where the volume has ended and all is
            // constant, one is enough.
            let halo = weights::spline_halo(self.working);
            let (start, end) = (first - 2 * halo, last + 2 * halo);
            if least.is_finite() {
                [start.max(first.min(-halo)), end.min(last.max(self.source[axis] as i64 - 1 + halo))]
            } else {
                [start, end]
            }
        })
    }

    pub fn stencil(&self, block: &Block, span: &Span) -> Stencil {
        let places = match &self.taps {
            Taps::Map(map, warp) => Places::Affine(AffinePlaces {
                warp: warp.clone(),
                map: AffineBlock::new(*map, block.clone()),
                limits: self.limits,
                start: span.start,
            }),
            Taps::Tables(axes) => Places::Separable(PerAxis::from_fn(|axis| {
                let (AxisWeights { taps, first, weights }, range) = (&axes[axis], &block[axis]);
                AxisWeights {
                    taps: *taps,
                    first: first[range.clone()].iter().map(|first| first - span.start[axis]).collect(),
                    weights: weights[range.start * taps..range.end * taps].to_vec(),
                }
            })),
        };
        Stencil { kernel: self.kernel, places }
    }

    /// The linear kernel at the same places, and so within the same span.
    pub fn as_linear(&self, mapping: &Mapping) -> Self {
        let taps = match mapping {
            Mapping::Affine(map) => Taps::Map(*map, None),
            Mapping::Warped(map, warp) => Taps::Map(*map, Some(warp.clone())),
            Mapping::Separable(axes) => Taps::Tables(PerAxis::from_fn(|axis| {
                weights::interpolating::<f32>(Kernel::Linear, &axes[axis], self.limits[axis])
            })),
        };
        Self { kernel: Kernel::Linear, taps, prefilter: PerAxis::splat(false), ..*self }
    }
}
