//! Not written yet.

use super::*;

pub(super) const READER: Reader =
    Reader { name: "numpy", recognises: |_| false, open: |_, _| Err(Error::unsupported("numpy", "")) };

pub(super) const WRITER: Writer = Writer {
    title: "numpy",
    extensions: &[],
    storage: |header| Storage::plain(header.dtype),
    losses: |_| Ok(Vec::new()),
    write: |_, _| Err(Error::unsupported("numpy", "")),
};
