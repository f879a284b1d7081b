//! The texels of a version 2 dump, whose levels follow each other whole. docs/code.md defines the keys.

use std::str::FromStr;

use super::fields::Fields;
use crate::common::texel::{Placement, TexelFormat};
use crate::common::texture_file::TextureFile;
use crate::error::{Error, Result};
use crate::texture::{Packing, Setup, TextureKind};
use crate::volume::Size;
use crate::{Input, Opened};

/// `CU_TRSF_SRGB`.
const SRGB: u32 = 0x10;

pub(super) fn is_such(fields: &Fields) -> bool {
    fields.dump_keys.get("dump_version").is_some_and(|version| version.parse() == Ok(2))
}

fn key<T>(fields: &Fields, name: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T> {
    let text =
        fields.dump_keys.get(name).ok_or_else(|| Error::damaged(format!("the dump has no texelscope_{name} key")))?;
    parse(text).ok_or_else(|| Error::damaged(format!("the dump's texelscope_{name} cannot be {text:?}")))
}

fn parsed<T: FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

fn format(name: &str, channels: usize) -> Option<TexelFormat> {
    let Ok(packing) = name.parse::<Packing>() else {
        let dtype = parsed(name).filter(|dtype| Setup::FORMATS.contains(dtype))?;
        return TexelFormat::from_name(&TexelFormat::name_for(dtype, channels));
    };
    TexelFormat::from_name(&match packing {
        Packing::Rgb10a2 => "A2B10G10R10_UNORM_PACK32".into(),
        _ => packing.name().to_uppercase().replace("-SIGNED", "_SNORM"),
    })
}

pub(super) fn open(input: &Input, fields: &Fields) -> Result<Opened> {
    let kind: TextureKind = key(fields, "kind", parsed)?;
    let size: Size = key(fields, "size", |text| {
        let lengths: Vec<usize> = text.split_whitespace().map(parsed).collect::<Option<_>>()?;
        <[usize; 3]>::try_from(lengths).ok().map(Size::from)
    })?;
    let channels = key(fields, "channels", |text| parsed(text).filter(|count| (1..=4).contains(count)))?;
    let format = key(fields, "format", |name| format(name, channels))?;
    format.header(size, 1).check()?;
    let levels =
        key(fields, "levels", |text| parsed(text).filter(|count| (1..=kind.full_chain(size)).contains(count)))?;
    let flags = key(fields, "flags", |text| u32::from_str_radix(text.strip_prefix("0x")?, 16).ok())?;

    // A program that knows only NRRD may have saved it again, with our keys and another layout.
    let stored = format.packing().map_or_else(|| format.header(size, 1), |packing| packing.stored_header(size));
    let sizes = (stored.channels > 1).then_some(stored.channels).into_iter().chain(stored.size.to_array());
    let is_as_written = fields.items("sizes").into_iter().eq(sizes.map(|length| length.to_string()))
        && super::data_type(fields)?.bytes() == stored.dtype.bytes()
        && fields.get("encoding") == Some("raw")
        && fields.get("endian").is_none_or(|order| order == "little")
        && ["data file", "byte skip", "line skip"].iter().all(|name| fields.get(name).is_none());
    if !is_as_written {
        let fix = "Dump the texture again, or remove the header's texelscope_ lines";
        return Err(Error::invalid("the dump's values are no longer laid out as its keys say", fix));
    }
    let (bytes, mut placements, mut offset) = (input.bytes()?, Vec::new(), fields.length);
    for size in (0..levels).map(|level| kind.level_size(size, level)) {
        let (row_step, slice_step) = (format.row_bytes(size.x), format.slice_bytes(size.x, size.y));
        placements.push(Placement { offset, row_step, slice_step });
        offset = offset.saturating_add(slice_step.saturating_mul(size.z as u64));
    }
    bytes.require(offset)?;
    let locate = Box::new(move |level: usize| Ok((bytes.clone(), placements[level])));
    Opened::of_texture(TextureFile { kind, size, frames: 1, levels, is_srgb: flags & SRGB != 0, format, locate })
}
