//! What a DDS or KTX2 file holds beyond its first level's values.

use std::sync::Arc;

use super::texel::{Placement, TexelFormat, TextureSource};
use crate::bytes::Bytes;
use crate::error::Result;
use crate::texture::{Packing, TextureData, TextureKind};
use crate::volume::{Size, Source, Volume};

/// Finds a level's bytes. Later levels are only looked for when they are wanted.
pub type Locate = Box<dyn Fn(usize) -> Result<(Arc<dyn Bytes>, Placement)> + Send + Sync>;

pub struct TextureFile {
    pub kind: TextureKind,
    pub size: Size,
    pub frames: usize,
    pub levels: usize,
    pub is_srgb: bool,
    pub format: TexelFormat,
    pub locate: Locate,
}

impl TextureFile {
    /// What is lost when it is read as one volume.
    pub fn volume_notes(&self) -> Vec<String> {
        self.format.notes(self.levels, self.kind.is_cube())
    }

    /// Whether one plain 3D array holds all of it.
    pub fn is_plain_volume(&self) -> bool {
        self.kind == TextureKind::ThreeD && self.levels == 1 && !self.is_srgb && self.format.packing().is_none()
    }

    /// As values, or as the bytes of its packing.
    pub fn level(&self, level: usize, packing: Option<Packing>) -> Result<TextureSource> {
        let (size, (bytes, placement)) = (self.kind.level_size(self.size, level), (self.locate)(level)?);
        let (format, size) = match packing {
            Some(packing) => (self.format.as_bytes(), packing.stored_header(size).size),
            None => (self.format.clone(), size),
        };
        TextureSource::new(format.header(size, self.frames), format, bytes, placement)
    }

    pub fn read(&self, frame: usize) -> Result<TextureData> {
        let levels = |packing| {
            let read = |level| {
                let source = self.level(level, packing)?;
                Volume::read(&source, frame).and_then(|volume| source.finish().map(|()| volume))
            };
            (0..self.levels).map(read).collect::<Result<Vec<_>>>()
        };
        let mut data = TextureData::from_levels(levels(None)?)?;
        (data.declared_kind, data.is_declared_srgb) = (Some(self.kind), self.is_srgb);
        Ok(match self.format.packing() {
            Some(packing) => data.packed_as(packing, levels(Some(packing))?),
            None => data,
        })
    }
}
