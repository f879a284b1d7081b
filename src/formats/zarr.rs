//! Not written yet.

use super::*;

pub(super) const READER: Reader =
    Reader { name: "zarr", recognises: |_| false, open: |_, _| Err(Error::unsupported("zarr", "")) };

pub(super) const WRITER: Writer = Writer {
    title: "zarr",
    extensions: &[],
    storage: |header| Storage::plain(header.dtype),
    losses: |_| Ok(Vec::new()),
    write: |_, _| Err(Error::unsupported("zarr", "")),
};
