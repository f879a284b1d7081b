//! Keeps an output from taking the place of an input, or from becoming a part of one.

use std::path::{Path, PathBuf};

use super::common::members::{could_hold, is_named_as_slice, is_node};
use super::common::paths::{folder_of, identity};
use crate::error::{Error, Result};
use crate::setting::REPLACE;

/// The files and folders that a job reads, and so must not replace.
#[derive(Clone, Debug, Default)]
pub struct Inputs(pub Vec<PathBuf>);

impl Inputs {
    /// Fails if writing `place` would remove or spoil one of them, however either is spelled or linked.
    pub fn check(&self, place: &Path) -> Result<()> {
        let (cause, fix) = if self.would_lose(place) {
            (format!("it is the input or a part of it, which not even {REPLACE} replaces"), "Choose another name")
        } else if self.would_gain(place) {
            (format!("it would become a part of the input, which not even {REPLACE} allows"), "Choose another folder")
        } else {
            return Ok(());
        };
        Err(Error::invalid(cause, fix).in_file(place))
    }

    fn would_lose(&self, place: &Path) -> bool {
        let Ok(real) = place.canonicalize() else { return false };
        let identify = |path: &Path| identity(&path.metadata().ok()?);
        let own = identify(place);
        // The input's own folder counts too, since the input may be a link that leads out of it.
        let is_inside = |path: &Path| path.canonicalize().is_ok_and(|path| path.starts_with(&real));
        self.0.iter().any(|input| {
            is_inside(input)
                || (input.is_symlink() && is_inside(folder_of(input)))
                || (own.is_some() && identify(input) == own)
        })
    }

    /// Whether it would be taken for a slice, a chunk or an array when the input is next opened.
    fn would_gain(&self, place: &Path) -> bool {
        let Ok(folder) = folder_of(place).canonicalize() else { return false };
        let is_folder = |path: &Path| path.canonicalize().is_ok_and(|path| path == folder);
        let is_slice = |input: &PathBuf| is_named_as_slice(input) && is_folder(folder_of(input));
        if is_named_as_slice(place) && self.0.iter().any(|input| is_folder(input)) {
            return self.0.iter().any(is_slice);
        }
        let store = folder.ancestors().filter(|folder| is_node(folder)).last();
        store.filter(|_| could_hold(place)).is_some_and(|store| {
            self.0.iter().any(|input| input.canonicalize().is_ok_and(|input| input.starts_with(store)))
        })
    }
}
