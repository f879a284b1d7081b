//! What shape a texture has, what memory it lies in, and whose rules accept it.

use crate::named::named_enum;
use crate::volume::Size;

named_enum! {
    /// A texture's shape. In its texels, z counts the layers, or 6 x layer + face.
    #[derive(Default)]
    #[non_exhaustive]
    TextureKind, "a kind of texture" {
        /// A row, for `tex1D`, or in linear memory for `tex1Dfetch`.
        OneD = "1d",
        /// An image, for `tex2D`.
        TwoD = "2d",
        /// A volume, for `tex3D`.
        #[default]
        ThreeD = "3d",
        /// Rows that are never blended with each other.
        OneDLayered = "1d-layered",
        /// Images that are never blended with each other.
        TwoDLayered = "2d-layered",
        /// Six square faces, in the order +x, -x, +y, -y, +z, -z.
        Cube = "cube",
        /// Several cubes.
        CubeLayered = "cube-layered",
    }
}

impl TextureKind {
    /// How many coordinates a fetch takes. A cube's three are a direction.
    pub fn coordinates(self) -> usize {
        match self {
            Self::OneD | Self::OneDLayered => 1,
            Self::TwoD | Self::TwoDLayered => 2,
            Self::ThreeD | Self::Cube | Self::CubeLayered => 3,
        }
    }

    /// Whether a fetch names a layer.
    pub fn is_layered(self) -> bool {
        matches!(self, Self::OneDLayered | Self::TwoDLayered | Self::CubeLayered)
    }

    /// Whether it has faces.
    pub fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::CubeLayered)
    }

    /// The size of a mipmap level. Layers and faces do not shrink.
    pub fn level_size(self, size: Size, level: usize) -> Size {
        let shrunk = |length: usize| (length >> level.min(63)).max(1);
        Size::new(shrunk(size.x), shrunk(size.y), if self == Self::ThreeD { shrunk(size.z) } else { size.z })
    }

    /// The number of levels down to a single texel.
    pub fn full_chain(self, size: Size) -> usize {
        let longest = size.x.max(size.y).max(if self == Self::ThreeD { size.z } else { 1 });
        longest.max(1).ilog2() as usize + 1
    }
}

named_enum! {
    /// CUDA's `cudaResourceType`.
    #[non_exhaustive]
    TextureStorage, "a kind of storage" {
        /// A `cudaArray`.
        Array = "array",
        /// A `cudaMipmappedArray`.
        Mipmapped = "mipmapped",
        /// Rows in ordinary memory, as from `cudaMallocPitch`.
        Pitched = "pitched",
        /// Ordinary memory, which only `tex1Dfetch` reads.
        Linear = "linear",
    }
}

impl TextureStorage {
    /// Ordinary memory holds one kind, and arrays hold any.
    #[doc(hidden)]
    pub fn only_kind(self) -> Option<TextureKind> {
        match self {
            Self::Linear => Some(TextureKind::OneD),
            Self::Pitched => Some(TextureKind::TwoD),
            Self::Array | Self::Mipmapped => None,
        }
    }
}

named_enum! {
    /// Whose rules accept a set-up.
    #[derive(Default)]
    Api, "an API" {
        /// `cudaCreateTextureObject`.
        #[default]
        Runtime = "runtime",
        /// `cuTexObjectCreate`, which also blends integers, and overlooks a read mode that does not apply.
        Driver = "driver",
    }
}
