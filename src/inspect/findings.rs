//! Things that CUDA does silently, and that the user may not have meant.

use super::Probe;
use crate::cpu::blend;
use crate::named::named_enum;
use crate::texture::{AddressMode, Filter, ReadMode, Setup};
use crate::volume::Axis;

named_enum! {
    /// How much a finding matters.
    Severity, "a severity" {
        /// The set-up does not do what it says.
        Mistake = "mistake",
        /// The hardware works as designed, which may still surprise.
        Note = "note",
    }
}

/// What happened, why, and what to do about it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// A name that never changes, such as "wrap-needs-normalized".
    pub id: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// What happened, in the user's own numbers.
    pub message: String,
    /// What to change.
    pub fix: String,
}

impl Finding {
    pub(super) fn new(id: &'static str, severity: Severity, message: String, fix: &str) -> Self {
        Self { id, severity, message, fix: fix.to_owned() }
    }
}

pub(crate) const WRAP_NEEDS_NORMALIZED: &str = "wrap-needs-normalized";

/// What holds at every coordinate.
pub(crate) fn of_setup(setup: &Setup) -> Vec<Finding> {
    let sampler = &setup.sampler;
    let mut findings = Vec::new();
    let changed = Axis::ALL.into_iter().filter(|&axis| sampler.effective_address(axis) != sampler.address[axis]);
    let changed: Vec<String> = changed.map(|axis| format!("{} on {axis}", sampler.address[axis])).collect();
    if !changed.is_empty() {
        let message = format!("With texel coordinates, CUDA silently turns {} into clamp.", changed.join(", "));
        findings.push(Finding::new(WRAP_NEEDS_NORMALIZED, Severity::Mistake, message, "Use normalized coordinates."));
    }
    let texel = |channel| blend::texel_value(setup.format, blend::border_texel(setup, channel));
    let is_garbled = |&channel: &usize| texel(channel) != f64::from(sampler.border[channel]);
    let takes_bits = sampler.read == ReadMode::Element && !setup.format.is_float();
    let is_used = sampler.address.to_array().contains(&AddressMode::Border);
    if let Some(channel) = (0..setup.channels).find(is_garbled).filter(|_| takes_bits && is_used) {
        let (colour, texel) = (sampler.border[channel], texel(channel));
        let message =
            format!("The border colour {colour} reads as {texel}: integer reads take the float's bits, not its value.");
        let fix = "Copy the integer's bits into borderColor, or upload the volume as f32.";
        findings.push(Finding::new("border-is-bit-pattern", Severity::Mistake, message, fix));
    }
    findings
}

pub(super) fn of_probe(probe: &Probe) -> Vec<Finding> {
    let setup = &probe.setup;
    let mut findings = of_setup(setup);
    let mut note = |id, message, fix: &str| findings.push(Finding::new(id, Severity::Note, message, fix));
    let first_live = |wanted: fn(f64) -> bool| {
        probe.taps.iter().find(|tap| tap.is_live && tap.values.iter().any(|&value| wanted(value)))
    };
    if setup.sampler.read == ReadMode::NormalizedFloat {
        let full = setup.full_scale();
        let message = format!("A normalized-float read returns {} texels divided by {full}.", setup.format);
        note("normalized-float-read", message, &format!("Multiply by {full} for the stored scale."));
    }
    if setup.sampler.filter == Filter::Point {
        return findings;
    }
    let gaps = probe.physical.iter().zip(&probe.ideal).map(|(got, ideal)| ((got - ideal).abs(), ideal.abs()));
    if let Some(tap) = first_live(f64::is_nan) {
        let message =
            format!("A tap with weight {}/256 is NaN. Any live tap that is NaN makes the result NaN.", tap.weight);
        note("nan-spreads", message, "Fill missing values before uploading, or use the point filter.");
    } else if let Some((gap, _)) = gaps.filter(|(gap, ideal)| *gap > ideal * 1e-6).max_by(|a, b| a.0.total_cmp(&b.0)) {
        let message = format!("The result is {gap:.2e} from the ideal: weights have 8 bits, and the sum is rounded.");
        note("eight-bit-weights", message, "For more precision, blend eight point fetches yourself.");
    }
    findings
}
