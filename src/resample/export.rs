//! A resampling that ends in a file.

use std::path::{Path, PathBuf};

use super::plan::Plan;
use super::{Progress, ResampleOptions};
use crate::backend::Backend;
use crate::dataset::Dataset;
use crate::formats::{DEFLATE_RATIO, Inputs, Output, Writer};
use crate::volume::{Buffer, Geometry, Header};
use crate::{Error, Result};

/// An export that has been checked and sized, but not yet run.
pub struct Export {
    plan: Plan,
    writer: &'static Writer,
    path: PathBuf,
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
        let path = path.as_ref();
        let writer = Writer::for_path(path).map_err(|error| error.in_file(path))?;
        let mut plan =
            Plan::new(backend, dataset.source(), options, None, Some(writer)).map_err(|error| dataset.blame(error))?;
        let mut header = plan.header().clone();
        // A grid that is only relative to a bare array is nothing to mourn.
        if !dataset.header().geometry.is_known() {
            header.geometry = Geometry::default();
        }
        let losses = (writer.losses)(&header).map_err(|error| error.in_file(path))?;
        plan.notes.extend(losses.into_iter().map(|loss| format!("{} cannot hold {loss}", writer.title)));
        dataset.inputs.check(path)?;
        let bytes = header.total_bytes();
        if let Some(free) = free_space(path).filter(|&free| free < bytes && writer.compresses(path)) {
            plan.notes.push(format!("its {bytes} bytes must compress to fit the {free} that the disk has free"));
        }
        Ok(Self { plan, writer, path: path.to_owned(), inputs: dataset.inputs.clone() })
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
        let written = self.check_room().and_then(|()| {
            let output = Output::begin(&self.path, replace)?.sparing(self.inputs);
            self.plan.run(progress, |source| self.writer.write_to(source, output))
        });
        let (paths, notes) = written.map_err(|error| error.in_file(&self.path))?;
        Ok(Written { paths, notes })
    }

    fn check_room(&self) -> Result<()> {
        // No format here compresses better than deflate's best.
        let least = self.header().total_bytes() / if self.writer.compresses(&self.path) { DEFLATE_RATIO } else { 1 };
        if let Some(free) = free_space(&self.path).filter(|&free| free < least) {
            let cause = format!("the output needs at least {least} bytes, and the disk has {free} free");
            return Err(Error::invalid(cause, "Use a smaller grid or type, or another disk"));
        }
        // Writers take whole slices. Asking now keeps one that cannot be had from ending the process later.
        Buffer::zeroed(self.header().slice_bytes().saturating_mul(2)).map(drop)
    }
}

/// `None` on a disk that does not say, as some network ones report no size at all.
fn free_space(output: &Path) -> Option<u64> {
    let folder = output.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs4::statvfs(folder).ok().filter(|disk| disk.total_space() > 0).map(|disk| disk.available_space())
}
