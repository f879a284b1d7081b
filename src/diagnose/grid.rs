//! The fetch that the user believes their kernel makes for each sample of its output.

use super::Question;
use crate::error::{Error, Result};
use crate::grid::{Align, Grid, Mapping, Target};
use crate::inspect::request_at;
use crate::texture::{Descriptor, Lookup, Request, TextureKind, TextureStorage, coordinate_units};
use crate::volume::{Axis, Header, PerAxis, Size, TexelIndex};

pub(super) struct OutputGrid {
    pub size: Size,
    /// Whether it spans the texture's own box.
    pub is_box: bool,
    /// Whether it has a sample at each texel's centre, and no others.
    pub is_identity: bool,
    /// How far the kernel's own arithmetic may move a coordinate.
    pub slack: PerAxis<f32>,
    descriptor: Descriptor,
    like: Request,
    target: Target,
}

impl OutputGrid {
    /// `size` is the output's, which a grid other than [`Grid::Same`] has to agree with.
    pub fn new(descriptor: &Descriptor, array: &Header, question: &Question, size: Option<Size>) -> Result<Self> {
        let grid = match (&question.grid, size) {
            (Grid::Same, Some(size)) => &Grid::Size { size, align: Some(Align::Edges) },
            (grid, _) => grid,
        };
        let (mut target, mut like) = (Target::new(array, grid)?, question.like);
        if let Some(size) = size.filter(|&size| size != target.size) {
            let cause = format!("the output is {size}, and the grid has {} samples", target.size);
            return Err(Error::invalid(cause, "Give the grid that the kernel filled, with x first"));
        }
        let is_one_layer = descriptor.kind.is_layered() && like.layer.is_some() && target.size.z == 1;
        if descriptor.kind != TextureKind::ThreeD && target.size.z != array.size.z && !is_one_layer {
            let cause = format!(
                "the output has {} slices, and the {} texture {}",
                target.size.z, descriptor.kind, array.size.z
            );
            return Err(Error::invalid(cause, "Give a slice for each layer and face, or one slice and its layer"));
        }
        like.layer = like.layer.filter(|_| is_one_layer || !descriptor.kind.is_layered());
        like.lookup = if matches!(like.lookup, Lookup::Index(_)) { Lookup::Plain } else { like.lookup };
        if let Mapping::Separable(axes) = &mut target.mapping {
            for axis in Axis::ALL {
                // Longitudes may be counted from another texel than the first, and over several turns.
                let (length, start) = (array.size[target.order[axis]], axes[axis].start as f64);
                axes[axis] = axes[axis].within_one_turn(length);
                let rolled = axes[axis].texels.iter_mut().filter(|_| start > 0.0);
                rolled.for_each(|at| *at = (*at + start).rem_euclid(length as f64));
            }
        }
        let units = coordinate_units(descriptor.is_normalized(), descriptor.size);
        let slack = PerAxis::from_fn(|axis| {
            let has_axis =
                (axis as usize) < descriptor.kind.coordinates() && descriptor.storage != TextureStorage::Linear;
            // Under half of the filter's step, unless an f32 is coarser than that.
            let texels = f64::max(1.0 / 1024.0, 4.0 * f64::from(f32::EPSILON) * descriptor.size[axis] as f64);
            let unit = if descriptor.kind.is_cube() { descriptor.size.x as f64 } else { units[axis] };
            if has_axis { (texels / unit) as f32 } else { 0.0 }
        });
        let is_box = matches!(grid, Grid::Same | Grid::Size { .. } | Grid::Scale { .. } | Grid::Zoom { .. });
        let (size, is_identity) = (target.size, is_box && target.size == array.size);
        Ok(Self { size, is_box, is_identity, slack, descriptor: *descriptor, like, target })
    }

    /// In the texels of level 0, with centres at i + 0.5.
    #[inline]
    pub fn place(&self, index: TexelIndex) -> PerAxis<f64> {
        let (texels, mut place) = (self.target.mapping.texels(), PerAxis::splat(0.0));
        Axis::ALL.into_iter().for_each(|axis| place[self.target.order[axis]] = texels(axis, index.to_array()));
        place
    }

    #[inline]
    pub fn request(&self, index: TexelIndex) -> Request {
        let request = request_at(&self.descriptor, self.place(index), self.like.lookup);
        Request { layer: self.like.layer.or(request.layer), ..request }
    }

    /// Whether each coordinate follows from the index on its own axis.
    pub fn is_separable(&self) -> bool {
        matches!(self.target.mapping, Mapping::Separable(_))
            && self.target.order.to_array() == Axis::ALL
            && !self.descriptor.kind.is_cube()
            && self.descriptor.storage != TextureStorage::Linear
    }

    /// The texels that one step on every axis of the output moves the fetch by, on average.
    pub fn step(&self, axis: Axis) -> f64 {
        let along = |own: Axis| match self.size[own] - 1 {
            0 if self.is_box && own == axis => self.descriptor.size[axis] as f64,
            0 => 0.0,
            last => {
                let end = TexelIndex::from_fn(|other| if other == own { last } else { 0 });
                (self.place(end)[axis] - self.place(TexelIndex::default())[axis]) / last as f64
            }
        };
        Axis::ALL.into_iter().map(along).sum()
    }

    /// How a kernel gets it right.
    pub fn formula(&self, normalized: bool) -> &'static str {
        let is_centred = |&axis: &Axis| (2.0 * self.place(TexelIndex::default())[axis] - self.step(axis)).abs() < 1e-9;
        match (self.is_box, Axis::ALL.iter().all(is_centred), normalized) {
            (false, ..) => "Add 0.5 once, to the index in the texture, whose centres are at i + 0.5.",
            (true, true, true) => "Fetch sample i of m at (i + 0.5) / m.",
            (true, true, false) => "Fetch sample i of m at (i + 0.5) * n / m, on an axis of n texels.",
            (true, false, true) => "Fetch sample i of m at (i * (n - 1) / (m - 1) + 0.5) / n, on an axis of n texels.",
            (true, false, false) => "Fetch sample i of m at i * (n - 1) / (m - 1) + 0.5, on an axis of n texels.",
        }
    }
}
