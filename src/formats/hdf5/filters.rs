//! The registered HDF5 filters that the `hdf5-reader` crate lacks.

use std::io::Read;

use hdf5_reader::FilterRegistry;
use hdf5_reader::error::Error::DecompressionError;
use hdf5_reader::messages::filter_pipeline::FilterDescription;

use crate::{Error, Result};

/// Takes the stored bytes, and the most that they may decode to.
type Decoder = fn(&[u8], usize) -> Option<Vec<u8>>;

const BLOSC: u16 = 32001;
const BUILT_IN: [u16; 7] = [1, 2, 3, 4, 5, 6, 32004];
const ADDED: &[(u16, &str, Decoder)] = &[
    (307, "bzip2", |bytes, most| read_at_most(bzip2::read::BzDecoder::new(bytes), most)),
    (32000, "LZF", lzf),
    #[cfg(feature = "zarr")]
    (BLOSC, "Blosc", blosc),
    (32015, "Zstandard", |bytes, most| read_at_most(ruzstd::decoding::StreamingDecoder::new(bytes).ok()?, most)),
];

/// The decoders for a pipeline whose chunks hold `chunk_bytes`, or an error that names a filter we lack.
pub(super) fn registry(pipeline: &[FilterDescription], chunk_bytes: usize) -> Result<FilterRegistry> {
    // An earlier filter may have added a checksum or a header.
    let most = chunk_bytes.saturating_add(chunk_bytes / 8 + 1024);
    let mut registry = FilterRegistry::new();
    for filter in pipeline.iter().filter(|filter| !BUILT_IN.contains(&filter.id)) {
        let Some(&(id, name, decode)) = ADDED.iter().find(|(id, ..)| *id == filter.id) else {
            let name = filter.name.as_deref().and_then(|name| name.split([';', ' ']).next()).unwrap_or("unnamed");
            let fix = match filter.id {
                BLOSC => "Build Texelscope with its `zarr` feature, which brings Blosc",
                _ => "Compress it another way, as with `h5repack -f GZIP=4 IN OUT`",
            };
            return Err(Error::unsupported(format!("HDF5 filter {} ({name})", filter.id), fix));
        };
        let failure = move || DecompressionError(format!("a chunk is not valid {name}"));
        registry.register(id, Box::new(move |_, bytes, _| decode(bytes, most).ok_or_else(failure)));
    }
    Ok(registry)
}

fn read_at_most(stream: impl Read, most: usize) -> Option<Vec<u8>> {
    let mut out = Vec::new();
    stream.take(most as u64).read_to_end(&mut out).ok().map(|_| out)
}

#[cfg(feature = "zarr")]
fn blosc(bytes: &[u8], most: usize) -> Option<Vec<u8>> {
    use zarrs::array::codec::bytes_to_bytes::blosc::{blosc_decompress_bytes, blosc_validate};
    blosc_decompress_bytes(bytes, blosc_validate(bytes).filter(|&length| length <= most)?, 1).ok()
}

/// Each item is a run of literals, or a copy of earlier output. The top three bits of its first byte say which.
fn lzf(mut bytes: &[u8], most: usize) -> Option<Vec<u8>> {
    let mut out = Vec::new();
    while let Some(&first) = bytes.split_off_first() {
        let (kind, low) = (usize::from(first >> 5), usize::from(first & 31));
        if kind == 0 {
            out.extend_from_slice(bytes.split_off(..low + 1)?);
            continue;
        }
        let extra = if kind == 7 { usize::from(*bytes.split_off_first()?) } else { 0 };
        let distance = (low << 8) + usize::from(*bytes.split_off_first()?) + 1;
        let start = out.len().checked_sub(distance)?;
        let end = Some(out.len() + kind + extra + 2).filter(|&end| end <= most)?;
        // A copy may overlap its own output, which repeats the pattern.
        while out.len() < end {
            out.extend_from_within(start..out.len().min(start + end - out.len()));
        }
    }
    Some(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lzf_repeats_overlapping_copies_and_refuses_bad_ones() {
        assert_eq!(lzf(&[1, b'a', b'b', 0xE0, 2, 1, 0, b'!'], 100).unwrap(), b"ababababababa!");
        assert_eq!(lzf(&[0, b'a', 0x20, 1], 100), None);
        assert_eq!(lzf(&[0, b'a', 0xE0, 200, 0], 100), None);
        assert_eq!(lzf(&[5, b'a'], 100), None);
    }
}
