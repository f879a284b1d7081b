//! Named arrays with attributes, and what the CF conventions make of them. NetCDF, HDF5 and Zarr all come to this.

use std::collections::{HashMap, HashSet};

use super::dimensions::{self, Meaning};
use super::times::set_time_line;
use crate::formats::array::{ArraySource, Layout, Role};
use crate::formats::limits::MOST_COORDINATES;
use crate::formats::{Hint, Hints, Opened, choose_variable};
use crate::volume::{Axis, AxisInfo, DataType, Header, Metadata, Source};
use crate::{Error, Result};

pub enum Attribute {
    Texts(Vec<String>),
    Numbers(Vec<f64>),
}

#[derive(Default)]
pub struct Attributes(pub HashMap<String, Attribute>);

impl Attributes {
    /// The first text, unless it is blank.
    pub fn text(&self, name: &str) -> Option<&str> {
        let Attribute::Texts(texts) = self.0.get(name)? else { return None };
        Some(texts.first()?.trim_matches([' ', '\0'])).filter(|text| !text.is_empty())
    }

    /// Some writers give numbers as text.
    fn numbers(&self, name: &str) -> Vec<f64> {
        match self.0.get(name) {
            Some(Attribute::Numbers(numbers)) => numbers.clone(),
            _ => self.text(name).and_then(|text| text.parse().ok()).into_iter().collect(),
        }
    }
}

#[derive(Clone, Default)]
pub struct Dimension {
    pub length: usize,
    pub name: Option<String>,
    /// The variable that would hold its coordinates. It need not exist.
    pub coordinates: Option<String>,
    /// What it is, if the format says so outright.
    pub meaning: Option<Meaning>,
    pub unit: Option<String>,
    /// Its first coordinate and its signed step, if the format gives those instead of a list.
    pub start: Option<f64>,
    pub step: Option<f64>,
}

impl Dimension {
    pub fn unnamed(length: u64) -> Self {
        Self { length: length.try_into().unwrap_or(usize::MAX), ..Self::default() }
    }

    pub fn channels(length: usize) -> Self {
        Self { length, meaning: Some(Meaning::Channel), ..Self::default() }
    }
}

type OpenValues = Box<dyn Fn(Header, Layout) -> Result<ArraySource>>;

pub struct Variable {
    /// Its path from the root, with no slash before it.
    pub name: String,
    pub dimensions: Vec<Dimension>,
    pub attributes: Attributes,
    /// What the format says beyond its attributes.
    pub metadata: Metadata,
    /// What it holds, for the message if that is not numbers.
    kind: String,
    values: Option<(DataType, OpenValues)>,
}

impl Variable {
    pub fn new(name: String, dimensions: Vec<Dimension>, attributes: Attributes, kind: &str) -> Self {
        Self { name, dimensions, attributes, metadata: Metadata::default(), kind: kind.to_owned(), values: None }
    }

    /// Marks it as numbers. The header that `open` gets may have another type of the same width.
    pub fn set_values(&mut self, dtype: DataType, open: impl Fn(Header, Layout) -> Result<ArraySource> + 'static) {
        self.values = Some((dtype, Box::new(open)));
    }

    fn leaf(&self) -> &str {
        leaf(&self.name)
    }

    fn rank(&self) -> usize {
        self.dimensions.len()
    }

    fn numbers(&self) -> Result<&(DataType, OpenValues)> {
        let feature = || format!("{:?}, which holds {},", self.name, self.kind);
        self.values.as_ref().ok_or_else(|| Error::unsupported(feature(), "Save it as integers or floats"))
    }

    /// A header with the type, the packing and the fill.
    fn header(&self, layout: &Layout, notes: &mut Vec<String>) -> Result<Header> {
        use DataType::*;
        let (stored, attributes) = (self.numbers()?.0, &self.attributes);
        let pair = [(I8, U8), (I16, U16), (I32, U32), (I64, U64)].into_iter().find(|p| p.0 == stored || p.1 == stored);
        let dtype = match (pair, attributes.text("_Unsigned").map(str::to_lowercase).as_deref()) {
            (Some((_, unsigned)), Some("true")) => unsigned,
            (Some((signed, _)), Some("false")) => signed,
            _ => stored,
        };
        let mut header = layout.header(dtype);
        header.scale = attributes.numbers("scale_factor").first().copied().unwrap_or(1.0);
        header.offset = attributes.numbers("add_offset").first().copied().unwrap_or(0.0);
        let as_stored = |fill: f64| match dtype.nearest(fill) {
            nearest if dtype.is_float() || nearest == fill => Some(nearest),
            // The attribute has the sign of the file's type, and the same bits.
            _ if dtype != stored && stored.nearest(fill) == fill => {
                Some(fill - 2f64.powi(8 * dtype.bytes() as i32).copysign(fill))
            }
            _ => None,
        };
        let listed = ["_FillValue", "missing_value"].into_iter().flat_map(|name| attributes.numbers(name));
        let fills: Vec<f64> = listed.filter_map(as_stored).collect();
        // NaN is "no data" anyway, so a number is the better use of the one fill that a header has.
        header.fill = fills.iter().find(|fill| !fill.is_nan()).or(fills.first()).copied();
        if let Some(other) = fills.iter().find(|&&fill| !fill.is_nan() && Some(fill) != header.fill) {
            notes.push(format!("{other} also marks missing data in {}, but is shown as a value", self.name));
        }
        if ["valid_range", "valid_min", "valid_max"].iter().any(|&name| attributes.0.contains_key(name)) {
            notes.push(format!("values outside the valid range of {} are shown as they are", self.name));
        }
        Ok(header)
    }

    /// The physical values of a coordinate variable, if it has a finite one for each of `length` places.
    fn coordinates(&self, length: usize) -> Result<Option<Vec<f64>>> {
        let (Some((_, open)), [own]) = (&self.values, &self.dimensions[..]) else { return Ok(None) };
        if own.length < length || !(1..=MOST_COORDINATES).contains(&own.length) {
            return Ok(None);
        }
        let layout = Layout(vec![(Role::X, own.length)]);
        let header = self.header(&layout, &mut Vec::new())?;
        let mut bytes = vec![0; header.frame_bytes()];
        open(header.clone(), layout)?.read_slices(0, 0..1, &mut bytes)?;
        let mut values = vec![0.0; length];
        header.dtype.decode(&bytes, &mut values);
        values.iter_mut().for_each(|value| *value = header.physical(*value));
        Ok(values.iter().all(|value| value.is_finite()).then_some(values))
    }

    /// A time's unit means nothing without its calendar, so an unusual one is added to it.
    fn unit(&self) -> Option<String> {
        let unit = self.attributes.text("units").or(self.attributes.text("unit"))?;
        Some(match self.attributes.text("calendar") {
            Some(calendar) if !matches!(&*calendar.to_lowercase(), "standard" | "gregorian") => {
                format!("{unit} ({calendar} calendar)")
            }
            _ => unit.to_owned(),
        })
    }
}

/// Undoes [`Variable::unit`].
pub fn split_calendar(unit: &str) -> (&str, Option<&str>) {
    let parts = unit.strip_suffix(" calendar)").and_then(|rest| rest.rsplit_once(" ("));
    parts.map_or((unit, None), |(unit, calendar)| (unit, Some(calendar)))
}

fn leaf(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The variables that are data, rather than the coordinates, bounds or labels of others.
fn candidates(variables: &[Variable]) -> Vec<&Variable> {
    let references = |variable| {
        let Variable { attributes, .. }: &Variable = variable;
        let lists = ["coordinates", "bounds", "climatology"].into_iter().filter_map(|name| attributes.text(name));
        lists.flat_map(str::split_whitespace).map(leaf)
    };
    let helpers: HashSet<&str> = variables.iter().flat_map(references).collect();
    let is_data = |variable: &&Variable| {
        let is_own_coordinate = |first: &Dimension| first.coordinates.as_ref() == Some(&variable.name);
        variable.values.is_some()
            && variable.dimensions.iter().all(|dimension| dimension.length > 0)
            && !helpers.contains(variable.leaf())
            && !(variable.rank() == 1 && variable.dimensions.iter().all(is_own_coordinate))
    };
    let mut data: Vec<_> = variables.iter().filter(is_data).collect();
    let least = if data.iter().any(|variable| variable.rank() >= 2) { 2 } else { 1 };
    data.retain(|variable| variable.rank() >= least);
    data
}

/// Opens the variable that the hints name, or else the only volume.
pub fn open(variables: &[Variable], hints: &Hints) -> Result<Opened> {
    let candidates = candidates(variables);
    let names: Vec<String> = candidates.iter().map(|variable| variable.name.clone()).collect();
    let volumes: Vec<_> = candidates.iter().copied().filter(|variable| variable.rank() >= 3).collect();
    let obvious = match (hints.variable.as_deref(), &volumes[..]) {
        (Some(wanted), _) => variables.iter().find(|variable| variable.name == wanted.trim_start_matches('/')),
        (None, [only]) => Some(*only),
        // Opening this fails with the reason that it is no candidate.
        (None, _) if names.is_empty() => variables.iter().find(|variable| variable.rank() >= 2),
        (None, _) => None,
    };
    let chosen = match obvious {
        Some(variable) => variable,
        None => candidates[choose_variable(&names, hints.variable.as_deref())?],
    };
    Ok(Opened { variables: names, variable: Some(chosen.name.clone()), ..open_one(chosen, variables, hints)? })
}

/// Opens one variable, whose coordinates are among `all`.
pub fn open_one(variable: &Variable, all: &[Variable], hints: &Hints) -> Result<Opened> {
    let find = |dimension: &Dimension| all.iter().find(|other| dimension.coordinates.as_ref() == Some(&other.name));
    let described: Vec<_> = variable.dimensions.iter().map(|dimension| (dimension, find(dimension))).collect();
    let mut notes = Vec::new();
    let layout = dimensions::layout(&described, hints.axes.as_ref(), &mut notes)?;
    let mut header = variable.header(&layout, &mut notes)?;
    header.check()?;
    header.value_name =
        Some(variable.leaf().to_owned()).filter(|name| name.parse::<u32>().is_err() && !name.is_empty());
    header.value_unit = variable.unit();
    header.metadata = variable.metadata.clone();
    for (&(role, length), (dimension, listed)) in layout.0.iter().zip(described) {
        let unit = listed.and_then(Variable::unit).or_else(|| dimension.unit.clone());
        let step = dimension.step.filter(|step| step.is_normal());
        let info = AxisInfo { name: dimension.name.clone(), unit, spacing: step.map(f64::abs), ..AxisInfo::default() };
        let coordinates = listed.map(|listed| listed.coordinates(length)).transpose()?.flatten();
        match role {
            Role::X => dimensions::place(&mut header.geometry, Axis::X, info, dimension, coordinates),
            Role::Y => dimensions::place(&mut header.geometry, Axis::Y, info, dimension, coordinates),
            Role::Z => dimensions::place(&mut header.geometry, Axis::Z, info, dimension, coordinates),
            Role::Frame if coordinates.is_some() => header.time = dimensions::time(info, coordinates),
            Role::Frame => {
                header.time = info;
                set_time_line(&mut header, dimension.start, step);
            }
            Role::Channel | Role::Unused => {}
        }
    }
    // Fiji and ilastik list the spacing as z, y, x.
    let element_size = variable.attributes.numbers("element_size_um");
    for (axis, &size) in Axis::ALL.into_iter().zip(element_size.iter().rev()) {
        let info = &mut header.geometry.axes[axis];
        if matches!(element_size.len(), 2 | 3) && info.coordinates.is_none() && size.is_normal() && size > 0.0 {
            (info.spacing, info.unit) = (Some(size), Some("um".to_owned()));
        }
    }
    header.geometry.space = variable.attributes.text(SPACE).and_then(|space| space.parse().ok());
    let auxiliary: Vec<_> = variable.attributes.text("coordinates").unwrap_or_default().split_whitespace().collect();
    if all.iter().any(|other| other.rank() > 1 && auxiliary.contains(&other.leaf())) {
        notes.push(format!("the curvilinear coordinates of {} are not used", variable.name));
    }
    Ok(Opened { notes, ..Opened::new(variable.numbers()?.1(header, layout)?).heeding([Hint::Axes]) })
}

/// Our own attribute, which keeps a medical image from being mirrored on its way back to a format with a space.
pub const SPACE: &str = "anatomical_space";
