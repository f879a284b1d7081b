//! The slices that a layer of tiles makes, kept until the writer asks for them.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use crate::volume::{Block, Buffer, Header};
use crate::{Error, Result};

pub(super) enum Layer {
    InMemory(Buffer),
    Spooled(Spool),
}

/// Blocks of samples in a temporary file, for a layer that is too deep for the memory.
pub(super) struct Spool {
    file: File,
    blocks: Vec<(Block, u64)>,
}

/// Where a lane puts its samples.
pub(super) enum Sink<'a> {
    Slices(&'a mut [u8]),
    Spool(&'a mut Spool),
}

fn explain(error: io::Error) -> Error {
    let cause = format!("part of the output must wait in {}, and that failed: {error}", std::env::temp_dir().display());
    Error::no_room(cause, "Free some space there, or name another temporary folder in TMPDIR (TMP on Windows)")
}

impl Spool {
    /// The source may be put aside there too, so much is left over.
    pub fn has_room_for(bytes: usize) -> bool {
        fs4::available_space(std::env::temp_dir()).is_ok_and(|free| free / 4 >= bytes as u64)
    }

    pub fn new() -> Result<Self> {
        Ok(Self { file: tempfile::tempfile().map_err(explain)?, blocks: Vec::new() })
    }

    pub fn add(&mut self, block: Block, samples: &[u8]) -> Result<()> {
        self.blocks.push((block, self.file.stream_position().map_err(explain)?));
        self.file.write_all(samples).map_err(explain)
    }

    fn read(&mut self, slices: Range<usize>, header: &Header, out: &mut [u8]) -> io::Result<()> {
        let mut samples = Vec::new();
        for (held, offset) in &self.blocks {
            let block = Block { z: held.z.start.max(slices.start)..held.z.end.min(slices.end), ..held.clone() };
            if block.z.is_empty() {
                continue;
            }
            let slice_bytes = block.x.len() * block.y.len() * header.texel_bytes();
            samples.resize(block.z.len() * slice_bytes, 0);
            self.file.seek(SeekFrom::Start(offset + ((block.z.start - held.z.start) * slice_bytes) as u64))?;
            self.file.read_exact(&mut samples)?;
            paste(&samples, &block, header, &mut out[(block.z.start - slices.start) * header.slice_bytes()..]);
        }
        Ok(())
    }
}

impl Layer {
    pub fn sink(&mut self) -> Sink<'_> {
        match self {
            Self::InMemory(values) => Sink::Slices(values),
            Self::Spooled(spool) => Sink::Spool(spool),
        }
    }

    /// The layer starts with slice `first`.
    pub fn read(&mut self, first: usize, slices: Range<usize>, header: &Header, out: &mut [u8]) -> Result<()> {
        match self {
            Self::InMemory(values) => {
                out.copy_from_slice(&values[(slices.start - first) * header.slice_bytes()..][..out.len()]);
                Ok(())
            }
            Self::Spooled(spool) => spool.read(slices, header, out).map_err(explain),
        }
    }
}

/// Copies a block into whole slices, of which `out` starts with the block's first.
pub(super) fn paste(samples: &[u8], block: &Block, header: &Header, out: &mut [u8]) {
    for (i, row) in samples.chunks_exact(block.x.len() * header.texel_bytes()).enumerate() {
        let (y, z) = (block.y.start + i % block.y.len(), i / block.y.len());
        out[z * header.slice_bytes() + y * header.row_bytes() + block.x.start * header.texel_bytes()..][..row.len()]
            .copy_from_slice(row);
    }
}
