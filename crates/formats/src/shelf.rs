//! Blocks of a volume in a temporary file, from which any box can be read.

use std::fs::File;
use std::io::Write;
use std::sync::Arc;

use super::array::Array;
use super::bytes::Endian;
use super::dense::Dense;
use super::spool;
use crate::error::Result;
use crate::volume::{Axis, Block, Size, scatter};

pub struct Shelf {
    /// Begins the message if there is no room.
    need: &'static str,
    texel_bytes: usize,
    file: Arc<File>,
    /// With their offsets.
    blocks: Vec<(Block, u64)>,
    length: u64,
}

impl Shelf {
    /// `need` is a clause such as "it must be unpacked".
    pub fn new(need: &'static str, texel_bytes: usize) -> Result<Self> {
        let file = tempfile::tempfile().map_err(|error| spool::no_room(need, &error))?;
        Ok(Self { need, texel_bytes, file: Arc::new(file), blocks: Vec::new(), length: 0 })
    }

    /// `values` has the block of each frame in turn.
    pub fn add(&mut self, block: Block, values: &[u8]) -> Result<()> {
        self.file.write_all(values).map_err(|error| spool::no_room(self.need, &error))?;
        self.blocks.push((block, self.length));
        self.length += values.len() as u64;
        Ok(())
    }

    /// What no block holds is left as it is.
    pub fn read(&self, frame: usize, wanted: &Block, out: &mut [u8]) -> Result<()> {
        let (width, strides) = (self.texel_bytes, Size::new(1, wanted.x.len(), wanted.x.len() * wanted.y.len()));
        let mut part = Vec::new();
        for (held, offset) in &self.blocks {
            let shared =
                Block::from_fn(|axis| held[axis].start.max(wanted[axis].start)..held[axis].end.min(wanted[axis].end));
            if shared.size().count() == 0 {
                continue;
            }
            let within = |axis: Axis| shared[axis].start - held[axis].start..shared[axis].end - held[axis].start;
            let offset = offset + (frame * held.size().count() * width) as u64;
            let shape = vec![held.z.len(), held.y.len(), held.x.len()];
            part.resize(shared.size().count() * width, 0);
            Dense { bytes: self.file.clone(), offset, endian: Endian::NATIVE, width, shape }
                .read_box(&[Axis::Z, Axis::Y, Axis::X].map(within), &mut part)?;
            let start: usize =
                Axis::ALL.map(|axis| (shared[axis].start - wanted[axis].start) * strides[axis]).iter().sum();
            let walk = [Axis::Z, Axis::Y, Axis::X].map(|axis| (shared[axis].len(), strides[axis]));
            scatter(&part, &walk, width, &mut out[start * width..]);
        }
        Ok(())
    }
}
