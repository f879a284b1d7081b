//! Whether a fetch has a texture at all, and one that suits it.

use super::Verdict;
use super::evidence::{Evidence, counted, short};
use crate::capture::{Capture, Site};
use crate::texture::{Lookup, ReadMode, TextureKind, TextureStorage};
use crate::volume::DataType;

/// Why a site has no texture to be judged against, if it has none.
pub(super) fn of_handle(capture: &Capture, site: &Site) -> Option<Box<Verdict>> {
    let (all, recording) = (format!("All {} fetches", counted(site.fetches)), &capture.recording);
    let has_failed = recording.failures.iter().rfind(|failure| failure.sampling.is_some());
    let creation = match has_failed {
        Some(failure) => {
            let place = failure.place.as_ref().map_or(String::new(), |place| format!(" at {place}"));
            format!("{}{place} failed, and left the handle as it was. Mend that call first.", failure.call)
        }
        None => "Create the texture before the launch, and pass its handle by value.".into(),
    };
    Some(Box::new(match (site.handle, site.texture) {
        (None, _) => {
            let message = format!(
                "{} fetches are only counted, since they read too many textures to tell apart.",
                counted(site.fetches)
            );
            Verdict::note("too-many-textures", message, "Record one kernel or one launch at a time.")
        }
        (Some(0), None) => {
            Verdict::mistake("null-handle", format!("{all} use the handle 0, which is no texture."), creation)
        }
        (Some(handle), None) => {
            let handle = if handle == u64::from(u32::MAX) { "a huge number".into() } else { handle.to_string() };
            Verdict::mistake(
                "unknown-handle",
                format!("{all} use {handle} as a handle, which no texture has."),
                creation,
            )
        }
        (Some(handle), _) if site.is_destroyed => Verdict::mistake(
            "texture-destroyed",
            format!("{all} use the handle {handle} after it was destroyed, so they can return anything."),
            "Destroy the texture only after its last launch.",
        ),
        _ if site.is_freed => Verdict::mistake(
            "memory-freed",
            format!("{all} read a texture whose memory has been freed, so they can return anything."),
            "A texture does not own its memory. Free that only after the last launch.",
        ),
        _ => return None,
    }))
}

pub(super) fn kind(it: &Evidence) -> Option<Verdict> {
    let (descriptor, call, called) = (&it.descriptor, it.site.call(), it.site.form.kind()?);
    if it.site.suits(descriptor) {
        return None;
    }
    let (texture, lookup) = match descriptor.storage {
        TextureStorage::Linear => ("linear memory".into(), Lookup::Index(0)),
        TextureStorage::Pitched => (format!("pitched memory of {}", it.size()), Lookup::Plain),
        _ => (format!("a {} array of {}", descriptor.kind, it.size()), Lookup::Plain),
    };
    // An axis of one texel makes no difference, and some programs lean on that.
    let (size, is_plain) = (descriptor.size, |kind: TextureKind| !kind.is_layered() && !kind.is_cube());
    let is_alike = is_plain(called) == is_plain(descriptor.kind) && called.is_cube() == descriptor.kind.is_cube();
    let is_lenient =
        matches!(called, TextureKind::OneD | TextureKind::TwoD | TextureKind::OneDLayered | TextureKind::TwoDLayered);
    let loses_nothing = (size.y == 1 || called.coordinates() > 1) && (size.z == 1 || called.is_layered());
    let is_harmless = is_alike
        && is_lenient
        && loses_nothing
        && descriptor.kind != TextureKind::ThreeD
        && !it.site.form.is_indexed()
        && descriptor.storage != TextureStorage::Linear;
    let message = format!("{} call {call}, but the texture is {texture}.", it.exactly(it.site.fetches));
    let fix = format!("Call {}, or give the texture the kind of memory that {call} reads.", descriptor.call(lookup));
    Some(Verdict::mistake("wrong-kind", message, fix).mistake_if(!is_harmless))
}

pub(super) fn result_type(it: &Evidence) -> Option<Verdict> {
    let (setup, call, all) = (&it.descriptor.setup, it.site.call(), it.exactly(it.site.fetches));
    let (is_float_asked, format) = (it.site.form.result.starts_with('f'), setup.format);
    if is_float_asked == (setup.fetched_type() == DataType::F32) {
        return None;
    }
    let results = it.fetches.iter().map(|(sampled, _)| sampled.fetch.result[0]);
    let bits = results.clone().find(|&bits| bits != 0).unwrap_or(0);
    if is_float_asked {
        let message = format!(
            "{all} take the {format} texels as floats, which only reinterprets the bits: {} arrives as {}.",
            setup.fetched_value(bits),
            short(f32::from_bits(bits).into())
        );
        let integer = if format.is_signed_integer() { "int" } else { "unsigned" };
        let (other, mending) = match format.bytes() {
            4 => ("upload floats", it.with_options("Upload as f32", |it| it.texture.format = Some(DataType::F32))),
            _ => (
                "set cudaReadModeNormalizedFloat",
                it.with_options("Read as normalized float", |it| it.texture.read = Some(ReadMode::NormalizedFloat)),
            ),
        };
        return Some(
            Verdict::mistake("result-type", message, format!("Call {call}<{integer}>, or {other}.")).mended(mending),
        );
    }
    let example = format!("{} arrives as {bits}, whose low byte is {}", short(f32::from_bits(bits).into()), bits & 255);
    if format.is_float() || it.descriptor.packing.is_some() {
        let message = format!("{all} take a float as an integer, which only reinterprets the bits: {example}.");
        return Some(Verdict::mistake("result-type", message, format!("Call {call}<float>, and convert the result.")));
    }
    let (full, flag) = (
        setup.full_scale(),
        if it.texture.is_from_runtime { "cudaReadModeElementType" } else { "CU_TRSF_READ_AS_INTEGER too" },
    );
    let message = format!(
        "{all} ask for an integer, but the texture returns each {format} as a float, divided by {full}: {example}."
    );
    let fix = format!("Set {flag}, with the point filter. Or call {call}<float> and multiply by {full}.");
    let mending = it.with_options("Read as integers", |it| {
        (it.texture.read, it.texture.filter) = (Some(ReadMode::Element), crate::texture::Filter::Point);
    });
    Some(Verdict::mistake("result-type", message, fix).mended(mending))
}

pub(super) fn channels(it: &Evidence) -> Option<Verdict> {
    let (channels, used) = (it.descriptor.setup.channels, 8 - it.site.form.used.leading_zeros() as usize);
    let is_gather = it.fetches.first().is_some_and(|(sampled, _)| matches!(sampled.request.lookup, Lookup::Gather(_)));
    (used > channels && !is_gather && it.descriptor.packing.is_none() && it.site.is_plain()).then(|| {
        let message = format!("The code uses {used} components of the result, and the texels have only {channels}.");
        Verdict::note("missing-channels", message, "Give the array's channel description the type that is fetched.")
    })
}
