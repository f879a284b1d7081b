//! The legacy format: keywords in text, each array after its own line, as text or as big-endian binary.

use std::io::{BufReader, Read, Seek, SeekFrom};
use std::sync::Arc;

use super::{Field, Grid, IDENTITY, Values, cut_short, even_geometry, not_a_grid, size_of_array};
use crate::bytes::{Bytes, Window, require_length};
use crate::encoding::decode;
use crate::error::{Error, Result};
use crate::number::{parse_integer, parse_number};
use crate::text::{self, LineFeeds, Numbers};
use crate::volume::{Axis, DataType, Geometry, Size};
use crate::{Endian, Input};

pub(super) fn recognises(input: &Input) -> bool {
    let head = input.head_text();
    let letters = head.as_bytes().iter().filter(|byte| !byte.is_ascii_whitespace());
    letters.take(12).map(u8::to_ascii_lowercase).eq(*b"#vtkdatafile")
}

fn data_type(name: &str) -> Option<DataType> {
    use DataType::*;
    Some(match name {
        "unsigned_char" | "vtktypeuint8" => U8,
        "char" | "signed_char" | "vtktypeint8" => I8,
        "unsigned_short" | "vtktypeuint16" => U16,
        "short" | "vtktypeint16" => I16,
        "unsigned_int" | "vtktypeuint32" => U32,
        "int" | "vtkidtype" | "vtktypeint32" => I32,
        "unsigned_long" | "vtktypeuint64" => U64,
        "long" | "vtktypeint64" => I64,
        "float" | "vtktypefloat32" => F32,
        "double" | "vtktypefloat64" => F64,
        _ => return None,
    })
}

/// Spaces and other awkward bytes in a name are written as `%20` and so on.
fn unescape(name: &str) -> String {
    let mut parts = name.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        let escaped =
            part.split_at_checked(2).and_then(|(code, rest)| Some((u8::from_str_radix(code, 16).ok()?, rest)));
        let (byte, rest) = escaped.unwrap_or((b'%', part));
        bytes.push(byte);
        bytes.extend(rest.as_bytes());
    }
    decode(&bytes).into_owned()
}

/// An array that has been passed over. Its type and values, or the name of a type that is not a number.
type Found = Result<(DataType, Values), String>;

struct Parser {
    file: Arc<dyn Bytes>,
    reader: BufReader<LineFeeds<Window>>,
    is_binary: bool,
    /// Whether the arrays that come now are on cells, and how many tuples each has.
    section: Option<(bool, usize)>,
    fields: Vec<Field>,
}

pub(super) fn read(input: &Input) -> Result<Grid> {
    let file = input.bytes()?;
    let reader = LineFeeds::over(Window::over(&file, 0..file.length()?).into_inner(), &input.head);
    let mut parser = Parser { file, reader, is_binary: false, section: None, fields: Vec::new() };
    while parser.line()?.trim().is_empty() {}
    let _title = parser.line()?;
    let (mut points, mut origin, mut spacing, mut listed) = (None, None, None, Vec::new());
    let mut directions = IDENTITY;
    while let Some(keyword) = parser.next_word()? {
        match &*keyword.to_uppercase() {
            "ASCII" => parser.is_binary = false,
            // Keywords and values alternate here, so the two cannot be read apart.
            "BINARY" if text::has_bare_returns(&input.head) => {
                let feature = "a binary VTK file whose lines end in a bare carriage return";
                return Err(Error::unsupported(feature, "Copy the original again, in binary mode"));
            }
            "BINARY" => parser.is_binary = true,
            "DATASET" => match &*parser.word()?.to_uppercase() {
                "STRUCTURED_POINTS" | "RECTILINEAR_GRID" => {}
                other => return Err(not_a_grid(other)),
            },
            "DIMENSIONS" => points = Some((Size::new(parser.count()?, parser.count()?, parser.count()?), [0.0; 3])),
            "EXTENT" => {
                let [x, x_end, y, y_end, z, z_end] = parser.numbers()?;
                let size = [x_end - x, y_end - y, z_end - z].map(|cells| (cells + 1.0) as usize);
                points = Some((size.into(), [x, y, z]));
            }
            "ORIGIN" => origin = Some(parser.numbers()?),
            "SPACING" | "ASPECT_RATIO" => spacing = Some(parser.numbers()?),
            "DIRECTION" => directions = parser.numbers()?,
            "X_COORDINATES" => listed.push((Axis::X, parser.coordinates()?)),
            "Y_COORDINATES" => listed.push((Axis::Y, parser.coordinates()?)),
            "Z_COORDINATES" => listed.push((Axis::Z, parser.coordinates()?)),
            section @ ("POINT_DATA" | "CELL_DATA") => {
                let (on_cells, count) = (section == "CELL_DATA", parser.count()?);
                let (size, _) = points.ok_or_else(|| Error::damaged(format!("{section} comes before DIMENSIONS")))?;
                if count != size_of_array(size, on_cells).count() {
                    return Err(Error::damaged(format!("{section} {count} does not fit DIMENSIONS of {size}")));
                }
                parser.section = Some((on_cells, count));
            }
            "FIELD" => parser.field_arrays()?,
            attribute => parser.attribute(attribute)?,
        }
    }
    let (points, first) = points.filter(|_| !parser.fields.is_empty()).ok_or_else(|| cut_short("before any values"))?;
    let mut geometry = Geometry::default();
    if origin.is_some() || spacing.is_some() {
        geometry = even_geometry(origin.unwrap_or_default(), spacing.unwrap_or([1.0; 3]), directions);
        geometry.origin = Some(geometry.world_at(first.into()));
    }
    for (axis, values) in listed {
        if values.len() != points[axis] {
            return Err(Error::damaged(format!(
                "{} coordinates are listed for the {} points along {axis}",
                values.len(),
                points[axis]
            )));
        }
        geometry.set_coordinates(axis, values);
    }
    Ok(Grid { points, geometry, fields: parser.fields, companions: Vec::new() })
}

impl Parser {
    fn line(&mut self) -> Result<String> {
        text::read_line(&mut self.reader, &mut 0)?.ok_or_else(|| cut_short("in a header"))
    }

    fn next_word(&mut self) -> Result<Option<String>> {
        Ok(Numbers::new(&mut self.reader).word()?.map(str::to_owned))
    }

    fn word(&mut self) -> Result<String> {
        self.next_word()?.ok_or_else(|| cut_short("in a header"))
    }

    fn count(&mut self) -> Result<usize> {
        count(&self.word()?)
    }

    fn numbers<const N: usize>(&mut self) -> Result<[f64; N]> {
        let mut numbers = [0.0; N];
        for number in &mut numbers {
            let word = self.word()?;
            *number = parse_number(&word).ok_or_else(|| Error::damaged(format!("{word:?} is not a number")))?;
        }
        Ok(numbers)
    }

    /// Takes the next line if it begins with `keyword`. What is there may also be binary values.
    fn take_line(&mut self, keyword: &str) -> Result<bool> {
        let start = self.reader.stream_position()?;
        let is_there = self.next_word().ok().flatten().is_some_and(|word| word.eq_ignore_ascii_case(keyword));
        if is_there {
            self.line()?;
        } else {
            self.reader.seek(SeekFrom::Start(start))?;
        }
        Ok(is_there)
    }

    /// The type that ends an array's line. Binary values begin right after that line.
    fn kind(&mut self) -> Result<String> {
        let kind = self.word()?.to_lowercase();
        if self.is_binary || kind.ends_with("string") {
            self.line()?;
        }
        Ok(kind)
    }

    fn coordinates(&mut self) -> Result<Vec<f64>> {
        let (count, kind) = (self.count()?, self.kind()?);
        let found = self.array(&kind, count, 1)?;
        let (dtype, values) = found.map_err(|kind| Error::damaged(format!("coordinates have the type {kind}")))?;
        values.to_numbers(dtype, count)
    }

    fn field_arrays(&mut self) -> Result<()> {
        let _name = self.word()?;
        for _ in 0..self.count()? {
            let name = self.word()?;
            if name != "NULL_ARRAY" {
                let (channels, tuples, kind) = (self.count()?, self.count()?, self.kind()?);
                let found = self.array(&kind, tuples, channels)?;
                self.add(&name, tuples, channels, found);
            }
        }
        Ok(())
    }

    fn attribute(&mut self, keyword: &str) -> Result<()> {
        let unexpected = || Error::damaged(format!("{:?} stands where a keyword should", format!("{keyword:.40}")));
        let channels = match keyword {
            "GLOBAL_IDS" | "PEDIGREE_IDS" | "EDGE_FLAGS" => Some(1),
            "VECTORS" | "NORMALS" => Some(3),
            "TENSORS6" => Some(6),
            "TENSORS" => Some(9),
            "SCALARS" | "COLOR_SCALARS" | "LOOKUP_TABLE" | "TEXTURE_COORDINATES" => None,
            _ => return Err(unexpected()),
        };
        let (_, tuples) = self.section.ok_or_else(unexpected)?;
        let name = self.word()?;
        let (channels, kind) = match (keyword, channels) {
            (_, Some(channels)) => (channels, self.kind()?),
            ("TEXTURE_COORDINATES", _) => (self.count()?, self.kind()?),
            ("SCALARS", _) => {
                let (kind, rest) = (self.word()?.to_lowercase(), self.line()?);
                let mut words = rest.split_whitespace().take_while(|word| !word.starts_with('#'));
                let channels = words.next().filter(|word| !word.eq_ignore_ascii_case("LOOKUP_TABLE"));
                self.take_line("LOOKUP_TABLE")?;
                (channels.map_or(Ok(1), count)?, kind)
            }
            _ => return self.colours(&name, keyword == "LOOKUP_TABLE", tuples),
        };
        let found = self.array(&kind, tuples, channels)?;
        self.add(&name, tuples, channels, found);
        Ok(())
    }

    /// Colours are bytes, which a text file gives as fractions of 255.
    fn colours(&mut self, name: &str, is_table: bool, tuples: usize) -> Result<()> {
        let number = count(&self.kind()?)?;
        let (tuples, channels) = if is_table { (number, 4) } else { (tuples, number) };
        let mut found = self.array(if self.is_binary { "unsigned_char" } else { "float" }, tuples, channels)?;
        if let Ok((dtype @ DataType::F32, values)) = &mut found {
            (*dtype, values.bytes) = (DataType::U8, Arc::new(Fractions(values.bytes.clone())));
        }
        if !is_table {
            self.add(name, tuples, channels, found);
        }
        Ok(())
    }

    fn add(&mut self, name: &str, tuples: usize, channels: usize, found: Found) {
        let Some((on_cells, _)) = self.section.filter(|&(_, count)| count == tuples) else { return };
        let dtype = found.as_ref().map(|&(dtype, _)| dtype).map_err(String::clone);
        let open =
            Box::new(|header, notes: &mut Vec<String>| found.map_err(Error::damaged)?.1.into_source(header, notes));
        self.fields.push(Field { name: unescape(name), on_cells, channels, components: Vec::new(), dtype, open });
    }

    /// Passes over an array's values, and any description that follows them.
    fn array(&mut self, kind: &str, tuples: usize, channels: usize) -> Result<Found> {
        let (start, count) = (self.reader.stream_position()?, (tuples as u64).saturating_mul(channels as u64));
        let dtype = data_type(kind);
        match (dtype, kind) {
            (None, "string" | "utf8_string") => (0..count).try_for_each(|_| self.skip_string())?,
            (None, "bit") if self.is_binary => self.skip(count.div_ceil(8))?,
            (Some(dtype), _) if self.is_binary => self.skip(count.saturating_mul(dtype.bytes() as u64))?,
            (Some(_), _) | (None, "bit") => self.skip_words(count)?,
            (None, _) => {
                return Err(Error::unsupported(format!("an array of type {kind}"), "Save the file without it"));
            }
        }
        let end = self.reader.stream_position()?;
        if self.take_line("METADATA")? {
            while let Some(line) = text::read_line(&mut self.reader, &mut 0)?.filter(|line| !line.trim().is_empty()) {
                // A component with no name has a blank line, which does not end the description.
                if line.trim().eq_ignore_ascii_case("COMPONENT_NAMES") {
                    (0..channels).try_for_each(|_| self.line().map(drop))?;
                }
            }
        }
        Ok(match dtype {
            Some(dtype) if self.is_binary => {
                Ok((dtype, Values { bytes: self.file.clone(), offset: start, endian: Endian::Big }))
            }
            Some(dtype) => Ok((dtype, Values::from_text(&self.file, start..end, dtype, count)?)),
            None => Err(kind.to_owned()),
        })
    }

    fn skip(&mut self, bytes: u64) -> Result<()> {
        let end = self.reader.stream_position()?.saturating_add(bytes);
        require_length(end, self.file.length()?)?;
        self.reader.seek(SeekFrom::Start(end))?;
        Ok(())
    }

    fn skip_words(&mut self, count: u64) -> Result<()> {
        let mut numbers = Numbers::new(&mut self.reader);
        for done in 0..count {
            numbers.word()?.ok_or_else(|| cut_short(&format!("after {done} of {count} numbers")))?;
        }
        Ok(())
    }

    /// A binary string follows its length, whose top two bits say whether it takes 8, 4, 2 or 1 bytes.
    fn skip_string(&mut self) -> Result<()> {
        if !self.is_binary {
            return self.line().map(drop);
        }
        let mut bytes = [0; 8];
        self.reader.read_exact(&mut bytes[..1])?;
        let width = 8 >> (bytes[0] >> 6);
        bytes[0] &= 0x3F;
        self.reader.read_exact(&mut bytes[1..width])?;
        self.skip(u64::from_be_bytes(bytes) >> (64 - 8 * width))
    }
}

fn count(word: &str) -> Result<usize> {
    parse_integer(word).ok_or_else(|| Error::damaged(format!("{word:?} is not a count")))
}

/// Little-endian f32 values from 0 to 1, as bytes from 0 to 255.
struct Fractions(Arc<dyn Bytes>);

impl Bytes for Fractions {
    fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        let mut floats = [[0; 4]; 4096];
        for (out, offset) in out.chunks_mut(floats.len()).zip((offset..).step_by(floats.len())) {
            self.0.read_at(offset * 4, floats[..out.len()].as_flattened_mut())?;
            out.iter_mut()
                .zip(floats)
                .for_each(|(out, float)| *out = (f32::from_le_bytes(float) * 255.0).round() as u8);
        }
        Ok(())
    }

    fn require(&self, needed: u64) -> Result<()> {
        self.0.require(needed.saturating_mul(4))
    }

    fn length(&self) -> Result<u64> {
        Ok(self.0.length()? / 4)
    }

    fn verify(&self) -> Result<()> {
        self.0.verify()
    }

    fn review(&self) -> Vec<String> {
        let mut floats = Window::over(&self.0, 0..self.0.length().unwrap_or(0));
        let values = std::iter::from_fn(|| {
            let mut float = [0; 4];
            floats.read_exact(&mut float).ok().map(|()| f32::from_le_bytes(float))
        });
        let mut outside = values.filter(|value| !(0.0..=255.0).contains(&(value * 255.0).round()));
        let first = outside.next();
        Vec::from_iter(
            first.map(|first| format!("colours outside 0 to 1 are clamped: {}, such as {first}", 1 + outside.count())),
        )
    }
}
