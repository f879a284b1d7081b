//! Plans for an xarray Dataset what `resample` does to a file of variables.

use std::path::PathBuf;

use serde::Deserialize;

use super::described::Described;
use super::options::{self, Options};
use super::resampling::Resampling;
use crate::resample::{Fate, Whole};
use crate::volume::Axis;
use crate::{BackendChoice, Dataset, Grid, Result};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Like {
    Dataset(Described),
    /// With the time of its last change, by which the package tells its plans apart.
    File(String, i64),
}

pub struct Regridding {
    /// The output. A variable with roles is resampled, one with numbers is new, and the others are the source's.
    pub described: Described,
    /// For each of those variables that is resampled.
    pub resamplings: Vec<Option<Resampling>>,
}

impl Regridding {
    pub fn new(source: &Described, like: Option<&Like>, names: &[String], asked: &Options) -> Result<Self> {
        let (mut options, choice): (_, BackendChoice) =
            (asked.resample()?, options::parse(asked.words())?.1.backend.choice);
        match like {
            Some(Like::Dataset(other)) => options.grid = Grid::Like(Box::new(other.catalogue()?.as_target()?)),
            Some(Like::File(path, _)) => {
                options.grid = Grid::Like(Box::new(Dataset::open_for_grid(&PathBuf::from(path))?.header().clone()));
            }
            None => {}
        }
        let catalogue = source.catalogue()?;
        let whole = Whole::plan_in_memory(catalogue, names, &options)?;
        let mut described = Described { notes: whole.notes.clone(), ..Described::of_collection(&whole.collection) };
        let mut resamplings = Vec::new();
        for (index, variable) in described.variables.iter_mut().enumerate() {
            let Fate::Resampled(recipe, keys) = whole.fate(index)? else {
                resamplings.push(None);
                continue;
            };
            // They are in the order of the source's variable, whose dimensions may have had other names.
            let old = source.variables.iter().find(|own| own.name == variable.name).map_or(&[][..], |own| &own.dims);
            let axis_of = |dim: &String| Axis::ALL.into_iter().find(|&axis| keys[axis].as_ref() == Some(dim));
            variable.roles = Some(old.iter().map(|dim| axis_of(dim).map_or("t", Axis::name)).collect());
            variable.dims = old.iter().map(|dim| whole.new_name(dim).to_owned()).collect();
            resamplings.push(Some(Resampling::of(*recipe, choice.clone())));
        }
        Ok(Self { described, resamplings })
    }
}
