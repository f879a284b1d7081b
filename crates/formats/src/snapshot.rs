//! What files were like when a read began, so that its result is never a mix of two versions.

use std::fs::Metadata;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::num::Wrapping;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::common::members::could_hold;
use super::common::paths::{identity, is_hidden};
use crate::error::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    paths: Vec<(PathBuf, Stamp)>,
    store: Option<(PathBuf, Stamp)>,
}

impl Snapshot {
    /// Of a folder, it notes only which one it is.
    pub fn of(paths: &[PathBuf]) -> Self {
        Self::default().and(paths)
    }

    pub fn and(mut self, paths: &[PathBuf]) -> Self {
        self.paths.par_extend(paths.par_iter().filter_map(|path| Some((path.clone(), Stamp::of(path)?))));
        self
    }

    /// Of every chunk and metadata file below a Zarr array or group.
    #[cfg_attr(not(feature = "zarr"), allow(dead_code, reason = "only the reading of chunks needs it"))]
    pub fn of_store(folder: &Path) -> Self {
        Self { paths: Vec::new(), store: Some((folder.to_owned(), Stamp::of_store(folder))) }
    }

    /// A file that is gone passes: it is either still open, or its reader has failed. A chunk that is gone does not.
    pub fn check(&self) -> Result<()> {
        let has_changed = |(path, old): &&(PathBuf, Stamp)| Stamp::of(path).is_some_and(|new| new.differs_from(old));
        let store = || self.store.as_ref().filter(|(folder, old)| Stamp::of_store(folder).differs_from(old));
        let Some((path, _)) = self.paths.par_iter().find_first(has_changed).or_else(store) else { return Ok(()) };
        let fix = "Try again once nothing is writing to it";
        Err(Error::changed("it was changed or replaced while it was open", fix).in_file(path))
    }
}

/// Hashes, so that one stamp can be the sum of millions.
#[derive(Clone, Copy, Debug, Default)]
struct Stamp {
    content: Wrapping<u64>,
    /// When the file was last touched in any way, which no program can set back.
    touched: Wrapping<u64>,
    /// What else moves that time.
    status: Wrapping<u64>,
}

fn hash(value: impl Hash) -> Wrapping<u64> {
    Wrapping(BuildHasherDefault::<DefaultHasher>::default().hash_one(value))
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let found = path.metadata().ok()?;
        // An output may be built in the folder that is read.
        if found.is_dir() {
            return Some(Self { content: hash(identity(&found)), ..Self::default() });
        }
        let [touched, status] = status(&found);
        Some(Self { content: hash((path, identity(&found), found.len(), found.modified().ok())), touched, status })
    }

    fn of_store(folder: &Path) -> Self {
        let is_part = |entry: &DirEntry| match entry.file_type().is_dir() {
            true => entry.depth() == 0 || !is_hidden(entry.path()),
            false => could_hold(entry.path()),
        };
        let entries = WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_part).flatten();
        let files = entries.filter(|entry| entry.depth() == 0 || !entry.file_type().is_dir());
        files.par_bridge().filter_map(|entry| Self::of(entry.path())).reduce(Self::default, |a, b| Self {
            content: a.content + b.content,
            touched: a.touched + b.touched,
            status: a.status + b.status,
        })
    }

    fn differs_from(&self, old: &Self) -> bool {
        self.content != old.content || (self.touched != old.touched && self.status == old.status)
    }
}

#[cfg(unix)]
fn status(found: &Metadata) -> [Wrapping<u64>; 2] {
    use std::os::unix::fs::MetadataExt;
    [hash((found.ctime(), found.ctime_nsec())), hash((found.mode(), found.nlink(), found.uid(), found.gid()))]
}

#[cfg(not(unix))]
fn status(_: &Metadata) -> [Wrapping<u64>; 2] {
    Default::default()
}
