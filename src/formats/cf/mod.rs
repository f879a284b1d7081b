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

pub(crate) use attributes::{REFERENCES, SPACE, VALID_RANGE, describe_anew};
pub(crate) use catalogue::{Catalogue, Kind, Placed};
pub(super) use chunks::{Cutter, fitted};
pub(crate) use collection::{Collection, Consume, Extent, Feed, Member, Values};
pub(super) use missing::SpareFill;
pub(crate) use missing::default_fill;
pub(super) use single::{feed_from, turned_axes};
pub(crate) use variable::{Chunking, Content, Dimension, Variable, join, split};
