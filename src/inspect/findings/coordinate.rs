//! Findings about the coordinate. Anyone may probe an edge or the outside on purpose, so nearly all are notes.

use super::{Finding, Remedy, Severity, options_of};
use crate::grid::WorldAxis;
use crate::inspect::Probe;
use crate::texture::{AddressMode, Filter, Lookup, TextureKind, TextureOptions, coordinate_units};
use crate::volume::{Axis, Coordinate, Header, PerAxis, Size};

/// A probe's coordinate, measured against its volume.
struct Place<'a> {
    probe: &'a Probe,
    header: &'a Header,
    /// Those that the call takes.
    axes: &'a [Axis],
    /// Of the finer level. Any other axis is one texel long, and the coordinate is at its centre.
    size: Size,
    normalized: bool,
    /// Before any of the hardware's rounding.
    texels: PerAxis<f64>,
    text: String,
}

pub(super) fn findings(probe: &Probe, header: &Header) -> Vec<Finding> {
    let (descriptor, at) = (&probe.descriptor, probe.at);
    if descriptor.kind.is_cube() || matches!(probe.request.lookup, Lookup::Index(_)) {
        return Vec::new();
    }
    let (axes, normalized) = (&Axis::ALL[..descriptor.kind.coordinates()], descriptor.is_normalized());
    let size = Size::from_fn(|axis| probe.addressing[axis].length);
    let text = format!("({})", axes.iter().map(|&axis| at[axis].to_string()).collect::<Vec<_>>().join(", "));
    if !axes.iter().all(|&axis| at[axis].is_finite()) {
        let message = format!("The coordinate {text} is not finite. NaN counts as 0.");
        return vec![Finding::note("coordinate-not-finite", message, "Look for a division by 0, such as by n - 1.")];
    }
    let units = coordinate_units(normalized, size);
    let texels = PerAxis::from_fn(|axis| if axes.contains(&axis) { f64::from(at[axis]) * units[axis] } else { 0.5 });
    let place = Place { probe, header, axes, size, normalized, texels, text };
    // A gather is aimed between texels, and a centre in one level is an edge in the next.
    let aims_at_centres =
        !matches!(probe.request.lookup, Lookup::Gather(_)) && probe.steps.levels().all(|level| level.level == 0);
    let off_centre = || place.corner_aligned().or_else(|| place.on_edge()).filter(|_| aims_at_centres);
    let position = place.outside().or_else(off_centre);
    [position.or_else(|| place.in_first_texel()), place.across_seam(), place.fading()].into_iter().flatten().collect()
}

fn is_whole(value: f64) -> bool {
    (value - value.round()).abs() <= value.abs() * 3e-7
}

impl Place<'_> {
    fn length(&self, axis: Axis) -> f64 {
        self.size[axis] as f64
    }

    /// An axis of one texel says nothing about how a program counts.
    fn long_axes(&self) -> impl Iterator<Item = Axis> + Clone {
        Axis::ALL.into_iter().filter(|&axis| self.size[axis] > 1)
    }

    /// In the sampler's units.
    fn coordinate(&self, texels: impl Fn(Axis) -> f64) -> Coordinate {
        let units = coordinate_units(self.normalized, self.size);
        Coordinate::from_fn(|axis| if self.axes.contains(&axis) { (texels(axis) / units[axis]) as f32 } else { 0.0 })
    }

    fn holds(&self, texels: PerAxis<f64>) -> bool {
        self.axes.iter().all(|&axis| (0.0..=self.length(axis)).contains(&texels[axis]))
    }

    /// Where the coordinate would lie if it were a world position.
    fn as_world(&self) -> Option<PerAxis<f64>> {
        let [x, y, z] = Axis::ALL.map(|axis| match self.axes.contains(&axis) {
            true => Some(WorldAxis::new(self.header, axis).ok()?.texels_at(self.probe.at[axis].into())),
            false => Some(0.5),
        });
        Some(PerAxis::new(x?, y?, z?)).filter(|&texels| self.holds(texels) && self.probe.steps.finer.level == 0)
    }

    fn outside(&self) -> Option<Finding> {
        let (text, size) = (&self.text, self.size);
        let bounded = Axis::ALL.into_iter().filter(|&axis| !self.probe.addressing[axis].mode.is_periodic());
        let beyond = |axis: Axis| (self.texels[axis] / self.length(axis) - 0.5).abs() - 0.5;
        let worst = bounded.max_by(|&a, &b| beyond(a).total_cmp(&beyond(b))).filter(|&axis| beyond(axis) > 0.0)?;
        let effect = match self.probe.addressing[worst].mode {
            AddressMode::Border => "so the fetch reads the border",
            _ => "so it is clamped to the edge",
        };
        let range = if self.normalized { "0..1".to_owned() } else { format!("0..{}", size[worst]) };
        let cause = format!("{worst} = {} is outside {range}, {effect}.", self.probe.at[worst]);

        // Exploring goes a little way out, or along one axis. Wrong units go far, and on several.
        let axes_out = Axis::ALL.into_iter().filter(|&axis| !(0.0..self.length(axis)).contains(&self.texels[axis]));
        let is_far = beyond(worst) > 1.0 && axes_out.count() > 1;
        let ranked = |is_mistake: bool, finding: Finding| {
            Some(Finding { severity: if is_mistake { Severity::Mistake } else { Severity::Note }, ..finding })
        };
        let given = PerAxis::from_fn(|axis| f64::from(self.probe.at[axis]));
        let first = self.header.size;
        let is_in_first = self.axes.iter().all(|&axis| (0.0..=first[axis] as f64).contains(&given[axis]));
        if self.normalized && is_in_first && beyond(worst) > 0.25 {
            let message = format!("{cause} The sampler is normalized, and {text} looks like texel coordinates.");
            let other = if self.probe.descriptor.levels > 1 { "" } else { ", or turn normalized coordinates off" };
            let fix = format!("Divide by the size, {first}{other}.");
            let in_level = |axis| given[axis] * (self.length(axis) / first[axis] as f64);
            let remedy = Remedy::at("Divide by the size", self.coordinate(in_level));
            return ranked(is_far, Finding::note("texel-coordinates-when-normalized", message, fix).with(remedy));
        }
        let world_fix = "Turn each position into an index, add 0.5, and divide by the size if normalized.";
        if let Some(texels) = self.as_world().filter(|_| beyond(worst) > 0.25) {
            let message = format!("{cause} {text} looks like a world position, which a texture knows nothing of.");
            let remedy = Remedy::at("Convert from world coordinates", self.coordinate(|axis| texels[axis]));
            return ranked(is_far, Finding::note("world-coordinates", message, world_fix).with(remedy));
        }
        let (reversed, label, fix) = match self.probe.descriptor.kind {
            TextureKind::ThreeD => {
                (PerAxis::new(given.z, given.y, given.x), "Swap x and z", "a[k][j][i] is tex3D(t, i, j, k).")
            }
            _ => (PerAxis::new(given.y, given.x, given.z), "Swap x and y", "a[row][column] is at (column, row)."),
        };
        if !self.normalized && self.axes.len() > 1 && self.holds(reversed) && beyond(worst) > 0.25 {
            let message = format!("{cause} In the opposite order, {text} lies inside {size}.");
            let remedy = Remedy::at(label, self.coordinate(|axis| reversed[axis]));
            return Some(Finding::note("coordinates-reversed", message, fix).with(remedy));
        }
        let is_data = given.to_array().iter().all(|part| (0.0..1e4).contains(part)) && given.x != given.y;
        if self.normalized && is_far && is_data && beyond(worst) > 8.0 {
            let message = format!("{cause} The sampler is normalized, and {text} is in some other unit.");
            let remedy = Remedy::at("Probe the middle", Coordinate::new(0.5, 0.5, 0.5));
            return Some(Finding::mistake("coordinates-not-normalized", message, world_fix).with(remedy));
        }
        Some(Finding::note("outside-volume", cause, "If that is not meant, check the coordinate's units."))
    }

    fn corner_aligned(&self) -> Option<Finding> {
        let index = |axis: Axis| f64::from(self.probe.at[axis]) * (self.length(axis) - 1.0);
        let is_off_centre = |axis: Axis| !is_whole(self.texels[axis] * 2.0);
        let fits = self.normalized && self.holds(self.texels) && self.long_axes().all(|axis| is_whole(index(axis)));
        let axis = self.long_axes().find(|&axis| fits && is_off_centre(axis))?;
        let (i, n) = (index(axis).round(), self.size[axis]);
        let message = format!(
            "{axis} = {} is {i} / ({n} - 1), which lies {:.3} texels from the centre of texel {i}. \
             That gap changes across the volume.",
            self.probe.at[axis],
            (self.texels[axis] - i - 0.5).abs()
        );
        let remedy = Remedy::at("Use (i + 0.5) / n", self.coordinate(|axis| index(axis).round() + 0.5));
        Some(Finding::note("divided-by-n-minus-1", message, "Normalize with (i + 0.5) / n.").with(remedy))
    }

    fn on_edge(&self) -> Option<Finding> {
        let is_on_edge = |axis: Axis| is_whole(self.texels[axis]);
        let axis = self.long_axes().find(|&axis| is_on_edge(axis))?;
        let centre = |axis| if is_on_edge(axis) { self.texels[axis].round() + 0.5 } else { self.texels[axis] };
        let remedy = Remedy::at("Add half a texel", self.coordinate(centre));
        let fix = if self.normalized { "Use (i + 0.5) / n." } else { "Add 0.5 to each index." };
        if self.probe.setup.sampler.filter == Filter::Linear {
            let message = format!(
                "{} lies on the edges between texels, so the result is their average. Centres are at i + 0.5.",
                self.text
            );
            return self.long_axes().all(is_on_edge).then(|| Finding::note("half-texel", message, fix).with(remedy));
        }
        let picked = |axis: Axis| self.probe.landings[axis].unclamped >> 8;
        let slips = |&axis: &Axis| is_on_edge(axis) && picked(axis) as f64 != self.texels[axis].round();
        let axis = self.long_axes().find(slips).unwrap_or(axis);
        let (edge, at) = (self.texels[axis].round() + 0.0, self.probe.at[axis]);
        let message = format!(
            "{axis} = {at} is on the edge between texels {} and {edge}, where rounding decides: \
             the point filter picks {}.",
            edge - 1.0,
            picked(axis)
        );
        Some(Finding::note("point-on-texel-edge", message, fix).with(remedy))
    }

    fn in_first_texel(&self) -> Option<Finding> {
        let is_small = Axis::ALL.iter().all(|&axis| (0.0..=1.0).contains(&self.texels[axis]));
        let is_centre = self.long_axes().all(|axis| self.texels[axis] == 0.5);
        let is_large = self.long_axes().any(|axis| self.size[axis] > 2);
        (!self.normalized && is_small && !is_centre && is_large).then(|| {
            let message = format!("{} lies in the first texel, since the sampler counts in texels.", self.text);
            let options = TextureOptions { normalized: true, ..options_of(&self.probe.setup) };
            let fix = "If it is meant as a fraction of the volume, use normalized coordinates.";
            let remedy = Remedy { at: Some(self.probe.at), ..Remedy::texture("Use normalized coordinates", options) };
            Finding::note("normalized-coordinates-when-texel", message, fix).with(remedy)
        })
    }

    /// The axes in this mode on which a coordinate inside the volume blends with something beyond it.
    fn reaching_out(&self, mode: AddressMode) -> Option<(Axis, Remedy)> {
        let reaches = |axis: Axis| {
            let landing = &self.probe.landings[axis];
            let is_last = landing.lower() == self.size[axis] as i64 - 1;
            self.probe.addressing[axis].mode == mode && landing.fraction() != 0 && (landing.lower() == -1 || is_last)
        };
        let matters = |axis: Axis| mode == AddressMode::Border || self.size[axis] > 1;
        let axis = self.axes.iter().copied().find(|&axis| reaches(axis) && matters(axis) && self.holds(self.texels))?;
        let mut options = options_of(&self.probe.setup);
        options.address =
            PerAxis::from_fn(|axis| if reaches(axis) { AddressMode::Clamp } else { options.address[axis] });
        Some((axis, Remedy::texture("Clamp instead", options)))
    }

    fn across_seam(&self) -> Option<Finding> {
        let (axis, remedy) = self.reaching_out(AddressMode::Wrap)?;
        let message =
            format!("On {axis}, wrap blends texel {} with texel 0 on the opposite side.", self.size[axis] - 1);
        let fix = "If that is not meant, set the address mode of every axis: a zeroed descriptor means wrap.";
        Some(Finding::note("edge-blends-with-opposite", message, fix).with(remedy))
    }

    fn fading(&self) -> Option<Finding> {
        let (axis, remedy) = self.reaching_out(AddressMode::Border)?;
        let share: i32 = self.probe.taps.iter().filter(|tap| tap.index.is_none()).map(|tap| tap.weight).sum();
        let message = format!("In the outer half texel of {axis}, the border has {share}/256 of the weight.");
        let fix = "Use clamp, or stay between the first and the last texel's centre.";
        Some(Finding::note("edge-fades-to-border", message, fix).with(remedy))
    }
}
