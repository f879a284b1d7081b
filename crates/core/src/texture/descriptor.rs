//! Everything about a texture but its values.

use super::data::TextureData;
use super::kind::{Api, TextureKind, TextureStorage};
use super::options::{Setup, TextureOptions};
use super::packing::Packing;
use super::rules;
use super::sampler::{Filter, ReadMode};
use crate::error::Result;
use crate::volume::{DataType, Header, Size};

/// What to make of some [`TextureData`]. Whatever is `None` is chosen to suit it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DescriptorOptions {
    /// The texel type and the sampler. Packed data is uploaded as it is, unless this names a format.
    pub texture: TextureOptions,
    /// By default what the data's file declares, or else 3D.
    pub kind: Option<TextureKind>,
    /// By default mipmapped if the data has levels, or else an array. Only mipmapped storage takes more than level 0.
    pub storage: Option<TextureStorage>,
    /// Pitched memory's bytes from one row to the next. Under one shorter than the row, the memory holds the data's
    /// rows end to end, and the texture's rows overlap. By default the row, padded as `cudaMallocPitch` pads it.
    pub pitch: Option<usize>,
    /// Point by default.
    pub mip_filter: Option<Filter>,
    /// `mipmapLevelBias`.
    pub lod_bias: f32,
    /// `minMipmapLevelClamp` and `maxMipmapLevelClamp`. By default every level; a zeroed descriptor has `[0, 0]`.
    pub lod_range: Option<[f32; 2]>,
    /// By default what the data's file declares.
    pub srgb: Option<bool>,
    /// `seamlessCubemap`.
    pub seamless: bool,
    /// `cudaArrayTextureGather`.
    pub gather_flag: bool,
    /// `maxAnisotropy`. Above 1, only a GPU can answer.
    pub anisotropy: u32,
    /// Whose rules accept it.
    pub api: Api,
    #[doc(hidden)]
    pub non_exhaustive: (),
}

impl From<TextureOptions> for DescriptorOptions {
    fn from(texture: TextureOptions) -> Self {
        Self { texture, ..Self::default() }
    }
}

/// A texture that CUDA accepts, with every default filled in. [`DescriptorOptions`] explains the fields of the same names.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Descriptor {
    pub kind: TextureKind,
    pub storage: TextureStorage,
    /// Level 0's texels. Unless it is a volume, z counts the layers and faces.
    pub size: Size,
    pub levels: usize,
    pub packing: Option<Packing>,
    /// The texels as they are filtered, so after unpacking, and the read mode that is in force.
    pub setup: Setup,
    /// `Some` for pitched memory.
    pub pitch: Option<usize>,
    pub mip_filter: Filter,
    pub lod_bias: f32,
    pub lod_range: [f32; 2],
    pub srgb: bool,
    pub seamless: bool,
    pub gather_flag: bool,
    pub anisotropy: u32,
    pub api: Api,
}

impl DescriptorOptions {
    /// Fills in the defaults, and refuses what CUDA refuses.
    pub fn resolve(&self, data: &TextureData) -> Result<Descriptor> {
        let declared = self.over_declarations(data);
        let descriptor = declared.resolve_levels(data.header(), data.levels().len(), data.packing())?;
        rules::check_levels(&descriptor, data.levels())?;
        Ok(descriptor)
    }

    /// The same from level 0's header, for data that declares nothing and need not exist.
    #[doc(hidden)]
    pub fn resolve_levels(&self, header: &Header, count: usize, packing: Option<Packing>) -> Result<Descriptor> {
        let mut descriptor = self.completed(header, count, packing);
        rules::check(&descriptor)?;
        // The driver overlooks a read mode that does not apply, and the model needs the one in force.
        let Setup { format, sampler, .. } = &mut descriptor.setup;
        if format.is_float() || format.bytes() == 4 {
            sampler.read = ReadMode::Element;
        } else if descriptor.packing.is_some() {
            sampler.read = ReadMode::NormalizedFloat;
        }
        Ok(descriptor)
    }

    /// What [`resolve`](Self::resolve) would judge, whether CUDA accepts it or not.
    #[doc(hidden)]
    pub fn with_defaults(&self, data: &TextureData) -> Descriptor {
        self.over_declarations(data).completed(data.header(), data.levels().len(), data.packing())
    }

    fn over_declarations(&self, data: &TextureData) -> Self {
        Self {
            kind: self.kind.or(self.storage.and_then(TextureStorage::only_kind)).or(data.declared_kind),
            srgb: self.srgb.or(Some(data.is_declared_srgb)),
            ..*self
        }
    }

    fn completed(&self, header: &Header, count: usize, packing: Option<Packing>) -> Descriptor {
        let storage = self.storage.unwrap_or(if count > 1 { TextureStorage::Mipmapped } else { TextureStorage::Array });
        let (packing, srgb) = (packing.filter(|_| self.texture.format.is_none()), self.srgb.unwrap_or(false));
        let mut texture = self.texture;
        if storage == TextureStorage::Linear && texture.read.is_none() && !srgb {
            // Nothing is filtered there, so the usual filter must not turn integers into floats.
            texture.filter = Filter::Point;
        }
        let mut setup = texture.with_defaults(header);
        if let Some(packing) = packing {
            (setup.format, setup.channels) = packing.unpacked();
            setup.sampler.read = texture.read.unwrap_or(rules::read_mode_of(packing));
        } else if srgb && setup.format == DataType::U8 {
            setup.sampler.read = texture.read.unwrap_or(ReadMode::NormalizedFloat);
        } else if self.api == Api::Driver
            && texture.read == Some(ReadMode::Element)
            && header.stores_physical()
            && matches!(header.dtype, DataType::U32 | DataType::I32)
        {
            setup.format = texture.format.unwrap_or(header.dtype);
        }
        let levels = if storage == TextureStorage::Mipmapped { count } else { 1 };
        let row = header.size.x * if packing.is_some() { 4 } else { setup.channels.min(4) * setup.format.bytes() };
        Descriptor {
            kind: self.kind.or(storage.only_kind()).unwrap_or_default(),
            storage,
            size: header.size,
            levels,
            packing,
            setup,
            pitch: self.pitch.or((storage == TextureStorage::Pitched).then(|| rules::usual_pitch(row))),
            mip_filter: self.mip_filter.unwrap_or(Filter::Point),
            lod_bias: self.lod_bias,
            lod_range: self.lod_range.unwrap_or([0.0, (levels - 1) as f32]),
            srgb,
            seamless: self.seamless,
            gather_flag: self.gather_flag,
            anisotropy: self.anisotropy,
            api: self.api,
        }
    }
}

impl Descriptor {
    /// One plain 3D array.
    #[doc(hidden)]
    pub fn of_volume(size: Size, setup: Setup) -> Self {
        Self {
            kind: TextureKind::ThreeD,
            storage: TextureStorage::Array,
            size,
            levels: 1,
            packing: None,
            setup,
            pitch: None,
            mip_filter: Filter::Point,
            lod_bias: 0.0,
            lod_range: [0.0; 2],
            srgb: false,
            seamless: false,
            gather_flag: false,
            anisotropy: 0,
            api: Api::Runtime,
        }
    }

    /// Whether its [`Setup`] says all that there is to say, and is one that the runtime accepts.
    #[doc(hidden)]
    pub fn is_plain_volume(&self) -> bool {
        (self.kind, self.storage, self.packing) == (TextureKind::ThreeD, TextureStorage::Array, None)
            && self.srgb_channels() == 0
            && self.anisotropy <= 1
            && self.setup.check().is_ok()
    }

    /// Whether both can sample the same upload.
    #[doc(hidden)]
    pub fn shares_memory_with(&self, other: &Self) -> bool {
        let memory = |it: &Self| {
            let texel = (it.packing, it.setup.format, it.setup.channels);
            (it.kind, it.storage, it.size, it.levels, it.pitch, it.gather_flag, texel)
        };
        memory(self) == memory(other)
    }

    /// The size of one level.
    pub fn level_size(&self, level: usize) -> Size {
        self.kind.level_size(self.size, level)
    }

    /// The number of layers, or of cubes. It is 1 for a kind that has none.
    pub fn layers(&self) -> usize {
        match self.kind {
            TextureKind::ThreeD => 1,
            kind => self.size.z / if kind.is_cube() { 6 } else { 1 },
        }
    }

    /// Whether coordinates run from 0 to 1. On a cube's face and with more than one level they do, whatever the flag.
    pub fn is_normalized(&self) -> bool {
        self.storage != TextureStorage::Linear
            && (self.setup.sampler.normalized || self.levels > 1 || self.kind.is_cube())
    }

    /// How many of the first channels are decoded from sRGB: one of one, one of two, or three of four.
    pub fn srgb_channels(&self) -> usize {
        let applies = self.setup.format == DataType::U8 && self.setup.sampler.read == ReadMode::NormalizedFloat;
        if self.srgb && applies { (self.setup.channels - 1).max(1) } else { 0 }
    }

    /// Whether two levels can be blended. Other storage ignores the mipmap filter.
    #[doc(hidden)]
    pub fn blends_levels(&self) -> bool {
        self.storage == TextureStorage::Mipmapped && self.mip_filter == Filter::Linear
    }
}
