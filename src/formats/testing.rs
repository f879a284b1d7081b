//! What the formats' tests share.

use std::path::Path;
use std::sync::Arc;

use super::array::{ArraySource, Layout};
use super::{Endian, Hints, Writer};
use crate::Result;
use crate::volume::{Buffer, Header, Source};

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

pub fn read(path: &Path, hints: &Hints) -> Result<(Header, Vec<f64>)> {
    let (_, opened) = super::open(path, hints)?;
    Ok((opened.source.header().clone(), values(&*opened.source)?))
}

/// Reads a file with this content, under a name that gives nothing away.
pub fn read_bytes(content: &[u8]) -> Result<(Header, Vec<f64>)> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a file é.bin");
    std::fs::write(&path, content)?;
    read(&path, &Hints::default())
}

/// Writes counting values under `name`, checks that they read back, and returns the header that was read.
pub fn round_trip(header: Header, name: &str) -> Header {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    let source = counting(header);
    Writer::for_path(&path).unwrap().write(&source, &path, false).unwrap();
    let (found, read) = read(&path, &Hints::default()).unwrap();
    let shape = |header: &Header| (header.size, header.channels, header.frames, header.dtype);
    assert_eq!(shape(&found), shape(source.header()), "{name}");
    assert_eq!(read, values(&source).unwrap(), "{name}");
    found
}
