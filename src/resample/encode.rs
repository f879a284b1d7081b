//! Stores samples in the output's type.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use super::output_type::{Encoding, StandIn};
use crate::lock::lock;
use crate::setting::{DTYPE, FILL};
use crate::texture::Changes;
use crate::volume::{DataType, Header};
use crate::{Error, Result};

/// Stores numbers, with NaN for missing, as the output's header says.
pub(super) struct Encoder {
    pub output: Header,
    /// The scale and offset of the numbers that come in.
    incoming: (f64, f64),
    /// Whether they are stored values, so that any rounding is worth a word. Otherwise only saturation is.
    is_copy: bool,
    stand_in: Option<StandIn>,
    has_stood_in: AtomicBool,
    changes: Mutex<Changes>,
}

impl Encoder {
    pub fn new(incoming: &Header, output: &Encoding, is_copy: bool) -> Self {
        Self {
            output: output.header.clone(),
            incoming: (incoming.scale, incoming.offset),
            is_copy,
            stand_in: output.stand_in,
            has_stood_in: AtomicBool::default(),
            changes: Mutex::default(),
        }
    }

    fn rescales(&self) -> bool {
        self.incoming != (self.output.scale, self.output.offset)
    }

    /// Whether numbers of this type are already what the output stores.
    pub fn takes_as_is(&self, dtype: DataType) -> bool {
        dtype == self.output.dtype && !self.rescales() && !self.output.has_numeric_fill() && self.stand_in.is_none()
    }

    /// The same for stored values, which have a fill in place of NaN.
    pub fn takes_stored_as_is(&self, source: &Header) -> bool {
        let can_miss = source.dtype.is_float() || source.fill.is_some();
        let same_fill =
            source.fill == self.output.fill || !(source.has_numeric_fill() || self.output.has_numeric_fill());
        source.dtype == self.output.dtype && !self.rescales() && same_fill && !(self.stand_in.is_some() && can_miss)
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
        let has_missing = |values: &[f64]| values.iter().fold(false, |any, value| any | value.is_nan());
        let stand_in = self.stand_in.filter(|_| has_missing(values)).map(|own| self.stored(own)).transpose()?;
        self.has_stood_in.fetch_or(stand_in.is_some(), Relaxed);
        match (self.output.fill.filter(|fill| !fill.is_nan()), stand_in) {
            (Some(fill), _) => values.iter_mut().for_each(|value| {
                *value = if value.is_nan() { stand_in.unwrap_or(fill) } else { beside_fill(dtype, *value, fill) }
            }),
            (None, Some(stand_in)) => {
                values.iter_mut().filter(|value| value.is_nan()).for_each(|value| *value = stand_in)
            }
            (None, None) if !dtype.is_float() && has_missing(values) => {
                return Err(no_value_for_nan(dtype));
            }
            (None, None) => {}
        }
        dtype.encode(values, out);
        dtype.decode(out, stored);
        let mut changes = Changes::default();
        let tolerance = self.tolerance();
        for (&value, &stored) in
            values.iter().zip(&*stored).filter(|(value, stored)| (*value - *stored).abs() > tolerance)
        {
            changes.record(value, stored);
        }
        Ok(changes)
    }

    /// A greater change of a value is worth a word.
    pub fn tolerance(&self) -> f64 {
        match self.output.dtype.is_float() {
            // Scaled values are not exact to begin with.
            is_float if self.is_copy && !(self.rescales() && is_float) => 0.0,
            true => f64::MAX,
            false => 0.5,
        }
    }

    /// The stored number that missing samples are written as, if it is neither NaN nor the fill.
    pub fn stand_in(&self) -> Result<Option<f64>> {
        self.stand_in.map(|own| self.stored(own)).transpose()
    }

    /// Packing may round it, but an integer that is not packed must hold it exactly.
    fn stored(&self, stand_in: StandIn) -> Result<f64> {
        let (Header { dtype, scale, offset, fill, .. }, StandIn::Chosen(physical) | StandIn::Inherited(physical)) =
            (&self.output, stand_in);
        let exact = (physical - offset) / scale;
        let error = (dtype.nearest(exact) - exact).abs();
        let fits = match dtype.is_float() {
            true => dtype.nearest(exact).is_finite() == exact.is_finite(),
            false => error <= if self.output.is_scaled() { 0.5 } else { 0.0 },
        };
        if !fits {
            let packed = if self.output.is_scaled() {
                format!(" with a scale of {scale} and an offset of {offset}")
            } else {
                String::new()
            };
            let cause = format!("{FILL} = {physical} cannot be stored in {dtype}{packed}");
            return Err(Error::invalid(cause, format!("Choose another value, or use {DTYPE} = f32")));
        }
        // Asking for the fill's own number keeps the samples marked as missing.
        let is_rounded = !dtype.is_float() && error > 1e-6;
        Ok(dtype.nearest(fill.filter(|_| is_rounded).map_or(exact, |fill| beside_fill(*dtype, exact, fill))))
    }

    pub fn describe(&self, changes: &Changes) -> Option<String> {
        let action = if self.is_copy { "storing as" } else { "the range of" };
        changes.describe(&format!("{action} {}", self.output.dtype))
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        let Header { dtype, scale, offset, .. } = self.output;
        let stood_in = self.stand_in.filter(|_| self.has_stood_in.load(Relaxed)).and_then(|own| {
            let written = self.stored(own).ok()? * scale + offset;
            match own {
                StandIn::Inherited(_) => Some(format!(
                    "missing samples are written as {written}, the source's own number for them; {FILL} chooses another"
                )),
                StandIn::Chosen(wanted) => (!dtype.is_float() && (written - wanted).abs() > scale.abs() * 1e-6)
                    .then(|| format!("the nearest that the packing has to {FILL} = {wanted} is {}", written as f32)),
            }
        });
        self.describe(&lock(&self.changes)).into_iter().chain(stood_in)
    }
}

pub(super) fn no_value_for_nan(dtype: DataType) -> Error {
    let fix = format!("Choose one with {FILL}, or use {DTYPE} = f32 with a format that holds floats");
    Error::invalid(format!("some samples are NaN, and {dtype} has no value for that"), fix)
}

/// A number that would round to the fill takes the nearest other value.
#[inline]
fn beside_fill(dtype: DataType, value: f64, fill: f64) -> f64 {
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
