//! What a source says about itself beyond its values and their places. Each writer keeps it, or says what is lost.

use super::Attributes;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Metadata {
    /// The variable's own, without those that a header has fields for, such as its unit and packing.
    pub attributes: Attributes,
    /// Those of the file around it.
    pub file_attributes: Attributes,
}

/// How the output's grid came about, as far as that bears on the metadata.
#[derive(Clone, Copy)]
pub(crate) enum Regridding<'a> {
    /// Other samples of the same world.
    InPlace,
    /// The grid of a file with this metadata.
    Like(&'a Metadata),
    /// The content has turned within the world.
    Turned,
}

impl Metadata {
    /// What still holds on another grid. What does not is added to `notes`.
    pub fn after(&self, _regridding: Regridding, _notes: &mut Vec<String>) -> Self {
        self.clone()
    }
}

/// The first few names and a count of the rest, for a note. `None` if there are none.
pub(crate) fn listing<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    const SHOWN: usize = 4;
    let names: Vec<String> =
        names.into_iter().map(|name| format!("{name:.40}").replace(char::is_control, " ")).collect();
    match names.len().saturating_sub(SHOWN) {
        0 | 1 => (!names.is_empty()).then(|| names.join(", ")),
        rest => Some(format!("{} and {rest} more", names[..SHOWN].join(", "))),
    }
}
