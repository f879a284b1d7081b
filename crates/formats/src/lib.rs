//! Bytes to volumes and back. Each format has a module; inputs are recognised by content, outputs by extension.
//!
//! This crate is a part of `texelscope`, and promises no API of its own.

#![doc(hidden)]

mod adapted;
mod array;
mod array_source;
mod bytes;
pub mod cf;
mod common;
mod container;
mod cube;
mod dds;
mod dense;
mod dicom;
mod dx;
pub mod encoding;
mod foreign;
mod hdf5;
mod input;
mod inputs;
mod keeping;
mod ktx2;
mod limits;
pub mod lock;
pub mod memory;
mod metaimage;
mod mrc;
mod netcdf;
mod nifti;
mod npy;
mod npz;
mod nrrd;
pub mod number;
mod output;
pub mod panics;
mod permuted;
mod picture;
mod pieces;
#[cfg(target_os = "linux")]
mod ram_disk;
mod raw;
mod raw_layout;
mod reader;
mod replace;
mod restack;
mod revisited;
mod shelf;
mod slices;
mod snapshot;
mod spool;
mod staging;
pub mod testing;
#[cfg(test)]
mod tests;
mod text;
mod tiff;
mod vtk;
mod writer;
mod zarr;

use std::path::Path;

pub use array::AxisOrder;
pub use array::{Layout, Role};
pub use bytes::DEFLATE_RATIO;
pub use bytes::Endian;
pub use common::paths::folder_of;
pub use common::texture_file::TextureFile;
pub use container::Container;
use input::Input;
pub use inputs::Inputs;
use keeping::Part;
pub use npy::{Table, preamble as npy_preamble};
pub use npz::read_tables;
pub use nrrd::dump_keys;
pub use output::Output;
pub use permuted::permuted;
pub use pieces::StoredLevel;
pub use raw_layout::RawLayout;
pub use raw_layout::{layout_from_name, layouts_that_fit, parse_texel_type};
use reader::{Hint, Reader, choose_variable, first_few};
pub use reader::{Hints, Opened};
pub use revisited::for_any_order;
pub use shelf::Shelf;
pub use snapshot::Snapshot;
use texelscope_core::{error, named, setting, texture, volume};
pub use writer::{Storage, Writer};

use crate::error::{Error, Result};

/// Formats with a signature come before those that are recognised by their general shape. Pictures come last, since
/// their signatures are short, and a header beside one may describe it as raw values.
const READERS: &[Reader] = &[
    npy::READER,
    zarr::READER,
    npz::READER,
    nrrd::READER,
    nifti::READER,
    netcdf::READER,
    hdf5::READER,
    dicom::READER,
    tiff::READER,
    dds::READER,
    ktx2::READER,
    vtk::READER,
    slices::READER,
    metaimage::READER,
    mrc::READER,
    dx::READER,
    cube::READER,
    raw::READER,
    picture::PNM_READER,
    picture::BMP_READER,
    picture::JPEG_READER,
    picture::HDR_READER,
    picture::EXR_READER,
];

/// The first whose extension fits is taken, so `ome.tif` comes before `tif`.
pub const WRITERS: &[Writer] = &[
    nifti::WRITER,
    nrrd::WRITER,
    npy::WRITER,
    metaimage::WRITER,
    mrc::WRITER,
    mrc::CCP4_WRITER,
    netcdf::WRITER,
    tiff::OME_WRITER,
    tiff::WRITER,
    vtk::WRITER,
    dds::WRITER,
    ktx2::WRITER,
    zarr::WRITER,
    slices::WRITER,
    raw::WRITER,
];

fn recognise(input: &Input) -> Option<&'static Reader> {
    READERS.iter().find(|reader| (reader.recognises)(input))
}

pub fn format_of(path: &Path) -> Option<&'static str> {
    recognise(&Input::open(path).ok()?).map(|reader| reader.name)
}

/// Opens a file or folder, and names its format.
pub fn open(path: &Path, hints: &Hints) -> Result<(&'static str, Opened)> {
    memory::guard_buffers();
    let input = Input::open_as(path, hints.raw.is_some())?;
    let explained = |error| foreign::wide_text(&input).unwrap_or(error);
    let reader = match hints.raw {
        Some(_) => &raw::READER,
        None => recognise(&input)
            .ok_or_else(|| explained(foreign::refuse(&input).err().unwrap_or_else(|| raw::unrecognised(&input))))?,
    };
    let mut opened = (reader.open)(&input, hints).map_err(explained)?;
    opened.notes.extend(foreign::garbled_text(opened.source.header()));
    opened.source.header().check_read()?;
    opened.companions.append(&mut opened.metadata_files);
    let ignored = opened.ignored(hints);
    opened.notes.extend(ignored.map(|option| format!("{option} does not apply to this {} file", reader.name)));
    Ok((reader.name, opened))
}

/// Everything in a file, or `None` if it is one volume or of a format without variables.
pub fn catalogue(path: &Path) -> Result<Option<cf::Catalogue>> {
    let input = Input::open(path)?;
    match recognise(&input).map(|reader| reader.name) {
        Some(name) if name == netcdf::READER.name => netcdf::catalogue(&input, None).map(Some),
        Some(name) if name == hdf5::READER.name => hdf5::catalogue(&input, cf::Kind::Hdf5, None).map(Some),
        Some(name) if name == zarr::READER.name => zarr::catalogue(&input),
        _ => Ok(None),
    }
}

/// A container's variable, and after it the coarser levels of its OME pyramid. It is empty for other files.
pub fn stored_levels(path: &Path, variable: Option<&str>, axes: Option<&AxisOrder>) -> Result<Vec<StoredLevel>> {
    let (input, variable) = (Input::open(path)?, variable.unwrap_or_default());
    let (catalogue, coarser) = match (zarr::READER.recognises)(&input) {
        true => zarr::with_coarser_levels(&input, variable).map(|(all, names)| (Some(all), names))?,
        false => (catalogue(path)?, Vec::new()),
    };
    let names = [vec![variable.to_owned()], coarser].concat();
    catalogue.map_or(Ok(Vec::new()), |catalogue| pieces::describe_all(&catalogue, &names, axes))
}

impl Writer {
    /// The same with coarser levels, if it is one that can write them. Labels are picked rather than averaged.
    pub fn with_pyramid(&self, is_labels: bool) -> Option<&'static Self> {
        (self.title == zarr::WRITER.title).then(|| &zarr::PYRAMID_WRITERS[usize::from(is_labels)])
    }

    pub fn for_path(path: &Path) -> Result<&'static Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let matches = |extension: &&str| name.strip_suffix(*extension).is_some_and(|stem| stem.ends_with('.'));
        WRITERS.iter().find(|writer| writer.extensions.iter().any(matches)).ok_or_else(|| {
            let known: Vec<_> =
                WRITERS.iter().flat_map(|writer| writer.extensions).map(|end| format!(".{end}")).collect();
            Error::invalid("the name does not say which format to write", format!("End it with {}", known.join(", ")))
        })
    }
}
