//! Temporary files for unpacked data. Their faults name the temporary folder, since the input is not to blame.

use std::fs::File;
use std::io::{self, Read, Write};

use crate::error::{Error, Result};
use crate::volume::Progress;

pub(super) const UNPACKING: &str = "it must be unpacked";

pub(super) fn explain(error: io::Error) -> Error {
    no_room(UNPACKING, &error)
}

pub(super) fn no_room(need: &str, error: &io::Error) -> Error {
    let cause = format!("{need} in {}, and that failed: {error}", std::env::temp_dir().display());
    Error::no_room(cause, "Free some space there, or name another temporary folder in TMPDIR (TMP on Windows)")
}

/// A file that has no name, and so goes away by itself.
pub(super) fn create() -> Result<File> {
    tempfile::tempfile().map_err(explain)
}

pub(super) fn fill(mut file: &File, stream: &mut dyn Read) -> Result<()> {
    const PIECE: u64 = 1 << 18;
    let mut piece = Vec::with_capacity(PIECE as usize);
    loop {
        Progress::check_all()?;
        piece.clear();
        match stream.take(PIECE).read_to_end(&mut piece)? {
            0 => return Ok(()),
            _ => file.write_all(&piece).map_err(explain)?,
        }
    }
}

pub(super) fn of(stream: &mut dyn Read) -> Result<File> {
    create().and_then(|file| fill(&file, stream).map(|()| file))
}
