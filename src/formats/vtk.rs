//! Not written yet.

use super::*;

pub(super) const READER: Reader =
    Reader { name: "vtk", recognises: |_| false, open: |_, _| Err(Error::unsupported("vtk", "")) };

pub(super) const WRITER: Writer = Writer {
    title: "vtk",
    extensions: &[],
    storage: |header| Storage::plain(header.dtype),
    losses: |_| Ok(Vec::new()),
    write: |_, _| Err(Error::unsupported("vtk", "")),
};
