//! Channels chosen, and axes transposed.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::volume::{
    Access, Axis, AxisInfo, Block, Buffer, Geometry, Header, PerAxis, SLAB_BYTES, Size, Source, Volume, World, scatter,
    slabs,
};

/// Some channels of a source.
pub struct Selected {
    source: Box<dyn Source>,
    header: Header,
    channels: Vec<usize>,
}

impl Selected {
    pub fn new(source: Box<dyn Source>, channels: Vec<usize>) -> Result<Self> {
        let old = source.header();
        if channels.is_empty() || channels.iter().any(|&channel| channel >= old.channels) {
            let fix = format!("Channels count from 0, and the last is {}", old.channels - 1);
            return Err(Error::invalid(format!("the channels {channels:?} cannot be selected"), fix));
        }
        let mut header = Header { channels: channels.len(), ..old.clone() };
        header.metadata.select(&channels, old.channels);
        Ok(Self { source, header, channels })
    }
}

/// Each new axis is the old axis that `order` names.
pub fn permuted_header(old: &Header, order: PerAxis<Axis>) -> Result<Header> {
    if !Axis::ALL.iter().all(|axis| order.to_array().contains(axis)) {
        return Err(Error::invalid("a permutation must name x, y and z once each", "Write it as in yzx"));
    }
    let size = Size::from_fn(|axis| old.size[order[axis]]);
    let mut header = Header { size, geometry: permuted(old.geometry.clone(), order), ..old.clone() };
    if order.to_array() != Axis::ALL {
        header.metadata.forget_grid();
        header.metadata.fortran_order = None;
    }
    Ok(header)
}

impl Volume {
    /// A transposed copy, in which each new axis is the old axis that `order` names.
    pub fn permuted(&self, order: PerAxis<Axis>) -> Result<Self> {
        let header = permuted_header(self.header(), order)?;
        let (mut values, mut walk, size) = (Buffer::zeroed(header.frame_bytes())?, [(0, 0); 3], header.size);
        for (axis, stride) in Axis::ALL.into_iter().zip([1, size.x, size.x * size.y]) {
            walk[2 - order[axis] as usize] = (size[axis], stride);
        }
        scatter(self.bytes(), &walk, header.texel_bytes(), &mut values);
        Self::from_buffer(header, values)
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

impl Source for Selected {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read_slices(&self, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        self.read_block(frame, &Block { z: slices, ..Block::whole(self.header.size) }, out)
    }

    fn read_block(&self, frame: usize, block: &Block, out: &mut [u8]) -> Result<()> {
        let (old_texel, width) = (self.source.header().texel_bytes(), self.header.dtype.bytes());
        let slice_bytes = block.x.len() * block.y.len() * old_texel;
        let mut stored = Buffer::zeroed((slice_bytes * block.z.len()).min(SLAB_BYTES.max(slice_bytes)))?;
        let mut texels = out.chunks_exact_mut(self.header.texel_bytes());
        for slab in slabs(block.z.clone(), slice_bytes) {
            let stored = &mut stored[..slab.len() * slice_bytes];
            self.source.read_block(frame, &Block { z: slab, ..block.clone() }, stored)?;
            for (old, new) in stored.chunks_exact(old_texel).zip(&mut texels) {
                for (out, channel) in new.chunks_exact_mut(width).zip(&self.channels) {
                    out.copy_from_slice(&old[channel * width..][..width]);
                }
            }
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
