//! Writes a single NIfTI file.

use std::io::{self, Seek, SeekFrom, Write};

use glam::{DMat3, DQuat, DVec3};

use super::header::*;
use crate::Result;
use crate::formats::common::losses;
use crate::formats::common::times::time_line;
use crate::formats::output::write_values;
use crate::formats::{Endian, Output, Storage};
use crate::volume::{Axis, DataType, Geometry, Header, Source, Space, for_each_slab, millimetres_per};

const INTENT_VECTOR: f64 = 1007.0;

pub(super) fn storage(header: &Header) -> Storage {
    // Colours are never scaled, and ITK crashes on vectors that are.
    let scale = header.channels == 1 && (header.scale as f32).is_normal() && (header.offset as f32).is_finite();
    Storage { scale, ..Storage::plain_without_f16(header) }
}

pub(super) fn lost(header: &Header) -> Vec<String> {
    let time_unit = losses::time_unit(header).filter(|_| time_unit_code(header).is_none());
    losses::of_even_grid(
        header,
        [losses::other_units(header), losses::uneven_times(header), time_unit, losses::value_unit(header)],
    )
}

fn time_unit_code(header: &Header) -> Option<u8> {
    let unit = header.time.unit.as_deref()?.to_lowercase();
    let unit = match unit.trim() {
        "sec" | "second" | "seconds" => "s",
        "msec" | "millisecond" | "milliseconds" => "ms",
        "usec" | "\u{b5}s" | "\u{3bc}s" | "microsecond" | "microseconds" => "us",
        unit => unit,
    };
    TIME_UNITS.iter().find(|(_, name)| name.eq_ignore_ascii_case(unit)).map(|&(code, _)| code)
}

/// The geometry in RAS and in the nearest of NIfTI's units, with that unit's code.
fn converted(geometry: &Geometry) -> (Geometry, u8) {
    let geometry = geometry.in_space(Space::Ras);
    let length = Axis::ALL.iter().find_map(|&axis| millimetres_per(geometry.axes[axis].unit.as_deref()?));
    let [metre, millimetre, micrometre] = SPACE_UNITS;
    let (code, unit) = match length {
        Some(1e3..) => metre,
        Some(..1.0) => micrometre,
        _ => millimetre,
    };
    losses::in_length_unit(&geometry, unit).map_or((geometry, 0), |scaled| (scaled, code))
}

/// The qform's rotation and the sign of its third axis. Sheared axes get the nearest rotation.
fn rotation(geometry: &Geometry) -> (DQuat, f64) {
    let [x, y, z] = Axis::ALL.map(|axis| geometry.direction(axis).to_vector());
    let determinant = DMat3::from_cols(x, y, z).determinant();
    if !determinant.is_finite() || determinant.abs() < 1e-9 {
        return (DQuat::IDENTITY, 1.0);
    }
    let mut matrix = DMat3::from_cols(x, y, z * determinant.signum());
    // Averaging with the inverse transpose converges on the orthogonal factor.
    for _ in 0..50 {
        matrix = (matrix + matrix.inverse().transpose()) * 0.5;
    }
    let rotation = DQuat::from_mat3(&matrix);
    (if rotation.w < 0.0 { -rotation } else { rotation }, determinant.signum())
}

/// The channels that the datatype itself holds. Any others are planes along the fifth dimension.
fn interleaved_channels(header: &Header) -> usize {
    let is_colour = header.dtype == DataType::U8 && matches!(header.channels, 3 | 4);
    if is_colour { header.channels } else { 1 }
}

fn record(header: &Header) -> Result<Record> {
    let parts = interleaved_channels(header);
    let planes = header.channels / parts;
    let found = TYPES.iter().find(|&&(_, dtype, count)| (dtype, count) == (header.dtype, parts));
    let &(code, ..) = found.ok_or_else(|| crate::Error::unsupported("f16 in NIfTI", "Use --dtype f32"))?;
    let rank = if planes > 1 { 5 } else { 3 + usize::from(header.frames > 1) };
    let dim = [rank, header.size.x, header.size.y, header.size.z, header.frames, planes, 1, 1];
    let fits_one = dim.iter().all(|&length| i16::try_from(length).is_ok());
    let mut record = Record::blank(if fits_one { Version::One } else { Version::Two });
    record.put(DIM, &dim.map(|length| length as f64));
    record.put(DATATYPE, &[code.into()]);
    record.put(BITPIX, &[(8 * parts * header.dtype.bytes()) as f64]);
    record.put(INTENT_CODE, &[if planes > 1 { INTENT_VECTOR } else { 0.0 }]);
    record.put(SCL, &[header.scale, header.offset]);

    let (geometry, space_unit) = converted(&header.geometry);
    let (start, step) = time_line(&header.time);
    let (rotation, handedness) = rotation(&geometry);
    let affine = geometry.index_to_world();
    let [dx, dy, dz] = Axis::ALL.map(|axis| geometry.axes[axis].mean_spacing());
    let DVec3 { x, y, z } = affine.translation;
    record.put(PIXDIM, &[handedness, dx, dy, dz, step.unwrap_or(1.0), 1.0, 1.0, 1.0]);
    record.put(XYZT_UNITS, &[(space_unit | time_unit_code(header).unwrap_or(0)).into()]);
    record.put(TOFFSET, &[start.unwrap_or(0.0)]);
    record.put(FORM_CODES, &[1.0, 1.0]);
    record.put(QUATERN, &[rotation.x, rotation.y, rotation.z, x, y, z]);
    record.put(SROW, &glam::DMat4::from(affine).transpose().to_cols_array()[..12]);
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
