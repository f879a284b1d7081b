//! Grids that put other samples along the source's own axes.

use super::cells::{halfway_sides, true_start};
use super::target::{check_positive, check_size, rounded_count};
use super::{Align, Samples, Target, WorldAxis};
use crate::error::{Error, Result};
use crate::setting::{AXIS, SCALE, SIZE, SOURCE_SPACING, SPACING, Setting};
use crate::volume::{Axis, Header, PerAxis, Quantity, Size};

pub(super) fn resized(source: &Header, size: Size, align: Option<Align>) -> Result<Target> {
    check_size(size)?;
    let resized = |axis: Axis| {
        let (n, m, is_latitude) = (source.size[axis], size[axis], source.geometry.axes[axis].is_latitude());
        let align = align.unwrap_or(if is_latitude { Align::Corners } else { Align::Edges });
        let polar = between_poles(source, axis).filter(|&ends| align == Align::Edges && ends != [0.0, n as f64]);
        (m != n).then(|| match polar {
            Some([start, end]) => Samples::from_fn(n, m, |j| start + (j + 0.5) * (end - start) / m as f64),
            None => Samples::resized(n, m, align),
        })
    };
    let mut target = along_own_axes(source, PerAxis::from_fn(resized));
    for axis in Axis::ALL.into_iter().filter(|&axis| size[axis] != source.size[axis]) {
        let (info, centres) =
            (&source.geometry.axes[axis], source.geometry.axes[axis].coordinates.as_deref().unwrap_or_default());
        if let Some(start) = true_start(centres, info.turn()) {
            let (name, before, after) = (info.label(axis), centres[start - 1], centres[start]);
            target.notes.push(format!("{name} jumps from {before} to {after}, and samples blend across the gap; {SPACING} or {AXIS} avoids that"));
        }
    }
    Ok(target)
}

pub(super) fn scaled(source: &Header, factors: PerAxis<f64>, align: Option<Align>) -> Result<Target> {
    check_positive("scale", factors.to_array())?;
    resized(source, Size::from_fn(|axis| rounded_count(source.size[axis] as f64 * factors[axis])), align)
}

/// The texel coordinates of a latitude's two ends, cut off at the poles.
fn between_poles(source: &Header, axis: Axis) -> Option<[f64; 2]> {
    let (pole, world) = (source.geometry.axes[axis].pole()?, WorldAxis::new(source, axis).ok()?);
    let [a, b] = [-pole, pole].map(|pole| super::samples::snap(world.texels_at(pole)));
    Some([a.min(b).max(0.0), a.max(b).min(source.size[axis] as f64)]).filter(|[start, end]| start < end)
}

/// Whether one number for all axes is meant for this one. Among axes that are known to be space, any other is not.
fn is_spatial(source: &Header, axis: Axis) -> bool {
    let (geometry, info) = (&source.geometry, &source.geometry.axes[axis]);
    let placed = Axis::ALL.iter().filter(|&&other| geometry.axes[other].bearing().is_some()).count();
    let is_foreign = info.name.is_some() && info.bearing().is_none() && placed == 2 && geometry.space.is_none();
    source.size[axis] > 1 && !info.is_series() && !is_foreign
}

/// Times and members stay without saying, but the user may have meant any other axis too.
fn note_left_alone(source: &Header, target: &mut Target, is_left: impl Fn(Axis) -> bool, option: Setting) {
    for axis in Axis::ALL.into_iter().filter(|&axis| source.size[axis] > 1 && is_left(axis)) {
        let info = &source.geometry.axes[axis];
        if !info.is_series() {
            target
                .notes
                .push(format!("{} stays as it is; give {option} three numbers to change it", info.phrase(axis)));
        }
    }
}

pub(super) fn zoom_factors(source: &Header, factor: f64) -> PerAxis<f64> {
    PerAxis::from_fn(|axis| if is_spatial(source, axis) { factor } else { 1.0 })
}

pub(super) fn zoomed(source: &Header, factor: f64, align: Option<Align>) -> Result<Target> {
    check_positive("scale", [factor])?;
    let mut target = scaled(source, zoom_factors(source, factor), align)?;
    note_left_alone(source, &mut target, |axis| !is_spatial(source, axis), SCALE);
    let axes = &source.geometry.axes;
    let is_level = |&axis: &Axis| axes[axis].bearing() == Some(Axis::Z) && !target.kept[axis];
    if let Some(level) = Axis::ALL.into_iter().find(is_level)
        && Axis::ALL.iter().any(|&axis| axes[axis].is_latitude())
    {
        let factors = Axis::ALL.map(|axis| if axis == level { 1.0 } else { factor }.to_string()).join(",");
        target.notes.push(format!("{} is scaled too; {SCALE} = {factors} keeps its levels", axes[level].label(level)));
    }
    Ok(target)
}

/// One spacing, in the unit of the first horizontal axis, as each axis that measures the same takes it.
pub(super) fn isotropic_spacing(source: &Header, spacing: f64) -> PerAxis<Option<f64>> {
    let axes = &source.geometry.axes;
    let spatial = Axis::ALL.into_iter().filter(|&axis| is_spatial(source, axis));
    let first = spatial.min_by_key(|&axis| axes[axis].bearing().unwrap_or(axis) as usize);
    let kind = |axis: Axis| axes[axis].quantity().map(|own| if own.is_angle() { Quantity::Angle } else { own });
    PerAxis::from_fn(|axis| {
        let first = first.filter(|_| is_spatial(source, axis))?;
        // An axis with no name or unit, such as the z of many TIFF files, is taken to measure what the others do.
        let is_bare = axes[axis].unit.is_none() && (axes[axis].name.is_none() || kind(first) == Some(Quantity::Length));
        let units = axes[first].known_unit().zip(axes[axis].known_unit());
        (kind(axis) == kind(first) || (is_bare && kind(axis).is_none() && kind(first) != Some(Quantity::Angle)))
            .then(|| units.map_or(spacing, |(given, own)| spacing * (given.size / own.size)))
    })
}

pub(super) fn isotropic(source: &Header, spacing: f64) -> Result<Target> {
    check_positive("spacing", [spacing])?;
    let wanted = isotropic_spacing(source, spacing);
    let mut target = respaced(source, wanted)?;
    note_left_alone(source, &mut target, |axis| wanted[axis].is_none(), SPACING);
    Ok(target)
}

pub(super) fn respaced(source: &Header, spacing: PerAxis<Option<f64>>) -> Result<Target> {
    check_positive("spacing", spacing.to_array().into_iter().flatten())?;
    let [x, y, z] = Axis::ALL.map(|axis| spacing[axis].map_or(Ok(None), |wanted| spaced(source, axis, wanted)));
    let mut target = along_own_axes(source, PerAxis::new(x?, y?, z?));
    for axis in Axis::ALL.into_iter().filter(|&axis| !target.kept[axis]) {
        (target.geometry.axes[axis].spacing, target.geometry.axes[axis].distances) = (spacing[axis], None);
    }
    Ok(target)
}

fn spaced(source: &Header, axis: Axis, wanted: f64) -> Result<Option<Samples>> {
    let (n, info) = (source.size[axis], &source.geometry.axes[axis]);
    // A count that ends in a half rounds up, whichever way the header's spacing was rounded.
    let count = |steps: f64| {
        let count = rounded_count(steps * (1.0 + f64::from(f32::EPSILON)));
        check_size(Size::new(count, 1, 1)).map(|()| count)
    };
    let ends = between_poles(source, axis).unwrap_or([0.0, n as f64]);
    // The cells of a circle that repeats a meridian add up to more than one turn.
    let circle = info.turn().filter(|_| WorldAxis::along(source, axis).is_ok_and(|world| world.period().is_some()));
    match info.spacing {
        Some(own)
            if ends == [0.0, n as f64] && circle.is_none_or(|turn| (n as f64 * own - turn).abs() < own / 100.0) =>
        {
            Ok(Some(Samples::from_fn(n, count(n as f64 * own / wanted)?, |j| (j + 0.5) * wanted / own)))
        }
        None if !info.is_uneven() && n == 1 => Ok(None),
        None if !info.is_uneven() => {
            let cause = format!("the file gives no spacing for {}", info.label(axis));
            Err(Error::invalid(cause, format!("Give it with {SOURCE_SPACING}, or use {SIZE} or {SCALE}")))
        }
        _ => {
            let world = WorldAxis::along(source, axis)?;
            let [start, end] = ends.map(|texels| world.world_at(texels));
            let (step, steps) = (wanted.copysign(end - start), circle.unwrap_or((end - start).abs()) / wanted);
            // A grid that has a row on the pole keeps it there.
            let (first, count) = match info.pole().filter(|_| ends[0] == 0.5) {
                Some(_) => (start, count((steps + 1e-6).floor() + 1.0)?),
                None => (start + step / 2.0, count(steps)?),
            };
            let pole = info.pole().unwrap_or(f64::INFINITY);
            let centres: Vec<f64> = (0..count).map(|j| (first + j as f64 * step).clamp(-pole, pole)).collect();
            Ok(Some(Samples::listed(n, &world, &centres, &halfway_sides(&centres, step, info))))
        }
    }
}

/// Makes 30.000000000000014 the 30 that people will select it by.
fn tidied(mut centres: Vec<f64>) -> Vec<f64> {
    let largest = centres.iter().fold(0.0, |largest, at| at.abs().max(largest));
    let scale = 10f64.powi(11 - largest.log10().floor().clamp(-11.0, 11.0) as i32);
    for at in &mut centres {
        let round = (*at * scale).round() / scale + 0.0;
        *at = if (round - *at).abs() <= 8.0 * f64::EPSILON * largest { round } else { *at };
    }
    centres
}

/// Samples in order along some axes, which keep the source's directions.
fn along_own_axes(source: &Header, axes: PerAxis<Option<Samples>>) -> Target {
    let (old, mut target) = (&source.geometry, Target::unchanged(source));
    let first = PerAxis::from_fn(|axis| axes[axis].as_ref().map_or(0.0, |samples| samples.texels[0] - 0.5));
    target.geometry.origin = Some(old.world_at(first));
    for (axis, samples) in Axis::ALL.into_iter().zip(axes.to_array()) {
        let (info, geometry) = (&old.axes[axis], &mut target.geometry);
        let Some(samples) = samples else {
            let is_bare = !info.is_placed() && info.name.is_none();
            geometry.axes[axis].spacing = info.spacing.or(is_bare.then_some(1.0));
            continue;
        };
        let count = samples.texels.len();
        geometry.axes[axis].is_absent = false;
        if info.coordinates.is_some() {
            let world = WorldAxis::along(source, axis).ok();
            let at =
                |&texels: &f64| world.as_ref().map(|own| own.world_at(texels)).or(info.coordinate_at(texels - 0.5));
            let pole = info.pole().unwrap_or(f64::INFINITY);
            let centres = samples.texels.iter().filter_map(at).map(|at| at.clamp(-pole, pole));
            geometry.set_coordinates(axis, tidied(centres.collect()));
            let sides = |world: WorldAxis| samples.cells.iter().map(|cell| cell.map(|at| world.side_at(at))).collect();
            geometry.axes[axis].bounds = world.filter(|_| info.bounds.is_some()).map(sides);
        } else if info.distances.is_some() {
            let distance = |texels: &f64| info.distance_at(texels - 0.5) - info.distance_at(first[axis]);
            geometry.axes[axis].distances = (count > 1).then(|| samples.texels.iter().map(distance).collect());
        }
        if !info.is_uneven() || count == 1 {
            let step = match samples.texels[..] {
                [first, .., last] => (last - first) / (count - 1) as f64,
                _ => samples.cells[0][1] - samples.cells[0][0],
            };
            geometry.axes[axis].spacing = Some(info.mean_spacing() * if step > 0.0 { step } else { 1.0 });
        }
        target.set_samples(axis, samples);
    }
    target
}

pub(super) fn listed(source: &Header, wanted: &[(String, Vec<f64>)]) -> Result<Target> {
    let mut target = Target::unchanged(source);
    for (name, centres) in wanted {
        let axis = source.geometry.find_axis(name)?;
        let info = &source.geometry.axes[axis];
        if !target.kept[axis] {
            return Err(Error::invalid(format!("the {} axis is given twice", info.label(axis)), "Give each axis once"));
        }
        check_size(Size::new(centres.len(), 1, 1))?;
        let pole = info.pole().unwrap_or(f64::INFINITY);
        if let Some(beyond) = centres.iter().find(|centre| centre.abs() > pole * (1.0 + 1e-9)) {
            let cause = format!("{} cannot be {beyond}, which is beyond a pole", info.label(axis));
            return Err(Error::invalid(cause, format!("Give latitudes from -{pole} to {pole}")));
        }
        let world = WorldAxis::new(source, axis)?;
        let sides = halfway_sides(centres, 0.0, info);
        target.set_samples(axis, Samples::listed(source.size[axis], &world, centres, &sides));
        target.geometry.set_coordinates(axis, centres.clone());
        target.geometry.axes[axis].bounds = Some(sides).filter(|_| info.bounds.is_some() && centres.len() > 1);
    }
    Ok(target)
}
