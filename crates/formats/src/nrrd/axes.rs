//! What a NRRD's axes mean, and where they lie.

use super::fields::Fields;
use crate::Hints;
use crate::array::{Layout, Role};
use crate::common::times::set_time_line;
use crate::error::{Error, Result};
use crate::number::{parse_integer, parse_number};
use crate::setting::AXES;
use crate::volume::{Axis, DataType, Geometry, Header, PerAxis, Space, World};

const SPATIAL: [Role; 3] = [Role::X, Role::Y, Role::Z];

/// What the header says about one axis.
struct Dimension {
    length: usize,
    kind: Option<String>,
    direction: Option<Vec<f64>>,
    /// Signed. With `first`, it places an axis that has no direction.
    step: Option<f64>,
    /// The position of the first sample.
    first: Option<f64>,
    label: Option<String>,
    unit: Option<String>,
}

pub(super) fn parse_vector(item: &str) -> Option<Vec<f64>> {
    item.split(',').map(parse_number).collect()
}

fn is_finite(vector: &[f64]) -> bool {
    vector.iter().all(|value| value.is_finite())
}

/// Fastest first.
fn dimensions(fields: &Fields) -> Result<Vec<Dimension>> {
    fields.require("sizes")?;
    let count = fields.integer("dimension")?.unwrap_or(fields.items("sizes").len());
    if !(1..=16).contains(&count) {
        return Err(fields.malformed("dimension"));
    }
    let lengths = fields.per_axis("sizes", count, parse_integer::<usize>)?;
    let numbers = |name| fields.per_axis(name, count, parse_number);
    let words = |name| fields.per_axis(name, count, |word| Some(word.to_owned()));
    let (spacings, mins, maxs) = (numbers("spacings")?, numbers("axis mins")?, numbers("axis maxs")?);
    let (kinds, centers) = (words("kinds")?, words("centers")?);
    // Names change no value or position, so a wrong count of them is no reason to refuse the file.
    let name = |field, i: usize| words(field).ok().and_then(|mut names| names.swap_remove(i));
    let directions = fields.per_axis("space directions", count, parse_vector)?;
    let dimension = |i: usize| {
        let length = lengths[i].filter(|&length| length > 0).ok_or_else(|| fields.malformed("sizes"))?;
        let is_node = centers[i].as_ref().is_some_and(|center| center.eq_ignore_ascii_case("node"));
        let spanned = mins[i].zip(maxs[i]).map(|(min, max)| (max - min) / (length - usize::from(is_node)) as f64);
        let step = spacings[i].or(spanned).filter(|step| step.is_normal());
        Ok(Dimension {
            length,
            kind: kinds[i].as_ref().map(|kind| kind.to_lowercase()),
            direction: directions[i].clone().filter(|vector| is_finite(vector)),
            step,
            first: mins[i].map(|min| if is_node { min } else { min + step.unwrap_or(1.0) / 2.0 }),
            label: name("labels", i),
            unit: name("units", i),
        })
    };
    (0..count).map(dimension).collect()
}

/// Fastest first.
fn roles(dimensions: &[Dimension], notes: &mut Vec<String>) -> Result<Vec<Role>> {
    let has_directions = dimensions.iter().any(|dimension| dimension.direction.is_some());
    let mut is_spatial: Vec<bool> = (dimensions.iter())
        .map(|dimension| match (&dimension.direction, dimension.kind.as_deref()) {
            (Some(direction), _) => direction.len() < 4 || direction[..3] != [0.0; 3],
            (None, None | Some("domain" | "space")) => !has_directions,
            (None, Some(_)) => false,
        })
        .collect();
    let first = &dimensions[0];
    if !has_directions && first.kind.is_none() && is_spatial.iter().filter(|&&spatial| spatial).count() > 3 {
        let alone_lacks_step = first.step.is_none() && dimensions[1..4].iter().all(|other| other.step.is_some());
        is_spatial[0] = !(alone_lacks_step || first.step.is_none() && (first.length <= 4 || dimensions.len() > 4));
        let guess = if is_spatial[0] { "x" } else { "the channel" };
        notes.push(format!("the axes have no kinds, so the fastest is taken as {guess}; {AXES} says otherwise"));
    }
    let mut roles = Vec::new();
    for (i, dimension) in dimensions.iter().enumerate() {
        let kind = dimension.kind.as_deref();
        let is_sequence = matches!(kind, None | Some("domain" | "space" | "time" | "list"));
        let wishes: &[Role] = match kind {
            _ if is_spatial[i] => &[Role::X, Role::Y, Role::Z, Role::Frame],
            _ if dimension.length == 1 => &[],
            // A series of images is a volume.
            _ if is_sequence && dimensions.len() == 3 && roles == [Role::X, Role::Y] => &[Role::Z],
            Some("time") => &[Role::Frame],
            _ if is_sequence && roles.contains(&Role::X) => &[Role::Frame, Role::Channel],
            _ => &[Role::Channel, Role::Frame],
        };
        let role = wishes.iter().copied().find(|role| !roles.contains(role));
        roles.push(role.or((dimension.length == 1).then_some(Role::Unused)).ok_or_else(|| {
            Error::unsupported("a NRRD with more axes than x, y, z, a channel and time", "Save a slice of it")
        })?);
    }
    Ok(roles)
}

pub(super) fn describe(
    fields: &Fields,
    dtype: DataType,
    hints: &Hints,
    notes: &mut Vec<String>,
) -> Result<(Layout, Header)> {
    let dimensions = dimensions(fields)?;
    let shape: Vec<usize> = dimensions.iter().rev().map(|dimension| dimension.length).collect();
    let layout = match &hints.axes {
        Some(order) => Layout::of_bare_array(&shape, Some(order), notes)?,
        None => Layout(roles(&dimensions, notes)?.into_iter().rev().zip(shape).collect()),
    };
    let mut header = layout.header(dtype);
    header.check_read()?;
    let find = |role| layout.0.iter().rev().position(|&(found, _)| found == role).map(|i| &dimensions[i]);
    let origin = fields.per_axis("space origin", 1, parse_vector)?.swap_remove(0).filter(|vector| is_finite(vector));
    notes.extend(review_vectors(fields));
    let units = fields.items("space units");
    let unit = |i: usize| units.get(i).filter(|unit| !matches!(unit.as_str(), "" | "???")).cloned();

    let spatial = PerAxis::from(SPATIAL.map(find));
    header.geometry = geometry(spatial, origin.as_deref(), space(fields));
    // ITK can name its space only in three dimensions.
    if matches!(fields.integer("space dimension"), Ok(Some(2 | 4))) && header.geometry.space.is_none() {
        header.geometry.presumed_space = Some(Space::Lps);
    }
    for axis in Axis::ALL {
        let Some(dimension) = spatial[axis] else { continue };
        let info = &mut header.geometry.axes[axis];
        (info.name, info.unit) = (dimension.label.clone(), dimension.unit.clone().or(unit(axis as usize)));
    }
    if let Some(time) = find(Role::Frame) {
        let fourth = |vector: &Option<Vec<f64>>| vector.as_ref()?.get(3).copied();
        (header.time.name, header.time.unit) = (time.label.clone(), time.unit.clone().or(unit(3)));
        set_time_line(&mut header, time.first.or(fourth(&origin)), time.step.or(fourth(&time.direction)));
    }
    Ok((layout, header))
}

/// Decimal commas make a vector too long, and leave no other trace.
fn review_vectors(fields: &Fields) -> Option<String> {
    let of_space = fields
        .get("space")
        .map(str::to_lowercase)
        .map(|name| if name.ends_with("time") || ["rast", "last", "lpst"].contains(&name.as_str()) { 4 } else { 3 });
    let length = fields.integer::<usize>("space dimension").ok().flatten().max(of_space)?;
    let mut vectors = ["space directions", "space origin"].into_iter().flat_map(|name| fields.items(name));
    let long = vectors.find(|vector| vector.split(',').count() > length)?;
    Some(format!("({long:.60}) has more than {length} parts, so the geometry may be wrong; decimals need a point"))
}

/// The other spaces, such as `scanner-xyz`, have no anatomical meaning.
fn space(fields: &Fields) -> Option<Space> {
    let name = fields.get("space")?.to_lowercase().replace(['-', ' ', '_'], "");
    match name.trim_end_matches("time") {
        "ras" | "rast" | "rightanteriorsuperior" => Some(Space::Ras),
        "las" | "last" | "leftanteriorsuperior" => Some(Space::Las),
        "lps" | "lpst" | "leftposteriorsuperior" => Some(Space::Lps),
        _ => None,
    }
}

fn geometry(spatial: PerAxis<Option<&Dimension>>, origin: Option<&[f64]>, space: Option<Space>) -> Geometry {
    let world = |vector: &[f64]| World::from_fn(|axis| vector.get(axis as usize).copied().unwrap_or(0.0));
    let any = |test: fn(&Dimension) -> bool| spatial.to_array().into_iter().flatten().any(test);
    let first = |axis| spatial[axis].and_then(|dimension| dimension.first).unwrap_or(0.0);
    let origin = origin.map(world).or(any(|dimension| dimension.first.is_some()).then(|| World::from_fn(first)));
    let step = |axis: Axis| {
        let Some(dimension) = spatial[axis] else { return World::default() };
        let along = World::from_fn(|other| if other == axis { dimension.step.unwrap_or(0.0) } else { 0.0 });
        dimension.direction.as_deref().map_or(along, world)
    };
    let mut geometry = Geometry::from_steps(origin, PerAxis::from_fn(step), space);
    if !any(|dimension| dimension.direction.is_some() || dimension.step.is_some_and(|step| step < 0.0)) {
        geometry.directions = None;
    }
    // A single slice may lie in any plane, and its z must lead out of that plane.
    if let Some(directions) = geometry.directions.as_mut().filter(|_| step(Axis::Z) == World::default()) {
        let normal = directions.x.to_vector().cross(directions.y.to_vector()).try_normalize();
        directions.z = normal.filter(|normal| normal.z.abs() < 1.0).map_or(directions.z, World::from_vector);
    }
    geometry
}
