//! Coordinates that are in the wrong unit or order, or that leave the texture.

use super::Verdict;
use super::evidence::{Evidence, counted, is_whole, short};
use crate::capture::Mending;
use crate::texture::AddressMode;
use crate::volume::Axis;

/// The first that applies.
pub(super) fn position(it: &Evidence) -> Option<Verdict> {
    [index, texels_when_normalized, other_unit, reversed, unrepeated, fractions_when_texels, outside]
        .into_iter()
        .find_map(|check| check(it))
}

pub(super) fn not_finite(it: &Evidence) -> Option<Verdict> {
    (it.site.not_finite > 0).then(|| {
        let is_odd = |at: [f32; 3]| at.iter().any(|part| !part.is_finite());
        let first = it.fetches.iter().map(|(sampled, _)| sampled).find(|it| is_odd(it.request.at.to_array()));
        let first = first.map_or(String::new(), |it| {
            format!(", as in thread {:?} of block {:?}", it.fetch.thread(), it.fetch.block())
        });
        let message =
            format!("{} have a coordinate that is not finite{first}. NaN counts as 0.", it.exactly(it.site.not_finite));
        let verdict = Verdict::note("coordinate-not-finite", message, "Look for a division by 0, such as by n - 1.");
        verdict.mistake_if(it.site.not_finite >= it.site.fetches.div_ceil(2))
    })
}

pub(super) fn layers(it: &Evidence) -> Option<Verdict> {
    let ([least, most], last) = (it.site.ranges[3]?, it.descriptor.layers() as f64 - 1.0);
    let (runs, fix) = (
        format!("The layer runs from {least} to {most}"),
        format!("Keep it within 0..{last} yourself: no address mode applies to it."),
    );
    if least < 0.0 {
        let message =
            format!("{runs}. It is taken as unsigned, so a negative one reads the last layer, not the first.");
        return Some(
            Verdict::mistake("negative-layer", message, fix)
                .mended(Mending { least_layer: Some(0), ..Mending::named("Use layer 0") }),
        );
    }
    let share = it.share(|sampled, _| f64::from(sampled.request.layer.unwrap_or(0)) > last);
    let message = format!("{runs}, and the last is {last}, which is read instead.");
    (most > last)
        .then(|| Verdict::note("layer-out-of-range", message, fix).mistake_if(share >= 0.5 && most > last + 1.0))
}

fn index(it: &Evidence) -> Option<Verdict> {
    let (outside, [least, most]) =
        (it.site.outside.filter(|&count| count > 0 && it.site.form.is_indexed())?, it.site.ranges[0]?);
    let (length, bytes) = (it.descriptor.size.x as u64, it.texture.shape.texel_bytes()?);
    let message = format!(
        "{} return 0. The index runs from {least} to {most}, and there are {} texels.",
        it.exactly(outside),
        counted(length)
    );
    let needed = u64::from(most as u32) + 1;
    let is_in_texels = bytes > 1 && least >= 0.0 && needed / bytes == length;
    let fix = match is_in_texels {
        true => format!("sizeInBytes counts bytes, not texels: use {}.", needed * bytes),
        false => "Check the index and sizeInBytes. No address mode applies to tex1Dfetch.".into(),
    };
    // Spare threads of a last block may fetch past the end, and throw the result away.
    let is_far = least > 2.0 * length as f64 || it.share_outside() > 0.5 && most > length as f64 + 1024.0;
    Some(Verdict::note("index-out-of-range", message, fix).mistake_if(is_in_texels || is_far))
}

/// The axis that goes farthest out, of those that do not repeat.
fn worst(it: &Evidence) -> Option<Axis> {
    let bounded = it.axes().filter(|&axis| !it.mode(axis).is_periodic() && it.reach(axis) >= 0.0);
    bounded.max_by(|&a, &b| it.reach(a).total_cmp(&it.reach(b))).filter(|_| it.site.outside > Some(0))
}

/// Such as "All 320 fetches are clamped."
fn effect(it: &Evidence, axis: Axis) -> String {
    let effect = if it.mode(axis) == AddressMode::Border { "read the border" } else { "are clamped" };
    let is_mixed = it.axes().any(|axis| it.mode(axis).is_periodic() && it.reach(axis) > 0.0);
    format!("{} {}.", it.exactly(it.site.outside.unwrap_or(0)), if is_mixed { "fall outside" } else { effect })
}

fn texels_when_normalized(it: &Evidence) -> Option<Verdict> {
    let fits = |axis: Axis| {
        it.range(axis)[0] >= -2.0 - it.length(axis) / 8.0 && it.range(axis)[1] <= it.length(axis) * 1.125 + 2.0
    };
    let large = it.axes().filter(|&axis| it.range(axis)[1] > 1.25 && it.range(axis)[1] >= it.length(axis) / 2.0);
    let axis = large.max_by(|&a, &b| it.range(a)[1].total_cmp(&it.range(b)[1]));
    let axis = axis.filter(|_| it.descriptor.is_normalized() && it.axes().all(fits))?;
    let values = it.values(axis);
    let is_lattice = values.len() > 1 && values.iter().all(|value| is_whole(value - values[0]));
    let effect = match it.mode(axis) {
        mode if mode.is_periodic() && is_lattice => {
            format!("Under {mode}, {} land on the same places.", it.exactly(it.site.fetches).to_lowercase())
        }
        mode if !mode.is_periodic() && it.share_outside() >= 0.45 && (is_lattice || it.range(axis)[1] > 3.0) => {
            effect(it, axis)
        }
        _ => return None,
    };
    let message = format!("{effect} {}, which looks like texels, but the texture is normalized.", it.runs(axis));
    let other = if it.descriptor.levels > 1 { "With mipmaps it always is." } else { "Or set normalizedCoords to 0." };
    let scale = Axis::ALL.map(|axis| if it.range(axis)[1] > 1.25 { 1.0 / it.length(axis) } else { 1.0 });
    let verdict = Verdict::mistake(
        "texel-coordinates-when-normalized",
        message,
        format!("Divide by the size, {}. {other}", it.size()),
    );
    Some(verdict.mended(Mending { scale, ..Mending::named("Divide by the size") }))
}

fn other_unit(it: &Evidence) -> Option<Verdict> {
    let is_far = |&axis: &Axis| it.reach(axis) > 1.0 && it.reach(axis) * it.length(axis) > 4.0;
    let axis = worst(it).filter(is_far).filter(|_| it.share_outside() >= 0.85)?;
    // Without knowing the unit, the best guess is that the range is meant to span the texture.
    let mut mending = Mending::named("Fit the range to the texture");
    for axis in it.axes().filter(|&axis| it.reach(axis) > 0.0) {
        let ([least, most], at) = (it.range(axis), axis as usize);
        mending.scale[at] = if most > least { (it.length(axis) - 1.0) / (most - least) / it.unit(axis) } else { 0.0 };
        mending.shift[at] = 0.5 / it.unit(axis) - least * mending.scale[at];
    }
    let (effect, runs) = (effect(it, axis), it.runs(axis));
    Some(if it.descriptor.is_normalized() {
        let fix = format!("Turn each position into an index, add 0.5, and divide by the size, {}.", it.size());
        Verdict::mistake("coordinates-not-normalized", format!("{effect} {runs}, but the texture is normalized."), fix)
            .mended(mending)
    } else {
        let message = format!("{effect} {runs}, but the texture is {}.", it.size());
        // A few fetches far out are how a program tries an address mode.
        let verdict = Verdict::note("world-coordinates", message, "Turn each position into an index, and add 0.5.");
        verdict.mistake_if(it.site.fetches >= 16).mended(mending)
    })
}

fn reversed(it: &Evidence) -> Option<Verdict> {
    let count = it.axes().count();
    let spans = |axis: Axis, of: Axis| {
        let [least, most] = it.range(axis).map(|end| end * it.unit(axis));
        (0.0..1.0).contains(&least) && (it.length(of) - 1.001..it.length(of)).contains(&most)
    };
    let orders = [[2, 1, 0], [1, 0, 2], [0, 2, 1], [1, 2, 0], [2, 0, 1]].into_iter();
    let fits = |from: &[usize; 3]| {
        from[..count].iter().zip(Axis::ALL).all(|(&from, axis)| from < count && spans(Axis::ALL[from], axis))
    };
    let (axis, from) = (worst(it).filter(|&axis| it.reach(axis) > 0.0)?, orders.filter(|_| count > 1).find(fits)?);
    let order: Vec<_> = from[..count].iter().map(|&from| Axis::ALL[from].name()).collect();
    let message = format!(
        "{} {}, but the texture is {}, which the coordinates fit as ({}).",
        effect(it, axis),
        it.runs(axis),
        it.size(),
        order.join(", ")
    );
    let fix = if count == 3 {
        "x is the last index in C: a[k][j][i] is at (i, j, k)."
    } else {
        "a[row][column] is at (column, row)."
    };
    let scale = Axis::ALL.map(|axis| it.unit(Axis::ALL[from[axis as usize]]) / it.unit(axis));
    Some(Verdict::mistake("coordinates-reversed", message, fix).mended(Mending {
        from,
        scale,
        ..Mending::named("Swap the coordinates")
    }))
}

/// Wrap is 0, so a zeroed descriptor asks for it, and many a correct stencil relies on getting clamp instead.
fn unrepeated(it: &Evidence) -> Option<Verdict> {
    let asked = it.descriptor.setup.sampler.address;
    let is_out = |at: f32, axis: Axis| !(0.0..=it.length(axis)).contains(&(f64::from(at) * it.unit(axis)));
    let share = |axis: Axis| it.share(|sampled, _| is_out(sampled.request.at[axis], axis));
    let is_unset = |axis: Axis| asked[axis] == AddressMode::Wrap && asked.x != AddressMode::Wrap;
    let changed = it.axes().filter(|&axis| asked[axis] != it.mode(axis) && !is_unset(axis) && it.reach(axis) >= 0.0);
    let axis = changed.max_by(|&a, &b| it.reach(a).total_cmp(&it.reach(b))).filter(|_| it.site.outside > Some(0))?;
    let message = format!(
        "{} {}, and without normalized coordinates CUDA turns {} into clamp.",
        effect(it, axis),
        it.runs(axis),
        asked[axis]
    );
    // The spare threads of a last block go some way out too, but only past the far end, and they start at the near one.
    let is_overhang = it.range(axis)[0].abs() * it.unit(axis) < it.length(axis) / 8.0 && it.reach(axis) < 0.5;
    let is_meant = asked[axis] == AddressMode::Mirror || it.reach(axis) >= 0.2 && share(axis) >= 0.2 && !is_overhang;
    let fix = format!("Set normalizedCoords, and divide by the size, {}.", it.size());
    let fix = if is_meant { fix } else { format!("{fix} If clamp is what you want, ask for it.") };
    let scale = Axis::ALL.map(|axis| it.unit(axis) / it.length(axis));
    let mending = Mending { scale, ..it.with_options("Use normalized coordinates", |it| it.texture.normalized = true) };
    Some(Verdict::note("wrap-needs-normalized", message, fix).mistake_if(is_meant).mended(mending))
}

fn fractions_when_texels(it: &Evidence) -> Option<Verdict> {
    let is_small = it.long_axes().all(|axis| it.range(axis)[0] >= -0.01 && it.range(axis)[1] <= 1.01);
    let is_swept = |&axis: &Axis| {
        it.length(axis) > 2.0 && it.range(axis)[1] - it.range(axis)[0] > 0.55 && it.values(axis).len() > 2
    };
    let axis = it.long_axes().find(is_swept).filter(|_| is_small && !it.descriptor.is_normalized())?;
    let message = format!(
        "{} lie in the first texel of {}. {}, but the texture is not normalized.",
        it.exactly(it.site.fetches),
        it.size(),
        it.runs(axis)
    );
    let mending = it.with_options("Use normalized coordinates", |it| it.texture.normalized = true);
    Some(
        Verdict::mistake(
            "normalized-coordinates-when-texel",
            message,
            "Set normalizedCoords, or multiply by the size.",
        )
        .mended(mending),
    )
}

fn outside(it: &Evidence) -> Option<Verdict> {
    let axis = worst(it)?;
    let message = format!(
        "{} {}, and the texture ends at 0 and {}.",
        effect(it, axis),
        it.runs(axis),
        short(it.length(axis) / it.unit(axis))
    );
    Some(Verdict::note("outside-texture", message, "If that is not meant, check the coordinates."))
}
