//! A probe as four steps, from the coordinate to the result.

use super::numbers::{self, computed, exact, list, rounded, single};
use super::text::table;
use crate::backend::MEASURED_ON;
use crate::inspect::findings::EIGHT_BIT_WEIGHTS;
use crate::inspect::{Finding, Probe};
use crate::texture::{AddressMode, CopyLayout, Filter, ReadMode};
use crate::volume::Axis;

pub(crate) struct Step {
    pub title: &'static str,
    /// The rule, in a sentence.
    pub rule: String,
    /// A table, whose first row may be its heading.
    pub rows: Vec<Row>,
}

pub(crate) struct Row {
    cells: Vec<String>,
    /// The axis that the row is about.
    pub axis: Option<Axis>,
    /// Whether it had no effect on the result, or is a heading.
    pub is_faint: bool,
}

impl Row {
    fn new<const N: usize>(cells: [String; N]) -> Self {
        Self { cells: cells.into(), axis: None, is_faint: false }
    }

    fn heading<const N: usize>(names: [&str; N]) -> Self {
        Self { is_faint: true, ..Self::new(names.map(String::from)) }
    }
}

impl AsRef<[String]> for Row {
    fn as_ref(&self) -> &[String] {
        &self.cells
    }
}

/// The steps for the given channels of the texture.
pub(crate) fn steps(probe: &Probe, channels: std::ops::Range<usize>) -> [Step; 4] {
    [coordinate(probe), addressing(probe), taps(probe, channels.clone()), result(probe, channels)]
}

fn per_axis<const N: usize>(heading: [&str; N], cells: impl Fn(Axis) -> [String; N]) -> Vec<Row> {
    [Row::heading(heading)]
        .into_iter()
        .chain(Axis::ALL.map(|axis| Row { axis: Some(axis), ..Row::new(cells(axis)) }))
        .collect()
}

fn position(probe: &Probe, in_256ths: i64) -> String {
    match probe.setup.sampler.filter {
        _ if in_256ths.abs() > 1 << 38 => "far outside".into(),
        Filter::Point => (in_256ths >> 8).to_string(),
        Filter::Linear => format!("{} + {}/256", in_256ths >> 8, in_256ths & 255),
    }
}

fn coordinate(probe: &Probe) -> Step {
    let scaling = match probe.addressing.to_array().map(|axis| axis.fraction_bits) {
        [Some(x), _, Some(z)] if x == z => format!("Cut to {x} fractional bits, times the size, "),
        [Some(x), _, Some(z)] => format!("Cut to {x} fractional bits ({z} for z), times the size, "),
        _ => "In texels, ".to_owned(),
    };
    let rounding =
        if probe.setup.sampler.filter == Filter::Linear { "less 0.5, to the nearest 256th." } else { "rounded down." };
    let rows = per_axis(["", "given", "in texels", "position"], |axis| {
        let landing = &probe.landings[axis];
        [axis.to_string(), single(probe.at[axis]), rounded(landing.texels, 8), position(probe, landing.unclamped)]
    });
    Step { title: "Coordinate", rule: scaling + rounding, rows }
}

fn addressing(probe: &Probe) -> Step {
    let sides = if probe.setup.sampler.filter == Filter::Linear { 2 } else { 1 };
    let rows = per_axis(["", "mode", "texels", ""], |axis| {
        let (landing, addressing) = (&probe.landings[axis], &probe.addressing[axis]);
        let live = if landing.fraction() == 0 { 1 } else { sides };
        let is_beyond = (0..live).any(|side| !(0..addressing.length as i64).contains(&(landing.lower() + side as i64)));
        let effect = match addressing.mode {
            AddressMode::Clamp if landing.position != landing.unclamped => "held at the edge",
            AddressMode::Wrap if is_beyond => "wrapped around",
            AddressMode::Mirror if is_beyond => "reflected",
            AddressMode::Border if is_beyond => "past the edge",
            _ => "inside",
        };
        let texels = list(&landing.indices[..live], |index| index.map_or("border".into(), |index| index.to_string()));
        let asked = probe.setup.sampler.address[axis];
        let mode = if asked == addressing.mode { asked.to_string() } else { format!("clamp, not {asked}") };
        [axis.to_string(), mode, texels, effect.into()]
    });
    Step { title: "Addressing", rule: "The address mode maps each index into the volume.".into(), rows }
}

fn taps(probe: &Probe, channels: std::ops::Range<usize>) -> Step {
    let mut rows = vec![Row::heading(["texel", "weight", "value"])];
    rows.extend(probe.taps.iter().map(|tap| {
        let values = list(&tap.values[channels.clone()], |value| exact(value, probe.setup.format));
        let weight = if tap.is_live { format!("{}/256", tap.weight) } else { "unused".into() };
        Row { is_faint: !tap.is_live, ..Row::new([tap.index.map_or("border".into(), numbers::index), weight, values]) }
    }));
    let rule = match probe.setup.sampler.filter {
        Filter::Point => "The point filter reads one texel.",
        Filter::Linear => "Weights are whole 256ths, split along z, then x, then y.",
    };
    Step { title: "Taps", rule: rule.into(), rows }
}

fn result(probe: &Probe, channels: std::ops::Range<usize>) -> Step {
    let setup = &probe.setup;
    let rule = match (setup.sampler.filter, setup.sampler.read) {
        (Filter::Point, ReadMode::Element) => "The texel, widened to 32 bits.".to_owned(),
        (Filter::Point, _) => format!("The texel, divided by {}.", setup.full_scale()),
        (Filter::Linear, ReadMode::Element) => format!("The weighted sum, rounded to {}.", setup.format),
        (Filter::Linear, _) => format!("The weighted sum, rounded to a multiple of 1/{}.", setup.blend_scale()),
    };
    let row = |name: &str, text: &dyn Fn(usize) -> String| {
        Row::new([name.into(), channels.clone().map(text).collect::<Vec<_>>().join(", ")])
    };
    let mut rows = vec![
        row("result", &|channel| exact(probe.value[channel], setup.fetched_type())),
        row("bits", &|channel| numbers::bits(probe.bits[channel])),
    ];
    if setup.sampler.read == ReadMode::NormalizedFloat
        || probe.value.iter().zip(&probe.physical).any(|(a, b)| a != b && !a.is_nan())
    {
        rows.push(row("physical", &|channel| computed(probe.physical[channel])));
    }
    rows.push(row("ideal", &|channel| computed(probe.ideal[channel])));
    rows.push(row("off by", &|channel| rounded(probe.physical[channel] - probe.ideal[channel], 3)));
    Step { title: "Result", rule, rows }
}

/// Which back end gave the bits, and what is known about their being the hardware's.
pub(crate) fn provenance(probe: &Probe) -> String {
    match &probe.model_bits {
        Some(model) if *model == probe.bits => "From the GPU. The CPU model gives the same bits.".into(),
        Some(model) => {
            format!("From the GPU. The CPU model differs, giving {}. {MEASURED_ON}.", list(model, numbers::bits))
        }
        None => format!("From the CPU model. {MEASURED_ON}."),
    }
}

fn call(probe: &Probe) -> String {
    format!("tex3D({})", list(&probe.at.to_array(), single))
}

/// The whole probe as text, with its steps if `explain` is set.
pub(crate) fn text(probe: &Probe, layout: &CopyLayout, explain: bool) -> String {
    let host = probe.host.as_ref().map_or("outside the volume".into(), |host| {
        let is_plain = host.stored.iter().zip(&host.physical).all(|(a, b)| a == b || a.is_nan());
        let physical =
            if is_plain { String::new() } else { format!("  (physical {})", list(&host.physical, computed)) };
        format!(
            "{}{physical}  at texel {}, {}",
            numbers::stored(host).join(", "),
            numbers::index(host.index),
            numbers::c_element(layout, host.index).unwrap_or("not from the host array".into())
        )
    });
    let mut texture = format!(
        "{}  [{}]",
        list(&probe.value, |value| exact(value, probe.setup.fetched_type())),
        list(&probe.bits, numbers::bits)
    );
    if probe.value.iter().zip(&probe.physical).any(|(a, b)| a != b && !a.is_nan()) {
        texture += &format!("  (physical {})", list(&probe.physical, computed));
    }
    let ideal = list(&probe.ideal, computed);
    let mut lines =
        vec![call(probe), format!("  host     {host}"), format!("  texture  {texture}"), format!("  ideal    {ideal}")];
    for (number, step) in (1..).zip(steps(probe, 0..probe.setup.channels)).filter(|_| explain) {
        lines.push(format!("\n  {number}. {}. {}", step.title, step.rule));
        lines.extend(table(&step.rows).into_iter().map(|line| format!("     {line}")));
    }
    if explain {
        lines.push(format!("\n  {}", provenance(probe)));
    }
    let shown = probe.findings.iter().filter(|finding| explain || finding.id != EIGHT_BIT_WEIGHTS);
    lines.extend(shown.map(|shown| format!("  {}", finding(shown))));
    lines.join("\n")
}

pub(crate) fn finding(finding: &Finding) -> String {
    format!("{}: {} {} [{}]", finding.severity, finding.message, finding.fix, finding.id)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Backend, CopyOptions, Example, Texture};

    #[test]
    fn the_host_line_names_the_element_that_the_copy_took() {
        let scene = Example::Pitched.scene().unwrap();
        let host_line = |pitch| {
            let copy = CopyOptions { pitch: Some(pitch), allow_overrun: true, ..scene.copy };
            let texture = Texture::new(&Backend::cpu(), &copy.apply(&scene.volume).unwrap(), &scene.texture).unwrap();
            let layout = copy.resolve(scene.volume.header()).unwrap();
            text(&texture.probe(scene.at).unwrap(), &layout, false).lines().nth(1).unwrap().to_owned()
        };
        assert_eq!(host_line(32), "  host     123  at texel (2, 2, 1), a[1][2][2]");
        assert_eq!(host_line(24), "  host     0  at texel (2, 2, 1), a[1][0][6]");
        assert_eq!(host_line(320), "  host     0  at texel (2, 2, 1), not from the host array");
    }
}
