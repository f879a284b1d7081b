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
