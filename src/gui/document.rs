//! The open volume, and how it is loaded.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::levels::Levels;
use super::recorded::{Focus, Recorded, Run, Visit};
use crate::error::{Error, Result};
use crate::formats::Inputs;
use crate::lock::lock;
use crate::present::histogram::Histogram;
use crate::present::picture;
use crate::{
    Backend, CopyLayout, CopyOptions, Dataset, Example, Header, OpenOptions, Plane, Progress, Slice, Statistics,
    TextureData, TextureKind, Viewport, Volume,
};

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

/// Where a volume comes from, and how it is read and copied.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct DocumentOrigin {
    pub place: Holder,
    pub options: OpenOptions,
    pub frame: usize,
    pub levels: Levels,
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

    fn with(&self, change: impl FnOnce(&mut OpenOptions)) -> Self {
        let mut changed = self.clone();
        change(&mut changed.options);
        changed
    }

    /// The host array, as it is before the copy and before it is given other levels.
    pub fn uncopied(&self) -> Self {
        Self { levels: Levels::Own, ..self.with(|options| options.copy = CopyOptions::default()) }
    }
}

pub(super) struct Document {
    /// Differs for every load.
    pub id: u64,
    pub origin: DocumentOrigin,
    /// The file, and its frame on show, before the copy.
    pub dataset: Dataset,
    pub host: Volume,
    /// The same with the file's own levels and blocks.
    pub stored: TextureData,
    /// What the array holds. If the copy is refused, the host stands in for it.
    pub volume: Volume,
    /// The same with its levels, as it is uploaded.
    pub data: TextureData,
    /// In a comparison, the volume that is shown in the texture's place.
    pub rival: Option<Volume>,
    pub statistics: Statistics,
    pub histogram: Histogram,
    /// The file's own channel count, before any were selected.
    pub all_channels: usize,
    /// The files of the volume that it is being compared with.
    pub compared: Mutex<Inputs>,
    /// The part of a capture that it is.
    pub visit: Option<Visit>,
}

impl Document {
    /// `preview` gets the first slice of a volume that will take a while.
    pub fn load(origin: DocumentOrigin, progress: &Progress, preview: impl FnOnce(image::RgbaImage)) -> Result<Self> {
        const QUICK_TO_READ: usize = 64 << 20;
        let dataset = origin.uncopied().open()?;
        if dataset.header().frame_bytes() > QUICK_TO_READ {
            preview(thumbnail(&dataset, origin.frame, 0, 1024)?);
        }
        let stored = match dataset.texture_kind() {
            Some(_) => dataset.read_texture(origin.frame)?,
            None => dataset.read_frame_with(origin.frame, progress)?.into(),
        };
        let all_channels = match origin.options.select {
            Some(_) => origin.uncopied().with(|options| options.select = None).open()?.header().channels,
            None => dataset.header().channels,
        };
        Ok(Self { all_channels, ..Self::new(origin, dataset, stored)? })
    }

    /// The part of a capture that `origin` names. `last` is another part of it, if one is open.
    pub fn of_capture(mut origin: DocumentOrigin, recorded: Recorded, last: Option<&Self>) -> Result<Self> {
        let earlier = last.and_then(|last| last.visit.as_ref());
        let run = earlier.map_or_else(|| Run::open(recorded.file.as_deref()).map(Arc::new), |it| Ok(it.run.clone()))?;
        let (visit, inputs) = (Visit::new(run, recorded.focus), Inputs(recorded.file.iter().cloned().collect()));
        origin.place = Holder::Capture(Recorded { focus: visit.focus, ..recorded });
        let is_alike = |last: &&Self| {
            earlier.is_some_and(|it| it.content() == visit.content())
                && (&last.origin.options, &last.origin.levels) == (&origin.options, &origin.levels)
        };
        if let Some(last) = last.filter(is_alike) {
            // With the same id, the upload stays too.
            return Ok(Self {
                origin,
                dataset: last.dataset.clone(),
                host: last.host.clone(),
                stored: last.stored.clone(),
                volume: last.volume.clone(),
                data: last.data.clone(),
                histogram: last.histogram.clone(),
                rival: None,
                compared: Mutex::default(),
                visit: Some(visit),
                ..*last
            });
        }
        // With nothing to draw, one texel stands in, and is never shown.
        let nothing = || Volume::from_values(crate::Size::new(1, 1, 1), 1, &[0f32]).map(TextureData::from);
        let mut data = visit.data()?.map_or_else(nothing, Ok)?;
        if origin.options.permute.is_some() || origin.options.select.is_some() {
            let name = origin.title();
            data =
                Dataset::of_volume(data.levels()[0].clone(), &name, &origin.uncopied().options)?.read_frame(0)?.into();
        }
        Ok(Self { visit: Some(visit), ..Self::new(origin, in_memory(&data.levels()[0], &inputs), data)? })
    }

    /// Why a part of a capture has nothing to draw.
    pub fn blank(&self) -> Option<&str> {
        self.visit.as_ref()?.shown.as_ref().err().map(String::as_str)
    }

    /// The same host array under another copy or with other levels, without reading it again.
    pub fn recopied(&self, origin: DocumentOrigin) -> Result<Self> {
        Ok(Self { all_channels: self.all_channels, ..Self::new(origin, self.dataset.clone(), self.stored.clone())? })
    }

    /// A volume that was computed from `origin`'s, and from the files in `inputs`, which it must not be saved over.
    pub fn derived(origin: &DocumentOrigin, inputs: &Inputs, volume: Volume) -> Result<Self> {
        Self::new(origin.uncopied(), in_memory(&volume, inputs), volume.into())
    }

    fn new(origin: DocumentOrigin, dataset: Dataset, stored: TextureData) -> Result<Self> {
        static LOADS: AtomicU64 = AtomicU64::new(0);
        let (host, mut copy) = (stored.levels()[0].clone(), origin.options.copy);
        if has_short_pitch(&copy, host.header()) {
            copy.pitch = None;
        }
        let is_whole =
            CopyOptions { declared: Default::default(), allow_overrun: false, ..copy } == CopyOptions::default();
        let is_copied = !is_whole && copy.resolve(host.header()).is_ok();
        let data = if is_copied { copy.apply(&host)?.into() } else { stored.clone() };
        let volume = data.levels()[0].clone();
        let statistics = Statistics::of(&volume, 0)?;
        let (id, histogram) = (LOADS.fetch_add(1, Ordering::Relaxed), Histogram::of(&volume, &statistics));
        let document = Self {
            id,
            stored,
            data,
            origin,
            dataset,
            all_channels: host.header().channels,
            host,
            volume,
            rival: None,
            statistics,
            histogram,
            compared: Mutex::default(),
            visit: None,
        };
        document.with_levels()
    }

    fn with_levels(mut self) -> Result<Self> {
        let data = match &self.origin.levels {
            Levels::Made(kind) => self.data.with_box_mips(kind.unwrap_or(self.usual_kind())),
            Levels::Files(paths) if !paths.is_empty() => {
                let mut mips = Vec::new();
                for path in paths {
                    let dataset = Dataset::open(path, &self.origin.options)?;
                    mips.push(dataset.read_texture(self.origin.frame)?);
                    self.dataset.inputs.0.extend(dataset.inputs.0);
                }
                self.data.with_mips(&mips)
            }
            _ => return Ok(self),
        };
        Ok(Self { data: data.map_err(|error| self.dataset.blame(error))?, ..self })
    }

    /// What its file declares, or else what its shape suggests.
    pub fn usual_kind(&self) -> TextureKind {
        let size = self.host.header().size;
        let is_bare_file = matches!(self.origin.place, Holder::File(_) | Holder::Pasted(_))
            && self.dataset.texture_options().is_none();
        self.dataset.texture_kind().unwrap_or(match self.header().size {
            array if !is_bare_file || size.z > 1 || array.z > 1 => TextureKind::ThreeD,
            array if array.y > 1 || self.rival.is_some() => TextureKind::TwoD,
            _ => TextureKind::OneD,
        })
    }

    /// Whether its values could be Hounsfield units: one channel of a body, from air to bone.
    pub fn is_like_ct(&self) -> bool {
        let (header, [least, most]) = (self.header(), self.histogram.extent);
        let is_body = header.geometry.space.or(header.geometry.presumed_space).is_some();
        is_body && header.channels == 1 && (-4000.0..=-900.0).contains(&least) && (400.0..=40000.0).contains(&most)
    }

    /// The settings that the file holds, if it is a dump or a capture.
    pub fn dumped(&self) -> Option<crate::DescriptorOptions> {
        let recorded = self.visit.as_ref().and_then(Visit::options);
        recorded.or(self.dataset.descriptor_options()).or(self.dataset.texture_options().map(Into::into))
    }

    /// The copy under some options. Pitched memory is not copied, so it may have a pitch that a copy refuses.
    pub fn copy_under(&self, options: &crate::DescriptorOptions) -> CopyOptions {
        let copy = self.origin.options.copy;
        let is_unpadded = copy.extent.is_none() && !copy.allow_overrun && self.layout().is_err();
        let is_textures_own = options.pitch.is_some() && (is_unpadded || has_short_pitch(&copy, self.host.header()));
        CopyOptions { pitch: copy.pitch.filter(|_| !is_textures_own), ..copy }
    }

    pub fn header(&self) -> &Header {
        self.volume.header()
    }

    /// Fails if CUDA refuses the copy.
    pub fn layout(&self) -> Result<CopyLayout> {
        self.origin.options.copy.resolve(self.host.header())
    }

    /// What nothing may be saved over.
    pub fn inputs(&self) -> Inputs {
        Inputs([&self.dataset.inputs.0[..], &lock(&self.compared).0].concat())
    }

    /// Every frame of the array. A lone frame is in memory already, and need not be read again.
    pub fn all_frames(&self) -> Result<Dataset> {
        self.layout()?;
        if self.dataset.header().frames == 1 {
            return Ok(in_memory(&self.volume, &self.inputs()));
        }
        let mut dataset = self.origin.open()?;
        dataset.inputs.0.extend_from_slice(&lock(&self.compared).0);
        Ok(dataset)
    }
}

/// Whether the rows of a flat image overlap.
fn has_short_pitch(copy: &CopyOptions, host: &Header) -> bool {
    let tight = CopyOptions { pitch: None, ..*copy }.with_defaults(host);
    tight.size.z == 1 && copy.pitch.is_some_and(|pitch| pitch < tight.pitch)
}

fn in_memory(volume: &Volume, inputs: &Inputs) -> Dataset {
    let mut dataset = Dataset::from(volume.clone());
    dataset.inputs = inputs.clone();
    dataset
}

/// One slice of the host's values, at most `side` pixels each way, read without loading the rest.
pub(super) fn thumbnail(dataset: &Dataset, frame: usize, index: usize, side: usize) -> Result<image::RgbaImage> {
    let mut viewport = Viewport::whole(dataset.header().size, Plane::Xy, index as f64);
    let step = viewport.pixels[0].max(viewport.pixels[1]).div_ceil(side);
    (viewport.pixels, viewport.step) =
        (viewport.pixels.map(|texels| (texels / step).max(1)), viewport.pixels.map(|texels| step.min(texels) as f64));
    let (slice, _) = Slice::preview(&Backend::cpu(), dataset, frame, &Default::default(), viewport)?;
    Ok(picture::in_own_range(&slice))
}
