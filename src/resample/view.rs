//! The source as a target's samples expect it: transposed, and without the meridians that it repeats.

use std::ops::Range;
use std::sync::Arc;

use crate::Result;
use crate::dataset::Rearranged;
use crate::grid::{Mapping, Target, WorldAxis};
use crate::texture::AddressMode;
use crate::volume::{Axis, Block, Header, PerAxis, Source};

/// Whether each of the output's axes is a longitude that goes all the way round, once any repeats are left out.
pub(super) fn circles(source: &Header, target: &Target) -> PerAxis<bool> {
    PerAxis::from_fn(|axis| {
        let own = target.order[axis];
        let is_counted = matches!(&target.mapping, Mapping::Separable(axes) if axes[axis].period.is_some());
        let is_whole = || WorldAxis::new(source, own).is_ok_and(|world| world.period() == Some(source.size[own]));
        is_counted || (source.geometry.axes[own].turn().is_some() && is_whole())
    })
}

/// `address` is by the output's axes. Where it does not wrap, the samples are brought within one turn.
pub(super) fn seen_by(
    mut source: Arc<dyn Source>,
    target: &mut Target,
    address: PerAxis<AddressMode>,
    may_crop: bool,
) -> Result<Arc<dyn Source>> {
    let mut header = source.header().clone();
    if let Mapping::Separable(axes) = &mut target.mapping {
        for axis in Axis::ALL {
            let length = &mut header.size[target.order[axis]];
            match axes[axis].period {
                Some(period) if address[axis] == AddressMode::Wrap && (may_crop || period == *length) => {
                    *length = period
                }
                Some(_) => axes[axis] = axes[axis].within_one_turn(*length),
                None => {}
            }
        }
    }
    if target.order.to_array() != Axis::ALL {
        source = Arc::new(Rearranged::new(Box::new(Cropped { source, header }), None, Some(target.order))?);
    } else if header.size != source.header().size {
        source = Arc::new(Cropped { source, header });
    }
    Ok(source)
}

/// Its header still lists every longitude, since a repeated one may hold half of the first one's bounds.
struct Cropped {
    source: Arc<dyn Source>,
    header: Header,
}

impl Source for Cropped {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read_slices(&self, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        self.read_block(frame, &Block { z: slices, ..Block::whole(self.header.size) }, out)
    }

    fn read_block(&self, frame: usize, block: &Block, out: &mut [u8]) -> Result<()> {
        self.source.read_block(frame, block, out)
    }

    fn finish(&self) -> Result<()> {
        self.source.finish()
    }
}
