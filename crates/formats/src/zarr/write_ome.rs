//! Writes OME-Zarr 0.4, with a pyramid on request. That is Zarr 2 with zlib, which old and new readers alike can open.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::{Value, json};

use super::pyramid::{self, Reduction};
use super::{is_node, ome};
use crate::cf::SPACE;
use crate::common::times::time_line;
use crate::common::{compression, losses};
use crate::error::Result;
use crate::volume::{Axis, Channel, Header, PerAxis, Size, Source, for_each_slab};
use crate::{Endian, Output, npy};

/// The most that is gathered before a layer of chunks is written.
const LAYER_BYTES: usize = 64 << 20;

pub(super) fn losses(header: &Header) -> Result<Vec<String>> {
    Ok(losses::of_even_grid(header, [losses::turned_axes(header), losses::uneven_times(header)]))
}

/// One dimension of the array that is written.
struct Dimension {
    axis: Value,
    length: usize,
    chunk: usize,
    step: f64,
    start: f64,
}

fn axis(name: &str, kind: &str, unit: Option<&str>) -> Value {
    let mut axis = json!({"name": name, "type": kind});
    if let Some(unit) = unit {
        axis["unit"] = ome::unit_name(unit).unwrap_or(unit).into();
    }
    axis
}

/// In OME's order: time and channel if there are several of them, then z, y and x.
fn dimensions(level: &Level, reduction: Option<Reduction>) -> Vec<Dimension> {
    let Level { header: header @ Header { time, geometry, .. }, chunk, factors, .. } = level;
    // A mean lies in the middle of the texels that it covers.
    let shift = |axis: Axis| if reduction == Some(Reduction::Mean) { (factors[axis] - 1.0) / 2.0 } else { 0.0 };
    let mut all = Vec::new();
    if header.frames > 1 {
        let (start, step) = time_line(time);
        let (start, step) = (start.unwrap_or(0.0), step.unwrap_or(1.0));
        let axis = axis("t", "time", time.unit.as_deref());
        all.push(Dimension { axis, length: header.frames, chunk: 1, step, start });
    }
    if header.channels > 1 {
        let axis = axis("c", "channel", None);
        all.push(Dimension { axis, length: header.channels, chunk: 1, step: 1.0, start: 0.0 });
    }
    all.extend([Axis::Z, Axis::Y, Axis::X].map(|own| Dimension {
        axis: axis(own.name(), "space", geometry.axes[own].unit.as_deref()),
        length: header.size[own],
        chunk: chunk[own],
        step: losses::signed_step(geometry, own) * factors[own],
        start: geometry.origin.unwrap_or_default()[own] + losses::signed_step(geometry, own) * shift(own),
    }));
    all
}

/// OME requires a colour and a window. Without one of its own, a channel is white over its type's range, or 0 to 1.
fn channel(channel: &Channel, header: &Header) -> Value {
    let ends =
        if header.dtype.is_float() { [0.0, 1.0] } else { [f64::MIN, f64::MAX].map(|end| header.dtype.nearest(end)) };
    let window = channel.window.unwrap_or([ends[0], ends[1], ends[0], ends[1]]);
    let [red, green, blue] = channel.colour.unwrap_or([255; 3]);
    let window: Value = ome::WINDOW.into_iter().zip(window).collect();
    let mut about = json!({"active": true, "color": format!("{red:02X}{green:02X}{blue:02X}"), "window": window});
    if let Some(name) = &channel.name {
        about["label"] = name.as_str().into();
    }
    about
}

fn write_json(path: PathBuf, content: &Value) -> Result<()> {
    Ok(fs::write(path, format!("{content:#}\n"))?)
}

fn write_metadata(root: &Path, levels: &[Level], reduction: Option<Reduction>) -> Result<()> {
    let (header, mut datasets) = (&levels[0].header, Vec::new());
    let is_placed = header.geometry.origin.is_some() || header.time.coordinates.is_some() || levels.len() > 1;
    for (number, level) in levels.iter().enumerate() {
        let dimensions = dimensions(level, reduction);
        let each = |part: fn(&Dimension) -> f64| dimensions.iter().map(part).collect::<Value>();
        let mut transformations = vec![json!({"type": "scale", "scale": each(|own| own.step)})];
        transformations.extend(is_placed.then(|| json!({"type": "translation", "translation": each(|own| own.start)})));
        datasets.push(json!({"path": number.to_string(), "coordinateTransformations": transformations}));
        write_array_metadata(&level.folder, header, &dimensions)?;
    }
    let mut image = json!({
        "version": "0.4",
        "name": header.metadata.title.as_deref().or(header.value_name.as_deref()).unwrap_or(ome::UNNAMED),
        "axes": dimensions(&levels[0], reduction).into_iter().map(|own| own.axis).collect::<Value>(),
        "datasets": datasets,
    });
    if let Some(reduction) = reduction {
        image["type"] = if reduction == Reduction::Mean { "mean" } else { "nearest" }.into();
    }
    let mut images = json!({"multiscales": [image]});
    if !header.metadata.channels.is_empty() {
        images["omero"] =
            json!({"channels": header.metadata.channels.iter().map(|own| channel(own, header)).collect::<Value>()});
    }
    write_json(root.join(".zgroup"), &json!({"zarr_format": 2}))?;
    write_json(root.join(".zattrs"), &images)
}

fn write_array_metadata(folder: &Path, header: &Header, dimensions: &[Dimension]) -> Result<()> {
    let each = |part: fn(&Dimension) -> Value| dimensions.iter().map(part).collect::<Value>();
    let array = json!({
        "zarr_format": 2,
        "shape": each(|own| own.length.into()),
        "chunks": each(|own| own.chunk.into()),
        "dtype": npy::little_endian_code(header.dtype),
        "compressor": {"id": "zlib", "level": compression::LEVEL},
        // Every chunk is written, and xarray would take a number here for "no data".
        "fill_value": null,
        "order": "C",
        "filters": null,
        "dimension_separator": "/",
    });
    let mut about = json!({"_ARRAY_DIMENSIONS": each(|own| own.axis["name"].clone())});
    for (key, text) in [("units", header.value_unit.as_deref()), (SPACE, header.geometry.space.map(|own| own.name()))] {
        if let Some(text) = text {
            about[key] = text.into();
        }
    }
    fs::create_dir_all(folder)?;
    write_json(folder.join(".zarray"), &array)?;
    write_json(folder.join(".zattrs"), &about)
}

/// One channel of the chunk whose corner is at `x` and `y` in a layer. What lies outside the volume is zero.
fn cut_chunk(layer: &[u8], header: &Header, chunk: Size, [channel, y, x]: [usize; 3]) -> Vec<u8> {
    let (width, texel) = (header.dtype.bytes(), header.texel_bytes());
    let mut values = vec![0; chunk.count() * width];
    let columns = x * texel..header.size.x.min(x + chunk.x) * texel;
    for (slice, plane) in layer.chunks(header.slice_bytes()).zip(values.chunks_mut(chunk.y * chunk.x * width)) {
        for (row, out) in slice.chunks(header.row_bytes()).skip(y).zip(plane.chunks_mut(chunk.x * width)) {
            let row = &row[columns.clone()];
            if header.channels == 1 {
                out[..row.len()].copy_from_slice(row);
                continue;
            }
            for (texel, out) in row.chunks(texel).zip(out.chunks_mut(width)) {
                out.copy_from_slice(&texel[channel * width..][..width]);
            }
        }
    }
    Endian::Little.convert(&mut values, width);
    values
}

/// Writes the chunks that share a frame and a place along z.
fn write_layer(array: &Path, layer: &[u8], header: &Header, chunk: Size, frame: usize, z: usize) -> Result<()> {
    let (across, down) = (header.size.x.div_ceil(chunk.x), header.size.y.div_ceil(chunk.y));
    (0..header.channels * down * across).into_par_iter().try_for_each(|number| {
        let (channel, y, x) = (number / across / down, number / across % down, number % across);
        let key = [(header.frames > 1).then_some(frame), (header.channels > 1).then_some(channel), Some(z), Some(y)];
        let folder = array.join(key.iter().flatten().map(usize::to_string).collect::<PathBuf>());
        let values = cut_chunk(layer, header, chunk, [channel, y * chunk.y, x * chunk.x]);
        fs::create_dir_all(&folder)?;
        Ok(fs::write(folder.join(x.to_string()), compression::zlib(&values)?)?)
    })
}

/// One array, while it is written.
struct Level {
    folder: PathBuf,
    /// The image's, but for its size.
    header: Header,
    chunk: Size,
    /// The texels of level 0 in each of its own.
    factors: PerAxis<f64>,
    /// The slices of the layer of chunks that is being gathered.
    layer: Vec<u8>,
    /// The slices so far, of all frames.
    done: usize,
    /// A slice that the next level takes together with the one to come.
    unpaired: Vec<u8>,
}

/// Gives the first of the levels its next slice, and the others what that completes.
fn add_slice(levels: &mut [Level], slice: &[u8], reduction: Option<Reduction>) -> Result<()> {
    let [level, coarser @ ..] = levels else { return Ok(()) };
    let Level { folder, header, chunk, layer, done, unpaired, .. } = level;
    let (frame, z) = (*done / header.size.z, *done % header.size.z);
    let is_last = z == header.size.z - 1;
    *done += 1;
    layer.extend_from_slice(slice);
    if z % chunk.z == chunk.z - 1 || is_last {
        write_layer(folder, layer, header, *chunk, frame, z / chunk.z)?;
        layer.clear();
    }
    let Some((size, how)) = coarser.first().map(|next| next.header.size).zip(reduction) else { return Ok(()) };
    if size.z < header.size.z && z % 2 == 0 && !is_last {
        unpaired.extend_from_slice(slice);
        return Ok(());
    }
    let reduced = pyramid::reduce(&[&unpaired[..], slice], header, size, how)?;
    unpaired.clear();
    add_slice(coarser, &reduced, reduction)
}

pub(super) fn write(source: &dyn Source, output: &Output, reduction: Option<Reduction>) -> Result<()> {
    let (header, root) = (source.header(), output.stage_folder(output.name(), is_node)?);
    let depth = (LAYER_BYTES / header.slice_bytes()).clamp(1, 64).min(header.size.z);
    // About a million values to a chunk.
    let side = ((1 << 20) / depth).isqrt().next_power_of_two();
    let first = (header.size, PerAxis::splat(1.0));
    let sizes = std::iter::successors(Some(first), |&(size, factors)| {
        let next = reduction.and(pyramid::halved(size))?;
        Some((next, PerAxis::from_fn(|axis| factors[axis] * if next[axis] < size[axis] { 2.0 } else { 1.0 })))
    });
    let level = |(number, (size, factors)): (usize, (Size, _))| {
        let header = Header { size, ..header.clone() };
        let chunk = Size::new(side.min(size.x), side.min(size.y), depth.min(size.z));
        let (folder, layer) = (root.join(number.to_string()), Vec::with_capacity(chunk.z * header.slice_bytes()));
        Level { folder, header, chunk, factors, layer, done: 0, unpaired: Vec::new() }
    };
    let mut levels: Vec<Level> = sizes.enumerate().map(level).collect();
    write_metadata(&root, &levels, reduction)?;
    for_each_slab(source, 0..header.frames, |slab| {
        slab.chunks(header.slice_bytes()).try_for_each(|slice| add_slice(&mut levels, slice, reduction))
    })
}
