//! Not written yet.

use super::*;

pub(super) const READER: Reader =
    Reader { name: "raw", recognises: |_| false, open: |_, _| Err(Error::unsupported("raw", "")) };

pub(super) const WRITER: Writer = Writer {
    title: "raw",
    extensions: &[],
    storage: |header| Storage::plain(header.dtype),
    losses: |_| Ok(Vec::new()),
    write: |_, _| Err(Error::unsupported("raw", "")),
};

/// The size and type of a headerless file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RawLayout {
    /// Texels along x, y and z.
    pub size: crate::volume::Size,
    /// The type of each value.
    pub dtype: DataType,
    /// Values in each texel.
    pub channels: usize,
}

pub(super) fn unrecognised(_: &Input) -> Error {
    Error::Unrecognised { fix: "If it has no header, give its layout with --raw".into() }
}
