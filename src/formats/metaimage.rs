//! Not written yet.

use super::*;

pub(super) const READER: Reader =
    Reader { name: "metaimage", recognises: |_| false, open: |_, _| Err(Error::unsupported("metaimage", "")) };

pub(super) const WRITER: Writer = Writer {
    title: "metaimage",
    extensions: &[],
    storage: |header| Storage::plain(header.dtype),
    losses: |_| Ok(Vec::new()),
    write: |_, _| Err(Error::unsupported("metaimage", "")),
};
