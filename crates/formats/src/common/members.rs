//! Which names belong to a volume that is a folder: a Zarr store, or a series of slices.

use std::path::Path;

use super::paths::{has_extension, is_hidden, kind};

/// Each of these makes its folder an array or a group. The first that is there counts.
pub const MARKS: [&str; 3] = ["zarr.json", ".zarray", ".zgroup"];

/// Whether a folder is an array or a group of a store.
pub fn is_node(folder: &Path) -> bool {
    MARKS.iter().any(|mark| folder.join(mark).symlink_metadata().is_ok())
}

/// Whether a store could have a chunk, a node or metadata of this name.
pub fn could_hold(path: &Path) -> bool {
    match is_hidden(path) {
        true => path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".z")),
        false => kind(path).is_none_or(|kind| kind == "zarr") || path.ends_with(MARKS[0]),
    }
}

pub fn is_named_as_slice(path: &Path) -> bool {
    ["png", "tif", "tiff"].iter().any(|end| has_extension(path, end))
}
