//! Writes MRC2014.

use std::fs::File;
use std::io::{self, Seek, Write};

use super::placement::Placement;
use super::{Audience, HEADER_BYTES, LINE_BYTES, MODES, at};
use crate::common::fields::Fields;
use crate::common::losses;
use crate::error::{Error, Result};
use crate::setting::{DTYPE, SELECT};
use crate::volume::{DataType, Header, Source, for_each_slab};
use crate::{Endian, Output, Storage};

pub(super) fn storage(header: &Header) -> Storage {
    Storage::plain(match header.dtype {
        // The standard's bytes are signed.
        DataType::U8 => DataType::U16,
        dtype if dtype.bytes() <= 2 => dtype,
        _ => DataType::F32,
    })
}

pub(super) fn lost(header: &Header, audience: Audience) -> Result<Vec<String>> {
    mode(header)?;
    lengths(header)?;
    let others = [losses::space, losses::other_units, losses::times, losses::value_unit].map(|loss| loss(header));
    Ok([Placement::of(header, audience).losses, losses::of_even_grid(header, others)].concat())
}

fn mode(header: &Header) -> Result<i32> {
    if header.channels > 1 {
        let cause = format!("MRC holds one channel, and this volume has {}", header.channels);
        return Err(Error::invalid(cause, format!("Take one with {SELECT}, or write .nrrd or .nii")));
    }
    let found = MODES.iter().find(|&&(_, dtype, channels)| (dtype, channels) == (header.dtype, 1));
    found
        .map(|&(mode, ..)| mode)
        .ok_or_else(|| Error::unsupported(format!("{} in MRC", header.dtype), format!("Use {DTYPE} = f32")))
}

/// Columns, rows, and the sections of all frames.
fn lengths(header: &Header) -> Result<[i32; 3]> {
    let lengths = [header.size.x, header.size.y, header.size.z.saturating_mul(header.frames)];
    if lengths.iter().any(|&length| i32::try_from(length).is_err()) {
        return Err(Error::invalid(format!("an axis in MRC holds at most {} texels", i32::MAX), "Write .nrrd"));
    }
    Ok(lengths.map(|length| length as i32))
}

/// All that precedes the values, but for the statistics.
fn describe(header: &Header, audience: Audience) -> Result<Fields> {
    let (mut fields, placement) = (Fields::blank(HEADER_BYTES), Placement::of(header, audience));
    fields.put(at::SIZE, &lengths(header)?);
    fields.put(at::MODE, &[mode(header)?]);
    fields.put(at::VERSION, &[20141]);
    fields.put(at::SIGNATURE, b"MAP ");
    fields.put(at::MACHINE, &[0x44u8, 0x44]);
    if let Some(map) = &header.metadata.map {
        fields.put(at::LABEL_COUNT, &[(map.labels.len() / LINE_BYTES) as i32]);
        fields.put(at::LABELS, &map.labels);
    }
    placement.put(&mut fields);
    fields.bytes.extend(placement.symmetry);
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

pub(super) fn write(source: &dyn Source, output: &Output, audience: Audience) -> Result<()> {
    let header = source.header();
    let mut fields = describe(header, audience)?;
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
