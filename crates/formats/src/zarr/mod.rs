//! Zarr 2 and 3, with OME's and xarray's metadata. Only decoding chunks needs the `zarr` feature.

mod attributes;
// Only the reading of chunks uses all of it.
#[cfg_attr(not(feature = "zarr"), allow(dead_code))]
mod folder;
mod nodes;
mod ome;
mod pyramid;
#[cfg(test)]
mod tests;
#[cfg(feature = "zarr")]
mod values;
pub(super) mod write_dataset;
mod write_ome;

#[cfg(not(feature = "zarr"))]
mod values {
    use super::*;
    use crate::array::Layout;
    use crate::array_source::ArraySource;

    fn lacking() -> Error {
        Error::unsupported("in this build, reading Zarr", "Build Texelscope with `--features zarr`")
    }

    pub fn open(_: &Folder, _: &serde_json::Value, _: crate::volume::Header, _: Layout) -> Result<ArraySource> {
        Err(lacking())
    }

    pub fn texts(_: &Folder, _: &serde_json::Value) -> Result<Vec<String>> {
        Err(lacking())
    }

    type Encode = fn(Vec<u8>) -> Result<Vec<u8>>;

    pub fn encoder(_: serde_json::Value, _: bool) -> Result<Encode> {
        Err(lacking())
    }
}

use std::path::Path;

use super::cf::{self, Catalogue, Collection, Kind};
use super::common::archive::{self, Archive};
use super::common::members::is_node;
use super::{Hints, Input, Opened, Part, Reader, Storage, Writer, folder_of};
use crate::error::{Error, Result};
use crate::setting::VARIABLE;
use folder::Folder;

pub(super) const READER: Reader = Reader { name: "zarr", recognises, open };

pub(super) const WRITER: Writer = Writer {
    title: "OME-Zarr",
    extensions: &["zarr"],
    is_compressed: true,
    storage: |header| Storage::plain(header.dtype),
    losses: write_ome::losses,
    keeps: &[Part::Title, Part::ChannelNames, Part::ChannelColours],
    write: |source, output| write_ome::write(source, output, None),
};

pub(super) const PYRAMID_WRITERS: &[Writer] = &[
    Writer { write: |source, output| write_ome::write(source, output, Some(pyramid::Reduction::Mean)), ..WRITER },
    Writer { write: |source, output| write_ome::write(source, output, Some(pyramid::Reduction::First)), ..WRITER },
];

/// Zarr as xarray has it, which holds whatever NetCDF does.
pub(super) const DATASET_WRITER: Writer = Writer {
    title: "Zarr",
    extensions: WRITER.extensions,
    storage: |header| Storage { dtype: header.dtype, ..(super::netcdf::WRITER.storage)(header) },
    write: |source, output| {
        write_dataset::write(&Collection::of_volume(source.header(), Kind::Zarr(2)), &mut cf::feed_from(source), output)
    },
    ..super::netcdf::WRITER
};

fn recognises(input: &Input) -> bool {
    let holds_a_store = || Archive::open(input).is_ok_and(|archive| !folder::roots(&archive).is_empty());
    folder(input).is_some() || (archive::is_zip(input) && holds_a_store())
}

/// The array or group that the input is, or whose metadata it is. A file dialog can only pick the latter.
fn folder(input: &Input) -> Option<&Path> {
    let folder = match input.path.file_name().and_then(|name| name.to_str()) {
        _ if input.is_folder() => input.path.as_path(),
        Some("zarr.json" | ".zarray" | ".zgroup" | ".zattrs" | ".zmetadata") => folder_of(&input.path),
        _ => return None,
    };
    is_node(folder).then_some(folder)
}

fn root(input: &Input) -> Result<nodes::Node> {
    let folder = match folder(input) {
        Some(path) => Folder::on_disk(path.canonicalize()?),
        None => Folder::zipped(input)?,
    };
    nodes::Node::read(folder, String::new())
}

/// `None` for a lone array, and for a microscope's images, whose arrays are levels rather than variables.
pub(super) fn catalogue(input: &Input) -> Result<Option<Catalogue>> {
    let group = Some(root(input)?).filter(|root| !root.is_array());
    let store = group.map(|group| nodes::Store::under(group, usize::MAX)).transpose()?;
    Ok(store.filter(|store| store.images.is_empty()).map(|store| store.catalogue))
}

/// Every array, and the names of the levels that follow one in its image.
pub(super) fn with_coarser_levels(input: &Input, array: &str) -> Result<(Catalogue, Vec<String>)> {
    let store = nodes::Store::under(root(input)?, usize::MAX)?;
    let after = store.levels.into_iter().skip_while(|(name, _)| name != array).skip(1);
    Ok((store.catalogue, after.take_while(|(_, is_finest)| !is_finest).map(|(name, _)| name).collect()))
}

fn open(input: &Input, hints: &Hints) -> Result<Opened> {
    let root = root(input)?;
    if root.is_array() {
        return open_array(root, hints);
    }
    let store = nodes::Store::under(root, usize::MAX)?;
    let mut hints = hints.clone();
    // The levels of a pyramid are one volume, so there is nothing to ask.
    if let (None, [image]) = (&hints.variable, &store.images[..]) {
        hints.variable = Some(image.clone());
    }
    store.catalogue.open(&hints)
}

/// An array's coordinates and OME metadata are in the group around it, if there is one.
fn open_array(array: nodes::Node, hints: &Hints) -> Result<Opened> {
    let name = array.folder.name();
    if let Some(wanted) = hints.variable.as_deref().filter(|wanted| !["", &name].contains(&wanted.trim_matches('/'))) {
        return Err(Error::invalid(
            format!("it is one array, and holds none named {wanted:?}"),
            format!("Leave out {VARIABLE}"),
        ));
    }
    let read = |group| nodes::Store::under(nodes::Node::read(group, String::new())?, 1);
    let (around, note) = match array.folder.group().map(read).transpose() {
        Err(error) if matches!(error.cause(), Error::Damaged { .. }) => {
            (None, Some(format!("the group around it, and any coordinates there, are passed over: {error}")))
        }
        around => (around?, None),
    };
    let (catalogue, name) = match around.filter(|around| around.catalogue.get(&name).is_some()) {
        Some(around) => (around.catalogue, name),
        None => (nodes::Store::under(array, 0)?.catalogue, String::new()),
    };
    let mut opened = catalogue.open_one(catalogue.get(&name).unwrap_or(&catalogue.variables[0]), hints)?;
    opened.notes.extend(note);
    Ok(opened)
}
