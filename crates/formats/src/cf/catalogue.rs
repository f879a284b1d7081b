//! Everything in a container, and how its variables refer to each other.

use std::collections::{HashMap, HashSet};

use super::attributes::REFERENCES;
use super::variable::{Content, Dimension, Variable, join, split};
use crate::volume::{Attributes, Header, PerAxis};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    NetCdf3,
    NetCdf4,
    Hdf5,
    /// With its version.
    Zarr(u8),
}

pub struct Catalogue {
    pub kind: Kind,
    pub variables: Vec<Variable>,
    /// The path and attributes of each group, with the root first and parents before their children.
    pub groups: Vec<(String, Attributes)>,
    /// Unlimited dimensions, which a file keeps even if no variable has them, with their lengths.
    pub unlimited: Vec<(String, usize)>,
    /// What was passed over.
    pub notes: Vec<String>,
    by_path: HashMap<String, usize>,
}

/// A variable's grid, and the key of the dimension that each axis is.
pub struct Placed {
    pub header: Header,
    pub keys: PerAxis<Option<String>>,
    pub frame_key: Option<String>,
}

impl Catalogue {
    pub fn new(kind: Kind, variables: Vec<Variable>, groups: Vec<(String, Attributes)>) -> Self {
        let by_path = variables.iter().enumerate().rev().map(|(index, own)| (own.name.clone(), index)).collect();
        Self { kind, variables, groups, unlimited: Vec::new(), notes: Vec::new(), by_path }
    }

    pub fn get(&self, path: &str) -> Option<&Variable> {
        self.by_path.get(path.trim_start_matches('/')).map(|&index| &self.variables[index])
    }

    pub fn coordinates_of(&self, dimension: &Dimension) -> Option<&Variable> {
        self.get(dimension.coordinates.as_ref()?)
    }

    /// The variable that a word in one of `owner`'s attributes names: in its own group, or one around that.
    pub fn resolve(&self, owner: &Variable, word: &str) -> Option<&Variable> {
        let groups = owner.name.rmatch_indices('/').map(|(end, _)| &owner.name[..end]).chain([""]);
        let word = word.trim_start_matches("../").trim_end_matches(':');
        groups.into_iter().find_map(|group| self.get(&join(group, word)))
    }

    /// The variables that an attribute names. In a list of `term: name`, a term is no variable, but a grid mapping is.
    pub fn named_in(&self, owner: &Variable, attribute: &str) -> Vec<&Variable> {
        let words = owner.attributes.text(attribute).unwrap_or_default().split_whitespace();
        let names = words.filter(|word| attribute == "grid_mapping" || !word.ends_with(':'));
        names.filter_map(|word| self.resolve(owner, word)).collect()
    }

    /// The variables that are data, rather than the coordinates, bounds or labels of others.
    pub fn candidates(&self) -> Vec<&Variable> {
        let helpers = self.variables.iter().flat_map(|owner| {
            ["coordinates", "bounds", "climatology"].into_iter().flat_map(|attribute| self.named_in(owner, attribute))
        });
        // xarray lists a coordinate that no variable has in the group's attributes.
        let lists = self.groups.iter().filter_map(|(group, own)| Some((group, own.text("coordinates")?)));
        let unowned =
            lists.flat_map(|(group, list)| list.split_whitespace().filter_map(|word| self.get(&join(group, word))));
        let helpers: HashSet<&str> = helpers.chain(unowned).map(|helper| helper.name.as_str()).collect();
        let is_data = |variable: &&Variable| {
            matches!(variable.content, Content::Numbers(..))
                && variable.count() > 0
                && !helpers.contains(variable.name.as_str())
                && !variable.is_coordinate()
        };
        let mut data: Vec<_> = self.variables.iter().filter(is_data).collect();
        let least = if data.iter().any(|variable| variable.rank() >= 2) { 2 } else { 1 };
        data.retain(|variable| variable.rank() >= least);
        data
    }

    /// These and all that they need, in the file's order.
    pub fn with_helpers<'a>(&'a self, chosen: &[&'a Variable]) -> Vec<&'a Variable> {
        let (mut waiting, mut needed) = (chosen.to_vec(), HashSet::new());
        while let Some(variable) = waiting.pop() {
            if needed.insert(&variable.name) {
                waiting.extend(variable.dimensions.iter().filter_map(|dimension| self.coordinates_of(dimension)));
                waiting.extend(REFERENCES.into_iter().flat_map(|attribute| self.named_in(variable, attribute)));
            }
        }
        self.variables.iter().filter(|variable| needed.contains(&variable.name)).collect()
    }

    /// The attributes of the groups around a variable, with the nearest last.
    pub(super) fn attributes_around(&self, variable: &Variable) -> Attributes {
        let own = format!("{}/", split(&variable.name).0);
        let around = self.groups.iter().filter(|(group, _)| group.is_empty() || own.starts_with(&format!("{group}/")));
        let mut all = Attributes::default();
        around.flat_map(|(_, attributes)| &attributes.0).for_each(|(name, value)| all.set(name, value.clone()));
        all
    }

    /// Narrows a dimension to one index, in every variable that has it.
    pub fn pick(&mut self, key: &str, index: usize) {
        for variable in &mut self.variables {
            let found = variable.keys().into_iter().enumerate().filter(|(_, own)| own == key);
            found.for_each(|(dimension, _)| variable.pick(dimension, index));
        }
        self.unlimited.iter_mut().filter(|(own, _)| own == key).for_each(|(_, length)| *length = 1);
    }
}
