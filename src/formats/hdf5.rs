//! Not written yet.

use super::*;

pub(super) const READER: Reader =
    Reader { name: "hdf5", recognises: |_| false, open: |_, _| Err(Error::unsupported("hdf5", "")) };
