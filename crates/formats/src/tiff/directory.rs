//! The chain of image file directories, and the fields in them.

use std::collections::HashSet;
use std::sync::Arc;

use crate::Input;
use crate::bytes::{Bytes, Endian, require_length};
use crate::encoding::decode;
use crate::error::{Error, Result};

pub mod tag {
    pub const SUBFILE_TYPE: u16 = 254;
    pub const OLD_SUBFILE_TYPE: u16 = 255;
    pub const WIDTH: u16 = 256;
    pub const HEIGHT: u16 = 257;
    pub const BITS: u16 = 258;
    pub const COMPRESSION: u16 = 259;
    pub const PHOTOMETRIC: u16 = 262;
    pub const FILL_ORDER: u16 = 266;
    pub const DESCRIPTION: u16 = 270;
    pub const STRIP_OFFSETS: u16 = 273;
    pub const SAMPLES: u16 = 277;
    pub const ROWS_PER_STRIP: u16 = 278;
    pub const STRIP_LENGTHS: u16 = 279;
    pub const X_RESOLUTION: u16 = 282;
    pub const Y_RESOLUTION: u16 = 283;
    pub const PLANAR: u16 = 284;
    pub const RESOLUTION_UNIT: u16 = 296;
    pub const PREDICTOR: u16 = 317;
    pub const TILE_WIDTH: u16 = 322;
    pub const TILE_HEIGHT: u16 = 323;
    pub const TILE_OFFSETS: u16 = 324;
    pub const TILE_LENGTHS: u16 = 325;
    pub const SAMPLE_FORMAT: u16 = 339;
    pub const JPEG_TABLES: u16 = 347;
    pub const CHROMA_SUBSAMPLING: u16 = 530;
    pub const DEPTH: u16 = 32997;
    pub const GEO_PIXEL_SCALE: u16 = 33550;
    pub const STK_PLANES: u16 = 33629;
    pub const GEO_TRANSFORMATION: u16 = 34264;
    pub const LSM_INFO: u16 = 34412;
    pub const GDAL_NO_DATA: u16 = 42113;
    pub const IMAGEJ_LENGTHS: u16 = 50838;
    pub const IMAGEJ_RECORDS: u16 = 50839;
}

const BYTE: u16 = 1;
const ASCII: u16 = 2;
const SHORT: u16 = 3;
const LONG: u16 = 4;
const RATIONAL: u16 = 5;
const LONG8: u16 = 16;

fn width_of(kind: u16) -> usize {
    match kind {
        SHORT | 8 => 2,
        LONG | 9 | 11 | 13 => 4,
        RATIONAL | 10 | 12 | LONG8..=18 => 8,
        _ => 1,
    }
}

#[derive(Clone, Copy)]
pub struct Flavour {
    pub endian: Endian,
    pub is_big_tiff: bool,
}

impl Flavour {
    pub fn of(head: &[u8]) -> Option<Self> {
        let (endian, is_big_tiff) = match head.first_chunk()? {
            b"II*\0" => (Endian::Little, false),
            b"MM\0*" => (Endian::Big, false),
            b"II+\0" => (Endian::Little, true),
            b"MM\0+" => (Endian::Big, true),
            _ => return None,
        };
        Some(Self { endian, is_big_tiff })
    }

    /// The bytes in an offset. The file's header is twice as long.
    fn word(self) -> usize {
        if self.is_big_tiff { 8 } else { 4 }
    }

    /// The bytes in a directory's count of entries.
    fn count_bytes(self) -> usize {
        if self.is_big_tiff { 8 } else { 2 }
    }

    fn entry_bytes(self) -> usize {
        4 + 2 * self.word()
    }

    fn number(self, bytes: &[u8]) -> u64 {
        let append = |sum: u64, byte: &u8| sum << 8 | u64::from(*byte);
        match self.endian {
            Endian::Big => bytes.iter().fold(0, append),
            Endian::Little => bytes.iter().rev().fold(0, append),
        }
    }
}

pub struct TiffFile {
    pub bytes: Arc<dyn Bytes>,
    pub length: u64,
    pub flavour: Flavour,
    /// The entries of each directory in the main chain. Sub-directories hold only pyramids and thumbnails.
    tables: Vec<Vec<u8>>,
}

impl TiffFile {
    pub fn open(input: &Input) -> Result<Self> {
        let flavour = Flavour::of(&input.head).ok_or_else(|| Error::damaged("it has no TIFF signature"))?;
        let bytes = input.bytes()?;
        let mut file = Self { length: bytes.length()?, bytes, flavour, tables: Vec::new() };
        let (word, count_bytes) = (flavour.word() as u64, flavour.count_bytes() as u64);
        let mut next = flavour.number(&file.read(word, word)?);
        let (mut seen, mut table_bytes) = (HashSet::new(), 0);
        while next != 0 {
            if !seen.insert(next) {
                return Err(Error::damaged("its pages form a loop"));
            }
            let count = flavour.number(&file.read(next, count_bytes)?);
            if count > 4096 {
                return Err(Error::damaged(format!("page {} claims {count} tags", file.tables.len())));
            }
            let mut table = file.read(next + count_bytes, count * flavour.entry_bytes() as u64 + word)?;
            // Pages that overlap could make a small file fill the memory.
            table_bytes += table.len() as u64;
            if table_bytes > file.length {
                return Err(Error::damaged("its pages overlap"));
            }
            next = flavour.number(&table.split_off(table.len() - flavour.word()));
            if count > 0 {
                file.tables.push(table);
            }
        }
        Ok(file)
    }

    pub fn require(&self, offset: u64, length: u64) -> Result<()> {
        require_length(offset.saturating_add(length), self.length)
    }

    fn read(&self, offset: u64, length: u64) -> Result<Vec<u8>> {
        self.require(offset, length)?;
        let mut bytes = vec![0; length as usize];
        self.bytes.read_at(offset, &mut bytes)?;
        Ok(bytes)
    }

    pub fn directories(&self) -> impl ExactSizeIterator<Item = Directory<'_>> {
        self.tables.iter().map(|table| Directory { file: self, table })
    }

    pub fn directory(&self, index: usize) -> Result<Directory<'_>> {
        let table = self.tables.get(index).ok_or_else(|| Error::damaged(format!("page {index} is missing")))?;
        Ok(Directory { file: self, table })
    }
}

#[derive(Clone, Copy)]
pub struct Directory<'a> {
    pub file: &'a TiffFile,
    table: &'a [u8],
}

impl Directory<'_> {
    /// A field's type, its count, and its value or the offset of that.
    fn entry(&self, tag: u16) -> Option<(u16, u64, &[u8])> {
        let flavour = self.file.flavour;
        let entry =
            self.table.chunks_exact(flavour.entry_bytes()).find(|e| flavour.number(&e[..2]) == u64::from(tag))?;
        let (count, value) = entry[4..].split_at(flavour.word());
        Some((flavour.number(&entry[2..4]) as u16, flavour.number(count), value))
    }

    pub fn count(&self, tag: u16) -> Option<u64> {
        self.entry(tag).map(|(_, count, _)| count)
    }

    /// A field's bytes, which are none if it is absent.
    pub fn bytes(&self, tag: u16) -> Result<Vec<u8>> {
        let Some((kind, count, value)) = self.entry(tag) else { return Ok(Vec::new()) };
        match count.saturating_mul(width_of(kind) as u64) {
            length if length <= value.len() as u64 => Ok(value[..length as usize].to_vec()),
            length => self.file.read(self.file.flavour.number(value), length),
        }
    }

    pub fn integers(&self, tag: u16) -> Result<Vec<u64>> {
        let width = self.entry(tag).map_or(1, |(kind, ..)| width_of(kind));
        Ok(self.bytes(tag)?.chunks_exact(width).map(|value| self.file.flavour.number(value)).collect())
    }

    pub fn integer(&self, tag: u16) -> Result<Option<u64>> {
        Ok(self.integers(tag)?.first().copied())
    }

    pub fn text(&self, tag: u16) -> Result<String> {
        let bytes = self.bytes(tag)?;
        let bytes = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
        Ok(decode(bytes).trim().to_owned())
    }

    /// The size of a pixel, from a resolution field.
    pub fn pixel_size(&self, tag: u16) -> Result<Option<f64>> {
        let (Some((RATIONAL, 1, _)), bytes) = (self.entry(tag), self.bytes(tag)?) else { return Ok(None) };
        let [pixels, length] = [&bytes[..4], &bytes[4..]].map(|part| self.file.flavour.number(part) as f64);
        Ok(Some(length / pixels).filter(|size| size.is_normal()))
    }

    /// Whether it is a thumbnail, a level of a pyramid or a transparency mask.
    pub fn is_auxiliary(&self) -> Result<bool> {
        Ok(self.integer(tag::SUBFILE_TYPE)?.unwrap_or(0) & 0b101 != 0
            || self.integer(tag::OLD_SUBFILE_TYPE)? == Some(2))
    }
}

/// A field to be written, little-endian.
#[derive(Clone)]
pub struct Field {
    tag: u16,
    kind: u16,
    bytes: Vec<u8>,
}

impl Field {
    pub fn shorts(tag: u16, values: &[u16]) -> Self {
        Self { tag, kind: SHORT, bytes: values.iter().flat_map(|value| value.to_le_bytes()).collect() }
    }

    pub fn long(tag: u16, value: u64) -> Self {
        match u32::try_from(value) {
            Ok(value) => Self { tag, kind: LONG, bytes: value.to_le_bytes().into() },
            Err(_) => Self { tag, kind: LONG8, bytes: value.to_le_bytes().into() },
        }
    }

    pub fn longs(tag: u16, values: &[u32]) -> Self {
        Self { tag, kind: LONG, bytes: values.iter().flat_map(|value| value.to_le_bytes()).collect() }
    }

    pub fn bytes(tag: u16, bytes: Vec<u8>) -> Self {
        Self { tag, kind: BYTE, bytes }
    }

    pub fn rational(tag: u16, parts: [u32; 2]) -> Self {
        Self { tag, kind: RATIONAL, bytes: parts.map(u32::to_le_bytes).concat() }
    }

    pub fn text(tag: u16, text: &str) -> Self {
        Self { tag, kind: ASCII, bytes: [text.as_bytes(), &[0]].concat() }
    }
}

/// The start of a little-endian file whose first directory follows at once.
pub fn encode_signature(is_big_tiff: bool) -> &'static [u8] {
    if is_big_tiff { b"II+\0\x08\0\0\0\x10\0\0\0\0\0\0\0" } else { b"II*\0\x08\0\0\0" }
}

/// A directory that will lie at `offset`, and after it the values that do not fit in it. `next` is given the length
/// of all that, and returns the offset of the next directory.
pub fn encode_directory(
    mut fields: Vec<Field>,
    is_big_tiff: bool,
    offset: u64,
    next: impl FnOnce(u64) -> u64,
) -> Vec<u8> {
    let flavour = Flavour { endian: Endian::Little, is_big_tiff };
    let word = flavour.word();
    fields.sort_by_key(|field| field.tag);
    let table_bytes = flavour.count_bytes() + fields.len() * flavour.entry_bytes() + word;
    let mut table = (fields.len() as u64).to_le_bytes()[..flavour.count_bytes()].to_vec();
    let mut values = Vec::new();
    for Field { tag, kind, mut bytes } in fields {
        table.extend([tag, kind].map(u16::to_le_bytes).as_flattened());
        table.extend(&((bytes.len() / width_of(kind)) as u64).to_le_bytes()[..word]);
        if bytes.len() > word {
            let place = offset + (table_bytes + values.len()) as u64;
            values.append(&mut bytes);
            values.resize(values.len().next_multiple_of(2), 0);
            bytes.extend(place.to_le_bytes());
        }
        bytes.resize(word, 0);
        table.extend(bytes);
    }
    table.extend(&next((table_bytes + values.len()) as u64).to_le_bytes()[..word]);
    [table, values].concat()
}
