//! Not written yet.

use super::*;

pub(super) const READER: Reader =
    Reader { name: "tiff", recognises: |_| false, open: |_, _| Err(Error::unsupported("tiff", "")) };

pub(super) const WRITER: Writer = Writer {
    title: "tiff",
    extensions: &[],
    storage: |header| Storage::plain(header.dtype),
    losses: |_| Ok(Vec::new()),
    write: |_, _| Err(Error::unsupported("tiff", "")),
};
