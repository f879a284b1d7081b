//! From a [`Grid`] and a source to the output's size, geometry and sample positions.

use glam::{DAffine3, DMat3, DVec3};

use super::samples::snap;
use super::{AffineBlock, Align, Grid, Mapping, Samples, WorldAxis};
use crate::volume::{Axis, AxisInfo, Block, Geometry, Header, PerAxis, Size, World};
use crate::{Error, Result};

/// The tables for a longer axis would themselves outgrow memory.
const LONGEST_AXIS: usize = 1 << 26;

/// No sample may lie farther from the volume than this many texels, so that positions fit 64-bit integers.
const FARTHEST: f64 = 1e11;

#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub size: Size,
    pub geometry: Geometry,
    pub mapping: Mapping,
}

impl Target {
    pub fn new(source: &Header, grid: &Grid) -> Result<Self> {
        let target = match grid {
            Grid::Same => {
                Self { geometry: source.geometry.clone(), ..resized(source, source.size, Some(Align::Edges))? }
            }
            Grid::Size { size, align } => resized(source, *size, *align)?,
            Grid::Scale { factors, align } => {
                check_positive("scale", *factors)?;
                resized(source, Size::from_fn(|axis| rounded_count(source.size[axis] as f64 * factors[axis])), *align)?
            }
            Grid::Spacing(spacing) => respaced(source, *spacing)?,
            Grid::Rotate { about, degrees, size } => rotated(source, *about, *degrees, size.unwrap_or(source.size))?,
            Grid::Matrix { rows, size } => {
                let map = DAffine3::from_cols_array_2d(&[0, 1, 2, 3].map(|column| rows.map(|row| row[column])));
                affine(source, size.unwrap_or(source.size), mapped_geometry(&source.geometry, map), map)?
            }
            Grid::Like(other) => like(source, other)?,
            Grid::Axes(axes) => listed(source, axes)?,
        };
        target.check_reach()?;
        Ok(target)
    }

    /// Samples that have no place in the world, such as a picture's pixels.
    pub fn of_samples(axes: PerAxis<Samples>) -> Self {
        let size = Size::from_fn(|axis| axes[axis].texels.len());
        Self { size, geometry: Geometry::default(), mapping: Mapping::Separable(axes) }
    }

    /// The size that a grid with long axes would have, without the time and memory that its tables take.
    pub fn foreseen_size(source: &Header, grid: &Grid) -> Option<Size> {
        let scaled =
            |factor: &dyn Fn(Axis) -> f64| Size::from_fn(|axis| rounded_count(source.size[axis] as f64 * factor(axis)));
        let size = match grid {
            Grid::Size { size, .. } => *size,
            Grid::Scale { factors, .. } => scaled(&|axis| factors[axis]),
            Grid::Spacing(wanted) => {
                scaled(&|axis| source.geometry.axes[axis].spacing.map_or(0.0, |own| own / wanted[axis]))
            }
            _ => return None,
        };
        check_size(size).ok().map(|()| size)
    }

    /// The middle slice, thinned to at most `side` samples each way.
    pub fn middle_slice(&self, side: usize) -> Self {
        // A stride that shared a factor with the grid's ratio could meet only texel centres, where nothing is blended.
        let least = self.size.x.max(self.size.y).div_ceil(side);
        let stride = (least..).find(|stride| [2, 3, 5].iter().all(|factor| stride % factor != 0)).unwrap_or(least);
        let (first, strides) = (Size::new(0, 0, self.size.z / 2), Size::new(stride, stride, self.size.z));
        let mapping = match &self.mapping {
            Mapping::Separable(axes) => {
                Mapping::Separable(PerAxis::from_fn(|axis| axes[axis].thinned(first[axis], strides[axis])))
            }
            Mapping::Affine(map) => {
                let thin = DAffine3::from_scale(DVec3::new(stride as f64, stride as f64, 1.0));
                Mapping::Affine(*map * DAffine3::from_translation(DVec3::Z * first.z as f64) * thin)
            }
        };
        Self {
            size: Size::from_fn(|axis| self.size[axis].div_ceil(strides[axis])),
            geometry: Geometry::default(),
            mapping,
        }
    }

    pub fn check_reach(&self) -> Result<()> {
        let is_near = |texels: &f64| texels.abs() < FARTHEST;
        let all_near = Axis::ALL.iter().all(|&axis| match &self.mapping {
            Mapping::Separable(axes) => axes[axis].texels.iter().chain(axes[axis].cells.as_flattened()).all(is_near),
            Mapping::Affine(map) => {
                map.is_finite() && AffineBlock::new(*map, Block::whole(self.size)).extremes(axis).iter().all(is_near)
            }
        });
        let cause = format!("some samples are not finite, or lie over {FARTHEST:e} texels from the volume");
        if all_near { Ok(()) } else { Err(Error::invalid(cause, "Check the grid's numbers and their units")) }
    }
}

fn rounded_count(exact: f64) -> usize {
    ((exact + 0.5).floor() as usize).max(1)
}

fn check_positive(what: &str, values: PerAxis<f64>) -> Result<()> {
    match values.to_array().into_iter().find(|value| !(value.is_finite() && *value > 0.0)) {
        Some(value) => Err(Error::invalid(format!("a {what} of {value} makes no grid"), "Use numbers above 0")),
        None => Ok(()),
    }
}

fn check_size(size: Size) -> Result<()> {
    if size.to_array().iter().all(|length| (1..=LONGEST_AXIS).contains(length)) {
        return Ok(());
    }
    Err(Error::invalid(format!("the output would be {size}"), format!("Each axis takes 1 to {LONGEST_AXIS} samples")))
}

fn resized(source: &Header, size: Size, align: Option<Align>) -> Result<Target> {
    check_size(size)?;
    let axes = PerAxis::from_fn(|axis| {
        let usual = if source.geometry.axes[axis].is_latitude() { Align::Corners } else { Align::Edges };
        Samples::resized(source.size[axis], size[axis], align.unwrap_or(usual))
    });
    Ok(separable(source, axes))
}

/// Evenly spaced samples on each axis, which keep the source's directions.
fn separable(source: &Header, axes: PerAxis<Samples>) -> Target {
    let old = &source.geometry;
    let mut geometry = old.clone();
    let first = DVec3::from(Axis::ALL.map(|axis| axes[axis].texels[0] - 0.5));
    geometry.origin = Some(World::from_vector(old.index_to_world().transform_point3(first)));
    for axis in Axis::ALL {
        let (samples, info) = (&axes[axis], &old.axes[axis]);
        let step = (samples.cells[samples.cells.len() - 1][1] - samples.cells[0][0]) / samples.cells.len() as f64;
        if info.coordinates.is_some() {
            let world =
                WorldAxis::new(source, axis).ok().filter(|_| samples.texels.len() != source.size[axis] || step != 1.0);
            let at =
                |&texels: &f64| world.as_ref().map(|world| world.world_at(texels)).or(info.coordinate_at(texels - 0.5));
            geometry.set_coordinates(axis, samples.texels.iter().filter_map(at).collect());
        }
        if !info.is_uneven() {
            geometry.axes[axis].spacing = Some(info.mean_spacing() * if step > 0.0 { step } else { 1.0 });
        }
    }
    Target { geometry, ..Target::of_samples(axes) }
}

fn respaced(source: &Header, spacing: PerAxis<f64>) -> Result<Target> {
    check_positive("spacing", spacing)?;
    let mut axes = same_samples(source);
    let mut respaced = Vec::new();
    for axis in Axis::ALL {
        let (n, info, wanted) = (source.size[axis], &source.geometry.axes[axis], spacing[axis]);
        let count = |extent: f64| {
            let count = rounded_count(extent / wanted);
            check_size(Size::new(count, 1, 1)).map(|()| count)
        };
        axes[axis] = match info.spacing {
            Some(own) => Samples::from_fn(n, count(n as f64 * own)?, |j| (j + 0.5) * wanted / own),
            None if info.is_uneven() => {
                let world = WorldAxis::new(source, axis)?;
                let (start, extent) = (world.world_at(0.0), world.world_at(n as f64) - world.world_at(0.0));
                Samples::from_fn(n, count(extent.abs())?, |j| {
                    world.texels_at(start + (j + 0.5) * wanted.copysign(extent))
                })
            }
            None if n == 1 => continue,
            None => {
                let cause = format!("the file gives no spacing for {axis}");
                return Err(Error::invalid(cause, "Give it with --source-spacing, or use --size or --scale"));
            }
        };
        respaced.push(axis);
    }
    let mut target = separable(source, axes);
    respaced.into_iter().for_each(|axis| target.geometry.axes[axis].spacing = Some(spacing[axis]));
    Ok(target)
}

fn same_samples(source: &Header) -> PerAxis<Samples> {
    PerAxis::from_fn(|axis| Samples::resized(source.size[axis], source.size[axis], Align::Edges))
}

fn require_even(geometry: &Geometry, purpose: &str) -> Result<DAffine3> {
    if let Some(axis) = Axis::ALL.into_iter().find(|&axis| geometry.axes[axis].is_uneven()) {
        let cause = format!("{purpose} needs even spacing, and that of {axis} is uneven");
        return Err(Error::invalid(cause, "Make it even with --spacing first"));
    }
    let map = geometry.index_to_world();
    if !map.inverse().is_finite() {
        return Err(Error::invalid("the volume's three axes lie in one plane", "Give it geometry with --source-axis"));
    }
    Ok(map)
}

fn rotated(source: &Header, about: World, degrees: f64, size: Size) -> Result<Target> {
    let about = about.to_vector().try_normalize();
    let about = about.ok_or_else(|| Error::invalid("the axis of rotation has no length", "Use one such as 0,0,1"))?;
    let to_world = require_even(&source.geometry, "a rotation")?.matrix3;
    let turn_back = to_world.inverse() * DMat3::from_axis_angle(about, -degrees.to_radians()) * to_world;
    let [n, m] = [source.size, size].map(|size| DVec3::from(size.to_array().map(|length| length as f64)));
    let matrix = turn_back * DMat3::from_diagonal(n / m);
    let map = DAffine3::from_mat3_translation(matrix, (n - 1.0) / 2.0 - matrix * ((m - 1.0) / 2.0));
    let geometry =
        if size == source.size { source.geometry.clone() } else { resized(source, size, Some(Align::Edges))?.geometry };
    affine(source, size, geometry, map)
}

/// The geometry of the places that `map` reads, so that the output overlays the source.
fn mapped_geometry(source: &Geometry, map: DAffine3) -> Geometry {
    let to_world = source.index_to_world() * map;
    let steps = PerAxis::from_fn(|axis| World::from_vector(to_world.matrix3.col(axis as usize)));
    let mut geometry = Geometry::from_steps(Some(World::from_vector(to_world.translation)), steps, source.space);
    Axis::ALL.into_iter().for_each(|axis| geometry.axes[axis].unit = source.axes[axis].unit.clone());
    geometry
}

fn affine(source: &Header, size: Size, geometry: Geometry, map: DAffine3) -> Result<Target> {
    check_size(size)?;
    let map = DAffine3::from_cols_array(&map.to_cols_array().map(snap));
    let scale = DVec3::new(map.x_axis.x, map.y_axis.y, map.z_axis.z);
    let mapping = if map.matrix3 == DMat3::from_diagonal(scale) {
        Mapping::Separable(PerAxis::from_fn(|axis| {
            let (step, first) = (scale[axis as usize], map.translation[axis as usize]);
            Samples::from_fn(source.size[axis], size[axis], |j| j * step + (first + 0.5))
        }))
    } else {
        Mapping::Affine(map)
    };
    Ok(Target { size, geometry, mapping })
}

fn like(source: &Header, other: &Header) -> Result<Target> {
    for (header, which) in [(source, "this file"), (other, "the file of --like")] {
        if !header.geometry.is_known() {
            let fix = "Use --size, or give geometry with --source-spacing or --source-axis";
            return Err(Error::invalid(format!("{which} has no world coordinates"), fix));
        }
    }
    let mut wanted = other.clone();
    if let Some(space) = source.geometry.space {
        wanted.geometry = wanted.geometry.in_space(space);
    }
    // Both go to one unit, for a file may have a different one on each axis.
    let mut source = source.clone();
    let unit = source.geometry.axes.x.unit.clone().unwrap_or_default();
    if let (Some(own), Some(theirs)) = (source.geometry.in_unit(&unit), wanted.geometry.in_unit(&unit)) {
        (source.geometry, wanted.geometry) = (own, theirs);
    }
    let lists = |header: &Header| Axis::ALL.iter().any(|&axis| header.geometry.axes[axis].coordinates.is_some());
    if (lists(&source) || lists(&wanted))
        && Axis::ALL.iter().all(|&axis| source.geometry.runs_along(axis) && wanted.geometry.runs_along(axis))
    {
        let mut axes = same_samples(&source);
        for axis in Axis::ALL.into_iter().filter(|&axis| source.size[axis] > 1 || other.size[axis] > 1) {
            let theirs = WorldAxis::new(&wanted, axis)?;
            let world: Vec<f64> = (0..other.size[axis]).map(|j| theirs.world_at(j as f64 + 0.5)).collect();
            axes[axis] = Samples::listed(source.size[axis], &WorldAxis::new(&source, axis)?, &world);
        }
        return Ok(Target { geometry: other.geometry.clone(), ..Target::of_samples(axes) });
    }
    let purpose = "--like between oblique grids";
    let map = require_even(&source.geometry, purpose)?.inverse() * require_even(&wanted.geometry, purpose)?;
    affine(&source, other.size, other.geometry.clone(), map)
}

/// The axis that a user means by x, y, z or the file's own name for it.
pub(crate) fn find_axis(geometry: &Geometry, name: &str) -> Result<Axis> {
    let is_named = |info: &AxisInfo| info.name.as_deref().is_some_and(|own| own.eq_ignore_ascii_case(name));
    Axis::from_name(name).or(Axis::ALL.into_iter().find(|&axis| is_named(&geometry.axes[axis]))).ok_or_else(|| {
        let own = Axis::ALL.iter().filter_map(|&axis| geometry.axes[axis].name.as_deref());
        let names: Vec<&str> = ["x", "y", "z"].into_iter().chain(own).collect();
        Error::invalid(format!("there is no axis named {name:?}"), format!("Use one of: {}", names.join(", ")))
    })
}

fn listed(source: &Header, wanted: &[(String, Vec<f64>)]) -> Result<Target> {
    let (mut axes, mut geometry, mut seen) = (same_samples(source), source.geometry.clone(), Vec::new());
    for (name, world) in wanted {
        let axis = find_axis(&source.geometry, name)?;
        if seen.contains(&axis) {
            return Err(Error::invalid(format!("the {axis} axis is given twice"), "Give each axis once"));
        }
        seen.push(axis);
        check_size(Size::new(world.len(), 1, 1))?;
        axes[axis] = Samples::listed(source.size[axis], &WorldAxis::new(source, axis)?, world);
        geometry.set_coordinates(axis, world.clone());
    }
    Ok(Target { geometry, ..Target::of_samples(axes) })
}
