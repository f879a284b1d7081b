//! The source as a target's samples expect it: transposed, and with its longitudes in order and none twice.

use std::ops::Range;
use std::sync::Arc;

use crate::Result;
use crate::formats::permuted;
use crate::grid::{Mapping, Target, WorldAxis};
use crate::texture::AddressMode;
use crate::volume::{Access, Axis, Block, Buffer, Header, PerAxis, Source};

/// Whether each of the output's axes is a longitude that goes all the way round, once any repeats are left out.
pub(super) fn circles(source: &Header, target: &Target) -> PerAxis<bool> {
    PerAxis::from_fn(|axis| {
        let own = target.order[axis];
        let is_counted = matches!(&target.mapping, Mapping::Separable(axes) if axes[axis].period.is_some());
        let is_whole = || WorldAxis::new(source, own).is_ok_and(|world| world.period() == Some(source.size[own]));
        let is_region = matches!(&target.mapping, Mapping::Separable(axes) if axes[axis].start > 0);
        is_counted || (!is_region && source.geometry.axes[own].turn().is_some() && is_whole())
    })
}

/// `address` is by the output's axes. Where it does not wrap, the samples are brought within one turn.
pub(super) fn seen_by(
    mut source: Arc<dyn Source>,
    target: &mut Target,
    address: PerAxis<AddressMode>,
    may_crop: bool,
) -> Result<Arc<dyn Source>> {
    let (mut header, mut roll) = (source.header().clone(), None);
    if let Mapping::Separable(axes) = &mut target.mapping {
        for axis in Axis::ALL {
            if axes[axis].start > 0 {
                header.geometry.roll(target.order[axis], axes[axis].start);
                roll = Some((target.order[axis], axes[axis].start));
            }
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
        source = permuted(Box::new(Meridians { source, header, roll }), target.order)?.into();
    } else if header.size != source.header().size || roll.is_some() {
        source = Arc::new(Meridians { source, header, roll });
    }
    Ok(source)
}

/// Its header still lists every longitude, since a repeated one may hold half of the first one's bounds.
struct Meridians {
    source: Arc<dyn Source>,
    header: Header,
    /// An axis, and the texel along it that comes first.
    roll: Option<(Axis, usize)>,
}

impl Source for Meridians {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read_slices(&self, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        self.read_block(frame, &Block { z: slices, ..Block::whole(self.header.size) }, out)
    }

    fn read_block(&self, frame: usize, block: &Block, out: &mut [u8]) -> Result<()> {
        let Some((axis, start)) = self.roll else { return self.source.read_block(frame, block, out) };
        let (length, mut across) = (self.header.size[axis], block.clone());
        across[axis] = 0..length;
        let mut stored = Buffer::zeroed(across.size().count() * self.header.texel_bytes())?;
        self.source.read_block(frame, &across, &mut stored)?;
        let step = block.size().to_array()[..axis as usize].iter().product::<usize>() * self.header.texel_bytes();
        for (line, out) in stored.chunks_exact_mut(length * step).zip(out.chunks_exact_mut(block[axis].len() * step)) {
            line.rotate_left(start * step);
            out.copy_from_slice(&line[block[axis].start * step..][..out.len()]);
        }
        Ok(())
    }

    fn access(&self) -> Access {
        self.source.access()
    }

    fn finish(&self) -> Result<()> {
        self.source.finish()
    }
}
