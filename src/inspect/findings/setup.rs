//! Findings about the texel type and the sampler, which hold at every coordinate.

use super::descriptor::addressed_axes;
use super::{Finding, Remedy, options_of};
use crate::cpu::blend;
use crate::texture::{AddressMode, Descriptor, Filter, Limits, ReadMode, Setup, TextureOptions};
use crate::volume::{Axis, DataType, Header, PerAxis, Size};

const WRAP_NEEDS_NORMALIZED: &str = "wrap-needs-normalized";

/// What holds at every coordinate of a set-up that CUDA accepts.
pub(crate) fn of_setup(setup: &Setup) -> Vec<Finding> {
    [address(setup, &Axis::ALL), border(setup, &Axis::ALL)].into_iter().flatten().collect()
}

/// The same for the axes that a kind has. On a cube's face, every address mode works without the flag.
pub(super) fn of_sampler(descriptor: &Descriptor) -> Vec<Finding> {
    let (setup, kind, axes) = (&descriptor.setup, descriptor.kind, addressed_axes(descriptor));
    let given = if kind.is_cube() { &[] } else { &axes[..kind.coordinates().min(axes.len())] };
    [address(setup, given), border(setup, axes)].into_iter().flatten().collect()
}

fn address(setup: &Setup, axes: &[Axis]) -> Option<Finding> {
    let sampler = &setup.sampler;
    // Wrap is 0 in the descriptor, so it is what remains on the last axes when a program sets only the first.
    let unset = match sampler.address.to_array()[..axes.len()] {
        [AddressMode::Wrap | AddressMode::Mirror, ..] if !sampler.normalized => None,
        [AddressMode::Wrap, ..] => None,
        [_, AddressMode::Wrap] => Some("y"),
        [_, AddressMode::Wrap, AddressMode::Wrap] => Some("y and z"),
        [x, y, AddressMode::Wrap] if x == y => Some("z"),
        _ => None,
    };
    let set_all = unset.map(|axes| {
        let (mode, address) = (sampler.address.x, PerAxis::splat(sampler.address.x));
        let remedy = Remedy::texture(format!("Set {axes} to {mode}"), TextureOptions { address, ..options_of(setup) });
        (format!("A zeroed descriptor means wrap on the axes that were never set, as on {axes} here."), remedy)
    });
    let set_all_fix =
        if axes.len() == 3 { "Set all three of addressMode[0], [1] and [2]." } else { "Set addressMode[0] and [1]." };
    let changed = axes.iter().copied().filter(|&axis| sampler.effective_address(axis) != sampler.address[axis]);
    let changed: Vec<String> = changed.map(|axis| format!("{} on {axis}", sampler.address[axis])).collect();
    if changed.is_empty() {
        return set_all.map(|(message, remedy)| Finding::note("address-unset", message, set_all_fix).with(remedy));
    }
    let message = format!("With texel coordinates, CUDA silently turns {} into clamp.", changed.join(", "));
    Some(match set_all {
        Some((why, remedy)) => {
            Finding::mistake(WRAP_NEEDS_NORMALIZED, format!("{message} {why}"), set_all_fix).with(remedy)
        }
        None => Finding::mistake(WRAP_NEEDS_NORMALIZED, message, "Use normalized coordinates.").with(Remedy::texture(
            "Use normalized coordinates",
            TextureOptions { normalized: true, ..options_of(setup) },
        )),
    })
}

fn border(setup: &Setup, axes: &[Axis]) -> Option<Finding> {
    let sampler = &setup.sampler;
    if setup.format.is_float() || axes.iter().all(|&axis| sampler.address[axis] != AddressMode::Border) {
        return None;
    }
    let as_floats = TextureOptions { format: Some(DataType::F32), read: None, ..options_of(setup) };
    let mut colours = sampler.border.into_iter().enumerate().take(setup.channels);
    if sampler.read == ReadMode::NormalizedFloat {
        let (least, full) = (if setup.format.is_signed_integer() { -1.0 } else { 0.0 }, setup.full_scale());
        let (_, colour) = colours.find(|&(_, colour)| colour < least || colour > 1.0)?;
        let message = format!(
            "The border colour {colour} reads as {}: a normalized-float read limits it to {least}..1.",
            colour.clamp(least, 1.0)
        );
        let border = sampler.border.map(|colour| (f64::from(colour) / f64::from(full)).clamp(least.into(), 1.0));
        let remedy = Remedy::texture(format!("Divide it by {full}"), TextureOptions { border, ..options_of(setup) });
        return Some(Finding::note("border-is-limited", message, format!("Divide it by {full}.")).with(remedy));
    }
    // A small integer's bits, copied in on purpose, make a subnormal or a NaN.
    let texel = |channel| blend::texel_value(setup.format, blend::border_texel(setup, channel));
    let (channel, colour) =
        colours.find(|&(channel, colour)| colour.is_normal() && texel(channel) != f64::from(colour))?;
    let message = format!(
        "The border colour {colour} reads as {}: integer reads take the float's bits, not its value.",
        texel(channel)
    );
    let fix = "Copy the integer's bits into borderColor, or upload the volume as f32.";
    Some(Finding::mistake("border-is-bit-pattern", message, fix).with(Remedy::texture("Upload as f32", as_floats)))
}

/// Why CUDA refuses these options for this array, if it does, with the nearest options that mend that.
pub(crate) fn of_refusal(options: &TextureOptions, array: &Header) -> Option<Finding> {
    let Err(error) = options.resolve(array) else { return too_large(array.size) };
    let Setup { format, channels, sampler, .. } = options.with_defaults(array);
    let mut mended = *options;
    let (id, label) = if !Setup::FORMATS.contains(&format) {
        mended.format = Some(DataType::F32);
        ("no-such-texel-type", "Upload as f32".to_owned())
    } else if ![1, 2, 4].contains(&channels) {
        mended.channels = Some(4);
        ("no-such-channel-count", "Use 4 channels".to_owned())
    } else if sampler.read == ReadMode::NormalizedFloat {
        mended.read = Some(ReadMode::Element);
        ("cannot-normalize", "Read as the element type".to_owned())
    } else if format.bytes() <= 2 {
        mended.read = Some(ReadMode::NormalizedFloat);
        ("cannot-filter-integers", "Read as normalized float".to_owned())
    } else {
        mended.filter = Filter::Point;
        ("cannot-filter-integers", "Use the point filter".to_owned())
    };
    Some(Finding::of_error(id, error).with(Remedy::texture(label, mended)))
}

pub(crate) fn too_large(size: Size) -> Option<Finding> {
    let error = Limits::HOPPER.check(size).err()?;
    // Depth has the highest limit.
    let mut orders = [[Axis::Y, Axis::Z, Axis::X], [Axis::X, Axis::Z, Axis::Y]].map(PerAxis::from).into_iter();
    let order = orders.find(|order| Limits::HOPPER.allow(Size::from_fn(|axis| size[order[axis]])));
    let remedy = order.map(|order| Remedy {
        label: format!("Make {} the depth", order.z),
        permute: Some(order),
        ..Remedy::default()
    });
    Some(Finding::of_error(super::SIZE_ABOVE_LIMIT, error).with(remedy))
}
