//! The slices that a layer of tiles makes, kept until the writer asks for them.

use std::ops::Range;

use crate::Result;
use crate::formats::Shelf;
use crate::volume::{Block, Buffer, Header, scatter};

pub(super) enum Layer {
    InMemory(Buffer),
    /// For one that is too deep for the memory.
    Spooled(Shelf),
}

/// Where a lane puts its samples.
pub(super) enum Sink<'a> {
    Slices(&'a mut [u8]),
    Spool(&'a mut Shelf),
}

impl Layer {
    /// The source may be put aside there too, so much is left over.
    pub fn can_spool(bytes: usize) -> bool {
        fs4::available_space(std::env::temp_dir()).is_ok_and(|free| free / 4 >= bytes as u64)
    }

    pub fn spooled(header: &Header) -> Result<Self> {
        Shelf::new("part of the output must wait", header.texel_bytes()).map(Self::Spooled)
    }

    pub fn sink(&mut self) -> Sink<'_> {
        match self {
            Self::InMemory(values) => Sink::Slices(values),
            Self::Spooled(shelf) => Sink::Spool(shelf),
        }
    }

    /// The layer starts with slice `first`.
    pub fn read(&self, first: usize, slices: Range<usize>, header: &Header, out: &mut [u8]) -> Result<()> {
        match self {
            Self::InMemory(values) => {
                out.copy_from_slice(&values[(slices.start - first) * header.slice_bytes()..][..out.len()]);
                Ok(())
            }
            Self::Spooled(shelf) => shelf.read(0, &Block { z: slices, ..Block::whole(header.size) }, out),
        }
    }
}

/// Copies a block into whole slices, of which `out` starts with the block's first.
pub(super) fn paste(samples: &[u8], block: &Block, header: &Header, out: &mut [u8]) {
    let (size, width) = (header.size, header.texel_bytes());
    let walk = [(block.z.len(), size.x * size.y), (block.y.len(), size.x), (block.x.len(), 1)];
    scatter(samples, &walk, width, &mut out[(block.y.start * size.x + block.x.start) * width..]);
}
