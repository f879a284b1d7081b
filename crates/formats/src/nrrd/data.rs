//! Finds and decodes a NRRD's values.

use std::io::{self, BufRead, Read};
use std::path::PathBuf;

use super::fields::Fields;
use crate::common::data_files::{self, Data, Position};
use crate::error::{Error, Result};
use crate::number::parse_integer;
use crate::volume::{DataType, Header};
use crate::{Endian, Input};

/// No bzip2 stream grows by more than this.
const BZIP2_RATIO: u64 = 46_000_000;

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Raw,
    Text,
    Hex,
    Gzip,
    Bzip2,
}

/// How each file holds its values.
#[derive(Clone, Copy)]
struct Packing {
    encoding: Encoding,
    dtype: DataType,
    line_skip: u64,
    /// `None` if the values are at the end.
    byte_skip: Option<u64>,
}

impl Packing {
    fn of(fields: &Fields, dtype: DataType) -> Result<Self> {
        let encoding = match &*fields.require("encoding")?.to_lowercase() {
            "raw" => Encoding::Raw,
            "txt" | "text" | "ascii" => Encoding::Text,
            "hex" => Encoding::Hex,
            "gz" | "gzip" => Encoding::Gzip,
            "bz2" | "bzip2" => Encoding::Bzip2,
            other => return Err(Error::unsupported(format!("the NRRD encoding {other:?}"), "Save it as raw or gzip")),
        };
        let byte_skip = match fields.integer::<i64>("byte skip")?.unwrap_or(0) {
            -1 if !matches!(encoding, Encoding::Text | Encoding::Hex) => None,
            skip => Some(u64::try_from(skip).map_err(|_| fields.malformed("byte skip"))?),
        };
        Ok(Self { encoding, dtype, line_skip: fields.integer("line skip")?.unwrap_or(0), byte_skip })
    }

    /// Lines are skipped in the file, and bytes in what it decompresses to.
    fn unpack(self, mut place: Position, length: u64) -> Result<Data> {
        let mut reader = place.reader()?;
        for _ in 0..self.line_skip {
            match reader.skip_until(b'\n')? {
                0 => return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into()),
                skipped => place.offset += skipped as u64,
            }
        }
        let skip = self.byte_skip.unwrap_or(0);
        let skipped = Position { offset: place.offset.saturating_add(skip), ..place.clone() };
        let data = match self.encoding {
            Encoding::Text => return skipped.parsed(self.dtype, length),
            Encoding::Hex => return skipped.decoded(1, |reader| Box::new(Hex(reader))),
            Encoding::Raw => place.plain()?,
            Encoding::Gzip => place.gunzipped()?,
            Encoding::Bzip2 => {
                place.decoded(BZIP2_RATIO, |reader| Box::new(bzip2::bufread::MultiBzDecoder::new(reader)))?
            }
        };
        let data = Data { offset: data.offset.saturating_add(skip), ..data };
        if self.byte_skip.is_some() { Ok(data) } else { data.last(length) }
    }
}

/// Pairs of hexadecimal digits, with any whitespace among them.
struct Hex<R>(R);

impl<R: BufRead> Read for Hex<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let letters = self.0.by_ref().bytes().filter(|letter| !letter.as_ref().is_ok_and(u8::is_ascii_whitespace));
        let mut digits = letters.map(|letter| {
            let invalid = || io::Error::new(io::ErrorKind::InvalidData, "the data is not all hexadecimal digits");
            char::from(letter?).to_digit(16).ok_or_else(invalid)
        });
        for (count, byte) in out.iter_mut().enumerate() {
            let (Some(high), Some(low)) = (digits.next(), digits.next()) else { return Ok(count) };
            *byte = (high? << 4 | low?) as u8;
        }
        Ok(out.len())
    }
}

/// The files that a header names, and how many of the fastest axes each holds, if the header says.
fn files(input: &Input, fields: &Fields) -> Result<(Vec<PathBuf>, Option<usize>)> {
    let Some(value) = fields.get("data file") else { return Ok((Vec::new(), None)) };
    if fields.lists_files() {
        let paths = fields.listed_files.iter().map(|name| data_files::locate(&input.path, name, &[]));
        return Ok((paths.collect::<Result<_>>()?, value.split_whitespace().nth(1).and_then(parse_integer)));
    }
    match data_files::split_series(value).as_ref().map(|(pattern, numbers)| (pattern, &numbers[..])) {
        Some((pattern, &[first, last, step, ref rest @ ..])) => {
            let paths = data_files::locate_series(&input.path, pattern, [first, last, step], &[])?;
            Ok((paths, rest.first().map(|&axes| axes as usize)))
        }
        _ => Ok((vec![data_files::locate(&input.path, value, &[])?], None)),
    }
}

pub(crate) fn data_paths(input: &Input) -> Result<Vec<PathBuf>> {
    Ok(files(input, &Fields::read(input)?)?.0)
}

/// The byte order of the decoded values. `None` if it matters, and the header does not say.
pub(super) fn endian(fields: &Fields, dtype: DataType) -> Result<Option<Endian>> {
    if Packing::of(fields, dtype)?.encoding == Encoding::Text || dtype.bytes() == 1 {
        return Ok(Some(Endian::Little));
    }
    fields.get("endian").map(|name| name.parse().map_err(|_| fields.malformed("endian"))).transpose()
}

/// `shape` is slowest first.
pub(super) fn open(input: &Input, fields: &Fields, header: &Header, shape: &[usize]) -> Result<Data> {
    let packing = Packing::of(fields, header.dtype)?;
    if fields.get("data file").is_none() {
        return packing.unpack(Position::of(input, fields.length)?, header.total_bytes());
    }
    let (paths, axes_in_each) = files(input, fields)?;
    let fits = match shape.len().checked_sub(axes_in_each.unwrap_or(shape.len() - 1)) {
        Some(0) => shape[0].is_multiple_of(paths.len()),
        Some(outer) => shape[..outer].iter().product::<usize>() == paths.len(),
        None => false,
    };
    if !fits && paths.len() != 1 {
        return Err(data_files::wrong_count(paths.len()));
    }
    data_files::join(paths, header.total_bytes(), move |path, length| {
        let place = Position::open(path)?;
        packing.unpack(Position { is_gzip: place.is_gzip && packing.encoding != Encoding::Gzip, ..place }, length)
    })
}
