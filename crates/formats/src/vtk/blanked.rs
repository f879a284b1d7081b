//! Values that a second array marks as missing.

use std::ops::Range;

use super::Field;
use crate::error::Result;
use crate::volume::{Buffer, DataType, Header, Source, for_each_slab};

/// Whether a byte of a mask hides its point or cell.
type Hides = fn(u8) -> bool;

/// How this array hides texels, if it is a mask. A ghost that only repeats another piece's value is not hidden.
pub(super) fn rule(field: &Field) -> Option<Hides> {
    const HIDDEN_POINT: u8 = 2;
    const HIDDEN_CELL: u8 = 32;
    match (&*field.name, field.on_cells) {
        _ if field.channels != 1 || !matches!(field.dtype, Ok(DataType::U8 | DataType::I8)) => None,
        ("vtkGhostType", false) => Some(|flags| flags & HIDDEN_POINT != 0),
        ("vtkGhostType", true) => Some(|flags| flags & HIDDEN_CELL != 0),
        // Probing and Resample To Image leave zeros outside their input, and say so here.
        ("vtkValidPointMask", _) => Some(|is_valid| is_valid == 0),
        _ => None,
    }
}

/// The values with NaN wherever a mask hides them. They keep their type unless that is an integer and one is hidden.
pub(super) fn apply(
    values: Box<dyn Source>,
    mask: Box<dyn Source>,
    hides: Hides,
    notes: &mut Vec<String>,
) -> Result<Box<dyn Source>> {
    let mut count = 0;
    for_each_slab(&*mask, 0..1, |slab| {
        count += slab.iter().filter(|&&byte| hides(byte)).count();
        Ok(())
    })?;
    if count == 0 {
        return Ok(values);
    }
    let dtype = match values.header().dtype {
        dtype if dtype.is_float() => dtype,
        dtype if dtype.bytes() <= 2 => DataType::F32,
        _ => DataType::F64,
    };
    let name = mask.header().value_name.as_deref().unwrap_or_default();
    notes.push(format!("the texels that {name} hides are read as NaN, in {dtype}: {count}"));
    Ok(Box::new(Blanked { header: Header { dtype, ..values.header().clone() }, values, mask, hides }))
}

struct Blanked {
    header: Header,
    values: Box<dyn Source>,
    mask: Box<dyn Source>,
    hides: Hides,
}

impl Source for Blanked {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read_slices(&self, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        let own = self.values.header();
        let (mut stored, mut mask) = (Buffer::zeroed(own.slice_bytes())?, Buffer::zeroed(own.size.x * own.size.y)?);
        let mut values = vec![0.0; own.size.x * own.channels];
        for (z, out) in slices.zip(out.chunks_exact_mut(self.header.slice_bytes())) {
            self.values.read_slices(frame, z..z + 1, &mut stored)?;
            self.mask.read_slices(frame, z..z + 1, &mut mask)?;
            let rows = stored.chunks_exact(own.row_bytes()).zip(mask.chunks_exact(own.size.x));
            for ((row, mask), out) in rows.zip(out.chunks_exact_mut(self.header.row_bytes())) {
                own.dtype.decode(row, &mut values);
                let texels = values.chunks_exact_mut(own.channels).zip(mask);
                texels.filter(|&(_, &byte)| (self.hides)(byte)).for_each(|(texel, _)| texel.fill(f64::NAN));
                self.header.dtype.encode(&values, out);
            }
        }
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        self.values.finish().and_then(|()| self.mask.finish())
    }
}
