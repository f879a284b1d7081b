//! Grids that are oblique to their source.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3};

use super::ramp::Ramp;
use super::samples::snap;
use super::target::{check_positive, check_size, rounded_count};
use super::{Align, Mapping, Samples, Target, Warp, resize};
use crate::error::{Error, Result};
use crate::setting::{AXIS, LIKE, MATRIX, ROTATE, SCALE, SIZE, SOURCE_AXIS, SPACING};
use crate::volume::{Axis, Geometry, Header, PerAxis, Size, World};

/// From an index, counted in mean steps on an uneven axis.
fn to_world(geometry: &Geometry) -> Result<DAffine3> {
    let map = geometry.index_to_world();
    let flat =
        || Error::invalid("the volume's three axes lie in one plane", format!("Give it geometry with {SOURCE_AXIS}"));
    map.inverse().is_finite().then_some(map).ok_or_else(flat)
}

pub(super) fn rotated(source: &Header, about: World, degrees: f64, size: Size) -> Result<Target> {
    let about = about.to_vector().try_normalize();
    let about = about.ok_or_else(|| Error::invalid("the axis of rotation has no length", "Use one such as 0,0,1"))?;
    let axes = &source.geometry.axes;
    let to_world = to_world(&source.geometry.by_bearing(source.size).in_one_unit())?.matrix3;
    let turn_back = to_world.inverse() * DMat3::from_axis_angle(about, -degrees.to_radians()) * to_world;
    let is_moved = |axis: Axis| !turn_back.row(axis as usize).abs_diff_eq(DVec3::AXES[axis as usize], 1e-9);
    if let Some(axis) = Axis::ALL.into_iter().find(|&axis| axes[axis].is_series() && is_moved(axis)) {
        let cause = format!("this rotation would mix {} with space", axes[axis].phrase(axis));
        return Err(Error::invalid(cause, format!("Turn about {axis} only, or give the map with {MATRIX}")));
    }
    if let Some(axis) = Axis::ALL.into_iter().find(|&axis| axes[axis].is_uneven() && is_moved(axis)) {
        let cause = format!("a rotation needs even spacing, and that of {} is uneven", axes[axis].label(axis));
        return Err(Error::invalid(cause, format!("Make it even with {SPACING} first")));
    }
    let [n, m] = [source.size, size].map(|size| DVec3::from(size.to_array().map(|length| length as f64)));
    let matrix = turn_back * DMat3::from_diagonal(n / m);
    let map = DAffine3::from_mat3_translation(matrix, (n - 1.0) / 2.0 - matrix * ((m - 1.0) / 2.0));
    let geometry = match size == source.size {
        true => source.geometry.clone(),
        false => resize::resized(source, size, Some(Align::Edges))?.geometry,
    };
    affine(source.size, size, geometry, map)
}

/// The output has the geometry of the places that the map reads, so that it overlays the source.
pub(super) fn mapped(source: &Header, rows: &[[f64; 4]; 3], size: Size) -> Result<Target> {
    let map = DAffine3::from_cols_array_2d(&[0, 1, 2, 3].map(|column| rows.map(|row| row[column])));
    let old = source.geometry.by_bearing(source.size).in_one_unit();
    let to_world = old.index_to_world() * map;
    let steps = PerAxis::from_fn(|axis| World::from_vector(to_world.matrix3.col(axis as usize)));
    let mut geometry = Geometry::from_steps(Some(World::from_vector(to_world.translation)), steps, old.space);
    geometry.presumed_space = old.presumed_space;
    Axis::ALL.into_iter().for_each(|axis| geometry.axes[axis].unit = old.axes[axis].unit.clone());
    let mut target = affine(source.size, size, geometry, map)?;
    for axis in Axis::ALL.into_iter().filter(|&axis| old.axes[axis].is_uneven()) {
        let name = source.geometry.axes[axis].label(axis);
        target
            .notes
            .push(format!("{name} is uneven, so the output is placed by its mean step; {LIKE} places it exactly"));
    }
    Ok(target)
}

fn affine(source: Size, size: Size, geometry: Geometry, map: DAffine3) -> Result<Target> {
    check_size(size)?;
    let map = DAffine3::from_cols_array(&map.to_cols_array().map(snap));
    let scale = DVec3::new(map.x_axis.x, map.y_axis.y, map.z_axis.z);
    let mapping = if map.matrix3 == DMat3::from_diagonal(scale) {
        Mapping::Separable(PerAxis::from_fn(|axis| {
            let (step, first) = (scale[axis as usize], map.translation[axis as usize]);
            Samples::from_fn(source[axis], size[axis], |j| j * step + (first + 0.5))
        }))
    } else {
        Mapping::Affine(map)
    };
    Ok(Target::of(size, geometry, mapping))
}

/// From each index of an uneven axis to where it lies in mean steps.
fn ramps(geometry: &Geometry) -> Result<PerAxis<Option<Ramp>>> {
    let [x, y, z] = Axis::ALL.map(|axis| {
        let info = &geometry.axes[axis];
        let Some(listed) = info.coordinates.as_ref().or(info.distances.as_ref()).filter(|_| info.is_uneven()) else {
            return Ok(None);
        };
        let step = (listed[listed.len() - 1] - listed[0]) / (listed.len() - 1) as f64;
        let steps: Vec<f64> = listed.iter().map(|at| (at - listed[0]) / step).collect();
        if !steps.is_sorted_by(|a, b| a < b) {
            let cause = format!("the coordinates of {} neither rise nor fall all the way", info.label(axis));
            return Err(Error::invalid(cause, format!("Give other coordinates with {SOURCE_AXIS}")));
        }
        Ok(Some(Ramp::over_indices(&steps, 0.0, 1.0)))
    });
    Ok(PerAxis::new(x?, y?, z?))
}

/// The samples of `wanted`, where both geometries are in one space and unit.
pub(super) fn between(source: (&Geometry, Size), wanted: (&Geometry, Size)) -> Result<Target> {
    let map = to_world(source.0)?.inverse() * to_world(wanted.0)?;
    let warp = Warp { output: ramps(wanted.0)?, source: ramps(source.0)? };
    let mut target = affine(source.1, wanted.1, wanted.0.clone(), map)?;
    if Axis::ALL.iter().all(|&axis| warp.output[axis].is_none() && warp.source[axis].is_none()) {
        return Ok(target);
    }
    let map = DAffine3::from_cols_array(&map.to_cols_array().map(snap));
    let is_separable = matches!(target.mapping, Mapping::Separable(_));
    let along = |axis: Axis| {
        let (step, first) = (map.matrix3.col(axis as usize)[axis as usize], map.translation[axis as usize]);
        Samples::from_fn(source.1[axis], wanted.1[axis], |j| {
            let place = warp.output[axis].as_ref().map_or(j, |ramp| ramp.at(j)) * step + first;
            warp.source[axis].as_ref().map_or(place, |ramp| ramp.inverse_at(place)) + 0.5
        })
    };
    target.mapping =
        if is_separable { Mapping::Separable(PerAxis::from_fn(along)) } else { Mapping::Warped(map, Arc::new(warp)) };
    Ok(target)
}

/// An even grid along the world's axes that holds every texel's centre. Each axis takes the one that it is nearest to.
pub(super) fn straightened(source: &Header, spacing: Option<PerAxis<f64>>) -> Result<Target> {
    check_positive("spacing", spacing.into_iter().flat_map(PerAxis::to_array))?;
    let old = source.geometry.by_bearing(source.size).in_one_unit();
    let is_unfit = |&axis: &Axis| old.axes[axis].quantity().is_some_and(|own| own != crate::volume::Quantity::Length);
    if let Some(axis) = Axis::ALL.into_iter().find(is_unfit) {
        let cause = format!("only lengths can be straightened, and not {}", old.axes[axis].phrase(axis));
        return Err(Error::invalid(cause, format!("Use {SPACING} or {AXIS}")));
    }
    if !old.is_known() {
        return Err(Error::invalid(
            "the file has no geometry to straighten",
            format!("Use {SIZE}, {SCALE} or {ROTATE}"),
        ));
    }
    let likeness = |order: &[usize; 3]| -> f64 {
        Axis::ALL.iter().map(|&axis| old.direction(axis).to_array()[order[axis as usize]].abs()).sum()
    };
    let orders = [[2, 1, 0], [2, 0, 1], [1, 2, 0], [1, 0, 2], [0, 2, 1], [0, 1, 2]];
    let order = orders.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or([0, 1, 2]);
    let corner = |bits: usize| PerAxis::from_fn(|axis| ((bits >> axis as usize & 1) * (source.size[axis] - 1)) as f64);
    let corners: Vec<DVec3> = (0..8).map(|bits| old.world_at(corner(bits)).to_vector()).collect();
    let (mut origin, mut size) = (DVec3::ZERO, Size::default());
    let steps = PerAxis::from_fn(|axis| {
        let (component, info) = (order[axis as usize], &old.axes[axis]);
        let step = spacing.map_or_else(|| info.finest_spacing(), |spacing| spacing[axis]);
        let signed = step.copysign(old.direction(axis).to_array()[component]);
        // Whole steps from the first texel, so that an axis that is already straight is not blended.
        let reach = corners.iter().map(|corner| (corner[component] - corners[0][component]) / signed);
        let (least, most) = (reach.clone().fold(0.0, f64::min), reach.fold(0.0, f64::max));
        origin[component] = corners[0][component] + least.round() * signed;
        size[axis] = rounded_count(most.round() - least.round() + 1.0);
        World::from_vector(DVec3::AXES[component] * signed + 0.0)
    });
    let mut wanted = Geometry::from_steps(Some(World::from_vector(origin)), steps, old.space);
    wanted.presumed_space = old.presumed_space;
    Axis::ALL.into_iter().for_each(|axis| wanted.axes[axis].unit = old.axes[axis].unit.clone());
    between((&old, source.size), (&wanted, size))
}
