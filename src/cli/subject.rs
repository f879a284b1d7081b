//! What a command works on: a file, or a built-in example whose settings are then the defaults.

use std::path::PathBuf;

use super::arguments::{FileOrExample, Input};
use super::terminal;
use crate::error::Result;
use crate::{CopyOptions, Dataset, Example, OpenOptions, Scene, TextureOptions, Volume};

pub(super) enum Subject {
    File(PathBuf),
    Example(Example, Box<Scene>),
    /// What stands in where no file is named.
    Made(Volume),
}

impl Subject {
    pub fn new(argument: &FileOrExample) -> Result<Self> {
        Ok(match argument.example {
            Some(example) => Self::Example(example, Box::new(example.scene()?)),
            None => Self::File(argument.file.clone().unwrap_or_default()),
        })
    }

    pub fn scene(&self) -> Option<&Scene> {
        match self {
            Self::File(_) | Self::Made(_) => None,
            Self::Example(_, scene) => Some(scene),
        }
    }

    pub fn open_options(&self, input: &Input) -> OpenOptions {
        input.options_over(self.scene().map(|scene| scene.copy).unwrap_or_default())
    }

    /// The texture options that hold where the command line gives none.
    pub fn texture(&self, dataset: &Dataset) -> Option<TextureOptions> {
        self.scene().map(|scene| scene.texture).or(dataset.texture_options())
    }

    pub fn open(&self, options: &OpenOptions) -> Result<Dataset> {
        let dataset = self.open_quietly(options)?;
        terminal::note_all(dataset.notes());
        Ok(dataset)
    }

    /// The host array before the copy, and the copy. It leaves the dataset's notes to the caller.
    pub fn open_host(&self, input: &Input) -> Result<(Dataset, CopyOptions)> {
        let mut options = self.open_options(input);
        let copy = std::mem::take(&mut options.copy);
        // Coordinates are given for the array, which need not have the host's size, and no fetch depends on them.
        options.coordinates.clear();
        Ok((self.open_quietly(&options)?, copy))
    }

    pub fn open_quietly(&self, options: &OpenOptions) -> Result<Dataset> {
        match self {
            Self::File(path) => Dataset::open(path, options),
            Self::Made(volume) => Dataset::of_volume(volume.clone(), "the ramp", options),
            Self::Example(example, scene) => Dataset::of_volume(scene.volume.clone(), example.name(), options),
        }
    }
}
