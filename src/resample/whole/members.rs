//! Turns each variable of a dataset into one of the output: copied, resampled, or made anew.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::changes::Changes;
use crate::backend::Backend;
use crate::dataset::Variables;
use crate::formats::cf::{self, Collection, Content, Kind, Member, Values, Variable, join, split};
use crate::formats::{Layout, Role};
use crate::grid::{Grid, Target};
use crate::resample::outline::Purpose;
use crate::resample::plan::Plan;
use crate::resample::{Method, OutputType, ResampleOptions};
use crate::setting::VARIABLES;
use crate::texture::AddressMode;
use crate::volume::{Attribute, Attributes, Axis, DataType, Header, PerAxis, Source, listing};
use crate::{Error, Result};

/// Where a streamed member's values come from.
pub(super) enum Work {
    Copy(Arc<dyn Source>),
    Sample { plan: Plan, is_data: bool, asked: Box<Asked> },
}

/// What a variable's plan was made from.
pub(super) struct Asked {
    pub source: Header,
    pub options: ResampleOptions,
    pub target: Option<Target>,
    pub keys: PerAxis<Option<String>>,
}

pub(super) struct Builder<'a> {
    pub backend: &'a Backend,
    pub input: &'a Variables,
    pub changes: &'a Changes,
    pub options: &'a ResampleOptions,
    pub purpose: Purpose<'a>,
    pub data: &'a [&'a Variable],
    pub collection: Collection,
    /// By the member's index.
    pub work: HashMap<usize, Work>,
    pub notes: Vec<String>,
}

impl Builder<'_> {
    pub fn add_all(&mut self, variables: &[&Variable]) -> Result<()> {
        let catalogue = &self.input.catalogue;
        let is_changed = |variable: &Variable| variable.keys().iter().any(|key| self.changes.by_key.contains_key(key));
        let named = |attribute| -> HashSet<&str> {
            variables
                .iter()
                .flat_map(|owner| catalogue.named_in(owner, attribute))
                .map(|own| own.name.as_str())
                .collect()
        };
        let (bounds, measures, mappings) = (named("bounds"), named("cell_measures"), named("grid_mapping"));
        let remade = variables.iter().filter(|own| own.is_coordinate() && is_changed(own));
        let remade: HashSet<&str> =
            remade.filter_map(|own| catalogue.bounds_of(own)).map(|own| own.name.as_str()).collect();
        let (mut left_out, mut stale) = (HashSet::new(), Vec::new());
        for &variable in variables {
            let name = variable.name.as_str();
            let obstacle = match &variable.content {
                Content::Other(kind) => Some(format!("it holds {kind}")),
                _ if !is_changed(variable) => None,
                _ if remade.contains(name) => continue,
                Content::Letters(_) | Content::Texts(_) => Some("text cannot be resampled".into()),
                _ if variable.is_coordinate() => None,
                _ if bounds.contains(name) => Some("it bounds the old grid's cells".into()),
                _ if measures.contains(name) => Some("it measures the old grid's cells".into()),
                _ if self.crosses_seam(variable)? => {
                    Some("its longitudes jump by a turn, and would blend wrongly".into())
                }
                _ => None,
            };
            let (is_data, first) = (self.data.iter().any(|own| own.name == name), self.collection.members.len());
            let options = self.options;
            let is_converted = options.dtype != OutputType::Same || options.fill.is_some();
            let is_fetched = options.method == Method::Texture && options.grid == Grid::Same;
            let is_held =
                self.purpose.destination().is_none_or(|own| own.holds(variable.stored_type().unwrap_or(DataType::U8)));
            match obstacle {
                Some(obstacle) => {
                    self.notes.push(format!("{name} is left out: {obstacle}"));
                    left_out.insert(name);
                }
                None if variable.is_coordinate() && is_changed(variable) => self.add_coordinates(variable),
                None if variable.count() > 0
                    && (is_changed(variable) || !is_held || (is_data && (is_converted || is_fetched))) =>
                {
                    self.add_resampled(variable, is_data).map_err(|error| about(name, error))?
                }
                None => self.add_copy(variable)?,
            }
            if is_changed(variable) || (!self.changes.by_key.is_empty() && mappings.contains(name)) {
                stale.extend(self.collection.members[first..].iter_mut().flat_map(|own| own.attributes.forget_grid()));
            }
        }
        if !self.changes.by_key.is_empty() {
            stale.extend(self.collection.groups.iter_mut().flat_map(|(_, attributes)| attributes.forget_grid()));
        }
        let mut seen = HashSet::new();
        let names = listing(stale.iter().map(String::as_str).filter(|name| seen.insert(*name)));
        self.notes.extend(
            names.map(|names| format!("the output lacks the source's attributes about the old grid ({names})")),
        );
        self.mend_references(&left_out);
        Ok(())
    }

    fn crosses_seam(&self, variable: &Variable) -> Result<bool> {
        let Some(turn) = variable.as_axis().turn().filter(|_| self.options.method != Method::Nearest) else {
            return Ok(false);
        };
        let (all, row) = (self.input.read(|_| variable.listed())?, variable.shape().pop().unwrap_or(1));
        let jumps = |all: &[f64], step: usize| {
            all.iter().zip(&all[step.min(all.len())..]).any(|(a, b)| (a - b).abs() > turn / 2.0)
        };
        Ok(all.is_none_or(|all| all.chunks(row).any(|row| jumps(row, 1)) || jumps(&all, row)))
    }

    /// The output's dimensions for these of the variable's.
    fn extents(&mut self, variable: &Variable, order: &[usize]) -> Result<Vec<usize>> {
        let keys = variable.keys();
        let mut extents = Vec::new();
        for (key, dimension) in order.iter().map(|&d| (&keys[d], &variable.dimensions[d])) {
            let change = self.changes.by_key.get(key);
            let (path, length) = change.map_or((key, dimension.length), |own| (&own.path, own.samples.texels.len()));
            let extent = self.collection.extent(path, length, dimension.is_unlimited || length == 0);
            if self.collection.extents[extent].length != length {
                let cause = format!("the dimension {key} has another length in {} than elsewhere", variable.name);
                return Err(Error::invalid(cause, format!("Choose variables that agree with {VARIABLES}")));
            }
            extents.push(extent);
        }
        Ok(extents)
    }

    fn add_coordinates(&mut self, variable: &Variable) {
        let change = &self.changes.by_key[&variable.name];
        let Some(centres) = change.info.coordinates.clone() else {
            return self.notes.push(format!("{} is left out: not all of its coordinates are numbers", variable.name));
        };
        let extent = self.collection.extent(&change.path, centres.len(), variable.dimensions[0].is_unlimited);
        let catalogue = &self.input.catalogue;
        let old = catalogue.bounds_of(variable).filter(|own| own.rank() == 2 && own.dimensions[1].length == 2);
        let free = |mut path: String| {
            let is_pair = |own: &Variable, path: &String| {
                own.keys().iter().zip(own.shape()).all(|(key, n)| key != path || n == 2)
            };
            while catalogue.variables.iter().any(|own| own.name == path || !is_pair(own, &path)) {
                path.push('_');
            }
            path
        };
        let name = old.filter(|_| change.path == variable.name).map(|own| own.name.clone());
        let name = name.unwrap_or_else(|| free(format!("{}_bnds", change.path)));
        let pair = old.and_then(|own| own.keys().pop()).unwrap_or_else(|| free(join(split(&change.path).0, "bnds")));
        self.collection.add_coordinates(extent, &change.info, centres, [&name, &pair]);
    }

    fn add_copy(&mut self, variable: &Variable) -> Result<()> {
        let values = match &variable.content {
            Content::Letters(read) => Values::Letters(padded(self.input.read(|_| read())?, variable)?),
            Content::Texts(read) => Values::Texts(padded(self.input.read(|_| read())?, variable)?),
            _ => {
                if variable.count() > 0 {
                    let source = self.input.source(|_| variable.open_plain())?;
                    self.work.insert(self.collection.members.len(), Work::Copy(source));
                }
                let means_default_fill = matches!(self.collection.kind, Kind::NetCdf3 | Kind::NetCdf4);
                Values::Streamed { dtype: variable.stored_type()?, means_default_fill }
            }
        };
        let extents = self.extents(variable, &(0..variable.rank()).collect::<Vec<_>>())?;
        let (attributes, chunking) = (variable.attributes.clone(), variable.chunking.clone());
        self.collection.members.push(Member { path: variable.name.clone(), extents, attributes, chunking, values });
        Ok(())
    }

    fn add_resampled(&mut self, variable: &Variable, is_data: bool) -> Result<()> {
        let keys = variable.keys();
        let roles = roles(&keys.iter().map(|key| self.changes.by_key.contains_key(key)).collect::<Vec<_>>())?;
        let mut order: Vec<usize> = (0..roles.len()).collect();
        order.sort_by_key(|&d| roles[d] as usize);
        if !order.is_sorted() && self.purpose.destination().is_some() {
            let names: Vec<&str> = order.iter().map(|&d| split(&keys[d]).1).collect();
            self.notes.push(format!(
                "{} is written with its dimensions in the order {}",
                variable.name,
                names.join(", ")
            ));
        }
        let layout = Layout(roles.iter().copied().zip(variable.shape()).collect());
        let source = self.input.source(|catalogue| catalogue.open_as(variable, layout, &mut self.notes))?;
        let own_keys = PerAxis::from_fn(|axis: Axis| {
            roles.iter().position(|role| role.axis() == Some(axis)).map(|d| keys[d].clone())
        });
        let (target, address) = self.changes.target(source.header(), &own_keys);
        let is_changed = target.kept != PerAxis::splat(true);

        let mut options = ResampleOptions { frame: None, ..self.options.clone() };
        options.texture.channels = None;
        let is_flags = ["flag_values", "flag_masks"].iter().any(|name| variable.attributes.get(name).is_some())
            || variable.attributes.text("dtype") == Some("bool");
        if is_changed && is_flags && options.method != Method::Nearest {
            self.notes
                .push(format!("{} holds flags, which do not blend, so it takes the nearest value", variable.name));
            options.method = Method::Nearest;
        }
        if !is_data {
            let method = if options.method == Method::Nearest { Method::Nearest } else { Method::Linear };
            options =
                ResampleOptions { grid: options.grid, method, memory: options.memory, ..ResampleOptions::default() };
        } else if is_changed {
            options.texture.address = address;
        }
        if !is_changed && self.options.grid != Grid::Same {
            (options.grid, options.method) = (Grid::Same, Method::Linear);
        }
        let from = source.header().clone();
        let target = is_changed.then_some(target);
        let mut plan = Plan::new(self.backend, source, &options, target.clone(), self.purpose)?;
        self.notes.extend(plan.notes.drain(..).filter(|_| is_data));

        let mut attributes = variable.attributes.clone();
        let dtype = cf::describe_anew(&mut attributes, variable.stored_type()?, &from, plan.header());
        let may_leave_range = matches!(options.method, Method::Cubic | Method::Texture)
            || options.fill.is_some()
            || options.texture.address.to_array().contains(&AddressMode::Border);
        attributes.0.retain(|(name, _)| !(may_leave_range && cf::VALID_RANGE.contains(&name.as_str())));
        if cf::VALID_RANGE.iter().any(|name| variable.attributes.get(name).is_some() && attributes.get(name).is_none())
        {
            self.notes
                .push("valid ranges are applied, but not written, since the new values need not keep to them".into());
        }
        if let Some(space) = self.changes.space.filter(|_| is_changed) {
            attributes.set(cf::SPACE, Attribute::text(space.name()));
        }
        let chunking = variable.chunking.clone().filter(|own| own.shape.len() == order.len()).map(|mut own| {
            // A chunk that spanned a dimension still does.
            let length =
                |&d: &usize| if own.shape[d] >= variable.dimensions[d].length { usize::MAX } else { own.shape[d] };
            own.shape = order.iter().map(length).collect();
            own
        });
        let (extents, values) =
            (self.extents(variable, &order)?, Values::Streamed { dtype, means_default_fill: false });
        let asked = Box::new(Asked { source: from, options, target, keys: own_keys });
        self.work.insert(self.collection.members.len(), Work::Sample { plan, is_data, asked });
        self.collection.members.push(Member { path: variable.name.clone(), extents, attributes, chunking, values });
        Ok(())
    }

    /// Attributes that name other variables or dimensions follow those that were renamed or left out.
    fn mend_references(&mut self, left_out: &HashSet<&str>) {
        let renamed = self.changes.by_key.iter().filter(|(key, change)| **key != change.path);
        let renamed: HashMap<&str, &str> = renamed.map(|(key, change)| (split(key).1, split(&change.path).1)).collect();
        let gone: HashSet<&str> = left_out.iter().map(|path| split(path).1).collect();
        let mend = |attributes: &mut Attributes| {
            for name in cf::REFERENCES.into_iter().chain(["cell_methods"]) {
                let Some(text) = attributes.text(name).map(str::to_owned) else { continue };
                let mut words: Vec<String> = Vec::new();
                for word in text.split_whitespace() {
                    let (bare, colon) = word.strip_suffix(':').map_or((word, ""), |bare| (bare, ":"));
                    let is_name = (name == "cell_methods") == (colon == ":");
                    match renamed.get(bare).filter(|_| is_name) {
                        Some(new) => words.push(format!("{new}{colon}")),
                        None if is_name && gone.contains(split(bare).1) => {
                            drop(words.pop_if(|term| term.ends_with(':')))
                        }
                        None => words.push(word.to_owned()),
                    }
                }
                if words.is_empty() {
                    attributes.remove(name);
                } else if !text.split_whitespace().eq(&words) {
                    attributes.set(name, Attribute::text(words.join(" ")));
                }
            }
        };
        let Collection { groups, members, .. } = &mut self.collection;
        groups.iter_mut().map(|(_, own)| own).chain(members.iter_mut().map(|own| &mut own.attributes)).for_each(mend);
    }
}

/// The last records of a variable may never have been written.
fn padded<T: Clone + Default>(mut elements: Vec<T>, variable: &Variable) -> Result<Vec<T>> {
    let grows_within = variable.dimensions.iter().skip(1).any(|dimension| dimension.is_unlimited);
    if elements.len() != variable.count() && (grows_within || variable.count() > 1 << 26) {
        let feature = format!("{}, which is text that is only partly written,", variable.name);
        return Err(Error::unsupported(feature, format!("Leave it out with {VARIABLES}")));
    }
    elements.resize(variable.count(), T::default());
    Ok(elements)
}

/// Names the variable in an error about the user's options, or about its own sizes.
pub(super) fn about(name: &str, error: Error) -> Error {
    match error {
        Error::Invalid { cause, fix } => Error::invalid(format!("{name}: {cause}"), fix),
        Error::Inconsistent { cause, fix } => Error::inconsistent(format!("{name}: {cause}"), fix),
        error => error,
    }
}

/// The roles under which the changed dimensions are axes. If three neighbours hold them all, the order is kept.
fn roles(is_changed: &[bool]) -> Result<Vec<Role>> {
    let (rank, changed) = (is_changed.len(), (0..is_changed.len()).filter(|&d| is_changed[d]).collect::<Vec<_>>());
    let start = changed.first().map_or(rank, |&first| first).min(rank.saturating_sub(3));
    let axes = if changed.last().is_none_or(|&last| last < start + 3) {
        (start..rank.min(start + 3)).collect()
    } else {
        changed
    };
    if axes.len() > 3 {
        return Err(Error::invalid(
            format!("{} of its dimensions would change", axes.len()),
            "Change at most 3 at a time",
        ));
    }
    let role = |d: usize| match axes.iter().rev().position(|&own| own == d) {
        Some(place) => [Role::X, Role::Y, Role::Z][place],
        None if axes.last().is_some_and(|&last| d > last) => Role::Channel,
        None => Role::Frame,
    };
    Ok((0..rank).map(role).collect())
}
