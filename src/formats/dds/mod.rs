//! DirectDraw Surface textures: volumes, 2D images, and arrays, whose layers are slices.

use std::io::Write;

use super::bytes::require_length;
use super::common::losses;
use super::common::texel::{BitField, Placement, TexelFormat, TextureSource};
use super::output::write_values;
use super::{Endian, Hints, Input, Opened, Output, Reader, Storage, Writer};
use crate::volume::{DataType, Header, Size, Source, for_each_slab};
use crate::{Error, Result};

pub(super) const READER: Reader =
    Reader { name: "dds", recognises: |input| input.head.starts_with(b"DDS |\0\0\0"), open };

pub(super) const WRITER: Writer = Writer {
    title: "DDS",
    extensions: &["dds"],
    is_compressed: false,
    storage: |header| {
        Storage::plain(match header.dtype {
            DataType::F64 => DataType::F32,
            DataType::U64 => DataType::U32,
            DataType::I64 => DataType::I32,
            dtype => dtype,
        })
    },
    losses,
    keeps: &[],
    write,
};

/// The places of the header's 32-bit words.
mod word {
    pub const FLAGS: usize = 2;
    pub const HEIGHT: usize = 3;
    pub const WIDTH: usize = 4;
    pub const PITCH: usize = 5;
    pub const DEPTH: usize = 6;
    pub const LEVELS: usize = 7;
    pub const FORMAT_SIZE: usize = 19;
    pub const FORMAT_FLAGS: usize = 20;
    pub const FOUR_CC: usize = 21;
    pub const BITS: usize = 22;
    pub const MASKS: usize = 23;
    pub const CAPS: usize = 27;
    pub const CAPS2: usize = 28;
    /// The first word of the DX10 extension, and so the length of a header without it.
    pub const DXGI_FORMAT: usize = 32;
    pub const DIMENSION: usize = 33;
    pub const MISC: usize = 34;
    pub const LAYERS: usize = 35;
    pub const COUNT: usize = 37;
}

type Words = [u32; word::COUNT];

const HAS_PITCH: u32 = 0x8;
const HAS_DEPTH: u32 = 0x80_0000;
const HAS_ALPHA: u32 = 0x3;
const HAS_FOUR_CC: u32 = 0x4;
const IS_RGB: u32 = 0x40;
const IS_LUMINANCE: u32 = 0x2_0000;
const IS_SIGNED: u32 = 0x8_0000;
/// Palettes, YUV, and bump maps with a mix of signed and unsigned channels.
const IS_EXOTIC: u32 = 0x4_1A38;
const IS_CUBE: u32 = 0x200;
const CUBE_FACES: u32 = 0xFC00;
const IS_VOLUME: u32 = 0x20_0000;
const DX10: u32 = u32::from_le_bytes(*b"DX10");
const TEXTURE_2D: u32 = 3;
const TEXTURE_3D: u32 = 4;
const TEXTURE_CUBE: u32 = 0x4;

/// Runs of DXGI formats: the first one's number, their channels, and the kind of each.
const DXGI_FORMATS: &[(u32, &str, &str)] = &[
    (1, "R32G32B32A32", "TYPELESS SFLOAT UINT SINT"),
    (5, "R32G32B32", "TYPELESS SFLOAT UINT SINT"),
    (9, "R16G16B16A16", "TYPELESS SFLOAT UNORM UINT SNORM SINT"),
    (15, "R32G32", "TYPELESS SFLOAT UINT SINT"),
    (23, "R10G10B10A2", "TYPELESS UNORM UINT"),
    (26, "B10G11R11", "UFLOAT_PACK32"),
    (27, "R8G8B8A8", "TYPELESS UNORM SRGB UINT SNORM SINT"),
    (33, "R16G16", "TYPELESS SFLOAT UNORM UINT SNORM SINT"),
    (39, "R32", "TYPELESS"),
    (40, "D32", "SFLOAT"),
    (41, "R32", "SFLOAT UINT SINT"),
    (48, "R8G8", "TYPELESS UNORM UINT SNORM SINT"),
    (53, "R16", "TYPELESS SFLOAT"),
    (55, "D16", "UNORM"),
    (56, "R16", "UNORM UINT SNORM SINT"),
    (60, "R8", "TYPELESS UNORM UINT SNORM SINT"),
    (65, "A8", "UNORM"),
    (67, "E5B9G9R9", "UFLOAT_PACK32"),
    (70, "BC1", "TYPELESS UNORM SRGB"),
    (73, "BC2", "TYPELESS UNORM SRGB"),
    (76, "BC3", "TYPELESS UNORM SRGB"),
    (79, "BC4", "TYPELESS UNORM SNORM"),
    (82, "BC5", "TYPELESS UNORM SNORM"),
    (85, "B5G6R5", "UNORM"),
    (86, "B5G5R5A1", "UNORM"),
    (87, "B8G8R8A8", "UNORM"),
    (88, "B8G8R8X8", "UNORM"),
    (90, "B8G8R8A8", "TYPELESS SRGB"),
    (92, "B8G8R8X8", "TYPELESS SRGB"),
    (94, "BC6H", "TYPELESS UFLOAT SFLOAT"),
    (97, "BC7", "TYPELESS UNORM SRGB"),
    (115, "B4G4R4A4", "UNORM"),
    (191, "A4B4G4R4", "UNORM"),
];

fn dxgi_formats() -> impl Iterator<Item = (u32, String)> {
    let run = |&(first, layout, kinds): &(u32, &'static str, &'static str)| {
        (first..).zip(kinds.split(' ').map(move |kind| format!("{layout}_{kind}")))
    };
    DXGI_FORMATS.iter().flat_map(run)
}

fn four_cc_format(code: u32) -> Option<&'static str> {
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

fn masked_format(words: &Words) -> Option<TexelFormat> {
    let (flags, bits) = (words[word::FORMAT_FLAGS], words[word::BITS]);
    let [red, green, blue, alpha] = [0, 1, 2, 3].map(|channel: usize| words[word::MASKS + channel]);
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

fn is_dx10(words: &Words) -> bool {
    words[word::FORMAT_FLAGS] & HAS_FOUR_CC != 0 && words[word::FOUR_CC] == DX10
}

fn texel_format(words: &Words) -> Result<TexelFormat> {
    let (code, dxgi) = (words[word::FOUR_CC], words[word::DXGI_FORMAT]);
    let (format, what) = if is_dx10(words) {
        let name = dxgi_formats().find(|(number, _)| *number == dxgi);
        (name.and_then(|(_, name)| TexelFormat::from_name(&name)), format!("DXGI format {dxgi}"))
    } else if words[word::FORMAT_FLAGS] & HAS_FOUR_CC != 0 {
        let shown = if code < 256 { code.to_string() } else { code.to_le_bytes().escape_ascii().to_string() };
        (four_cc_format(code).and_then(TexelFormat::from_name), format!("the DDS format {shown}"))
    } else {
        (masked_format(words), "a DDS with a palette, YUV or irregular channel masks".into())
    };
    format.ok_or_else(|| Error::unsupported(what, "Convert it with `texconv -f R8G8B8A8_UNORM`"))
}

fn open(input: &Input, _: &Hints) -> Result<Opened> {
    let mut words: Words = [0; word::COUNT];
    words.iter_mut().zip(input.head.as_chunks::<4>().0).for_each(|(word, bytes)| *word = u32::from_le_bytes(*bytes));
    let offset = 4 * if is_dx10(&words) { word::COUNT } else { word::DXGI_FORMAT } as u64;
    require_length(offset, input.head.len() as u64)?;
    let format = texel_format(&words)?;
    let count = |at: usize| words[at].max(1) as usize;
    let (width, height, caps) = (words[word::WIDTH] as usize, count(word::HEIGHT), words[word::CAPS2]);
    let (is_volume, layers, faces) = match is_dx10(&words) {
        true if words[word::MISC] & TEXTURE_CUBE != 0 => (false, count(word::LAYERS), 6),
        true => (words[word::DIMENSION] == TEXTURE_3D, count(word::LAYERS), 1),
        false if caps & IS_CUBE != 0 => (false, 1, (caps & CUBE_FACES).count_ones() as usize),
        false => (caps & IS_VOLUME != 0 || words[word::FLAGS] & HAS_DEPTH != 0, 1, 1),
    };
    let levels = words[word::LEVELS].clamp(1, 32);
    let bytes = input.bytes()?;
    let mut placement =
        Placement { offset, row_step: format.row_bytes(width), slice_step: format.slice_bytes(width, height) };
    let depth = if is_volume { count(word::DEPTH) } else { layers * faces };
    if is_volume && layers > 1 {
        return Err(Error::unsupported(
            "an array of volume textures in a DDS",
            "Save each volume in a file of its own",
        ));
    } else if !is_volume {
        // Each layer has all its mip levels before the next begins.
        let level_bytes = |level: u32| format.slice_bytes((width >> level).max(1), (height >> level).max(1));
        placement.slice_step = (0..levels).map(level_bytes).fold(0, u64::saturating_add);
    }
    // Rows are meant to be packed, but some old writers pad them. The pitch is often wrong, so the length must agree.
    let pitch = u64::from(words[word::PITCH]);
    let padded = (pitch * height as u64).saturating_mul(depth as u64).saturating_add(offset);
    if words[word::FLAGS] & HAS_PITCH != 0
        && levels == 1
        && pitch > placement.row_step
        && bytes.length()? == padded
        && placement.slice_step == placement.row_step.saturating_mul(height as u64)
    {
        (placement.row_step, placement.slice_step) = (pitch, pitch * height as u64);
    }
    let notes = format.notes(levels, faces);
    let source = TextureSource::new(format.header(Size::new(width, height, depth), 1), format, bytes, placement)?;
    Ok(Opened { notes, ..Opened::new(source) })
}

/// Direct3D has three channels only of 32 bits, and, in the old header, of unsigned bytes.
fn needs_fourth_channel(header: &Header) -> bool {
    header.channels == 3 && header.dtype.bytes() < 4 && header.dtype != DataType::U8
}

fn losses(header: &Header) -> Result<Vec<String>> {
    if header.frames > 1 {
        let cause = format!("DDS holds one volume, not {} frames", header.frames);
        return Err(Error::invalid(cause, "Choose one with --frame, or write KTX2"));
    }
    let mut losses = losses::of_picture(header, "DDS")?;
    losses.extend(
        needs_fourth_channel(header)
            .then(|| format!("three channels of {}; a fourth, of zeros, is added", header.dtype)),
    );
    Ok(losses)
}

fn write(source: &dyn Source, output: &Output) -> Result<()> {
    /// The capabilities, height, width and pixel format are valid.
    const REQUIRED_FLAGS: u32 = 0x1007;
    const IS_TEXTURE: u32 = 0x1000;
    const IS_COMPLEX: u32 = 0x8;
    let header = source.header();
    let (Size { x, y, z }, dtype) = (header.size, header.dtype);
    let channels = header.channels + usize::from(needs_fourth_channel(header));
    let mut words: Words = [0; word::COUNT];
    words[..2].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124]);
    words[word::FLAGS] = REQUIRED_FLAGS | HAS_PITCH;
    (words[word::WIDTH], words[word::HEIGHT], words[word::LEVELS]) = (x as u32, y as u32, 1);
    words[word::PITCH] = (x * channels * dtype.bytes()).try_into().unwrap_or(0);
    (words[word::FORMAT_SIZE], words[word::CAPS]) = (32, IS_TEXTURE);
    (words[word::DIMENSION], words[word::LAYERS]) = (TEXTURE_2D, 1);
    if z > 1 {
        words[word::FLAGS] |= HAS_DEPTH;
        words[word::CAPS] |= IS_COMPLEX;
        (words[word::DEPTH], words[word::CAPS2], words[word::DIMENSION]) = (z as u32, IS_VOLUME, TEXTURE_3D);
    }
    let name = TexelFormat::name_for(dtype, channels);
    let dxgi = dxgi_formats().find(|(_, own)| *own == name);
    let length = if let Some((number, _)) = dxgi {
        (words[word::FORMAT_FLAGS], words[word::FOUR_CC], words[word::DXGI_FORMAT]) = (HAS_FOUR_CC, DX10, number);
        word::COUNT
    } else {
        (words[word::FORMAT_FLAGS], words[word::BITS]) = (IS_RGB, 24);
        words[word::MASKS..][..3].copy_from_slice(&[0xFF_0000, 0xFF00, 0xFF]);
        word::DXGI_FORMAT
    };
    let mut sink = output.create()?;
    sink.write_all(words.map(u32::to_le_bytes)[..length].as_flattened())?;
    if header.channels != 3 || dtype.bytes() == 4 {
        write_values(source, Endian::Little, &mut sink)?;
        return sink.finish();
    }
    let mut row = vec![0; x * channels * dtype.bytes()];
    for_each_slab(source, 0..1, |slab| {
        Endian::Little.convert(slab, dtype.bytes());
        slab.chunks_exact(header.row_bytes()).try_for_each(|texels| {
            for (to, from) in
                row.chunks_exact_mut(channels * dtype.bytes()).zip(texels.chunks_exact(header.texel_bytes()))
            {
                to[..from.len()].copy_from_slice(from);
                if dtype == DataType::U8 {
                    to.reverse();
                }
            }
            Ok(sink.write_all(&row)?)
        })
    })?;
    sink.finish()
}

#[cfg(test)]
mod tests;
