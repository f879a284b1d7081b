//! Writes one variable with CF coordinates. NetCDF 3 puts its whole header first, so the values can stream after it.

use std::io::Write;

use super::classic::TYPES;
use crate::Result;
use crate::formats::common::dimensions::{self, Meaning};
use crate::formats::common::losses;
use crate::formats::common::variable::{SPACE, split_calendar};
use crate::formats::output::write_values;
use crate::formats::{Endian, Output, Storage};
use crate::volume::{Axis, AxisInfo, DataType, Header, Source};

pub(super) fn storage(header: &Header) -> Storage {
    let dtype = Storage::plain_without_f16(header).dtype;
    // A header's fill is an f64, which has lost the last bits of a large 64-bit integer.
    let fits = |fill: f64| dtype.is_float() || (dtype.nearest(fill) == fill && fill.abs() < 2f64.powi(53));
    Storage { dtype, scale: true, fill: header.fill.is_none_or(fits) }
}

pub(super) fn losses(header: &Header) -> Result<Vec<String>> {
    Ok(losses::turned_axes(header).into_iter().collect())
}

enum Value {
    Text(String),
    Number(DataType, f64),
}

struct Dimension {
    name: String,
    length: usize,
    coordinates: Option<Vec<f64>>,
    attributes: Vec<(&'static str, Value)>,
}

fn unit_attributes(unit: Option<&str>) -> Vec<(&'static str, Value)> {
    let (unit, calendar) = unit.map(split_calendar).unzip();
    let both = [("units", unit), ("calendar", calendar.flatten())];
    both.into_iter().filter_map(|(name, text)| Some((name, Value::Text(text?.to_owned())))).collect()
}

/// A name that NetCDF allows, and that none of `taken` has.
fn legal_name(wanted: &str, taken: &[Dimension]) -> String {
    let is_kept = |letter: char| letter.is_alphanumeric() || matches!(letter, '-' | '.');
    let mut name: String = wanted.chars().take(60).map(|letter| if is_kept(letter) { letter } else { '_' }).collect();
    if !name.starts_with(char::is_alphabetic) {
        name.insert(0, 'v');
    }
    while taken.iter().any(|dimension| dimension.name == name) {
        name.push('_');
    }
    name
}

/// Time if there is any, z, y, x, and channels if there are several.
fn dimensions_of(header: &Header) -> Vec<Dimension> {
    let mut all: Vec<Dimension> = Vec::new();
    let mut add = |info: &AxisInfo, usual: &str, length, start: Option<f64>, step: f64| {
        let listed = info.coordinates.clone().filter(|values| values.len() == length);
        let coordinates = listed.or_else(|| start.map(|start| (0..length).map(|i| start + i as f64 * step).collect()));
        let is_fit = |name: &&str| dimensions::meaning_of_name(name) != Some(Meaning::Channel);
        let name = legal_name(info.name.as_deref().filter(is_fit).unwrap_or(usual), &all);
        let mut attributes = unit_attributes(info.unit.as_deref());
        let unit = info.unit.as_deref().unwrap_or_default();
        let (letter, standard_name) = match &*name {
            _ if unit.contains(" since ") => (Some("T"), Some("time")),
            _ if unit == "degrees_north" => (Some("Y"), Some("latitude")),
            _ if unit == "degrees_east" => (Some("X"), Some("longitude")),
            "x" => (Some("X"), None),
            "y" => (Some("Y"), None),
            "z" => (Some("Z"), None),
            _ => (None, None),
        };
        let marks = [("axis", letter), ("standard_name", standard_name)];
        attributes.extend(marks.into_iter().filter_map(|(name, text)| Some((name, Value::Text(text?.to_owned())))));
        all.push(Dimension { name, length, coordinates, attributes });
    };
    let Header { time, geometry, .. } = header;
    if header.frames > 1 || time.coordinates.is_some() {
        add(time, "time", header.frames, time.spacing.map(|_| 0.0), time.mean_spacing());
    }
    for axis in [Axis::Z, Axis::Y, Axis::X] {
        let (info, origin) = (&geometry.axes[axis], geometry.origin.unwrap_or_default()[axis]);
        let start = (info.spacing.is_some() || origin != 0.0).then_some(origin);
        add(info, axis.name(), header.size[axis], start, losses::signed_step(geometry, axis));
    }
    if header.channels > 1 {
        add(&AxisInfo::default(), "channel", header.channels, None, 1.0);
    }
    all
}

fn value_attributes(header: &Header) -> Vec<(&'static str, Value)> {
    let mut attributes = unit_attributes(header.value_unit.as_deref());
    attributes.extend(header.fill.map(|fill| ("_FillValue", Value::Number(header.dtype, fill))));
    if header.is_scaled() {
        attributes.push(("scale_factor", Value::Number(DataType::F64, header.scale)));
        attributes.push(("add_offset", Value::Number(DataType::F64, header.offset)));
    }
    attributes.extend(header.geometry.space.map(|space| (SPACE, Value::Text(space.to_string()))));
    attributes
}

fn type_code(dtype: DataType) -> u32 {
    TYPES.iter().find(|(known, ..)| *known == dtype).map_or(0, |&(.., code)| code)
}

/// A header being built. CDF-5 differs from the 64-bit offset format only in having 64-bit counts.
struct Encoder {
    bytes: Vec<u8>,
    is_cdf5: bool,
}

impl Encoder {
    const DIMENSIONS: u32 = 10;
    const VARIABLES: u32 = 11;
    const ATTRIBUTES: u32 = 12;
    const TEXT: u32 = 2;

    fn tag(&mut self, tag: u32) {
        self.bytes.extend(tag.to_be_bytes());
    }

    fn count(&mut self, count: usize) {
        self.bytes.extend(&(count as u64).to_be_bytes()[if self.is_cdf5 { 0 } else { 4 }..]);
    }

    fn padded(&mut self, count: usize, bytes: &[u8]) {
        self.count(count);
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
    }

    fn text(&mut self, text: &str) {
        self.padded(text.len(), text.as_bytes());
    }

    fn attributes(&mut self, attributes: &[(&str, Value)]) {
        self.tag(if attributes.is_empty() { 0 } else { Self::ATTRIBUTES });
        self.count(attributes.len());
        for (name, value) in attributes {
            self.text(name);
            match *value {
                Value::Text(ref text) => {
                    self.tag(Self::TEXT);
                    self.text(text);
                }
                Value::Number(dtype, number) => {
                    let mut bytes = vec![0; dtype.bytes()];
                    dtype.encode(&[number], &mut bytes);
                    Endian::Big.convert(&mut bytes, dtype.bytes());
                    self.tag(type_code(dtype));
                    self.padded(1, &bytes);
                }
            }
        }
    }

    /// Returns where the offset of its values must go, once that is known.
    fn variable(&mut self, name: &str, ids: &[usize], about: &[(&str, Value)], dtype: DataType, bytes: usize) -> usize {
        self.text(name);
        self.count(ids.len());
        ids.iter().for_each(|&id| self.count(id));
        self.attributes(about);
        self.tag(type_code(dtype));
        self.count(bytes.next_multiple_of(4));
        self.bytes.extend([0; 8]);
        self.bytes.len() - 8
    }

    fn values_begin(&mut self, slot: usize) {
        let here = self.bytes.len() as u64;
        self.bytes[slot..][..8].copy_from_slice(&here.to_be_bytes());
    }
}

/// The header and the coordinates, after which the volume's values come.
fn preamble(header: &Header) -> Vec<u8> {
    let (dimensions, total) = (dimensions_of(header), header.total_bytes() as usize);
    // More programs read the older format, so CDF-5 is only for what that cannot hold.
    let is_too_large = total > u32::MAX as usize - 3 || dimensions.iter().any(|own| own.length >= 1 << 29);
    let is_cdf5 = is_too_large || type_code(header.dtype) > type_code(DataType::F64);
    let mut out = Encoder { bytes: vec![b'C', b'D', b'F', if is_cdf5 { 5 } else { 2 }], is_cdf5 };
    out.count(0);
    out.tag(Encoder::DIMENSIONS);
    out.count(dimensions.len());
    for dimension in &dimensions {
        out.text(&dimension.name);
        out.count(dimension.length);
    }
    out.attributes(&[("Conventions", Value::Text("CF-1.9".to_owned()))]);
    out.tag(Encoder::VARIABLES);
    out.count(1 + dimensions.iter().filter(|dimension| dimension.coordinates.is_some()).count());
    let mut lists = Vec::new();
    for (id, Dimension { name, coordinates, attributes, .. }) in dimensions.iter().enumerate() {
        if let Some(values) = coordinates {
            lists.push((out.variable(name, &[id], attributes, DataType::F64, values.len() * 8), values));
        }
    }
    let name = legal_name(header.value_name.as_deref().unwrap_or("data"), &dimensions);
    let ids: Vec<usize> = (0..dimensions.len()).collect();
    let volume = out.variable(&name, &ids, &value_attributes(header), header.dtype, total);
    for (slot, values) in lists {
        out.values_begin(slot);
        out.bytes.extend(values.iter().flat_map(|value| value.to_be_bytes()));
    }
    out.values_begin(volume);
    out.bytes
}

pub(super) fn write(source: &dyn Source, output: &Output) -> Result<()> {
    let mut sink = output.create()?;
    sink.write_all(&preamble(source.header()))?;
    write_values(source, Endian::Big, &mut sink)?;
    let total = source.header().total_bytes();
    sink.write_all(&[0; 3][..(total.next_multiple_of(4) - total) as usize])?;
    sink.finish()
}
