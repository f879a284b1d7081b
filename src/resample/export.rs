//! A resampling that ends in a file.

use std::path::{Path, PathBuf};

use super::destination::Destination;
use super::outline::Purpose;
use super::plan::Plan;
use super::whole::{Unfit, Whole, has_shared_dimensions};
use super::{Progress, ResampleOptions};
use crate::backend::Backend;
use crate::dataset::{Dataset, OpenOptions, Variables};
use crate::formats::{Container, Inputs, Output};
use crate::setting::{VARIABLE, VARIABLES};
use crate::volume::{Geometry, Header};
use crate::{Error, Result};

/// An export that has been checked and sized, but not yet run.
pub struct Export {
    content: Content,
    destination: Destination,
    inputs: Inputs,
}

enum Content {
    Volume(Plan),
    Variables(Box<Whole>, Container),
}

/// What an export did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Written {
    /// The files, the one that was named last.
    pub paths: Vec<PathBuf>,
    /// What turned up on the way, such as values that saturated.
    pub notes: Vec<String>,
}

impl Export {
    /// Checks everything that can be checked without reading values. The format follows the path's extension.
    pub fn plan(
        backend: &Backend,
        dataset: &Dataset,
        options: &ResampleOptions,
        path: impl AsRef<Path>,
    ) -> Result<Self> {
        let destination = Destination::new(path.as_ref())?;
        let Destination { writer, path, .. } = &destination;
        dataset.inputs.check(path)?;
        let mut plan = Plan::new(backend, dataset.source(), options, None, Purpose::File(&destination))
            .map_err(|error| dataset.blame(error))?;
        let mut header = plan.header().clone();
        // A grid that is only relative to a bare array is nothing to mourn.
        if !dataset.header().geometry.is_known() {
            header.geometry = Geometry::default();
        }
        plan.notes.extend(writer.notes(&header).map_err(|error| error.in_file(path))?);
        Ok(Self { content: Content::Volume(plan), destination, inputs: dataset.inputs.clone() })
    }

    /// The same for the named variables of a NetCDF, HDF5 or Zarr file, or with no names for all of them. The output is
    /// NetCDF or Zarr, and keeps their coordinates, attributes, packing and compression.
    pub fn plan_variables(
        backend: &Backend,
        input: impl AsRef<Path>,
        names: &[String],
        options: &ResampleOptions,
        path: impl AsRef<Path>,
    ) -> Result<Self> {
        let (input, path) = (input.as_ref(), path.as_ref());
        let container = Container::for_path(path).ok_or_else(|| {
            Error::invalid("only NetCDF and Zarr hold several variables", "End the name with .nc or .zarr")
                .in_file(path)
        })?;
        let variables = Variables::open(input)?.ok_or_else(|| {
            Error::invalid("it is not a NetCDF, HDF5 or Zarr file of variables", format!("Leave out {VARIABLES}"))
                .in_file(input)
        })?;
        Self::of_variables(backend, variables, names, options, container, path)?.map_err(|Unfit(grid)| {
            Error::invalid(format!("{grid} takes one variable at a time"), format!("Choose it with {VARIABLE}"))
                .in_file(input)
        })
    }

    /// What `resample` does with a file where it can: every variable, or `open.variable` with its coordinates.
    /// `None` if the file, the options or the output allow only [`Self::plan`].
    pub(crate) fn plan_whole(
        backend: &Backend,
        (input, open): (&Path, &OpenOptions),
        options: &ResampleOptions,
        path: &Path,
    ) -> Result<Option<Self>> {
        let names = open.variable.as_slice();
        // One variable alone makes an OME-Zarr image.
        let container = Container::for_path(path).filter(|&own| own == Container::NetCdf || names.is_empty());
        let Some(container) =
            container.filter(|_| open.leaves_as_it_is() && options.texture.channels.is_none_or(|own| own == 1))
        else {
            return Ok(None);
        };
        // Whatever keeps the file from opening is better said by opening it as a volume.
        let Ok(Some(variables)) = Variables::open(input) else { return Ok(None) };
        if !has_shared_dimensions(&variables.catalogue) {
            return Ok(None);
        }
        Ok(Self::of_variables(backend, variables, names, options, container, path)?.ok())
    }

    fn of_variables(
        backend: &Backend,
        variables: Variables,
        names: &[String],
        options: &ResampleOptions,
        container: Container,
        path: &Path,
    ) -> Result<Result<Self, Unfit>> {
        let (input, inputs) = (variables.path.clone(), Inputs(vec![variables.path.clone()]));
        inputs.check(path)?;
        let mut chunkings = variables.catalogue.variables.iter().filter_map(|variable| variable.chunking.as_ref());
        let destination = Destination::of_container(container, path, chunkings.any(|own| own.level.is_some()));
        let whole = Whole::plan(backend, variables, names, options, Purpose::File(&destination));
        let whole = whole.map_err(|error| error.in_file(&input))?;
        Ok(whole.map(|mut whole| {
            whole.notes.extend(container.note(&whole.collection));
            Self { content: Content::Variables(Box::new(whole), container), destination, inputs }
        }))
    }

    fn plans(&mut self) -> Vec<&mut Plan> {
        match &mut self.content {
            Content::Volume(plan) => vec![plan],
            Content::Variables(whole, _) => whole.plans_mut().collect(),
        }
    }

    /// Takes an export that was planned for the CPU to the first card, if it will end sooner there.
    pub(crate) fn move_to_quicker(&mut self, memory: Option<u64>) -> Result<Backend> {
        let saved: f64 = self.plans().iter().map(|plan| plan.seconds_saved_by_card.max(0.0)).sum();
        if saved <= super::CARD_START_SECONDS {
            return Ok(Backend::cpu_as_quicker());
        }
        let backend = Backend::new(&crate::BackendChoice::Auto)?;
        self.plans().into_iter().try_for_each(|plan| plan.move_to(&backend, memory)).map(|()| backend)
    }

    /// Adds coarser levels to an OME-Zarr image. After the nearest method they invent no values.
    pub(crate) fn with_pyramid(mut self, method: super::Method) -> Result<Self> {
        let Destination { writer, path, .. } = &mut self.destination;
        *writer = writer.with_pyramid(method == super::Method::Nearest).ok_or_else(|| {
            Error::invalid("only an OME-Zarr image has a pyramid", "End the name with .zarr").in_file(path)
        })?;
        Ok(self)
    }

    /// Keeps the output off these files too.
    pub(crate) fn sparing(mut self, inputs: &[PathBuf]) -> Result<Self> {
        self.inputs.0.extend_from_slice(inputs);
        self.inputs.check(&self.destination.path).map(|()| self)
    }

    /// The output's size, type and geometry. Of several variables, it is that with the most dimensions.
    pub fn header(&self) -> &Header {
        match &self.content {
            Content::Volume(plan) => plan.header(),
            Content::Variables(whole, _) => &whole.header,
        }
    }

    /// What will change or be lost.
    pub fn notes(&self) -> &[String] {
        match &self.content {
            Content::Volume(plan) => &plan.notes,
            Content::Variables(whole, _) => &whole.notes,
        }
    }

    /// About how much host memory it will take, in bytes.
    pub fn memory(&self) -> u64 {
        match &self.content {
            Content::Volume(plan) => plan.memory(),
            Content::Variables(whole, _) => whole.memory(),
        }
    }

    pub(crate) fn bricks(&self) -> usize {
        match &self.content {
            Content::Volume(plan) => plan.bricks(),
            Content::Variables(whole, _) => whole.bricks(),
        }
    }

    /// Of all the values, before any compression.
    pub(crate) fn bytes(&self) -> u64 {
        match &self.content {
            Content::Volume(plan) => plan.header().total_bytes(),
            Content::Variables(whole, _) => whole.bytes(),
        }
    }

    /// The variables that are resampled or converted, and those that are copied, leaving out coordinates.
    pub(crate) fn variables(&self) -> [&[String]; 2] {
        match &self.content {
            Content::Volume(plan) => [plan.header().value_name.as_slice(), &[]],
            Content::Variables(whole, _) => [&whole.names[0], &whole.names[1]],
        }
    }

    /// Writes all or nothing: a failure or a cancel leaves any existing file as it was.
    pub fn write(self, replace: bool, progress: &Progress) -> Result<Written> {
        let Destination { writer, path, .. } = &self.destination;
        let written =
            Output::begin(path, replace).and_then(|output| match (self.content, output.sparing(self.inputs)) {
                (Content::Variables(whole, container), output) => whole.write(container, output, progress),
                (Content::Volume(plan), output) => {
                    let ((paths, found), notes) = plan.run(progress, |source| writer.write_to(source, output))?;
                    Ok((paths, [notes, found].concat()))
                }
            });
        let (paths, notes) = written.map_err(|error| error.in_file(path))?;
        Ok(Written { paths, notes })
    }
}
