//! The parts of a header beyond its values and its grid. A writer declares those that it keeps, and a note lists the rest.

use std::collections::HashSet;

use super::Writer;
use crate::Result;
use crate::volume::{Axis, AxisInfo, EarthGrid, Header, listing};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    /// Those of the variable, its axes and its file.
    Attributes,
    Bounds,
    Earth,
    /// That x, y or z counts separate things.
    Series,
}

impl Part {
    const ALL: &[Self] = &[Self::Earth, Self::Bounds, Self::Series, Self::Attributes];

    /// What the header has of it.
    fn phrase(self, header: &Header) -> Option<String> {
        let Header { geometry, metadata, .. } = header;
        let axes = Axis::ALL.map(|axis| (axis.name(), &geometry.axes[axis]));
        let axes = axes.into_iter().chain([("time", &header.time)]);
        match self {
            Self::Attributes => {
                let sets = [&metadata.attributes, &metadata.file_attributes].into_iter();
                let names = sets.chain(axes.map(|(_, info)| &info.attributes)).flat_map(|set| set.names());
                let mut seen = HashSet::new();
                listing(names.filter(|name| seen.insert(*name))).map(|names| format!("the attributes ({names})"))
            }
            Self::Bounds => {
                let bounded = axes.filter(|(_, info)| info.bounds.is_some());
                let names = listing(bounded.map(|(letter, info)| info.name.as_deref().unwrap_or(letter)))?;
                Some(format!("the bounds of the cells ({names})"))
            }
            Self::Earth => geometry.earth.as_ref().map(|earth| match earth {
                EarthGrid::Curvilinear => "each texel's longitude and latitude".into(),
                EarthGrid::Projected(mapping) => {
                    format!("the grid mapping ({})", mapping.text("grid_mapping_name").unwrap_or("unnamed"))
                }
            }),
            Self::Series => Axis::ALL.into_iter().find_map(|axis| {
                let info = &geometry.axes[axis];
                // A name or a unit that says so is kept, or has a note of its own.
                let is_said = AxisInfo { declared: None, ..info.clone() }.is_series();
                (info.is_series() && !is_said && header.size[axis] > 1)
                    .then(|| format!("the mark that {axis} counts separate images"))
            }),
        }
    }
}

impl Writer {
    /// A note on each thing of this header that would be lost, or an error if it cannot be written at all.
    pub fn notes(&self, header: &Header) -> Result<Vec<String>> {
        let mut losses = (self.losses)(header)?;
        let unkept = Part::ALL.iter().filter(|part| !self.keeps.contains(part));
        let phrases: Vec<String> = unkept.filter_map(|part| part.phrase(header)).collect();
        losses.extend(phrases.split_last().map(|(last, others)| match others {
            [] => last.clone(),
            _ => format!("{} or {last}", others.join(", ")),
        }));
        Ok(losses.into_iter().map(|loss| format!("{} cannot hold {loss}", self.title)).collect())
    }
}
