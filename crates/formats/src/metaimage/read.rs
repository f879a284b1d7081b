//! Reads MetaImage.

use std::path::PathBuf;

use super::TYPES;
use super::fields::{DATA_FILE, Fields};
use crate::array::Layout;
use crate::bytes::DEFLATE_RATIO;
use crate::common::data_files::{self, Data, Position};
use crate::common::keys;
use crate::common::times::set_time_line;
use crate::error::{Error, Result};
use crate::number::{parse_integer, parse_number};
use crate::volume::{Axis, DataType, Geometry, Header, PerAxis, Size, Space, World, millimetres_per};
use crate::{Endian, Hints, Input, Opened};

pub(super) fn open(input: &Input, _: &Hints) -> Result<Opened> {
    let fields = Fields::read(input)?;
    let lengths = lengths(&fields)?;
    let header = describe(&fields, &lengths)?;
    let packing = Packing::of(&fields, header.dtype)?;
    let data = match files(input, &fields, &lengths)? {
        None => packing.unpack(Position::of(input, fields.length)?, header.total_bytes())?,
        Some(paths) => data_files::join(paths, header.total_bytes(), move |path, length| {
            let place = Position::open(path)?;
            packing.unpack(Position { is_gzip: place.is_gzip && !packing.is_compressed, ..place }, length)
        })?,
    };
    let is_big = fields.flag(&["BinaryDataByteOrderMSB", "ElementByteOrderMSB"])? == Some(true);
    let endian = if is_big && packing.text_type.is_none() { Endian::Big } else { Endian::Little };
    let layout = Layout::interleaved(&header);
    data.open(header, layout, endian, Vec::new())
}

pub(crate) fn data_paths(input: &Input) -> Result<Vec<PathBuf>> {
    let fields = Fields::read(input)?;
    Ok(files(input, &fields, &lengths(&fields)?)?.unwrap_or_default())
}

fn count(word: &str) -> Option<usize> {
    parse_integer(word).filter(|&count| count > 0)
}

/// Fastest first.
fn lengths(fields: &Fields) -> Result<Vec<usize>> {
    fields.require("DimSize")?;
    let given = fields.words("DimSize").count();
    let rank = fields.one(&["NDims"], count)?.unwrap_or(given);
    let lengths = fields.list(&["DimSize"], rank, count)?.unwrap_or_default();
    // An image may list a depth of 1, but any other would be lost.
    if !(1..=10).contains(&rank) || fields.words("DimSize").skip(rank).any(|word| count(word) > Some(1)) {
        return Err(fields.malformed("DimSize"));
    }
    if lengths.iter().skip(4).any(|&length| length > 1) {
        return Err(Error::unsupported(format!("a MetaImage of {rank} dimensions"), "Save at most 4 dimensions"));
    }
    Ok(lengths)
}

fn describe(fields: &Fields, lengths: &[usize]) -> Result<Header> {
    fields.require("ElementType")?;
    let name = fields.words("ElementType").next().unwrap_or_default().to_uppercase();
    let &(_, dtype) = TYPES.iter().find(|(known, _)| *known == name.trim_end_matches("_ARRAY")).ok_or_else(|| {
        Error::unsupported(format!("the MetaImage type {name:?}"), "Save it with an integer or floating-point type")
    })?;
    let length = |i: usize| lengths.get(i).copied().unwrap_or(1);
    let mut header = Header::new(Size::from_fn(|axis| length(axis as usize)), dtype);
    header.frames = length(3);
    header.channels = fields.one(&["ElementNumberOfChannels"], count)?.unwrap_or(1);
    let slope = fields.one(&["ElementToIntensityFunctionSlope"], parse_number)?;
    header.scale = slope.filter(|&slope| slope != 0.0).unwrap_or(1.0);
    header.offset = fields.one(&["ElementToIntensityFunctionOffset"], parse_number)?.unwrap_or(0.0);
    header.check_read()?;

    // The format gives each of these a default, and its world is always DICOM's.
    let rank = lengths.len();
    let spacing = fields.list(&["ElementSpacing", "ElementSize"], rank, parse_number)?.unwrap_or(vec![1.0; rank]);
    let origin = fields.list(&["Origin", "Offset", "Position"], rank, parse_number)?.unwrap_or(vec![0.0; rank]);
    let matrix = fields.list(&["TransformMatrix", "Rotation", "Orientation"], rank * rank, parse_number)?;
    let direction = |axis: usize, part: usize| match &matrix {
        Some(matrix) if axis < rank && part < rank => matrix[axis * rank + part],
        _ => f64::from(axis == part),
    };
    let steps = PerAxis::from_fn(|axis| {
        World::from_fn(|part| direction(axis as usize, part as usize) * spacing.get(axis as usize).unwrap_or(&0.0))
    });
    let first = World::from_fn(|axis| origin.get(axis as usize).copied().unwrap_or(0.0));
    header.geometry = Geometry::from_steps(Some(first), steps, Some(Space::Lps));
    // Directions are often printed with few digits, which should not show in the spacing.
    for (axis, &stated) in Axis::ALL.into_iter().zip(&spacing) {
        let found = header.geometry.axes[axis].spacing.as_mut();
        if let Some(found) = found.filter(|found| (**found / stated.abs() - 1.0).abs() < 1e-3) {
            *found = stated.abs();
        }
    }
    header
        .geometry
        .set_unit(fields.get("DistanceUnits").filter(|unit| millimetres_per(unit).is_some()).unwrap_or("mm"));
    header.metadata.has_vectors = header.could_hold_vectors();
    keys::read(fields.pairs.clone(), &mut header);
    set_time_line(&mut header, origin.get(3).copied(), spacing.get(3).map(|step| step * direction(3, 3)));
    Ok(header)
}

/// MetaIO, the reference reader, also looks for a data file that has been compressed since.
const ENDINGS: &[&str] = &[".gz"];

/// `None` if the values follow the header.
fn files(input: &Input, fields: &Fields, lengths: &[usize]) -> Result<Option<Vec<PathBuf>>> {
    let value = fields.require(DATA_FILE)?;
    let slices = |axes: usize| lengths.iter().skip(axes).copied().fold(1, usize::saturating_mul);
    let mut needed = slices(lengths.len() - 1);
    let paths = if value.eq_ignore_ascii_case("LOCAL") {
        return Ok(None);
    } else if let Some(names) = &fields.listed_files {
        let axes = fields.words(DATA_FILE).nth(1).and_then(|word| count(word.trim_end_matches(['D', 'd'])));
        needed = axes.filter(|&axes| axes <= lengths.len()).map_or(needed, slices);
        names.iter().map(|name| data_files::locate(&input.path, name, ENDINGS)).collect::<Result<_>>()?
    } else {
        match (data_files::locate(&input.path, value, ENDINGS), data_files::split_series(value)) {
            (Err(_), Some((pattern, numbers))) => {
                let depth = i64::try_from(needed).unwrap_or(i64::MAX);
                let first = numbers.first().copied().unwrap_or(1);
                let last = numbers.get(1).copied().unwrap_or(first.saturating_add(depth - 1));
                data_files::locate_series(
                    &input.path,
                    pattern,
                    [first, last, numbers.get(2).copied().unwrap_or(1)],
                    ENDINGS,
                )?
            }
            (path, _) => return Ok(Some(vec![path?])),
        }
    };
    if paths.len() == needed { Ok(Some(paths)) } else { Err(data_files::wrong_count(paths.len())) }
}

/// How each file holds its values.
#[derive(Clone, Copy)]
struct Packing {
    /// The type of the values, if they are written as text.
    text_type: Option<DataType>,
    is_compressed: bool,
    compressed_length: Option<u64>,
    /// Where they start in the file, or `None` if they are at its end.
    start: Option<u64>,
}

impl Packing {
    fn of(fields: &Fields, dtype: DataType) -> Result<Self> {
        let start = fields.one(&["HeaderSize"], |word| parse_integer::<i64>(word).filter(|&size| size >= -1))?;
        Ok(Self {
            text_type: (fields.flag(&["BinaryData"])? == Some(false)).then_some(dtype),
            is_compressed: fields.flag(&["CompressedData"])? == Some(true),
            compressed_length: fields.one(&["CompressedDataSize"], parse_integer)?,
            start: start.unwrap_or(0).try_into().ok(),
        })
    }

    fn unpack(self, mut place: Position, length: u64) -> Result<Data> {
        place.offset = match (self.start, self.compressed_length) {
            (Some(start), _) => start.max(place.offset),
            (None, Some(compressed)) if self.is_compressed => place.plain()?.last(compressed)?.offset,
            (None, _) if self.is_compressed || self.text_type.is_some() => place.offset,
            (None, _) => return place.plain()?.last(length),
        };
        match self.text_type {
            Some(dtype) if !self.is_compressed => place.parsed(dtype, length),
            Some(_) => Err(Error::unsupported("compressed text in a MetaImage", "Save it with BinaryData = True")),
            None if !self.is_compressed => place.plain(),
            None if place.starts_with_gzip()? => place.gunzipped(),
            None => place.decoded(DEFLATE_RATIO, |reader| Box::new(flate2::bufread::ZlibDecoder::new(reader))),
        }
    }
}
