//! What version 2 of a dump says beyond its sampler.

use super::dump_keys::{Keys, hexadecimal};
use crate::cpu::srgb;
use crate::error::Result;
use crate::texture::{AddressMode, Api, DescriptorOptions, ReadMode, TextureKind, TextureOptions, TextureStorage};

/// `CU_TRSF_SRGB` and `CU_TRSF_SEAMLESS_CUBEMAP`.
pub(super) const SRGB: u32 = 0x10;
const SEAMLESS: u32 = 0x40;

pub(super) fn read(keys: &Keys, texture: TextureOptions, blends_integers: bool) -> Result<DescriptorOptions> {
    let (kind, storage): (TextureKind, TextureStorage) = (keys.one("kind")?, keys.one("storage")?);
    let ([flags], pitch) = (keys.list("flags", hexadecimal)?, keys.one("pitch")?);
    let [bias, least, largest] = keys.list("lod_bits", hexadecimal)?.map(f32::from_bits);
    let mut options = DescriptorOptions::from(texture);
    (options.kind, options.storage) = (Some(kind), Some(storage));
    options.pitch = (storage == TextureStorage::Pitched).then_some(pitch);
    (options.mip_filter, options.lod_bias, options.lod_range) =
        (Some(keys.one("mip_filter")?), bias, Some([least, largest]));
    (options.srgb, options.seamless) = (Some(flags & SRGB != 0), flags & SEAMLESS != 0);
    (options.gather_flag, options.anisotropy) = (keys.one("gather")?, keys.one("anisotropy")?);
    if kind != TextureKind::ThreeD {
        // No fetch heeds it, and read as a volume the texture must not blend in a border.
        options.texture.address.z = AddressMode::Clamp;
    }
    if blends_integers {
        (options.api, options.texture.read) = (Api::Driver, Some(ReadMode::Element));
    }
    let format: String = keys.one("format")?;
    let is_decoded = ["bc1", "bc2", "bc3", "bc7"].contains(&&*format)
        || format == "u8" && texture.read == Some(ReadMode::NormalizedFloat);
    if flags & SRGB != 0 && is_decoded {
        let decoded = if keys.one::<usize>("channels")? > 2 { 3 } else { 1 };
        options.texture.border[..decoded].iter_mut().for_each(|colour| *colour = colour_of_fetched(*colour));
    }
    Ok(options)
}

/// The header measures the border by a fetch, and sRGB's table is so far off the formula that the fetched value can
/// round to another code. This is the colour that gives the same code again.
fn colour_of_fetched(fetched: f64) -> f64 {
    let gap = |code: &u8| {
        let (value, lost) = srgb::decode(*code);
        (f64::from(value >> lost << lost) / 16384.0 - fetched).abs()
    };
    let code = (0..=255).min_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or(0);
    let linear = match f64::from(code) / 255.0 {
        encoded @ ..=0.04045 => encoded / 12.92,
        encoded => ((encoded + 0.055) / 1.055).powf(2.4),
    };
    f64::from(linear as f32)
}
