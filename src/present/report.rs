//! A capture's report as text.

use super::numbers::{bits, list};
use super::text::{one_line, table};
use crate::capture::{Capture, Memory, Site, Verdict, counted};
use crate::inspect::Severity;

/// A screenful has so many findings, and then so many of what was not recorded.
const MOST_FINDINGS: usize = 8;
const MOST_GAPS: usize = 4;

pub(crate) fn count(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", counted(count), if count == 1 { one } else { many })
}

/// Such as "blur.cuh:5 from main.cu:20, smooth".
pub(crate) fn location(places: &[crate::capture::Place], subject: &str) -> String {
    let lines = places.iter().map(ToString::to_string).collect::<Vec<_>>().join(" from ");
    one_line(&[&*lines, subject].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", "))
}

/// Such as "2d, 72 x 36 f32, linear, normalized, clamp".
pub(crate) fn texture(capture: &Capture, number: usize) -> String {
    let (texture, options) = (&capture.recording.textures[number], capture.options(number));
    let (shape, sampler) = (texture.shape, options.texture);
    let size = shape.extent.iter().filter(|&&length| length > 0).map(u64::to_string).collect::<Vec<_>>().join(" x ");
    let texel = match (shape.packing(), shape.texel()) {
        (Some(packing), _) => packing.to_string(),
        (_, Some((format, 1))) => format.to_string(),
        (_, Some((format, channels))) => format!("{format} x {channels}"),
        _ => format!("of format {:#x}", shape.format),
    };
    let kind = match texture.memory {
        Memory::Linear { .. } => return format!("linear memory, {size} {texel}"),
        Memory::Pitched { .. } => "pitched".into(),
        Memory::Array { .. } if shape.levels > 0 => format!("{} of {} levels", shape.kind(), shape.levels),
        Memory::Array { .. } => shape.kind().to_string(),
    };
    let address = crate::texture::spelling::one_or_all(&sampler.address.to_array()[..shape.kind().coordinates()]);
    format!(
        "{kind}, {size} {texel}, {}{}, {address}",
        sampler.filter,
        if sampler.normalized { ", normalized" } else { "" }
    )
}

fn finding(verdict: &Verdict) -> String {
    let (finding, place) = (&verdict.finding, location(&verdict.places, &verdict.subject));
    // After a colon the sentence goes on, unless it starts with a name such as NaN.
    let mut message = one_line(&finding.message);
    let first = message.split(' ').next().unwrap_or_default();
    if !first.chars().skip(1).any(char::is_uppercase) && message.is_char_boundary(1) {
        message[..1].make_ascii_lowercase();
    }
    let fix = if finding.fix.is_empty() { String::new() } else { format!("\n    {}", one_line(&finding.fix)) };
    format!(
        "{}: {}{message}{fix} [{}]",
        finding.severity,
        if place.is_empty() { place } else { place + ": " },
        finding.id
    )
}

/// Whether the model agrees with the card.
pub(crate) fn replay(capture: &Capture) -> String {
    let (replay, devices) = (capture.replay, capture.devices());
    let card = if devices.is_empty() { "the card".into() } else { format!("the {}", one_line(&devices.join(" and "))) };
    let fetches = count(replay.fetches, "sampled fetch", "sampled fetches");
    let skipped = match replay.skipped {
        0 => String::new(),
        skipped => format!(" {} could not be, for lack of their content or their rules.", counted(skipped)),
    };
    match replay.first_difference {
        None if replay.fetches == 0 => format!("No fetch was replayed on the CPU model.{skipped}"),
        None => format!("The CPU model agrees with {card} in every bit of the {fetches} that were replayed.{skipped}"),
        Some(first) => {
            let site = &capture.sites[first.site];
            format!(
                "The CPU model differs from {card} in {} of the {fetches} that were replayed.{skipped}\n    At {}, {:?} gave {} \
                 on the card and {} in the model. Unless the kernel changes the texture as it reads it, the model does not \
                 hold for this card: `texelscope verify` tells.",
                counted(replay.differences),
                location(&site.places, &site.kernel),
                first.request.at.to_array(),
                list(&first.card, bits),
                list(&first.model, bits)
            )
        }
    }
}

fn site_row(capture: &Capture, site: &Site) -> [String; 5] {
    let range = |(name, range): (&str, &Option<[f64; 2]>)| {
        range.map(|[least, most]| {
            format!("{name} {}..{}", super::numbers::rounded(least, 7), super::numbers::rounded(most, 7))
        })
    };
    let ranges: Vec<String> = ["x", "y", "z", "layer"].into_iter().zip(&site.ranges).filter_map(range).collect();
    let outside =
        site.outside.filter(|&count| count > 0).map_or(String::new(), |count| format!(", {} outside", counted(count)));
    let texture = site.texture.map_or("no texture".into(), |number| texture(capture, number));
    [location(&site.places, &site.kernel), site.call(), counted(site.fetches) + &outside, ranges.join(", "), texture]
}

/// A screenful, or with `is_whole` everything. Also gives the number of findings that it leaves out.
pub(crate) fn text(capture: &Capture, is_whole: bool) -> (String, usize) {
    let (recording, mistakes) = (&capture.recording, capture.mistakes());
    let (gaps, findings): (Vec<&Verdict>, Vec<&Verdict>) =
        capture.findings.iter().partition(|verdict| verdict.is_gap());
    let sum = |counts: &mut dyn Iterator<Item = u64>| counts.fold(0, u64::saturating_add);
    let notes = findings.iter().filter(|verdict| verdict.finding.severity == Severity::Note).count();
    let mut lines = vec![format!(
        "{}: {} and {}, in {} at {}, {} and {}.",
        one_line(recording.command.first().map_or("The program", |program| program)),
        if mistakes == 0 { "no mistakes".into() } else { count(mistakes as u64, "mistake", "mistakes") },
        if notes == 0 { "no notes".into() } else { count(notes as u64, "note", "notes") },
        count(sum(&mut capture.sites.iter().map(|site| site.fetches)), "fetch", "fetches"),
        count(capture.sites.len() as u64, "site", "sites"),
        count(sum(&mut recording.launches.iter().map(|launch| launch.count)), "launch", "launches"),
        count(recording.textures.len() as u64, "texture", "textures"),
    )];
    if !capture.was_watched() && recording.launches.is_empty() {
        lines[0] = format!(
            "{}: nothing was recorded.",
            one_line(recording.command.first().map_or("The program", |program| program))
        );
    }
    // One kind of finding must not push every other off the screen.
    let mut order: Vec<usize> = (0..findings.len()).collect();
    let mut seen = std::collections::HashSet::new();
    let repeats: Vec<bool> = findings.iter().map(|it| !seen.insert((it.finding.id, it.finding.severity))).collect();
    order.sort_by_key(|&at| (at >= mistakes, repeats[at]));
    order.truncate(if is_whole { usize::MAX } else { MOST_FINDINGS });
    order.sort_unstable();
    let shown: Vec<&Verdict> = order
        .iter()
        .map(|&at| findings[at])
        .chain(gaps.iter().copied().take(if is_whole { usize::MAX } else { MOST_GAPS }))
        .collect();
    if !shown.is_empty() {
        lines.extend(
            [String::new()].into_iter().chain(shown.iter().map(|verdict| finding(verdict))).chain([String::new()]),
        );
    }
    if is_whole && !capture.sites.is_empty() {
        let heading = ["site", "call", "fetches", "range", "texture"].map(String::from);
        lines.extend(table(
            &[heading].into_iter().chain(capture.sites.iter().map(|site| site_row(capture, site))).collect::<Vec<_>>(),
        ));
        lines.push(String::new());
    }
    if !capture.sites.is_empty() {
        lines.push(replay(capture));
    }
    let lacks_line = findings.iter().any(|it| it.places.is_empty() && it.subject.starts_with("cu"));
    if capture.sites.iter().any(|site| site.places.is_empty()) || lacks_line {
        lines.push("For source lines, build with -lineinfo (fetches) and -g (calls on the host).".into());
    }
    (lines.join("\n").trim_end().into(), capture.findings.len() - shown.len())
}

impl Capture {
    /// The whole report as text. It is not part of the library's API.
    #[doc(hidden)]
    pub fn text(&self) -> String {
        text(self, true).0
    }
}
