//! Not written yet.

use super::*;

pub(super) const READER: Reader =
    Reader { name: "nifti", recognises: |_| false, open: |_, _| Err(Error::unsupported("nifti", "")) };

pub(super) const WRITER: Writer = Writer {
    title: "nifti",
    extensions: &[],
    storage: |header| Storage::plain(header.dtype),
    losses: |_| Ok(Vec::new()),
    write: |_, _| Err(Error::unsupported("nifti", "")),
};
