//! NetCDF 3 and 4, with the CF conventions for coordinates, packing and missing data.

mod classic;
#[cfg(test)]
mod tests;
mod write_classic;
mod write_hdf5;

use super::cf::{self, Catalogue, Collection, Feed, Kind};
use super::{Input, Output, Part, Reader, Storage, Writer, hdf5};
use crate::error::Result;
use crate::volume::{EarthGrid, Header};

pub(super) const READER: Reader = Reader {
    name: "netcdf",
    recognises: |input| classic::format(input).is_some() || hdf5::is_netcdf(input),
    open: |input, hints| catalogue(input, hints.variable.as_deref())?.open(hints),
};

pub(super) const WRITER: Writer = Writer {
    title: "NetCDF",
    extensions: &["nc"],
    is_compressed: false,
    storage,
    losses,
    keeps: &[Part::Attributes, Part::Bounds, Part::Earth, Part::Series],
    write: |source, output| {
        write(&Collection::of_volume(source.header(), Kind::NetCdf3), &mut cf::feed_from(source), output)
    },
};

pub(super) fn catalogue(input: &Input, wanted: Option<&str>) -> Result<Catalogue> {
    match classic::format(input) {
        Some(format) => classic::catalogue(input, format),
        None => hdf5::catalogue(input, Kind::NetCdf4, wanted),
    }
}

fn storage(header: &Header) -> Storage {
    let dtype = Storage::plain_without_f16(header).dtype;
    // A header's fill is an f64, which has lost the last bits of a large 64-bit integer.
    let fits = |fill: f64| dtype.is_float() || (dtype.nearest(fill) == fill && fill.abs() < 2f64.powi(53));
    Storage { dtype, scale: true, fill: header.fill.is_none_or(fits) }
}

pub(super) fn losses(header: &Header) -> Result<Vec<String>> {
    let is_curvilinear = header.geometry.earth == Some(EarthGrid::Curvilinear);
    let chart = is_curvilinear.then(|| "each texel's longitude and latitude on this grid".to_owned());
    Ok(cf::turned_axes(header).into_iter().chain(chart).collect())
}

/// NetCDF 3 stays that, since more programs read it. Anything else may have what only NetCDF-4 holds.
pub(super) fn write(collection: &Collection, feed: &mut Feed, output: &Output) -> Result<()> {
    match collection.kind {
        Kind::NetCdf3 => write_classic::write(collection, feed, output),
        _ => write_hdf5::write(collection, feed, output),
    }
}
