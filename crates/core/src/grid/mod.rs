//! Where to sample: resizes, rotations, other files' grids and world coordinates.

mod cells;
mod lattice;
mod like;
mod mapping;
mod pairing;
mod ramp;
mod rays;
mod resize;
mod samples;
mod stencil;
mod target;
#[cfg(test)]
mod tests;
mod turn;
mod world_axis;

pub use lattice::{AffineBlock, Lattice};
pub use mapping::{Mapping, Warp};
pub use rays::{Hit, Rays, TransferTexture};
pub use samples::Samples;
pub use stencil::{AffinePlaces, AxisWeights, Kernel, Places, Real, Stencil};
pub use target::{Target, rounding_slack};
pub use world_axis::WorldAxis;

use crate::named::named_enum;
use crate::volume::{Header, PerAxis, Size, World};

named_enum! {
    /// What a resized grid has in common with its source.
    Align, "an alignment" {
        /// The outer edges of the end texels.
        Edges = "edges",
        /// The centres of the end texels.
        Corners = "corners",
    }
}

/// The samples of an output volume. Without `align`, edges are aligned, but corners on a latitude axis.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's comment explains its fields")]
pub enum Grid {
    /// The source's own texel centres.
    #[default]
    Same,
    /// This many samples in the same box.
    Size { size: Size, align: Option<Align> },
    /// `max(1, floor(n * factor + 0.5))` samples in the same box.
    Scale { factors: PerAxis<f64>, align: Option<Align> },
    /// Exactly this spacing, from the same first corner.
    Spacing(PerAxis<f64>),
    /// Turns the content, right-handed, about a line through the volume's centre in physical space.
    Rotate { about: World, degrees: f64, size: Option<Size> },
    /// Takes an output index (x, y, z, 1) to a source index, in which texel centres are whole numbers.
    Matrix { rows: [[f64; 4]; 3], size: Option<Size> },
    /// Another volume's grid, through both volumes' world coordinates. Axes that it lacks stay as they are.
    Like(Box<Header>),
    /// World coordinates on axes named x, y, z or as in the file. Other axes stay as they are.
    Axes(Vec<(String, Vec<f64>)>),
    /// `Scale` for the axes in space. Time, the images of a stack and an axis of one texel stay as they are.
    Zoom { factor: f64, align: Option<Align> },
    /// `Spacing` for the same axes, in the unit of x. One that measures something else, such as pressure, stays too.
    Isotropic(f64),
    /// An even grid along the world's axes, around a tilted source. By default each axis has its finest spacing.
    Straight(Option<PerAxis<f64>>),
}

impl Grid {
    /// Whether the samples' places are worked out from the source's spacing or coordinates.
    #[doc(hidden)]
    pub fn follows_header(&self) -> bool {
        !matches!(self, Self::Same | Self::Size { .. } | Self::Scale { .. } | Self::Zoom { .. } | Self::Matrix { .. })
    }
}
