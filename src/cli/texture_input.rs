//! From a command's file and options to a texture's data and descriptor.

use std::path::Path;

use super::arguments::{Input, TextureArguments};
use super::fetches::{FetchArguments, Fetches};
use super::subject::Subject;
use super::terminal;
use crate::dataset::{Dataset, OpenOptions};
use crate::error::{Error, Result};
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
        Self::open_as(subject, subject.open_options(input), input.frame, texture, kind)
    }

    pub fn open_as(
        subject: &Subject,
        mut open: OpenOptions,
        frame: Option<usize>,
        texture: &TextureArguments,
        kind: &'a KindArguments,
    ) -> Result<Self> {
        let pitch = open.copy.pitch.filter(|_| kind.storage == Some(TextureStorage::Pitched));
        if pitch.is_some() {
            let host = subject.open_quietly(&OpenOptions { copy: Default::default(), ..open.clone() })?;
            open.copy = open.copy.for_pitched_memory(host.header());
        }
        let dataset = subject.open_quietly(&open)?;
        let mips = kind.mip.iter().map(|path| Dataset::open(path, &open)).collect::<Result<_>>()?;
        let dumped = dataset.descriptor_options();
        let mut options = kind.over(texture.over(dumped.map(|it| it.texture).or(subject.texture(&dataset))), dumped);
        options.pitch = pitch.or(options.pitch);
        Ok(Self { dataset, open, options, is_volume: false, mips, kind, frame: frame.unwrap_or(0) })
    }

    /// What the options or the file say, if they say anything.
    pub fn stated_kind(&self) -> Option<TextureKind> {
        let of_storage = self.options.storage.and_then(TextureStorage::only_kind);
        self.options.kind.or(of_storage).or(self.dataset.texture_kind())
    }

    /// Settles whatever the options and the file leave open, from the arguments of the fetches.
    pub fn choose_kind(&mut self, arguments: &FetchArguments, fetches: &Fetches) -> Result<()> {
        let (width, size) = (fetches.width(), self.dataset.header().size);
        let is_layered = arguments.layer.is_some() || fetches.has("layer");
        let is_bare = !self.kind.is_given() && !arguments.is_given() && fetches.has_only_points();
        if fetches.has("index") {
            self.options.storage.get_or_insert(TextureStorage::Linear);
        }
        let kind = match (self.stated_kind(), width) {
            (Some(kind), 3) if is_bare && kind.coordinates() < 3 => {
                terminal::tell(
                    "note",
                    format!("the file is a {kind} texture, which three coordinates read as a volume"),
                );
                (self.is_volume, self.options) = (true, self.options.texture.into());
                TextureKind::ThreeD
            }
            (Some(TextureKind::ThreeD), 3) if is_bare => {
                // This call reads level 0 either way, and mipmaps would only make its coordinates normalized.
                self.options.storage.get_or_insert(TextureStorage::Array);
                TextureKind::ThreeD
            }
            (Some(kind), _) => kind,
            (None, 1) if is_layered => TextureKind::OneDLayered,
            (None, 2) if is_layered => TextureKind::TwoDLayered,
            (None, 1) if size.y * size.z == 1 => TextureKind::OneD,
            (None, 2) if size.z == 1 => TextureKind::TwoD,
            (None, 3) => TextureKind::ThreeD,
            (None, _) => {
                let cause =
                    format!("{} values are needed for {size} texels, not {width}", if size.z > 1 { 3 } else { 2 });
                let fix = "Give one for each axis, a --layer, or --axes yxc for an image with channels";
                return Err(self.dataset.blame(Error::invalid(cause, fix)));
            }
        };
        self.options.kind = Some(kind);
        Ok(())
    }

    /// The same for a kind that is known some other way, or else is whatever the file holds.
    pub fn assume_kind(&mut self, kind: Option<TextureKind>) {
        self.options.kind = self.kind.kind.or(kind).or(self.stated_kind());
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
