//! Writes MRC2014.

use std::fs::File;
use std::io::{self, Seek, Write};

use glam::{DMat3, DVec3};

use super::cell::{self, Cell};
use super::{HEADER_BYTES, MODES, STACKS, at};
use crate::formats::common::fields::Fields;
use crate::formats::common::{losses, paths};
use crate::formats::{Endian, Output, Storage};
use crate::volume::{Axis, DataType, Header, Source, for_each_slab};
use crate::{Error, Result};

pub(super) fn storage(header: &Header) -> Storage {
    Storage::plain(match header.dtype {
        // The standard's bytes are signed.
        DataType::U8 => DataType::U16,
        dtype if dtype.bytes() <= 2 => dtype,
        _ => DataType::F32,
    })
}

fn cell_of(header: &Header) -> Option<Cell> {
    let cell = Cell::along(Axis::ALL.map(|axis| header.geometry.direction(axis).to_vector()));
    // A stack takes its depth from the third edge.
    cell.filter(|cell| header.frames == 1 || cell.edges[2] == 2)
}

pub(super) fn lost(header: &Header) -> Result<Vec<String>> {
    mode(header)?;
    lengths(header)?;
    let others = [
        cell_of(header).is_none().then(|| "turned or mirrored axes; they are written along x, y and z".into()),
        losses::space(header),
        losses::other_units(header),
        losses::times(header),
        losses::value_unit(header),
    ];
    Ok(losses::of_even_grid(header, others))
}

fn mode(header: &Header) -> Result<i32> {
    if header.channels > 1 {
        let cause = format!("MRC holds one channel, and this volume has {}", header.channels);
        return Err(Error::invalid(cause, "Take one with --select, or write .nrrd or .nii"));
    }
    let found = MODES.iter().find(|&&(_, dtype, channels)| (dtype, channels) == (header.dtype, 1));
    found
        .map(|&(mode, ..)| mode)
        .ok_or_else(|| Error::unsupported(format!("{} in MRC", header.dtype), "Use --dtype f32"))
}

/// Columns, rows, and the sections of all frames.
fn lengths(header: &Header) -> Result<[i32; 3]> {
    let lengths = [header.size.x, header.size.y, header.size.z.saturating_mul(header.frames)];
    if lengths.iter().any(|&length| i32::try_from(length).is_err()) {
        return Err(Error::invalid(format!("an axis in MRC holds at most {} texels", i32::MAX), "Write .nrrd"));
    }
    Ok(lengths.map(|length| length as i32))
}

/// All but the statistics. Crystallography programs place a map by its start indices, and microscopy programs by its
/// origin. Some add the two, so only one is written.
fn describe(header: &Header, prefers_start: bool) -> Result<Fields> {
    let mut fields = Fields::blank(HEADER_BYTES);
    let cell = cell_of(header).unwrap_or(Cell::UPRIGHT);
    let size = header.size.to_array();
    fields.put(at::SIZE, &lengths(header)?);
    fields.put(at::MODE, &[mode(header)?]);
    fields.put(at::SAMPLING, &cell::by_edge(cell.edges, size).map(|length| length as i32));
    fields.put(at::CELL_ANGLES, &cell.angles.map(|angle| angle as f32));
    fields.put(at::EDGES, &cell.edges.map(|edge| edge as i32 + 1));
    fields.put(at::SPACE_GROUP, &[if header.frames > 1 { *STACKS.start() } else { 1 }]);
    fields.put(at::VERSION, &[20141]);
    fields.put(at::SIGNATURE, b"MAP ");
    fields.put(at::MACHINE, &[0x44u8, 0x44]);

    let geometry = losses::in_length_unit(&header.geometry, "angstrom").unwrap_or(header.geometry.clone());
    let spacing = Axis::ALL.map(|axis| geometry.axes[axis].mean_spacing());
    let extent = [0, 1, 2].map(|axis| (spacing[axis] * size[axis] as f64) as f32);
    fields.put(at::CELL_LENGTHS, &cell::by_edge(cell.edges, extent));
    let directions = cell::edge_directions(cell.angles).unwrap_or(DVec3::AXES);
    let [x, y, z] = [0, 1, 2].map(|axis| directions[cell.edges[axis]] * spacing[axis]);
    let origin = geometry.origin.unwrap_or_default().to_vector();
    let start = DMat3::from_cols(x, y, z).inverse() * origin;
    let is_on_grid = start.abs_diff_eq(start.round(), 1e-4) && start.abs().max_element() < 1e6;
    if is_on_grid && (prefers_start || cell.angles != Cell::UPRIGHT.angles) {
        fields.put(at::START, &start.round().as_ivec3().to_array());
    } else {
        fields.put(at::ORIGIN, &origin.as_vec3().to_array());
    }
    Ok(fields)
}

/// Of the finite values. Sums are taken from the first of them, so that a large mean does not swamp the deviation.
#[derive(Default)]
struct Statistics {
    count: f64,
    first: f64,
    min: f64,
    max: f64,
    sum: f64,
    squares: f64,
}

impl Statistics {
    fn add(&mut self, dtype: DataType, bytes: &[u8]) {
        let mut values = [0.0; 1024];
        for bytes in bytes.chunks(values.len() * dtype.bytes()) {
            dtype.decode(bytes, &mut values);
            for &value in values[..bytes.len() / dtype.bytes()].iter().filter(|value| value.is_finite()) {
                if self.count == 0.0 {
                    (self.first, self.min, self.max) = (value, value, value);
                }
                (self.min, self.max) = (self.min.min(value), self.max.max(value));
                self.count += 1.0;
                self.sum += value - self.first;
                self.squares += (value - self.first) * (value - self.first);
            }
        }
    }

    fn put(&self, fields: &mut Fields) {
        let (mean, square) = (self.sum / self.count.max(1.0), self.squares / self.count.max(1.0));
        fields.put(at::MIN_MAX_MEAN, &[self.min, self.max, self.first + mean].map(|value| value as f32));
        fields.put(at::DEVIATION, &[(square - mean * mean).max(0.0).sqrt() as f32]);
    }
}

pub(super) fn write(source: &dyn Source, output: &Output) -> Result<()> {
    let header = source.header();
    let is_mrc = paths::has_extension(&paths::without_gz(output.name().as_ref()), "mrc");
    let mut fields = describe(header, !is_mrc)?;
    // The header's statistics are known only at the end, so compression has to wait until then.
    let staged = output.stage(output.name())?;
    let mut file = if output.is_gzip() { output.scratch()? } else { File::create(staged)? };
    let mut statistics = Statistics::default();
    file.write_all(&fields.bytes)?;
    for_each_slab(source, 0..header.frames, |slab| {
        statistics.add(header.dtype, slab);
        Endian::Little.convert(slab, header.dtype.bytes());
        Ok(file.write_all(slab)?)
    })?;
    statistics.put(&mut fields);
    file.rewind()?;
    file.write_all(&fields.bytes)?;
    if output.is_gzip() {
        let mut sink = output.create()?;
        file.rewind()?;
        io::copy(&mut io::BufReader::with_capacity(1 << 20, file), &mut sink)?;
        sink.finish()?;
    }
    Ok(())
}
