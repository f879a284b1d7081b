//! A resampling that ends in a file.

use std::path::{Path, PathBuf};

use super::destination::Destination;
use super::plan::Plan;
use super::{Progress, ResampleOptions};
use crate::Result;
use crate::backend::Backend;
use crate::dataset::Dataset;
use crate::formats::{Inputs, Output};
use crate::volume::{Geometry, Header};

/// An export that has been checked and sized, but not yet run.
pub struct Export {
    plan: Plan,
    destination: Destination,
    inputs: Inputs,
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
        let Destination { writer, path } = &destination;
        dataset.inputs.check(path)?;
        let mut plan = Plan::new(backend, dataset.source(), options, None, Some(&destination))
            .map_err(|error| dataset.blame(error))?;
        let mut header = plan.header().clone();
        // A grid that is only relative to a bare array is nothing to mourn.
        if !dataset.header().geometry.is_known() {
            header.geometry = Geometry::default();
        }
        plan.notes.extend(writer.notes(&header).map_err(|error| error.in_file(path))?);
        Ok(Self { plan, destination, inputs: dataset.inputs.clone() })
    }

    /// The output's size, type and geometry.
    pub fn header(&self) -> &Header {
        self.plan.header()
    }

    /// What will change or be lost.
    pub fn notes(&self) -> &[String] {
        &self.plan.notes
    }

    /// About how much host memory it will take, in bytes.
    pub fn memory(&self) -> u64 {
        self.plan.memory()
    }

    pub(crate) fn bricks(&self) -> usize {
        self.plan.bricks()
    }

    /// Writes all or nothing: a failure or a cancel leaves any existing file as it was.
    pub fn write(self, replace: bool, progress: &Progress) -> Result<Written> {
        let Destination { writer, path } = &self.destination;
        let written = Output::begin(path, replace)
            .and_then(|output| self.plan.run(progress, |source| writer.write_to(source, output.sparing(self.inputs))));
        let (paths, notes) = written.map_err(|error| error.in_file(path))?;
        Ok(Written { paths, notes })
    }
}
