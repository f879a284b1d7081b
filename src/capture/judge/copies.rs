//! Copies that failed, and copies that worked but put texels in the wrong places.

use std::collections::{HashMap, HashSet};

use texelscope_capture::layout::{Misreading, misreading};
use texelscope_capture::{Evidence, Layout, Shape, Side, Transfer};

use super::Verdict;
use super::calls::{error_name, is_sticky};
use super::filling::how_known;
use crate::capture::{Capture, Mending};

/// Looking for seams takes some milliseconds for each array.
const MOST_SEARCHED: usize = 32;

/// Bytes, rows and slices.
fn room(shape: &Shape) -> Option<[u64; 3]> {
    let [width, height, depth] = shape.size().to_array().map(|length| length as u64);
    Some([width * shape.texel_bytes()?, height, depth])
}

/// An id, the cause and the fix.
fn explain(copy: &Transfer, shape: Option<Shape>) -> Option<(&'static str, String, String)> {
    let ([row, rows, slices], texel) = (copy.extent, shape.and_then(|shape| shape.texel_bytes()).unwrap_or(1));
    let told = |id, cause: String, fix: &str| Some((id, cause, fix.to_owned()));
    let (is_3d, zero) = (copy.call.contains("3D"), "Zero the parameters first, as in cudaMemcpy3DParms copy = {}");
    let is_beyond =
        |offset: [u64; 3], room: [u64; 3]| (0..3).any(|axis| offset[axis] > 0 && offset[axis] >= room[axis]);
    let to_room = shape.as_ref().and_then(room).unwrap_or([copy.to_layout[0], copy.to_layout[1], 1 << 20]);
    let from_room = if copy.from == Side::Array { [1 << 21; 3] } else { [copy.pitch, copy.slice_height, 1 << 20] };
    if copy.from == Side::Unclear || copy.to == Side::Unclear {
        let cause = format!(
            "its {} is not exactly one array or pointer that exists",
            if copy.to == Side::Unclear { "destination" } else { "source" }
        );
        let is_absent = copy.ends.contains(&0) || !is_3d;
        return if is_absent {
            told("copy-failed", cause, "Check that it was allocated")
        } else {
            told("copy-not-zeroed", cause, zero)
        };
    } else if is_3d && (is_beyond(copy.offset, to_room) || is_beyond(copy.from_offset, from_room)) {
        return told(
            "copy-not-zeroed",
            format!("it goes from the position {:?} to {:?}, which cannot be meant", copy.from_offset, copy.offset),
            zero,
        );
    }
    if let Some(room) = shape.as_ref().and_then(room) {
        let (width, asked) = (room[0] / texel, row / texel);
        if texel > 1 && asked == room[0] && is_3d {
            let fix = format!("With an array, the extent counts texels, not bytes: use a width of {width}");
            return told(
                "copy-width-in-bytes",
                format!("the extent's width is {asked}, and the array's is {width}"),
                &fix,
            );
        } else if (0..3).any(|axis| copy.offset[axis].saturating_add(copy.extent[axis]) > room[axis]) {
            let cause = format!(
                "it copies {asked} x {rows} x {slices} texels to {:?}, and the array is {width} x {} x {}",
                copy.offset, room[1], room[2]
            );
            return told("copy-exceeds-array", cause, "Check the order of the lengths, and the array's type");
        }
    }
    let ends = [("source", copy.from, [copy.pitch, copy.slice_height]), ("destination", copy.to, copy.to_layout)];
    for (name, _, [pitch, slice_height]) in ends.into_iter().filter(|(_, side, _)| *side != Side::Array) {
        if pitch < row {
            let fix = if pitch.saturating_mul(4) == row.saturating_mul(3) {
                "Pad three channels to four".into()
            } else {
                format!("The pitch counts bytes, not texels: use at least {row}")
            };
            return told(
                "copy-pitch-too-small",
                format!("the {name}'s pitch is {pitch} bytes, and a row takes {row}"),
                &fix,
            );
        } else if is_3d && slice_height < rows {
            let cause =
                format!("the {name}'s slice height is {slice_height} rows, below the extent's height of {rows}");
            return told(
                "copy-slice-height-too-small",
                cause,
                &format!("make_cudaPitchedPtr takes the pitch, the width and the height: end it with {rows}"),
            );
        }
    }
    let place = |side| if side == Side::Host { "host" } else { "card" };
    let right = 2 * u32::from(copy.from != Side::Host) + u32::from(copy.to != Side::Host);
    if let Some(direction) = copy.direction.filter(|&direction| direction != right && direction != 4) {
        let cause =
            format!("it goes from the {} to the {}, and its kind is {direction}", place(copy.from), place(copy.to));
        return told("copy-direction", cause, "Set the kind to cudaMemcpyDefault");
    }
    copy.available.and_then(|available| {
        let last_row = slices.checked_sub(1)?.checked_mul(copy.slice_height)?.checked_add(rows.checked_sub(1)?)?;
        let end = last_row.checked_mul(copy.pitch)?.checked_add(row).filter(|&end| end > available)?;
        told(
            "copy-overruns-source",
            format!("it reads {end} bytes from an allocation of {available}"),
            "Check the extent, the pitch and the slice height",
        )
    })
}

fn failed(copy: &Transfer, shape: Option<Shape>) -> Verdict {
    let (failed, [row, rows, slices]) = (format!("It failed with {}", error_name(copy.error)), copy.extent);
    match explain(copy, shape) {
        Some((id, cause, fix)) => Verdict::mistake(id, format!("{failed}, and copied nothing: {cause}."), fix + "."),
        None => Verdict::mistake(
            "copy-failed",
            format!("{failed}, for {row} bytes x {rows} x {slices}."),
            "Check its arguments, and what it returns.",
        ),
    }
}

fn sheared(copy: &Transfer, held: Layout) -> Option<Verdict> {
    // In memory whose layout is known, a multiple takes every second row or slice, say, which is done on purpose.
    let is_measured = matches!(held.evidence, Evidence::Allocated | Evidence::Written);
    let differs = |given: u64, held: u64| given != held && !(is_measured && given.is_multiple_of(held));
    let (how, [_, rows, slices]) = (how_known(held.evidence), copy.extent);
    if (rows > 1 || slices > 1) && differs(copy.pitch, held.pitch) {
        let message = format!(
            "The pitch is {} bytes, but the source's rows are {} apart, {how}. So each row starts in the wrong place.",
            copy.pitch, held.pitch
        );
        return Some(Verdict::mistake("copy-shears-rows", message, format!("Pass a pitch of {}.", held.pitch)));
    }
    let height = held.slice_height.filter(|&height| slices > 1 && differs(copy.slice_height, height))?;
    let message = format!(
        "The slice height is {} rows, but the source's slices are {height} apart, {how}. So each slice starts in the wrong place.",
        copy.slice_height
    );
    Some(Verdict::mistake("copy-shears-slices", message, format!("Pass {height} as the pitched pointer's ysize.")))
}

fn worked(copy: &Transfer) -> Option<Verdict> {
    let [row, rows, slices] = copy.extent;
    if copy.extent.contains(&0) {
        let message = format!(
            "Its extent has a {} of 0, so it copies nothing, and CUDA reports no error.",
            if rows == 0 { "height" } else { "depth" }
        );
        return (row > 0 && copy.call.contains("3D")).then(|| {
            Verdict::mistake("copy-is-empty", message, "In a copy, an axis that the array lacks has the length 1.")
        });
    }
    let skips = match copy.from {
        Side::Host if rows > 1 && copy.pitch > row => format!(
            "It takes {row} bytes of every {}. If the host's rows have no gaps, they are sheared or cut short.",
            copy.pitch
        ),
        Side::Host if slices > 1 && copy.slice_height > rows => format!(
            "It takes {rows} rows of every {}. If the host's slices have no gaps, they are sheared.",
            copy.slice_height
        ),
        _ => String::new(),
    };
    let fix = "Check the pitch and the slice height. Except in a 3D copy with an array, the width counts bytes.";
    copy.held
        .and_then(|held| sheared(copy, held))
        .or((!skips.is_empty()).then(|| Verdict::note("copy-skips-bytes", skips, fix)))
}

/// For an array that one copy has filled from the host, without gaps.
fn misread(copy: &Transfer, shape: &Shape, content: &[u8]) -> Option<Verdict> {
    let ((dtype, _), texel, size) = (shape.texel()?, shape.texel_bytes()?, shape.size().to_array());
    let held = |pitch, slice_height| Layout { pitch, slice_height, evidence: Evidence::Values };
    match misreading(content, dtype, texel as usize, size)? {
        Misreading::Rows(texels) => sheared(copy, held(texels as u64 * texel, None)),
        Misreading::Slices(rows) => sheared(copy, held(copy.pitch, Some(rows as u64))),
        Misreading::Order(order) => {
            let declared = |order: [usize; 3]| {
                order
                    .iter()
                    .rev()
                    .filter(|&&axis| size[axis] > 1)
                    .map(|&axis| format!("[{}]", size[axis]))
                    .collect::<String>()
            };
            let (host, wanted) = (declared(order), declared([0, 1, 2]));
            let message = format!(
                "To judge by its values, the host's array is a{host}, and the same bytes are read as a{wanted}. That scrambles them; it is not a transposition."
            );
            let fix =
                "A texture's x is the last index in C. Declare the array a[z][y][x], or transpose it before the copy.";
            Some(
                Verdict::mistake("copy-scrambles-axes", message, fix)
                    .mended(Mending { host_order: Some(order), ..Mending::named("Transpose the array") }),
            )
        }
    }
}

pub(super) fn verdicts(capture: &Capture) -> Vec<Verdict> {
    let recording = &capture.recording;
    let (mut contents, mut writers) = (HashMap::new(), HashMap::<usize, usize>::new());
    for sight in recording.launches.iter().flat_map(|launch| &launch.sights) {
        let texture = &recording.textures[sight.texture];
        if let Some((array, content)) = texture.memory.array().zip(sight.content) {
            contents.entry((array, texture.shape)).or_insert(content);
        }
    }
    recording
        .copies
        .iter()
        .filter(|copy| copy.error == 0)
        .flat_map(|copy| copy.array)
        .for_each(|array| *writers.entry(array).or_default() += 1);
    let (mut all, mut sources, mut searched) = (Vec::new(), HashMap::new(), HashSet::new());
    for copy in recording.copies.iter().filter(|copy| !is_sticky(copy.error)) {
        let shape = copy.array.map(|array| recording.arrays[array].shape.level(copy.level));
        let mut verdict = if copy.error == 0 { worked(copy) } else { Some(failed(copy, shape)) };
        if let (None, Some(array), Some(shape)) = (&verdict, copy.array, shape) {
            let is_sole = writers.get(&array) == Some(&1)
                && !recording.arrays[array].has_other_writers
                && shape.packing().is_none();
            let content = contents
                .get(&(array, shape))
                .filter(|_| is_sole && room(&shape) == Some(copy.extent) && copy.held.is_none());
            let content =
                content.filter(|&&content| searched.len() < MOST_SEARCHED && searched.insert((content, shape)));
            verdict = content.and_then(|&content| misread(copy, &shape, &recording.contents[content]));
        }
        if let Some(fingerprint) = copy.fingerprint.filter(|_| verdict.is_none()) {
            let first: &Transfer = sources.entry((fingerprint, copy.ends[0], copy.extent, copy.to)).or_insert(copy);
            let earlier = first
                .place
                .as_ref()
                .filter(|_| first.place != copy.place)
                .map_or("an earlier copy".into(), |place| place.to_string());
            let message = format!("It copies the same host data as {earlier}, to another place.");
            verdict = (first.ends[1] != copy.ends[1]).then(|| {
                Verdict::note(
                    "copy-repeats-source",
                    message,
                    "If they should differ, set the source anew for each copy.",
                )
            });
        }
        all.extend(verdict.map(|verdict| verdict.at_call(capture, &copy.call, &copy.place, copy.array)));
    }
    all
}
