//! Decodes an array's chunks with the `zarrs` crate.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use zarrs::array::{
    Array, ArrayBytes, ArrayCreateError, ArrayShardedExt, ArrayShardedReadableExt, ArrayShardedReadableExtCache,
    CodecOptions,
};
use zarrs::filesystem::FilesystemStore;

use crate::formats::array::{ArraySource, Layout};
use crate::formats::common::chunked::{Chunked, Chunks};
use crate::volume::Header;
use crate::{Error, Result};

pub(super) fn open(folder: &Path, metadata: &Value, header: Header, layout: Layout) -> Result<ArraySource> {
    let fix = "Write the array again with regular chunks and Blosc, Zstandard or gzip";
    if let Some(grid) = metadata["chunk_grid"]["name"].as_str().filter(|&grid| grid != "regular") {
        return Err(Error::unsupported(format!("a {grid} grid of chunks"), fix));
    }
    let store = Arc::new(FilesystemStore::new(folder).map_err(Error::damaged)?);
    let parsed = serde_json::from_value(metadata.clone())
        .map_err(|_| Error::damaged("the array's metadata is not that of Zarr 2 or 3").in_file(folder))?;
    let array = Array::new_with_metadata(store, "/", parsed).map_err(|error| match error {
        ArrayCreateError::InvalidFillValue { .. }
        | ArrayCreateError::InvalidFillValueMetadata { .. }
        | ArrayCreateError::ChunkGridCreateError(_) => Error::damaged(error),
        error => Error::unsupported(format!("this array's encoding ({error})"), fix),
    })?;
    let shape = layout.shape();
    let inner = array.subchunk_shape().filter(|_| array.is_exclusively_sharded());
    let shards = inner.is_some().then(|| ArrayShardedReadableExtCache::new(&array));
    let chunk_shape = inner.map_or_else(|| array.chunk_shape(&vec![0; shape.len()]), Ok).map_err(Error::damaged)?;
    let chunk_shape = chunk_shape.iter().map(|length| length.get() as usize).collect();
    let absent = array.fill_value().as_ne_bytes().to_vec();
    if absent.len() != header.dtype.bytes() {
        return Err(Error::damaged(format!("the fill value does not fit the type {}", header.dtype)));
    }
    ArraySource::new(header, layout, Chunked::new(Stored { array, shards }, shape, chunk_shape, absent)?)
}

struct Stored {
    array: Array<FilesystemStore>,
    /// The indexes of the shards that have been opened, if the chunks are in shards.
    shards: Option<ArrayShardedReadableExtCache>,
}

impl Chunks for Stored {
    fn decode(&self, place: &[usize]) -> Result<Option<Vec<u8>>> {
        let place: Vec<u64> = place.iter().map(|&index| index as u64).collect();
        // The chunks are already spread over the cores.
        let options = CodecOptions::default().with_concurrent_target(1);
        let decoded: Result<Option<ArrayBytes>, _> = match &self.shards {
            Some(shards) => self.array.retrieve_subchunk_opt(shards, &place, &options).map(Some),
            None => self.array.retrieve_chunk_if_exists_opt(&place, &options),
        };
        let fault = |error| Error::damaged(format!("chunk {place:?} is cut short or cannot be decoded ({error})"));
        let fixed = decoded.map_err(fault)?.map(ArrayBytes::into_fixed).transpose().map_err(Error::damaged)?;
        Ok(fixed.map(std::borrow::Cow::into_owned))
    }
}
