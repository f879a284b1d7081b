//! One volume as a collection: a variable with CF coordinates.

use super::attributes::{SPACE, describe_packing, describe_unit};
use super::catalogue::Kind;
use super::collection::{Collection, Consume, Member, Values};
use super::dimensions::{self, Meaning};
use crate::common::losses;
use crate::error::Result;
use crate::volume::{Attribute, Attributes, Axis, AxisInfo, EarthGrid, Header, Source, for_each_slab};

pub(super) const CONVENTIONS: &str = "CF-1.9";

/// Whether each axis runs along one of the world's, so that a list of coordinates can say where it lies.
pub fn has_lines(header: &Header) -> bool {
    Axis::ALL.iter().all(|&axis| header.geometry.line(axis, 1).is_some())
}

pub(crate) fn turned_axes(header: &Header) -> Option<String> {
    losses::turned_axes(header).filter(|_| !has_lines(header))
}

pub(crate) fn feed_from(source: &dyn Source) -> impl FnMut(usize, &mut Consume) -> Result<()> {
    |_, consume| for_each_slab(source, 0..source.header().frames, consume)
}

impl Collection {
    /// Its dimensions are time if there is any, z, y, x, and channels if there are several.
    pub fn of_volume(header: &Header, kind: Kind) -> Self {
        let Header { time, geometry, metadata, .. } = header;
        let mut root = metadata.file_attributes.clone();
        if root.get("Conventions").is_none() {
            root.set("Conventions", Attribute::text(CONVENTIONS));
        }
        let mut all = Self { kind, groups: vec![(String::new(), root)], extents: Vec::new(), members: Vec::new() };
        let mut extents = Vec::new();
        if header.frames > 1 || time.coordinates.is_some() {
            let even = || time.spacing.map(|step| (0..header.frames).map(|frame| frame as f64 * step).collect());
            let listed = time.coordinates.clone().filter(|all| all.len() == header.frames);
            extents.push(all.add_axis(time, "time", header.frames, listed.or_else(even)));
        }
        for axis in [Axis::Z, Axis::Y, Axis::X] {
            let (mut info, length) = (geometry.axes[axis].clone(), header.size[axis]);
            if info.is_absent && length == 1 && axis != Axis::X {
                continue;
            }
            let (component, centres) = geometry.line(axis, length).filter(|_| has_lines(header)).unwrap_or_else(|| {
                let (first, sign) =
                    (geometry.origin.unwrap_or_default()[axis], losses::signed_step(geometry, axis).signum());
                (axis, (0..length).map(|i| first + sign * info.distance_at(i as f64)).collect())
            });
            // An axis that has traded places must say so, whatever it was called.
            if component != axis {
                info.name.take_if(|name| Axis::from_name(name).is_some());
                info.attributes.set("axis", Attribute::text(component.name().to_uppercase()));
            }
            let usual = if info.is_series() { "image" } else { component.name() };
            let is_known = info.is_placed() || centres[0] != 0.0;
            extents.push(all.add_axis(&info, usual, length, is_known.then_some(centres)));
        }
        if header.channels > 1 {
            extents.push(all.add_axis(&AxisInfo::default(), "channel", header.channels, None));
        }
        let mut attributes = Attributes::default();
        describe_unit(&mut attributes, header.value_unit.as_deref());
        metadata.attributes.0.iter().for_each(|(name, value)| attributes.set(name, value.clone()));
        describe_packing(&mut attributes, header);
        geometry.space.inspect(|space| attributes.set(SPACE, Attribute::text(space.name())));
        if let Some(EarthGrid::Projected(mapping)) = &geometry.earth {
            let (path, values) = (all.free_name("crs"), Values::Listed(vec![0.0]));
            attributes.set("grid_mapping", Attribute::text(&path));
            all.members.push(Member { path, extents: Vec::new(), attributes: mapping.clone(), chunking: None, values });
        }
        let path = all.free_name(header.value_name.as_deref().unwrap_or("data"));
        let values = Values::Streamed { dtype: header.dtype, means_default_fill: false };
        all.members.push(Member { path, extents, attributes, chunking: None, values });
        all
    }

    fn add_axis(&mut self, info: &AxisInfo, usual: &str, length: usize, centres: Option<Vec<f64>>) -> usize {
        let is_fit = |name: &&str| dimensions::meaning_of_name(name) != Some(Meaning::Channel);
        let name = self.free_name(info.name.as_deref().filter(is_fit).unwrap_or(usual));
        let extent = self.extent(&name, length, false);
        if let Some(centres) = centres {
            self.add_coordinates(extent, info, centres, [&self.free_name(&format!("{name}_bnds")), "bnds"]);
        }
        extent
    }

    /// A name that NetCDF allows, and that nothing has yet.
    fn free_name(&self, wanted: &str) -> String {
        let is_kept = |letter: char| letter.is_alphanumeric() || matches!(letter, '-' | '.');
        let mut name: String =
            wanted.chars().take(60).map(|letter| if is_kept(letter) { letter } else { '_' }).collect();
        if !name.starts_with(char::is_alphabetic) {
            name.insert(0, 'v');
        }
        let taken =
            self.extents.iter().map(|own| &*own.path).chain(self.members.iter().map(|own| &*own.path)).chain(["bnds"]);
        while taken.clone().any(|own| own == name) {
            name.push('_');
        }
        name
    }
}
