//! The JSON that scripts read. Fields may be added, but never renamed or removed.

use serde_json::{Value, json};

use super::numbers;
use crate::cpu::LevelSteps;
use crate::dataset::Dataset;
use crate::diagnose::{Cause, Diagnosis};
use crate::inspect::verify::Difference;
use crate::inspect::verify_kinds::TopicDifference;
use crate::inspect::{Finding, HostTexel, Probe};
use crate::resample::{Export, Method};
use crate::texture::{Descriptor, Lookup, Request};
use crate::volume::{Axis, AxisInfo, Coordinate, Statistics};

/// JSON has no numbers that are not finite, so those are strings.
pub(crate) fn number(value: f64) -> Value {
    match value {
        _ if value.is_nan() => "NaN".into(),
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if value.abs() < 9e15 && (value as i64 as f64).to_bits() == value.to_bits() => (value as i64).into(),
        _ => value.into(),
    }
}

fn array(values: &[f64]) -> Value {
    values.iter().map(|&value| number(value)).collect()
}

fn hex(bits: &[u32]) -> Value {
    bits.iter().map(|&bits| numbers::bits(bits)).collect()
}

/// The caller adds `paths` and `notes`, once they are known.
pub(crate) fn export(export: &Export, method: Method) -> Value {
    let (header, [changed, copied]) = (export.header(), export.variables());
    json!({
        "paths": [],
        "variables": changed.iter().chain(copied).collect::<Vec<_>>(),
        "copied": copied,
        "size": header.size.to_array(),
        "channels": header.channels,
        "frames": header.frames,
        "dtype": header.dtype.name(),
        "bytes": export.bytes(),
        "method": (export.bricks() > 0).then(|| method.name()),
        "notes": [],
    })
}

pub(crate) fn info(dataset: &Dataset, statistics: &Statistics) -> Value {
    let header = dataset.header();
    let geometry = &header.geometry;
    let per_axis = |field: fn(&AxisInfo) -> Value| {
        let values = Axis::ALL.map(|axis| field(&geometry.axes[axis]));
        if values.iter().all(Value::is_null) { Value::Null } else { json!(values) }
    };
    json!({
        "format": dataset.format(),
        "variable": dataset.variable(),
        "variables": dataset.variables(),
        "size": header.size.to_array(),
        "channels": header.channels,
        "frames": header.frames,
        "dtype": header.dtype.name(),
        "scale": number(header.scale),
        "offset": number(header.offset),
        "fill": header.fill.map(number),
        "spacing": geometry.spacing().map(|spacing| array(&spacing.to_array())),
        "min": statistics.stored.map(|[least, _]| number(least)),
        "max": statistics.stored.map(|[_, most]| number(most)),
        "sum": number(statistics.sum),
        "missing": statistics.missing,
        "origin": geometry.origin.map(|origin| array(&origin.to_array())),
        "directions": geometry.directions.map(|all| all.to_array().map(|direction| array(&direction.to_array()))),
        "space": geometry.space.map(|space| space.name()),
        "units": per_axis(|axis| json!(axis.unit)),
        "axes": per_axis(|axis| json!(axis.name)),
        "coordinates": per_axis(|axis| json!(axis.coordinates.as_deref().map(array))),
        "value_unit": header.value_unit,
        "notes": dataset.notes(),
    })
}

fn host(host: &HostTexel) -> Value {
    // Integers go through their digits, which keeps all 64 bits.
    let integers = || numbers::stored(host).iter().filter_map(|digits| digits.parse::<Value>().ok()).collect();
    let stored = if host.dtype.is_float() { array(&host.stored) } else { integers() };
    json!({"index": host.index.to_array(), "stored": stored, "physical": array(&host.physical)})
}

fn findings(findings: &[Finding]) -> Value {
    let one = |Finding { id, severity, message, fix, .. }: &Finding| json!({"id": id, "severity": severity.name(), "message": message, "fix": fix});
    findings.iter().map(one).collect()
}

pub(crate) fn diagnosis(diagnosis: &Diagnosis) -> Value {
    let cause = |cause: &Cause| {
        json!({
            "id": cause.id,
            "message": cause.message,
            "reproduce": cause.reproduce,
            "remedy": cause.remedy,
            "got_as": cause.preview.got_as.map(|way| way.name()),
            "at_next": diagnosis.next.map(|_| array(&cause.at_next)),
        })
    };
    let descriptor = &diagnosis.descriptor;
    let fetch = |request: Request| {
        let at = array(&request.at.to_array().map(f64::from)[..descriptor.kind.coordinates()]);
        let mut fetch = json!({"at": at, "call": descriptor.call(request.lookup)});
        add_arguments(&mut fetch, descriptor, &request, |value| number(value.into()));
        fetch
    };
    let observations = diagnosis.observations.iter().enumerate().map(|(i, observation)| {
        let expected = diagnosis.expected.get(i).map(|values| array(values));
        let mut observed = fetch(observation.request());
        (observed["got"], observed["expected"]) = (json!(observation.got()), json!(expected));
        observed["output_index"] = json!(observation.index.map(|index| index.to_array()));
        observed
    });
    let line = |line: &crate::PrintedLine| json!({"line": line.number, "text": line.text, "observations": line.observations.clone().collect::<Vec<_>>()});
    json!({
        "status": diagnosis.status.name(),
        "causes": diagnosis.causes.iter().map(cause).collect::<Value>(),
        "next": diagnosis.next_request.map(|request| fetch(request)["at"].take()),
        "next_fetch": diagnosis.next_request.map(fetch),
        "observations": observations.collect::<Value>(),
        "findings": findings(&diagnosis.findings),
        "evidence": diagnosis.evidence.map(|evidence| evidence.name()),
        "chance": diagnosis.chance,
        "read_as": diagnosis.read_as.map(|way| way.name()),
        "lines": diagnosis.lines.iter().map(line).collect::<Value>(),
        "output_size": diagnosis.output_size.map(|size| size.to_array()),
        "notes": diagnosis.notes,
    })
}

pub(crate) fn probe(probe: &Probe, explain: bool) -> Value {
    let mut sample = json!({
        "at": array(&probe.at.to_array().map(f64::from)[..probe.descriptor.kind.coordinates()]),
        "call": probe.call(),
        "host": probe.host.as_ref().map(host),
        "texture": {"value": array(&probe.value), "bits": hex(&probe.bits), "physical": array(&probe.physical)},
        "ideal": array(&probe.ideal),
        "findings": findings(&probe.findings),
    });
    add_arguments(&mut sample, &probe.descriptor, &probe.request, |value| number(value.into()));
    if explain && probe.is_modelled {
        let steps = &probe.steps;
        let axes = |level: &LevelSteps| {
            let one = |axis: Axis| {
                let landing = &level.landings[axis];
                json!({
                    "address": super::explain::address_name(probe, level, axis),
                    "texels": number(landing.texels),
                    "indices": landing.indices,
                    "fraction": landing.fraction(),
                })
            };
            super::explain::axes(probe).iter().copied().map(one).collect::<Value>()
        };
        let taps = probe.taps.iter().map(|tap| {
            let index = tap.index.map(|index| index.to_array());
            json!({"index": index, "weight": tap.weight, "live": tap.is_live, "value": array(&tap.values), "level": tap.level})
        });
        let levels =
            steps.levels().map(|level| json!({"level": level.level, "share": level.share, "axes": axes(level)}));
        let lod = |in_256ths: i32| number(f64::from(in_256ths) / 256.0);
        let choice = steps.choice;
        sample["steps"] = json!({
            "axes": axes(&steps.finer),
            "taps": taps.collect::<Value>(),
            "model_bits": probe.model_bits.as_deref().map(hex),
            "face": steps.face.map(|point| json!({"index": point.face, "name": point.face_name(), "uv": array(&point.uv)})),
            "layer": probe.descriptor.kind.is_layered().then_some(steps.layer),
            "lod": {"asked": lod(choice.asked), "biased": lod(choice.biased), "clamped": lod(choice.clamped), "used": lod(choice.position)},
            "levels": levels.collect::<Value>(),
        });
    }
    sample
}

/// Those beyond the coordinate, as far as the call takes them.
fn add_arguments(to: &mut Value, descriptor: &Descriptor, request: &Request, float: fn(f32) -> Value) {
    let vector =
        |parts: Coordinate| parts.to_array().into_iter().take(descriptor.kind.coordinates()).map(float).collect();
    if descriptor.kind.is_layered() {
        to["layer"] = request.layer.unwrap_or(0).into();
    }
    match request.lookup {
        Lookup::Lod(lod) => to["lod"] = float(lod),
        Lookup::Grad(dx, dy) => (to["dx"], to["dy"]) = (vector(dx), vector(dy)),
        Lookup::Gather(component) => to["component"] = component.into(),
        Lookup::Index(index) => (to["at"], to["index"]) = (json!([index]), index.into()),
        _ => {}
    }
}

/// As [`difference`], for any other kind.
pub(crate) fn topic_difference(difference: &TopicDifference) -> Value {
    let TopicDifference { topic, seed, descriptor, request, steps, gpu, cpu } = difference;
    let tap = |tap: &crate::cpu::TapStep| json!({"index": tap.index.map(|index| index.to_array()), "weight": tap.weight, "bits": hex(&tap.raw)});
    let mut case = json!({
        "topic": topic.name(),
        "case": seed.to_string(),
        "descriptor": format!("{descriptor:?}"),
        "border": hex(&descriptor.setup.sampler.border.map(f32::to_bits)),
        "call": descriptor.call(request.lookup),
        "at": hex(&request.at.to_array().map(f32::to_bits)),
        "level": f64::from(steps.choice.position) / 256.0,
        "texels": steps.live_taps().map(tap).collect::<Value>(),
        "gpu": hex(gpu),
        "model": hex(cpu),
    });
    add_arguments(&mut case, descriptor, request, |value| numbers::bits(value.to_bits()).into());
    case
}

/// All that one differing sample depends on. Floats are given as bits, so that nothing is lost on the way.
pub(crate) fn difference(difference: &Difference) -> Value {
    let Difference { seed, size, setup, at, texels, gpu, model } = difference;
    json!({
        "case": seed.to_string(),
        "size": size.to_array(),
        "format": setup.format.name(),
        "channels": setup.channels,
        "normalized": setup.sampler.normalized,
        "address": setup.sampler.address.to_array().map(|mode| mode.name()),
        "filter": setup.sampler.filter.name(),
        "read": setup.sampler.read.name(),
        "border": hex(&setup.sampler.border.map(f32::to_bits)),
        "at": hex(&at.to_array().map(f32::to_bits)),
        "texels": texels.iter().map(|(index, bits)| json!({"index": index.to_array(), "bits": hex(bits)})).collect::<Value>(),
        "gpu": hex(gpu),
        "model": hex(model),
    })
}
