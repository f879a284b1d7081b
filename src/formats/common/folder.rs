//! Lists folders.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// A folder's entries in natural order, without the hidden ones, such as the `._` files that macOS adds.
pub fn visible_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder).and_then(|all| all.map(|entry| Ok(entry?.file_name())).collect());
    let mut names: Vec<std::ffi::OsString> = entries.map_err(|error| Error::from(error).in_file(folder))?;
    names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
    names.sort_by(|a, b| natural_order(a.as_encoded_bytes(), b.as_encoded_bytes()).then(a.cmp(b)));
    Ok(names.into_iter().map(|name| folder.join(name)).collect())
}

/// Compares runs of digits as numbers, and letters whatever their case.
fn natural_order(a: &[u8], b: &[u8]) -> Ordering {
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
