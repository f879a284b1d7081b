//! What tests share. This file is always compiled, since other packages' tests use it too.

#[cfg(test)]
mod files;

use std::path::{Path, PathBuf};
use std::sync::Arc;

#[cfg(test)]
pub use files::*;

use crate::array::Layout;
use crate::array_source::ArraySource;
use crate::bytes::Endian;
use crate::error::Result;
use crate::output::Output;
use crate::volume::{Buffer, Header, Source};
use crate::writer::Writer;

/// Parts the files of a fuzzer's input that is several.
pub const NEXT_FILE: &[u8] = b"\0next file:";

/// A source whose values count 0, 1, ... 100, 0, 1, ... in the order `[frame][z][y][x][channel]`.
pub fn counting(header: Header) -> impl Source {
    let values: Vec<f64> =
        (0..header.total_bytes() as usize / header.dtype.bytes()).map(|i| (i % 101) as f64).collect();
    let mut bytes = vec![0; header.total_bytes() as usize];
    header.dtype.encode(&values, &mut bytes);
    Endian::Little.convert(&mut bytes, header.dtype.bytes());
    let layout = Layout::interleaved(&header);
    ArraySource::dense(header, layout, Arc::new(bytes), 0, Endian::Little).unwrap()
}

/// Every stored value of every frame, read a slice at a time.
pub fn values(source: &dyn Source) -> Result<Vec<f64>> {
    let header = source.header();
    let mut bytes = Buffer::zeroed(header.slice_bytes())?;
    let mut slice = vec![0.0; bytes.len() / header.dtype.bytes()];
    let mut all = Vec::new();
    for frame in 0..header.frames {
        for z in 0..header.size.z {
            source.read_slices(frame, z..z + 1, &mut bytes)?;
            header.dtype.decode(&bytes, &mut slice);
            all.extend_from_slice(&slice);
        }
    }
    Ok(all)
}

impl Writer {
    pub fn write(&self, source: &dyn Source, path: &Path, replace: bool) -> Result<Vec<PathBuf>> {
        Ok(self.write_to(source, Output::begin(path, replace)?)?.0)
    }
}
