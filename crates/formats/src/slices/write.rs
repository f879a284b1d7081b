//! Writes one PNG, or a folder of numbered ones.

use std::io::Write;
use std::path::Path;

use ::png::{BitDepth, ColorType, Compression, Encoder, EncodingError};
use rayon::prelude::*;

use crate::common::losses;
use crate::error::{Error, Result};
use crate::volume::{DataType, Header, Source, for_each_slab};
use crate::{Endian, Output};

const COLOURS: [ColorType; 4] = [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba];

pub fn losses(header: &Header) -> Result<Vec<String>> {
    let mut losses = losses::of_picture(header, "PNG")?;
    if header.frames > 1 {
        losses.push("frames; their slices are written one after another, named by frame and slice".into());
    }
    Ok(losses)
}

fn encode(header: &Header, slice: &[u8], sink: impl Write) -> Result<()> {
    let mut encoder = Encoder::new(sink, header.size.x as u32, header.size.y as u32);
    encoder.set_color(COLOURS[header.channels - 1]);
    encoder.set_depth(if header.dtype == DataType::U8 { BitDepth::Eight } else { BitDepth::Sixteen });
    encoder.set_compression(Compression::Fast);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(slice).and(writer.finish()));
    written.map_err(|error| match error {
        // The crate's own conversion would hide that the disk is full.
        EncodingError::IoError(error) => error.into(),
        error => std::io::Error::from(error).into(),
    })
}

fn slice_name(header: &Header, index: usize) -> String {
    let padded = |number: usize, count: usize| format!("{number:00$}", (count - 1).to_string().len().max(4));
    let slice = padded(index % header.size.z, header.size.z);
    match header.frames {
        1 => format!("{slice}.png"),
        frames => format!("{}_{slice}.png", padded(index / header.size.z, frames)),
    }
}

/// Whether a folder holds nothing but slices that are named as ours are.
fn is_earlier_output(folder: &Path) -> bool {
    let is_ours = |entry: std::io::Result<std::fs::DirEntry>| {
        let Ok(entry) = entry else { return false };
        let is_numbered =
            |stem: &str| stem.len() >= 4 && stem.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
        entry.path().is_file() && entry.file_name().to_string_lossy().strip_suffix(".png").is_some_and(is_numbered)
    };
    std::fs::read_dir(folder).is_ok_and(|mut entries| entries.all(is_ours))
}

pub fn write(source: &dyn Source, output: &Output) -> Result<()> {
    let header = source.header();
    let stem = Path::new(output.name()).file_stem().filter(|stem| *stem != "." && *stem != "..");
    let stem = stem.ok_or_else(|| Error::invalid("the output has no name before .png", "Give it one"))?;
    let is_single = header.size.z * header.frames == 1;
    let staged = if is_single { output.stage(output.name())? } else { output.stage_folder(stem, is_earlier_output)? };
    if !is_single {
        std::fs::create_dir(&staged)?;
    }
    let mut written = 0;
    for_each_slab(source, 0..header.frames, |slab| {
        Endian::Big.convert(slab, header.dtype.bytes());
        slab.par_chunks(header.slice_bytes()).enumerate().try_for_each(|(index, slice)| {
            let path = if is_single { staged.clone() } else { staged.join(slice_name(header, written + index)) };
            encode(header, slice, std::fs::File::create(path)?)
        })?;
        written += slab.len() / header.slice_bytes();
        Ok(())
    })
}
