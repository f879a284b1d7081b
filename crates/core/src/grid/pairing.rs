//! Which axis of another file's grid each of the source's axes is, and how their numbers compare.

use crate::error::{Error, Result};
use crate::setting::{AXIS, LIKE};
use crate::volume::{Axis, AxisInfo, EarthGrid, Header, Quantity};

/// An axis that runs along one of the world's, or along none that is known.
pub(super) struct Line<'a> {
    pub axis: Axis,
    pub info: &'a AxisInfo,
    pub bearing: Option<Axis>,
    /// `None` if the file does not place it.
    pub centres: Option<Vec<f64>>,
    /// What it measures, or must measure in an anatomical space.
    quantity: Option<Quantity>,
}

impl<'a> Line<'a> {
    /// Those that could be paired. `None` if some axis is oblique.
    pub fn all(header: &'a Header) -> Option<Vec<Self>> {
        let geometry = &header.geometry;
        let lists = Axis::ALL.iter().any(|&axis| geometry.axes[axis].coordinates.is_some());
        let mut lines = Vec::new();
        for axis in Axis::ALL {
            let (info, length) = (&geometry.axes[axis], header.size[axis]);
            let (component, centres) = geometry.line(axis, length)?;
            let is_placed = info.is_placed() || (!lists && info.name.is_none() && length > 1);
            // A direction outranks a name, but most formats with names have no directions.
            let is_directed = info.coordinates.is_none() && (component != axis || geometry.space.is_some());
            let unnamed = info.name.is_none().then_some(component);
            let bearing = if is_directed { Some(component) } else { info.bearing().or(unnamed) };
            if !(info.is_series() || info.is_absent || (length == 1 && !is_placed)) {
                let quantity = info.quantity().or(geometry.space.map(|_| Quantity::Length));
                lines.push(Self { axis, info, bearing, centres: is_placed.then_some(centres), quantity });
            }
        }
        Some(lines)
    }

    /// One axis of an oblique grid, for its unit alone.
    pub fn unplaced(header: &'a Header, axis: Axis) -> Self {
        let info = &header.geometry.axes[axis];
        let quantity = info.quantity().or(header.geometry.space.map(|_| Quantity::Length));
        Self { axis, info, bearing: None, centres: None, quantity }
    }

    pub fn label(&self) -> &str {
        self.info.label(self.axis)
    }

    pub fn length(&self) -> usize {
        self.centres.as_ref().map_or(0, Vec::len)
    }

    pub fn is_horizontal(&self) -> bool {
        matches!(self.bearing, Some(Axis::X | Axis::Y))
    }

    fn shares_name(&self, other: &Self) -> bool {
        self.info.name.as_ref().zip(other.info.name.as_ref()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
    }

    /// Numbers that could be anything: no unit, and no name that says more than where the axis lies in the array.
    fn could_be(&self, quantity: Option<Quantity>) -> bool {
        let is_letter = self.info.name.as_deref().is_some_and(|name| Axis::from_name(name).is_some());
        self.quantity.is_none()
            && self.info.unit.is_none()
            && (self.info.name.is_none() || (is_letter && quantity.is_none_or(|own| own == Quantity::Length)))
    }
}

/// Indices into `own` and `theirs`.
pub(super) fn pair(own: &[Line], theirs: &[Line], notes: &mut Vec<String>) -> Vec<(usize, usize)> {
    let mut pairs: Vec<(usize, usize)> = Vec::new();
    let mut pair_by = |fits: &dyn Fn(&Line, &Line) -> bool| {
        let before = pairs.len();
        for (i, line) in own.iter().enumerate() {
            let is_free = |j: usize| pairs.iter().all(|&(a, b)| a != i && b != j);
            let partner = (0..theirs.len()).find(|&j| is_free(j) && fits(line, &theirs[j]));
            pairs.extend(partner.map(|j| (i, j)));
        }
        pairs[before..].to_vec()
    };
    let lacks_bearing = |a: &Line, b: &Line| a.bearing.is_none() || b.bearing.is_none();
    pair_by(&|a, b| a.bearing.is_some() && a.bearing == b.bearing && a.quantity == b.quantity);
    pair_by(&|a, b| a.bearing.is_some() && a.bearing == b.bearing);
    pair_by(&|a, b| a.shares_name(b) && lacks_bearing(a, b));
    // With nothing else to go by, the order in the array decides.
    let is_placed = |lines: &[Line]| lines.iter().filter(|line| line.is_horizontal()).count() == 2;
    if !(is_placed(own) && is_placed(theirs)) {
        let guessed = pair_by(&|a, b| a.axis == b.axis && lacks_bearing(a, b));
        let named: Vec<_> =
            guessed.iter().map(|&(i, j)| format!("{} for {}", own[i].label(), theirs[j].label())).collect();
        if !named.is_empty() {
            notes.push(format!("the axes do not say which is which, so their order decides: {}", named.join(", ")));
        }
    }
    pairs
}

/// What takes the numbers of `theirs` to those of `own`.
pub(super) fn factor(own: &Line, theirs: &Line, notes: &mut Vec<String>) -> Result<f64> {
    let (a, b) = (own.info, theirs.info);
    let same_unit = a.unit.as_ref().zip(b.unit.as_ref()).map(|(a, b)| a.eq_ignore_ascii_case(b));
    let is_comparable = match (own.quantity, theirs.quantity) {
        (Some(x), Some(y)) if x.is_angle() && y.is_angle() => a.is_rotated() == b.is_rotated(),
        (Some(x), Some(y)) => x == y,
        _ if own.could_be(theirs.quantity) || theirs.could_be(own.quantity) => true,
        (None, None) => same_unit.unwrap_or(a.unit == b.unit || own.shares_name(theirs)),
        _ => same_unit.is_none() && own.shares_name(theirs),
    };
    let size = |line: &Line| {
        let usual = line.quantity.filter(|own| own.is_angle() && line.info.unit.is_none()).map(|_| 1.0);
        line.info.known_unit().map(|unit| unit.size).or(usual)
    };
    let (own_name, their_name) = (a.phrase(own.axis), b.phrase(theirs.axis));
    let factor = match (size(own), size(theirs)) {
        (Some(own), Some(theirs)) if is_comparable => theirs / own,
        _ if is_comparable && same_unit != Some(false) => {
            if a.unit.is_some() != b.unit.is_some() {
                let (lacking, unit) = match &a.unit {
                    Some(unit) => (format!("the file of {LIKE}"), unit),
                    None => ("this file".into(), b.unit.as_ref().unwrap_or(&their_name)),
                };
                let is_angle = own.quantity.or(theirs.quantity).is_some_and(Quantity::is_angle);
                notes.push(format!(
                    "{lacking} lacks a unit, which is taken to be {}",
                    if is_angle { "degrees" } else { unit }
                ));
            }
            1.0
        }
        _ => {
            let cause = format!("{own_name} cannot be compared with {their_name} in the file of {LIKE}");
            let fix = match own.bearing {
                Some(Axis::Z) => format!("Use a target that has no such axis, or give the new coordinates with {AXIS}"),
                _ => format!("Bring both to the same kind of coordinates first, or give the new ones with {AXIS}"),
            };
            return Err(Error::invalid(cause, fix));
        }
    };
    let is_upside_down =
        own.quantity == Some(Quantity::Length) && a.is_depth().zip(b.is_depth()).is_some_and(|(a, b)| a != b);
    Ok(if is_upside_down { -factor } else { factor })
}

/// Refuses two grids whose x and y are tied to the Earth in different ways.
pub(super) fn check_earth(source: &Header, other: &Header, notes: &mut Vec<String>) -> Result<()> {
    let horizontal = |header: &Header| {
        let axes = Axis::ALL.map(|axis| (axis, header.geometry.axes[axis].clone())).into_iter();
        axes.filter(|(_, info)| !info.is_series() && !info.is_absent && info.bearing() != Some(Axis::Z)).take(2)
    };
    let is_flat = |header: &Header| {
        let is_plain = |info: &AxisInfo| info.quantity() == Some(Quantity::Length) || info.is_rotated();
        horizontal(header).all(|(_, info)| is_plain(&info))
    };
    let has_place = |header: &Header| horizontal(header).next().is_some();
    let are_flat = is_flat(source) && is_flat(other);
    match (&source.geometry.earth, &other.geometry.earth) {
        (None, None) => return Ok(()),
        _ if !has_place(source) || !has_place(other) => return Ok(()),
        (Some(own), Some(theirs)) if own.is_same_projection(theirs) => return Ok(()),
        (Some(EarthGrid::Projected(_)), Some(EarthGrid::Projected(_))) => {}
        _ if are_flat => {
            notes
                .push("only one of the two grids names its projection, if any does; both are taken to share it".into());
            return Ok(());
        }
        _ => {}
    }
    let [own, theirs] = [source, other].map(|header| {
        let axes: Vec<_> = horizontal(header).map(|(axis, info)| info.phrase(axis)).collect();
        let kind = header.geometry.earth.as_ref().map_or("grid".into(), EarthGrid::phrase);
        format!("{kind} on {}", axes.join(" and "))
    });
    let cause = format!("this file's {own} cannot be compared with the {theirs} of {LIKE}");
    Err(Error::invalid(cause, "Reproject it first, as `cdo remapbil` or `gdalwarp` do"))
}
