//! Not written yet.

use super::*;

pub(super) const READER: Reader =
    Reader { name: "netcdf", recognises: |_| false, open: |_, _| Err(Error::unsupported("netcdf", "")) };

pub(super) const WRITER: Writer = Writer {
    title: "netcdf",
    extensions: &[],
    storage: |header| Storage::plain(header.dtype),
    losses: |_| Ok(Vec::new()),
    write: |_, _| Err(Error::unsupported("netcdf", "")),
};
