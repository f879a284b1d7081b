//! The registered HDF5 filters that the `hdf5-reader` crate lacks, and filters for chunks too large to hold.

use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use hdf5_reader::FilterRegistry;
use hdf5_reader::error::Error::DecompressionError;
use hdf5_reader::messages::filter_pipeline::FilterDescription;

use crate::bytes::{Bytes, require_length};
use crate::cf::Chunking;
use crate::common::compression::{Compression, LEVEL, lzf, zstd};
use crate::error::{Error, Result};

/// Takes the stored bytes, and the most that they may decode to.
type Decoder = fn(&[u8], usize) -> Option<Vec<u8>>;

const DEFLATE: u16 = 1;
const SHUFFLE: u16 = 2;
const BZIP2: u16 = 307;
const LZF: u16 = 32000;
const BLOSC: u16 = 32001;
const ZSTD: u16 = 32015;
const BUILT_IN: [u16; 7] = [DEFLATE, SHUFFLE, 3, 4, 5, 6, 32004];
const ADDED: &[(u16, &str, Decoder)] = &[
    (BZIP2, "bzip2", |bytes, most| read_at_most(bzip2::read::BzDecoder::new(bytes), most)),
    (LZF, "LZF", |bytes, most| read_at_most(lzf(bytes), most)),
    #[cfg(feature = "zarr")]
    (BLOSC, "Blosc", blosc),
    (ZSTD, "Zstandard", |bytes, most| read_at_most(zstd(bytes).ok()?, most)),
];

/// How a dataset is cut up and compressed, if it is.
pub(super) fn chunking(container: &super::Container, dataset: &hdf5_reader::Dataset) -> Option<Chunking> {
    const SZIP_AND_LZ4: [(u16, &str); 2] = [(4, "SZIP"), (32004, "LZ4")];
    let mut chunking =
        Chunking { shape: dataset.chunks()?.iter().map(|&own| own as usize).collect(), ..Chunking::default() };
    let object = container.file.get_or_parse_header(dataset.address()).ok()?;
    for message in &object.messages {
        let hdf5_reader::messages::HdfMessage::FilterPipeline(pipeline) = message else { continue };
        for filter in &pipeline.filters {
            let mut names = ADDED.iter().map(|&(id, name, _)| (id, name)).chain(SZIP_AND_LZ4);
            match (filter.id, names.find(|(id, _)| *id == filter.id)) {
                (DEFLATE, _) => chunking.level = Some(filter.client_data.first().map_or(LEVEL, |&level| level.min(9))),
                (SHUFFLE, _) => chunking.is_shuffled = true,
                (_, Some((_, name))) => (chunking.level, chunking.other) = (Some(LEVEL), Some(name.to_owned())),
                _ => {}
            }
        }
    }
    Some(chunking)
}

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

/// The values of a chunk at a range of `file`, decoded as they are read, if these filters allow that.
pub(super) fn stream(
    applied: &[u16],
    file: &Arc<dyn Bytes>,
    range: Range<u64>,
    element_bytes: usize,
    chunk_bytes: u64,
) -> Result<Option<Arc<dyn Bytes>>> {
    let unshuffled = applied.strip_prefix(&[SHUFFLE]);
    let compression = match unshuffled.unwrap_or(applied) {
        [] => Compression::None,
        [DEFLATE] => Compression::Zlib,
        [BZIP2] => Compression::Bzip2,
        [LZF] => Compression::Lzf,
        [ZSTD] => Compression::Zstd,
        #[cfg(feature = "zarr")]
        [BLOSC] => Compression::Blosc,
        _ => return Ok(None),
    };
    let bytes = compression.decoded(file, range, chunk_bytes);
    Ok(Some(match unshuffled {
        Some(_) if element_bytes > 1 => Arc::new(Shuffled { length: bytes.length()?, planes: bytes, element_bytes }),
        _ => bytes,
    }))
}

/// Elements that are stored as all their first bytes, then all their second bytes, and so on.
struct Shuffled {
    planes: Arc<dyn Bytes>,
    length: u64,
    element_bytes: usize,
}

impl Bytes for Shuffled {
    fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        self.require(offset.saturating_add(out.len() as u64))?;
        let (width, mut plane) = (self.element_bytes as u64, Vec::new());
        for (first, at) in (0..self.element_bytes.min(out.len())).zip(offset..) {
            let places = out[first..].iter_mut().step_by(self.element_bytes);
            plane.resize(places.len(), 0);
            self.planes.read_at(at % width * (self.length / width) + at / width, &mut plane)?;
            places.zip(&plane).for_each(|(place, byte)| *place = *byte);
        }
        Ok(())
    }

    fn require(&self, needed: u64) -> Result<()> {
        require_length(needed, self.length)
    }

    fn length(&self) -> Result<u64> {
        Ok(self.length)
    }
}
