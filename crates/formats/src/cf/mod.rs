//! Named arrays with attributes, and what the CF conventions make of them. NetCDF, HDF5 and Zarr all come to this.

mod attributes;
mod axes;
mod catalogue;
mod chunks;
mod collection;
pub(super) mod dimensions;
mod missing;
mod opening;
mod single;
#[cfg(test)]
mod tests;
mod variable;

pub use attributes::{REFERENCES, SPACE, VALID_RANGE, describe_anew};
pub use catalogue::{Catalogue, Kind, Placed};
pub(super) use chunks::{Cutter, fitted};
pub use collection::{Collection, Consume, Extent, Feed, Member, Values};
pub(super) use missing::SpareFill;
pub use missing::default_fill;
pub use single::has_lines;
pub(super) use single::{feed_from, turned_axes};
pub use variable::{Chunking, Content, Dimension, Variable, join, split};
