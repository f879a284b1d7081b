//! Decodes an array's chunks with the `zarrs` crate.

use std::io;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use zarrs::array::{
    Array, ArrayBytes, ArrayCreateError, ArrayError, ArrayShardedExt, ArrayShardedReadableExt,
    ArrayShardedReadableExtCache, ArrayToBytesCodecTraits, ChunkShape, CodecChain, CodecError, CodecOptions,
};
use zarrs::metadata::v3::MetadataV3;
use zarrs::storage::byte_range::{ByteRange, ByteRangeIterator};
use zarrs::storage::{MaybeBytes, MaybeBytesIterator, ReadableStorageTraits, StorageError, StoreKey};

use super::Folder;
use super::folder::Entry;
use crate::array::Layout;
use crate::array_source::ArraySource;
use crate::common::chunked::{Chunked, Chunks, Streamed};
use crate::common::compression::Compression;
use crate::error::{Error, Result};
use crate::volume::Header;
use crate::{Endian, Snapshot, limits};

const FIX: &str = "Write the array again with regular chunks and Blosc, Zstandard or gzip";

fn array_on<S>(storage: Arc<S>, metadata: Value) -> Result<Array<S>> {
    let parsed = serde_json::from_value(metadata)
        .map_err(|_| Error::damaged("the array's metadata is not that of Zarr 2 or 3"))?;
    Array::new_with_metadata(storage, "/", parsed).map_err(|error| match error {
        ArrayCreateError::InvalidFillValue { .. }
        | ArrayCreateError::InvalidFillValueMetadata { .. }
        | ArrayCreateError::ChunkGridCreateError(_) => Error::damaged(error),
        error => Error::unsupported(format!("this array's encoding ({error})"), FIX),
    })
}

/// Compresses one chunk of an array that has this metadata, but for its version.
pub(super) fn encoder(mut metadata: Value, is_third: bool) -> Result<impl Fn(Vec<u8>) -> Result<Vec<u8>> + Sync> {
    metadata["zarr_format"] = if is_third { 3 } else { 2 }.into();
    if is_third {
        metadata["node_type"] = "array".into();
    }
    let array = array_on(Arc::new(()), metadata)?;
    let shape = array.chunk_shape(&vec![0; array.dimensionality()]).map_err(Error::damaged)?;
    Ok(move |values: Vec<u8>| {
        let (codecs, options) = (array.codecs(), CodecOptions::default().with_concurrent_target(1));
        let encoded = codecs.encode(values.into(), &shape, array.data_type(), array.fill_value(), &options);
        let refused = |error| Error::unsupported(format!("writing this compression ({error})"), "Write .nc");
        encoded.map(|bytes| bytes.into_owned()).map_err(refused)
    })
}

/// Every element of an array of text, whether its lengths vary or are padded to one.
pub(super) fn texts(folder: &Folder, metadata: &Value) -> Result<Vec<String>> {
    let mut metadata = metadata.clone();
    // Zarr 2's padded text is read as the plain bytes that it is.
    let kind = metadata["dtype"].as_str().unwrap_or("<U").to_owned();
    let (is_wide, letters) = (kind.starts_with("<U"), kind.get(2..).and_then(|count| count.parse::<usize>().ok()));
    if let Some(width) = letters.map(|letters| letters.saturating_mul(if is_wide { 4 } else { 1 })) {
        limits::check_piece(width as u64, 0)?;
        metadata["dtype"] = format!("|V{width}").into();
        metadata["fill_value"] = BASE64_STANDARD.encode(vec![0; width]).into();
    }
    let array = array_on(Arc::new(folder.clone()), metadata)?;
    let count = array.shape().iter().product::<u64>();
    limits::check_piece(count.saturating_mul(array.data_type().fixed_size().unwrap_or(1) as u64), 0)?;
    let all: ArrayBytes = array.retrieve_array_subset(&array.subset_all()).map_err(Error::damaged)?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end_matches('\0').to_owned();
    let Some(width) = array.data_type().fixed_size().filter(|&width| width > 0) else {
        let (bytes, offsets) = all.into_variable().map_err(Error::damaged)?.into_parts();
        return Ok(offsets.windows(2).map(|ends| text(&bytes[ends[0]..ends[1]])).collect());
    };
    let wide = |bytes: &[u8]| {
        let codes = bytes.as_chunks().0.iter().map(|&code| u32::from_le_bytes(code)).take_while(|&code| code != 0);
        codes.map(|code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    };
    let bytes = all.into_fixed().map_err(Error::damaged)?;
    Ok(bytes.chunks(width).map(|own| if is_wide { wide(own) } else { text(own) }).collect())
}

pub(super) fn open(folder: &Folder, metadata: &Value, header: Header, layout: Layout) -> Result<ArraySource> {
    if let Some(grid) = metadata["chunk_grid"]["name"].as_str().filter(|&grid| grid != "regular") {
        return Err(Error::unsupported(format!("a {grid} grid of chunks"), FIX));
    }
    limits::check_volume(header.total_bytes(), folder.stored_bytes(header.total_bytes())?)?;
    let array = array_on(Arc::new(folder.clone()), metadata.clone()).map_err(|error| error.in_file(&folder.path))?;
    let shape = layout.shape();
    let inner = array.subchunk_shape().filter(|_| array.is_exclusively_sharded());
    let shards = inner.clone().map(|inner| Shards::new(&array, metadata, inner)).transpose()?;
    let chunk_shape = inner.map_or_else(|| array.chunk_shape(&vec![0; shape.len()]), Ok).map_err(Error::damaged)?;
    let chunk_shape: Vec<usize> = chunk_shape.iter().map(|length| length.get() as usize).collect();
    let absent = array.fill_value().as_ne_bytes().to_vec();
    if absent.len() != header.dtype.bytes() {
        return Err(Error::damaged(format!("the fill value does not fit the type {}", header.dtype)));
    }
    let chunk_bytes =
        chunk_shape.iter().fold(absent.len() as u64, |bytes, &length| bytes.saturating_mul(length as u64));
    let snapshot = if folder.is_zipped() { Snapshot::default() } else { Snapshot::of_store(&folder.path) };
    let stored =
        Stored { folder: folder.clone(), snapshot, array, shards, simple: simple_encoding(metadata), chunk_bytes };
    ArraySource::new(header, layout, Chunked::new(stored, shape, chunk_shape, absent)?)
}

/// The byte order and compression of chunks that are no more than compressed values in C order.
fn simple_encoding(metadata: &Value) -> Option<(Endian, Compression)> {
    let is_none = |key: &str| metadata[key].as_array().is_none_or(Vec::is_empty);
    let (is_big, compressor) = match metadata["codecs"].as_array().map(Vec::as_slice) {
        None if metadata["order"] == "C" && is_none("filters") => {
            (metadata["dtype"].as_str()?.starts_with('>'), metadata["compressor"].get("id"))
        }
        Some([first, rest @ ..]) if first["name"] == "bytes" && rest.len() <= 1 && is_none("storage_transformers") => {
            (first["configuration"]["endian"] == "big", rest.first().map(|codec| &codec["name"]))
        }
        _ => return None,
    };
    let compression = match compressor.map(Value::as_str) {
        None => Compression::None,
        Some(Some("zlib")) => Compression::Zlib,
        Some(Some("gzip")) => Compression::Gzip,
        Some(Some("bz2")) => Compression::Bzip2,
        Some(Some("zstd")) => Compression::Zstd,
        Some(Some("blosc")) => Compression::Blosc,
        _ => return None,
    };
    Some((if is_big { Endian::Big } else { Endian::Little }, compression))
}

struct Stored {
    folder: Folder,
    snapshot: Snapshot,
    simple: Option<(Endian, Compression)>,
    chunk_bytes: u64,
    array: Array<Folder>,
    shards: Option<Shards>,
}

/// Reads the chunks inside shards.
struct Shards {
    /// Those of the shards that have been opened.
    indexes: ArrayShardedReadableExtCache,
    /// A chunk's codecs, if one is a checksum, which the crate strips here without comparing it.
    summed: Option<CodecChain>,
    chunk_shape: ChunkShape,
}

impl Shards {
    fn new(array: &Array<Folder>, metadata: &Value, chunk_shape: ChunkShape) -> Result<Self> {
        let mut outer = metadata["codecs"].as_array().into_iter().flatten();
        let inner = outer.find_map(|codec| codec["configuration"].get("codecs")).cloned().unwrap_or_default();
        let has_sum = ["crc32", "adler32", "fletcher32"].iter().any(|name| inner.to_string().contains(name));
        let inner: Vec<MetadataV3> = serde_json::from_value(inner).map_err(Error::damaged)?;
        let summed = has_sum.then(|| CodecChain::from_metadata(&inner)).transpose().map_err(Error::damaged)?;
        Ok(Self { indexes: ArrayShardedReadableExtCache::new(array), summed, chunk_shape })
    }

    fn chunk(
        &self,
        array: &Array<Folder>,
        place: &[u64],
        options: &CodecOptions,
    ) -> Result<ArrayBytes<'static>, ArrayError> {
        let values: ArrayBytes = array.retrieve_subchunk_opt(&self.indexes, place, options)?;
        // The crate panics if asked for the stored bytes of a chunk that was never written.
        if let Some(codecs) = self.summed.as_ref().filter(|_| !values.is_fill_value(array.fill_value()))
            && let Some(stored) = array.retrieve_encoded_subchunk(&self.indexes, place)?
        {
            codecs.decode(stored.into(), &self.chunk_shape, array.data_type(), array.fill_value(), options)?;
        }
        Ok(values)
    }
}

impl Chunks for Stored {
    fn stream(&self, place: &[usize]) -> Result<Option<Streamed>> {
        let place: Vec<u64> = place.iter().map(|&index| index as u64).collect();
        let Some((endian, compression)) = self.simple else { return Ok(None) };
        let Some(entry) = self.folder.entry(self.array.chunk_key(&place).as_str())? else { return Ok(None) };
        let file = entry.bytes()?;
        Ok(Some(Streamed { bytes: compression.decoded(&file, 0..file.length()?, self.chunk_bytes), endian }))
    }

    fn decode(&self, place: &[usize]) -> Result<Option<Vec<u8>>> {
        let place: Vec<u64> = place.iter().map(|&index| index as u64).collect();
        if self.shards.is_none()
            && let Some(entry) = self.folder.entry(self.array.chunk_key(&place).as_str())?
        {
            limits::check_piece(self.chunk_bytes, entry.length()?)?;
        }
        // The chunks are already spread over the cores.
        let options = CodecOptions::default().with_concurrent_target(1);
        let decoded: Result<Option<ArrayBytes>, _> = match &self.shards {
            Some(shards) => shards.chunk(&self.array, &place, &options).map(Some),
            None => self.array.retrieve_chunk_if_exists_opt(&place, &options),
        };
        // An absent chunk stands for the fill, but not if the whole array has gone.
        if (self.shards.is_some() || matches!(decoded, Ok(None))) && self.folder.mark().is_none() {
            return Err(Error::changed("the array was moved or removed while it was open", "Open it again"));
        }
        let fault = |error| match error {
            ArrayError::StorageError(StorageError::IOError(error))
            | ArrayError::CodecError(CodecError::StorageError(StorageError::IOError(error))) => {
                Arc::into_inner(error).map_or_else(|| Error::damaged(format!("chunk {place:?} is lost")), Error::from)
            }
            error => Error::damaged(format!("chunk {place:?} is cut short or cannot be decoded ({error})")),
        };
        let fixed = decoded.map_err(fault)?.map(ArrayBytes::into_fixed).transpose().map_err(Error::damaged)?;
        Ok(fixed.map(std::borrow::Cow::into_owned))
    }

    fn finish(&self) -> Result<()> {
        self.snapshot.check()
    }
}

/// Carries one of our errors through the crate.
fn wrapped(error: Error) -> StorageError {
    io::Error::other(error).into()
}

/// The crate's own store takes a dead link for a chunk that was never written.
impl ReadableStorageTraits for Folder {
    fn get(&self, key: &StoreKey) -> Result<MaybeBytes, StorageError> {
        let content = self.entry(key.as_str()).and_then(|entry| entry.as_ref().map(Entry::read).transpose());
        Ok(content.map_err(wrapped)?.map(Into::into))
    }

    fn get_partial_many<'a>(
        &'a self,
        key: &StoreKey,
        ranges: ByteRangeIterator<'a>,
    ) -> Result<MaybeBytesIterator<'a>, StorageError> {
        let Some(entry) = self.entry(key.as_str()).map_err(wrapped)? else { return Ok(None) };
        let (file, all) = (entry.bytes().map_err(wrapped)?, entry.length().map_err(wrapped)?);
        let read = move |range| {
            let (start, length) = match range {
                ByteRange::FromStart(start, length) => (start, length.unwrap_or(all.saturating_sub(start))),
                ByteRange::Suffix(length) => (all.saturating_sub(length), length),
            };
            file.require(start.saturating_add(length))?;
            let mut part = vec![0; length as usize];
            file.read_at(start, &mut part).map(|()| part.into())
        };
        Ok(Some(Box::new(ranges.map(move |range| read(range).map_err(wrapped)))))
    }

    fn size_key(&self, key: &StoreKey) -> Result<Option<u64>, StorageError> {
        self.entry(key.as_str()).and_then(|entry| entry.as_ref().map(Entry::length).transpose()).map_err(wrapped)
    }

    fn supports_get_partial(&self) -> bool {
        true
    }
}
