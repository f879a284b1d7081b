//! What a format cannot hold, and the nearest that it can.
//!
//! Each phrase follows "FORMAT cannot hold", and is absent when the volume has nothing of the kind to lose.

use crate::error::{Error, Result};
use crate::setting::{SELECT, SPACING, STRAIGHTEN};
use crate::volume::{Axis, AxisInfo, Geometry, Header, Size};

fn phrase(is_lost: bool, text: &str) -> Option<String> {
    is_lost.then(|| text.to_owned())
}

/// The losses of a format that keeps only a mean step along each axis, and these others.
pub fn of_even_grid<const N: usize>(header: &Header, others: [Option<String>; N]) -> Vec<String> {
    uneven_axes(header).chain(axis_names(header)).chain(others.into_iter().flatten()).collect()
}

/// The losses of a format that keeps only the values.
pub fn of_bare_values(header: &Header) -> Vec<String> {
    let geometry = phrase(header.geometry.is_known(), "the geometry, so the texels' spacing and position are lost");
    [geometry, axis_names(header), times(header), value_unit(header)].into_iter().flatten().collect()
}

/// The same for a format of pictures, which has at most four channels.
pub fn of_picture(header: &Header, title: &str) -> Result<Vec<String>> {
    if header.channels > 4 {
        let cause = format!("{title} holds at most 4 channels, not {}", header.channels);
        return Err(Error::invalid(cause, format!("Choose some with {SELECT}, or write TIFF or NRRD")));
    }
    if Axis::ALL.iter().any(|&axis| header.size[axis] > i32::MAX as usize) {
        return Err(Error::invalid(format!("{} is too large for {title}", header.size), "Write NRRD or .npy"));
    }
    Ok(of_bare_values(header))
}

pub fn uneven_axes(header: &Header) -> impl Iterator<Item = String> {
    let remedy = if is_sheared(&header.geometry, header.size) { STRAIGHTEN } else { SPACING };
    Axis::ALL.into_iter().filter(|&axis| header.geometry.axes[axis].is_uneven()).map(move |axis| {
        let info = &header.geometry.axes[axis];
        let listed = info.coordinates.as_deref().or(info.distances.as_deref()).unwrap_or_default();
        let step = if listed.last() < listed.first() { -info.mean_spacing() } else { info.mean_spacing() };
        let moves = listed.iter().enumerate().map(|(index, at)| (at - listed[0] - index as f64 * step).abs());
        format!(
            "the uneven spacing of {axis}; its mean step is written, which moves a slice by up to {}; \
             {remedy} gives an even grid",
            amount(moves.fold(0.0, f64::max), info.unit.as_deref())
        )
    })
}

/// A distance to three digits, for a note.
pub fn amount(distance: f64, unit: Option<&str>) -> String {
    let rounded: f64 = format!("{distance:.2e}").parse().unwrap_or(distance);
    unit.map_or(rounded.to_string(), |unit| format!("{rounded} {unit}"))
}

/// Whether two axes that have some length are over a tenth of a degree from square, which no rounding explains.
pub fn is_sheared(geometry: &Geometry, size: Size) -> bool {
    let long = |axis: Axis| geometry.direction(axis).to_vector() * f64::from(size[axis] > 1);
    let [x, y, z] = Axis::ALL.map(long);
    [x.dot(y), x.dot(z), y.dot(z)].iter().any(|cosine| cosine.abs() > 0.1f64.to_radians())
}

/// What follows a phrase on axes that a format cannot hold, if they are sheared.
pub fn shear_remedy(header: &Header) -> String {
    if is_sheared(&header.geometry, header.size) {
        format!("; {STRAIGHTEN} removes their shear")
    } else {
        String::new()
    }
}

fn axis_names(header: &Header) -> Option<String> {
    let name = |axis: Axis| header.geometry.axes[axis].name.as_deref();
    let own_name = |axis: Axis| name(axis).filter(|name| !name.eq_ignore_ascii_case(axis.name()));
    let names: Vec<&str> = Axis::ALL.into_iter().filter_map(own_name).collect();
    phrase(!names.is_empty(), &format!("the names of the axes ({})", names.join(", ")))
}

/// For a format whose axes must lie along the world's.
pub fn turned_axes(header: &Header) -> Option<String> {
    let is_turned = Axis::ALL.iter().any(|&axis| header.geometry.direction(axis)[axis].abs() < 1.0 - 1e-12);
    let remedy = shear_remedy(header);
    phrase(is_turned, &format!("axes that are oblique or swapped; the origin and the spacing are written{remedy}"))
}

pub fn space(header: &Header) -> Option<String> {
    header.geometry.space.map(|space| format!("the anatomical space ({space})"))
}

/// For a format that measures only in units of length.
pub fn other_units(header: &Header) -> Option<String> {
    let has_unit = Axis::ALL.iter().any(|&axis| header.geometry.axes[axis].unit.is_some());
    let is_lost = has_unit && in_length_unit(&header.geometry, "mm").is_none();
    phrase(is_lost, "the units of the axes, which are not all lengths; their numbers are written unchanged")
}

pub fn value_unit(header: &Header) -> Option<String> {
    header.value_unit.as_ref().map(|unit| format!("the unit of the values ({unit})"))
}

pub fn time_unit(header: &Header) -> Option<String> {
    header.time.unit.as_ref().filter(|_| header.frames > 1).map(|unit| format!("the unit of time ({unit})"))
}

pub fn times(header: &Header) -> Option<String> {
    let AxisInfo { spacing, coordinates, .. } = &header.time;
    phrase(header.frames > 1 && (spacing.is_some() || coordinates.is_some()), "the times of the frames")
}

pub fn uneven_times(header: &Header) -> Option<String> {
    phrase(header.frames > 1 && header.time.is_uneven(), "the uneven times of the frames; their mean step is written")
}

/// Like [`Geometry::in_unit`], but an axis with no unit, such as the z of an image, shares that of the others,
/// and every axis gets its mean spacing.
pub fn in_length_unit(geometry: &Geometry, unit: &str) -> Option<Geometry> {
    let known = Axis::ALL.iter().find_map(|&axis| geometry.axes[axis].unit.as_ref())?;
    let mut filled = geometry.clone();
    for axis in Axis::ALL {
        filled.axes[axis].unit.get_or_insert_with(|| known.clone());
        filled.axes[axis].spacing = Some(geometry.axes[axis].mean_spacing());
    }
    filled.in_unit(unit)
}

/// The step along the world axis of the same name, with its sign.
pub fn signed_step(geometry: &Geometry, axis: Axis) -> f64 {
    let step = geometry.axes[axis].mean_spacing();
    if geometry.direction(axis)[axis] < 0.0 { -step } else { step }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::volume::{DataType, PerAxis, World};

    #[test]
    fn only_a_sheared_uneven_grid_needs_straightening() {
        for (lean, remedy) in [(0.0, format!("{SPACING} gives")), (0.5, format!("{STRAIGHTEN} gives"))] {
            let mut header = Header::new(Size::new(2, 2, 3), DataType::U8);
            let steps = PerAxis::new(World::new(1.0, 0.0, 0.0), World::new(0.0, 1.0, 0.0), World::new(0.0, lean, 1.0));
            header.geometry = Geometry::from_steps(None, steps, None);
            (header.geometry.axes.z.spacing, header.geometry.axes.z.distances) = (None, Some(vec![0.0, 1.0, 4.0]));
            let notes: Vec<String> = uneven_axes(&header).collect();
            assert!(notes.len() == 1 && notes[0].contains(&remedy), "{notes:?}");
        }
    }
}
