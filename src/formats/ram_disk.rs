//! Large writes to a RAM disk, on several cores. There `write` holds one lock while it allocates and fills pages, which
//! makes it the slowest stage of an export. Pages that are reached through a mapping need no such lock.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};

use memmap2::{Advice, MmapOptions};
use rayon::prelude::*;

const PIECE: usize = 1 << 20;

pub(super) fn suits(file: &File, bytes: &[u8]) -> bool {
    const TMPFS_MAGIC: rustix::fs::FsWord = 0x0102_1994;
    // A mapping costs more for each page, so it pays only with several cores.
    bytes.len() >= 4 * PIECE
        && rayon::current_num_threads() >= 4
        && rustix::fs::fstatfs(file).is_ok_and(|disk| disk.f_type == TMPFS_MAGIC)
}

/// Acts as `Write::write`.
#[allow(unsafe_code, reason = "a file can only be mapped unsafely")]
pub(super) fn write(mut file: &File, bytes: &[u8]) -> io::Result<usize> {
    let start = file.stream_position()?;
    let end = start + bytes.len() as u64;
    file.set_len(end.max(file.metadata()?.len()))?;
    // SAFETY: the file is in a temporary folder of our own, where nothing else writes to it or shrinks it.
    let mapped = unsafe { MmapOptions::new().offset(start).len(bytes.len()).map_mut(file) }.and_then(|mut map| {
        // Asking for the pages first makes a full disk an error. Touching them would make it a fatal signal.
        let pieces = bytes
            .par_chunks(PIECE)
            .enumerate()
            .map(|(i, piece)| map.advise_range(Advice::PopulateWrite, i * PIECE, piece.len()));
        pieces.try_for_each(|populated| populated)?;
        map.par_chunks_mut(PIECE).zip(bytes.par_chunks(PIECE)).for_each(|(to, from)| to.copy_from_slice(from));
        Ok(())
    });
    match mapped {
        Ok(()) => file.seek(SeekFrom::Start(end)).map(|_| bytes.len()),
        // An old kernel can still write plainly, and a full disk then says what it is.
        Err(_) => file.write(bytes),
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn mapped_and_plain_writes_follow_one_another() {
        let (mut file, mut read) = (tempfile::tempfile().unwrap(), Vec::new());
        let bytes: Vec<u8> = (0..5 * PIECE + 7).map(|i| (i % 251) as u8).collect();
        file.write_all(b"head").unwrap();
        assert_eq!(write(&file, &bytes).unwrap(), bytes.len());
        file.write_all(b"tail").unwrap();
        file.rewind().and_then(|()| file.read_to_end(&mut read)).unwrap();
        assert!(read == [b"head", &bytes[..], b"tail"].concat());
    }
}
