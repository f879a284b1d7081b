//! What the address modes do to fetches at the edge.

use super::Verdict;
use super::evidence::Evidence;
use crate::capture::Sampled;
use crate::cpu::Steps;
use crate::texture::{AddressMode, Lookup};
use crate::volume::{Axis, PerAxis};

pub(super) fn judge(it: &Evidence) -> Vec<Verdict> {
    [unset(it).or_else(|| opposite(it)), fading(it)].into_iter().flatten().collect()
}

/// Whether a fetch has weight beyond an end of the axis.
fn reaches_out(steps: &Steps, axis: Axis) -> bool {
    !(0..=(steps.finer.addressing[axis].length as i64 - 1) << 8).contains(&steps.finer.landings[axis].unclamped)
}

/// Whether it does so from inside the texture, by blending.
fn blends_out(it: &Evidence, sampled: &Sampled, steps: &Steps, axis: Axis) -> bool {
    let is_inside =
        |axis: Axis| (0.0..=it.length(axis)).contains(&(f64::from(sampled.request.at[axis]) * it.unit(axis)));
    it.is_linear()
        && !matches!(sampled.request.lookup, Lookup::Gather(_))
        && reaches_out(steps, axis)
        && it.axes().all(is_inside)
}

/// Wrap is 0 in the descriptor, so it is what remains on the last axes when a program sets only the first.
fn unset(it: &Evidence) -> Option<Verdict> {
    let asked = it.descriptor.setup.sampler.address;
    let first = it.axes().find(|&axis| asked[axis] != asked.x)?;
    let rest: Vec<Axis> = it.axes().filter(|&axis| axis as usize >= first as usize).collect();
    let matters =
        |axis: Axis| it.mode(axis) != it.mode(Axis::X) && (it.length(axis) > 1.0 || asked.x == AddressMode::Border);
    if rest.iter().any(|&axis| asked[axis] != AddressMode::Wrap) || !rest.iter().any(|&axis| matters(axis)) {
        return None;
    }
    let is_touched = |steps: &Steps| rest.iter().any(|&axis| matters(axis) && reaches_out(steps, axis));
    let names = rest.iter().map(|axis| axis.name()).collect::<Vec<_>>().join(" and ");
    let cause = format!("x has {}, but {names} has wrap, which is what a zeroed descriptor means.", asked.x);
    let is_any = it.fetches.iter().any(|(_, steps)| is_touched(steps));
    let message = match (is_any, it.mode(first)) {
        (false, _) => format!("{cause} No sampled fetch comes near those edges."),
        (true, mode) => {
            let effect = if mode == AddressMode::Wrap {
                "read from the opposite edge"
            } else {
                "are clamped, as wrap is without normalized coordinates"
            };
            format!("{cause} {} {effect}.", it.about(it.share(|_, steps| is_touched(steps))))
        }
    };
    // Going round more than once is tiling, and meant.
    let is_tiled = it.mode(first) == AddressMode::Wrap && rest.iter().any(|&axis| it.reach(axis) > 0.75);
    let fix = format!("Set addressMode for all {} axes.", it.axes().count());
    let mending =
        it.with_options(format!("Set {names} to {}", asked.x), |it| it.texture.address = PerAxis::splat(asked.x));
    Some(Verdict::note("address-unset", message, fix).mistake_if(is_any && !is_tiled).mended(mending))
}

/// The axes in this mode on which some fetch blends with what lies beyond, the count of those, and the fix.
fn blending(it: &Evidence, mode: AddressMode, axes: Vec<Axis>) -> Option<(Axis, String, crate::capture::Mending)> {
    let is_touched = |axis: Axis| it.fetches.iter().any(|(sampled, steps)| blends_out(it, sampled, steps, axis));
    let axes: Vec<Axis> = axes.into_iter().filter(|&axis| it.mode(axis) == mode && is_touched(axis)).collect();
    let count = it.about(it.share(|sampled, steps| axes.iter().any(|&axis| blends_out(it, sampled, steps, axis))));
    let mending = it.with_options("Clamp instead", |it| {
        axes.iter().for_each(|&axis| it.texture.address[axis] = AddressMode::Clamp)
    });
    Some((*axes.first()?, count, mending))
}

fn opposite(it: &Evidence) -> Option<Verdict> {
    // A program that goes well outside means to wrap.
    let (axis, count, mending) =
        blending(it, AddressMode::Wrap, it.long_axes().filter(|&axis| it.reach(axis) < 0.01).collect())?;
    let message = format!("{count} blend an edge with the opposite one, since {axis} has wrap.");
    let fix = "If that is not meant, set the address mode of every axis: a zeroed descriptor means wrap.";
    Some(Verdict::note("edge-blends-with-opposite", message, fix).mended(mending))
}

fn fading(it: &Evidence) -> Option<Verdict> {
    let (axis, count, mending) = blending(it, AddressMode::Border, it.axes().collect())?;
    let message = format!("{count} lie in the outer half texel, and fade into the border. {}.", it.runs(axis));
    let fix = "Use clamp, or stay between the first and the last texel's centre.";
    Some(Verdict::note("edge-fades-to-border", message, fix).mended(mending))
}
