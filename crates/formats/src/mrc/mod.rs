//! MRC and CCP4 maps, from electron microscopy and crystallography.

mod cell;
mod placement;
mod read;
#[cfg(test)]
mod tests;
mod write;

use super::{Part, Reader, Writer};
use crate::volume::DataType::{self, *};

pub(super) const READER: Reader = Reader { name: "mrc", recognises: read::recognises, open: read::open };

pub(super) const WRITER: Writer = Writer {
    title: "MRC",
    extensions: &["mrc", "mrc.gz"],
    is_compressed: false,
    storage: write::storage,
    losses: |header| write::lost(header, Audience::Microscopy),
    keeps: &[Part::Crystal, Part::Series],
    write: |source, output| write::write(source, output, Audience::Microscopy),
};

pub(super) const CCP4_WRITER: Writer = Writer {
    extensions: &["map", "ccp4", "map.gz", "ccp4.gz"],
    losses: |header| write::lost(header, Audience::Crystallography),
    write: |source, output| write::write(source, output, Audience::Crystallography),
    ..WRITER
};

/// Whose programs a file is meant for. Those of microscopy place a map by its origin, and the others by its start.
#[derive(Clone, Copy, PartialEq)]
enum Audience {
    Microscopy,
    Crystallography,
}

/// The length of a label, and of a symmetry record.
const LINE_BYTES: usize = 80;
const HEADER_BYTES: usize = 1024;

/// The offsets of the header's fields.
mod at {
    /// Columns, rows and sections.
    pub const SIZE: usize = 0;
    pub const MODE: usize = 12;
    /// The first column, row and section, counted from the cell's corner.
    pub const START: usize = 16;
    /// The steps along each edge of the cell.
    pub const SAMPLING: usize = 28;
    pub const CELL_LENGTHS: usize = 40;
    pub const CELL_ANGLES: usize = 52;
    /// The edge, counted from 1, along which columns, rows and sections advance.
    pub const EDGES: usize = 64;
    pub const MIN_MAX_MEAN: usize = 76;
    pub const SPACE_GROUP: usize = 88;
    pub const EXTENSION_BYTES: usize = 92;
    pub const SKEW_FLAG: usize = 96;
    pub const EXTENSION_TYPE: usize = 104;
    pub const VERSION: usize = 108;
    /// IMOD's stamp, then its flags.
    pub const IMOD: usize = 152;
    /// IMOD's kind of data.
    pub const DATA_KIND: usize = 160;
    pub const ORIGIN: usize = 196;
    pub const SIGNATURE: usize = 208;
    pub const MACHINE: usize = 212;
    pub const DEVIATION: usize = 216;
    pub const LABEL_COUNT: usize = 220;
    pub const LABELS: usize = 224;
}

/// Each mode, with its type and channels.
const MODES: [(i32, DataType, usize); 8] =
    [(0, I8, 1), (1, I16, 1), (2, F32, 1), (3, I16, 2), (4, F32, 2), (6, U16, 1), (12, F16, 1), (16, U8, 3)];

/// The space groups that mark a stack of volumes.
const STACKS: std::ops::RangeInclusive<i32> = 401..=630;
