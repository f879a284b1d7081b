//! A dataset's type, and where its values lie.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use hdf5_reader::btree_v1::{self, BTreeV1Key};
use hdf5_reader::chunk_index::{self, ChunkEntry};
use hdf5_reader::messages::HdfMessage;
use hdf5_reader::messages::filter_pipeline::FilterDescription;
use hdf5_reader::messages::layout::{ChunkIndexing, DataLayout};
use hdf5_reader::{ByteOrder, Dataset, Datatype, FilterRegistry, extensible_array, fixed_array};

use super::{Container, explain, filters};
use crate::array::Layout;
use crate::array_source::ArraySource;
use crate::common::chunked::{Chunked, Chunks, Streamed};
use crate::error::{Error, Result};
use crate::setting::RAW;
use crate::volume::{DataType, Header};
use crate::{Endian, limits};

/// What one element of a dataset holds: `count` numbers of one type.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Element {
    pub dtype: DataType,
    pub endian: Endian,
    pub count: usize,
}

impl Element {
    /// Arrays and packed records of one type, such as RGB or complex numbers, have several numbers.
    pub fn of(datatype: &Datatype) -> Option<Self> {
        use DataType::*;
        let (dtype, order) = match *datatype {
            Datatype::FixedPoint { size, signed: true, byte_order } => (sized(&[I8, I16, I32, I64], size)?, byte_order),
            Datatype::FixedPoint { size, byte_order, .. } | Datatype::Bitfield { size, byte_order } => {
                (sized(&[U8, U16, U32, U64], size)?, byte_order)
            }
            Datatype::FloatingPoint { size, byte_order } => (sized(&[F16, F32, F64], size)?, byte_order),
            Datatype::Enum { ref base, .. } => return Self::of(base),
            Datatype::Array { ref base, ref dims } => {
                let base = Self::of(base)?;
                let count = dims.iter().try_fold(base.count, |count, &length| count.checked_mul(length as usize))?;
                return (1..1 << 24).contains(&count).then_some(Self { count, ..base });
            }
            Datatype::Compound { size, ref fields } => {
                let first = Self::of(&fields.first()?.datatype)?;
                let is_packed = fields.iter().enumerate().all(|(i, field)| {
                    Self::of(&field.datatype) == Some(first) && field.byte_offset as usize == i * first.bytes()
                });
                let whole = Self { count: first.count * fields.len(), ..first };
                return (is_packed && whole.bytes() == size as usize).then_some(whole);
            }
            _ => return None,
        };
        Some(Self { dtype, endian: if order == ByteOrder::BigEndian { Endian::Big } else { Endian::Little }, count: 1 })
    }

    fn bytes(self) -> usize {
        self.count * self.dtype.bytes()
    }
}

fn sized(types: &[DataType], size: u8) -> Option<DataType> {
    types.iter().copied().find(|dtype| dtype.bytes() == usize::from(size))
}

/// The crate reports only a number's size, so bfloat16 would pass for f16. The message itself says where the bits lie.
fn check_bit_layout(dataset: &Dataset, element: Element) -> Result<()> {
    let message = dataset.raw_datatype().map_err(explain)?;
    let bits = element.dtype.bytes() * 8;
    let is_usual = match (dataset.dtype(), &message[..]) {
        (Datatype::FixedPoint { signed, .. }, &[_, _, _, _, _, _, _, _, shift, _, precision, ..]) => {
            shift == 0 && (usize::from(precision) == bits || !signed)
        }
        (Datatype::FloatingPoint { .. }, &[_, flags, _, _, _, _, _, _, shift, _, precision, _, _, exponent, ..]) => {
            let is_vax = flags & 0x40 != 0;
            !is_vax && shift == 0 && matches!((bits, precision, exponent), (16, 16, 5) | (32, 32, 8) | (64, 64, 11))
        }
        _ => true,
    };
    let feature = "a number type with its own layout of bits, such as bfloat16,";
    is_usual
        .then_some(())
        .ok_or_else(|| Error::unsupported(feature, "Save the dataset as an ordinary integer or float"))
}

/// `layout` has the dataset's shape, and one more dimension if an element holds several numbers.
pub(super) fn open(
    container: &Container,
    dataset: &Dataset,
    element: Element,
    header: Header,
    layout: Layout,
) -> Result<ArraySource> {
    check_bit_layout(dataset, element)?;
    let object = container.file.get_or_parse_header(dataset.address()).map_err(explain)?;
    let (mut storage, mut pipeline) = (None, Vec::new());
    for message in &object.messages {
        match message {
            HdfMessage::DataLayout(found) => storage = Some(&found.layout),
            HdfMessage::FilterPipeline(found) => pipeline.clone_from(&found.filters),
            HdfMessage::ExternalFiles(_) => {
                let fix =
                    format!("Open the file that holds the values with {RAW}, or gather them with `h5repack -l CONTI`");
                return Err(Error::unsupported("a dataset whose values lie in other files", fix));
            }
            _ => {}
        }
    }
    let width = element.dtype.bytes();
    let fill = dataset.fill_value().and_then(|fill| fill.value.clone()).filter(|fill| fill.len() == element.bytes());
    let mut absent = fill.map_or(vec![0; width], |fill| fill[..width].to_vec());
    element.endian.convert(&mut absent, width);
    let superblock = container.file.superblock();
    let is_unwritten = |address| hdf5_reader::io::Cursor::is_undefined_offset(address, superblock.offset_size);
    let shape = layout.shape();
    limits::check_volume(header.total_bytes(), container.bytes.length()?)?;
    match *storage.ok_or_else(|| Error::damaged("a dataset does not say where its values are"))? {
        DataLayout::Compact { ref data } => {
            ArraySource::dense(header, layout, Arc::new(data.clone()), 0, element.endian)
        }
        DataLayout::Contiguous { address, .. } | DataLayout::Chunked { address, .. } if is_unwritten(address) => {
            let chunk_shape = shape.iter().map(|&length| length.min(16)).collect();
            ArraySource::new(header, layout, Chunked::new(Unwritten, shape, chunk_shape, absent)?)
        }
        DataLayout::Contiguous { address, .. } => {
            let offset = address.saturating_add(superblock.base_address);
            ArraySource::dense(header, layout, container.bytes.clone(), offset, element.endian)
        }
        DataLayout::Chunked { address, ref chunk_indexing, .. } => {
            let dims = dataset.chunks().filter(|dims| dims.len() == dataset.ndim() && !dims.contains(&0));
            let dims = dims.ok_or_else(|| Error::damaged("a dataset's chunks do not fit its shape"))?;
            let mut chunk_shape: Vec<usize> = dims.iter().map(|&length| length as usize).collect();
            chunk_shape.extend(shape.get(dims.len()));
            let chunk_bytes = chunk_shape.iter().fold(width, |bytes, &length| bytes.saturating_mul(length));
            let registry = filters::registry(&pipeline, chunk_bytes)?;
            let entries = list_chunks(container, dataset, address, &dims, chunk_indexing.as_ref(), element);
            let by_place = |entry: ChunkEntry| {
                let place = entry.offsets.iter().zip(&dims).map(|(&at, &length)| (at / u64::from(length)) as usize);
                (place.collect(), entry)
            };
            let index = entries.map_err(explain)?.into_iter().map(by_place).collect();
            let rank = dims.len();
            let chunks = Stored { container: container.clone(), index, rank, pipeline, registry, element, chunk_bytes };
            ArraySource::new(header, layout, Chunked::new(chunks, shape, chunk_shape, absent)?)
        }
    }
}

/// `Dataset`'s own reads number the chunks by the present shape, but the format numbers them by the greatest one.
fn list_chunks(
    container: &Container,
    dataset: &Dataset,
    address: u64,
    dims: &[u32],
    indexing: Option<&ChunkIndexing>,
    element: Element,
) -> hdf5_reader::error::Result<Vec<ChunkEntry>> {
    let (file, rank) = (container.file.storage(), dims.len());
    let (offsets, lengths) = (container.file.superblock().offset_size, container.file.superblock().length_size);
    let greatest = dataset.max_dims().unwrap_or(dataset.shape());
    match indexing {
        None => {
            let leaves = btree_v1::collect_btree_v1_leaves_storage;
            let entry = |(key, address)| match key {
                BTreeV1Key::RawData { chunk_size, filter_mask, offsets } => {
                    Some(ChunkEntry { address, size: chunk_size.into(), filter_mask, offsets })
                }
                BTreeV1Key::Group { .. } => None,
            };
            let leaves = leaves(file, address, offsets, lengths, Some(rank as u32), dims, None)?;
            Ok(leaves.into_iter().filter_map(entry).collect())
        }
        Some(&ChunkIndexing::SingleChunk { filtered_size, filters }) => {
            Ok(vec![chunk_index::single_chunk_entry(address, filtered_size, filters, rank)])
        }
        Some(ChunkIndexing::Implicit) => {
            chunk_index::collect_implicit_chunk_entries(address, greatest, dims, element.bytes(), None, file.len())
        }
        Some(ChunkIndexing::FixedArray { .. }) => {
            let collect = fixed_array::collect_fixed_array_chunk_entries_storage;
            collect(file, address, offsets, lengths, greatest, dims, None)
        }
        Some(ChunkIndexing::ExtensibleArray { .. }) => {
            let collect = extensible_array::collect_extensible_array_chunk_entries_storage;
            let limited = |(&most, &now)| if most == u64::MAX { now } else { most };
            let shape: Vec<u64> = greatest.iter().zip(dataset.shape()).map(limited).collect();
            collect(file, address, offsets, lengths, &shape, Some(greatest), dims, None)
        }
        Some(ChunkIndexing::BTreeV2) => {
            chunk_index::collect_v2_chunk_entries_storage(file, address, offsets, lengths, rank as u32, dims, None)
        }
    }
}

struct Unwritten;

impl Chunks for Unwritten {
    fn decode(&self, _: &[usize]) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }
}

struct Stored {
    container: Container,
    index: HashMap<Vec<usize>, ChunkEntry>,
    rank: usize,
    pipeline: Vec<FilterDescription>,
    registry: FilterRegistry,
    element: Element,
    chunk_bytes: usize,
}

impl Stored {
    /// Where a chunk lies in the file, and a bit for each filter that was skipped for it.
    fn locate(&self, place: &[usize]) -> Result<Option<(Range<u64>, u32)>> {
        let Some(entry) = self.index.get(&place[..self.rank]) else { return Ok(None) };
        // An index of unfiltered chunks leaves their size out.
        let size = if entry.size == 0 { self.chunk_bytes as u64 } else { entry.size };
        let offset = entry.address.saturating_add(self.container.file.superblock().base_address);
        self.container.bytes.require(offset.saturating_add(size))?;
        Ok(Some((offset..offset + size, entry.filter_mask)))
    }
}

impl Chunks for Stored {
    fn stream(&self, place: &[usize]) -> Result<Option<Streamed>> {
        let Some((range, skipped)) = self.locate(place)? else { return Ok(None) };
        let applied = (0..u32::BITS).zip(&self.pipeline).filter(|(bit, _)| skipped >> bit & 1 == 0);
        let applied: Vec<u16> = applied.map(|(_, filter)| filter.id).collect();
        let bytes =
            filters::stream(&applied, &self.container.bytes, range, self.element.bytes(), self.chunk_bytes as u64)?;
        Ok(bytes.map(|bytes| Streamed { bytes, endian: self.element.endian }))
    }

    fn decode(&self, place: &[usize]) -> Result<Option<Vec<u8>>> {
        let Some((range, skipped)) = self.locate(place)? else { return Ok(None) };
        limits::check_piece(self.chunk_bytes as u64, range.end - range.start)?;
        let mut values = vec![0; (range.end - range.start) as usize];
        self.container.bytes.read_at(range.start, &mut values)?;
        if !self.pipeline.is_empty() {
            let (registry, most) = (Some(&self.registry), Some(self.chunk_bytes + 1));
            let apply = hdf5_reader::filters::apply_pipeline_with_limit;
            values = apply(&values, &self.pipeline, skipped, self.element.bytes(), registry, most).map_err(explain)?;
        }
        self.element.endian.convert(&mut values, self.element.dtype.bytes());
        Ok(Some(values))
    }
}
