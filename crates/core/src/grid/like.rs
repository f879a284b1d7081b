//! Another file's grid, through what both files' axes mean.

use super::cells::{halfway_sides, sides_around, unwind};
use super::pairing::{self, Line};
use super::target::check_size;
use super::{Samples, Target, WorldAxis, turn};
use crate::error::{Error, Result};
use crate::setting::{AXIS, LIKE, MATRIX, PERMUTE, SIZE, SOURCE_AXIS, SOURCE_SPACING};
use crate::volume::{Axis, AxisInfo, Geometry, Header, PerAxis, Size, World};

pub(super) fn like(source: &Header, other: &Header, needs_cells: bool) -> Result<Target> {
    let mut notes = Vec::new();
    pairing::check_earth(source, other, &mut notes)?;
    for (header, which) in [(source, "this file"), (other, &format!("the file of {LIKE}"))] {
        if !header.geometry.is_known() {
            let fix = format!("Use {SIZE}, or give geometry with {SOURCE_SPACING} or {SOURCE_AXIS}");
            return Err(Error::invalid(format!("{which} has no world coordinates"), fix));
        }
    }
    check_size(other.size)?;
    let mut wanted = other.clone();
    match [source, other].map(|header| header.geometry.space.or(header.geometry.presumed_space)) {
        [Some(own), Some(_)] => wanted.geometry = other.geometry.by_bearing(other.size).in_space(own),
        [Some(space), None] => {
            notes.push(format!("the file of {LIKE} names no anatomical space, and is taken to be in {space}"))
        }
        [None, Some(space)] => {
            notes.push(format!("this file names no anatomical space, and is taken to be in {space}"))
        }
        [None, None] => {}
    }
    // Between two files that know nothing of anatomy, a presumed space is no news.
    if source.geometry.space.is_none() && other.geometry.space.is_none() {
        notes.retain(|note| !note.contains("anatomical"));
    }
    let mut target = match Line::all(source).zip(Line::all(&wanted)) {
        Some((own, theirs)) => {
            let aligned = aligned(source, &own, other, &wanted, &theirs, &mut notes)?;
            let is_even = |header: &Header| header.geometry.spacing().is_some() && !header.geometry.lists_coordinates();
            let is_transposed = aligned.order.to_array() != Axis::ALL && !aligned.kept.to_array().contains(&true);
            // The affine kernels need no transposed copy, and the texture unit's rounding depends on the order.
            if is_transposed && !needs_cells && is_even(source) && is_even(other) && own.len() == 3 && theirs.len() == 3
            {
                oblique(source, other, &wanted, &mut notes)?
            } else {
                aligned
            }
        }
        None => oblique(source, other, &wanted, &mut notes)?,
    };
    for note in notes {
        if !target.notes.contains(&note) {
            target.notes.push(note);
        }
    }
    Ok(target)
}

/// Both grids run along the world's axes, in any order. `wanted` is `other` in the source's space.
fn aligned(
    source: &Header,
    own: &[Line],
    other: &Header,
    wanted: &Header,
    theirs: &[Line],
    notes: &mut Vec<String>,
) -> Result<Target> {
    let mut paired: Vec<(&Line, &Line, Samples)> = Vec::new();
    for (i, j) in pairing::pair(own, theirs, notes) {
        let (line, partner) = (&own[i], &theirs[j]);
        let Some(centres) = &partner.centres else { continue };
        let factor = pairing::factor(line, partner, notes);
        // One level has no neighbours to blend with, unless it has a thickness. A map's own level is only its label.
        let is_lone = line.length() == 1 && (line.info.spacing.is_none() || source.geometry.space.is_none());
        let is_label = partner.length() == 1 && !partner.is_horizontal() && (factor.is_err() || is_lone);
        if is_label || (is_lone && line.info.spacing.is_none() && !line.is_horizontal()) {
            continue;
        }
        let world = match line.centres.clone() {
            Some(centres) => WorldAxis::of(line.info, line.axis, centres)?,
            None => WorldAxis::new(source, line.axis)?,
        };
        if !line.info.is_placed() || !partner.info.is_placed() {
            notes.push(format!("one of the files gives no spacing for {}, which is taken to be 1", line.label()));
        }
        let factor = factor?;
        let mut centres: Vec<f64> = centres.iter().map(|centre| centre * factor).collect();
        let halfway = halfway_sides(&centres, partner.info.spacing.unwrap_or(0.0) * factor, line.info);
        world.turn().inspect(|&turn| unwind(&mut centres, turn));
        let bounds =
            partner.info.bounds.as_ref().map(|all| all.iter().map(|sides| sides.map(|side| side * factor)).collect());
        let sides = sides_around(&centres, &bounds.unwrap_or(halfway), world.turn());
        paired.push((line, partner, Samples::listed(source.size[line.axis], &world, &centres, &sides)));
    }
    if paired.is_empty() {
        let list = |lines: &[Line]| lines.iter().map(|line| line.info.phrase(line.axis)).collect::<Vec<_>>().join(", ");
        let cause = format!("none of this file's axes [{}] is one of those of {LIKE} [{}]", list(own), list(theirs));
        return Err(Error::invalid(cause, format!("Give the new coordinates with {AXIS}")));
    }
    for line in theirs.iter().filter(|line| line.length() > 1 && paired.iter().all(|pair| pair.1.axis != line.axis)) {
        notes.push(format!(
            "{} in the file of {LIKE} is not used: this file has no such range",
            line.info.phrase(line.axis)
        ));
    }

    // Paired axes lie where the other file has them, and the rest keep their order.
    let mut rest = Axis::ALL.into_iter().filter(|&axis| paired.iter().all(|pair| pair.0.axis != axis));
    let order = PerAxis::from_fn(|axis| {
        paired.iter().find(|pair| pair.1.axis == axis).map(|pair| pair.0.axis).or_else(|| rest.next()).unwrap_or(axis)
    });
    let transposed = Header::new(Size::from_fn(|axis| source.size[order[axis]]), source.dtype);
    let mut target = Target { order, ..Target::unchanged(&transposed) };
    let is_left = |axis: Axis| paired.iter().all(|pair| pair.1.axis != axis);
    let is_nothing = |axis: Axis| {
        let (old, new) = (&source.geometry.axes[order[axis]], &other.geometry.axes[axis]);
        transposed.size[axis] == 1 && other.size[axis] == 1 && old.coordinates.is_none() && new.coordinates.is_none()
    };
    target.geometry = other.geometry.clone();
    if Axis::ALL.into_iter().any(|axis| is_left(axis) && !is_nothing(axis)) {
        let pieces = PerAxis::from_fn(|axis| if is_left(axis) { (source, order[axis]) } else { (wanted, axis) });
        target.geometry = joined(pieces);
        let (old, new) = (&source.geometry, &wanted.geometry);
        (target.geometry.space, target.geometry.presumed_space) = (old.space.or(new.space), old.presumed_space);
    }
    let moves_horizontally = paired.iter().any(|pair| pair.0.bearing != Some(Axis::Z));
    let earth = other.geometry.earth.clone().filter(|_| moves_horizontally);
    target.geometry.earth = earth.or_else(|| source.geometry.earth.clone());
    for (line, partner, samples) in paired {
        let info = &mut target.geometry.axes[partner.axis];
        // The source's cells had bounds, so the output's have them too.
        if let (Some(_), None, Some(centres @ [_, _, ..])) =
            (&line.info.bounds, &info.bounds, info.coordinates.as_deref())
        {
            info.bounds = Some(halfway_sides(centres, 0.0, info));
        }
        target.set_samples(partner.axis, samples);
    }
    Ok(target)
}

/// A geometry whose axes come from different files, each with its coordinates listed.
fn joined(pieces: PerAxis<(&Header, Axis)>) -> Geometry {
    let mut geometry = Geometry::default();
    for axis in Axis::ALL {
        let (header, own) = pieces[axis];
        let info = &header.geometry.axes[own];
        let line = header.geometry.line(own, header.size[own]).filter(|_| info.is_placed());
        let mut name = info.name.clone();
        if let Some((component, centres)) = line {
            name = name.or((component != axis && info.bearing().is_none()).then(|| component.name().to_owned()));
            geometry.set_coordinates(axis, centres);
        }
        let coordinates = geometry.axes[axis].coordinates.take();
        geometry.axes[axis] = AxisInfo { name, coordinates, distances: None, ..info.clone() };
    }
    geometry
}

/// At least one grid is turned or sheared, so all axes of both must be in one unit.
fn oblique(source: &Header, other: &Header, wanted: &Header, notes: &mut Vec<String>) -> Result<Target> {
    let [mut own, mut theirs] = [source, wanted].map(|header| header.geometry.by_bearing(header.size).in_one_unit());
    let is_planar = |header: &Header| header.geometry.axes.z.is_series() || header.geometry.axes.z.is_absent;
    let (keeps_z, mut size, mut geometry) = (is_planar(source) || is_planar(other), other.size, other.geometry.clone());
    let axes = &Axis::ALL[..if keeps_z { 2 } else { 3 }];
    let [a, b] = [(source, &own), (wanted, &theirs)]
        .map(|(header, geometry)| Header { geometry: geometry.clone(), ..header.clone() });
    let mut factors = Vec::new();
    for &axis in axes {
        let (line, partner) = (Line::unplaced(&a, axis), Line::unplaced(&b, axis));
        if line.info.is_series() || partner.info.is_series() {
            let cause = format!("{} cannot be turned onto {}", line.info.phrase(axis), partner.info.phrase(axis));
            return Err(Error::invalid(cause, format!("Put space in x and y with {PERMUTE}")));
        }
        factors.push(pairing::factor(&line, &partner, notes)?.abs());
    }
    theirs.scale(PerAxis::splat(factors[0]));
    if keeps_z {
        let is_level = |geometry: &Geometry| axes.iter().all(|&axis| geometry.direction(axis).z.abs() < 1e-6);
        if !(is_level(&own) && is_level(&theirs) && source.geometry.runs_along(Axis::Z)) {
            let cause = "one grid is flat, and the other is tilted out of its plane";
            return Err(Error::invalid(
                cause,
                format!("Use a target with three axes in space, or give the map with {MATRIX}"),
            ));
        }
        geometry.set_z(&source.geometry);
        size.z = source.size.z;
        own.set_z(&Geometry::default());
        theirs.set_z(&Geometry::default());
    }
    let kept = PerAxis::new(false, false, keeps_z);
    Ok(Target { geometry, kept, ..turn::between((&own, source.size), (&theirs, size))? })
}

impl Geometry {
    /// Takes another geometry's z, which runs along the world's.
    fn set_z(&mut self, other: &Self) {
        self.axes.z = other.axes.z.clone();
        self.origin.get_or_insert_default().z = other.origin.unwrap_or_default().z;
        let z = World { z: other.direction(Axis::Z).z, ..World::default() };
        self.directions = Some(PerAxis::new(self.direction(Axis::X), self.direction(Axis::Y), z));
    }
}
