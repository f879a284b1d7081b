//! A source with its channels chosen and its axes transposed.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::volume::{
    Axis, AxisInfo, Block, Buffer, Geometry, Header, PerAxis, SLAB_BYTES, Size, Source, Volume, World, slabs,
};

pub struct Rearranged {
    source: Box<dyn Source>,
    header: Header,
    channels: Vec<usize>,
    /// The old axis that each new axis is.
    order: PerAxis<Axis>,
}

impl Rearranged {
    pub fn new(source: Box<dyn Source>, channels: Option<Vec<usize>>, order: Option<PerAxis<Axis>>) -> Result<Self> {
        let old = source.header();
        let channels = channels.unwrap_or_else(|| (0..old.channels).collect());
        if channels.is_empty() || channels.iter().any(|&channel| channel >= old.channels) {
            let fix = format!("Channels count from 0, and the last is {}", old.channels - 1);
            return Err(Error::invalid(format!("the channels {channels:?} cannot be selected"), fix));
        }
        let order = order.unwrap_or(Axis::ALL.into());
        if !Axis::ALL.iter().all(|axis| order.to_array().contains(axis)) {
            return Err(Error::invalid("a permutation must name x, y and z once each", "Write it as in yzx"));
        }
        let size = Size::from_fn(|axis| old.size[order[axis]]);
        let geometry = permuted(old.geometry.clone(), order);
        let mut header = Header { size, channels: channels.len(), geometry, ..old.clone() };
        header.metadata.select(&channels, old.channels);
        if order.to_array() != Axis::ALL {
            header.metadata.forget_grid();
            header.metadata.fortran_order = None;
        }
        Ok(Self { source, header, channels, order })
    }
}

impl Volume {
    /// A transposed copy, in which each new axis is the old axis that `order` names.
    pub fn permuted(&self, order: PerAxis<Axis>) -> Result<Self> {
        Self::read(&Rearranged::new(Box::new(self.clone()), None, Some(order))?, 0)
    }
}

/// The one permutation that does `first` and then `further`.
pub fn permute_further(first: Option<PerAxis<Axis>>, further: PerAxis<Axis>) -> PerAxis<Axis> {
    first.map_or(further, |first| PerAxis::from_fn(|axis| first[further[axis]]))
}

fn permuted(mut old: Geometry, order: PerAxis<Axis>) -> Geometry {
    let moved = || Axis::ALL.into_iter().filter(|&axis| order[axis] != axis);
    // A patient's left and right stay where they are, so listed places become distances along their axis.
    if old.space.or(old.presumed_space).is_some() {
        moved().for_each(|axis| list_as_distances(&mut old.axes[axis]));
    }
    let mut new = Geometry { axes: PerAxis::from_fn(|axis| old.axes[order[axis]].clone()), ..old.clone() };
    if old.origin.is_some() || old.directions.is_some() {
        new.directions = Some(PerAxis::from_fn(|axis| old.direction(order[axis])));
    }
    let is_anatomical = new.space.or(new.presumed_space).is_some();
    let lists = |axis: Axis| old.axes[axis].coordinates.is_some();
    // Listed coordinates belong to their axis, so the world's components move with it.
    if moved().any(lists) || (!is_anatomical && Axis::ALL.into_iter().any(lists)) {
        let follow = |point: World| World::from_fn(|axis| point[order[axis]]);
        new.origin = new.origin.map(follow);
        new.directions = new.directions.map(|directions| PerAxis::from_fn(|axis| follow(directions[axis])));
        (new.space, new.presumed_space) = (None, None);
    }
    new
}

/// Coordinates that turn back have no such form, and stay.
fn list_as_distances(info: &mut AxisInfo) {
    let runs_one_way = |all: &mut Vec<f64>| all.is_sorted_by(|a, b| a < b) || all.is_sorted_by(|a, b| a > b);
    if let Some(all) = info.coordinates.take_if(runs_one_way) {
        let is_uneven = info.spacing.is_none() && all.len() > 1;
        info.distances = is_uneven.then(|| all.iter().map(|at| (at - all[0]).abs()).collect());
        info.bounds = None;
    }
}

impl Source for Rearranged {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read_slices(&self, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        self.read_block(frame, &Block { z: slices, ..Block::whole(self.header.size) }, out)
    }

    fn read_block(&self, frame: usize, block: &Block, out: &mut [u8]) -> Result<()> {
        let (old_texel, width) = (self.source.header().texel_bytes(), self.header.dtype.bytes());
        let (mut old, mut strides) = (block.clone(), Size::default());
        for (axis, stride) in Axis::ALL.into_iter().zip([1, block.x.len(), block.x.len() * block.y.len()]) {
            (old[self.order[axis]], strides[self.order[axis]]) =
                (block[axis].clone(), stride * self.header.texel_bytes());
        }
        let slice_bytes = old.x.len() * old.y.len() * old_texel;
        let mut stored = Buffer::zeroed((slice_bytes * old.z.len()).min(SLAB_BYTES.max(slice_bytes)))?;
        for slab in slabs(old.z.clone(), slice_bytes) {
            let (stored, first) = (&mut stored[..slab.len() * slice_bytes], slab.start - old.z.start);
            self.source.read_block(frame, &Block { z: slab, ..old.clone() }, stored)?;
            for (row, texels) in stored.chunks_exact(old.x.len() * old_texel).enumerate() {
                let start = (first + row / old.y.len()) * strides.z + row % old.y.len() * strides.y;
                for (x, texel) in texels.chunks_exact(old_texel).enumerate() {
                    for (out, channel) in out[start + x * strides.x..].chunks_exact_mut(width).zip(&self.channels) {
                        out.copy_from_slice(&texel[channel * width..][..width]);
                    }
                }
            }
        }
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        self.source.finish()
    }
}
