//! A volume that is read in bricks, with the coarser copies that stand in for it from afar.

use std::sync::Arc;

use super::document::DocumentOrigin;
use super::survey::Survey;
use crate::error::Result;
use crate::formats::{StoredLevel, stored_levels};
use crate::inspect::Bricks;
use crate::{Dataset, Header, OpenOptions, Size, TextureData, Viewport, Volume};

const CACHE_BYTES: usize = 640 << 20;

pub(super) struct Bricked {
    /// The volume itself, and then the levels of its file's pyramid.
    pub levels: Vec<Arc<Bricks>>,
    pub survey: Survey,
    /// One texel of its type, on which options can be checked.
    pub specimen: TextureData,
}

impl Bricked {
    pub fn open(origin: &DocumentOrigin, dataset: &Dataset) -> Result<Self> {
        let listed = |path| stored_levels(path, dataset.variable(), origin.options.axes.as_ref()).ok();
        // Without them it is only slower.
        let stored = origin.path().and_then(listed).unwrap_or_default();
        let finest = Bricks::new(dataset.source(), origin.frame, grain(origin, dataset, stored.first()), CACHE_BYTES);
        let mut levels = vec![finest.map_err(|error| dataset.blame(error))?];
        for level in stored.iter().skip(1) {
            let variable = Some(level.variable.clone());
            let options = OpenOptions { variable, coordinates: Vec::new(), ..origin.options.clone() };
            let Ok(coarser) = DocumentOrigin { options, ..origin.clone() }.open() else { break };
            let values = |it: &Header| (it.dtype, it.channels, it.frames, it.scale, it.offset);
            if values(coarser.header()) != values(dataset.header()) {
                break;
            }
            levels.push(levels[0].beside(coarser.source(), grain(origin, &coarser, Some(level)))?);
        }
        Self::new(levels)
    }

    /// One that is in memory, but that no texture can hold.
    pub fn of_volume(volume: &Volume) -> Result<Self> {
        Self::new(vec![Survey::in_bricks(volume)?])
    }

    fn new(levels: Vec<Bricks>) -> Result<Self> {
        let levels: Vec<_> = levels.into_iter().map(Arc::new).collect();
        let header = levels[0].bare_header(Size::new(1, 1, 1), levels[0].header().channels);
        let specimen = Volume::from_bytes(header.clone(), &vec![0; header.texel_bytes()])?.into();
        Ok(Self { survey: Survey::start(&levels)?, levels, specimen })
    }

    pub fn header(&self) -> &Header {
        self.levels[0].header()
    }

    /// The coarsest that still has a texel for each pixel.
    pub fn level_for(&self, viewport: &Viewport) -> usize {
        let (size, [across, down, _]) = (self.header().size, viewport.plane.axes());
        let factors = |level: usize| {
            [across, down].map(|axis| (size[axis] as f64 / self.levels[level].header().size[axis] as f64).round())
        };
        let is_fine_enough =
            |&level: &usize| (0..2).all(|side| factors(level)[side] <= viewport.step[side].abs().max(1.0));
        let saving = |&level: &usize| factors(level).iter().product::<f64>() as u64;
        // Of those that are alike in this plane, the first is truest across it.
        (0..self.levels.len()).rev().filter(is_fine_enough).max_by_key(saving).unwrap_or(0)
    }
}

/// A box that costs little more to read than any part of it.
fn grain(origin: &DocumentOrigin, dataset: &Dataset, stored: Option<&StoredLevel>) -> Size {
    let arranged = |size: Size| origin.options.permute.map_or(size, |order| Size::from_fn(|axis| size[order[axis]]));
    let stored = stored.filter(|stored| arranged(stored.size) == dataset.header().size);
    arranged(match (stored.and_then(|stored| stored.chunk), dataset.format()) {
        (Some(chunk), _) => chunk,
        (_, "zarr") => Size::new(64, 64, 64),
        (_, "tiff" | "dicom" | "slices") => Size::new(usize::MAX, usize::MAX, 1),
        _ => Size::new(usize::MAX, 1, 1),
    })
}
