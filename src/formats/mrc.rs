//! Not written yet.

use super::*;

pub(super) const READER: Reader =
    Reader { name: "mrc", recognises: |_| false, open: |_, _| Err(Error::unsupported("mrc", "")) };

pub(super) const WRITER: Writer = Writer {
    title: "mrc",
    extensions: &[],
    storage: |header| Storage::plain(header.dtype),
    losses: |_| Ok(Vec::new()),
    write: |_, _| Err(Error::unsupported("mrc", "")),
};
