//! Writes a single NIfTI file.

use std::io::{self, Seek, SeekFrom, Write};

use super::forms::{self, Forms};
use super::header::*;
use crate::common::losses;
use crate::common::times::time_line;
use crate::error::Result;
use crate::output::write_values;
use crate::setting::DTYPE;
use crate::volume::{DataType, Header, Intent, Source, Unit, for_each_slab};
use crate::{Endian, Output, Storage};

pub(super) fn storage(header: &Header) -> Storage {
    // Colours are never scaled, and ITK crashes on vectors that are.
    let scale = header.channels == 1 && (header.scale as f32).is_normal() && (header.offset as f32).is_finite();
    Storage { scale, ..Storage::plain_without_f16(header) }
}

pub(super) fn lost(header: &Header) -> Vec<String> {
    let time_unit = losses::time_unit(header).filter(|_| time_unit_code(header).is_none());
    let is_long = header.metadata.description.as_ref().is_some_and(|text| text.len() > DESCRIP.2);
    let description = is_long.then(|| format!("more than the first {} bytes of the description", DESCRIP.2));
    let others =
        [losses::other_units(header), losses::uneven_times(header), time_unit, losses::value_unit(header), description];
    [Forms::of(header).losses, losses::of_even_grid(header, others)].concat()
}

fn time_unit_code(header: &Header) -> Option<u8> {
    let unit = header.time.unit.as_deref()?.trim();
    let unit = if unit.eq_ignore_ascii_case("usec") { "us" } else { unit };
    let is_same = |name: &str| match Unit::parse(name) {
        Some(known) => Unit::parse(unit) == Some(known),
        None => name.eq_ignore_ascii_case(unit),
    };
    TIME_UNITS.iter().find(|(_, name)| is_same(name)).map(|&(code, _)| code)
}

/// The channels that the datatype itself holds. Any others are planes along the fifth dimension.
fn interleaved_channels(header: &Header) -> usize {
    let is_colour = header.dtype == DataType::U8 && matches!(header.channels, 3 | 4);
    let is_colour = is_colour && !header.metadata.intent.as_ref().is_some_and(Intent::spans_channels);
    if is_colour || header.is_complex() { header.channels } else { 1 }
}

fn record(header: &Header) -> Result<Record> {
    let parts = interleaved_channels(header);
    let planes = header.channels / parts;
    let found = TYPES.iter().find(|&&(_, dtype, count)| (dtype, count) == (header.dtype, parts));
    let &(code, ..) =
        found.ok_or_else(|| crate::error::Error::unsupported("f16 in NIfTI", format!("Use {DTYPE} = f32")))?;
    let rank = if planes > 1 { 5 } else { 3 + usize::from(header.frames > 1) };
    let dim = [rank, header.size.x, header.size.y, header.size.z, header.frames, planes, 1, 1];
    let forms = Forms::of(header);
    let is_two = forms.needs_f64 || forms::outgrows_version_one(header);
    let mut record = Record::blank(if is_two { Version::Two } else { Version::One });
    record.put(DIM, &dim.map(|length| length as f64));
    record.put(DATATYPE, &[code.into()]);
    record.put(BITPIX, &[(8 * parts * header.dtype.bytes()) as f64]);
    record.put(SCL, &[header.scale, header.offset]);

    let intent = header.metadata.intent.clone().unwrap_or_default();
    record.put(INTENT_CODE, &[if intent.code == 0 && planes > 1 { Intent::VECTOR } else { intent.code }.into()]);
    record.put(INTENT_PARAMETERS, &intent.parameters);
    record.put_text(INTENT_NAME, intent.name.as_deref().unwrap_or_default());
    record.put_text(DESCRIP, header.metadata.description.as_deref().unwrap_or_default());

    let (start, step) = time_line(&header.time);
    forms.put(&mut record, step.unwrap_or(1.0));
    record.put(XYZT_UNITS, &[(forms.unit_code | time_unit_code(header).unwrap_or(0)).into()]);
    record.put(TOFFSET, &[start.unwrap_or(0.0)]);
    Ok(record)
}

pub(super) fn write(source: &dyn Source, output: &Output) -> Result<()> {
    let header = source.header();
    let mut sink = output.create()?;
    sink.write_all(&record(header)?.fields.bytes)?;
    if interleaved_channels(header) == header.channels {
        write_values(source, Endian::Little, &mut sink)?;
    } else {
        write_planes(source, output, &mut sink)?;
    }
    sink.finish()
}

/// The source is read only once, so every channel but the first waits in a scratch file.
fn write_planes(source: &dyn Source, output: &Output, sink: &mut dyn Write) -> Result<()> {
    let header = source.header();
    let (width, plane_bytes) = (header.dtype.bytes(), header.total_bytes() / header.channels as u64);
    let (mut scratch, mut plane, mut done) = (output.scratch()?, Vec::new(), 0);
    for_each_slab(source, 0..header.frames, |slab| {
        Endian::Little.convert(slab, width);
        for channel in 0..header.channels {
            plane.clear();
            for texel in slab.chunks_exact(header.texel_bytes()) {
                plane.extend_from_slice(&texel[channel * width..][..width]);
            }
            if channel == 0 {
                sink.write_all(&plane)?;
            } else {
                scratch.seek(SeekFrom::Start((channel as u64 - 1) * plane_bytes + done))?;
                scratch.write_all(&plane)?;
            }
        }
        done += plane.len() as u64;
        Ok(())
    })?;
    scratch.rewind()?;
    io::copy(&mut io::BufReader::with_capacity(1 << 20, scratch), sink)?;
    Ok(())
}
