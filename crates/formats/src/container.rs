//! The formats that many variables on shared dimensions can be written to.

use std::path::Path;

use super::cf::{Collection, Feed};
use super::common::paths::has_extension;
use super::{Output, Writer, netcdf, zarr};
use crate::error::Result;
use crate::volume::listing;

#[derive(Clone, Copy, PartialEq)]
pub enum Container {
    NetCdf,
    Zarr,
}

impl Container {
    pub fn for_path(path: &Path) -> Option<Self> {
        [Self::NetCdf, Self::Zarr].into_iter().find(|own| has_extension(path, own.writer().extensions[0]))
    }

    /// What it can hold of each variable.
    pub fn writer(self) -> &'static Writer {
        match self {
            Self::NetCdf => &netcdf::WRITER,
            Self::Zarr => &zarr::DATASET_WRITER,
        }
    }

    /// What changes in the way that the values are stored.
    pub fn note(self, collection: &Collection) -> Option<String> {
        let chunkings = collection.members.iter().filter_map(|member| member.chunking.as_ref());
        let replaced = chunkings.filter(|own| self == Self::NetCdf || own.codecs.is_none());
        let mut names: Vec<&str> = replaced.filter_map(|own| own.other.as_deref()).collect();
        names.sort_unstable();
        names.dedup();
        listing(names).map(|names| format!("deflate takes the place of the source's compression ({names})"))
    }

    pub fn write(self, collection: &Collection, feed: &mut Feed, output: &Output) -> Result<()> {
        match self {
            Self::NetCdf => netcdf::write(collection, feed, output),
            Self::Zarr => zarr::write_dataset::write(collection, feed, output),
        }
    }
}
