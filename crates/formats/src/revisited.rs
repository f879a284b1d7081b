//! Lets a source that decodes whole slices be read in boxes. A slice that is wanted again is put aside in a temporary
//! file, so that none is decoded more than twice, however many bricks cut it.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::array::Array;
use super::bytes::Endian;
use super::dense::{Dense, crop};
use super::spool;
use crate::error::Result;
use crate::lock::lock;
use crate::volume::{Access, Block, Buffer, Header, Size, Source, slabs};

/// Any other source is returned as it is.
pub fn for_any_order(source: Box<dyn Source>) -> Box<dyn Source> {
    match source.access() {
        Access::WholeSlices => Box::new(Revisited { source, seen: Mutex::default() }),
        _ => source,
    }
}

struct Revisited {
    source: Box<dyn Source>,
    seen: Mutex<Seen>,
}

/// The slices of the latest frame that have been decoded, with the offsets of those in the file.
#[derive(Default)]
struct Seen {
    frame: usize,
    slices: HashMap<usize, Option<u64>>,
    file: Option<Arc<File>>,
}

impl Seen {
    fn find(&self, frame: usize, z: usize) -> Option<(Arc<File>, u64)> {
        self.file.clone().zip(*self.slices.get(&z).filter(|_| frame == self.frame)?)
    }

    fn note(&mut self, frame: usize, z: usize, values: &[u8]) {
        if frame != self.frame {
            *self = Self { frame, ..Self::default() };
        }
        let offset = match self.slices.get(&z) {
            // A full disk only costs time, for the slice can be decoded again.
            Some(None) => self.put_aside(values).ok(),
            known => known.copied().flatten(),
        };
        self.slices.insert(z, offset);
    }

    fn put_aside(&mut self, values: &[u8]) -> Result<u64> {
        let mut file = match &self.file {
            Some(file) => &**file,
            None => self.file.insert(Arc::new(spool::create()?)),
        };
        let offset = file.seek(SeekFrom::End(0))?;
        Ok(file.write_all(values).map(|()| offset)?)
    }
}

impl Source for Revisited {
    fn header(&self) -> &Header {
        self.source.header()
    }

    fn read_slices(&self, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        self.source.read_slices(frame, slices, out)
    }

    fn read_block(&self, frame: usize, block: &Block, out: &mut [u8]) -> Result<()> {
        let header = self.header();
        let (Size { x, y, .. }, slice_bytes) = (header.size, header.slice_bytes());
        if (block.x.len(), block.y.len()) == (x, y) {
            return self.read_slices(frame, block.z.clone(), out);
        }
        let (ranges, mut parts) = ([block.y.clone(), block.x.clone()], out.chunks_exact_mut(out.len() / block.z.len()));
        let places: Vec<_> = block.z.clone().map(|z| (z, lock(&self.seen).find(frame, z))).collect();
        for run in places.chunk_by(|a, b| a.1.is_none() && b.1.is_none()) {
            if let Some((file, offset)) = run[0].1.clone() {
                let width = header.texel_bytes();
                let slice = Dense { bytes: file, offset, endian: Endian::NATIVE, width, shape: vec![y, x] };
                parts.next().map_or(Ok(()), |out| slice.read_box(&ranges, out))?;
                continue;
            }
            let slabs = slabs(run[0].0..run[0].0 + run.len(), slice_bytes);
            let mut stored = Buffer::zeroed(slabs.clone().next().map_or(0, |slab| slab.len()) * slice_bytes)?;
            for slab in slabs {
                self.source.read_slices(frame, slab.clone(), &mut stored[..slab.len() * slice_bytes])?;
                for ((z, values), out) in slab.zip(stored.chunks_exact(slice_bytes)).zip(&mut parts) {
                    crop(values, &[y, x], &ranges, out);
                    lock(&self.seen).note(frame, z, values);
                }
            }
        }
        Ok(())
    }

    fn access(&self) -> Access {
        Access::Decoded
    }

    fn finish(&self) -> Result<()> {
        self.source.finish()
    }
}
