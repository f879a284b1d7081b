//! Coordinates that miss the centres of the texels in a regular way.

use super::Verdict;
use super::evidence::{Evidence, is_whole, short};
use crate::capture::Mending;
use crate::texture::Lookup;
use crate::volume::Axis;

pub(super) fn judge(it: &Evidence) -> Option<Verdict> {
    // A gather is aimed between texels, and a centre in one level is an edge in the next.
    let aims_at_centres = it.fetches.iter().all(|(sampled, steps)| {
        !matches!(sampled.request.lookup, Lookup::Gather(_)) && steps.levels().all(|level| level.level == 0)
    });
    let checks = [source_order, corner_aligned, half_texel, point_on_edge, spans_edges];
    checks.into_iter().take_while(|_| aims_at_centres).find_map(|check| check(it))
}

fn source_order(it: &Evidence) -> Option<Verdict> {
    let (_, tally) = it.capture.tallies(it.site).next()?;
    let filled = it.capture.recording.instructions[tally.instruction].reversed_at.as_ref()?;
    let size = it.descriptor.size;
    let message = format!(
        "{filled} fills the array as a[x][y][z], and a texture's x is the last index in C. So this fetch at (x, y, z) reads a[z][y][x]."
    );
    let fix = "Fetch at (z, y, x), or fill the array as a[z][y][x].";
    let mending = Mending { from: [2, 1, 0], ..Mending::named("Swap x and z") };
    (size.x == size.z).then(|| Verdict::mistake("host-axis-order", message, fix).mended(mending))
}

/// Whether some of these whole numbers have no common factor, as neighbours do.
fn has_unit_step(values: &[f64]) -> bool {
    fn divisor(a: u64, b: u64) -> u64 {
        if b == 0 { a } else { divisor(b, a % b) }
    }
    values.iter().fold(0, |common, value| divisor(common, (value - values[0]).round() as u64)) == 1
}

/// From a coordinate that has texel centres at 0 and 1.
fn onto_centres(it: &Evidence, axes: &[Axis]) -> Mending {
    let mut mending = Mending::named("Use (i + 0.5) / n");
    for &axis in axes {
        mending.scale[axis as usize] = 1.0 - 1.0 / it.length(axis);
        mending.shift[axis as usize] = 0.5 / it.length(axis);
    }
    mending
}

fn corner_aligned(it: &Evidence) -> Option<Verdict> {
    let is_so = |&axis: &Axis| {
        let indices: Vec<f64> = it.values(axis).iter().map(|value| value * (it.length(axis) - 1.0)).collect();
        let is_inside = it.reach(axis) <= 0.0 || indices.len() > 8;
        is_inside
            && indices.len() >= it.descriptor.size[axis].min(4)
            && indices.iter().all(|&it| is_whole(it))
            && has_unit_step(&indices)
    };
    let axes: Vec<Axis> = it.long_axes().filter(|_| it.descriptor.is_normalized()).filter(is_so).collect();
    let axis =
        axes.iter().copied().max_by_key(|&axis| it.descriptor.size[axis]).filter(|&axis| it.length(axis) > 2.0)?;
    let n = it.descriptor.size[axis];
    let message = format!(
        "{axis} is i / ({n} - 1) in {}. That is half a texel before the first centre and half a texel after the last, so the error grows from the middle outward.",
        it.about(1.0).to_lowercase()
    );
    // The point filter still picks texel i, unless the last one wraps or meets the border.
    let does_harm = it.is_linear() || it.mode(axis) != crate::texture::AddressMode::Clamp && it.range(axis)[1] >= 1.0;
    Some(
        Verdict::note("divided-by-n-minus-1", message, format!("Normalize with (i + 0.5) / {n}."))
            .mistake_if(does_harm)
            .mended(onto_centres(it, &axes)),
    )
}

/// An output of another size whose own ends are at 0 and 1.
fn spans_edges(it: &Evidence) -> Option<Verdict> {
    let steps = |axis: Axis| {
        let values = it.values(axis);
        let steps = (1.0 / values.windows(2).map(|pair| pair[1] - pair[0]).fold(1.0, f64::min)).round();
        (it.range(axis) == [0.0, 1.0]
            && values.len() > 3
            && values.iter().all(|value| is_whole(value * steps))
            && steps < 1e5)
            .then_some(steps)
    };
    let axes: Vec<Axis> = it
        .long_axes()
        .filter(|&axis| it.descriptor.is_normalized() && it.is_linear() && steps(axis).is_some())
        .collect();
    let (axis, count) = (*axes.first()?, steps(*axes.first()?)? + 1.0);
    let message = format!(
        "{axis} is i / ({count} - 1), from 0 to 1. Those are the outer edges of the {} texels, half a texel beyond the first and the last value.",
        it.length(axis)
    );
    let fix = format!(
        "To run from the first value to the last, use (u * (n - 1) + 0.5) / n. To cover the same extent, use (i + 0.5) / {count}."
    );
    Some(
        Verdict::note("divided-by-n-minus-1", message, fix)
            .mended(Mending { label: "Run from centre to centre".into(), ..onto_centres(it, &axes) }),
    )
}

/// The axes on which every fetch is on an edge between texels, and the fix for them.
fn on_edges(it: &Evidence) -> Option<(Vec<Axis>, Mending, &'static str)> {
    let texels = |axis: Axis| it.values(axis).into_iter().map(move |value| value * it.unit(axis));
    let axes: Vec<Axis> = it.long_axes().filter(|&axis| texels(axis).all(is_whole)).collect();
    axes.iter().find(|&&axis| texels(axis).count() > 1)?;
    let shift = Axis::ALL.map(|axis| if axes.contains(&axis) { 0.5 / it.unit(axis) } else { 0.0 });
    let fix = if it.descriptor.is_normalized() { "Use (i + 0.5) / n." } else { "Add 0.5 to each index." };
    Some((axes, Mending { shift, ..Mending::named("Add half a texel") }, fix))
}

fn half_texel(it: &Evidence) -> Option<Verdict> {
    let (axes, mending, fix) = on_edges(it).filter(|_| it.is_linear())?;
    // A filter, a staggered grid and a halving blend neighbours on purpose. One fetch for each texel does not.
    let is_index = |axis: Axis| {
        let tallies = it.siblings.iter().flat_map(|&site| it.capture.tallies(&it.capture.sites[site]));
        let mut ranges = tallies.filter_map(|(_, tally)| tally.ranges[axis as usize]);
        let texels: Vec<f64> = it.values(axis).iter().map(|value| value * it.unit(axis)).collect();
        ranges.all(|[least, most]| least == 0.0 && most * it.unit(axis) < it.length(axis) - 0.5)
            && has_unit_step(&texels)
    };
    let is_mistake = axes.len() == it.long_axes().count() && axes.iter().all(|&axis| is_index(axis));
    let message = format!(
        "{} lie on the edges between texels, so each returns an average of {}. {}, and the centres are at i + 0.5.",
        it.about(1.0),
        1 << axes.len(),
        it.runs(axes[0])
    );
    Some(Verdict::note("half-texel", message, fix).mistake_if(is_mistake).mended(mending))
}

fn point_on_edge(it: &Evidence) -> Option<Verdict> {
    let (axes, mending, fix) = on_edges(it).filter(|_| !it.is_linear())?;
    let slip = |at: crate::volume::Coordinate, steps: &crate::cpu::Steps| {
        let (meant, picked) =
            (|axis| (f64::from(at[axis]) * it.unit(axis)).round(), |axis| steps.finer.landings[axis].unclamped >> 8);
        let axis = axes.iter().copied().find(|&axis| at[axis].is_finite() && picked(axis) as f64 != meant(axis))?;
        Some(format!("{axis} = {} picks texel {}, not {}", at[axis], picked(axis), short(meant(axis))))
    };
    match it.fetches.iter().find_map(|(sampled, steps)| slip(sampled.request.at, steps)) {
        Some(example) => {
            let share = it.share(|sampled, steps| slip(sampled.request.at, steps).is_some());
            let count = it.about(share);
            let message = format!(
                "{count} pick the neighbour, since they lie on a texel's edge, where rounding decides: {example}."
            );
            // A walk along a line is off by a rounding now and then, and no worse for it.
            let is_mistake = share >= if it.descriptor.is_normalized() { 0.005 } else { 0.05 };
            Some(Verdict::note("point-on-texel-edge", message, fix).mistake_if(is_mistake).mended(mending))
        }
        // Whole texel coordinates are exact.
        None => it.descriptor.is_normalized().then(|| {
            let message = format!(
                "{} lie on a texel's edge. At this size none picks the neighbour, but at others rounding will.",
                it.about(1.0)
            );
            Verdict::note("point-on-texel-edge", message, fix).mended(mending)
        }),
    }
}
