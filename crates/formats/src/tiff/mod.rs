//! TIFF and BigTIFF stacks, with the dimensions and spacing that ImageJ, OME, tifffile, LSM and STK add to them.
//!
//! The `tiff` crate serves only as a decompressor. Its image reader is made for pictures: it refuses palettes, drops
//! extra samples, inverts MinIsWhite and cannot hand pages to several threads.

mod codec;
mod directory;
mod imagej;
mod imagej_records;
mod ome;
mod page;
mod series;
mod stack;
#[cfg(test)]
mod tests;
mod write;

use super::{Hints, Input, Opened, Part, Reader, Storage, Writer, limits};
use crate::error::Result;
use crate::volume::DataType;
use directory::TiffFile;

pub(super) const READER: Reader =
    Reader { name: "tiff", recognises: |input| directory::Flavour::of(&input.head).is_some(), open };

pub(super) const WRITER: Writer = Writer {
    title: "TIFF",
    extensions: &["tif", "tiff"],
    is_compressed: false,
    storage: |header| Storage::plain(header.dtype),
    losses: |header| Ok(write::losses(header)?.into_iter().chain(imagej::lost_type(header.dtype)).collect()),
    keeps: &[Part::ChannelNames, Part::ChannelColours],
    write: |source, output| write::write(source, output, false),
};

pub(super) const OME_WRITER: Writer = Writer {
    title: "OME-TIFF",
    extensions: &["ome.tif", "ome.tiff"],
    is_compressed: false,
    storage: |header| {
        Storage::plain(match header.dtype {
            DataType::F16 => DataType::F32,
            DataType::U64 | DataType::I64 => DataType::F64,
            dtype => dtype,
        })
    },
    losses: |header| Ok([write::losses(header)?, ome::lost_units(header)].concat()),
    keeps: &[Part::ChannelNames, Part::ChannelColours, Part::Title],
    write: |source, output| write::write(source, output, true),
};

pub(super) fn open(input: &Input, hints: &Hints) -> Result<Opened> {
    let file = TiffFile::open(input)?;
    let series = match ome::find(&file, &input.path, hints)? {
        Some(series) => series,
        None => series::find(&file, hints)?,
    };
    let opened = series.open(file.bytes, hints)?;
    let others = opened.companions.iter().map(|path| path.metadata().map_or(0, |found| found.len()));
    limits::check_volume(opened.source.header().total_bytes(), file.length + others.sum::<u64>())?;
    Ok(opened)
}
