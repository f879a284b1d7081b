//! Large writes to a RAM disk, on several cores. There `write` holds one lock while it allocates and fills pages, which
//! makes it the slowest stage of an export. Pages that are reached through a mapping need no such lock.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use memmap2::{Advice, MmapOptions, UncheckedAdvice};
use rayon::prelude::*;
use rustix::fs::FallocateFlags;

const PIECE: usize = 1 << 20;

pub(super) fn suits(file: &File, bytes: u64) -> bool {
    const TMPFS_MAGIC: rustix::fs::FsWord = 0x0102_1994;
    // A mapping costs more for each page, so it pays only with several cores.
    bytes >= 4 * PIECE as u64
        && rayon::current_num_threads() >= 4
        && rustix::fs::fstatfs(file).is_ok_and(|disk| disk.f_type == TMPFS_MAGIC)
}

/// A thread that allocates a file's pages ahead of the writer, until it is dropped. Threads that each allocate their own
/// spend most of their time waiting for one another.
pub(super) struct Reservation {
    is_over: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Reservation {
    /// Lengthens the file for the next `bytes`, all of which must then be written.
    pub fn begin(mut file: &File, bytes: u64) -> io::Result<Self> {
        let start = file.stream_position()?;
        let end = start.saturating_add(bytes);
        lengthen(file, end)?;
        let (file, is_over) = (file.try_clone()?, Arc::new(AtomicBool::new(false)));
        let should_stop = is_over.clone();
        let thread = thread::Builder::new().spawn(move || {
            for offset in (start..end).step_by(PIECE).take_while(|_| !should_stop.load(Ordering::Relaxed)) {
                let length = (end - offset).min(PIECE as u64);
                // The writer will meet the same fault, and report it.
                if rustix::fs::fallocate(&file, FallocateFlags::KEEP_SIZE, offset, length).is_err() {
                    break;
                }
            }
        })?;
        Ok(Self { is_over, thread: Some(thread) })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::Relaxed);
        self.thread.take().map(JoinHandle::join);
    }
}

/// Setting the length waits for a reservation's lock, so it is done only when needed.
fn lengthen(file: &File, length: u64) -> io::Result<()> {
    if file.metadata()?.len() < length { file.set_len(length) } else { Ok(()) }
}

/// Acts as `Write::write`.
pub(super) fn write(mut file: &File, bytes: &[u8]) -> io::Result<usize> {
    let start = file.stream_position()?;
    let end = start + bytes.len() as u64;
    lengthen(file, end)?;
    match write_mapped(file, start, bytes) {
        Ok(()) => file.seek(SeekFrom::Start(end)).map(|_| bytes.len()),
        // An old kernel can still write plainly, and a full disk then says what it is.
        Err(_) => file.write(bytes),
    }
}

#[allow(unsafe_code, reason = "a file can only be mapped unsafely")]
fn write_mapped(file: &File, start: u64, bytes: &[u8]) -> io::Result<()> {
    let map = MmapOptions::new().offset(start).len(bytes.len()).map_raw(file)?;
    // Otherwise each page is marked as used when it is unmapped, under a lock that all cores share.
    map.advise(Advice::Sequential)?;
    bytes.par_chunks(PIECE).enumerate().try_for_each(|(i, piece)| {
        // Asking for the pages first makes a full disk an error. Touching them would make it a fatal signal.
        map.advise_range(Advice::PopulateWrite, i * PIECE, piece.len())?;
        // SAFETY: the pieces lie apart within the map, and the file is in a temporary folder of our own, where nothing
        // shrinks it. A file keeps the pages that its map gives up.
        unsafe {
            map.as_mut_ptr().add(i * PIECE).copy_from_nonoverlapping(piece.as_ptr(), piece.len());
            map.unchecked_advise_range(UncheckedAdvice::DontNeed, i * PIECE, piece.len())
        }
    })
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
        let reservation = Reservation::begin(&file, bytes.len() as u64 + 4).unwrap();
        assert_eq!(write(&file, &bytes).unwrap(), bytes.len());
        file.write_all(b"tail").unwrap();
        drop(reservation);
        file.rewind().and_then(|()| file.read_to_end(&mut read)).unwrap();
        assert!(read == [b"head", &bytes[..], &bytes[..], b"tail"].concat());
    }
}
