//! NRRD, with its values attached or in other files.

mod axes;
mod data;
mod dump;
mod dump_levels;
mod fields;
mod meaning;
#[cfg(test)]
mod tests;
mod write;

pub(super) use data::data_paths;
pub use dump::dump_keys;
use fields::Fields;
pub(super) use write::describe;

use super::{Endian, Hint, Hints, Input, Opened, Part, Reader, Storage, Writer};
use crate::error::{Error, Result};
use crate::setting::ENDIAN;
use crate::volume::DataType::{self, *};

pub(super) const READER: Reader = Reader { name: "nrrd", recognises, open };

pub(super) const WRITER: Writer = Writer {
    title: "NRRD",
    extensions: &["nrrd", "nrrd.gz", "nhdr"],
    is_compressed: false,
    storage: Storage::plain_without_f16,
    losses: |header| Ok(write::lost(header)),
    keeps: &[Part::Kind, Part::MeasurementFrame, Part::Displacements, Part::Keys, Part::Description],
    write: write::write,
};

/// Each type's names, the one that is written first.
const TYPES: [(DataType, &[&str]); 10] = [
    (U8, &["uint8", "uchar", "unsigned char"]),
    (I8, &["int8", "signed char", "char"]),
    (U16, &["uint16", "ushort", "unsigned short", "unsigned short int"]),
    (I16, &["int16", "short", "short int", "signed short", "signed short int"]),
    (U32, &["uint32", "uint", "unsigned int"]),
    (I32, &["int32", "int", "signed int"]),
    (U64, &["uint64", "ulonglong", "unsigned long long", "unsigned long long int"]),
    (I64, &["int64", "longlong", "long long", "long long int", "signed long long", "signed long long int"]),
    (F32, &["float", "float32"]),
    (F64, &["double", "float64"]),
];

/// NRRD has no 16-bit float, so the description of such a raw file calls its values opaque blocks, which no other
/// program will misread, and adds this line.
const HALF_LINE: &str = "block type:=float16";

fn recognises(input: &Input) -> bool {
    input.head_text().get(..6).is_some_and(|magic| magic.eq_ignore_ascii_case("NRRD00"))
}

fn open(input: &Input, hints: &Hints) -> Result<Opened> {
    let fields = Fields::read(input)?;
    if dump_levels::is_such(&fields) {
        return dump_levels::open(input, &fields);
    }
    let mut notes = Vec::new();
    let (layout, mut header) = axes::describe(&fields, data_type(&fields)?, hints, &mut notes)?;
    header.value_name = fields.get("content").map(str::to_owned);
    header.value_unit = fields.get("sample units").map(|unit| unit.trim_matches('"').to_owned());
    meaning::read(&fields, &layout, &mut header, &mut notes);
    let stated = data::endian(&fields, header.dtype)?;
    let endian = stated.or(hints.endian).unwrap_or_else(|| {
        notes.push(format!("the header gives no byte order, so little-endian is assumed; {ENDIAN} says otherwise"));
        Endian::Little
    });
    let opened = data::open(input, &fields, &header, &layout.shape())?.open(header, layout, endian, notes)?;
    Ok(dump::restore_halves(&fields, opened.heeding([Hint::Axes]).heeding(stated.is_none().then_some(Hint::Endian))))
}

fn data_type(fields: &Fields) -> Result<DataType> {
    let name = fields.require("type")?.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
    let found = TYPES.iter().find(|(_, names)| names.contains(&name.trim_end_matches("_t")));
    let half = (name == "block" && fields.holds_halves).then_some(F16);
    found.map(|&(dtype, _)| dtype).or(half).ok_or_else(|| {
        Error::unsupported(format!("the NRRD type {name:?}"), "Save it with an integer or floating-point type")
    })
}
