//! Writes OME-Zarr 0.4 with one level. That is Zarr 2 with zlib, which old and new readers alike can open.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::{Value, json};

use super::{is_node, ome};
use crate::cf::SPACE;
use crate::common::times::time_line;
use crate::common::{compression, losses};
use crate::error::Result;
use crate::volume::{Axis, Channel, Header, Size, Source, for_each_slab};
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
fn dimensions(header: &Header, chunk: Size) -> Vec<Dimension> {
    let Header { time, geometry, .. } = header;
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
        step: losses::signed_step(geometry, own),
        start: geometry.origin.unwrap_or_default()[own],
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

fn write_metadata(root: &Path, header: &Header, chunk: Size) -> Result<()> {
    let dimensions = dimensions(header, chunk);
    let each = |part: fn(&Dimension) -> Value| dimensions.iter().map(part).collect::<Value>();
    let mut transformations = vec![json!({"type": "scale", "scale": each(|own| own.step.into())})];
    if header.geometry.origin.is_some() || header.time.coordinates.is_some() {
        transformations.push(json!({"type": "translation", "translation": each(|own| own.start.into())}));
    }
    let image = json!({
        "version": "0.4",
        "name": header.metadata.title.as_deref().or(header.value_name.as_deref()).unwrap_or(ome::UNNAMED),
        "axes": each(|own| own.axis.clone()),
        "datasets": [{"path": "0", "coordinateTransformations": transformations}],
    });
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
    fs::create_dir_all(root.join("0"))?;
    let (group, mut images) = (json!({"zarr_format": 2}), json!({"multiscales": [image]}));
    if !header.metadata.channels.is_empty() {
        images["omero"] =
            json!({"channels": header.metadata.channels.iter().map(|own| channel(own, header)).collect::<Value>()});
    }
    for (name, content) in [(".zgroup", group), (".zattrs", images), ("0/.zarray", array), ("0/.zattrs", about)] {
        fs::write(root.join(name), format!("{content:#}\n"))?;
    }
    Ok(())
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

pub(super) fn write(source: &dyn Source, output: &Output) -> Result<()> {
    let (header, root) = (source.header(), output.stage_folder(output.name(), is_node)?);
    let (size, slice_bytes) = (header.size, header.slice_bytes());
    let depth = (LAYER_BYTES / slice_bytes).clamp(1, 64).min(size.z);
    // About a million values to a chunk.
    let side = ((1 << 20) / depth).isqrt().next_power_of_two();
    let chunk = Size::new(side.min(size.x), side.min(size.y), depth);
    write_metadata(&root, header, chunk)?;
    let (mut layer, mut done) = (Vec::with_capacity(depth * slice_bytes), 0);
    for_each_slab(source, 0..header.frames, |slab| {
        for slice in slab.chunks(slice_bytes) {
            let (frame, z) = (done / size.z, done % size.z);
            done += 1;
            layer.extend_from_slice(slice);
            if z % depth == depth - 1 || z == size.z - 1 {
                write_layer(&root.join("0"), &layer, header, chunk, frame, z / depth)?;
                layer.clear();
            }
        }
        Ok(())
    })
}
