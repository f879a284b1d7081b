//! Stands between a format's code and the rest: errors gain the file's name, and a library's panic becomes one.

use std::ops::Range;
use std::path::PathBuf;

use crate::error::Result;
use crate::formats::Snapshot;
use crate::panics::without_panic;
use crate::volume::{Access, Block, Header, Source};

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

    fn access(&self) -> Access {
        self.source.access()
    }

    fn finish(&self) -> Result<()> {
        let sound = without_panic(|| self.source.finish());
        // A change would explain a wrong checksum.
        self.snapshot.check().and(sound).map_err(|error| error.in_file(&self.path))
    }
}
