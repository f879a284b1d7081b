//! A capture's report as JSON. Fields may be added, but never renamed or removed.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use texelscope_capture::{Shape, Transfer, joined};

use super::json::number;
use super::numbers::bits;
use crate::capture::{Capture, Ending, Launch, Memory, Place, Replay, Sampled, Site, Verdict};
use crate::texture::Lookup;

/// Of each site, unless all are asked for.
const SHOWN_FETCHES: usize = 16;

/// Adds `file` and `line`, which are null without line information.
fn placed(mut value: Value, place: Option<&Place>) -> Value {
    (value["file"], value["line"]) = (json!(place.map(|it| &it.file)), json!(place.map(|it| it.line)));
    value
}

fn floats(values: &[f32]) -> Value {
    // By way of its shortest text, so that 0.1 stays 0.1.
    values.iter().map(|value| number(value.to_string().parse().unwrap_or(f64::NAN))).collect()
}

fn ranges(ranges: &[Option<[f64; 2]>; 4], is_integer: bool) -> Value {
    let ends = |range: [f64; 2], axis| {
        if is_integer || axis == "layer" { json!(range.map(number)) } else { floats(&range.map(|end| end as f32)) }
    };
    ["x", "y", "z", "layer"]
        .into_iter()
        .zip(ranges)
        .filter_map(|(axis, range)| Some((axis, ends((*range)?, axis))))
        .collect()
}

fn finding(verdict: &Verdict) -> Value {
    let it = &verdict.finding;
    let value = json!({"id": it.id, "severity": it.severity.name(), "message": it.message, "fix": it.fix, "in": verdict.subject, "sites": verdict.sites});
    placed(value, verdict.places.first())
}

fn replay(replay: &Replay) -> Value {
    let first = replay.first_difference.map(|it| json!({"site": it.site, "at": floats(&it.request.at.to_array()), "card": it.card.map(bits), "model": it.model.map(bits)}));
    json!({"fetches": replay.fetches, "differences": replay.differences, "skipped": replay.skipped, "first_difference": first})
}

fn shape(shape: &Shape) -> Value {
    let format = shape.packing().map(|it| it.name()).or(shape.texel().map(|(format, _)| format.name()));
    json!({"kind": shape.kind().name(), "size": shape.size().to_array(), "format": format, "channels": shape.channels, "levels": shape.levels.max(1)})
}

fn texture(capture: &Capture, index: usize) -> Value {
    let (texture, options) = (&capture.recording.textures[index], capture.options(index));
    let (mut value, sampler) = (shape(&texture.shape), options.texture);
    let read = capture.descriptor(index).map(|it| it.setup.sampler.read).ok().or(sampler.read);
    let more = json!({
        "process": texture.process,
        "handle": texture.handle,
        "storage": texture.memory.storage(&texture.shape).name(),
        "array": texture.memory.array(),
        "pitch": if let Memory::Pitched { pitch, .. } = texture.memory { Some(pitch) } else { None },
        "normalized": sampler.normalized,
        "address": sampler.address.to_array().map(|mode| mode.name()),
        "filter": sampler.filter.name(),
        "read": read.map(|mode| mode.name()),
        "border": floats(&sampler.border.map(|colour| colour as f32)),
        "mip_filter": options.mip_filter.map(|filter| filter.name()),
        "lod_bias": floats(&[options.lod_bias])[0],
        "lod_range": floats(&options.lod_range.unwrap_or_default()),
        "srgb": options.srgb,
        "seamless": options.seamless,
        "anisotropy": options.anisotropy,
        "api": if texture.is_from_runtime { "runtime" } else { "driver" },
    });
    more.as_object().into_iter().flatten().for_each(|(key, field)| value[key] = field.clone());
    placed(value, texture.place.as_ref())
}

fn copy(copy: &Transfer) -> Value {
    let value = json!({
        "call": copy.call,
        "count": copy.repeats.saturating_add(1),
        "error": copy.error,
        "from": copy.from,
        "to": copy.to,
        "array": copy.array,
        "level": copy.level,
        "offset": copy.offset,
        "extent": copy.extent,
        "pitch": copy.pitch,
        "slice_height": copy.slice_height,
    });
    placed(value, copy.place.as_ref())
}

fn launch(launch: &Launch) -> Value {
    let textures: Vec<Value> =
        launch.sights.iter().map(|it| json!({"texture": it.texture, "content": it.content})).collect();
    json!({
        "kernel": launch.kernel,
        "process": launch.process,
        "first": launch.first,
        "count": launch.count,
        "grid": launch.grid,
        "block": launch.block,
        "error": launch.error,
        "fetches": launch.tallies.iter().map(|tally| tally.count).fold(0, u64::saturating_add),
        "textures": textures,
    })
}

fn fetch(site: &Site, sampled: &Sampled) -> Value {
    let (request, result, count) =
        (sampled.request, sampled.fetch.result, site.form.kind().unwrap_or_default().coordinates());
    let mut value = json!({"launch": sampled.launch, "block": sampled.fetch.block(), "thread": sampled.fetch.thread()});
    value["at"] = floats(&request.at.to_array()[..count]);
    match request.lookup {
        Lookup::Index(index) => value["at"] = json!([index]),
        Lookup::Lod(lod) => value["lod"] = floats(&[lod])[0].take(),
        Lookup::Grad(dx, dy) => {
            (value["dx"], value["dy"]) = (floats(&dx.to_array()[..count]), floats(&dy.to_array()[..count]))
        }
        _ => {}
    }
    request.layer.into_iter().for_each(|layer| value["layer"] = layer.into());
    value["bits"] = json!(result.map(bits));
    value["result"] = match &*site.form.result {
        "f32" => floats(&result.map(f32::from_bits)),
        "s32" => json!(result.map(u32::cast_signed)),
        _ => json!(result),
    };
    value
}

fn site(capture: &Capture, site: &Site, is_whole: bool) -> Value {
    let mut instructions = BTreeMap::<usize, (u64, [Option<[f64; 2]>; 4])>::new();
    for (_, tally) in capture.tallies(site) {
        let (count, ranges) = instructions.entry(tally.instruction).or_default();
        (*count, *ranges) =
            (count.saturating_add(tally.count), std::array::from_fn(|axis| joined(ranges[axis], tally.ranges[axis])));
    }
    let (kept, is_integer) = (capture.sample(site).count(), site.form.has_integer_coordinates);
    let shown = capture.sample(site).step_by(if is_whole { 1 } else { kept.div_ceil(SHOWN_FETCHES) | 1 });
    let value = json!({
        "kernel": site.kernel,
        "file": null,
        "line": null,
        "inlined_at": site.places.iter().skip(1).collect::<Vec<_>>(),
        "call": site.call(),
        "result": site.form.result,
        "handle": site.handle,
        "texture": site.texture,
        "fetches": site.fetches,
        "outside": site.outside,
        "not_finite": site.not_finite,
        "range": ranges(&site.ranges, is_integer),
        "instructions": instructions.values().map(|(count, own)| json!({"fetches": count, "range": ranges(own, is_integer)})).collect::<Value>(),
        "findings": site.findings.iter().map(|&index| finding(&capture.findings[index])).collect::<Value>(),
        "replay": replay(&site.replay),
        "sampled": kept,
        "sample": shown.map(|sampled| fetch(site, &sampled)).collect::<Value>(),
    });
    placed(value, site.places.first())
}

impl Capture {
    /// The report as JSON, with every kept fetch if `is_whole`. It is not part of the library's API.
    #[doc(hidden)]
    pub fn json(&self, is_whole: bool) -> Value {
        let recording = &self.recording;
        json!({
            "command": recording.command,
            "status": if let Some(Ending::Status(status)) = recording.ending { Some(status) } else { None },
            "signal": if let Some(Ending::Signal(signal)) = recording.ending { Some(signal) } else { None },
            "devices": self.devices(),
            "mistakes": self.mistakes(),
            "findings": self.findings.iter().map(finding).collect::<Value>(),
            "replay": replay(&self.replay),
            "arrays": recording.arrays.iter().map(|it| placed(shape(&it.shape), it.place.as_ref())).collect::<Value>(),
            "textures": (0..recording.textures.len()).map(|index| texture(self, index)).collect::<Value>(),
            "copies": recording.copies.iter().map(copy).collect::<Value>(),
            "failures": recording.failures.iter().map(|it| placed(json!({"call": it.call, "error": it.error}), it.place.as_ref())).collect::<Value>(),
            "launches": recording.launches.iter().map(launch).collect::<Value>(),
            "sites": self.sites.iter().map(|it| site(self, it, is_whole)).collect::<Value>(),
        })
    }
}
