//! Khronos KTX 2 textures. The layers of a 2D array are slices, and those of a 3D array are frames.

use std::io::Write;
use std::sync::Arc;

use ::ktx2::{Format, Index, LevelIndex, SupercompressionScheme, dfd};

use super::bytes::{Bytes, DEFLATE_RATIO};
use super::common::compression::Compression;
use super::common::losses;
use super::common::texel::{Placement, TexelFormat};
use super::common::texture_file::TextureFile;
use super::output::write_values;
use super::{Endian, Hints, Input, Opened, Output, Reader, Storage, Writer};
use crate::error::{Error, Result};
use crate::setting::DTYPE;
use crate::texture::TextureKind;
use crate::volume::{Size, Source};

pub(super) const READER: Reader =
    Reader { name: "ktx2", recognises: |input| input.head.starts_with(b"\xABKTX "), open };

pub(super) const WRITER: Writer = Writer {
    title: "KTX2",
    extensions: &["ktx2"],
    is_compressed: false,
    storage: |header| Storage::plain(header.dtype),
    losses: |header| losses::of_picture(header, "KTX2"),
    keeps: &[],
    write,
};

/// The header and the index entry of the first mip level.
const START_BYTES: usize = ::ktx2::Header::LENGTH + LevelIndex::LENGTH;
/// A Zstandard block of 4 bytes can stand for 128 KiB.
const ZSTD_RATIO: u64 = 1 << 15;

fn open(input: &Input, _: &Hints) -> Result<Opened> {
    if input.head.starts_with(b"\xABKTX 11") {
        return Err(Error::unsupported("KTX 1", "Convert it with `ktx2ktx2`"));
    }
    let parts = input.head.split_first_chunk().and_then(|(header, rest)| Some((header, rest.first_chunk()?)));
    let (header, _): (_, &[u8; LevelIndex::LENGTH]) =
        parts.ok_or(Error::Truncated { needed: START_BYTES as u64, found: input.head.len() as u64 })?;
    let header = ::ktx2::Header::from_bytes(header).map_err(Error::damaged)?;
    let Some(name) = header.format.map(|format| format!("{format:?}")) else {
        let feature = "a KTX2 with no Vulkan format, such as Basis Universal,";
        return Err(Error::unsupported(feature, "Convert it with `ktx transcode --target rgba8`"));
    };
    let format = TexelFormat::from_name(&name).ok_or_else(|| {
        Error::unsupported(format!("the KTX2 format {name}"), "Save it uncompressed, or as BC1 to BC7")
    })?;
    let [width, height, depth, layers, faces] =
        [header.pixel_width, header.pixel_height, header.pixel_depth, header.layer_count, header.face_count]
            .map(|count| count.max(1) as usize);
    let (depth, frames) = if header.pixel_depth > 0 { (depth * faces, layers) } else { (layers * faces, 1) };

    let kind = match (header.pixel_height > 0, header.layer_count > 0) {
        _ if header.pixel_depth > 0 => TextureKind::ThreeD,
        (_, false) if faces == 6 => TextureKind::Cube,
        (_, true) if faces == 6 => TextureKind::CubeLayered,
        (false, false) if depth == 1 => TextureKind::OneD,
        (true, false) if depth == 1 => TextureKind::TwoD,
        (false, _) => TextureKind::OneDLayered,
        (true, _) => TextureKind::TwoDLayered,
    };

    let (file, size, texels) = (input.bytes()?, Size::new(width, height, depth), format.clone());
    let index: Vec<_> = input.head[::ktx2::Header::LENGTH..].as_chunks().0.iter().map(LevelIndex::from_bytes).collect();
    let locate = Box::new(move |number: usize| {
        let level = *index.get(number).ok_or_else(|| Error::damaged("its list of mip levels is cut short"))?;
        file.require(level.byte_offset.saturating_add(level.byte_length))?;
        let (bytes, offset, length) = match header.supercompression_scheme {
            None => (file.clone(), level.byte_offset, level.byte_length),
            Some(scheme) => (inflate(&file, level, scheme)?, 0, level.uncompressed_byte_length),
        };
        let Size { x, y, z } = kind.level_size(size, number);
        let placement = Placement { offset, row_step: texels.row_bytes(x), slice_step: texels.slice_bytes(x, y) };
        let needed = placement.slice_step.saturating_mul(z as u64).saturating_mul(frames as u64);
        if length != needed {
            return Err(Error::damaged(format!(
                "its mip level {number} has {length} bytes, where its size takes {needed}"
            )));
        }
        Ok((bytes, placement))
    });
    let (levels, is_srgb) = (header.level_count as usize, name.contains("_SRGB"));
    Opened::of_texture(TextureFile { kind, size, frames, levels, is_srgb, format, locate })
}

fn inflate(file: &Arc<dyn Bytes>, level: LevelIndex, scheme: SupercompressionScheme) -> Result<Arc<dyn Bytes>> {
    let is_zlib = scheme == SupercompressionScheme::ZLIB;
    if !is_zlib && scheme != SupercompressionScheme::Zstandard {
        return Err(Error::unsupported(format!("KTX2 supercompression {scheme:?}"), "Save it with Zstandard or zlib"));
    }
    let (compression, ratio) =
        if is_zlib { (Compression::Zlib, DEFLATE_RATIO) } else { (Compression::Zstd, ZSTD_RATIO) };
    // Reading the level does not reach the checksum of a gzip wrapper.
    file.verify()?;
    let range = level.byte_offset..level.byte_offset + level.byte_length;
    Ok(compression.decoded(file, range, level.byte_length.saturating_mul(ratio)))
}

fn write(source: &dyn Source, output: &Output) -> Result<()> {
    let header = source.header();
    let name = TexelFormat::name_for(header.dtype, header.channels);
    let format = Format::ALL.iter().copied().find(|format| format!("{format:?}") == name);
    let described = format.and_then(|format| dfd::Basic::from_format(format).ok());
    let (descriptor, type_size) =
        described.ok_or_else(|| Error::unsupported(format!("KTX2 as {name}"), format!("Give {DTYPE}")))?;
    let block = dfd::Block::Basic(descriptor).to_vec();
    let descriptor = [&(block.len() as u32 + 4).to_le_bytes()[..], &block].concat();
    let writer = b"KTXwriter\0Texelscope\0";
    let mut pairs = [&(writer.len() as u32).to_le_bytes()[..], writer].concat();
    pairs.resize(pairs.len().next_multiple_of(4), 0);

    // The values start at a multiple of both 4 and the texel's size.
    let alignment = (1..=4).map(|count| count * header.texel_bytes()).find(|bytes| bytes % 4 == 0).unwrap_or(4);
    let offset = (START_BYTES + descriptor.len() + pairs.len()).next_multiple_of(alignment);
    let is_array = header.frames > 1;
    let start = ::ktx2::Header {
        format,
        type_size,
        pixel_width: header.size.x as u32,
        pixel_height: header.size.y as u32,
        pixel_depth: if header.size.z > 1 || is_array { header.size.z as u32 } else { 0 },
        layer_count: if is_array { header.frames as u32 } else { 0 },
        face_count: 1,
        level_count: 1,
        supercompression_scheme: None,
        index: Index {
            dfd_byte_offset: START_BYTES as u32,
            dfd_byte_length: descriptor.len() as u32,
            kvd_byte_offset: (START_BYTES + descriptor.len()) as u32,
            kvd_byte_length: pairs.len() as u32,
            sgd_byte_offset: 0,
            sgd_byte_length: 0,
        },
    };
    let length = header.total_bytes();
    let level = LevelIndex { byte_offset: offset as u64, byte_length: length, uncompressed_byte_length: length };
    let mut start = [&start.as_bytes()[..], &level.as_bytes(), &descriptor, &pairs].concat();
    start.resize(offset, 0);
    let mut sink = output.create()?;
    sink.write_all(&start)?;
    write_values(source, Endian::Little, &mut sink)?;
    sink.finish()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{read_bytes, round_trip, zlib};
    use crate::volume::{DataType, Header};

    /// Two layers of 2 x 1 texels.
    fn array(format: u32, scheme: u32, data: &[u8]) -> Vec<u8> {
        let words = [format, 1, 2, 1, 0, 2, 1, 1, scheme, 0, 0, 0, 0].map(u32::to_le_bytes);
        let longs = [0, 0, START_BYTES as u64, data.len() as u64, 4].map(u64::to_le_bytes);
        [b"\xABKTX 20\xBB\r\n\x1A\n", words.as_flattened(), longs.as_flattened(), data].concat()
    }

    #[test]
    fn every_type_and_shape_survives_a_round_trip() {
        for &dtype in DataType::ALL {
            for (channels, depth, frames) in [(1, 1, 1), (2, 1, 3), (3, 2, 1), (4, 3, 2)] {
                round_trip(Header { channels, frames, ..Header::new(Size::new(3, 2, depth), dtype) }, "a.ktx2");
            }
        }
    }

    #[test]
    fn supercompression_is_undone() {
        let values = [1, 2, 3, 4];
        let zstd = ruzstd::encoding::compress_to_vec(&values[..], ruzstd::encoding::CompressionLevel::Fastest);
        for (scheme, data) in [(0, values.to_vec()), (2, zstd), (3, zlib(&values))] {
            let bytes = array(Format::R8_UNORM.value(), scheme, &data);
            let (header, read) = read_bytes(&bytes).unwrap();
            assert_eq!((header.size, read), (Size::new(2, 1, 2), vec![1.0, 2.0, 3.0, 4.0]));
            assert!(matches!(read_bytes(&bytes[..bytes.len() - 1]), Err(Error::Truncated { .. })));
        }
    }

    #[test]
    fn other_formats_are_named() {
        let message = |format| read_bytes(&array(format, 0, &[0; 4])).unwrap_err().to_string();
        assert!(message(0).contains("Basis"));
        assert!(message(Format::ASTC_4x4_UNORM_BLOCK.value()).contains("ASTC_4x4"));
        assert!(message(Format::R16_UNORM.value()).contains("takes 8"));
    }
}
