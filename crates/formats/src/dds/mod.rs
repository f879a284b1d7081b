//! DirectDraw Surface textures of every kind. As a volume, a file's layers and faces are slices.

mod names;
mod read;

use std::io::Write;

use ddsfile::{AlphaMode, Caps2, D3D10ResourceDimension as Dimension, D3DFormat, Dds, Header10};
use read::open;

use super::common::losses;
use super::common::texel::TexelFormat;
use super::output::write_values;
use super::{Endian, Output, Reader, Storage, Writer};
use crate::error::{Error, Result};
use crate::setting::{DTYPE, FRAME};
use crate::volume::{DataType, Header, Size, Source, for_each_slab};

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

/// Direct3D has three channels only of 32 bits, and, in the old header, of unsigned bytes.
fn needs_fourth_channel(header: &Header) -> bool {
    header.channels == 3 && header.dtype.bytes() < 4 && header.dtype != DataType::U8
}

fn losses(header: &Header) -> Result<Vec<String>> {
    if header.frames > 1 {
        let cause = format!("DDS holds one volume, not {} frames", header.frames);
        return Err(Error::invalid(cause, format!("Choose one with {FRAME}, or write KTX2")));
    }
    let mut losses = losses::of_picture(header, "DDS")?;
    losses.extend(
        needs_fourth_channel(header)
            .then(|| format!("three channels of {}; a fourth, of zeros, is added", header.dtype)),
    );
    Ok(losses)
}

fn write(source: &dyn Source, output: &Output) -> Result<()> {
    let header = source.header();
    let (Size { x, y, z }, dtype) = (header.size, header.dtype);
    let channels = header.channels + usize::from(needs_fourth_channel(header));
    let (depth, caps) = ((z > 1).then_some(z as u32), (z > 1).then_some(Caps2::VOLUME));
    let format = names::dxgi_format(&TexelFormat::name_for(dtype, channels));
    // The crate would overflow on the pitch of a very long row, so it is given a row of one texel.
    let start = match format {
        Some(format) => ddsfile::Header::new_dxgi(y as u32, 1, depth, format, Some(1), None, caps),
        None => ddsfile::Header::new_d3d(y as u32, 1, depth, D3DFormat::R8G8B8, Some(1), caps),
    };
    let unwritable = |error| Error::unsupported(format!("DDS of {dtype} ({error})"), format!("Give {DTYPE}"));
    let mut start = start.map_err(unwritable)?;
    (start.width, start.pitch) = (x as u32, (x * channels * dtype.bytes()).try_into().ok());
    let dimension = if z > 1 { Dimension::Texture3D } else { Dimension::Texture2D };
    let header10 = format.map(|format| Header10::new(format, false, dimension, 1, AlphaMode::Unknown));
    if header10.is_some() {
        start.spf = ddsfile::PixelFormat {
            flags: ddsfile::PixelFormatFlags::FOURCC,
            fourcc: Some(ddsfile::FourCC(ddsfile::FourCC::DX10)),
            ..Default::default()
        };
    }
    let (mut bytes, mut sink) = (Vec::new(), output.create()?);
    Dds { header: start, header10, data: Vec::new() }.write(&mut bytes).map_err(unwritable)?;
    sink.write_all(&bytes)?;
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
