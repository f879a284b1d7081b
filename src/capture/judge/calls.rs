//! Calls that failed, whether or not the program looked.

use texelscope_capture::{Failure, Memory, Sampling, Shape};

use super::Verdict;
use crate::capture::Capture;
use crate::capture::textures::resolve;
use crate::error::Error;
use crate::texture::{Api, Limits, TextureKind, TextureStorage};

const OUT_OF_MEMORY: u32 = 2;
const TEXTURE_ALIGNMENT: u64 = 512;

/// Such as "invalid pitch (error 12)". The two APIs share these numbers.
pub(super) fn error_name(error: u32) -> String {
    let name = match error {
        1 => "invalid value",
        2 => "out of memory",
        12 => "invalid pitch",
        20 => "invalid channel descriptor",
        21 => "invalid direction",
        26 => "invalid filter setting",
        27 => "invalid norm setting",
        201 => "invalid context",
        400 => "invalid handle",
        700 => "an illegal address",
        710 => "a failed assertion",
        715 => "an illegal instruction",
        716 => "a misaligned address",
        719 => "a launch failure",
        801 => "not supported",
        _ => return format!("error {error}"),
    };
    format!("{name} (error {error})")
}

/// After a kernel's fault, every call fails with its error.
pub(super) fn is_sticky(error: u32) -> bool {
    matches!(error, 700 | 702 | 710 | 714..=719)
}

fn extent(shape: &Shape) -> String {
    shape.extent.iter().filter(|&&length| length > 0).map(u64::to_string).collect::<Vec<_>>().join(" x ")
}

/// An id, the cause and the fix, where they can be told.
fn explain(failure: &Failure) -> Option<(&'static str, String, String)> {
    let told = |id, cause: String, fix: &str| Some((id, cause, fix.to_owned()));
    let Some(shape) = failure.shape else {
        failure.sampling?;
        return told(
            "texture-refused",
            "its resource is no array that exists".into(),
            "Zero the descriptors, and check that the array was made",
        );
    };
    if shape.channels == 3 && shape.packing().is_none() {
        return told(
            "no-such-channel-count",
            "a texel has 1, 2 or 4 channels, not 3".into(),
            "Use 4 channels, and pad each texel of the data to match",
        );
    }
    let Some((format, _)) = shape.texel() else {
        return told(
            "no-such-texel-type",
            "its channels are not all 8-, 16- or 32-bit integers, or 16- or 32-bit floats".into(),
            "Use one of those types, such as float for double",
        );
    };
    let [width, height, depth] = shape.extent;
    if width == 0 || shape.kind() == TextureKind::ThreeD && height == 0 {
        return told(
            "array-refused",
            format!("its extent is {width} x {height} x {depth}"),
            "Only the last axes may be 0",
        );
    }
    let memory = failure.memory.unwrap_or(Memory::Array { array: None, level: 0 });
    if let Memory::Linear { address, .. } | Memory::Pitched { address, .. } = memory
        && !address.is_multiple_of(TEXTURE_ALIGNMENT)
    {
        let cause =
            format!("its address is {} bytes past a multiple of {TEXTURE_ALIGNMENT}", address % TEXTURE_ALIGNMENT);
        return told(
            "address-misaligned",
            cause,
            "Start the texture where the allocation does, and add the offset to the coordinates",
        );
    }
    let (api, sampling) = (if failure.call.starts_with("cuda") { Api::Runtime } else { Api::Driver }, failure.sampling);
    if sampling.is_some_and(|it| it.address.iter().any(|&mode| mode > 3) || it.filter > 1 || it.mip_filter > 1) {
        return told(
            "texture-refused",
            "its descriptor holds values that mean nothing".into(),
            "Zero it first, as in cudaTextureDesc sampler = {}",
        );
    }
    if failure.error == 27 && shape.packing().is_none() {
        let cause = format!("only 8- and 16-bit integers can be read as normalized float, not {format}");
        return told("cannot-normalize", cause, "Use cudaReadModeElementType");
    }
    let options = sampling.unwrap_or(Sampling::default()).options(
        &shape,
        &memory,
        if sampling.is_some() { api } else { Api::Driver },
    );
    let (Err(Error::Refused { cause, fix, .. }) | Err(Error::Invalid { cause, fix })) = resolve(&options, &shape)
    else {
        return None;
    };
    let is_too_large = cause.contains("must fit");
    Some(match memory {
        _ if is_too_large => {
            let is_in_bytes = shape
                .texel_bytes()
                .is_some_and(|bytes| bytes > 1 && width.is_multiple_of(bytes) && width / bytes == height);
            let has_other_order = options.storage == Some(TextureStorage::Array)
                && Limits::HOPPER.allow([shape.size().y, shape.size().z, shape.size().x].into());
            let fix = match shape.kind() {
                _ if is_in_bytes => "An array's width counts texels, not bytes",
                TextureKind::ThreeD if has_other_order => {
                    "The limit is on each axis, not on the memory. Make the long axis the depth, or split the volume"
                }
                _ => "The limit is on each axis, not on the memory. Split it into parts",
            };
            ("size-above-limit", cause, fix.into())
        }
        _ if failure.error == 26 => ("cannot-filter-integers", cause, fix),
        Memory::Pitched { pitch, .. } if !pitch.is_multiple_of(32) => ("pitch-misaligned", cause, fix),
        _ => (if sampling.is_some() { "texture-refused" } else { "array-refused" }, cause, fix),
    })
}

fn of_failure(failure: &Failure) -> Verdict {
    let failed = format!("It failed with {}", error_name(failure.error));
    let asked = failure.shape.map_or(String::new(), |shape| format!(", for {} texels", extent(&shape)));
    match explain(failure) {
        // Asking for less until it fits is a way to size a buffer.
        _ if failure.error == OUT_OF_MEMORY => {
            Verdict::note("out-of-memory", format!("{failed}{asked}."), "Use less of the card's memory.")
        }
        Some((id, cause, fix)) => Verdict::mistake(id, format!("{failed}: {cause}."), fix + "."),
        None => {
            let id = if failure.call.contains("Memcpy") { "copy-failed" } else { "call-failed" };
            Verdict::mistake(id, format!("{failed}{asked}."), "Check its arguments, and what it returns.")
        }
    }
}

pub(super) fn verdicts(capture: &Capture) -> Vec<Verdict> {
    let recording = &capture.recording;
    let placed = |failure: &Failure| of_failure(failure).at_call(capture, &failure.call, &failure.place, None);
    let mut all: Vec<Verdict> =
        recording.failures.iter().filter(|failure| !is_sticky(failure.error)).map(placed).collect();
    let fix = "Every later call fails too. compute-sanitizer finds the line.";
    let calls = recording.failures.iter().map(|it| (it.error, &it.call, &it.place));
    let mut calls = calls.chain(recording.copies.iter().map(|it| (it.error, &it.call, &it.place)));
    if let Some(launch) = recording.launches.iter().find(|launch| launch.error != 0) {
        let message = format!(
            "Launch {}, or the work just before it, ended with {}. Its fetches are lost.",
            launch.first,
            error_name(launch.error)
        );
        all.push(Verdict { subject: launch.kernel.clone(), ..Verdict::mistake("kernel-failed", message, fix) });
    } else if let Some((error, call, place)) = calls.find(|(error, ..)| is_sticky(*error)) {
        let message = format!("It failed because an earlier kernel ended with {}.", error_name(error));
        all.push(Verdict::mistake("kernel-failed", message, fix).at_call(capture, call, place, None));
    }
    all
}
