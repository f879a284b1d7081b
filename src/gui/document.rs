//! The open volume, and how it is loaded.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::bricked::Bricked;
pub(super) use super::origin::{DocumentOrigin, Holder, Holding};
use super::recorded::{Recorded, Run, Visit};
use super::room;
use super::survey::Surveyed;
use crate::error::{Error, Result};
use crate::formats::Inputs;
use crate::lock::lock;
use crate::present::histogram::Histogram;
use crate::present::numbers::byte_size;
use crate::present::picture;
use crate::{
    Backend, CopyLayout, CopyOptions, Dataset, Descriptor, DescriptorOptions, Header, Limits, Plane, Progress, Size,
    Slice, Statistics, TextureData, TextureKind, Viewport, Volume,
};

/// A frame in memory.
#[derive(Clone)]
pub(super) struct Held {
    /// Before the copy.
    pub host: Volume,
    /// The same with the file's own levels and blocks.
    pub stored: TextureData,
    /// What the array holds. If the copy is refused, the host stands in for it.
    pub volume: Volume,
    /// The same with its levels, as it is uploaded.
    pub data: TextureData,
}

/// It is held, or read in bricks, or both if it fits the memory and no 3D texture.
pub(super) struct Document {
    /// Differs for every load.
    pub id: u64,
    pub origin: DocumentOrigin,
    /// The file, before the copy.
    pub dataset: Dataset,
    pub held: Option<Held>,
    pub bricked: Option<Arc<Bricked>>,
    /// Where the statistics are from, unless it is held.
    pub surveyed: Option<Arc<Surveyed>>,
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
        let all_channels = match origin.options.select {
            Some(_) => origin.uncopied().with(|options| options.select = None).open()?.header().channels,
            None => dataset.header().channels,
        };
        if origin.reads_in_bricks(&dataset) {
            let bricked = Arc::new(Bricked::open(&origin, &dataset)?);
            return Ok(Self::in_bricks(next_id(), origin, dataset, bricked, all_channels));
        }
        room::require("holding it whole", dataset.header().frame_bytes()).map_err(|error| dataset.blame(error))?;
        if dataset.header().frame_bytes() > QUICK_TO_READ {
            preview(thumbnail(&dataset, origin.frame, 0, 1024)?);
        }
        let stored = match dataset.texture_kind() {
            Some(_) => dataset.read_texture(origin.frame)?,
            None => dataset.read_frame_with(origin.frame, progress)?.into(),
        };
        Ok(Self { all_channels, ..Self::new(origin, dataset, stored)? })
    }

    fn in_bricks(
        id: u64,
        origin: DocumentOrigin,
        dataset: Dataset,
        bricked: Arc<Bricked>,
        all_channels: usize,
    ) -> Self {
        let surveyed = bricked.survey.latest();
        Self {
            id,
            origin,
            dataset,
            held: None,
            bricked: Some(bricked),
            rival: None,
            statistics: surveyed.statistics,
            histogram: surveyed.histogram.clone(),
            surveyed: Some(surveyed),
            all_channels,
            compared: Mutex::default(),
            visit: None,
        }
    }

    /// The same with newer statistics, if there are any.
    pub fn resurveyed(&self) -> Option<Self> {
        let (bricked, known) = self.bricked.clone().zip(self.surveyed.as_ref())?;
        (!Arc::ptr_eq(known, &bricked.survey.latest())).then(|| Self {
            compared: Mutex::new(lock(&self.compared).clone()),
            ..Self::in_bricks(self.id, self.origin.clone(), self.dataset.clone(), bricked, self.all_channels)
        })
    }

    /// Whether statistics or a coarse copy are still to come.
    pub fn is_being_surveyed(&self) -> bool {
        let known = self.surveyed.clone().or_else(|| Some(self.bricked.as_ref()?.survey.latest()));
        known.is_some_and(|known| !known.has_ended())
    }

    /// For work that needs every value at once. `what` begins a sentence.
    pub fn whole(&self, what: &str) -> Result<&Held> {
        self.held.as_ref().ok_or_else(|| {
            let size = byte_size(self.header().frame_bytes() as u64);
            let cause = format!("{what} needs the whole volume in memory, and its {size} are read in bricks");
            Error::invalid(cause, "Load it whole, or export a smaller part and open that")
        })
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
                held: last.held.clone(),
                bricked: last.bricked.clone(),
                surveyed: None,
                histogram: last.histogram.clone(),
                rival: None,
                compared: Mutex::default(),
                visit: Some(visit),
                ..*last
            });
        }
        // With nothing to draw, one texel stands in, and is never shown.
        let nothing = || Volume::from_values(Size::new(1, 1, 1), 1, &[0f32]).map(TextureData::from);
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
        let stored = self.whole("another copy")?.stored.clone();
        Ok(Self { all_channels: self.all_channels, ..Self::new(origin, self.dataset.clone(), stored)? })
    }

    /// A volume that was computed from `origin`'s, and from the files in `inputs`, which it must not be saved over.
    pub fn derived(origin: &DocumentOrigin, inputs: &Inputs, volume: Volume) -> Result<Self> {
        Self::new(origin.uncopied(), in_memory(&volume, inputs), volume.into())
    }

    fn new(origin: DocumentOrigin, mut dataset: Dataset, stored: TextureData) -> Result<Self> {
        let (host, mut copy) = (stored.levels()[0].clone(), origin.options.copy);
        if has_short_pitch(&copy, host.header()) {
            copy.pitch = None;
        }
        let is_whole =
            CopyOptions { declared: Default::default(), allow_overrun: false, ..copy } == CopyOptions::default();
        let is_copied = !is_whole && copy.resolve(host.header()).is_ok();
        if is_copied {
            room::require("this copy", copy.with_defaults(host.header()).header(host.header()).frame_bytes())?;
        }
        let data = if is_copied { copy.apply(&host)?.into() } else { stored.clone() };
        let volume = data.levels()[0].clone();
        let (statistics, size) = (Statistics::of(&volume, 0)?, volume.header().size);
        let is_too_long = size.z > 1 && !Limits::HOPPER.allow(size);
        let usual_kind = usual_kind(&origin, &dataset, [host.header().size, size], false);
        let data = origin.levels.added_to(data, usual_kind, &origin, &mut dataset)?;
        Ok(Self {
            id: next_id(),
            origin,
            dataset,
            all_channels: host.header().channels,
            bricked: is_too_long.then(|| Bricked::of_volume(&volume).map(Arc::new)).transpose()?,
            surveyed: None,
            rival: None,
            statistics,
            histogram: Histogram::of(&volume, &statistics),
            held: Some(Held { host, stored, volume, data }),
            compared: Mutex::default(),
            visit: None,
        })
    }

    pub fn usual_kind(&self) -> TextureKind {
        usual_kind(&self.origin, &self.dataset, [self.host_header().size, self.header().size], self.rival.is_some())
    }

    /// With every default filled in, even if CUDA refuses it.
    pub fn descriptor(&self, options: &DescriptorOptions) -> Descriptor {
        let mut descriptor = options.with_defaults(self.specimen());
        descriptor.size = self.header().size;
        descriptor
    }

    /// What options are checked on. Unless the volume is held, it is one texel, and has none of its values.
    pub fn specimen(&self) -> &TextureData {
        self.held.as_ref().map_or_else(|| &self.only_bricks().specimen, |held| &held.data)
    }

    fn only_bricks(&self) -> &Bricked {
        self.bricked.as_ref().expect("what is not held is read in bricks")
    }

    /// Whether its values could be Hounsfield units: one channel of a body, from air to bone.
    pub fn is_like_ct(&self) -> bool {
        let (header, [least, most]) = (self.header(), self.histogram.extent);
        let is_body = header.geometry.space.or(header.geometry.presumed_space).is_some();
        is_body && header.channels == 1 && (-4000.0..=-900.0).contains(&least) && (400.0..=40000.0).contains(&most)
    }

    /// The settings that the file holds, if it is a dump or a capture.
    pub fn dumped(&self) -> Option<DescriptorOptions> {
        let recorded = self.visit.as_ref().and_then(Visit::options);
        recorded.or(self.dataset.descriptor_options()).or(self.dataset.texture_options().map(Into::into))
    }

    /// The copy under some options. Pitched memory is not copied, so it may have a pitch that a copy refuses.
    pub fn copy_under(&self, options: &DescriptorOptions) -> CopyOptions {
        let copy = self.origin.options.copy;
        let is_unpadded = copy.extent.is_none() && !copy.allow_overrun && self.layout().is_err();
        let is_textures_own = options.pitch.is_some() && (is_unpadded || has_short_pitch(&copy, self.host_header()));
        CopyOptions { pitch: copy.pitch.filter(|_| !is_textures_own), ..copy }
    }

    pub fn header(&self) -> &Header {
        self.held.as_ref().map_or_else(|| self.only_bricks().header(), |held| held.volume.header())
    }

    /// Before the copy.
    pub fn host_header(&self) -> &Header {
        self.held.as_ref().map_or(self.header(), |held| held.host.header())
    }

    /// Fails if CUDA refuses the copy.
    pub fn layout(&self) -> Result<CopyLayout> {
        self.origin.options.copy.resolve(self.host_header())
    }

    /// What nothing may be saved over.
    pub fn inputs(&self) -> Inputs {
        Inputs([&self.dataset.inputs.0[..], &lock(&self.compared).0].concat())
    }

    /// Every frame of the array. A lone frame is in memory already, and need not be read again.
    pub fn all_frames(&self) -> Result<Dataset> {
        self.layout()?;
        if let Some(held) = self.held.as_ref().filter(|_| self.dataset.header().frames == 1) {
            return Ok(in_memory(&held.volume, &self.inputs()));
        }
        let mut dataset = self.origin.open()?;
        dataset.inputs.0.extend_from_slice(&lock(&self.compared).0);
        Ok(dataset)
    }
}

fn next_id() -> u64 {
    static LOADS: AtomicU64 = AtomicU64::new(0);
    LOADS.fetch_add(1, Ordering::Relaxed)
}

/// What its file declares, or else what its shape suggests.
fn usual_kind(origin: &DocumentOrigin, dataset: &Dataset, [host, array]: [Size; 2], has_rival: bool) -> TextureKind {
    let is_bare_file =
        matches!(origin.place, Holder::File(_) | Holder::Pasted(_)) && dataset.texture_options().is_none();
    dataset.texture_kind().unwrap_or(match array {
        _ if !is_bare_file || host.z > 1 || array.z > 1 => TextureKind::ThreeD,
        _ if array.y > 1 || has_rival => TextureKind::TwoD,
        _ => TextureKind::OneD,
    })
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
