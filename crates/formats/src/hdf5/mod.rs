//! HDF5, which is also what NetCDF-4 files are made of. The `hdf5-reader` crate parses the structure.

mod catalogue;
mod filters;
#[cfg(test)]
mod tests;
mod values;

use std::sync::Arc;

use hdf5_reader::error::Error as Fault;
use hdf5_reader::{Hdf5File, RangeRequestStorage, Storage};

use super::bytes::Bytes;
use super::cf::{Catalogue, Kind};
use super::{Input, Reader};
use crate::error::{Error, Result};
use crate::setting::VARIABLE;

pub(super) const READER: Reader = Reader {
    name: "hdf5",
    recognises,
    open: |input, hints| catalogue(input, Kind::Hdf5, hints.variable.as_deref())?.open(hints),
};

/// NetCDF-4 puts this before a variable that shares a dimension's name without being its coordinates.
pub(super) const RENAMED: &str = "_nc4_non_coord_";
/// How the name of a scale begins if it is only NetCDF-4's record of a dimension.
pub(super) const BARE_DIMENSION: &str = "This is a netCDF dimension but not a netCDF variable";

const SIGNATURE: &[u8; 8] = b"\x89HDF\r\n\x1a\n";

/// The signature may follow a user block, whose length is a power of two from 512 on.
fn recognises(input: &Input) -> bool {
    let is_at = |offset: u64| match input.head.get(offset as usize..offset as usize + SIGNATURE.len()) {
        Some(found) => found == SIGNATURE,
        // Searching a compressed file would decode all of it, whatever its format.
        None if input.is_gzip => false,
        None => {
            let mut found = [0; 8];
            input.file().is_ok_and(|file| file.read_at(offset, &mut found).is_ok()) && found == *SIGNATURE
        }
    };
    is_at(0) || (9..=26).any(|power| is_at(1 << power))
}

/// Whether this is HDF5 with the marks that the NetCDF library leaves.
pub(super) fn is_netcdf(input: &Input) -> bool {
    let is_marked = || {
        let root = Container::open(input).ok()?.file.root_group().ok()?;
        let is_dimension = |dataset: &hdf5_reader::Dataset| {
            dataset.attribute("_Netcdf4Dimid").is_ok() || catalogue::is_bare_dimension(dataset)
        };
        let has_mark = ["_NCProperties", "_nc3_strict"].iter().any(|name| root.attribute(name).is_ok());
        Some(has_mark || root.datasets().ok()?.iter().any(is_dimension))
    };
    recognises(input) && is_marked() == Some(true)
}

pub(super) fn catalogue(input: &Input, kind: Kind, wanted: Option<&str>) -> Result<Catalogue> {
    catalogue::read(&Container::open(input)?, kind, wanted)
}

#[derive(Clone)]
struct Container {
    file: Hdf5File,
    /// The whole file, user block and all.
    bytes: Arc<dyn Bytes>,
}

impl Container {
    fn open(input: &Input) -> Result<Self> {
        let bytes = input.bytes()?;
        let file = Hdf5File::from_storage(storage(bytes.clone())?).map_err(explain)?;
        bytes
            .require(file.superblock().eof_address)
            .or_else(|_| Err(Error::Truncated { needed: file.superblock().eof_address, found: bytes.length()? }))?;
        Ok(Self { file, bytes })
    }
}

/// Our bytes, as the HDF5 and NetCDF crates want them.
pub(super) fn storage(bytes: Arc<dyn Bytes>) -> Result<Arc<dyn Storage>> {
    Ok(Arc::new(RangeRequestStorage::new(bytes.length()?, move |offset, length| {
        let mut out = vec![0; length];
        bytes.read_at(offset, &mut out).map_err(std::io::Error::other)?;
        Ok(out)
    })))
}

pub(super) fn explain(fault: Fault) -> Error {
    match fault {
        Fault::Context { source, .. } => explain(*source),
        Fault::Io(error) => error.into(),
        Fault::UnexpectedEof { .. } | Fault::OffsetOutOfBounds(_) => {
            Error::damaged("part of its structure lies past its end, so it may be cut short")
        }
        Fault::UnsupportedLayoutClass(3) => Error::unsupported(
            "a virtual dataset",
            format!("Open the files that it is made from, or name another dataset with {VARIABLE}"),
        ),
        fault => match fault.to_string().strip_prefix("unsupported ") {
            Some(feature) => Error::unsupported(format!("HDF5's {feature}"), "Rewrite the file with h5repack"),
            None => Error::damaged(fault),
        },
    }
}
