//! The key-value pairs that NRRD and MetaImage share.

use crate::volume::{Header, Keys};

/// Where ITK keeps NIfTI's description.
const DESCRIPTION: &str = "ITK_FileNotes";

/// ITK's record of its own reading, which says nothing about the image.
const BOOKKEEPING: [&str; 3] = ["ITK_InputFilterName", "ITK_original_direction", "ITK_original_spacing"];

pub fn read(mut pairs: Vec<(String, String)>, header: &mut Header) {
    pairs.retain(|(key, _)| !BOOKKEEPING.contains(&key.as_str()));
    let description = pairs.extract_if(.., |(key, _)| key == DESCRIPTION).last();
    header.metadata.description = description.map(|(_, text)| text).filter(|text| !text.is_empty());
    header.metadata.keys = Keys::new(pairs, header.channels, header.frames);
}

/// Those to write, each of which fits on a line.
pub fn of(header: &Header) -> impl Iterator<Item = (&str, String)> {
    let metadata = &header.metadata;
    let description = metadata.description.as_ref().map(|text| (DESCRIPTION, text));
    let pairs = description.into_iter().chain(metadata.keys.pairs.iter().map(|(key, value)| (key.as_str(), value)));
    pairs.map(|(key, value)| (key, value.replace(['\n', '\r', '\0'], " ")))
}
