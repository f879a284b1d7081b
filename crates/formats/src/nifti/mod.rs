//! NIfTI-1 and NIfTI-2, as one file or as a `.hdr` and `.img` pair, and their ancestor Analyze 7.5.

mod forms;
mod header;
mod read;
#[cfg(test)]
mod tests;
mod write;

use super::{Part, Reader, Writer};

pub(super) const READER: Reader = Reader { name: "nifti", recognises: read::recognises, open: read::open };

pub(super) const WRITER: Writer = Writer {
    title: "NIfTI",
    extensions: &["nii", "nii.gz"],
    is_compressed: false,
    storage: write::storage,
    losses: |header| Ok(write::lost(header)),
    keeps: &[Part::Worlds, Part::Intent, Part::Description, Part::Complex],
    write: write::write,
};
