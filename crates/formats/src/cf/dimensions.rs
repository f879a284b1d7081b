//! Decides which of a variable's dimensions are time, channels and space, and where the spatial ones lie.

use super::variable::{Dimension, Variable};
use crate::AxisOrder;
use crate::array::{Layout, Role};
use crate::error::{Error, Result};
use crate::setting::AXES;
use crate::volume::{Axis, AxisInfo, Geometry, PerAxis};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Time,
    Channel,
    Space,
}

pub fn meaning_of_name(name: &str) -> Option<Meaning> {
    match &*name.to_lowercase() {
        "t" | "time" | "times" | "valid_time" | "time_counter" | "frame" | "frames" => Some(Meaning::Time),
        "c" | "channel" | "channels" | "component" | "components" | "rgb" | "rgba" => Some(Meaning::Channel),
        "x" | "y" | "z" | "lon" | "lat" | "longitude" | "latitude" | "lev" | "plev" | "level" | "depth" | "height"
        | "altitude" | "pressure" | "pressure_level" | "model_level" => Some(Meaning::Space),
        _ => None,
    }
}

fn meaning(dimension: &Dimension, coordinates: Option<&Variable>) -> Option<Meaning> {
    let text = |name| coordinates.and_then(|found| found.attributes.text(name)).unwrap_or_default().to_lowercase();
    let (axis, unit) = (text("axis"), text("units"));
    if dimension.meaning.is_some() {
        dimension.meaning
    } else if axis == "t" || unit.contains(" since ") || text("standard_name") == "time" {
        Some(Meaning::Time)
    } else if !axis.is_empty() || !text("positive").is_empty() || unit.starts_with("degree") {
        Some(Meaning::Space)
    } else {
        meaning_of_name(dimension.name.as_deref()?)
    }
}

/// The last three dimensions that are not time or channels are z, y and x. With fewer than three, time is one of them.
pub fn layout(
    dimensions: &[(&Dimension, Option<&Variable>)],
    order: Option<&AxisOrder>,
    notes: &mut Vec<String>,
) -> Result<Layout> {
    let shape: Vec<usize> = dimensions.iter().map(|(dimension, _)| dimension.length).collect();
    let meanings: Vec<_> = dimensions.iter().map(|&(dimension, listed)| meaning(dimension, listed)).collect();
    if order.is_some() || dimensions.iter().all(|(own, _)| own.name.is_none() && own.meaning.is_none()) {
        return Layout::of_bare_array(&shape, order, notes);
    }
    let name = |d: usize| dimensions[d].0.name.clone().unwrap_or_else(|| format!("dimension {d}"));
    let mut roles = vec![Role::Unused; shape.len()];
    let mut open: Vec<usize> = (0..shape.len()).collect();
    // Gives a role to the slowest dimension that fits, if more than `spare` are still open.
    let mut assign = |role, spare, fits: &dyn Fn(usize) -> bool| {
        let is_free = role == Role::Unused || !roles.contains(&role);
        let d = open.remove(open.iter().position(|&d| fits(d)).filter(|_| is_free && open.len() > spare)?);
        roles[d] = role;
        Some(d)
    };
    let is = |d: usize, meaning| meanings[d] == Some(meaning);
    assign(Role::Channel, 1, &|d| is(d, Meaning::Channel));
    assign(Role::Frame, 3, &|d| is(d, Meaning::Time) && shape[d] > 1);
    assign(Role::Frame, 3, &|d| is(d, Meaning::Time));
    while assign(Role::Unused, 3, &|d| shape[d] == 1 && !is(d, Meaning::Space)).is_some() {}
    let is_vector = |d: usize| d + 1 == shape.len() && shape[d] <= 4 && dimensions[d].1.is_none();
    let guesses = [
        (assign(Role::Channel, 3, &|d| is_vector(d) && meanings[d].is_none()), "channels"),
        (assign(Role::Frame, 3, &|d| !is(d, Meaning::Space)), "frames"),
        (assign(Role::Channel, 3, &|d| !is(d, Meaning::Space)), "channels"),
        (assign(Role::Frame, 3, &|_| true), "frames"),
    ];
    while assign(Role::Unused, 3, &|d| shape[d] == 1).is_some() {}
    if open.len() > 3 {
        let names: Vec<_> = (0..shape.len()).map(name).collect();
        let feature = format!("an array with the dimensions {}", names.join(", "));
        return Err(Error::unsupported(feature, "Save a part of it that has at most 5"));
    }
    for (d, role) in guesses.into_iter().filter_map(|(d, role)| Some((d?, role))) {
        notes.push(format!("{} is taken as {role}; {AXES} says otherwise", name(d)));
    }
    for (&d, role) in open.iter().rev().zip([Role::X, Role::Y, Role::Z]) {
        roles[d] = role;
    }
    Ok(Layout(roles.into_iter().zip(shape).collect()))
}

/// Describes one spatial axis, by its listed coordinates or else by its start and step.
pub(super) fn place(geometry: &mut Geometry, axis: Axis, info: AxisInfo, own: &Dimension, listed: Option<Vec<f64>>) {
    geometry.axes[axis] = info;
    if let Some(values) = listed {
        return geometry.set_coordinates(axis, values);
    }
    if let Some(start) = own.start {
        geometry.origin.get_or_insert_default()[axis] = start;
    }
    if own.step.is_some_and(|step| step < 0.0) {
        let mut directions = PerAxis::from_fn(|axis| geometry.direction(axis));
        directions[axis][axis] = -1.0;
        geometry.directions = Some(directions);
    }
}

/// Describes a time axis that lists its coordinates. Whether its steps are even is judged as for any other.
pub(super) fn time(info: AxisInfo, listed: Option<Vec<f64>>) -> AxisInfo {
    let mut line = Geometry::default();
    place(&mut line, Axis::X, info, &Dimension::default(), listed);
    line.axes.x
}
