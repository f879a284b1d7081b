//! NetCDF 3 in its three sizes: classic, 64-bit offset and CDF-5. The `netcdf-reader` crate parses the header.

use std::sync::Arc;

use netcdf_reader::classic::data;
use netcdf_reader::classic::header::{self, ClassicHeader};
use netcdf_reader::{NcAttrValue, NcAttribute, NcFormat, NcType, NcVariable};

use crate::array_source::ArraySource;
use crate::bytes::{Bytes, require_length};
use crate::cf::{Catalogue, Content, Dimension, Kind, Variable};
use crate::error::{Error, Result};
use crate::volume::{Attribute, Attributes, Buffer, DataType};
use crate::{Endian, Input};

/// Each type, with the number that stands for it in a header.
pub(super) const TYPES: [(DataType, NcType, u32); 10] = [
    (DataType::I8, NcType::Byte, 1),
    (DataType::I16, NcType::Short, 3),
    (DataType::I32, NcType::Int, 4),
    (DataType::F32, NcType::Float, 5),
    (DataType::F64, NcType::Double, 6),
    (DataType::U8, NcType::UByte, 7),
    (DataType::U16, NcType::UShort, 8),
    (DataType::U32, NcType::UInt, 9),
    (DataType::I64, NcType::Int64, 10),
    (DataType::U64, NcType::UInt64, 11),
];

pub(super) fn format(input: &Input) -> Option<NcFormat> {
    match input.head.strip_prefix(b"CDF")?.first()? {
        1 => Some(NcFormat::Classic),
        2 => Some(NcFormat::Offset64),
        5 => Some(NcFormat::Cdf5),
        _ => None,
    }
}

pub(super) fn catalogue(input: &Input, format: NcFormat) -> Result<Catalogue> {
    let bytes = input.bytes()?;
    let header = read_header(&*bytes, format)?;
    let stride = data::compute_record_stride(&header.variables).map_err(Error::damaged)?;
    let variables = header.variables.iter().map(|stored| variable(stored, &bytes, stride)).collect();
    let mut catalogue =
        Catalogue::new(Kind::NetCdf3, variables, vec![(String::new(), attributes(&header.global_attributes))]);
    let unlimited = header.dimensions.iter().filter(|dimension| dimension.is_unlimited);
    catalogue.unlimited = unlimited.map(|dimension| (dimension.name.clone(), dimension.size as usize)).collect();
    Ok(catalogue)
}

/// A header does not give its own length, so ever more of the file is tried. The crate does the same, but gives up
/// where an attribute is cut.
fn read_header(file: &dyn Bytes, format: NcFormat) -> Result<ClassicHeader> {
    use netcdf_reader::Error::*;
    let found = file.length()?;
    let mut length = found.min(1 << 16);
    let (mut header, mut start) = loop {
        let mut start = Buffer::zeroed(length as usize)?;
        file.read_at(0, &mut start)?;
        let needed = match header::parse_header(&start, format) {
            Ok(header) => break (header, start),
            Err(UnexpectedEof { offset, needed, .. }) => offset.saturating_add(needed),
            Err(InvalidData(cause)) if cause.contains("attribute claims") => length,
            Err(fault) => return Err(Error::damaged(fault)),
        };
        require_length(needed.max(length + 1), found)?;
        length = found.min(needed.max(2 * length));
    };
    let attributes = header.variables.iter().flat_map(|variable| &variable.attributes);
    let mut names = attributes.chain(&header.global_attributes).map(|attribute| attribute.name.to_lowercase());
    if names.any(|name| name.starts_with("_pnetcdf_subfiling") || name.starts_with("subfiling")) {
        return Err(Error::unsupported("a file split by PnetCDF subfiling", "Write it as one file"));
    }
    let records = header.variables.iter().filter(|variable| variable.is_record_var);
    let Some(first) = records.map(|variable| variable.data_offset).min() else { return Ok(header) };
    let stride = data::compute_record_stride(&header.variables).map_err(Error::damaged)?;
    // A file that was written as a stream leaves the number of its records to its length.
    if format != NcFormat::Cdf5 && start[4..8] == [0xFF; 4] {
        let count = found.saturating_sub(first).checked_div(stride).unwrap_or(0).min((u32::MAX - 1).into());
        start[4..8].copy_from_slice(&(count as u32).to_be_bytes());
        header = header::parse_header(&start, format).map_err(Error::damaged)?;
    }
    require_length(header.numrecs.saturating_mul(stride).saturating_add(first), found)?;
    Ok(header)
}

fn variable(stored: &NcVariable, bytes: &Arc<dyn Bytes>, stride: u64) -> Variable {
    let dimension = |own: &netcdf_reader::NcDimension| {
        let name = Some(own.name.clone());
        Dimension { coordinates: name.clone(), name, is_unlimited: own.is_unlimited, ..Dimension::unnamed(own.size) }
    };
    let dimensions: Vec<Dimension> = stored.dimensions.iter().map(dimension).collect();
    let (file, start) = (bytes.clone(), stored.data_offset);
    let (bytes, offset): (Arc<dyn Bytes>, _) = match stored.record_size {
        record @ 1.. if stored.is_record_var => (Arc::new(Records { file, start, record, stride }), 0),
        _ => (file, start),
    };
    let count = dimensions.iter().fold(1, |count, own| own.length.saturating_mul(count));
    let content = match TYPES.into_iter().find(|(_, known, _)| *known == stored.dtype) {
        Some((dtype, ..)) => Content::Numbers(
            dtype,
            Arc::new(move |header, layout| ArraySource::dense(header, layout, bytes.clone(), offset, Endian::Big)),
        ),
        None => Content::Letters(Arc::new(move || {
            bytes.require(offset.saturating_add(count as u64))?;
            let mut letters = vec![0; count];
            bytes.read_at(offset, &mut letters).map(|()| letters)
        })),
    };
    Variable::new(stored.name.clone(), dimensions, attributes(&stored.attributes), content)
}

fn attributes(stored: &[NcAttribute]) -> Attributes {
    fn numbers<T: crate::volume::Scalar>(values: &[T]) -> Attribute {
        Attribute::Numbers(T::TYPE, bytemuck::pod_collect_to_vec(values))
    }
    let attribute = |stored: &NcAttribute| {
        let value = match &stored.value {
            NcAttrValue::Chars(text) => Attribute::text(text),
            NcAttrValue::Bytes(values) => numbers(values),
            NcAttrValue::Shorts(values) => numbers(values),
            NcAttrValue::Ints(values) => numbers(values),
            NcAttrValue::Floats(values) => numbers(values),
            NcAttrValue::Doubles(values) => numbers(values),
            NcAttrValue::UBytes(values) => numbers(values),
            NcAttrValue::UShorts(values) => numbers(values),
            NcAttrValue::UInts(values) => numbers(values),
            NcAttrValue::Int64s(values) => numbers(values),
            NcAttrValue::UInt64s(values) => numbers(values),
            _ => return None,
        };
        Some((stored.name.clone(), value))
    };
    Attributes(stored.iter().filter_map(attribute).collect())
}

/// One variable's share of every record, as if it were in one piece.
struct Records {
    file: Arc<dyn Bytes>,
    start: u64,
    record: u64,
    stride: u64,
}

impl Records {
    fn in_file(&self, offset: u64) -> u64 {
        (offset / self.record)
            .saturating_mul(self.stride)
            .saturating_add(offset % self.record)
            .saturating_add(self.start)
    }
}

impl Bytes for Records {
    fn read_at(&self, mut offset: u64, mut out: &mut [u8]) -> Result<()> {
        while !out.is_empty() {
            let length = (self.record - offset % self.record).min(out.len() as u64);
            let (part, rest) = out.split_at_mut(length as usize);
            self.file.read_at(self.in_file(offset), part)?;
            (offset, out) = (offset + length, rest);
        }
        Ok(())
    }

    fn is_plain(&self) -> bool {
        self.file.is_plain()
    }

    fn require(&self, needed: u64) -> Result<()> {
        self.file.require(self.in_file(needed.saturating_sub(1)).saturating_add(1))
    }

    fn length(&self) -> Result<u64> {
        let rest = self.file.length()?.saturating_sub(self.start);
        Ok(rest / self.stride * self.record + (rest % self.stride).min(self.record))
    }
}
