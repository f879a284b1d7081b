//! NetCDF 3 and 4, with the CF conventions for coordinates, packing and missing data.

mod classic;
#[cfg(test)]
mod tests;
mod write;

use super::common::variable;
use super::{Hints, Input, Opened, Part, Reader, Writer, hdf5};
use crate::Result;

pub(super) const READER: Reader =
    Reader { name: "netcdf", recognises: |input| classic::format(input).is_some() || hdf5::is_netcdf(input), open };

pub(super) const WRITER: Writer = Writer {
    title: "NetCDF",
    extensions: &["nc"],
    is_compressed: false,
    storage: write::storage,
    losses: write::losses,
    keeps: &[Part::Attributes, Part::Bounds, Part::Earth],
    write: write::write,
};

fn open(input: &Input, hints: &Hints) -> Result<Opened> {
    match classic::format(input) {
        Some(format) => variable::open(&classic::variables(input, format)?, hints),
        None => hdf5::open(input, hints),
    }
}
