//! MetaImage, ITK's format: `.mha` with its values attached, or `.mhd` with them in other files.

mod fields;
mod read;
#[cfg(test)]
mod tests;
mod write;

pub(super) use read::data_paths;

use super::{Part, Reader, Storage, Writer};
use crate::volume::DataType::{self, *};

pub(super) const READER: Reader = Reader { name: "metaimage", recognises: fields::recognises, open: read::open };

pub(super) const WRITER: Writer = Writer {
    title: "MetaImage",
    extensions: &["mha", "mhd"],
    is_compressed: false,
    storage: Storage::plain_without_f16,
    losses: |header| Ok(write::lost(header)),
    keeps: &[Part::Displacements, Part::Keys, Part::Description],
    write: write::write,
};

/// A long has 32 bits here on every machine. The first name of a type is the one that is written.
const TYPES: [(&str, DataType); 12] = [
    ("MET_UCHAR", U8),
    ("MET_CHAR", I8),
    ("MET_USHORT", U16),
    ("MET_SHORT", I16),
    ("MET_UINT", U32),
    ("MET_INT", I32),
    ("MET_ULONG", U32),
    ("MET_LONG", I32),
    ("MET_ULONG_LONG", U64),
    ("MET_LONG_LONG", I64),
    ("MET_FLOAT", F32),
    ("MET_DOUBLE", F64),
];
