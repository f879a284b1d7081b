//! Findings about a kind's memory, levels and flags, which hold at every coordinate.

use super::{Finding, Remedy, setup};
use crate::cpu::Addressing;
use crate::error::Error;
use crate::texture::{
    AddressMode, Descriptor, DescriptorOptions, Filter, Lookup, Packing, ReadMode, TextureData, TextureKind,
    TextureStorage,
};
use crate::volume::Axis;

/// The axes whose address modes a fetch heeds. `tex1D` has a y, which is 0.
pub(crate) fn addressed_axes(descriptor: &Descriptor) -> &'static [Axis] {
    match descriptor.kind {
        _ if descriptor.storage == TextureStorage::Linear || descriptor.seamless => &[],
        TextureKind::ThreeD => &[Axis::X, Axis::Y, Axis::Z],
        TextureKind::OneDLayered => &[Axis::X],
        _ => &[Axis::X, Axis::Y],
    }
}

/// `descriptor` was resolved from `options`.
pub(super) fn findings(descriptor: &Descriptor, options: &DescriptorOptions) -> Vec<Finding> {
    let checks = [levels, implied_normalizing, second_axis, srgb, pitch, linear_memory, reading, packing, coarseness];
    let unmodelled = (descriptor.anisotropy > 1).then(|| {
        let message = format!("An anisotropy of {} is not modelled, so only a GPU can answer.", descriptor.anisotropy);
        let remedy = Remedy::descriptor("Turn anisotropy off", options, |it| it.anisotropy = 0);
        Finding::note("unmodelled-setting", message, "Set maxAnisotropy to 0 to see the steps.").with(remedy)
    });
    checks.into_iter().filter_map(|check| check(descriptor, options)).chain(unmodelled).collect()
}

fn levels(descriptor: &Descriptor, options: &DescriptorOptions) -> Option<Finding> {
    if descriptor.storage != TextureStorage::Mipmapped {
        let message = format!("The mipmap filter does nothing in {} storage.", descriptor.storage);
        let finding = Finding::note("mip-filter-ignored", message, "Put the levels in a cudaMipmappedArray.");
        return (descriptor.mip_filter == Filter::Linear).then_some(finding);
    }
    let last = descriptor.levels.checked_sub(1).filter(|&last| last > 0)?;
    // In 256ths of a level, as the hardware keeps them. `min` passes over NaN, which thus counts as 15.
    let [least, largest] = descriptor.lod_range.map(|clamp| (256.0 * clamp.min(15.0)) as u32);
    let fix = format!("Set minMipmapLevelClamp to 0 and maxMipmapLevelClamp to {last}.");
    let (id, message) = if least > largest {
        let [least, largest] = descriptor.lod_range;
        let message = format!("The least level clamp, {least}, is above the largest, {largest}, and wins at any LOD.");
        ("lod-clamps-crossed", message)
    } else if largest == 0 {
        let message = format!(
            "maxMipmapLevelClamp is 0, as in a zeroed descriptor, so only level 0 of {} is ever read.",
            descriptor.levels
        );
        ("only-level-0", message)
    } else {
        return None;
    };
    let remedy = Remedy::descriptor("Allow every level", options, |it| it.lod_range = None);
    Some(Finding::mistake(id, message, fix).with(remedy))
}

fn implied_normalizing(descriptor: &Descriptor, options: &DescriptorOptions) -> Option<Finding> {
    (descriptor.levels > 1 && !descriptor.kind.is_cube() && !descriptor.setup.sampler.normalized).then(|| {
        let message = "With more than one level, coordinates run from 0 to 1 although normalizedCoords is 0.";
        let remedy = Remedy::descriptor("Use normalized coordinates", options, |it| it.texture.normalized = true);
        Finding::note("mipmaps-are-normalized", message, "Set normalizedCoords, and divide by the size.").with(remedy)
    })
}

fn second_axis(descriptor: &Descriptor, options: &DescriptorOptions) -> Option<Finding> {
    let sampler = &descriptor.setup.sampler;
    let has_y = descriptor.kind == TextureKind::OneD && descriptor.storage != TextureStorage::Linear;
    (has_y && sampler.filter == Filter::Linear && sampler.address.y == AddressMode::Border).then(|| {
        let message = "tex1D is tex2D at y = 0, and addressMode[1] is border. So every result is half the row and \
                       half the border colour.";
        let remedy = Remedy::descriptor("Clamp on y", options, |it| it.texture.address.y = AddressMode::Clamp);
        Finding::mistake("tex1d-blends-with-border", message, "Set addressMode[1] to clamp.").with(remedy)
    })
}

fn srgb(descriptor: &Descriptor, options: &DescriptorOptions) -> Option<Finding> {
    let setup = &descriptor.setup;
    let clear = Remedy::descriptor("Clear the sRGB flag", options, |it| it.srgb = Some(false));
    match (descriptor.srgb_channels(), setup.channels) {
        (0, _) if descriptor.srgb => {
            let texels = match descriptor.packing {
                Some(packing) => packing.to_string(),
                None => format!("{} in the read mode {}", setup.format, setup.sampler.read),
            };
            let message = format!("The sRGB flag does nothing to {texels}.");
            let fix = "It decodes only u8 read as normalized float, BC1 to BC3, and BC7. Decode others yourself.";
            Some(Finding::mistake("srgb-ignored", message, fix).with(clear))
        }
        (1, 2) => {
            let message = "Of two channels, sRGB decodes only the first. The second is read as plain u8, like alpha.";
            let remedy = Remedy::descriptor("Use 4 channels", options, |it| it.texture.channels = Some(4));
            let fix = "If both are colours, use four channels, of which three are decoded.";
            Some(Finding::note("srgb-first-of-two", message, fix).with(remedy))
        }
        _ => None,
    }
}

fn row_bytes(descriptor: &Descriptor) -> usize {
    let setup = &descriptor.setup;
    descriptor.size.x * if descriptor.packing.is_some() { 4 } else { setup.channels * setup.format.bytes() }
}

fn usual_pitch(options: &DescriptorOptions) -> Remedy {
    Remedy::descriptor("Use cudaMallocPitch's pitch", options, |it| it.pitch = None)
}

fn pitch(descriptor: &Descriptor, options: &DescriptorOptions) -> Option<Finding> {
    let row = row_bytes(descriptor);
    let pitch = descriptor.pitch.filter(|&pitch| pitch < row && descriptor.size.y > 1)?;
    let why = if pitch == descriptor.size.x { " It equals the width in texels." } else { "" };
    let message = format!(
        "The pitch is {pitch} bytes and a row has {row}. CUDA accepts that, and row y starts at byte y * {pitch}, so \
         the rows overlap.{why}"
    );
    let fix = "Set pitchInBytes to the bytes from one row to the next, as cudaMallocPitch returns it.";
    Some(Finding::mistake("pitch-overlaps-rows", message, fix).with(usual_pitch(options)))
}

fn linear_memory(descriptor: &Descriptor, _: &DescriptorOptions) -> Option<Finding> {
    let sampler = &descriptor.setup.sampler;
    let settings = [
        (sampler.normalized, "normalized coordinates"),
        (sampler.filter == Filter::Linear, "the linear filter"),
        (sampler.address.x.is_periodic(), "the address mode"),
        (sampler.border != [0.0; 4], "the border colour"),
    ];
    let ignored: Vec<_> = settings.into_iter().filter_map(|(is_set, name)| is_set.then_some(name)).collect();
    (descriptor.storage == TextureStorage::Linear && !ignored.is_empty()).then(|| {
        let message = format!("tex1Dfetch ignores {}.", ignored.join(" and "));
        Finding::note("linear-memory-ignores-sampler", message, "For a sampler, use tex1D on an array.")
    })
}

fn reading(descriptor: &Descriptor, options: &DescriptorOptions) -> Option<Finding> {
    let (format, sampler) = (descriptor.setup.format, &descriptor.setup.sampler);
    let is_fixed = descriptor.packing == Some(Packing::Rgb10a2);
    if let Some(asked) = options.texture.read.filter(|&asked| asked != sampler.read && !is_fixed) {
        let message = format!("The driver overlooks the read mode {asked} here, and reads as {}.", sampler.read);
        let remedy = Remedy::descriptor("Use the usual read mode", options, |it| it.texture.read = None);
        return Some(Finding::note("read-mode-ignored", message, "The runtime refuses this set-up.").with(remedy));
    }
    let blends = sampler.filter == Filter::Linear || descriptor.blends_levels();
    let is_filtered = blends && descriptor.storage != TextureStorage::Linear;
    (is_filtered && sampler.read == ReadMode::Element && !format.is_float()).then(|| {
        let rounding = if format.bytes() == 4 { "down" } else { "to the nearest" };
        let message = format!("The {format} texels are blended as integers, and the sum is rounded {rounding}.");
        Finding::note("integers-blended", message, "For labels, use the point filter and the point mipmap filter.")
    })
}

fn packing(descriptor: &Descriptor, _: &DescriptorOptions) -> Option<Finding> {
    use Packing::*;
    let packing = descriptor.packing?;
    let compare = "Compare with texels that the card has decoded, or allow for the difference.";
    let (id, message, fix) = match packing {
        Bc1 | Bc2 | Bc3 => {
            ("block-rounding", "has colours that are not in exact thirds, so another decoder may differ", compare)
        }
        Bc4 | Bc4Signed | Bc5 | Bc5Signed => (
            "block-rounding",
            "is decoded to 16 bits, in steps that are not exact sevenths or fifths. Fetched as float4, its alpha is 1",
            compare,
        ),
        Bc6h | Bc6hSigned => {
            ("missing-alpha-is-one", "has no alpha, which reads as 1, on the border too", "Use only x, y and z.")
        }
        Rgb10a2 => (
            "ten-bit-filters-differ",
            "is widened to 16 bits for the linear filter, so the two filters differ even at a texel's centre",
            "Use the point filter for exactly v / 1023.",
        ),
        _ => return None,
    };
    Some(Finding::note(id, format!("{packing} {message}."), fix))
}

fn coarseness(descriptor: &Descriptor, _: &DescriptorOptions) -> Option<Finding> {
    let addressing = Addressing::of_level(descriptor, 0, Lookup::Plain);
    let steps = |axis: Axis| Some((axis, (1usize << addressing[axis].fraction_bits?) / addressing[axis].length));
    let (axis, steps) = Axis::ALL.into_iter().filter_map(steps).find(|&(_, steps)| steps < 256)?;
    let message = format!(
        "On {axis}, of {} texels, a normalized coordinate moves by about 1/{steps} of a texel, and not by 1/256.",
        descriptor.size[axis]
    );
    Some(Finding::note("coarse-coordinates", message, "Use texel coordinates on so long an axis."))
}

/// Why these options were refused, with the nearest that are not, where one change will do.
pub(super) fn refusal(data: &TextureData, options: &DescriptorOptions, error: Error) -> Finding {
    let mendings = [
        ("pitch-misaligned", usual_pitch(options)),
        ("flag-not-allowed", Remedy::descriptor("Clear the seamless flag", options, |it| it.seamless = false)),
        ("flag-not-allowed", Remedy::descriptor("Clear the gather flag", options, |it| it.gather_flag = false)),
    ];
    let works = |remedy: &Remedy| remedy.descriptor.is_some_and(|it| it.resolve(data).is_ok());
    if let Some((id, remedy)) = mendings.into_iter().find(|(_, remedy)| works(remedy)) {
        let is_misaligned = options.pitch.is_some_and(|pitch| !pitch.is_multiple_of(32));
        let id = if id == "pitch-misaligned" && !is_misaligned { "texture-refused" } else { id };
        return Finding::of_error(id, error).with(remedy);
    }
    let of_texels = setup::of_refusal(&options.texture, data.header()).filter(|_| data.packing().is_none());
    let mended = of_texels.and_then(|finding| {
        let remedy = finding.remedy?;
        let texture = remedy.texture?;
        Some((finding.id, Remedy::descriptor(remedy.label, options, |it| it.texture = texture)))
    });
    match mended.filter(|(_, remedy)| works(remedy)) {
        Some((id, remedy)) => Finding::of_error(id, error).with(remedy),
        None => Finding::of_error("texture-refused", error),
    }
}
