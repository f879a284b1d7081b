//! Names of files, and what folders hold.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// The folder that holds `path`. Unlike `Path::parent`, it gives `.` for a bare name, so it can be listed.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

pub fn without_gz(path: &Path) -> PathBuf {
    if has_extension(path, "gz") { path.with_extension("") } else { path.to_owned() }
}

/// The other half of a pair, which shares its stem exactly. As in NIfTI's reference library, its extension may be in
/// either case, and a `.gz` may follow.
pub fn find(path: &Path) -> Option<PathBuf> {
    let extension = path.extension()?;
    let names = [path.to_owned(), path.with_extension(extension.to_ascii_uppercase())];
    let compressed = names.iter().flat_map(|name| ["gz", "GZ"].map(|ending| name.with_added_extension(ending)));
    names.iter().cloned().chain(compressed).find(|name| name.is_file())
}

/// A folder's entries in natural order, without the hidden ones, such as the `._` files that macOS adds.
pub fn visible_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder).and_then(|all| all.map(|entry| Ok(entry?.file_name())).collect());
    let mut names: Vec<std::ffi::OsString> = entries.map_err(|error| Error::from(error).in_file(folder))?;
    names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
    names.sort_by(|a, b| natural_order(a.as_encoded_bytes(), b.as_encoded_bytes()).then(a.cmp(b)));
    Ok(names.into_iter().map(|name| folder.join(name)).collect())
}

pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// What a file's hard links share, where the system tells.
#[cfg(unix)]
pub fn identity(found: &std::fs::Metadata) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    Some((found.dev(), found.ino()))
}

#[cfg(not(unix))]
pub fn identity(_: &std::fs::Metadata) -> Option<(u64, u64)> {
    None
}

/// Fails if `path` is a link that leads nowhere, as git-annex and DataLad leave for what they have not fetched.
pub fn check_link(path: &Path) -> Result<()> {
    let (Ok(target), Err(error)) = (path.read_link(), path.metadata()) else { return Ok(()) };
    let cause = format!("this is a link to {}, which cannot be reached ({})", target.display(), error.kind());
    Err(Error::incomplete(cause, "Fetch or restore its target, as with `datalad get`").in_file(path))
}

/// The same for each of `entries` whose name does not set it apart from the `members` of a volume.
pub fn check_links(entries: &[PathBuf], members: &[PathBuf]) -> Result<()> {
    let kinds: HashSet<_> = members.iter().filter_map(|path| kind(path)).collect();
    let is_suspect = |path: &&PathBuf| kind(path).is_none_or(|kind| kinds.contains(&kind));
    entries.iter().filter(is_suspect).try_for_each(|path| check_link(path))
}

/// An extension in lower case, unless it is a number, as in the names of chunks and of DICOM files.
pub fn kind(path: &Path) -> Option<String> {
    let extension = path.extension()?.to_string_lossy().to_lowercase();
    extension.contains(|letter: char| !letter.is_ascii_digit()).then_some(extension)
}

/// Compares runs of digits as numbers, and letters whatever their case.
pub fn natural_order(a: &[u8], b: &[u8]) -> Ordering {
    fn keys(name: &[u8]) -> impl Iterator<Item = (u8, usize, &[u8])> {
        name.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()).map(|part| match part[0] {
            b'0'..=b'9' => {
                let digits = &part[part.iter().take_while(|&&digit| digit == b'0').count()..];
                (b'0', digits.len(), digits)
            }
            other => (other.to_ascii_lowercase(), 0, &[][..]),
        })
    }
    keys(a).cmp(keys(b))
}
