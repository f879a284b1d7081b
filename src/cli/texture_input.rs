//! From a command's file and options to a texture's data and descriptor.

use std::path::Path;

use super::arguments::{Input, TextureArguments};
use super::subject::Subject;
use super::terminal;
use crate::dataset::{Dataset, OpenOptions};
use crate::error::Result;
use crate::options::KindArguments;
use crate::texture::{DescriptorOptions, TextureData, TextureKind, TextureStorage};

pub(super) struct TextureInput<'a> {
    pub dataset: Dataset,
    pub open: OpenOptions,
    pub options: DescriptorOptions,
    /// Whether the file is taken as one plain volume, whatever it declares.
    pub is_volume: bool,
    mips: Vec<Dataset>,
    kind: &'a KindArguments,
    frame: usize,
}

impl<'a> TextureInput<'a> {
    pub fn open(subject: &Subject, input: &Input, texture: &TextureArguments, kind: &'a KindArguments) -> Result<Self> {
        let mut open = subject.open_options(input);
        let pitch = open.copy.pitch.filter(|_| kind.storage == Some(TextureStorage::Pitched));
        if let Some(pitch) = pitch {
            // A copy refuses a pitch that is shorter than the row, but a texture does not.
            open.copy.pitch = None;
            let row = subject.open_quietly(&open)?.header().row_bytes();
            open.copy.pitch = (pitch > row).then_some(pitch);
        }
        let dataset = subject.open_quietly(&open)?;
        let mips = kind.mip.iter().map(|path| Dataset::open(path, &open)).collect::<Result<_>>()?;
        let options = DescriptorOptions { pitch, ..kind.options(texture.over(subject.texture(&dataset))) };
        Ok(Self { dataset, open, options, is_volume: false, mips, kind, frame: input.frame.unwrap_or(0) })
    }

    /// What the options or the file say, if they say anything.
    pub fn stated_kind(&self) -> Option<TextureKind> {
        let of_storage = self.options.storage.and_then(TextureStorage::only_kind);
        self.options.kind.or(of_storage).or(self.dataset.texture_kind())
    }

    pub fn tell_notes(&self) {
        let is_whole = |note: &&String| self.is_volume || !self.dataset.is_about_volume_only(note);
        terminal::note_all(self.dataset.notes().iter().filter(is_whole));
    }

    /// Refuses an output that is one of the inputs.
    pub fn spare(&self, output: &Path) -> Result<()> {
        self.mips.iter().chain([&self.dataset]).try_for_each(|dataset| dataset.inputs.check(output))
    }

    pub fn read(&self) -> Result<TextureData> {
        if self.is_volume {
            return Ok(self.dataset.read_frame(self.frame)?.into());
        }
        let data = self.dataset.read_texture(self.frame)?;
        let made = if self.kind.make_mips {
            data.with_box_mips(self.stated_kind().unwrap_or_default())
        } else if !self.mips.is_empty() {
            data.with_mips(&self.mips.iter().map(|mip| mip.read_texture(self.frame)).collect::<Result<Vec<_>>>()?)
        } else {
            return Ok(data);
        };
        let made = made.map_err(|error| self.dataset.blame(error))?;
        if let Some(packing) = data.packing().filter(|_| made.packing().is_none()) {
            terminal::tell("note", format!("the other levels are not {packing}, so level 0 is uploaded unpacked"));
        }
        Ok(made)
    }
}
