//! Reads NIfTI and Analyze.

use std::path::PathBuf;

use super::forms;
use super::header::*;
use crate::array::{Layout, Role};
use crate::common::data_files::{self, Data, Position};
use crate::common::paths;
use crate::common::times::set_time_line;
use crate::error::{Error, Result};
use crate::volume::{DataType, Header, Intent, Metadata, millimetres_per};
use crate::{Hints, Input, Opened};

pub(super) fn recognises(input: &Input) -> bool {
    Record::parse(&input.head).is_some() || header_beside(input).is_some() || is_cut_header(input)
}

/// The signature is at the end of the header, so only the name and the first field can tell.
fn is_cut_header(input: &Input) -> bool {
    let name = paths::without_gz(&input.path);
    let lengths = input.head.first_chunk().map(|&first| [u32::from_le_bytes(first), u32::from_be_bytes(first)]);
    let is_cut = |length: &u32| matches!(length, 348 | 540) && input.head.len() < *length as usize;
    ["nii", "hdr"].iter().any(|end| paths::has_extension(&name, end)) && lengths.iter().flatten().any(is_cut)
}

/// The header of a pair that was opened by its `.img` half, and where it lies.
fn header_beside(input: &Input) -> Option<(Record, PathBuf)> {
    let path = Some(paths::without_gz(&input.path)).filter(|path| paths::has_extension(path, "img"))?;
    let header = Input::open(&paths::find(&path.with_extension("hdr"))?).ok()?;
    let record = Record::parse(&header.head).filter(|record| record.is_pair && !input.is_folder())?;
    Some((record, header.path))
}

pub(super) fn open(input: &Input, _: &Hints) -> Result<Opened> {
    let (beside, header_path) = header_beside(input).unzip();
    let (record, image) = match (Record::parse(&input.head), beside) {
        (Some(record), _) if !record.is_pair => (record, None),
        (_, Some(record)) => (record, Some(input.path.clone())),
        (Some(record), None) => {
            let path = paths::without_gz(&input.path).with_extension("img");
            (record, Some(paths::find(&path).ok_or_else(|| data_files::missing(&path))?))
        }
        (None, None) => return Err(Error::damaged("the NIfTI header is cut short")),
    };
    let mut notes = Vec::new();
    let (layout, header) = describe(&record, &mut notes)?;
    let [offset] = record.get(VOX_OFFSET);
    if offset.is_nan() || offset < 0.0 {
        return Err(Error::damaged(format!("the values are said to start at byte {offset}")));
    }
    let data = match image {
        Some(path) => data_files::join(vec![path], header.total_bytes(), move |path, _| {
            Ok(Data { offset: offset as u64, ..Position::open(path)?.plain()? })
        })?,
        // The standard reads too small an offset as the end of the header.
        None => Position::of(input, (offset as u64).max(record.version.first_value() as u64))?.plain()?,
    };
    let mut opened = data.open(header, layout, record.fields.endian, notes)?;
    opened.companions.extend(header_path);
    Ok(opened)
}

fn lengths(record: &Record) -> Result<[usize; 7]> {
    let [rank, lengths @ ..] = record.get::<8>(DIM);
    let used = lengths.get(..rank as usize).filter(|used| !used.is_empty());
    // Writers of Analyze often leave a zero for a dimension that they do not use.
    let is_sound = |used: &&[f64]| used.iter().enumerate().all(|(i, &length)| length >= if i < 2 { 1.0 } else { 0.0 });
    let used = used.filter(is_sound);
    let used = used.ok_or_else(|| Error::damaged(format!("the header gives {rank} dimensions of {lengths:?}")))?;
    Ok(std::array::from_fn(|i| used.get(i).map_or(1, |&length| (length as usize).max(1))))
}

fn describe(record: &Record, notes: &mut Vec<String>) -> Result<(Layout, Header)> {
    let [code] = record.get(DATATYPE);
    let &(_, dtype, parts) = TYPES.iter().find(|(known, ..)| f64::from(*known) == code).ok_or_else(|| {
        let name = match code as i32 {
            1 => " (single bits)",
            1536 | 2048 => " (128-bit floats)",
            _ => "",
        };
        Error::unsupported(format!("NIfTI's datatype {code}{name}"), "Save it with a type of 8 to 64 bits")
    })?;
    let [x, y, z, frames, higher @ ..] = lengths(record)?;
    let planes = higher.into_iter().fold(1, usize::saturating_mul);
    let mut layout = Layout(vec![(Role::Frame, frames), (Role::Z, z), (Role::Y, y), (Role::X, x)]);
    match (parts, planes) {
        (_, 1) => layout.0.push((Role::Channel, parts)),
        (1, _) => layout.0.insert(0, (Role::Channel, planes)),
        _ => return Err(Error::unsupported("a vector of colours or complex numbers", "Save each component alone")),
    }
    if higher[1..] != [1, 1] {
        notes.push(format!("dimensions 5 to 7, of lengths {higher:?}, are together taken as the channels"));
    }
    let mut header = layout.header(dtype);
    if parts == 2 {
        notes.push("the real and imaginary parts are taken as two channels".into());
        header.metadata.kind = Metadata::COMPLEX;
    }
    header.check_read()?;

    // SPM keeps a scale in the same place in Analyze. Colours are never scaled.
    let [slope, intercept] = record.get(SCL);
    if slope.is_finite() && slope != 0.0 && !(dtype == DataType::U8 && parts > 1) {
        (header.scale, header.offset) = (slope, if intercept.is_finite() { intercept } else { 0.0 });
    }
    header.metadata.description = record.text(DESCRIP);
    let [.., step] = record.get::<5>(PIXDIM);
    if record.version == Version::Analyze {
        let unit = record.fields.text(56, 4).map(|unit| unit.trim_end_matches('.').to_owned());
        let unit = unit.filter(|unit| millimetres_per(unit).is_some()).map(|unit| {
            Some(unit.to_lowercase()).filter(|lower| millimetres_per(lower) == millimetres_per(&unit)).unwrap_or(unit)
        });
        forms::read(record, unit.as_deref(), &mut header, notes);
        set_time_line(&mut header, None, Some(step));
        return Ok((layout, header));
    }
    let ([units], [start]) = (record.get(XYZT_UNITS), record.get(TOFFSET));
    let unit = |table: &[(u8, &'static str)], mask: u8| {
        table.iter().find(|(code, _)| *code == units as i64 as u8 & mask).map(|&(_, name)| name)
    };
    forms::read(record, unit(&SPACE_UNITS, 0x07), &mut header, notes);
    read_meaning(record, &mut header);
    header.time.unit = unit(&TIME_UNITS, 0x38).filter(|_| frames > 1).map(str::to_owned);
    set_time_line(&mut header, Some(start), Some(step));
    Ok((layout, header))
}

fn read_meaning(record: &Record, header: &mut Header) {
    let ([code], [slice_code]) = (record.get(INTENT_CODE), record.get(SLICE_CODE));
    let parameters = record.get(INTENT_PARAMETERS).map(|value| if value.is_finite() { value } else { 0.0 });
    let intent = Intent { code: code as i32, parameters, name: record.text(INTENT_NAME) };
    header.metadata.has_vectors = match intent.code {
        Intent::VECTOR => header.could_hold_vectors(),
        _ => intent.points(),
    };
    let metadata = &mut header.metadata;
    // Any channels are written as a vector, so that alone says nothing.
    metadata.intent =
        Some(intent).filter(|intent| ![0, Intent::VECTOR].contains(&intent.code) || intent.name.is_some());
    metadata.dropped.extend(record.has_extensions.then(|| "header extensions".to_owned()));
    metadata.dropped.extend((slice_code != 0.0).then(|| "slice timing".to_owned()));
}
