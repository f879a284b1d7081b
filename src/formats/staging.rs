//! The hidden folder in which an output is built. One that a killed process left is removed by the next attempt.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

const PREFIX: &str = ".texelscope-";
const BUILT: &str = "new";
const ASIDE: &str = "old";
/// Holds the output's name. It is locked for as long as its process lives.
const OWNER: &str = "owner";

pub(super) struct Staging {
    /// First, so that it is closed before the folder is removed, as Windows needs.
    _owner: File,
    root: tempfile::TempDir,
}

impl Staging {
    pub fn begin(folder: &Path, name: &OsStr) -> io::Result<Self> {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()) && is_abandoned(&entry.path(), name)
            {
                fs::remove_dir_all(entry.path()).ok();
            }
        }
        // The crate's message would name a folder that the user never asked for.
        let root = tempfile::Builder::new().prefix(PREFIX).tempdir_in(folder).map_err(|error| error.kind())?;
        let mut owner = File::create(root.path().join(OWNER))?;
        // Where locks do not work, the folder stays nameless, and nobody else removes it.
        if owner.try_lock().is_ok() {
            io::Write::write_all(&mut owner, name.as_encoded_bytes())?;
        }
        fs::create_dir(root.path().join(BUILT))?;
        Ok(Self { _owner: owner, root })
    }

    pub fn root(&self) -> &Path {
        self.root.path()
    }

    /// Holds what will be moved into place.
    pub fn built(&self) -> PathBuf {
        self.root().join(BUILT)
    }

    /// Where a folder that is being replaced waits.
    pub fn aside(&self) -> PathBuf {
        self.root().join(ASIDE)
    }
}

/// One that has something aside is kept, since that may be the only copy.
fn is_abandoned(root: &Path, name: &OsStr) -> bool {
    let owner = root.join(OWNER);
    owner.is_file()
        && fs::read(&owner).is_ok_and(|owned| owned == name.as_encoded_bytes())
        && File::open(&owner).is_ok_and(|file| file.try_lock().is_ok())
        && !root.join(ASIDE).exists()
}
