//! A recorded texture, as the model's.

use std::sync::Mutex;

use texelscope_capture::{Memory, Sampling, Shape};

use super::Capture;
use crate::backend::Backend;
use crate::error::{Error, Result};
use crate::inspect::Texture;
use crate::lock::lock;
use crate::texture::{Api, Descriptor, DescriptorOptions, Limits, TextureData, TextureKind};
use crate::volume::{Header, Volume};

const CACHED: usize = 4;

/// The last few, by their textures and contents.
pub(super) type Cache = Mutex<Vec<([usize; 2], Texture)>>;

/// What CUDA makes of these options on that shape, or why it refuses them.
pub(super) fn resolve(options: &DescriptorOptions, shape: &Shape) -> Result<Descriptor> {
    let unknown =
        || Error::unsupported(format!("the array format {:#x}", shape.format), "Its fetches are only counted");
    let (dtype, channels) = shape.texel().ok_or_else(unknown)?;
    if shape.kind() == TextureKind::ThreeD {
        Limits::HOPPER.check(shape.size())?;
    }
    let (header, levels) = (Header { channels, ..Header::new(shape.size(), dtype) }, shape.levels.clamp(1, 32));
    options.resolve_levels(&header, levels as usize, shape.packing())
}

/// Under the runtime's rules if it was used and they allow it, so that generated code looks like the program's.
pub(super) fn options(sampling: &Sampling, shape: &Shape, memory: &Memory, is_from_runtime: bool) -> DescriptorOptions {
    let options = sampling.options(shape, memory, Api::Runtime);
    if is_from_runtime && resolve(&options, shape).is_ok() {
        options
    } else {
        DescriptorOptions { api: Api::Driver, ..options }
    }
}

impl Capture {
    /// Those that the program gave to a texture.
    pub fn options(&self, texture: usize) -> DescriptorOptions {
        let texture = &self.recording.textures[texture];
        options(&texture.sampling, &texture.shape, &texture.memory, texture.is_from_runtime)
    }

    /// It fails for a texture that the model lacks.
    pub fn descriptor(&self, texture: usize) -> Result<Descriptor> {
        if self.recording.textures[texture].has_view {
            return Err(Error::unsupported("a resource view", "Its fetches are only counted"));
        }
        resolve(&self.options(texture), &self.recording.textures[texture].shape)
    }

    /// A content that a sight of this texture names.
    pub fn data(&self, texture: usize, content: usize) -> Result<TextureData> {
        let (shape, mut bytes) = (self.recording.textures[texture].shape, &self.recording.contents[content][..]);
        let misfit = || Error::invalid("this content is not of this texture", "Take both from one sight");
        let headers =
            shape.stored_levels().filter(|_| shape.content_bytes() == Some(bytes.len())).ok_or_else(misfit)?;
        let levels: Vec<&[u8]> = headers.iter().filter_map(|header| bytes.split_off(..header.frame_bytes())).collect();
        let mut data = match shape.packing() {
            Some(packing) => TextureData::packed(packing, shape.kind(), shape.size(), &levels)?,
            None => {
                let levels = headers.into_iter().zip(levels).map(|(header, bytes)| Volume::from_bytes(header, bytes));
                TextureData::from_levels(levels.collect::<Result<_>>()?)?
            }
        };
        data.declared_kind = Some(shape.kind());
        Ok(data)
    }

    /// The same with the program's options, on the CPU.
    pub fn texture(&self, texture: usize, content: usize) -> Result<Texture> {
        if let Some((_, loaded)) = lock(&self.loaded).iter().find(|(key, _)| *key == [texture, content]) {
            return Ok(loaded.clone());
        }
        self.descriptor(texture)?;
        let loaded = Texture::create(&Backend::cpu(), &self.data(texture, content)?, &self.options(texture))?;
        let mut cache = lock(&self.loaded);
        cache.insert(0, ([texture, content], loaded.clone()));
        cache.truncate(CACHED);
        Ok(loaded)
    }
}
