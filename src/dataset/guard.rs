//! Stands between a format's code and the rest: errors gain the file's name, and a library's panic becomes one.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::formats::Snapshot;
use crate::volume::{Block, Header, Source};
use crate::{Error, Result};

/// Not for each thread, because a decoder's work is spread over a pool.
static DECODING: AtomicUsize = AtomicUsize::new(0);

pub(crate) fn is_decoding() -> bool {
    DECODING.load(Relaxed) > 0
}

pub(super) fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    DECODING.fetch_add(1, Relaxed);
    let outcome = catch_unwind(AssertUnwindSafe(work));
    DECODING.fetch_sub(1, Relaxed);
    outcome.unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::damaged(format!("its decoder gave up ({})", message.unwrap_or("for no stated reason"))))
    })
}

pub(super) struct Guarded {
    pub source: Box<dyn Source>,
    /// The source's, with the user's geometry.
    pub header: Header,
    pub path: PathBuf,
    pub snapshot: Snapshot,
}

impl Source for Guarded {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read_slices(&self, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        without_panic(|| self.source.read_slices(frame, slices, out)).map_err(|error| error.in_file(&self.path))
    }

    fn read_block(&self, frame: usize, block: &Block, out: &mut [u8]) -> Result<()> {
        without_panic(|| self.source.read_block(frame, block, out)).map_err(|error| error.in_file(&self.path))
    }

    fn finish(&self) -> Result<()> {
        let sound = without_panic(|| self.source.finish());
        // A change would explain a wrong checksum.
        self.snapshot.check().and(sound).map_err(|error| error.in_file(&self.path))
    }
}
