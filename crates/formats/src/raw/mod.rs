//! Files of bare values, binary or text.

#[cfg(test)]
mod tests;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::array::Layout;
use super::bytes::{self, Bytes};
use super::common::data_files::{self, Data, Position};
use super::common::paths;
use super::output::write_values;
use super::raw_layout::{RawLayout, layout_from_name, layouts_that_fit};
use super::text::Numbers;
use super::{Endian, Hint, Hints, Input, Opened, Output, Reader, Storage, Writer, metaimage, nrrd, spool};
use crate::error::{Error, Result};
use crate::number::parse_number;
use crate::setting::{RAW, SKIP};
use crate::volume::{DataType, Source};

pub(super) const READER: Reader = Reader {
    name: "raw",
    recognises: |input| !input.is_folder() && (description(input).is_some() || named_layout(input).is_some()),
    open,
};

pub(super) const WRITER: Writer = Writer {
    title: "raw",
    extensions: &["raw", "raw.gz"],
    is_compressed: false,
    storage: |header| Storage::plain(header.dtype),
    losses: nrrd::WRITER.losses,
    keeps: nrrd::WRITER.keeps,
    write,
};

/// Lists the data files that a detached header names.
type DataPaths = fn(&Input) -> Result<Vec<PathBuf>>;

const DESCRIPTIONS: &[(&str, Reader, DataPaths)] =
    &[("nhdr", nrrd::READER, nrrd::data_paths), ("mhd", metaimage::READER, metaimage::data_paths)];

/// A header beside the file that describes it and no other file, with the reader for that header.
fn description(input: &Input) -> Option<(Input, &'static Reader)> {
    let own = input.path.canonicalize().ok()?;
    DESCRIPTIONS.iter().find_map(|(extension, reader, data_paths)| {
        let beside = paths::without_gz(&input.path);
        let names = [&input.path, &beside].map(|path| path.with_added_extension(extension));
        names.into_iter().chain([beside.with_extension(extension)]).find_map(|name| {
            let header = Input::open(&paths::find(&name)?).ok().filter(reader.recognises)?;
            let [path] = &data_paths(&header).ok()?[..] else { return None };
            (path.canonicalize().ok()? == own).then_some((header, reader))
        })
    })
}

/// The layout in the file's name, if the length agrees with it.
fn named_layout(input: &Input) -> Option<(RawLayout, Endian)> {
    let (layout, endian) = layout_from_name(&input.path)?;
    // Measuring compressed data means decoding it, which is left to `open`.
    (input.is_gzip || input.file().ok()?.length().ok()? == layout.bytes()).then_some((layout, endian))
}

fn open(input: &Input, hints: &Hints) -> Result<Opened> {
    if let Some(layout) = hints.raw {
        return open_as(input, layout, hints.endian.unwrap_or_default(), hints.skip);
    }
    let (mut opened, note) = if let Some((header, reader)) = description(input) {
        let mut opened = (reader.open)(&header, hints).map_err(|error| error.in_file(&header.path))?;
        opened.companions.push(header.path.clone());
        (opened, format!("the layout is taken from {}", header.path.display()))
    } else {
        let (layout, endian) = named_layout(input).ok_or_else(|| unrecognised(input))?;
        let endian = hints.endian.unwrap_or(endian);
        let order = if layout.dtype.bytes() > 1 { format!(", {endian}-endian,") } else { String::new() };
        let note = format!("the layout {layout}{order} is taken from the file's name; {RAW} says otherwise");
        (open_as(input, layout, endian, hints.skip)?, note)
    };
    opened.notes.insert(0, note);
    Ok(opened)
}

fn open_as(input: &Input, layout: RawLayout, endian: Endian, skip: Option<u64>) -> Result<Opened> {
    let header = layout.header();
    header.check()?;
    let order = Layout::interleaved(&header);
    let mut place = Position::of(input, skip.unwrap_or(0))?;
    let needed = place.offset.saturating_add(layout.bytes());
    let mut data = place.plain()?;
    // Bare values that only begin like gzip have the right length as they are, and do not decode.
    if place.is_gzip && place.file.length()? == needed && data.bytes.length().is_err() {
        place.is_gzip = false;
        data = place.plain()?;
    }
    let length = data.bytes.length()?;
    if place.offset < length && is_text(&place, (length == needed).then_some(layout.dtype))? {
        let mut notes = vec!["the file is read as numbers written in text".into()];
        return Ok(parse_text(&place, layout, &mut notes)?
            .open(header, order, Endian::Little, notes)?
            .heeding([Hint::Skip]));
    }
    let available = length.saturating_sub(place.offset);
    let cause = format!("{layout} takes {} bytes, but the file has {available}", layout.bytes());
    if length < needed {
        let skipped = skip.map_or(String::new(), |skip| format!(" after the {skip} that are skipped"));
        let fix = format!("It is cut short, or the layout is wrong{}", suggestions(available, Some(layout)));
        return Err(Error::invalid(cause + &skipped, fix));
    }
    let extra = length - needed;
    if extra > 0 && skip.is_none() {
        let fix = format!("Use {SKIP} = {extra} if they come before the values, or {SKIP} = 0 if they come after");
        let cause = format!("{cause}, so {extra} are left over");
        return Err(Error::invalid(cause, fix + &suggestions(available, Some(layout))));
    }
    Ok(Data { end: Some(length), ..data }.open(header, order, endian, Vec::new())?.heeding([Hint::Endian, Hint::Skip]))
}

/// Whether the content begins as a list of numbers. `fitting` is a type as which it fits as binary too.
fn is_text(place: &Position, fitting: Option<DataType>) -> Result<bool> {
    let mut head = vec![0; 1 << 16];
    let length = bytes::read_up_to(&mut place.reader()?, &mut head)?;
    let head = &head[..length];
    if head.iter().any(|byte| matches!(byte, 0..=0x08 | 0x0E..=0x19 | 0x1B..=0x1F)) {
        return Ok(false);
    }
    let (mut words, mut numbers, mut others) = (Numbers::listed(head), 0, 0);
    while let Ok(Some(word)) = words.word() {
        *(if parse_number(word).is_some() { &mut numbers } else { &mut others }) += 1;
    }
    // A few words are allowed for: the last may be cut, and a title is better refused than read as values.
    Ok(match fitting.map(DataType::bytes) {
        // Only bytes are at all likely to look like text.
        Some(1) => numbers > 1 && numbers > 4 * others,
        Some(_) => numbers > 1 && numbers > others,
        None => numbers > others,
    })
}

/// Parses the whole text at once, because only its end shows whether the count is right.
fn parse_text(place: &Position, layout: RawLayout, notes: &mut Vec<String>) -> Result<Data> {
    let width = layout.dtype.bytes();
    let (mut numbers, mut values) = (Numbers::listed(place.reader()?), spool::create()?);
    let (mut batch, mut found) = (vec![0; 1 << 16], 0);
    loop {
        let count = numbers.fill(layout.dtype, &mut batch).map_err(|error| match error {
            Error::Io(cause) if cause.kind() == std::io::ErrorKind::InvalidData => Error::invalid(
                cause.to_string(),
                format!("Give {RAW} a type that holds it, or put # before a line of words"),
            ),
            error => error,
        })?;
        if count == 0 {
            break;
        }
        Endian::Little.convert(&mut batch, width);
        values.write_all(&batch[..count * width]).map_err(spool::explain)?;
        found += count as u64;
    }
    let needed = layout.bytes() / width as u64;
    if found != needed {
        let cause = format!("{layout} takes {needed} numbers, but the text has {found}");
        return Err(Error::invalid(cause, "Check the size, and that decimals are written with a point"));
    }
    notes.extend(numbers.overflow_note(layout.dtype));
    Ok(Data::new(Arc::new(values)))
}

/// A sentence to append, with layouts that take `length` bytes. Those close to the one that was `tried` come first.
fn suggestions(length: u64, tried: Option<RawLayout>) -> String {
    let mut layouts = Vec::new();
    if let Some(tried) = tried {
        let types = [DataType::U8, DataType::U16, DataType::F32, DataType::F64];
        layouts.extend(types.map(|dtype| RawLayout { dtype, ..tried }));
        let mut deeper = tried;
        deeper.size.z = (length / tried.header().slice_bytes().max(1) as u64) as usize;
        layouts.push(deeper);
        layouts.retain(|layout| length > 0 && layout.bytes() == length);
    }
    let others: Vec<_> = layouts_that_fit(length).into_iter().filter(|other| !layouts.contains(other)).collect();
    let names: Vec<_> = layouts.iter().chain(&others).take(5).map(RawLayout::to_string).collect();
    if names.is_empty() { String::new() } else { format!(". Layouts that fit {length} bytes: {}", names.join("  ")) }
}

pub(super) fn unrecognised(input: &Input) -> Error {
    let Ok(place) = Position::of(input, 0) else {
        return Error::Unrecognised {
            fix: "A folder must hold DICOM files, PNG or TIFF slices, or a Zarr store".into(),
        };
    };
    if input.head.is_empty() {
        return Error::incomplete("the file is empty", "Copy or download it again");
    }
    if is_text(&place, None).unwrap_or(false) {
        let fix = format!(
            "If it is a list of numbers, give its size and type with {RAW} = NX,NY,NZ:TYPE, as in 32,32,32:f32"
        );
        return Error::Unrecognised { fix };
    }
    let length = match place.plain().and_then(|data| data.bytes.length()) {
        Ok(length) => length,
        Err(error) => return error,
    };
    let named = layout_from_name(&input.path).map(|(layout, _)| layout);
    let misfit = named.map(|layout| format!(". Its name says {layout}, which takes {} bytes", layout.bytes()));
    let fix = format!("If it has no header, give its layout with {RAW} = NX,NY,NZ:TYPE");
    Error::Unrecognised { fix: format!("{fix}{}{}", misfit.unwrap_or_default(), suggestions(length, named)) }
}

fn write(source: &dyn Source, output: &Output) -> Result<()> {
    let name = data_files::name_for_header(output)?;
    let mut description = output.create_beside(Path::new(name).with_added_extension("nhdr"))?;
    description.write_all(nrrd::describe(source.header(), Some(name), output.is_gzip()).as_bytes())?;
    description.finish()?;
    let mut sink = output.create()?;
    write_values(source, Endian::Little, &mut sink)?;
    sink.finish()
}
