//! What a grid does to each dimension of a dataset, so that every variable that has the dimension follows.

use std::collections::{HashMap, HashSet};

use crate::formats::cf::{Catalogue, Placed, Variable, join, split};
use crate::grid::{Grid, Mapping, Samples, Target};
use crate::resample::ResampleOptions;
use crate::texture::AddressMode;
use crate::volume::{Axis, AxisInfo, Header, PerAxis, Space};
use crate::{Error, Result};

pub(super) struct Change {
    pub samples: Samples,
    /// With its coordinates listed, if it has any.
    pub info: AxisInfo,
    pub address: AddressMode,
    /// The dimension's key in the output.
    pub path: String,
}

#[derive(Default)]
pub(super) struct Changes {
    pub by_key: HashMap<String, Change>,
    /// The first variable to have a dimension decides about it, even if only that it stays.
    decided: HashSet<String>,
    pub space: Option<Space>,
    pub notes: Vec<String>,
}

/// Why a grid cannot be taken a dimension at a time, though it may suit one variable.
pub(crate) struct Unfit(pub &'static str);

fn has_map(catalogue: &Catalogue, variable: &Variable) -> bool {
    let bearings: Vec<_> = variable.dimensions.iter().map(|own| catalogue.meaning_of(own).bearing()).collect();
    bearings.contains(&Some(Axis::X)) && bearings.contains(&Some(Axis::Y))
}

/// One variable for each set of dimensions that the grid is meant for. The first is the fullest.
pub(super) fn references<'a>(catalogue: &Catalogue, data: &[&'a Variable]) -> Vec<&'a Variable> {
    let (mut all, mut seen) = (data.to_vec(), HashSet::new());
    all.retain(|variable| variable.rank() > 0 && variable.count() > 0 && seen.insert(variable.keys()));
    if all.iter().any(|variable| has_map(catalogue, variable)) {
        all.retain(|variable| has_map(catalogue, variable));
    }
    all.sort_by_key(|variable| std::cmp::Reverse((variable.rank(), variable.count())));
    all
}

impl Changes {
    pub fn new(
        catalogue: &Catalogue,
        references: &[&Variable],
        options: &ResampleOptions,
    ) -> Result<Result<Self, Unfit>> {
        let mut changes = Self::default();
        let is_map = references.first().is_some_and(|first| has_map(catalogue, first));
        let asked = match &options.grid {
            Grid::Same => return Ok(Ok(changes)),
            Grid::Axes(axes) => {
                axes.iter().try_for_each(|axis| changes.add_named(catalogue, references, axis, options))?;
                return Ok(Ok(changes));
            }
            Grid::Rotate { .. } | Grid::Matrix { .. } | Grid::Straight(_) => return Ok(Err(Unfit("a turned grid"))),
            Grid::Like(_) => references,
            Grid::Zoom { .. } | Grid::Isotropic(_) if is_map => references,
            // x, y and z are those of one variable.
            _ => &references[..references.len().min(1)],
        };
        let mut failures = Vec::new();
        for &variable in asked {
            let made = catalogue
                .grid_of(variable)
                .and_then(|placed| Ok((Target::with_cells(&placed.header, &options.grid)?, placed)));
            match made {
                Ok((target, placed)) => {
                    if let Err(unfit) = changes.add(catalogue, &placed, target, options) {
                        return Ok(Err(unfit));
                    }
                }
                Err(error) => failures.push((variable, error)),
            }
        }
        if failures.len() == asked.len() {
            let none = || Error::invalid("it holds no array to put on a grid", "Leave out the grid");
            return Err(failures.into_iter().next().map_or_else(none, |(_, error)| error));
        }
        for (variable, error) in failures {
            let undecided =
                variable.keys().into_iter().zip(&variable.dimensions).filter(|(key, _)| !changes.decided.contains(key));
            let left = undecided.filter(|(_, own)| !catalogue.meaning_of(own).is_series());
            let names: Vec<String> = left.map(|(key, _)| split(&key).1.to_owned()).collect();
            changes.notes.push(format!("{} keeps its own {}: {error}", variable.name, names.join(" and ")));
        }
        Ok(Ok(changes))
    }

    /// The name may be that of any dimension, time too.
    fn add_named(
        &mut self,
        catalogue: &Catalogue,
        references: &[&Variable],
        (name, centres): &(String, Vec<f64>),
        options: &ResampleOptions,
    ) -> Result<()> {
        let mut grids = references.iter().map(|variable| catalogue.grid_of(variable)).collect::<Result<Vec<_>>>()?;
        if Axis::from_name(name).is_none() {
            for variable in references {
                grids.extend((0..variable.rank()).filter_map(|dimension| catalogue.line_of(variable, dimension).ok()));
            }
        }
        let is_own = |placed: &Placed| {
            Axis::ALL.iter().any(|&axis| placed.header.geometry.axes[axis].name.as_ref() == Some(name))
        };
        let found = grids.iter().find(|placed| is_own(placed));
        let found = found.or_else(|| grids.iter().find(|placed| placed.header.geometry.find_axis(name).is_ok()));
        let placed = found
            .or(grids.first())
            .ok_or_else(|| Error::invalid("it holds no array to put on a grid", "Leave out the grid"))?;
        let target = Target::new(&placed.header, &Grid::Axes(vec![(name.clone(), centres.clone())]))?;
        let axis = placed.header.geometry.find_axis(name)?;
        if placed.keys[axis].as_ref().is_some_and(|key| self.by_key.contains_key(key)) {
            return Err(Error::invalid(format!("the {name} axis is given twice"), "Give each axis once"));
        }
        self.decided.clear();
        self.add(catalogue, placed, target, options).map_err(|Unfit(cause)| Error::invalid(cause, "Name another axis"))
    }

    fn add(
        &mut self,
        catalogue: &Catalogue,
        placed: &Placed,
        target: Target,
        options: &ResampleOptions,
    ) -> Result<(), Unfit> {
        let Mapping::Separable(samples) = &target.mapping else {
            return Err(Unfit("a grid that is oblique to the file's"));
        };
        let mut is_news = false;
        for axis in Axis::ALL {
            let own = target.order[axis];
            let Some(key) = &placed.keys[own] else {
                if target.size[axis] > 1 {
                    return Err(Unfit("a grid that adds a dimension"));
                }
                continue;
            };
            let is_first = self.decided.insert(key.clone());
            is_news |= is_first;
            if !is_first || target.kept[axis] {
                continue;
            }
            let (old, mut info) = (&placed.header.geometry.axes[own], target.geometry.axes[axis].clone());
            let line = target.geometry.line(axis, target.size[axis]).filter(|_| old.is_placed());
            info.coordinates = line.map(|(_, centres)| centres);
            if info.unit.is_none() || info.unit == old.unit {
                let mut attributes = old.attributes.clone();
                info.attributes.0.iter().for_each(|(name, value)| attributes.set(name, value.clone()));
                (info.unit, info.attributes) = (old.unit.clone(), attributes);
            }
            info.attributes.forget_grid();
            let path = self.free_path(catalogue, key, info.name.as_deref());
            let change = Change { samples: samples[axis].clone(), info, address: options.texture.address[own], path };
            self.by_key.insert(key.clone(), change);
        }
        if is_news {
            self.space = self.space.or(target.geometry.space);
            self.notes.extend(target.notes);
        }
        Ok(())
    }

    /// The dimension takes the name that its new coordinates came with, unless something else has that.
    fn free_path(&self, catalogue: &Catalogue, key: &str, name: Option<&str>) -> String {
        let wanted = name.filter(|name| !name.contains('/')).map(|name| join(split(key).0, name));
        let is_taken = |path: &String| {
            catalogue.variables.iter().any(|variable| variable.name == *path || variable.keys().contains(path))
                || self.by_key.values().any(|change| change.path == *path)
        };
        wanted.filter(|path| !is_taken(path)).unwrap_or_else(|| key.to_owned())
    }

    /// The changes to a volume whose axes are these dimensions, and each axis's address mode.
    pub fn target(&self, header: &Header, keys: &PerAxis<Option<String>>) -> (Target, PerAxis<AddressMode>) {
        let (mut target, mut address) = (Target::unchanged(header), PerAxis::splat(AddressMode::Clamp));
        for axis in Axis::ALL {
            let Some(change) = keys[axis].as_ref().and_then(|key| self.by_key.get(key)) else { continue };
            target.set_samples(axis, change.samples.clone());
            target.geometry.set_coordinates(axis, change.info.coordinates.clone().unwrap_or_default());
            (target.geometry.axes[axis], address[axis]) = (change.info.clone(), change.address);
        }
        (target, address)
    }
}
