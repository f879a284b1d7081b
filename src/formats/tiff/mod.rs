//! TIFF and BigTIFF stacks, with the dimensions and spacing that ImageJ, OME, tifffile, LSM and STK add to them.
//!
//! The `tiff` crate serves only as a decompressor. Its image reader is made for pictures: it refuses palettes, drops
//! extra samples, inverts MinIsWhite and cannot hand pages to several threads.

mod codec;
mod directory;
mod imagej;
mod ome;
mod page;
mod series;
mod stack;
#[cfg(test)]
mod tests;
mod write;

use super::{Hints, Input, Opened, Reader, Storage, Writer};
use crate::Result;
use crate::volume::DataType;
use directory::TiffFile;

pub(super) const READER: Reader = Reader {
    name: "tiff",
    recognises: |input| directory::Flavour::of(&input.head).is_some(),
    open: |input, hints| Ok(open(input, hints)?.0),
};

pub(super) const WRITER: Writer = Writer {
    title: "TIFF",
    extensions: &["tif", "tiff"],
    storage: |header| Storage::plain(header.dtype),
    losses: write::losses,
    write: |source, output| write::write(source, output, false),
};

pub(super) const OME_WRITER: Writer = Writer {
    title: "OME-TIFF",
    extensions: &["ome.tif", "ome.tiff"],
    storage: |header| {
        Storage::plain(match header.dtype {
            DataType::F16 => DataType::F32,
            DataType::U64 | DataType::I64 => DataType::F64,
            dtype => dtype,
        })
    },
    losses: |header| Ok([write::losses(header)?, ome::lost_units(header)].concat()),
    write: |source, output| write::write(source, output, true),
};

/// Also tells whether the volume draws on other files, as one file of an OME-TIFF set does.
pub(super) fn open(input: &Input, hints: &Hints) -> Result<(Opened, bool)> {
    let file = TiffFile::open(input)?;
    let series = match ome::find(&file, &input.path, hints)? {
        Some(series) => series,
        None => series::find(&file, hints)?,
    };
    let spans_files = series.planes.iter().any(|plane| plane.file.is_some());
    Ok((series.open(file.bytes, hints)?, spans_files))
}
