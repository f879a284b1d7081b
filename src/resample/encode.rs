//! Chooses the output's type, and stores samples in it.

use std::sync::Mutex;

use rayon::prelude::*;

use super::OutputType;
use crate::formats::Writer;
use crate::lock::lock;
use crate::texture::Changes;
use crate::volume::{DataType, Header};
use crate::{Error, Result};

/// Gives `header`, which has the source's type, the type that was asked for, as far as the format can hold it.
pub(super) fn choose_type(
    header: &mut Header,
    wanted: OutputType,
    fetched: Option<DataType>,
    writer: Option<&Writer>,
) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    match (wanted, fetched) {
        (OutputType::Same, _) => {}
        (OutputType::Physical(dtype), _) => make_physical(header, dtype),
        (OutputType::Fetched, Some(dtype)) => {
            *header = Header { dtype, scale: 1.0, offset: 0.0, fill: None, value_unit: None, ..header.clone() }
        }
        (OutputType::Fetched, None) => {
            return Err(Error::invalid(
                "only the texture method has a fetched type",
                "Add --method texture, or use another --dtype",
            ));
        }
    }
    let Some(writer) = writer else { return Ok(notes) };
    let storage = (writer.storage)(header);
    let loses_fill = header.has_numeric_fill()
        && (!storage.fill || header.fill.map(|fill| storage.dtype.nearest(fill)) != header.fill);
    let lost = match (header.is_scaled() && !storage.scale, loses_fill) {
        (true, _) => Some("a scale and offset"),
        (false, true) => Some("a fill value"),
        (false, false) => None,
    };
    match lost {
        Some(lost) if wanted == OutputType::Same => {
            make_physical(header, if header.dtype == DataType::F64 { DataType::F64 } else { DataType::F32 });
            let held = (writer.storage)(header).dtype;
            notes.push(format!("{} cannot hold {lost}, so physical values are written as {held}", writer.title));
        }
        Some(_) => header.fill = None,
        None => {}
    }
    let held = (writer.storage)(header).dtype;
    if held != header.dtype {
        let lack = format!("{} cannot hold {} values", writer.title, header.dtype);
        if wanted != OutputType::Same {
            return Err(Error::invalid(lack, format!("Use --dtype {held}, or another format")));
        }
        if notes.is_empty() {
            notes.push(format!("{lack}, so they are written as {held}"));
        }
        header.dtype = held;
        header.fill.take_if(|fill| fill.is_nan() && !held.is_float());
    }
    Ok(notes)
}

fn make_physical(header: &mut Header, dtype: DataType) {
    let kept = |fill: &f64| !header.is_scaled() && dtype.nearest(*fill) == *fill;
    header.fill = if dtype.is_float() { header.fill.map(|_| f64::NAN) } else { header.fill.filter(kept) };
    (header.dtype, header.scale, header.offset) = (dtype, 1.0, 0.0);
}

/// Stores numbers, with NaN for missing, as the output's header says.
pub(super) struct Encoder {
    pub output: Header,
    /// The scale and offset of the numbers that come in.
    incoming: (f64, f64),
    /// Whether they are stored values, so that any rounding is worth a word. Otherwise only saturation is.
    is_copy: bool,
    changes: Mutex<Changes>,
}

impl Encoder {
    pub fn new(incoming: &Header, output: &Header, is_copy: bool) -> Self {
        Self { output: output.clone(), incoming: (incoming.scale, incoming.offset), is_copy, changes: Mutex::default() }
    }

    fn rescales(&self) -> bool {
        self.incoming != (self.output.scale, self.output.offset)
    }

    /// Whether numbers of this type are already what the output stores.
    pub fn takes_as_is(&self, dtype: DataType) -> bool {
        dtype == self.output.dtype && !self.rescales() && !self.output.has_numeric_fill()
    }

    /// The same for stored values, which have a fill in place of NaN.
    pub fn takes_stored_as_is(&self, source: &Header) -> bool {
        let same_fill =
            source.fill == self.output.fill || !(source.has_numeric_fill() || self.output.has_numeric_fill());
        source.dtype == self.output.dtype && !self.rescales() && same_fill
    }

    /// Stores the source's own stored values.
    pub fn store_stored(&self, source: &Header, stored: &[u8], out: &mut [u8]) -> Result<()> {
        self.store(out, |first, values| {
            source.dtype.decode(&stored[first * source.texel_bytes()..], values);
            values.iter_mut().filter(|value| source.fill == Some(**value)).for_each(|value| *value = f64::NAN);
        })
    }

    /// Fills `out` on all cores. `numbers` writes the channels of consecutive samples, from the given one on.
    pub fn store(&self, out: &mut [u8], numbers: impl Fn(usize, &mut [f64]) + Sync) -> Result<()> {
        const RUN: usize = 2048;
        let runs = out.par_chunks_mut(RUN * self.output.texel_bytes()).enumerate();
        let changes = runs.map_init(Vec::new, |values, (run, out)| {
            values.resize(2 * out.len() / self.output.dtype.bytes(), 0.0);
            let (values, stored) = values.split_at_mut(out.len() / self.output.dtype.bytes());
            numbers(run * RUN, values);
            self.encode(values, stored, out)
        });
        let changes = changes.try_reduce(Changes::default, |a, b| Ok(a.merge(b)))?;
        let mut all = lock(&self.changes);
        *all = all.merge(changes);
        Ok(())
    }

    /// One texel of stored bytes, with the same number in every channel.
    pub fn texel_of(&self, number: f64) -> Result<Vec<u8>> {
        let (mut texel, channels) = (vec![0; self.output.texel_bytes()], self.output.channels);
        self.encode(&mut vec![number; channels], &mut vec![0.0; channels], &mut texel)?;
        Ok(texel)
    }

    fn encode(&self, values: &mut [f64], stored: &mut [f64], out: &mut [u8]) -> Result<Changes> {
        let Header { dtype, scale, offset, .. } = self.output;
        if self.rescales() {
            values.iter_mut().for_each(|value| *value = (*value * self.incoming.0 + self.incoming.1 - offset) / scale);
        }
        match self.output.fill.filter(|fill| !fill.is_nan()) {
            Some(fill) => values.iter_mut().for_each(|value| *value = beside_fill(dtype, *value, fill)),
            None if !dtype.is_float() && values.iter().fold(false, |any, value| any | value.is_nan()) => {
                let cause = format!("some samples are NaN, and {dtype} has no value for that");
                return Err(Error::invalid(
                    cause,
                    "Use --dtype f32 with a format that holds floats, or one that keeps a fill value, such as NetCDF",
                ));
            }
            None => {}
        }
        dtype.encode(values, out);
        dtype.decode(out, stored);
        let mut changes = Changes::default();
        // Scaled values are not exact to begin with.
        let tolerance = if self.is_copy && !(self.rescales() && dtype.is_float()) {
            0.0
        } else if dtype.is_float() {
            f64::MAX
        } else {
            0.5
        };
        for (&value, &stored) in
            values.iter().zip(&*stored).filter(|(value, stored)| (*value - *stored).abs() > tolerance)
        {
            changes.record(value, stored);
        }
        Ok(changes)
    }

    pub fn notes(&self) -> Option<String> {
        let action = if self.is_copy { "storing as" } else { "the range of" };
        lock(&self.changes).describe(&format!("{action} {}", self.output.dtype))
    }
}

/// Missing becomes the fill, and a number that would round to the fill takes the nearest other value.
#[inline]
fn beside_fill(dtype: DataType, value: f64, fill: f64) -> f64 {
    if value.is_nan() {
        return fill;
    }
    if dtype.nearest(value) != fill {
        return value;
    }
    let step = match dtype {
        DataType::F16 => fill.abs().max(6.2e-5) / 1024.0,
        DataType::F32 => f64::from((fill.abs() as f32) - (fill.abs() as f32).next_down()) * 2.0,
        DataType::F64 => fill.abs().max(f64::MIN_POSITIVE) * f64::EPSILON,
        _ => (fill.abs() * f64::EPSILON).max(1.0),
    };
    let [below, above] = [fill - step, fill + step].map(|side| dtype.nearest(side));
    let is_usable = |side: f64| side != fill && side.is_finite();
    if (value < fill && is_usable(below)) || !is_usable(above) { below } else { above }
}
