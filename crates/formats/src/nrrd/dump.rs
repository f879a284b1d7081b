//! The parts of a NRRD that `texelscope_dump` adds: its keys, and 16-bit floats saved as 32-bit ones.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use half::f16;

use super::fields::Fields;
use crate::error::{Error, Result};
use crate::volume::{Buffer, DataType, Header, Source};
use crate::{Input, Opened};

pub(super) const KEY_PREFIX: &str = "texelscope_";

/// The keys of a dump without their prefix, or `None` for any other file.
pub fn dump_keys(path: &Path) -> Result<Option<HashMap<String, String>>> {
    let input = Input::open(path)?;
    let keys = super::recognises(&input).then(|| Fields::read(&input)).transpose()?.map(|fields| fields.dump_keys);
    Ok(keys.filter(|keys| keys.contains_key("dump_version")))
}

/// Gives a dump of f16 texels its own type back.
pub(super) fn restore_halves(fields: &Fields, opened: Opened) -> Opened {
    let header = opened.source.header().clone();
    if header.dtype != DataType::F32 || fields.dump_keys.get("format").is_none_or(|format| format != "f16") {
        return opened;
    }
    let halves = Halves { header: Header { dtype: DataType::F16, ..header }, singles: opened.source };
    Opened { source: Box::new(halves), ..opened }
}

struct Halves {
    header: Header,
    singles: Box<dyn Source>,
}

impl Source for Halves {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read_slices(&self, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        let mut singles = Buffer::zeroed(2 * self.header.slice_bytes())?;
        for (z, out) in slices.zip(out.chunks_exact_mut(self.header.slice_bytes())) {
            self.singles.read_slices(frame, z..z + 1, &mut singles)?;
            for (&single, half) in bytemuck::cast_slice(&singles).iter().zip(out.as_chunks_mut().0) {
                *half = narrow(single)?.to_ne_bytes();
            }
        }
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        self.singles.finish()
    }
}

fn narrow(single: f32) -> Result<u16> {
    let (bits, half) = (single.to_bits(), f16::from_f32(single));
    if single.is_nan() && bits.trailing_zeros() >= 13 {
        // Converting would quiet it, and the point filter returns a NaN's bits as they are.
        Ok((bits >> 16 & 0x8000 | bits >> 13 & 0x7FFF) as u16)
    } else if half.to_f32() == single {
        Ok(half.to_bits())
    } else {
        let cause = format!("the dump says that it holds f16 texels, and {single} is not one");
        Err(Error::inconsistent(cause, "Dump the texture again, or remove the header's texelscope_ lines"))
    }
}
