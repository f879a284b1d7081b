//! OME's `multiscales` metadata, versions 0.1 to 0.5.

use serde_json::Value;

use crate::cf::dimensions::Meaning;
use crate::cf::{Dimension, join};
use crate::error::{Error, Result};
use crate::volume::{Channel, Metadata, Unit};

/// OME's spelling of a unit, and ours.
const UNITS: [(&str, &str); 12] = [
    ("kilometer", "km"),
    ("meter", "m"),
    ("inch", "in"),
    ("centimeter", "cm"),
    ("millimeter", "mm"),
    ("micrometer", "um"),
    ("nanometer", "nm"),
    ("angstrom", "angstrom"),
    ("picometer", "pm"),
    ("second", "s"),
    ("millisecond", "ms"),
    ("microsecond", "us"),
];

/// The name of an image that has none.
pub(super) const UNNAMED: &str = "volume";

/// OME's name for a unit, if it has one.
pub(super) fn unit_name(unit: &str) -> Option<&'static str> {
    const OTHERS: [&str; 11] = [
        "petameter",
        "terameter",
        "gigameter",
        "megameter",
        "hectometer",
        "decimeter",
        "femtometer",
        "foot",
        "minute",
        "hour",
        "day",
    ];
    let unit = Unit::parse(unit)?;
    UNITS.iter().map(|&(long, _)| long).chain(OTHERS).find(|name| Unit::parse(name) == Some(unit))
}

/// The fields of a channel's window, in the order of [`Channel::window`].
pub(super) const WINDOW: [&str; 4] = ["min", "max", "start", "end"];

fn channel(about: &Value) -> Channel {
    let hex = about["color"].as_str().map(|hex| hex.trim_start_matches('#')).filter(|hex| hex.len() == 6);
    let colour = hex.and_then(|hex| u32::from_str_radix(hex, 16).ok()).map(u32::to_be_bytes);
    let window: Option<Vec<f64>> = WINDOW.iter().map(|key| about["window"][key].as_f64()).collect();
    Channel {
        name: about["label"].as_str().filter(|name| !name.is_empty()).map(str::to_owned),
        colour: colour.map(|[_, colour @ ..]| colour),
        window: window.and_then(|window| window.try_into().ok()),
    }
}

/// The image's name and its channels, from `omero` beside `multiscales`.
fn metadata(image: &Value, omero: &Value) -> Metadata {
    let names = [&image["name"], &omero["name"]].into_iter().filter_map(Value::as_str);
    let title = names.map(str::trim).find(|name| !["", "/", UNNAMED].contains(name)).map(str::to_owned);
    let mut metadata = Metadata { title, ..Metadata::default() };
    metadata.set_channels(omero["channels"].as_array().into_iter().flatten().map(channel).collect());
    metadata
}

/// One array of a pyramid.
pub(super) struct Level {
    pub array: String,
    pub is_finest: bool,
    pub metadata: Metadata,
    axes: Value,
    /// In the order in which they apply.
    transformations: Vec<Value>,
}

/// The levels that a group's attributes list, finest first.
pub(super) fn levels(attributes: &Value, group: &str, notes: &mut Vec<String>) -> Vec<Level> {
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let mut levels = Vec::new();
    let attributes = attributes.get("ome").unwrap_or(attributes);
    for image in items(&attributes["multiscales"]) {
        for (number, dataset) in items(&image["datasets"]).into_iter().enumerate() {
            let Some(path) = dataset["path"].as_str() else { continue };
            let mut transformations = [&dataset, &image].map(|of| items(&of["coordinateTransformations"])).concat();
            let is_known = |step: &Value| {
                step["type"] == "identity" || ["scale", "translation"].iter().any(|&kind| step[kind].is_array())
            };
            if let Some(unknown) = transformations.iter().find(|step| !is_known(step)) {
                notes.push(format!(
                    "level {path} has a {} transformation, so its geometry is not used",
                    unknown["type"]
                ));
                transformations.clear();
            }
            let array = join(group, path.trim_start_matches("./").trim_matches('/'));
            let axes = image.get("axes").unwrap_or(&image["coordinateSystems"][0]["axes"]).clone();
            let metadata = metadata(&image, &attributes["omero"]);
            levels.push(Level { array, is_finest: number == 0, metadata, axes, transformations });
        }
    }
    levels
}

impl Level {
    pub fn describe(&self, dimensions: &mut [Dimension]) -> Result<()> {
        let rank = dimensions.len();
        let misfit = |what: &Value| Error::damaged(format!("OME's {what} does not fit {rank} dimensions"));
        let axes = match self.axes.as_array() {
            Some(axes) if axes.len() == rank => axes.clone(),
            Some(_) => return Err(misfit(&self.axes)),
            // Before version 0.3, every image had these five.
            None if rank == 5 => ["t", "c", "z", "y", "x"].map(Value::from).to_vec(),
            None => Vec::new(),
        };
        for (dimension, axis) in dimensions.iter_mut().zip(&axes) {
            dimension.name = axis.get("name").unwrap_or(axis).as_str().map(str::to_owned);
            let short = |unit| UNITS.iter().find(|(long, _)| *long == unit).map_or(unit, |&(_, short)| short);
            dimension.unit = axis["unit"].as_str().map(|unit| short(unit).to_owned());
            dimension.meaning = match axis["type"].as_str() {
                Some("time") => Some(Meaning::Time),
                Some("channel") => Some(Meaning::Channel),
                Some("space") => Some(Meaning::Space),
                _ => None,
            };
        }
        for step in &self.transformations {
            let Some(list) = step.get("scale").or(step.get("translation")) else { continue };
            let numbers = serde_json::from_value::<Vec<f64>>(list.clone()).ok().filter(|all| all.len() == rank);
            for (dimension, number) in dimensions.iter_mut().zip(numbers.ok_or_else(|| misfit(step))?) {
                if step.get("scale").is_some() {
                    dimension.step = Some(dimension.step.unwrap_or(1.0) * number);
                    dimension.start = dimension.start.map(|start| start * number);
                } else {
                    dimension.start = Some(dimension.start.unwrap_or(0.0) + number);
                }
            }
        }
        Ok(())
    }
}
