//! A file of many variables, open as a whole.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::guard::Guarded;
use crate::Result;
use crate::formats::cf::Catalogue;
use crate::formats::{self, Snapshot};
use crate::panics::without_panic;
use crate::volume::Source;

pub(crate) struct Variables {
    pub catalogue: Catalogue,
    pub path: PathBuf,
    snapshot: Snapshot,
}

impl Variables {
    /// `None` if the file is one volume, or of a format without shared dimensions.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let snapshot = Snapshot::of(&[path.to_owned()]);
        let catalogue = without_panic(|| formats::catalogue(path)).map_err(|error| error.in_file(path))?;
        Ok(catalogue.map(|catalogue| Self { catalogue, path: path.to_owned(), snapshot }))
    }

    pub fn in_memory(catalogue: Catalogue) -> Self {
        Self { catalogue, path: "the dataset".into(), snapshot: Snapshot::default() }
    }

    /// Fails if the file has changed since it was opened.
    pub fn check_unchanged(&self) -> Result<()> {
        self.snapshot.check().map_err(|error| error.in_file(&self.path))
    }

    /// Runs a format's code, so that whatever goes wrong names the file.
    pub fn read<T>(&self, work: impl FnOnce(&Catalogue) -> Result<T>) -> Result<T> {
        without_panic(|| work(&self.catalogue)).map_err(|error| error.in_file(&self.path))
    }

    pub fn source<S: Source + 'static>(&self, open: impl FnOnce(&Catalogue) -> Result<S>) -> Result<Arc<dyn Source>> {
        let source = Box::new(self.read(open)?);
        let mut header = source.header().clone();
        header.geometry.drop_nonsense(header.size);
        Ok(Arc::new(Guarded { source, header, path: self.path.clone(), snapshot: Snapshot::default() }))
    }

    /// What tells later whether the file has changed since it was opened.
    pub fn into_snapshot(self) -> Snapshot {
        self.snapshot
    }
}
