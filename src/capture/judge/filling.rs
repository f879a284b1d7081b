//! Whether the memory under a texture holds what its fetches read.

use texelscope_capture::{Evidence as Known, Memory, Transfer};

use super::Verdict;
use super::evidence::{Evidence, counted};
use crate::cpu::Steps;

/// With more copies than this into one array, it is taken to be full.
const MOST_COPIES: usize = 256;

pub(super) fn array(it: &Evidence) -> Option<Verdict> {
    let (Memory::Array { array: Some(array), level }, recording) = (it.texture.memory, &it.capture.recording) else {
        return None;
    };
    let (texel, made) = (it.texture.shape.texel_bytes().unwrap_or(1), &recording.arrays[array]);
    // A launch that only warms the card up may come before the copy.
    let last = it.capture.tallies(it.site).map(|(launch, _)| recording.launches[launch].time).max()?;
    let all: Vec<&Transfer> = recording.copies.iter().filter(|copy| copy.array == Some(array)).collect();
    let good: Vec<&Transfer> =
        all.iter().copied().filter(|copy| copy.error == 0 && copy.time < last && !copy.extent.contains(&0)).collect();
    if made.has_other_writers || good.len() > MOST_COPIES {
        return None;
    }
    let named =
        |copy: &Transfer| copy.place.as_ref().map_or(copy.call.clone(), |place| format!("{} at {place}", copy.call));
    if good.is_empty() {
        let message = format!("{} read an array of {} that was never filled.", it.exactly(it.site.fetches), it.size());
        let fix = match all.first() {
            Some(copy) if copy.error != 0 => format!("Mend {}, which failed.", named(copy)),
            Some(copy) if copy.time >= last => format!("Move {} before the launch.", named(copy)),
            Some(copy) => format!("Mend {}, which copied nothing.", named(copy)),
            None => "Copy the data into it before the launch.".into(),
        };
        return Some(Verdict::mistake("array-never-filled", message, fix));
    }
    let unfilled = |steps: &Steps| {
        let taps = steps
            .levels()
            .flat_map(|it| it.taps.iter().filter(|tap| tap.weight > 0).filter_map(|tap| Some((it.level, tap.index?))));
        let is_filled = |&(step, index): &(usize, crate::volume::TexelIndex)| {
            let at = [index.x as u64 * texel, index.y as u64, index.z as u64];
            let holds = |copy: &&Transfer| {
                (0..3).all(|axis| at[axis].checked_sub(copy.offset[axis]).is_some_and(|it| it < copy.extent[axis]))
            };
            good.iter().filter(|copy| copy.level as usize == level as usize + step).any(holds)
        };
        let taps: Vec<_> = taps.collect();
        taps.first().copied().filter(|_| !taps.iter().any(is_filled))
    };
    let (share, (step, index)) =
        (it.share(|_, steps| unfilled(steps).is_some()), it.fetches.iter().find_map(|(_, steps)| unfilled(steps))?);
    let in_level = if it.descriptor.levels > 1 { format!(" of level {step}") } else { String::new() };
    let message = format!(
        "{} read texels that were never filled, such as ({}, {}, {}){in_level}.",
        it.about(share),
        index.x,
        index.y,
        index.z
    );
    let ([row, rows, slices], width) = (good[0].extent, it.descriptor.size.x as u64);
    let fix = match all.iter().find(|copy| copy.error != 0) {
        Some(failed) => format!("Mend {}, which failed.", named(failed)),
        None if row == width && texel > 1 => {
            format!("The width of {} counts bytes, not texels: use {}.", named(good[0]), row.saturating_mul(texel))
        }
        None if step > 0 => "Fill every level that is read, or lower maxMipmapLevelClamp.".into(),
        None => format!("Check the extent of {}, which is {} x {rows} x {slices} texels.", named(good[0]), row / texel),
    };
    Some(Verdict::note("array-partly-filled", message, fix).mistake_if(share >= 0.2))
}

/// Such as "as cudaMallocPitch made them".
pub(super) fn how_known(known: Known) -> &'static str {
    match known {
        Known::Allocated => "as they were allocated",
        Known::Written => "as an earlier copy wrote them",
        Known::Size => "to judge by where the data ends",
        Known::Values => "to judge by the values",
    }
}

pub(super) fn memory(it: &Evidence) -> Option<Verdict> {
    let (texel, size) = (it.texture.shape.texel_bytes()?, it.descriptor.size);
    let row = size.x as u64 * texel;
    let (end, available) = match it.texture.memory {
        Memory::Array { .. } => return None,
        Memory::Linear { available, .. } => {
            ((it.site.ranges[0]?[1].clamp(-1.0, size.x as f64 - 1.0) + 1.0) as u64 * texel, available)
        }
        Memory::Pitched { available, pitch, .. } => {
            let fix = "Set pitchInBytes to the bytes from one row to the next.";
            // A multiple of the true pitch reads every second row, say, which is done on purpose.
            let held = it.fetches.iter().filter_map(|(sampled, _)| sampled.sight?.held).next_back();
            if let Some(held) = held.filter(|held| size.y > 1 && !pitch.is_multiple_of(held.pitch)) {
                let message = format!(
                    "The texture's pitch is {pitch} bytes, but its rows are {} apart, {}. So each row starts in the wrong place.",
                    held.pitch,
                    how_known(held.evidence)
                );
                return Some(Verdict::mistake(
                    "pitch-shears-rows",
                    message,
                    format!("{fix} Use one pitch to fill it and to read it."),
                ));
            } else if pitch < row && size.y > 1 {
                let why = if pitch == size.x as u64 { " It equals the width in texels." } else { "" };
                let message = format!(
                    "The texture's pitch is {pitch} bytes and a row has {row}. CUDA accepts that, so the rows overlap.{why}"
                );
                return Some(Verdict::mistake("pitch-overlaps-rows", message, fix));
            }
            let last_row = it
                .fetches
                .iter()
                .flat_map(|(_, steps)| steps.live_taps())
                .filter_map(|tap| tap.index)
                .map(|it| it.y)
                .max()?;
            (last_row as u64 * pitch + texel, available)
        }
    };
    let available = available.filter(|&available| available < end)?;
    let message = format!(
        "The fetches reach byte {}, and the texture's allocation has only {}.",
        counted(end),
        counted(available)
    );
    Some(Verdict::mistake(
        "texture-overruns-memory",
        message,
        "Check the texture's size and pitch against the allocation.",
    ))
}
