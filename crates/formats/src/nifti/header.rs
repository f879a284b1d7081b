//! The fields of NIfTI-1, NIfTI-2 and Analyze 7.5 headers. They differ in where the fields lie, and in their widths.

use crate::Endian;
use crate::common::fields::Fields;
use crate::volume::DataType::{self, *};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Version {
    Analyze,
    One,
    Two,
}

/// The offset and type of a field, in NIfTI-1 and then in NIfTI-2.
#[derive(Clone, Copy)]
pub(super) struct Field((usize, DataType), (usize, DataType));

const SIZEOF_HDR: Field = Field((0, I32), (0, I32));
pub(super) const DIM: Field = Field((40, I16), (16, I64));
pub(super) const INTENT_PARAMETERS: Field = Field((56, F32), (80, F64));
pub(super) const INTENT_CODE: Field = Field((68, I16), (504, I32));
pub(super) const DATATYPE: Field = Field((70, I16), (12, I16));
pub(super) const BITPIX: Field = Field((72, I16), (14, I16));
pub(super) const PIXDIM: Field = Field((76, F32), (104, F64));
pub(super) const VOX_OFFSET: Field = Field((108, F32), (168, I64));
/// The slope, then the intercept.
pub(super) const SCL: Field = Field((112, F32), (176, F64));
pub(super) const SLICE_CODE: Field = Field((122, U8), (496, I32));
pub(super) const XYZT_UNITS: Field = Field((123, U8), (500, I32));
pub(super) const TOFFSET: Field = Field((136, F32), (216, F64));
/// The code of the qform, then that of the sform.
pub(super) const FORM_CODES: Field = Field((252, I16), (344, I32));
/// b, c and d, then the three offsets.
pub(super) const QUATERN: Field = Field((256, F32), (352, F64));
/// Three rows of four.
pub(super) const SROW: Field = Field((280, F32), (400, F64));

/// The offsets of a text in NIfTI-1 and in NIfTI-2, and its room in bytes.
#[derive(Clone, Copy)]
pub(super) struct Text(usize, usize, pub usize);

pub(super) const DESCRIP: Text = Text(148, 240, 80);
pub(super) const INTENT_NAME: Text = Text(328, 508, 16);

/// Each `datatype` code, with its type and the values that it interleaves: colours, or the parts of a complex number.
pub(super) const TYPES: [(u16, DataType, usize); 14] = [
    (2, U8, 1),
    (4, I16, 1),
    (8, I32, 1),
    (16, F32, 1),
    (32, F32, 2),
    (64, F64, 1),
    (128, U8, 3),
    (256, I8, 1),
    (512, U16, 1),
    (768, U32, 1),
    (1024, I64, 1),
    (1280, U64, 1),
    (1792, F64, 2),
    (2304, U8, 4),
];

pub(super) const SPACE_UNITS: [(u8, &str); 3] = [(1, "m"), (2, "mm"), (3, "um")];
pub(super) const TIME_UNITS: [(u8, &str); 6] =
    [(8, "s"), (16, "ms"), (24, "us"), (32, "Hz"), (40, "ppm"), (48, "rad/s")];

pub(super) struct Record {
    pub fields: Fields,
    pub version: Version,
    /// Whether the values are in a `.img` file beside the header.
    pub is_pair: bool,
    pub has_extensions: bool,
}

impl Version {
    fn length(self) -> usize {
        if self == Self::Two { 540 } else { 348 }
    }

    /// In a single file, four bytes that announce extensions follow the header.
    pub fn first_value(self) -> usize {
        self.length() + 4
    }
}

impl Record {
    pub fn parse(head: &[u8]) -> Option<Self> {
        let (version, is_pair) = match (head.get(4..8)?, head.get(344..348)?) {
            (b"n+2\0", _) => (Version::Two, false),
            (b"ni2\0", _) => (Version::Two, true),
            (_, b"n+1\0") => (Version::One, false),
            (_, b"ni1\0") => (Version::One, true),
            _ => (Version::Analyze, true),
        };
        let has_extensions = version != Version::Analyze && head.get(version.length()).is_some_and(|&flag| flag != 0);
        Endian::ALL.iter().find_map(|&endian| {
            let record = Self { fields: Fields::of(head, version.length(), endian)?, version, is_pair, has_extensions };
            let ([length], [rank], [bits]) = (record.get(SIZEOF_HDR), record.get(DIM), record.get(BITPIX));
            // Analyze has no signature, so more of it must make sense.
            let is_plausible = (1.0..=7.0).contains(&rank) && [1.0, 8.0, 16.0, 24.0, 32.0, 64.0, 128.0].contains(&bits);
            (length == version.length() as f64 && (version != Version::Analyze || is_plausible)).then_some(record)
        })
    }

    /// The blank start of a single file, up to its first value.
    pub fn blank(version: Version) -> Self {
        let mut record =
            Self { fields: Fields::blank(version.first_value()), version, is_pair: false, has_extensions: false };
        record.put(SIZEOF_HDR, &[version.length() as f64]);
        record.put(VOX_OFFSET, &[version.first_value() as f64]);
        if version == Version::Two {
            record.fields.put(4, b"n+2\0\r\n\x1A\n");
        } else {
            record.fields.put(38, b"r");
            record.fields.put(344, b"n+1\0");
        }
        record
    }

    fn place(&self, field: Field) -> (usize, DataType) {
        if self.version == Version::Two { field.1 } else { field.0 }
    }

    pub fn get<const N: usize>(&self, field: Field) -> [f64; N] {
        let (offset, dtype) = self.place(field);
        let mut bytes = self.fields.bytes[offset..][..N * dtype.bytes()].to_vec();
        self.fields.endian.convert(&mut bytes, dtype.bytes());
        let mut values = [0.0; N];
        dtype.decode(&bytes, &mut values);
        values
    }

    pub fn text(&self, Text(one, two, room): Text) -> Option<String> {
        self.fields.text(if self.version == Version::Two { two } else { one }, room)
    }

    /// As much as fits. A text that fills its room has no zero after it.
    pub fn put_text(&mut self, Text(one, two, room): Text, text: &str) {
        let offset = if self.version == Version::Two { two } else { one };
        self.fields.put(offset, &text.as_bytes()[..text.floor_char_boundary(room)]);
    }

    pub fn put(&mut self, field: Field, values: &[f64]) {
        let (offset, dtype) = self.place(field);
        let bytes = &mut self.fields.bytes[offset..][..values.len() * dtype.bytes()];
        dtype.encode(values, bytes);
        self.fields.endian.convert(bytes, dtype.bytes());
    }
}
