//! Chooses one of a container's variables, and opens it as a volume.

use super::attributes;
use super::catalogue::{Catalogue, Kind};
use super::single::CONVENTIONS;
use super::variable::{Blank, Content, Variable};
use crate::array::Layout;
use crate::array_source::ArraySource;
use crate::error::{Error, Result};
use crate::setting::SAVE_ONE;
use crate::volume::{Axis, EarthGrid, Header, Source, listing};
use crate::{Hint, Hints, Opened, choose_variable};

impl Catalogue {
    /// Opens the variable that the hints name, or else the only volume.
    pub(crate) fn open(&self, hints: &Hints) -> Result<Opened> {
        let candidates = self.candidates();
        if hints.is_for_grid
            && hints.variable.is_none()
            && let Some(header) = self.common_grid(&candidates)?
        {
            let layout = Layout::interleaved(&header);
            return Ok(Opened::new(ArraySource::new(header, layout, Blank)?));
        }
        let names: Vec<String> = candidates.iter().map(|variable| variable.name.clone()).collect();
        let volumes: Vec<_> = candidates.iter().copied().filter(|variable| variable.rank() >= 3).collect();
        let obvious = match (hints.variable.as_deref(), &volumes[..]) {
            (Some(wanted), _) => self.get(wanted),
            (None, [only]) => Some(*only),
            // Opening this fails with the reason that it is no candidate.
            (None, _) if names.is_empty() => self.variables.iter().find(|variable| variable.rank() >= 2),
            (None, _) => None,
        };
        let chosen = match obvious {
            Some(variable) => variable,
            None => candidates[choose_variable(&names, hints.variable.as_deref())?],
        };
        Ok(Opened { variables: names, variable: Some(chosen.name.clone()), ..self.open_one(chosen, hints)? })
    }

    pub(crate) fn open_one(&self, variable: &Variable, hints: &Hints) -> Result<Opened> {
        let mut notes = Vec::new();
        let layout = self.layout(variable, hints.axes.as_ref(), &mut notes)?;
        let source = self.open_as(variable, layout, &mut notes)?;
        if source.header().geometry.earth == Some(EarthGrid::Curvilinear) {
            notes.push(format!("the curvilinear coordinates of {} are not used", variable.name));
        }
        notes.extend_from_slice(&self.notes);
        Ok(Opened { notes, ..Opened::new(source).heeding([Hint::Axes]) })
    }

    /// Opens a variable whose dimensions play these roles.
    pub fn open_as(&self, variable: &Variable, layout: Layout, notes: &mut Vec<String>) -> Result<ArraySource> {
        let mut header = variable.packed_header(&layout)?;
        header.check_read()?;
        header.value_name =
            Some(variable.leaf().to_owned()).filter(|name| name.parse::<u32>().is_err() && !name.is_empty());
        header.value_unit = attributes::unit_of(&variable.attributes);
        header.metadata = variable.metadata.clone();
        header.metadata.attributes = attributes::others(&variable.attributes);
        header.metadata.file_attributes = self.attributes_around(variable);
        let is_implied = |name: &str| name == "coordinates" || (name == "Conventions" && self.has_our_conventions());
        header.metadata.file_attributes.0.retain(|(name, _)| !is_implied(name));
        let others = self.named_in(variable, "coordinates").into_iter().filter(|other| !other.is_coordinate());
        header
            .metadata
            .dropped
            .extend(listing(others.map(Variable::leaf)).map(|names| format!("other coordinates ({names})")));
        self.place(variable, &layout, &mut header)?;
        if header.fill == Some(0.0) && self.kind == Kind::Zarr(2) {
            notes.push(format!(
                "the fill value of {} is 0, so its zeros are missing, as xarray reads them",
                variable.name
            ));
        }
        variable.open_masked(header, layout, matches!(self.kind, Kind::NetCdf3 | Kind::NetCdf4), notes)
    }

    /// The grid that this stands for when another is made like it.
    pub fn as_target(&self) -> Result<Header> {
        Ok(self.open(&Hints { is_for_grid: true, ..Hints::default() })?.source.header().clone())
    }

    fn has_our_conventions(&self) -> bool {
        self.groups.first().is_some_and(|(_, root)| root.text("Conventions") == Some(CONVENTIONS))
    }

    /// The grid that holds every variable's, or that of the coordinates alone. `None` if it takes more than dimensions
    /// with coordinates to tell.
    fn common_grid(&self, candidates: &[&Variable]) -> Result<Option<Header>> {
        let placed = |variable: &Variable| {
            let listed = variable.dimensions.iter().filter(|own| self.coordinates_of(own).is_some());
            listed.count() == variable.rank() && variable.rank() >= 2
        };
        let mut spatial: Vec<Variable> = candidates.iter().map(|own| self.without_series(own)).filter(placed).collect();
        spatial.sort_by_key(|variable| std::cmp::Reverse(variable.rank()));
        if let Some(fullest) = spatial.first() {
            let keys = fullest.keys();
            if !spatial.iter().all(|other| other.keys().iter().all(|key| keys.contains(key))) {
                let fix = format!("Save the wanted one alone first: {SAVE_ONE}");
                return Err(Error::invalid("its volumes have different grids", fix));
            }
            return Ok(Some(self.grid_of(fullest)?.header));
        }
        if let Some(chart) = self.variables.iter().find(|own| own.rank() > 1 && own.as_axis().is_latitude()) {
            return Ok(Some(self.grid_of(&self.without_series(chart))?.header));
        }
        let lines = self.variables.iter().filter(|own| own.is_coordinate() && own.count() > 0);
        let mut lines: Vec<_> =
            lines.map(|own| own.dimensions[0].clone()).filter(|own| !self.meaning_of(own).is_series()).collect();
        let has_bearings = lines.iter().any(|own| self.meaning_of(own).bearing().is_some());
        lines.retain(|own| !has_bearings || self.meaning_of(own).bearing().is_some());
        lines.sort_by_key(|own| std::cmp::Reverse(self.meaning_of(own).bearing().unwrap_or(Axis::Z) as usize));
        let is_bounds = |own: &&Variable| own.rank() == 2 && own.dimensions[1].length == 2;
        if !(1..=3).contains(&lines.len()) || !candidates.iter().all(is_bounds) {
            return Ok(None);
        }
        // With no variable to name it, a grid mapping is known by its own attributes.
        let mut attributes = crate::volume::Attributes::default();
        let mapping = self.variables.iter().find(|own| own.attributes.get("grid_mapping_name").is_some());
        mapping.inspect(|own| attributes.set("grid_mapping", crate::volume::Attribute::text(&own.name)));
        Ok(Some(self.grid_of(&Variable::new(String::new(), lines, attributes, Content::Other(String::new())))?.header))
    }
}
