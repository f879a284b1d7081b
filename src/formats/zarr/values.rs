//! Decodes an array's chunks with the `zarrs` crate.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use zarrs::array::{
    Array, ArrayBytes, ArrayCreateError, ArrayShardedExt, ArrayShardedReadableExt, ArrayShardedReadableExtCache,
    CodecOptions,
};
use zarrs::filesystem::FilesystemStore;

use crate::formats::array::{ArraySource, Layout};
use crate::formats::bytes::{self, Bytes};
use crate::formats::common::chunked::{Chunked, Chunks, Streamed};
use crate::formats::common::compression::Compression;
use crate::formats::{Endian, limits};
use crate::volume::Header;
use crate::{Error, Result};

pub(super) fn open(folder: &Path, metadata: &Value, header: Header, layout: Layout) -> Result<ArraySource> {
    let fix = "Write the array again with regular chunks and Blosc, Zstandard or gzip";
    if let Some(grid) = metadata["chunk_grid"]["name"].as_str().filter(|&grid| grid != "regular") {
        return Err(Error::unsupported(format!("a {grid} grid of chunks"), fix));
    }
    limits::check_volume(header.total_bytes(), stored_bytes(folder, header.total_bytes()))?;
    let store = Arc::new(FilesystemStore::new(folder).map_err(Error::damaged)?);
    let parsed = serde_json::from_value(metadata.clone())
        .map_err(|_| Error::damaged("the array's metadata is not that of Zarr 2 or 3").in_file(folder))?;
    let array = Array::new_with_metadata(store.clone(), "/", parsed).map_err(|error| match error {
        ArrayCreateError::InvalidFillValue { .. }
        | ArrayCreateError::InvalidFillValueMetadata { .. }
        | ArrayCreateError::ChunkGridCreateError(_) => Error::damaged(error),
        error => Error::unsupported(format!("this array's encoding ({error})"), fix),
    })?;
    let shape = layout.shape();
    let inner = array.subchunk_shape().filter(|_| array.is_exclusively_sharded());
    let shards = inner.is_some().then(|| ArrayShardedReadableExtCache::new(&array));
    let chunk_shape = inner.map_or_else(|| array.chunk_shape(&vec![0; shape.len()]), Ok).map_err(Error::damaged)?;
    let chunk_shape: Vec<usize> = chunk_shape.iter().map(|length| length.get() as usize).collect();
    let absent = array.fill_value().as_ne_bytes().to_vec();
    if absent.len() != header.dtype.bytes() {
        return Err(Error::damaged(format!("the fill value does not fit the type {}", header.dtype)));
    }
    let chunk_bytes =
        chunk_shape.iter().fold(absent.len() as u64, |bytes, &length| bytes.saturating_mul(length as u64));
    let stored =
        Stored { folder: folder.to_owned(), array, store, shards, simple: simple_encoding(metadata), chunk_bytes };
    ArraySource::new(header, layout, Chunked::new(stored, shape, chunk_shape, absent)?)
}

/// The bytes below a folder, counted only until they make `promised` believable.
fn stored_bytes(folder: &Path, promised: u64) -> u64 {
    let (mut waiting, mut seen, mut stored) = (vec![folder.to_owned()], HashSet::new(), 0);
    while let Some(path) = waiting.pop().filter(|_| limits::largest_volume(stored) < promised) {
        match path.read_dir() {
            // Links may lead in a circle.
            Ok(_) if !seen.insert(path.canonicalize().ok()) => {}
            Ok(entries) => waiting.extend(entries.flatten().map(|entry| entry.path())),
            Err(_) => stored += path.metadata().map_or(0, |found| found.len()),
        }
    }
    stored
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
    folder: PathBuf,
    store: Arc<FilesystemStore>,
    simple: Option<(Endian, Compression)>,
    chunk_bytes: u64,
    array: Array<FilesystemStore>,
    /// The indexes of the shards that have been opened, if the chunks are in shards.
    shards: Option<ArrayShardedReadableExtCache>,
}

impl Chunks for Stored {
    fn stream(&self, place: &[usize]) -> Result<Option<Streamed>> {
        let place: Vec<u64> = place.iter().map(|&index| index as u64).collect();
        let path = self.store.key_to_fspath(&self.array.chunk_key(&place));
        let Some((endian, compression)) = self.simple.filter(|_| path.is_file()) else { return Ok(None) };
        let file: Arc<dyn Bytes> = bytes::open_file(&path)?;
        Ok(Some(Streamed { bytes: compression.decoded(&file, 0..file.length()?, self.chunk_bytes), endian }))
    }

    fn decode(&self, place: &[usize]) -> Result<Option<Vec<u8>>> {
        let place: Vec<u64> = place.iter().map(|&index| index as u64).collect();
        if let Ok(found) = self.store.key_to_fspath(&self.array.chunk_key(&place)).metadata()
            && self.shards.is_none()
        {
            limits::check_piece(self.chunk_bytes, found.len())?;
        }
        // The chunks are already spread over the cores.
        let options = CodecOptions::default().with_concurrent_target(1);
        let decoded: Result<Option<ArrayBytes>, _> = match &self.shards {
            Some(shards) => self.array.retrieve_subchunk_opt(shards, &place, &options).map(Some),
            None => self.array.retrieve_chunk_if_exists_opt(&place, &options),
        };
        // An absent chunk stands for the fill, but not if the whole array has gone.
        if (self.shards.is_some() || matches!(decoded, Ok(None))) && !super::is_node(&self.folder) {
            return Err(Error::invalid("the array was moved or removed while it was open", "Open it again"));
        }
        let fault = |error| Error::damaged(format!("chunk {place:?} is cut short or cannot be decoded ({error})"));
        let fixed = decoded.map_err(fault)?.map(ArrayBytes::into_fixed).transpose().map_err(Error::damaged)?;
        Ok(fixed.map(std::borrow::Cow::into_owned))
    }
}
