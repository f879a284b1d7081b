//! Where a volume comes from.

use std::path::{Path, PathBuf};

use super::levels::Levels;
use super::recorded::{Focus, Recorded};
use crate::error::{Error, Result};
use crate::{CopyOptions, Dataset, Example, OpenOptions};

/// What holds a volume.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Holder {
    #[default]
    Showpiece,
    Example(Example),
    File(PathBuf),
    Capture(Recorded),
    Pasted(super::pasted::Pasted),
}

/// Whether a frame is read into memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Holding {
    /// Unless it is large.
    #[default]
    Auto,
    Whole,
    /// However small it is.
    Bricks,
}

/// Where a volume comes from, and how it is read and copied.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct DocumentOrigin {
    pub place: Holder,
    pub options: OpenOptions,
    pub frame: usize,
    pub levels: Levels,
    pub holding: Holding,
}

impl DocumentOrigin {
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self { place: Holder::File(path.into()), ..Self::default() }
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.place {
            Holder::File(path) => Some(path),
            Holder::Capture(recorded) => recorded.file.as_deref(),
            _ => None,
        }
    }

    /// `None` is the built-in one.
    pub fn capture(file: Option<PathBuf>, focus: Focus) -> Self {
        Self { place: Holder::Capture(Recorded { file, focus }), ..Self::default() }
    }

    /// Whether both are parts of one capture.
    pub fn shares_run_with(&self, other: &Self) -> bool {
        matches!((&self.place, &other.place), (Holder::Capture(own), Holder::Capture(other)) if own.file == other.file)
    }

    /// As the command line would give it.
    pub fn given_frame(&self) -> Option<usize> {
        Some(self.frame).filter(|&frame| frame != 0)
    }

    pub fn title(&self) -> String {
        match &self.place {
            Holder::Showpiece => "Built-in spiral".into(),
            Holder::Example(example) => example.title().into(),
            Holder::Pasted(_) => "Pasted numbers".into(),
            Holder::Capture(Recorded { file: None, .. }) => "Built-in capture of regrid.cu".into(),
            Holder::File(path) | Holder::Capture(Recorded { file: Some(path), .. }) => {
                path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
            }
        }
    }

    pub fn open(&self) -> Result<Dataset> {
        match &self.place {
            Holder::Showpiece => Dataset::of_volume(super::showpiece::volume()?, "spiral", &self.options),
            Holder::Example(example) => Dataset::of_volume(example.scene()?.volume, example.name(), &self.options),
            Holder::Pasted(pasted) => Dataset::of_volume(pasted.volume()?, "the pasted numbers", &self.options),
            Holder::Capture(_) => {
                Err(Error::invalid("a capture is not one volume", "Export the texture that is wanted"))
            }
            Holder::File(path) => Dataset::open(path, &self.options),
        }
    }

    pub fn with(&self, change: impl FnOnce(&mut OpenOptions)) -> Self {
        let mut changed = self.clone();
        change(&mut changed.options);
        changed
    }

    pub fn reads_in_bricks(&self, dataset: &Dataset) -> bool {
        const LARGEST_WHOLE: u64 = 4 << 30;
        let bytes = dataset.header().frame_bytes() as u64;
        // A compressed stream has to be unpacked to the disk before any part of it can be read.
        let is_stream = self.path().and_then(Path::extension).is_some_and(|end| end.eq_ignore_ascii_case("gz"));
        let is_large = (bytes > LARGEST_WHOLE && !is_stream) || bytes > super::room::free_memory() / 3;
        let is_plain = *self == self.uncopied() && dataset.texture_kind().is_none();
        is_plain && (self.holding == Holding::Bricks || (self.holding == Holding::Auto && is_large))
    }

    /// The host array, as it is before the copy and before it is given other levels.
    pub fn uncopied(&self) -> Self {
        Self { levels: Levels::Own, ..self.with(|options| options.copy = CopyOptions::default()) }
    }
}
