//! The hidden folder in which an output is built. One that a killed process left is removed by the next attempt.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use crate::error::Result;
use crate::lock::lock;
use crate::volume::Progress;

const PREFIX: &str = ".texelscope-";
const BUILT: &str = "new";
const ASIDE: &str = "old";
/// Holds the output's name. It is locked for as long as its process lives.
const OWNER: &str = "owner";

pub(super) struct Staging {
    /// First, so that it is closed before the folder is removed, as Windows needs.
    _owner: File,
    root: tempfile::TempDir,
    /// Last, so that it counts until the folder is gone.
    _counted: Counted,
}

/// How many of these folders the process has.
static COUNT: Mutex<usize> = Mutex::new(0);
static COUNT_FELL: Condvar = Condvar::new();

struct Counted;

impl Counted {
    fn new() -> Result<Self> {
        let mut count = lock(&COUNT);
        Progress::check_all()?;
        *count += 1;
        Ok(Self)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        *lock(&COUNT) -= 1;
        COUNT_FELL.notify_all();
    }
}

pub(super) fn wait_for_all() {
    // A job that hangs on a dead disk must not keep the process alive.
    const PATIENCE: Duration = Duration::from_secs(60);
    drop(COUNT_FELL.wait_timeout_while(lock(&COUNT), PATIENCE, |count| *count > 0));
}

impl Staging {
    pub fn begin(folder: &Path, name: &OsStr) -> Result<Self> {
        let counted = Counted::new()?;
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()) && is_abandoned(&entry.path(), name)
            {
                fs::remove_dir_all(entry.path()).ok();
            }
        }
        let mut builder = tempfile::Builder::new();
        // What will replace a private file must be private while it is built.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        // The crate's message would name a folder that the user never asked for.
        let root = builder.prefix(PREFIX).tempdir_in(folder).map_err(|error| io::Error::from(error.kind()))?;
        let mut owner = File::create(root.path().join(OWNER))?;
        // Where locks do not work, the folder stays nameless, and nobody else removes it.
        if owner.try_lock().is_ok() {
            io::Write::write_all(&mut owner, name.as_encoded_bytes())?;
        }
        fs::create_dir(root.path().join(BUILT))?;
        Ok(Self { _owner: owner, root, _counted: counted })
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
