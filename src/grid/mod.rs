//! Where to sample: resizes, rotations, other files' grids and world coordinates.

mod lattice;
mod mapping;
mod rays;
mod samples;
mod stencil;
mod target;
#[cfg(test)]
mod tests;
mod world_axis;

pub(crate) use lattice::{AffineBlock, Lattice};
pub(crate) use mapping::Mapping;
pub(crate) use rays::{Hit, Rays};
pub(crate) use samples::Samples;
pub(crate) use stencil::{AffinePlaces, AxisWeights, Kernel, Places, Real, Stencil};
pub(crate) use target::{Target, find_axis};
pub(crate) use world_axis::WorldAxis;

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
    /// Another volume's grid, through both volumes' world coordinates.
    Like(Box<Header>),
    /// World coordinates on axes named x, y, z or as in the file. Other axes stay as they are.
    Axes(Vec<(String, Vec<f64>)>),
}
