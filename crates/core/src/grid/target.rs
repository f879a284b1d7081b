//! From a [`Grid`] and a source to the output's size, geometry and sample positions.

use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::cells::true_start;
use super::ramp::Ramp;
use super::{Align, Grid, Mapping, Samples, Warp, like, resize, turn};
use crate::error::{Error, Result};
use crate::volume::{Axis, Geometry, Header, PerAxis, Size};

/// The tables for a longer axis would themselves outgrow memory.
const LONGEST_AXIS: usize = 1 << 26;

/// No sample may lie farther from the volume than this many texels, so that positions fit 64-bit integers.
const FARTHEST: f64 = 1e11;

#[derive(Clone, Debug)]
pub struct Target {
    pub size: Size,
    pub geometry: Geometry,
    /// Into the source, once that is transposed by `order`.
    pub mapping: Mapping,
    /// The source's axis that each of the output's is.
    pub order: PerAxis<Axis>,
    /// The output's axes that are the source's, untouched.
    pub kept: PerAxis<bool>,
    /// What was assumed or left alone.
    pub notes: Vec<String>,
}

impl Target {
    pub fn new(source: &Header, grid: &Grid) -> Result<Self> {
        Self::make(source, grid, false)
    }

    /// The same, but axes that only trade places stay separable, so that each sample has a cell.
    pub fn with_cells(source: &Header, grid: &Grid) -> Result<Self> {
        Self::make(source, grid, true)
    }

    fn make(source: &Header, grid: &Grid, needs_cells: bool) -> Result<Self> {
        let start = |axis: Axis| {
            true_start(source.geometry.axes[axis].coordinates.as_deref()?, source.geometry.axes[axis].turn())
        };
        let is_by_place = matches!(grid, Grid::Spacing(_) | Grid::Isotropic(_) | Grid::Axes(_) | Grid::Like(_));
        let Some((own, start)) =
            Axis::ALL.into_iter().find_map(|axis| Some((axis, start(axis)?))).filter(|_| is_by_place)
        else {
            return Self::in_order(source, grid, needs_cells);
        };
        let mut rolled = source.clone();
        rolled.geometry.roll(own, start);
        let mut target = Self::in_order(&rolled, grid, needs_cells)?;
        let axis = Axis::ALL.into_iter().find(|&axis| target.order[axis] == own).unwrap_or(own);
        match &mut target.mapping {
            Mapping::Separable(_) if target.kept[axis] => target.geometry.roll(axis, source.size[own] - start),
            Mapping::Separable(axes) => axes[axis].start = start,
            _ => return Self::in_order(source, grid, needs_cells),
        }
        Ok(target)
    }

    fn in_order(source: &Header, grid: &Grid, needs_cells: bool) -> Result<Self> {
        let target = match grid {
            Grid::Same => Self::unchanged(source),
            Grid::Size { size, align } => resize::resized(source, *size, *align)?,
            Grid::Scale { factors, align } => resize::scaled(source, *factors, *align)?,
            Grid::Zoom { factor, align } => resize::zoomed(source, *factor, *align)?,
            Grid::Spacing(spacing) => resize::respaced(source, PerAxis::from_fn(|axis| Some(spacing[axis])))?,
            Grid::Isotropic(spacing) => resize::isotropic(source, *spacing)?,
            Grid::Axes(axes) => resize::listed(source, axes)?,
            Grid::Rotate { about, degrees, size } => {
                turn::rotated(source, *about, *degrees, size.unwrap_or(source.size))?
            }
            Grid::Matrix { rows, size } => turn::mapped(source, rows, size.unwrap_or(source.size))?,
            Grid::Straight(spacing) => turn::straightened(source, *spacing)?,
            Grid::Like(other) => like::like(source, other, needs_cells)?,
        };
        target.check_reach()?;
        Ok(target)
    }

    pub fn unchanged(source: &Header) -> Self {
        let same = |axis| Samples::resized(source.size[axis], source.size[axis], Align::Edges);
        Self {
            geometry: source.geometry.clone(),
            kept: PerAxis::splat(true),
            ..Self::of_samples(PerAxis::from_fn(same))
        }
    }

    /// Samples that have no place in the world, such as a picture's pixels.
    pub fn of_samples(axes: PerAxis<Samples>) -> Self {
        Self::of(Size::from_fn(|axis| axes[axis].texels.len()), Geometry::default(), Mapping::Separable(axes))
    }

    pub(super) fn of(size: Size, geometry: Geometry, mapping: Mapping) -> Self {
        Self { size, geometry, mapping, order: Axis::ALL.into(), kept: PerAxis::splat(false), notes: Vec::new() }
    }

    /// Gives one axis of a separable target other samples. The caller describes them in `geometry`.
    pub fn set_samples(&mut self, axis: Axis, samples: Samples) {
        (self.size[axis], self.kept[axis]) = (samples.texels.len(), false);
        if let Mapping::Separable(axes) = &mut self.mapping {
            axes[axis] = samples;
        }
    }

    /// The size that a grid with long axes would have, without the time and memory that its tables take.
    pub fn foreseen_size(source: &Header, grid: &Grid) -> Option<Size> {
        let spaced = |axis: Axis, wanted: f64| source.geometry.axes[axis].spacing.map_or(0.0, |own| own / wanted);
        let factors = match grid {
            Grid::Size { size, .. } => return check_size(*size).ok().map(|()| *size),
            Grid::Scale { factors, .. } => *factors,
            Grid::Zoom { factor, .. } => resize::zoom_factors(source, *factor),
            Grid::Spacing(wanted) => PerAxis::from_fn(|axis| spaced(axis, wanted[axis])),
            Grid::Isotropic(wanted) => {
                let wanted = resize::isotropic_spacing(source, *wanted);
                PerAxis::from_fn(|axis| wanted[axis].map_or(1.0, |wanted| spaced(axis, wanted)))
            }
            _ => return None,
        };
        let size = Size::from_fn(|axis| rounded_count(source.size[axis] as f64 * factors[axis]));
        check_size(size).ok().map(|()| size)
    }

    /// The middle slice, thinned to at most `side` samples each way.
    pub fn middle_slice(&self, side: usize) -> Self {
        // A stride that shared a factor with the grid's ratio could meet only texel centres, where nothing is blended.
        let least = self.size.x.max(self.size.y).div_ceil(side);
        let stride = (least..).find(|stride| [2, 3, 5].iter().all(|factor| stride % factor != 0)).unwrap_or(least);
        let (first, strides) = (Size::new(0, 0, self.size.z / 2), Size::new(stride, stride, self.size.z));
        let size = Size::from_fn(|axis| self.size[axis].div_ceil(strides[axis]));
        let mapping = match &self.mapping {
            Mapping::Separable(axes) => {
                Mapping::Separable(PerAxis::from_fn(|axis| axes[axis].thinned(first[axis], strides[axis])))
            }
            Mapping::Affine(map) => {
                let thin = DAffine3::from_scale(DVec3::new(stride as f64, stride as f64, 1.0));
                Mapping::Affine(*map * DAffine3::from_translation(DVec3::Z * first.z as f64) * thin)
            }
            Mapping::Warped(map, warp) => {
                let output = PerAxis::from_fn(|axis| {
                    let indices = (0..size[axis]).map(|j| (first[axis] + j * strides[axis]) as f64);
                    let even = |index| warp.output[axis].as_ref().map_or(index, |ramp| ramp.at(index));
                    Some(Ramp::over_indices(&indices.map(even).collect::<Vec<_>>(), 0.0, 1.0))
                });
                Mapping::Warped(*map, Arc::new(Warp { output, source: warp.source.clone() }))
            }
        };
        Self { order: self.order, ..Self::of(size, Geometry::default(), mapping) }
    }

    pub fn check_reach(&self) -> Result<()> {
        let is_near = |texels: &f64| texels.abs() < FARTHEST;
        let (texels, last) = (self.mapping.texels(), self.size.to_array().map(|length| length - 1));
        let all_near = Axis::ALL.iter().all(|&axis| match &self.mapping {
            Mapping::Separable(axes) => axes[axis].texels.iter().chain(axes[axis].cells.as_flattened()).all(is_near),
            _ => (0..8).all(|corner| is_near(&texels(axis, [0, 1, 2].map(|own| (corner >> own & 1) * last[own])))),
        });
        let cause = format!("some samples are not finite, or lie over {FARTHEST:e} texels from the volume");
        if all_near { Ok(()) } else { Err(Error::invalid(cause, "Check the grid's numbers and their units")) }
    }
}

/// How far, in texels, the rounding of a header to f32 or to a few decimals may move a sample.
pub fn rounding_slack(source: &Header) -> PerAxis<f64> {
    let origin = source.geometry.origin.unwrap_or_default().to_vector().abs().max_element();
    PerAxis::from_fn(|axis| {
        let reach = origin / source.geometry.axes[axis].mean_spacing() + source.size[axis] as f64;
        (reach * 4.0 * f64::from(f32::EPSILON)).clamp(1e-5, 1e-3)
    })
}

pub(super) fn rounded_count(exact: f64) -> usize {
    ((exact + 0.5).floor() as usize).max(1)
}

pub(super) fn check_positive(what: &str, values: impl IntoIterator<Item = f64>) -> Result<()> {
    match values.into_iter().find(|value| !(value.is_finite() && *value > 0.0)) {
        Some(value) => Err(Error::invalid(format!("a {what} of {value} makes no grid"), "Use numbers above 0")),
        None => Ok(()),
    }
}

pub(super) fn check_size(size: Size) -> Result<()> {
    if size.to_array().iter().all(|length| (1..=LONGEST_AXIS).contains(length)) {
        return Ok(());
    }
    Err(Error::invalid(format!("the output would be {size}"), format!("Each axis takes 1 to {LONGEST_AXIS} samples")))
}
