//! Things that CUDA does silently or refuses, that the user may not have meant, and the change that mends each.

mod coordinate;
mod copy;
mod result;
mod setup;

pub(crate) use copy::of_copy;
pub(crate) use setup::{of_refusal, of_setup};

use super::Probe;
use crate::Error;
use crate::named::named_enum;
use crate::texture::{CopyOptions, Setup, TextureOptions};
use crate::volume::{Axis, Coordinate, Header, PerAxis};

/// The note that nearly every filtered fetch has.
pub(crate) const EIGHT_BIT_WEIGHTS: &str = "eight-bit-weights";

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
    /// The same as new settings, where settings can say it.
    pub remedy: Option<Remedy>,
}

/// A fix that a program can apply. Whatever is `None` stays as it is.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Remedy {
    /// A few words for a button.
    pub label: String,
    /// The new texture options.
    pub texture: Option<TextureOptions>,
    /// The new coordinate, in the units of the new options.
    pub at: Option<Coordinate>,
    /// The new copy.
    pub copy: Option<CopyOptions>,
    /// A transposition of the host volume as it now is, for [`Volume::permuted`](crate::Volume::permuted).
    pub permute: Option<PerAxis<Axis>>,
}

impl Remedy {
    pub(crate) fn texture(label: impl Into<String>, options: TextureOptions) -> Self {
        Self { label: label.into(), texture: Some(options), ..Self::default() }
    }

    fn at(label: impl Into<String>, at: Coordinate) -> Self {
        Self { label: label.into(), at: Some(at), ..Self::default() }
    }

    fn copy(label: impl Into<String>, copy: CopyOptions) -> Self {
        Self { label: label.into(), copy: Some(copy), ..Self::default() }
    }
}

impl Finding {
    fn mistake(id: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { id, severity: Severity::Mistake, message: message.into(), fix: fix.into(), remedy: None }
    }

    pub(super) fn note(id: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { severity: Severity::Note, ..Self::mistake(id, message, fix) }
    }

    /// An error about the settings, with its cause and its fix apart.
    fn of_error(id: &'static str, error: Error) -> Self {
        match error {
            Error::Refused { name, cause, fix } => {
                Self::mistake(id, format!("CUDA refuses this ({name}): {cause}."), fix + ".")
            }
            Error::Invalid { cause, fix } => Self::mistake(id, format!("This cannot work: {cause}."), fix + "."),
            error => Self::mistake(id, error.to_string(), ""),
        }
    }

    fn with(self, remedy: impl Into<Option<Remedy>>) -> Self {
        Self { remedy: remedy.into(), ..self }
    }

    /// Whatever can be told before a fetch, in the order in which a program would meet it: the copy into the array,
    /// then the texture's settings. What CUDA refuses is a mistake here, with its remedy, and ends the list.
    pub fn of_settings(host: &Header, copy: &CopyOptions, texture: &TextureOptions) -> Vec<Self> {
        let mut findings = of_copy(copy, host);
        let Ok(layout) = copy.resolve(host) else { return findings };
        let array = layout.header(host);
        match of_refusal(texture, &array) {
            Some(refusal) => findings.push(refusal),
            None => findings.extend(loosened(of_setup(&texture.with_defaults(&array)), &array)),
        }
        findings
    }
}

pub(super) fn of_probe(probe: &Probe, header: &Header) -> Vec<Finding> {
    let mut findings = of_setup(&probe.setup);
    for remedy in findings.iter_mut().filter_map(|finding| finding.remedy.as_mut()) {
        if remedy.texture.is_some_and(|options| options.normalized && !probe.setup.sampler.normalized) {
            remedy.at = Some(Coordinate::from_fn(|axis| probe.at[axis] / header.size[axis] as f32));
        }
    }
    findings.extend(coordinate::findings(probe, header));
    findings.extend(result::findings(probe));
    findings.sort_by_key(|finding| finding.severity != Severity::Mistake);
    loosened(findings, header)
}

/// The options that give this set-up on any volume.
fn options_of(setup: &Setup) -> TextureOptions {
    let Setup { format, channels, sampler, .. } = *setup;
    TextureOptions {
        format: Some(format),
        channels: Some(channels),
        normalized: sampler.normalized,
        address: sampler.address,
        filter: sampler.filter,
        read: Some(sampler.read),
        border: sampler.border.map(f64::from),
        non_exhaustive: (),
    }
}

/// Leaves to the defaults whatever they would choose anyway, so that a remedy does not pin the user's later changes.
fn loosened(mut findings: Vec<Finding>, header: &Header) -> Vec<Finding> {
    for options in findings.iter_mut().filter_map(|finding| finding.remedy.as_mut()?.texture.as_mut()) {
        let wanted = options.with_defaults(header);
        let usual = |options: TextureOptions| options.with_defaults(header);
        if usual(TextureOptions { format: None, ..*options }).format == wanted.format {
            options.format = None;
        }
        if usual(TextureOptions { channels: None, ..*options }).channels == wanted.channels {
            options.channels = None;
        }
        if usual(TextureOptions { read: None, ..*options }).sampler.read == wanted.sampler.read {
            options.read = None;
        }
    }
    findings
}
