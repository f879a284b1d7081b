//! A source with its axes transposed, which is an array with other names for its dimensions.

use std::ops::Range;

use super::array::{Array, Layout, Role};
use super::array_source::ArraySource;
use crate::error::Result;
use crate::volume::rearrange::permuted_header;
use crate::volume::{Access, Axis, Block, PerAxis, Source};

/// Each new axis is the old axis that `order` names.
pub fn permuted(source: Box<dyn Source>, order: PerAxis<Axis>) -> Result<Box<dyn Source>> {
    let (header, mut layout) = (permuted_header(source.header(), order)?, Layout::interleaved(source.header()));
    for (role, new) in [Role::X, Role::Y, Role::Z].into_iter().zip(Axis::ALL) {
        layout.0[3 - order[new] as usize].0 = role;
    }
    Ok(Box::new(ArraySource::unchecked(header, layout, Interleaved(source))))
}

struct Interleaved(Box<dyn Source>);

impl Array for Interleaved {
    fn read_box(&self, ranges: &[Range<usize>], out: &mut [u8]) -> Result<()> {
        self.0.read_block(ranges[0].start, &Block::from_fn(|axis| ranges[3 - axis as usize].clone()), out)
    }

    fn access(&self) -> Access {
        self.0.access()
    }

    fn finish(&self) -> Result<()> {
        self.0.finish()
    }
}
