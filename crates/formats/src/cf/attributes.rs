//! The attributes that a header has fields for, in both directions.

use super::missing::UNUSED_FILL;
use crate::volume::{Attribute, Attributes, AxisInfo, DataType, Header};

/// Our own attribute, which keeps a medical image from being mirrored on its way back to a format with a space.
pub const SPACE: &str = "anatomical_space";

pub const VALID_RANGE: [&str; 3] = ["valid_range", "valid_min", "valid_max"];

/// Those that mean something only for one stored type.
const PACKING: [&str; 6] = ["scale_factor", "add_offset", "_FillValue", "missing_value", "_Unsigned", UNUSED_FILL];

/// Those whose words are the names of other variables.
pub const REFERENCES: [&str; 7] =
    ["coordinates", "bounds", "climatology", "grid_mapping", "cell_measures", "formula_terms", "ancillary_variables"];

/// A time's unit means nothing without its calendar, so an unusual one is added to it.
pub(super) fn unit_of(attributes: &Attributes) -> Option<String> {
    let unit = attributes.text("units").or(attributes.text("unit"))?;
    Some(unusual_calendar(attributes).map_or(unit.to_owned(), |calendar| format!("{unit} ({calendar} calendar)")))
}

fn unusual_calendar(attributes: &Attributes) -> Option<&str> {
    attributes.text("calendar").filter(|calendar| !matches!(&*calendar.to_lowercase(), "standard" | "gregorian"))
}

/// Undoes [`unit_of`].
pub(super) fn describe_unit(attributes: &mut Attributes, unit: Option<&str>) {
    let Some(unit) = unit else { return };
    let parts = unit.strip_suffix(" calendar)").and_then(|rest| rest.rsplit_once(" ("));
    attributes.set("units", Attribute::text(parts.map_or(unit, |(unit, _)| unit)));
    parts.inspect(|(_, calendar)| attributes.set("calendar", Attribute::text(*calendar)));
}

/// Those that a header has no field for, and that hold without the other variables.
pub(super) fn others(attributes: &Attributes) -> Attributes {
    let calendar = unusual_calendar(attributes).map(|_| "calendar");
    let taken =
        [&PACKING[..], &VALID_RANGE, &REFERENCES, &["units", "unit", SPACE, "element_size_um"], calendar.as_slice()];
    Attributes(attributes.0.iter().filter(|(name, _)| !taken.concat().contains(&name.as_str())).cloned().collect())
}

/// Replaces whatever the attributes say about the stored values with what the header says.
pub(super) fn describe_packing(attributes: &mut Attributes, header: &Header) {
    attributes.0.retain(|(name, _)| !PACKING.contains(&name.as_str()) && !VALID_RANGE.contains(&name.as_str()));
    header.fill.inspect(|&fill| attributes.set("_FillValue", Attribute::numbers(header.dtype, &[fill])));
    if header.is_scaled() {
        attributes.set("scale_factor", Attribute::numbers(DataType::F64, &[header.scale]));
        attributes.set("add_offset", Attribute::numbers(DataType::F64, &[header.offset]));
    }
}

/// Brings a variable's attributes from one header to another, changing as few as it can. Returns the type to store.
pub fn describe_anew(attributes: &mut Attributes, stored: DataType, from: &Header, to: &Header) -> DataType {
    let packing = |own: &Header| (own.dtype, own.scale, own.offset, own.fill.map(f64::to_bits));
    if from.value_unit.is_some() && to.value_unit.is_none() {
        attributes.remove("units");
    }
    let stored = if packing(from) == packing(to) { stored } else { to.dtype };
    if packing(from) != packing(to) {
        describe_packing(attributes, to);
    }
    if attributes.remove(UNUSED_FILL).is_some() {
        attributes.remove("_FillValue");
    }
    // Floats may now hold NaN, which some readers take for missing only if it is declared.
    let is_declared = ["_FillValue", "missing_value"].iter().any(|name| !attributes.numbers(name).is_empty());
    if let Some(fill) = to.fill.or(to.dtype.is_float().then_some(f64::NAN)).filter(|_| !is_declared)
        && let Attribute::Numbers(_, bits) = Attribute::numbers(to.dtype, &[fill])
    {
        attributes.set("_FillValue", Attribute::Numbers(stored, bits));
    }
    stored
}

/// What an axis's name and unit already say. Writers add these, so a header need not carry them.
pub(super) fn implied(info: &AxisInfo) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
    let unit = info.unit.as_deref().unwrap_or_default();
    let (letter, standard_name) = match info.name.as_deref() {
        _ if info.is_rotated() => (None, None),
        _ if unit.contains(" since ") => (Some("T"), Some("time")),
        _ if unit == "degrees_north" => (Some("Y"), Some("latitude")),
        _ if unit == "degrees_east" => (Some("X"), Some("longitude")),
        Some("x") => (Some("X"), None),
        Some("y") => (Some("Y"), None),
        Some("z") => (Some("Z"), None),
        _ => (None, None),
    };
    letter.map(|text| ("axis", text)).into_iter().chain(standard_name.map(|text| ("standard_name", text)))
}
