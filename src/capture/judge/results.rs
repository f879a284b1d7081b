//! The findings that the probe knows, judged over a whole site.

use std::collections::{HashMap, HashSet};

use super::Verdict;
use super::evidence::{Evidence, short};
use crate::capture::{Mending, Sampled};
use crate::cpu::Steps;
use crate::inspect::findings::{Fetch, of_descriptor};
use crate::inspect::{Finding, Severity};
use crate::texture::{Lookup, TextureStorage};
use crate::volume::DataType;

const PROBED: usize = 24;

fn verdict(mut finding: Finding) -> Verdict {
    let mending = finding
        .remedy
        .take()
        .and_then(|remedy| Some(Mending { options: Some(remedy.descriptor?), ..Mending::named(remedy.label) }));
    Verdict::of(finding).mended(mending)
}

/// A remedy that names only the sampler gets the site's other options.
fn completed(it: &Evidence, mut finding: Finding) -> Verdict {
    if let Some(remedy) = &mut finding.remedy {
        let whole = remedy.texture.map(|texture| crate::texture::DescriptorOptions { texture, ..it.options });
        remedy.descriptor = remedy.descriptor.or(whole);
    }
    verdict(finding)
}

/// A setting counts only if it changes one of this site's fetches.
pub(super) fn of_settings(it: &Evidence) -> Vec<Verdict> {
    let any = |has: &dyn Fn(&Steps) -> bool| it.fetches.iter().any(|(_, steps)| has(steps));
    let applies = |finding: &Finding| match finding.id {
        "wrap-needs-normalized" | "address-unset" | "pitch-overlaps-rows" => false,
        "only-level-0" => {
            any(&|steps| steps.choice.biased >= 128 || steps.choice.biased > 0 && it.descriptor.blends_levels())
        }
        "border-is-bit-pattern" | "border-is-limited" => any(&|steps| steps.live_taps().any(|tap| tap.index.is_none())),
        // A zeroed descriptor has wrap, so that is no sign that a sampler was expected.
        "linear-memory-ignores-sampler" => it.is_linear() || it.descriptor.setup.sampler.normalized,
        _ => true,
    };
    let mut all: Vec<Finding> = of_descriptor(&it.descriptor, &it.options).into_iter().filter(applies).collect();
    let mut seen =
        HashSet::from(["layer-out-of-range", "negative-layer", "index-out-of-range", "lone-texel-is-filtered"]);
    seen.extend(all.iter().any(|finding| finding.id == "only-level-0").then_some("lod-clamped"));
    let is_plain = it.descriptor.levels == 1 && !it.descriptor.kind.is_cube();
    for (sampled, steps) in it.fetches.iter().take(if is_plain { PROBED } else { 256 }) {
        let fetch = Fetch { descriptor: &it.descriptor, options: &it.options, request: &sampled.request, steps };
        for mut finding in fetch.findings().into_iter().filter(|finding| seen.insert(finding.id)) {
            // Most cubes have a zeroed descriptor, and the seam is half a texel wide.
            if finding.id == "cube-edge-wraps" {
                finding.severity = Severity::Note;
            }
            all.push(in_thread(finding, sampled));
        }
    }
    all.into_iter().map(|finding| completed(it, finding)).collect()
}

fn in_thread(finding: Finding, sampled: &Sampled) -> Finding {
    let (thread, block) = (sampled.fetch.thread(), sampled.fetch.block());
    Finding { message: format!("{} That is in thread {thread:?} of block {block:?}.", finding.message), ..finding }
}

fn float_result(sampled: &Sampled) -> f32 {
    f32::from_bits(sampled.fetch.result[0])
}

/// What only the values show.
pub(super) fn of_values(it: &Evidence) -> Vec<Verdict> {
    let mut all: Vec<Verdict> = steps(it).into_iter().collect();
    let source = |sampled: &Sampled| sampled.sight.filter(|sight| sight.is_certain).and_then(|sight| sight.content);
    let Some(content) = it.fetches.iter().find_map(|(sampled, _)| source(sampled)).filter(|_| it.site.is_plain())
    else {
        return all;
    };
    let Ok(texture) = it.capture.texture(it.site.texture.unwrap_or_default(), content) else { return all };
    if let Some(verdict) = integer_bits(it, &it.capture.recording.contents[content]) {
        return vec![verdict];
    }
    let mut seen = HashSet::from(["integer-result", "subnormal-texel"]);
    seen.extend(all.first().map(|_| "eight-bit-weights"));
    let fetches = || it.fetches.iter().map(|(sampled, _)| sampled).filter(|sampled| source(sampled) == Some(content));
    let is_nan = |sampled: &Sampled| sampled.fetch.result.iter().any(|&bits| f32::from_bits(bits).is_nan());
    let spread = fetches().step_by(fetches().count().div_ceil(PROBED) | 1);
    for sampled in fetches().filter(|it| is_nan(it)).take(PROBED).chain(spread) {
        let channels = it.descriptor.result_channels(sampled.request.lookup);
        for finding in crate::inspect::findings::of_result(
            &texture.explain(sampled.request, sampled.fetch.result[..channels].to_vec()),
            &it.options,
        ) {
            let finding = match finding.id {
                id if !seen.insert(id) => continue,
                "nan-spreads" => {
                    let count = it.about(it.share(|sampled, _| is_nan(sampled)));
                    Finding {
                        message: format!("{count} return NaN, which spreads by a texel. {}", finding.message),
                        ..finding
                    }
                }
                "normalized-float-read" => finding,
                _ => in_thread(finding, sampled),
            };
            all.push(completed(it, finding));
        }
    }
    all
}

/// Integers that were copied into floats are subnormal, or NaN if they are negative.
fn integer_bits(it: &Evidence, content: &[u8]) -> Option<Verdict> {
    let words = content.chunks_exact(4).step_by((content.len() / 16384) | 1).map(bytemuck::pod_read_unaligned::<i32>);
    let words: Vec<i32> = words.filter(|&word| word != 0).collect();
    let is_small = |word: &&i32| word.unsigned_abs() < 1 << 23;
    let example = *words.iter().filter(is_small).find(|&&word| word > 0)?;
    let is_so =
        it.descriptor.setup.format == DataType::F32 && words.iter().filter(is_small).count() * 10 >= words.len() * 9;
    is_so.then(|| {
        let effect = if it.is_linear() && it.descriptor.storage != TextureStorage::Linear {
            ", and the linear filter makes that 0"
        } else {
            ""
        };
        let message = format!(
            "The f32 texels hold the bits of integers: {example} reads as {}{effect}.",
            short(f32::from_bits(example as u32).into())
        );
        Verdict::mistake(
            "integer-bits-as-float",
            message,
            "A copy keeps the bits. Convert the values to float first, or use an integer format.",
        )
    })
}

/// Fetches so close together that the weights cannot tell them apart.
fn steps(it: &Evidence) -> Option<Verdict> {
    let is_blend = |sampled: &Sampled| matches!(sampled.request.lookup, Lookup::Plain | Lookup::Lod(_));
    let (mut landed, mut collisions) = (HashMap::new(), Vec::new());
    for (sampled, steps) in it.fetches.iter().filter(|(sampled, _)| it.is_linear() && is_blend(sampled)) {
        let landings = steps.finer.landings.to_array();
        let key = (landings.map(|landing| landing.unclamped), steps.layer, steps.choice.position);
        let first: &Sampled = landed.entry(key).or_insert(sampled);
        let is_apart =
            |axis| (f64::from(first.request.at[axis] - sampled.request.at[axis]) * it.unit(axis)).abs() > 5e-4;
        let axis = it.long_axes().find(|&axis| is_apart(axis) && landings[axis as usize].fraction() != 0);
        collisions.extend(axis.map(|axis| (axis, first.request.at[axis], sampled)));
    }
    let &(axis, first, second) = collisions.first().filter(|_| collisions.len() * 20 >= it.fetches.len())?;
    let message = format!(
        "The fetches lie closer together than 1/256 of a texel, and weights have 8 bits, so a ramp has steps: {axis} = {first} and {} both return {}.",
        second.request.at[axis],
        float_result(second)
    );
    Some(Verdict::note("eight-bit-steps", message, "For more precision, blend point fetches yourself."))
}
