//! Not written yet.

use super::*;

pub(super) const READER: Reader =
    Reader { name: "slices", recognises: |_| false, open: |_, _| Err(Error::unsupported("slices", "")) };

pub(super) const WRITER: Writer = Writer {
    title: "slices",
    extensions: &[],
    storage: |header| Storage::plain(header.dtype),
    losses: |_| Ok(Vec::new()),
    write: |_, _| Err(Error::unsupported("slices", "")),
};
