//! Not written yet.

use super::*;

pub(super) const READER: Reader =
    Reader { name: "dds", recognises: |_| false, open: |_, _| Err(Error::unsupported("dds", "")) };

pub(super) const WRITER: Writer = Writer {
    title: "dds",
    extensions: &[],
    storage: |header| Storage::plain(header.dtype),
    losses: |_| Ok(Vec::new()),
    write: |_, _| Err(Error::unsupported("dds", "")),
};
