//! Puts many variables of a NetCDF, HDF5 or Zarr file on a grid at once, and copies what the grid does not touch.

mod changes;
mod members;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use changes::Changes;
pub(crate) use changes::Unfit;
use members::{Builder, Work};

use super::outline::Purpose;
use super::plan::Plan;
use super::{Progress, Recipe, ResampleOptions};
use crate::backend::Backend;
use crate::dataset::Variables;
use crate::formats::cf::{Catalogue, Collection, Consume, Kind, Placed, Variable};
use crate::formats::{Container, Output, Snapshot};
use crate::setting::RESAMPLE;
use crate::volume::{Axis, Header, PerAxis, for_each_slab};
use crate::{Error, Result};

pub(crate) struct Whole {
    pub collection: Collection,
    work: HashMap<usize, Work>,
    /// The output's name for each dimension that changes.
    new_names: HashMap<String, String>,
    snapshot: Snapshot,
    input: PathBuf,
    /// That of the variable with the most dimensions.
    pub header: Header,
    /// Of the variables that are data, those that are resampled or converted, and those that are copied.
    pub names: [Vec<String>; 2],
    pub notes: Vec<String>,
}

/// Whether its dimensions have names, without which nothing says that two variables share one.
pub(crate) fn has_shared_dimensions(catalogue: &Catalogue) -> bool {
    let is_named = |variable: &&Variable| variable.dimensions.iter().all(|dimension| dimension.name.is_some());
    let data = catalogue.candidates();
    matches!(catalogue.kind, Kind::NetCdf3 | Kind::NetCdf4) || (!data.is_empty() && data.iter().all(is_named))
}

/// The variables that are data, and those to write: with no names all, and else the named ones and their helpers.
fn choose<'a>(catalogue: &'a Catalogue, names: &[String]) -> Result<(Vec<&'a Variable>, Vec<&'a Variable>)> {
    if names.is_empty() {
        return Ok((catalogue.candidates(), catalogue.variables.iter().collect()));
    }
    let find = |name: &String| {
        let choices = || catalogue.candidates().iter().map(|variable| variable.name.clone()).collect();
        let unknown = || Error::Choice { cause: format!("it holds no volume named {name:?}"), choices: choices() };
        catalogue.get(name).ok_or_else(unknown)
    };
    let chosen = names.iter().map(find).collect::<Result<Vec<_>>>()?;
    let (all, candidates) = (catalogue.with_helpers(&chosen), catalogue.candidates());
    let is_among = |list: &[&Variable], variable: &Variable| list.iter().any(|own| own.name == variable.name);
    let is_data = |own: &&Variable| own.stored_type().is_ok() && (is_among(&chosen, own) || is_among(&candidates, own));
    let data: Vec<_> =
        chosen.iter().chain(all.iter().filter(|own| !is_among(&chosen, own))).copied().filter(is_data).collect();
    if data.is_empty() {
        chosen[0].stored_type()?;
    }
    Ok((data, all))
}

fn fullest(catalogue: &Catalogue, data: &[&Variable]) -> Result<(String, Placed)> {
    let none = || Error::invalid("it holds no array of numbers", "Open a file that holds a volume");
    let variable = changes::references(catalogue, data).into_iter().next().ok_or_else(none)?;
    Ok((variable.name.clone(), catalogue.grid_of(variable)?))
}

/// Narrows the file to one step of the fullest variable's time.
fn keep_frame(catalogue: &mut Catalogue, names: &[String], frame: usize) -> Result<()> {
    let (_, Placed { mut header, keys, frame_key }) = fullest(catalogue, &choose(catalogue, names)?.0)?;
    let series = Axis::ALL.into_iter().find(|&axis| frame_key.is_none() && header.geometry.axes[axis].is_series());
    header.frames = series.map_or(header.frames, |axis| header.size[axis]);
    header.keep_frame(frame)?;
    frame_key.or(series.and_then(|axis| keys[axis].clone())).inspect(|key| catalogue.pick(key, frame));
    Ok(())
}

/// What a caller that holds the values itself does for a member of the output.
pub(crate) enum Fate {
    /// It is the source's variable, or else the member lists its values.
    Untouched,
    /// With the variable's dimensions that are x, y and z.
    Resampled(Box<Recipe>, PerAxis<Option<String>>),
}

impl Whole {
    /// For variables whose values the caller holds.
    pub fn plan_in_memory(catalogue: Catalogue, names: &[String], options: &ResampleOptions) -> Result<Self> {
        Self::plan(&Backend::cpu(), Variables::in_memory(catalogue), names, options, Purpose::Memory)?
            .map_err(|Unfit(grid)| Error::invalid(format!("{grid} does not suit a dataset"), format!("Use {RESAMPLE}")))
    }

    pub fn new_name<'a>(&'a self, dimension: &'a str) -> &'a str {
        self.new_names.get(dimension).map_or(dimension, String::as_str)
    }

    pub fn fate(&self, member: usize) -> Result<Fate> {
        let Some(Work::Sample { asked, .. }) = self.work.get(&member) else { return Ok(Fate::Untouched) };
        // The caller takes every other dimension a step at a time.
        let source = Header { channels: 1, frames: 1, ..asked.source.clone() };
        let recipe = Recipe::new(source, asked.options.clone(), asked.target.clone())?;
        Ok(Fate::Resampled(Box::new(recipe), asked.keys.clone()))
    }

    pub(super) fn plan(
        backend: &Backend,
        mut input: Variables,
        names: &[String],
        options: &ResampleOptions,
        purpose: Purpose,
    ) -> Result<Result<Self, Unfit>> {
        if let Some(frame) = options.frame {
            keep_frame(&mut input.catalogue, names, frame)?;
        }
        let catalogue = &input.catalogue;
        let (data, variables) = choose(catalogue, names)?;
        let (first, placed) = input.read(|catalogue| fullest(catalogue, &data))?;
        let destination = purpose.destination();
        destination.iter().try_for_each(|own| own.check_foreseen(&placed.header, &options.grid))?;
        let references = changes::references(catalogue, &data);
        let changes = match input.read(|catalogue| Changes::new(catalogue, &references, options))? {
            Ok(changes) => changes,
            Err(unfit) => return Ok(Err(unfit)),
        };

        let mut collection = Collection {
            kind: catalogue.kind,
            groups: catalogue.groups.clone(),
            extents: Vec::new(),
            members: Vec::new(),
        };
        if names.is_empty() {
            let unchanged = catalogue.unlimited.iter().filter(|(key, _)| !changes.by_key.contains_key(key));
            for (key, length) in unchanged {
                collection.extent(key, *length, true);
            }
        } else {
            let is_used = |group: &str| variables.iter().any(|own| own.name.starts_with(&format!("{group}/")));
            collection.groups.retain(|(group, _)| group.is_empty() || is_used(group));
        }
        let notes = [&catalogue.notes[..], &changes.notes].concat();
        let (changes, data) = (&changes, &data);
        let mut builder = Builder {
            backend,
            input: &input,
            changes,
            options,
            purpose,
            data,
            collection,
            work: HashMap::new(),
            notes,
        };
        builder.add_all(&variables)?;
        let Builder { mut collection, work, mut notes, .. } = builder;
        collection.settle_records();
        let bytes = collection.members.iter().fold(0, |all, member| collection.bytes(member).saturating_add(all));
        notes.extend(destination.map(|own| own.check_bytes(bytes)).transpose()?.flatten());
        let mut seen = HashSet::new();
        notes.retain(|note| seen.insert(note.clone()));

        let target = changes.target(&placed.header, &placed.keys).0;
        let mut header = Header { size: target.size, geometry: target.geometry, ..placed.header };
        let frames =
            placed.frame_key.and_then(|key| changes.by_key.get(&key)).map(|change| change.samples.texels.len());
        header.frames = frames.unwrap_or(header.frames);
        let mut names = [Vec::new(), Vec::new()];
        for (index, member) in
            collection.members.iter().enumerate().filter(|(_, own)| data.iter().any(|one| one.name == own.path))
        {
            let stored = match work.get(&index) {
                Some(Work::Sample { plan, .. }) => Some(plan.header().clone()),
                _ => None,
            };
            names[usize::from(stored.is_none())].push(member.path.clone());
            let copied = || catalogue.get(&first)?.packed_header(&crate::formats::Layout(Vec::new())).ok();
            if let Some(Header { dtype, scale, offset, fill, .. }) =
                stored.or_else(copied).filter(|_| member.path == first)
            {
                header = Header { dtype, scale, offset, fill, value_name: Some(first.clone()), ..header };
            }
        }
        let path = input.path.clone();
        let new_names = changes.by_key.iter().map(|(key, change)| (key.clone(), change.path.clone())).collect();
        Ok(Ok(Self { collection, work, new_names, snapshot: input.into_snapshot(), input: path, header, names, notes }))
    }

    /// Of the values of every variable, before any compression.
    pub fn bytes(&self) -> u64 {
        self.collection.members.iter().map(|member| self.collection.bytes(member)).sum()
    }

    pub(super) fn plans_mut(&mut self) -> impl Iterator<Item = &mut Plan> {
        self.work.values_mut().filter_map(|work| if let Work::Sample { plan, .. } = work { Some(plan) } else { None })
    }

    fn plans(&self) -> impl Iterator<Item = &Plan> {
        self.work.values().filter_map(|work| if let Work::Sample { plan, .. } = work { Some(plan) } else { None })
    }

    /// The variables take their turns.
    pub fn memory(&self) -> u64 {
        self.plans()
            .map(|plan| plan.memory())
            .max()
            .unwrap_or(0)
            .max(self.bytes().min(3 * crate::volume::SLAB_BYTES as u64))
    }

    pub fn bricks(&self) -> usize {
        self.plans().map(|plan| plan.bricks()).max().unwrap_or(0)
    }

    pub fn write(
        mut self,
        container: Container,
        output: Output,
        progress: &Progress,
    ) -> Result<(Vec<PathBuf>, Vec<String>)> {
        let (collection, mut notes) = (&self.collection, Vec::new());
        progress.start(self.work.keys().map(|&index| collection.bytes(&collection.members[index])).sum());
        // Each source is dropped after its turn, with the chunks that it has kept.
        let mut feed = |index: usize, consume: &mut Consume| match self.work.remove(&index) {
            Some(Work::Copy(source)) => {
                for_each_slab(&*source, 0..source.header().frames, |slab| {
                    consume(slab).and_then(|()| progress.advance(slab.len() as u64))
                })?;
                source.finish()
            }
            Some(Work::Sample { plan, is_data, .. }) => {
                let name = &collection.members[index].path;
                let run = plan.run_as_part(progress, |source| {
                    for_each_slab(source, 0..source.header().frames, consume).and_then(|()| source.finish())
                });
                let ((), found) = run.map_err(|error| members::about(name, error))?;
                notes.extend(found.into_iter().filter(|_| is_data).map(|note| format!("{name}: {note}")));
                Ok(())
            }
            None => Ok(()),
        };
        let written = container.write(collection, &mut feed, &output);
        // A change would explain any other fault.
        self.snapshot.check().map_err(|error| error.in_file(&self.input)).and(written)?;
        notes.extend(output.take_notes());
        Ok((output.commit()?, notes))
    }
}
