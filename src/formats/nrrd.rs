//! Not written yet.

use super::*;

pub(super) const READER: Reader =
    Reader { name: "nrrd", recognises: |_| false, open: |_, _| Err(Error::unsupported("nrrd", "")) };

pub(super) const WRITER: Writer = Writer {
    title: "nrrd",
    extensions: &[],
    storage: |header| Storage::plain(header.dtype),
    losses: |_| Ok(Vec::new()),
    write: |_, _| Err(Error::unsupported("nrrd", "")),
};
