//! Not written yet.

use super::*;

pub(super) const READER: Reader =
    Reader { name: "dicom", recognises: |_| false, open: |_, _| Err(Error::unsupported("dicom", "")) };
