//! A probe as steps, from the coordinate to the result.

use super::numbers::{self, computed, exact, list, rounded, single};
use super::text::table;
use crate::backend::MEASURED_ON;
use crate::cpu::{FacePoint, GATHERED, LevelSteps, srgb};
use crate::inspect::findings::EIGHT_BIT_WEIGHTS;
use crate::inspect::{Finding, Probe};
use crate::texture::{AddressMode, CopyLayout, Filter, Lookup, Packing, ReadMode, TextureKind, TextureStorage};
use crate::volume::{Axis, Coordinate};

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

/// The steps for the given channels of the result. A plain volume has the last four.
pub(crate) fn steps(probe: &Probe, channels: std::ops::Range<usize>) -> Vec<Step> {
    let mut steps = Vec::new();
    if probe.is_modelled {
        steps.extend(probe.steps.face.map(face));
        steps.extend(probe.descriptor.kind.is_layered().then(|| layer(probe)));
        steps.extend((probe.descriptor.storage == TextureStorage::Mipmapped).then(|| level(probe)));
        steps.extend(probe.steps.levels().flat_map(|level| [coordinate(probe, level), addressing(probe, level)]));
        steps.push(taps(probe, channels.clone()));
    }
    steps.push(result(probe, channels));
    steps
}

/// Those that are addressed. `tex1D` has a y, which is 0.
pub(super) fn axes(probe: &Probe) -> &'static [Axis] {
    match (probe.descriptor.kind, probe.descriptor.storage) {
        (TextureKind::ThreeD, _) => &[Axis::X, Axis::Y, Axis::Z],
        (TextureKind::OneDLayered, _) | (_, TextureStorage::Linear) => &[Axis::X],
        _ => &[Axis::X, Axis::Y],
    }
}

fn per_axis<const N: usize>(probe: &Probe, heading: [&str; N], cells: impl Fn(Axis) -> [String; N]) -> Vec<Row> {
    let rows = axes(probe).iter().map(|&axis| Row { axis: Some(axis), ..Row::new(cells(axis)) });
    [Row::heading(heading)].into_iter().chain(rows).collect()
}

fn face(point: FacePoint) -> Step {
    let rows = vec![
        Row::new(["face".into(), format!("{} ({})", point.face, point.face_name())]),
        Row::new(["place on it".into(), list(&point.uv, |part| rounded(part, 8))]),
    ];
    Step { title: "Face", rule: "The direction's largest part names the face. Ties go to z, then y.".into(), rows }
}

fn layer(probe: &Probe) -> Step {
    let rows = vec![
        Row::new(["given".into(), probe.request.layer.unwrap_or(0).to_string()]),
        Row::new(["read".into(), format!("{}, of 0 to {}", probe.steps.layer, probe.descriptor.layers() - 1)]),
    ];
    Step { title: "Layer", rule: "It is taken as unsigned, and held at the last layer.".into(), rows }
}

fn level(probe: &Probe) -> Step {
    let (descriptor, choice) = (&probe.descriptor, probe.steps.choice);
    let row = |why: String, in_256ths: i32| Row::new([why, (f64::from(in_256ths) / 256.0).to_string()]);
    let (source, existing) = match probe.request.lookup {
        Lookup::Lod(_) => ("the LOD", None),
        Lookup::Grad(..) => ("from the gradients", None),
        Lookup::Gather(_) => ("the call has no LOD", Some("a gather reads level 0".to_owned())),
        _ => ("the call has no LOD", None),
    };
    let shares = probe.steps.levels().map(|level| format!("{}/256 of level {}", level.share, level.level));
    let rows = vec![
        row(source.into(), choice.asked),
        row(format!("plus the bias, {}", single(descriptor.lod_bias)), choice.biased),
        row(format!("within the clamps, {}", descriptor.lod_range.map(single).join(" to ")), choice.clamped),
        row(existing.unwrap_or(format!("within the levels, 0 to {}", descriptor.levels - 1)), choice.existing),
        Row::new([format!("{} mipmap filter", descriptor.mip_filter), shares.collect::<Vec<_>>().join(", ")]),
    ];
    Step { title: "Level", rule: "Each number is cut to 256ths of a level.".into(), rows }
}

/// What begins a rule that is about one of several levels.
fn in_level(probe: &Probe, level: &LevelSteps) -> String {
    match probe.descriptor.levels {
        1 => String::new(),
        _ => format!("Level {} is {}. ", level.level, probe.descriptor.level_size(level.level)),
    }
}

fn position(filter: Filter, in_256ths: i64) -> String {
    match filter {
        _ if in_256ths.abs() > 1 << 38 => "far outside".into(),
        Filter::Point => (in_256ths >> 8).to_string(),
        Filter::Linear => format!("{} + {}/256", in_256ths >> 8, in_256ths & 255),
    }
}

fn coordinate(probe: &Probe, level: &LevelSteps) -> Step {
    let scaling = match level.addressing.to_array().map(|axis| axis.fraction_bits) {
        [Some(x), _, Some(z)] if x != z => format!("Cut to {x} fractional bits ({z} for z), times the size, "),
        [Some(x), ..] => format!("Cut to {x} fractional bits, times the size, "),
        _ => "In texels, ".to_owned(),
    };
    let filter = level.addressing.x.filter;
    let rounding = if filter == Filter::Linear { "less 0.5, to the nearest 256th." } else { "rounded down." };
    let is_forced = probe.descriptor.levels > 1 && !probe.setup.sampler.normalized && probe.steps.face.is_none();
    let forced = if is_forced { " With mipmaps, coordinates are normalized even without the flag." } else { "" };
    let rows = per_axis(probe, ["", "given", "in texels", "position"], |axis| {
        let landing = &level.landings[axis];
        let given = match (probe.steps.face, probe.request.lookup) {
            (Some(point), _) => rounded(point.uv[axis as usize], 8),
            (_, Lookup::Index(index)) => index.to_string(),
            _ if axis as usize >= probe.descriptor.kind.coordinates() => "0, always".into(),
            _ => single(probe.at[axis]),
        };
        [axis.to_string(), given, rounded(landing.texels, 8), position(filter, landing.unclamped)]
    });
    Step { title: "Coordinate", rule: in_level(probe, level) + &scaling + rounding + forced, rows }
}

/// What decides the texels beyond an axis.
pub(super) fn address_name(probe: &Probe, level: &LevelSteps, axis: Axis) -> &'static str {
    match probe.descriptor {
        descriptor if descriptor.seamless => "seamless",
        descriptor if descriptor.storage == TextureStorage::Linear => "none",
        _ => level.addressing[axis].mode.name(),
    }
}

fn addressing(probe: &Probe, level: &LevelSteps) -> Step {
    let (is_seamless, lookup) = (probe.descriptor.seamless, probe.request.lookup);
    let beyond = if is_seamless { "next face" } else { "border" };
    let rows = per_axis(probe, ["", "mode", "texels", ""], |axis| {
        let (landing, addressing) = (&level.landings[axis], &level.addressing[axis]);
        let live = if landing.fraction() == 0 && !matches!(lookup, Lookup::Gather(_)) { 1 } else { 2 };
        let is_beyond = (0..live).any(|side| !(0..addressing.length as i64).contains(&(landing.lower() + side as i64)));
        let effect = match addressing.mode {
            AddressMode::Clamp if is_beyond || landing.position != landing.unclamped => "held at the edge",
            AddressMode::Wrap if is_beyond => "wrapped around",
            AddressMode::Mirror if is_beyond => "reflected",
            AddressMode::Border if is_beyond => "past the edge",
            _ => "inside",
        };
        let texels = list(&landing.indices[..live], |index| index.map_or(beyond.into(), |index| index.to_string()));
        let mode = match (address_name(probe, level, axis), probe.setup.sampler.address[axis]) {
            ("clamp", asked) if asked != AddressMode::Clamp => format!("clamp, not {asked}"),
            (name, _) => name.to_owned(),
        };
        [axis.to_string(), mode, texels, effect.into()]
    });
    let rule = match lookup {
        Lookup::Index(_) => "An index out of range reads 0, whatever the border colour.",
        _ if is_seamless => "The seamless flag takes the place of the address modes.",
        _ if probe.steps.face.is_some() => "The address mode maps each index into the same face.",
        _ if probe.descriptor.kind == TextureKind::ThreeD => "The address mode maps each index into the volume.",
        _ => "The address mode maps each index into the texture.",
    };
    Step { title: "Addressing", rule: rule.into(), rows }
}

fn taps(probe: &Probe, mut channels: std::ops::Range<usize>) -> Step {
    let (descriptor, mut taps): (_, Vec<_>) = (&probe.descriptor, probe.taps.iter().collect());
    let mut rule = match (probe.request.lookup, probe.setup.sampler.filter) {
        (Lookup::Gather(channel), _) => {
            (channels, taps) = (channel..channel + 1, GATHERED.map(|tap| &probe.taps[tap]).into());
            "A gather returns the linear filter's four texels, in this order."
        }
        (Lookup::Index(_), _) => "tex1Dfetch reads one texel.",
        (_, Filter::Point) if probe.steps.coarser.is_some() => "The point filter reads one texel of each level.",
        (_, Filter::Point) => "The point filter reads one texel.",
        _ if descriptor.kind == TextureKind::ThreeD => "Weights are whole 256ths, split along z, then x, then y.",
        _ => "Weights are whole 256ths, split along x, then y.",
    }
    .to_owned();
    rule.extend(
        descriptor.packing.map(|packing| format!(" Each is unpacked from {packing} to {}.", probe.setup.format)),
    );
    rule.extend((descriptor.srgb_channels() > 0).then_some(" A table turns sRGB codes into the values in brackets."));
    let mut rows = vec![Row::heading(["texel", "weight", "value"])];
    rows.extend(taps.into_iter().map(|tap| {
        let value = |channel: usize| match tap.values.get(channel) {
            Some(&code) if channel < descriptor.srgb_channels() => {
                format!("{code} ({})", rounded(f64::from(srgb::decode(code as u8).0) / 16384.0, 5))
            }
            Some(&value) => exact(value, probe.setup.format),
            None => "no such channel".into(),
        };
        let mut texel =
            tap.index.map_or(if descriptor.seamless { "no texel" } else { "border" }.into(), numbers::index);
        texel.extend((descriptor.levels > 1).then(|| format!(" of level {}", tap.level)));
        let is_corner = descriptor.seamless && tap.index.is_none();
        let values = channels.clone().filter(|_| !is_corner).map(value).collect::<Vec<_>>().join(", ");
        let weight = if tap.is_live { format!("{}/256", tap.weight) } else { "unused".into() };
        Row { is_faint: !tap.is_live, ..Row::new([texel, weight, values]) }
    }));
    Step { title: "Taps", rule, rows }
}

fn result(probe: &Probe, channels: std::ops::Range<usize>) -> Step {
    let setup = &probe.setup;
    let sum = if matches!(probe.request.lookup, Lookup::Gather(_)) { "Each texel" } else { "The weighted sum" };
    let rule = match (probe.steps.is_blended, setup.sampler.read) {
        _ if !probe.is_modelled => "The model does not cover this fetch.".to_owned(),
        _ if probe.descriptor.srgb_channels() > 0 => format!("{sum}, rounded to 11 bits in the sRGB channels."),
        (false, _) if probe.descriptor.packing == Some(Packing::Rgb10a2) => {
            "Each field, over its largest value.".into()
        }
        (false, ReadMode::Element) => "The texel, widened to 32 bits.".to_owned(),
        (false, _) => format!("The texel, divided by {}.", setup.full_scale()),
        (true, ReadMode::Element) => format!("{sum}, rounded to {}.", setup.format),
        (true, _) => format!("{sum}, rounded to a multiple of 1/{}.", setup.blend_scale()),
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
        None if !probe.is_modelled => "From the GPU. The CPU model cannot answer this.".into(),
        None => format!("From the CPU model. {MEASURED_ON}."),
    }
}

/// As a kernel would write it, less the texture.
pub(crate) fn call(descriptor: &crate::texture::Descriptor, request: &crate::texture::Request) -> String {
    let kind = descriptor.kind;
    let parts = |vector: Coordinate| list(&vector.to_array()[..kind.coordinates()], single);
    let mut arguments = vec![parts(request.at)];
    arguments.extend(kind.is_layered().then(|| request.layer.unwrap_or(0).to_string()));
    match request.lookup {
        Lookup::Lod(lod) => arguments.push(single(lod)),
        Lookup::Grad(dx, dy) if kind.coordinates() == 1 => arguments.extend([dx, dy].map(parts)),
        Lookup::Grad(dx, dy) => arguments.extend([dx, dy].map(|gradient| format!("{{{}}}", parts(gradient)))),
        Lookup::Gather(component) => arguments.push(component.to_string()),
        Lookup::Index(index) => arguments = vec![index.to_string()],
        _ => {}
    }
    format!("{}({})", descriptor.call(request.lookup), arguments.join(", "))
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
            match probe.steps.finer.level {
                0 => numbers::c_element(layout, host.index).unwrap_or("not from the host array".into()),
                level => format!("level {level}"),
            }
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
    let mut lines = vec![
        call(&probe.descriptor, &probe.request),
        format!("  host     {host}"),
        format!("  texture  {texture}"),
        format!("  ideal    {ideal}"),
    ];
    for (number, step) in (1..).zip(steps(probe, 0..probe.bits.len())).filter(|_| explain) {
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
