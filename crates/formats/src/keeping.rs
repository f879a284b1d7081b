//! The parts of a header beyond its values and its grid. A writer declares those that it keeps, and a note lists the rest.

use std::collections::HashSet;

use glam::DMat3;

use crate::volume::{Axis, AxisInfo, EarthGrid, Header, Space, listing};

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    /// Those of the variable, its axes and its file.
    Attributes,
    Bounds,
    Earth,
    /// That x, y or z counts separate things.
    Series,
    Title,
    Description,
    Worlds,
    Intent,
    /// Displacements as ITK takes them from any format but NIfTI, which is in LPS.
    Displacements,
    ChannelNames,
    ChannelColours,
    Kind,
    /// That one kind alone.
    Complex,
    MeasurementFrame,
    Keys,
    Crystal,
}

impl Part {
    pub(super) const ALL: &[Self] = &[
        Self::Earth,
        Self::Bounds,
        Self::Series,
        Self::Worlds,
        Self::Crystal,
        Self::Intent,
        Self::Kind,
        Self::MeasurementFrame,
        Self::ChannelNames,
        Self::ChannelColours,
        Self::Title,
        Self::Description,
        Self::Keys,
        Self::Attributes,
    ];

    /// What the header has of it.
    pub(super) fn phrase(self, header: &Header) -> Option<String> {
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
            Self::Title => listing(metadata.title.as_deref()).map(|title| format!("the image's name ({title})")),
            Self::Description => {
                listing(metadata.description.as_deref()).map(|text| format!("the description ({text})"))
            }
            Self::Worlds => metadata.worlds.and_then(|worlds| {
                let template = worlds.template().map(|name| format!("the space code ({name})"));
                let qform = worlds.to_qform.map(|_| "the second position that the qform gives".to_owned());
                template.into_iter().chain(qform).reduce(|first, second| format!("{first}, {second}"))
            }),
            Self::Intent => metadata.intent.as_ref().map(|intent| format!("the intent ({intent})")),
            Self::Displacements | Self::Complex => None,
            Self::ChannelNames => {
                let names = listing(metadata.channels.iter().filter_map(|channel| channel.name.as_deref()))?;
                Some(format!("the names of the channels ({names})"))
            }
            Self::ChannelColours => {
                let has_colour =
                    metadata.channels.iter().filter_map(|channel| channel.colour).any(|own| own != [255; 3]);
                has_colour.then(|| "the colours of the channels".into())
            }
            Self::Kind => {
                // These say no more than a program assumes of such channels anyway.
                const PLAIN: [&str; 8] =
                    ["list", "2-vector", "3-vector", "4-vector", "3-color", "4-color", "RGB-color", "RGBA-color"];
                let (kind, _) = metadata.kind.filter(|(kind, _)| !PLAIN.contains(kind))?;
                Some(format!("the kind of the channels ({kind})"))
            }
            Self::MeasurementFrame => {
                let frame = metadata.measurement_frame.filter(|_| header.channels > 1 || header.frames > 1)?;
                let is_assumed = frame.axes_in(Some(Space::Lps)).abs_diff_eq(DMat3::IDENTITY, 1e-6);
                (!is_assumed).then(|| "the measurement frame of the vectors".into())
            }
            Self::Keys => {
                let names = listing(metadata.keys.pairs.iter().map(|(key, _)| key.as_str()))?;
                Some(format!("the key-value pairs ({names})"))
            }
            Self::Crystal => {
                metadata.crystal.map(|crystal| format!("the crystal's cell and space group ({})", crystal.space_group))
            }
        }
    }
}
