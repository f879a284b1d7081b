//! CUDA's numbers for an array and a sampler, as the model's types.

use texelscope_core::texture::{
    AddressMode, Api, DescriptorOptions, Filter, Packing, ReadMode, TextureKind, TextureStorage,
};
use texelscope_core::volume::{DataType, Header, PerAxis, Size};

use crate::model::{Form, Memory, Sampling, Shape, Variant};

pub(crate) const LAYERED: u32 = 1;
pub(crate) const CUBEMAP: u32 = 4;
const GATHER: u32 = 8;

pub(crate) const READ_AS_INTEGER: u32 = 1;
pub(crate) const NORMALIZED: u32 = 2;
pub(crate) const SRGB: u32 = 0x10;
pub(crate) const SEAMLESS: u32 = 0x40;

impl Shape {
    fn is_srgb(&self) -> bool {
        matches!(self.format, 0x92 | 0x94 | 0x96 | 0x9e)
    }

    pub fn packing(&self) -> Option<Packing> {
        let format = self.format - u32::from(self.is_srgb());
        Packing::ALL.iter().copied().find(|packing| packing.array_format().0 == format)
    }

    /// The type and the channels of a texel, unpacked. `None` for a format that the model lacks, such as YUV.
    pub fn texel(&self) -> Option<(DataType, usize)> {
        use DataType::*;
        let dtype = match self.format {
            0x01 | 0xc0..=0xc2 => U8,
            0x02 | 0xc3..=0xc5 => U16,
            0x03 => U32,
            0x08 | 0xc6..=0xc8 => I8,
            0x09 | 0xc9..=0xcb => I16,
            0x0a => I32,
            0x10 => F16,
            0x20 => F32,
            _ => return self.packing().map(Packing::unpacked),
        };
        (1..=4).contains(&self.channels).then_some((dtype, self.channels as usize))
    }

    /// The bytes that a texel takes in memory. `None` for blocks too.
    pub fn texel_bytes(&self) -> Option<u64> {
        match self.packing() {
            Some(packing) => (packing == Packing::Rgb10a2).then_some(4),
            None => self.texel().map(|(dtype, channels)| (dtype.bytes() * channels) as u64),
        }
    }

    pub fn kind(&self) -> TextureKind {
        match (self.flags & CUBEMAP != 0, self.flags & LAYERED != 0, self.extent) {
            (true, true, _) => TextureKind::CubeLayered,
            (true, false, _) => TextureKind::Cube,
            (_, true, [_, 0, _]) => TextureKind::OneDLayered,
            (_, true, _) => TextureKind::TwoDLayered,
            (_, _, [_, 0, 0]) => TextureKind::OneD,
            (_, _, [_, _, 0]) => TextureKind::TwoD,
            _ => TextureKind::ThreeD,
        }
    }

    /// An axis that it lacks has one texel. No real axis comes near the limit, which keeps products in range.
    pub fn size(&self) -> Size {
        self.extent.map(|length| length.clamp(1, u32::MAX.into()) as usize).into()
    }

    /// One level of a mipmapped array, as an array of its own.
    pub fn level(&self, level: u32) -> Self {
        let size = self.kind().level_size(self.size(), level as usize).to_array();
        let extent = std::array::from_fn(|axis| if self.extent[axis] == 0 { 0 } else { size[axis] as u64 });
        Self { extent, levels: 0, ..*self }
    }

    /// Each level as it lies in a content. `None` if the format is unknown or the size is absurd.
    pub fn stored_levels(&self) -> Option<Vec<Header>> {
        let (dtype, channels) = self.texel()?;
        let texels = self.size().to_array().into_iter().try_fold(1usize, usize::checked_mul)?;
        let stored = |level| match (self.packing(), self.level(level).size()) {
            (Some(packing), size) => packing.stored_header(size),
            (None, size) => Header { channels, ..Header::new(size, dtype) },
        };
        (texels <= 1 << 40 && self.levels <= 32).then(|| (0..self.levels.max(1)).map(stored).collect())
    }

    pub fn content_bytes(&self) -> Option<usize> {
        Some(self.stored_levels()?.iter().map(Header::frame_bytes).sum())
    }
}

impl Memory {
    pub fn storage(&self, shape: &Shape) -> TextureStorage {
        match self {
            Self::Array { .. } if shape.levels > 0 => TextureStorage::Mipmapped,
            Self::Array { .. } => TextureStorage::Array,
            Self::Linear { .. } => TextureStorage::Linear,
            Self::Pitched { .. } => TextureStorage::Pitched,
        }
    }

    pub fn array(&self) -> Option<usize> {
        if let Self::Array { array, .. } = self { *array } else { None }
    }
}

impl Sampling {
    /// The options that give this sampler on that memory.
    pub fn options(&self, shape: &Shape, memory: &Memory, api: Api) -> DescriptorOptions {
        let filter = |code| if code == 0 { Filter::Point } else { Filter::Linear };
        let modes = [AddressMode::Wrap, AddressMode::Clamp, AddressMode::Mirror, AddressMode::Border];
        let (mut options, [bias, least, largest]) = (DescriptorOptions::default(), self.lod.map(f32::from_bits));
        let texture = &mut options.texture;
        if let Some((dtype, channels)) = shape.texel().filter(|_| shape.packing().is_none()) {
            let is_scaled = self.flags & READ_AS_INTEGER == 0 || (0xc0..=0xcb).contains(&shape.format);
            let can_scale = !dtype.is_float() && dtype.bytes() <= 2;
            texture.read = Some(if is_scaled && can_scale { ReadMode::NormalizedFloat } else { ReadMode::Element });
            (texture.format, texture.channels) = (Some(dtype), Some(channels));
        }
        (texture.normalized, texture.filter) = (self.flags & NORMALIZED != 0, filter(self.filter));
        texture.address = PerAxis::from(self.address.map(|code| modes[code as usize % 4]));
        texture.border = self.border.map(|bits| f32::from_bits(bits).into());
        (options.kind, options.storage, options.api) = (Some(shape.kind()), Some(memory.storage(shape)), api);
        options.pitch = if let Memory::Pitched { pitch, .. } = memory { Some(*pitch as usize) } else { None };
        (options.mip_filter, options.lod_bias) = (Some(filter(self.mip_filter)), bias);
        (options.lod_range, options.anisotropy) = (Some([least, largest]), self.anisotropy);
        (options.srgb, options.seamless) =
            (Some(self.flags & SRGB != 0 || shape.is_srgb()), self.flags & SEAMLESS != 0);
        options.gather_flag = shape.flags & GATHER != 0;
        options
    }

    /// Whether a normalized-float read was asked for, whether or not the format has one.
    pub fn asks_for_floats(&self) -> bool {
        self.flags & READ_AS_INTEGER == 0
    }
}

impl Form {
    /// The kind of texture that it is meant for.
    pub fn kind(&self) -> Option<TextureKind> {
        Some(match &*self.geometry {
            "1d" => TextureKind::OneD,
            "2d" => TextureKind::TwoD,
            "3d" => TextureKind::ThreeD,
            "a1d" => TextureKind::OneDLayered,
            "a2d" => TextureKind::TwoDLayered,
            "cube" => TextureKind::Cube,
            "acube" => TextureKind::CubeLayered,
            _ => return None,
        })
    }

    /// Whether it is `tex1Dfetch`.
    pub fn is_indexed(&self) -> bool {
        self.has_integer_coordinates && self.geometry == "1d"
    }

    /// The CUDA function, such as "tex2DLayeredLod".
    pub fn call(&self) -> String {
        let kind = self.kind().unwrap_or_default();
        let shape = if kind.is_cube() { "Cubemap".into() } else { format!("{}D", kind.coordinates()) };
        let ending = match self.variant {
            _ if self.is_indexed() => "fetch",
            Variant::Plain => "",
            Variant::Lod => "Lod",
            Variant::Grad => "Grad",
            Variant::Gather(_) => "gather",
        };
        format!("tex{shape}{}{ending}", if kind.is_layered() { "Layered" } else { "" })
    }
}
