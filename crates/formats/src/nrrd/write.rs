//! Writes NRRD.

use super::{HALF_LINE, TYPES};
use crate::Output;
use crate::common::times::time_line;
use crate::common::{data_files, keys, losses};
use crate::error::Result;
use crate::text::shortest;
use crate::volume::{Axis, AxisInfo, Header, Source, Space, World};

pub(super) fn lost(header: &Header) -> Vec<String> {
    losses::uneven_axes(header).chain(losses::uneven_times(header)).collect()
}

/// Text from another file, made safe for a line of this one, which other programs read as ASCII.
fn plain(text: &str) -> String {
    let text = text.replace(['\u{b5}', '\u{3bc}'], "u").replace(['\u{c5}', '\u{212b}'], "angstrom").replace(":=", "=");
    text.replace(|letter: char| letter.is_control() || letter == '\\', " ").replace('"', "'").trim().to_owned()
}

fn quoted(text: &Option<String>) -> Option<String> {
    text.as_deref().map(|text| format!("\"{}\"", plain(text)))
}

fn vector(world: World) -> String {
    format!("({})", world.to_array().map(shortest).join(","))
}

/// One axis's entry in each field that has one for every axis.
#[derive(Default)]
struct Entries {
    size: usize,
    kind: &'static str,
    direction: Option<String>,
    spacing: Option<String>,
    min: Option<String>,
    label: Option<String>,
    unit: Option<String>,
}

fn entries(header: &Header, is_placed: bool) -> Vec<Entries> {
    let (geometry, time) = (&header.geometry, &header.time);
    let kind = header.metadata.kind.map_or("vector", |(kind, _)| kind);
    let channels = (header.channels > 1).then(|| Entries { size: header.channels, kind, ..Entries::default() });
    let spatial = Axis::ALL.map(|axis| {
        let info = &geometry.axes[axis];
        let common =
            Entries { size: header.size[axis], kind: "domain", label: quoted(&info.name), ..Entries::default() };
        let step = World::from_vector(geometry.direction(axis).to_vector() * info.mean_spacing());
        match is_placed {
            true => Entries { direction: Some(vector(step)), ..common },
            false => Entries { spacing: info.spacing.map(shortest), unit: quoted(&info.unit), ..common },
        }
    });
    let (start, step) = time_line(time);
    // ITK refuses an axis of the kind "time" outside the space.
    let frames = (header.frames > 1).then(|| Entries {
        size: header.frames,
        kind: "list",
        direction: None,
        spacing: step.map(shortest),
        min: start.map(shortest),
        label: quoted(&time.name),
        unit: quoted(&time.unit),
    });
    channels.into_iter().chain(spatial).chain(frames).collect()
}

/// A header for little-endian values, which follow it unless they are in `data_file`.
pub(crate) fn describe(header: &Header, data_file: Option<&str>, is_gzip: bool) -> String {
    let geometry = &header.geometry;
    let (space, frame) = (geometry.space.or(geometry.presumed_space), header.metadata.measurement_frame);
    let is_placed = geometry.origin.is_some() || geometry.directions.is_some() || space.is_some() || frame.is_some();
    let frame = frame.map(|frame| frame.axes_in(space).to_cols_array_2d().map(|axis| vector(axis.into())).join(" "));
    let axes = entries(header, is_placed);
    let per_axis = |entry: fn(&Entries) -> Option<String>, unknown: &str| {
        let all: Vec<_> = axes.iter().map(|axis| entry(axis).unwrap_or_else(|| unknown.to_owned())).collect();
        axes.iter().any(|axis| entry(axis).is_some()).then(|| all.join(" "))
    };
    let type_name = TYPES.iter().find(|(dtype, _)| *dtype == header.dtype).map(|(_, names)| names[0]);
    let space = space.and_then(|space| match space {
        Space::Ras => Some("right-anterior-superior"),
        Space::Lps => Some("left-posterior-superior"),
        Space::Las => Some("left-anterior-superior"),
        _ => None,
    });
    let units = Axis::ALL.map(|axis| &geometry.axes[axis]).map(|AxisInfo { unit, .. }| quoted(unit));
    let has_units = is_placed && units.iter().any(Option::is_some);
    let fields = [
        ("type", Some(type_name.unwrap_or("block").to_owned())),
        ("block size", type_name.is_none().then(|| format!("2\n{HALF_LINE}"))),
        ("content", header.value_name.as_deref().map(plain)),
        ("sample units", header.value_unit.as_deref().map(plain)),
        ("dimension", Some(axes.len().to_string())),
        ("space", space.map(str::to_owned)),
        ("space dimension", (is_placed && space.is_none()).then(|| "3".to_owned())),
        ("sizes", per_axis(|axis| Some(axis.size.to_string()), "")),
        ("space directions", per_axis(|axis| axis.direction.clone(), "none")),
        ("spacings", per_axis(|axis| axis.spacing.clone(), "nan")),
        ("axis mins", per_axis(|axis| axis.min.clone(), "nan")),
        ("centerings", per_axis(|axis| axis.min.as_ref().map(|_| "node".to_owned()), "???")),
        ("kinds", per_axis(|axis| Some(axis.kind.to_owned()), "")),
        ("labels", per_axis(|axis| axis.label.clone(), "\"\"")),
        ("units", per_axis(|axis| axis.unit.clone(), "\"\"")),
        ("space units", has_units.then(|| units.map(|unit| unit.unwrap_or_else(|| "\"\"".to_owned())).join(" "))),
        ("space origin", geometry.origin.map(vector)),
        ("measurement frame", frame),
        ("endian", Some("little".to_owned())),
        ("encoding", Some(if is_gzip { "gzip" } else { "raw" }.to_owned())),
        ("data file", data_file.map(data_files::spelled)),
    ];
    let line = |(name, value): (&str, Option<String>)| Some(format!("{name}: {}\n", value.filter(|v| !v.is_empty())?));
    let lines: String = fields.into_iter().filter_map(line).collect();
    let pairs: String = keys::of(header).map(|(key, value)| format!("{key}:={value}\n")).collect();
    // The measurement frame came with version 5.
    let version = 4 + u8::from(header.metadata.measurement_frame.is_some());
    format!("NRRD000{version}\n{lines}{pairs}{}", if data_file.is_none() { "\n" } else { "" })
}

pub(super) fn write(source: &dyn Source, output: &Output) -> Result<()> {
    data_files::write_with_header(source, output, "nhdr", |data_file| describe(source.header(), data_file, false))
}
