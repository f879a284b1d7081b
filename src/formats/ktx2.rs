//! Not written yet.

use super::*;

pub(super) const READER: Reader =
    Reader { name: "ktx2", recognises: |_| false, open: |_, _| Err(Error::unsupported("ktx2", "")) };

pub(super) const WRITER: Writer = Writer {
    title: "ktx2",
    extensions: &[],
    storage: |header| Storage::plain(header.dtype),
    losses: |_| Ok(Vec::new()),
    write: |_, _| Err(Error::unsupported("ktx2", "")),
};
