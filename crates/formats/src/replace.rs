//! Puts a new file or folder in the place of an old one, so that no fault can lose both.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;

use rayon::prelude::*;
use walkdir::WalkDir;

/// Gives everything at or below `new` the permissions of what it will replace, and syncs it.
pub(super) fn prepare(new: &Path, old: &Path) -> io::Result<()> {
    // A chunk that the old store lacks is treated like the files that it has.
    let first = |is_dir: bool| {
        let entries = WalkDir::new(old).into_iter().flatten().filter_map(|entry| entry.path().metadata().ok());
        { entries }.find(|found| found.is_dir() == is_dir)
    };
    let usual = [false, true].map(first);
    WalkDir::new(new).into_iter().par_bridge().try_for_each(|entry| {
        let entry = entry?;
        let is_dir = entry.file_type().is_dir();
        let counterpart =
            old.iter().chain(entry.path().iter().skip(new.iter().count())).collect::<std::path::PathBuf>();
        let own = counterpart.metadata().ok().filter(|found| found.is_dir() == is_dir);
        let model = own.as_ref().or(usual[usize::from(is_dir)].as_ref());
        // Windows syncs only what is open for writing, and opens no folder.
        let file = (!is_dir).then(|| File::options().write(true).open(entry.path())).transpose()?;
        model.map_or(Ok(()), |model| imitate(entry.path(), model))?;
        file.map_or_else(|| sync_folder(entry.path()), |file| file.sync_all())
    })
}

#[cfg(unix)]
fn imitate(path: &Path, model: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

    // A folder that its owner may not write to could be neither moved nor cleared away.
    let mut mode = model.mode() & 0o3777 | if model.is_dir() { 0o700 } else { 0 };
    // What the old group was allowed must not pass to another.
    if chown(path, None, Some(model.gid())).is_err() {
        mode &= !0o070 | (mode & 0o007) << 3;
    }
    // Only root may give a file away.
    chown(path, Some(model.uid()), None).ok();
    match path.metadata()?.mode() & 0o7777 == mode {
        // Some disks have one mode for all their files, and refuse to set any.
        true => Ok(()),
        false => fs::set_permissions(path, fs::Permissions::from_mode(mode)),
    }
}

#[cfg(not(unix))]
fn imitate(path: &Path, model: &Metadata) -> io::Result<()> {
    fs::set_permissions(path, model.permissions())
}

/// Makes its list of names last. Not every system can, and not every folder that takes files can be opened.
pub(super) fn sync_folder(folder: &Path) -> io::Result<()> {
    use io::ErrorKind::*;
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        Err(error) if matches!(error.kind(), InvalidInput | Unsupported | PermissionDenied) => Ok(()),
        result => result,
    }
}

/// Moves `new` to `place`. What was there ends up at `new` or at `aside`, or is gone.
pub(super) fn swap(new: &Path, place: &Path, aside: &Path) -> io::Result<()> {
    // A rename replaces a file in one step, but not a folder.
    if !place.symlink_metadata().is_ok_and(|old| old.is_dir() || new.is_dir()) {
        return fs::rename(new, place);
    }
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        use rustix::io::Errno;
        match renameat_with(CWD, new, CWD, place, RenameFlags::EXCHANGE) {
            // NFS, for one, has no such step.
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {}
            result => return Ok(result?),
        }
    }
    fs::rename(place, aside)?;
    fs::rename(new, place).or_else(|error| fs::rename(aside, place).and(Err(error)))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn folders_change_places_in_one_step() {
        let folder = tempfile::tempdir().unwrap();
        let [new, place, aside] = ["new", "place", "aside"].map(|name| folder.path().join(name));
        fs::create_dir_all(new.join("later")).and_then(|()| fs::create_dir_all(place.join("earlier"))).unwrap();
        swap(&new, &place, &aside).unwrap();
        assert!(place.join("later").is_dir() && new.join("earlier").is_dir() && !aside.exists());
    }
}
