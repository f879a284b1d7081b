//! A source as one writer gets it: with metadata that fits its shape, and displacements as the format has them.

use std::ops::Range;

use glam::DMat3;

use super::Part;
use crate::error::Result;
use crate::volume::{Convert, Header, Intent, MeasurementFrame, Source, Space, with_type};

/// The header for a writer that keeps these parts, and whether the first two channels change their sign.
pub(super) fn adapt(header: &Header, keeps: &[Part]) -> (Header, bool) {
    let mut header = header.clone();
    let metadata = &mut header.metadata;
    metadata.fit(header.channels, header.frames);
    // ITK turns only floats.
    let can_turn = keeps.contains(&Part::Displacements) && header.dtype.is_float() && matches!(header.channels, 2 | 3);
    let turns = metadata.intent.take_if(|intent| can_turn && intent.code == Intent::DISPLACEMENT).is_some();
    if turns {
        metadata.measurement_frame = Some(MeasurementFrame { axes: DMat3::IDENTITY, space: Some(Space::Lps) });
    }
    (header, turns)
}

pub(super) struct Adapted<'a> {
    source: &'a dyn Source,
    header: Header,
    turns_displacements: bool,
}

impl<'a> Adapted<'a> {
    pub fn new(source: &'a dyn Source, keeps: &[Part]) -> Self {
        let (header, turns_displacements) = adapt(source.header(), keeps);
        Self { source, header, turns_displacements }
    }
}

impl Source for Adapted<'_> {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read_slices(&self, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        self.source.read_slices(frame, slices, out)?;
        if self.turns_displacements {
            with_type!(self.header.dtype, T => {
                let texels = bytemuck::cast_slice_mut::<_, T>(out).chunks_exact_mut(self.header.channels);
                for value in texels.flat_map(|texel| &mut texel[..2]) {
                    if self.header.fill != Some(value.widen()) {
                        *value = T::nearest(0.0 - value.widen());
                    }
                }
            });
        }
        Ok(())
    }

    fn least_depth(&self) -> usize {
        self.source.least_depth()
    }

    fn finish(&self) -> Result<()> {
        self.source.finish()
    }
}
