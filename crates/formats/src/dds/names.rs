//! Direct3D's formats under the names that `TexelFormat` reads.

use ddsfile::{DxgiFormat, Header10};

/// It is newer than `ddsfile`.
pub(super) const DXGI_A4B4G4R4: u32 = 191;

pub(super) fn vulkan_name(format: DxgiFormat) -> String {
    let name = format!("{format:?}").to_uppercase();
    match format {
        DxgiFormat::R11G11B10_Float => "B10G11R11_UFLOAT_PACK32".into(),
        DxgiFormat::R9G9B9E5_SharedExp => "E5B9G9R9_UFLOAT_PACK32".into(),
        _ => name.replace("UNORM_SRGB", "SRGB").replace("_FLOAT", "_SFLOAT").replace("SF16", "SFLOAT"),
    }
}

/// The first format of that name.
pub(super) fn dxgi_format(name: &str) -> Option<DxgiFormat> {
    // Reading a header is the crate's only way from a number to a format.
    let numbered = |number: u32| Header10::read([number, 0, 0, 0, 0].map(u32::to_le_bytes).as_flattened()).ok();
    (0..DXGI_A4B4G4R4).filter_map(numbered).map(|it| it.dxgi_format).find(|&format| vulkan_name(format) == name)
}

pub(super) fn four_cc_name(code: u32) -> Option<&'static str> {
    Some(match (&code.to_le_bytes(), code) {
        (b"DXT1", _) => "BC1",
        (b"DXT2" | b"DXT3", _) => "BC2",
        (b"DXT4" | b"DXT5", _) => "BC3",
        (b"ATI1" | b"BC4U", _) => "BC4",
        (b"BC4S", _) => "BC4_SNORM",
        (b"ATI2" | b"BC5U", _) => "BC5",
        (b"BC5S", _) => "BC5_SNORM",
        // Direct3D 9's own numbers.
        (_, 36) => "R16G16B16A16_UNORM",
        (_, 110) => "R16G16B16A16_SNORM",
        (_, 111) => "R16_SFLOAT",
        (_, 112) => "R16G16_SFLOAT",
        (_, 113) => "R16G16B16A16_SFLOAT",
        (_, 114) => "R32_SFLOAT",
        (_, 115) => "R32G32_SFLOAT",
        (_, 116) => "R32G32B32A32_SFLOAT",
        _ => return None,
    })
}
