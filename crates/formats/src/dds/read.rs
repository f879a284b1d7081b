//! Opens a DDS file.

use ddsfile::{Caps2, D3D10ResourceDimension as Dimension, FourCC, Header, Header10, HeaderFlags, MiscFlag};

use super::names::{DXGI_A4B4G4R4, four_cc_name, vulkan_name};
use crate::bytes::require_length;
use crate::common::texel::{BitField, Placement, TexelFormat};
use crate::common::texture_file::TextureFile;
use crate::error::{Error, Result};
use crate::texture::TextureKind;
use crate::volume::Size;
use crate::{Hints, Input, Opened};

/// With the signature, and without the DX10 extension.
const HEADER_BYTES: usize = 128;
const EXTENSION_BYTES: usize = 20;
/// Where the pixel format's eight words start: its size, flags, code, bit count and four masks.
const FORMAT_START: usize = 76;

const HAS_ALPHA: u32 = 0x3;
const IS_LUMINANCE: u32 = 0x2_0000;
const IS_SIGNED: u32 = 0x8_0000;
/// Palettes, YUV, and bump maps with a mix of signed and unsigned channels.
const IS_EXOTIC: u32 = 0x4_1A38;

fn word(bytes: &[u8], index: usize) -> u32 {
    u32::from_le_bytes(bytes.as_chunks().0[index])
}

fn unsupported(what: String) -> Error {
    Error::unsupported(what, "Convert it with `texconv -f R8G8B8A8_UNORM`")
}

/// `ddsfile` drops the masks of any format but RGB, so these come from the pixel format's own words.
fn masked_format(words: &[u8]) -> Option<TexelFormat> {
    let [flags, bits, red, green, blue, alpha] = [1, 3, 4, 5, 6, 7].map(|index| word(words, index));
    let alpha = if flags & (HAS_ALPHA | IS_SIGNED) != 0 { alpha } else { 0 };
    let masks = match flags & IS_LUMINANCE {
        0 => vec![red, green, blue, alpha],
        // Pillow writes masks that lie outside the texel.
        _ if bits == 8 && red > 0xFF => vec![0xFF],
        _ if bits == 16 && alpha > 0xFFFF => vec![0xFF, 0xFF00],
        _ => vec![red, alpha],
    };
    let field = |mask: u32| {
        let shift = mask.trailing_zeros();
        ((mask >> shift).trailing_ones() == mask.count_ones()).then_some(BitField { shift, bits: mask.count_ones() })
    };
    let fields = masks.into_iter().filter(|&mask| mask != 0).map(field).collect::<Option<_>>()?;
    TexelFormat::from_fields(fields, bits, if flags & IS_SIGNED != 0 { 'i' } else { 'u' }, true)
        .filter(|_| flags & IS_EXOTIC == 0)
}

/// Many writers leave out the flag for the level count, or the pixel format's size, and Direct3D reads their files.
fn header(head: &[u8]) -> Result<Header> {
    require_length(HEADER_BYTES as u64, head.len() as u64)?;
    let mut bytes = head[..HEADER_BYTES].to_vec();
    let mut flags = HeaderFlags::from_bits_truncate(word(head, 2)) | HeaderFlags::MIPMAPCOUNT;
    let has_depth = flags.contains(HeaderFlags::DEPTH);
    flags |= HeaderFlags::DEPTH;
    bytes[8..12].copy_from_slice(&flags.bits().to_le_bytes());
    bytes[FORMAT_START..][..4].copy_from_slice(&32u32.to_le_bytes());
    let mut header = Header::read(&bytes[4..]).map_err(Error::damaged)?;
    header.caps2.set(Caps2::VOLUME, has_depth || header.caps2.contains(Caps2::VOLUME));
    Ok(header)
}

/// Also gives the format's name.
fn extension(head: &[u8]) -> Result<(Header10, String)> {
    require_length((HEADER_BYTES + EXTENSION_BYTES) as u64, head.len() as u64)?;
    let mut bytes = head[HEADER_BYTES..][..EXTENSION_BYTES].to_vec();
    let number = word(&bytes, 0);
    // The alpha mode changes no value, and old writers leave anything there.
    bytes[16..].fill(0);
    if number == DXGI_A4B4G4R4 {
        bytes[..4].fill(0);
    }
    let extension = Header10::read(&bytes[..]).map_err(|_| unsupported(format!("DXGI format {number}")))?;
    let name = if number == DXGI_A4B4G4R4 { "A4B4G4R4_UNORM".into() } else { vulkan_name(extension.dxgi_format) };
    Ok((extension, name))
}

/// The kind, and the length of z.
fn shape(header: &Header, extension: Option<&Header10>) -> Result<(TextureKind, usize)> {
    let depth = header.depth.unwrap_or(1).max(1) as usize;
    let Some(extension) = extension else {
        let faces = (header.caps2 & Caps2::CUBEMAP_ALLFACES).difference(Caps2::CUBEMAP).bits().count_ones() as usize;
        return Ok(match header.caps2 {
            caps if caps.contains(Caps2::CUBEMAP) && faces == 6 => (TextureKind::Cube, 6),
            caps if caps.contains(Caps2::CUBEMAP) => (TextureKind::TwoDLayered, faces),
            caps if caps.contains(Caps2::VOLUME) => (TextureKind::ThreeD, depth),
            _ => (TextureKind::TwoD, 1),
        });
    };
    let layers = extension.array_size.max(1) as usize;
    let by_layers = |one, several| if layers > 1 { several } else { one };
    Ok(match extension.resource_dimension {
        _ if extension.misc_flag.contains(MiscFlag::TEXTURECUBE) => {
            (by_layers(TextureKind::Cube, TextureKind::CubeLayered), 6 * layers)
        }
        Dimension::Texture3D if layers > 1 => {
            let fix = "Save each volume in a file of its own";
            return Err(Error::unsupported("an array of volume textures in a DDS", fix));
        }
        Dimension::Texture3D => (TextureKind::ThreeD, depth),
        Dimension::Texture1D if header.height <= 1 => (by_layers(TextureKind::OneD, TextureKind::OneDLayered), layers),
        _ => (by_layers(TextureKind::TwoD, TextureKind::TwoDLayered), layers),
    })
}

pub(super) fn open(input: &Input, _: &Hints) -> Result<Opened> {
    let header = header(&input.head)?;
    let code = header.spf.fourcc.as_ref().map(|code| code.0);
    let extension = (code == Some(FourCC::DX10)).then(|| extension(&input.head)).transpose()?;
    let (format, what) = match (&extension, code) {
        (Some((_, name)), _) => (TexelFormat::from_name(name), format!("the DXGI format {name}")),
        (None, Some(code)) => {
            let shown = if code < 256 { code.to_string() } else { code.to_le_bytes().escape_ascii().to_string() };
            (four_cc_name(code).and_then(TexelFormat::from_name), format!("the DDS format {shown}"))
        }
        _ => {
            (masked_format(&input.head[FORMAT_START..]), "a DDS with a palette, YUV or irregular channel masks".into())
        }
    };
    let format = format.ok_or_else(|| unsupported(what))?;
    let (kind, depth) = shape(&header, extension.as_ref().map(|(extension, _)| extension))?;
    let size = Size::new(header.width as usize, header.height.max(1) as usize, depth);
    format.header(size, 1).check_read()?;
    let levels = header.mip_map_count.unwrap_or(1).clamp(1, 32) as usize;
    let (bytes, start) = (input.bytes()?, (HEADER_BYTES + extension.as_ref().map_or(0, |_| EXTENSION_BYTES)) as u64);

    // A volume's levels follow each other whole. Otherwise each layer or face has all its levels before the next begins.
    let (is_volume, mut placements, mut offset) = (kind == TextureKind::ThreeD, Vec::new(), start);
    for size in (0..levels).map(|level| kind.level_size(size, level)) {
        let (row_step, slice_step) = (format.row_bytes(size.x), format.slice_bytes(size.x, size.y));
        placements.push(Placement { offset, row_step, slice_step });
        offset = offset.saturating_add(slice_step.saturating_mul(if is_volume { size.z as u64 } else { 1 }));
    }
    placements.iter_mut().filter(|_| !is_volume).for_each(|placement| placement.slice_step = offset - start);
    // Rows are meant to be packed, but some old writers pad them. The pitch is often wrong, so the length must agree.
    if let (Some(pitch), [only]) = (header.pitch.map(u64::from), &mut placements[..])
        && pitch > only.row_step
        && bytes.length()? == (pitch * size.y as u64).saturating_mul(depth as u64).saturating_add(start)
        && only.slice_step == only.row_step.saturating_mul(size.y as u64)
    {
        (only.row_step, only.slice_step) = (pitch, pitch * size.y as u64);
    }
    let is_srgb = extension.is_some_and(|(_, name)| name.ends_with("_SRGB"));
    let locate = Box::new(move |level: usize| Ok((bytes.clone(), placements[level])));
    Opened::of_texture(TextureFile { kind, size, frames: 1, levels, is_srgb, format, locate })
}
