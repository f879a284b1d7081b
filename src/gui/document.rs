//! The open volume, and how it is loaded.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::present::histogram::Histogram;
use crate::present::picture;
use crate::{Backend, Dataset, Header, OpenOptions, Plane, Progress, Result, Slice, Statistics, Viewport, Volume};

/// Where a volume comes from.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Origin {
    /// `None` for the built-in volume.
    pub path: Option<PathBuf>,
    pub options: OpenOptions,
    pub frame: usize,
}

impl Origin {
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self { path: Some(path.into()), ..Self::default() }
    }

    pub fn title(&self) -> String {
        let name =
            self.path.as_ref().map(|path| path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned());
        name.unwrap_or_else(|| "Built-in spiral".into())
    }

    pub fn open(&self) -> Result<Dataset> {
        match &self.path {
            Some(path) => Dataset::open(path, &self.options),
            None => super::showpiece::volume().map(Dataset::from),
        }
    }
}

pub(super) struct Document {
    /// Differs for every load.
    pub id: u64,
    pub origin: Origin,
    pub dataset: Dataset,
    /// The frame on show.
    pub volume: Volume,
    pub statistics: Statistics,
    pub histogram: Histogram,
    /// The file's own channel count, before any were selected.
    pub all_channels: usize,
}

impl Document {
    /// `preview` gets the first slice of a volume that will take a while.
    pub fn load(origin: Origin, progress: &Progress, preview: impl FnOnce(image::RgbaImage)) -> Result<Self> {
        const QUICK_TO_READ: usize = 64 << 20;
        static LOADS: AtomicU64 = AtomicU64::new(0);
        let dataset = origin.open()?;
        if dataset.header().frame_bytes() > QUICK_TO_READ {
            preview(thumbnail(&dataset, origin.frame, 0, 1024)?);
        }
        let volume = dataset.read_frame_with(origin.frame, progress)?;
        let statistics = Statistics::of(&volume, 0)?;
        let all_channels = match origin.options.select {
            Some(_) => {
                Origin { options: OpenOptions { select: None, ..origin.options.clone() }, ..origin.clone() }
                    .open()?
                    .header()
                    .channels
            }
            None => volume.header().channels,
        };
        let histogram = Histogram::of(&volume, &statistics);
        Ok(Self {
            id: LOADS.fetch_add(1, Ordering::Relaxed),
            origin,
            dataset,
            volume,
            statistics,
            histogram,
            all_channels,
        })
    }

    pub fn header(&self) -> &Header {
        self.volume.header()
    }
}

/// One slice of the host's values, at most `side` pixels each way, read without loading the rest.
pub(super) fn thumbnail(dataset: &Dataset, frame: usize, index: usize, side: usize) -> Result<image::RgbaImage> {
    let mut viewport = Viewport::whole(dataset.header().size, Plane::Xy, index as f64);
    let step = viewport.pixels[0].max(viewport.pixels[1]).div_ceil(side);
    (viewport.pixels, viewport.step) =
        (viewport.pixels.map(|texels| (texels / step).max(1)), viewport.pixels.map(|texels| step.min(texels) as f64));
    let (slice, _) = Slice::read(&Backend::cpu(), dataset, frame, &Default::default(), viewport)?;
    Ok(picture::in_own_range(&slice))
}
