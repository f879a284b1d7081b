//! Things that CUDA does silently or refuses, that the user may not have meant, and the change that mends each.

mod coordinate;
mod copy;
mod descriptor;
mod request;
mod result;
mod setup;

pub(crate) use copy::of_copy;
pub(crate) use descriptor::addressed_axes;
pub(crate) use request::Fetch;
pub(crate) use setup::{of_refusal, of_setup, too_large};

use super::probe::Probe;
use crate::Error;
use crate::named::named_enum;
use crate::texture::{CopyOptions, Descriptor, DescriptorOptions, Request, Setup, TextureData, TextureOptions};
use crate::volume::{Axis, Coordinate, Header, PerAxis};

/// The note that nearly every filtered fetch has.
pub(crate) const EIGHT_BIT_WEIGHTS: &str = "eight-bit-weights";
pub(crate) const SIZE_ABOVE_LIMIT: &str = "size-above-limit";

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
    /// The new options of every kind, where the fix is about more than the sampler. `texture` is then its sampler.
    pub descriptor: Option<DescriptorOptions>,
    /// The new fetch, where the fix is about more than its coordinate.
    pub request: Option<Request>,
    /// The new copy.
    pub copy: Option<CopyOptions>,
    /// A transposition of the host volume as it now is, for [`Volume::permuted`](crate::Volume::permuted).
    pub permute: Option<PerAxis<Axis>>,
}

impl Remedy {
    pub(crate) fn texture(label: impl Into<String>, options: TextureOptions) -> Self {
        Self { label: label.into(), texture: Some(options), ..Self::default() }
    }

    pub(crate) fn descriptor(
        label: impl Into<String>,
        options: &DescriptorOptions,
        change: impl FnOnce(&mut DescriptorOptions),
    ) -> Self {
        let mut options = *options;
        change(&mut options);
        Self { descriptor: Some(options), ..Self::texture(label, options.texture) }
    }

    fn at(label: impl Into<String>, at: Coordinate) -> Self {
        Self { label: label.into(), at: Some(at), ..Self::default() }
    }

    fn copy(label: impl Into<String>, copy: CopyOptions) -> Self {
        Self { label: label.into(), copy: Some(copy), ..Self::default() }
    }
}

impl Finding {
    pub(crate) fn mistake(id: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { id, severity: Severity::Mistake, message: message.into(), fix: fix.into(), remedy: None }
    }

    pub(crate) fn note(id: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { severity: Severity::Note, ..Self::mistake(id, message, fix) }
    }

    /// An error about the settings, with its cause and its fix apart.
    pub(crate) fn of_error(id: &'static str, error: Error) -> Self {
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

    /// The same for a texture of any kind, whose data has already been copied.
    pub fn of_texture(data: &TextureData, options: &DescriptorOptions) -> Vec<Self> {
        match options.resolve(data) {
            Ok(descriptor) if descriptor.is_plain_volume() => {
                let of_sampler = Self::of_settings(data.header(), &CopyOptions::default(), &options.texture);
                [of_sampler, descriptor::findings(&descriptor, options)].concat()
            }
            Ok(descriptor) => of_descriptor(&descriptor, options),
            Err(error) => vec![descriptor::refusal(data, options, error)],
        }
    }
}

/// What holds for every fetch from a texture that CUDA accepts. `descriptor` was resolved from `options`.
pub(crate) fn of_descriptor(descriptor: &Descriptor, options: &DescriptorOptions) -> Vec<Finding> {
    let mut findings = rebased(setup::of_sampler(descriptor), descriptor, options);
    findings.extend(descriptor::findings(descriptor, options));
    findings.sort_by_key(|finding| finding.severity != Severity::Mistake);
    findings
}

/// `header` describes level 0.
pub(super) fn of_probe(probe: &Probe, header: &Header, options: &DescriptorOptions) -> Vec<Finding> {
    let descriptor = &probe.descriptor;
    let mut findings = setup::of_sampler(descriptor);
    for remedy in findings.iter_mut().filter_map(|finding| finding.remedy.as_mut()) {
        if remedy.texture.is_some_and(|options| options.normalized && !descriptor.is_normalized()) {
            remedy.at = Some(Coordinate::from_fn(|axis| probe.at[axis] / header.size[axis] as f32));
        }
    }
    if probe.is_modelled {
        findings.extend(coordinate::findings(probe, header));
        findings.extend(result::findings(probe));
    }
    let mut findings =
        if descriptor.is_plain_volume() { loosened(findings, header) } else { rebased(findings, descriptor, options) };
    findings.extend(descriptor::findings(descriptor, options));
    if probe.is_modelled {
        findings.extend(Fetch { descriptor, options, request: &probe.request, steps: &probe.steps }.findings());
    }
    findings.sort_by_key(|finding| finding.severity != Severity::Mistake);
    findings
}

/// Only what a fetch's result shows.
pub(crate) fn of_result(probe: &Probe, options: &DescriptorOptions) -> Vec<Finding> {
    rebased(if probe.is_modelled { result::findings(probe) } else { Vec::new() }, &probe.descriptor, options)
}

/// Moves each remedy from [`options_of`] onto the user's own options, since naming a format would unpack blocks.
fn rebased(mut findings: Vec<Finding>, descriptor: &Descriptor, options: &DescriptorOptions) -> Vec<Finding> {
    let (before, own) = (options_of(&descriptor.setup), options.texture);
    // Floats would lose what only the stored texels have.
    let needs_format = descriptor.packing.is_some() || descriptor.srgb_channels() > 0;
    for finding in &mut findings {
        finding.remedy.take_if(|it| needs_format && it.texture.is_some_and(|after| after.format != before.format));
        if let Some(after) = finding.remedy.as_mut().and_then(|remedy| remedy.texture.as_mut()) {
            after.format = if after.format == before.format { own.format } else { after.format };
            after.channels = if after.channels == before.channels { own.channels } else { after.channels };
            after.read = if after.read == before.read { own.read } else { after.read };
        }
    }
    findings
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
