//! OME's `multiscales` metadata, versions 0.1 to 0.5.

use serde_json::Value;

use super::nodes::join;
use crate::formats::common::dimensions::Meaning;
use crate::formats::common::variable::Dimension;
use crate::{Error, Result};

/// OME's spelling of a unit, and ours.
pub(super) const UNITS: [(&str, &str); 12] = [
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

/// One array of a pyramid.
pub(super) struct Level {
    pub array: String,
    axes: Value,
    /// In the order in which they apply.
    transformations: Vec<Value>,
}

/// The levels that a group's attributes list, finest first.
pub(super) fn levels(attributes: &Value, group: &str, notes: &mut Vec<String>) -> Vec<Level> {
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let mut levels = Vec::new();
    for image in items(&attributes.get("ome").unwrap_or(attributes)["multiscales"]) {
        for dataset in items(&image["datasets"]) {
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
            levels.push(Level { array, axes, transformations });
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
