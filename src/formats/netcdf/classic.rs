//! NetCDF 3 in its three sizes: classic, 64-bit offset and CDF-5. The `netcdf-reader` crate parses the header.

use std::sync::Arc;

use netcdf_reader::classic::{ClassicFile, data};
use netcdf_reader::{NcAttrValue, NcAttribute, NcFormat, NcType, NcVariable};

use crate::formats::array::ArraySource;
use crate::formats::bytes::Bytes;
use crate::formats::common::variable::{Attribute, Attributes, Dimension, Variable};
use crate::formats::{Endian, Input, hdf5};
use crate::volume::DataType;
use crate::{Error, Result};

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

pub(super) fn variables(input: &Input, format: NcFormat) -> Result<Vec<Variable>> {
    let bytes = input.bytes()?;
    let file = ClassicFile::from_storage(hdf5::storage(bytes.clone())?, format).map_err(explain)?;
    let stored = &file.root_group().variables;
    let stride = data::compute_record_stride(stored).map_err(explain)?;
    Ok(stored.iter().map(|stored| variable(stored, &bytes, stride)).collect())
}

fn explain(fault: netcdf_reader::Error) -> Error {
    use netcdf_reader::Error::*;
    match fault {
        Io(error) => error.into(),
        Hdf5(fault) => hdf5::explain(fault),
        UnexpectedEof { offset, needed, available } => {
            Error::Truncated { needed: offset.saturating_add(needed), found: offset.saturating_add(available) }
        }
        InvalidData(cause) if cause.contains("but the file has only") => {
            Error::damaged(format!("the data is cut short: the {cause}"))
        }
        UnsupportedFeature(_) => Error::unsupported("a file split by PnetCDF subfiling", "Write it as one file"),
        fault => Error::damaged(fault),
    }
}

fn variable(stored: &NcVariable, bytes: &Arc<dyn Bytes>, stride: u64) -> Variable {
    let dimension = |own: &netcdf_reader::NcDimension| {
        let name = Some(own.name.clone());
        Dimension { coordinates: name.clone(), name, ..Dimension::unnamed(own.size) }
    };
    let dimensions = stored.dimensions.iter().map(dimension).collect();
    let attributes = Attributes(stored.attributes.iter().filter_map(attribute).collect());
    let mut variable = Variable::new(stored.name.clone(), dimensions, attributes, "text");
    if let Some((dtype, ..)) = TYPES.into_iter().find(|(_, known, _)| *known == stored.dtype) {
        let (file, start) = (bytes.clone(), stored.data_offset);
        let (bytes, offset): (Arc<dyn Bytes>, _) = match stored.record_size {
            record @ 1.. if stored.is_record_var => (Arc::new(Records { file, start, record, stride }), 0),
            _ => (file, start),
        };
        variable.set_values(dtype, move |header, layout| {
            ArraySource::dense(header, layout, bytes.clone(), offset, Endian::Big)
        });
    }
    variable
}

fn attribute(stored: &NcAttribute) -> Option<(String, Attribute)> {
    let value = match &stored.value {
        NcAttrValue::Chars(text) => Attribute::Texts(vec![text.clone()]),
        value => Attribute::Numbers(value.as_f64_vec()?),
    };
    Some((stored.name.clone(), value))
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

    fn require(&self, needed: u64) -> Result<()> {
        self.file.require(self.in_file(needed.saturating_sub(1)).saturating_add(1))
    }

    fn length(&self) -> Result<u64> {
        let rest = self.file.length()?.saturating_sub(self.start);
        Ok(rest / self.stride * self.record + (rest % self.stride).min(self.record))
    }
}
