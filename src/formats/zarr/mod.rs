//! Zarr 2 and 3, with OME's and xarray's metadata. Only decoding chunks needs the `zarr` feature.

// Only the reading of chunks uses all of it.
#[cfg_attr(not(feature = "zarr"), allow(dead_code))]
mod folder;
mod nodes;
mod ome;
#[cfg(test)]
mod tests;
#[cfg(feature = "zarr")]
mod values;
mod write;

#[cfg(not(feature = "zarr"))]
mod values {
    use super::*;
    use crate::formats::array::{ArraySource, Layout};

    pub fn open(_: &Folder, _: &serde_json::Value, _: crate::volume::Header, _: Layout) -> Result<ArraySource> {
        Err(Error::unsupported("in this build, reading Zarr", "Build Texelscope with `--features zarr`"))
    }
}

use std::path::Path;

use super::common::archive::{self, Archive};
use super::common::members::is_node;
use super::common::variable;
use super::{Hints, Input, Opened, Part, Reader, Storage, Writer, folder_of};
use crate::{Error, Result};
use folder::Folder;

pub(super) const READER: Reader = Reader { name: "zarr", recognises, open };

pub(super) const WRITER: Writer = Writer {
    title: "OME-Zarr",
    extensions: &["zarr"],
    is_compressed: true,
    storage: |header| Storage::plain(header.dtype),
    losses: write::losses,
    keeps: &[Part::Title, Part::ChannelNames, Part::ChannelColours],
    write: write::write,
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

fn open(input: &Input, hints: &Hints) -> Result<Opened> {
    let folder = match folder(input) {
        Some(path) => Folder::on_disk(path.canonicalize()?),
        None => Folder::zipped(input)?,
    };
    let root = nodes::Node::read(folder, String::new())?;
    if root.is_array() {
        return open_array(root, hints);
    }
    let mut store = nodes::Store::under(root, usize::MAX)?;
    let mut hints = hints.clone();
    // The levels of a pyramid are one volume, so there is nothing to ask.
    if let (None, [image]) = (&hints.variable, &store.images[..]) {
        hints.variable = Some(image.clone());
    }
    let mut opened = variable::open(&store.variables, &hints)?;
    opened.notes.append(&mut store.notes);
    Ok(opened)
}

/// An array's coordinates and OME metadata are in the group around it, if there is one.
fn open_array(array: nodes::Node, hints: &Hints) -> Result<Opened> {
    let name = array.folder.name();
    if let Some(wanted) = hints.variable.as_deref().filter(|wanted| !["", &name].contains(&wanted.trim_matches('/'))) {
        return Err(Error::invalid(format!("it is one array, and holds none named {wanted:?}"), "Leave out --var"));
    }
    let read = |group| nodes::Store::under(nodes::Node::read(group, String::new())?, 1);
    let around = match array.folder.group().map(read).transpose() {
        Err(error) if matches!(error.cause(), Error::Damaged { .. }) => {
            let note = format!("the group around it, and any coordinates there, are passed over: {error}");
            nodes::Store { notes: vec![note], ..Default::default() }
        }
        around => around?.unwrap_or_default(),
    };
    let mut opened = match around.variables.iter().find(|variable| variable.name == name) {
        Some(variable) => variable::open_one(variable, &around.variables, hints)?,
        None => variable::open_one(&nodes::Store::under(array, 0)?.variables[0], &[], hints)?,
    };
    opened.notes.extend(around.notes);
    Ok(opened)
}
