//! Writes MetaImage.

use super::TYPES;
use super::fields::is_standard;
use crate::common::times::time_line;
use crate::common::{data_files, keys, losses};
use crate::error::{Error, Result};
use crate::setting::DTYPE;
use crate::volume::{Axis, Header, Source, Space, listing};
use crate::{Output, text};

pub(super) fn lost(header: &Header) -> Vec<String> {
    let others = [losses::other_units, losses::uneven_times, losses::time_unit, losses::value_unit];
    let mut lost = losses::of_even_grid(header, others.map(|loss| loss(header)));
    let unfit = keys::of(header).filter(|(key, value)| !fits(key, value)).map(|(key, _)| key);
    lost.extend(listing(unfit).map(|names| format!("some key-value pairs ({names})")));
    lost
}

/// MetaIO reads keys and values into buffers of a fixed size, and after an empty value it takes the next line.
fn fits(key: &str, value: &str) -> bool {
    let is_word =
        !key.is_empty() && key.len() < 255 && key.bytes().all(|b| b.is_ascii_graphic() && !b"=:".contains(&b));
    is_word && !is_standard(key) && (1..500).contains(&value.len()) && !value.starts_with(['=', ':'])
}

/// ITK takes every MetaImage to be in millimetres and in LPS. Frames are a fourth dimension.
fn describe(header: &Header, type_name: &str, data_file: Option<&str>) -> String {
    let geometry = header.geometry.in_space(Space::Lps);
    let converted = losses::in_length_unit(&geometry, "mm");
    let units = if converted.is_some() { "DistanceUnits = mm\n" } else { "" };
    let geometry = converted.unwrap_or(geometry);
    let (start, step) = time_line(&header.time);
    let step = step.unwrap_or(1.0);

    let rank = 3 + usize::from(header.frames > 1);
    let row = |[x, y, z]: [f64; 3], time: f64| [x, y, z, time].map(text::shortest)[..rank].join(" ");
    let [x, y, z] = Axis::ALL.map(|axis| row(geometry.direction(axis).to_array(), 0.0));
    let matrix = [x, y, z, row([0.0; 3], step.signum())][..rank].join(" ");
    let origin = row(geometry.origin.unwrap_or_default().to_array(), start.unwrap_or(0.0));
    let spacing = row(Axis::ALL.map(|axis| geometry.axes[axis].mean_spacing()), step.abs());
    let lengths = row(header.size.to_array().map(|length| length as f64), header.frames as f64);
    let channels = header.channels;
    let data_file = data_file.map_or("LOCAL".into(), data_files::spelled);
    let pairs = keys::of(header).filter(|(key, value)| fits(key, value));
    let pairs: String = pairs.map(|(key, value)| format!("{key} = {value}\n")).collect();
    format!(
        "ObjectType = Image\nNDims = {rank}\nBinaryData = True\nBinaryDataByteOrderMSB = False\n\
         CompressedData = False\nTransformMatrix = {matrix}\nOffset = {origin}\nElementSpacing = {spacing}\n{units}\
         {pairs}DimSize = {lengths}\nElementNumberOfChannels = {channels}\nElementType = {type_name}\n\
         ElementDataFile = {data_file}\n"
    )
}

pub(super) fn write(source: &dyn Source, output: &Output) -> Result<()> {
    let header = source.header();
    let found = TYPES.iter().find(|(_, dtype)| *dtype == header.dtype);
    let (type_name, _) = found.ok_or_else(|| Error::unsupported("f16 in MetaImage", format!("Use {DTYPE} = f32")))?;
    data_files::write_with_header(source, output, "mhd", |data_file| describe(header, type_name, data_file))
}
